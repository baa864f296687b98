//! Fortran modules across the units of a project, and across compilations.

use std::path::PathBuf;

use omp_ast::Db;
use omp_frontend_fortran::{defined_modules, module_summary, summary_path};
use omp_ir::Name;
use rustc_hash::FxHashMap;

use crate::database::Units;
use crate::{Project, Unit};

/// The units that define each module. An edit that adds or removes no module leaves it equal.
#[salsa::tracked]
pub(crate) fn sources(db: &dyn Db, units: Units) -> FxHashMap<Name, Vec<omp_ast::Unit>> {
    let mut sources = FxHashMap::<_, Vec<_>>::default();
    for &unit in units.units(db).iter().filter(|unit| unit.language(db) == crate::Language::Fortran) {
        defined_modules(db, unit).iter().for_each(|&name| sources.entry(name).or_default().push(unit));
    }
    sources
}

impl Project {
    /// The summary of each module of a unit that the host compiler has compiled, with the path at which later
    /// compilations seek it.
    pub fn module_summaries(&self, unit: Unit) -> Vec<(PathBuf, Vec<u8>)> {
        let folder = self.config(unit).fortran.module_folder.clone().unwrap_or_default();
        let modules = self.front_end(unit).layout(&self.db, unit.0).into_iter().flat_map(|layout| &layout.modules);
        let files = modules.flat_map(|module| {
            let name = module.name;
            // gfortran and flang name a submodule's file differently.
            let files = match module.ancestor {
                Some(ancestor) => vec![format!("{ancestor}@{name}.smod"), format!("{ancestor}-{name}.mod")],
                None => vec![format!("{name}.mod")],
            };
            files.into_iter().map(move |file| (name, file))
        });
        let summary = |(name, file)| {
            let path = folder.join(file);
            Some((summary_path(&path), module_summary(&self.db, unit.0, name, &self.db.read(&path).ok()?)?))
        };
        files.filter_map(summary).collect()
    }
}
