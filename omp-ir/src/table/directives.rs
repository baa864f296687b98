//! Every leaf directive: what it applies to, and the clauses it takes.

use std::fmt;

use super::{Body, ClauseSet, Syntax, Version, Version::*, Versions};
use crate::{ClauseKind, Language, Role};

/// What the specification says of a leaf directive.
#[derive(Debug)]
pub struct DirectiveSpec {
    /// Its name in C.
    pub name: &'static str,
    /// The versions that have it.
    pub versions: Versions,
    /// Where it may stand.
    pub category: Category,
    /// What it applies to.
    pub association: Association,
    /// What it does, in a sentence.
    pub description: &'static str,
    /// What may stand in parentheses after its name.
    pub argument: Syntax,
    /// The clauses it takes.
    pub allowed: ClauseSet,
    /// Those that it takes only since a version later than both its own and the clause's.
    pub later: &'static [(ClauseKind, Version)],
    /// Those that it takes once, beside the clauses that are unique everywhere.
    pub unique: ClauseSet,
    /// Sets of which it takes at most one kind.
    pub exclusive: &'static [ClauseSet],
    /// Sets of which it needs at least one kind.
    pub required: &'static [ClauseSet],
    /// The clauses that its Fortran `end` directive takes.
    pub on_end: ClauseSet,
    /// The only language that has it, if not both.
    pub language: Option<Language>,
    /// Whether it has a `begin` form.
    pub has_begin: bool,
}

/// Where a directive may stand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Category {
    /// Among statements; it runs.
    Executable,
    /// Among declarations.
    Declarative,
    /// It tells the compiler something about the code.
    Informational,
    /// It stands for other directives.
    Meta,
    /// Only inside a certain construct.
    Subsidiary,
    /// Among statements or declarations.
    Utility,
}

/// What a directive applies to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Association {
    /// Nothing. A metadirective has the association of the variant chosen.
    None,
    /// A structured block.
    Block,
    /// One statement of a set form, or the two of an atomic capture.
    Statement,
    /// A nest of canonical loops.
    LoopNest,
    /// A sequence of loop nests.
    LoopSequence,
    /// The function declaration that follows.
    Declaration,
    /// Everything up to its `end` directive.
    Delimited,
    /// It divides the block around it.
    Separating,
}

/// Whether an `end` directive closes a directive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum EndRule {
    /// It has none.
    Never,
    /// It may have one.
    Optional,
    /// It must have one.
    Required,
}

macro_rules! set {
    ($($clause:ident)*) => { ClauseSet::of(&[$(ClauseKind::$clause),*]) };
}
pub(crate) use set;

