//! Wording, places, repairs and versions.

use std::fmt::Write;
use std::ops::Range;

use omp_ir::{CODES, ClauseKind, LineParser, Version};

fn report(version: Option<Version>, text: &str) -> String {
    let mut parser = LineParser::new().with_version(version);
    let mut out = format!("{text}\n");
    for fault in parser.parse(text).diagnostics {
        let (severity, place) = (fault.severity, &text[fault.location]);
        writeln!(out, "  {severity}[{}] at `{place}`: {}", fault.code.name, fault.message).unwrap();
        fault.help.iter().for_each(|help| writeln!(out, "  help: {help}").unwrap());
        if let Some(fix) = &fault.fix {
            let mut fixed = text.to_owned();
            fix.edits
                .iter()
                .rev()
                .for_each(|edit| fixed.replace_range(Range::<usize>::from(edit.location), &edit.text));
            writeln!(out, "  {:?}: {}", fix.safety, fixed.trim_end()).unwrap();
        }
    }
    out
}

#[test]
fn faults_have_places_suggestions_and_repairs() {
    let lines = [
        "#pragma omp for shedule(static)",
        "#pragma omp parallel PRIVATE(x)",
        "#pragma omp parallel fro",
        "#pragma omp paralel for",
        "#pragma omp declare targt",
        "#pragma omp parallel do",
        "#pragma omp for schedule(dynamc)",
        "#pragma omp task depend(inot: x)",
        "#pragma omp target map(fro: x)",
        "#pragma omp parallel schedule(static)",
        "#pragma omp for nowait, nowait",
        "#pragma omp parallel shared(a, b + 1)",
        "#pragma omp parallel num_threads(n +) privat(x) shared(y z) default(none) copyin",
        "!$OMP END PARALELL",
        "!$omp end do private(x)",
        "!$omp parallel reduction(x)",
    ];
    insta::assert_snapshot!(lines.map(|line| report(None, line)).concat());
}

#[test]
fn a_chosen_version_reports_what_it_lacks_or_deprecates() {
    use Version::*;
    let lines = [
        (V3_0, "#pragma omp parallel for reduction(max: x) schedule(monotonic: static)"),
        (V4_0, "#pragma omp target parallel if(target: c)"),
        (V4_5, "#pragma omp taskloop reduction(+: x) grainsize(strict: 2)"),
        (V4_5, "#pragma omp target map(present, to: x) defaultmap(none)"),
        (V5_0, "#pragma omp parallel default(private) num_threads(2, 2)"),
        (V5_1, "#pragma omp parallel master proc_bind(master)"),
        (V5_1, "#pragma omp parallel for nowait linear(x: step(2))"),
        (V5_1, "!$omp do nowait"),
        (V5_2, "#pragma omp ordered depend(source)"),
        (V5_2, "#pragma omp ordered depend(sink: i - 1)"),
        (V5_2, "#pragma omp declare target to(f)"),
        (V5_2, "#pragma omp declare target"),
        (V5_2, "#pragma omp metadirective default(parallel reduction(-: x))"),
        (V5_2, "#pragma omp declare simd linear(val(x))"),
        (V5_2, "#pragma omp target_update to(x)"),
        (V5_2, "#pragma omp parallel single"),
        (V5_2, "#pragma omp task untied(c) private(task: x)"),
        (V6_0, "#pragma omp master"),
        (V6_0, "#pragma omp declare reduction(r: int: omp_out += omp_in)"),
    ];
    let reports = lines.map(|(version, line)| format!("{version}: {}", report(Some(version), line)));
    insta::assert_snapshot!(reports.concat());
}

#[test]
fn old_directives_are_clean_under_their_own_version() {
    use Version::*;
    for (version, text) in [
        (V3_0, "#pragma omp parallel for if(c) private(x) reduction(-: s) schedule(auto) collapse(2) ordered"),
        (V3_0, "!$omp end single copyprivate(x)"),
        (V3_0, "!$omp parallel workshare default(firstprivate) reduction(max: m)"),
        (V4_0, "#pragma omp target teams distribute parallel for simd map(alloc: a) linear(i: 2) aligned(p: 8)"),
        (V4_0, "#pragma omp cancel for if(c)"),
        (V4_5, "#pragma omp ordered depend(sink: i - 1)"),
        (V4_5, "#pragma omp target defaultmap(tofrom: scalar) map(always, to: x) if(target: c) nowait"),
        (V5_0, "#pragma omp parallel master taskloop allocate(h: x) private(x)"),
        (V5_0, "#pragma omp depobj(o) destroy"),
        (V5_2, "#pragma omp simd linear(i: 2) linear(j: val, step(2))"),
    ] {
        assert_eq!(report(Some(version), text), format!("{text}\n"));
    }
}

#[test]
fn good_clauses_survive_bad_ones() {
    let mut parser = LineParser::new();
    let line = parser.parse("#pragma omp parallel privat(x) shared(y) if(a +) default(none)");
    let kinds: Vec<_> = line.directive.unwrap().clauses.iter().map(|clause| clause.kind).collect();
    assert_eq!(kinds, [ClauseKind::Shared, ClauseKind::Default]);
}

#[test]
fn each_code_has_a_wrong_and_a_right_example() {
    for code in CODES {
        let version = Version::ALL.iter().copied().find(|it| code.summary.contains(&format!("under {it}")));
        let mut parser = LineParser::new().with_version(version);
        let mut codes = |program: &str| {
            let text = program.lines().find(|line| line.starts_with('#')).unwrap();
            parser.parse(text).diagnostics.iter().map(|it| it.code.name).collect::<Vec<_>>()
        };
        assert_eq!(codes(code.wrong), [code.name]);
        assert_eq!(codes(code.right), [""; 0]);
    }
}
