//! The salsa database behind a project.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock, PoisonError, RwLock};

use omp_ast::{Db, Host, SourceFile, Unit};
use omp_ir::{FileId, Language, Name};
use rustc_hash::FxHashMap;
use salsa::Durability;

use crate::{FileSystem, headers, stages};

#[salsa::db]
#[derive(Clone)]
pub(crate) struct Database {
    storage: salsa::Storage<Self>,
    shared: Arc<Shared>,
    pub extensions: Arc<crate::extend::Extensions>,
}

struct Shared {
    file_system: Box<dyn FileSystem>,
    files: RwLock<Files>,
    unit_list: OnceLock<Units>,
}

#[derive(Default)]
struct Files {
    /// Keyed by the bytes of a path as it was asked for, which hash much faster than its components.
    by_spelling: FxHashMap<Box<[u8]>, SourceFile>,
    by_identity: FxHashMap<PathBuf, SourceFile>,
    by_id: Vec<SourceFile>,
}

/// The units in which modules and procedures are sought.
#[salsa::input]
pub(crate) struct Units {
    pub units: Vec<Unit>,
}

impl Database {
    pub fn new(file_system: Box<dyn FileSystem>, observer: Option<Box<dyn Fn(salsa::Event) + Send + Sync>>) -> Self {
        let shared = Shared { file_system, files: RwLock::default(), unit_list: OnceLock::new() };
        Self { storage: salsa::Storage::new(observer), shared: Arc::new(shared), extensions: Arc::default() }
    }

    pub fn unit_list(&self) -> Units {
        *self.shared.unit_list.get_or_init(|| Units::builder(Vec::new()).durability(Durability::HIGH).new(self))
    }

    pub fn read(&self, path: &Path) -> io::Result<Arc<[u8]>> {
        headers::read(path).unwrap_or_else(|| self.shared.file_system.read(path))
    }

    /// The file at `path`, if anything has asked for it.
    pub fn known_file(&self, path: &Path) -> Option<SourceFile> {
        let identity = self.shared.file_system.identity(path);
        self.shared.files.read().unwrap_or_else(PoisonError::into_inner).by_identity.get(&identity).copied()
    }

    /// The file at `path`. If it is new, `read` gives its text.
    pub fn file_with(&self, path: &Path, read: impl FnOnce() -> Option<Arc<[u8]>>) -> SourceFile {
        let spelling = path.as_os_str().as_encoded_bytes();
        if let Some(&file) = self.shared.files.read().unwrap_or_else(PoisonError::into_inner).by_spelling.get(spelling)
        {
            return file;
        }
        // The file is read outside the lock, so that threads wait for each other's I/O as little as can be.
        let (identity, text) = (self.shared.file_system.identity(path), read());
        let mut files = self.shared.files.write().unwrap_or_else(PoisonError::into_inner);
        let Files { by_spelling, by_identity, by_id } = &mut *files;
        let file = *by_identity.entry(identity).or_insert_with(|| {
            // An edit to a durable file reruns all that read it, even what comes out equal, so only headers that
            // nobody edits are durable.
            let is_fixed =
                headers::is_built_in(path) || path.starts_with("/usr/include") || path.starts_with("/usr/lib");
            let file = SourceFile::builder(FileId(by_id.len() as u32), path.into(), text)
                .durability(Durability::HIGH)
                .text_durability(if is_fixed { Durability::HIGH } else { Durability::LOW })
                .new(self);
            by_id.push(file);
            file
        });
        by_spelling.insert(spelling.into(), file);
        file
    }
}

#[salsa::db]
impl salsa::Database for Database {}

#[salsa::db]
impl Db for Database {
    fn file(&self, path: &Path) -> SourceFile {
        self.file_with(path, || self.read(path).ok())
    }

    fn file_by_id(&self, id: FileId) -> SourceFile {
        let file = self.shared.files.read().unwrap_or_else(PoisonError::into_inner).by_id.get(id.0 as usize).copied();
        file.unwrap_or_else(|| self.file_with(Path::new("<command line>"), || None))
    }

    fn extension_shapes(&self) -> &'static [omp_ir::Extension] {
        self.extensions.shapes
    }

    fn host(&self, language: Language) -> &'static dyn Host {
        stages::host(language).expect("a unit is made only for a language that has a front end")
    }

    fn units(&self) -> &[Unit] {
        self.unit_list().units(self)
    }

    #[cfg(feature = "fortran")]
    fn module_source(&self, name: Name) -> Option<Unit> {
        crate::modules::sources(self, self.unit_list()).get(&name)?.first().copied()
    }

    #[cfg(feature = "fortran")]
    fn nearest_module_source(&self, name: Name, user: SourceFile) -> Option<Unit> {
        let nearness = |unit: &Unit| crate::workspace::shared_depth(unit.file(self).path(self), user.path(self));
        crate::modules::sources(self, self.unit_list()).get(&name)?.iter().copied().rev().max_by_key(nearness)
    }

    #[cfg(not(feature = "fortran"))]
    fn module_source(&self, _name: Name) -> Option<Unit> {
        None
    }
}
