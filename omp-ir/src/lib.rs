//! OpenMPIR: a typed model, parser and printer for OpenMP directives in C and Fortran.

mod diagnostic;
mod name;
mod origin;
mod span;
mod token;

pub use diagnostic::{Code, Diagnostic, Edit, Fix, Label, Safety, Severity};
pub use name::{Name, NameTable};
pub use origin::{Expansion, Origins};
pub use span::{FileId, Span, TextRange, TextSize};
pub use token::{Language, Token, TokenFlags, TokenKind, TokenRange};
