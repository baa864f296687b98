//! Puts ompkit's headers, modules and support library where the host compiler finds them.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use ompkit::{Cache, Error, Support};

use super::Driver;

/// glibc offers its vector functions through `declare simd` if `_OPENMP` is defined, and by attribute if not.
const MATH_VECTOR: &str = "\
#pragma push_macro(\"_OPENMP\")
#undef _OPENMP
#include_next <bits/math-vector.h>
#pragma pop_macro(\"_OPENMP\")
";

const MODULES: [&str; 2] = ["omp_lib_kinds.mod", "omp_lib.mod"];

/// The folder for one runtime and device. Each file is checked against what it should hold whenever it is asked for.
pub(super) struct SupportFiles {
    support: Support,
    folder: PathBuf,
}

impl SupportFiles {
    /// Uses the cache, or the run's own folder if that cannot be written.
    pub fn new(driver: &Driver) -> Result<Self, Error> {
        let support = driver.flags().support;
        let place = |cache: &Cache| Self { support, folder: cache.entry("support", (Support::FINGERPRINT, support)) };
        match driver.toolchain.cache.as_ref().map(place).filter(Self::is_writable) {
            Some(files) => Ok(files),
            None => Ok(place(&Cache::new(driver.scratch.root()?))),
        }
    }

    fn is_writable(&self) -> bool {
        fs::create_dir_all(&self.folder).and_then(|()| tempfile::tempfile_in(&self.folder)).is_ok()
    }

    fn file(&self, name: &str, bytes: &[u8]) -> Result<PathBuf, Error> {
        let path = self.folder.join(name);
        Cache::ensure(&path, bytes).map(|()| path)
    }

    /// The file that `-print-file-name` asks for, if it is one of ompkit's.
    pub fn named(&self, name: &str) -> Result<Option<PathBuf>, Error> {
        match name {
            "omp.h" => self.c_headers().map(|folder| Some(folder.join(name))),
            "libompkit.a" => self.archive().map(Some),
            _ => Ok(None),
        }
    }

    pub fn holds(&self, path: &[u8]) -> bool {
        path.starts_with(self.folder.as_os_str().as_encoded_bytes())
    }

    pub fn archive(&self) -> Result<PathBuf, Error> {
        self.file("libompkit.a", self.support.archive())
    }

    pub fn c_headers(&self) -> Result<PathBuf, Error> {
        self.file("include/omp.h", self.support.omp_h().as_bytes())?;
        self.file("include/bits/math-vector.h", MATH_VECTOR.as_bytes())?;
        Ok(self.folder.join("include"))
    }

    /// The folder of `omp_lib.h` and of the modules as the host compiler writes them.
    pub fn fortran_modules(&self, driver: &Driver) -> Result<PathBuf, Error> {
        let folder = Cache::new(&self.folder).entry("fortran", driver.compiler().identity());
        Cache::ensure(&folder.join("omp_lib.h"), self.support.omp_lib_h().as_bytes())?;
        let contents = |folder: &Path| MODULES.map(|name| fs::read(folder.join(name)).unwrap_or_default());
        let record = folder.join("modules");
        if Cache::load(&record).is_none_or(|stored| stored != contents(&folder).concat()) {
            let built = self.compile_modules(driver)?;
            let modules = contents(&built);
            MODULES.iter().zip(&modules).try_for_each(|(name, bytes)| Cache::ensure(&folder.join(name), bytes))?;
            Cache::store(&record, &modules.concat())?;
        }
        Ok(folder)
    }

    fn compile_modules(&self, driver: &Driver) -> Result<PathBuf, Error> {
        let folder = driver.scratch.root()?.join("modules");
        let source = folder.join("omp_lib.f90");
        Cache::ensure(&source, self.support.omp_lib().as_bytes())?;
        let arguments = [OsStr::new("-fsyntax-only"), OsStr::new("-J"), folder.as_ref(), source.as_ref()];
        driver.compiler().ask(arguments, "").map(|_| folder)
    }
}
