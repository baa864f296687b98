//! The C library, and what `no_std` code needs on top of it: memory, locks, messages and the environment.

use alloc::borrow::Cow;
use alloc::boxed::Box;
use alloc::string::String;
use core::cell::UnsafeCell;
use core::ffi::{CStr, c_char, c_int, c_uint, c_void};
use core::fmt;
use core::sync::atomic::{AtomicPtr, Ordering};

unsafe extern "C" {
    pub safe fn malloc(bytes: usize) -> *mut u8;
    pub safe fn calloc(count: usize, size: usize) -> *mut u8;
    pub safe fn pthread_key_create(key: &mut c_uint, destructor: unsafe extern "C" fn(*mut c_void)) -> c_int;
    pub safe fn pthread_getspecific(key: c_uint) -> *mut c_void;
    pub safe fn pthread_setspecific(key: c_uint, value: *mut c_void) -> c_int;
    pub fn free(block: *mut u8);
    fn posix_memalign(block: *mut *mut u8, alignment: usize, bytes: usize) -> c_int;
    fn getenv(name: *const c_char) -> *const c_char;
    fn write(file: c_int, bytes: *const u8, count: usize) -> isize;
    fn fflush(stream: *mut c_void) -> c_int;
    safe fn _exit(status: c_int) -> !;
    pub safe fn getpagesize() -> c_int;
    fn pthread_mutex_lock(mutex: *mut [u64; 8]) -> c_int;
    fn pthread_mutex_unlock(mutex: *mut [u64; 8]) -> c_int;
}

/// Ends the program with a message, as an OpenMP runtime error does.
macro_rules! stop {
    ($($message:tt)*) => { $crate::sys::stop(format_args!($($message)*)) };
}

pub fn stop(message: fmt::Arguments) -> ! {
    unsafe { fflush(core::ptr::null_mut()) };
    print_error(&alloc::format!("{message}\n"));
    // Exit handlers would wait for the threads that are still in the region, or for a lock that the caller holds.
    _exit(1)
}

/// Writes to standard error in one call, so that lines from several threads stay whole.
pub fn print_error(text: &str) {
    unsafe { write(2, text.as_ptr(), text.len()) };
}

/// Null when there is no memory. `alignment` is a power of two.
pub fn allocate(bytes: usize, alignment: usize) -> *mut u8 {
    if alignment <= 2 * size_of::<usize>() {
        return malloc(bytes.max(alignment));
    }
    let mut block = core::ptr::null_mut();
    unsafe { posix_memalign(&mut block, alignment, bytes) };
    block
}

/// A C string as text. Null gives an empty one.
pub unsafe fn text<'a>(string: *const c_char) -> Cow<'a, str> {
    if string.is_null() { Cow::Borrowed("") } else { unsafe { CStr::from_ptr(string) }.to_string_lossy() }
}

/// The `count` elements at `first`, which may be null when there are none.
pub unsafe fn slice<'a, T>(first: *const T, count: impl TryInto<usize>) -> &'a [T] {
    match count.try_into() {
        Ok(count) if !first.is_null() => unsafe { core::slice::from_raw_parts(first, count) },
        _ => &[],
    }
}

/// An environment variable, unless it is unset or empty.
pub fn variable(name: &CStr) -> Option<String> {
    Some(unsafe { text(getenv(name.as_ptr())) }.into_owned()).filter(|value| !value.is_empty())
}

/// An environment variable whose case and surrounding blanks do not matter.
pub fn setting(name: &CStr) -> Option<String> {
    variable(name).map(|value| value.trim().to_ascii_lowercase())
}

/// The nearest `int` to an 8-byte Fortran integer.
pub fn narrow(value: i64) -> c_int {
    value.clamp(c_int::MIN.into(), c_int::MAX.into()) as c_int
}

/// A value behind a POSIX mutex, whose static initialiser is all zeros on Linux.
#[derive(Default)]
pub struct Mutex<T> {
    mutex: UnsafeCell<[u64; 8]>,
    value: UnsafeCell<T>,
}

unsafe impl<T: Send> Sync for Mutex<T> {}

impl<T> Mutex<T> {
    pub fn with<R>(&self, action: impl FnOnce(&mut T) -> R) -> R {
        self.lock();
        let result = action(unsafe { &mut *self.value.get() });
        unsafe { self.unlock() };
        result
    }

    pub fn lock(&self) {
        unsafe { pthread_mutex_lock(self.mutex.get()) };
    }

    /// The calling thread holds the lock.
    pub unsafe fn unlock(&self) {
        unsafe { pthread_mutex_unlock(self.mutex.get()) };
    }
}

/// A list that only grows, which threads and signal handlers read without a lock.
pub struct Chain<T>(AtomicPtr<(T, Chain<T>)>);

impl<T> Default for Chain<T> {
    fn default() -> Self {
        Self(AtomicPtr::default())
    }
}

impl<T: Sync> Chain<T> {
    /// Newest first.
    pub fn iter(&self) -> impl Iterator<Item = &T> {
        let follow = |link: &Self| unsafe { link.0.load(Ordering::Acquire).as_ref() };
        core::iter::successors(follow(self), move |node| follow(&node.1)).map(|node| &node.0)
    }

    pub fn push(&self, value: T) -> &T {
        let node = Box::into_raw(Box::new((value, Self::default())));
        self.0.update(Ordering::AcqRel, Ordering::Acquire, |head| {
            unsafe { &(*node).1 }.0.store(head, Ordering::Relaxed);
            node
        });
        unsafe { &(*node).0 }
    }
}

#[cfg(not(test))]
mod language_support {
    use core::alloc::{GlobalAlloc, Layout};

    /// Every copy of this code in a process allocates from the same heap, so they can share their state.
    struct Malloc;

    unsafe impl GlobalAlloc for Malloc {
        unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
            super::allocate(layout.size(), layout.align())
        }

        unsafe fn dealloc(&self, block: *mut u8, _: Layout) {
            unsafe { super::free(block) }
        }
    }

    #[global_allocator]
    static ALLOCATOR: Malloc = Malloc;

    // The precompiled `alloc` names these, though nothing unwinds. As local symbols they clash with no other library.
    core::arch::global_asm!(".pushsection .text", "rust_eh_personality:", "_Unwind_Resume:", ".zero 4", ".popsection");

    #[panic_handler]
    fn panic(_: &core::panic::PanicInfo) -> ! {
        super::print_error("ompkit: error: the support library is out of memory or was given invalid data\n");
        super::_exit(1)
    }
}
