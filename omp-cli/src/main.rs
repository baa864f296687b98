//! The `ompkit` command.

use std::mem::ManuallyDrop;
use std::process::ExitCode;

fn main() -> ExitCode {
    // The process is about to end, so freeing the analysis would only cost time.
    ManuallyDrop::new(omp_cli::Session::default()).run(std::env::args_os()).into()
}
