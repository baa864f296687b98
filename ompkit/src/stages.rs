//! The questions that a project answers, each handed to its stage of the pipeline.

use std::path::PathBuf;

pub use omp_ast::dump::Format as DumpFormat;
use omp_ast::{Db, Host, dump};
use omp_ir::{Name, Token, TokenKind};

use crate::{Device, Diagnostic, Flags, Language, Project, Runtime, Unit, headers};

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
    Canonical(LowerOptions),
}

/// What to lower for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct LowerOptions {
    /// The library that supplies threads and tasks.
    pub runtime: Runtime,
    /// Where `target` regions run.
    pub device: Device,
    /// The level of `-O`, from 0 to 3.
    pub optimization: u8,
}

impl From<&Flags> for LowerOptions {
    fn from(flags: &Flags) -> Self {
        Self { runtime: flags.support.runtime, device: flags.support.device, optimization: flags.optimization() }
    }
}

/// The result of lowering a unit.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Lowered {
    /// Plain C or Fortran. It is `None` if the source needs no change, or has errors.
    pub text: Option<Vec<u8>>,
    /// What was wrong.
    pub diagnostics: Vec<Diagnostic>,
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

    /// A unit as `stage` sees it.
    pub fn dump(&self, unit: Unit, stage: Stage, format: DumpFormat) -> String {
        let stage = match stage {
            Stage::Pragmas => dump::Stage::Pragmas,
            Stage::Ir => dump::Stage::Ir,
            Stage::Ast | Stage::Canonical(_) => dump::Stage::Ast,
        };
        dump::dump(&self.db, unit.0, stage, format)
    }

    /// Replaces a unit's directives with calls to the runtime.
    pub fn lower(&self, unit: Unit, _options: LowerOptions) -> Lowered {
        // The host compiler alone judges C that has no directive, unless a fault of the preprocessor may hide one.
        if self.language(unit) == Language::C && !self.has_directives(unit) {
            let faults = self.items(unit).diagnostics.iter().filter(|it| omp_cpp::CODES.contains(&it.code));
            return Lowered { text: None, diagnostics: faults.cloned().collect() };
        }
        Lowered { text: None, diagnostics: self.diagnostics(unit) }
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

    /// The summary of each module of a unit whose `.mod` file exists, with the path at which later units seek it.
    pub fn module_summaries(&self, _unit: Unit) -> Vec<(PathBuf, Vec<u8>)> {
        Vec::new()
    }

    fn front_end(&self, unit: Unit) -> &'static dyn Host {
        self.db.host(self.language(unit))
    }

    fn record(&self, unit: Unit) -> Option<&omp_cpp::Record> {
        self.front_end(unit).record(&self.db, unit.0)
    }

    fn items(&self, unit: Unit) -> &omp_ast::Items<'_> {
        self.front_end(unit).items(&self.db, unit.0)
    }
}

pub(crate) fn host(language: Language) -> Option<&'static dyn Host> {
    match language {
        #[cfg(feature = "c")]
        Language::C => Some(&omp_frontend_c::CHost),
        #[allow(unreachable_patterns, reason = "it is reached when a front end is left out")]
        _ => None,
    }
}

pub(crate) fn defined_modules(_db: &dyn Db, _unit: omp_ast::Unit) -> Vec<Name> {
    Vec::new()
}
