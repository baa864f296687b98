//! `ompkit lower`.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use ompkit::{Error, Flags, LowerOptions};

use crate::session::write_output;
use crate::{Session, Status};

#[derive(Args)]
pub(crate) struct Lower {
    /// The source, or `-` with `-x` for standard input
    file: PathBuf,
    /// Where to write, in place of standard output
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// What to write
    #[arg(long, default_value = "plain")]
    emit: Emit,
}

#[derive(Clone, Copy, ValueEnum)]
enum Emit {
    /// Plain C or Fortran with runtime calls
    Plain,
    /// OpenMP with regions merged and barriers removed, at -O2 unless another level is given
    Openmp,
}

impl Lower {
    pub fn run(self, session: &mut Session) -> Result<Status, Error> {
        let unit = session.open(&self.file)?;
        let project = &session.project;
        if self.output.as_ref().is_some_and(|output| output.is_file() && project.file_at(output) == project.file(unit))
        {
            return Err(Error::Usage(format!("the output would replace the source {}", self.file.display())));
        }
        let lowered = match self.emit {
            Emit::Plain => project.lower(unit, LowerOptions::try_from(&session.flags)?),
            Emit::Openmp => {
                let mut flags = Flags::parse(["-O2"])?;
                flags.arguments.extend(session.flags.arguments.iter().cloned());
                project.improve(unit, LowerOptions::try_from(&flags)?)
            }
        };
        let status = session.report(&lowered.diagnostics);
        if status == Status::Success {
            let text = lowered.text.as_deref().or(project.text(project.file(unit)));
            write_output(self.output.as_deref(), text.unwrap_or_default())?;
        }
        Ok(status)
    }
}
