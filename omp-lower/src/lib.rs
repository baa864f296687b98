//! Canonical form, optimisation and outlining of OpenMP constructs.
//!
//! An item's constructs are first put in [`canonical`](mod@canonical) form. From that comes threaded [`code`], in which each
//! construct is lowered once, to the abstract operations of a [`Runtime`].

pub mod canonical;
pub mod code;
pub mod device;
mod extension;
mod generate;
mod optimize;
mod options;
pub mod runtime;
pub mod vectorize;

pub use device::Device;
pub use extension::{CanonicalPass, Extension, Site};
use omp_ast::{Db, Item, ItemDiagnostic, Unit, dump};
pub use optimize::{Pass, Passes, REMARK};
pub use options::{Named, Options, Plugin};
pub use runtime::Runtime;

/// Every diagnostic code of this crate.
pub static CODES: &[&omp_ir::Code] = &[&CANNOT_LOWER];

/// A valid construct that ompkit cannot turn into plain code.
pub static CANNOT_LOWER: omp_ir::Code = omp_ir::Code {
    name: "cannot-lower",
    severity: omp_ir::Severity::Error,
    summary: "The construct is valid, but ompkit cannot lower it for the chosen runtime and device.",
    wrong: "void f(void) {\n#pragma omp parallel num_threads(2, 2, 2)\n  ;\n}\n",
    right: "void f(void) {\n#pragma omp parallel num_threads(2, 2)\n  ;\n}\n",
};

/// The lowering of one item.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Lowered {
    /// Its threaded code, which must not be printed if there is an error.
    pub code: code::Code,
    /// What could not be lowered.
    pub diagnostics: Vec<ItemDiagnostic>,
}

/// The canonical form of `item`.
pub fn canonical<'db>(db: &'db dyn Db, item: Item<'db>, options: &Options) -> &'db canonical::Canonical {
    canonical_form(db, item, options.clone())
}

/// The canonical form of every item of `unit`, for `dump`.
pub fn dump(db: &dyn Db, unit: Unit, options: &Options) -> dump::Outline {
    let mut lines = dump::Lines::default();
    let entries = db.host(unit.language(db)).items(db, unit).items.iter().flat_map(|&item| {
        let mut locate = |range| lines.location(db, item.origins(db).span(range));
        canonical::print(omp_ast::tree(db, item), canonical(db, item, options), &mut locate)
    });
    dump::Outline { entries: entries.collect() }
}

/// What the passes did to `unit`, and why they left things alone, in source order.
pub fn remarks(db: &dyn Db, unit: Unit, options: &Options) -> Vec<omp_ir::Diagnostic<omp_ir::Span>> {
    let items = db.host(unit.language(db)).items(db, unit).items.iter();
    let located = items.flat_map(|&item| {
        let mut remarks = canonical(db, item, options).remarks.clone();
        remarks.sort_by_key(|remark| remark.location);
        remarks.into_iter().map(move |remark| remark.map(|range| item.origins(db).span(range)))
    });
    located.collect()
}

/// Lowers `item`. One with errors of its own yields no code.
pub fn lower<'db>(db: &'db dyn Db, item: Item<'db>, options: &Options) -> &'db Lowered {
    lowered(db, item, options.clone())
}

#[salsa::tracked]
fn canonical_form<'db>(db: &'db dyn Db, item: Item<'db>, options: Options) -> canonical::Canonical {
    let mut canonical = canonical::build(omp_ast::tree(db, item));
    for pass in &options.added_passes {
        pass.run(omp_ast::tree(db, item), omp_ast::analysis(db, item), &mut canonical);
    }
    optimize::run(db, item, &options, &mut canonical);
    canonical
}

#[salsa::tracked]
fn lowered<'db>(db: &'db dyn Db, item: Item<'db>, options: Options) -> Lowered {
    let tree = omp_ast::tree(db, item);
    if tree.constructs.is_empty() && !generate::names_device_variables(tree) {
        return Lowered::default();
    }
    let analysis = omp_ast::analysis(db, item);
    if tree.diagnostics.iter().chain(&analysis.diagnostics).any(ItemDiagnostic::is_error) {
        return Lowered::default();
    }
    generate::generate(tree, item.module(db), analysis, canonical(db, item, &options), &options)
}
