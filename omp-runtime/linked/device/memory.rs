//! A device's memory: heap blocks that start poisoned, between margins that show writes out of bounds.

use alloc::collections::BTreeMap;

use crate::sys;

/// Not a number as a `float` or, twice over, as a `double`; negative as an integer; invalid as an address.
const POISON: u32 = 0xfffd_a5a5;
const MARGIN: usize = 32;
const CACHE_LINE: usize = 64;
const PAGE: usize = 4096;

#[derive(Clone, Copy)]
pub struct Allocation {
    block: usize,
    pub bytes: usize,
    /// The address of the original, or zero for memory from `omp_target_alloc`.
    pub host: usize,
}

/// The live allocations, by device address.
#[derive(Default)]
pub struct Memory(BTreeMap<usize, Allocation>);

/// Bytes just outside an allocation were written.
pub struct Overrun;

impl Memory {
    /// The copy is aligned as its original is, as far as a type of that size can ask.
    pub fn allocate(&mut self, host: usize, bytes: usize) -> Option<usize> {
        let alignment = (1 << (host | bytes | PAGE).trailing_zeros()).max(CACHE_LINE);
        let block = sys::malloc(bytes.checked_add(alignment + 2 * MARGIN)?) as usize;
        if block == 0 {
            return None;
        }
        let address = block + MARGIN + host.wrapping_sub(block + MARGIN) % alignment;
        unsafe { poison(address - MARGIN, bytes + 2 * MARGIN) };
        self.0.insert(address, Allocation { block, bytes, host });
        Some(address)
    }

    pub fn free(&mut self, address: usize) -> Result<(), Overrun> {
        let Some(Allocation { block, bytes, .. }) = self.0.remove(&address) else { return Ok(()) };
        let intact = unsafe { is_poison(address - MARGIN, MARGIN) && is_poison(address + bytes, MARGIN) };
        unsafe { sys::free(block as *mut u8) };
        if intact { Ok(()) } else { Err(Overrun) }
    }

    /// The allocation that holds `address` or ends at it, with its start.
    pub fn around(&self, address: usize) -> Option<(usize, Allocation)> {
        let (&start, &allocation) = self.0.range(..=address).next_back()?;
        (address - start <= allocation.bytes).then_some((start, allocation))
    }
}

fn poison_at(address: usize) -> u8 {
    POISON.to_ne_bytes()[address % 4]
}

unsafe fn poison(start: usize, bytes: usize) {
    let (head, words, tail) = unsafe { core::slice::from_raw_parts_mut(start as *mut u8, bytes).align_to_mut() };
    words.fill(POISON);
    for byte in head.iter_mut().chain(tail) {
        *byte = poison_at(&raw const *byte as usize);
    }
}

pub unsafe fn is_poison(start: usize, bytes: usize) -> bool {
    (start..start + bytes).all(|address| unsafe { *(address as *const u8) } == poison_at(address))
}

pub unsafe fn copy(to: usize, from: usize, bytes: usize) {
    unsafe { core::ptr::copy(from as *const u8, to as *mut u8, bytes) }
}

pub unsafe fn read_word(address: usize) -> usize {
    unsafe { (address as *const usize).read_unaligned() }
}

pub unsafe fn write_word(address: usize, value: usize) {
    unsafe { (address as *mut usize).write_unaligned(value) }
}
