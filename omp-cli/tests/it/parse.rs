//! `ompkit parse`.

use crate::sandbox::Sandbox;

trials![each_line_gets_one_answer, a_version_is_enforced];

fn each_line_gets_one_answer() {
    let lines = "\u{feff}!$OMP PARALLELDO REDUCTION(+:S)\r\n\r\n#pragma omp for shedule(static)\r\n#pragma omp barrier";
    let sandbox = Sandbox::new(&[("a b.txt", lines)]);
    assert_eq!(
        sandbox.run("ompkit parse 'a b.txt' || echo $?"),
        "!$omp parallel do reduction(+: s)\n\n\
         error: a b.txt:3:17: unknown clause `shedule` on `for` (did you mean `schedule`?) [unknown-clause]\n\
         #pragma omp barrier\n1\n"
    );
    sandbox.refuse("ompkit parse missing.txt", 2, "cannot read missing.txt");
}

fn a_version_is_enforced() {
    let sandbox = Sandbox::new(&[("in", "#pragma omp master\n")]);
    assert_eq!(sandbox.run("ompkit parse < in 2>&1"), "#pragma omp master\n");
    assert!(sandbox.run("ompkit parse --openmp-version=5.2 < in 2>&1").starts_with("warning: <stdin>:1:13:"));
    sandbox.refuse("ompkit parse --openmp-version 6.0 in", 1, "OpenMP 6.0 removed `master`");
}
