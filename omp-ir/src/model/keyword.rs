//! The words and operators that stand inside clauses, and the typed sets they form.

use std::fmt;

use crate::Language;

macro_rules! keywords {
    ($($keyword:ident = $c:literal $(| $fortran:literal)?,)*) => {
        /// A word or operator with a fixed meaning inside a clause.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
        pub enum Keyword {
            $(#[doc = concat!("`", $c, "`" $(, ", in Fortran `", $fortran, "`")?)] $keyword,)*
        }

        impl Keyword {
            /// Every keyword.
            pub const ALL: &[Self] = &[$(Self::$keyword),*];

            /// How `language` writes it.
            pub const fn spelling(self, language: Language) -> &'static str {
                const SPELLINGS: &[[&str; 2]] = &[$([$c, [$($fortran,)? $c][0]]),*];
                SPELLINGS[self as usize][language as usize]
            }
        }
    };
}

keywords! {
    Add = "+", Subtract = "-", Multiply = "*", BitAnd = "&" | "iand", BitOr = "|" | "ior", BitXor = "^" | "ieor",
    And = "&&" | ".and.", Or = "||" | ".or.", Eqv = ".eqv.", Neqv = ".neqv.", Max = "max", Min = "min",
    AcqRel = "acq_rel", Acquire = "acquire", Aggregate = "aggregate", Align = "align", Alignment = "alignment",
    All = "all", Alloc = "alloc", Allocatable = "allocatable", Allocator = "allocator", Always = "always",
    Ancestor = "ancestor", Any = "any", Attr = "attr", Auto = "auto", Automap = "automap", Base = "base",
    Cgroup = "cgroup", Close = "close", Combiner = "combiner", Compilation = "compilation", Concurrent = "concurrent",
    Conditional = "conditional", Default = "default", Delete = "delete", Depobj = "depobj", Device = "device",
    DeviceNum = "device_num", Dynamic = "dynamic", Execution = "execution", Fatal = "fatal",
    Firstprivate = "firstprivate", Fr = "fr", From = "from", Fused = "fused", Grid = "grid", Guided = "guided",
    Host = "host", Identity = "identity", In = "in", Inout = "inout", Inoutset = "inoutset", Inscan = "inscan",
    Interchanged = "interchanged", Interop = "interop", Intratile = "intratile", Iterator = "iterator",
    LowerBound = "lower_bound", Mapper = "mapper", Master = "master", Memspace = "memspace",
    Monotonic = "monotonic", Mutexinoutset = "mutexinoutset", NeedDeviceAddr = "need_device_addr",
    NeedDevicePtr = "need_device_ptr", Nohost = "nohost", None = "none", Nonmonotonic = "nonmonotonic",
    Nothing = "nothing", Offsets = "offsets", OmpAllMemory = "omp_all_memory",
    OmpCurIteration = "omp_cur_iteration", OmpPool = "omp_pool", OmpTeam = "omp_team", Original = "original",
    Out = "out", Parallel = "parallel", Pointer = "pointer", PreferType = "prefer_type", Preference = "preference",
    Present = "present", Primary = "primary", Private = "private", Ref = "ref", RefPtee = "ref_ptee",
    RefPtr = "ref_ptr", RefPtrPtee = "ref_ptr_ptee", Relaxed = "relaxed", Release = "release",
    Reproducible = "reproducible", Reversed = "reversed", Runtime = "runtime", Saved = "saved", Scalar = "scalar",
    Score = "score", SelfMap = "self", SeqCst = "seq_cst", Shared = "shared", Simd = "simd", Sink = "sink",
    Source = "source", Split = "split", Spread = "spread", Static = "static", Step = "step", Storage = "storage",
    Strict = "strict", Target = "target", Targetsync = "targetsync", Task = "task", Teams = "teams",
    Thread = "thread", To = "to", Tofrom = "tofrom", Traits = "traits", Unconstrained = "unconstrained",
    Unrolled = "unrolled", Uval = "uval", Val = "val", Warning = "warning", Construct = "construct",
    TargetDevice = "target_device", Implementation = "implementation", User = "user", StepType = "step_type",
}

impl Keyword {
    /// Whether `language` has it.
    pub fn exists_in(self, language: Language) -> bool {
        language == Language::Fortran || !matches!(self, Self::Eqv | Self::Neqv | Self::Allocatable)
    }
}

