//! Statements of threaded code.

use omp_ast::{BinaryOp, ExprId, StmtId, SymbolId};

use super::{Block, Expr, LabelId, LocalId, ParcelId, RegionId, Replacement};

/// A statement.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stmt {
    /// The user's statement, with some of the statements inside it replaced, in token order.
    ///
    /// It may be a label or a declaration, which then serves the `Source` statements after it in the same block.
    /// When one statement is emitted twice, the emitter keeps the two copies' labels apart.
    Source(StmtId, Vec<Replacement>),
    /// One iteration of the user's loop: a `continue` or `cycle` of that loop ends the block.
    Iteration(StmtId, Block),
    /// Attributes the generated code that follows to the source line of this token.
    Line(u32),
    /// A scope.
    Block(Block),
    /// Declares a [`LocalKind::Value`](super::LocalKind::Value) local, and perhaps assigns it.
    Let(LocalId, Option<Expr>),
    /// Declares a [`LocalKind::Array`](super::LocalKind::Array) local of this length, which is at least one.
    Array(LocalId, Expr),
    /// Declares an alias for the object at `address`, which is contiguous and has the type and shape of `like`.
    View {
        /// The alias.
        alias: LocalId,
        /// A place, of which only the type and shape are used.
        like: Expr,
        /// Where the object lies.
        address: Expr,
    },
    /// Assigns a scalar to a place, converting it as the base language's assignment does.
    Assign(Expr, Expr),
    /// Gives the first place the value of the second, as `lastprivate` does: a whole array or structure, an
    /// allocatable with its allocation status, a pointer by association.
    Copy(Expr, Expr),
    /// Gives a place of rank zero the value of a static object with no initializer.
    Clear(Expr),
    /// Evaluates a call, or the user's assignment or subroutine call, for its effect.
    Evaluate(Expr),
    /// Runs one of two blocks on a [`Scalar::Bool`](super::Scalar::Bool).
    If(Expr, Block, Block),
    /// Runs the block as long as the condition holds.
    While(Expr, Block),
    /// A counted loop.
    Loop(Box<Loop>),
    /// A part of a vectorised loop. A loop that holds the user's own body always comes with it.
    Vector(Box<super::Vector>),
    /// Runs the block whose index the integer gives.
    Switch(Expr, Vec<Block>),
    /// A block that [`Stmt::Leave`] can end.
    Labeled(LabelId, Block),
    /// Goes to the end of an enclosing labeled block of the same region, releasing the private copies on the way.
    Leave(LabelId),
    /// Returns a value from the user's function, which must be one whose `return` statements have values.
    Return(Expr),
    /// Runs the block with new instances of these variables.
    Privatize(Vec<Private>, Block),
    /// Runs the block with each variable standing for a place: a local, or another variable.
    Bind(Vec<(SymbolId, Expr)>, Block),
    /// Runs the block with each of the user's Fortran expressions standing for a local, a constant or a slice.
    Substitute(Vec<(ExprId, Expr)>, Block),
    /// Runs the block for each element of places of one shape, with each alias naming its place's element. It runs
    /// once for places of rank zero, and not at all if the first is an unallocated allocatable or absent.
    Elements(Vec<(LocalId, Expr)>, Block),
    /// Runs the [`Stmt::Elements`] that is its block on one of several stripes, which together cover every element
    /// once. The two `Long`s, which have no effects, are the stripe's index and the number of stripes.
    Stripe([Expr; 2], Block),
    /// Packs a region's data block and runs code that hands it to the runtime.
    ///
    /// That code alone may use [`Expr::Data`] and its kin. It names none of the user's variables, and of the locals
    /// outside it only reads [`Scalar`](super::Scalar) ones, so an emitter may move it to a procedure of its own.
    Launch(RegionId, Block),
    /// Runs a region on the data block at this address. It stands in launch code or in a generated function.
    Enter(RegionId, Expr),
    /// Gathers the calling thread's values of a parcel, runs the block, and releases them.
    ///
    /// The address local, declared here, lets other threads import them. The variables do not change until they have.
    Export(ParcelId, LocalId, Block),
    /// Copies an exported parcel into the calling thread's variables, as [`Stmt::Copy`] would.
    Import(ParcelId, Expr),
    /// An atomic access to a scalar place of 1, 2, 4 or 8 bytes.
    Atomic(Box<Atomic>),
    /// A memory fence.
    Fence(MemoryOrder),
}

