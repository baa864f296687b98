//! A language server for OpenMP in C and Fortran.
//!
//! One thread reads messages and another answers them in order. When none waits, the second publishes diagnostics.
//! The first interrupts it when a request is cancelled, or when an edit makes those diagnostics stale.
//!
//! ```no_run
//! # fn my_checks() -> Vec<std::sync::Arc<dyn ompkit::Check>> { Vec::new() }
//! let mut server = omp_lsp::Server::default();
//! server.checks.checks.extend(my_checks());
//! server.serve(std::io::stdin(), std::io::stdout())?;
//! # Ok::<(), std::io::Error>(())
//! ```

mod capabilities;
mod connection;
mod files;
mod lines;
mod notifications;
mod requests;
mod session;
mod state;
mod uri;
mod view;

use std::io::{self, Read, Write};

use ompkit::{CheckOptions, WorkspaceOptions};

/// How a server reads and checks sources, beyond what a project's own files say.
#[derive(Clone, Default)]
pub struct Server {
    /// Checks to run beside the built-in ones, and the levels of codes. Their fixes become quick fixes.
    pub checks: CheckOptions,
    /// Options for every source.
    pub workspace: WorkspaceOptions,
}

/// How a session ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    /// The client asked for `shutdown` first.
    Orderly,
    /// It did not, which the protocol answers with the exit status 1.
    Abrupt,
}

impl Server {
    /// Serves one client until it sends `exit` or closes `input`. It fails only if `output` does.
    pub fn serve(self, input: impl Read + Send + 'static, mut output: impl Write) -> io::Result<Exit> {
        session::run(self, connection::Connection::new(input, &mut output)?)
    }
}
