//! Scanning, macros and conditionals.

use omp_cpp::{Config, MemoryFiles};
use omp_ir::TokenFlags;

use crate::{run, run_text, words};

#[track_caller]
fn check(text: &str, expected: &str) {
    let (tokens, output) = run_text(text);
    assert_eq!(output.diagnostics, []);
    assert_eq!(words(&tokens), expected);
}

#[track_caller]
fn check_error(text: &str, code: &str, message: &str) {
    let diagnostics = run_text(text).1.diagnostics;
    assert!(
        matches!(&diagnostics[..], [it] if it.code.name == code && it.message.contains(message)),
        "{diagnostics:#?}"
    );
}

#[test]
fn files_as_people_save_them() {
    check("\u{feff}#define A 1 \\\r\n + 2\r\nin\\\r\nt a = A;", "int a = 1 + 2 ;");
    check("/* a\n */ # /**/ def\\\nine A /* b\n */ 1\nA // c \\\nA\n+\\ \n+", "1 ++");
    check("%:define A(x) <%x%:%:1<:0:>%>\nA(b)", "{ b1 [ 0 ] }");
    assert_eq!(words(&run_text(b"/* \xe9 */ a // \xe9").0), "a");
}

#[test]
fn literals_hide_comments_and_directives() {
    check("\"/*\" '\"' /* \" */\n#define A '/' \"//\" 1\nA", "\"/*\" '\"' '/' \"//\" 1");
    check("1'000 /* '\n#error */ u8'a' L\"b\\\n#c\" 0x1p-3 1.e+5f", "1'000 u8'a' L\"b#c\" 0x1p-3 1.e+5f");
    check("#if 0\ndon't /*\n#else\nb\n#endif", "b");
}

#[test]
fn trigraphs_are_replaced_on_request() {
    let mut files = MemoryFiles::default();
    let main = files.add("main.c", "??=define A(x) x??(0??) ??/\n ??!??! \"??/\"\"\nA(b)");
    assert_eq!(words(&run(&Config { trigraphs: true, ..Config::default() }, &main, &files).0), "b [ 0 ] || \"\\\"\"");
}

#[test]
fn rescanning_stops_at_active_macros() {
    check("#define a a + b\n#define b a * b\na b", "a + a * b a + b * b");
    check("#define f(x) x * g\n#define g(x) f(x)\nf(2)(9)", "2 * 9 * g");
    check("#define id(x) x\n#define e id(e)\nid(id(e)) id", "e id");
    check("#define open f(\n#define f(x) [x]\nopen 1) f\n(2)", "[ 1 ] [ 2 ]");
}

