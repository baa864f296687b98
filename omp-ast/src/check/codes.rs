//! The likely bugs.

crate::codes::codes! {
    DATA_RACE "data-race" Warning
    "One thread writes a shared variable while another may read or write it, and nothing orders the two."
    ["\
int setting(void);
void use(int);
void run(void) {
  int mode;
#pragma omp parallel
  {
#pragma omp ", "masked", "single", "
    mode = setting();
    use(mode);
  }
}
"]

    MISSING_PRIVATE "missing-private" Warning
    "Each thread sets a shared scalar or work array and then uses it, so it may get another thread's value."
    ["\
void square(int n, double *a) {
  double t;
#pragma omp parallel for", "", " private(t)", "
  for (int i = 0; i < n; i++) {
    t = a[i];
    a[i] = t * t;
  }
}
"]

    MISSING_REDUCTION "missing-reduction" Warning
    "Threads add to a shared variable, or fold values into it in another way, without synchronisation."
    ["\
double total(int n, double *a) {
  double sum = 0;
#pragma omp parallel for", "", " reduction(+: sum)", "
  for (int i = 0; i < n; i++)
    sum += a[i];
  return sum;
}
"]

    SHARED_LOOP_INDEX "shared-loop-index" Warning
    "The index of an inner loop is shared. In C only the indices of the loops that the directive affects are private."
    ["\
void clear(int n, double a[n][n]) {
  int i, j;
#pragma omp parallel for", "", " private(j)", "
  for (i = 0; i < n; i++)
    for (j = 0; j < n; j++)
      a[i][j] = 0;
}
"]

    LOOP_CARRIED_DEPENDENCE "loop-carried-dependence" Warning
    "One iteration of a worksharing, `taskloop` or `simd` loop writes an array element that another iteration uses."
    ["\
subroutine smooth(n, a, b)
  integer :: n, i
  real :: a(n), b(n)
  !$omp parallel do
  do i = 2, n
    ", "a", "b", "(i) = a(i - 1) + a(i)
  end do
end subroutine
"]

    RACE_IN_CALLEE "race-in-callee" Warning
    "A procedure that several threads call writes a global, static, saved, module or common variable. In Fortran a \
     local with an initial value is saved."
    ["\
real function norm(x)
  real :: x(3)
  real :: s", " = 0
", "
  s = 0
", "  s = s + sum(x**2)
  norm = sqrt(s)
end function

subroutine norms(n, x, r)
  integer :: n, i
  real :: x(3, n), r(n), norm
  !$omp parallel do
  do i = 1, n
    r(i) = norm(x(:, i))
  end do
end subroutine
"]

    NOWAIT_RACE "nowait-race" Warning
    "After a construct with `nowait`, a thread uses data that other threads may still be working on."
    ["\
void shift(int n, double *a, double *b) {
#pragma omp parallel
  {
#pragma omp for", " nowait", "", "
    for (int i = 0; i < n; i++)
      a[i] = i;
#pragma omp for
    for (int i = 0; i < n; i++)
      b[i] = a[n - 1 - i];
  }
}
"]

    TASK_RACE "task-race" Warning
    "A task and its sibling, or the task that made it, use one variable with no `depend` or `taskwait` between them."
    ["\
int fib(int n) {
  int a, b;
  if (n < 2)
    return n;
#pragma omp task shared(a)
  a = fib(n - 1);
#pragma omp task shared(b)
  b = fib(n - 2);
", "  int sum = a + b;
#pragma omp taskwait
", "#pragma omp taskwait
  int sum = a + b;
", "  return sum;
}
"]

    DANGLING_TASK_VARIABLE "dangling-task-variable" Warning
    "A task shares a local variable, and nothing waits for the task before that variable's lifetime ends."
    ["\
void use(int);
void spawn(int n) {
  int size = 2 * n;
#pragma omp task ", "shared", "firstprivate", "(size)
  use(size);
}
"]

    UNINITIALIZED_PRIVATE "uninitialized-private" Warning
    "A private copy does not start with the original's value, and is read before it is set."
    ["\
void fill(int n, int *a) {
  int base = 10;
#pragma omp parallel for ", "private", "firstprivate", "(base)
  for (int i = 0; i < n; i++)
    a[i] = base + i;
}
"]

    LOST_PRIVATE_VALUE "lost-private-value" Warning
    "A variable is read after a construct in which only its private copies were set."
    ["\
int last(int n, int *a) {
  int x;
#pragma omp parallel for ", "private", "lastprivate", "(x)
  for (int i = 0; i < n; i++)
    x = a[i];
  return x;
}
"]

    MODIFIED_LOOP_VARIABLE "modified-loop-variable" Warning
    "The body of a loop under a directive changes the loop's variable, which does not change the iterations that run."
    ["\
void pairs(int n, int *a) {
#pragma omp parallel for
  for (int i = 0; i < n; ", "i++)
    a[i++] = 0;
", "i += 2)
    a[i] = 0;
", "}
"]

    DIVERGENT_BARRIER "divergent-barrier" Warning
    "Only some threads of a team reach a barrier or a worksharing construct, so the program may hang."
    ["\
int omp_get_thread_num(void);
void work(void);
void run(void) {
#pragma omp parallel
  {
    if (omp_get_thread_num() == 0) {
      work();
", "#pragma omp barrier
    }
", "    }
#pragma omp barrier
", "  }
}
"]

    LOST_DEVICE_WRITE "lost-device-write" Warning
    "A `target` region writes data that is not mapped back, and the host then reads it."
    ["\
double first(void) {
  double a[8] = {0};
#pragma omp target map(", "to", "tofrom", ": a)
  a[0] = 1;
  return a[0];
}
"]

    UNMAPPED_POINTER "unmapped-pointer" Warning
    "A `target` region follows a pointer to host memory that nothing maps."
    ["\
void *malloc(unsigned long);
double *make(int n) {
  double *p = malloc(n * sizeof *p);
#pragma omp target", "", " map(from: p[0:n])", "
  for (int i = 0; i < n; i++)
    p[i] = i;
  return p;
}
"]

    MISSPELT_SENTINEL "misspelt-sentinel" Warning
    "A line looks like a directive, but its sentinel is wrong, so compilers take it for a comment or a foreign pragma."
    ["\
void clear(int n, int *a) {
#pragma ", "opm", "omp", " parallel for
  for (int i = 0; i < n; i++)
    a[i] = 0;
}
"]
}