macro_rules! directives {
    ($(
        $kind:ident $name:literal $added:ident $(.. $deprecated:ident)?, $category:ident $association:ident
        $description:literal
        [$($clause:ident $(@ $since:ident)?)*]
        $($field:ident: $value:expr),*;
    )*) => {
        /// A leaf directive. C's `for` and Fortran's `do` are both [`For`](Self::For).
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
        pub enum DirectiveKind {
            $(#[doc = $description] $kind,)*
        }

        impl DirectiveKind {
            /// Every kind.
            pub const ALL: &[Self] = &[$(Self::$kind),*];
        }

        static DIRECTIVES: [DirectiveSpec; DirectiveKind::ALL.len()] = [$(DirectiveSpec {
            name: $name,
            versions: [$(Versions::until($added, $deprecated),)? Versions::since($added)][0],
            category: Category::$category,
            association: Association::$association,
            description: $description,
            allowed: set![$($clause)* Extension],
            later: &[$($((ClauseKind::$clause, $since),)?)*],
            $($field: $value,)*
            ..PLAIN
        }),*];
    };
}

const PLAIN: DirectiveSpec = DirectiveSpec {
    name: "",
    versions: Versions::since(V3_0),
    category: Category::Executable,
    association: Association::None,
    description: "",
    argument: Syntax::NONE,
    allowed: ClauseSet::EMPTY,
    later: &[],
    unique: ClauseSet::EMPTY,
    exclusive: &[],
    required: &[],
    on_end: ClauseSet::EMPTY,
    language: None,
    has_begin: false,
};

const ASSUMPTIONS: ClauseSet = set![Absent Contains Holds NoOpenmp NoOpenmpConstructs NoOpenmpRoutines NoParallelism];
const FORTRAN: Option<Language> = Some(Language::Fortran);
const MEMORY_ORDERS: ClauseSet = set![SeqCst AcqRel Release Acquire Relaxed];
const VARIABLES: Syntax = Syntax::of(Body::List(Role::Variable));

directives! {
    Allocate "allocate" V5_0, Declarative None "Chooses the allocator that gives these variables their storage."
        [Align Allocator] argument: VARIABLES.optional();
    Allocators "allocators" V5_2, Executable Statement "Chooses the allocators for the `allocate` statement that follows."
        [Allocate] language: FORTRAN;
    Assume "assume" V5_1, Informational Block "Makes promises about a block, which the compiler may rely on."
        [Absent Contains Holds NoOpenmp NoOpenmpConstructs NoOpenmpRoutines NoParallelism] required: &[ASSUMPTIONS];
    Assumes "assumes" V5_1, Informational None "Makes promises about a whole unit, which the compiler may rely on."
        [Absent Contains Holds NoOpenmp NoOpenmpConstructs NoOpenmpRoutines NoParallelism]
        required: &[ASSUMPTIONS], has_begin: true;
    Atomic "atomic" V3_0, Executable Statement "Accesses one location without interference from other threads."
        [Read Write Update Capture Compare Fail Weak SeqCst AcqRel Release Acquire Relaxed Hint@V5_0 Memscope]
        exclusive: &[
            set![Read Write Update], MEMORY_ORDERS, set![Read Capture], set![Read Compare], set![Read Release],
            set![Write Capture], set![Write Compare], set![Write Acquire],
        ];
    Barrier "barrier" V3_0, Executable None "Waits for all threads of the team and for their tasks." [];
    Cancel "cancel" V4_0, Executable None "Asks the innermost construct of the named kind to end early."
        [CancelConstruct If] required: &[set![CancelConstruct]];
    CancellationPoint "cancellation point" V4_0, Executable None "Leaves the named construct if it has been cancelled."
        [CancelConstruct] required: &[set![CancelConstruct]];
    Critical "critical" V3_0, Executable Block "Lets one thread at a time run the blocks that share its name."
        [Hint] argument: Syntax::of(Body::Identifier).optional();
    DeclareInduction "declare induction" V6_0, Declarative None "Defines an induction for the `induction` clause."
        [Collector Inductor] argument: Syntax::of(Body::Induction), required: &[set![Collector], set![Inductor]];
    DeclareMapper "declare mapper" V5_0, Declarative None "Defines how variables of a structured type are mapped."
        [Map] argument: Syntax::of(Body::Mapper), required: &[set![Map]];
    DeclareReduction "declare reduction" V4_0, Declarative None "Defines a reduction for the reduction clauses."
        [Combiner Initializer] argument: Syntax::of(Body::Reduction);
    DeclareSimd "declare simd" V4_0, Declarative Declaration "Asks for versions of a function that SIMD loops can call."
        [Aligned Inbranch Linear Notinbranch Simdlen Uniform]
        argument: Syntax::of(Body::One(Role::Procedure)).optional(), exclusive: &[set![Inbranch Notinbranch]];
    DeclareTarget "declare target" V4_0, Declarative None "Makes variables and procedures available on devices."
        [DeviceType Enter Indirect Link Local]
        argument: Syntax::of(Body::List(Role::Extended)).optional(), has_begin: true;
    DeclareVariant "declare variant" V5_0, Declarative Declaration "Names a function to call instead in some contexts."
        [AdjustArgs AppendArgs Match]
        argument: Syntax::of(Body::VariantFunction), required: &[set![Match]], has_begin: true;
    Depobj "depobj" V5_0, Executable None "Sets up, changes or destroys an object that holds a dependence."
        [Depend DepobjUpdate Destroy Init@V6_0]
        argument: Syntax::of(Body::One(Role::Locator)).optional(), unique: set![Depend],
        required: &[set![Depend DepobjUpdate Destroy Init]];
    Dispatch "dispatch" V5_1, Executable Statement "Controls which variant the call that follows uses."
        [Depend Device HasDeviceAddr@V6_0 Interop IsDevicePtr Nocontext Novariants Nowait] on_end: set![Nowait];
    Distribute "distribute" V4_0, Executable LoopNest "Divides the iterations of a loop among teams."
        [Allocate Collapse DistSchedule Firstprivate Induction Lastprivate@V4_5 Order@V5_1 Private];
    Error "error" V5_1, Utility None "Reports a message when compiling or when running." [At Message Severity];
    Flush "flush" V3_0, Executable None "Makes the thread's view of memory agree with memory."
        [SeqCst@V5_1 AcqRel Release Acquire Memscope]
        argument: VARIABLES.optional(), exclusive: &[MEMORY_ORDERS];
    For "for" V3_0, Executable LoopNest "Divides the iterations of a loop among the threads of the team."
        [Allocate Collapse Firstprivate Induction Lastprivate Linear@V4_5 Nowait Order Ordered Private Reduction Schedule]
        exclusive: &[set![Order Ordered]], on_end: set![Nowait];
    Fuse "fuse" V6_0, Executable LoopSequence "Merges consecutive loops into one." [Apply Looprange];
    Groupprivate "groupprivate" V6_0, Declarative None "Gives each contention group its own copy of these variables."
        [DeviceType] argument: VARIABLES.whole();
    Interchange "interchange" V6_0, Executable LoopNest "Reorders the loops of a nest." [Apply Permutation];
    Interop "interop" V5_1, Executable None "Manages objects that connect OpenMP to a foreign runtime."
        [Depend Destroy Device Init Nowait Use] required: &[set![Destroy Init Use]];
    Loop "loop" V5_0, Executable LoopNest "Says that the iterations may run at once, and leaves the way to the compiler."
        [Bind Collapse Lastprivate Order Private Reduction];
    Masked "masked" V5_1, Executable Block "Runs a block on one chosen thread, with no barrier." [Filter];
    Master "master" V3_0..V5_1, Executable Block "Runs a block on the primary thread, with no barrier." [];
    Metadirective "metadirective" V5_0, Meta None "Chooses among directives by context."
        [Otherwise When] has_begin: true;
    Nothing "nothing" V5_1, Utility None "Has no effect." [Apply];
    Ordered "ordered" V3_0, Executable Block "Runs a block in the order of the iterations, or orders a doacross loop."
        [Doacross Simd Threads] exclusive: &[set![Doacross Simd], set![Doacross Threads]];
    Parallel "parallel" V3_0, Executable Block "Starts a team of threads that all run the block."
        [Allocate Copyin Default Firstprivate If Message@V6_0 NumThreads Private ProcBind Reduction Safesync
         Severity@V6_0 Shared];
    Requires "requires" V5_0, Informational None "Names features that the program cannot run without."
        [AtomicDefaultMemOrder DeviceSafesync DynamicAllocators ReverseOffload SelfMaps UnifiedAddress UnifiedSharedMemory]
        required: &[set![
            AtomicDefaultMemOrder DeviceSafesync DynamicAllocators ReverseOffload SelfMaps UnifiedAddress
            UnifiedSharedMemory
        ]];
    Reverse "reverse" V6_0, Executable LoopNest "Runs the iterations of a loop backwards." [Apply];
    Scan "scan" V5_0, Subsidiary Separating "Divides a loop's body into the phases of a prefix reduction."
        [Exclusive Inclusive InitComplete]
        exclusive: &[set![Exclusive Inclusive InitComplete]], required: &[set![Exclusive Inclusive InitComplete]];
    Scope "scope" V5_1, Executable Block "Gives a block that all threads run its own private copies and reductions."
        [Allocate@V5_2 Firstprivate@V5_2 Nowait Private Reduction] on_end: set![Nowait];
    Section "section" V3_0, Subsidiary Separating "Starts the next block of a `sections` construct." [];
    Sections "sections" V3_0, Executable Block "Divides separate blocks among the threads of the team."
        [Allocate Firstprivate Lastprivate Nowait Private Reduction] on_end: set![Nowait];
    Simd "simd" V4_0, Executable LoopNest "Lets several iterations of a loop run at once in vector lanes."
        [Aligned Collapse If@V5_0 Induction Lastprivate Linear Nontemporal Order Private Reduction Safelen Simdlen@V4_5];
    Single "single" V3_0, Executable Block "Runs a block on any one thread while the others wait."
        [Allocate Copyprivate Firstprivate Nowait Private]
        exclusive: &[set![Copyprivate Nowait]], on_end: set![Copyprivate Nowait];
    Split "split" V6_0, Executable LoopNest "Cuts a loop into consecutive loops." [Apply Counts] required: &[set![Counts]];
    Stripe "stripe" V6_0, Executable LoopNest "Runs the iterations of a nest in interleaved stripes."
        [Apply Sizes] required: &[set![Sizes]];
    Target "target" V4_0, Executable Block "Runs a block on a device."
        [Allocate Default@V6_0 Defaultmap Depend@V4_5 Device DeviceType@V6_0 Firstprivate@V4_5 HasDeviceAddr If
         InReduction IsDevicePtr Map Nowait@V4_5 Priority@V6_0 Private@V4_5 Replayable ThreadLimit@V5_1 UsesAllocators]
        on_end: set![Nowait];
    TargetData "target data" V4_0, Executable Block "Keeps data mapped to a device while a block runs."
        [Affinity@V6_0 Allocate@V6_0 Default@V6_0 Depend@V6_0 Detach@V6_0 Device Firstprivate@V6_0 If InReduction@V6_0
         Map Mergeable@V6_0 Nogroup@V6_0 Nowait@V6_0 Priority@V6_0 Private@V6_0 Shared@V6_0 Transparent UseDeviceAddr
         UseDevicePtr]
        required: &[set![Map UseDeviceAddr UseDevicePtr]];
    TargetEnterData "target enter data" V4_5, Executable None "Maps data to a device until it is unmapped."
        [Depend Device If Map Nowait Priority@V6_0 Replayable] required: &[set![Map]];
    TargetExitData "target exit data" V4_5, Executable None "Unmaps data from a device."
        [Depend Device If Map Nowait Priority@V6_0 Replayable] required: &[set![Map]];
    TargetUpdate "target update" V4_0, Executable None "Copies mapped data between the host and a device."
        [Depend@V4_5 Device From If Nowait@V4_5 Priority@V6_0 Replayable To] required: &[set![From To]];
    Task "task" V3_0, Executable Block "Makes a block into work that any thread of the team may run later."
        [Affinity Allocate Default Depend Detach Final Firstprivate If InReduction Mergeable Priority Private Replayable
         Shared Threadset Transparent Untied]
        exclusive: &[set![Detach Mergeable]];
    TaskIteration "task_iteration" V6_0, Subsidiary None "Gives the dependences and affinity of one `taskloop` iteration."
        [Affinity Depend If] required: &[set![Affinity Depend]];
    Taskgraph "taskgraph" V6_0, Executable Block "Lets the tasks of a block be recorded once and replayed."
        [GraphId GraphReset If Nogroup Priority];
    Taskgroup "taskgroup" V4_0, Executable Block "Waits at the end of a block for all tasks made in it, at any depth."
        [Allocate TaskReduction];
    Taskloop "taskloop" V4_5, Executable LoopNest "Divides the iterations of a loop among tasks."
        [Allocate Collapse Default Final Firstprivate Grainsize If InReduction Induction Lastprivate Mergeable Nogroup
         NumTasks Priority Private Reduction@V5_0 Replayable Shared Threadset Transparent Untied]
        exclusive: &[set![Grainsize NumTasks], set![Nogroup Reduction]];
    Taskwait "taskwait" V3_0, Executable None "Waits for the current task's children."
        [Depend@V5_0 Nowait@V5_1 Replayable];
    Taskyield "taskyield" V3_1, Executable None "Lets the thread turn to another task." [];
    Teams "teams" V4_0, Executable Block "Starts a league of teams whose initial threads all run the block."
        [Allocate Default Firstprivate If@V5_2 NumTeams Private Reduction Shared ThreadLimit];
    Threadprivate "threadprivate" V3_0, Declarative None "Gives each thread its own lasting copy of these variables."
        [] argument: VARIABLES.whole();
    Tile "tile" V5_1, Executable LoopNest "Runs the iterations of a nest block by block."
        [Apply Sizes] required: &[set![Sizes]];
    Unroll "unroll" V5_1, Executable LoopNest "Repeats the body of a loop, to run fewer iterations or none."
        [Apply Full Partial] exclusive: &[set![Full Partial], set![Apply Full]];
    Workdistribute "workdistribute" V6_0, Executable Block "Divides array statements among teams." [] language: FORTRAN;
    Workshare "workshare" V3_0, Executable Block "Divides array statements among the threads of the team."
        [Nowait] on_end: set![Nowait], language: FORTRAN;
    Extension "ompx" V5_2, Utility None "An implementation's own directive, after `ompx` or named `ompx_…`."
        [] argument: Syntax::of(Body::One(Role::Raw)).optional();
}

impl DirectiveKind {
    /// Its row of the table.
    #[inline]
    pub fn spec(self) -> &'static DirectiveSpec {
        &DIRECTIVES[self as usize]
    }

    /// How `language` writes it.
    pub fn spelling(self, language: Language) -> &'static str {
        if self == Self::For && language == Language::Fortran { "do" } else { self.spec().name }
    }

    /// Whether it takes clauses of `kind`.
    #[inline]
    pub fn accepts(self, kind: ClauseKind) -> bool {
        self.spec().allowed.contains(kind)
    }

    /// Whether it divides work among the threads of a team and, without `nowait`, ends with a barrier.
    pub fn is_worksharing(self) -> bool {
        matches!(self, Self::For | Self::Sections | Self::Single | Self::Workshare | Self::Scope)
    }

    /// Whether it replaces loops with other loops.
    pub fn is_loop_transformation(self) -> bool {
        self.accepts(ClauseKind::Apply) && self != Self::Nothing
    }
}

impl fmt::Display for DirectiveKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.spec().name)
    }
}
