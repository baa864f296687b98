//! Any text gives a C tree and reports.

#![no_main]

libfuzzer_sys::fuzz_target!(|text: &[u8]| ompkit_fuzz::analyse("a.c", text));
