//! The faults that a directive can have on its own.

use crate::{Code, Severity};

macro_rules! codes {
    ($($item:ident $name:literal $severity:ident $summary:literal $wrong:literal $right:literal;)*) => {
        $(pub(crate) static $item: Code = Code {
            name: $name,
            severity: Severity::$severity,
            summary: $summary,
            wrong: program!($wrong),
            right: program!($right),
        };)*

        /// Every kind of fault that this crate reports.
        pub static CODES: &[&Code] = &[$(&$item),*];
    };
}

macro_rules! program {
    ($directive:literal) => {
        concat!(
            "void scale(int n, double *a) {\n#pragma omp ",
            $directive,
            "\n  for (int i = 0; i < n; i++)\n    a[i] *= 2;\n}\n"
        )
    };
}

codes! {
    UNKNOWN_DIRECTIVE "unknown-directive" Error
        "The name is not that of an OpenMP directive in this language."
        "paralel for" "parallel for";
    ILLEGAL_DIRECTIVE_NAME "illegal-directive-name" Error
        "The words are OpenMP's own, but do not combine in this order or have no `begin` or `end` form."
        "for parallel" "parallel for";
    UNKNOWN_CLAUSE "unknown-clause" Error
        "The name is not that of an OpenMP clause."
        "parallel for shedule(static)" "parallel for schedule(static)";
    CLAUSE_NOT_ALLOWED "clause-not-allowed" Error
        "No leaf of the directive takes this clause."
        "parallel for grainsize(8)" "parallel for schedule(static, 8)";
    DUPLICATE_CLAUSE "duplicate-clause" Error
        "The clause may apply to each leaf of a directive only once."
        "parallel for num_threads(2) num_threads(4)" "parallel for num_threads(4)";
    EXCLUSIVE_CLAUSES "exclusive-clauses" Error
        "The two clauses cannot stand on one directive."
        "taskloop grainsize(8) num_tasks(2)" "taskloop grainsize(8)";
    MISSING_CLAUSE "missing-clause" Error
        "The directive, or another of its clauses, needs a clause that is not there."
        "tile" "tile sizes(8)";
    MISSING_ARGUMENT "missing-argument" Error
        "The clause or directive needs an argument in parentheses."
        "parallel for num_threads" "parallel for num_threads(4)";
    INVALID_MODIFIER "invalid-modifier" Error
        "A modifier is unknown, repeated, missing, or not allowed on this directive."
        "parallel for schedule(ordered: static)" "parallel for schedule(monotonic: static)";
    INVALID_ARGUMENT "invalid-argument" Error
        "The argument is not one that the clause takes here."
        "parallel for schedule(runtime, 4)" "parallel for schedule(dynamic, 4)";
    UNBALANCED_PARENTHESES "unbalanced-parentheses" Error
        "A parenthesis, bracket or brace in a directive has no partner."
        "parallel for shared(a" "parallel for shared(a)";
    MALFORMED_OPERAND "malformed-operand" Error
        "An expression or list item is empty, ends in an operator, or cannot be what the clause needs."
        "parallel for num_threads(n +)" "parallel for num_threads(n + 1)";
    DIRECTIVE_SYNTAX "directive-syntax" Error
        "A token stands where the grammar of the directive has no place for it."
        "parallel for shared(a);" "parallel for shared(a)";
    NOT_IN_VERSION "not-in-version" Error
        "The version chosen with `--openmp-version` lacks the feature. The example is wrong under 4.5."
        "parallel loop" "parallel for";
    DEPRECATED "deprecated" Warning
        "The version chosen with `--openmp-version` deprecates the feature. The example is wrong under 5.1."
        "parallel for proc_bind(master)" "parallel for proc_bind(primary)";
}
