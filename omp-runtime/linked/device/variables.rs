//! The devices' copies of `declare target` variables.
//!
//! Fortran has no code that runs before the program, so nothing registers these variables. A procedure that names one
//! asks for its address, and the first to ask makes it present on every device. By then the host may have changed it,
//! so the copies start from an image of the program's static data, taken when the program or library is loaded.

use alloc::boxed::Box;
use core::ffi::{c_int, c_void};
use core::ops::Range;

use super::place::Place;
use super::table::{Block, Hold, Table, WORD};
use super::{Label, Machine, Text, fault, memory};
use crate::state::{Global, Slot};
use crate::sys::{self, Chain, Mutex};

/// The address of a `declare target` variable on the device that the caller runs on.
///
/// If it `holds_pointers`, those that start out pointing into other such variables follow them to the device.
#[unsafe(no_mangle)]
pub extern "C" fn ompk_declared(host: usize, bytes: i64, holds_pointers: c_int, name: Text, site: Text) -> usize {
    if Machine::get().shares_memory() {
        return host;
    }
    let variables = Variables::get();
    let bucket = &variables.buckets[(host >> 2) % BUCKETS];
    let known = || bucket.iter().find(|variable| variable.host == host);
    let declare = |_: &mut ()| {
        known().unwrap_or_else(|| bucket.push(declare(host, bytes as usize, holds_pointers != 0, Label { name, site })))
    };
    let variable = known().unwrap_or_else(|| variables.declaring.with(declare));
    Place::here().device.map_or(host, |device| variable.copies[usize::from(device)])
}

/// The same for a variable that is on a device only while it is mapped: one in a `link` clause, the target of a
/// Fortran pointer or allocatable, or an array of unknown size.
#[unsafe(no_mangle)]
extern "C" fn ompk_linked(host: usize, name: Text, site: Text) -> usize {
    let machine = Machine::get();
    let Some(device) = Place::here().device.filter(|_| host != 0 && !machine.shares_memory()) else { return host };
    let copy = machine.devices()[usize::from(device)].table.with(|table| Some(table.matching(host)?.translate(host)));
    copy.unwrap_or_else(|| fault::trap(Label { name, site }))
}

/// Stands in a procedure that always uses the host's copy of a Fortran pointer or allocatable.
#[unsafe(no_mangle)]
extern "C" fn ompk_forbid(name: Text, site: Text) {
    if Place::here().device.is_some() && !Machine::get().shares_memory() {
        stop!(
            "{site}: error: this procedure runs on the device, but may allocate or associate `{name}`; \
             if it does not, give it a `declare target` directive"
        );
    }
}

const BUCKETS: usize = 509;

/// Device functions ask on every call, from many threads, so finding a variable takes no lock.
struct Variables {
    buckets: [Chain<Variable>; BUCKETS],
    declaring: Mutex<()>,
}

struct Variable {
    host: usize,
    /// Its address on each device.
    copies: Box<[usize]>,
}

unsafe impl Global for Variables {
    const SLOT: Slot = Slot::Variables;

    fn create() -> Self {
        Self { buckets: core::array::from_fn(|_| Chain::default()), declaring: Mutex::default() }
    }
}

fn declare(host: usize, bytes: usize, holds_pointers: bool, label: Label) -> Variable {
    let Label { name, site } = label;
    let copy = |table: &mut Table| {
        // Another view of a common block may have declared it already.
        match table.overlapping(host..host + bytes.max(1)).next() {
            Some(block) if block.contains(&(host..host + bytes)) => return block.translate(host),
            Some(block) => {
                stop!("{site}: error: `{name}` is declared for devices, but overlaps `{}`", block.label.name)
            }
            None if bytes == 0 => return host,
            None => {}
        }
        let device = table.memory.allocate(host, bytes);
        let device = device.unwrap_or_else(|| stop!("{site}: error: a device has no room for `{name}`"));
        unsafe { Images::get().initialize(device, host..host + bytes) };
        table.insert(Block { host, bytes, device, base: host, hold: Hold::Declared, label, counted_by: 0 });
        let pointers = (device..device + bytes).step_by(WORD).take_while(|_| holds_pointers);
        table.initial_pointers.extend(pointers.map(|pointer| (unsafe { memory::read_word(pointer) }, pointer)));
        redirect_initial_pointers(table);
        device
    };
    Variable { host, copies: Machine::get().devices().iter().map(|device| device.table.with(copy)).collect() }
}

