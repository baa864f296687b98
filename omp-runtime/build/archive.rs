//! Compiles `linked/lib.rs` once for each part and bundles the objects.
//!
//! Each object is `no_std` and optimised as a whole, so it defines nothing but its C entry points: it links beside any
//! other Rust library, and a program takes only the objects it calls.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

use crate::choice::{Device, Runtime};
use crate::model::Variant;
use crate::variable;

/// The parts that every variant has.
const COMMON: [&str; 3] = ["reduction", "scheduling", "threadprivate"];

pub fn compile_parts(out: &Path) -> io::Result<()> {
    let parts = Runtime::ALL.map(Runtime::name).into_iter().chain(Device::ALL.map(Device::name)).chain(COMMON);
    for part in parts {
        // Asking for the object alone would leave the allocator's symbols undefined.
        run(Command::new(variable("RUSTC")?)
            .args(["linked/lib.rs", "--crate-name=ompkit", "--crate-type=staticlib", "--edition=2024"])
            .args(["-Cpanic=abort", "-Clto=fat", "-Ccodegen-units=1", "-Copt-level=2", "-Crelocation-model=pic"])
            .args(["--cap-lints=allow", "--target", &variable("TARGET")?])
            .arg(format!("--cfg=part=\"{part}\""))
            .args(["--emit=link,obj", "--out-dir"])
            .arg(out)
            .current_dir(variable("CARGO_MANIFEST_DIR")?))?;
        fs::write(object(out, part), with_own_personality(fs::read(out.join("ompkit.o"))?))?;
        fs::remove_file(out.join("libompkit.a"))?;
    }
    Ok(())
}

pub fn bundle(out: &Path, variant: Variant, archive: &Path) -> io::Result<()> {
    if archive.exists() {
        fs::remove_file(archive)?;
    }
    let members =
        [variant.device.name(), variant.runtime.name()].into_iter().chain(COMMON).map(|part| object(out, part));
    run(Command::new(env::var_os("AR").unwrap_or("ar".into())).arg("crsD").arg(archive).args(members))
}

/// Renames the personality routine. The linker would merge the weak pointer to it with another Rust library's.
fn with_own_personality(mut object: Vec<u8>) -> Vec<u8> {
    for start in 0..object.len() {
        if object[start..].starts_with(b"rust_eh_personality") {
            object[start..start + 4].copy_from_slice(b"ompk");
        }
    }
    object
}

fn object(out: &Path, part: &str) -> PathBuf {
    out.join(format!("ompk_{part}.o"))
}

fn run(command: &mut Command) -> io::Result<()> {
    let status = command.status().map_err(|error| io::Error::other(format!("cannot run {command:?}: {error}")))?;
    if status.success() { Ok(()) } else { Err(io::Error::other(format!("{command:?} failed"))) }
}
