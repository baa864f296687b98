//! Includes, origins and the record.

use omp_cpp::{Branch, Config, Folder, Leading, LineKind, MemoryFiles};
use omp_ir::{Name, TokenRange};

use crate::{run, run_text, text_at, words};

fn folders(user: &str, system: &str) -> Config {
    let folders = vec![Folder { path: user.into(), system: false }, Folder { path: system.into(), system: true }];
    Config { folders, ..Config::default() }
}

#[test]
fn headers_are_sought_in_order() {
    let mut files = MemoryFiles::default();
    files.add("src/a.h", "#pragma once\nbeside");
    files.add("user/a.h", "user\n#include_next <a.h>");
    files.add("system/a.h", "#ifndef A\n#define A\nsystem\n#pragma omp declare simd\n#endif");
    files.add("forced.h", "forced");
    let text = "#define H <a.h>\n#include \"a.h\"\n#include H\n;\n#include \"a.h\"\n#include <a.h>\n\
                #if __has_include(H) && !__has_include(\"b.h\")\nfound\n#endif";
    let main = files.add("src/main.c", text);
    let (tokens, output) =
        run(&Config { forced_includes: vec!["forced.h".into()], ..folders("user", "system") }, &main, &files);
    assert_eq!(words(&tokens), "forced beside user system ; user found");
    let read: Vec<_> = output.record.files.iter().map(|file| (file.path.to_str().unwrap(), file.system)).collect();
    assert_eq!(read, [("forced.h", false), ("src/a.h", false), ("user/a.h", false), ("system/a.h", true)]);
}

#[test]
fn a_header_that_silences_warnings_keeps_its_directives() {
    let mut files = MemoryFiles::default();
    files.add("a.h", "#pragma GCC system_header\n#pragma omp threadprivate(a)");
    let main = files.add("main.c", "#include \"a.h\"");
    assert_eq!(words(&run(&Config::default(), &main, &files).0), "#pragma omp threadprivate ( a ) ⏎");
}

#[test]
fn embed_yields_bytes() {
    let mut files = MemoryFiles::default();
    files.add("data", "abc");
    let main = files.add("main.c", "{\n#embed \"data\" limit(2) suffix(, 0)\n}");
    assert_eq!(words(&run(&Config::default(), &main, &files).0), "{ 97 , 98 , 0 }");
}

#[test]
fn files_that_start_alike_share_a_prelude_and_keep_their_own_places() {
    let mut files = MemoryFiles::default();
    files.add("user/a.h", "a");
    let plain = files.add("one/main.c", "#ifdef X\n#include <x.h>\n#endif\n#include <a.h>\n#include <b.h>\nint i;");
    let text = "// Title\n#ifdef X\n\n#include <x.h>\n  #endif\n\n#include <a.h>\n /**/ #include <b.h>\n#define N\n";
    let main = files.add("two/main.c", text);
    assert_eq!(Leading::of(&plain), Leading::of(&main));

    let output = run(&folders("user", "system"), &main, &files).1;
    let lines: Vec<_> = output.record.lines.iter().map(|line| text_at(text, line.span)).collect();
    assert_eq!(lines, ["#ifdef X", "#endif", "#include <a.h>", "#include <b.h>", "#define N"]);
    assert_eq!((output.record.prelude_lines, output.record.lines[2].tokens), (4, TokenRange::new(0, 1)));
    assert_eq!(text_at(text, output.record.inactive[0].span), "\n#include <x.h>\n");
    assert_eq!(text_at(text, output.diagnostics[0].location), "#include <b.h>");
}

#[test]
fn origins_tell_arguments_from_bodies() {
    let text = "#define g(x) x + 1\n#define f g\n#define s(x) #x\nf (a) s(b) __LINE__ g\n#pragma omp barrier\r\n";
    let origins = run_text(text).1.origins;
    let spans: Vec<_> = origins.spans.iter().map(|&span| text_at(text, span)).collect();
    assert_eq!(spans, ["a", "f (a)", "f (a)", "s(b)", "__LINE__", "g", "#pragma omp", "barrier", ""]);
    let calls: Vec<_> = origins.expansions.iter().map(|it| (text_at(text, it.call), it.quotes_arguments)).collect();
    assert_eq!(calls, [("f (a)", false), ("s(b)", true), ("__LINE__", false)]);
}

#[test]
fn the_record_holds_what_yields_no_token() {
    let text = "#define e e\n#if 0\n#pragma omp for\n#else\n#pragma opm parallel\n#pragma parallel for\n#endif\n\
                e _Pragma(\"pack(1)\")";
    let record = run_text(text).1.record;
    assert_eq!(record.lines[1].kind, LineKind::Conditional { branch: Branch::If, taken: false });
    assert_eq!(text_at(text, record.inactive[0].directives[0]), "#pragma omp for");
    assert_eq!(record.near_misses.iter().map(|it| text_at(text, it.word)).collect::<Vec<_>>(), ["opm", ""]);
    assert_eq!(record.self_referential, [Name::new("e")]);
    assert_eq!(text_at(text, record.operator_pragmas[0].call), "_Pragma(\"pack(1)\")");
}

#[test]
fn feature_tests_use_the_hosts_answers_and_list_guesses() {
    let mut files = MemoryFiles::default();
    let main = files.add("main.c", "__has_builtin(a) __has_builtin(b) __has_feature(c)");
    let (feature_tests, answers) = (vec!["__has_builtin".into()], [("__has_builtin(a)".into(), 0)].into());
    let (tokens, output) = run(&Config { feature_tests, answers, ..Config::default() }, &main, &files);
    assert_eq!(words(&tokens), "0 1 __has_feature ( c )");
    assert_eq!(output.record.guesses, [("__has_builtin(b)".into(), 1)]);
}
