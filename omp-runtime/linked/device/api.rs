//! The device memory routines, and the others that take a device number.
//!
//! An asynchronous routine waits for its dependences and then does its work, as an undeferred task would.

use core::ffi::{CStr, c_char, c_int, c_void};
use core::sync::atomic::Ordering;

use super::table::{Block, Direction, Hold};
use super::{Device, INVALID_DEVICE, Label, Machine, Unavailable, memory};
use crate::native::{self, NULL_MEMSPACE};
use crate::state::Global;
use crate::sys;

const FAILURE: c_int = 22;

fn find(number: c_int, routine: &'static CStr) -> Result<Option<&'static Device>, Unavailable> {
    Machine::get().find(number, routine.into())
}

/// Like [`find`], but a device that shares the host's memory counts as the host.
fn find_separate(number: c_int, routine: &'static CStr) -> Result<Option<&'static Device>, Unavailable> {
    Ok(find(number, routine)?.filter(|_| !Machine::get().shares_memory()))
}

#[unsafe(no_mangle)]
pub extern "C" fn ompk_omp_target_alloc(bytes: usize, device: c_int) -> usize {
    match find(device, c"omp_target_alloc") {
        Ok(None) if bytes > 0 => sys::malloc(bytes) as usize,
        Ok(Some(device)) if bytes > 0 => device.table.with(|table| table.memory.allocate(0, bytes)).unwrap_or(0),
        _ => 0,
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ompk_omp_target_free(address: usize, device: c_int) {
    match find(device, c"omp_target_free") {
        Ok(None) => unsafe { sys::free(address as *mut u8) },
        Ok(Some(device)) if address != 0 => device.table.with(|table| {
            if !table.memory.around(address).is_some_and(|(start, it)| start == address && it.host == 0) {
                stop!("omp_target_free: error: {address:#x} is no allocation on device {}", device.number);
            }
            if table.memory.free(address).is_err() {
                stop!("omp_target_free: error: the device wrote outside the allocation at {address:#x}");
            }
        }),
        _ => {}
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn ompk_omp_get_mapped_ptr(host: usize, device: c_int) -> usize {
    match find_separate(device, c"omp_get_mapped_ptr") {
        Ok(None) => host,
        Ok(Some(device)) => device.table.with(|table| table.containing(host).map_or(0, |block| block.translate(host))),
        Err(Unavailable) => 0,
    }
}

#[unsafe(no_mangle)]
extern "C" fn ompk_omp_target_is_present(host: usize, device: c_int) -> c_int {
    match find_separate(device, c"omp_target_is_present") {
        Ok(None) => 1,
        _ => (ompk_omp_get_mapped_ptr(host, device) != 0).into(),
    }
}

#[unsafe(no_mangle)]
extern "C" fn ompk_omp_target_is_accessible(_host: usize, _bytes: usize, device: c_int) -> c_int {
    matches!(find_separate(device, c"omp_target_is_accessible"), Ok(None)).into()
}

#[unsafe(no_mangle)]
pub extern "C" fn ompk_omp_target_associate_ptr(
    host: usize,
    copy: usize,
    bytes: usize,
    offset: usize,
    on: c_int,
) -> c_int {
    const ROUTINE: &CStr = c"omp_target_associate_ptr";
    let (Ok(Some(device)), true) = (find(on, ROUTINE), host != 0 && copy != 0) else { return FAILURE };
    let (copy, bytes, label) = (copy + offset, bytes.max(1), Label { name: c"storage".into(), site: ROUTINE.into() });
    device.table.with(|table| {
        if let Some(block) = table.overlapping(host..host + bytes).next() {
            return if (block.host, block.device) == (host, copy) { 0 } else { FAILURE };
        }
        table.insert(Block { host, bytes, device: copy, base: host, hold: Hold::Associated, label, counted_by: 0 });
        0
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn ompk_omp_target_disassociate_ptr(host: usize, device: c_int) -> c_int {
    let Ok(Some(device)) = find(device, c"omp_target_disassociate_ptr") else { return FAILURE };
    device.table.with(|table| {
        if !table.containing(host).is_some_and(|block| block.host == host && block.hold == Hold::Associated) {
            return FAILURE;
        }
        table.remove(host);
        0
    })
}

/// The two ends of a copy.
struct Route {
    to: Option<&'static Device>,
    from: Option<&'static Device>,
    routine: &'static CStr,
}

impl Route {
    fn new(to: c_int, from: c_int, routine: &'static CStr) -> Result<Self, Unavailable> {
        Ok(Self { to: find(to, routine)?, from: find(from, routine)?, routine })
    }

    fn record(&self, bytes: usize) {
        let label = Label { name: c"memory".into(), site: self.routine.into() };
        for (device, direction) in [(self.from, Direction::FromDevice), (self.to, Direction::ToDevice)] {
            device.inspect(|device| Machine::get().trace.record(label, device.number, direction, bytes));
        }
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn ompk_omp_target_memcpy(
    to: usize,
    from: usize,
    bytes: usize,
    to_offset: usize,
    from_offset: usize,
    to_device: c_int,
    from_device: c_int,
) -> c_int {
    let Ok(route) = Route::new(to_device, from_device, c"omp_target_memcpy") else { return FAILURE };
    if bytes > 0 {
        if to == 0 || from == 0 {
            return FAILURE;
        }
        unsafe { memory::copy(to + to_offset, from + from_offset, bytes) };
        route.record(bytes);
    }
    0
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ompk_omp_target_memcpy_rect(
    to: usize,
    from: usize,
    element: usize,
    rank: c_int,
    volume: *const usize,
    to_offsets: *const usize,
    from_offsets: *const usize,
    to_extents: *const usize,
    from_extents: *const usize,
    to_device: c_int,
    from_device: c_int,
) -> c_int {
    if to == 0 && from == 0 {
        return c_int::MAX;
    }
    let arrays = [volume, to_offsets, from_offsets, to_extents, from_extents].map(|it| unsafe { sys::slice(it, rank) });
    let Ok(route) = Route::new(to_device, from_device, c"omp_target_memcpy_rect") else { return FAILURE };
    let [volume @ [outer @ .., length], to_offsets, from_offsets, to_extents, from_extents] = arrays else {
        return FAILURE;
    };
    if to == 0 || from == 0 || arrays.iter().any(|array| array.is_empty()) {
        return FAILURE;
    }
    let rows: usize = outer.iter().product();
    for row in 0..rows {
        let start = |offsets: &[usize], extents: &[usize]| {
            let (mut bytes, mut stride, mut rest) = (0, element, row);
            for dimension in (0..volume.len()).rev() {
                let count = outer.get(dimension).copied().unwrap_or(1);
                bytes += (offsets[dimension] + rest % count) * stride;
                (stride, rest) = (stride * extents[dimension], rest / count);
            }
            bytes
        };
        unsafe {
            memory::copy(to + start(to_offsets, to_extents), from + start(from_offsets, from_extents), length * element)
        };
    }
    route.record(rows * length * element);
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn ompk_omp_target_memset(address: *mut u8, value: c_int, bytes: usize, device: c_int) -> *mut u8 {
    if bytes > 0 && find(device, c"omp_target_memset").is_ok() {
        unsafe { address.write_bytes(value as u8, bytes) };
    }
    address
}

macro_rules! asynchronous {
    ($($name:ident = $routine:ident($($parameter:ident: $type:ty),*) -> $result:ty;)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($parameter: $type,)* count: c_int, objects: *const c_void) -> $result {
            if count > 0 && !objects.is_null() {
                unsafe { native::ompk_runtime_await(objects, count as usize) };
            }
            unsafe { $routine($($parameter),*) }
        }
    )*};
}

asynchronous! {
    ompk_omp_target_memcpy_async = ompk_omp_target_memcpy(
        to: usize, from: usize, bytes: usize, to_offset: usize, from_offset: usize, to_device: c_int, from_device: c_int
    ) -> c_int;
    ompk_omp_target_memcpy_rect_async = ompk_omp_target_memcpy_rect(
        to: usize, from: usize, element: usize, rank: c_int, volume: *const usize, to_offsets: *const usize,
        from_offsets: *const usize, to_extents: *const usize, from_extents: *const usize, to_device: c_int,
        from_device: c_int
    ) -> c_int;
    ompk_omp_target_memset_async = ompk_omp_target_memset(
        address: *mut u8, value: c_int, bytes: usize, device: c_int
    ) -> *mut u8;
}

const HOST_UID: &CStr = c"OMP_INITIAL_DEVICE";

#[unsafe(no_mangle)]
extern "C" fn ompk_omp_get_uid_from_device(device: c_int) -> *const c_char {
    let uid = |device: Option<&'static Device>| device.map_or(HOST_UID, |device| &device.uid).as_ptr();
    find(device, c"omp_get_uid_from_device").map_or(core::ptr::null(), uid)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn ompk_omp_get_device_from_uid(uid: *const c_char) -> c_int {
    let (machine, uid) = (Machine::get(), unsafe { sys::text(uid) });
    let uids = machine.devices().iter().map(|device| &*device.uid).chain([HOST_UID]);
    uids.zip(0..).find(|(known, _)| known.to_bytes() == uid.as_bytes()).map_or(INVALID_DEVICE, |(_, number)| number)
}

/// Defines the routines for one of a device's control variables, which start with the host's values.
macro_rules! teams_controls {
    ($($index:literal: $get:ident, $set:ident = $host_get:ident, $host_set:ident;)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $get(device: c_int) -> c_int {
            let own = find(device, c"ompkit").ok().flatten().map(|it| it.teams[$index].load(Ordering::Relaxed));
            own.filter(|&value| value > 0).unwrap_or_else(|| native::$host_get())
        }

        #[unsafe(no_mangle)]
        extern "C" fn $set(value: c_int, device: c_int) {
            match find(device, c"ompkit") {
                Ok(Some(device)) => device.teams[$index].store(value, Ordering::Relaxed),
                Ok(None) => native::$host_set(value),
                Err(Unavailable) => {}
            }
        }
    )*};
}

teams_controls! {
    0: ompk_omp_get_device_num_teams, ompk_omp_set_device_num_teams = omp_get_max_teams, omp_set_num_teams;
    1: ompk_omp_get_device_teams_thread_limit, ompk_omp_set_device_teams_thread_limit =
        omp_get_teams_thread_limit, omp_set_teams_thread_limit;
}

/// `memspace`, if all these devices reach it. Memory spaces are the host's, which separate memory cannot reach.
fn shared_memspace(devices: &[c_int], memspace: usize) -> usize {
    let reaches = |&device: &c_int| matches!(find_separate(device, c"ompkit"), Ok(None));
    if !devices.is_empty() && devices.iter().all(reaches) { memspace } else { NULL_MEMSPACE }
}

/// Defines a routine that finds a memory space, and its twin that gives the space's predefined allocator.
macro_rules! memspaces {
    ($($memspace:ident, $allocator:ident($($parameter:ident: $type:ty),*) = $devices:expr;)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $memspace($($parameter: $type,)* memspace: usize) -> usize {
            shared_memspace($devices, memspace)
        }

        #[unsafe(no_mangle)]
        unsafe extern "C" fn $allocator($($parameter: $type,)* memspace: usize) -> usize {
            match unsafe { $memspace($($parameter,)* memspace) } {
                NULL_MEMSPACE => 0,
                predefined => predefined + 1,
            }
        }
    )*};
}

memspaces! {
    ompk_omp_get_devices_memspace, ompk_omp_get_devices_allocator(count: c_int, devices: *const c_int) =
        unsafe { sys::slice(devices, count) };
    ompk_omp_get_devices_and_host_memspace, ompk_omp_get_devices_and_host_allocator(count: c_int, devices: *const c_int) =
        unsafe { sys::slice(devices, count) };
    ompk_omp_get_device_memspace, ompk_omp_get_device_allocator(device: c_int) = &[device];
    ompk_omp_get_device_and_host_memspace, ompk_omp_get_device_and_host_allocator(device: c_int) = &[device];
    ompk_omp_get_devices_all_memspace, ompk_omp_get_devices_all_allocator() = &[0];
}
