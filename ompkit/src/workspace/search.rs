//! Finds the sources in a folder.

use std::env;
use std::path::{Path, PathBuf};

use glob::{MatchOptions, Pattern};
use walkdir::{DirEntry, WalkDir};

use crate::{Error, SourceKind};

/// The files and folders that a project leaves out. As in `.gitignore`, a pattern with no `/` matches at any depth.
#[derive(Clone, Debug, Default)]
pub(super) struct Excludes {
    root: PathBuf,
    patterns: Vec<Pattern>,
}

impl Excludes {
    pub fn new(root: &Path, patterns: &[String]) -> Result<Self, String> {
        let compile = |pattern: &String| {
            let text = pattern.trim_end_matches('/');
            let text = match text.contains('/') {
                true => text.trim_start_matches("./").trim_start_matches('/').to_owned(),
                false => format!("**/{text}"),
            };
            Pattern::new(&text).map_err(|error| format!("the pattern `{pattern}`: {}", error.msg))
        };
        Ok(Self { root: root.into(), patterns: patterns.iter().map(compile).collect::<Result<_, _>>()? })
    }

    pub fn has(&self, path: &Path) -> bool {
        if self.patterns.is_empty() {
            return false;
        }
        let (path, options) = (identity(path), MatchOptions { require_literal_separator: true, ..MatchOptions::new() });
        let mut parts = path.strip_prefix(&self.root).into_iter().flat_map(Path::ancestors);
        parts.any(|part| part != "" && self.patterns.iter().any(|it| it.matches_path_with(part, options)))
    }
}

/// The C and Fortran sources below `folder`, by name.
pub(super) fn sources(folder: &Path, excludes: &Excludes) -> Vec<Result<PathBuf, Error>> {
    files(folder, excludes).into_iter().filter(|found| found.as_deref().map_or(true, is_source)).collect()
}

pub(super) fn is_source(path: &Path) -> bool {
    matches!(SourceKind::of(path, None), SourceKind::C | SourceKind::Fortran { .. })
}

/// The files below `folder`, by name.
pub(super) fn files(folder: &Path, excludes: &Excludes) -> Vec<Result<PathBuf, Error>> {
    // CMake keeps its test programs and preprocessed copies of the sources in `CMakeFiles`.
    let is_own = |entry: &DirEntry| {
        let name = entry.file_name().as_encoded_bytes();
        entry.depth() == 0 || !name.starts_with(b".") && name != b"CMakeFiles"
    };
    // A folder that is asked for by name is searched even if it is excluded.
    let is_named = excludes.has(folder);
    let entries = WalkDir::new(folder).sort_by_file_name().into_iter();
    let entries = entries.filter_entry(|entry| is_own(entry) && (is_named || !excludes.has(entry.path())));
    let found = entries.filter_map(|entry| match entry {
        Err(error) => Some(Err(Error::reading(error.path().unwrap_or(folder).to_owned())(error.into()))),
        Ok(entry) => {
            let path = entry.path().strip_prefix(".").unwrap_or(entry.path());
            (entry.file_type().is_file() || entry.path_is_symlink() && path.is_file()).then(|| Ok(path.into()))
        }
    });
    found.collect()
}

/// How many components two paths start with in common.
pub(crate) fn shared_depth(a: &Path, b: &Path) -> usize {
    a.components().zip(b.components()).take_while(|(a, b)| a == b).count()
}

/// An absolute path that is equal for two spellings of one file.
pub(crate) fn identity(path: &Path) -> PathBuf {
    let path = Path::new(".").join(path);
    path.canonicalize().or_else(|_| std::path::absolute(&path)).unwrap_or(path)
}

/// An absolute `path` as seen from the working folder, if it lies below it.
pub(super) fn shorten(path: &Path) -> PathBuf {
    let below = env::current_dir().ok().and_then(|folder| path.strip_prefix(folder).ok());
    below.map_or(path, |below| if below == "" { Path::new(".") } else { below }).into()
}
