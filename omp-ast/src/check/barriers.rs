//! Barriers and worksharing constructs that only some threads of a team reach.

use omp_ir::DirectiveKind::*;
use omp_ir::TokenRange;

use super::Context;
use super::built_in::{Finding, own};
use super::codes::DIVERGENT_BARRIER;
use super::flow::{Flow, is_serial};
use super::races::label_trail;
use crate::dependence::footprint::Context as Surroundings;
use crate::dependence::polynomial::{Atom, Polynomial};
use crate::{ConstructId, ItemDiagnostic};

pub(super) fn check(context: &Context<'_>, flow: &Flow<'_>, found: &mut Vec<Finding>) {
    let tree = context.tree;
    let warn = |range, what: String, cause| {
        ItemDiagnostic::new(&DIVERGENT_BARRIER, range, format!("only some threads of the team reach {what}"))
            .with_label(cause, "this lets only some threads through")
            .with_help("all threads of a team must meet the same barriers and worksharing constructs")
    };
    for (id, &(surroundings, _)) in flow.footprint.constructs.iter() {
        let is_collective = (tree[id].kind == Barrier || tree[id].kind.is_worksharing()) && !is_serial(tree, id);
        if let Some(cause) =
            is_collective.then(|| divergence(context, flow, surroundings)).flatten().filter(|_| context.is_sound(id))
        {
            found.push(own(warn(
                tree[id].directive,
                format!("this `{}`", tree[id].kind.spelling(tree.language)),
                cause,
            )));
        }
    }
    for (call, expansion) in &flow.calls {
        let Some(trail) = expansion.collective.as_deref() else { continue };
        let mut around = regions(context, call.context.construct)
            .take_while(|&it| !matches!(tree[it].kind, Parallel | Teams | Target));
        let exclusive = around.find(|&it| {
            !is_serial(tree, it)
                && matches!(
                    tree[it].kind,
                    For | Section | Single | Master | Masked | Critical | Ordered | Task | Taskloop
                )
        });
        if let Some(cause) = exclusive
            .map(|it| tree[it].directive)
            .filter(|it| !it.is_empty())
            .or_else(|| divergence(context, flow, call.context))
        {
            let diagnostic =
                warn(tree[call.expression].range, "the construct that this call leads to".to_owned(), cause);
            found.push(label_trail(own(diagnostic), trail, "needs the whole team here"));
        }
    }
}

fn regions<'a>(context: &'a Context<'_>, construct: Option<ConstructId>) -> impl Iterator<Item = ConstructId> + 'a {
    construct.into_iter().flat_map(|it| context.tree.ancestors(it))
}

/// A condition or loop, inside the current team's region, that depends on the thread's number.
fn divergence(context: &Context<'_>, flow: &Flow<'_>, surroundings: Surroundings) -> Option<TokenRange> {
    let (tree, footprint) = (context.tree, flow.footprint);
    let team = regions(context, surroundings.construct).find(|&it| matches!(tree[it].kind, Parallel | Teams | Target));
    let is_inside = |range| team.is_none_or(|team| tree[team].range.contains_range(range));
    let names_thread = |polynomial: &Polynomial| {
        polynomial.atoms().any(|atom| match atom {
            Atom::Thread(of) => of == team && team.is_none_or(|team| tree[team].kind == Parallel),
            Atom::Value(value) => {
                footprint.values[value].names_thread
                    && is_inside(footprint.values[value].range)
                    && footprint.values[value].symbols.len() <= 1
            }
            _ => false,
        })
    };
    let guards = footprint
        .guards_around(surroundings.guard)
        .take(32)
        .filter(|it| it.conditions.iter().any(|it| names_thread(&it.0)));
    let loops = footprint.loops_around(surroundings.within).map(|it| &footprint.loops[it]);
    let uneven = loops
        .filter(|it| it.stride == Some(1) && it.slack.as_ref().is_some_and(names_thread))
        .map(|it| TokenRange::at(it.range.start));
    guards.map(|guard| guard.range).chain(uneven).find(|&range| is_inside(range))
}
