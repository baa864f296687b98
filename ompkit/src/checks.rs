//! Errors together with the warnings about likely bugs.

use omp_ast::check::{self, BUILT_IN};
pub use omp_ast::check::{Check, Coverage};

use omp_ast::dependence::{Footprint, footprint};

use crate::{Code, Diagnostic, Project, Unit};

/// Every kind of fault that this build can report, by name.
pub fn codes() -> Vec<&'static Code> {
    let stages = [
        omp_cpp::CODES,
        omp_ir::CODES,
        omp_ast::CODES,
        check::CODES,
        &[&crate::report::CARRIAGE_RETURNS, &crate::report::INACTIVE_DIRECTIVE, &crate::fix::SHARING_LEFT_IMPLICIT],
        #[cfg(feature = "c")]
        omp_frontend_c::CODES,
        #[cfg(feature = "fortran")]
        omp_frontend_fortran::CODES,
        #[cfg(feature = "lowering")]
        omp_lower::CODES,
        #[cfg(feature = "lowering")]
        omp_codegen::CODES,
    ];
    let mut codes = stages.concat();
    codes.sort_by_key(|code| code.name);
    codes
}

impl Project {
    /// A unit's [`diagnostics`](Self::diagnostics), then its likely bugs. Calls are followed into the other units.
    ///
    /// ```
    /// let mut project = ompkit::Project::in_memory();
    /// let unit = project.add_text("count.c", "int n;\nvoid count(void) {\n#pragma omp parallel\n  n++;\n}\n")?;
    /// assert_eq!(project.check(unit)[0].code.name, "missing-reduction");
    /// # Ok::<(), ompkit::Error>(())
    /// ```
    pub fn check(&self, unit: Unit) -> Vec<Diagnostic> {
        self.check_with(unit, &[])
    }

    /// Like [`Self::check`], with checks of your own.
    pub fn check_with(&self, unit: Unit, checks: &[&dyn Check]) -> Vec<Diagnostic> {
        let mut diagnostics = self.diagnostics(unit);
        diagnostics.extend(check::run(&self.db, unit.0, &[BUILT_IN, checks].concat()));
        diagnostics
    }

    /// The tree and the accesses of each item of a unit, for the dependence test.
    pub fn footprints(&self, unit: Unit) -> impl Iterator<Item = (&omp_ast::Tree, &Footprint)> {
        self.items(unit).items.iter().map(|&item| (omp_ast::tree(&self.db, item), footprint(&self.db, item)))
    }

    /// How many of a unit's regions the checks could see in full.
    pub fn coverage(&self, unit: Unit) -> Coverage {
        check::coverage(&self.db, unit.0)
    }
}
