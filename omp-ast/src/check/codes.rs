//! The likely bugs.

crate::codes::codes! {
    DATA_RACE "data-race" Warning
    "One thread writes a shared variable while another may read or write it, and nothing orders the two."
    ["int setting(void);\nvoid use(int);\nvoid run(void) {\n  int mode;\n#pragma omp parallel\n  {\n#pragma omp ", "masked", "single",
        "\n    mode = setting();\n    use(mode);\n  }\n}\n"]

    MISSING_PRIVATE "missing-private" Warning
    "Each thread sets a shared scalar or work array and then uses it, so it may get another thread's value."
    ["void square(int n, double *a) {\n  double t;\n#pragma omp parallel for", "", " private(t)",
        "\n  for (int i = 0; i < n; i++) {\n    t = a[i];\n    a[i] = t * t;\n  }\n}\n"]

    MISSING_REDUCTION "missing-reduction" Warning
    "Threads add to a shared variable, or fold values into it in another way, without synchronisation."
    ["double total(int n, double *a) {\n  double sum = 0;\n#pragma omp parallel for", "", " reduction(+: sum)",
        "\n  for (int i = 0; i < n; i++)\n    sum += a[i];\n  return sum;\n}\n"]

    SHARED_LOOP_INDEX "shared-loop-index" Warning
    "The index of an inner loop is shared. In C only the indices of the loops that the directive affects are private."
    ["void clear(int n, double a[n][n]) {\n  int i, j;\n#pragma omp parallel for", "", " private(j)",
        "\n  for (i = 0; i < n; i++)\n    for (j = 0; j < n; j++)\n      a[i][j] = 0;\n}\n"]

    LOOP_CARRIED_DEPENDENCE "loop-carried-dependence" Warning
    "One iteration of a worksharing, `taskloop` or `simd` loop writes an array element that another iteration uses."
    ["subroutine smooth(n, a, b)\n  integer :: n, i\n  real :: a(n), b(n)\n  !$omp parallel do\n  do i = 2, n\n    ", "a", "b",
        "(i) = a(i - 1) + a(i)\n  end do\nend subroutine\n"]

    RACE_IN_CALLEE "race-in-callee" Warning
    "A procedure that several threads call writes a global, static, saved, module or common variable. In Fortran a \
     local with an initial value is saved."
    ["real function norm(x)\n  real :: x(3)\n  real :: s", " = 0\n", "\n  s = 0\n",
        "  s = s + sum(x**2)\n  norm = sqrt(s)\nend function\n\nsubroutine norms(n, x, r)\n  integer :: n, i\n  real :: x(3, n), r(n), norm\n  \
         !$omp parallel do\n  do i = 1, n\n    r(i) = norm(x(:, i))\n  end do\nend subroutine\n"]

    NOWAIT_RACE "nowait-race" Warning
    "After a construct with `nowait`, a thread uses data that other threads may still be working on."
    ["void shift(int n, double *a, double *b) {\n#pragma omp parallel\n  {\n#pragma omp for", " nowait", "",
        "\n    for (int i = 0; i < n; i++)\n      a[i] = i;\n#pragma omp for\n    for (int i = 0; i < n; i++)\n      b[i] = a[n - 1 - i];\n  }\n}\n"]

    TASK_RACE "task-race" Warning
    "A task and its sibling, or the task that made it, use one variable with no `depend` or `taskwait` between them."
    ["int fib(int n) {\n  int a, b;\n  if (n < 2)\n    return n;\n#pragma omp task shared(a)\n  a = fib(n - 1);\n#pragma omp task shared(b)\n  b = fib(n - 2);\n",
        "  int sum = a + b;\n#pragma omp taskwait\n", "#pragma omp taskwait\n  int sum = a + b;\n", "  return sum;\n}\n"]

    DANGLING_TASK_VARIABLE "dangling-task-variable" Warning
    "A task shares a local variable, and nothing waits for the task before that variable's lifetime ends."
    ["void use(int);\nvoid spawn(int n) {\n  int size = 2 * n;\n#pragma omp task ", "shared", "firstprivate", "(size)\n  use(size);\n}\n"]

    UNINITIALIZED_PRIVATE "uninitialized-private" Warning
    "A private copy does not start with the original's value, and is read before it is set."
    ["void fill(int n, int *a) {\n  int base = 10;\n#pragma omp parallel for ", "private", "firstprivate",
        "(base)\n  for (int i = 0; i < n; i++)\n    a[i] = base + i;\n}\n"]

    LOST_PRIVATE_VALUE "lost-private-value" Warning
    "A variable is read after a construct in which only its private copies were set."
    ["int last(int n, int *a) {\n  int x;\n#pragma omp parallel for ", "private", "lastprivate",
        "(x)\n  for (int i = 0; i < n; i++)\n    x = a[i];\n  return x;\n}\n"]

    MODIFIED_LOOP_VARIABLE "modified-loop-variable" Warning
    "The body of a loop under a directive changes the loop's variable, which does not change the iterations that run."
    ["void pairs(int n, int *a) {\n#pragma omp parallel for\n  for (int i = 0; i < n; ",
        "i++)\n    a[i++] = 0;\n", "i += 2)\n    a[i] = 0;\n", "}\n"]

    DIVERGENT_BARRIER "divergent-barrier" Warning
    "Only some threads of a team reach a barrier or a worksharing construct, so the program may hang."
    ["int omp_get_thread_num(void);\nvoid work(void);\nvoid run(void) {\n#pragma omp parallel\n  {\n    if (omp_get_thread_num() == 0) {\n      work();\n",
        "#pragma omp barrier\n    }\n", "    }\n#pragma omp barrier\n", "  }\n}\n"]

    LOST_DEVICE_WRITE "lost-device-write" Warning
    "A `target` region writes data that is not mapped back, and the host then reads it."
    ["double first(void) {\n  double a[8] = {0};\n#pragma omp target map(", "to", "tofrom", ": a)\n  a[0] = 1;\n  return a[0];\n}\n"]

    UNMAPPED_POINTER "unmapped-pointer" Warning
    "A `target` region follows a pointer to host memory that nothing maps."
    ["void *malloc(unsigned long);\ndouble *make(int n) {\n  double *p = malloc(n * sizeof *p);\n#pragma omp target", "", " map(from: p[0:n])",
        "\n  for (int i = 0; i < n; i++)\n    p[i] = i;\n  return p;\n}\n"]

    MISSPELT_SENTINEL "misspelt-sentinel" Warning
    "A line looks like a directive, but its sentinel is wrong, so compilers take it for a comment or a foreign pragma."
    ["void clear(int n, int *a) {\n#pragma ", "opm", "omp", " parallel for\n  for (int i = 0; i < n; i++)\n    a[i] = 0;\n}\n"]
}
