//! Builds and runs each program under `tests/cases`. It passes if it exits with zero.
//!
//! A program that holds the words `error here` must instead be refused at most two lines from them. The first line
//! may hold settings, each a list that runs to a `;` or to the end of the comment:
//!
//! | Setting | Default |
//! |---|---|
//! | `env: NAME=value`, one variable each time | |
//! | `flags: -O0 -Wall` | `-O2` |
//! | `runtimes: gomp kmp serial` | `gomp kmp` |
//! | `devices: host emulated` | `emulated` in a folder named `device`, both in `target`, otherwise `host` |
//!
//! A program in a folder named `tasks` also runs under AddressSanitizer and its leak check.

use std::fs;
use std::path::{Path, PathBuf};

use libtest_mimic::{Failed, Trial};
use ompkit::{Language, SourceKind};
use walkdir::WalkDir;

use crate::sandbox::{Outcome, Sandbox};

/// One program.
pub struct Case {
    pub path: PathBuf,
    pub language: Language,
    text: String,
}

pub fn trials() -> Vec<Trial> {
    let trial = |case: Case| {
        let name = case.path.strip_prefix(root()).unwrap().display().to_string();
        Trial::test(name, move || case.run())
    };
    all().map(trial).collect()
}

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests")
}

pub fn all() -> impl Iterator<Item = Case> {
    WalkDir::new(root().join("cases")).sort_by_file_name().into_iter().flatten().filter_map(|entry| {
        let language = match SourceKind::of(entry.path(), None) {
            SourceKind::C => Language::C,
            SourceKind::Fortran { .. } => Language::Fortran,
            _ => return None,
        };
        let text = String::from_utf8_lossy(&fs::read(entry.path()).unwrap()).into_owned();
        Some(Case { path: entry.into_path(), language, text })
    })
}

impl Case {
    fn first_line(&self) -> &str {
        self.text.lines().next().unwrap_or_default()
    }

    fn setting(&self, name: &str) -> Option<&str> {
        Some(self.first_line().split_once(name)?.1.split(';').next()?.trim().trim_end_matches("*/"))
    }

    fn is_in(&self, folder: &str) -> bool {
        self.path.parent().is_some_and(|parent| parent.ends_with(folder))
    }

    /// The line that must be refused, if the program is invalid.
    pub fn faulty_line(&self) -> Option<usize> {
        Some(self.text.lines().position(|line| line.contains("error here"))? + 1)
    }

    pub fn runtimes(&self) -> Vec<&str> {
        words(self.setting("runtimes:").unwrap_or("gomp kmp"))
    }

    fn run(&self) -> Result<(), Failed> {
        let command = if self.language == Language::C { "cc" } else { "fc" };
        let source = shlex::try_quote(self.path.to_str().unwrap_or_default())?;
        let compile = format!("ompkit {command} {} {source}", self.setting("flags:").unwrap_or("-O2"));
        let sandbox = Sandbox::new(&[]);
        if let Some(line) = self.faulty_line() {
            return refused(&sandbox.try_run(&format!("{compile} -c")), &self.path, line);
        }
        let variables = self.first_line().split("env: ").skip(1).filter_map(|rest| rest.split([' ', ';']).next());
        let variables: Vec<_> = ["KMP_TEAMS_THREAD_LIMIT=32"].into_iter().chain(variables).collect();
        let usual = [("device", "emulated"), ("target", "host emulated")].into_iter().find(|it| self.is_in(it.0));
        let devices = words(self.setting("devices:").unwrap_or(usual.map_or("host", |it| it.1)));
        let builds = self
            .runtimes()
            .into_iter()
            .flat_map(|runtime| devices.iter().map(move |device| format!("--runtime={runtime} --device={device}")));
        for options in builds.chain(self.is_in("tasks").then(|| "-fsanitize=address".to_owned())) {
            let script = format!("{compile} {options} -o program -lm; {} timeout 30 ./program", variables.join(" "));
            let Outcome { code, stdout, stderr } = sandbox.try_run(&script);
            if code != Some(0) {
                return Err(format!("{script}\nended with {code:?}\n{stdout}{stderr}").into());
            }
        }
        Ok(())
    }
}

fn words(list: &str) -> Vec<&str> {
    list.split([' ', ',']).filter(|word| !word.is_empty()).collect()
}

fn refused(outcome: &Outcome, path: &Path, line: usize) -> Result<(), Failed> {
    let is_named = |line: usize| outcome.stderr.contains(&format!("{}:{line}:", path.display()));
    if outcome.code == Some(1) && (line.saturating_sub(2)..=line + 2).any(is_named) {
        return Ok(());
    }
    Err(format!("expected a refusal near line {line}, but got {:?}\n{}", outcome.code, outcome.stderr).into())
}
