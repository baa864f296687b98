//! The driver under build systems.

use crate::sandbox::{MODULE, Sandbox, TEAM_C};

trials![make_rebuilds_what_changed, cmake_finds_openmp, ccache_works_on_either_side];

fn make_rebuilds_what_changed() {
    let makefile = "CFLAGS = -fopenmp -MMD\na: a.o\n-include a.d\n";
    let source = format!("#include \"n.h\"\n{}", TEAM_C.replace("(3)", "(N)"));
    let sandbox = Sandbox::new(&[("Makefile", makefile), ("a.c", &source), ("n.h", "#define N 3\n")]);
    assert_eq!(sandbox.run("make -s -j2 CC='ompkit cc'; make -q; ./a; touch -d '1 minute ago' a a.*"), "3\n");
    sandbox.write("n.h", "#define N 2\n");
    assert_eq!(sandbox.run("make -s CC='ompkit cc'; ./a"), "2\n");
}

fn cmake_finds_openmp() {
    let lists = "cmake_minimum_required(VERSION 3.16)
project(sample C Fortran)
find_package(OpenMP REQUIRED)
add_executable(c a.c)
add_executable(fortran user.f90 teams.F90)
target_link_libraries(c OpenMP::OpenMP_C)
target_link_libraries(fortran OpenMP::OpenMP_Fortran)
";
    let sandbox = Sandbox::new(&[("CMakeLists.txt", lists), ("a.c", TEAM_C), MODULE[0], MODULE[1]]);
    sandbox.run("CC='ompkit cc' FC='ompkit fc' cmake -G Ninja -B build; ninja -C build");
    assert_eq!(sandbox.run("build/c; build/fortran"), "3\n3\n");
    assert!(sandbox.run("ninja -C build").contains("no work to do"));
}

fn ccache_works_on_either_side() {
    for compiler in ["OMPKIT_CC='ccache gcc' ompkit cc", "ccache ompkit cc", "ccache ./ompkit-cc"] {
        let sandbox = Sandbox::new(&[("a.c", TEAM_C)]);
        let compile = format!("{compiler} -c a.c -o a.o");
        let script = format!(
            "export CCACHE_DIR=$PWD/cache; ln -s \"$(command -v ompkit)\" ompkit-cc; {compile}; rm a.o; {compile}"
        );
        let statistics = sandbox.run(&format!("{script}; ccache --print-stats"));
        assert!(statistics.contains("cache_hit\t1"), "{compiler}:\n{statistics}");
        assert_eq!(sandbox.run("ompkit cc a.o; ./a.out"), "3\n");
    }
}
