//! `ompkit lsp`.

use std::io;

use clap::Args;
use omp_lsp::{Exit, Server};
use ompkit::Error;

use crate::{Session, Status};

#[derive(Args)]
pub(crate) struct Lsp {
    /// Use the standard streams, as it does anyway. Some editors pass this
    #[arg(long = "stdio")]
    _stdio: bool,
}

impl Lsp {
    pub fn run(self, session: &Session) -> Result<Status, Error> {
        let mut server = Server { checks: session.check_options.clone(), ..Server::default() };
        server.workspace.flags = session.flags.clone();
        match server.serve(io::stdin(), io::stdout()).map_err(Error::writing("standard output"))? {
            Exit::Orderly => Ok(Status::Success),
            Exit::Abrupt => Ok(Status::Errors),
        }
    }
}
