//! The `ompkit` command.

use std::mem::ManuallyDrop;
use std::process::ExitCode;

/// Parsing makes many small allocations, which this serves several times as fast as the system's allocator.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    // The process is about to end, so freeing the analysis would only cost time.
    ManuallyDrop::new(omp_cli::Session::default()).run(std::env::args_os()).into()
}