fn redirect_initial_pointers(table: &mut Table) {
    let mut pointers = core::mem::take(&mut table.initial_pointers);
    pointers.retain(|&(value, pointer)| {
        let is_unchanged = value != 0 && unsafe { memory::read_word(pointer) } == value;
        let pointee = table.containing(value).filter(|block| is_unchanged && block.hold == Hold::Declared);
        pointee.inspect(|block| unsafe { memory::write_word(pointer, block.translate(value)) });
        is_unchanged && pointee.is_none()
    });
    table.initial_pointers = pointers;
}

/// A writable segment as it was loaded. The bytes that are left out were zero.
struct Image {
    segment: Range<usize>,
    bytes: Box<[u8]>,
}

#[derive(Default)]
struct Images(Chain<Image>);

unsafe impl Global for Images {
    const SLOT: Slot = Slot::Images;

    fn create() -> Self {
        Self::default()
    }
}

impl Images {
    fn holding(&self, address: usize) -> Option<&Image> {
        self.0.iter().find(|image| image.segment.contains(&address))
    }

    /// Storage in no image is constant.
    unsafe fn initialize(&self, copy: usize, host: Range<usize>) {
        let Some(image) = self.holding(host.start) else {
            return unsafe { memory::copy(copy, host.start, host.len()) };
        };
        let kept = image.bytes.get(host.start - image.segment.start..).unwrap_or_default();
        unsafe {
            (copy as *mut u8).write_bytes(0, host.len());
            memory::copy(copy, kept.as_ptr() as usize, kept.len().min(host.len()));
        }
    }
}

/// The start of `struct dl_phdr_info`.
#[repr(C)]
struct Object {
    bias: usize,
    name: usize,
    headers: *const ProgramHeader,
    count: u16,
}

#[repr(C)]
struct ProgramHeader {
    kind: u32,
    #[cfg(target_pointer_width = "64")]
    flags: u32,
    offset: usize,
    address: usize,
    physical_address: usize,
    file_bytes: usize,
    bytes: usize,
    #[cfg(target_pointer_width = "32")]
    flags: u32,
    alignment: usize,
}

unsafe extern "C" {
    safe fn dl_iterate_phdr(visit: extern "C" fn(&Object, usize, *mut c_void) -> c_int, data: usize) -> c_int;
}

/// Runs before the program's own constructors.
#[used]
#[unsafe(link_section = ".init_array.00100")]
static TAKE_IMAGES: extern "C" fn() = {
    extern "C" fn take_images() {
        dl_iterate_phdr(take_image, 0);
    }
    take_images
};

extern "C" fn take_image(object: &Object, _: usize, _: *mut c_void) -> c_int {
    const LOAD: u32 = 1;
    const WRITABLE: u32 = 2;
    /// An executable's copies of its libraries' variables follow the bytes that come from its file.
    const COPIED_VARIABLES: usize = 1 << 20;
    let images = Images::get();
    for header in unsafe { sys::slice(object.headers, object.count) } {
        let start = object.bias + header.address;
        if header.kind == LOAD && header.flags & WRITABLE != 0 && images.holding(start).is_none() {
            // Not `memcpy`, which a sanitizer would stop at the gaps between variables.
            let read = |address| unsafe { (address as *const u8).read_volatile() };
            let bytes = (start..start + header.bytes.min(header.file_bytes + COPIED_VARIABLES)).map(read).collect();
            images.0.push(Image { segment: start..start + header.bytes, bytes });
        }
    }
    0
}
