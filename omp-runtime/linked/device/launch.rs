//! Runs a `target` region as an initial task, on the runtime's threads.
//!
//! Outside any parallel region the calling thread is an initial thread already, and runs the region with the team of
//! threads that it has. Elsewhere a new thread takes the region, which every runtime treats as an initial thread.

use core::ffi::{c_int, c_ulong, c_void};
use core::ptr::null_mut;

use super::{Machine, Text};
use crate::abi::mode;
use crate::native::*;
use crate::state::Global;

/// Room for a `pthread_attr_t`.
type Attributes = [u64; 16];

unsafe extern "C" {
    safe fn pthread_attr_init(attributes: &mut Attributes) -> c_int;
    safe fn pthread_attr_setstacksize(attributes: &mut Attributes, bytes: usize) -> c_int;
    safe fn pthread_attr_destroy(attributes: &mut Attributes) -> c_int;
    safe fn getrlimit(resource: c_int, limits: &mut [c_ulong; 2]) -> c_int;
    fn pthread_create(
        thread: &mut usize,
        attributes: &Attributes,
        start: unsafe extern "C" fn(*mut c_void) -> *mut c_void,
        argument: *mut c_void,
    ) -> c_int;
    fn pthread_join(thread: usize, result: *mut *mut c_void) -> c_int;
}

/// An outlined region and its data block.
#[derive(Clone, Copy)]
pub struct Kernel {
    pub entry: unsafe extern "C" fn(usize),
    pub data: usize,
    /// Zero for none.
    pub thread_limit: c_int,
}

/// The control variables that a region starts with, and that it must not change for its caller.
#[derive(Clone, Copy)]
pub struct Controls {
    threads: c_int,
    dynamic: c_int,
    active_levels: c_int,
    schedule: (c_int, c_int),
    allocator: usize,
    pub place: c_int,
}

impl Controls {
    pub fn current() -> Self {
        let mut schedule = (0, 0);
        unsafe { omp_get_schedule(&mut schedule.0, &mut schedule.1) };
        Self {
            threads: omp_get_max_threads(),
            dynamic: omp_get_dynamic(),
            active_levels: omp_get_max_active_levels(),
            schedule,
            allocator: omp_get_default_allocator(),
            place: omp_get_default_device(),
        }
    }

    /// Returns the ones that it replaces. Setting an unchanged value would make libomp resize its team.
    fn install(self) -> Self {
        fn set<T: PartialEq>(old: T, new: T, setter: impl Fn(T)) {
            if old != new {
                setter(new);
            }
        }
        let old = Self::current();
        set(old.threads, self.threads, |it| omp_set_num_threads(it));
        set(old.dynamic, self.dynamic, |it| omp_set_dynamic(it));
        set(old.active_levels, self.active_levels, |it| omp_set_max_active_levels(it));
        set(old.schedule, self.schedule, |it| omp_set_schedule(it.0, it.1));
        set(old.allocator, self.allocator, |it| omp_set_default_allocator(it));
        set(old.place, self.place, |it| omp_set_default_device(it));
        old
    }
}

impl Kernel {
    pub unsafe fn run(self, controls: Controls) {
        let run = || {
            let outer = controls.install();
            if self.thread_limit > 0 {
                ompk_runtime_limit_threads(self.thread_limit);
            }
            unsafe { ompk_runtime_complete(self.entry, self.data) };
            outer.install();
        };
        let is_initial = omp_get_level() == 0 && omp_get_num_teams() == 1 && omp_in_final() == 0;
        if is_initial && self.thread_limit <= 0 { run() } else { on_new_thread(run) }
    }
}

pub fn on_new_thread(mut action: impl FnMut()) {
    unsafe extern "C" fn start(action: *mut c_void) -> *mut c_void {
        unsafe { (*action.cast::<&mut dyn FnMut()>())() };
        null_mut()
    }
    const STACK_LIMIT: c_int = 3;
    let (mut attributes, mut limits, mut thread) = ([0; 16], [0; 2], 0);
    let mut action: &mut dyn FnMut() = &mut action;
    getrlimit(STACK_LIMIT, &mut limits);
    pthread_attr_init(&mut attributes);
    pthread_attr_setstacksize(&mut attributes, limits[0].clamp(8 << 20, 256 << 20) as usize);
    if unsafe { pthread_create(&mut thread, &attributes, start, (&raw mut action).cast()) } != 0 {
        stop!("ompkit: error: cannot start a thread for a `target` region");
    }
    pthread_attr_destroy(&mut attributes);
    unsafe { pthread_join(thread, null_mut()) };
}

/// Checks the device of a directive that acts on the host.
#[unsafe(no_mangle)]
extern "C" fn ompk_host_check(device: c_int, mode: c_int, site: Text) {
    if mode & (mode::OFFLOAD | mode::ANCESTOR) == mode::OFFLOAD {
        Machine::get().choose(device, site);
    }
}

/// Runs a `target` region on the host, with the host's data.
#[unsafe(no_mangle)]
unsafe extern "C" fn ompk_host_run(entry: unsafe extern "C" fn(usize), data: usize, thread_limit: c_int) {
    unsafe { Kernel { entry, data, thread_limit }.run(Controls::current()) }
}
