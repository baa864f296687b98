//! Properties of arbitrary, mostly malformed, input.

use omp_cpp::{Config, Leading, MemoryFiles, prelude, preprocess, preprocess_traditional, spell, tokenize};
use omp_ir::{Token, TokenKind};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const FRAGMENTS: &[&str] = &[
    "\n#define a ",
    "\n#define f(x, ...) ",
    "\n#define g(x) ",
    "\n#if ",
    "\n#ifdef a\n",
    "\n#else\n",
    "\n#endif\n",
    "\n#include \"h\"\n",
    "\n#pragma omp ",
    "\n#line 7\n",
    "\n#",
    "\n",
    "\r\n",
    "\\\n",
    "\\",
    " ",
    "a",
    "f",
    "g(",
    "x",
    "(",
    ")",
    ",",
    "#",
    "##",
    "%:",
    "1",
    "'",
    "\"",
    "/*",
    "*/",
    "//",
    "/",
    ".",
    "-",
    "??/",
    "é",
    "defined",
    "__VA_OPT__(",
    "__VA_ARGS__",
    "__LINE__",
    "_Pragma(\"omp a\")",
    "__has_include(",
];

fn text() -> impl Strategy<Value = String> {
    prop::collection::vec(prop::sample::select(FRAGMENTS), 0..40).prop_map(|fragments| fragments.concat())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 4000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn the_prelude_changes_no_result(text in text(), trigraphs: bool) {
        let (mut files, config) = (MemoryFiles::default(), Config { trigraphs, ..Config::default() });
        files.add("h", "h a\n");
        let main = files.add("main.c", &text);
        let (tokens, split) = crate::run(&config, &main, &files);
        let whole = preprocess(&config, &prelude(&config, &Leading::default(), &files), &main, &files);
        prop_assert_eq!(crate::words(&tokens), crate::words(&whole.tokens));
        prop_assert_eq!(split.record.inactive, whole.record.inactive);
        prop_assert_eq!(whole.tokens.len(), whole.origins.spans.len());
        let spans = whole.origins.spans.iter().chain(split.diagnostics.iter().map(|it| &it.location));
        prop_assert!(spans.filter(|it| it.file == main.id).all(|it| usize::from(it.range.end()) <= text.len()));
    }

    #[test]
    fn spelled_tokens_scan_the_same(text in text()) {
        let tokens: Vec<Token> = tokenize(text.as_bytes()).into_iter().filter(|it| it.kind != TokenKind::Other).collect();
        prop_assert_eq!(crate::words(&tokenize(&spell(&tokens))), crate::words(&tokens));
    }

    #[test]
    fn traditional_copies_match_their_source(text in text()) {
        let mut files = MemoryFiles::default();
        let main = files.add_traditional("main.F90", &text);
        let output = preprocess_traditional(&Config::default(), &main, &files);
        for segment in output.segments.iter().filter(|segment| !segment.expanded) {
            prop_assert!(output.text[segment.start as usize..].starts_with(text[segment.source.range].as_bytes()));
        }
    }
}
