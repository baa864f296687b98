//! Seeks missing headers in the project itself, when no build says where they are.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Workspace, search};
use crate::{Diagnostic, Flags, Project, Unit};

/// A header that is found may include another that is not.
const MAX_ROUNDS: usize = 4;

/// The files of a project that are no sources, by name.
#[derive(Clone, Debug, Default)]
pub(super) struct Headers {
    by_name: FxHashMap<OsString, Vec<PathBuf>>,
    source_folders: FxHashSet<PathBuf>,
}

impl Headers {
    /// The folders in which `-I` would find `name`.
    fn folders(&self, name: &Path) -> Vec<&Path> {
        let files = name.file_name().and_then(|name| self.by_name.get(name)).into_iter().flatten();
        files.filter(|file| file.ends_with(name)).filter_map(|file| file.ancestors().nth(name.iter().count())).collect()
    }

    /// The folder of `name` that is nearer to `source` than any other. One with sources may be another program's.
    fn choice(&self, name: &Path, source: &Path) -> Option<&Path> {
        let (folders, source) = (self.folders(name), search::identity(source));
        let nearness = |folder: &Path| search::shared_depth(&search::identity(folder), &source);
        let best = folders.iter().map(|folder| nearness(folder)).max()?;
        match folders.into_iter().filter(|folder| nearness(folder) == best).collect::<Vec<_>>()[..] {
            [folder] if folder.ends_with("include") || !self.source_folders.contains(folder) => Some(folder),
            _ => None,
        }
    }
}

/// The name of the header that `diagnostic` says is missing.
fn missing(diagnostic: &Diagnostic) -> Option<&Path> {
    diagnostic.message.split('`').nth(1).filter(|_| *diagnostic.code == omp_cpp::MISSING_INCLUDE).map(Path::new)
}

impl Workspace {
    pub(super) fn find_headers(&mut self, project: &mut Project) {
        let lacking = |project: &Project, unit: Unit| -> Vec<PathBuf> {
            project.items(unit).diagnostics.iter().filter_map(missing).map(Into::into).collect()
        };
        for round in 0..MAX_ROUNDS {
            let units: Vec<_> = self.sources.iter().map(|source| source.0).collect();
            let names = project.each(&units, lacking);
            if round == 0 && names.iter().any(|names| !names.is_empty()) {
                self.index_headers();
            }
            let mut is_changed = false;
            for (index, names) in names.iter().enumerate().filter(|_| self.commands.files().next().is_none()) {
                let source = project.path(project.file(units[index]));
                let folders = names.iter().filter_map(|name| self.headers.choice(name, source));
                let words: Vec<_> = folders.flat_map(|folder| ["-I".into(), folder.as_os_str().to_owned()]).collect();
                if let Some(flags) = Flags::parse(words).ok().filter(|flags| !flags.arguments.is_empty()) {
                    self.sources[index].1.flags.arguments.extend(flags.arguments);
                    let flags = self.flags(&self.sources[index].1, self.selected);
                    project.set_config(units[index], &self.toolchain.config(self.sources[index].1.kind, &flags));
                    is_changed = true;
                }
            }
            if !is_changed {
                return;
            }
            self.prepare(project);
        }
    }

    fn index_headers(&mut self) {
        let mut folders: Vec<_> = self.root.iter().chain(&self.requested).filter(|path| path.is_dir()).collect();
        folders.sort();
        folders.dedup_by(|inner, outer| inner.starts_with(outer));
        self.headers = Headers::default();
        for path in folders.into_iter().flat_map(|it| search::files(&search::shorten(it), &self.excludes)).flatten() {
            if search::is_source(&path) {
                self.headers.source_folders.extend(path.parent().map(Into::into));
            } else if let Some(name) = path.file_name() {
                self.headers.by_name.entry(name.into()).or_default().push(path);
            }
        }
    }

    /// Adds to the report of a missing header where the project has files of its name.
    pub(crate) fn suggest_folders(&self, diagnostic: &mut Diagnostic) {
        let folders = missing(diagnostic).map(|name| self.headers.folders(name)).unwrap_or_default();
        let flags: Vec<_> =
            folders.iter().take(4).map(|it| format!("`-I{}`", Path::new(".").join(it).display())).collect();
        if !flags.is_empty() {
            diagnostic.help = Some(format!("names that it may declare are unknown; try {}", flags.join(" or ")));
        }
    }
}
