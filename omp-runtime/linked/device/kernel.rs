//! Gives a region the device's addresses, and runs it.

use alloc::vec::Vec;
use core::ffi::c_int;
use core::sync::atomic::Ordering;

use super::launch::{Controls, Kernel, on_new_thread};
use super::list::{List, Pointers};
use super::mapping::Mapping;
use super::memory::{self, read_word, write_word};
use super::place::Place;
use super::table::WORD;
use super::{Device, Label, fault};
use crate::abi::map;
use crate::native;
use crate::state::{Global, Slot};

/// The device's address for the argument of this index. The list's items have been mapped.
///
/// An address that matches nothing keeps its value, unless the region dereferences it and it is not the device's.
#[unsafe(no_mangle)]
pub extern "C" fn ompk_translate(list: &List, index: c_int) -> usize {
    let argument = &list.arguments[index as usize];
    let address = argument.address;
    if let Some(origin) = list.origin {
        return original(origin, address).unwrap_or(address);
    }
    let Some(device) = list.separate_device().filter(|_| address != 0) else { return address };
    let own = list.items.iter().filter(|item| item.is(map::POINTEE) == argument.is_pointer);
    device.table.with(|table| match (table.based_on(address, own), argument.used) {
        (Some(block), _) => block.translate(address),
        (None, _) if table.is_devices_own(address) => address,
        (None, Some(label)) => fault::trap(label),
        // The end of a range that the region walks from another pointer.
        (None, None) => table.containing(address - 1).map_or(address, |block| block.translate(address)),
    })
}

/// Makes a word of a region's data block refer to the device's copy of the argument of this index.
///
/// The word is the variable's address, or that of a Fortran descriptor of this rank which starts with it.
#[unsafe(no_mangle)]
unsafe extern "C" fn ompk_redirect(list: &mut List, index: c_int, word: &mut usize, rank: c_int) {
    let (host, device) = (list.arguments[index as usize].address, ompk_translate(list, index));
    if *word == host {
        *word = device;
    } else if host != device && *word != 0 && unsafe { read_word(*word) } == host {
        // Enough for either compiler's descriptor with its type information. Word by word, since it may be shorter.
        let read = |index| unsafe { (*word as *const usize).wrapping_add(index).read_volatile() };
        let mut descriptor: alloc::boxed::Box<[usize]> = (0..7 + 3 * rank as usize).map(read).collect();
        descriptor[0] = device;
        *word = descriptor.as_mut_ptr() as usize;
        list.descriptors.push(descriptor);
    }
}

/// Runs a `target` region between `ompk_enter` and `ompk_exit`.
#[unsafe(no_mangle)]
unsafe extern "C" fn ompk_run(list: &mut List, entry: unsafe extern "C" fn(usize), data: usize, thread_limit: c_int) {
    let kernel = Kernel { entry, data, thread_limit };
    let Some(device) = list.device else { return unsafe { run_on_host(list, kernel) } };
    let mut controls = Initial::get().0;
    controls.place = Place { device: Some(device.number as u8), ..Place::unpack(controls.place) }.pack();
    let traps = list.with_mapping(|mapping, list| {
        list.dereferences
            .iter()
            .flat_map(|(pointers, label)| unsafe { mapping.set_traps(pointers, *label) })
            .collect::<Vec<_>>()
    });
    with_teams_controls(device, || unsafe { kernel.run(controls) });
    list.with_mapping(|mapping, _| traps.iter().flatten().for_each(|trap| unsafe { mapping.lift(trap) }));
}

/// The control variables that the environment gives an initial thread, and so a device.
struct Initial(Controls);

unsafe impl Global for Initial {
    const SLOT: Slot = Slot::DeviceControls;

    fn create() -> Self {
        let mut controls = Controls::current();
        on_new_thread(|| controls = Controls::current());
        Self(controls)
    }
}

/// The runtimes have one `nteams-var` and one `teams-thread-limit-var`, so a device that has its own borrows them.
fn with_teams_controls(device: &Device, action: impl FnOnce()) {
    let [teams, limit] = device.teams.each_ref().map(|value| value.load(Ordering::Relaxed));
    let outer = (teams > 0 || limit > 0).then(|| (native::omp_get_max_teams(), native::omp_get_teams_thread_limit()));
    let set = |(new_teams, new_limit)| {
        if teams > 0 {
            native::omp_set_num_teams(new_teams);
        }
        if limit > 0 {
            native::omp_set_teams_thread_limit(new_limit);
        }
    };
    set((teams, limit));
    action();
    outer.map(set);
}

/// The host address that a device address stands for.
fn original(device: &Device, address: usize) -> Option<usize> {
    let (start, allocation) = device.table.with(|table| table.memory.around(address))?;
    (allocation.host != 0).then(|| allocation.host + (address - start))
}

/// In a reverse offload, what the host mapped is present on the host, and only `always` moves it.
unsafe fn run_on_host(list: &List, kernel: Kernel) {
    let mut controls = Controls::current();
    let Some(origin) = list.origin else { return unsafe { kernel.run(controls) } };
    let moved = |kind| {
        let items = list.items.iter().filter(move |item| item.is(map::ALWAYS) && item.is(kind));
        items.filter_map(|item| Some((original(origin, item.address)?, item)))
    };
    controls.place = Place { device: None, ..Place::unpack(controls.place) }.pack();
    unsafe {
        moved(map::TO).for_each(|(host, item)| memory::copy(host, item.address, item.bytes));
        kernel.run(controls);
        moved(map::FROM).for_each(|(host, item)| memory::copy(item.address, host, item.bytes));
    }
}

/// A pointer in device memory that leads to a fault while a region runs.
struct Trap {
    pointer: usize,
    value: usize,
    bait: usize,
    was_attached: bool,
}

impl Mapping<'_> {
    /// Replaces the pointers that still lead to the host, were never set, or lead to a copy that is gone.
    unsafe fn set_traps(&mut self, pointers: &Pointers, label: Label) -> Vec<Trap> {
        let mut pointers = pointers.clone();
        if pointers.holder.end == usize::MAX {
            let block = self.table.containing(pointers.holder.start).filter(|it| it.host == pointers.holder.start);
            pointers.holder.end = block.map_or(pointers.holder.start, |block| block.end());
        }
        let mut traps = Vec::new();
        for (pointer, block) in unsafe { self.present_pointers(&pointers) } {
            let copy = block.translate(pointer);
            let value = unsafe { read_word(copy) };
            let pointee = self.table.attached.get(&pointer);
            let is_stray = match pointee {
                Some(&pointee) => pointee != 0 && self.table.containing(pointee).is_none(),
                None => unsafe { value == read_word(pointer) || memory::is_poison(copy, WORD) },
            };
            if is_stray && value != 0 && !self.table.is_devices_own(value) {
                let trap = Trap { pointer, value, bait: fault::trap(label), was_attached: pointee.is_some() };
                unsafe { write_word(copy, trap.bait) };
                // Another thread's transfer must not bring the bait to the host.
                self.table.attached.entry(pointer).or_insert(0);
                traps.push(trap);
            }
        }
        traps
    }

    unsafe fn lift(&mut self, trap: &Trap) {
        let Some(copy) = self.table.containing(trap.pointer).map(|block| block.translate(trap.pointer)) else { return };
        if unsafe { read_word(copy) } == trap.bait {
            unsafe { write_word(copy, trap.value) };
        }
        if !trap.was_attached && self.table.attached.get(&trap.pointer) == Some(&0) {
            self.table.attached.remove(&trap.pointer);
        }
    }
}
