//! The host device and the emulated devices.
//!
//! Lowered code collects a directive's list items in a [`list::List`] and then asks for the directive's effect. The
//! `host` part is this code with no emulated device, which leaves only the launching of regions and the API routines.

mod api;
#[cfg(not(part = "host"))]
mod fault;
mod group;
mod interop;
#[cfg(not(part = "host"))]
mod kernel;
mod launch;
#[cfg(not(part = "host"))]
mod list;
#[cfg(not(part = "host"))]
mod mapping;
mod memory;
mod place;
#[cfg(not(part = "host"))]
mod query;
mod table;
#[cfg(test)]
mod tests;
mod trace;
#[cfg(not(part = "host"))]
mod variables;

use alloc::boxed::Box;
use alloc::ffi::CString;
use alloc::format;
use core::ffi::{c_char, c_int};
use core::fmt;
use core::sync::atomic::{AtomicBool, AtomicI32, Ordering};

use crate::abi::DEFAULT_DEVICE;
use crate::state::{Global, Slot};
use crate::sys::{self, Mutex};
use place::Place;
use table::Table;
use trace::Trace;

/// Whether this is the `emulated` part.
const EMULATED: bool = !cfg!(part = "host");
const INITIAL_DEVICE: c_int = -1;
const INVALID_DEVICE: c_int = -4;
const MOST_DEVICES: usize = 64;

struct Device {
    number: c_int,
    uid: CString,
    table: Mutex<Table>,
    /// `nteams-var` and `teams-thread-limit-var`, or zero.
    teams: [AtomicI32; 2],
}

struct Machine {
    devices: Box<[Device]>,
    mandatory: bool,
    shares_memory: AtomicBool,
    trace: Trace,
}

unsafe impl Global for Machine {
    const SLOT: Slot = Slot::Devices;

    fn create() -> Self {
        let offload = sys::setting(c"OMP_TARGET_OFFLOAD");
        let count = if EMULATED && offload.as_deref() != Some("disabled") { configured_devices() } else { 0 };
        let device = |number| Device {
            number,
            uid: CString::new(format!("ompkit-emulated-{number}")).unwrap_or_default(),
            table: Mutex::default(),
            teams: Default::default(),
        };
        Self {
            devices: (0..count as c_int).map(device).collect(),
            mandatory: offload.as_deref() == Some("mandatory"),
            shares_memory: false.into(),
            trace: Trace::from_environment(),
        }
    }
}

fn configured_devices() -> usize {
    let Some(setting) = sys::setting(c"OMPKIT_NUM_DEVICES") else { return 1 };
    match setting.parse() {
        Ok(count @ 0..=MOST_DEVICES) => count,
        _ => stop!("ompkit: error: OMPKIT_NUM_DEVICES is `{setting}`, not a number from 0 to {MOST_DEVICES}"),
    }
}

/// A device number that names no device.
struct Unavailable;

impl Machine {
    fn devices(&self) -> &[Device] {
        if EMULATED { &self.devices } else { &[] }
    }

    fn host_number(&self) -> c_int {
        self.devices().len() as c_int
    }

    fn shares_memory(&self) -> bool {
        self.shares_memory.load(Ordering::Relaxed)
    }

    /// The device with this number, or `None` for the host. `asker` is named if that ends the program.
    fn find(&self, number: c_int, asker: Text) -> Result<Option<&Device>, Unavailable> {
        let number = if number == DEFAULT_DEVICE { Place::here().default_device } else { number };
        if number == INITIAL_DEVICE || number == self.host_number() {
            return Ok(None);
        }
        match usize::try_from(number).ok().and_then(|index| self.devices().get(index)) {
            Some(device) => Ok(Some(device)),
            None if number == INVALID_DEVICE => stop!("{asker}: error: the device is `omp_invalid_device`"),
            None if self.mandatory => stop!("{asker}: error: offloading is mandatory, but there is no device {number}"),
            None => Err(Unavailable),
        }
    }

    /// The device for the directive at `site`, or `None` when it falls back to the host.
    fn choose(&self, number: c_int, site: Text) -> Option<&Device> {
        if self.mandatory && self.devices().is_empty() && number == DEFAULT_DEVICE {
            stop!("{site}: error: offloading is mandatory, but there is no device; build with --device=emulated");
        }
        self.find(number, site).ok().flatten()
    }
}

/// A string literal of the program: a list item as it is written, or the `file:line` of a directive.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[repr(transparent)]
struct Text(*const c_char);

unsafe impl Send for Text {}
unsafe impl Sync for Text {}

impl From<&'static core::ffi::CStr> for Text {
    fn from(text: &'static core::ffi::CStr) -> Self {
        Self(text.as_ptr())
    }
}

impl fmt::Display for Text {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&unsafe { sys::text(self.0) })
    }
}

/// What a message calls some storage, and where the program mentions it.
#[derive(Clone, Copy, PartialEq)]
struct Label {
    name: Text,
    site: Text,
}
