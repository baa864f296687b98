//! OpenMPIR: a typed model, parser and printer for OpenMP directives in C and Fortran.

mod attribute;
mod codes;
mod diagnostic;
mod line;
mod model;
mod name;
mod origin;
mod parse;
mod print;
mod span;
mod table;
mod token;
mod validate;
mod wording;

pub use attribute::expand_attribute;
pub use codes::CODES;
pub use diagnostic::{Code, Diagnostic, Edit, Fix, Label, Safety, Severity};
pub use line::{Line, LineParser};
pub use model::*;
pub use name::{Name, NameTable};
pub use origin::{Expansion, Origins};
pub use parse::{Extension, Options, directive_name, parse_directive, respace_fixed_form};
pub use print::write_tokens;
pub use span::{FileId, Span, TextRange, TextSize};
pub use table::*;
pub use token::{Language, Token, TokenFlags, TokenKind, TokenRange};
