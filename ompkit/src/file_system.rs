//! The one way in which analysis reaches files.

use std::io::{self, Read, Write};
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, OnceLock, PoisonError, RwLock};
use std::{env, fs};

use rustc_hash::FxHashMap;

use crate::Error;

/// The size past which a file is not read.
const MAX_FILE_BYTES: u64 = 1 << 30;

/// Where a [`Project`](crate::Project) reads the files that it has no open buffer for.
pub trait FileSystem: Send + Sync + 'static {
    /// The bytes of a file.
    fn read(&self, path: &Path) -> io::Result<Arc<[u8]>>;

    /// A path that is equal for two spellings of one file. The default resolves `.` and `..` as text.
    fn identity(&self, path: &Path) -> PathBuf {
        normalize(path)
    }
}

/// The real file system.
#[derive(Debug, Default)]
pub struct Disk {
    working_folder: OnceLock<PathBuf>,
}

impl FileSystem for Disk {
    fn read(&self, path: &Path) -> io::Result<Arc<[u8]>> {
        let file = fs::File::open(path)?;
        let length = file.metadata()?.len();
        let mut bytes = Vec::new();
        if length <= MAX_FILE_BYTES {
            bytes.reserve_exact(length as usize + 1);
            file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
        }
        if length.max(bytes.len() as u64) > MAX_FILE_BYTES {
            let message = format!("it is larger than the limit of {MAX_FILE_BYTES} bytes");
            return Err(io::Error::new(io::ErrorKind::FileTooLarge, message));
        }
        Ok(bytes.into())
    }

    fn identity(&self, path: &Path) -> PathBuf {
        let path = self.working_folder.get_or_init(|| env::current_dir().unwrap_or_default()).join(path);
        if memchr::memmem::find(path.as_os_str().as_encoded_bytes(), b"..").is_none() {
            return path;
        }
        // After a symbolic link, `..` is not the folder that the text suggests.
        let real =
            path.parent().zip(path.file_name()).and_then(|(folder, name)| Some(folder.canonicalize().ok()?.join(name)));
        real.unwrap_or_else(|| normalize(&path))
    }
}

/// Files in memory. Clones share them.
///
/// ```
/// use ompkit::{FileSystem, Memory};
///
/// let files = Memory::default();
/// files.write("include/n.h", "#define N 4\n");
/// assert!(files.read("src/../include/n.h".as_ref()).is_ok());
/// ```
#[derive(Clone, Debug, Default)]
pub struct Memory(Arc<RwLock<FxHashMap<PathBuf, Arc<[u8]>>>>);

impl Memory {
    /// Creates or replaces a file. A project sees that after [`Project::refresh`](crate::Project::refresh).
    pub fn write(&self, path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) {
        self.0.write().unwrap_or_else(PoisonError::into_inner).insert(normalize(path.as_ref()), bytes.as_ref().into());
    }

    /// Deletes a file.
    pub fn remove(&self, path: impl AsRef<Path>) {
        self.0.write().unwrap_or_else(PoisonError::into_inner).remove(&normalize(path.as_ref()));
    }
}

impl FileSystem for Memory {
    fn read(&self, path: &Path) -> io::Result<Arc<[u8]>> {
        let files = self.0.read().unwrap_or_else(PoisonError::into_inner);
        files.get(&normalize(path)).cloned().ok_or_else(|| io::ErrorKind::NotFound.into())
    }
}

fn normalize(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if normal.file_name().is_some() => drop(normal.pop()),
            _ => normal.push(component),
        }
    }
    normal
}

/// Writes a file whole or not at all. It keeps an existing file's mode, and follows a symbolic link to it.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    let write = || {
        let old = fs::metadata(path).ok();
        if old.as_ref().is_some_and(|old| !old.is_file()) {
            return fs::write(path, bytes);
        }
        let target = if old.is_some() { path.canonicalize()? } else { std::path::absolute(path)? };
        let create = |path: &Path| fs::File::create_new(path);
        let mut file =
            tempfile::Builder::new().prefix(".ompkit").make_in(target.parent().unwrap_or(&target), create)?;
        file.as_file_mut().write_all(bytes)?;
        old.map_or(Ok(()), |old| file.as_file().set_permissions(old.permissions()))?;
        file.persist(target).map(drop).map_err(|failure| failure.error)
    };
    write().map_err(Error::writing(path))
}
