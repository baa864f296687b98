//! The instances of `groupprivate` variables.

use alloc::boxed::Box;
use alloc::collections::BTreeMap;
use core::ffi::c_int;

use super::place::Place;
use crate::native;
use crate::state::{Global, Slot};
use crate::sys::Mutex;

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Line(#[expect(dead_code)] [u8; 64]);

/// The variable's address, the device and the team.
type Key = (usize, Option<u8>, c_int);

#[derive(Default)]
struct Groups {
    instances: Mutex<BTreeMap<Key, Box<[Line]>>>,
    /// Held by a region that names such a variable, since the teams of two regions have the same numbers.
    turn: Mutex<()>,
}

unsafe impl Global for Groups {
    const SLOT: Slot = Slot::Groups;

    fn create() -> Self {
        Self::default()
    }
}

/// The instance of a variable that belongs to the caller's team. `address` may be that of another instance.
#[unsafe(no_mangle)]
extern "C" fn ompk_group_variable(address: usize, bytes: i64) -> usize {
    let (device, team) = (Place::here().device, native::omp_get_team_num());
    let make = || alloc::vec![Line([0; 64]); (bytes as usize).div_ceil(size_of::<Line>())].into();
    Groups::get().instances.with(|instances| {
        let original =
            instances.iter().find(|(_, it)| it.as_ptr() as usize == address).map_or(address, |(key, _)| key.0);
        instances.entry((original, device, team)).or_insert_with(make).as_mut_ptr() as usize
    })
}

#[unsafe(no_mangle)]
extern "C" fn ompk_group_begin() {
    Groups::get().turn.lock();
}

#[unsafe(no_mangle)]
unsafe extern "C" fn ompk_group_end() {
    unsafe { Groups::get().turn.unlock() }
}
