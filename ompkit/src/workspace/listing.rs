//! What a workspace could load, for callers that load on demand.

use std::path::{Path, PathBuf};

use omp_ast::ModuleSource;

use super::{Workspace, search};
use crate::{Project, Unit};

impl Workspace {
    /// The sources that its compilation database lists and those below `folder`, less what is excluded.
    pub fn sources(&self, folder: &Path) -> Vec<PathBuf> {
        let listed = self.commands.files().filter(|file| !self.excludes.has(file)).map(Path::to_path_buf);
        listed.chain(search::sources(folder, &self.excludes).into_iter().flatten()).collect()
    }
}

impl Project {
    /// Whether a unit uses a Fortran module that is nowhere to be found.
    pub fn lacks_module(&self, unit: Unit) -> bool {
        let layout = self.front_end(unit).layout(&self.db, unit.0);
        layout.is_some_and(|layout| layout.used_modules.iter().any(|it| it.source == ModuleSource::Missing))
    }
}
