//! The preprocessor that C and Fortran share.
//!
//! [`lex`] indexes a file's directive lines; text is split into tokens only when the preprocessor reaches it. C is
//! preprocessed in two steps, so that an edit does not repeat the work of the headers: [`prelude`] runs the directive
//! lines that [lead](Leading) the file, and [`preprocess`] layers the rest over it. Fortran goes through
//! [`preprocess_traditional`], which turns text into text.
//!
//! ```
//! use omp_cpp::{Config, Leading, MemoryFiles, prelude, preprocess};
//!
//! let mut files = MemoryFiles::default();
//! files.add("n.h", "#define N 4\n");
//! let main = files.add("main.c", "#include \"n.h\"\nint a[N];\n");
//! let config = Config::default();
//! let prelude = prelude(&config, &Leading::of(&main), &files);
//! let output = preprocess(&config, &prelude, &main, &files);
//! assert_eq!(omp_cpp::spell(&output.tokens), b"int a[4];");
//! ```

mod builtin;
mod codes;
mod condition;
mod config;
mod directive;
mod expand;
mod files;
mod include;
mod index;
mod lexer;
mod literal;
mod macros;
mod pragma;
mod prelude;
mod preprocessor;
mod record;
mod substitute;
mod traditional;

pub use codes::{CODES, MISSING_INCLUDE, WARNING_DIRECTIVE};
pub use config::{Config, FEATURE_TESTS, Folder};
pub use files::{Files, MemoryFiles, Source};
pub use index::{Lexed, lex, lex_traditional};
pub use lexer::{spell, tokenize};
pub use literal::{character_value, string_units};
pub use prelude::{Leading, Output, Prelude, prelude, preprocess};
pub use record::{Branch, FileRead, Inactive, Line, LineKind, NearMiss, OperatorPragma, Record};
pub use traditional::{Segment, Text, preprocess_traditional};
