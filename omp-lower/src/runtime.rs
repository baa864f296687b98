//! The abstract operations that constructs are lowered to.

use omp_ir::{AffinityPolicy, DependenceType, Name, ScheduleKind};

use crate::Named;
use crate::code::{Block, Code, Expr, LocalId, RegionId, Stmt};

/// An OpenMP runtime library: it turns each abstract operation into calls.
///
/// Operands are locals or constants, so they may be used any number of times. [`fork`](Self::fork),
/// [`league`](Self::league) and [`task`](Self::task) return the code of a [`Stmt::Launch`], and keep to its rules.
pub trait Runtime: Named + Send + Sync {
    /// Whether it has a feature that the lowering otherwise emulates or refuses.
    fn supports(&self, feature: Feature) -> bool;

    /// A number that describes the calling thread's place.
    fn query(&self, query: Query) -> Expr;

    /// Runs a region on a new team, and waits for the team and its tasks.
    fn fork(&self, code: &mut Code, fork: Fork) -> Block;

    /// Runs a region on the initial thread of each team of a new league.
    fn league(&self, code: &mut Code, league: League) -> Block;

    /// A barrier. With `cancelled`, it is a cancellation point that runs that block if the team is cancelled.
    fn barrier(&self, cancelled: Option<Block>) -> Block;

    /// Hands out the iterations of a worksharing loop. Plain static schedules are computed inline instead.
    fn dispatch(&self, code: &mut Code, dispatch: &Dispatch) -> Chunks;

    /// Runs `body` on one thread of the team, with no barrier.
    fn single(&self, body: Block) -> Block;

    /// The steps by which one thread of the team hands the address in `word` to the others.
    fn broadcast(&self, code: &mut Code, word: LocalId) -> Broadcast;

    /// Runs `body` under a lock.
    fn exclusive(&self, lock: Lock, body: Block) -> Block;

    /// Runs `body` in the order of the loop's iterations.
    fn ordered(&self, body: Block) -> Block;

    /// Says that an iteration of a doacross loop is done. See [`Dispatch::doacross`] for its two numbers.
    fn post(&self, code: &mut Code, iteration: [Expr; 2]) -> Block;

    /// Waits until an iteration, which exists, has been posted.
    fn wait(&self, code: &mut Code, iteration: [Expr; 2]) -> Block;

    /// Creates a task.
    fn task(&self, code: &mut Code, task: Task) -> Block;

    /// Waits for the current task's children, or only for those that the dependences name.
    fn taskwait(&self, dependences: Option<Dependences>) -> Block;

    /// Lets another task run.
    fn taskyield(&self) -> Block;

    /// Runs `body`, then waits for every task that it created and their descendants.
    fn taskgroup(&self, body: Block) -> Block;

    /// How dependence lists and depend objects are stored; `None` if tasks always run in the order of their creation.
    fn dependence_format(&self) -> Option<&dyn DependenceFormat>;

    /// A cancellation point that runs `cancelled` if the construct is cancelled. It first cancels it if `activate`.
    fn cancel(&self, construct: Cancellable, activate: Expr, cancelled: Block) -> Block;
}

/// Something that not every runtime has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Feature {
    /// Dependences on `omp_all_memory`. Without it, such a task waits for all its siblings and runs at once.
    AllMemory,
    /// The `inoutset` dependence type. Without it, `inout` stands in.
    Inoutset,
    /// Holding a task back until an event of its predecessor is fulfilled.
    DetachedPredecessors,
    /// Deferring tasks at all. Without it there is nothing to gain by inlining them.
    TaskQueue,
}

/// What [`Runtime::query`] answers, as an `int`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Query {
    /// The thread's number in its team.
    ThreadNumber,
    /// The size of the current team.
    Threads,
    /// The team's number in its league.
    TeamNumber,
    /// The size of the current league.
    Teams,
}

/// A `parallel` region.
#[derive(Clone, Debug)]
pub struct Fork {
    /// The body.
    pub region: RegionId,
    /// The number of threads asked for; zero leaves it to the runtime.
    pub threads: Expr,
    /// The `proc_bind` policy.
    pub binding: Option<AffinityPolicy>,
}

/// A `teams` region. A zero leaves a number to the runtime.
#[derive(Clone, Debug)]
pub struct League {
    /// The body.
    pub region: RegionId,
    /// The least number of teams.
    pub least: Expr,
    /// The greatest number of teams.
    pub most: Expr,
    /// The most threads that each team may use.
    pub thread_limit: Expr,
}

/// A worksharing loop over the logical iterations `0..count`.
#[derive(Clone, Debug)]
pub struct Dispatch {
    /// The kind, which is not `auto`.
    pub kind: ScheduleKind,
    /// The chunk size, if one is given.
    pub chunk: Option<Expr>,
    /// Whether each thread must get its chunks in increasing order.
    pub monotonic: bool,
    /// Whether a dynamic schedule should avoid a counter that all threads contend for. It is not monotonic then.
    pub stealing: bool,
    /// Whether it has `ordered` regions.
    pub ordered: bool,
    /// Whether cancellation may take a thread to `finish` while chunks are left.
    pub cancellable: bool,
    /// For a doacross loop, the number of iterations that its uncollapsed loops make in each logical iteration. An
    /// iteration is then named by two numbers: the logical iteration, and its place among those.
    pub doacross: Option<Expr>,
    /// The number of logical iterations, which may be zero.
    pub count: Expr,
    /// A declared `Long` that receives the start of each chunk.
    pub low: LocalId,
    /// A declared `Long` that receives its exclusive end.
    pub high: LocalId,
    /// A declared `Bool` that says whether there is a chunk.
    pub more: LocalId,
}

