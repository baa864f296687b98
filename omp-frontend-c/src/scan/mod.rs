//! Reads the external declarations of a run of tokens into a layer of the file scope, and cuts out its items.

mod body;
mod directive;
mod system;
mod variant;

use std::borrow::Cow;

use omp_ast::{Attributes, Db, FileDeclaration, ItemKind, SymbolKind};
use omp_cpp::{LineKind, Output};
use omp_ir::{Diagnostic, Name, Origins, Span, Token, TokenKind, TokenRange};

use self::directive::Regions;
pub(crate) use self::system::parse_prototype;
use crate::dialect::Dialect;
use crate::file_scope::{Layer, View};
use crate::keyword::Keyword;
use crate::parser::{END, Parser};

/// What a scan finds besides the layer.
#[derive(Debug, Default)]
pub(crate) struct Findings {
    pub pieces: Vec<Piece>,
    pub declarations: Vec<FileDeclaration>,
    pub diagnostics: Vec<Diagnostic<Span>>,
    /// The tokens of the functions that got new names.
    pub renamed: Vec<u32>,
    /// The delimited directives that are still open at the end.
    regions: Regions,
    /// Whether the tokens end in the middle of a declaration.
    truncated: bool,
}

impl Findings {
    /// Whether what follows the tokens can be scanned as a layer of its own.
    pub fn ends_cleanly(&self) -> bool {
        !self.truncated && self.regions.is_empty()
    }
}

/// The tokens of an item.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Piece {
    pub kind: ItemKind,
    pub name: Name,
    pub range: TokenRange,
    pub order: u32,
}

/// Scans the tokens of `output`, over the layer of any prelude.
pub(crate) fn scan(db: &dyn Db, dialect: &Dialect, below: Option<&Layer>, output: &mut Output) -> (Layer, Findings) {
    let tokens = std::mem::take(&mut output.tokens);
    let is_pack = |line: &omp_cpp::Line| matches!(line.kind, LineKind::Pragma(word) if word == "pack");
    let packs = |it: &omp_cpp::OperatorPragma| it.literal.as_bytes().windows(4).any(|word| word == b"pack");
    let record = &output.record;
    let layer = Layer {
        incomplete: !record.missing.is_empty() || below.is_some_and(|it| it.incomplete),
        packed: record.lines.iter().any(is_pack)
            || record.operator_pragmas.iter().any(packs)
            || below.is_some_and(|it| it.packed),
        ..Layer::default()
    };
    let view = View { dialect, below, top: Cow::Owned(layer), order: below.map_or(0, |it| it.count) };
    let mut scanner = Scanner {
        db,
        length: tokens.len() as u32,
        parser: Parser::new(tokens, view, Some(db)),
        origins: &output.origins,
        system_runs: &output.system,
        in_system: false,
        unbalanced: false,
        found: Findings::default(),
    };
    while !scanner.parser.at(END) {
        scanner.external_declaration();
    }
    let Scanner { parser, found, .. } = scanner;
    let (count, layer, tokens) = (parser.file.order, parser.file.top.into_owned(), parser.tree.tokens);
    output.tokens = tokens;
    (Layer { count, ..layer }, found)
}

struct Scanner<'a> {
    db: &'a dyn Db,
    parser: Parser<'a>,
    /// The number of tokens.
    length: u32,
    origins: &'a Origins,
    /// The runs of system headers' tokens that do not lie behind the cursor.
    system_runs: &'a [TokenRange],
    /// Whether the current declaration starts in a system header.
    in_system: bool,
    /// Whether a function body was found never to close.
    unbalanced: bool,
    found: Findings,
}

