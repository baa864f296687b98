//! What an edit runs again, and that its results are those of a fresh project.

use std::sync::{Arc, Mutex};

use ompkit::{Flags, LowerOptions, Memory, Probe, Project, SourceKind, Style, Unit};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

type Files = &'static [(&'static str, &'static str)];

const C: Files = &[
    (
        "a.c",
        "#include \"n.h\"\n#include \"late.h\"\nint hits;\nvoid fill(double *a) {\n#pragma omp parallel for\n  \
         for (int i = 0; i < N; i++)\n    a[i] = 1;\n}\nvoid race(void) {\n#pragma omp parallel\n  hits++;\n}\n\
         double sum(double *a) {\n  double s = 0;\n#pragma omp parallel for reduction(+: s)\n  \
         for (int i = 0; i < 8; i++) {\n    s += a[i];\n  }\n  return s;\n}\n",
    ),
    (
        "b.c",
        "#include \"n.h\"\nvoid race(void);\nvoid spawn(int n) {\n#pragma omp task\n  n += N;\n#pragma omp parallel\n  race();\n}\n",
    ),
    ("c.c", "int count;\nvoid alone(void) {\n#pragma omp critical\n  count = 2;\n}\n"),
    ("n.h", "#define N 100\ntypedef int index_t;\n"),
    ("late.h", "\n"),
];

const FORTRAN: Files = &[
    (
        "m.f90",
        "module m\n  integer :: hits\n  real :: t\n  !$omp threadprivate(t)\ncontains\n  subroutine fill(a)\n    real :: a(9)\n    \
         !$omp parallel do\n    do i = 1, 9\n      a(i) = 1\n    end do\n  end subroutine fill\n  subroutine race\n    \
         !$omp parallel\n    hits = hits + 1\n    !$omp end parallel\n  end subroutine race\nend module m\n",
    ),
    (
        "user.F90",
        "subroutine user(a)\n  use m\n  real :: a(9)\n  call fill(a)\n  !$omp parallel copyin(t)\n  t = t + hits\n  !$omp end parallel\nend\n",
    ),
    (
        "old.f",
        "      subroutine old\n      include 'n.inc'\nc$omp parallel private(k)\n      k = n\nc$omp end parallel\n      end\n",
    ),
    ("n.inc", "      parameter (n = 4)\n"),
];

/// A project over files in memory, which counts the queries that run.
struct Session {
    project: Project,
    disk: Memory,
    units: Vec<Unit>,
    runs: Arc<Mutex<Vec<String>>>,
}

impl Session {
    /// A source that is not among `present` is in the project, but deleted.
    fn open<'a>(files: Files, present: impl IntoIterator<Item = (&'a str, &'a str)>) -> Self {
        let (disk, runs) = (Memory::default(), Arc::<Mutex<Vec<String>>>::default());
        let log = runs.clone();
        let mut project = Project::observed(disk.clone(), move |query| log.lock().unwrap().push(query.into()));
        files.iter().for_each(|(path, text)| disk.write(path, text));
        let kinds = files.iter().map(|file| (file.0, SourceKind::of(file.0.as_ref(), None)));
        let units = kinds.filter(|it| it.1 != SourceKind::CHeader).filter_map(|(path, kind)| {
            let config = Flags::default().config(kind, &Probe::without_compiler(kind.language()?));
            project.add(path, kind.language()?, &config).ok()
        });
        let units = units.collect();
        let mut session = Self { project, disk, units, runs };
        let present: Vec<_> = present.into_iter().collect();
        for &(path, _) in files {
            session.write(path, present.iter().find(|file| file.0 == path).map(|file| file.1));
        }
        session
    }

    fn write(&mut self, path: &str, text: Option<&str>) {
        text.map_or_else(|| self.disk.remove(path), |text| self.disk.write(path, text));
        self.project.refresh(path);
    }

    /// For each unit, how many items checking it analyses anew.
    fn reanalysed(&self) -> Vec<usize> {
        let count = |&unit: &Unit| {
            self.project.check(unit);
            let runs = std::mem::take(&mut *self.runs.lock().unwrap());
            let counts = PER_ITEM.iter().map(|name| runs.iter().filter(|run| run == name).count());
            counts.max().unwrap()
        };
        self.units.iter().map(count).collect()
    }

    fn results(&self) -> Vec<String> {
        let result = |&unit: &Unit| {
            let lowered = self.project.lower(unit, LowerOptions::default());
            let diagnostics = [self.project.check(unit), lowered.diagnostics].concat();
            let text = String::from_utf8_lossy(lowered.text.as_deref().unwrap_or_default());
            format!("{}\n{text}", self.project.render(&diagnostics, Style::Human { color: false }))
        };
        self.units.iter().map(result).collect()
    }
}

