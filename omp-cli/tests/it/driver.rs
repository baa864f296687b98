//! `ompkit cc` and `ompkit fc` as stand-ins for the native compilers.

use crate::sandbox::{MODULE, Sandbox, TEAM_C, TEAM_FORTRAN};

trials![
    every_mode_names_its_output_as_gcc_does,
    several_sources_and_libraries,
    standard_input_and_response_files,
    questions_go_to_the_host,
    the_host_sees_no_openmp,
    quoted_includes_are_found_as_before,
    directives_of_isystem_libraries_take_effect,
    dependency_files_name_the_users_files,
    builds_are_reproducible,
    clang_can_be_the_host,
    host_errors_point_into_the_source,
    missing_things_are_named,
    cxx_passes_unless_it_holds_openmp,
    vector_maths_survives,
    a_damaged_or_unwritable_cache_changes_nothing,
    an_interrupted_run_leaves_nothing,
    a_full_disk_loses_nothing,
    every_runtime_links,
    fortran_modules_across_files,
    objects_for_another_runtime_or_device_are_refused,
    native_users_of_threadprivate_variables_are_refused,
    fortran_shares_named_criticals,
    options_that_change_sizes_are_followed_or_refused,
];

fn every_mode_names_its_output_as_gcc_does() {
    let sandbox = Sandbox::new(&[("src/a b.c", TEAM_C)]);
    assert_eq!(sandbox.run("ompkit cc -fopenmp 'src/a b.c'; ./a.out"), "3\n");
    assert_eq!(sandbox.run("ompkit cc -c src/*.c; ompkit cc 'a b.o' -o b; ./b"), "3\n");
    assert_eq!(sandbox.run("ompkit cc -S src/*.c; ompkit cc 'a b.s' -oc; ./c"), "3\n");
    assert_eq!(sandbox.run("ompkit cc -E src/*.c > d.i; ompkit cc d.i -o d; ./d"), "3\n");
    assert!(sandbox.read("d.i").lines().next().is_some_and(|marker| marker.ends_with(" \"src/a b.c\"")));
    assert_eq!(sandbox.run("gcc -fopenmp -E src/*.c > e.i; ompkit cc e.i -o e; ./e"), "3\n");
    sandbox.run("echo 'int f(void);' > f.h; OMPKIT_CC=gcc ompkit cc f.h; test -f f.h.gch");
    sandbox.refuse("ompkit cc src/*.c -o src/*.c", 2, "would replace the source");
}

fn several_sources_and_libraries() {
    let team =
        |name: &str| format!("int {name}(void) {{ int n = 0;\n#pragma omp parallel reduction(+:n)\nn++; return n; }}");
    let main =
        "#include <stdio.h>\nint a(void), b(void), c(void);\nint main(void) { printf(\"%d\", a() + b() + c()); }";
    let sandbox = Sandbox::new(&[("a/x.c", &team("a")), ("b/x.c", &team("b")), ("c.c", &team("c")), ("main.c", main)]);
    sandbox.run("ompkit cc -shared -fPIC c.c -o libc2.so");
    assert_eq!(sandbox.run("ompkit cc main.c a/x.c b/x.c -L. -lc2 -Wl,-rpath,. -o p; ./p"), "12");
    assert_eq!(
        sandbox.run("ompkit cc -c main.c c.c a/x.c; gcc -fopenmp -c b/x.c -o n.o; ompkit cc *.o; ./a.out"),
        "12"
    );
    sandbox.run("OMPKIT_CC=gcc ompkit cc --coverage main.c c.c a/x.c n.o -o q; test -f q-c.gcno");
    sandbox.refuse("ompkit cc -c main.c c.c -o x.o", 2, "several sources");
}

fn standard_input_and_response_files() {
    let sandbox = Sandbox::new(&[("a b.txt", TEAM_C), ("outer", "-x c @inner\n-o p"), ("inner", "'a b.txt'")]);
    assert_eq!(sandbox.run("ompkit cc -x c - < 'a b.txt'; ./a.out"), "3\n");
    assert_eq!(sandbox.run("ompkit cc @outer; ./p"), "3\n");
    assert_eq!(sandbox.run("echo _OPENMP | ompkit cc -E -P -x c -").trim(), "202111");
    assert_eq!(sandbox.run("echo _OPENMP | ompkit cc --openmp-version=4.5 -E -P -").trim(), "201511");
}

