//! The specification as data. The parser, the validation, the printer, completion and the manual all read it.

mod clauses;
mod compound;
mod directives;
mod set;
mod syntax;
mod version;

pub use clauses::{ClauseKind, ClauseSpec};
pub(crate) use compound::{allowed_clauses, can_extend, clauses_in_form, compound_since, has_form};
pub(crate) use directives::set;
pub use directives::{Association, Category, DirectiveKind, DirectiveSpec, EndRule};
pub use set::ClauseSet;
pub use syntax::{Body, Modifier, ModifierForm, Syntax};
pub use version::{Version, Versions};
