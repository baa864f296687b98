//! `compile_commands.json`.

use std::collections::BTreeMap;
use std::fs;
use std::ops::Bound::{Excluded, Unbounded};
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::layers;
use super::search::{identity, shared_depth};
use crate::position::BYTE_ORDER_MARK;
use crate::{Error, Flags, Language, SourceKind};

pub(super) const NAME: &str = "compile_commands.json";

/// How a build compiles each of its C and Fortran sources, keyed by the file's identity.
#[derive(Clone, Debug, Default)]
pub(super) struct Commands(BTreeMap<PathBuf, Vec<Command>>);

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Command {
    pub kind: SourceKind,
    pub flags: Flags,
}

#[derive(Deserialize)]
struct Entry {
    directory: PathBuf,
    file: PathBuf,
    arguments: Option<Vec<String>>,
    command: Option<String>,
}

impl Commands {
    /// Reads the database at `path`, or the one in that folder.
    pub fn read(path: &Path) -> Result<Self, Error> {
        let path = &if path.is_dir() { path.join(NAME) } else { path.into() };
        let bytes = fs::read(path).map_err(Error::reading(path))?;
        let text = String::from_utf8_lossy(bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&bytes));
        let entries: Vec<Entry> = serde_json::from_str(&text).map_err(Error::malformed(path))?;
        let mut commands = Self::default();
        for entry in entries {
            let folder = path.parent().unwrap_or(path).join(&entry.directory);
            let file = identity(&folder.join(&entry.file));
            let command = entry.command(&folder).map_err(Error::malformed(path))?;
            if command.kind.language().is_some() {
                let known = commands.0.entry(file).or_default();
                known.extend((!known.contains(&command)).then_some(command));
            }
        }
        Ok(commands)
    }

    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.0.keys().map(PathBuf::as_path)
    }

    /// The different ways in which the build compiles `path`.
    pub fn of(&self, path: &Path) -> &[Command] {
        if self.0.is_empty() { &[] } else { self.0.get(&identity(path)).map_or(&[], Vec::as_slice) }
    }

    /// The command of the source nearest to `path`, for a file that the build does not compile.
    pub fn nearest(&self, path: &Path, language: Language) -> Option<&Command> {
        let path = (!self.0.is_empty()).then(|| identity(path))?;
        let fits = |(_, commands): &(_, &Vec<Command>)| commands.iter().all(|it| it.kind.language() == Some(language));
        let before = self.0.range::<Path, _>((Unbounded, Excluded(&*path))).rfind(fits);
        let after = self.0.range::<Path, _>((Excluded(&*path), Unbounded)).find(fits);
        before.into_iter().chain(after).max_by_key(|neighbour| shared_depth(neighbour.0, &path))?.1.first()
    }
}

impl Entry {
    fn command(self, folder: &Path) -> Result<Command, String> {
        let words = self.arguments.or_else(|| shlex::split(self.command.as_deref()?));
        let file = self.file.display();
        let words = words.ok_or_else(|| format!("{file} has neither `arguments` nor a well-quoted `command`"))?;
        let words = words.into_iter().skip(1).map(|word| match word.strip_prefix('@') {
            Some(name) => format!("@{}", folder.join(name).display()),
            None => word,
        });
        let flags = Flags::parse(words).map_err(|error| format!("the command for {file}: {error}"))?;
        Ok(Command { kind: flags.kind_of(&self.file), flags: layers::from_file(flags, folder) })
    }
}
