//! Vectorised loops print what the native compiler's do, and draw no warning.

use ompkit::Language;
use ompkit::testing::{samples, simd_programs};

use crate::sandbox::Sandbox;

trials!(
    c_agrees,
    fortran_agrees,
    other_shapes_agree,
    the_programs_reach_every_form,
    says_why_a_loop_stays_scalar,
    can_be_switched_off,
    keeps_a_task_reduction_out_of_memory,
    calls_and_makes_vector_variants
);

const LOOPS: usize = 20;

/// `OMPKIT_TEST_SEEDS` asks for more programs, and `OMPKIT_TEST_FLAGS` for other flags than `-O2`.
fn agrees(language: Language, name: &str, native: &str, driver: &str) {
    let seeds = std::env::var("OMPKIT_TEST_SEEDS").map_or(1, |seeds| seeds.parse().unwrap());
    let flags = std::env::var("OMPKIT_TEST_FLAGS").unwrap_or("-O2".into());
    for program in samples(simd_programs(LOOPS), 1).take(seeds) {
        let source = program.source(language);
        let sandbox = Sandbox::new(&[(name, &source), (&format!("native_{name}"), &program.reference(language))]);
        let expected = sandbox.run(&format!("{native} -fopenmp native_{name} -lm; ./a.out"));
        let found = sandbox.run(&format!("ompkit {driver} {flags} -Wall -Wextra -Werror {name} -lm; ./a.out"));
        assert_eq!(expected.lines().count(), found.lines().count());
        expected.lines().zip(found.lines()).for_each(|(expected, found)| assert_eq!(expected, found, "{source}"));
    }
}

fn c_agrees() {
    agrees(Language::C, "a.c", "gcc", "cc -Wno-tautological-compare");
}

fn fortran_agrees() {
    // The programs mix types, and a `lastprivate` copy draws the second warning without the vectoriser too.
    let driver = "fc -ffpe-trap=zero,invalid -ffree-line-length-none -Wno-conversion -Wno-maybe-uninitialized";
    agrees(Language::Fortran, "a.f90", "gfortran -ffree-line-length-none", driver);
}

fn other_shapes_agree() {
    for (name, source, native, driver) in [
        ("a.c", include_str!("vectorizer/shapes.c"), "gcc", "cc"),
        ("a.f90", include_str!("vectorizer/shapes.f90"), "gfortran", "fc"),
    ] {
        let sandbox = Sandbox::new(&[(name, source)]);
        let found = sandbox.run(&format!("ompkit {driver} -O2 -Wall -Wextra -Werror {name} -lm; ./a.out"));
        assert_eq!(found, sandbox.run(&format!("{native} -fopenmp {name} -lm; ./a.out")));
    }
}

fn the_programs_reach_every_form() {
    let program = samples(simd_programs(LOOPS), 1).next().unwrap();
    for (language, name, kernel) in
        [(Language::C, "a.c", "in vector types"), (Language::Fortran, "a.f90", "with masks")]
    {
        let sandbox = Sandbox::new(&[(name, &program.source(language))]);
        let remarks = sandbox.run(&format!("ompkit lower -O2 --remarks {name} -o out 2>&1"));
        for remark in [kernel, "lanes in a loop", "accumulators", "hinted to the host"] {
            assert!(remarks.contains(remark), "no `{remark}` in {name}: {remarks}");
        }
    }
}

fn kernel(clauses: &str, body: &str) -> Sandbox {
    let source = format!(
        "float other(float);\n#pragma omp declare simd\nfloat twice(float v) {{ return 2.0f * v; }}\n\
         float f(int n, float *x, float *y, float t) {{\nfloat s = 0;\n#pragma omp simd reduction(+: s) {clauses}\n\
         for (int i = 0; i < n; i++) {{ {body} }}\nreturn s + t;\n}}\n"
    );
    Sandbox::new(&[("a.c", &source)])
}

fn says_why_a_loop_stays_scalar() {
    for (clauses, body, remark) in [
        ("", "s += twice(x[i]);", "4 x 4 lanes in vector types, 4 accumulators"),
        ("", "for (int k = 0; k < 3; k++) s += x[i + k];", "4 x 4 lanes in vector types"),
        ("safelen(3)", "s += x[i];", "4 x 2 lanes in vector types"),
        ("safelen(1)", "s += x[i];", "left scalar, since its clauses allow one lane"),
        ("", "s += other(x[i]);", "left scalar, since it calls `other`"),
        ("", "float w[2] = {1, 2}; s += w[i & 1];", "left scalar, since the private `w` lives in memory"),
        ("", "if (x[i] > 0) s += y[i];", "since `y[i]` is read only under a condition"),
        ("", "if (x[i] > 0) y[i] = 0;", "since `y[i]` is stored under a condition"),
        ("", "s += t; t = x[i];", "since `t` is carried from one iteration to the next"),
    ] {
        let remarks = kernel(clauses, body).run("ompkit lower -O2 --remarks a.c -o out 2>&1");
        assert!(remarks.contains(remark), "{remarks}");
    }
}

fn can_be_switched_off() {
    let sandbox = kernel("", "s += x[i] * y[i];");
    assert!(sandbox.run("ompkit dump --stage canonical -O2 a.c").contains("4 x 4 lanes in vector types"));
    assert!(sandbox.run("ompkit lower -O2 a.c").contains("__vector_size__"));
    assert!(!sandbox.run("ompkit lower -O2 --no-pass=vectorize a.c").contains("__vector_size__"));
}

fn calls_and_makes_vector_variants() {
    let declaration = "#pragma omp declare simd notinbranch\nfloat next(float);\n";
    let caller = format!(
        "{declaration}float x[64];\nint main(void) {{\n#pragma omp simd\n\
         for (int i = 0; i < 64; i++) x[i] = next(x[i]);\nreturn x[63] != 1;\n}}\n"
    );
    let callee = format!("{declaration}float next(float v) {{ return v + 1; }}\n");
    let sandbox = Sandbox::new(&[("a.c", &caller), ("b.c", &callee)]);
    sandbox.run("ompkit cc -O2 -Wall -Wextra -Werror -c a.c b.c; nm a.o | grep 'U _ZGV.*next'");
    sandbox.run("gcc -O2 -fopenmp -c a.c -o na.o; gcc -O2 -fopenmp -c b.c -o nb.o");
    sandbox.run("for pair in 'a.o b.o' 'na.o b.o' 'a.o nb.o'; do ompkit cc $pair; ./a.out; done");
}

/// With its address in the registry, all lanes of a hinted loop would share the copy.
fn keeps_a_task_reduction_out_of_memory() {
    let sandbox = kernel("", "if (x[i] > 0) y[i] = twice(t); s += x[i];");
    let lowered = sandbox.run("sed -i 's/omp simd/omp taskloop simd/' a.c; ompkit lower -O2 a.c");
    assert!(lowered.contains("OMP_INDEPENDENT for") && !lowered.contains("ompk_reduction_alias"), "{lowered}");
}
