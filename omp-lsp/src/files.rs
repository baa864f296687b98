//! The disk, with a memory of what was read from it.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::SystemTime;

use ompkit::{Disk, FileSystem};
use rustc_hash::FxHashMap;

/// Clones share their memory.
#[derive(Clone, Default)]
pub(crate) struct Files {
    disk: Arc<Disk>,
    stamps: Arc<Mutex<FxHashMap<PathBuf, Stamp>>>,
}

/// A file's time and length, if it exists.
type Stamp = Option<(SystemTime, u64)>;

fn stamp(path: &Path) -> Stamp {
    let metadata = path.metadata().ok()?;
    Some((metadata.modified().ok()?, metadata.len()))
}

impl Files {
    /// Has [`Self::changed`] look at a file or folder from now on.
    pub fn watch(&self, path: &Path) {
        let mut stamps = self.stamps.lock().unwrap_or_else(PoisonError::into_inner);
        if !stamps.contains_key(path) {
            stamps.insert(path.into(), stamp(path));
        }
    }

    /// Whether the file at `path` was read or sought, under any name.
    pub fn has_read(&self, path: &Path) -> bool {
        let stamps = self.stamps.lock().unwrap_or_else(PoisonError::into_inner);
        let mut namesakes = stamps.keys().filter(|other| other.file_name() == path.file_name());
        namesakes.any(|other| self.identity(other) == self.identity(path))
    }

    /// What was created, changed or deleted since the last call.
    pub fn changed(&self) -> Vec<PathBuf> {
        let mut stamps = self.stamps.lock().unwrap_or_else(PoisonError::into_inner);
        let changed =
            stamps.iter_mut().filter_map(|(path, old)| (std::mem::replace(old, stamp(path)) != *old).then_some(path));
        changed.cloned().collect()
    }
}

impl FileSystem for Files {
    fn read(&self, path: &Path) -> io::Result<Arc<[u8]>> {
        self.watch(path);
        self.disk.read(path)
    }

    /// The editor and the build may reach one file through different links.
    fn identity(&self, path: &Path) -> PathBuf {
        let path = self.disk.identity(path);
        let in_folder = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
        path.canonicalize().ok().or_else(in_folder).unwrap_or(path)
    }
}
