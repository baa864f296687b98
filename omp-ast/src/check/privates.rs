//! Private copies that are read before they are set, or whose values are expected in the original.

use omp_ir::{ClauseKind, DirectiveKind, Language};

use super::Context;
use super::built_in::{Finding, own};
use super::codes::{LOST_PRIVATE_VALUE, MODIFIED_LOOP_VARIABLE, UNINITIALIZED_PRIVATE};
use super::flow::Flow;
use crate::dependence::footprint::{Role, Storage, Use};
use crate::{
    Access, Attributes, ConstructId, Home, ItemDiagnostic, ProcedureKind, Rule, Sharing, Tree, TypeClass, Variable,
};

pub(super) fn check(context: &Context<'_>, flow: &Flow<'_>, found: &mut Vec<Finding>) {
    let tree = context.tree;
    for (id, _) in flow.footprint.constructs.iter().filter(|&(id, _)| tree[id].body.is_some() && context.is_sound(id)) {
        let facts = &context.analysis().facts[id];
        for &variable in
            facts.variables.iter().filter(|it| it.sharing.is_private() && facts.attributes(it.symbol).count() == 1)
        {
            let copy = PrivateCopy { context, tree, flow, id, variable };
            found.extend(copy.unset_read().into_iter().chain(copy.lost_value()).map(own));
        }
        modified_counters(context, flow, id, found);
    }
}

struct PrivateCopy<'a> {
    context: &'a Context<'a>,
    tree: &'a Tree,
    flow: &'a Flow<'a>,
    id: ConstructId,
    variable: Variable,
}

