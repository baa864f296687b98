//! Writes the headers and the archive for each runtime and device.

mod archive;
mod c;
#[path = "../src/choice.rs"]
mod choice;
mod entries;
mod fortran;
mod model;
mod table;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;
use std::{env, fs, io};

use choice::{Device, Runtime};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=linked");
    println!("cargo::rustc-check-cfg=cfg(part, values(any()))");
    let out = PathBuf::from(variable("OUT_DIR")?);
    let pointer_bits: u32 = variable("CARGO_CFG_TARGET_POINTER_WIDTH")?.parse().map_err(io::Error::other)?;
    let with_archive = env::var_os("CARGO_FEATURE_ARCHIVE").is_some();

    for runtime in Runtime::ALL {
        fs::write(out.join(format!("{}.rs", runtime.name())), entries::for_runtime(runtime))?;
    }
    for device in Device::ALL {
        fs::write(out.join(format!("{}.rs", device.name())), entries::for_device(device))?;
    }
    if with_archive {
        archive::compile_parts(&out)?;
    }

    let mut fingerprint = DefaultHasher::new();
    for runtime in Runtime::ALL {
        for device in Device::ALL {
            let variant = model::Variant { runtime, device, word: pointer_bits / 8 };
            let folder = out.join(format!("{}-{}", runtime.name(), device.name()));
            fs::create_dir_all(&folder)?;
            for (file, text) in [
                ("omp.h", c::header(variant)),
                ("omp_lib.f90", fortran::modules(variant)),
                ("omp_lib.h", fortran::include_file(variant)),
            ] {
                text.hash(&mut fingerprint);
                fs::write(folder.join(file), text)?;
            }
            if with_archive {
                let path = folder.join("libompkit.a");
                archive::bundle(&out, variant, &path)?;
                fs::read(path)?.hash(&mut fingerprint);
            }
        }
    }
    println!("cargo::rustc-env=OMP_RUNTIME_FINGERPRINT={:016x}", fingerprint.finish());
    Ok(())
}

/// An environment variable that cargo sets.
fn variable(name: &str) -> io::Result<String> {
    env::var(name).map_err(|error| io::Error::other(format!("{name}: {error}")))
}
