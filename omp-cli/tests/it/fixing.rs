//! `fix`.

use crate::sandbox::Sandbox;

trials![
    only_safe_repairs_are_made_unasked,
    deprecated_forms_need_a_version,
    repairs_respect_macros_and_columns,
    files_keep_their_bytes_and_mode,
    sharing_is_written_out,
    lists_are_completed_and_pruned,
    long_lists_are_continued,
    line_numbers_stay_where_code_reads_them,
    clauses_hold_in_every_configuration,
    conditionals_inside_a_directive_survive,
    doubtful_directives_are_left,
    headers_are_fixed_only_where_their_users_agree,
];

/// The text after `fix`, which a second run must keep, and what the first run said.
#[track_caller]
fn fix(name: &str, text: &str, options: &str) -> (String, String) {
    let sandbox = Sandbox::new(&[(name, text)]);
    let command = format!("ompkit fix {options} {name} 2>&1 || test $? = 1");
    let (said, fixed) = (sandbox.run(&command), sandbox.read(name));
    sandbox.run(&command);
    assert_eq!(sandbox.read(name), fixed);
    (fixed, said)
}

/// Each `«old→new»` in `marked` is a change that `fix` must make.
#[track_caller]
fn assert_fixes(name: &str, options: &str, marked: &str) -> String {
    let side = |index: usize| -> String {
        let pieces = marked.split(['«', '»']);
        pieces.map(|piece| piece.split_once('→').map_or(piece, |(old, new)| [old, new][index])).collect()
    };
    let (fixed, said) = fix(name, &side(0), options);
    assert_eq!(fixed, side(1), "{said}");
    fixed
}

#[track_caller]
fn assert_compiles(name: &str, text: &str, options: &str) {
    let compiler = if name.ends_with(".c") { "gcc" } else { "gfortran" };
    Sandbox::new(&[(name, text)]).run(&format!("{compiler} -fopenmp -S {options} {name}"));
}

fn only_safe_repairs_are_made_unasked() {
    let program = |clauses: &str| {
        format!(
            "int f(int n) {{\n  int s = 0, t;\n#pragma omp parallel for {clauses}\n  for (int i = 0; i < n; i++) {{\n    t = i;\n    s += t;\n  }}\n  return s;\n}}\n"
        )
    };
    assert_fixes("a.c", "", &program("«shedule→schedule»(static) if(n)« if(n)→»"));
    assert_fixes("a.c", "--change-meaning", &program("if(n)«→ private(t) reduction(+: s)»"));
    assert_fixes("a.f90", "--change-meaning", "«! $omp→!$omp» barrier\nend\n");
}

fn deprecated_forms_need_a_version() {
    let marked = "#pragma omp declare simd linear(«val(x): 2→x: val, step(2)»)\nint g(int x);\nint f(int s) {\n\
                  #pragma omp parallel reduction(«-→+»: s) proc_bind(«master→primary»)\n#pragma omp «master→masked»\n  s--;\n  return s;\n}\n";
    assert_fixes("a.c", "--openmp-version=5.2", marked);
    assert_fixes("a.f90", "--openmp-version=5.1", "!$omp «master→masked»\n!$omp end «master→masked»\nend\n");
    assert_fixes("a.f90", "", "!$omp master\n!$omp end master\nend\n");
    let declared = "struct s { int n; } s;\n#pragma omp declare reduction(-: struct s: omp_out.n += omp_in.n)\n\
                    void f(void) {\n#pragma omp parallel reduction(-: s)\n  s.n--;\n}\n";
    assert_fixes("a.c", "--openmp-version=5.2", declared);
}

fn repairs_respect_macros_and_columns() {
    assert_fixes("a.c", "", "#define TEAM _Pragma(\"omp parallel num_thread(2)\")\nvoid f(void) {\n  TEAM\n  {}\n}\n");
    let text =
        format!("{:57}SHEDULE(STATIC)SEQ00010\n      DO I = 1, 9\n      END DO\n      END\n", "C$OMP PARALLEL DO");
    let (fixed, _) = fix("a.f", &text, "");
    assert!(fixed.to_lowercase().contains("schedule(static)") && fixed.contains("SEQ00010"), "{fixed}");
    assert_compiles("a.f", &fixed, "");
}

fn files_keep_their_bytes_and_mode() {
    let sandbox = Sandbox::new(&[]);
    let program = |word: &str| {
        [b"\xEF\xBB\xBF/* caf\xE9 */\r\nvoid f(void) {\r\n#pragma omp ", word.as_bytes(), b"\r\n}"].concat()
    };
    std::fs::write(sandbox.path("a b.c"), program("barier")).unwrap();
    sandbox.run("chmod 751 'a b.c'; ln -s 'a b.c' link.c; ompkit fix --diff 'a b.c' > diff");
    assert_eq!(std::fs::read(sandbox.path("a b.c")).unwrap(), program("barier"));
    assert_eq!(
        sandbox.run("grep -ac '^[-+]#pragma omp barr*ier' diff; ompkit fix link.c; stat -c %a 'a b.c'"),
        "2\n751\n"
    );
    assert_eq!(std::fs::read(sandbox.path("a b.c")).unwrap(), program("barrier"));
    std::fs::write(sandbox.path("a b.c"), program("barier")).unwrap();
    sandbox.refuse("chmod 444 'a b.c'; ompkit fix 'a b.c'", 2, "read-only");
}