/// The steps of a [`Dispatch`]. The locals that `first` declares last through `finish`.
#[derive(Clone, Debug, Default)]
pub struct Chunks {
    /// Starts the loop and fetches the first chunk.
    pub first: Block,
    /// Ends each iteration.
    pub after_iteration: Block,
    /// Fetches another chunk.
    pub next: Block,
    /// Ends the thread's part, with no barrier.
    pub finish: Block,
}

/// The steps of [`Runtime::broadcast`].
#[derive(Clone, Debug)]
pub struct Broadcast {
    /// Run by every thread.
    pub choose: Block,
    /// Then true on exactly one.
    pub chosen: Expr,
    /// Run by that thread once the word is set, to an address that is not null.
    pub send: Block,
    /// Run by the others; it returns when they have the word.
    pub receive: Block,
}

/// A program-wide lock.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Lock {
    /// That of the `critical` constructs with this name.
    Critical(Option<Name>),
    /// That of the atomic operations which the processor lacks.
    Atomic,
    /// That under which reductions are combined.
    Reduction,
    /// The one whose storage is at this address.
    At(Expr),
}

impl Lock {
    /// The address of storage for it that every file shares.
    pub fn storage(&self) -> Expr {
        Expr::Global(match self {
            Self::At(address) => return address.clone(),
            Self::Critical(Some(name)) => smol_str::format_smolstr!("ompk_critical_{name}"),
            Self::Critical(None) => "ompk_critical".into(),
            Self::Atomic => "ompk_atomic".into(),
            Self::Reduction => "ompk_reduction".into(),
        })
    }
}

/// An explicit task.
#[derive(Clone, Debug)]
pub struct Task {
    /// The body.
    pub region: RegionId,
    /// Whether it may be deferred: the `if` clause.
    pub deferrable: Expr,
    /// The `final` clause.
    pub is_final: Expr,
    /// The `priority` clause.
    pub priority: Option<Expr>,
    /// Its dependences.
    pub dependences: Option<Dependences>,
    /// For `detach`, the address of the event handle. The handle goes there and into the data block's first word,
    /// before the task can start.
    pub event: Option<Expr>,
}

/// A list of dependences in the runtime's [`DependenceFormat`].
#[derive(Clone, Debug)]
pub struct Dependences {
    /// Its address.
    pub list: Expr,
    /// Its number of entries, which may be zero.
    pub count: Expr,
}

/// One dependence.
#[derive(Clone, Debug)]
pub enum Dependence {
    /// On the storage at an address. The type is not `depobj`.
    On(DependenceType, Expr),
    /// That which the depend object at this address holds.
    Object(Expr),
    /// On all memory.
    AllMemory,
}

/// How a runtime stores dependences.
pub trait DependenceFormat {
    /// The 8-byte words that a list of `count` entries takes.
    fn words(&self, count: Expr) -> Expr;

    /// Starts a list whose entries come in four groups of these sizes: `out` and the like, `mutexinoutset`, `in`,
    /// depend objects.
    fn start(&self, list: &Expr, groups: &[Expr; 4]) -> Block;

    /// Writes one entry.
    fn write(&self, list: &Expr, index: &Expr, dependence: Dependence) -> Block;

    /// Initialises the depend object at `object`.
    fn create(&self, object: &Expr, dependence: Dependence) -> Block;

    /// Changes its type.
    fn update(&self, object: &Expr, kind: DependenceType) -> Stmt;

    /// Releases it.
    fn destroy(&self, object: &Expr) -> Block;
}

/// What `cancel` can name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cancellable {
    /// `parallel`
    Parallel,
    /// `for` or `do`
    Loop,
    /// `sections`
    Sections,
    /// `taskgroup`
    Taskgroup,
}

/// The C library's functions that lowered code calls.
pub mod libc {
    crate::signatures! {
        pub fn malloc(Unsigned) -> Address;
        pub fn calloc(Unsigned, Unsigned) -> Address;
        pub fn free(Address);
        pub fn memcpy(Address, Address, Unsigned) -> Address;
        pub fn strlen(Address) -> Unsigned;
        pub fn write(Int, Address, Unsigned) -> Long;
        pub fn exit(Int);
    }
}

/// The routines of OpenMP's own interface that lowered code calls, which every runtime has.
pub mod api {
    crate::signatures! {
        pub fn omp_get_thread_num() -> Int;
        pub fn omp_get_num_threads() -> Int;
        pub fn omp_get_team_num() -> Int;
        pub fn omp_get_num_teams() -> Int;
        pub fn omp_set_num_threads(Int);
        pub fn omp_get_cancellation() -> Int;
        pub fn omp_get_default_allocator() -> Unsigned;
        pub fn omp_aligned_alloc(Unsigned, Unsigned, Unsigned) -> Address;
        pub fn omp_free(Address, Unsigned);
    }
}

impl Query {
    /// The call to OpenMP's own routine for it.
    pub fn routine(self) -> Expr {
        match self {
            Self::ThreadNumber => &api::omp_get_thread_num,
            Self::Threads => &api::omp_get_num_threads,
            Self::TeamNumber => &api::omp_get_team_num,
            Self::Teams => &api::omp_get_num_teams,
        }
        .call([])
    }
}
