//! The host-neutral tree of one item.
//!
//! It is lossy and never printed: it models what OpenMP inspects, and each node keeps its tokens so that emitters can
//! copy the source. It is self-contained. A name declared outside the item is imported as a symbol on first use.

mod construct;
mod expr;
mod mapping;
mod operands;
mod query;
mod stmt;
mod storage;
mod symbol;
mod walk;

use std::ops::Index;

pub use construct::*;
pub use expr::*;
use la_arena::Arena;
pub use mapping::*;
use omp_ir::{Clause, Language, Token, TokenRange};
pub use operands::*;
pub use stmt::*;
pub use symbol::*;
pub use walk::*;

use crate::ItemDiagnostic;

/// One item, parsed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tree {
    /// The base language.
    pub language: Language,
    /// The version of OpenMP that its directives are held to, if one is chosen.
    pub version: Option<omp_ir::Version>,
    /// The item's tokens, then those of the outer directives that it uses, which have no origins.
    pub tokens: Vec<Token>,
    /// The item's own procedure or declarations, then any internal procedures or nested functions.
    pub procedures: Arena<Procedure>,
    /// Statements.
    pub statements: Arena<Stmt>,
    /// Expressions.
    pub expressions: Arena<Expr>,
    /// Scopes.
    pub scopes: Arena<Scope>,
    /// What names stand for.
    pub symbols: Arena<Symbol>,
    /// Leaf constructs, made by the bridge.
    pub constructs: Arena<Construct>,
    /// The clauses of the `requires` directives in effect, if the item has a directive.
    pub requirements: Vec<Clause<ExprId>>,
    /// The mappers in effect, innermost last, if the item has a device construct.
    pub mappers: Vec<Mapper>,
    /// The calls that may reach a variant in place of the function that they name, in order.
    pub variant_calls: Vec<VariantCall>,
    /// The conditions that context selectors about devices have become. See [`Tree::device_test`].
    pub device_tests: Vec<(ExprId, DeviceTest)>,
    /// The calls to a generic name that reach a module procedure, each with that module and procedure, in order.
    pub specific_calls: Vec<(ExprId, omp_ir::Name, omp_ir::Name)>,
    /// Each token that names a type, a tag or a procedure interface, with its symbol, in token order.
    pub type_references: Vec<(u32, SymbolId)>,
    /// Faults found in parsing and bridging.
    pub diagnostics: Vec<ItemDiagnostic>,
}

impl Tree {
    /// A tree with no nodes yet.
    pub fn new(language: Language, tokens: Vec<Token>) -> Self {
        Self {
            language,
            version: None,
            tokens,
            procedures: Arena::new(),
            statements: Arena::new(),
            expressions: Arena::new(),
            scopes: Arena::new(),
            symbols: Arena::new(),
            constructs: Arena::new(),
            requirements: Vec::new(),
            mappers: Vec::new(),
            variant_calls: Vec::new(),
            device_tests: Vec::new(),
            specific_calls: Vec::new(),
            type_references: Vec::new(),
            diagnostics: Vec::new(),
        }
    }
}

macro_rules! index_by_id {
    ($($node:ty => $arena:ident),*) => {$(
        impl Index<la_arena::Idx<$node>> for Tree {
            type Output = $node;

            #[inline]
            fn index(&self, id: la_arena::Idx<$node>) -> &$node {
                &self.$arena[id]
            }
        }
    )*};
}

index_by_id!(
    Procedure => procedures, Stmt => statements, Expr => expressions,
    Scope => scopes, Symbol => symbols, Construct => constructs
);

/// Identifies a [`Procedure`].
pub type ProcedureId = la_arena::Idx<Procedure>;

/// A function, subroutine or main program; or the declarations of an item that is none of those.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Procedure {
    /// What it is.
    pub kind: ProcedureKind,
    /// Its name, if it has one.
    pub symbol: Option<SymbolId>,
    /// The procedure that contains it.
    pub host: Option<ProcedureId>,
    /// The scope of its parameters and, in Fortran, its locals.
    pub scope: ScopeId,
    /// Its parameters or dummy arguments.
    pub parameters: Vec<SymbolId>,
    /// A Fortran function's result variable.
    pub result: Option<SymbolId>,
    /// A block. In Fortran it holds the specification part too, and ends before `contains` or `end`.
    pub body: StmtId,
    /// The tokens before the body; empty for a main program without a `program` statement.
    pub header: TokenRange,
    /// All its tokens, those of its internal procedures included.
    pub range: TokenRange,
}

/// The kind of a [`Procedure`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ProcedureKind {
    /// A C or Fortran function.
    Function,
    /// A Fortran subroutine.
    Subroutine,
    /// A Fortran main program.
    Program,
    /// The specification part of a module or submodule.
    Module,
    /// A block data program unit.
    BlockData,
    /// Directives and declarations at C's file scope.
    FileScope,
}
