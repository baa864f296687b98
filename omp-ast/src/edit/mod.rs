//! Changes to source text. Fixes, refactorings and code generation all describe theirs as splices.
//!
//! [`Edits`] places changes by an item's tokens, and lays them out for the file's source form and line ends.

mod directive;
mod edits;
mod fold;
mod page;
mod repair;
mod splice;

pub use edits::{Cause, Edits, FileEdits, Refusal, Side, written_span};
pub use page::{Line, LineKind, Page};
pub use repair::place_diagnostic;
pub use splice::{SpliceError, Splicer};
