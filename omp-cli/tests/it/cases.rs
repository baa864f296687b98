//! Builds and runs each program under `tests/cases`. It passes if it exits with zero.
//!
//! A program that holds the words `error here` must instead be refused at most two lines from them. The first line
//! may hold settings, each a list that runs to a `;` or to the end of the comment:
//!
//! | Setting | Default |
//! |---|---|
//! | `env: NAME=value`, one variable each time | |
//! | `flags: -O0 -Wall` | `-O2` |
//! | `runtimes: gomp kmp serial` | `OMPKIT_TEST_RUNTIMES`, or `gomp` |
//! | `devices: host emulated` | `emulated` in a folder named `device`, both in `target`, otherwise `host` |

use std::path::Path;
use std::{env, fs};

use libtest_mimic::{Failed, Trial};
use ompkit::SourceKind;
use walkdir::WalkDir;

use crate::sandbox::{Outcome, Sandbox};

pub fn trials() -> Vec<Trial> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests");
    let paths = WalkDir::new(root.join("cases")).sort_by_file_name().into_iter().flatten().map(|it| it.into_path());
    let trial = |path: std::path::PathBuf| {
        let command = match SourceKind::of(&path, None) {
            SourceKind::C => "cc",
            SourceKind::Fortran { .. } => "fc",
            _ => return None,
        };
        Some(Trial::test(path.strip_prefix(&root).ok()?.display().to_string(), move || run(&path, command)))
    };
    paths.filter_map(trial).collect()
}

fn run(path: &Path, command: &str) -> Result<(), Failed> {
    let text = String::from_utf8_lossy(&fs::read(path)?).into_owned();
    let first = text.lines().next().unwrap_or_default();
    let setting = |name: &str| Some(first.split_once(name)?.1.split(';').next()?.trim().trim_end_matches("*/"));
    let source = shlex::try_quote(path.to_str().unwrap_or_default())?;
    let compile = format!("ompkit {command} {} {source}", setting("flags:").unwrap_or("-O2"));
    let sandbox = Sandbox::new(&[]);
    if let Some(index) = text.lines().position(|line| line.contains("error here")) {
        return refused(&sandbox.try_run(&format!("{compile} -c")), path, index + 1);
    }
    let variables: Vec<_> = first.split("env: ").skip(1).filter_map(|rest| rest.split([' ', ';']).next()).collect();
    let usual_runtimes = env::var("OMPKIT_TEST_RUNTIMES").unwrap_or("gomp".into());
    let usual_device = match path.parent().and_then(Path::file_name).and_then(|folder| folder.to_str()) {
        Some("device") => "emulated",
        Some("target") => "host emulated",
        _ => "host",
    };
    for runtime in setting("runtimes:").unwrap_or(&usual_runtimes).split([' ', ',']).filter(|it| !it.is_empty()) {
        for device in setting("devices:").unwrap_or(usual_device).split([' ', ',']).filter(|it| !it.is_empty()) {
            let build = format!("{compile} --runtime={runtime} --device={device} -o program -lm");
            let script = format!("{build}; {} timeout 30 ./program", variables.join(" "));
            let Outcome { code, stdout, stderr } = sandbox.try_run(&script);
            if code != Some(0) {
                return Err(format!("{script}\nended with {code:?}\n{stdout}{stderr}").into());
            }
        }
    }
    Ok(())
}

fn refused(outcome: &Outcome, path: &Path, line: usize) -> Result<(), Failed> {
    let is_named = |line: usize| outcome.stderr.contains(&format!("{}:{line}:", path.display()));
    if outcome.code == Some(1) && (line.saturating_sub(2)..=line + 2).any(is_named) {
        return Ok(());
    }
    Err(format!("expected a refusal near line {line}, but got {:?}\n{}", outcome.code, outcome.stderr).into())
}
