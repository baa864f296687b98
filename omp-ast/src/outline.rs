//! How a C unit's text was read, for emitters and tools. All of it holds positions.

use omp_ir::{Name, Origins, Span, Token, TokenRange};

use crate::SymbolKind;

/// What the preprocessor did.
pub mod record {
    pub use omp_cpp::{Branch, FileRead, Inactive, Line, LineKind, NearMiss, OperatorPragma, Record};
}

/// A whole C unit. Every token index in it, those of the record too, counts [`Outline::tokens`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Outline {
    /// All the tokens, those of system headers included. Each item is a slice of them.
    pub tokens: Vec<Token>,
    /// Where they came from.
    pub origins: Origins,
    /// The runs of them that system headers yielded.
    pub system: Vec<TokenRange>,
    /// The tokens of each of the unit's [`Items`](crate::Items).
    pub items: Vec<TokenRange>,
    /// The tokens whose text is not what the source spells: the names of functions inside `begin declare variant`.
    pub renamed: Vec<u32>,
    /// Directive lines, inactive text and the files that were read.
    pub record: record::Record,
    /// Each declaration of a name at file scope, in order.
    pub declarations: Vec<FileDeclaration>,
}

impl Outline {
    /// The declarations of the file-scope symbol with this name and kind.
    pub fn declarations_of(&self, name: Name, kind: SymbolKind) -> impl Iterator<Item = &FileDeclaration> {
        self.declarations.iter().filter(move |it| it.name == name && it.kind == kind)
    }

    /// Where the name in `declaration` is written.
    pub fn name_span(&self, declaration: &FileDeclaration) -> Span {
        self.origins.span(TokenRange::at(declaration.token))
    }
}

/// One declaration of a name at C's file scope.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FileDeclaration {
    /// The name.
    pub name: Name,
    /// What it stands for.
    pub kind: SymbolKind,
    /// The token of the name.
    pub token: u32,
    /// The whole external declaration, with its `;` or its body. It may declare other names too.
    pub declaration: TokenRange,
    /// What comes before the first declarator; empty for a tag or an enumerator.
    pub specifiers: TokenRange,
    /// The declarator, without its initializer, assembler name or trailing attributes.
    pub declarator: TokenRange,
    /// The token of `static` or `extern`. It is not looked for in the functions of system headers.
    pub storage_class: Option<u32>,
    /// Whether it is a definition, a tentative one included.
    pub definition: bool,
    /// Whether it stands in a system header.
    pub system: bool,
}
