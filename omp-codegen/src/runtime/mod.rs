//! The runtimes that ompkit ships with. Each is a table of signatures and a mapping from the abstract operations.

mod gomp;
mod kmp;
mod serial;

pub use gomp::Gomp;
pub use kmp::Kmp;
use omp_ir::AffinityPolicy;
use omp_lower::code::{Expr, Scalar};
pub use serial::Serial;

/// Word `index` of the memory at `address`.
fn word(address: &Expr, index: impl Into<Expr>, ty: Scalar) -> Expr {
    address.clone().offset(index.into() * 8).at(ty)
}

/// `bit` if the condition holds, else zero.
fn flag(condition: &Expr, bit: i64) -> Expr {
    condition.clone().to(Scalar::Int) * bit
}

/// The policy's value in `omp_proc_bind_t`, which both threaded runtimes take.
fn proc_bind(policy: AffinityPolicy) -> i64 {
    match policy {
        AffinityPolicy::Primary | AffinityPolicy::Master => 2,
        AffinityPolicy::Close => 3,
        AffinityPolicy::Spread => 4,
    }
}
