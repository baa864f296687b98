//! The effect of `map`, `to` and `from` clauses (OpenMP 5.2, 5.8.3 and 5.9).

use alloc::vec::Vec;
use core::ffi::c_int;
use core::ops::Range;

use super::list::{Attachment, Item, List, Pointers};
use super::memory::{self, read_word, write_word};
use super::table::{Block, Direction, Hold, Table, WORD};
use super::{Label, Machine, Text};
use crate::abi::map;
use crate::state::Global;

/// One directive's work on a device, whose table stays locked so that no other thread sees half of it.
pub struct Mapping<'a> {
    pub table: &'a mut Table,
    device: c_int,
    site: Text,
}

impl List {
    /// Does nothing when the directive acts on the host's memory.
    pub fn with_mapping<R>(&mut self, action: impl FnOnce(&mut Mapping, &mut Self) -> R) -> Option<R> {
        let device = self.separate_device()?;
        Some(device.table.with(|table| {
            table.directives += 1;
            action(&mut Mapping { table, device: device.number, site: self.site }, self)
        }))
    }
}

/// Maps the items on entry to a region, or for `target enter data`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ompk_enter(list: &mut List) {
    list.with_mapping(|mapping, list| unsafe { mapping.enter(list) });
}

/// Unmaps the items on exit from a region, or for `target exit data`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ompk_exit(list: &mut List) {
    list.with_mapping(|mapping, list| {
        unsafe { mapping.exit(&mut list.items) };
        for Attachment { pointers, .. } in &list.attachments {
            if !mapping.table.unattached.is_empty() && mapping.table.matching(pointers.value).is_none() {
                mapping.table.unattached.remove(&(pointers.holder.start, pointers.value));
            }
        }
    });
}

/// `target update`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ompk_update(list: &mut List) {
    list.with_mapping(|mapping, list| {
        for item in &mut list.items {
            if let Some(block) = mapping.locate(item) {
                let direction = if item.is(map::TO) { Direction::ToDevice } else { Direction::FromDevice };
                unsafe { mapping.transfer(&block, item, direction) };
            }
        }
    });
}

