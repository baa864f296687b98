// Loops of shapes that the generator does not make. Every sum is exact.
#include <math.h>
#include <stdio.h>

#define N 37
#define MAX(a, b) ((a) > (b) ? (a) : (b))

static float x[N + 1], y[N + 1], tiny[3] = {1, 2, 3}, grid[5][N];
static const double constants[N] = {1, 2, 3};
static long long wide[N];
static struct { float value; unsigned bits : 3; } records[N];
static struct __attribute__((packed)) { char tag; float values[N]; } packed;

static float square(float v) { return v * v; }

static float total(const float *p, unsigned long n) {
  float sum = 0;
#pragma omp simd reduction(+ : sum)
  for (const float *at = p; at < p + n; at++) sum += *at;
  return sum;
}

int main(int argc, char **argv) {
  int n = N - 1 + argc, last = 0;
  float s = total(tiny, argc + 2), most = -1, *p = x;
  double d = 1;
  (void)argv;
  for (int i = 0; i < N; i++) {
    x[i] = i % 7 - 3, y[i] = i % 5, wide[i] = i * 3, packed.values[i] = records[i].value = i, records[i].bits = i & 7;
    for (int k = 0; k < 5; k++) grid[k][i] = k + i;
  }
#pragma omp simd reduction(max : most) reduction(* : d)
  for (int i = 0; i < n; i++) {
    most = MAX(most, fabsf(x[i]));
    if (x[i] > 1 && i < 20) d *= x[i];
  }
#pragma omp simd reduction(+ : s) linear(p)
  for (int i = 0; i < n; i++) {
    s += p[0];
    p++;
  }
#pragma omp simd reduction(+ : s, d) collapse(2)
  for (int k = 0; k < 5; k++)
    for (int l = k; l < n; l++) {
      const int column = l - k;
      s += square(grid[k][column]);
      d += constants[column];
    }
#pragma omp parallel for simd reduction(+ : s) schedule(dynamic, 5)
  for (int i = 0; i < n; i++) s += records[i].value + packed.values[i];
#pragma omp simd reduction(+ : s)
  for (int i = 0; i < n; i++) s += records[i].bits - 4 < 0;
#pragma omp simd
  for (unsigned i = 0; i < (unsigned)n; i++) wide[i] = wide[i] * 2 + 1;
#pragma omp simd reduction(+ : s) lastprivate(last)
  for (int i = 1; i < n; i++) {
    int next;
    last = i - 1;
    next = i + 1;
    for (int k = 0; k < 3; k++) s += grid[k][last] * y[next];
  }
#pragma omp simd
  for (int i = 0; i < n; i++) {
    x[i] = y[i] + 1;
    y[i] = x[i] * 2 + y[i + 1];
  }
  printf("%g %g %g %d %d %g %lld\n", s, most, d, last, (int)(p - x), total(y, N), wide[N - 2]);
  y[3] = NAN;
#pragma omp simd reduction(max : most)
  for (int i = 0; i < n; i++) most = fmaxf(y[i], most);
  printf("%g\n", most);
}
