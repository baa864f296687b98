//! `ompkit check`.

use std::io;
use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use ompkit::{Baseline, CheckOptions, Error, Severity, Style};

use super::project::{LevelOptions, ProjectOptions, show_progress};
use crate::session::{fail, print, wants_color, warn};
use crate::{Session, Status};

#[derive(Args)]
pub(crate) struct Check {
    /// Sources, folders to search for sources, or a compile_commands.json
    #[arg(default_value = ".")]
    paths: Vec<PathBuf>,
    /// How to print diagnostics
    #[arg(long, default_value = "human")]
    format: Format,
    /// Describe a code with a wrong and a right example, or list all codes
    #[arg(long, value_name = "CODE")]
    explain: Option<Option<String>>,
    /// Report only findings that this file lacks, and fail if there is one
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Accept today's findings, and write them to this file
    #[arg(long, value_name = "FILE", conflicts_with = "baseline")]
    write_baseline: Option<PathBuf>,
    #[command(flatten)]
    levels: LevelOptions,
    #[command(flatten)]
    project: ProjectOptions,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Format {
    /// With source lines and labels
    Human,
    /// One line each
    Short,
    /// One object, with places, fixes and the summary
    Json,
    /// SARIF 2.1.0, for code-scanning services
    Sarif,
}

impl Check {
    pub fn run(self, session: &mut Session) -> Result<Status, Error> {
        if let Some(name) = &self.explain {
            return print(describe(&session.check_options, name.as_deref())?.as_bytes()).map(|()| Status::Success);
        }
        let mut baseline = self.baseline.map(Baseline::read).transpose()?;
        let (mut workspace, failures) = self.project.load(session, &self.paths)?;
        let failure = failures.iter().map(fail).fold(None, |_, status| Some(status));
        let mut options = self.levels.check_options(session, &workspace)?;
        show_progress(&mut options, &workspace);
        let project = &mut session.project;
        let mut report = workspace.check(project, &options);
        drop(options);
        report.failures = failures;
        // A run that could not read everything would write a baseline with holes.
        if let Some(path) = self.write_baseline.filter(|_| failure.is_none()) {
            baseline.insert(Baseline::new(path, project, &report)).write()?;
        }
        baseline.iter().for_each(|baseline| baseline.subtract(project, &mut report));
        let text = match self.format {
            Format::Human => project.render(&report.diagnostics, Style::Human { color: wants_color(&io::stdout()) }),
            Format::Short => project.render(&report.diagnostics, Style::Short),
            Format::Json => report.to_json(project),
            Format::Sarif => report.to_sarif(project, Path::new(".")),
        };
        print(text.as_bytes())?;
        if self.format == Format::Human {
            warn(&format!("{report}\n"));
        }
        let has_new_warning = baseline.is_some() && report.count(Severity::Warning) > 0;
        Ok(failure.unwrap_or(if has_new_warning { Status::Errors } else { Status::of(&report.diagnostics) }))
    }
}

/// The page of the code `name`, or a line for each code.
fn describe(options: &CheckOptions, name: Option<&str>) -> Result<String, Error> {
    let Some(name) = name else {
        let line = |code: &ompkit::Code| format!("{:28} {:8} {}\n", code.name, code.severity.to_string(), code.summary);
        return Ok(options.codes().into_iter().map(line).collect());
    };
    let code = options.code(name)?;
    let [wrong, right] = [code.wrong, code.right]
        .map(|text| text.lines().map(|line| format!("    {}\n", line.replace('\r', "<CR>"))).collect::<String>());
    Ok(format!("{}[{}]\n\n{}\n\nWrong:\n\n{wrong}\nRight:\n\n{right}", code.severity, code.name, code.summary))
}
