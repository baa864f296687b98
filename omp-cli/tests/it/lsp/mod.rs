//! Tests of `ompkit lsp` over its standard streams.

mod editor;
mod features;
mod projects;
mod protocol;

pub fn trials() -> Vec<libtest_mimic::Trial> {
    [features::trials(), projects::trials(), protocol::trials()].into_iter().flatten().collect()
}

const SUM_C: &str = "\
int scale;
double total(int n, double *a) {
  double sum = 0, t;
#pragma omp parallel for reduction(+: sum) private(t) schedule(static)
  for (int i = 0; i < n; i++) {
    t = a[i] * scale;
    sum += t;
  }
  return sum;
}
";

const SUM_FORTRAN: &str = "\
subroutine total(n, a, sum)
  integer :: n, i
  real :: a(n), sum, t
  !$omp parallel private(t)
  !$omp do &
  !$omp& reduction(+: sum)
  do i = 1, n
    t = a(i)
    SUM = sum + t
  end do
  !$omp end parallel
end subroutine total
";
