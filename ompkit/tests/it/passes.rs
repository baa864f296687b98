//! What each optimisation does, and what it must leave alone, as its remarks tell.

use ompkit::{LowerOptions, Pass, Passes, Project};

const DECLARATIONS: &str = "#include <omp.h>\ndouble a[100], b[100], *p, *q; void unknown(void);\n";

/// The remarks of `pass` on a C function with this body, where `@` starts a directive.
#[track_caller]
fn remarks(pass: Pass, body: &str) -> Vec<String> {
    let source =
        format!("{DECLARATIONS}void f(int n) {{\ndouble s = 0;\n{}\n}}\n", body.replace('@', "\n#pragma omp "));
    let mut project = Project::in_memory();
    let unit = project.add_text("a.c", source).unwrap();
    let lowered = project.lower(unit, LowerOptions { passes: Passes::ALL, remarks: true, ..LowerOptions::default() });
    assert!(lowered.text.is_some(), "{:?}", lowered.diagnostics);
    let prefix = format!("{}: ", pass.name());
    lowered.diagnostics.iter().filter_map(|it| it.message.strip_prefix(&prefix)).map(str::to_owned).collect()
}

/// Checks that the first remark starts with `expected`.
#[track_caller]
fn check(pass: Pass, body: &str, expected: &str) {
    let remarks = remarks(pass, body);
    assert!(remarks.first().is_some_and(|first| first.starts_with(expected)), "{body}\n{remarks:?}");
}

#[track_caller]
fn barrier(first: &str, second: &str, expected: &str) {
    let [first, second] = [first, second].map(|it| it.replace('|', "\nfor (int i = 0; i < n; i++)"));
    check(Pass::RemoveBarriers, &format!("@parallel\n{{@for {first}@for {second}\n}}"), expected);
}

#[test]
fn barriers_go_between_independent_or_aligned_loops() {
    barrier("| a[i] = 1;", "schedule(dynamic) | b[i] = 2;", "barrier removed");
    barrier("| a[i] = 1;", "| b[i] = a[i];", "barrier removed");
    barrier("schedule(static, 4) | a[i] = 1;", "schedule(static, 4) | a[i] += 1;", "barrier removed");
    let adjacent = remarks(Pass::RemoveBarriers, "@parallel\n{ unknown(); @barrier @barrier\nunknown(); }");
    assert!(adjacent[0].starts_with("barrier kept") && adjacent[1] == "barrier removed", "{adjacent:?}");
}

#[test]
fn barriers_stay_where_something_could_be_observed() {
    for (first, second) in [
        ("| a[i] = 1;", "| b[i] = a[i + 1];"),
        ("| a[i] = 1;", "schedule(static, 1) | b[i] = a[i];"),
        ("schedule(dynamic) | a[i] = 1;", "schedule(dynamic) | b[i] = a[i];"),
        ("| a[i] = 1;", "\nfor (int i = 1; i < n; i++) b[i] = a[i];"),
        ("| p[i] = 1;", "| q[i] = 2;"),
        ("| p[i] = 1;", "| b[i] = a[i];"),
        ("reduction(+: s) | s += a[i];", "| b[i] = s;"),
        ("lastprivate(s) | s = a[i];", "| b[i] = s;"),
        ("| unknown();", "| b[i] = 2;"),
        ("| {@task\na[i] = 1; }", "| b[i] = a[i];"),
        ("| {@atomic\na[0] += 1; }", "| b[i] = a[0];"),
    ] {
        barrier(first, second, "barrier kept");
    }
    let region = |body: &str| remarks(Pass::RemoveBarriers, &format!("@parallel\n{{{body}\n}}"));
    assert!(region("int own; @single\n{@task shared(own)\nown = 1; }")[0].starts_with("barrier kept"));
    assert!(region("double own; p = &own; @barrier\ns = *p; @barrier")[1].starts_with("barrier kept"));
    check(Pass::RemoveBarriers, "p = &s; @parallel firstprivate(s)\n{@barrier @masked\n*p = s; }", "barrier kept");
    assert_eq!(region("@cancel parallel @barrier @barrier"), [""; 0]);
}

#[test]
fn the_last_arrival_runs_a_single_unless_tasks_may_be_pending() {
    let region = |work: &str| {
        let body =
            format!("@parallel\n{{@for reduction(+: s)\nfor (int i = 0; i < n; i++) {work} @single\na[0] = s;\n}}");
        remarks(Pass::RemoveBarriers, &body).remove(0)
    };
    assert!(region("s += b[i];").contains("the last thread to arrive"));
    assert!(region("s += b[i], unknown();").starts_with("barrier kept"));
}

#[test]
fn a_loop_keeps_its_last_barrier_only_if_rounds_meet() {
    let rounds = |body: &str| {
        let nest = format!("for (int t = 0; t < 9; t++) {{@parallel for\nfor (int i = 0; i < 50; i++) {body} }}");
        remarks(Pass::RemoveBarriers, &nest)
    };
    assert_eq!(rounds("a[i] += b[i];"), ["barrier removed"]);
    assert!(rounds("a[i + t] += 1;")[0].starts_with("barrier kept"));
    for round in [
        "@for schedule(dynamic)\nfor (int i = 0; i < 50; i++) a[i] += 1;",
        "@single\ns++;",
        "n--; @for\nfor (int i = 0; i < n; i++) a[i] += 1;",
    ] {
        let region = format!("@parallel firstprivate(n)\nfor (int t = 0; t < 9; t++) {{{round} }}");
        check(Pass::RemoveBarriers, &region, "barrier kept");
    }
}

