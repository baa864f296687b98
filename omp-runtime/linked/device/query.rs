//! The routines that tell of devices. With no emulated device, the runtime's own answers are right.

use core::ffi::c_int;

use super::Machine;
use super::place::Place;
use super::table::Hold;
use crate::native;
use crate::state::Global;

#[unsafe(no_mangle)]
extern "C" fn ompk_omp_get_num_devices() -> c_int {
    Machine::get().host_number()
}

#[unsafe(no_mangle)]
extern "C" fn ompk_omp_get_initial_device() -> c_int {
    Machine::get().host_number()
}

#[unsafe(no_mangle)]
extern "C" fn ompk_omp_get_device_num() -> c_int {
    Place::here().device.map_or(Machine::get().host_number(), c_int::from)
}

#[unsafe(no_mangle)]
extern "C" fn ompk_omp_is_initial_device() -> c_int {
    Place::here().device.is_none().into()
}

#[unsafe(no_mangle)]
extern "C" fn ompk_omp_get_default_device() -> c_int {
    Place::here().default_device
}

#[unsafe(no_mangle)]
extern "C" fn ompk_omp_set_default_device(default_device: c_int) {
    super::place::ompk_swap_default_device(default_device);
}

/// A hard pause of a device drops its mappings.
#[unsafe(no_mangle)]
extern "C" fn ompk_omp_pause_resource(kind: c_int, device: c_int) -> c_int {
    const HARD: c_int = 2;
    match Machine::get().find(device, c"omp_pause_resource".into()) {
        Ok(None) => native::omp_pause_resource_all(kind),
        Ok(Some(device)) => device.table.with(|table| {
            let dropped = table.blocks().filter(|block| kind == HARD && block.hold != Hold::Declared);
            let dropped: alloc::vec::Vec<_> = dropped.map(|block| block.host).collect();
            dropped.into_iter().for_each(|host| table.remove(host));
            0
        }),
        Err(_) => -1,
    }
}

/// `device={kind(nohost)}`.
#[unsafe(no_mangle)]
extern "C" fn ompk_runs_on_device() -> c_int {
    Place::here().device.is_some().into()
}

/// `target_device={kind(nohost), device_num(number)}`.
#[unsafe(no_mangle)]
extern "C" fn ompk_is_device(number: c_int) -> c_int {
    matches!(Machine::get().find(number, c"target_device".into()), Ok(Some(_))).into()
}
