//! The seam between device constructs and the devices that run them.
//!
//! The lowering works out what a directive maps, as a [`MapPlan`] that knows no device, and outlines a `target`
//! region as a [`Kernel`]. A [`Device`] turns both into threaded code.
//!
//! ```
//! use omp_lower::device::{Device, Emulated, Host};
//!
//! assert!(Emulated.has_own_memory() && !Host.has_own_memory());
//! ```

mod emulated;
mod host;
mod plan;

pub use emulated::Emulated;
pub use host::Host;
use omp_ast::SymbolId;
use omp_runtime::abi::{DEFAULT_DEVICE, mode};
pub use plan::*;

use crate::Named;
use crate::code::{Block, Code, Expr, RegionId, Scalar};

/// Where `target` regions run and how data reaches them.
///
/// The code for one directive comes from [`open`](Self::open), then those of `enter`, `update`, `launch` and `exit`
/// that it needs, then [`close`](Self::close). All but the first may run later, in a task.
pub trait Device: Named + Send + Sync {
    /// Whether it keeps copies of data. If not, its plans are empty and nothing is translated.
    fn has_own_memory(&self) -> bool;

    /// Evaluates a plan in `block`, where its directive stands. The result is passed to the other methods.
    fn open(&self, code: &mut Code, block: &mut Block, request: &Request, plan: &MapPlan) -> Expr;

    /// Maps the plan's items.
    fn enter(&self, _mapping: &Expr) -> Block {
        Block::new()
    }

    /// Unmaps them.
    fn exit(&self, _mapping: &Expr) -> Block {
        Block::new()
    }

    /// Copies them, for `target update`.
    fn update(&self, _mapping: &Expr) -> Block {
        Block::new()
    }

    /// Releases what `open` made.
    fn close(&self, _mapping: &Expr) -> Block {
        Block::new()
    }

    /// The device's address for the plan's argument of this index, unless it is the host's.
    fn translate(&self, _mapping: &Expr, _argument: usize) -> Option<Expr> {
        None
    }

    /// Launch code that makes a region's variable stand for the device's copy.
    fn redirect(&self, _mapping: &Expr, _variable: &Redirected) -> Block {
        Block::new()
    }

    /// Launch code that runs a kernel to its end.
    fn launch(&self, mapping: &Expr, kernel: &Kernel) -> Block;

    /// The address of a `declare target` variable where the calling code runs, unless it is always the host's.
    fn declared(&self, _variable: &Declared) -> Option<Expr> {
        None
    }

    /// Code that stops the program if it runs on a device, where it would miss the device's copy of this variable.
    fn forbid(&self, _variable: &Mention) -> Block {
        Block::new()
    }

    /// Code for a procedure under `requires unified_shared_memory` or `self_maps`.
    fn share_memory(&self) -> Block {
        Block::new()
    }
}

/// Which device a directive asks for. Its expressions have no effects.
#[derive(Clone, Debug)]
pub struct Request {
    /// The value of its `device` clause.
    pub device: Option<Expr>,
    /// Whether that clause has `ancestor`.
    pub is_ancestor: bool,
    /// The value of its `if` clause.
    pub offload: Expr,
    /// Whether the program requires that devices share the host's memory.
    pub shares_memory: bool,
    /// Its first token.
    pub token: u32,
}

impl Request {
    /// The device, mode and site that omp-runtime takes.
    fn arguments(&self) -> [Expr; 3] {
        let fixed = i32::from(self.is_ancestor) * mode::ANCESTOR + i32::from(self.shares_memory) * mode::SHARED_MEMORY;
        let mode = self.offload.clone().to(Scalar::Long) * i64::from(mode::OFFLOAD) + i64::from(fixed);
        [self.device.clone().unwrap_or(i64::from(DEFAULT_DEVICE).into()), mode, Expr::Location(self.token)]
    }
}

/// An outlined `target` region.
#[derive(Clone, Debug)]
pub struct Kernel {
    /// The region. Its private copies are made inside it.
    pub region: RegionId,
    /// The value of `thread_limit`, or zero.
    pub thread_limit: Expr,
    /// The variables that it uses on the device.
    pub variables: Vec<Redirected>,
}

/// A variable that a region captures as [`CaptureMode::Mapped`](crate::code::CaptureMode::Mapped).
#[derive(Clone, Copy, Debug)]
pub struct Redirected {
    /// The variable.
    pub symbol: SymbolId,
    /// Its rank.
    pub rank: usize,
    /// The index of its address among the plan's arguments.
    pub argument: usize,
}

/// A variable in a `declare target` directive.
#[derive(Clone, Debug)]
pub struct Declared {
    /// Its address on the host.
    pub address: Expr,
    /// Its size, or `None` if it is on a device only while it is mapped.
    pub size: Option<Expr>,
    /// Whether it is a C pointer or an array of them.
    pub holds_pointers: bool,
    /// Its name, and where the code uses it.
    pub mention: Mention,
}
