//! The command that runs a host compiler.

use std::ffi::OsStr;
use std::hash::Hash;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::time::SystemTime;
use std::{env, fs};

use crate::{Error, Language};

/// Set for the host compiler, so that a wrapper which calls ompkit again is caught.
const NESTED: &str = "OMPKIT_IN_HOST_COMPILER";

/// Variables that change which compiler runs or what it sees.
const VARIABLES: &[&str] = &[
    "CPATH",
    "C_INCLUDE_PATH",
    "COMPILER_PATH",
    "GCC_EXEC_PREFIX",
    "SDKROOT",
    "CCACHE_COMPILER",
    "OMPI_CC",
    "OMPI_FC",
    "MPICH_CC",
    "MPICH_FC",
    "I_MPI_CC",
    "I_MPI_FC",
    "PE_ENV",
    "LOADEDMODULES",
    "PATH",
];

/// A host compiler's command, such as `gcc` or `ccache gcc`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Compiler {
    program: String,
    arguments: Vec<String>,
    language: Language,
}

impl Compiler {
    /// The compiler that `command` runs. It is split into words as a shell would.
    pub fn new(command: &str, language: Language) -> Result<Self, Error> {
        let mut words =
            shlex::split(command).unwrap_or_default().into_iter().filter(|word| !word.starts_with("-fopenmp"));
        let program = words.next().ok_or_else(|| Error::Usage(format!("{} names no command", variable(language))))?;
        Ok(Self { program, arguments: words.collect(), language })
    }

    /// `OMPKIT_CC` or `cc` for C, `OMPKIT_FC` or `gfortran` for Fortran.
    pub fn from_environment(language: Language) -> Result<Self, Error> {
        if env::var_os(NESTED).is_some() {
            return Err(Error::Usage(format!(
                "the host compiler runs ompkit again; name a real one in {}",
                variable(language)
            )));
        }
        let command = env::var(variable(language)).ok().filter(|command| !command.trim().is_empty());
        Self::new(command.as_deref().unwrap_or(if language == Language::C { "cc" } else { "gfortran" }), language)
    }

    /// A command to which only the arguments need be added.
    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.args(&self.arguments).env(NESTED, "1");
        command
    }

    /// The error for a command that did not start.
    pub fn not_started(&self, source: io::Error) -> Error {
        Error::NoCompiler { command: self.program.clone(), variable: variable(self.language), source }
    }

    /// Runs the compiler on a short `input`, and returns what it printed if it succeeded.
    pub fn ask(&self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>, input: &str) -> Result<Output, Error> {
        let mut command = self.command();
        command.args(arguments).env("LC_ALL", "C").env_remove("DEPENDENCIES_OUTPUT").env_remove("SUNPRO_DEPENDENCIES");
        let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
        let mut child = child.map_err(|error| self.not_started(error))?;
        let stdin = child.stdin.take();
        let output = std::thread::scope(|scope| {
            // A compiler that stops reading says why in its own output.
            scope.spawn(|| stdin.map(|mut stdin| stdin.write_all(input.as_bytes())));
            child.wait_with_output()
        });
        let output = output.map_err(|error| self.not_started(error))?;
        if output.status.success() {
            return Ok(output);
        }
        let text = String::from_utf8_lossy(&output.stderr);
        let errors: Vec<_> = text.lines().filter(|line| line.to_ascii_lowercase().contains("error")).collect();
        let output = if errors.is_empty() { text.trim_end().to_owned() } else { errors.join("\n") };
        Err(Error::Compiler { command: self.program.clone(), output })
    }

    /// A value that changes when the command, the programs that it names or their environment does.
    pub fn identity(&self) -> impl Hash + use<> {
        let words = [&self.program].into_iter().chain(&self.arguments).filter(|word| !word.starts_with('-'));
        let programs: Vec<_> = words.map(|word| locate(word)).collect();
        (self.clone(), programs, VARIABLES.iter().map(env::var_os).collect::<Vec<_>>())
    }
}

fn variable(language: Language) -> &'static str {
    if language == Language::C { "OMPKIT_CC" } else { "OMPKIT_FC" }
}

/// A file's size and time of change.
pub(super) fn stamp(path: &Path) -> Option<(u64, SystemTime)> {
    let metadata = fs::metadata(path).ok().filter(fs::Metadata::is_file)?;
    Some((metadata.len(), metadata.modified().ok()?))
}

fn locate(program: &str) -> Option<(PathBuf, (u64, SystemTime))> {
    let search = if program.contains('/') { ".".into() } else { env::var_os("PATH")? };
    let mut paths = env::split_paths(&search).map(|folder| folder.join(program));
    paths.find_map(|path| Some((std::path::absolute(&path).ok()?, stamp(&path)?)))
}
