//! The code that is linked into lowered programs.
//!
//! The build script compiles this crate once for each `part`: a runtime (`gomp`, `kmp`, `serial`), a device (`host`,
//! `emulated`), `reduction`, `scheduling` or `threadprivate`. Under test, the serial runtime and the emulated device are
//! linked together, and the other runtimes are only checked.
//!
//! The safety contract of an `omp_*` routine is the OpenMP specification's.

#![cfg_attr(not(test), no_std)]
#![allow(unsafe_code)]

extern crate alloc;

#[macro_use]
mod sys;
mod native;
mod state;

#[cfg(any(test, part = "threadprivate"))]
mod descriptor;
#[cfg(any(test, part = "reduction"))]
mod reduction;
#[cfg(any(test, part = "scheduling"))]
mod steal;
#[cfg(any(test, part = "threadprivate"))]
mod threadprivate;
#[cfg(any(test, part = "scheduling"))]
mod throttle;

#[cfg(any(test, part = "gomp"))]
#[cfg_attr(test, expect(dead_code))]
mod gomp;
#[cfg(any(test, part = "kmp"))]
#[cfg_attr(test, expect(dead_code))]
mod kmp;
#[cfg(any(test, part = "gomp", part = "kmp", part = "serial"))]
mod portable;
#[cfg(any(test, part = "serial"))]
mod serial;
#[cfg(any(test, part = "gomp", part = "serial"))]
mod unlike_kmp;

#[cfg(any(test, part = "host", part = "emulated"))]
#[path = "../src/abi.rs"]
mod abi;
#[cfg(any(test, part = "host", part = "emulated"))]
mod device;

#[cfg(part = "host")]
include!(concat!(env!("OUT_DIR"), "/host.rs"));
#[cfg(part = "emulated")]
include!(concat!(env!("OUT_DIR"), "/emulated.rs"));
#[cfg(part = "gomp")]
include!(concat!(env!("OUT_DIR"), "/gomp.rs"));
#[cfg(part = "kmp")]
include!(concat!(env!("OUT_DIR"), "/kmp.rs"));
#[cfg(part = "serial")]
include!(concat!(env!("OUT_DIR"), "/serial.rs"));
