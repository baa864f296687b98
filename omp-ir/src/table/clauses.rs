//! Every clause: its name, the version that added it, whether it may repeat, its shape and its meaning.

use std::fmt;

use super::{Body, Modifier, ModifierForm, Syntax, Version::*, Versions};
use crate::{
    ActionTime, AdjustOperation, AffinityPolicy, Binding, DefaultSharing, DependenceType, DeviceModifier, DeviceType,
    ErrorSeverity, ImplicitBehavior, Keyword as K, KeywordSet, LinearModifier, MemoryOrder, MemoryScope, OrderModifier,
    ReductionModifier, ReferenceModifier, Role, ScheduleKind, ScheduleOrdering, ThreadSet, VariableCategory,
};

/// What the specification says of a clause.
#[derive(Debug)]
pub struct ClauseSpec {
    /// Its name.
    pub name: &'static str,
    /// The versions that have it.
    pub versions: Versions,
    /// Whether a leaf directive takes it at most once.
    pub unique: bool,
    /// Its argument.
    pub syntax: Syntax,
    /// What it does, in a sentence.
    pub description: &'static str,
}

const ONCE: bool = true;
const MANY: bool = false;

/// A flag, which since 6.0 may have a condition.
const FLAG: Syntax = EXPRESSION.optional();
const EXPRESSION: Syntax = one(Role::Expression);
const EXPRESSIONS: Syntax = list(Role::Expression);
const VARIABLES: Syntax = list(Role::Variable);
const WHOLE: Syntax = VARIABLES.whole();
const LOCATORS: Syntax = list(Role::Locator);

const IDENTIFIER: Modifier = Modifier::new(ModifierForm::ReductionIdentifier).required();
const ITERATOR: Modifier = Modifier::new(ModifierForm::Iterator);
const MAPPER: Modifier = Modifier::new(ModifierForm::Mapper).since(V5_0);
const PRESENT: Modifier = Modifier::keyword(&[K::Present]).since(V5_1);
const STRICT: Modifier = Modifier::keyword(&[K::Strict]);
const CATEGORY: Modifier = choice::<VariableCategory>();

const ALLOCATE: Syntax =
    VARIABLES.before(&[value(K::Allocator).since(V5_1), value(K::Align).since(V5_1), bare(K::Allocator)]);
const INDUCTION: Syntax =
    VARIABLES.before(&[Modifier::keyword(&[K::Strict, K::Relaxed]), value(K::Step).required(), IDENTIFIER]);
const INIT: Syntax = one(Role::Variable).before(&[
    Modifier::new(ModifierForm::PreferType),
    Modifier::keyword(&[K::Target]),
    Modifier::keyword(&[K::Targetsync]),
    Modifier::new(ModifierForm::Dependence).since(V6_0),
]);
const LINEAR: Syntax =
    WHOLE.after(&[choice::<LinearModifier>().since(V5_2), value(K::Step).since(V5_2), bare(K::Step)]);
const MAP: Syntax = LOCATORS.before(&[
    Modifier::keyword(&[K::To, K::From, K::Tofrom, K::Alloc, K::Storage, K::Release]),
    Modifier::keyword(&[K::Delete]).since(V4_5),
    Modifier::keyword(&[K::Always]).since(V4_5),
    Modifier::keyword(&[K::Close]).since(V5_0),
    PRESENT,
    Modifier::keyword(&[K::SelfMap]).since(V6_0),
    choice::<ReferenceModifier>().since(V6_0),
    MAPPER,
    ITERATOR.since(V5_1),
]);
const MOTION: Syntax = LOCATORS.before(&[PRESENT, MAPPER, ITERATOR.since(V5_1)]);
const REDUCTION: Syntax = VARIABLES.before(&[
    choice::<ReductionModifier>().since(V5_0),
    Modifier::new(ModifierForm::Original).since(V6_0),
    IDENTIFIER,
]);
const SCHEDULE: Syntax = Syntax::of(Body::Schedule(ScheduleKind::KEYWORDS))
    .before(&[choice::<ScheduleOrdering>().since(V4_5), Modifier::keyword(&[K::Simd]).since(V4_5)]);

const fn one(role: Role) -> Syntax {
    Syntax::of(Body::One(role))
}

const fn list(role: Role) -> Syntax {
    Syntax::of(Body::List(role))
}

const fn among(keywords: &'static [K]) -> Syntax {
    Syntax::of(Body::Keyword(keywords))
}

const fn keyword<S: KeywordSet>() -> Syntax {
    among(S::KEYWORDS)
}

