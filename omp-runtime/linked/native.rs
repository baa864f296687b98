//! The routines that this code calls in whichever runtime the program links.

use core::ffi::{c_int, c_void};

unsafe extern "C" {
    pub fn omp_get_schedule(kind: *mut c_int, chunk: *mut c_int);
    pub safe fn omp_get_place_num_procs(place: c_int) -> c_int;
    pub fn omp_get_place_proc_ids(place: c_int, ids: *mut c_int);
    pub safe fn omp_get_partition_num_places() -> c_int;
    pub fn omp_get_partition_place_nums(places: *mut c_int);
    pub safe fn omp_set_schedule(kind: c_int, chunk: c_int);
    pub safe fn omp_get_max_threads() -> c_int;
    pub safe fn omp_set_num_threads(threads: c_int);
    pub safe fn omp_get_dynamic() -> c_int;
    pub safe fn omp_set_dynamic(dynamic: c_int);
    pub safe fn omp_get_max_active_levels() -> c_int;
    pub safe fn omp_set_max_active_levels(levels: c_int);
    pub safe fn omp_get_default_device() -> c_int;
    pub safe fn omp_set_default_device(device: c_int);
    pub safe fn omp_get_default_allocator() -> usize;
    pub safe fn omp_set_default_allocator(allocator: usize);
    pub safe fn omp_get_max_teams() -> c_int;
    pub safe fn omp_set_num_teams(teams: c_int);
    pub safe fn omp_get_teams_thread_limit() -> c_int;
    pub safe fn omp_set_teams_thread_limit(limit: c_int);
    pub safe fn omp_get_level() -> c_int;
    pub safe fn omp_get_active_level() -> c_int;
    pub safe fn omp_get_num_threads() -> c_int;
    pub safe fn omp_get_cancellation() -> c_int;
    pub safe fn omp_get_num_teams() -> c_int;
    pub safe fn omp_get_team_num() -> c_int;
    pub safe fn omp_in_final() -> c_int;
    pub safe fn omp_pause_resource_all(kind: c_int) -> c_int;

    /// Bounds the threads of the calling initial thread's contention group, for good.
    pub safe fn ompk_runtime_limit_threads(limit: c_int);
    /// Runs `body` and waits for the tasks that it creates.
    pub fn ompk_runtime_complete(body: unsafe extern "C" fn(usize), data: usize);
    /// Waits for the sibling tasks that an array of depend objects names.
    pub fn ompk_runtime_await(objects: *const c_void, count: usize);
}

/// `omp_null_mem_space`.
pub const NULL_MEMSPACE: usize = 99;