impl Mapping<'_> {
    unsafe fn enter(&mut self, list: &mut List) {
        let (mut absent, mut present) = (Vec::new(), Vec::new());
        for item in &mut list.items {
            match self.locate(item) {
                Some(block) => present.push((*item, block)),
                None if item.bytes > 0 => absent.push(*item),
                None => {}
            }
        }
        for (item, block) in &present {
            self.count(block.host, |count| count + 1);
            if item.is(map::TO) && item.is(map::ALWAYS) {
                unsafe { self.transfer(block, item, Direction::ToDevice) };
            }
        }
        for (range, item) in self.extents(&absent) {
            self.allocate(range, &item);
        }
        for item in absent.iter().filter(|item| item.is(map::TO)) {
            if let Some(&block) = self.table.containing(item.address) {
                unsafe { self.transfer(&block, item, Direction::ToDevice) };
            }
        }
        for item in absent.iter().filter(|item| item.is(map::IMPLICIT)) {
            let waiting = self.table.unattached.range((item.address, 0)..(item.range().end, 0));
            let attachment = |(&(start, value), &(end, rank))| Attachment {
                pointers: Pointers { holder: start..end, value },
                rank,
                item: usize::MAX,
            };
            for attachment in waiting.map(attachment).collect::<Vec<_>>() {
                unsafe { self.attach(&attachment, &[]) };
            }
        }
        for attachment in &list.attachments {
            unsafe { self.attach(attachment, &list.items) };
        }
    }

    unsafe fn exit(&mut self, items: &mut [Item]) {
        // A whole structure may be unmapped when only some of its members are present.
        for item in items.iter_mut() {
            if self
                .table
                .overlapping(item.range())
                .all(|block| item.address <= block.host && block.end() <= item.range().end)
            {
                item.kind |= map::IMPLICIT;
            }
        }
        let present: Vec<_> = items.iter_mut().filter_map(|item| self.locate(item).map(|_| *item)).collect();
        for item in &present {
            self.count(item.address, |count| count.saturating_sub(1));
            if item.is(map::DELETE)
                && let Some(Block { hold: Hold::Count(count), .. }) = self.table.containing_mut(item.address)
            {
                *count = 0;
            }
        }
        let mut released = Vec::new();
        for item in &present {
            let Some(&block) = self.table.containing(item.address) else { continue };
            let is_last = block.hold == Hold::Count(0);
            if item.is(map::FROM) && (is_last || item.is(map::ALWAYS)) {
                unsafe { self.transfer(&block, item, Direction::FromDevice) };
            }
            released.extend(is_last.then_some(block.host));
        }
        released.into_iter().for_each(|host| self.table.remove(host));
    }

    /// The block that holds an item. An implicit item shrinks to the part of it that is present.
    fn locate(&self, item: &mut Item) -> Option<Block> {
        let (site, name, device) = (self.site, item.name, self.device);
        let mut blocks = self.table.overlapping(item.address..item.address + item.bytes.max(1));
        let Some(block) = blocks.next() else {
            if item.is(map::PRESENT) && (item.bytes > 0 || self.table.matching(item.address).is_none()) {
                stop!("{site}: error: `{name}` is not present on device {device}");
            }
            return None;
        };
        if !block.contains(&item.range()) {
            if !item.is(map::IMPLICIT) || blocks.next().is_some() {
                let Label { name: other, site: earlier } = block.label;
                stop!(
                    "{site}: error: `{name}` ({} bytes) is only partly present on device {device}\n\
                     {earlier}: note: it overlaps `{other}` ({} bytes), which was mapped here",
                    item.bytes,
                    block.bytes
                );
            }
            let end = item.range().end.min(block.end());
            item.address = item.address.max(block.host);
            item.bytes = end - item.address;
        }
        Some(*block)
    }

    fn count(&mut self, address: usize, change: impl Fn(usize) -> usize) {
        let directive = self.table.directives;
        if let Some(Block { hold: Hold::Count(count), counted_by, .. }) = self.table.containing_mut(address)
            && *counted_by != directive
        {
            (*count, *counted_by) = (change(*count), directive);
        }
    }

    /// The blocks that absent items need, each with its first item: siblings share one, and so do items that overlap.
    fn extents(&self, absent: &[Item]) -> Vec<(Range<usize>, Item)> {
        let mut extents: Vec<_> = absent.iter().map(|item| (item.range(), *item)).collect();
        extents.sort_unstable_by_key(|(_, item)| (item.is(map::SIBLING), item.base, item.address));
        coalesce(&mut extents, |(earlier, first), (later, next)| {
            let is_gap_free =
                || earlier.end >= later.start || self.table.overlapping(earlier.end..later.start).next().is_none();
            first.is(map::SIBLING) && next.is(map::SIBLING) && first.base == next.base && is_gap_free()
        });
        extents.sort_unstable_by_key(|(range, _)| (range.start, usize::MAX - range.end));
        coalesce(&mut extents, |(earlier, _), (later, _)| later.start < earlier.end);
        extents
    }

    fn allocate(&mut self, range: Range<usize>, item: &Item) {
        let (host, bytes, label) = (range.start, range.len(), Label { name: item.name, site: self.site });
        let device = if item.is(map::SELF) { Some(host) } else { self.table.memory.allocate(host, bytes) };
        let Some(device) = device else {
            stop!("{}: error: device {} has no room for the {bytes} bytes of `{}`", self.site, self.device, item.name);
        };
        self.table.insert(Block { host, bytes, device, base: item.base, hold: Hold::Count(1), label, counted_by: 0 });
    }

    unsafe fn transfer(&mut self, block: &Block, item: &Item, direction: Direction) {
        if block.device != block.host && item.bytes > 0 {
            if direction == Direction::FromDevice {
                unsafe { self.table.note_made_pointers(block, item.range()) };
            }
            unsafe { self.table.transfer(block, item.range(), direction) };
            Machine::get().trace.record(Label { name: item.name, site: self.site }, self.device, direction, item.bytes);
        }
    }

    /// The host address of each of the pointers that is present, with the block that holds it.
    pub unsafe fn present_pointers(&self, pointers: &Pointers) -> Vec<(usize, Block)> {
        let Pointers { holder, value } = pointers;
        let in_block = |&block: &Block| {
            let start = holder.start + block.host.saturating_sub(holder.start).next_multiple_of(WORD);
            let words = (start..(holder.end.min(block.end()) + 1).saturating_sub(WORD)).step_by(WORD);
            words.filter(|&word| *value == 0 || unsafe { read_word(word) } == *value).map(move |word| (word, block))
        };
        self.table.overlapping(holder.clone()).filter(|block| block.device != block.host).flat_map(in_block).collect()
    }

    unsafe fn attach(&mut self, attachment: &Attachment, items: &[Item]) {
        let Pointers { ref holder, value } = attachment.pointers;
        let Some(pointee) = self.table.based_on(value, items.get(attachment.item)) else { return };
        let pointers = unsafe { self.present_pointers(&attachment.pointers) };
        if pointers.is_empty() {
            self.table.unattached.insert((holder.start, value), (holder.end, attachment.rank));
        }
        for (pointer, block) in pointers {
            let (copy, target) = (block.translate(pointer), pointee.translate(value));
            if ![value, target].contains(&unsafe { read_word(copy) }) {
                // The host's pointer has changed since its holder was copied, and with it the bounds that follow it.
                let room = holder.end.min(block.end()) - pointer;
                unsafe { memory::copy(copy, pointer, descriptor_bytes(pointer, room, attachment.rank).min(room)) };
            }
            unsafe { write_word(copy, target) };
            self.table.attached.insert(pointer, pointee.host);
        }
    }
}

impl Table {
    /// The block that an address with this base belongs to: that of an item with the base, or else any that matches.
    pub fn based_on<'i>(&self, base: usize, items: impl IntoIterator<Item = &'i Item>) -> Option<Block> {
        let mut listed = items.into_iter().filter(|item| item.base == base);
        listed.find_map(|item| self.containing(item.address)).or_else(|| self.matching(base)).copied()
    }
}

/// Joins each extent to the one before it where `joins` says so.
fn coalesce<T>(extents: &mut Vec<(Range<usize>, T)>, joins: impl Fn(&(Range<usize>, T), &(Range<usize>, T)) -> bool) {
    extents.dedup_by(|later, earlier| {
        let joined = joins(earlier, later);
        if joined {
            earlier.0.end = earlier.0.end.max(later.0.end);
        }
        joined
    });
}

/// The size of a C pointer or a Fortran descriptor, of which `room` bytes may be read.
unsafe fn descriptor_bytes(descriptor: usize, room: usize, rank: usize) -> usize {
    // flang's are C descriptors, whose third field is a version that reads as a date. gfortran has a size there.
    let version = || unsafe { ((descriptor + 2 * WORD) as *const u32).read_unaligned() };
    match rank {
        _ if room >= 3 * WORD && matches!(version(), 2018_0515 | 2024_0719) => (3 + 3 * rank) * WORD,
        0 => WORD,
        _ => (5 + 3 * rank) * WORD,
    }
}
