//! Each thread's instances of Fortran's threadprivate variables, found by the address of the original.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::ffi::{c_uint, c_void};
use core::ptr::null_mut;

use crate::state::{Global, Slot};
use crate::sys::{self, pthread_getspecific, pthread_key_create, pthread_setspecific};

/// Instances start on lines of their own, so that threads share none.
const CACHE_LINE: usize = 64;
const PAGE: usize = 4096;

struct Key(c_uint);

unsafe impl Global for Key {
    const SLOT: Slot = Slot::Threadprivate;

    fn create() -> Self {
        let mut key = 0;
        if pthread_key_create(&mut key, free_table) != 0 {
            stop!("ompkit: error: no thread-specific key is left for threadprivate variables");
        }
        Self(key)
    }
}

#[derive(Clone, Copy)]
struct Instance {
    image: usize,
    bytes: usize,
    address: usize,
    block: *mut u8,
}

const VACANT: Instance = Instance { image: 0, bytes: 0, address: 0, block: null_mut() };

/// A hash table with linear probing. Its size is a power of two, and at most a quarter of it is taken.
struct Table {
    places: Vec<Instance>,
    count: usize,
}

impl Table {
    fn first_place(&self, image: usize) -> usize {
        ((image as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as usize & (self.places.len() - 1)
    }

    fn place(&mut self, image: usize) -> &mut Instance {
        let mut at = self.first_place(image);
        while ![0, image].contains(&self.places[at].image) {
            at = (at + 1) & (self.places.len() - 1);
        }
        &mut self.places[at]
    }

    fn insert(&mut self, instance: Instance) {
        self.count += 1;
        if 4 * self.count > self.places.len() {
            let larger = alloc::vec![VACANT; 2 * self.places.len()];
            for old in core::mem::replace(&mut self.places, larger).into_iter().filter(|it| it.image != 0) {
                *self.place(old.image) = old;
            }
        }
        *self.place(instance.image) = instance;
    }
}

unsafe extern "C" fn free_table(table: *mut c_void) {
    let table = unsafe { Box::from_raw(table.cast::<Table>()) };
    table.places.iter().for_each(|instance| unsafe { sys::free(instance.block) });
}

/// Stores in `holder` the address of the calling thread's copy of the `bytes` at `image`, made on first use.
#[unsafe(no_mangle)]
unsafe extern "C" fn ompk_threadprivate(holder: &mut usize, image: usize, bytes: usize) {
    let table = Key::existing().and_then(|key| unsafe { pthread_getspecific(key.0).cast::<Table>().as_ref() });
    let first = table.and_then(|table| table.places.get(table.first_place(image)));
    *holder = match first {
        Some(instance) if instance.image == image && bytes <= instance.bytes => instance.address,
        _ => unsafe { search(image, bytes) },
    };
}

/// Does nothing. Calling it keeps a compiler from moving accesses to instances out of an inlined procedure.
#[unsafe(no_mangle)]
extern "C" fn ompk_threadprivate_done() {}

#[cold]
unsafe fn search(image: usize, bytes: usize) -> usize {
    let key = Key::get().0;
    let mut table = pthread_getspecific(key).cast::<Table>();
    if table.is_null() {
        table = Box::into_raw(Box::new(Table { places: alloc::vec![VACANT; 64], count: 0 }));
        pthread_setspecific(key, table.cast());
    }
    let table = unsafe { &mut *table };
    let mut instance = *table.place(image);
    if instance.image == 0 {
        instance = unsafe { copy_of(image, bytes) };
        table.insert(instance);
    }
    if bytes > instance.bytes {
        stop!(
            "ompkit: error: a threadprivate common block has {} bytes in one place and {bytes} in another",
            instance.bytes
        );
    }
    instance.address
}

/// Pages of zeros are not written, so that a large array takes memory only where the thread uses it.
unsafe fn copy_of(image: usize, bytes: usize) -> Instance {
    let block = sys::calloc(bytes.next_multiple_of(CACHE_LINE) + CACHE_LINE, 1);
    if block.is_null() {
        stop!("ompkit: error: no memory for {bytes} bytes of threadprivate variables");
    }
    let address = (block as usize).next_multiple_of(CACHE_LINE);
    let copy = unsafe { core::slice::from_raw_parts_mut(address as *mut u8, bytes) };
    for (to, from) in copy.chunks_mut(PAGE).zip(unsafe { sys::slice(image as *const u8, bytes) }.chunks(PAGE)) {
        if from.iter().fold(0, |all, byte| all | byte) != 0 {
            to.copy_from_slice(from);
        }
    }
    Instance { image, bytes, address, block }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn find(image: &u64) -> usize {
        let mut address = 0;
        unsafe { ompk_threadprivate(&mut address, core::ptr::from_ref(image) as usize, 8) };
        address
    }

    #[test]
    fn each_thread_keeps_its_own_copy_of_every_image() {
        let images: Vec<u64> = (0..500).collect();
        let mine: Vec<_> = images.iter().map(find).collect();
        assert!(images.iter().zip(&mine).all(|(image, &copy)| unsafe { *(copy as *const u64) } == *image));
        assert!(images.iter().map(find).eq(mine.iter().copied()));
        std::thread::scope(|scope| assert_ne!(scope.spawn(|| find(&images[7])).join().ok(), Some(mine[7])));
    }
}
