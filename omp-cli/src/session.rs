//! One run of the command: its project, its streams and its exit status.

use std::ffi::OsString;
use std::io::{self, IsTerminal, Read, Write};
use std::path::Path;
use std::process::ExitCode;

use ompkit::extend::Extensions;
use ompkit::{CheckOptions, Diagnostic, Error, Flags, Project, Style, Toolchain, Unit, write_atomically};

use crate::command_line;

/// How a command ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// It did its work; there may have been warnings.
    Success,
    /// The input has errors.
    Errors,
    /// The command line is wrong, or a file or the host compiler is out of reach.
    Failure,
    /// The host compiler ended with this other status.
    Host(u8),
}

impl Status {
    /// The exit status.
    pub fn code(self) -> u8 {
        match self {
            Self::Success => 0,
            Self::Errors => 1,
            Self::Failure => 2,
            Self::Host(code) => code,
        }
    }

    pub(crate) fn of(diagnostics: &[Diagnostic]) -> Self {
        if diagnostics.iter().any(Diagnostic::is_error) { Self::Errors } else { Self::Success }
    }
}

impl From<Status> for ExitCode {
    fn from(status: Status) -> Self {
        status.code().into()
    }
}

/// Runs a command line. It reads the process's environment and uses its standard streams.
pub struct Session {
    pub(crate) project: Project,
    /// The compiler-style options of the command line.
    pub(crate) flags: Flags,
    /// The checks that run beside the built-in ones.
    pub(crate) check_options: CheckOptions,
}

impl Default for Session {
    fn default() -> Self {
        Self::new(&Extensions::default())
    }
}

impl Session {
    /// The command with `extensions`.
    pub fn new(extensions: &Extensions) -> Self {
        let mut check_options = CheckOptions::default();
        check_options.checks = extensions.checks();
        Self { project: Project::extended(ompkit::Disk::default(), extensions), flags: Flags::default(), check_options }
    }

    /// Runs `words`, the first of which is the program's name.
    pub fn run(&mut self, words: impl IntoIterator<Item = impl Into<OsString>>) -> Status {
        command_line::run(self, words.into_iter().map(Into::into).collect()).unwrap_or_else(|error| fail(&error))
    }

    /// Adds one source, under the command line's flags. `-` is standard input.
    pub(crate) fn open(&mut self, path: &Path) -> Result<Unit, Error> {
        let path = self.source_path(path)?;
        Toolchain::from_environment()?.add(&mut self.project, path, &self.flags)
    }

    /// The path under which the project knows a source. For `-` it reads standard input.
    pub(crate) fn source_path<'a>(&mut self, path: &'a Path) -> Result<&'a Path, Error> {
        if path != "-" {
            return Ok(path);
        }
        let (path, mut text) = (Path::new("<stdin>"), Vec::new());
        io::stdin().read_to_end(&mut text).map_err(Error::reading(path))?;
        self.project.set_text(path, text);
        Ok(path)
    }

    /// Prints `diagnostics` to standard error.
    pub(crate) fn report(&self, diagnostics: &[Diagnostic]) -> Status {
        if !diagnostics.is_empty() {
            warn(&self.project.render(diagnostics, Style::Human { color: wants_color(&io::stderr()) }));
        }
        Status::of(diagnostics)
    }
}

pub(crate) fn wants_color(stream: &impl IsTerminal) -> bool {
    stream.is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
}

/// Prints `error` to standard error.
pub(crate) fn fail(error: &Error) -> Status {
    warn(&format!("ompkit: error: {error}\n"));
    if matches!(error, Error::Compiler { .. }) { Status::Errors } else { Status::Failure }
}

/// Writes to standard error, whose own failure there is no way to report.
pub(crate) fn warn(text: &str) {
    _ = io::stderr().write_all(text.as_bytes());
}

/// Writes to standard output. A reader that has gone is no error.
pub(crate) fn print(bytes: &[u8]) -> Result<(), Error> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(bytes).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(Error::writing("standard output")(error)),
        _ => Ok(()),
    }
}

/// Writes to `path`, or to standard output if that is absent or `-`.
pub(crate) fn write_output(path: Option<&Path>, bytes: &[u8]) -> Result<(), Error> {
    path.filter(|&path| path != "-").map_or_else(|| print(bytes), |path| write_atomically(path, bytes))
}
