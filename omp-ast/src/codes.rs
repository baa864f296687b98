//! The faults that a directive has in the light of the program around it.

/// Defines codes, and `CODES` to list them. An example is `[before, wrong, right, after]`.
macro_rules! codes {
    ($($item:ident $name:literal $severity:ident $summary:literal
        [$before:literal, $wrong:literal, $right:literal, $after:literal])*) => {
        $(pub(crate) static $item: omp_ir::Code = omp_ir::Code {
            name: $name,
            severity: omp_ir::Severity::$severity,
            summary: $summary,
            wrong: concat!($before, $wrong, $after),
            right: concat!($before, $right, $after),
        };)*

        /// Every kind of fault that this module reports.
        pub static CODES: &[&omp_ir::Code] = &[$(&$item),*];
    };
}

pub(crate) use codes;

codes! {
    UNMATCHED_END "unmatched-end" Error
    "A construct lacks its `end` directive, an `end` directive closes nothing, or the two lie in different blocks."
    ["\
subroutine clear(a)
  real :: a(8)
  !$omp parallel workshare
  a = 0
", "", "  !$omp end parallel workshare
", "end subroutine
"]

    MISSING_STATEMENT "missing-statement" Error
    "The directive applies to the statement after it, and there is none."
    ["\
void work(void);
void run(void) {
", "  work();
#pragma omp parallel
", "#pragma omp parallel
  work();
", "}
"]

    MISPLACED_DIRECTIVE "misplaced-directive" Error
    "The directive cannot stand here: a stand-alone directive in place of a statement, a `section` outside \
     `sections`, or a construct outside a procedure or in a pure one."
    ["\
void work(void);
void run(int wait) {
", "  if (wait)
#pragma omp barrier
", "  if (wait) {
#pragma omp barrier
  }
", "  work();
}
"]

    ILLEGAL_NESTING "illegal-nesting" Error
    "The construct cannot be nested in the one around it, or needs one around it that is missing."
    ["\
void work(void);
void run(void) {
#pragma omp single
  {
    work();
", "#pragma omp barrier
  }
", "  }
", "}
"]

    ILLEGAL_BRANCH "illegal-branch" Error
    "Control enters or leaves a structured block other than at its ends, or ends a shared loop early."
    ["\
void clear(int n, int *a) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) {
    if (a[i] < 0)
", "      break;
", "      continue;
", "    a[i] = 0;
  }
}
"]

    NONCANONICAL_LOOP "noncanonical-loop" Error
    "The number of iterations of a loop under a directive must follow from its header: one integer or pointer \
     variable, a bound and a fixed step."
    ["\
void mark(int n, int *a) {
#pragma omp parallel for
", "  for (int i = 1; i < 1 << n; i *= 2)
    a[i] = 1;
", "  for (int k = 0; k < n; k++)
    a[1 << k] = 1;
", "}
"]

    LOOP_NEST "loop-nest" Error
    "The loops after the directive are fewer than it affects, or depend on each other in a way that it rules out."
    ["\
void clear(int a[8][8]) {
#pragma omp parallel for ", "collapse(3)", "collapse(2)", "
  for (int i = 0; i < 8; i++)
    for (int j = 0; j < 8; j++)
      a[i][j] = 0;
}
"]

    SHARED_INSTANCES "shared-map-instances" Error
    "The instances that an iterator makes of a `map` list item must not share a containing array or a base pointer."
    ["\
void send(void) {
  static int x[10];
#pragma omp target enter data map(", "iterator(i = 0:10), to: x[i]", "to: x[0:10]", ")
}
"]

    ATOMIC_FORM "atomic-form" Error
    "The statement under `atomic` has none of the forms that its clauses allow."
    ["\
int x, y;
void step(void) {
#pragma omp atomic", "", " write", "
  x = y + 1;
}
"]

    ASSOCIATED_STATEMENT "associated-statement" Error
    "`workshare`, `dispatch` and `allocators` take only certain statements."
    ["\
subroutine fill(a)
  real :: a(8)
", "  !$omp parallel workshare
  call random_number(a)
", "  call random_number(a)
  !$omp parallel workshare
", "  a = 2 * a
  !$omp end parallel workshare
end subroutine
"]

    INVALID_SCAN "invalid-scan" Error
    "A `scan` directive stands once, directly in the body of a loop, and lists that loop's `inscan` reductions."
    ["\
void sums(int n, int *a, int *b) {
  int s = 0;
#pragma omp parallel for reduction(", "", "inscan, ", "+: s)
  for (int i = 0; i < n; i++) {
    s += a[i];
#pragma omp scan inclusive(s)
    b[i] = s;
  }
}
"]

    INVALID_OPERAND "invalid-operand" Error
    "An expression in a clause has the wrong type, is no constant where one is needed, or is out of range."
    ["\
void work(void);
void run(double share) {
#pragma omp parallel num_threads(", "share * 4", "(int)(share * 4)", ")
  work();
}
"]

    INVALID_LIST_ITEM "invalid-list-item" Error
    "The clause cannot list this: it is no variable, or its type or attributes rule the clause out."
    ["\
void use(int);
void run(void) {
  const int limit = 4;
#pragma omp parallel ", "private", "firstprivate", "(limit)
  use(limit);
}
"]

    ARRAY_SECTION "array-section" Error
    "An array section lacks a length that it needs, lies outside its array, or is not contiguous."
    ["\
void touch(int *p) {
#pragma omp target map(p[2:", "", "1", "])
  p[2] = 1;
}
"]

    CONFLICTING_SHARING "conflicting-sharing" Error
    "A variable gets two data-sharing attributes on one directive, or one that its role there rules out."
    ["\
void use(int *);
void run(int x) {
#pragma omp parallel ", "shared(x) ", "", "private(x)
  use(&x);
}
"]

    MISSING_SHARING "missing-sharing" Error
    "Under `default(none)` or `defaultmap(none)` each variable that the construct uses needs a clause."
    ["\
void scale(int n, double *a, double by) {
#pragma omp parallel for default(none) shared(n, a", "", ", by", ")
  for (int i = 0; i < n; i++)
    a[i] *= by;
}
"]

    OUTER_SHARING "outer-sharing" Error
    "The clause of a worksharing construct needs the variable to be shared in the enclosing region, or for \
     `copyprivate` to be private there."
    ["\
int total(int n) {
  int sum = 0;
#pragma omp parallel ", "firstprivate", "shared", "(sum)
#pragma omp for reduction(+: sum)
  for (int i = 0; i < n; i++)
    sum += i;
  return sum;
}
"]

    THREADPRIVATE_USE "threadprivate-use" Error
    "A threadprivate variable needs static storage, takes no data-sharing clause, and is all that `copyin` can list."
    ["\
int next(void) {
  ", "", "static ", "int counter = 0;
#pragma omp threadprivate(counter)
  return ++counter;
}
"]

    UNDECLARED_OPERATION "undeclared-operation" Error
    "No reduction, induction or mapper of this name is declared for the list item's type."
    ["\
struct pair { int a, b; };
", "", "#pragma omp declare reduction(+: struct pair: omp_out.a += omp_in.a, omp_out.b += omp_in.b)
", "int count(void) {
  struct pair n = {0, 0};
#pragma omp parallel reduction(+: n)
  n.a++;
  return n.a;
}
"]

    INVALID_DECLARATION "invalid-declaration" Error
    "A declared reduction, mapper or variant repeats another, has the wrong type, or uses a name that it may not."
    ["\
#pragma omp declare reduction(", "+", "sum", ": int: omp_out += omp_in)
"]

    REQUESTED_ERROR "requested-error" Error
    "An `error` directive stops the compilation."
    ["\
int answer(void) {
", "#pragma omp error message(\"not ready\")
", "", "  return 42;
}
"]

    REQUESTED_WARNING "requested-warning" Warning
    "An `error` directive with `severity(warning)` is met while compiling."
    ["\
int answer(void) {
", "#pragma omp error severity(warning) message(\"not tuned\")
", "", "  return 42;
}
"]

    TOO_COMPLEX "too-complex" Error
    "Constructs nest more than 128 deep, or run-time metadirectives multiply a procedure's statements beyond reason."
    ["\
#define P4(x) x x x x
#define NEST P4(P4(P4(P4(_Pragma(\"omp parallel\")))))
void work(void);
void run(void) {
", "  NEST
", "#pragma omp parallel
", "  work();
}
"]
}
