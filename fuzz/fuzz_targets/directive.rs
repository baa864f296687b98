//! A valid directive prints as one that is valid and prints the same.

#![no_main]

use ompkit::ir::LineParser;

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    let mut parser = LineParser::new();
    for text in text.split(|&byte| byte == b'\n') {
        let line = parser.parse(text);
        if line.is_valid() {
            let printed = line.to_string();
            let again = parser.parse(&printed);
            assert!(again.is_valid(), "{printed}");
            assert_eq!(again.to_string(), printed);
        }
    }
});
