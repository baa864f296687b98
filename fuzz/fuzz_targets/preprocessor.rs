//! Both modes of the preprocessor end, and each token has an origin.

#![no_main]

use omp_cpp::{Config, Leading, MemoryFiles, Source, lex_traditional, prelude, preprocess, preprocess_traditional};

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    let (config, mut files) = (Config::default(), MemoryFiles::default());
    let main = files.add("a.c", text);
    let prelude = prelude(&config, &Leading::of(&main), &files);
    let output = preprocess(&config, &prelude, &main, &files);
    assert_eq!(output.tokens.len(), output.origins.spans.len());
    preprocess_traditional(&config, &Source { lexed: lex_traditional(text.into()), ..main }, &MemoryFiles::default());
});
