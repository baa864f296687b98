//! A project as it lies on disk: its folders, `compile_commands.json` and `ompkit.toml`.

mod commands;
mod headers;
mod layers;
mod listing;
mod manifest;
mod search;

use std::path::{Path, PathBuf};

use commands::{Command, Commands};
pub use manifest::Manifest;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use search::Excludes;
pub(crate) use search::identity;
#[cfg(feature = "fortran")]
pub(crate) use search::shared_depth;

use crate::{Config, Error, FileId, Flags, Language, Project, Toolchain, Unit};

/// What overrides a project's own files.
#[derive(Clone, Debug, Default)]
pub struct WorkspaceOptions {
    /// Options for every source.
    pub flags: Flags,
    /// The `ompkit.toml` to read, in place of the nearest.
    pub manifest: Option<PathBuf>,
    /// The compilation database to read, or its folder, in place of the nearest.
    pub compile_commands: Option<PathBuf>,
    /// The sets of defines to use, in place of all.
    pub sets: Vec<String>,
}

/// Knows which sources a project has and how each is compiled, and adds them to a [`Project`].
///
/// ```no_run
/// let (project, workspace) = ompkit::Workspace::open("solver")?;
/// for &unit in workspace.units() {
///     let diagnostics = project.diagnostics(unit);
/// }
/// # Ok::<(), ompkit::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Workspace {
    /// The folder of `ompkit.toml`, or the one that has the compilation database.
    root: Option<PathBuf>,
    manifest: Manifest,
    excludes: Excludes,
    commands: Commands,
    headers: headers::Headers,
    toolchain: Toolchain,
    manifest_flags: Flags,
    own_flags: Flags,
    sets: Vec<(String, Flags)>,
    selected: usize,
    /// The identities of the files and folders that were asked for.
    requested: FxHashSet<PathBuf>,
    units: Vec<Unit>,
    sources: Vec<(Unit, Command)>,
    by_file: FxHashMap<FileId, Vec<Unit>>,
}

impl Workspace {
    /// Loads the sources of a folder or a compilation database, or one file, as the project around it compiles them.
    pub fn open(path: impl AsRef<Path>) -> Result<(Project, Self), Error> {
        let (mut project, mut workspace) = (Project::on_disk(), Self::discover(&path, WorkspaceOptions::default())?);
        workspace.load(&mut project, &[path]).into_iter().next().map_or(Ok((project, workspace)), Err)
    }

    /// Reads the `ompkit.toml` and the compilation database nearest above `path`. It loads no source.
    pub fn discover(path: impl AsRef<Path>, options: WorkspaceOptions) -> Result<Self, Error> {
        let start = identity(path.as_ref());
        let nearest = |names: &[&str]| {
            let mut places = start.ancestors().flat_map(|folder| names.iter().map(move |it| (folder, folder.join(it))));
            places.find(|place| place.1.is_file())
        };
        let file = options.manifest.or_else(|| Some(nearest(&[Manifest::NAME])?.1));
        let manifest = file.as_deref().map(Manifest::read).transpose()?.unwrap_or_default();
        let mut root = file.as_deref().and_then(Path::parent).map(identity);
        let (file, folder) = (file.unwrap_or_default(), root.clone().unwrap_or_default());
        let named = options.compile_commands.or_else(|| is_database(&start).then(|| start.clone()));
        let database = named.or_else(|| Some(folder.join(manifest.compile_commands.as_ref()?))).or_else(|| {
            let found = nearest(&[commands::NAME, "build/compile_commands.json"]);
            let (place, database) = found.filter(|found| found.0.starts_with(&folder))?;
            root.get_or_insert_with(|| place.into());
            Some(database)
        });
        let mut sets = manifest.configurations().map_err(Error::malformed(&file))?;
        if let Some(name) = options.sets.iter().find(|&name| !manifest.sets.contains_key(name)) {
            return Err(Error::Usage(format!("{} has no set of defines named `{name}`", Manifest::NAME)));
        }
        sets.retain(|set| options.sets.is_empty() || options.sets.contains(&set.0));
        Ok(Self {
            root,
            excludes: Excludes::new(&folder, &manifest.exclude).map_err(Error::malformed(&file))?,
            commands: database.as_deref().map(Commands::read).transpose()?.unwrap_or_default(),
            headers: Default::default(),
            toolchain: Toolchain::from_environment()?,
            manifest_flags: layers::from_file(manifest.command_line().map_err(Error::malformed(&file))?, &folder),
            manifest,
            own_flags: options.flags,
            sets,
            selected: 0,
            requested: FxHashSet::default(),
            units: Vec::new(),
            sources: Vec::new(),
            by_file: FxHashMap::default(),
        })
    }

