//! The options of the commands that read a whole project.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::Args;
use indicatif::{ProgressBar, ProgressStyle};
use ompkit::{CheckOptions, Error, Level, Workspace, WorkspaceOptions};

use crate::Session;

#[derive(Args)]
#[command(next_help_heading = "Project")]
pub(crate) struct ProjectOptions {
    /// The settings, in place of the nearest ompkit.toml
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// The compile_commands.json or its folder, in place of the nearest
    #[arg(short = 'p', long, value_name = "PATH")]
    compile_commands: Option<PathBuf>,
    /// Use only these sets of defines from ompkit.toml
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    set: Vec<String>,
}

impl ProjectOptions {
    /// Loads `paths`, of which `-` is standard input. Returns the failures too.
    pub fn load(self, session: &mut Session, paths: &[PathBuf]) -> Result<(Workspace, Vec<Error>), Error> {
        let Self { config: manifest, compile_commands, set: sets } = self;
        let paths = paths.iter().map(|path| session.source_path(path)).collect::<Result<Vec<_>, _>>()?;
        let options = WorkspaceOptions { flags: session.flags.clone(), manifest, compile_commands, sets };
        let mut workspace = Workspace::discover(paths.first().copied().unwrap_or(Path::new(".")), options)?;
        let failures = workspace.load(&mut session.project, &paths);
        Ok((workspace, failures))
    }
}

#[derive(Args)]
#[command(next_help_heading = "Levels")]
pub(crate) struct LevelOptions {
    /// Do not report these codes; `warnings` stands for all warnings
    #[arg(long, value_name = "CODE", value_delimiter = ',')]
    allow: Vec<String>,
    /// Report these codes as errors; `warnings` stands for all warnings
    #[arg(long, value_name = "CODE", value_delimiter = ',')]
    deny: Vec<String>,
}

impl LevelOptions {
    /// The session's checks, at the levels of `ompkit.toml` and then of the command line.
    pub fn check_options(&self, session: &Session, workspace: &Workspace) -> Result<CheckOptions, Error> {
        let mut options = session.check_options.clone();
        options.configure(workspace.manifest())?;
        self.allow.iter().try_for_each(|name| options.set(name, Level::Allow))?;
        self.deny.iter().try_for_each(|name| options.set(name, Level::Deny))?;
        Ok(options)
    }
}

/// Draws the progress of checks under `options` until they are dropped, if standard error is a terminal.
pub(crate) fn show_progress(options: &mut CheckOptions, workspace: &Workspace) {
    if workspace.units().len() > 1 && io::stderr().is_terminal() {
        let style = ProgressStyle::with_template("Checking {wide_bar} {pos}/{len}");
        let bar = ProgressBar::no_length().with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
        options.progress = Some(Arc::new(move |done, total| {
            bar.set_length(total as u64);
            bar.set_position(done as u64);
        }));
    }
}
