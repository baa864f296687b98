//! Lines that were meant as directives, and that every compiler skips in silence.

use omp_ir::{Code, Diagnostic, Safety};

use super::codes::MISSPELT_SENTINEL;
use super::{Check, Context, Report};
use crate::{Db, Unit};

pub(super) struct Sentinels;

impl Check for Sentinels {
    fn codes(&self) -> &[&'static Code] {
        static CODES: &[&Code] = &[&MISSPELT_SENTINEL];
        CODES
    }

    fn needs_directives(&self) -> bool {
        true
    }

    fn check(&self, _: &Context<'_>, _: &mut Report) {}

    fn check_unit(&self, db: &dyn Db, unit: Unit, report: &mut Report) {
        let host = db.host(unit.language(db));
        let pragmas = host.record(db, unit).into_iter().flat_map(|record| &record.near_misses);
        let pragmas =
            pragmas.map(|it| (it.line, it.word, if it.word.range.is_empty() { "omp " } else { "omp" }, "#pragma omp"));
        let comments = host.layout(db, unit).into_iter().flat_map(|layout| &layout.near_misses);
        for (line, sentinel, text, whole) in pragmas.chain(comments.map(|it| (it.line, it.sentinel, "!$omp", "!$omp")))
        {
            let message =
                format!("this looks like an OpenMP directive, but is ignored since it does not start with `{whole}`");
            let diagnostic = Diagnostic::new(&MISSPELT_SENTINEL, line, message);
            report.add_located(diagnostic.with_fix(Safety::ChangesMeaning, format!("write `{whole}`"), sentinel, text));
        }
    }
}
