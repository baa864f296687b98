//! The one copy of the state in a process.
//!
//! An executable and each shared library may all hold this code. They meet in `ompk_state`, a unique symbol that the
//! dynamic linker merges even between libraries that were loaded privately.

use alloc::boxed::Box;
use core::ptr::null_mut;
use core::sync::atomic::{AtomicPtr, Ordering};

core::arch::global_asm!(
    ".pushsection .bss.ompk_state, \"awG\", %nobits, ompk_state, comdat",
    ".weak ompk_state",
    ".type ompk_state, %gnu_unique_object",
    ".size ompk_state, 128",
    ".balign 64",
    "ompk_state: .zero 128",
    ".popsection",
);

unsafe extern "C" {
    safe static ompk_state: [AtomicPtr<()>; 16];
}

/// The places in `ompk_state`. Each belongs to one type.
pub enum Slot {
    Reductions,
    Serial,
    Devices,
    Images,
    Variables,
    Traps,
    Groups,
    DeviceControls,
    Threadprivate,
}

/// A type with one value in the process, made on first use.
///
/// # Safety
///
/// No two types name the same slot.
pub unsafe trait Global: Sync + Sized + 'static {
    const SLOT: Slot;

    /// Threads that race may each make a value. All but one are dropped.
    fn create() -> Self;

    fn get() -> &'static Self {
        Self::existing().unwrap_or_else(install)
    }

    fn existing() -> Option<&'static Self> {
        unsafe { ompk_state[Self::SLOT as usize].load(Ordering::Acquire).cast::<Self>().as_ref() }
    }
}

#[cold]
fn install<T: Global>() -> &'static T {
    let fresh = Box::into_raw(Box::new(T::create()));
    match ompk_state[T::SLOT as usize].compare_exchange(null_mut(), fresh.cast(), Ordering::AcqRel, Ordering::Acquire) {
        Ok(_) => unsafe { &*fresh },
        Err(winner) => unsafe {
            drop(Box::from_raw(fresh));
            &*winner.cast()
        },
    }
}
