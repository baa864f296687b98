//! Loop transformations and inlining, for C and Fortran alike.
//!
//! Each adds its edits to a [`Transaction`](crate::edit::Transaction), or refuses with the reason and adds none. They
//! use only what [`syntax`](crate::syntax) and [`edit`](crate::edit) make public, and so are examples of both.
//!
//! ```
//! use ompkit::syntax::Loop;
//! use ompkit::transform::{self, Assumptions};
//!
//! let mut project = ompkit::Project::in_memory();
//! let text = "function total(a, n)\n  real a(n)\n  total = 0\n  do i = 1, n\n    total = total + a(i)\n  end do\nend\n";
//! let unit = project.add_text("total.f90", text)?;
//! let mut edit = project.edit();
//! for counted in project.find::<Loop>(unit) {
//!     transform::parallelize(&mut edit, counted, Assumptions::default())?;
//! }
//! assert!(edit.finish()?.diff().contains("!$omp parallel do reduction(+: total)"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod arguments;
mod block;
mod inline;
mod interchange;
mod legality;
mod liveness;
mod nest;
mod parallelize;
mod unroll;

pub use block::block;
pub use inline::inline;
pub use interchange::interchange;
pub use legality::Assumptions;
pub use parallelize::parallelize;
pub use unroll::{MAX_COPIES, Unrolling, unroll};

use crate::{Code, Diagnostic, Refusal, Severity};

/// A transformation that was asked for and is not made.
pub static CANNOT_TRANSFORM: Code = Code {
    name: "cannot-transform",
    severity: Severity::Error,
    summary: "The transformation could change what the program does, or the code lacks the form that it needs.",
    wrong: "",
    right: "",
};

/// `refusal` as an error to show.
pub fn diagnostic(refusal: &Refusal) -> Diagnostic {
    Diagnostic::new(&CANNOT_TRANSFORM, refusal.span, &refusal.reason)
}
