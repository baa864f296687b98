//! The host compilers, and what they say of themselves. Nothing else in the library starts a process.

mod cache;
mod compiler;
mod probe;

use std::ffi::OsString;
use std::path::Path;
use std::{env, fs};

pub use cache::Cache;
pub use compiler::Compiler;
pub use probe::{CompilerKind, Probe};
use rustc_hash::FxHashMap;

use crate::{Config, Error, Flags, Language, Project, Role, SourceKind, Unit};

/// Asks the host compilers how they read sources, and remembers what they say.
///
/// ```no_run
/// use ompkit::{Flags, Project, Toolchain};
///
/// let (mut project, mut toolchain) = (Project::on_disk(), Toolchain::from_environment()?);
/// let flags = Flags::parse(["-Iinclude", "-DN=100"])?;
/// let unit = toolchain.add(&mut project, "solver.c".as_ref(), &flags)?;
/// let diagnostics = project.diagnostics(unit);
/// # Ok::<(), ompkit::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Toolchain {
    /// The compiler of C.
    pub c: Compiler,
    /// The compiler of Fortran.
    pub fortran: Compiler,
    /// Where probes are kept between runs.
    pub cache: Option<Cache>,
    probes: FxHashMap<Question, Probe>,
}

/// A language, and the flags that can change a compiler's macros or folders.
type Question = (Language, Vec<OsString>);

fn question(language: Language, flags: &Flags) -> Question {
    (language, flags.words(|role| role == Role::General).cloned().collect())
}

impl Toolchain {
    /// A toolchain of the given compilers.
    pub fn new(c: Compiler, fortran: Compiler, cache: Option<Cache>) -> Self {
        Self { c, fortran, cache, probes: FxHashMap::default() }
    }

    /// The compilers and the cache that the environment names.
    pub fn from_environment() -> Result<Self, Error> {
        let (c, fortran) = (Compiler::from_environment(Language::C)?, Compiler::from_environment(Language::Fortran)?);
        Ok(Self::new(c, fortran, Cache::from_environment()))
    }

    /// Adds the source at `path` to `project`, as the host compiler would read it under `flags`.
    pub fn add(&mut self, project: &mut Project, path: &Path, flags: &Flags) -> Result<Unit, Error> {
        let kind = flags.kind_of(path);
        let language = kind.language().ok_or_else(|| Error::Language(path.into()))?;
        let unit = project.add(path, language, &self.config(kind, flags))?;
        self.settle(project, unit, flags);
        Ok(unit)
    }

    /// How to read a source of `kind`. If the host compiler is missing or refuses `flags`, it is asked without them,
    /// and failing that [`Probe::without_compiler`] stands in.
    pub fn config(&mut self, kind: SourceKind, flags: &Flags) -> Config {
        let language = kind.language().unwrap_or(Language::C);
        if let Ok(probe) = self.probe(language, flags) {
            return flags.config(kind, probe);
        }
        let plain = self.probe(language, &Flags::default()).cloned();
        let probe = plain.unwrap_or_else(|_| Probe::without_compiler(language));
        flags.config(kind, self.probes.entry(question(language, flags)).or_insert(probe))
    }

    /// What the compiler of `language` says under `flags`.
    pub fn probe(&mut self, language: Language, flags: &Flags) -> Result<&Probe, Error> {
        let question = question(language, flags);
        if !self.probes.contains_key(&question) {
            let stored = self.entry(&question).and_then(|path| serde_json::from_slice(&Cache::load(&path)?).ok());
            let probe = match stored.filter(Probe::is_fresh) {
                Some(probe) => probe,
                None => Probe::run(self.compiler(language), language, &question.1)
                    .inspect(|it| self.store(&question, it))?,
            };
            self.probes.insert(question.clone(), probe);
        }
        Ok(&self.probes[&question])
    }

    /// Replaces the preprocessor's guesses at `__has_builtin` and its like in `unit` with the host compiler's answers.
    pub fn settle(&mut self, project: &mut Project, unit: Unit, flags: &Flags) {
        let question = question(Language::C, flags);
        // An answer can lead to more questions, though in practice only once or twice.
        for _ in 0..16 {
            let guesses = project.guesses(unit);
            let Some(probe) = self.probes.get_mut(&question).filter(|_| !guesses.is_empty()) else { return };
            let unknown: Vec<_> =
                guesses.iter().map(|it| &*it.0).filter(|&it| !probe.answers.contains_key(it)).collect();
            if !unknown.is_empty()
                && (probe.kind == CompilerKind::Unknown || probe.ask(&self.c, &question.1, &unknown).is_err())
            {
                return;
            }
            let probe = &self.probes[&question];
            if !unknown.is_empty() {
                self.store(&question, probe);
            }
            if guesses.iter().all(|(text, guess)| probe.answers.get(text).is_none_or(|answer| answer == guess)) {
                return;
            }
            let config = Config { answers: probe.answers.clone(), ..project.config(unit).clone() };
            project.set_config(unit, &config);
        }
    }

    /// The compiler of `language`.
    pub fn compiler(&self, language: Language) -> &Compiler {
        if language == Language::C { &self.c } else { &self.fortran }
    }

    fn entry(&self, question: &Question) -> Option<std::path::PathBuf> {
        let mentions =
            |parts: &[&str]| question.1.iter().any(|it| parts.iter().any(|part| it.to_string_lossy().contains(part)));
        let machine = mentions(&["native"]).then(|| fs::read("/proc/sys/kernel/hostname").ok());
        let folder = mentions(&["sysroot", "-B", "specs", "prefix"]).then(|| env::current_dir().ok());
        Some(self.cache.as_ref()?.entry("probe", (self.compiler(question.0).identity(), question, machine, folder)))
    }

    fn store(&self, question: &Question, probe: &Probe) {
        // A cache that cannot be written only costs time.
        if let Some((path, bytes)) = self.entry(question).zip(serde_json::to_vec(probe).ok()) {
            _ = Cache::store(&path, &bytes);
        }
    }
}
