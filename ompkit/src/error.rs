//! Failures that are not faults in a source.

use std::io;
use std::path::PathBuf;

/// Why a request could not be carried out.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file could not be read.
    #[error("cannot read {}: {source}", path.display())]
    Read {
        /// The file.
        path: PathBuf,
        /// The cause.
        source: io::Error,
    },
    /// A file could not be written.
    #[error("cannot write {}: {source}", path.display())]
    Write {
        /// The file.
        path: PathBuf,
        /// The cause.
        source: io::Error,
    },
    /// A file of settings, such as `ompkit.toml` or a baseline, cannot be understood.
    #[error("{}: {message}", path.display())]
    Malformed {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        message: String,
    },
    /// A file is in no language that this build of the library reads.
    #[error("{} is not a C or Fortran source; name its language with -x", .0.display())]
    Language(PathBuf),
    /// A command line is malformed.
    #[error("{0}")]
    Usage(String),
    /// The host compiler could not be started.
    #[error("cannot run the host compiler `{command}`: {source}; name one in {variable}")]
    NoCompiler {
        /// The command.
        command: String,
        /// The environment variable that names it.
        variable: &'static str,
        /// The cause.
        source: io::Error,
    },
    /// The host compiler refused a request.
    #[error("the host compiler `{command}` failed:\n{output}")]
    Compiler {
        /// The command.
        command: String,
        /// What it printed.
        output: String,
    },
}

impl Error {
    /// For `map_err` after reading `path`.
    pub fn reading(path: impl Into<PathBuf>) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Read { path: path.into(), source }
    }

    /// For `map_err` after parsing `path`.
    pub fn malformed<E: ToString>(path: impl Into<PathBuf>) -> impl FnOnce(E) -> Self {
        move |error| Self::Malformed { path: path.into(), message: error.to_string().trim_end().to_owned() }
    }

    /// For `map_err` after writing `path`.
    pub fn writing(path: impl Into<PathBuf>) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Write { path: path.into(), source }
    }
}