/// A loop that gives `variable` the values `first`, `first + step` and so on, `count` of them.
///
/// The three operands have no effects and do not change while it runs. Afterwards the variable holds the next value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Loop {
    /// An integer or C pointer variable, the user's or a local.
    pub variable: Expr,
    /// The first value, of the variable's type.
    pub first: Expr,
    /// The step, a [`Scalar::Long`](super::Scalar::Long) of either sign.
    pub step: Expr,
    /// The number of iterations, a [`Scalar::Long`](super::Scalar::Long) that is not negative.
    pub count: Expr,
    /// What the host compiler may be told.
    pub hint: LoopHint,
    /// The body.
    pub body: Block,
}

/// Advice to the host compiler on a loop. An emitter passes on what its compilers understand.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LoopHint {
    /// No iteration depends on another through memory.
    pub independent: bool,
    /// Unroll it this many times.
    pub unroll: Option<u32>,
}

/// A new instance of a variable, with the original's type, bounds, length and allocation status, and no value
/// beyond Fortran's default initialization. It is neither `const`, static nor saved, whatever the original is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Private {
    /// The variable. It may be an iterator, which has no original.
    pub symbol: SymbolId,
    /// The element or section that is the list item, whose subscripts are evaluated once, here. The body may then
    /// touch only that part through the variable, which in C may be a pointer.
    pub part: Option<ExprId>,
    /// Whether it starts as a copy of the original.
    pub copied: bool,
    /// An alias, declared here, for the original list item.
    pub original: Option<LocalId>,
    /// An alias, declared here, for the new list item.
    pub copy: Option<LocalId>,
    /// The address of memory to hold it, if it is not to have automatic storage.
    pub storage: Option<Expr>,
}

impl Private {
    /// A plain private copy.
    pub fn new(symbol: SymbolId) -> Self {
        Self { symbol, part: None, copied: false, original: None, copy: None, storage: None }
    }
}

/// An atomic access. Its locals are values of the place's type, declared before it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Atomic {
    /// The location. Its subscripts are evaluated once.
    pub place: Expr,
    /// What is done.
    pub operation: AtomicOperation,
    /// The ordering, which is one that the operation allows.
    pub order: MemoryOrder,
}

/// What an [`Atomic`] does.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum AtomicOperation {
    /// Reads the location into the local.
    Load(LocalId),
    /// Writes the local to the location.
    Store(LocalId),
    /// Combines an integer location with `operand` by `+`, `-` or a bitwise operator, and keeps its old value.
    Fetch {
        /// The operator.
        operator: BinaryOp,
        /// The right operand.
        operand: LocalId,
        /// Receives the old value.
        old: LocalId,
    },
    /// Reads the location into `old`, runs `compute`, and stores `new` if the location still has the same bits.
    /// Otherwise it starts again.
    Update {
        /// Receives the old value.
        old: LocalId,
        /// What `compute` assigns.
        new: LocalId,
        /// Assignments to locals, which may be run many times.
        compute: Block,
    },
}

/// A memory ordering, numbered as `__atomic` built-ins and libatomic number them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MemoryOrder {
    /// No ordering.
    Relaxed = 0,
    /// Acquire.
    Acquire = 2,
    /// Release.
    Release = 3,
    /// Acquire and release.
    AcquireRelease = 4,
    /// Sequentially consistent.
    Sequential = 5,
}
