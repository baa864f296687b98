//! Generated programs print the same through ompkit as through the native OpenMP compiler.

use ompkit::Language;
use ompkit::testing::{Mismatch, compare, programs, samples};

trials!(c_on_gomp, c_on_kmp, fortran_on_gomp, fortran_on_kmp, ignoring_the_directives_is_noticed);

const KERNELS: usize = 30;

/// `OMPKIT_TEST_SEEDS` asks for more programs than the one that each test builds.
fn agrees(language: Language, runtime: &str, first_seed: u8) {
    let seeds = std::env::var("OMPKIT_TEST_SEEDS").map_or(1, |seeds| seeds.parse().unwrap());
    let (native, driver) = if language == Language::C { ("gcc", "cc") } else { ("gfortran", "fc") };
    let cache = format!("OMPKIT_CACHE_DIR={}/cache", env!("CARGO_TARGET_TMPDIR"));
    for program in samples(programs(KERNELS), first_seed).take(seeds) {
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

fn ignoring_the_directives_is_noticed() {
    let source = samples(programs(KERNELS), 1).next().unwrap().source(Language::C);
    let ignoring = ["gcc", "-Wl,--no-as-needed", "-lgomp"];
    assert!(matches!(compare(&source, Language::C, &["gcc", "-fopenmp"], &ignoring), Err(Mismatch::Differs { .. })));
}
