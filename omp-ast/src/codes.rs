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
    ["subroutine clear(a)\n  real :: a(8)\n  !$omp parallel workshare\n  a = 0\n",
        "", "  !$omp end parallel workshare\n", "end subroutine\n"]

    MISSING_STATEMENT "missing-statement" Error
    "The directive applies to the statement after it, and there is none."
    ["void work(void);\nvoid run(void) {\n",
        "  work();\n#pragma omp parallel\n", "#pragma omp parallel\n  work();\n", "}\n"]

    MISPLACED_DIRECTIVE "misplaced-directive" Error
    "The directive cannot stand here: a stand-alone directive in place of a statement, a `section` outside \
     `sections`, or a construct outside a procedure or in a pure one."
    ["void work(void);\nvoid run(int wait) {\n",
        "  if (wait)\n#pragma omp barrier\n", "  if (wait) {\n#pragma omp barrier\n  }\n", "  work();\n}\n"]

    ILLEGAL_NESTING "illegal-nesting" Error
    "The construct cannot be nested in the one around it, or needs one around it that is missing."
    ["void work(void);\nvoid run(void) {\n#pragma omp single\n  {\n    work();\n",
        "#pragma omp barrier\n  }\n", "  }\n", "}\n"]

    ILLEGAL_BRANCH "illegal-branch" Error
    "Control enters or leaves a structured block other than at its ends, or ends a shared loop early."
    ["void clear(int n, int *a) {\n#pragma omp parallel for\n  for (int i = 0; i < n; i++) {\n    if (a[i] < 0)\n",
        "      break;\n", "      continue;\n", "    a[i] = 0;\n  }\n}\n"]

    NONCANONICAL_LOOP "noncanonical-loop" Error
    "The number of iterations of a loop under a directive must follow from its header: one integer or pointer \
     variable, a bound and a fixed step."
    ["void mark(int n, int *a) {\n#pragma omp parallel for\n",
        "  for (int i = 1; i < 1 << n; i *= 2)\n    a[i] = 1;\n",
        "  for (int k = 0; k < n; k++)\n    a[1 << k] = 1;\n", "}\n"]

    LOOP_NEST "loop-nest" Error
    "The loops after the directive are fewer than it affects, or depend on each other in a way that it rules out."
    ["void clear(int a[8][8]) {\n#pragma omp parallel for ", "collapse(3)", "collapse(2)",
        "\n  for (int i = 0; i < 8; i++)\n    for (int j = 0; j < 8; j++)\n      a[i][j] = 0;\n}\n"]

    SHARED_INSTANCES "shared-map-instances" Error
    "The instances that an iterator makes of a `map` list item must not share a containing array or a base pointer."
    ["void send(void) {\n  static int x[10];\n#pragma omp target enter data map(",
        "iterator(i = 0:10), to: x[i]", "to: x[0:10]", ")\n}\n"]

    ATOMIC_FORM "atomic-form" Error
    "The statement under `atomic` has none of the forms that its clauses allow."
    ["int x, y;\nvoid step(void) {\n#pragma omp atomic", "", " write", "\n  x = y + 1;\n}\n"]

    ASSOCIATED_STATEMENT "associated-statement" Error
    "`workshare`, `dispatch` and `allocators` take only certain statements."
    ["subroutine fill(a)\n  real :: a(8)\n", "  !$omp parallel workshare\n  call random_number(a)\n",
        "  call random_number(a)\n  !$omp parallel workshare\n",
        "  a = 2 * a\n  !$omp end parallel workshare\nend subroutine\n"]

    INVALID_SCAN "invalid-scan" Error
    "A `scan` directive stands once, directly in the body of a loop, and lists that loop's `inscan` reductions."
    ["void sums(int n, int *a, int *b) {\n  int s = 0;\n#pragma omp parallel for reduction(", "", "inscan, ",
        "+: s)\n  for (int i = 0; i < n; i++) {\n    s += a[i];\n#pragma omp scan inclusive(s)\n    b[i] = s;\n  }\n}\n"]

    INVALID_OPERAND "invalid-operand" Error
    "An expression in a clause has the wrong type, is no constant where one is needed, or is out of range."
    ["void work(void);\nvoid run(double share) {\n#pragma omp parallel num_threads(", "share * 4", "(int)(share * 4)",
        ")\n  work();\n}\n"]

    INVALID_LIST_ITEM "invalid-list-item" Error
    "The clause cannot list this: it is no variable, or its type or attributes rule the clause out."
    ["void use(int);\nvoid run(void) {\n  const int limit = 4;\n#pragma omp parallel ", "private", "firstprivate",
        "(limit)\n  use(limit);\n}\n"]

    ARRAY_SECTION "array-section" Error
    "An array section lacks a length that it needs, lies outside its array, or is not contiguous."
    ["void touch(int *p) {\n#pragma omp target map(p[2:", "", "1", "])\n  p[2] = 1;\n}\n"]

    CONFLICTING_SHARING "conflicting-sharing" Error
    "A variable gets two data-sharing attributes on one directive, or one that its role there rules out."
    ["void use(int *);\nvoid run(int x) {\n#pragma omp parallel ", "shared(x) ", "", "private(x)\n  use(&x);\n}\n"]

    MISSING_SHARING "missing-sharing" Error
    "Under `default(none)` or `defaultmap(none)` each variable that the construct uses needs a clause."
    ["void scale(int n, double *a, double by) {\n#pragma omp parallel for default(none) shared(n, a", "", ", by",
        ")\n  for (int i = 0; i < n; i++)\n    a[i] *= by;\n}\n"]

    OUTER_SHARING "outer-sharing" Error
    "The clause of a worksharing construct needs the variable to be shared in the enclosing region, or for \
     `copyprivate` to be private there."
    ["int total(int n) {\n  int sum = 0;\n#pragma omp parallel ", "firstprivate", "shared",
        "(sum)\n#pragma omp for reduction(+: sum)\n  for (int i = 0; i < n; i++)\n    sum += i;\n  return sum;\n}\n"]

    THREADPRIVATE_USE "threadprivate-use" Error
    "A threadprivate variable needs static storage, takes no data-sharing clause, and is all that `copyin` can list."
    ["int next(void) {\n  ", "", "static ", "int counter = 0;\n#pragma omp threadprivate(counter)\n  return ++counter;\n}\n"]

    UNDECLARED_OPERATION "undeclared-operation" Error
    "No reduction, induction or mapper of this name is declared for the list item's type."
    ["struct pair { int a, b; };\n", "",
        "#pragma omp declare reduction(+: struct pair: omp_out.a += omp_in.a, omp_out.b += omp_in.b)\n",
        "int count(void) {\n  struct pair n = {0, 0};\n#pragma omp parallel reduction(+: n)\n  n.a++;\n  return n.a;\n}\n"]

    INVALID_DECLARATION "invalid-declaration" Error
    "A declared reduction, mapper or variant repeats another, has the wrong type, or uses a name that it may not."
    ["#pragma omp declare reduction(", "+", "sum", ": int: omp_out += omp_in)\n"]

    REQUESTED_ERROR "requested-error" Error
    "An `error` directive stops the compilation."
    ["int answer(void) {\n", "#pragma omp error message(\"not ready\")\n", "", "  return 42;\n}\n"]

    REQUESTED_WARNING "requested-warning" Warning
    "An `error` directive with `severity(warning)` is met while compiling."
    ["int answer(void) {\n", "#pragma omp error severity(warning) message(\"not tuned\")\n", "", "  return 42;\n}\n"]

    TOO_COMPLEX "too-complex" Error
    "Constructs nest more than 128 deep, or run-time metadirectives multiply a procedure's statements beyond reason."
    ["#define P4(x) x x x x\n#define NEST P4(P4(P4(P4(_Pragma(\"omp parallel\")))))\nvoid work(void);\nvoid run(void) {\n",
        "  NEST\n", "#pragma omp parallel\n", "  work();\n}\n"]
}
