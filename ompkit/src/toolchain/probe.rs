//! Asks a host compiler for its macros and folders.

use std::collections::BTreeMap;
use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::compiler::stamp;
use crate::{Compiler, Error, Language, headers};

/// What a host compiler says of itself under some flags, as plain data.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Probe {
    /// Its family.
    pub kind: CompilerKind,
    /// Its macros, as `#define` lines.
    pub predefined: String,
    /// Its folders of system headers, in search order.
    pub folders: Vec<PathBuf>,
    /// The folders that `CPATH` adds, which count as `-I`.
    pub user_folders: Vec<PathBuf>,
    /// The operators such as `__has_builtin` that it has.
    pub feature_tests: Vec<String>,
    /// Its answers to those so far.
    pub answers: BTreeMap<String, i64>,
    /// The program behind any wrapper, with its size and time.
    program: Option<(PathBuf, (u64, SystemTime))>,
}

/// A family of compilers, which share their options.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum CompilerKind {
    /// gcc or gfortran.
    Gcc,
    /// Clang.
    Clang,
    /// Flang.
    Flang,
    /// None of those, or no compiler.
    #[default]
    Unknown,
}

const MARK: &str = "OMPKIT_HAS";

/// Macros that some compilers list and that the preprocessor computes itself.
const COMPUTED: &[&str] = &["__has_include", "__FILE__", "__LINE__", "__DATE__", "__TIME__", "__TIMESTAMP__"];

impl Probe {
    /// Stands in for a compiler that is not installed: C17 on a 64-bit target, with the C library's usual folders.
    pub fn without_compiler(language: Language) -> Self {
        if language == Language::Fortran {
            return Self::default();
        }
        let (architecture, system) = (env::consts::ARCH, env::consts::OS);
        let library = ["/usr/local/include", &format!("/usr/include/{architecture}-{system}-gnu"), "/usr/include"]
            .map(PathBuf::from);
        Self {
            predefined: format!("{}#define __{architecture}__ 1\n#define __{system}__ 1\n", headers::PREDEFINED),
            folders: [headers::freestanding_folder()].into_iter().chain(library).collect(),
            feature_tests: vec!["__has_attribute".into(), "__has_builtin".into()],
            ..Self::default()
        }
    }

    /// Runs `compiler` once, with `flags`.
    pub fn run(compiler: &Compiler, language: Language, flags: &[OsString]) -> Result<Self, Error> {
        let tests = omp_cpp::FEATURE_TESTS.iter().map(|test| format!("#ifdef {test}\n#define {MARK}{test}\n#endif\n"));
        let input: String = tests.filter(|_| language == Language::C).collect();
        let output = compiler.ask(preprocessing(language, flags, &["-dM", "-v"]), &input)?;
        let (macros, log) = (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
        let mut probe = Self::default();
        for definition in macros.lines().filter_map(|line| line.strip_prefix("#define ")) {
            match definition.strip_prefix(MARK) {
                Some(test) => probe.feature_tests.push(test.trim().into()),
                None if COMPUTED.iter().any(|name| definition.starts_with(name)) => {}
                None => probe.predefined.extend(["#define ", definition, "\n"]),
            }
        }
        probe.feature_tests.sort();
        let kinds =
            [("__flang__", CompilerKind::Flang), ("__clang__", CompilerKind::Clang), ("__GNUC__", CompilerKind::Gcc)];
        let defined = kinds.into_iter().find(|(name, _)| probe.predefined.contains(&format!("#define {name} ")));
        probe.kind = defined.map(|kind| kind.1).unwrap_or_default();
        probe.read_log(&log);
        Ok(probe)
    }

    fn read_log(&mut self, log: &str) {
        let list = log.lines().skip_while(|line| !line.starts_with("#include <")).skip(1);
        let folders = list.map_while(|line| line.strip_prefix(' ')).map(Path::new);
        let user: Vec<_> = env::var_os("CPATH").iter().flat_map(env::split_paths).collect();
        for folder in folders {
            let is_users = user.iter().any(|it| it == folder) && !folder.starts_with("/usr/include");
            let roundabout = folder.components().any(|part| part == std::path::Component::ParentDir);
            let folder = roundabout.then(|| folder.canonicalize().ok()).flatten().unwrap_or(folder.into());
            if is_users { &mut self.user_folders } else { &mut self.folders }.push(folder);
        }
        let commands = log.lines().filter_map(|line| shlex::Shlex::new(line.strip_prefix(' ')?).next());
        self.program = commands.map(PathBuf::from).find_map(|program| stamp(&program).map(|stamp| (program, stamp)));
    }

    /// Whether the compiler is still the one that was asked.
    pub(super) fn is_fresh(&self) -> bool {
        self.program.as_ref().is_none_or(|(program, old)| stamp(program) == Some(*old))
    }

    /// Asks a C compiler `questions` such as `__has_builtin(__builtin_trap)`, and keeps the answers.
    pub(super) fn ask(&mut self, compiler: &Compiler, flags: &[OsString], questions: &[&str]) -> Result<(), Error> {
        let input: String = questions.iter().map(|question| format!("{MARK} {question}\n")).collect();
        let output = compiler.ask(preprocessing(Language::C, flags, &["-P"]), &input)?;
        let text = String::from_utf8_lossy(&output.stdout);
        let answers = text.split(MARK).skip(1).map(|answer| answer.trim().trim_end_matches('L').parse().unwrap_or(0));
        self.answers.extend(questions.iter().map(|&question| question.to_owned()).zip(answers));
        Ok(())
    }
}

fn preprocessing(language: Language, flags: &[OsString], extra: &[&str]) -> Vec<OsString> {
    let input: &[&str] =
        if language == Language::C { &["-pthread", "-x", "c", "-"] } else { &["-cpp", "-x", "f95-cpp-input", "-"] };
    flags.iter().cloned().chain(["-w", "-E"].iter().chain(extra).chain(input).map(OsString::from)).collect()
}
