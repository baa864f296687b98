//! Long input is ordinary, and deep input is refused, both on a small stack.

use proptest::prelude::*;

use crate::support::faults;

fn faults_on_small_stack(source: String) -> Vec<String> {
    std::thread::Builder::new().stack_size(2 << 20).spawn(move || faults(&source)).unwrap().join().unwrap()
}

fn in_function(body: String) -> String {
    format!("struct s {{ struct s *s; }} *p; int x, g(int);\nvoid f(void) {{ {body}; }}\n")
}

#[test]
fn long_chains_are_ordinary() {
    let chains = [
        ("if (x) x++; else ", ""),
        ("x + ", "x"),
        ("x = ", "x"),
        ("x ? x : ", "x"),
        ("x, ", "x"),
        ("case 1: ", ""),
        ("_Pragma(\"omp parallel\") ", ""),
    ];
    for (link, end) in chains {
        assert_eq!(faults_on_small_stack(in_function(link.repeat(10_000) + end)), [""; 0], "{link}");
    }
    assert_eq!(faults_on_small_stack(in_function(format!("p{}", "->s".repeat(10_000)))), [""; 0]);
}

#[test]
fn long_chains_of_types_are_ordinary() {
    let link = |n: usize| format!("typedef struct {{ t{n} *a, *b; }} t{};\n", n + 1);
    let source = format!("typedef int t0;\n{}void f(t5000 x) {{ x.a; }}", (0..5000).map(link).collect::<String>());
    assert_eq!(faults_on_small_stack(source), [""; 0]);
}

#[test]
fn nesting_has_a_limit() {
    let shapes = [
        ("", "(", "x", ")"),
        ("", "{", "", "}"),
        ("", "-(int)", "x", ""),
        ("", "g(", "x", ")"),
        ("", "({", "x", ";})"),
        ("", "while (x) ", "", ""),
        ("", "x || x && x | x + x * (", "x", ")"),
        ("", "_Generic(x, int: ", "x", ")"),
        ("", "sizeof(int[", "1", "])"),
        ("", "(int){", "1", "}"),
        ("", "void n(void) {", "", "}"),
        ("", "__typeof__(", "int", ")"),
        ("int ", "(", "y", ")"),
        ("int ", "*", "y", ""),
        ("int y", "(int ", "", ")"),
        ("int y = ", "{", "1", "}"),
        ("", "struct { ", "int y;", "} y;"),
    ];
    for (start, open, middle, close) in shapes {
        let nest = |depth| in_function(format!("{start}{}{middle}{}", open.repeat(depth), close.repeat(depth)));
        assert_eq!(faults_on_small_stack(nest(40)), [""; 0], "{open}");
        assert_eq!(faults_on_small_stack(nest(5000)), ["2: the code is nested more than 256 levels deep"], "{open}");
    }
}

const WORDS: &str = "( ) [ ] { } { } ; ; , : :: ? = * & + ... . -> 1 \"s\" x x T f int struct enum typedef static \
    sizeof if else for do while switch case default return goto asm __attribute__ typeof _Generic _Static_assert \
    __builtin_offsetof [[ ]] omp::directive( omp::decl( threadprivate _Pragma(\"omp\tparallel\") \
    _Pragma(\"omp\tdeclare\tsimd\") _Pragma(\"omp\tend\tdeclare\tvariant\") \
    _Pragma(\"omp\tbegin\tdeclare\tvariant\tmatch(device={kind(host)})\") \
    _Pragma(\"omp\tbegin\tdeclare\tvariant\tmatch(device={kind(gpu)})\") f(void){ \n";

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000,
        rng_seed: prop::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_tokens_give_trees(words in prop::collection::vec(prop::sample::select(WORDS.split(' ').collect::<Vec<_>>()), 0..30)) {
        let text = words.join(" ");
        let count = faults(&format!("typedef int T; {text}")).len() + faults(&in_function(text)).len();
        prop_assert!(count <= 4 * (words.len() + 1));
    }
}
