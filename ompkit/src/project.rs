//! A set of sources that is analysed incrementally.

use std::path::Path;
use std::sync::Arc;

use omp_ast::{Db, Settings, SourceFile};
use rustc_hash::{FxHashMap, FxHashSet};
use salsa::{Durability, Setter};

use crate::database::Database;
use crate::{Config, Disk, Error, FileId, FileSystem, Flags, Language, Memory, Probe, SourceKind, stages};

/// Source files, their configurations, and all that has been computed from them.
///
/// A clone shares all of that, and serves to ask questions from another thread. A change waits until every clone is
/// dropped, and makes the questions that they are running unwind; [`Project::cancellable`] catches that.
#[derive(Clone)]
pub struct Project {
    pub(crate) db: Database,
    registry: Arc<Registry>,
}

#[derive(Clone, Default)]
struct Registry {
    settings: FxHashMap<Config, Settings>,
    units: Vec<Unit>,
    buffers: FxHashSet<SourceFile>,
}

/// A source file as one compilation reads it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Unit(pub(crate) omp_ast::Unit);

impl Project {
    /// An empty project over `file_system`.
    pub fn new(file_system: impl FileSystem) -> Self {
        Self { db: Database::new(Box::new(file_system), None), registry: Arc::default() }
    }

    /// Like [`Self::new`], and tells `observer` the name of each internal query as it starts to run. It serves to see
    /// what an edit costs; the names may change between releases.
    pub fn observed(file_system: impl FileSystem, observer: impl Fn(&str) + Send + Sync + 'static) -> Self {
        let observer = move |event: salsa::Event| {
            if let salsa::EventKind::WillExecute { database_key } = event.kind {
                observer(format!("{database_key:?}").split('(').next().unwrap_or_default());
            }
        };
        Self { db: Database::new(Box::new(file_system), Some(Box::new(observer))), registry: Arc::default() }
    }

    /// An empty project over the real file system.
    pub fn on_disk() -> Self {
        Self::new(Disk::default())
    }

    /// An empty project that sees only the texts that it is given.
    pub fn in_memory() -> Self {
        Self::new(Memory::default())
    }

    /// Adds the source at `path`. A file may be added under several configurations.
    pub fn add(&mut self, path: impl AsRef<Path>, language: Language, config: &Config) -> Result<Unit, Error> {
        let path = path.as_ref();
        stages::host(language).ok_or_else(|| Error::Language(path.into()))?;
        let file = self.db.file(path);
        if file.text(&self.db).is_none() {
            let text = self.db.read(path).map_err(Error::reading(path))?;
            self.update(file, Some(text));
        }
        let settings = self.settings(config);
        let unit = Unit(omp_ast::Unit::builder(file, language, settings).durability(Durability::HIGH).new(&self.db));
        Arc::make_mut(&mut self.registry).units.push(unit);
        self.change_units(|units| units.push(unit.0));
        Ok(unit)
    }

    /// Adds `text` as the source at `path`, in the language of its suffix, with no flags and no host compiler.
    pub fn add_text(&mut self, path: impl AsRef<Path>, text: impl AsRef<[u8]>) -> Result<Unit, Error> {
        let path = path.as_ref();
        let kind = SourceKind::of(path, None);
        let language = kind.language().ok_or_else(|| Error::Language(path.into()))?;
        self.set_text(path, text.as_ref());
        self.add(path, language, &Flags::default().config(kind, &Probe::without_compiler(language)))
    }

    /// Removes a unit, so that its modules are no longer found.
    pub fn remove(&mut self, unit: Unit) {
        Arc::make_mut(&mut self.registry).units.retain(|&other| other != unit);
        self.change_units(|units| units.retain(|&other| other != unit.0));
    }

    /// Changes how a unit is read.
    pub fn set_config(&mut self, unit: Unit, config: &Config) {
        let settings = self.settings(config);
        if unit.0.settings(&self.db) != settings {
            unit.0.set_settings(&mut self.db).with_durability(Durability::HIGH).to(settings);
        }
    }

    /// Opens or edits a buffer, which hides the file at `path` until [`Self::close`].
    pub fn set_text(&mut self, path: impl AsRef<Path>, text: impl Into<Arc<[u8]>>) {
        let text = text.into();
        let file = self.db.file_with(path.as_ref(), || Some(text.clone()));
        if !self.registry.buffers.contains(&file) {
            Arc::make_mut(&mut self.registry).buffers.insert(file);
        }
        self.update(file, Some(text));
    }

    /// Drops the buffer at `path`, and reads the file again.
    pub fn close(&mut self, path: impl AsRef<Path>) {
        if let Some(file) = self.db.known_file(path.as_ref()) {
            Arc::make_mut(&mut self.registry).buffers.remove(&file);
            self.refresh(path);
        }
    }

    /// Notes that the file at `path` was created, changed or deleted.
    pub fn refresh(&mut self, path: impl AsRef<Path>) {
        if let Some(file) = self.db.known_file(path.as_ref()).filter(|file| !self.registry.buffers.contains(file)) {
            self.update(file, self.db.read(path.as_ref()).ok());
        }
    }

    /// Runs `question`, or gives `None` if a change to the project from another thread cuts it short.
    pub fn cancellable<T>(&self, question: impl FnOnce(&Self) -> T) -> Option<T> {
        salsa::Cancelled::catch(std::panic::AssertUnwindSafe(|| question(self))).ok()
    }

    /// The units, in the order in which they were added.
    pub fn units(&self) -> &[Unit] {
        &self.registry.units
    }

    /// A unit's main file.
    pub fn file(&self, unit: Unit) -> FileId {
        unit.0.file(&self.db).id(&self.db)
    }

    /// A unit's language.
    pub fn language(&self, unit: Unit) -> Language {
        unit.0.language(&self.db)
    }

    /// How a unit is read.
    pub fn config(&self, unit: Unit) -> &Config {
        unit.0.settings(&self.db).config(&self.db)
    }

    /// The file at `path`, which need not exist.
    pub fn file_at(&self, path: impl AsRef<Path>) -> FileId {
        self.db.file(path.as_ref()).id(&self.db)
    }

    /// A file's path, as it was first spelled.
    pub fn path(&self, file: FileId) -> &Path {
        self.db.file_by_id(file).path(&self.db)
    }

    /// A file's bytes, if it exists.
    pub fn text(&self, file: FileId) -> Option<&[u8]> {
        self.db.file_by_id(file).text(&self.db)
    }

    fn update(&mut self, file: SourceFile, text: Option<Arc<[u8]>>) {
        // Setting an input reruns its readers even if it is equal.
        if file.text(&self.db) != text.as_deref() {
            file.set_text(&mut self.db).with_durability(Durability::LOW).to(text);
        }
    }

    fn settings(&mut self, config: &Config) -> Settings {
        if let Some(&settings) = self.registry.settings.get(config) {
            return settings;
        }
        let settings = Settings::builder(config.clone()).durability(Durability::HIGH).new(&self.db);
        Arc::make_mut(&mut self.registry).settings.insert(config.clone(), settings);
        settings
    }

    fn change_units(&mut self, change: impl FnOnce(&mut Vec<omp_ast::Unit>)) {
        let input = self.db.unit_list();
        // Taking the list out saves copying it for each unit.
        let mut units = input.set_units(&mut self.db).with_durability(Durability::HIGH).to(Vec::new());
        change(&mut units);
        input.set_units(&mut self.db).with_durability(Durability::HIGH).to(units);
    }
}
