//! `ompkit.toml`.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::{Error, Flags};

/// The contents of `ompkit.toml`. Its paths start from the folder that holds it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Manifest {
    /// Folders of headers and modules.
    pub include: Vec<String>,
    /// Macros that every configuration has, as `NAME` or `NAME=VALUE`.
    pub defines: Vec<String>,
    /// Other options, as GCC spells them.
    pub flags: Vec<String>,
    /// The version of OpenMP to hold sources to.
    pub openmp_version: Option<String>,
    /// Patterns for the files and folders that a search leaves out.
    pub exclude: Vec<String>,
    /// The compilation database, or its folder.
    pub compile_commands: Option<PathBuf>,
    /// Named sets of defines, each a configuration of the whole project.
    pub sets: BTreeMap<String, Vec<String>>,
    /// The codes that are not reported.
    pub allow: Vec<String>,
    /// The codes that are reported as errors.
    pub deny: Vec<String>,
}

impl Manifest {
    /// The file's name.
    pub const NAME: &str = "ompkit.toml";

    /// Reads the file at `path`.
    pub fn read(path: &Path) -> Result<Self, Error> {
        let bytes = fs::read(path).map_err(Error::reading(path))?;
        toml::from_str(&String::from_utf8_lossy(&bytes)).map_err(Error::malformed(path))
    }

    /// Its options as a command line.
    pub(super) fn command_line(&self) -> Result<Flags, Error> {
        let includes = self.include.iter().flat_map(|folder| ["-I".to_owned(), folder.clone()]);
        let version = self.openmp_version.iter().map(|version| format!("--openmp-version={version}"));
        Flags::parse(includes.chain(definitions(&self.defines)).chain(version).chain(self.flags.iter().cloned()))
    }

    /// The name and options of each configuration, `default` first. Without sets there is one, with no name.
    pub(super) fn configurations(&self) -> Result<Vec<(String, Flags)>, Error> {
        let mut sets: Vec<_> = self.sets.iter().collect();
        sets.sort_by_key(|set| set.0 != "default");
        if sets.is_empty() {
            return Ok(vec![Default::default()]);
        }
        sets.into_iter().map(|(name, defines)| Ok((name.clone(), Flags::parse(definitions(defines))?))).collect()
    }
}

fn definitions(defines: &[String]) -> impl Iterator<Item = String> {
    defines.iter().flat_map(|define| ["-D".to_owned(), define.strip_prefix("-D").unwrap_or(define).to_owned()])
}
