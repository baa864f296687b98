//! How the preprocessor reaches files.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use omp_ir::FileId;
use rustc_hash::FxHashMap;

use crate::{Lexed, lex, lex_traditional};

/// Supplies included files.
pub trait Files {
    /// The file at `path`, if there is one. Two spellings of one path should give one [`FileId`].
    ///
    /// It must come from [`lex`] for C and from [`lex_traditional`] for Fortran.
    fn open(&self, path: &Path) -> Option<Source>;

    /// Called now and then during long work, so that the caller can cancel it by unwinding.
    fn poll(&self) {}
}

/// An open file. It is cheap to clone.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Source {
    /// Its number.
    pub id: FileId,
    /// Its path, which `__FILE__` yields and beside which quoted includes are sought.
    pub path: Arc<Path>,
    /// Its text.
    pub lexed: Lexed,
}

/// Files held in memory.
#[derive(Clone, Debug, Default)]
pub struct MemoryFiles(FxHashMap<PathBuf, Source>);

impl MemoryFiles {
    /// Adds or replaces a C file.
    pub fn add(&mut self, path: impl AsRef<Path>, text: impl AsRef<[u8]>) -> Source {
        self.insert(path.as_ref(), lex(text.as_ref().into()))
    }

    /// Adds or replaces a Fortran file.
    pub fn add_traditional(&mut self, path: impl AsRef<Path>, text: impl AsRef<[u8]>) -> Source {
        self.insert(path.as_ref(), lex_traditional(text.as_ref().into()))
    }

    fn insert(&mut self, path: &Path, lexed: Lexed) -> Source {
        let id = self.0.get(path).map_or(FileId(self.0.len() as u32), |old| old.id);
        let source = Source { id, path: path.into(), lexed };
        self.0.insert(path.into(), source.clone());
        source
    }
}

impl Files for MemoryFiles {
    fn open(&self, path: &Path) -> Option<Source> {
        self.0.get(path).cloned()
    }
}
