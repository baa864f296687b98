//! Allocators. Every memory space is the heap; the traits that matter are alignment, pool size and fallback.

use alloc::boxed::Box;
use core::ffi::c_int;
use core::ptr::null_mut;
use core::sync::atomic::{AtomicUsize, Ordering};

use super::task;
use crate::sys;

const DEFAULT_ALLOCATOR: usize = 1;
const LAST_PREDEFINED: usize = 8;

const ALIGNMENT: c_int = 2;
const POOL_SIZE: c_int = 4;
const FALLBACK: c_int = 5;
const FALLBACK_DATA: c_int = 6;

const DEFAULT_VALUE: usize = usize::MAX;
const DEFAULT_FALLBACK: usize = 11;
const ABORT_FALLBACK: usize = 13;
const ALLOCATOR_FALLBACK: usize = 14;

#[repr(C)]
struct Trait {
    key: c_int,
    value: usize,
}

struct Allocator {
    alignment: usize,
    /// What is left of the pool.
    room: AtomicUsize,
    fallback: usize,
    fallback_allocator: usize,
}

/// Precedes each allocation.
#[repr(C, align(16))]
struct Header {
    block: *mut u8,
    bytes: usize,
    allocator: usize,
}

unsafe fn defined<'a>(handle: usize) -> Option<&'a Allocator> {
    (handle > LAST_PREDEFINED).then(|| unsafe { &*(handle as *const Allocator) })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn omp_init_allocator(_memspace: usize, count: c_int, traits: *const Trait) -> usize {
    let traits = unsafe { sys::slice(traits, count) };
    let value = |key, default| {
        traits.iter().find(|given| given.key == key && given.value != DEFAULT_VALUE).map_or(default, |it| it.value)
    };
    let allocator = Allocator {
        alignment: value(ALIGNMENT, 1),
        room: value(POOL_SIZE, usize::MAX).into(),
        fallback: value(FALLBACK, DEFAULT_FALLBACK),
        fallback_allocator: value(FALLBACK_DATA, DEFAULT_ALLOCATOR),
    };
    if allocator.alignment.is_power_of_two() { Box::into_raw(Box::new(allocator)) as usize } else { 0 }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn omp_destroy_allocator(handle: usize) {
    if handle > LAST_PREDEFINED {
        drop(unsafe { Box::from_raw(handle as *mut Allocator) });
    }
}

#[unsafe(no_mangle)]
extern "C" fn omp_set_default_allocator(handle: usize) {
    task::current(|task| task.allocator = handle.max(DEFAULT_ALLOCATOR));
}

#[unsafe(no_mangle)]
extern "C" fn omp_get_default_allocator() -> usize {
    task::current(|task| task.allocator)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn omp_aligned_alloc(mut alignment: usize, bytes: usize, handle: usize) -> *mut u8 {
    if bytes == 0 {
        return null_mut();
    }
    let mut handle = if handle == 0 { omp_get_default_allocator() } else { handle };
    while let Some(allocator) = unsafe { defined(handle) } {
        alignment = alignment.max(allocator.alignment);
        if allocator.room.try_update(Ordering::Relaxed, Ordering::Relaxed, |room| room.checked_sub(bytes)).is_ok() {
            let memory = with_header(alignment, bytes, handle);
            if !memory.is_null() {
                return memory;
            }
            allocator.room.fetch_add(bytes, Ordering::Relaxed);
        }
        handle = match allocator.fallback {
            DEFAULT_FALLBACK => DEFAULT_ALLOCATOR,
            ALLOCATOR_FALLBACK => allocator.fallback_allocator,
            ABORT_FALLBACK => stop!("ompkit: error: an allocator with `omp_atv_abort_fb` cannot give {bytes} bytes"),
            _ => return null_mut(),
        };
    }
    with_header(alignment, bytes, handle)
}

fn with_header(alignment: usize, bytes: usize, allocator: usize) -> *mut u8 {
    let alignment = alignment.max(align_of::<Header>());
    let offset = size_of::<Header>().next_multiple_of(alignment);
    let block = sys::allocate(bytes.saturating_add(offset), alignment);
    if block.is_null() {
        return block;
    }
    let memory = block.wrapping_add(offset);
    unsafe { memory.cast::<Header>().sub(1).write(Header { block, bytes, allocator }) };
    memory
}

unsafe fn header(memory: *mut u8) -> Option<Header> {
    (!memory.is_null()).then(|| unsafe { memory.cast::<Header>().sub(1).read() })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn omp_free(memory: *mut u8, _handle: usize) {
    let Some(header) = (unsafe { header(memory) }) else { return };
    if let Some(allocator) = unsafe { defined(header.allocator) } {
        allocator.room.fetch_add(header.bytes, Ordering::Relaxed);
    }
    unsafe { sys::free(header.block) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn omp_alloc(bytes: usize, handle: usize) -> *mut u8 {
    unsafe { omp_aligned_alloc(1, bytes, handle) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn omp_aligned_calloc(alignment: usize, count: usize, size: usize, handle: usize) -> *mut u8 {
    let bytes = count.saturating_mul(size);
    let memory = unsafe { omp_aligned_alloc(alignment, bytes, handle) };
    if !memory.is_null() {
        unsafe { memory.write_bytes(0, bytes) };
    }
    memory
}

#[unsafe(no_mangle)]
unsafe extern "C" fn omp_calloc(count: usize, size: usize, handle: usize) -> *mut u8 {
    unsafe { omp_aligned_calloc(1, count, size, handle) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn omp_realloc(old: *mut u8, bytes: usize, handle: usize, old_handle: usize) -> *mut u8 {
    unsafe {
        let Some(header) = header(old) else { return omp_alloc(bytes, handle) };
        let new = omp_alloc(bytes, if handle == 0 { header.allocator } else { handle });
        if !new.is_null() {
            new.copy_from_nonoverlapping(old, bytes.min(header.bytes));
        }
        if !new.is_null() || bytes == 0 {
            omp_free(old, old_handle);
        }
        new
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pool_runs_out_and_refills() {
        const NULL_FALLBACK: usize = 12;
        let traits = [(ALIGNMENT, 256), (POOL_SIZE, 100), (FALLBACK, NULL_FALLBACK)];
        unsafe {
            let pool = omp_init_allocator(0, 3, traits.map(|(key, value)| Trait { key, value }).as_ptr());
            let first = omp_alloc(60, pool);
            assert!(!first.is_null() && (first as usize).is_multiple_of(256));
            assert!(omp_alloc(60, pool).is_null());
            omp_free(first, 0);
            assert!(!omp_alloc(100, pool).is_null());
        }
    }
}
