//! The example of an extended command, on both languages.

use crate::sandbox::Sandbox;

#[path = "../../examples/extended/main.rs"]
pub mod extended;

/// Makes this test program act as the example.
pub const VARIABLE: &str = "OMPKIT_TEST_EXTENDED";

trials!(c_is_extended, fortran_is_extended);

const C: &str = r#"#include <stdio.h>
int main(void) {
  int regions = 0, visits = 0, sum = 0;
#pragma omp parallel for num_threads(2) ompx_count(regions)
  for (int i = 0; i < 4; i++) {
#pragma omp critical
    {
      sum += i;
#pragma omp ompx_count(visits)
    }
  }
  printf("%d %d %d\n", regions, visits, sum);
}
"#;

const FORTRAN: &str = "program p
  integer :: regions = 0, visits = 0, sum = 0, i
  !$omp parallel do num_threads(2) ompx_count(regions)
  do i = 0, 3
    !$omp critical
    sum = sum + i
    !$omp ompx_count(visits)
    !$omp end critical
  end do
  print '(i0, 1x, i0, 1x, i0)', regions, visits, sum
end
";

fn c_is_extended() {
    check("cc", "a.c", C, "//");
}

fn fortran_is_extended() {
    check("fc", "a.f90", FORTRAN, "!");
}

fn check(driver: &str, path: &str, text: &str, comment: &str) {
    let sandbox = Sandbox::new(&[(path, text)]);
    let mine =
        format!("env {VARIABLE}=1 {}", shlex::try_quote(std::env::current_exe().unwrap().to_str().unwrap()).unwrap());
    let outcome = sandbox.try_run(&format!("{mine} {driver} -O2 --runtime=mine {path} && ./a.out"));
    assert_eq!(outcome.stdout, "1 4 6\n", "{}", outcome.stderr);
    let counts =
        ["mine: fork", "mine: dispatch guided", "mine: exclusive"].map(|it| outcome.stderr.matches(it).count());
    assert_eq!(counts, [1, 2, 4], "{}", outcome.stderr);
    assert!(!sandbox.run(&format!("{mine} lower {path}")).contains("mine:"));
    sandbox.refuse(&format!("{mine} {driver} --runtime=other {path}"), 2, "gomp, kmp, serial, mine");
    sandbox.refuse(&format!("ompkit lower {path}"), 1, "no extension lowers");

    assert!(sandbox.run(&format!("{mine} dump --stage ast {path}")).contains("ompx_count(regions)"));
    assert!(sandbox.run(&format!("{mine} check --format sarif {path}")).contains("unnamed-critical"));
    sandbox.refuse(&format!("{mine} check --deny unnamed-critical {path}"), 1, "has no name");
    sandbox.write(path, format!("{comment} ompkit: allow-file(unnamed-critical)\n{text}"));
    sandbox.run(&format!("{mine} check --deny unnamed-critical {path}"));
    sandbox.write(path, text.replace("ompx_count(regions)", "ompx_count(regions + 1)"));
    sandbox.refuse(&format!("{mine} check {path}"), 1, "error");
}
