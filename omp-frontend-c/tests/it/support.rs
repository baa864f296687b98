//! A database over files in memory, which falls back on the disk for the host's headers.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex};

use omp_ast::{Config, Db, Host, Item, Settings, SourceFile, Tree, Unit};
use omp_frontend_c::CHost;
use omp_ir::{Diagnostic, FileId, Language, Name, Span};
use rustc_hash::FxHashMap;
use salsa::Setter;

#[salsa::db]
#[derive(Clone, Default)]
pub struct Database {
    storage: salsa::Storage<Self>,
    files: Arc<Mutex<Files>>,
    parsed: Arc<Mutex<Vec<String>>>,
}

#[derive(Default)]
struct Files {
    by_path: FxHashMap<PathBuf, SourceFile>,
    by_id: Vec<SourceFile>,
}

#[salsa::db]
impl salsa::Database for Database {}

#[salsa::db]
impl Db for Database {
    fn file(&self, path: &Path) -> SourceFile {
        let mut files = self.files.lock().unwrap();
        if let Some(&file) = files.by_path.get(path) {
            return file;
        }
        let text = std::fs::read(path).ok().map(Arc::from);
        let file = SourceFile::new(self, FileId(files.by_id.len() as u32), path.into(), text);
        files.by_id.push(file);
        files.by_path.insert(path.into(), file);
        file
    }

    fn file_by_id(&self, id: FileId) -> SourceFile {
        self.files.lock().unwrap().by_id[id.0 as usize]
    }

    fn host(&self, _: Language) -> &'static dyn Host {
        &CHost
    }

    fn module_source(&self, _: Name) -> Option<Unit> {
        None
    }
}

#[salsa::db]
trait Log: Db {
    fn log(&self, name: Name);
}

#[salsa::db]
impl Log for Database {
    fn log(&self, name: Name) {
        self.parsed.lock().unwrap().push(name.to_string());
    }
}

#[salsa::tracked]
fn parsed<'db>(db: &'db dyn Log, item: Item<'db>) -> Tree {
    db.log(item.name(db));
    CHost.parse(db, item).finish()
}

impl Database {
    pub fn write(&mut self, path: &str, text: &str) -> SourceFile {
        let file = self.file(Path::new(path));
        file.set_text(self).to(Some(text.as_bytes().into()));
        file
    }

    /// A unit for `main.c`, which holds `text`.
    pub fn unit(&mut self, text: &str, config: Config) -> Unit {
        let file = self.write("main.c", text);
        Unit::new(self, file, Language::C, Settings::new(self, config))
    }

    pub fn items(&self, unit: Unit) -> &[Item<'_>] {
        &CHost.items(self, unit).items
    }

    pub fn tree<'db>(&'db self, item: Item<'db>) -> &'db Tree {
        parsed(self, item)
    }

    /// Each fault of the unit, as `line: message`, after the path if it is not in the main file.
    pub fn faults(&self, unit: Unit) -> Vec<String> {
        let mut faults = CHost.items(self, unit).diagnostics.clone();
        for &item in self.items(unit) {
            let found = self.tree(item).diagnostics.iter().cloned();
            faults.extend(found.map(|it| it.map(|range| item.origins(self).span(range))));
        }
        faults.sort_by_key(|it| (it.location.file, it.location.range.start()));
        faults.iter().map(|fault| self.describe(fault)).collect()
    }

    fn describe(&self, fault: &Diagnostic<Span>) -> String {
        let file = self.file_by_id(fault.location.file);
        let before = &file.text(self).unwrap()[..fault.location.range.start().into()];
        let line = before.iter().filter(|&&byte| byte == b'\n').count() + 1;
        let path = format!("{}:", file.path(self).display());
        format!("{}{line}: {}", path.trim_start_matches("main.c:"), fault.message)
    }

    /// The names of the items that were parsed since the last call.
    pub fn take_parsed(&self) -> Vec<String> {
        std::mem::take(&mut self.parsed.lock().unwrap())
    }
}

pub fn c23() -> Config {
    Config { standard: Some("gnu23".into()), ..Config::default() }
}

/// The faults of one file in GNU C17.
pub fn faults(text: &str) -> Vec<String> {
    faults_with(text, Config::default())
}

pub fn faults_with(text: &str, config: Config) -> Vec<String> {
    let mut db = Database::default();
    let unit = db.unit(text, config);
    db.faults(unit)
}

/// The macros and folders of `compiler`, if it is installed.
pub fn host_config(compiler: &str, flags: &[&str]) -> Option<Config> {
    let mut command = Command::new(compiler);
    let output = command.args(flags).args(["-xc", "-E", "-dM", "-v", "-"]).stdin(Stdio::null()).output().ok()?;
    let log = String::from_utf8_lossy(&output.stderr);
    let folders = log.lines().skip_while(|line| !line.starts_with("#include <...>")).skip(1);
    let system_folders = folders.map_while(|line| line.strip_prefix(' ')).map(PathBuf::from).collect();
    let is_clang = log.contains("clang version");
    let has = |test: &&&str| is_clang || ["__has_attribute", "__has_builtin", "__has_c_attribute"].contains(test);
    let feature_tests = omp_cpp::FEATURE_TESTS.iter().filter(has).map(|test| test.to_string()).collect();
    Some(Config { predefined: output.stdout, system_folders, feature_tests, ..Config::default() })
}

/// Requires `compiler`, if it is installed, to accept `source`.
pub fn assert_compiles(compiler: &str, standard: &str, source: &str) {
    let mut command = Command::new(compiler);
    command.args([standard, "-w", "-Wno-packed-bitfield-compat", "-fsyntax-only", "-xc", "-"]).stdin(Stdio::piped());
    let Ok(mut child) = command.spawn() else { return };
    child.stdin.take().unwrap().write_all(source.as_bytes()).unwrap();
    assert!(child.wait().unwrap().success(), "{compiler} disagrees");
}
