//! Errors and warnings. In a fixture each line that has one ends in a comment `expect: code code…`.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use ompkit::{Code, DumpFormat, Project, Stage, Style, Unit};

fn fixtures() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/checks")
}

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
}

/// Each difference between what `unit` is marked with and what is found in it.
fn surprises(project: &Project, unit: Unit) -> String {
    let (file, mut out) = (project.file(unit), String::new());
    let text = String::from_utf8_lossy(project.text(file).unwrap());
    let marks = (1..).zip(text.lines()).filter_map(|(line, text)| Some((line, text.split_once("expect: ")?.1)));
    let mut expected: Vec<_> = marks.flat_map(|(line, codes)| codes.split(' ').map(move |code| (line, code))).collect();
    for diagnostic in project.check(unit) {
        let line = project.position(file, diagnostic.location.range.start().into()).line;
        match expected.iter().position(|&it| it == (line, diagnostic.code.name)) {
            Some(index) => _ = expected.remove(index),
            None => out += &project.render(&[diagnostic], Style::Short),
        }
    }
    for (line, code) in expected {
        writeln!(out, "{}:{line}: missing {code}", project.path(file).display()).unwrap();
    }
    out
}

/// A folder among the fixtures is one project.
#[test]
fn fixtures_have_just_the_diagnostics_that_they_are_marked_with() {
    let mut out = String::new();
    for path in files_in(&fixtures()) {
        let mut project = Project::in_memory();
        for path in if path.is_dir() { files_in(&path) } else { vec![path] } {
            project.add_text(path.file_name().unwrap(), std::fs::read(&path).unwrap()).unwrap();
        }
        out.extend(project.units().iter().map(|&unit| surprises(&project, unit)));
    }
    assert!(out.is_empty(), "{out}");
}

fn check_example(program: &str) -> Vec<&'static Code> {
    let mut project = Project::in_memory();
    let unit = project.add_text(if program.contains("!$omp") { "a.f90" } else { "a.c" }, program).unwrap();
    project.check(unit).into_iter().map(|diagnostic| diagnostic.code).collect()
}

#[test]
fn each_wrong_example_has_its_fault_and_each_right_one_has_none() {
    for &code in omp_ast::CODES.iter().chain(omp_ast::check::CODES) {
        let mut names: Vec<_> = check_example(code.wrong).iter().map(|it| it.name).collect();
        names.dedup();
        assert_eq!(names, [code.name]);
        assert_eq!(check_example(code.right), [] as [&Code; 0], "{}", code.name);
    }
}

#[test]
fn the_manual_lists_every_code() {
    const MARKER: &str = "<!-- Generated from here on: UPDATE_DOCS=1 cargo test -p ompkit manual -->\n";
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs/checks.md");
    let page = std::fs::read_to_string(&path).unwrap();
    let mut fresh = page.split_inclusive(MARKER).next().unwrap().to_owned();
    for (title, codes) in [("Warnings", omp_ast::check::CODES), ("Conformance errors", omp_ast::CODES)] {
        writeln!(fresh, "\n## {title}").unwrap();
        for code in codes {
            writeln!(fresh, "\n### `{}`\n\n{}\n\n```diff\n{}```", code.name, code.summary, difference(code)).unwrap();
        }
    }
    if std::env::var_os("UPDATE_DOCS").is_some() {
        return std::fs::write(path, fresh).unwrap();
    }
    assert!(page == fresh, "docs/checks.md is stale: run `UPDATE_DOCS=1 cargo test -p ompkit manual`");
}

/// The wrong example, with the lines that the right one changes.
fn difference(code: &Code) -> String {
    let (wrong, right): (Vec<_>, Vec<_>) = (code.wrong.lines().collect(), code.right.lines().collect());
    let head = wrong.iter().zip(&right).take_while(|(a, b)| a == b).count();
    let tail = wrong[head..].iter().rev().zip(right[head..].iter().rev()).take_while(|(a, b)| a == b).count();
    let parts = [
        (' ', &wrong[..head]),
        ('-', &wrong[head..wrong.len() - tail]),
        ('+', &right[head..right.len() - tail]),
        (' ', &wrong[wrong.len() - tail..]),
    ];
    parts
        .iter()
        .flat_map(|(mark, lines)| lines.iter().map(move |line| format!("{mark}{line}").trim_end().to_owned() + "\n"))
        .collect()
}

#[test]
fn codes_have_distinct_names() {
    let names: Vec<_> = ompkit::codes().iter().map(|code| code.name).collect();
    assert_eq!(names.windows(2).find(|pair| pair[0] == pair[1]), None);
}

