//! What compiling Fortran needs beyond C: options for lowered text, and care of the module folder.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use ompkit::{Argument, CompilerKind, Error, Language};

use super::Driver;
use super::source::Source;

/// The length of `ompk_` and the hash that the names of a file's generated modules start with.
const STEM_BYTES: usize = 21;

impl Driver<'_> {
    /// Adapts `line` to lowered Fortran, and returns a guard to hold while the host compiler runs.
    pub(super) fn adapt_to_lowered(
        &mut self,
        source: &mut Source,
        line: &mut Vec<Argument>,
    ) -> Result<Option<Sweeper>, Error> {
        // The text is already preprocessed, and its generated parts use extensions.
        line.retain(|argument| match argument.name {
            "-D" | "-U" | "-fpreprocessed" | "-pedantic" => false,
            "-W" => argument.value != "pedantic",
            "-std=" => !argument.value.as_encoded_bytes().starts_with(b"f"),
            _ => true,
        });
        // gfortran writes dependency rules only when it preprocesses.
        if !self.flags().has("-MD") && !self.flags().has("-MMD") {
            source.after.push("-nocpp".into());
        }
        // Flang's modules refer to those that they use, so the generated ones must stay.
        let is_gfortran = self.kind(Language::Fortran)? == CompilerKind::Gcc;
        let folder = self.flags().values("-J").next_back().map_or(Path::new("."), Path::new);
        let text = source.copy.as_ref().and_then(|copy| fs::read(copy).ok()).unwrap_or_default();
        Ok(is_gfortran.then(|| Sweeper::new(folder, text.windows(STEM_BYTES).find(|it| is_stem(it)))).flatten())
    }

    /// Stores what ompkit knows of each module beside the `.mod` file that the host compiler wrote.
    pub(super) fn write_summaries(&self, source: &Source) -> Result<(), Error> {
        let summaries = source.unit.map(|unit| self.session.project.module_summaries(unit));
        summaries.iter().flatten().try_for_each(|(path, bytes)| ompkit::Cache::ensure(path, bytes))
    }
}

/// Removes the `.mod` files of generated modules, which only the file that defines them reads.
///
/// Compilations of equal text share such files, so each holds a shared lock on the folder and the last to end sweeps.
pub(super) struct Sweeper {
    folder: PathBuf,
    lock: File,
    /// Makes compilations of equal text take turns, since gfortran writes each `.mod` through one temporary name.
    _turn: Option<File>,
}

impl Sweeper {
    fn new(folder: &Path, stem: Option<&[u8]>) -> Option<Self> {
        let lock = File::open(folder).ok()?;
        lock.try_lock_shared().or_else(|_| wait_for_sweep(&lock)).ok()?;
        let turn = stem.and_then(|stem| File::create(folder.join(format!("{}.lock", stem.escape_ascii()))).ok());
        Some(Self { folder: folder.into(), lock, _turn: turn.filter(|turn| turn.lock().is_ok()) })
    }
}

/// A sweep is short. A lock that is held for long is another program's, such as `flock . make`, and keeps sweeps away.
fn wait_for_sweep(lock: &File) -> Result<(), fs::TryLockError> {
    for _ in 0..50 {
        std::thread::sleep(std::time::Duration::from_millis(2));
        if lock.try_lock_shared().is_ok() {
            break;
        }
    }
    lock.try_lock_shared()
}

impl Drop for Sweeper {
    fn drop(&mut self) {
        if self.lock.unlock().is_err() || self.lock.try_lock().is_err() {
            return;
        }
        for entry in fs::read_dir(&self.folder).into_iter().flatten().flatten() {
            if is_generated_module(entry.file_name().as_encoded_bytes()) {
                _ = fs::remove_file(entry.path());
            }
        }
    }
}

/// Whether a file's name is that of a module which lowering made, or of its lock.
pub(super) fn is_generated_module(name: &[u8]) -> bool {
    name.get(..STEM_BYTES).is_some_and(is_stem) && (name.ends_with(b".mod") || name.ends_with(b".lock"))
}

fn is_stem(text: &[u8]) -> bool {
    text.strip_prefix(b"ompk_").is_some_and(|hash| hash.iter().all(u8::is_ascii_hexdigit))
}
