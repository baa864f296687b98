//! Has the [vectoriser](crate::vectorize) plan each `simd` loop, and each `loop`, whose order is free too.

use omp_ir::DirectiveKind;

use super::{Context, Pass};
use crate::canonical::Canonical;
use crate::vectorize::Vectorizer;

pub(super) fn run(context: &mut Context<'_>, canonical: &mut Canonical) {
    let mut vectorizer = None;
    for (construct, it) in context.tree.constructs.iter() {
        if !matches!(it.kind, DirectiveKind::Simd | DirectiveKind::Loop) {
            continue;
        }
        let vectorizer = vectorizer.get_or_insert_with(|| Vectorizer::new(context.db, context.item, context.options));
        let outcome = match vectorizer.plan(construct) {
            Ok((plan, reason)) => {
                let outcome = reason.map_or(plan.to_string(), |reason| format!("{plan}, since {reason}"));
                canonical.plans.insert(construct, plan);
                outcome
            }
            Err(reason) => format!("left scalar, since {reason}"),
        };
        context.remark(Pass::Vectorize, construct, outcome);
    }
}