#[test]
fn a_race_in_a_callee_shows_the_chain_of_calls() {
    let mut project = Project::in_memory();
    let driver = "\
void step(int);
void run(void) {
#pragma omp parallel for
  for (int i = 0; i < 9; i++)
    step(i);
}
";
    let unit = project.add_text("run.c", driver).unwrap();
    let callees = "static int calls;\nstatic void tally(void) { calls++; }\nvoid step(int i) { tally(); }\n";
    project.add_text("step.c", callees).unwrap();
    insta::assert_snapshot!(project.render(&project.check(unit), Style::Human { color: false }));
}

#[test]
fn a_repair_adds_the_missing_clause() {
    let mut project = Project::in_memory();
    let program = "\
subroutine s(a, top)
  real :: a(9)
  !$omp parallel do ! all
  do i = 1, 9
    if (a(i) > top) top = a(i)
  end do
end
";
    let unit = project.add_text("a.f90", program).unwrap();
    let edit = project.check(unit).remove(0).fix.unwrap().edits.remove(0);
    let mut repaired = program.to_owned();
    repaired.replace_range(std::ops::Range::<usize>::from(edit.location.range), &edit.text);
    assert!(repaired.contains("!$omp parallel do reduction(max: top) ! all\n"), "{repaired}");
}

#[test]
fn compound_directives_are_split_and_their_variables_get_attributes() {
    let mut project = Project::in_memory();
    let c = "\
int g;
void f(int n, double *p, int dynamic) {
  int i, j, step = 0, last;
  double sum = 0, a[8], t;
#pragma omp target teams distribute parallel for simd reduction(+: sum) firstprivate(n) lastprivate(last) \\
private(t) linear(step) if(parallel: n > 9) map(to: p[0:n]) nowait
for (i = 0; i < n; i++) t = p[i] + a[step++], sum += t, last = i;
#pragma omp parallel private(j)
#pragma omp task
  g = i + j;
#pragma omp metadirective when(user={condition(dynamic)}: taskloop) when(device={kind(gpu)}:) otherwise(simd)
for (j = n; j != 0; j--) g += a[j];
}
";
    let fortran = "\
subroutine s(a, n)
  real :: a(*)
  common /c/ x, y
  f(u) = u * scale
  !$omp parallel default(private) shared(n)
!$omp sections lastprivate(n)
  do k = 1, 3
    a(k) = f(1.0)
  end do
  !$omp section
  n = 1
  !$omp end sections nowait
!$omp task firstprivate(/c/)
  block
    x = z
  end block
  !$omp end parallel
end
";
    let units = [("a.c", c), ("a.f90", fortran)].map(|(name, text)| project.add_text(name, text).unwrap());
    assert_eq!(units.map(|unit| project.diagnostics(unit).len()), [0, 0]);
    insta::assert_snapshot!(units.map(|unit| project.dump(unit, Stage::Ast, DumpFormat::Text)).concat());
}

#[test]
fn huge_regions_are_checked_on_a_small_stack() {
    let mut body = String::new();
    (0..1500).for_each(|n| writeln!(body, "if (n == {n}) a[i] += {n}; else").unwrap());
    body += &format!("a[i] = {}0;\n", "n + ".repeat(3000));
    (0..500).for_each(|n| writeln!(body, "#pragma omp task depend(inout: a[i])\na[i] += {n};").unwrap());
    let program =
        format!("void f(int n, int *a) {{\n#pragma omp parallel for\nfor (int i = 0; i < n; i++) {{\n{body}}}\n}}\n");
    let thread = std::thread::Builder::new().stack_size(2 << 20).spawn(move || check_example(&program));
    assert_eq!(thread.unwrap().join().unwrap(), [] as [&Code; 0]);
}

#[test]
fn a_warning_follows_an_edit_of_its_callee() {
    let mut project = Project::in_memory();
    let unit =
        project.add_text("run.c", "void step(void);\nvoid run(void) {\n#pragma omp parallel\n  step();\n}\n").unwrap();
    project.add_text("step.c", "int n;\nvoid step(void) { n++; }\n").unwrap();
    let place =
        |project: &Project| project.check(unit).first().map(|it| project.place(it.labels.last().unwrap().location));
    assert_eq!(place(&project).as_deref(), Some("step.c:2:19"));
    project.set_text("step.c", b"int n;\n\nvoid step(void) { n++; }\n".as_slice());
    assert_eq!(place(&project).as_deref(), Some("step.c:3:19"));
    project.set_text("step.c", b"_Thread_local int n;\nvoid step(void) { n++; }\n".as_slice());
    assert_eq!(place(&project), None);
}
