//! The headers against each runtime's real library.

use std::fs;
use std::path::Path;
use std::process::Command;

use omp_runtime::{Device, Runtime, Support};
use tempfile::TempDir;

/// A folder with the support files, in which commands run.
struct Workshop {
    folder: TempDir,
    support: Support,
}

impl Workshop {
    fn new(runtime: Runtime, device: Device) -> Self {
        let (folder, support) = (TempDir::new().unwrap(), Support { runtime, device });
        fs::write(folder.path().join("omp.h"), support.omp_h()).unwrap();
        fs::write(folder.path().join("omp_lib.h"), support.omp_lib_h()).unwrap();
        fs::write(folder.path().join("omp_lib.f90"), support.omp_lib()).unwrap();
        fs::write(folder.path().join("libompkit.a"), support.archive()).unwrap();
        Self { folder, support }
    }

    /// Runs a command whose words are split at blanks. It must succeed and print no diagnostic.
    fn run(&self, command: &str, more: &[&str]) {
        let words: Vec<_> = command.split(' ').chain(more.iter().copied()).collect();
        let output = Command::new(words[0]).args(&words[1..]).current_dir(&self.folder).output().unwrap();
        let errors = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success() && errors.is_empty(), "{:?}: {words:?}: {errors}", self.support);
    }

    /// Compiles one of this folder's sources and links it as a driver would.
    fn link(&self, command: &str, source: &str) {
        let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/it").join(source);
        let library = match self.support.runtime {
            Runtime::Gomp => "-l:libgomp.so.1",
            Runtime::Kmp => "-l:libomp.so.5",
            Runtime::Serial => "-lc",
        };
        let inputs = ["-I.", source.to_str().unwrap(), "libompkit.a"];
        self.run(command, &[&inputs, self.support.link_arguments(), &[library]].concat());
    }
}

#[test]
fn the_c_header_matches_each_runtime() {
    for runtime in Runtime::ALL {
        let workshop = Workshop::new(runtime, Device::Host);
        workshop.link("cc -std=c89 -pedantic -Wall -Wextra -o api", "api.c");
        workshop.run("./api", &[]);
    }
}

#[test]
fn the_fortran_module_and_include_file_match_each_runtime() {
    for runtime in Runtime::ALL {
        let workshop = Workshop::new(runtime, Device::Host);
        workshop.run("gfortran -Wall -fsyntax-only omp_lib.f90", &[]);
        for flags in ["-DMODULE", "-DMODULE -fdefault-integer-8", "-ffree-form", "-fdefault-integer-8"] {
            workshop.link(&format!("gfortran -Wall -o api {flags}"), "api.F");
            workshop.run("./api", &[]);
        }
    }
}

#[test]
fn a_program_and_the_library_that_it_loads_share_one_device() {
    for runtime in Runtime::ALL {
        let workshop = Workshop::new(runtime, Device::Emulated);
        workshop.link("cc -DLIBRARY -shared -fPIC -Wl,-z,defs -o plugin.so", "plugin.c");
        workshop.link("cc -o program", "plugin.c");
        workshop.run("./program", &[]);
    }
}
