//! What the fuzz targets share. Each takes plain source text, so that any folder of programs is a corpus.

use ompkit::{DumpFormat, Project, Stage, Unit};

/// A project that holds `text` under `name` and reads nothing from the disk.
pub fn project(name: &str, text: &[u8]) -> (Project, Unit) {
    let mut project = Project::in_memory();
    let unit = project.add_text(name, text).expect("the suffix names a language");
    (project, unit)
}

/// A file name for the language that `text` seems to be in.
pub fn name_for(text: &[u8]) -> &'static str {
    let holds = |word: &[u8]| text.windows(word.len()).any(|it| it.eq_ignore_ascii_case(word));
    match () {
        () if holds(b"c$omp") || holds(b"*$omp") => "a.F",
        () if holds(b"!$omp") => "a.F90",
        () => "a.c",
    }
}

/// Checks and dumps `text`. Every report must lie inside its file.
pub fn analyse(name: &str, text: &[u8]) {
    let (project, unit) = project(name, text);
    for diagnostic in project.check(unit) {
        let span = diagnostic.location;
        if span.file == project.file(unit) {
            assert!(usize::from(span.range.end()) <= text.len(), "{diagnostic:?}");
        }
    }
    project.dump(unit, Stage::Ast, DumpFormat::Json);
}
