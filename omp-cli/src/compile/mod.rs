//! `ompkit cc` and `ompkit fc`: lower each source, run the host compiler, link the runtime.
//!
//! A line with one source becomes one run of the host compiler. With several, each source is compiled by a run of its
//! own, in order, because it needs its own folder on the include path and perhaps the modules of those before it.

mod dependencies;
mod foreign;
mod fortran;
mod link;
mod mix;
mod objects;
mod preprocessed;
mod scratch;
mod source;
mod support;

use std::ffi::{OsStr, OsString};
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::Stdio;

use ompkit::{Argument, Compiler, CompilerKind, Error, Flags, Language, Role, SourceKind, Toolchain};

use self::dependencies::Dependencies;
use self::scratch::Scratch;
use self::source::Source;
use self::support::SupportFiles;
use crate::{Session, Status};

/// The step after which the host compiler stops.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    Preprocess,
    Compile,
    Link,
}

struct Driver<'a> {
    session: &'a mut Session,
    toolchain: Toolchain,
    /// The language of the command, whose compiler builds every source on the line.
    language: Language,
    mode: Mode,
    scratch: Scratch,
}

pub(crate) fn run(session: &mut Session, language: Language) -> Result<Status, Error> {
    let mut toolchain = Toolchain::from_environment()?;
    let compiler = toolchain.compiler(language).clone();
    (toolchain.c, toolchain.fortran) = (compiler.clone(), compiler);
    let flags = &session.flags;
    let mode = match flags.words(|role| role == Role::Mode).next() {
        _ if ["-E", "-M", "-MM"].iter().any(|name| flags.has(name)) => Mode::Preprocess,
        Some(_) => Mode::Compile,
        None if flags.inputs().map(|input| input.1).eq([SourceKind::CHeader]) => Mode::Compile,
        None => Mode::Link,
    };
    let scratch = Scratch::new(flags);
    Driver { session, toolchain, language, mode, scratch }.run()
}

