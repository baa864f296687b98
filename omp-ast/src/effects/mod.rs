//! What each procedure reads and writes, itself or through its calls, across the files of a project.

mod calls;
mod graph;
mod summary;

use std::sync::Arc;

pub(crate) use calls::{Expansion, expand};
pub use graph::{CallSite, Definition, calls, definition, reached_by};
use omp_ir::Name;
use smallvec::SmallVec;

pub use crate::dependence::footprint::{Global, Holder, Site};
use crate::dependence::footprint::{Lock, Path};
use crate::{Access, Db, SymbolId};

/// How long a chain of calls is followed. It also ends recursion.
pub const MAX_CALL_DEPTH: u8 = 10;

/// The effects of a procedure.
pub fn effects<'db>(db: &'db dyn Db, procedure: Definition<'db>) -> &'db Effects {
    summary::summarize(db, procedure.item, procedure.procedure, MAX_CALL_DEPTH)
}

/// What a call to a procedure does that its caller can see.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Effects {
    /// Its accesses. Those that differ only in their place are listed once.
    pub accesses: Vec<Effect>,
    /// Whether there may be more: it reaches a procedure whose source is not at hand, or too many variables.
    pub is_partial: bool,
    /// Whether it may wait at a barrier of its caller's team.
    pub may_synchronize: bool,
    /// Whether it may wait for its caller's tasks.
    pub may_wait: bool,
    /// The way to a barrier or worksharing construct that it always meets, and that binds to its caller's team.
    pub collective: Option<Arc<[Site]>>,
    /// Whether it synchronises by hand, with a spin loop or by passing a lock on.
    pub(crate) has_handshake: bool,
    pub(crate) parameters: Vec<Name>,
}

/// One access of a procedure.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Effect {
    /// The variable.
    pub target: Target,
    /// What happens to it, or to a part of it.
    pub access: Access,
    /// The calls that lead to the access, then the access itself.
    pub trail: Arc<[Site]>,
    pub(crate) path: Path,
    /// Whether every thread that makes the call touches the place that the path says.
    pub(crate) is_exact: bool,
    pub(crate) locks: SmallVec<[Lock; 1]>,
}

/// A variable that outlives a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Target {
    /// A variable with static storage.
    Global(Global),
    /// What the argument at this position is, or in C points to.
    Argument(usize),
    /// A variable of the procedure that contains it.
    Host(SymbolId),
}