fn questions_go_to_the_host() {
    let sandbox = Sandbox::new(&[]);
    for question in ["--version", "-dumpversion", "-dumpmachine", "-print-file-name=libc.so", "-v 2>&1"] {
        assert_eq!(
            sandbox.run(&format!("OMPKIT_CC=gcc ompkit cc {question}")),
            sandbox.run(&format!("gcc {question}"))
        );
    }
    assert!(sandbox.run("cat \"$(ompkit cc -print-file-name=omp.h)\"").contains("omp_get_thread_num"));
}

fn the_host_sees_no_openmp() {
    let spy = "for a; do case $a in -fopenmp*|--openmp) exit 9;; *.c) ! grep '^#pragma omp' \"$a\" || exit 9;; esac; done; exec gcc \"$@\"";
    let sandbox = Sandbox::new(&[("a.c", TEAM_C), ("spy", spy)]);
    sandbox.run(
        "export OMPKIT_CC='sh spy'; for mode in -c -E -M -O2; do ompkit cc -fopenmp -fopenmp-simd --openmp -Xpreprocessor -fopenmp $mode a.c; done",
    );
}

fn quoted_includes_are_found_as_before() {
    let main =
        format!("#include \"config.h\"\n#include \"../up.h\"\n#include <lib.h>\nint a[OURS + UP + THEIRS];\n{TEAM_C}");
    let sandbox = Sandbox::new(&[
        ("src/a.c", &main),
        ("src/config.h", "#define OURS 1\n"),
        ("up.h", "#define UP 1\n"),
        ("lib/lib.h", "#include \"config.h\"\n"),
        ("generated/config.h", "#define THEIRS 1\n"),
    ]);
    assert_eq!(sandbox.run("ompkit cc -Ilib -Igenerated src/a.c; ./a.out"), "3\n");
}

fn directives_of_isystem_libraries_take_effect() {
    let header = "static int team(void) { int n = 0;\n#pragma omp parallel reduction(+:n)\nn++; return n; }\n";
    let sandbox =
        Sandbox::new(&[("lib/team.h", header), ("a.c", "#include <team.h>\nint main(void) { return team() - 4; }")]);
    sandbox.run("ompkit cc -isystem lib a.c; ./a.out");
}

fn dependency_files_name_the_users_files() {
    let header = "extern int t;\n#pragma omp threadprivate(t)\n";
    let sandbox = Sandbox::new(&[("s/a.c", &format!("#include \"t p.h\"\nint t;\n{TEAM_C}")), ("s/t p.h", header)]);
    let rule = |text: String| text.replace(" \\\n", "");
    assert_eq!(rule(sandbox.run("ompkit cc -MM s/a.c")), "a.o: s/a.c s/t\\ p.h\n");
    assert_eq!(
        rule(sandbox.run("ompkit cc -MMD -MP -c s/a.c -o s/b.o; cat s/b.d")),
        "s/b.o: s/a.c s/t\\ p.h\ns/t\\ p.h:\n"
    );
    assert_eq!(rule(sandbox.run("ompkit cc -MT x -Wp,-MMD,x.d -c s/a.c; cat x.d")), "x: s/a.c s/t\\ p.h\n");
    assert_eq!(rule(sandbox.run("ompkit cc -MMD s/a.c -o p; cat p.d")), "p: s/a.c s/t\\ p.h\n");
    let all = sandbox.run("ompkit cc -MD -c s/a.c; cat a.d");
    assert!(all.contains("/stdio.h") && !all.contains("ompkit"), "{all}");
}

fn clang_can_be_the_host() {
    let build = "OMPKIT_CC=$(command -v clang-19 || command -v clang) ompkit cc -O2 a.c";
    assert_eq!(Sandbox::new(&[("a.c", TEAM_C)]).run(&format!("{build} && ./a.out")), "3\n");
}

fn builds_are_reproducible() {
    let sandbox = Sandbox::new(&[("src/a.c", TEAM_C), ("src/b.f90", TEAM_FORTRAN)]);
    for (command, source) in [("cc", "src/a.c"), ("fc", "src/b.f90")] {
        sandbox.run(&format!(
            "ompkit {command} -g -c {source} -o 1.o & ompkit {command} -g -c {source} -o 2.o; wait; cmp 1.o 2.o"
        ));
        assert!(!sandbox.read("1.o").contains("/ompkit-"));
        assert!(sandbox.run("readelf --debug-dump=info 1.o").contains(&format!(": {source}")));
    }
}

fn host_errors_point_into_the_source() {
    let sandbox = Sandbox::new(&[("a.c", &TEAM_C.replace("omp_in_parallel()", "omp_in_parallel(1, 2)"))]);
    sandbox.refuse("ompkit cc -c a.c", 1, "a.c:6:");
}

