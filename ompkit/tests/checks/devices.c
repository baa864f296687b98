void *malloc(unsigned long), use(double);

void scalars(void) {
  double x = 0, y = 0, t = 0;
#pragma omp target map(tofrom: y)
  x = y = t = 1; // expect: lost-device-write
  t = 2;
  use(x + y + t);
}

double regions(void) {
  double a[8], b[8], c[8];
#pragma omp target data map(to: a, b) map(alloc: c)
  {
#pragma omp target map(tofrom: a)
    a[0] = b[0] = c[0] = 1; // expect: lost-device-write
#pragma omp target update from(b)
  }
  return a[0] + b[0];
}

void pointers(int n, double *given) {
  double local[8], *alias = local, *heap = malloc(8 * n);
#pragma omp target map(local)
  alias[0] = given[0] = heap[0] = 1; // expect: unmapped-pointer
}
