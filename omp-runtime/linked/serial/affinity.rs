//! The affinity format and its fields.

use alloc::string::{String, ToString};
use core::ffi::{c_char, c_int};

use super::{Serial, task};
use crate::state::Global;
use crate::sys;

unsafe extern "C" {
    safe fn getpid() -> c_int;
    safe fn pthread_self() -> usize;
    fn gethostname(name: *mut c_char, bytes: usize) -> c_int;
}

pub fn format() -> String {
    let chosen = Serial::get().affinity_format.with(|format| format.clone());
    chosen.or_else(|| sys::variable(c"OMP_AFFINITY_FORMAT")).unwrap_or_else(|| "level %L thread %i affinity %A".into())
}

/// Replaces each `%[[[0].]size]type` of a format. An empty format stands for the current one.
fn expand(given: &str) -> String {
    let format = if given.is_empty() { format() } else { given.into() };
    let (mut result, mut rest) = (String::new(), format.as_str());
    while let Some((before, field)) = rest.split_once('%') {
        let (size, field) = field.split_at(field.find(|c: char| c != '.' && !c.is_ascii_digit()).unwrap_or(0));
        let short = field.split_at_checked(1).unwrap_or(("", field));
        let (name, after) = field.strip_prefix('{').and_then(|long| long.split_once('}')).unwrap_or(short);
        let (value, width) = (value(name), size.rsplit('.').next().and_then(|it| it.parse::<u16>().ok()).unwrap_or(0));
        let padding =
            if size.starts_with("0.") { "0" } else { " " }.repeat(usize::from(width).saturating_sub(value.len()));
        result.extend(if size.contains('.') { [before, &padding, &value] } else { [before, &value, &padding] });
        rest = after;
    }
    result + rest
}

fn value(field: &str) -> String {
    let task = task::current(|task| *task);
    match field {
        "%" => "%".into(),
        "t" | "team_num" => task.team.to_string(),
        "T" | "num_teams" => task.teams.to_string(),
        "L" | "nesting_level" => task.level.to_string(),
        "n" | "thread_num" => "0".into(),
        "N" | "num_threads" => "1".into(),
        "a" | "ancestor_tnum" => if task.level > 0 { "0" } else { "-1" }.into(),
        "P" | "process_id" => getpid().to_string(),
        "i" | "native_thread_id" => pthread_self().to_string(),
        "A" | "thread_affinity" => alloc::format!("0-{}", super::get_nprocs() - 1),
        "H" | "host" => {
            let mut name = [0; 256];
            unsafe { gethostname(name.as_mut_ptr(), name.len() - 1) };
            unsafe { sys::text(name.as_ptr()) }.into()
        }
        _ => "undefined".into(),
    }
}

fn set_format(text: &str) {
    Serial::get().affinity_format.with(|format| *format = Some(text.into()));
}

fn display(format: &str) {
    sys::print_error(&(expand(format) + "\n"));
}

/// Copies what fits and fills the rest with `padding`. Returns the length of the whole text.
unsafe fn store(text: &str, buffer: *mut u8, bytes: usize, padding: u8) -> usize {
    for (index, byte) in text.bytes().chain(core::iter::repeat(padding)).take(bytes).enumerate() {
        unsafe { *buffer.add(index) = byte };
    }
    text.len()
}

unsafe fn store_terminated(text: &str, buffer: *mut u8, bytes: usize) -> usize {
    if let Some(room) = bytes.checked_sub(1).filter(|_| !buffer.is_null()) {
        let length = text.len().min(room);
        unsafe { store(text, buffer, length, 0) };
        unsafe { *buffer.add(length) = 0 };
    }
    text.len()
}

unsafe fn fortran_text(text: *const u8, length: usize) -> String {
    String::from_utf8_lossy(unsafe { sys::slice(text, length) }).into()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn omp_set_affinity_format(format: *const c_char) {
    set_format(&unsafe { sys::text(format) });
}

#[unsafe(no_mangle)]
unsafe extern "C" fn omp_get_affinity_format(buffer: *mut u8, bytes: usize) -> usize {
    unsafe { store_terminated(&format(), buffer, bytes) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn omp_display_affinity(format: *const c_char) {
    display(&unsafe { sys::text(format) });
}

#[unsafe(no_mangle)]
unsafe extern "C" fn omp_capture_affinity(buffer: *mut u8, bytes: usize, format: *const c_char) -> usize {
    unsafe { store_terminated(&expand(&sys::text(format)), buffer, bytes) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn omp_set_affinity_format_(format: *const u8, length: usize) {
    set_format(&unsafe { fortran_text(format, length) });
}

#[unsafe(no_mangle)]
unsafe extern "C" fn omp_get_affinity_format_(buffer: *mut u8, bytes: usize) -> c_int {
    unsafe { store(&format(), buffer, bytes, b' ') as c_int }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn omp_display_affinity_(format: *const u8, length: usize) {
    display(&unsafe { fortran_text(format, length) });
}

#[unsafe(no_mangle)]
unsafe extern "C" fn omp_capture_affinity_(buffer: *mut u8, format: *const u8, bytes: usize, length: usize) -> c_int {
    unsafe { store(&expand(&fortran_text(format, length)), buffer, bytes, b' ') as c_int }
}

#[cfg(test)]
mod tests {
    #[test]
    fn fields_are_padded_as_asked() {
        assert_eq!(super::expand("%0.3n|%.3N|%3{num_teams}|%%|%z"), "000|  1|1  |%|undefined");
    }
}
