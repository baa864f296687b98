//! `ompkit dump`.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use ompkit::{DumpFormat, Error, LowerOptions};

use crate::session::write_output;
use crate::{Session, Status};

#[derive(Args)]
pub(crate) struct Dump {
    /// The source, or `-` with `-x` for standard input
    file: PathBuf,
    /// The stage after which to stop
    #[arg(long, default_value = "ast")]
    stage: Stage,
    /// How to print it
    #[arg(long, default_value = "text")]
    format: Format,
    /// Where to write, in place of standard output
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Stage {
    /// Directives as tokens, after preprocessing
    Pragmas,
    /// Parsed directives, whose operands are still tokens
    Ir,
    /// Constructs in the host's tree, with resolved operands and data sharing
    Ast,
    /// Leaf constructs with explicit schedules and barriers
    Canonical,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
    Dot,
}

impl Dump {
    pub fn run(self, session: &mut Session) -> Result<Status, Error> {
        let unit = session.open(&self.file)?;
        let stage = match self.stage {
            Stage::Pragmas => ompkit::Stage::Pragmas,
            Stage::Ir => ompkit::Stage::Ir,
            Stage::Ast => ompkit::Stage::Ast,
            Stage::Canonical => ompkit::Stage::Canonical(LowerOptions::try_from(&session.flags)?),
        };
        let format = match self.format {
            Format::Text => DumpFormat::Text,
            Format::Json => DumpFormat::Json,
            Format::Dot => DumpFormat::Dot,
        };
        write_output(self.output.as_deref(), session.project.dump(unit, stage, format).as_bytes())?;
        Ok(session.report(&session.project.diagnostics(unit)))
    }
}
