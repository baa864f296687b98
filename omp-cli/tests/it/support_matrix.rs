//! Writes `docs/support.md` from the programs that the tests run. `UPDATE_DOCS=1` refreshes it.

use std::collections::BTreeSet;
use std::path::Path;
use std::{env, fs};

use ompkit::ir::DirectiveKind;
use ompkit::{Language, Project, Runtime};

use crate::cases;

trials!(is_current);

const HEAD: &str = "# Support matrix

A `yes` means that the tests build and run a self-checking program from `omp-cli/tests/cases` that holds the directive,
alone or as a leaf, in that language on that runtime. A dash means that none does. [Runtimes](runtimes.md)
and [Offload](offload.md) give the limits. A test generates this page; `UPDATE_DOCS=1 cargo test` refreshes it.

| Directive | C gomp | C kmp | C serial | Fortran gomp | Fortran kmp | Fortran serial |
|---|---|---|---|---|---|---|
";

fn is_current() {
    let mut tested = BTreeSet::new();
    for case in cases::all().filter(|case| case.faulty_line().is_none()) {
        for kind in directives(&case.path) {
            tested.extend(case.runtimes().iter().map(|runtime| (kind, case.language, runtime.to_string())));
        }
    }
    let row = |&kind: &DirectiveKind| {
        let columns =
            [Language::C, Language::Fortran].into_iter().flat_map(|it| Runtime::ALL.map(|runtime| (it, runtime)));
        let cell = |(language, runtime): (_, Runtime)| tested.contains(&(kind, language, runtime.name().to_owned()));
        let cells: Vec<_> = columns.map(|column| if cell(column) { "yes" } else { "-" }).collect();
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
    project.directive_names(unit).iter().flat_map(|name| name.to_vec()).collect()
}
