//! A source with directives is lowered or has an error.

#![no_main]

use ompkit::{Device, LowerOptions, Passes, Runtime};

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    let (project, unit) = ompkit_fuzz::project(ompkit_fuzz::name_for(text), text);
    // The length chooses the options, which leaves the input a plain source.
    let (runtime, device) = (Runtime::ALL[text.len() % 3], Device::ALL[text.len() % 2]);
    let lowered = project.lower(unit, LowerOptions { runtime, device, passes: Passes::ALL, ..Default::default() });
    let has_error = lowered.diagnostics.iter().any(|it| it.is_error());
    assert!(!project.has_directives(unit) || lowered.text.is_some() != has_error);
});
