//! The `ompkit` command, as a library.
//!
//! ```no_run
//! let status = omp_cli::Session::default().run(["ompkit", "check", "-Iinclude", "src"]);
//! std::process::exit(status.code().into());
//! ```

mod command_line;
mod commands;
mod compile;
mod session;

pub use session::{Session, Status};

/// Compiles and runs the code in the guide to the library.
#[cfg(doctest)]
#[doc = include_str!("../../docs/library.md")]
struct Guide;
