//! Writes `docs/support.md` from the programs that the tests run. `UPDATE_DOCS=1` refreshes it.

use std::collections::BTreeMap;
use std::path::Path;
use std::{env, fs};

use ompkit::ir::{DirectiveKind, Form, LineParser};
use ompkit::{DumpFormat, Language, Project, Runtime, Stage};

use crate::cases;

trials!(is_current);

const HEAD: &str = "# Support matrix

Each cell counts the self-checking programs under `omp-cli/tests/cases` that hold the directive, alone or as a leaf, and
that the tests build and run in that language on that runtime. A dash means that none does. [Runtimes](runtimes.md)
and [Offload](offload.md) give the limits. A test generates this page; `UPDATE_DOCS=1 cargo test` refreshes it.

| Directive | C gomp | C kmp | C serial | Fortran gomp | Fortran kmp | Fortran serial |
|---|--:|--:|--:|--:|--:|--:|
";

fn is_current() {
    let mut counts = BTreeMap::<_, usize>::new();
    for case in cases::all().filter(|case| case.faulty_line().is_none()) {
        for kind in directives(&case.path) {
            case.runtimes().iter().for_each(|it| *counts.entry((kind, case.language, it.to_string())).or_default() += 1);
        }
    }
    let row = |&kind: &DirectiveKind| {
        let columns = [Language::C, Language::Fortran].into_iter().flat_map(|it| Runtime::ALL.map(|runtime| (it, runtime)));
        let cell = |(language, runtime): (_, Runtime)| counts.get(&(kind, language, runtime.name().to_owned()));
        let cells: Vec<_> = columns.map(|column| cell(column).map_or("-".to_owned(), usize::to_string)).collect();
        format!("| `{}` | {} |\n", kind.spelling(Language::C), cells.join(" | "))
    };
    let kinds = DirectiveKind::ALL.iter().filter(|kind| **kind != DirectiveKind::Extension);
    let page = HEAD.to_owned() + &kinds.map(row).collect::<String>();
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs/support.md");
    if env::var_os("UPDATE_DOCS").is_some() {
        fs::write(&path, &page).unwrap();
    }
    assert_eq!(fs::read_to_string(path).unwrap(), page, "run `UPDATE_DOCS=1 cargo test`");
}

/// The leaves of the program's directives, after preprocessing.
fn directives(path: &Path) -> Vec<DirectiveKind> {
    let mut project = Project::in_memory();
    let unit = project.add_text(path.file_name().unwrap(), fs::read(path).unwrap()).unwrap();
    let mut kinds: Vec<_> = project.directive_names(unit).iter().flat_map(|name| name.to_vec()).collect();
    kinds.sort();
    kinds.dedup();
    kinds
}
