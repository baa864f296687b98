//! The API routines of the `serial` runtime, in which every team has one thread and every task runs at once.

mod affinity;
mod lock;
mod memory;
mod task;

use alloc::string::String;
use core::ffi::{c_int, c_long, c_uint, c_void};
use core::sync::atomic::{AtomicI32, AtomicUsize, Ordering};

use crate::state::{Global, Slot};
use crate::sys::{self, Mutex};

unsafe extern "C" {
    safe fn clock_gettime(clock: c_int, time: &mut [c_long; 2]) -> c_int;
    safe fn clock_getres(clock: c_int, time: &mut [c_long; 2]) -> c_int;
    safe fn get_nprocs() -> c_int;
}

const MONOTONIC_CLOCK: c_int = 1;

/// The control variables of the whole device.
struct Serial {
    /// Leads to a thread's stack of tasks: a program may start threads of its own.
    tasks: c_uint,
    last_task: AtomicUsize,
    max_teams: AtomicI32,
    teams_thread_limit: AtomicI32,
    affinity_format: Mutex<Option<String>>,
}

unsafe impl Global for Serial {
    const SLOT: Slot = Slot::Serial;

    fn create() -> Self {
        let mut tasks = 0;
        sys::pthread_key_create(&mut tasks, task::free_stack);
        Self {
            tasks,
            last_task: AtomicUsize::new(0),
            max_teams: number(c"OMP_NUM_TEAMS").into(),
            teams_thread_limit: number(c"OMP_TEAMS_THREAD_LIMIT").into(),
            affinity_format: Mutex::default(),
        }
    }
}

fn number(name: &core::ffi::CStr) -> c_int {
    sys::setting(name).and_then(|value| value.parse().ok()).unwrap_or(0)
}

/// Defines routines whose result does not depend on their arguments.
macro_rules! constant {
    ($($name:ident($($parameter:ty),*) $(-> $result:ty)? = $value:expr;)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name($(_: $parameter),*) $(-> $result)? {
            $value
        }
    )*};
}

// The setters do nothing, as in the specification's stub routines: there is no second thread to ask for.
constant! {
    omp_set_num_threads(c_int) = {};
    omp_get_num_threads() -> c_int = 1;
    omp_get_max_threads() -> c_int = 1;
    omp_get_thread_num() -> c_int = 0;
    omp_get_thread_limit() -> c_int = 1;
    omp_in_parallel() -> c_int = 0;
    omp_set_dynamic(c_int) = {};
    omp_get_dynamic() -> c_int = 0;
    omp_set_nested(c_int) = {};
    omp_get_nested() -> c_int = 0;
    omp_set_max_active_levels(c_int) = {};
    omp_get_max_active_levels() -> c_int = 1;
    omp_get_supported_active_levels() -> c_int = 1;
    omp_get_active_level() -> c_int = 0;
    omp_get_proc_bind() -> c_int = 0;
    omp_get_num_places() -> c_int = 0;
    omp_get_place_num_procs(c_int) -> c_int = 0;
    omp_get_place_proc_ids(c_int, *mut c_int) = {};
    omp_get_place_num() -> c_int = -1;
    omp_get_partition_num_places() -> c_int = 0;
    omp_get_partition_place_nums(*mut c_int) = {};
    omp_get_num_devices() -> c_int = 0;
    omp_get_device_num() -> c_int = 0;
    omp_get_initial_device() -> c_int = 0;
    omp_is_initial_device() -> c_int = 1;
    omp_pause_resource_all(c_int) -> c_int = 0;
    omp_get_num_procs() -> c_int = get_nprocs();
    omp_get_max_task_priority() -> c_int = number(c"OMP_MAX_TASK_PRIORITY");
    omp_get_cancellation() -> c_int = (sys::setting(c"OMP_CANCELLATION").as_deref() == Some("true")).into();
    omp_get_max_teams() -> c_int = Serial::get().max_teams.load(Ordering::Relaxed);
    omp_get_teams_thread_limit() -> c_int = Serial::get().teams_thread_limit.load(Ordering::Relaxed);
    omp_get_wtime() -> f64 = seconds(clock_gettime);
    omp_get_wtick() -> f64 = seconds(clock_getres);
    ompk_runtime_limit_threads(c_int) = {};
    ompk_runtime_await(*const c_void, usize) = {};
}

#[unsafe(no_mangle)]
unsafe extern "C" fn ompk_runtime_complete(body: unsafe extern "C" fn(usize), data: usize) {
    unsafe { body(data) }
}

#[unsafe(no_mangle)]
extern "C" fn omp_set_num_teams(count: c_int) {
    Serial::get().max_teams.store(count.max(0), Ordering::Relaxed);
}

#[unsafe(no_mangle)]
extern "C" fn omp_set_teams_thread_limit(limit: c_int) {
    Serial::get().teams_thread_limit.store(limit.max(0), Ordering::Relaxed);
}

#[unsafe(no_mangle)]
extern "C" fn omp_pause_resource(_kind: c_int, device: c_int) -> c_int {
    if matches!(device, -1 | 0) { 0 } else { -1 }
}

/// An event is the address of an `int` that the detached task's lowering watches.
#[unsafe(no_mangle)]
extern "C" fn omp_fulfill_event(event: Option<&AtomicI32>) {
    if let Some(fulfilled) = event {
        fulfilled.store(1, Ordering::Release);
    }
}

#[unsafe(no_mangle)]
extern "C" fn omp_display_env(_verbose: c_int) {
    let cancellation = if omp_get_cancellation() == 0 { "FALSE" } else { "TRUE" };
    sys::print_error(&alloc::format!(
        "OPENMP DISPLAY ENVIRONMENT BEGIN\n  _OPENMP = '202111'\n  OMP_NUM_THREADS = '1'\n  OMP_THREAD_LIMIT = '1'\n  \
         OMP_DYNAMIC = 'FALSE'\n  OMP_CANCELLATION = '{cancellation}'\n  OMP_NUM_TEAMS = '{}'\n  \
         OMP_AFFINITY_FORMAT = '{}'\nOPENMP DISPLAY ENVIRONMENT END\n",
        omp_get_max_teams(),
        affinity::format(),
    ));
}

fn seconds(read: extern "C" fn(c_int, &mut [c_long; 2]) -> c_int) -> f64 {
    let mut time = [0; 2];
    read(MONOTONIC_CLOCK, &mut time);
    time[0] as f64 + time[1] as f64 * 1e-9
}
