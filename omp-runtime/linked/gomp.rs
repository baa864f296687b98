//! What libgomp 12 lacks, and the services that the devices need from a runtime.

use alloc::vec;
use core::ffi::{c_char, c_int, c_uint, c_void};

/// libgomp's `omp_nest_lock_t`.
#[derive(Default)]
#[repr(C)]
struct NestLock {
    state: [c_int; 2],
    owner: usize,
}

unsafe extern "C" {
    fn dlvsym(handle: *mut c_void, name: *const c_char, version: *const c_char) -> Option<extern "C" fn() -> c_int>;
    safe fn omp_test_nest_lock(lock: &mut NestLock) -> c_int;
    safe fn GOMP_teams(num_teams: c_uint, thread_limit: c_uint);
    safe fn GOMP_taskgroup_start();
    safe fn GOMP_taskgroup_end();
    fn GOMP_taskwait_depend(dependences: *const usize);
}

/// From `icv` to `kind` in the `struct gomp_task` of libgomp 12 on 64-bit targets. Zero is an implicit task.
const TASK_KIND_OFFSET: usize = 48;

#[cfg_attr(not(test), unsafe(no_mangle))]
extern "C" fn omp_in_explicit_task() -> c_int {
    const NEXT_LIBRARY: *mut c_void = usize::MAX as _;
    if let Some(stock) = unsafe { dlvsym(NEXT_LIBRARY, c"omp_in_explicit_task".as_ptr(), c"OMP_5.2".as_ptr()) } {
        return stock();
    }
    if size_of::<usize>() != 8 {
        stop!("ompkit: error: `omp_in_explicit_task` needs libgomp 13 or later on this target");
    }
    // A nestable lock records its owner as the address of the current task's control variables.
    let mut lock = NestLock::default();
    omp_test_nest_lock(&mut lock);
    (unsafe { *((lock.owner + TASK_KIND_OFFSET) as *const c_int) } != 0).into()
}

#[cfg_attr(not(test), unsafe(no_mangle))]
extern "C" fn ompk_runtime_limit_threads(limit: c_int) {
    GOMP_teams(0, limit as c_uint);
}

#[cfg_attr(not(test), unsafe(no_mangle))]
unsafe extern "C" fn ompk_runtime_complete(body: unsafe extern "C" fn(usize), data: usize) {
    GOMP_taskgroup_start();
    unsafe { body(data) };
    GOMP_taskgroup_end();
}

#[cfg_attr(not(test), unsafe(no_mangle))]
unsafe extern "C" fn ompk_runtime_await(objects: *const [usize; 2], count: usize) {
    // The counts of `out`, `mutexinoutset` and `in` items are zero, so every item is a depend object.
    let mut dependences = vec![0, count, 0, 0, 0];
    dependences.extend((0..count).map(|index| objects.wrapping_add(index) as usize));
    unsafe { GOMP_taskwait_depend(dependences.as_ptr()) }
}
