//! `ompkit explain`.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use ompkit::Error;

use super::project::ProjectOptions;
use crate::session::print;
use crate::{Session, Status};

#[derive(Args)]
pub(crate) struct Explain {
    /// The source, or `-` with `-x` for standard input
    file: PathBuf,
    /// How to print it
    #[arg(long, default_value = "table")]
    format: Format,
    #[command(flatten)]
    project: ProjectOptions,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    #[value(alias = "human", alias = "text")]
    Table,
    Json,
}

impl Explain {
    pub fn run(self, session: &mut Session) -> Result<Status, Error> {
        let (workspace, failures) = self.project.load(session, std::slice::from_ref(&self.file))?;
        failures.into_iter().next().map_or(Ok(()), Err)?;
        let (project, mut units) = (&session.project, workspace.units().to_vec());
        units.dedup_by_key(|&mut unit| project.file(unit));
        let explanations: Vec<_> = units.iter().flat_map(|&unit| project.explain(unit)).collect();
        let text = match self.format {
            Format::Table => project.explanation_table(&explanations),
            Format::Json => project.explanation_json(&explanations),
        };
        print(text.as_bytes())?;
        let mut faults: Vec<_> = units.iter().flat_map(|&unit| project.diagnostics(unit)).collect();
        ompkit::excuse_missing_headers(&mut faults);
        Ok(session.report(&faults))
    }
}
