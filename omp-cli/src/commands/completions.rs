//! `ompkit completions`.

use clap::{Args, CommandFactory};
use clap_complete::Shell;
use ompkit::Error;

use crate::Status;
use crate::command_line::CommandLine;
use crate::session::print;

#[derive(Args)]
pub(crate) struct Completions {
    /// The shell
    shell: Shell,
}

impl Completions {
    pub fn run(self) -> Result<Status, Error> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut CommandLine::command(), "ompkit", &mut script);
        print(&script).map(|()| Status::Success)
    }
}
