//! Generated programs print the same through ompkit as through the native OpenMP compiler.

use ompkit::Language;
use ompkit::testing::{Mismatch, compare, output, programs, samples};

use crate::sandbox::Sandbox;

trials!(
    c_on_gomp,
    c_on_kmp,
    fortran_on_gomp,
    fortran_on_kmp,
    improved_openmp_agrees,
    the_programs_trigger_the_passes,
    ignoring_the_directives_is_noticed
);

const KERNELS: usize = 30;

/// `OMPKIT_TEST_SEEDS` asks for more programs than the one that each test builds.
fn seeds() -> usize {
    std::env::var("OMPKIT_TEST_SEEDS").map_or(1, |seeds| seeds.parse().unwrap())
}

fn agrees(language: Language, runtime: &str, first_seed: u8) {
    let (native, driver) = if language == Language::C { ("gcc", "cc") } else { ("gfortran", "fc") };
    let cache = format!("OMPKIT_CACHE_DIR={}/cache", env!("CARGO_TARGET_TMPDIR"));
    for program in samples(programs(KERNELS), first_seed).take(seeds()) {
        let source = program.source(language);
        let ompkit = ["env", &cache, env!("CARGO_BIN_EXE_ompkit"), driver, runtime, "-O1"];
        if let Err(mismatch) = compare(&source, language, &[native, "-fopenmp"], &ompkit) {
            panic!("{source}\n{mismatch}");
        }
    }
}

fn c_on_gomp() {
    agrees(Language::C, "--runtime=gomp", 1);
}

fn c_on_kmp() {
    agrees(Language::C, "--runtime=kmp", 2);
}

fn fortran_on_gomp() {
    agrees(Language::Fortran, "--runtime=gomp", 3);
}

fn fortran_on_kmp() {
    agrees(Language::Fortran, "--runtime=kmp", 4);
}

fn improved_openmp_agrees() {
    for (language, name, native) in [(Language::C, "a.c", "gcc"), (Language::Fortran, "a.f90", "gfortran")] {
        for program in samples(programs(KERNELS), 5).take(seeds()) {
            let source = program.source(language);
            let improved = Sandbox::new(&[(name, &source)]).run(&format!("ompkit lower --emit=openmp {name}"));
            assert!(
                improved.contains("nowait")
                    && improved.matches("parallel").count() < source.matches("parallel").count()
            );
            let [before, after] = [&source, &improved].map(|it| output(it, language, &[native, "-fopenmp"]));
            assert_eq!(before.unwrap(), after.unwrap_or_else(|mismatch| panic!("{improved}\n{mismatch}")));
        }
    }
}

fn the_programs_trigger_the_passes() {
    for (language, name, seed) in [(Language::C, "a.c", 1), (Language::Fortran, "a.f90", 3)] {
        let source = samples(programs(KERNELS), seed).next().unwrap().source(language);
        let remarks = Sandbox::new(&[(name, &source)]).run(&format!("ompkit lower -O1 --remarks {name} -o out 2>&1"));
        for remark in ["barrier removed", "barrier kept", "merged with", "hoisted out", "as plain code", "steals"] {
            assert!(remarks.contains(remark), "no `{remark}` in {name}");
        }
    }
}

fn ignoring_the_directives_is_noticed() {
    let source = samples(programs(KERNELS), 1).next().unwrap().source(Language::C);
    let ignoring = ["gcc", "-Wl,--no-as-needed", "-lgomp"];
    assert!(matches!(compare(&source, Language::C, &["gcc", "-fopenmp"], &ignoring), Err(Mismatch::Differs { .. })));
}