#[test]
fn stringifying_and_pasting() {
    check("#define s(x) #x\ns( a  + \"\\n\" /**/ b) s()", r#""a + \"\\n\" b" """#);
    check("#define c(a, b, d) a ## b ## d\nc(1,2,3) c(,4,) c(,,) c(x y,,z w) c(<,<,=)", "123 4 x yz w <<=");
    check("#define N 3\n#define c(a) a##N a N\nc(N)", "NN 3 3");
}

#[test]
fn variable_arguments() {
    check("#define p(f, ...) g(f, ## __VA_ARGS__)\np(1) p(1,) p(1, 2, 3)", "g ( 1 ) g ( 1 , ) g ( 1 , 2 , 3 )");
    check("#define p(rest...) [rest]\np() p(1, (2, 3))", "[ ] [ 1 , ( 2 , 3 ) ]");
    check("#define E\n#define o(a, ...) a __VA_OPT__(, (__VA_ARGS__))\no(1) o(2, E) o(3, 4)", "1 2 3 , ( 4 )");
    check("#define o(a, ...) a ## __VA_OPT__(x y) #__VA_OPT__(a)\no(b) o(b, 1)", "b \"\" bx y \"b\"");
}

#[test]
fn conditions() {
    let holds =
        ["-1 > 0u", "1 || 1 / 0", "(2, 3) == 3", "'a' == 97 && '\\377' < 0", "0 ? 0 : 1 ? 2 : 0", "-7 / 2 == -3"];
    let more =
        ["-1 >> 70 == -1", "0b11 + 010 + 0x10L == 27", "!unknown", "~0u == 18446744073709551615", "__LINE__ == 1"];
    for condition in holds.iter().chain(&more) {
        check(&format!("#if {condition}\nyes\n#else\nno\n#endif"), "yes");
    }
    check("#define A\n#define D defined(A)\n#if !D\n1\n#elifndef A\n2\n#elifdef A\n3\n#elif 1 / 0\n#endif", "3");
    check("#define f(x) x\nf(1\n#ifdef f\n2\n#else\n3\n#endif\n)", "1 2");
}

#[test]
fn positions_stay_symbolic_until_they_are_needed() {
    let (tokens, _) =
        run_text("#define s(x) #x\n#define t(x) s(x) x\nt(__LINE__)\n#line 40 \"b.c\"\nt(__FILE__ __LINE__)");
    assert_eq!(words(&tokens), r#""3" __LINE__ "\"b.c\" 40" __FILE__ __LINE__"#);
    assert!(tokens[1].flags.contains(TokenFlags::POSITIONAL));
    check("__COUNTER__ __COUNTER__", "0 1");
}

#[test]
fn openmp_directives_are_expanded_tokens() {
    check(
        "#define N 4\n#define f(x)\n# pragma omp for collapse(N) \\\n f\n(a)",
        "#pragma omp for collapse ( 4 ) f ⏎ ( a )",
    );
    check("#define N 4\n#define P(x) _Pragma(#x)\nP(omp task if(N)) a P(GCC ivdep)", "#pragma omp task if ( 4 ) ⏎ a");
    check("#define twice(x) x x\ntwice(\n#pragma omp flush(a), b\n)", &["#pragma omp flush ( a ) , b ⏎"; 2].join(" "));
}

#[test]
fn pushed_macros_come_back() {
    check("#define A 1\n#pragma push_macro(\"A\")\n#undef A\nA _Pragma(\"pop_macro(\\\"A\\\")\") A", "A 1");
}

#[test]
fn faults_are_reported_once() {
    check_error("#if 1\n", "preprocessor-syntax", "no `#endif`");
    check_error("#else\n", "preprocessor-syntax", "no matching");
    check_error("#if 1 +\n#endif", "preprocessor-syntax", "expected a value");
    check_error("a /* b", "preprocessor-syntax", "unterminated comment");
    check_error("#define f(a) #b", "preprocessor-syntax", "not followed by a parameter");
    check_error("#define f(a) a ## +\nf(x)", "preprocessor-syntax", "pasting");
    check_error("#define f(a) a\nf(1, 2)", "macro-arguments", "takes 1 argument, not 2");
    check_error("#define f(a) a\nf(1", "macro-arguments", "no `)`");
    check_error("#error no  way", "error-directive", "#error no way");
    check_error("#include <a.h>\nb\n#include <a.h>", "missing-include", "a.h");
}

#[test]
fn limits_hold_on_a_small_stack() {
    let doubling: String = (0..40).map(|level| format!("#define m{level}(x) m{}(x x)\n", level + 1)).collect();
    let texts = [
        "#include \"main.c\"\n#include \"main.c\"\n".to_owned(),
        format!("#define f(x) x\n{}1{}", "f(".repeat(2000), ")".repeat(2000)),
        format!("#if {}1\n#endif", "-(".repeat(100_000)),
        "_Pragma(".repeat(100_000),
        format!("{doubling}m0(a)"),
    ];
    let check_all = move || texts.iter().for_each(|text| check_error(text, "preprocessor-limit", "limit"));
    std::thread::Builder::new().stack_size(1 << 20).spawn(check_all).unwrap().join().unwrap();
}
