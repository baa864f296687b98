//! The commands, one to a file.

mod check;
mod completions;
mod dump;
mod explain;
mod fix;
mod lower;
mod lsp;
mod parse;
mod project;
mod transform;

use std::ffi::OsString;

use clap::{Args, Subcommand};
use ompkit::Error;

use crate::command_line::SOURCE_OPTIONS;
use crate::{Session, Status};

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Compile and link C, in place of `gcc -fopenmp`
    #[command(after_help = SOURCE_OPTIONS)]
    Cc(Driver),
    /// Compile and link Fortran, in place of `gfortran -fopenmp`
    #[command(after_help = SOURCE_OPTIONS)]
    Fc(Driver),
    /// Write a source as plain C or Fortran that calls the runtime
    #[command(after_help = SOURCE_OPTIONS)]
    Lower(lower::Lower),
    /// Report OpenMP mistakes in files and folders
    #[command(after_help = SOURCE_OPTIONS)]
    Check(check::Check),
    /// List each construct's variables with their attributes, and the rules that give them
    #[command(after_help = SOURCE_OPTIONS)]
    Explain(explain::Explain),
    /// Repair OpenMP mistakes in place, or write out data sharing
    #[command(after_help = SOURCE_OPTIONS)]
    Fix(fix::Fix),
    /// Block, unroll, interchange or parallelise loops, or inline calls
    #[command(subcommand)]
    Transform(transform::Transform),
    /// Print a source as one stage of the pipeline sees it
    #[command(after_help = SOURCE_OPTIONS)]
    Dump(dump::Dump),
    /// Parse one directive a line, and print each back or its error
    #[command(after_help = "With --openmp-version=VERSION, what that version lacks is an error.")]
    Parse(parse::Parse),
    /// Run the language server on standard input and output
    #[command(after_help = SOURCE_OPTIONS)]
    Lsp(lsp::Lsp),
    /// Print a shell's completion script
    Completions(completions::Completions),
}

#[derive(Args)]
pub(crate) struct Driver {
    /// Sources, objects, libraries and options for the host compiler
    #[arg(allow_hyphen_values = true, trailing_var_arg = true, value_hint = clap::ValueHint::AnyPath)]
    arguments: Vec<OsString>,
}

impl Command {
    pub fn run(self, session: &mut Session) -> Result<Status, Error> {
        match self {
            // `cc` and `fc` are listed here for their help. They are run before a line reaches this parser.
            Self::Cc(_) | Self::Fc(_) => Err(Error::Usage("options come after `cc` or `fc`".into())),
            Self::Lower(command) => command.run(session),
            Self::Check(command) => command.run(session),
            Self::Explain(command) => command.run(session),
            Self::Fix(command) => command.run(session),
            Self::Transform(command) => command.run(session),
            Self::Dump(command) => command.run(session),
            Self::Parse(command) => command.run(session),
            Self::Lsp(command) => command.run(session),
            Self::Completions(command) => command.run(),
        }
    }
}