impl PrivateCopy<'_> {
    fn uses(&self) -> impl Iterator<Item = &Use> + Clone {
        self.flow
            .uses_of(Storage::Automatic(self.variable.symbol, Some(self.id)), self.flow.orders(self.id))
            .filter(|it| is_deliberate(it))
    }

    /// Whether something that the accesses do not show may give the variable a value.
    fn is_set_elsewhere(&self) -> bool {
        let symbol = &self.tree[self.variable.symbol];
        let has_defaults = self.tree.language == Language::Fortran
            && matches!(symbol.ty.class(), TypeClass::Record | TypeClass::Unknown);
        has_defaults || symbol.has(Attributes::EQUIVALENCED)
    }

    fn unset_read(&self) -> Option<ItemDiagnostic> {
        let (tree, footprint, Variable { symbol, sharing, rule }) = (self.tree, self.flow.footprint, self.variable);
        let (Rule::Clause(index) | Rule::Default(index)) = rule else { return None };
        let is_unset = matches!(sharing, Sharing::Private | Sharing::Lastprivate)
            && tree[self.id].clauses[index].kind != ClauseKind::UsesAllocators;
        let first = self
            .uses()
            .next()
            .filter(|it| is_unset && !self.is_set_elsewhere() && matches!(it.access, Access::Read | Access::Update))?;
        // A read under a condition may rely on an earlier trip round a loop.
        let range = tree[self.id].range;
        let is_guarded =
            footprint.guards_around(first.context.guard).next().is_some_and(|guard| range.contains_range(guard.range));
        if is_guarded
            && self.uses().any(|other| {
                matches!(other.access, Access::Write | Access::Address) && !matches!(other.role, Role::Accumulates(_))
            })
        {
            return None;
        }
        let name = tree[symbol].name;
        let help = match first.role {
            Role::Accumulates(_) => {
                "to combine the copies, use `reduction`; to start each from the original, `firstprivate`"
            }
            _ => "set it first, or make it `firstprivate`",
        };
        let diagnostic = ItemDiagnostic::new(
            &UNINITIALIZED_PRIVATE,
            first.range,
            format!("the private copy of `{name}` is read before it is set"),
        );
        Some(
            diagnostic
                .with_label(tree.reason(self.id, self.variable), "each copy starts without a value")
                .with_help(help),
        )
    }

    fn lost_value(&self) -> Option<ItemDiagnostic> {
        let (tree, construct, symbol) = (self.tree, &self.tree[self.id], &self.tree[self.variable.symbol]);
        if !matches!(self.variable.sharing, Sharing::Private | Sharing::Firstprivate) || self.is_set_elsewhere() {
            return None;
        }
        let write = self.uses().find(|access| access.writes() && !access.location.is_indirect())?;
        let original = Storage::of(tree, self.context.analysis(), construct.parent, self.variable.symbol);
        let [before, after] = self
            .flow
            .around(tree, self.id)
            .map(|orders| self.flow.uses_of(original, orders).filter(|it| is_deliberate(it)));
        let read = after.clone().next().filter(|next| matches!(next.access, Access::Read | Access::Update))?;
        let repeats =
            self.flow.footprint.loops_around(read.context.within).last().map(|it| self.flow.footprint.loops[it].range);
        let mut later = after.take_while(|it| repeats.is_some_and(|range| range.contains_range(it.range)));
        let is_lost = match before.rev().find(|access| access.access.may_write()) {
            Some(set) => {
                set.role == Role::Constant
                    && self.uses().all(|it| matches!(it.role, Role::Accumulates(_)))
                    && construct.kind != DirectiveKind::Target
            }
            None => {
                self.starts_unset(original)
                    && !later.any(|it| it.access == Access::Write && read.context.guard.is_some())
            }
        };
        let clause = match construct.kind {
            _ if !is_lost => return None,
            _ if matches!(write.role, Role::Accumulates(_)) => "`reduction`",
            DirectiveKind::Target => return None,
            _ if construct.name.iter().any(|leaf| leaf.accepts(ClauseKind::Lastprivate)) => "`lastprivate`",
            _ => "`shared`",
        };
        let why = tree.explain_rule(self.id, self.variable);
        let diagnostic = ItemDiagnostic::new(
            &LOST_PRIVATE_VALUE,
            read.range,
            format!("`{}` is read here, but only a private copy of it was set", symbol.name),
        )
        .with_label(write.range, "this sets the copy")
        .with_label(tree.reason(self.id, self.variable), format!("it is {}: {why}", self.variable.sharing))
        .with_help(format!("to keep the value, use {clause}"));
        Some(diagnostic)
    }

    fn starts_unset(&self, original: Storage) -> bool {
        let (tree, id) = (self.tree, self.variable.symbol);
        let Home::Item { scope, .. } = tree[id].home else { return false };
        let procedure = tree[self.id].procedure;
        let is_fresh = match original {
            Storage::Automatic(_, owner) => owner.is_none_or(|owner| tree[owner].declares(&tree[id])),
            _ => tree[procedure].kind == ProcedureKind::Program && tree[id].common.is_none(),
        };
        let is_given = tree[id].has(Attributes::PARAMETER | Attributes::INITIALIZED) || tree[id].selector.is_some();
        is_fresh && !is_given && tree[scope].procedure == Some(procedure) && !self.flow.footprint.exposed.contains(&id)
    }
}

/// Whether the code asks for the access, as against a clause that copies a value that may go unused.
pub(super) fn is_deliberate(access: &Use) -> bool {
    access.access != Access::Read || !matches!(access.role, Role::Clause(_))
}

fn modified_counters(context: &Context<'_>, flow: &Flow<'_>, id: ConstructId, found: &mut Vec<Finding>) {
    let (tree, analysis) = (context.tree, context.analysis());
    let loops = analysis.facts[id].nest.iter().flat_map(|nest| &nest.loops).filter(|_| tree.inner_leaf(id).is_none());
    for counted in loops {
        let mut uses = flow.uses_of(Storage::of(tree, analysis, Some(id), counted.variable), flow.orders(id));
        let is_change = |it: &&Use| {
            it.writes()
                && it.is_exact
                && it.location.path.is_empty()
                && tree[counted.body].range.contains_range(it.range)
        };
        if let Some(change) = uses.find(is_change) {
            let message = format!("the loop's body changes its iteration variable `{}`", tree[counted.variable].name);
            let diagnostic = ItemDiagnostic::new(&MODIFIED_LOOP_VARIABLE, change.range, message);
            found.push(own(
                diagnostic.with_label(tree[id].directive, "this fixes the iterations before the loop starts")
            ));
        }
    }
}
