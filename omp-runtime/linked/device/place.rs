//! Which device a task runs on.
//!
//! Threads and tasks that a `target` region starts must know the device too, even in functions of other files. Every
//! runtime hands `default-device-var` down to them, so the emulated devices keep both numbers in that variable.

use core::ffi::c_int;

use super::EMULATED;
use crate::native;

/// Marks a packed value. Any other is what the runtime read from `OMP_DEFAULT_DEVICE`.
const PACKED: c_int = 1 << 30;

#[derive(Clone, Copy)]
pub struct Place {
    /// `None` on the host.
    pub device: Option<u8>,
    pub default_device: c_int,
}

impl Place {
    pub fn here() -> Self {
        Self::unpack(native::omp_get_default_device())
    }

    pub fn unpack(value: c_int) -> Self {
        if !EMULATED || value < PACKED {
            return Self { device: None, default_device: value };
        }
        Self { device: ((value >> 16) as u8).checked_sub(1), default_device: (value as i16).into() }
    }

    pub fn pack(self) -> c_int {
        if !EMULATED {
            return self.default_device;
        }
        let default_device = self.default_device.clamp(i16::MIN.into(), i16::MAX.into()) & 0xffff;
        PACKED | self.device.map_or(0, |number| c_int::from(number) + 1) << 16 | default_device
    }
}

/// Sets `default-device-var` and returns what it was.
#[unsafe(no_mangle)]
pub extern "C" fn ompk_swap_default_device(default_device: c_int) -> c_int {
    let here = Place::here();
    if default_device != crate::abi::DEFAULT_DEVICE {
        native::omp_set_default_device(Place { default_device, ..here }.pack());
    }
    here.default_device
}
