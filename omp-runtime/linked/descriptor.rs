//! What Fortran cannot say about an array, or not in a pure procedure.
//!
//! The object is a `class(*)` dummy of assumed rank. Both compilers pass a descriptor that starts with its address.

#[unsafe(no_mangle)]
extern "C" fn ompk_address_(descriptor: &usize) -> usize {
    *descriptor
}

/// Makes the pointer that is the only component of `holder` describe an object like `like` that lies at `address`.
#[unsafe(no_mangle)]
unsafe extern "C" fn ompk_aim_(holder: *mut usize, bytes: &i64, like: *const usize, address: &usize) {
    for word in 0..*bytes as usize / size_of::<usize>() {
        unsafe { *holder.add(word) = if word == 0 { *address } else { like.add(word).read_volatile() } };
    }
}