fn missing_things_are_named() {
    let sandbox = Sandbox::new(&[("a.c", TEAM_C), ("b.c", "#include \"gone.h\"\n")]);
    sandbox.refuse("ompkit cc gone.c", 2, "gone.c");
    sandbox.refuse("ompkit cc b.c", 1, "gone.h");
    sandbox.refuse("OMPKIT_CC=gone-cc ompkit cc a.c", 2, "gone-cc");
    sandbox.refuse("ompkit cc -fno-such-option a.c", 1, "-fno-such-option");
    sandbox.refuse("OMPKIT_CC='ompkit cc' ompkit cc a.c", 1, "runs ompkit again");
    assert!(sandbox.run("ompkit cc -MM -MG b.c").contains("gone.h"));
}

fn cxx_passes_unless_it_holds_openmp() {
    let sandbox = Sandbox::new(&[("a.cpp", "template <class T> T f();\n"), ("b.cpp", TEAM_C)]);
    sandbox.run("ompkit cc -c a.cpp; test -f a.o");
    sandbox.refuse("ompkit cc -c b.cpp", 1, "b.cpp:5:1: error");
}

fn vector_maths_survives() {
    let text = "#include <math.h>\nvoid f(double *a) { for (int i = 0; i < 64; i++) a[i] = sin(a[i]); }";
    let sandbox = Sandbox::new(&[("a.c", text)]);
    let vectorised = |compiler: &str| sandbox.run(&format!("{compiler} -O3 -ffast-math -S -o - a.c")).contains("_ZGV");
    assert_eq!(vectorised("OMPKIT_CC=gcc ompkit cc"), vectorised("gcc -fopenmp"));
}

fn a_damaged_or_unwritable_cache_changes_nothing() {
    let sandbox = Sandbox::new(&[("a.c", TEAM_C), ("b.f90", TEAM_FORTRAN)]);
    let build = |cache: &str| {
        sandbox.run(&format!("export OMPKIT_CACHE_DIR={cache}; ompkit cc a.c; ./a.out; ompkit fc b.f90; ./a.out"))
    };
    assert_eq!(build("cache"), "3\n3\n");
    sandbox.run("find cache -type f -exec truncate -s 100 {} +");
    assert_eq!(build("cache"), "3\n3\n");
    assert_eq!(build("a.c/cache"), "3\n3\n");
}

fn an_interrupted_run_leaves_nothing() {
    let host = "case \"$*\" in *a.c*) kill -TERM $PPID;; *) exec gcc \"$@\";; esac";
    let sandbox = Sandbox::new(&[("a.c", TEAM_C), ("host", host)]);
    sandbox.refuse("OMPKIT_CC='sh host' ompkit cc -c a.c || exit $?", 143, "");
}

fn every_runtime_links() {
    let sandbox = Sandbox::new(&[("a.c", TEAM_C), ("b.f90", TEAM_FORTRAN)]);
    for (runtime, library, count) in [("gomp", "[libgomp.", 3), ("kmp", "[libomp.", 3), ("serial", "[libc.", 0)] {
        for command in ["cc a.c", "fc b.f90"] {
            assert_eq!(
                sandbox.run(&format!("ompkit {command} --runtime={runtime} -lgomp; ./a.out")),
                format!("{count}\n")
            );
            let needed = sandbox.run("readelf -d a.out");
            assert!(needed.contains(library) && needed.matches("omp.so").count() == usize::from(count > 0), "{needed}");
        }
    }
}

fn fortran_modules_across_files() {
    let sandbox = Sandbox::new(&MODULE);
    sandbox.run("mkdir m; ompkit fc -std=f2008 -pedantic -Wall -Werror -c -J m -MMD teams.F90; rm teams.F90; ompkit fc -c -Im user.f90");
    assert_eq!(sandbox.run("ompkit fc teams.o user.o; ./a.out"), "3\n");
    assert!(sandbox.read("teams.d").starts_with("m/teams.mod teams.o: teams.F90"), "{}", sandbox.read("teams.d"));
    assert_eq!(sandbox.run("find . -name '*.mod'"), "./m/teams.mod\n");
    assert_eq!(Sandbox::new(&MODULE).run("ompkit fc teams.F90 user.f90; ./a.out"), "3\n");
}

