//! The present table of a device. Every look-up is logarithmic.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::vec::Vec;
use core::ops::Range;

use super::Label;
use super::memory::{self, Memory};

pub const WORD: usize = size_of::<usize>();

/// Why a block is present.
#[derive(Clone, Copy, PartialEq)]
pub enum Hold {
    /// This many constructs have mapped it.
    Count(usize),
    /// `declare target`.
    Declared,
    /// `omp_target_associate_ptr`.
    Associated,
}

/// Contiguous host storage that has a copy on the device.
#[derive(Clone, Copy)]
pub struct Block {
    pub host: usize,
    pub bytes: usize,
    pub device: usize,
    /// The base address of the list item, which lies before `host` for a section or a member.
    pub base: usize,
    pub hold: Hold,
    pub label: Label,
    /// The last directive that changed its count: each does so once, however many of its items lie here.
    pub counted_by: u64,
}

impl Block {
    pub fn end(&self) -> usize {
        self.host + self.bytes
    }

    pub fn contains(&self, range: &Range<usize>) -> bool {
        self.host <= range.start && range.end <= self.end()
    }

    /// Where `address`, which may lie outside the block, is from the device's point of view.
    pub fn translate(&self, address: usize) -> usize {
        address.wrapping_sub(self.host).wrapping_add(self.device)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    ToDevice,
    FromDevice,
}

#[derive(Default)]
pub struct Table {
    pub memory: Memory,
    blocks: BTreeMap<usize, Block>,
    /// The start of each block whose base address lies outside it.
    bases: BTreeMap<usize, usize>,
    /// The host addresses of pointers whose two copies differ on purpose, which no transfer touches. Each leads to a
    /// host address in the block that it is attached to.
    pub attached: BTreeMap<usize, usize>,
    /// Base pointers whose pointees are mapped while they are not, by their holder's address and their value, with
    /// the holder's end and their rank. They are attached if a region maps the holder implicitly.
    pub unattached: BTreeMap<(usize, usize), (usize, usize)>,
    /// What looked like addresses among the values that regions made, as with `malloc`, and the host got back.
    made: BTreeSet<usize>,
    /// The value and address of each pointer in a `declare target` variable that still has its initial value.
    pub initial_pointers: Vec<(usize, usize)>,
    /// The number of directives so far.
    pub directives: u64,
}

impl Table {
    pub fn blocks(&self) -> impl Iterator<Item = &Block> {
        self.blocks.values()
    }

    pub fn containing(&self, address: usize) -> Option<&Block> {
        self.blocks.range(..=address).next_back().map(|(_, block)| block).filter(|block| address < block.end())
    }

    pub fn containing_mut(&mut self, address: usize) -> Option<&mut Block> {
        self.blocks.range_mut(..=address).next_back().map(|(_, block)| block).filter(|block| address < block.end())
    }

    /// The blocks that share a byte with `range`, last first.
    pub fn overlapping(&self, range: Range<usize>) -> impl Iterator<Item = &Block> {
        self.blocks.range(..range.end).rev().map(|(_, block)| block).take_while(move |block| range.start < block.end())
    }

    /// The block that a pointer with this value matches: it points into it, or is its base address.
    pub fn matching(&self, pointer: usize) -> Option<&Block> {
        let based = || self.blocks.get(self.bases.get(&pointer)?);
        self.containing(pointer).or_else(based)
    }

    /// Whether a region may follow a pointer with this value though nothing maps its pointee.
    pub fn is_devices_own(&self, pointer: usize) -> bool {
        self.memory.around(pointer).is_some() || self.made.contains(&pointer)
    }

    /// Notes the pointers that are about to come back from the device, in an item small enough to be a handle.
    pub unsafe fn note_made_pointers(&mut self, block: &Block, range: Range<usize>) {
        const LARGEST_HANDLE: usize = 512;
        const MOST_REMEMBERED: usize = 1 << 16;
        let words = (range.start.next_multiple_of(WORD)..(range.end + 1).saturating_sub(WORD)).step_by(WORD);
        for word in words.take(if range.len() <= LARGEST_HANDLE { range.len() } else { 0 }) {
            let (old, new) = unsafe { (memory::read_word(word), memory::read_word(block.translate(word))) };
            if new != old && (1 << 16..1 << 56).contains(&(new as u64)) && !self.attached.contains_key(&word) {
                self.made.insert(new);
            }
        }
        while self.made.len() > MOST_REMEMBERED {
            self.made.pop_first();
        }
    }

    pub fn insert(&mut self, block: Block) {
        if !block.contains(&(block.base..block.base.saturating_add(1))) {
            self.bases.insert(block.base, block.host);
        }
        self.blocks.insert(block.host, block);
    }

    /// Removes the block that starts at `host`, and frees the memory that was allocated for it.
    pub fn remove(&mut self, host: usize) {
        let Some(block) = self.blocks.remove(&host) else { return };
        if self.bases.get(&block.base) == Some(&host) {
            self.bases.remove(&block.base);
        }
        self.attached.extract_if(host..block.end(), |_, _| true).for_each(drop);
        if block.hold != Hold::Associated && self.memory.free(block.device).is_err() {
            let Label { name, site } = block.label;
            stop!("{site}: error: the device wrote outside the {} bytes that are mapped for `{name}`", block.bytes);
        }
    }

    /// Copies a part of a block, around its attached pointers.
    pub unsafe fn transfer(&self, block: &Block, range: Range<usize>, direction: Direction) {
        let mut start = range.start;
        for end in self.attached.range(range.clone()).map(|(&pointer, _)| pointer).chain([range.end]) {
            let (device, bytes) = (block.translate(start), end.saturating_sub(start));
            match direction {
                Direction::ToDevice => unsafe { memory::copy(device, start, bytes) },
                Direction::FromDevice => unsafe { copy_changes(start, device, bytes) },
            }
            start = end + WORD;
        }
    }
}

/// Leaves equal bytes alone: an implicit map also copies back constants, which may lie in read-only memory.
unsafe fn copy_changes(to: usize, from: usize, bytes: usize) {
    let view = |address| unsafe { crate::sys::slice(address as *const u8, bytes) };
    if view(to) != view(from) {
        unsafe { memory::copy(to, from, bytes) };
    }
}
