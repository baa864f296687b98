//! Routines that no runtime has and that are the same on all of them.

use core::ffi::c_int;

use crate::native::{self, NULL_MEMSPACE};
use crate::sys;

// No runtime here has free-agent threads.
#[unsafe(no_mangle)]
extern "C" fn omp_is_free_agent() -> c_int {
    0
}

#[unsafe(no_mangle)]
extern "C" fn omp_ancestor_is_free_agent(_level: c_int) -> c_int {
    0
}

// Every thread makes progress on its own.
#[unsafe(no_mangle)]
extern "C" fn omp_get_max_progress_width(_device: c_int) -> c_int {
    1
}

// A memory space has one resource: the process's heap.
#[unsafe(no_mangle)]
extern "C" fn omp_get_memspace_num_resources(memspace: usize) -> c_int {
    (memspace != NULL_MEMSPACE).into()
}

#[unsafe(no_mangle)]
extern "C" fn omp_get_memspace_pagesize(_memspace: usize) -> usize {
    sys::getpagesize() as usize
}

#[unsafe(no_mangle)]
unsafe extern "C" fn omp_get_submemspace(memspace: usize, count: c_int, resources: *const c_int) -> usize {
    if unsafe { sys::slice(resources, count) } == [0] { memspace } else { NULL_MEMSPACE }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn omp_get_schedule_i8_(kind: *mut c_int, chunk: *mut i64) {
    unsafe {
        native::omp_get_schedule(kind, chunk.cast());
        widen(chunk, 1);
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn omp_get_place_proc_ids_i8_(place: &i64, ids: *mut i64) {
    let place = sys::narrow(*place);
    unsafe {
        native::omp_get_place_proc_ids(place, ids.cast());
        widen(ids, native::omp_get_place_num_procs(place));
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn omp_get_partition_place_nums_i8_(places: *mut i64) {
    unsafe {
        native::omp_get_partition_place_nums(places.cast());
        widen(places, native::omp_get_partition_num_places());
    }
}

/// Turns the `count` values of type `int` at the start of an array into its first `count` elements.
unsafe fn widen(array: *mut i64, count: c_int) {
    for index in (0..count.max(0) as usize).rev() {
        unsafe { *array.add(index) = (*array.cast::<c_int>().add(index)).into() };
    }
}
