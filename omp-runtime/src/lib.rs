//! The headers and the support code that ompkit gives to lowered programs.
//!
//! A driver puts [`Support::omp_h`], [`Support::omp_lib_h`] and the modules compiled from [`Support::omp_lib`] on the
//! include path. It links the program's objects, then [`Support::archive`], then [`Support::link_arguments`].
//!
//! ```
//! use omp_runtime::{Device, Runtime, Support};
//!
//! let support = Support { runtime: Runtime::Kmp, device: Device::Host };
//! assert!(support.omp_h().contains("omp_get_thread_num"));
//! assert!(support.omp_lib().contains("omp_lock_kind = 8"));
//! ```
//!
//! The linked code is in the crate's `linked` folder, and the table that the headers come from is in `build`.

pub mod abi;
mod choice;

pub use choice::{Device, Runtime};

/// The files for one runtime and device.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Support {
    /// The library that supplies threads and tasks.
    pub runtime: Runtime,
    /// Where `target` regions run.
    pub device: Device,
}

/// Embeds each variant of a file that the build script wrote, and picks the one for `$support`.
macro_rules! generated {
    ($support:expr, $include:ident, $file:literal) => {
        match ($support.runtime, $support.device) {
            (Runtime::Gomp, Device::Host) => $include!(concat!(env!("OUT_DIR"), "/gomp-host/", $file)),
            (Runtime::Gomp, Device::Emulated) => $include!(concat!(env!("OUT_DIR"), "/gomp-emulated/", $file)),
            (Runtime::Kmp, Device::Host) => $include!(concat!(env!("OUT_DIR"), "/kmp-host/", $file)),
            (Runtime::Kmp, Device::Emulated) => $include!(concat!(env!("OUT_DIR"), "/kmp-emulated/", $file)),
            (Runtime::Serial, Device::Host) => $include!(concat!(env!("OUT_DIR"), "/serial-host/", $file)),
            (Runtime::Serial, Device::Emulated) => $include!(concat!(env!("OUT_DIR"), "/serial-emulated/", $file)),
        }
    };
}

impl Support {
    /// Changes whenever any file of this crate does, so that a driver can name a cache folder after it.
    pub const FINGERPRINT: &str = env!("OMP_RUNTIME_FINGERPRINT");

    /// The text of `omp.h`. It includes no other header.
    pub fn omp_h(self) -> &'static str {
        generated!(self, include_str, "omp.h")
    }

    /// The free-form source of the modules `omp_lib_kinds` and `omp_lib`.
    ///
    /// They hold only constants and interfaces: a program needs their `.mod` files and no object.
    pub fn omp_lib(self) -> &'static str {
        generated!(self, include_str, "omp_lib.f90")
    }

    /// The text of `omp_lib.h`, which is valid in fixed and in free form.
    pub fn omp_lib_h(self) -> &'static str {
        generated!(self, include_str, "omp_lib.h")
    }

    /// A static library for executables and shared libraries. The linker takes only the members that a program uses.
    #[cfg(feature = "archive")]
    pub fn archive(self) -> &'static [u8] {
        generated!(self, include_bytes, "libompkit.a")
    }

    /// The host compiler's arguments that follow the archive. They do not name libgomp or libomp, which come next.
    pub fn link_arguments(self) -> &'static [&'static str] {
        // An executable exports the state so that libraries loaded later share it.
        &["-Wl,--export-dynamic-symbol=ompk_state", "-pthread"]
    }
}
