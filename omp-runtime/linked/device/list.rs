//! What lowered code says about one directive: arrays of addresses, sizes, kinds and names.
//!
//! `ompk_open` makes a list and `ompk_close` frees it. In between, straight code and the generated loops of iterators
//! and mappers append to its arrays, and then a directive's entry point acts on them all at once, so the order of the
//! clauses cannot matter. Every argument is a scalar passed by value, as Fortran's `bind(c)` can.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::ffi::c_int;
use core::ops::Range;
use core::sync::atomic::Ordering;

use super::place::Place;
use super::{Device, Label, Machine, Text};
use crate::abi::mode;
use crate::state::Global;

#[derive(Clone, Copy)]
pub struct Item {
    pub address: usize,
    pub bytes: usize,
    /// Bits of [`crate::abi::map`].
    pub kind: c_int,
    pub name: Text,
    /// The value of its base pointer, or else the address of its variable.
    pub base: usize,
}

impl Item {
    pub fn range(&self) -> Range<usize> {
        self.address..self.address + self.bytes
    }

    pub fn is(&self, kind: c_int) -> bool {
        self.kind & kind != 0
    }
}

/// The pointers with a given value in some host storage.
///
/// Fortran cannot take the address of a pointer or allocatable component, so it names the structure around it.
#[derive(Clone, PartialEq)]
pub struct Pointers {
    pub holder: Range<usize>,
    /// Zero stands for any value.
    pub value: usize,
}

pub struct Attachment {
    pub pointers: Pointers,
    /// The rank of a Fortran array, whose descriptor follows the pointer.
    pub rank: usize,
    /// The index of the item that it points to.
    pub item: usize,
}

/// An address that the region needs on the device.
pub struct Argument {
    pub address: usize,
    /// Whether it is the value of a pointer, not the address of a variable.
    pub is_pointer: bool,
    /// Where the region dereferences it, if it does.
    pub used: Option<Label>,
}

pub struct List {
    /// `None` when the directive acts on the host.
    pub device: Option<&'static Device>,
    /// The device that a `device(ancestor: 1)` region comes from.
    pub origin: Option<&'static Device>,
    pub site: Text,
    pub items: Vec<Item>,
    pub attachments: Vec<Attachment>,
    pub arguments: Vec<Argument>,
    /// Pointers in mapped storage that the region dereferences.
    pub dereferences: Vec<(Pointers, Label)>,
    /// Copies of Fortran descriptors, which last as long as the region.
    pub descriptors: Vec<Box<[usize]>>,
    /// What each instance of the iterators that are running must not share with another.
    instances: Vec<usize>,
}

impl List {
    /// The device, if the directive is to map anything to it.
    pub fn separate_device(&self) -> Option<&'static Device> {
        self.device.filter(|_| !Machine::get().shares_memory())
    }
}

/// Makes the devices share the host's memory.
#[unsafe(no_mangle)]
extern "C" fn ompk_share_memory() {
    Machine::get().shares_memory.store(true, Ordering::Relaxed);
}

#[unsafe(no_mangle)]
pub extern "C" fn ompk_open(device: c_int, mode: c_int, site: Text) -> Box<List> {
    let machine = Machine::get();
    if mode & mode::SHARED_MEMORY != 0 {
        ompk_share_memory();
    }
    let (device, origin) = match (mode & mode::OFFLOAD != 0, mode & mode::ANCESTOR != 0) {
        (false, _) => (None, None),
        (true, false) => (machine.choose(device, site), None),
        (true, true) => (None, Place::here().device.and_then(|number| machine.devices().get(usize::from(number)))),
    };
    let (items, attachments, arguments, dereferences, descriptors, instances) = Default::default();
    Box::new(List { device, origin, site, items, attachments, arguments, dereferences, descriptors, instances })
}

#[unsafe(no_mangle)]
pub extern "C" fn ompk_close(_list: Box<List>) {}

/// Adds a list item, or one contiguous piece of it.
#[unsafe(no_mangle)]
pub extern "C" fn ompk_map(list: &mut List, address: usize, bytes: i64, kind: c_int, name: Text, base: usize) {
    if list.device.is_none() && list.origin.is_none() {
        return;
    }
    let Some(bytes) = usize::try_from(bytes).ok().filter(|&bytes| address.checked_add(bytes).is_some()) else {
        stop!("{}: error: `{name}` has a negative length", list.site);
    };
    match list.items.last_mut() {
        _ if address == 0 => {}
        Some(last) if (last.range().end, last.kind, last.name, last.base) == (address, kind, name, base) => {
            last.bytes += bytes;
        }
        _ => list.items.push(Item { address, bytes, kind, name, base }),
    }
}

/// Says that the pointer with this value, in the `bytes` at `holder`, is the base pointer of the next item.
#[unsafe(no_mangle)]
pub extern "C" fn ompk_attach(list: &mut List, holder: usize, bytes: i64, value: usize, rank: c_int) {
    let pointers = Pointers { holder: holder..holder + bytes as usize, value };
    // Each instance of an iterator's item repeats the pointers on the way to it.
    let is_repeated = list.attachments.iter().rev().take(4).any(|earlier| earlier.pointers == pointers);
    if list.device.is_some() && value != 0 && !is_repeated {
        list.attachments.push(Attachment { pointers, rank: rank as usize, item: list.items.len() });
    }
}

/// Adds an argument. `site` is where the region dereferences it, or null.
#[unsafe(no_mangle)]
pub extern "C" fn ompk_argument(list: &mut List, address: usize, is_pointer: c_int, name: Text, site: Text) {
    let used = (!site.0.is_null()).then_some(Label { name, site });
    list.arguments.push(Argument { address, is_pointer: is_pointer != 0, used });
}

/// Says that the region dereferences the pointers with this value, or all of them, in the `bytes` at `holder`.
///
/// A negative size stands for the whole of the mapped storage that starts there.
#[unsafe(no_mangle)]
pub extern "C" fn ompk_dereference(list: &mut List, holder: usize, bytes: i64, value: usize, name: Text, site: Text) {
    let end = usize::try_from(bytes).map_or(usize::MAX, |bytes| holder + bytes);
    list.dereferences.push((Pointers { holder: holder..end, value }, Label { name, site }));
}

/// Starts the instances of a list item with an iterator. Returns what `ompk_instances_end` takes.
#[unsafe(no_mangle)]
extern "C" fn ompk_instances(list: &mut List) -> i64 {
    list.instances.len() as i64
}

/// Adds an instance, by the address of its base pointer or else of its containing array.
#[unsafe(no_mangle)]
extern "C" fn ompk_instance(list: &mut List, identity: usize) {
    if list.device.is_some() {
        list.instances.push(identity);
    }
}

#[unsafe(no_mangle)]
extern "C" fn ompk_instances_end(list: &mut List, first: i64, name: Text) {
    let instances = &mut list.instances[first as usize..];
    instances.sort_unstable();
    if instances.windows(2).any(|pair| pair[0] == pair[1]) {
        stop!("{}: error: two instances of `{name}` have the same containing array or base pointer", list.site);
    }
    list.instances.truncate(first as usize);
}
