//! A folder of results that are slow to get from the host compiler. Losing or damaging it changes no result.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::{Error, write_atomically};

/// A cache folder.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cache(PathBuf);

impl Cache {
    /// The cache in `folder`, which is created when it is first written.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self(folder.into())
    }

    /// `OMPKIT_CACHE_DIR`, or `ompkit` in the user's cache folder.
    pub fn from_environment() -> Option<Self> {
        let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        let user = || variable("XDG_CACHE_HOME").or_else(|| Some(variable("HOME")?.join(".cache")));
        std::path::absolute(variable("OMPKIT_CACHE_DIR").or_else(|| Some(user()?.join("ompkit")))?).ok().map(Self)
    }

    /// The path for whatever `key` identifies.
    pub fn entry(&self, kind: &str, key: impl Hash) -> PathBuf {
        let mut hasher = DefaultHasher::new();
        (env!("CARGO_PKG_VERSION"), key).hash(&mut hasher);
        self.0.join(format!("{kind}-{:016x}", hasher.finish()))
    }

    /// Makes the file at `path` hold `bytes`, and leaves it alone if it does.
    pub fn ensure(path: &Path, bytes: &[u8]) -> Result<(), Error> {
        if fs::read(path).is_ok_and(|old| old == bytes) {
            return Ok(());
        }
        path.parent().map_or(Ok(()), fs::create_dir_all).map_err(Error::writing(path))?;
        write_atomically(path, bytes)
    }

    /// What [`Self::store`] wrote at `path`, if it is intact.
    pub fn load(path: &Path) -> Option<Vec<u8>> {
        let mut bytes = fs::read(path).ok()?;
        let sum = bytes.split_off(bytes.len().checked_sub(size_of::<u64>())?);
        (sum == checksum(&bytes)).then_some(bytes)
    }

    /// Writes `bytes` with a checksum.
    pub fn store(path: &Path, bytes: &[u8]) -> Result<(), Error> {
        Self::ensure(path, &[bytes, &checksum(bytes)].concat())
    }
}

fn checksum(bytes: &[u8]) -> [u8; 8] {
    let mut hasher = rustc_hash::FxHasher::default();
    hasher.write(bytes);
    hasher.finish().to_le_bytes()
}