impl Scanner<'_> {
    /// `external-declaration`, or a directive.
    fn external_declaration(&mut self) {
        let start = self.parser.position;
        while let [run, rest @ ..] = self.system_runs
            && run.end <= start
        {
            self.system_runs = rest;
        }
        self.in_system = self.system_runs.first().is_some_and(|run| run.contains(start));
        if self.parser.eat(TokenKind::Semicolon) {
            return;
        }
        self.parser.file.order += 1;
        if self.parser.file.order.is_multiple_of(64) {
            self.parser.poll();
        }
        if self.parser.at(TokenKind::PragmaStart) {
            self.directive();
        } else if !(self.in_system && self.found.regions.is_empty() && self.defer_prototype()) {
            self.declaration();
        }
    }

    /// Reads a declaration or function definition. For a function it returns the name, and where the part ends that
    /// comes before any body.
    fn declaration(&mut self) -> (Option<Name>, u32) {
        let start = self.parser.position;
        self.parser.clear();
        let mut head = None;
        if self.parser.keyword_at(self.parser.after_attributes(start)) == Some(Keyword::Asm) {
            self.parser.assembly();
        } else if self.parser.keyword.is_some_and(|it| !it.starts_declaration())
            || !starts_declarator(self.parser.token)
        {
            self.parser.expected("a declaration");
        } else {
            head = self.parser.declaration().err().filter(|_| self.parser.at(TokenKind::LeftBrace));
        }
        if let Some((written, selector)) = head.zip(self.found.regions.selector().cloned()).filter(|_| !self.in_system)
        {
            head = self.define_variant(written, &selector);
        }
        let faulty = self.parser.muted;
        self.found.truncated = faulty && self.parser.position == self.length;
        self.parser.end = self.length;
        let end = self.parser.position;
        let mut names = self.parser.declared.iter().map(|it| &self.parser.tree[it.symbol]);
        let function = names.find(|it| it.kind == SymbolKind::Function).map(|it| it.name);
        if head.is_some() {
            let after = self.after_body(end);
            self.parser.seek(after);
        } else if faulty {
            let next = self.next_declaration(start);
            self.parser.file.top.to_mut().incomplete |= next > end + 1;
            self.parser.seek(next);
        }
        self.publish(start);
        let diagnostics = self.parser.tree.diagnostics.drain(..);
        match head {
            _ if self.in_system => {
                drop(diagnostics);
                // The host compiler takes its own headers, so the fault is a gap here, and names may be missing.
                self.parser.file.top.to_mut().incomplete |= faulty;
            }
            // The item reports the faults of its head.
            Some(head) => {
                drop(diagnostics);
                self.add_piece(ItemKind::Procedure, self.parser.tree[head.symbol].name, self.parser.since(start));
            }
            None => self.found.diagnostics.extend(diagnostics.map(|it| it.map(|range| self.origins.span(range)))),
        }
        (function, end)
    }

    /// Moves what the declaration from `start` to the cursor declared into the file scope.
    fn publish(&mut self, start: u32) {
        let parser = &mut self.parser;
        let declaration = parser.since(start);
        for declared in &parser.declared {
            let mut symbol = parser.tree[declared.symbol].clone();
            if self.in_system {
                symbol.attributes |= Attributes::SYSTEM;
            } else if declared.definition {
                symbol.attributes -= Attributes::SYSTEM;
            }
            if matches!(symbol.kind, SymbolKind::Variable | SymbolKind::Function) {
                symbol.attributes |= self.found.regions.attributes();
            }
            self.found.declarations.push(FileDeclaration {
                name: symbol.name,
                kind: symbol.kind,
                token: declared.token,
                declaration,
                specifiers: declared.specifiers,
                declarator: declared.declarator,
                storage_class: declared.storage_token,
                definition: declared.definition,
                system: self.in_system,
            });
            parser.file.insert(symbol);
        }
    }

    fn add_piece(&mut self, kind: ItemKind, name: Name, range: TokenRange) {
        self.found.pieces.push(Piece { kind, name, range, order: self.parser.file.order });
    }
}

/// Whether a declaration can start with `token`, given that its type may be left out.
fn starts_declarator(token: Token) -> bool {
    matches!(token.kind, TokenKind::Identifier | TokenKind::Star | TokenKind::LeftParen | TokenKind::LeftBracket)
}
