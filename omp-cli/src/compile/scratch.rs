//! The temporary folder of one run, which is removed even if the run is interrupted.

use std::cell::OnceCell;
use std::ffi::OsString;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};
use std::{env, fs};

use ompkit::{Error, Flags};
use signal_hook::consts::{SIGINT, SIGTERM};
use tempfile::TempDir;

/// A command line longer than this goes to the host compiler in a response file.
const LONGEST_LINE: usize = 100_000;

pub(super) struct Scratch {
    name: String,
    root: OnceCell<TempDir>,
}

/// While a folder exists, a signal is only noted. The host compiler gets it too and ends, and then the folder goes.
struct Signals {
    received: Arc<AtomicUsize>,
    immediate: Arc<AtomicBool>,
}

static SIGNALS: LazyLock<Signals> = LazyLock::new(|| {
    let signals = Signals { received: Arc::default(), immediate: Arc::default() };
    for signal in [SIGINT, SIGTERM] {
        // Without the handlers, an interrupted run leaves its folder behind, and no more.
        _ = signal_hook::flag::register_conditional_default(signal, signals.immediate.clone());
        _ = signal_hook::flag::register_usize(signal, signals.received.clone(), signal as usize);
    }
    signals
});

impl Scratch {
    /// The folder's name follows from the command line, so that a rerun looks the same to ccache.
    pub fn new(flags: &Flags) -> Self {
        let mut hasher = DefaultHasher::new();
        (env::current_dir().ok(), flags.words(|_| true).collect::<Vec<_>>()).hash(&mut hasher);
        Self { name: format!("ompkit-{:016x}", hasher.finish()), root: OnceCell::new() }
    }

    pub fn root(&self) -> Result<&Path, Error> {
        if let Some(root) = self.root.get() {
            return Ok(root.path());
        }
        SIGNALS.immediate.store(false, Ordering::SeqCst);
        let mut builder = tempfile::Builder::new();
        builder.prefix(&self.name).permissions(fs::Permissions::from_mode(0o700));
        let root = builder.rand_bytes(0).tempdir().or_else(|_| builder.rand_bytes(8).tempdir());
        let root = root.map_err(Error::writing(env::temp_dir()))?;
        Ok(self.root.get_or_init(|| root).path())
    }

    /// A folder for the files of one source.
    pub fn folder(&self, number: usize) -> Result<PathBuf, Error> {
        let folder = self.root()?.join(number.to_string());
        fs::create_dir_all(&folder).map_err(Error::writing(&folder))?;
        Ok(folder)
    }

    /// `line`, or a response file that holds it.
    pub fn shorten(&self, line: Vec<OsString>) -> Result<Vec<OsString>, Error> {
        if line.iter().map(|word| word.len() + 1).sum::<usize>() <= LONGEST_LINE {
            return Ok(line);
        }
        let text = line.iter().map(|word| super::quoted(word)).collect::<Vec<_>>().join(&b'\n');
        let path = self.root()?.join("arguments");
        fs::write(&path, text).map_err(Error::writing(&path))?;
        Ok(vec![super::joined(&["@".as_ref(), path.as_ref()])])
    }

    pub fn interrupted(&self) -> bool {
        self.root.get().is_some() && SIGNALS.received.load(Ordering::SeqCst) != 0
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        if self.root.take().is_some() {
            SIGNALS.immediate.store(true, Ordering::SeqCst);
            if let signal @ 1.. = SIGNALS.received.load(Ordering::SeqCst) {
                _ = signal_hook::low_level::emulate_default_handler(signal as i32);
            }
        }
    }
}
