//! Lines that were meant as directives, and that every compiler skips in silence.

use omp_ir::{Diagnostic, Safety};

use super::Report;
use super::codes::MISSPELT_SENTINEL;
use crate::{Db, Unit};

pub(super) fn check(db: &dyn Db, unit: Unit, report: &mut Report) {
    let host = db.host(unit.language(db));
    let pragmas = host.record(db, unit).into_iter().flat_map(|record| &record.near_misses);
    let pragmas =
        pragmas.map(|it| (it.line, it.word, if it.word.range.is_empty() { "omp " } else { "omp" }, "#pragma omp"));
    let comments = host.layout(db, unit).into_iter().flat_map(|layout| &layout.near_misses);
    for (line, sentinel, text, whole) in pragmas.chain(comments.map(|it| (it.line, it.sentinel, "!$omp", "!$omp"))) {
        let message =
            format!("this looks like an OpenMP directive, but is ignored since it does not start with `{whole}`");
        let diagnostic = Diagnostic::new(&MISSPELT_SENTINEL, line, message);
        report.add_located(diagnostic.with_fix(Safety::ChangesMeaning, format!("write `{whole}`"), sentinel, text));
    }
}
