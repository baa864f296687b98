//! Builds and runs a program with two compilers.

use std::ffi::OsStr;
use std::fs;
use std::process::{Command, Stdio};

use crate::Language;

/// Seconds after which a build or a run counts as hung.
const PATIENCE: &str = "60";

/// Why two builds of a program did not agree.
#[derive(Debug, thiserror::Error)]
pub enum Mismatch {
    /// A build or a run failed.
    #[error("`{command}` failed:\n{output}")]
    Failed {
        /// The command.
        command: String,
        /// What it printed.
        output: String,
    },
    /// The programs printed different lines.
    #[error("expected `{expected}`, but got `{found}`")]
    Differs {
        /// The first line of the reference's output that differs.
        expected: String,
        /// The candidate's line.
        found: String,
    },
    /// A file or process could not be made.
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

/// Checks that `source` prints the same when built by `candidate` as by `reference`. Each is a command with its flags.
pub fn compare(
    source: &str,
    language: Language,
    reference: &[impl AsRef<OsStr>],
    candidate: &[impl AsRef<OsStr>],
) -> Result<(), Mismatch> {
    let (expected, found) = (output(source, language, reference)?, output(source, language, candidate)?);
    let lines = |text: &str| text.lines().map(str::to_owned).chain(["the end".to_owned()]).collect::<Vec<_>>();
    match lines(&expected).into_iter().zip(lines(&found)).find(|(expected, found)| expected != found) {
        Some((expected, found)) => Err(Mismatch::Differs { expected, found }),
        None => Ok(()),
    }
}

/// What `source` prints when `compiler` builds it.
pub fn output(source: &str, language: Language, compiler: &[impl AsRef<OsStr>]) -> Result<String, Mismatch> {
    let folder = tempfile::tempdir()?;
    let name = if language == Language::C { "program.c" } else { "program.f90" };
    fs::write(folder.path().join(name), source)?;
    let run = |words: Vec<&OsStr>| {
        let mut command = Command::new("timeout");
        command.arg(PATIENCE).args(&words).current_dir(&folder).stdin(Stdio::null());
        // The programs ask for more threads than a small machine has cores.
        command.envs([("OMP_WAIT_POLICY", "passive"), ("KMP_BLOCKTIME", "0"), ("KMP_TEAMS_THREAD_LIMIT", "32")]);
        let result = command.output()?;
        let [stdout, stderr] = [result.stdout, result.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        match result.status.success() {
            true => Ok(stdout),
            false => Err(Mismatch::Failed {
                command: words.join(" ".as_ref()).display().to_string(),
                output: stdout + &stderr,
            }),
        }
    };
    run(compiler.iter().map(AsRef::as_ref).chain([name, "-o", "program"].map(OsStr::new)).collect())?;
    run(vec!["./program".as_ref()])
}
