//! Adds the runtime to a line that links.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use ompkit::{Argument, Error, Runtime};

use super::support::SupportFiles;
use super::{Driver, Mode, joined, mix, objects};

impl Driver<'_> {
    /// Completes `line`, which links the files among `arguments`.
    pub(super) fn with_runtime(&self, mut line: Vec<OsString>, arguments: &[Argument]) -> Result<Vec<OsString>, Error> {
        let flags = self.flags();
        if self.mode != Mode::Link || ["-r", "-nostdlib", "-nodefaultlibs"].iter().any(|name| flags.has(name)) {
            return Ok(line);
        }
        let objects = objects::read(arguments, &flags.paths("-L"));
        mix::refuse_wrong(&objects, flags.support)?;
        line.extend(mix::lock_aliases(&objects));
        if flags.has("-x") {
            line.extend(["-x".into(), "none".into()]);
        }
        line.push(SupportFiles::new(self)?.archive()?.into());
        line.extend(flags.support.link_arguments().iter().map(OsString::from));
        let is_static = flags.has("-static") || flags.has("-static-pie");
        match flags.support.runtime {
            Runtime::Gomp if is_static => line.push("-lgomp".into()),
            // In LLVM's library folder, `libgomp.so` is libomp under another name.
            Runtime::Gomp => line.push("-l:libgomp.so.1".into()),
            Runtime::Kmp if is_static => line.push("-lomp".into()),
            Runtime::Kmp => line.extend(self.libomp()),
            Runtime::Serial => {}
        }
        // Clang does not look in GCC's folder for `libatomic.so` on every system, but the library itself is installed.
        let atomic = if is_static { "-latomic" } else { "-l:libatomic.so.1" };
        line.extend(["-Wl,--push-state,--as-needed", atomic, "-Wl,--pop-state"].map(OsString::from));
        Ok(line)
    }

    /// Seeks libomp in the user's folders, then the host compiler's, then LLVM's.
    fn libomp(&self) -> Vec<OsString> {
        const NAMES: [&str; 2] = ["libomp.so", "libomp.so.5"];
        let within = |folder: &PathBuf| NAMES.iter().map(|name| folder.join(name)).find(|path| path.is_file());
        let ask = |name: &&str| {
            let output = self.compiler().ask([format!("-print-file-name={name}")], "").ok()?;
            Some(PathBuf::from(String::from_utf8(output.stdout).ok()?.trim_end())).filter(|path| path.is_absolute())
        };
        let llvm = || {
            let folders = fs::read_dir("/usr/lib").ok()?.flatten().map(|entry| entry.path());
            let version = |folder: &PathBuf| folder.to_str()?.strip_prefix("/usr/lib/llvm-")?.parse::<u32>().ok();
            folders.filter_map(|folder| Some((version(&folder)?, within(&folder.join("lib"))?))).max().map(|it| it.1)
        };
        let found =
            self.flags().paths("-L").iter().find_map(within).or_else(|| NAMES.iter().find_map(ask)).or_else(llvm);
        let Some(path) = found else { return vec!["-lomp".into()] };
        let folder = path.parent().and_then(|folder| folder.canonicalize().ok()).unwrap_or_default();
        let mut line = vec![path.into()];
        // The loader knows the system's own folders, which lie at most one level below these.
        let is_known =
            |folder: &Path| ["/usr/lib", "/usr/lib64", "/lib", "/lib64"].iter().any(|known| folder == *known);
        if !folder.ancestors().take(2).any(is_known) {
            line.push(joined(&["-Wl,-rpath,".as_ref(), folder.as_ref()]));
        }
        line
    }
}
