//! C++ and Objective-C: passed through, unless a directive would be silently ignored.

use std::process::Stdio;

use ompkit::{Error, Role};

use super::source::Source;
use super::{Driver, Mode};
use crate::Status;
use crate::session::warn;

impl Driver<'_> {
    pub(super) fn refuse_foreign_openmp(&self, source: Source) -> Result<Result<Source, Status>, Error> {
        if self.mode == Mode::Preprocess {
            return Ok(Ok(source));
        }
        if source.path == *"-" {
            return Err(Error::Usage("only C and Fortran can be compiled from standard input".into()));
        }
        let mut command = self.compiler().command();
        let relevant = |role| matches!(role, Role::Preprocessor | Role::General | Role::Language);
        command.args(&source.before).args(self.flags().words(relevant)).arg("-E").arg(&source.path);
        // If preprocessing fails, so will compilation, which says why.
        let output = command.stderr(Stdio::null()).output().map_err(|error| self.compiler().not_started(error))?;
        let Some((file, line)) = first_directive(&String::from_utf8_lossy(&output.stdout)) else {
            return Ok(Ok(source));
        };
        warn(&format!(
            "{file}:{line}:1: error: ompkit lowers OpenMP in C and Fortran only; \
             compile {} with the host compiler and its own OpenMP support\n",
            source.path.display()
        ));
        Ok(Err(Status::Errors))
    }
}

/// The place of the first directive outside system headers in preprocessed text.
fn first_directive(text: &str) -> Option<(String, usize)> {
    let (mut file, mut number, mut system) = ("", 0, false);
    for line in text.lines().map(str::trim_start) {
        let marker = line.strip_prefix("# ").and_then(|rest| rest.split_once(" \""));
        if let Some((first, (name, flags))) = marker.and_then(|it| Some((it.0.parse().ok()?, it.1.rsplit_once('"')?))) {
            (file, number, system) = (name, first, flags.contains('3'));
            continue;
        }
        let is_pragma = line.strip_prefix("#pragma").is_some_and(|rest| rest.split_whitespace().next() == Some("omp"));
        if !system && (is_pragma || line.contains("omp::directive") || line.contains("omp::sequence")) {
            return Some((file.into(), number));
        }
        number += 1;
    }
    None
}
