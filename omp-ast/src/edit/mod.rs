//! Changes to source text. Fixes, refactorings and code generation all describe theirs as splices.

mod splice;

pub use splice::{SpliceError, Splicer};
