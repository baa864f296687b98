//! `check`, `lower`, `dump` and the command line.

use crate::sandbox::{MODULE, Sandbox, TEAM_C, TEAM_FORTRAN};

trials![
    usage_errors_exit_with_two,
    help_version_and_completions,
    check_reports_places_and_status,
    check_takes_compiler_flags,
    check_searches_folders_and_finds_modules,
    check_needs_no_compiler,
    check_asks_the_host_about_features,
    lower_writes_plain_source,
    dump_prints_every_stage,
    a_closed_pipe_is_no_error,
];

const WRONG: &str = "/* caf\u{e9} */ void f(void) {\r\n#pragma omp paralel\r\n  {}\r\n}\r\n";

fn usage_errors_exit_with_two() {
    let sandbox = Sandbox::new(&[("a.c", TEAM_C), ("notes.txt", "")]);
    sandbox.refuse("ompkit check missing.c", 2, "cannot read missing.c");
    sandbox.refuse("ompkit check notes.txt", 2, "not a C or Fortran source");
    sandbox.refuse("ompkit check --frobnicate a.c", 2, "--frobnicate");
    sandbox.refuse("ompkit lower --runtime=tbb a.c", 2, "gomp, kmp, serial");
    sandbox.refuse("ompkit lower a.c -o ./a.c", 2, "would replace the source");
}

fn help_version_and_completions() {
    let sandbox = Sandbox::new(&[]);
    assert_eq!(sandbox.run("ompkit --version"), concat!("ompkit ", env!("CARGO_PKG_VERSION"), "\n"));
    assert!(sandbox.run("ompkit cc --help").contains("--runtime"));
    assert!(sandbox.run("ompkit completions bash").contains("--stage"));
}

fn check_reports_places_and_status() {
    let sandbox = Sandbox::new(&[("a b.c", WRONG), ("good.c", TEAM_C)]);
    assert_eq!(sandbox.run("ompkit check good.c"), "");
    sandbox.refuse("ompkit check --format short 'a b.c'", 1, "a b.c:2:13: error[");
    sandbox.refuse("ompkit check 'a b.c'", 1, "│ #pragma omp paralel");
    sandbox.refuse("ompkit check -x c - < 'a b.c'", 1, "<stdin>:2:13: error[");
}

fn check_takes_compiler_flags() {
    let text =
        "#include <n.h>\n#if N != 2 || defined M || _OPENMP != 201511 || __STDC_VERSION__ != 199901\n#error\n#endif\n";
    let sandbox = Sandbox::new(&[("a.c", text), ("include/n.h", "#define N ONE + 1\n")]);
    sandbox.run("ompkit check -I include -DONE -DM -U M -std=c99 --openmp-version 4.5 -fopenmp -Wall -O2 a.c");
    sandbox.refuse("ompkit check a.c", 1, "warning[missing-include]: cannot find the included file `n.h`");
}

fn check_searches_folders_and_finds_modules() {
    let sandbox = Sandbox::new(&[MODULE[0], ("a/user.f90", MODULE[1].1), (".hidden/wrong.c", WRONG)]);
    assert_eq!(sandbox.run("ompkit check"), "");
    sandbox.write("a/wrong.c", WRONG);
    sandbox.refuse("ompkit check . --format short", 1, "a/wrong.c:2:13");
}

fn check_needs_no_compiler() {
    let headers =
        "#include <stdlib.h>\n#include <limits.h>\n#include <math.h>\n#include <stdint.h>\n#include <string.h>\n";
    let sandbox = Sandbox::new(&[("a.c", &format!("{headers}{TEAM_C}")), ("b.F90", TEAM_FORTRAN)]);
    assert_eq!(sandbox.run("OMPKIT_CC=absent OMPKIT_FC=absent ompkit check a.c b.F90"), "");
}

fn check_asks_the_host_about_features() {
    let text = "#if __has_builtin(__builtin_absent) || !__has_builtin(__builtin_trap)\n#error\n#endif\n";
    Sandbox::new(&[("a.c", text)]).run("ompkit check a.c");
}

fn lower_writes_plain_source() {
    let sandbox = Sandbox::new(&[("a.c", TEAM_C), ("plain.c", "int  a; /* b */"), ("wrong.c", WRONG)]);
    assert_eq!(sandbox.run("ompkit lower plain.c"), "int  a; /* b */");
    assert_eq!(sandbox.run("ompkit lower a.c -o b.c; ompkit cc b.c; ./a.out"), "3\n");
    assert!(!sandbox.read("b.c").contains("\n#pragma omp"));
    sandbox.refuse("ompkit lower wrong.c -o out.c", 1, "wrong.c:2:13");
    assert!(!sandbox.path("out.c").exists());
}

fn dump_prints_every_stage() {
    let sandbox = Sandbox::new(&[("a.c", TEAM_C), ("b.f90", TEAM_FORTRAN)]);
    for stage in ["pragmas", "ir", "ast", "canonical"] {
        for (file, format) in [("a.c", "text"), ("b.f90", "json"), ("a.c", "dot")] {
            let text = sandbox.run(&format!("ompkit dump --stage {stage} --format {format} {file}"));
            assert!(text.contains("parallel"), "{stage} as {format}:\n{text}");
        }
    }
}

fn a_closed_pipe_is_no_error() {
    let sandbox = Sandbox::new(&[("a.c", &"int a;\n".repeat(20_000))]);
    assert_eq!(sandbox.run("{ ompkit lower a.c; echo $? > status; } | true; cat status"), "0\n");
}
