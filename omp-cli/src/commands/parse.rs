//! `ompkit parse`.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use clap::Args;
use ompkit::Error;
use ompkit::ir::{Diagnostic, LineParser, TextRange, lines};

use crate::session::{print, warn};
use crate::{Session, Status};

#[derive(Args)]
pub(crate) struct Parse {
    /// One directive a line, each with its sentinel [default: standard input]
    file: Option<PathBuf>,
}

impl Parse {
    pub fn run(self, session: &Session) -> Result<Status, Error> {
        let file = self.file.as_deref().filter(|&path| path != "-");
        let path = file.unwrap_or(Path::new("<stdin>"));
        let text = file.map_or_else(read_standard_input, std::fs::read).map_err(Error::reading(path))?;
        let mut parser = LineParser::new().with_version(session.flags.version);
        let (mut out, mut warnings) = (Vec::with_capacity(text.len() + text.len() / 8), String::new());
        let mut status = Status::Success;
        for (text, number) in lines(&text).zip(1..) {
            // A blank line stays blank, so that each line of the output answers the same line of the input.
            if !text.trim_ascii().is_empty() {
                let line = parser.parse(text);
                let describe = |fault| describe(fault, path, number, text);
                if line.is_valid() {
                    line.write(&mut out);
                    warnings.extend(line.diagnostics.iter().map(|it| format!("warning: {}\n", describe(it))));
                } else {
                    let errors: Vec<_> = line.diagnostics.iter().filter(|it| it.is_error()).map(describe).collect();
                    out.extend_from_slice(format!("error: {}", errors.join("; ")).as_bytes());
                    status = Status::Errors;
                }
            }
            out.push(b'\n');
        }
        warn(&warnings);
        print(&out)?;
        Ok(status)
    }
}

fn read_standard_input() -> io::Result<Vec<u8>> {
    let mut text = Vec::new();
    io::stdin().read_to_end(&mut text).map(|_| text)
}

fn describe(fault: &Diagnostic<TextRange>, path: &Path, line: usize, text: &[u8]) -> String {
    let before = text.get(..fault.location.start().into()).unwrap_or(text);
    let column = String::from_utf8_lossy(before).trim_start_matches('\u{feff}').chars().count() + 1;
    let help = fault.help.as_ref().map(|help| format!(" ({help})")).unwrap_or_default();
    format!("{}:{line}:{column}: {}{help} [{}]", path.display(), fault.message, fault.code.name)
}
