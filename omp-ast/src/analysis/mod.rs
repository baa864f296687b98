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
use omp_ir::{Diagnostic, DirectiveKind, Form, Language, Span, TokenKind, TokenRange};
pub use sharing::Owner;

use crate::bridge::{build_tree, tree};
use crate::codes::UNMATCHED_END;
use crate::{Construct, Db, Item, ItemDiagnostic, Tree, Unit};

/// The analysis of `item`. It runs again only when its [`tree`] changes.
pub fn analysis<'db>(db: &'db dyn Db, item: Item<'db>) -> &'db Analysis {
    analyzed(db, item)
}

/// Keeps only the `count` trees, analyses and footprints that were last used, or with zero all.
pub fn keep_trees(db: &mut dyn Db, count: usize) {
    crate::bridge::keep_bridged(db, count);
    analyzed::set_lru_capacity(db, count);
    crate::dependence::keep_footprints(db, count);
}

#[salsa::tracked(returns(ref), lru = 0)]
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
        let Faults { diagnostics: found, delimiters } = faults(db, item);
        if !found.is_empty() || !delimiters.is_empty() {
            diagnostics.extend(locate(db, item, [found.clone(), pair(item, delimiters, &mut open)].concat()));
        }
    }
    for (item, opener) in open {
        let message = format!("`{0}` has no `end {0}`", opener.kind);
        diagnostics.extend(locate(db, item, vec![ItemDiagnostic::new(&UNMATCHED_END, opener.directive, message)]));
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

/// All that [`diagnostics`] needs of an item, so that it does without the tree.
#[derive(PartialEq, Eq)]
pub(crate) struct Faults {
    diagnostics: Vec<ItemDiagnostic>,
    delimiters: Vec<Delimiter>,
}

/// A directive that opens or closes a run of C declarations.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Delimiter {
    kind: DirectiveKind,
    opens: bool,
    directive: TokenRange,
}

/// The tree of an item without directives is dropped at once: checking asks for every item, and keeping all their
/// trees would take most of its memory and a third of its time.
#[salsa::tracked]
pub(crate) fn faults<'db>(db: &'db dyn Db, item: Item<'db>) -> Faults {
    if !has_directive(db, item) {
        return Faults { diagnostics: build_tree(db, item).diagnostics, delimiters: Vec::new() };
    }
    let tree = tree(db, item);
    let delimiter = |construct: &Construct| {
        let lists = !construct.arguments.is_empty() || construct.clauses.iter().any(|it| !it.list().is_empty());
        let is_bare = construct.kind == DirectiveKind::DeclareTarget && !lists && !construct.faulty;
        let opens = construct.form == Form::Begin || construct.form == Form::Plain && is_bare;
        let Construct { kind, directive, .. } = *construct;
        (opens || construct.form == Form::End).then_some(Delimiter { kind, opens, directive })
    };
    let delimited = tree.constructs.values().filter(|it| tree.language == Language::C && it.kind.spec().has_begin);
    let diagnostics = [&tree.diagnostics[..], &analysis(db, item).diagnostics].concat();
    Faults { diagnostics, delimiters: delimited.filter_map(delimiter).collect() }
}

/// Pairs the delimiters of `item` with those of earlier items, and reports the strays.
fn pair<'db>(item: Item<'db>, delimiters: &[Delimiter], open: &mut Vec<(Item<'db>, Delimiter)>) -> Vec<ItemDiagnostic> {
    let mut strays = Vec::new();
    for &delimiter in delimiters {
        if delimiter.opens {
            open.push((item, delimiter));
        } else if open.pop_if(|opener| opener.1.kind == delimiter.kind).is_none() {
            let message = format!("`end {}` does not close the innermost open directive", delimiter.kind);
            strays.push(ItemDiagnostic::new(&UNMATCHED_END, delimiter.directive, message));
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
