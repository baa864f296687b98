//! Faults, and input that is long or deep.

use crate::project::Project;

fn check(source: &str, expected: &[&str]) {
    let (project, unit) = Project::of("a.f90", source);
    assert_eq!(project.diagnostics(unit), expected);
}

#[test]
fn a_fault_costs_one_statement() {
    check(
        "x = (1 +\ny = 2 3\nfoo bar\nend",
        &[
            "1: expected an expression",
            "2: expected the end of the statement, found `3`",
            "3: this is not a Fortran statement",
        ],
    );
    check(
        "if (x > ) then\nend if\nprint *, 'a\nend",
        &["1: expected an expression, found `)`", "3: this character literal is not closed"],
    );
}

#[test]
fn a_missing_end_does_not_swallow_what_follows() {
    check(
        "subroutine a\ndo\nif (x) then\nend do\nend\nsubroutine b\nsubroutine c\nend",
        &["3: this construct is not closed: `end if` is missing", "6: this program unit has no `end`"],
    );
    check(
        "module m\ntype t\nend module\nmodule n\ncontains\nsubroutine s\nend module",
        &["2: this type definition has no `end type`", "6: this program unit has no `end`"],
    );
}

#[test]
fn a_directive_is_never_lost_in_silence() {
    check("!!$omp parallel &\n!$omp& private(x)\nend", &["2: this line continues no directive, so it is a comment"]);
    check("type t\n!$omp barrier\nend type\nend", &["2: a directive here has no effect"]);
    let (project, unit) =
        Project::of("a.f90", "interface\nsubroutine s\n!$omp declare simd bad\nend\nend interface\nend");
    assert_eq!(project.diagnostics(unit).len(), 1);
    check(
        "x = 1 + &\n!$omp barrier\nend",
        &["1: a directive cannot stand inside a continued statement", "1: expected an expression"],
    );
    check("!$omp parallel &\nx = 1\nend", &["1: the directive is continued, but the next line has no `!$omp`"]);
    check("contains\n!$omp barrier\nsubroutine s\nend\nend", &["2: only procedures may follow `contains`"]);
}

#[test]
fn long_input_is_ordinary() {
    let chain = "else if (x) then\n".repeat(20_000);
    check(
        &format!("if (x) then\n{chain}end if\ny = 1{}\nv = [1{}]\nend", " + y".repeat(20_000), ", 2".repeat(20_000)),
        &[],
    );
    let types: String = (1..2_000).map(|it| format!("type t{it}\ntype(t{}) c\nend type\n", it - 1)).collect();
    check(&format!("{types}end"), &[]);
}

#[test]
fn deep_input_meets_the_limit() {
    let deep = |open: &str, close: &str| format!("{}1{}", open.repeat(5_000), close.repeat(5_000));
    for (open, close) in [("(", ")"), ("f(", ")"), ("[", "]"), ("- ", ""), ("2**", ""), ("[(", ", i = 1, 2)]")] {
        check(&format!("x = {}\nend", deep(open, close)), &["1: nesting is deeper than the limit of 200"]);
    }
    check(&format!("{}x = 1\nend", "if (x) ".repeat(5_000)), &["1: nesting is deeper than the limit of 200"]);
    check(&format!("{}end", "do\n".repeat(5_000)), &["201: constructs nest deeper than the limit of 200"]);
    let (project, unit) = Project::of("a.f90", "subroutine s\ninterface\n".repeat(5_000));
    assert!(project.diagnostics(unit).iter().any(|it| it.ends_with("the limit of 200")));
}
