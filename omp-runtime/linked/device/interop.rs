//! The interoperability routines. No device has a foreign runtime, so every object is `omp_interop_none`.

use core::ffi::{CStr, c_char, c_int};
use core::ptr::null;

const EMPTY: c_int = -1;
const OUT_OF_RANGE: c_int = -2;

/// From `omp_ipr_fr_id`, which is -1, downwards.
const PROPERTIES: [&CStr; 9] = [
    c"fr_id",
    c"fr_name",
    c"vendor",
    c"vendor_name",
    c"device_num",
    c"platform",
    c"device",
    c"device_context",
    c"targetsync",
];

/// From `omp_irc_no_value`, which is 1, downwards.
const RETURN_CODES: [&CStr; 8] = [
    c"the property has no value",
    c"success",
    c"the object is omp_interop_none",
    c"the property is out of range",
    c"the property is an integer",
    c"the property is a pointer",
    c"the property is a string",
    c"another error",
];

fn downwards(names: &[&'static CStr], first: c_int, value: c_int) -> *const c_char {
    let index = usize::try_from(first.saturating_sub(value)).ok();
    index.and_then(|index| names.get(index)).map_or(null(), |name| name.as_ptr())
}

#[unsafe(no_mangle)]
extern "C" fn ompk_omp_get_num_interop_properties(_interop: usize) -> c_int {
    0
}

#[unsafe(no_mangle)]
extern "C" fn ompk_omp_get_interop_int(interop: usize, property: c_int, code: Option<&mut c_int>) -> usize {
    if let Some(code) = code {
        *code = if ompk_omp_get_interop_name(interop, property).is_null() { OUT_OF_RANGE } else { EMPTY };
    }
    0
}

#[unsafe(no_mangle)]
extern "C" fn ompk_omp_get_interop_ptr(interop: usize, property: c_int, code: Option<&mut c_int>) -> usize {
    ompk_omp_get_interop_int(interop, property, code)
}

#[unsafe(no_mangle)]
extern "C" fn ompk_omp_get_interop_str(interop: usize, property: c_int, code: Option<&mut c_int>) -> usize {
    ompk_omp_get_interop_int(interop, property, code)
}

#[unsafe(no_mangle)]
extern "C" fn ompk_omp_get_interop_name(_interop: usize, property: c_int) -> *const c_char {
    downwards(&PROPERTIES, -1, property)
}

#[unsafe(no_mangle)]
extern "C" fn ompk_omp_get_interop_type_desc(_interop: usize, _property: c_int) -> *const c_char {
    null()
}

#[unsafe(no_mangle)]
extern "C" fn ompk_omp_get_interop_rc_desc(_interop: usize, code: c_int) -> *const c_char {
    downwards(&RETURN_CODES, 1, code)
}