    /// Adds the files, folders and compilation databases at `paths`. Returns the failures; the rest is loaded.
    ///
    /// If a module is in none of them, the project's other Fortran sources are added too, though not to [`Self::units`].
    pub fn load(&mut self, project: &mut Project, paths: &[impl AsRef<Path>]) -> Vec<Error> {
        let found: Vec<_> = paths.iter().flat_map(|path| self.search(path.as_ref())).collect();
        self.requested.extend(paths.iter().map(|path| identity(path.as_ref())));
        let (mut failures, mut seen) = (Vec::new(), self.units.iter().copied().collect::<FxHashSet<_>>());
        for path in found {
            match path.and_then(|path| self.register(project, &path)) {
                Ok(units) => self.units.extend(units.into_iter().filter(|&unit| seen.insert(unit))),
                Err(error) => failures.push(error),
            }
        }
        self.prepare(project);
        self.add_modules(project);
        self.find_headers(project);
        failures
    }

    /// The unit of the source at `path`, which is added if it is new.
    pub fn add(&mut self, project: &mut Project, path: impl AsRef<Path>) -> Result<Unit, Error> {
        let (path, known) = (path.as_ref(), self.sources.len());
        let units = self.register(project, path)?;
        self.units.extend(self.sources[known..].iter().map(|source| source.0));
        (known..self.sources.len()).for_each(|index| self.settle(project, index));
        units.first().copied().ok_or_else(|| Error::Language(path.into()))
    }

    /// Removes the units of the source at `path`.
    pub fn remove(&mut self, project: &mut Project, path: impl AsRef<Path>) {
        for unit in self.by_file.remove(&project.file_at(path)).unwrap_or_default() {
            self.units.retain(|&other| other != unit);
            self.sources.retain(|source| source.0 != unit);
            project.remove(unit);
        }
    }

    /// The units that were asked for. A file has one for each different command that compiles it.
    pub fn units(&self) -> &[Unit] {
        &self.units
    }

    /// The project's folder, if it has an `ompkit.toml` or a compilation database was found in it.
    pub fn root(&self) -> Option<&Path> {
        self.root.as_deref()
    }

    /// Its `ompkit.toml`, or an empty one.
    pub fn manifest(&self) -> &Manifest {
        &self.manifest
    }

    /// Whether `ompkit.toml` excludes `path`.
    pub fn excludes(&self, path: impl AsRef<Path>) -> bool {
        self.excludes.has(path.as_ref())
    }

    /// The names of the sets of defines. A project that names none has one, whose name is empty.
    pub fn sets(&self) -> impl ExactSizeIterator<Item = &str> {
        self.sets.iter().map(|set| set.0.as_str())
    }

    /// Reads every unit under the set of defines at `index`, in place of the first.
    pub fn select(&mut self, project: &mut Project, index: usize) {
        if index == self.selected || index >= self.sets.len() {
            return;
        }
        self.selected = index;
        for (unit, command) in &self.sources {
            let flags = self.flags(command, self.selected);
            project.set_config(*unit, &self.toolchain.config(command.kind, &flags));
        }
        self.prepare(project);
    }

    /// Whether `file` was asked for, or lies in a folder that was and is not excluded.
    pub(crate) fn covers(&self, project: &Project, file: FileId) -> bool {
        let path = identity(project.path(file));
        let is_inside = path.ancestors().any(|folder| self.requested.contains(folder)) && !self.excludes.has(&path);
        is_inside || self.by_file.get(&file).is_some_and(|units| units.iter().any(|unit| self.units.contains(unit)))
    }

    /// How the file of `unit` is read by each of its commands, under each set of defines.
    pub(crate) fn configs(&mut self, project: &Project, unit: Unit) -> Vec<Config> {
        let siblings = self.by_file.get(&project.file(unit)).map_or(&[][..], Vec::as_slice);
        let mut configs = Vec::new();
        if siblings.len() * self.sets.len() > 1 {
            for (_, command) in self.sources.iter().filter(|source| siblings.contains(&source.0)) {
                for set in 0..self.sets.len() {
                    let flags = self.flags(command, set);
                    configs.push(self.toolchain.config(command.kind, &flags));
                }
            }
        }
        configs
    }

