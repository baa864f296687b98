//! Which original each live private copy of a task reduction stands for.
//!
//! A task names a reduction by the address of its list item, which inside another participating task is the address of
//! a copy. The registry leads back to the original. It is split by address, so threads, whose stacks and heaps lie
//! apart, rarely take the same lock.

use alloc::vec::Vec;

use crate::state::{Global, Slot};
use crate::sys::Mutex;

const SHARDS: usize = 61;
const GRANULE_BITS: u32 = 16;

#[derive(Clone, Copy)]
struct Alias {
    copy: usize,
    bytes: usize,
    original: usize,
}

/// The aliases that touch the granules of one shard, in order of address.
#[derive(Default)]
#[repr(align(128))]
struct Shard(Mutex<Vec<Alias>>);

struct Registry([Shard; SHARDS]);

unsafe impl Global for Registry {
    const SLOT: Slot = Slot::Reductions;

    fn create() -> Self {
        Self(core::array::from_fn(|_| Shard::default()))
    }
}

impl Registry {
    fn shard(&self, address: usize) -> &Shard {
        &self.0[(address >> GRANULE_BITS) % SHARDS]
    }

    /// The shards of a copy, after that of its first byte.
    fn later_shards(&self, copy: usize, bytes: usize) -> impl Iterator<Item = &Shard> {
        let granules = (copy >> GRANULE_BITS) + 1..((copy + bytes - 1) >> GRANULE_BITS) + 1;
        granules.take(SHARDS - 1).map(|granule| &self.0[granule % SHARDS])
    }
}

impl Shard {
    fn insert(&self, alias: Alias) {
        self.0.with(|aliases| match aliases.binary_search_by_key(&alias.copy, |other| other.copy) {
            Ok(index) => aliases[index] = alias,
            Err(index) => aliases.insert(index, alias),
        });
    }

    fn remove(&self, copy: usize) -> Option<Alias> {
        self.0.with(|aliases| Some(aliases.remove(aliases.binary_search_by_key(&copy, |alias| alias.copy).ok()?)))
    }

    fn resolve(&self, address: usize) -> Option<usize> {
        self.0.with(|aliases| {
            let alias = aliases[..aliases.partition_point(|alias| alias.copy <= address)].last()?;
            (address - alias.copy < alias.bytes).then(|| alias.original + (address - alias.copy))
        })
    }
}

/// Records that the `bytes` at `copy` stand for the storage at `original`, which may itself be in a copy.
#[unsafe(no_mangle)]
extern "C" fn ompk_reduction_alias(copy: usize, bytes: usize, original: usize) {
    let alias = Alias { copy, bytes: bytes.max(1), original: ompk_reduction_original(original) };
    let registry = Registry::get();
    registry.shard(copy).insert(alias);
    registry.later_shards(copy, alias.bytes).for_each(|shard| shard.insert(alias));
}

/// The matching address in the original for an address in a copy. Any other address is its own original.
#[unsafe(no_mangle)]
extern "C" fn ompk_reduction_original(address: usize) -> usize {
    Registry::existing().and_then(|registry| registry.shard(address).resolve(address)).unwrap_or(address)
}

/// Ends the life of the copy that starts at `copy`.
#[unsafe(no_mangle)]
extern "C" fn ompk_reduction_forget(copy: usize) {
    let registry = Registry::get();
    let Some(alias) = registry.shard(copy).remove(copy) else { return };
    for shard in registry.later_shards(copy, alias.bytes) {
        shard.remove(copy);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_copy_of_a_copy_leads_to_the_original() {
        ompk_reduction_alias(0x2000, 40, 0x1000);
        ompk_reduction_alias(0x3000, 8, 0x2010);
        assert_eq!([0x3004, 0x2027, 0x2028].map(|at| ompk_reduction_original(at)), [0x1014, 0x1027, 0x2028]);
        ompk_reduction_forget(0x2000);
        assert_eq!([0x3004, 0x2000].map(|at| ompk_reduction_original(at)), [0x1014, 0x2000]);
    }

    #[test]
    fn a_large_copy_is_found_from_every_granule() {
        let (copy, bytes) = (0x1000_0100, 100 << GRANULE_BITS);
        let offsets = || (0..bytes).step_by(5000);
        ompk_reduction_alias(copy, bytes, 8);
        assert!(offsets().all(|offset| ompk_reduction_original(copy + offset) == 8 + offset));
        ompk_reduction_forget(copy);
        assert!(offsets().all(|offset| ompk_reduction_original(copy + offset) == copy + offset));
    }
}
