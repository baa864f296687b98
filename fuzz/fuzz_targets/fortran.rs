//! Any text gives a Fortran tree and reports, in both source forms.

#![no_main]

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    ompkit_fuzz::analyse("a.F90", text);
    ompkit_fuzz::analyse("a.f", text);
});
