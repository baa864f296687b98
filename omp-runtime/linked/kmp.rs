//! The services that the devices need from libomp.

use core::ffi::c_int;
use core::ptr::null;

/// libomp's `ident_t`.
#[repr(C)]
struct Location {
    flags: [c_int; 4],
    source: &'static u8,
}

static LOCATION: Location = Location { flags: [0, 2, 0, 0], source: &b";unknown;unknown;0;0;;\0"[0] };

/// libomp's `kmp_depend_info_t`.
#[repr(C)]
struct Dependence {
    address: usize,
    bytes: usize,
    flags: u8,
}

unsafe extern "C" {
    safe fn __kmpc_global_thread_num(location: &Location) -> c_int;
    safe fn __kmpc_set_thread_limit(location: &Location, thread: c_int, limit: c_int);
    safe fn __kmpc_taskgroup(location: &Location, thread: c_int);
    safe fn __kmpc_end_taskgroup(location: &Location, thread: c_int);
    fn __kmpc_omp_wait_deps(
        location: &Location,
        thread: c_int,
        count: c_int,
        dependences: *const Dependence,
        unaliased_count: c_int,
        unaliased: *const Dependence,
    );
}

#[cfg_attr(not(test), unsafe(no_mangle))]
extern "C" fn ompk_runtime_limit_threads(limit: c_int) {
    __kmpc_set_thread_limit(&LOCATION, __kmpc_global_thread_num(&LOCATION), limit);
}

#[cfg_attr(not(test), unsafe(no_mangle))]
unsafe extern "C" fn ompk_runtime_complete(body: unsafe extern "C" fn(usize), data: usize) {
    let thread = __kmpc_global_thread_num(&LOCATION);
    __kmpc_taskgroup(&LOCATION, thread);
    unsafe { body(data) };
    __kmpc_end_taskgroup(&LOCATION, thread);
}

#[cfg_attr(not(test), unsafe(no_mangle))]
unsafe extern "C" fn ompk_runtime_await(objects: *const *const Dependence, count: usize) {
    let thread = __kmpc_global_thread_num(&LOCATION);
    for &first in unsafe { crate::sys::slice(objects, count) } {
        // The record before an object's first holds their number.
        unsafe { __kmpc_omp_wait_deps(&LOCATION, thread, (*first.sub(1)).address as c_int, first, 0, null()) };
    }
}