impl Driver<'_> {
    fn run(&mut self) -> Result<Status, Error> {
        let arguments = self.flags().arguments.clone();
        let is_source = |argument: &Argument| matches!(argument.role, Role::Input(kind) if kind != SourceKind::Other);
        let sources: Vec<usize> = (0..arguments.len()).filter(|&index| is_source(&arguments[index])).collect();
        if let Some(status) = self.answer_question()? {
            return Ok(status);
        }
        self.refuse_overwriting()?;
        match sources[..] {
            [] => self.link(&arguments),
            // What the link needs depends on the symbols of a Fortran object.
            [_] if self.mode == Mode::Link && self.has_fortran() => self.compile_each(arguments, &sources),
            [index] => self.compile(arguments, index, self.mode == Mode::Link),
            _ if self.mode != Mode::Link && self.flags().output().is_some() => {
                Err(Error::Usage("`-o` cannot name the outputs of several sources".into()))
            }
            _ => self.compile_each(arguments, &sources),
        }
    }

    fn flags(&self) -> &Flags {
        &self.session.flags
    }

    fn compiler(&self) -> &Compiler {
        self.toolchain.compiler(self.language)
    }

    /// Handles a line such as `--version`, which has nothing to compile.
    fn answer_question(&mut self) -> Result<Option<Status>, Error> {
        let flags = self.flags();
        if let Some(name) = flags.values("-print-").find_map(|value| value.to_str()?.strip_prefix("file-name=")) {
            let name = name.to_owned();
            if let Some(path) = SupportFiles::new(self)?.named(&name)? {
                return crate::session::print(format!("{}\n", path.display()).as_bytes())
                    .map(|()| Some(Status::Success));
            }
        }
        let flags = self.flags();
        let has_input = flags.inputs().next().is_some() || flags.has("-l");
        if has_input && !flags.has("--version") && !flags.has("-print-") {
            return Ok(None);
        }
        self.host(words(&flags.arguments)).map(Some)
    }

    /// The host compiler cannot make this check, since it sees a copy of the source.
    fn refuse_overwriting(&self) -> Result<(), Error> {
        let output = self.flags().output().filter(|path| path.is_file()).and_then(|path| path.canonicalize().ok());
        let Some(output) = output else { return Ok(()) };
        let mut sources = self.flags().inputs().filter(|input| input.1.language().is_some());
        match sources.find(|(path, _)| path.canonicalize().is_ok_and(|path| path == output)) {
            Some((path, _)) => Err(Error::Usage(format!("the output would replace the source {}", path.display()))),
            None => Ok(()),
        }
    }

    /// Compiles each source alone. When linking, it goes to a temporary object, which takes its place on the line.
    fn compile_each(&mut self, mut arguments: Vec<Argument>, sources: &[usize]) -> Result<Status, Error> {
        let mut outcome = Status::Success;
        for &index in sources {
            let shared = |role| !matches!(role, Role::Input(_) | Role::Language | Role::Output | Role::Linker);
            let mut line: Vec<_> = arguments.iter().filter(|argument| shared(argument.role)).cloned().collect();
            line.extend(arguments[..index].iter().rfind(|argument| argument.role == Role::Language).cloned());
            let position = line.len();
            line.push(arguments[index].clone());
            if self.mode == Mode::Link {
                let object = self.scratch.folder(index)?.join(renamed(&arguments[index].value, "o"));
                line.extend(Flags::parse([OsStr::new("-c"), OsStr::new("-o"), object.as_os_str()])?.arguments);
                // Files such as those of `--coverage` would otherwise follow the object into the temporary folder.
                if !self.flags().has("-dumpdir") && self.kind(self.language)? == CompilerKind::Gcc {
                    let prefix = joined(&[self.flags().output().map_or("a".as_ref(), Path::as_os_str), "-".as_ref()]);
                    line.extend(Flags::parse(["-dumpdir".into(), prefix])?.arguments);
                }
                let (words, role) = (vec![object.clone().into()], Role::Input(SourceKind::Other));
                arguments[index] = Argument { words, name: "", value: object.into(), role };
            }
            let status = self.compile(line, position, false)?;
            if status != Status::Success {
                outcome = status;
            }
        }
        if outcome != Status::Success || self.mode != Mode::Link {
            return Ok(outcome);
        }
        arguments.retain(|argument| !matches!(argument.role, Role::Language | Role::Preprocessor | Role::Dependencies));
        self.link(&arguments)
    }

    fn has_fortran(&self) -> bool {
        self.flags().inputs().any(|(_, kind)| kind.language() == Some(Language::Fortran))
    }

    fn link(&self, arguments: &[Argument]) -> Result<Status, Error> {
        self.host(self.with_runtime(words(arguments), arguments)?)
    }

    /// Runs `line`, whose only source is the argument at `index`.
    fn compile(&mut self, mut line: Vec<Argument>, index: usize, link: bool) -> Result<Status, Error> {
        let (path, Role::Input(kind)) = (line[index].value.clone(), line[index].role) else {
            return Ok(Status::Failure);
        };
        let mut source = match self.prepare(Path::new(&path), kind)? {
            Ok(source) => source,
            Err(status) => return Ok(status),
        };
        if let Some(copy) = &source.copy {
            line[index].words = vec![copy.into()];
        }
        let dependencies = Dependencies::redirect(self, &source, kind, &mut line)?;
        let _sweeper = if source.is_lowered_fortran { self.adapt_to_lowered(&mut source, &mut line)? } else { None };
        let Source { before, after, .. } = &source;
        let line = [before.clone(), words(&line), after.clone()].concat();
        let prints_text = self.mode == Mode::Preprocess && !self.flags().has("-M") && !self.flags().has("-MM");
        let status = match &source.copy {
            Some(copy) if prints_text => self.preprocess_copy(line, copy, &source.path)?,
            _ => self.host(if link { self.with_runtime(line, &self.flags().arguments)? } else { line })?,
        };
        if status == Status::Success {
            dependencies.map_or(Ok(()), |dependencies| dependencies.publish(self, &source))?;
            self.write_summaries(&source)?;
        }
        Ok(status)
    }

    fn host(&self, line: Vec<OsString>) -> Result<Status, Error> {
        self.host_with(line, Stdio::inherit())
    }

    fn host_with(&self, line: Vec<OsString>, stdout: Stdio) -> Result<Status, Error> {
        let mut command = self.compiler().command();
        command.args(self.scratch.shorten(line)?).stdout(stdout);
        if self.scratch.interrupted() {
            return Ok(Status::Failure);
        }
        let status = command.status().map_err(|error| self.compiler().not_started(error))?;
        Ok(match status.code().or(status.signal().map(|signal| 128 + signal)) {
            Some(0) => Status::Success,
            Some(1) | None => Status::Errors,
            Some(code) => Status::Host(code as u8),
        })
    }

    fn kind(&mut self, language: Language) -> Result<CompilerKind, Error> {
        Ok(self.toolchain.probe(language, &self.session.flags)?.kind)
    }
}

/// What the host compiler may see of `arguments`.
fn words(arguments: &[Argument]) -> Vec<OsString> {
    arguments.iter().filter(|argument| argument.role != Role::Own).flat_map(|it| it.words.iter().cloned()).collect()
}

/// The file's name without its folder, with another suffix.
fn renamed(path: impl AsRef<Path>, suffix: &str) -> OsString {
    Path::new(path.as_ref().file_name().unwrap_or_default()).with_extension(suffix).into()
}

/// `word` in double quotes, as a response file and a line marker both read it.
fn quoted(word: &OsStr) -> Vec<u8> {
    let escape = |&byte| matches!(byte, b'"' | b'\\').then_some(b'\\').into_iter().chain([byte]);
    [b'"'].into_iter().chain(word.as_encoded_bytes().iter().flat_map(escape)).chain([b'"']).collect()
}

/// An option and its value as one word.
fn joined(parts: &[&OsStr]) -> OsString {
    parts.iter().copied().collect()
}
