//! What `OMPKIT_TRACE` asks for: a line for each transfer, and a summary when the program ends.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::string::String;
use core::ffi::c_int;
use core::sync::atomic::{AtomicBool, Ordering};

use super::table::{Direction, Hold};
use super::{EMULATED, Label, Machine, Text};
use crate::state::Global;
use crate::sys::{self, Mutex};

unsafe extern "C" {
    safe fn __cxa_atexit(handler: extern "C" fn(usize), argument: usize, library: usize) -> c_int;
}

pub struct Trace {
    transfers: bool,
    summary: AtomicBool,
    /// The bytes that each directive has moved to and from devices.
    totals: Mutex<BTreeMap<Text, [usize; 2]>>,
}

impl Trace {
    pub fn from_environment() -> Self {
        let (transfers, summary) = match sys::setting(c"OMPKIT_TRACE").filter(|_| EMULATED).as_deref() {
            None | Some("0") => (false, false),
            Some("1" | "all") => (true, true),
            Some("transfers") => (true, false),
            Some("summary") => (false, true),
            Some(other) => stop!("ompkit: error: OMPKIT_TRACE is `{other}`, not `all`, `transfers` or `summary`"),
        };
        if summary {
            __cxa_atexit(summarize, 0, 0);
        }
        Self { transfers, summary: summary.into(), totals: Mutex::default() }
    }

    pub fn record(&self, Label { name, site }: Label, device: c_int, direction: Direction, bytes: usize) {
        if self.transfers {
            let way = if direction == Direction::ToDevice { "to" } else { "from" };
            sys::print_error(&format!("ompkit: {site}: {bytes} bytes {way} device {device}: {name}\n"));
        }
        if self.summary.load(Ordering::Relaxed) {
            self.totals.with(|totals| totals.entry(site).or_default()[direction as usize] += bytes);
        }
    }
}

extern "C" fn summarize(_: usize) {
    let machine = Machine::get();
    if !machine.trace.summary.swap(false, Ordering::Relaxed) {
        return;
    }
    let mut totals = BTreeMap::<_, [usize; 2]>::new();
    for (site, [to, from]) in machine.trace.totals.with(core::mem::take) {
        let total = totals.entry(in_source_order(site)).or_default();
        *total = [total[0] + to, total[1] + from];
    }
    let mut text = String::from("ompkit: bytes to and from devices, by directive:\n");
    text.extend(totals.iter().map(|((_, _, site), [to, from])| format!("  {to:>12} {from:>12}  {site}\n")));
    for device in machine.devices() {
        let mut leaks = BTreeMap::<_, (usize, usize)>::new();
        device.table.with(|table| {
            for block in table.blocks().filter(|block| matches!(block.hold, Hold::Count(_))) {
                let leak = leaks.entry((in_source_order(block.label.site), block.label.name)).or_default();
                *leak = (leak.0 + block.bytes, leak.1 + 1);
            }
        });
        text.extend(leaks.iter().map(|(((_, _, site), name), (bytes, blocks))| {
            let number = device.number;
            format!("ompkit: {site}: never released on device {number}: {name} ({bytes} bytes, {blocks} mapped)\n")
        }));
    }
    sys::print_error(&text);
}

/// A key that sorts `file:line` by file and then by line.
fn in_source_order(site: Text) -> (String, u32, String) {
    let site = format!("{site}");
    let (file, line) = site.rsplit_once(':').unwrap_or((&site, ""));
    (file.into(), line.parse().unwrap_or(0), site)
}