#[test]
fn barriers_stay_between_other_names_for_one_place() {
    for (declaration, first, second) in [
        ("union { char c[800]; double d[100]; } u;", "| u.d[i] = 1;", "| b[i] = u.c[i];"),
        ("struct { union { int x, y; }; } u[101];", "| u[i].x = 1;", "| b[i] = u[i + 1].y;"),
        ("struct { int x: 4, y: 4; } u[101];", "| u[i].x = 1;", "| u[i + 1].y = 1;"),
        ("int *k = (int *)p;", "| p[i] = 1;", "| k[i] = 2;"),
        ("", "| { double *restrict r = n > 1 ? a : b; r[i] = 1; }", "| s = a[i + 1];"),
    ] {
        let loops = format!("@for {first}@for {second}").replace('|', "\nfor (int i = 0; i < n; i++)");
        check(Pass::RemoveBarriers, &format!("{declaration} @parallel\n{{{loops}\n}}"), "barrier kept");
    }
}

#[test]
fn barriers_stay_where_threads_differ_or_share_more_than_it_seems() {
    for (body, barrier) in [
        ("int me = who(); @barrier\nif (me == 0) s = 1; @barrier\nif (me != 0) b[me] = s;", 1),
        ("double own; p = &own; @barrier\nown = 1; @barrier\nn = *p; @barrier", 1),
        ("@single\nfor (j = 0; j < 9; j++) a[j] = 1; @single\nfor (j = 0; j < 9; j++) b[j] = 1;", 0),
        ("for (int t = 0; t < n; t++) {unknown(); @barrier\n} @barrier @masked\nn++;", 0),
    ] {
        let remarks = remarks(Pass::RemoveBarriers, &format!("int j, who(void); @parallel\n{{{body}\n}}"));
        let is_kept = remarks[barrier].starts_with("barrier kept") || remarks[barrier].contains("last thread");
        assert!(is_kept, "{body}\n{remarks:?}");
    }
}

#[test]
fn regions_merge_only_if_the_team_cannot_tell() {
    let merge = |first: &str, between: &str, second: &str, expected| {
        check(Pass::MergeRegions, &format!("@parallel {first}\n{between} @parallel {second}"), expected);
    };
    merge("\na[0] = 1;", "", "\nb[0] = 1;", "merged");
    merge("num_threads(n)\n;", "s = 2 * s;", "num_threads(n)\n;", "merged");
    merge("num_threads(2)\n;", "", "\n;", "not merged");
    merge("num_threads(n)\n;", "n++;", "num_threads(n)\n;", "not merged");
    merge("\nomp_set_num_threads(2);", "", "\n;", "not merged");
    merge("\nunknown();", "", "\n;", "not merged");
    merge("\n;", "n = omp_get_num_threads();", "\n;", "not merged");
    merge("\n;", "if (n) return;", "\n;", "not merged");
    merge("\n;", "int kept = 1;", "\na[0] = kept;", "not merged");
}

#[test]
fn only_counted_loops_are_hoisted() {
    let hoist = |header: &str, tail: &str, expected| {
        check(Pass::MergeRegions, &format!("for ({header}) {{@parallel\na[0] = 1;\n{tail} }}"), expected);
    };
    hoist("int t = 0; t < n; t++", "s += t;", "hoisted");
    hoist("int t = 0; t < n; t++", "if (s > 1) break;", "not hoisted");
    hoist("int t = 0; t < n; t++", "n--;", "not hoisted");
    hoist("int t = 0; t < n; t++", "t++;", "not hoisted");
    hoist("int t = 0; t < (int)a[1]; t++", "", "not hoisted");
}

#[test]
fn tasks_are_inlined_only_if_they_cannot_tell() {
    check(Pass::InlineTasks, "@task\nf(n - 1); @taskwait", "runs as plain code");
    check(Pass::InlineTasks, "@task\n{ static int calls; calls++; }", "runs at once");
    for task in ["\nunknown();", "\nn = omp_in_final();", "depend(out: n)\n;", "\n{@taskyield\n}"] {
        check(Pass::InlineTasks, &format!("@task {task}"), "left alone");
    }
    check(Pass::InlineTasks, "@task\nf(n - 1);\nomp_set_num_threads(2);", "left alone");
}

#[test]
fn only_nonmonotonic_chunks_are_stolen() {
    let schedule = |clauses: &str, expected| {
        check(Pass::StealChunks, &format!("@for {clauses}\nfor (int i = 0; i < n; i++) a[i] = 0;"), expected);
    };
    schedule("schedule(dynamic)", "each thread");
    schedule("schedule(monotonic: dynamic)", "not applied");
    schedule("schedule(dynamic) ordered", "not applied");
}
