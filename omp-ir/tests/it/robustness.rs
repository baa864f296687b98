//! No input panics, hangs or overflows the stack.

use omp_ir::{LineParser, Name, Version};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

/// Parses `text`. If it is valid, what it prints must be valid too, and print the same again.
fn check(text: &[u8]) {
    let mut parser = LineParser::new().with_version(Some(Version::V5_2));
    assert!(parser.parse(text).diagnostics.iter().all(|it| usize::from(it.location.end()) <= text.len()));
    let mut parser = LineParser::new();
    let line = parser.parse(text);
    assert!(line.is_valid() || !line.diagnostics.is_empty());
    if line.is_valid() {
        let printed = line.to_string();
        let again = parser.parse(&printed);
        assert!(again.is_valid(), "{}\n{printed}\n{:?}", text.escape_ascii(), again.diagnostics);
        assert_eq!(again.to_string(), printed, "{}", text.escape_ascii());
    }
}

/// A valid directive with a few of its words and punctuators replaced by those of others.
fn mutant() -> impl Strategy<Value = String> {
    let pieces = |line: &'static str| {
        let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
        let chunks = line.as_bytes().chunk_by(move |a, b| is_word(a) && is_word(b));
        chunks.map(|chunk| str::from_utf8(chunk).unwrap()).collect::<Vec<_>>()
    };
    let lines: Vec<_> = crate::fixtures::valid().map(|(text, _)| pieces(text)).collect();
    let edits = prop::collection::vec((any::<Index>(), 0..3usize, prop::option::of(select(lines.concat()))), 1..4);
    (select(lines), edits).prop_map(|(mut line, edits)| {
        for (at, removed, inserted) in edits {
            let at = at.index(line.len() + 1);
            line.splice(at..(at + removed).min(line.len()), inserted);
        }
        line.concat()
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: ProptestConfig::default().cases * 16,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn arbitrary_bytes(start in select(&["", "#pragma omp ", "!$omp task if(", "c$omp ", "[[omp::"][..]), rest: Vec<u8>) {
        check(&[start.as_bytes(), &rest].concat());
    }

    #[test]
    fn mutated_directives(text in mutant()) {
        check(text.as_bytes());
    }

    #[test]
    fn names_are_equal_only_if_their_bytes_are(text in prop::collection::vec(0..2u8, 0..24)) {
        prop_assert_eq!(Name::new(&text).as_bytes(), &text[..]);
    }
}

#[test]
fn huge_directives_fit_a_small_stack() {
    const N: usize = 50_000;
    let cases = [
        (format!("#pragma omp parallel if({}1{})", "(".repeat(N), ")".repeat(N)), true),
        (format!("#pragma omp parallel if({}1)", "a < ".repeat(N)), true),
        (format!("#pragma omp parallel private({}x)", "a, ".repeat(N)), true),
        (format!("#pragma omp target {}", "map(to: a) ".repeat(N)), true),
        (
            format!("#pragma omp for {}", "reduction(inscan, +: a) schedule(nonmonotonic: static) ".repeat(N / 10)),
            false,
        ),
        (format!("#pragma omp {}reverse{}", "reverse apply(".repeat(N), ")".repeat(N)), false),
        (format!("[[omp::{}directive(barrier){}]]", "sequence(".repeat(N), ")".repeat(N)), true),
        (format!("c$omp {}", "do".repeat(N)), false),
    ];
    let run =
        move || cases.iter().for_each(|(text, valid)| assert_eq!(LineParser::new().parse(text).is_valid(), *valid));
    std::thread::Builder::new().stack_size(512 << 10).spawn(run).unwrap().join().unwrap();
}
