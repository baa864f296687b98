//! OpenMPIR: a typed model, parser and printer for OpenMP directives in C and Fortran.

mod diagnostic;
mod model;
mod name;
mod origin;
mod parse;
mod span;
mod table;
mod token;

pub use diagnostic::{Code, Diagnostic, Edit, Fix, Label, Safety, Severity};
pub use model::*;
pub use name::{Name, NameTable};
pub use origin::{Expansion, Origins};
pub use parse::{CODES, Options, directive_name, parse_directive};
pub use span::{FileId, Span, TextRange, TextSize};
pub use table::*;
pub use token::{Language, Token, TokenFlags, TokenKind, TokenRange};