fn objects_for_another_runtime_or_device_are_refused() {
    let target = "int f(int x) {\n#pragma omp target map(x)\nx++;\nreturn x;\n}\n";
    let sandbox = Sandbox::new(&[("a.c", TEAM_C), ("b.f90", TEAM_FORTRAN), ("t.c", target)]);
    sandbox.run("ompkit cc -c a.c t.c -fPIC; ompkit fc -c --runtime=serial b.f90; ar rc libb.a b.o; ompkit cc -shared t.o -o libt.so");
    sandbox.refuse("ompkit cc --runtime=kmp a.o", 2, "a.o was compiled with --runtime=gomp");
    sandbox.refuse("ompkit fc -L. -lb", 2, "libb.a(b.o) was compiled with --runtime=serial");
    sandbox.refuse("ompkit cc --device=emulated a.c -L. -lt", 2, "libt.so was compiled with --device=host");
    sandbox.refuse("gcc -fopenmp -c t.c; ompkit cc --device=emulated a.o t.o", 2, "t.o was not compiled by ompkit");
    assert_eq!(sandbox.run("ompkit cc --device=emulated a.o; ./a.out; ompkit cc a.o t.o; ./a.out"), "3\n3\n");
}

fn native_users_of_threadprivate_variables_are_refused() {
    let sandbox = Sandbox::new(&[
        ("m.f90", "module m\ninteger :: own = 1, common = 2\n!$omp threadprivate(own)\nend module\n"),
        ("a.f90", "use m\nprint '(i0)', own\nend\n"),
        ("b.f90", "use m\nprint '(i0)', common\nend\n"),
    ]);
    sandbox.run("ompkit fc -c m.f90; gfortran -fopenmp -c a.f90 b.f90");
    sandbox.refuse("ompkit fc m.o a.o", 2, "uses the threadprivate `own` of module `m`");
    assert_eq!(sandbox.run("ompkit fc m.o b.o; ./a.out; ompkit fc m.o a.f90; ./a.out"), "2\n1\n");
}

fn fortran_shares_named_criticals() {
    let c = "#include <sched.h>\nvoid bump_(volatile int *total) {\n#pragma omp critical(sum)\n\
        { int old = *total; sched_yield(); *total = old + 1; }\n}\nvoid yield_(void) { sched_yield(); }\n";
    let fortran = "integer, volatile :: total\ninteger :: old\ntotal = 0\n!$omp parallel do num_threads(4) private(old)\n\
        do i = 1, 100\ncall bump(total)\n!$omp critical(SUM)\nold = total\ncall yield\ntotal = old + 1\n\
        !$omp end critical(SUM)\nend do\nif (total /= 200) stop 1\nend\n";
    let sandbox = Sandbox::new(&[("c.c", c), ("f.f90", fortran)]);
    sandbox.run("ompkit cc -fPIC -shared c.c -o libc1.so; ompkit fc f.f90 ./libc1.so; ./a.out");
    sandbox.run("gcc -fopenmp -c c.c; ompkit fc -c f.f90; ompkit fc f.o c.o; ./a.out");
    sandbox.run("ompkit cc -c c.c; ompkit fc f.o c.o; ./a.out");
}

fn options_that_change_sizes_are_followed_or_refused() {
    let text = "enum e { A, B };\nstruct s { char c;\n#pragma omp nothing\nlong l; };\nint main(void) {\n\
        enum e all[4] = { A }; char a[sizeof(enum e)], b[sizeof(struct s)]; int wrong = 0;\n\
        #pragma omp parallel num_threads(4) private(a, b) reduction(+: wrong)\n{\n\
        wrong += sizeof a != sizeof(enum e) || sizeof b != sizeof(struct s);\n\
        #pragma omp atomic write\nall[1] = -1;\n}\nreturn wrong || all[2] != A;\n}\n";
    let sandbox = Sandbox::new(&[("a.c", text), ("b.f90", TEAM_FORTRAN), ("plain.c", "int x;\n")]);
    for option in ["-fshort-enums", "-fpack-struct", "-fpack-struct=2"] {
        sandbox.run(&format!("ompkit cc -O1 {option} a.c; ./a.out"));
    }
    sandbox.refuse("ompkit fc -freal-4-real-8 -c b.f90", 1, "cannot lower under `-freal-4-real-8`");
    sandbox.refuse("ompkit fc -fno-automatic -c b.f90", 1, "cannot lower under `-fno-automatic`");
    if cfg!(target_arch = "x86_64") {
        sandbox.refuse("ompkit cc -m32 -c plain.c; ompkit cc -m32 -c a.c", 1, "needs a 64-bit target");
    }
}

fn a_full_disk_loses_nothing() {
    let sandbox = Sandbox::new(&[("a.c", TEAM_C), ("old.c", "old")]);
    sandbox.run("ompkit cc -c a.c; rm a.o");
    for command in ["lower a.c -o old.c", "cc -c a.c"] {
        sandbox.refuse(&format!("trap '' XFSZ; ulimit -f 0; ompkit {command}"), 2, "cannot write");
    }
    assert_eq!(sandbox.run("ls -A; cat old.c"), "a.c\nold.c\nold");
}