impl fmt::Display for Keyword {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.spelling(Language::C))
    }
}

/// An enum of the keywords that can stand in one place. See [`Clause::keyword`](crate::Clause::keyword).
pub trait KeywordSet: Copy + Ord + Into<Keyword> {
    /// The members.
    const KEYWORDS: &'static [Keyword];

    /// The member that `keyword` is, if any.
    fn from_keyword(keyword: Keyword) -> Option<Self>;
}

macro_rules! keyword_sets {
    ($($(#[$doc:meta])* $set:ident { $($member:ident),* })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
        pub enum $set {
            $(#[doc = concat!("[`Keyword::", stringify!($member), "`]")] $member,)*
        }

        impl KeywordSet for $set {
            const KEYWORDS: &'static [Keyword] = &[$(Keyword::$member),*];

            fn from_keyword(keyword: Keyword) -> Option<Self> {
                match keyword {
                    $(Keyword::$member => Some(Self::$member),)*
                    _ => None,
                }
            }
        }

        impl From<$set> for Keyword {
            fn from(member: $set) -> Self {
                $set::KEYWORDS[member as usize]
            }
        }

        impl fmt::Display for $set {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                Keyword::from(*self).fmt(f)
            }
        }
    )*};
}

keyword_sets! {
    /// The operation of `adjust_args`.
    AdjustOperation { Nothing, NeedDevicePtr, NeedDeviceAddr }
    /// The argument of `at`.
    ActionTime { Compilation, Execution }
    /// The argument of `bind`.
    Binding { Teams, Parallel, Thread }
    /// The argument of `default`.
    DefaultSharing { Shared, None, Private, Firstprivate }
    /// The kind of a `depend` clause, or the new kind in `depobj`'s `update`.
    DependenceType { In, Out, Inout, Mutexinoutset, Inoutset, Depobj }
    /// The modifier of `device`.
    DeviceModifier { Ancestor, DeviceNum }
    /// The argument of `device_type`.
    DeviceType { Host, Nohost, Any }
    /// The kind of a `doacross` clause.
    DoacrossType { Source, Sink }
    /// The argument of `severity`.
    ErrorSeverity { Fatal, Warning }
    /// The argument of `defaultmap`.
    ImplicitBehavior { Alloc, Storage, To, From, Tofrom, Firstprivate, Private, None, Default, Present, SelfMap }
    /// What an interoperability object is for.
    InteropType { Target, Targetsync }
    /// The modifier of `linear`.
    LinearModifier { Val, Ref, Uval }
    /// The generated loops that `apply` selects.
    LoopModifier { Fused, Grid, Identity, Interchanged, Intratile, Offsets, Reversed, Split, Unrolled }
    /// The type of a `map` clause. `map(delete, from: x)` has the type `From`, so ask for `delete` with `has`.
    MapType { To, From, Tofrom, Alloc, Storage, Release, Delete }
    /// A memory order.
    MemoryOrder { SeqCst, AcqRel, Release, Acquire, Relaxed }
    /// The argument of `memscope`.
    MemoryScope { All, Cgroup, Device }
    /// The modifier of `order`.
    OrderModifier { Reproducible, Unconstrained }
    /// The argument of `proc_bind`. `Master` is the old name of `Primary`.
    AffinityPolicy { Primary, Master, Close, Spread }
    /// The modifier of `reduction`.
    ReductionModifier { Default, Inscan, Task }
    /// A predefined reduction identifier. Fortran's `iand` is `BitAnd`, and `.and.` is `And`.
    ReductionOperator { Add, Subtract, Multiply, BitAnd, BitOr, BitXor, And, Or, Eqv, Neqv, Max, Min }
    /// What a `map` clause maps of a reference or a Fortran pointer.
    ReferenceModifier { RefPtr, RefPtee, RefPtrPtee }
    /// The kind of `schedule` or `dist_schedule`.
    ScheduleKind { Static, Dynamic, Guided, Auto, Runtime }
    /// The ordering modifier of `schedule`.
    ScheduleOrdering { Monotonic, Nonmonotonic }
    /// The argument of `threadset`.
    ThreadSet { OmpTeam, OmpPool }
    /// A set of traits in a context selector.
    TraitSet { Construct, Device, TargetDevice, Implementation, User }
    /// The variables that `defaultmap` or `default` governs.
    VariableCategory { Scalar, Aggregate, Pointer, Allocatable, All }
}
