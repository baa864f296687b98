//! Divides a command line between the compiler-style options and the command's own.

use std::ffi::OsString;
use std::path::Path;

use clap::Parser;
use ompkit::{Argument, Error, Language, Role};

use crate::commands::Command;
use crate::{Session, Status, compile};

/// The help for the options that every command which reads source takes.
pub(crate) const SOURCE_OPTIONS: &str = "\
Source options, as GCC spells them:
  -I DIR, -iquote DIR, -isystem DIR, -idirafter DIR, -J DIR
                             Folders of headers and modules
  -D NAME[=VALUE], -U NAME, -include FILE, -imacros FILE
                             Macros
  -std=STANDARD, -x LANGUAGE, -O LEVEL, -f..., -m..., @FILE
  -ffixed-form, -ffree-form, -ffixed-line-length-N, -ffree-line-length-N, -cpp, -nocpp
  --openmp-version=VERSION   Hold sources to one version [default: accept all, with 5.2's _OPENMP]
  --runtime=RUNTIME          gomp, kmp or serial [default: gomp]
  --device=DEVICE            Where target regions run: host or emulated [default: host]
  --no-pass=PASS             Switch off one optimisation of -O1 and above, or all
  --remarks                  Say what each optimisation did, or why it could not

Environment:
  OMPKIT_CC, OMPKIT_FC       The host compilers [default: cc, gfortran]
  OMPKIT_CACHE_DIR           The cache [default: ~/.cache/ompkit]";

const EXIT_STATUS: &str =
    "Exit status: 0 success, warnings included; 1 the input has errors; 2 wrong usage or an unreadable file.";

/// Parse, check, transform and lower OpenMP in C and Fortran
#[derive(Parser)]
#[command(name = "ompkit", version, after_help = EXIT_STATUS)]
pub(crate) struct CommandLine {
    #[command(subcommand)]
    command: Command,
}

pub(crate) fn run(session: &mut Session, words: Vec<OsString>) -> Result<Status, Error> {
    let own = match driver_arguments(&words) {
        Some((_, [only])) if only == "--help" || only == "-h" => words,
        Some((language, arguments)) => {
            session.flags = session.project.extensions().flags(arguments)?;
            return compile::run(session, language);
        }
        None => take_flags(words, session)?,
    };
    match CommandLine::try_parse_from(own) {
        Ok(line) => line.command.run(session),
        Err(error) => {
            _ = error.print();
            Ok(if error.use_stderr() { Status::Failure } else { Status::Success })
        }
    }
}

/// The arguments of `cc` or `fc`. A link named `ompkit-cc` or `ompkit-fc` serves tools that want a single word.
fn driver_arguments(words: &[OsString]) -> Option<(Language, &[OsString])> {
    let program = Path::new(words.first()?).file_name()?.to_str()?;
    let (name, skipped) = match program.strip_prefix("ompkit-") {
        Some(name @ ("cc" | "fc")) => (name, 1),
        // CMake leaves out the second word of the compiler's command when it asks for the platform.
        _ if words.get(1)? == "-E" => ("cc", 1),
        _ => (words.get(1)?.to_str()?, 2),
    };
    let language = [("cc", Language::C), ("fc", Language::Fortran)].into_iter().find(|it| it.0 == name)?.1;
    Some((language, &words[skipped..]))
}

/// Moves the compiler-style options into the session, and returns the other words.
fn take_flags(mut words: Vec<OsString>, session: &mut Session) -> Result<Vec<OsString>, Error> {
    let operands = words.split_off(words.iter().position(|word| word == "--").unwrap_or(words.len()));
    session.flags = session.project.extensions().flags(words)?;
    let own = session.flags.arguments.extract_if(.., |argument| !is_compiler_option(argument));
    Ok(own.flat_map(|argument| argument.words).chain(operands).collect())
}

fn is_compiler_option(argument: &Argument) -> bool {
    match (argument.role, argument.name) {
        (Role::Input(_) | Role::Output, _) | (_, "--help" | "--version" | "--verbose") => false,
        (_, "") => ["-f", "-m", "-nostdinc", "-pthread", "--sysroot=", "--target="]
            .iter()
            .any(|prefix| argument.words[0].as_encoded_bytes().starts_with(prefix.as_bytes())),
        _ => true,
    }
}
