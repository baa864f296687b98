//! Warnings about programs that conform, or may, but are likely wrong.
//!
//! A false alarm costs more than a miss, so each check stays silent unless it is sure. Checks from outside implement
//! the same [`Check`] trait as those of [`BUILT_IN`].

mod barriers;
mod built_in;
mod codes;
mod devices;
mod flow;
mod privates;
mod races;
mod sentinels;
mod tasks;
mod teams;

use std::cell::OnceCell;

pub use codes::CODES;

use omp_ir::{Category, Code, Diagnostic, Span, TokenRange};

use crate::codes::MISSING_SHARING;
use crate::dependence::footprint::any_in;
use crate::dependence::{Footprint, footprint};
use crate::edit::place_diagnostic;
use crate::{
    Analysis, Construct, ConstructId, Db, Item, ItemDiagnostic, SymbolKind, Tree, Unit, analysis, has_directive, tree,
};

/// A source of diagnostics.
pub trait Check: Send + Sync {
    /// The kinds of fault that it reports. Users allow, deny and look them up by name.
    fn codes(&self) -> &[&'static Code];

    /// Looks at one procedure with its internal procedures, or at one run of declarations.
    fn check(&self, context: &Context<'_>, report: &mut Report);

    /// Whether it has nothing to say of an item without directives, which then need not be analysed.
    fn needs_directives(&self) -> bool {
        false
    }

    /// Calls [`Self::check`] on `item`. A check that keeps its results in a query can replace it, and spare the tree.
    fn check_item<'db>(&self, db: &'db dyn Db, item: Item<'db>, report: &mut Report) {
        if !self.needs_directives() || has_directive(db, item) {
            self.check(&Context::new(db, item), report);
        }
    }

    /// Looks at what lies between a unit's items, such as its comments.
    fn check_unit(&self, _db: &dyn Db, _unit: Unit, _report: &mut Report) {}
}

/// The checks that ompkit has.
pub static BUILT_IN: &[&dyn Check] = &[&built_in::BuiltIn];

/// What `checks` find in `unit`, item by item.
pub fn run(db: &dyn Db, unit: Unit, checks: &[&dyn Check]) -> Vec<Diagnostic<Span>> {
    let mut report = Report::default();
    for &item in &db.host(unit.language(db)).items(db, unit).items {
        let first = report.0.len();
        checks.iter().for_each(|check| check.check_item(db, item, &mut report));
        report.0[first..].sort_by_key(|diagnostic| (diagnostic.location.file, diagnostic.location.range.start()));
    }
    checks.iter().for_each(|check| check.check_unit(db, unit, &mut report));
    report.0.dedup_by(|a, b| (a.location, &a.message) == (b.location, &b.message));
    report.0
}

/// Finds the errors and the built-in warnings of `item`, so that they are at hand when its tree no longer is.
pub fn prepare<'db>(db: &'db dyn Db, item: Item<'db>) {
    crate::analysis::faults(db, item);
    built_in::findings(db, item);
}

/// How many outermost constructs with code a unit has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Coverage {
    /// All of them.
    pub regions: usize,
    /// Those with no error, and with no name that a missing header or module may declare.
    pub analysed: usize,
}

/// How much of `unit` the checks could see.
pub fn coverage(db: &dyn Db, unit: Unit) -> Coverage {
    let mut coverage = Coverage::default();
    for &item in db.host(unit.language(db)).items(db, unit).items.iter().filter(|&&item| has_directive(db, item)) {
        let context = Context::new(db, item);
        let is_region = |it: &Construct| {
            it.parent.is_none() && it.kind.spec().category != Category::Declarative && it.statements().count() > 0
        };
        for (id, construct) in context.tree.constructs.iter().filter(|(_, it)| is_region(it)) {
            let mut names = context.analysis().references_in(construct.range).iter();
            coverage.regions += 1;
            if context.is_sound(id) && names.all(|it| context.tree[it.symbol].kind != SymbolKind::Unknown) {
                coverage.analysed += 1;
            }
        }
    }
    coverage
}

/// One item, as a [`Check`] sees it.
pub struct Context<'db> {
    /// The database, for questions about other items.
    pub db: &'db dyn Db,
    /// The item.
    pub item: Item<'db>,
    /// Its tree.
    pub tree: &'db Tree,
    /// Where its errors start, in order.
    errors: OnceCell<Vec<u32>>,
}

impl<'db> Context<'db> {
    fn new(db: &'db dyn Db, item: Item<'db>) -> Self {
        Self { db, item, tree: tree(db, item), errors: OnceCell::new() }
    }

    /// Its references and data sharing.
    pub fn analysis(&self) -> &'db Analysis {
        analysis(self.db, self.item)
    }

    /// Its accesses, for the dependence test.
    pub fn footprint(&self) -> &'db Footprint {
        footprint(self.db, self.item)
    }

    /// Where its tokens are.
    pub fn span(&self, range: TokenRange) -> Span {
        self.item.origins(self.db).span(range)
    }

    /// Whether `construct`, and the directives around it, were understood.
    pub fn is_sound(&self, construct: ConstructId) -> bool {
        let errors = self.errors.get_or_init(|| {
            let faults = self.tree.diagnostics.iter().chain(&self.analysis().diagnostics);
            // A variable that `default(none)` lacks is taken to have its usual attribute.
            let mut errors: Vec<_> =
                faults.filter(|it| it.is_error() && it.code != &MISSING_SHARING).map(|it| it.location.start).collect();
            errors.sort_unstable();
            errors
        });
        self.tree.ancestors(construct).all(|it| !self.tree[it].faulty) && !any_in(errors, self.tree[construct].range)
    }
}

/// Collects what checks find.
#[derive(Debug, Default)]
pub struct Report(Vec<Diagnostic<Span>>);

impl Report {
    /// Adds a diagnostic about the tokens of the item that is being checked. A repair inside a macro is dropped.
    pub fn add(&mut self, context: &Context<'_>, diagnostic: ItemDiagnostic) {
        self.0.push(place_diagnostic(context.db, context.item, diagnostic));
    }

    /// Adds a diagnostic about any text.
    pub fn add_located(&mut self, diagnostic: Diagnostic<Span>) {
        self.0.push(diagnostic);
    }
}
