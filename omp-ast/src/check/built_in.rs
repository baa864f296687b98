//! ompkit's own checks, as one query for each item.

use omp_ir::{Code, Diagnostic, TokenRange};

use super::flow::Flow;
use super::{CODES, Check, Context, Report, barriers, devices, privates, sentinels, tasks, teams};
use crate::dependence::Footprint;
use crate::edit::place_diagnostic;
use crate::effects::Site;
use crate::{Db, Item, ItemDiagnostic, Unit};

/// Tokens of the item that is checked, or of a callee. Neither moves when other code is edited.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Anchor {
    Own(TokenRange),
    Callee(Site),
}

pub(super) type Finding = Diagnostic<Anchor>;

pub(super) fn own(diagnostic: ItemDiagnostic) -> Finding {
    diagnostic.map(Anchor::Own)
}

pub(super) struct BuiltIn;

impl Check for BuiltIn {
    fn codes(&self) -> &[&'static Code] {
        CODES
    }

    fn check(&self, context: &Context<'_>, report: &mut Report) {
        self.check_item(context.db, context.item, report);
    }

    fn check_item<'db>(&self, db: &'db dyn Db, item: Item<'db>, report: &mut Report) {
        for finding in findings(db, item) {
            // The fault itself and any repair lie in the item; only labels may lie in callees.
            let tokens = |anchor| if let Anchor::Own(range) = anchor { range } else { TokenRange::default() };
            let fix = finding.fix.as_ref().and_then(|_| place_diagnostic(db, item, finding.clone().map(tokens)).fix);
            let located = finding.clone().map(|anchor| match anchor {
                Anchor::Own(range) => item.origins(db).span(range),
                Anchor::Callee(site) => site.span(db).unwrap_or_default(),
            });
            report.add_located(Diagnostic { fix, ..located });
        }
    }

    fn check_unit(&self, db: &dyn Db, unit: Unit, report: &mut Report) {
        sentinels::check(db, unit, report);
    }
}

/// It runs again only when the item changes, or the effects of something that it calls.
#[salsa::tracked]
pub(super) fn findings<'db>(db: &'db dyn Db, item: Item<'db>) -> Vec<Finding> {
    if !crate::has_directive(db, item) {
        return Vec::new();
    }
    let context = Context::new(db, item);
    let mut found = Vec::new();
    if context.tree.constructs.values().any(|it| it.kind.spec().category == omp_ir::Category::Executable) {
        // Nothing else asks for most footprints, so this one is not kept.
        let footprint = Footprint::of(context.tree, context.analysis());
        let flow = Flow::new(&context, &footprint);
        for check in [teams::check, tasks::check, privates::check, barriers::check, devices::check] {
            check(&context, &flow, &mut found);
        }
    }
    found
}
