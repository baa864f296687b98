//! A database of files in memory that counts what it executes.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use omp_ast::{Config, Db, Host, Item, Settings, SourceFile, Tree, Unit};
use omp_frontend_fortran::{FortranHost, defined_modules};
use omp_ir::{FileId, Language, Name};
use salsa::Setter;

#[salsa::db]
#[derive(Clone)]
pub struct Project {
    storage: salsa::Storage<Self>,
    files: Arc<Mutex<Vec<SourceFile>>>,
    units: Vec<Unit>,
    settings: Option<Settings>,
}

thread_local! {
    static PARSED: std::cell::RefCell<Vec<String>> = const { std::cell::RefCell::new(Vec::new()) };
}

#[salsa::db]
impl salsa::Database for Project {}

#[salsa::db]
impl Db for Project {
    fn file(&self, path: &Path) -> SourceFile {
        let mut files = self.files.lock().unwrap();
        if let Some(&file) = files.iter().find(|it| it.path(self) == path) {
            return file;
        }
        let file = SourceFile::new(self, FileId(files.len() as u32), path.into(), None);
        files.push(file);
        file
    }

    fn file_by_id(&self, id: FileId) -> SourceFile {
        self.files.lock().unwrap()[id.0 as usize]
    }

    fn host(&self, _: Language) -> &'static dyn Host {
        &FortranHost
    }

    fn module_source(&self, name: Name) -> Option<Unit> {
        self.units.iter().copied().find(|&unit| defined_modules(self, unit).contains(&name))
    }
}

#[salsa::tracked]
fn tree<'db>(db: &'db dyn Db, item: Item<'db>) -> Tree {
    PARSED.with_borrow_mut(|parsed| parsed.push(item.name(db).to_string()));
    FortranHost.parse(db, item).finish()
}

impl Project {
    pub fn new() -> Self {
        Self::with_config(Config { include_folders: vec![PathBuf::from("inc")], ..Config::default() })
    }

    pub fn with_config(config: Config) -> Self {
        let mut project =
            Self { storage: Default::default(), files: Arc::default(), units: Vec::new(), settings: None };
        project.settings = Some(Settings::new(&project, config));
        project
    }

    /// A project of one unit.
    pub fn of(path: &str, text: impl AsRef<[u8]>) -> (Self, Unit) {
        let mut project = Self::new();
        let unit = project.unit(path, text);
        (project, unit)
    }

    pub fn write(&mut self, path: &str, text: impl AsRef<[u8]>) -> SourceFile {
        let file = self.file(path.as_ref());
        file.set_text(self).to(Some(text.as_ref().into()));
        file
    }

    pub fn unit(&mut self, path: &str, text: impl AsRef<[u8]>) -> Unit {
        let file = self.write(path, text);
        let unit = Unit::new(self, file, Language::Fortran, self.settings.unwrap());
        self.units.push(unit);
        unit
    }

    pub fn items(&self, unit: Unit) -> &[Item<'_>] {
        &FortranHost.items(self, unit).items
    }

    pub fn trees(&self, unit: Unit) -> Vec<&Tree> {
        self.items(unit).iter().map(|&item| tree(self, item)).collect()
    }

    pub fn last_tree(&self, unit: Unit) -> &Tree {
        self.trees(unit).pop().unwrap()
    }

    /// The items that have to be parsed to bring every unit up to date.
    pub fn reparsed(&self) -> Vec<String> {
        PARSED.take();
        self.units.iter().for_each(|&unit| drop(self.trees(unit)));
        PARSED.take()
    }

    /// Each diagnostic as `line: message`.
    pub fn diagnostics(&self, unit: Unit) -> Vec<String> {
        let inner = self.items(unit).iter().flat_map(|&item| {
            tree(self, item).diagnostics.iter().map(move |it| it.clone().map(|range| item.origins(self).span(range)))
        });
        let all = FortranHost.items(self, unit).diagnostics.iter().cloned().chain(inner);
        all.map(|it| {
            let before = &self.file_by_id(it.location.file).text(self).unwrap()[..it.location.range.start().into()];
            format!("{}: {}", before.split(|&it| it == b'\n').count(), it.message)
        })
        .collect()
    }
}