/// The queries that parse, bridge, analyse or check one item.
const PER_ITEM: &[&str] = &["faults", "bridged", "analyzed", "walked", "findings"];

/// What checking each unit analyses again after `old` becomes `new` in the file at `path`, or that file goes.
fn after_edit(files: Files, path: &str, change: Option<(&str, &str)>) -> Vec<usize> {
    let mut session = Session::open(files, files.iter().copied());
    assert!(session.reanalysed().iter().sum::<usize>() >= 5);
    let text = files.iter().find(|file| file.0 == path).unwrap().1;
    let changed = change.map(|(old, new)| text.replace(old, new));
    assert_ne!(changed.as_deref(), Some(text));
    session.write(path, changed.as_deref());
    session.reanalysed()
}

#[test]
fn an_edit_in_a_procedure_reanalyses_that_one() {
    assert_eq!(after_edit(C, "a.c", Some(("a[i] = 1", "a[i] = 2 * i"))), [1, 0, 0]);
    assert_eq!(after_edit(C, "a.c", Some(("reduction(+: s)", "reduction("))), [1, 0, 0]);
    assert_eq!(after_edit(FORTRAN, "old.f", Some(("k = n", "k = n + 1"))), [0, 0, 1]);
}

#[test]
fn a_new_declaration_reanalyses_those_that_name_it() {
    assert_eq!(after_edit(C, "a.c", Some(("int hits;", "int hits;\nint more(int), other;"))), [0, 0, 0]);
    assert_eq!(after_edit(C, "a.c", Some(("void fill", "void first(void) {}\nvoid fill"))), [1, 0, 0]);
    assert_eq!(after_edit(C, "a.c", Some(("int hits", "long hits")))[0], 1);
    assert_eq!(after_edit(FORTRAN, "m.f90", Some((":: hits", ":: hits, other")))[0], 1);
}

#[test]
fn dropped_trees_are_not_parsed_again() {
    let mut session = Session::open(C, C.iter().copied());
    session.project.keep_trees(1);
    session.reanalysed();
    session.write("a.c", Some(&format!("\n{}", C[0].1)));
    assert_eq!(session.reanalysed(), [0, 0, 0]);
    session.project.roots(session.units[0]).count();
    assert!(session.runs.lock().unwrap().iter().any(|query| query == "bridged"));
}

#[test]
fn comments_and_blank_lines_reanalyse_nothing() {
    assert_eq!(after_edit(C, "a.c", Some(("{\n", "{ /* why */\n\n"))), [0, 0, 0]);
    assert_eq!(after_edit(C, "n.h", Some(("typedef", "// why\n\ntypedef"))), [0, 0, 0]);
    assert_eq!(after_edit(FORTRAN, "m.f90", Some(("\n", " ! why\n\n"))), [0, 0, 0]);
}

#[test]
fn a_body_edit_in_a_module_leaves_its_users_alone() {
    assert_eq!(after_edit(FORTRAN, "m.f90", Some(("a(i) = 1", "a(i) = 2 * i"))), [1, 0, 0]);
}

#[test]
fn a_header_or_module_reaches_exactly_its_dependants() {
    let reached =
        |files, path, change| after_edit(files, path, change).into_iter().map(|it| it > 0).collect::<Vec<_>>();
    assert_eq!(after_edit(C, "n.h", Some(("100", "200"))), [1, 1, 0]);
    assert_eq!(reached(C, "n.h", None), [true, true, false]);
    assert_eq!(reached(FORTRAN, "n.inc", Some(("4", "5"))), [false, false, true]);
    assert_eq!(reached(FORTRAN, "m.f90", Some(("integer :: hits", "real :: hits"))), [true, true, false]);
    assert_eq!(reached(FORTRAN, "m.f90", None), [false, true, false]);
}

#[test]
fn a_new_header_or_module_reaches_exactly_its_dependants() {
    for (files, new, expected) in [(C, 3, [true, true, false]), (FORTRAN, 0, [true, true, false])] {
        let mut session = Session::open(files, files.iter().copied().filter(|&file| file != files[new]));
        session.reanalysed();
        session.write(files[new].0, Some(files[new].1));
        assert_eq!(session.reanalysed().into_iter().map(|count| count > 0).collect::<Vec<_>>(), expected);
    }
}

