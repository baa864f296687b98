//! The questions that a project answers, each handed to its stage of the pipeline.

use std::path::PathBuf;

pub use omp_ast::dump::Format as DumpFormat;
use omp_ast::{Db, Host, dump};
use omp_ir::{Token, TokenKind};

use crate::{Diagnostic, Language, Project, Unit, headers};

/// A point in the pipeline that [`Project::dump`] can print.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// Directives as tokens, after preprocessing.
    Pragmas,
    /// Parsed directives, whose operands are still tokens.
    Ir,
    /// Constructs in the host's tree, with resolved operands and data sharing.
    Ast,
    /// Leaf constructs with explicit schedules and barriers.
    #[cfg(feature = "lowering")]
    Canonical(crate::LowerOptions),
}

impl Project {
    /// Everything that is wrong with a unit.
    pub fn diagnostics(&self, unit: Unit) -> Vec<Diagnostic> {
        omp_ast::diagnostics(&self.db, unit.0)
    }

    /// Whether a unit, with its headers and macros, has an OpenMP directive.
    pub fn has_directives(&self, unit: Unit) -> bool {
        let has_one = |tokens: &[Token]| tokens.iter().any(|token| token.kind == TokenKind::PragmaStart);
        match self.front_end(unit).outline(&self.db, unit.0) {
            Some(outline) => has_one(&outline.tokens),
            None => self.items(unit).items.iter().any(|item| has_one(item.tokens(&self.db))),
        }
    }

    /// The names of a unit's directives after preprocessing, in order, without parsing the code around them.
    pub fn directive_names(&self, unit: Unit) -> Vec<omp_ir::DirectiveName> {
        let names = self.items(unit).items.iter().map(|item| item.tokens(&self.db)).flat_map(|tokens| {
            let pragmas = dump::pragmas(tokens).into_iter();
            pragmas.filter_map(|pragma| omp_ir::directive_name(&tokens[pragma.indices()], self.language(unit)))
        });
        names.filter(|(_, form)| *form != omp_ir::Form::End).map(|(name, _)| name).collect()
    }

    /// A unit as `stage` sees it.
    pub fn dump(&self, unit: Unit, stage: Stage, format: DumpFormat) -> String {
        let stage = match stage {
            Stage::Pragmas => dump::Stage::Pragmas,
            Stage::Ir => dump::Stage::Ir,
            Stage::Ast => dump::Stage::Ast,
            #[cfg(feature = "lowering")]
            Stage::Canonical(options) => return self.dump_canonical(unit, options, format),
        };
        dump::dump(&self.db, unit.0, stage, format)
    }

    /// The files that a unit includes, each with whether it is a system header.
    pub fn included_files(&self, unit: Unit) -> Vec<(PathBuf, bool)> {
        let layout = self.front_end(unit).layout(&self.db, unit.0);
        let files = layout.iter().flat_map(|layout| &layout.files).map(|path| (path.clone(), false));
        let headers = self.record(unit).into_iter().flat_map(|record| &record.files);
        let files = files.chain(headers.map(|file| (file.path.to_path_buf(), file.system)));
        files.filter(|file| !headers::is_built_in(&file.0)).collect()
    }

    /// The feature tests in a unit that its configuration has no answer for, each with the value that was assumed.
    pub fn guesses(&self, unit: Unit) -> &[(String, i64)] {
        self.record(unit).map_or(&[], |record| &record.guesses)
    }

    pub(crate) fn front_end(&self, unit: Unit) -> &'static dyn Host {
        self.db.host(self.language(unit))
    }

    fn record(&self, unit: Unit) -> Option<&omp_cpp::Record> {
        self.front_end(unit).record(&self.db, unit.0)
    }

    pub(crate) fn items(&self, unit: Unit) -> &omp_ast::Items<'_> {
        self.front_end(unit).items(&self.db, unit.0)
    }
}

pub(crate) fn host(language: Language) -> Option<&'static dyn Host> {
    match language {
        #[cfg(feature = "c")]
        Language::C => Some(&omp_frontend_c::CHost),
        #[cfg(feature = "fortran")]
        Language::Fortran => Some(&omp_frontend_fortran::FortranHost),
        #[allow(unreachable_patterns, reason = "it is reached when a front end is left out")]
        _ => None,
    }
}