    fn search(&self, path: &Path) -> Vec<Result<PathBuf, Error>> {
        if is_database(path) {
            let files = self.commands.files().filter(|file| !self.excludes.has(file));
            return files.map(|file| Ok(search::shorten(file))).collect();
        }
        if path.is_dir() { search::sources(path, &self.excludes) } else { vec![Ok(path.into())] }
    }

    fn flags(&self, command: &Command, set: usize) -> Flags {
        layers::join(&[&self.manifest_flags, &command.flags, &self.sets[set].1, &self.own_flags])
    }

    fn register(&mut self, project: &mut Project, path: &Path) -> Result<Vec<Unit>, Error> {
        let file = project.file_at(path);
        if let Some(units) = self.by_file.get(&file) {
            return Ok(units.clone());
        }
        let mut commands = self.commands.of(path).to_vec();
        if commands.is_empty() {
            let kind = self.own_flags.kind_of(path);
            let nearest = kind.language().and_then(|language| self.commands.nearest(path, language));
            let mut flags = nearest.map(|command| command.flags.clone()).unwrap_or_default();
            flags.arguments.retain(|it| !matches!(it.name, "-ffixed-form" | "-ffree-form" | "-nocpp"));
            commands.push(Command { kind, flags });
        }
        let mut units = Vec::new();
        for command in commands {
            let language = command.kind.language().ok_or_else(|| match path.metadata() {
                Err(error) if project.text(file).is_none() => Error::reading(path)(error),
                _ => Error::Language(path.into()),
            })?;
            let flags = self.flags(&command, self.selected);
            let unit = project.add(path, language, &self.toolchain.config(command.kind, &flags))?;
            self.sources.push((unit, command));
            units.push(unit);
        }
        self.by_file.insert(file, units.clone());
        Ok(units)
    }

    /// Preprocesses every unit. Left to the first search for a module, that would all happen on one thread.
    fn prepare(&mut self, project: &mut Project) {
        let units: Vec<_> = self.sources.iter().map(|source| source.0).collect();
        let is_settled = project.each(&units, |project, unit| {
            #[cfg(feature = "fortran")]
            if project.language(unit) == Language::Fortran {
                omp_frontend_fortran::defined_modules(&project.db, unit.0);
            }
            project.guesses(unit).is_empty()
        });
        (0..units.len()).filter(|&index| !is_settled[index]).for_each(|index| self.settle(project, index));
    }

    fn settle(&mut self, project: &mut Project, index: usize) {
        let (unit, command) = &self.sources[index];
        let flags = self.flags(command, self.selected);
        self.toolchain.settle(project, *unit, &flags);
    }

    fn add_modules(&mut self, project: &mut Project) {
        let mut others: Vec<_> = self.commands.files().map(search::shorten).collect();
        if others.is_empty() && self.root.is_none() || !project.each(&self.units, Project::lacks_module).contains(&true)
        {
            return;
        }
        if let Some(root) = self.root.as_ref().filter(|_| others.is_empty()) {
            others.extend(search::sources(&search::shorten(root), &self.excludes).into_iter().flatten());
        }
        others.retain(|path| self.own_flags.kind_of(path).language() == Some(Language::Fortran));
        // One that cannot be read shows as a missing module.
        others.iter().for_each(|path| drop(self.register(project, path)));
        self.prepare(project);
    }
}

fn is_database(path: &Path) -> bool {
    path.extension().is_some_and(|suffix| suffix == "json") && !path.is_dir()
}

impl Project {
    /// Asks `question` of each of `units`, on every core if there are several.
    pub fn each<T: Send>(&self, units: &[Unit], question: impl Fn(&Self, Unit) -> T + Sync) -> Vec<T> {
        if units.len() < 2 {
            return units.iter().map(|&unit| question(self, unit)).collect();
        }
        // Files differ so much in size that each is a job of its own.
        units.par_iter().with_max_len(1).map_with(self.clone(), |project, &unit| question(project, unit)).collect()
    }
}
