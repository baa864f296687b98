//! Threaded code: what the lowering makes and the emitters print.
//!
//! It is a small structured language with no OpenMP and no base language in it. The user's own code appears only by
//! reference, in [`Stmt::Source`] and [`Expr::Source`]. An emitter copies that from the source, and makes each name in
//! it mean what the enclosing [`Stmt::Privatize`], [`Stmt::Bind`] and [`Region`] say.
//!
//! Emitters also do three things on their own, from the tree: they give threadprivate variables their storage, call
//! the function variants that the bridge chose, and remove every directive that no replacement covers.

mod build;
mod condition;
mod expr;
mod stmt;
mod vector;
mod walk;

pub use build::Append;
pub use expr::*;
use la_arena::{Arena, Idx};
use omp_ast::{ConstructId, StmtId, SymbolId};
use omp_ir::TokenRange;
use smol_str::SmolStr;
pub use stmt::*;
pub use vector::*;
pub use walk::*;

/// Identifies a [`Local`].
pub type LocalId = Idx<Local>;
/// Identifies a [`Region`].
pub type RegionId = Idx<Region>;
/// Identifies a [`Function`].
pub type FunctionId = Idx<Function>;
/// Identifies a [`Parcel`].
pub type ParcelId = Idx<Parcel>;
/// Identifies a [`Label`].
pub type LabelId = Idx<Label>;

/// Statements in sequence. A local lasts from its declaration to the end of its block.
pub type Block = Vec<Stmt>;

/// The lowering of one item.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Code {
    /// What takes the place of the outermost constructs, in token order.
    pub replacements: Vec<Replacement>,
    /// Generated variables.
    pub locals: Arena<Local>,
    /// Outlined bodies. Each is launched from exactly one place.
    pub regions: Arena<Region>,
    /// Generated functions that runtimes call back.
    pub functions: Arena<Function>,
    /// Sets of values that pass between threads.
    pub parcels: Arena<Parcel>,
    /// The targets of [`Stmt::Leave`].
    pub labels: Arena<Label>,
}

/// Code that stands in for one or more adjacent statements.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Replacement {
    /// The first of the statements.
    pub statement: StmtId,
    /// The tokens of them all.
    pub range: TokenRange,
    /// The code, which is a scope of its own.
    pub code: Block,
}

/// A generated variable.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Local {
    /// A readable stem, from which the emitter makes a name that clashes with nothing.
    pub name: SmolStr,
    /// What it holds.
    pub kind: LocalKind,
}

/// What a [`Local`] holds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LocalKind {
    /// One value.
    Value(Ty),
    /// Scalars indexed from zero, declared by [`Stmt::Array`].
    Array(Scalar),
    /// Another name for an object of this type, made by a statement that says which.
    Alias(omp_ast::Type),
}

/// The end of a [`Stmt::Labeled`] block.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Label {
    /// A readable stem.
    pub name: SmolStr,
}

/// A body that runs in a procedure of its own, perhaps on another thread.
///
/// [`Stmt::Launch`] packs its captures into a data block that may be copied byte for byte, and [`Stmt::Enter`] runs
/// it on such a block. If the first capture is an owned [`Scalar::Address`] local, it is the block's first word.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Region {
    /// The construct that it comes from, which gives it its name, line and host procedure.
    pub construct: ConstructId,
    /// The tokens of the user's code that it holds: the construct's, or more if regions were merged.
    pub range: TokenRange,
    /// Whether it is entered exactly once, perhaps after the launch has returned. Otherwise it is entered any number
    /// of times, all before the launch returns.
    pub deferred: bool,
    /// Every variable and local from outside that the body names. The emitter passes those that it cannot name
    /// directly, and adds what only it knows about: array bounds, or what an internal procedure uses.
    pub captures: Vec<Capture>,
    /// The body.
    pub body: Block,
}

/// Something that a region takes from where it is launched. Inside, it is named as it was outside.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Capture {
    /// What.
    pub variable: Variable,
    /// How.
    pub mode: CaptureMode,
}

/// One of the user's variables, or a generated one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Variable {
    /// The user's.
    Symbol(SymbolId),
    /// Generated.
    Local(LocalId),
}

/// How a region takes a variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CaptureMode {
    /// The variable itself.
    Shared,
    /// Nothing writes it, or takes its address, while the region runs: the emitter may pass it or a copy.
    Constant,
    /// A copy made at the launch, as `firstprivate` makes one, which the body may change. A region that is not
    /// deferred owns nothing.
    Owned,
    /// Only its type, bounds, length and allocation status at the launch, for a private copy that the body makes.
    Shape,
    /// The variable itself, always through a word of the data block, even if the region could name it directly.
    /// Launch code may point that word elsewhere: see [`Expr::Reference`].
    Mapped,
}

/// A generated function with C's calling convention, private to its file. It names no variable of the user's.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Function {
    /// A readable stem.
    pub name: SmolStr,
    /// Scalars, passed by value.
    pub parameters: Vec<LocalId>,
    /// A scalar that the body assigns and the function returns.
    pub result: Option<LocalId>,
    /// The body.
    pub body: Block,
}

/// Variables whose values one thread hands to others, for `copyin` and `copyprivate`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Parcel {
    /// The variables. Each thread has its own instance of each.
    pub symbols: Vec<SymbolId>,
}
