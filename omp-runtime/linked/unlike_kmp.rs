//! What libomp has, and libgomp and the serial runtime have no use for: lock hints and a tool interface.

use core::ffi::{c_int, c_void};

unsafe extern "C" {
    fn omp_init_lock(lock: *mut c_void);
    fn omp_init_nest_lock(lock: *mut c_void);
    fn omp_init_nest_lock_(lock: *mut c_void);
}

#[unsafe(no_mangle)]
unsafe extern "C" fn omp_init_lock_with_hint(lock: *mut c_void, _hint: c_int) {
    unsafe { omp_init_lock(lock) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn omp_init_nest_lock_with_hint(lock: *mut c_void, _hint: c_int) {
    unsafe { omp_init_nest_lock(lock) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn omp_init_nest_lock_with_hint_(lock: *mut c_void, _hint: &c_int) {
    unsafe { omp_init_nest_lock_(lock) }
}

#[unsafe(no_mangle)]
extern "C" fn omp_control_tool(_command: c_int, _modifier: c_int, _argument: *mut c_void) -> c_int {
    const NO_TOOL: c_int = -2;
    NO_TOOL
}
