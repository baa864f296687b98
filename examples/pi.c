// Integrates 4 / (1 + x^2) over [0, 1].
#include <omp.h>
#include <stdio.h>

int main(void) {
  const long steps = 50000000;
  double sum = 0;
  int threads = 1;
#pragma omp parallel for reduction(+ : sum) reduction(max : threads)
  for (long i = 0; i < steps; i++) {
    double x = (i + 0.5) / steps;
    sum += 4 / (1 + x * x);
    if (i == 0) threads = omp_get_num_threads();
  }
  printf("pi = %.9f on %d threads\n", sum / steps, threads);
  return 0;
}
