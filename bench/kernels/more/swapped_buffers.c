// A short stencil on heap arrays that trade places after every step.
#include <math.h>
#include <stdlib.h>

int main(void) {
  int n = 400, steps = 300000;
  double *now = calloc(n, sizeof *now), *next = calloc(n, sizeof *next);
  now[0] = next[0] = 1;
  for (int step = 0; step < steps; step++) {
#pragma omp parallel for
    for (int i = 1; i < n - 1; i++) next[i] = 0.5 * (now[i - 1] + now[i + 1]);
    double *old = now;
    now = next;
    next = old;
  }
  return fabs(now[n / 2] - 0.5) > 0.01;
}
