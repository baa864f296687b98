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
use omp_ir::{Diagnostic, DirectiveKind, Form, Language, Span, TokenKind};
pub use sharing::Owner;

use crate::bridge::{build_tree, tree};
use crate::codes::UNMATCHED_END;
use crate::{Construct, Db, Item, ItemDiagnostic, Tree, Unit};

/// The analysis of `item`. It runs again only when its [`tree`] changes.
pub fn analysis<'db>(db: &'db dyn Db, item: Item<'db>) -> &'db Analysis {
    analyzed(db, item)
}

#[salsa::tracked(returns(ref))]
fn analyzed<'db>(db: &'db dyn Db, item: Item<'db>) -> Analysis {
    Analysis::of(tree(db, item))
}

/// Every fault that preprocessing, parsing and the specification's restrictions find in `unit`. Warnings about
/// programs that conform come from [`check`](crate::check).
pub fn diagnostics(db: &dyn Db, unit: Unit) -> Vec<Diagnostic<Span>> {
    let items = db.host(unit.language(db)).items(db, unit);
    let mut diagnostics = items.diagnostics.clone();
    let mut open = Vec::new();
    for &item in &items.items {
        let found = if has_directive(db, item) {
            let tree = tree(db, item);
            [&tree.diagnostics[..], &analysis(db, item).diagnostics, &delimiters(tree, item, &mut open)].concat()
        } else {
            host_faults(db, item).to_vec()
        };
        diagnostics.extend(locate(db, item, found));
    }
    for (item, construct) in open {
        let message = format!("`{0}` has no `end {0}`", construct.kind);
        diagnostics.extend(locate(db, item, vec![ItemDiagnostic::new(&UNMATCHED_END, construct.directive, message)]));
    }
    diagnostics
}

/// Whether `item` holds an OpenMP directive. Asking does not parse it.
pub fn has_directive<'db>(db: &'db dyn Db, item: Item<'db>) -> bool {
    *holds_pragma(db, item)
}

#[salsa::tracked]
fn holds_pragma<'db>(db: &'db dyn Db, item: Item<'db>) -> bool {
    item.tokens(db).iter().any(|token| token.kind == TokenKind::PragmaStart)
}

/// The faults of an item without directives. Its tree is dropped at once: checking asks for every item, and keeping
/// all their trees would take most of its memory and a third of its time.
#[salsa::tracked(returns(deref))]
fn host_faults<'db>(db: &'db dyn Db, item: Item<'db>) -> Vec<ItemDiagnostic> {
    build_tree(db, item).diagnostics
}

/// Pairs the directives that delimit runs of C declarations, each of which is an item of its own.
fn delimiters<'db>(
    tree: &'db Tree,
    item: Item<'db>,
    open: &mut Vec<(Item<'db>, &'db Construct)>,
) -> Vec<ItemDiagnostic> {
    let mut strays = Vec::new();
    for construct in tree.constructs.values().filter(|it| tree.language == Language::C && it.kind.spec().has_begin) {
        let lists = !construct.arguments.is_empty() || construct.clauses.iter().any(|it| !it.list().is_empty());
        let is_bare = construct.kind == DirectiveKind::DeclareTarget && !lists && !construct.faulty;
        if construct.form == Form::Begin || construct.form == Form::Plain && is_bare {
            open.push((item, construct));
        } else if construct.form == Form::End && open.pop_if(|opener| opener.1.kind == construct.kind).is_none() {
            let message = format!("`end {}` does not close the innermost open directive", construct.kind);
            strays.push(ItemDiagnostic::new(&UNMATCHED_END, construct.directive, message));
        }
    }
    strays
}

/// Gives diagnostics of `item` their places in the source, in order and each once.
pub fn locate(db: &dyn Db, item: Item<'_>, mut diagnostics: Vec<ItemDiagnostic>) -> Vec<Diagnostic<Span>> {
    // The leaves of a compound directive, and the alternatives of a metadirective, can each find the same fault.
    diagnostics.sort_by(|a, b| (a.location, &a.message).cmp(&(b.location, &b.message)));
    diagnostics.dedup_by(|a, b| (a.location, &a.message) == (b.location, &b.message));
    diagnostics.into_iter().map(|diagnostic| crate::edit::place_diagnostic(db, item, diagnostic)).collect()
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
