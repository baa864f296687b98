//! `ompkit fix`.

use std::path::PathBuf;

use clap::Args;
use ompkit::{Error, FixOptions, Safety, unified_diff};

use super::project::{LevelOptions, ProjectOptions, show_progress};
use crate::session::{fail, print, warn};
use crate::{Session, Status};

#[derive(Args)]
pub(crate) struct Fix {
    /// Sources, folders to search for sources, or a compile_commands.json; `-` with `-x` filters standard input
    #[arg(required = true)]
    paths: Vec<PathBuf>,
    /// Write out data sharing under `default(none)`, and complete or prune existing lists
    #[arg(long)]
    default_none: bool,
    /// Also make repairs that change what the program does: a missing `private` or `reduction`, a mended sentinel
    #[arg(long)]
    change_meaning: bool,
    /// Print the changes as a patch, and write nothing
    #[arg(long)]
    diff: bool,
    #[command(flatten)]
    levels: LevelOptions,
    #[command(flatten)]
    project: ProjectOptions,
}

impl Fix {
    pub fn run(self, session: &mut Session) -> Result<Status, Error> {
        let is_filter = self.paths.iter().any(|path| path == "-");
        if is_filter && self.paths.len() > 1 {
            return Err(Error::Usage("standard input cannot be fixed together with files".into()));
        }
        let (mut workspace, mut failures) = self.project.load(session, &self.paths)?;
        let mut check = self.levels.check_options(session, &workspace)?;
        show_progress(&mut check, &workspace);
        let options = FixOptions { check, change_meaning: self.change_meaning, default_none: self.default_none };
        let repairs = workspace.fix(&mut session.project, &options);
        drop(options);
        if self.diff {
            repairs.changes.iter().try_for_each(|it| print(&unified_diff(&it.path, &it.old, &it.new)))?;
        } else if let Some(&unit) = workspace.units().first().filter(|_| is_filter) {
            print(session.project.text(session.project.file(unit)).unwrap_or_default())?;
        } else {
            failures.extend(repairs.changes.iter().filter_map(|change| change.write().err()));
        }
        let status = session.report(&repairs.remaining);
        let fixes = repairs.remaining.iter().flat_map(|diagnostic| &diagnostic.fix);
        let offered = fixes.filter(|fix| fix.safety == Safety::ChangesMeaning && !self.change_meaning).count();
        let offer = if offered > 0 { format!("; --change-meaning offers {offered} more") } else { String::new() };
        let verb = if self.diff || !failures.is_empty() { "Found" } else { "Made" };
        warn(&format!("{verb} {}{offer}\n", repairs.summary()));
        Ok(failures.iter().map(fail).fold(status, |_, failure| failure))
    }
}
