//! The canonical form: leaf constructs only, with every barrier and schedule written out.
//!
//! `sections` is a worksharing loop over its cases, `loop` is the construct that its binding makes it, and `master`
//! is `masked`. The user's other code stays where it is, with [`Hole`]s for the constructs.

mod build;
mod print;

pub(crate) use build::build;
use omp_ast::{CanonicalLoop, ConstructId, ExprId, ItemDiagnostic, StmtId};
use omp_ir::{ScheduleKind, TokenRange};
pub(crate) use print::print;

/// The canonical form of one item.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Canonical {
    /// Its outermost constructs, in token order.
    pub holes: Vec<Hole>,
    /// How `simd` loops are vectorised, by their innermost leaves.
    pub plans: rustc_hash::FxHashMap<ConstructId, crate::vectorize::Plan>,
    /// What the passes did, and why they left things alone.
    pub remarks: Vec<ItemDiagnostic>,
}

/// What stands in for one or more adjacent statements.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hole {
    /// The first of the statements.
    pub statement: StmtId,
    /// The tokens of them all.
    pub range: TokenRange,
    /// What runs there, in order.
    pub nodes: Vec<Node>,
}

/// One step of the canonical form.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Node {
    /// The user's statement, with holes for the constructs inside it, in token order.
    Source(StmtId, Vec<Hole>),
    /// A construct, which ends with no barrier of its own unless it makes a team.
    Leaf(Leaf),
    /// One fork that stands for several `parallel` constructs.
    Team(Team),
    /// In a [`Team`], a sequential loop that every thread counts through.
    Repeat(Box<CanonicalLoop>, Vec<Node>),
    /// In a [`Team`], statements that the primary thread runs.
    Primary(Vec<StmtId>),
    /// A barrier, explicit or implied by the construct.
    Barrier {
        /// The construct.
        construct: ConstructId,
        /// The condition of a `nowait` clause, under which there is no barrier.
        unless: Option<ExprId>,
        /// Whether a pass found that nothing needs it.
        removed: bool,
    },
}

/// Merged `parallel` regions.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Team {
    /// The first of them, whose clauses choose the threads.
    pub construct: ConstructId,
    /// The tokens of all that the team runs.
    pub range: TokenRange,
    /// The regions, each a [`Role::Member`], with the barriers and code between them.
    pub body: Vec<Node>,
}

/// A leaf construct.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Leaf {
    /// The construct, which has the clauses.
    pub construct: ConstructId,
    /// How it runs.
    pub role: Role,
    /// Its block or loop nest; for `sections` and `metadirective`, one node for each case.
    pub body: Vec<Node>,
}

/// How a leaf runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Its loop's iterations are shared among the team's threads.
    Worksharing(Schedule),
    /// It is a worksharing loop with one iteration for each case.
    Sections,
    /// Its loop's iterations are shared among the league's teams, statically, in chunks of this size.
    Distribute(Option<ExprId>),
    /// The encountering thread runs its loop, in any order that its clauses allow.
    Simd,
    /// A `parallel` construct that the enclosing [`Team`] runs, with its own data environment.
    Member,
    /// A `single` that the last thread to arrive runs, in place of the barrier before it.
    LastArrival,
    /// A task that runs at once while the team has enough queued.
    ThrottledTask {
        /// Whether it creates no tasks and waits for none.
        is_leaf: bool,
        /// Whether its body is also emitted in place, to run without the runtime.
        copied: bool,
    },
    /// A `taskwait` that an inlined task skips.
    ThrottledWait,
    /// As its directive says.
    Directive,
}

/// The schedule of a worksharing loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Schedule {
    /// The kind, which is not `auto`.
    pub kind: ScheduleKind,
    /// The chunk size.
    pub chunk: Option<ExprId>,
    /// Whether each thread must get its chunks in increasing order.
    pub monotonic: bool,
    /// Whether threads claim chunks from ranges of their own, and steal when those are empty.
    pub stealing: bool,
}

impl Schedule {
    /// The schedule of a loop that names none.
    pub const STATIC: Self = Self { kind: ScheduleKind::Static, chunk: None, monotonic: true, stealing: false };
}

/// The holes that lie in `range`.
pub fn holes_in(holes: &[Hole], range: TokenRange) -> &[Hole] {
    let before = |token| holes.partition_point(|hole| hole.range.start < token);
    &holes[before(range.start)..before(range.end.max(range.start))]
}