const fn choice<S: KeywordSet>() -> Modifier {
    Modifier::keyword(S::KEYWORDS)
}

const fn value(keyword: K) -> Modifier {
    Modifier::new(ModifierForm::Value(keyword))
}

const fn bare(keyword: K) -> Modifier {
    Modifier::new(ModifierForm::Bare(keyword))
}

macro_rules! clauses {
    ($($kind:ident $name:literal $added:ident $unique:ident $syntax:expr, $description:literal;)*) => {
        /// Which clause a [`Clause`](crate::Clause) is.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
        pub enum ClauseKind {
            $(#[doc = $description] $kind,)*
        }

        impl ClauseKind {
            /// Every kind.
            pub const ALL: &[Self] = &[$(Self::$kind),*];
        }

        static CLAUSES: [ClauseSpec; ClauseKind::ALL.len()] = [$(ClauseSpec {
            name: $name,
            versions: Versions::since($added),
            unique: $unique,
            syntax: $syntax,
            description: $description,
        }),*];
    };
}

clauses! {
    Absent "absent" V5_1 MANY Syntax::of(Body::DirectiveNames), "Promises that none of these constructs is met.";
    AcqRel "acq_rel" V5_0 ONCE FLAG, "Orders memory as both an acquire and a release.";
    Acquire "acquire" V5_0 ONCE FLAG, "Keeps later memory accesses from moving before this one.";
    AdjustArgs "adjust_args" V5_1 MANY list(Role::Parameter).before(&[choice::<AdjustOperation>().required()]),
        "Says how arguments change when the variant is called in place of the base function.";
    Affinity "affinity" V5_0 MANY LOCATORS.before(&[ITERATOR]), "Hints that the task should run near this data.";
    Align "align" V5_1 ONCE EXPRESSION, "Gives the least alignment of the allocation, in bytes.";
    Aligned "aligned" V4_0 MANY WHOLE.after(&[bare(K::Alignment)]),
        "Promises that the data is aligned to this many bytes.";
    Allocate "allocate" V5_0 MANY ALLOCATE, "Chooses the allocator for the private copies of these variables.";
    Allocator "allocator" V5_0 ONCE EXPRESSION, "Chooses the allocator for the listed variables.";
    AppendArgs "append_args" V5_1 ONCE Syntax::of(Body::AppendOperations),
        "Passes interoperability objects to the variant as extra arguments.";
    Apply "apply" V6_0 MANY Syntax::of(Body::Directives).before(&[Modifier::new(ModifierForm::Loops)]),
        "Applies further directives to the loops that a transformation generates.";
    At "at" V5_1 ONCE keyword::<ActionTime>(), "Says whether the error is raised when compiling or when running.";
    AtomicDefaultMemOrder "atomic_default_mem_order" V5_0 ONCE keyword::<MemoryOrder>(),
        "Sets the memory order of the `atomic` constructs that give none.";
    Bind "bind" V5_0 ONCE keyword::<Binding>(), "Says which threads share the iterations of a `loop`.";
    Capture "capture" V3_1 ONCE FLAG, "Also saves the value from before or after the atomic update.";
    Collapse "collapse" V3_0 ONCE EXPRESSION, "Treats this many nested loops as one iteration space.";
    Collector "collector" V6_0 ONCE one(Role::Collector), "Computes the step that spans several iterations.";
    Combiner "combiner" V6_0 ONCE one(Role::Combiner), "Folds `omp_in` into `omp_out`.";
    Compare "compare" V5_1 ONCE FLAG, "Makes the atomic update depend on a comparison.";
    Contains "contains" V5_1 MANY Syntax::of(Body::DirectiveNames), "Hints that these constructs are likely met.";
    Copyin "copyin" V3_0 MANY WHOLE, "Copies the primary thread's threadprivate values to the whole team.";
    Copyprivate "copyprivate" V3_0 MANY WHOLE, "Hands the values of the thread that ran the block to the others.";
    Counts "counts" V6_0 ONCE list(Role::Count), "Gives the number of iterations of each piece of a split loop.";
    Default "default" V3_0 ONCE keyword::<DefaultSharing>().after(&[CATEGORY.since(V6_0)]),
        "Sets the data sharing of the variables that no clause lists.";
    Defaultmap "defaultmap" V4_5 ONCE keyword::<ImplicitBehavior>().after(&[CATEGORY]),
        "Sets the mapping of the variables that no clause lists.";
    Depend "depend" V4_0 MANY LOCATORS.before(&[ITERATOR.since(V5_0), choice::<DependenceType>().required()]),
        "Orders the task after earlier sibling tasks that use the same storage.";
    DepobjUpdate "update" V5_0 ONCE one(Role::Variable).before(&[choice::<DependenceType>().required()]),
        "Changes the dependence type that a depend object holds.";
    Destroy "destroy" V5_0 MANY one(Role::Variable).optional(), "Releases a depend or interoperability object.";
    Detach "detach" V5_0 ONCE one(Role::Variable), "Keeps the task incomplete until this event is fulfilled.";
    Device "device" V4_0 ONCE EXPRESSION.before(&[choice::<DeviceModifier>().since(V5_0)]), "Chooses the device.";
    DeviceSafesync "device_safesync" V6_0 ONCE FLAG, "Requires that divergent threads on a device can synchronise.";
    DeviceType "device_type" V5_0 ONCE keyword::<DeviceType>(), "Says which kinds of device need a version.";
    DistSchedule "dist_schedule" V4_0 ONCE Syntax::of(Body::Schedule(&[K::Static])),
        "Says how iterations are divided among teams.";
    Doacross "doacross" V5_2 MANY Syntax::of(Body::Doacross),
        "Waits for an earlier iteration (`sink`) or marks this one as done (`source`).";
    DynamicAllocators "dynamic_allocators" V5_0 ONCE FLAG, "Requires that allocators can be made and used on devices.";
    Enter "enter" V5_2 MANY list(Role::Extended).before(&[Modifier::keyword(&[K::Automap]).since(V6_0)]),
        "Makes these variables and procedures exist on devices for the whole run.";
    Exclusive "exclusive" V5_0 ONCE VARIABLES, "Gives each iteration the reduction of the iterations before it.";
    Fail "fail" V5_1 ONCE among(&[K::SeqCst, K::Acquire, K::Relaxed]), "Sets the memory order of a failed comparison.";
    Filter "filter" V5_1 ONCE EXPRESSION, "Gives the number of the thread that runs the block.";
    Final "final" V3_1 ONCE EXPRESSION, "If true, all tasks made inside this one run at once on the same thread.";
    Firstprivate "firstprivate" V3_0 MANY WHOLE.before(&[Modifier::keyword(&[K::Saved]).since(V6_0)]),
        "Gives each thread or task its own copy, which starts with the original's value.";
    From "from" V4_0 MANY MOTION, "Copies data from the device to the host.";
    Full "full" V5_1 ONCE FLAG, "Unrolls the loop completely.";
    Grainsize "grainsize" V4_5 ONCE EXPRESSION.before(&[STRICT.since(V5_1)]), "Sets the iterations in each task.";
    GraphId "graph_id" V6_0 ONCE EXPRESSION, "Tells apart the recordings of one `taskgraph` construct.";
    GraphReset "graph_reset" V6_0 ONCE FLAG, "Discards the recording, so that it is made again.";
    HasDeviceAddr "has_device_addr" V5_1 MANY VARIABLES, "Says that these variables already have device addresses.";
    Hint "hint" V4_5 ONCE EXPRESSION, "Hints at how contended the synchronisation is.";
    Holds "holds" V5_1 MANY EXPRESSION, "Promises that the expression is true.";
    If "if" V3_0 ONCE EXPRESSION, "If false, the construct runs serially, at once, on the host, or not at all.";
    InReduction "in_reduction" V5_0 MANY VARIABLES.before(&[IDENTIFIER]),
        "Makes the task take part in an enclosing task reduction.";
    Inbranch "inbranch" V4_0 ONCE FLAG, "Promises that SIMD loops call the function only under a condition.";
    Inclusive "inclusive" V5_0 ONCE VARIABLES, "Gives each iteration the reduction up to and including itself.";
    Indirect "indirect" V5_1 ONCE FLAG, "Lets devices call these procedures through host pointers.";
    Induction "induction" V6_0 MANY INDUCTION, "Gives each iteration the value reached by that many steps.";
    Inductor "inductor" V6_0 ONCE one(Role::Inductor), "Advances `omp_var` by `omp_step`.";
    Init "init" V5_1 MANY INIT, "Sets up an interoperability or depend object.";
    InitComplete "init_complete" V6_0 ONCE FLAG, "Ends the phase of a scan loop that initialises private copies.";
    Initializer "initializer" V4_0 ONCE one(Role::Initializer), "Gives `omp_priv` its starting value.";
    Interop "interop" V6_0 ONCE VARIABLES, "Supplies the interoperability objects that the variant receives.";
    IsDevicePtr "is_device_ptr" V4_5 MANY WHOLE, "Says that these pointers already hold device addresses.";
    Lastprivate "lastprivate" V3_0 MANY WHOLE.before(&[Modifier::keyword(&[K::Conditional]).since(V5_0)]),
        "Gives each thread its own copy, and the original the value from the last iteration or section.";
    Linear "linear" V4_0 MANY LINEAR, "Gives each iteration a copy whose value grows by a fixed step.";
    Link "link" V4_5 MANY WHOLE, "Lets device code name these variables, which have storage there only when mapped.";
    Local "local" V6_0 MANY WHOLE, "Gives each device its own copy, unrelated to the host's.";
    Looprange "looprange" V6_0 ONCE EXPRESSIONS, "Gives the first loop to fuse and how many.";
    Map "map" V4_0 MANY MAP, "Gives data storage on the device and says which way it is copied.";
    Match "match" V5_0 ONCE Syntax::of(Body::Selector), "Gives the context in which the variant is called.";
    Memscope "memscope" V6_0 ONCE keyword::<MemoryScope>(), "Says which threads the memory operation concerns.";
    Mergeable "mergeable" V3_1 ONCE FLAG, "Lets an undeferred task use its parent's variables in place of copies.";
    Message "message" V5_1 ONCE EXPRESSION, "Gives the text of the error.";
    NoOpenmp "no_openmp" V5_1 ONCE FLAG, "Promises that no OpenMP construct or routine is used.";
    NoOpenmpConstructs "no_openmp_constructs" V6_0 ONCE FLAG, "Promises that no OpenMP construct is met.";
    NoOpenmpRoutines "no_openmp_routines" V5_1 ONCE FLAG, "Promises that no OpenMP routine is called.";
    NoParallelism "no_parallelism" V5_1 ONCE FLAG, "Promises that no task is made and no SIMD construct is met.";
    Nocontext "nocontext" V5_1 ONCE EXPRESSION, "If true, `dispatch` is left out of the context that selects variants.";
    Nogroup "nogroup" V4_5 ONCE FLAG, "Leaves out the implicit `taskgroup`, so nothing waits for the tasks.";
    Nontemporal "nontemporal" V5_0 MANY VARIABLES, "Hints that this data is not used again soon.";
    Notinbranch "notinbranch" V4_0 ONCE FLAG, "Promises that SIMD loops never call the function under a condition.";
    Novariants "novariants" V5_1 ONCE EXPRESSION, "If true, the base function is called and no variant.";
    Nowait "nowait" V3_0 ONCE FLAG, "Goes on without waiting for the construct to finish.";
    NumTasks "num_tasks" V4_5 ONCE EXPRESSION.before(&[STRICT.since(V5_1)]), "Sets how many tasks share the loop.";
    NumTeams "num_teams" V4_0 ONCE EXPRESSION.before(&[bare(K::LowerBound).since(V5_1)]), "Bounds the number of teams.";
    NumThreads "num_threads" V3_0 ONCE EXPRESSIONS.before(&[STRICT.since(V6_0)]),
        "Asks for this many threads; further numbers are for nested regions.";
    Order "order" V5_0 ONCE among(&[K::Concurrent]).before(&[choice::<OrderModifier>().since(V5_1)]),
        "Promises that the iterations may run in any order, or at once.";
    Ordered "ordered" V3_0 ONCE EXPRESSION.optional(),
        "Says that the loop holds `ordered` constructs; a number gives the depth of a doacross nest.";
    Otherwise "otherwise" V5_2 ONCE Syntax::of(Body::Variant).optional(), "Gives the directive for when no `when` matches.";
    Partial "partial" V5_1 ONCE EXPRESSION.optional(), "Unrolls the loop by this factor.";
    Permutation "permutation" V6_0 ONCE EXPRESSIONS, "Gives the new order of the loops.";
    Priority "priority" V4_5 ONCE EXPRESSION, "Hints at how soon the task should run; higher is sooner.";
    Private "private" V3_0 MANY WHOLE, "Gives each thread or task its own copy, which starts undefined.";
    ProcBind "proc_bind" V4_0 ONCE keyword::<AffinityPolicy>(), "Says how the team's threads are spread over places.";
    Read "read" V3_1 ONCE FLAG, "Reads the location atomically.";
    Reduction "reduction" V3_0 MANY REDUCTION,
        "Gives each thread its own copy and combines all of them into the original at the end.";
    Relaxed "relaxed" V5_0 ONCE FLAG, "Orders no other memory access.";
    Release "release" V5_0 ONCE FLAG, "Keeps earlier memory accesses from moving after this one.";
    Replayable "replayable" V6_0 ONCE FLAG, "Lets a `taskgraph` record the task.";
    ReverseOffload "reverse_offload" V5_0 ONCE FLAG, "Requires that devices can run regions back on the host.";
    Safelen "safelen" V4_0 ONCE EXPRESSION, "Limits how far apart the iterations that run at once may be.";
    Safesync "safesync" V6_0 ONCE EXPRESSION.optional(), "Lets threads in different groups of this width synchronise.";
    Schedule "schedule" V3_0 ONCE SCHEDULE, "Says how iterations are divided among threads.";
    SelfMaps "self_maps" V6_0 ONCE FLAG, "Requires that mapped data keeps its host storage.";
    SeqCst "seq_cst" V4_0 ONCE FLAG, "Puts the operation in one order that all threads agree on.";
    Severity "severity" V5_1 ONCE keyword::<ErrorSeverity>(), "Says whether the error stops the program or only warns.";
    Shared "shared" V3_0 MANY WHOLE, "Makes all threads or tasks use the original variable.";
    Simd "simd" V4_5 ONCE FLAG, "Orders the block among the lanes of a SIMD loop.";
    Simdlen "simdlen" V4_0 ONCE EXPRESSION, "Gives the preferred number of SIMD lanes.";
    Sizes "sizes" V5_1 ONCE EXPRESSIONS, "Gives the size of a tile or stripe in each loop.";
    TaskReduction "task_reduction" V5_0 MANY VARIABLES.before(&[IDENTIFIER]),
        "Starts a reduction that the group's tasks join with `in_reduction`.";
    ThreadLimit "thread_limit" V4_0 ONCE EXPRESSION, "Limits the number of threads in each team.";
    Threads "threads" V4_5 ONCE FLAG, "Orders the block among the threads of a worksharing loop.";
    Threadset "threadset" V6_0 ONCE keyword::<ThreadSet>(), "Says which threads may run the task.";
    To "to" V4_0 MANY MOTION, "Copies data from the host to the device.";
    Transparent "transparent" V6_0 ONCE EXPRESSION.optional(), "Lets dependences pass between its children and its siblings.";
    UnifiedAddress "unified_address" V5_0 ONCE FLAG, "Requires one address space for all devices.";
    UnifiedSharedMemory "unified_shared_memory" V5_0 ONCE FLAG, "Requires that devices can reach host memory unmapped.";
    Uniform "uniform" V4_0 MANY list(Role::Parameter).whole(), "Promises that these arguments are the same in every lane.";
    Untied "untied" V3_0 ONCE FLAG, "Lets any thread resume the task after it is suspended.";
    Update "update" V3_1 ONCE FLAG, "Reads, changes and writes the location atomically.";
    Use "use" V5_1 MANY one(Role::Variable), "Synchronises with the foreign work of an interoperability object.";
    UseDeviceAddr "use_device_addr" V5_0 MANY VARIABLES, "Makes these names stand for their device storage.";
    UseDevicePtr "use_device_ptr" V4_5 MANY VARIABLES, "Makes these pointers hold device addresses in the block.";
    UsesAllocators "uses_allocators" V5_0 MANY Syntax::of(Body::Allocators), "Makes allocators available on the device.";
    Weak "weak" V5_1 ONCE FLAG, "Lets the comparison fail even when the values are equal.";
    When "when" V5_0 MANY Syntax::of(Body::When), "Gives the directive for a context.";
    Write "write" V3_1 ONCE FLAG, "Writes the location atomically.";
    CancelConstruct "" V4_0 ONCE Syntax::of(Body::Construct).optional(), "Names the kind of construct that is cancelled.";
    Argument "" V3_0 ONCE Syntax::NONE, "What stands in parentheses after a directive's name.";
    Extension "" V3_0 MANY one(Role::Raw).optional(), "An implementation's own clause, whose name starts with `ompx_`.";
}

impl ClauseKind {
    /// Its row of the table.
    #[inline]
    pub fn spec(self) -> &'static ClauseSpec {
        &CLAUSES[self as usize]
    }

    /// Its name; empty for the three kinds that have none of their own.
    pub fn name(self) -> &'static str {
        self.spec().name
    }
}

impl fmt::Display for ClauseKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
