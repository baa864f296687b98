//! The routines that this code calls in whichever runtime the program links.

use core::ffi::c_int;

unsafe extern "C" {
    pub fn omp_get_schedule(kind: *mut c_int, chunk: *mut c_int);
    pub safe fn omp_get_place_num_procs(place: c_int) -> c_int;
    pub fn omp_get_place_proc_ids(place: c_int, ids: *mut c_int);
    pub safe fn omp_get_partition_num_places() -> c_int;
    pub fn omp_get_partition_place_nums(places: *mut c_int);
}

/// `omp_null_mem_space`.
pub const NULL_MEMSPACE: usize = 99;