#[test]
fn an_interrupted_question_can_be_asked_again() {
    let session = Session::open(C, C.iter().copied());
    let interrupter = session.project.interrupter();
    let answer = session.project.interruptible(|project| {
        project.diagnostics(session.units[2]);
        std::thread::spawn(move || interrupter.interrupt()).join().unwrap();
        project.check(session.units[0])
    });
    assert_eq!(answer, None);
    assert_eq!(session.results(), Session::open(C, C.iter().copied()).results());
}

#[derive(Clone, Debug)]
enum Change {
    /// Replaces so many bytes.
    Type(usize, &'static str),
    /// Adds a line before the one there.
    Insert(&'static str),
    DeleteLine,
    DeleteFile,
    Restore,
}

fn changes(lines: &'static [&'static str]) -> impl Strategy<Value = Vec<(Index, Index, Change)>> {
    let pieces = select(&["", "", "2", "x", " ", "\n", "(", ")", "{", "}", "/*", "\"", "&", "!", ";", "\\"][..]);
    let change = prop_oneof![
        3 => (0..4usize, pieces).prop_map(|(length, piece)| Change::Type(length, piece)),
        5 => select(lines).prop_map(Change::Insert),
        2 => Just(Change::DeleteLine),
        1 => Just(Change::DeleteFile),
        3 => Just(Change::Restore),
    ];
    prop::collection::vec((any::<Index>(), any::<Index>(), change), 1..10)
}

fn edits_equal_fresh(files: Files, changes: Vec<(Index, Index, Change)>) -> Result<(), TestCaseError> {
    let mut texts: Vec<_> = files.iter().map(|file| Some(file.1.to_owned())).collect();
    let mut session = Session::open(files, files.iter().copied());
    session.project.keep_trees(changes.len() % 3);
    session.results();
    for (file, place, change) in changes {
        let file = file.index(files.len());
        let mut text = texts[file].take().unwrap_or_default();
        let at = place.index(text.len() + 1);
        let line =
            text[..at].rfind('\n').map_or(0, |it| it + 1)..text[at..].find('\n').map_or(text.len(), |it| at + it + 1);
        match change {
            Change::Type(length, piece) => text.replace_range(at..text.len().min(at + length), piece),
            Change::Insert(new) => text.insert_str(line.start, &format!("{new}\n")),
            Change::DeleteLine => text.replace_range(line, ""),
            Change::DeleteFile | Change::Restore => text = files[file].1.into(),
        }
        texts[file] = (!matches!(change, Change::DeleteFile)).then_some(text);
        session.write(files[file].0, texts[file].as_deref());
        let present = files.iter().zip(&texts).filter_map(|(file, text)| Some((file.0, text.as_deref()?)));
        prop_assert_eq!(session.results(), Session::open(files, present).results());
    }
    Ok(())
}

const C_LINES: &[&str] = &[
    "",
    "// why",
    "int extra;",
    "int hits;",
    "hits++;",
    "race();",
    "#define N 7",
    "#undef N",
    "#define hits count",
    "#if 0",
    "#endif",
    "#include \"n.h\"",
    "#pragma omp barrier",
    "#pragma omp atomic",
    "#pragma omp threadprivate(hits)",
    "#pragma omp declare target",
    "typedef int s;",
    "struct t { int x; };",
    "struct t *p;",
    "p->x++;",
    "int combine(int, int);",
    "#pragma omp declare reduction(+ : struct t : omp_out.x = combine(omp_out.x, 1))",
    "#pragma omp declare simd",
    "static void race(void) {}",
    "void alone(void) { __LINE__; }",
];

const FORTRAN_LINES: &[&str] = &[
    "",
    "! why",
    "      integer extra",
    "      hits = 2",
    "      call race",
    "      use m",
    "      implicit none",
    "      private",
    "      include 'n.inc'",
    "#define hits t",
    "!$omp barrier",
    "!$omp atomic",
    "!$omp threadprivate(hits)",
    "      end",
    "      contains",
    "      subroutine race",
    "      module m",
    "      save",
    "      integer i",
    "      real t",
    "      public race",
    "      parameter (hits = 1)",
    "      common /c/ hits",
];

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(9), failure_persistence: None, ..ProptestConfig::with_cases(40) })]

    #[test]
    fn edits_to_c_give_what_a_fresh_project_does(changes in changes(C_LINES)) {
        edits_equal_fresh(C, changes)?;
    }

    #[test]
    fn edits_to_fortran_give_what_a_fresh_project_does(changes in changes(FORTRAN_LINES)) {
        edits_equal_fresh(FORTRAN, changes)?;
    }
}
