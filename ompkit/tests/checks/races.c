#include <omp.h>
#include <stddef.h>
void *memset(void *, int, size_t);
void use(double), elsewhere(void), abort(void) __attribute__((noreturn));
double a[100], b[100], grid[100][100], total;
int flag, index_of[100];
struct point { double x, y; } points[100];

void loops(int n, int m, int lo, int k, double *p) {
  double t, top = 0;
  int i, j, found;
#pragma omp parallel for
  for (i = 1; i < n; i++)
    a[i] = a[i - 1]; // expect: loop-carried-dependence
#pragma omp parallel for
  for (i = 0; i < n; i++)
    p[i] += p[n - 1]; // expect: loop-carried-dependence
#pragma omp parallel for
  for (i = 1; i < n; i++)
    for (int j = 0; j < m; j++)
      p[i * m + j] = p[(i - 1) * m + j]; // expect: loop-carried-dependence
#pragma omp parallel for
  for (i = 0; i < n; i++)
    for (j = 0; j < m; j++) // expect: shared-loop-index
      grid[i][j] = 0;
#pragma omp parallel for
  for (i = 0; i < n; i++) {
    t = a[i]; // expect: missing-private
    if (t > top)
      top = t; // expect: missing-reduction
  }
#pragma omp parallel for collapse(2)
  for (i = 0; i < n; i++)
    for (j = 0; j < m; j++)
      b[i] += grid[i][j]; // expect: missing-reduction
#pragma omp parallel for firstprivate(p)
  for (i = 0; i < n; i++)
    *p = i; // expect: data-race

  #pragma omp parallel for
  for (i = 0; i < n; i++)
    b[index_of[i] % 10] += 1; // expect: missing-reduction
#pragma omp parallel for
  for (i = 0; i < n; i++) {
    if (a[i] < 0)
      t = -a[i]; // expect: missing-private
    else
      t = a[i];
    b[i] = t;
  }

  #pragma omp parallel for
  for (i = 1; i < n; i++) {
    double *row = p + i * m, *above = &p[(i - 1) * m];
    for (int j = 0; j < m; j++)
      row[j] += above[j]; // expect: loop-carried-dependence
  }

  // Independent, or not known to be otherwise.
#pragma omp parallel for
  for (i = lo; i < n; i++)
    a[i] = a[0] + a[i + m] + a[k];
#pragma omp parallel for
  for (i = 0; i < n; i++)
    for (int j = 0; j < m; j++)
      p[100 * i + j] += 1, a[index_of[i]] = 0;
#pragma omp parallel for
  for (i = 0; i < n; i += 16)
    for (int j = m; j < (i + 16 < n ? i + 16 : n); j++)
      b[j] = 0;
#pragma omp parallel for
  for (i = 0; i < n; i += 16)
    for (int j = i; j < i + m && j < n; j++)
      a[j] += 1;
#pragma omp parallel for
  for (i = 1; i < n; i++) {
    points[i].x = points[i - 1].y;
    if (i % 2 == k)
      b[i] = b[i - 1];
    if (i == 1)
      total = 0;
    if (index_of[i] == k)
      found = i;
    if (a[i] < 0)
      flag = 1;
  }
#pragma omp parallel for
  for (i = 0; i < n; i++)
    if (a[i] > top) {
#pragma omp critical
      if (a[i] > top)
        top = a[i];
    }
#pragma omp parallel for num_threads(1)
  for (i = 0; i < n; i++)
    total += a[i];
  use(top + found);
}

void lanes(int n) {
  double t;
#pragma omp simd
  for (int i = 1; i < n; i++)
    a[i] = a[i - 1]; // expect: loop-carried-dependence
#pragma omp simd
  for (int i = 0; i < n; i++)
    total += a[i]; // expect: missing-reduction
#pragma omp simd safelen(4)
  for (int i = 4; i < n; i++) {
    t = a[i - 4];
    a[i] = t, b[i] = b[i + 1];
  }
}

void phases(int n) {
  double shared;
#pragma omp parallel
  {
    int me = omp_get_thread_num();
    a[me] = 1; // expect: data-race
    b[me] = a[me + 1];
#pragma omp barrier
    if (me == 0)
      shared = 1;
#pragma omp master
    shared += 1;
#pragma omp barrier
    use(shared + b[me + 1]);
  }
#pragma omp parallel
  {
#pragma omp for schedule(static) nowait
    for (int i = 0; i < n; i++)
      a[i] = b[i] = i; // expect: nowait-race
#pragma omp for schedule(static)
    for (int i = 0; i < n; i++)
      grid[0][i] = a[i] + b[i + 1];
  }
#pragma omp parallel
  for (int step = 0; step < n; step++) {
#pragma omp single
    shared = step; // expect: data-race
    a[omp_get_thread_num()] = shared;
  }
#pragma omp parallel sections
  {
    a[0] = total = 1; // expect: data-race
#pragma omp section
    a[1] = total;
  }
#pragma omp parallel
  {
#pragma omp master
    shared = 1;
    elsewhere();
    use(shared);
  }
}

void locks(omp_lock_t *lock) {
#pragma omp parallel
  {
#pragma omp critical(one)
    total += 1; // expect: data-race
#pragma omp critical(two)
    total += 2;
#pragma omp atomic
    flag++;
    omp_set_lock(lock);
    a[0]++;
    omp_unset_lock(lock);
  }
#pragma omp teams distribute parallel for
  for (int i = 0; i < 9; i++)
#pragma omp critical
    total++; // expect: data-race
#pragma omp parallel sections
  {
    {
      total = 1;
#pragma omp atomic write release
      flag = 1;
    }
#pragma omp section
    {
      for (int seen = 0; !seen;)
#pragma omp atomic read acquire
        seen = flag;
      use(total);
    }
  }
}

static void bump(double *p) { *p += 1; }
static void scale(double *v, int i) { v[i] *= 2; }
static void own_slot(void) { b[omp_get_thread_num()] = 0; }
static void checked(int i) { if (i < 0) { flag = i; abort(); } }
static int recurse(int n) { static int depth; if (n == 0) return 0; depth++; return recurse(n - 1); }
static void counted(void) {
#pragma omp atomic
  flag++;
}
static void divided(void) {
#pragma omp for
  for (int i = 1; i < 100; i++)
    a[i] = a[i - 1]; // expect: loop-carried-dependence
}

void calls(int n) {
  char name[8];
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    bump(&a[i]), scale(b, i), checked(i), counted();
    bump(&total); // expect: data-race
    recurse(i); // expect: race-in-callee
    memset(name, 0, 8); // expect: data-race
  }
#pragma omp parallel
  {
    own_slot();
#pragma omp barrier
    divided();
#pragma omp single
    divided(); // expect: divergent-barrier
    if (omp_get_thread_num() % 2) {
#pragma omp barrier // expect: divergent-barrier
    }
  }
}
