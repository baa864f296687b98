//! Locks. They exclude the program's own threads too.

use alloc::boxed::Box;
use core::ffi::c_int;
use core::sync::atomic::{AtomicI32, AtomicUsize, Ordering};

use super::task;

unsafe extern "C" {
    safe fn sched_yield() -> c_int;
}

#[derive(Default)]
#[repr(C)]
struct NestLock {
    lock: AtomicI32,
    depth: AtomicI32,
    owner: AtomicUsize,
}

#[unsafe(no_mangle)]
extern "C" fn omp_init_lock(lock: &AtomicI32) {
    omp_unset_lock(lock);
}

#[unsafe(no_mangle)]
extern "C" fn omp_destroy_lock(_lock: &AtomicI32) {}

#[unsafe(no_mangle)]
extern "C" fn omp_set_lock(lock: &AtomicI32) {
    while omp_test_lock(lock) == 0 {
        sched_yield();
    }
}

#[unsafe(no_mangle)]
extern "C" fn omp_unset_lock(lock: &AtomicI32) {
    lock.store(0, Ordering::Release);
}

#[unsafe(no_mangle)]
extern "C" fn omp_test_lock(lock: &AtomicI32) -> c_int {
    (lock.swap(1, Ordering::Acquire) == 0).into()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn omp_init_nest_lock(lock: *mut NestLock) {
    unsafe { lock.write(NestLock::default()) }
}

#[unsafe(no_mangle)]
extern "C" fn omp_destroy_nest_lock(_lock: &NestLock) {}

#[unsafe(no_mangle)]
extern "C" fn omp_set_nest_lock(lock: &NestLock) {
    while omp_test_nest_lock(lock) == 0 {
        sched_yield();
    }
}

#[unsafe(no_mangle)]
extern "C" fn omp_unset_nest_lock(lock: &NestLock) {
    if lock.depth.fetch_sub(1, Ordering::Relaxed) == 1 {
        lock.owner.store(0, Ordering::Relaxed);
        omp_unset_lock(&lock.lock);
    }
}

#[unsafe(no_mangle)]
extern "C" fn omp_test_nest_lock(lock: &NestLock) -> c_int {
    let task = task::current(|task| task.id);
    if lock.owner.load(Ordering::Relaxed) != task && omp_test_lock(&lock.lock) == 0 {
        return 0;
    }
    lock.owner.store(task, Ordering::Relaxed);
    lock.depth.fetch_add(1, Ordering::Relaxed) + 1
}

// A Fortran integer is too small for a nestable lock, so it holds the address of one.
#[unsafe(no_mangle)]
unsafe extern "C" fn omp_init_nest_lock_(lock: *mut *mut NestLock) {
    unsafe { lock.write(Box::into_raw(Box::default())) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn omp_destroy_nest_lock_(lock: &*mut NestLock) {
    drop(unsafe { Box::from_raw(*lock) });
}

#[unsafe(no_mangle)]
extern "C" fn omp_set_nest_lock_(lock: &&NestLock) {
    omp_set_nest_lock(lock);
}

#[unsafe(no_mangle)]
extern "C" fn omp_unset_nest_lock_(lock: &&NestLock) {
    omp_unset_nest_lock(lock);
}

#[unsafe(no_mangle)]
extern "C" fn omp_test_nest_lock_(lock: &&NestLock) -> c_int {
    omp_test_nest_lock(lock)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_nestable_lock_counts_for_its_owner_alone() {
        let lock = NestLock::default();
        let elsewhere = || std::thread::scope(|scope| scope.spawn(|| omp_test_nest_lock(&lock)).join().unwrap());
        omp_set_nest_lock(&lock);
        assert_eq!((omp_test_nest_lock(&lock), elsewhere()), (2, 0));
        omp_unset_nest_lock(&lock);
        omp_unset_nest_lock(&lock);
        assert_eq!(elsewhere(), 1);
    }
}
