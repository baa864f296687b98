//! The `ompkit` command with a check, a pass, a runtime and a clause of its own:
//! `cargo run --example extended -- cc --runtime=mine program.c`.

mod check;
mod clause;
mod pass;
mod runtime;

use ompkit::Runtime;
use ompkit::extend::{Extensions, Gomp};

/// Runs the command line.
pub fn main() -> std::process::ExitCode {
    let extensions = Extensions::default()
        .check(check::UnnamedCritical)
        .pass(pass::GuidedByDefault)
        .runtime(runtime::Tracing(Gomp), Runtime::Gomp)
        .syntax(clause::Count);
    omp_cli::Session::new(&extensions).run(std::env::args_os()).into()
}
