//! What the specification's rules make of each construct.

mod atomic;
mod conformance;
mod facts;
mod loops;
mod mentions;
mod references;
mod sharing;

pub(crate) use atomic::as_update;
pub use facts::*;
pub use loops::{canonical_loop, iteration_variable, loop_nest};
use omp_ir::{Diagnostic, DirectiveKind, Span};
pub use sharing::Owner;

use crate::bridge::{build_tree, tree};
use crate::{Db, Item, ItemDiagnostic, Tree, Unit};

/// The analysis of `item`. It runs again only when its [`tree`] changes.
pub fn analysis<'db>(db: &'db dyn Db, item: Item<'db>) -> &'db Analysis {
    analyzed(db, item)
}

#[salsa::tracked(returns(ref))]
fn analyzed<'db>(db: &'db dyn Db, item: Item<'db>) -> Analysis {
    Analysis::of(tree(db, item))
}

/// Every fault that preprocessing, parsing and the specification's restrictions find in `unit`.
pub fn diagnostics(db: &dyn Db, unit: Unit) -> Vec<Diagnostic<Span>> {
    let items = db.host(unit.language(db)).items(db, unit);
    let mut diagnostics = items.diagnostics.clone();
    for &item in &items.items {
        diagnostics.extend(locate(db, item, faults(db, item).to_vec()));
    }
    diagnostics
}

/// The faults of `item`. Its tree is dropped at once: checking asks for every item, and keeping all their trees would
/// take most of its memory and a third of its time. Work that checking needs of every item belongs in here.
#[salsa::tracked(returns(deref))]
fn faults<'db>(db: &'db dyn Db, item: Item<'db>) -> Vec<ItemDiagnostic> {
    let mut tree = build_tree(db, item);
    if !tree.constructs.is_empty() {
        let found = Analysis::of(&tree).diagnostics;
        tree.diagnostics.extend(found);
    }
    tree.diagnostics
}

/// Gives diagnostics of `item` their places in the source, in order and each once.
pub fn locate(db: &dyn Db, item: Item<'_>, mut diagnostics: Vec<ItemDiagnostic>) -> Vec<Diagnostic<Span>> {
    // The leaves of a compound directive, and the alternatives of a metadirective, can each find the same fault.
    diagnostics.sort_by(|a, b| (a.location, &a.message).cmp(&(b.location, &b.message)));
    diagnostics.dedup_by(|a, b| (a.location, &a.message) == (b.location, &b.message));
    diagnostics.into_iter().map(|diagnostic| diagnostic.map(|range| item.origins(db).span(range))).collect()
}

impl Analysis {
    /// Analyses a bridged tree.
    pub fn of(tree: &Tree) -> Self {
        let mut analysis = Self { references: references::references(tree), ..Self::default() };
        for (id, construct) in tree.constructs.iter() {
            let mut facts = Facts::default();
            let found = match construct.kind {
                DirectiveKind::Atomic => atomic::atomic(tree, construct).map(|atomic| facts.atomic = Some(atomic)),
                _ => loops::associate(tree, id, &analysis, &mut facts),
            };
            analysis.diagnostics.extend(found.err().flatten().map(|diagnostic| *diagnostic));
            analysis.facts.insert(id, facts);
        }
        sharing::determine(tree, &mut analysis);
        analysis.diagnostics.extend(conformance::check(tree, &analysis));
        analysis
    }
}

/// Why code lacks the form that a directive needs. It is `None` when a fault in that code is already reported.
pub type Refusal = Option<Box<ItemDiagnostic>>;
