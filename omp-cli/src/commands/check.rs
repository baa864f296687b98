//! `ompkit check`.

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use ompkit::{Error, Project, SourceKind, Style, Toolchain, Unit};
use rayon::prelude::*;
use walkdir::WalkDir;

use crate::session::{fail, print, wants_color};
use crate::{Session, Status};

#[derive(Args)]
pub(crate) struct Check {
    /// Sources, and folders to search for sources
    #[arg(default_value = ".")]
    paths: Vec<PathBuf>,
    /// How to print diagnostics
    #[arg(long, default_value = "human")]
    format: Format,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    /// With source lines and labels
    Human,
    /// One line each
    Short,
}

impl Check {
    pub fn run(self, session: &mut Session) -> Result<Status, Error> {
        let (mut toolchain, mut failure) = (Toolchain::from_environment()?, None);
        for source in self.paths.iter().flat_map(|path| sources(path)) {
            if let Err(error) = source.and_then(|path| add(session, &mut toolchain, &path)) {
                failure = Some(fail(&error));
            }
        }
        let project = &mut session.project;
        for (unit, _) in
            each_unit(project, |project, unit| project.guesses(unit).is_empty()).into_iter().filter(|it| !it.1)
        {
            toolchain.settle(project, unit, &session.flags);
        }
        // A header's faults are found once for each unit that includes it.
        let mut seen = HashSet::new();
        let all = each_unit(project, Project::check).into_iter().flat_map(|it| it.1);
        let diagnostics: Vec<_> = all.filter(|diagnostic| seen.insert(diagnostic.clone())).collect();
        let style = match self.format {
            Format::Human => Style::Human { color: wants_color(&io::stdout()) },
            Format::Short => Style::Short,
        };
        print(project.render(&diagnostics, style).as_bytes())?;
        Ok(failure.unwrap_or(Status::of(&diagnostics)))
    }
}

/// `path` itself, or the C and Fortran sources below it outside hidden folders.
fn sources(path: &Path) -> Vec<Result<PathBuf, Error>> {
    if !path.is_dir() {
        return vec![Ok(path.into())];
    }
    let is_visible =
        |entry: &walkdir::DirEntry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".");
    let entries = WalkDir::new(path).sort_by_file_name().into_iter().filter_entry(is_visible);
    let found = entries.filter_map(|entry| match entry {
        Err(error) => Some(Err(Error::reading(error.path().unwrap_or(path).to_owned())(error.into()))),
        Ok(entry) => {
            let is_source = matches!(SourceKind::of(entry.path(), None), SourceKind::C | SourceKind::Fortran { .. });
            let path = entry.path().strip_prefix(".").unwrap_or(entry.path());
            (is_source && path.is_file()).then(|| Ok(path.into()))
        }
    });
    found.collect()
}

fn add(session: &mut Session, toolchain: &mut Toolchain, path: &Path) -> Result<Unit, Error> {
    let kind = session.flags.kind_of(path);
    let language = kind.language().ok_or_else(|| match path.metadata() {
        Err(error) if path != "-" => Error::reading(path)(error),
        _ => Error::Language(path.into()),
    })?;
    let path = session.source_path(path)?;
    session.project.add(path, language, &toolchain.config(kind, &session.flags))
}

/// Asks `question` of every unit, on every core if there are several units.
fn each_unit<T: Send>(project: &Project, question: impl Fn(&Project, Unit) -> T + Sync) -> Vec<(Unit, T)> {
    match project.units() {
        &[unit] => vec![(unit, question(project, unit))],
        units => units.par_iter().map_with(project.clone(), |project, &unit| (unit, question(project, unit))).collect(),
    }
}
