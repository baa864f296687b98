//! OpenMPIR: a typed model, parser and printer for OpenMP directives in C and Fortran.
//!
//! ```
//! let mut parser = omp_ir::LineParser::new();
//! let line = parser.parse("!$OMP PARALLELDO REDUCTION(+:s) SCHEDULE(dynamic,n/4)");
//! let schedule = line.directive.unwrap().clause(omp_ir::ClauseKind::Schedule).unwrap();
//! assert_eq!(schedule.keyword(), Some(omp_ir::ScheduleKind::Dynamic));
//! assert_eq!(line.to_string(), "!$omp parallel do reduction(+: s) schedule(dynamic, n/4)");
//! ```
//!
//! | To | Use |
//! |---|---|
//! | Parse and validate text | [`LineParser`] |
//! | Parse and validate a front end's tokens | [`parse_directive`], [`directive_name`], [`expand_attribute`] |
//! | Read or build a directive | [`Directive`], [`Clause`] |
//! | Convert its operands | [`Directive::map`] |
//! | Print it | [`Directive::display`], [`Directive::dump`] |
//! | Ask the specification | [`DirectiveKind::spec`], [`ClauseKind::spec`], [`DirectiveName`] |
//!
//! The feature `serde` makes the model serialisable, and `proptest` adds the module `strategy`.

mod attribute;
mod codes;
mod diagnostic;
mod dump;
mod line;
mod model;
mod name;
mod origin;
mod parse;
mod print;
#[cfg(feature = "serde")]
mod serialize;
mod span;
#[cfg(any(test, feature = "proptest"))]
pub mod strategy;
mod table;
mod token;
mod validate;
mod wording;

pub use attribute::expand_attribute;
pub use codes::CODES;
pub use diagnostic::{Code, Diagnostic, Edit, Fix, Label, Safety, Severity};
pub use dump::DumpNode;
pub use line::{Line, LineParser, lines};
pub use model::*;
pub use name::{Name, NameTable};
pub use origin::{Expansion, Origins};
pub use parse::{Extension, Options, directive_name, parse_directive, respace_fixed_form};
pub use print::write_tokens;
pub use span::{FileId, Span, TextRange, TextSize};
pub use table::*;
pub use token::{Language, Token, TokenFlags, TokenKind, TokenRange};