fn sharing_is_written_out() {
    let c = "#include <assert.h>\nvoid use(int, int);\nvoid f(int n, int m) {\n\
             #pragma omp parallel private(m)«→ default(none) shared(n)» // team\n  {\n    m = 1;\n\
             #pragma omp task«→ default(none) shared(n) firstprivate(m)»\n    use(n, m);\n    assert(n);\n  }\n}\n";
    assert_compiles("a.c", &assert_fixes("a.c", "--default-none", c), "");
    let fortran = "SUBROUTINE S(Grid)\nREAL Grid(9, 9)\n!$OMP PARALLEL DO DEFAULT(«PRIVATE→NONE») SHARED(Grid)«→ PRIVATE(Tmp)»\n\
                   DO J = 1, 9\nDO I = 1, 9\nTmp = I\nGrid(I, J) = Tmp\nEND DO\nEND DO\nEND\n";
    assert_compiles("a.f90", &assert_fixes("a.f90", "--default-none", fortran), "");
}

fn lists_are_completed_and_pruned() {
    let marked = "void use(int, int);\n#define TRACE(x)\nvoid f(int a, int b, int c, int d, int e, int t) {\n\
                  #pragma omp parallel default(none) shared(«a, →»b«, c→», t)« private(d)→ shared(e)»\n  {\n    use(b, e);\n    TRACE(t);\n  }\n}\n";
    assert_fixes("a.c", "--default-none", marked);
}

fn long_lists_are_continued() {
    let names: Vec<_> = (0..30).map(|index| format!("variable{index}")).collect();
    let body: String = names.iter().map(|name| format!("      call use({name})\n")).collect();
    for name in ["a.f", "a.f90"] {
        let (fixed, _) =
            fix(name, &format!("!$omp parallel ! all\n{body}!$omp end parallel\n      end\n"), "--default-none");
        assert!(fixed.contains("default(none)") && fixed.contains("! all"), "{fixed}");
        assert_compiles(name, &fixed, "");
    }
}

fn line_numbers_stay_where_code_reads_them() {
    let name = "long".repeat(20);
    let program =
        format!("int {name};\nvoid use(int);\nvoid f(void) {{\n#pragma omp parallel\n  use({name} + LAST);\n}}\n");
    let lines = |last| fix("a.c", &program.replace("LAST", last), "--default-none").0.lines().count();
    assert_eq!([lines("1"), lines("__LINE__")], [7, 6]);
}

fn clauses_hold_in_every_configuration() {
    let marked = "void use(int);\n#ifdef LOUD\n#define LOG() use(level)\n#else\n#define LOG()\n#endif\nvoid f(int a, int b, int level) {\n\
                  #pragma omp parallel«→ default(none) shared(a, b, level)»\n  {\n#if MODE == 3\n    use(b);\n#else\n    use(a);\n#endif\n    LOG();\n  }\n\
                  #ifdef TASKS\n#pragma omp task«→ default(none) firstprivate(a)»\n  use(a);\n#endif\n}\n";
    assert_compiles("a.c", &assert_fixes("a.c", "--default-none", marked), "-DLOUD -DMODE=3 -DTASKS");
}

fn conditionals_inside_a_directive_survive() {
    let marked = "subroutine s(a, b)\n!$omp parallel«→ default(none) shared(a, b)» &\n#ifdef WIDE\n!$omp private(t)\n#else\n!$omp num_threads(2)\n#endif\n\
                  call use(a)\n#ifdef WIDE\nt = b\n#endif\n!$omp end parallel\nend\n";
    let fixed = assert_fixes("a.F90", "--default-none", marked);
    ["", "-DWIDE"].iter().for_each(|options| assert_compiles("a.F90", &fixed, options));
}

fn doubtful_directives_are_left() {
    let cases = [
        ("", "#pragma omp parallel\n  n++;", "`n` would be listed as shared"),
        ("", "#pragma omp parallel default(none)\n  n++;", "`n` would be listed as shared"),
        ("#define TEAM _Pragma(\"omp parallel\")", "  TEAM use(n);", "comes from a macro"),
        ("#include <absent.h>", "#pragma omp parallel\n  use(world);", "missing header"),
        ("#define n (n + 1)", "#pragma omp parallel\n  use(n);", "also a macro"),
        ("#define MODE 0", "#pragma omp parallel\n  {\n#if MODE\n  use(n);\n#endif\n  }", "reads all of its code"),
        (
            "#ifndef X\nint m;\n#endif",
            "#pragma omp parallel\n  {\n#ifndef X\n  use(m);\n#endif\n  }",
            "not declared in every",
        ),
        ("#ifdef X\n#pragma omp threadprivate(n)\n#endif", "#pragma omp parallel\n  use(n);", "different attributes"),
    ];
    for (before, body, reason) in cases {
        let text = format!("int n;\nvoid use(int);\n{before}\nvoid f(void) {{\n{body}\n}}\n");
        let (fixed, said) = fix("a.c", &text, "--default-none");
        assert!(fixed == text && said.contains(reason), "{fixed}{said}");
    }
}

fn headers_are_fixed_only_where_their_users_agree() {
    let header = "void use(int);\nstatic void f(int a, int b) {\n#pragma omp parallel\n  use(a);\n#pragma omp parallel\n  use(WHICH);\n}\n";
    let user = |name: &str| format!("#define WHICH {name}\n#include \"f.h\"\n");
    let sandbox = Sandbox::new(&[("f.h", header), ("a.c", &user("a")), ("b.c", &user("b"))]);
    assert_eq!(sandbox.run("ompkit fix --default-none a.c; cat f.h"), header);
    assert!(sandbox.run("ompkit fix --default-none . 2>&1").contains("need different clauses"));
    assert_eq!(sandbox.read("f.h"), header.replacen("parallel", "parallel default(none) shared(a)", 1));
}
