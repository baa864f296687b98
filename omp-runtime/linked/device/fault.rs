//! Names the pointer when a region dereferences one that was not mapped.
//!
//! The devices live in the host's address space, where such a pointer would simply work. So the region gets, in its
//! place, an address in the middle of a range that nothing may touch, and a signal handler says whose range it is.

use core::ffi::{c_int, c_void};
use core::ops::Range;

use super::Label;
use crate::state::{Global, Slot};
use crate::sys::{Chain, Mutex};

const SIGSEGV: c_int = 11;
const SA_SIGINFO_ONSTACK: c_int = 0x0800_0004;
const MAP_PRIVATE_ANONYMOUS_NORESERVE: c_int = 0x4022;

/// `struct sigaction`.
#[derive(Clone, Copy, Default)]
#[repr(C)]
struct Action {
    handler: usize,
    mask: [usize; 128 / size_of::<usize>()],
    flags: c_int,
    restorer: usize,
}

/// The start of `siginfo_t`.
#[repr(C)]
struct Information {
    numbers: [c_int; 3],
    address: usize,
}

unsafe extern "C" {
    fn mmap(address: usize, bytes: usize, protection: c_int, flags: c_int, file: c_int, offset: isize) -> isize;
    fn sigaction(signal: c_int, new: Option<&Action>, old: Option<&mut Action>) -> c_int;
}

#[derive(Default)]
struct Traps {
    ranges: Chain<(Range<usize>, Label)>,
    /// What the program did with the signal before. It is set once, under `adding`.
    previous: Chain<Action>,
    adding: Mutex<()>,
}

unsafe impl Global for Traps {
    const SLOT: Slot = Slot::Traps;

    fn create() -> Self {
        Self::default()
    }
}

/// An address whose use, even with a large subscript, ends the program with a message about `label`.
pub fn trap(label: Label) -> usize {
    let traps = Traps::get();
    traps.adding.with(|_| {
        if traps.previous.iter().next().is_none() {
            let mut previous = Action::default();
            let action = Action { handler: handle as *const () as usize, flags: SA_SIGINFO_ONSTACK, ..previous };
            unsafe { sigaction(SIGSEGV, Some(&action), Some(&mut previous)) };
            traps.previous.push(previous);
        }
        let known = traps.ranges.iter().find(|(_, other)| *other == label);
        let (range, _) = known.unwrap_or_else(|| traps.ranges.push((reserve(), label)));
        range.start + range.len() / 2
    })
}

/// Address space that costs no memory: as much of it as the process's limits allow.
fn reserve() -> Range<usize> {
    let attempt = |bits: u32| {
        let start = unsafe { mmap(0, 1 << bits, 0, MAP_PRIVATE_ANONYMOUS_NORESERVE, -1, 0) };
        (start != -1).then(|| start as usize..start as usize + (1 << bits))
    };
    let range = [usize::BITS / 2 + 2, 24, 16].into_iter().find_map(attempt);
    range.unwrap_or_else(|| stop!("ompkit: error: the emulated device is out of address space"))
}

extern "C" fn handle(signal: c_int, information: &Information, context: *mut c_void) {
    let traps = Traps::get();
    if let Some((_, Label { name, site })) = traps.ranges.iter().find(|it| it.0.contains(&information.address)) {
        stop!("{site}: error: `{name}` is used on the device, but the storage that it refers to is not mapped");
    }
    type Handler = extern "C" fn(c_int, &Information, *mut c_void);
    match traps.previous.iter().next() {
        Some(&Action { handler: handler @ 2.., .. }) => {
            (unsafe { core::mem::transmute::<usize, Handler>(handler) })(signal, information, context);
        }
        // The instruction runs again and meets the default action.
        _ => drop(unsafe { sigaction(SIGSEGV, Some(&Action::default()), None) }),
    }
}
