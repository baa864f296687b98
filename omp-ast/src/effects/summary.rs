//! Sums a procedure's footprint up as its effects.

use std::sync::Arc;

use omp_ir::{DirectiveKind, Language, TokenRange};
use rustc_hash::FxHashMap;

use super::{Effect, Effects, Site, Target, expand};
use crate::dependence::footprint::{Context, Guard, Path, Role, Step, Storage, Use, any_in};
use crate::dependence::polynomial::{Atom, Polynomial};

use crate::dependence::{Footprint, footprint};
use crate::{Access, Attributes, Db, Home, Item, ProcedureId, Tree, tree};

/// The most reads, and the most writes, that a summary lists.
const MAX_ACCESSES: usize = 256;

#[salsa::tracked]
pub(super) fn summarize<'db>(db: &'db dyn Db, item: Item<'db>, procedure: ProcedureId, depth: u8) -> Effects {
    let (tree, footprint) = (tree(db, item), footprint(db, item));
    let name = tree[procedure].symbol.map(|symbol| tree[symbol].name).unwrap_or_default();
    let site = Site {
        unit: item.unit(db),
        module: item.module(db),
        item: item.name(db),
        procedure: name,
        range: TokenRange::default(),
    };
    let parameters = tree[procedure].parameters.iter().map(|&parameter| tree[parameter].name).collect();
    let has_handshake = any_in(&footprint.handshakes, tree[tree[procedure].body].range);
    let effects = Effects { parameters, has_handshake, ..Effects::default() };
    let mut summary =
        Summary { tree, footprint, procedure, site, effects, known: FxHashMap::default(), counts: [0; 2] };
    summary.constructs();
    let orders = &footprint.procedures[procedure];
    footprint.uses.iter().filter(|access| orders.contains(&access.order)).for_each(|access| summary.add(access));
    for call in footprint.calls_in(orders.clone()) {
        let expansion = expand(db, item, call, depth);
        expansion.uses.iter().for_each(|access| summary.add(access));
        let is_bound = summary.binds_to_caller(call.context);
        let collective = expansion
            .collective
            .filter(|_| is_bound && call.context.guard.is_none() && call.context.construct.is_none());
        let collective = collective.map(|trail| summary.trail(tree[call.expression].range, Some(&trail)));
        let effects = &mut summary.effects;
        effects.is_partial |= expansion.is_partial;
        effects.has_handshake |= expansion.has_handshake;
        effects.may_synchronize |= expansion.may_synchronize && is_bound;
        effects.may_wait |= expansion.may_wait && is_bound;
        effects.collective = effects.collective.take().or(collective);
    }
    let mut effects = summary.effects;
    // A metadirective may choose otherwise for the callers on a device.
    if effects.has_handshake || tree.tokens_of(tree[procedure].range).iter().any(|token| token.text == "metadirective")
    {
        effects.accesses.iter_mut().for_each(|effect| effect.is_exact = false);
    }
    effects
}

struct Summary<'t> {
    tree: &'t Tree,
    footprint: &'t Footprint,
    procedure: ProcedureId,
    site: Site,
    effects: Effects,
    /// The accesses of each target, by whether they write, are exact and have no lock.
    known: FxHashMap<(Target, [bool; 3]), Vec<usize>>,
    counts: [usize; 2],
}

impl Summary<'_> {
    fn trail(&self, range: TokenRange, rest: Option<&Arc<[Site]>>) -> Arc<[Site]> {
        [Site { range, ..self.site }].iter().chain(rest.into_iter().flat_map(|rest| rest.iter())).copied().collect()
    }

    fn binds_to_caller(&self, context: Context) -> bool {
        use DirectiveKind::*;
        let mut around = context.construct.into_iter().flat_map(|it| self.tree.ancestors(it));
        !around.any(|it| matches!(self.tree[it].kind, Parallel | Teams | Target | Task | Taskloop))
    }

    fn constructs(&mut self) {
        let tree = self.tree;
        for (id, &(context, _)) in self.footprint.constructs.iter() {
            let construct = &tree[id];
            if construct.procedure != self.procedure || !self.binds_to_caller(context) {
                continue;
            }
            self.effects.may_synchronize |= construct.ends_with_barrier();
            self.effects.may_wait |= construct.ends_with_barrier() || construct.kind == DirectiveKind::Taskwait;
            let is_collective = construct.kind.is_worksharing() || construct.kind == DirectiveKind::Barrier;
            if is_collective
                && context.guard.is_none()
                && context.construct.is_none()
                && self.effects.collective.is_none()
            {
                self.effects.collective = Some(self.trail(construct.directive, None));
            }
        }
    }

    fn add(&mut self, access: &Use) {
        let Some(target) = self.target(access).filter(|_| access.access != Access::Address) else { return };
        let path = access.location.path.iter().map(|step| match step {
            Step::Element(subscript) => self.subscript(subscript),
            _ => step.clone(),
        });
        let path: Path = path.collect();
        // A condition may keep a subscript that the caller chooses in its part of an array.
        let is_chosen = |step: &Step| matches!(step, Step::Element(it) if it.as_constant().is_none());
        let is_checked = access.context.guard.is_some() && path.iter().any(is_chosen);
        let is_exact =
            access.is_exact && !is_checked && !path.contains(&Step::Unknown) && self.is_made_by_every_caller(access);
        let known = self.known.entry((target, [access.writes(), is_exact, access.locks.is_empty()])).or_default();
        // A few places stand for all: one is enough to show a race.
        if known.len() >= if is_exact { 4 } else { 1 } || known.iter().any(|&it| self.effects.accesses[it].path == path)
        {
            return;
        }
        let count = &mut self.counts[usize::from(access.writes())];
        if *count == MAX_ACCESSES {
            self.effects.is_partial = true;
            return;
        }
        *count += 1;
        known.push(self.effects.accesses.len());
        let (trail, locks) =
            (self.trail(access.range, access.trail.as_ref()), access.locks.iter().map(|lock| lock.0).collect());
        self.effects.accesses.push(Effect { target, access: access.access, trail, path, is_exact, locks });
    }

    fn target(&self, access: &Use) -> Option<Target> {
        let tree = self.tree;
        let symbol = match access.location.storage {
            Storage::Static(global) => return Some(Target::Global(global)),
            Storage::Automatic(symbol, None) => symbol,
            _ => return None,
        };
        let Some(position) = tree[self.procedure].parameters.iter().position(|&it| it == symbol) else {
            let is_hosts =
                matches!(tree[symbol].home, Home::Item { scope, .. } if tree[scope].procedure != Some(self.procedure));
            return is_hosts.then_some(Target::Host(symbol));
        };
        let is_callers = match tree.language {
            Language::C => access.location.is_indirect() && !self.footprint.sets.contains_key(&symbol),
            Language::Fortran => !tree[symbol].has(Attributes::VALUE),
        };
        is_callers.then_some(Target::Argument(position))
    }

    /// The subscript in the first iteration of the procedure's loops, in terms of its parameters.
    fn subscript(&self, subscript: &Polynomial) -> Step {
        let (tree, footprint) = (self.tree, self.footprint);
        let mut is_global = false;
        let converted = subscript.substitute(|atom| match atom {
            Atom::Counter(id) => footprint.loops[id].stride.map(|_| Polynomial::default()),
            Atom::Value(id) => {
                let value = &footprint.values[id];
                match tree[self.procedure].parameters.iter().position(|&it| Some(it) == value.parameter) {
                    Some(position) => Some(Atom::Parameter(position).into()),
                    None => {
                        is_global = true;
                        let is_steady = value.symbols.iter().all(|symbol| !footprint.writes.contains_key(symbol));
                        (self.is_global(atom) && is_steady).then(Polynomial::default)
                    }
                }
            }
            _ => None,
        });
        match converted {
            Some(converted) if is_global && converted.as_constant().is_some() => Step::All,
            Some(converted) if !is_global => Step::Element(converted),
            _ => Step::Unknown,
        }
    }

    /// Whether `atom` is the same whichever thread calls the procedure, and with whatever arguments.
    fn is_global(&self, atom: Atom) -> bool {
        let Atom::Value(id) = atom else { return matches!(atom, Atom::Counter(_)) };
        let value = &self.footprint.values[id];
        !value.is_volatile
            && !value.is_per_thread
            && value.symbols.iter().all(|&it| self.tree[it].has(Attributes::STATIC))
    }

    /// Whether nothing suggests that only one of the threads that call the procedure runs this code.
    fn is_made_by_every_caller(&self, access: &Use) -> bool {
        use DirectiveKind::*;
        let (tree, footprint) = (self.tree, self.footprint);
        let construct = if let Role::Clause(applied) = access.role { Some(applied) } else { access.context.construct };
        let around = construct.into_iter().flat_map(|it| tree.ancestors(it)).map(|it| tree[it].kind);
        let outermost =
            around.filter(|kind| kind.is_worksharing() || matches!(kind, Parallel | Loop | Distribute | Target)).last();
        let is_common = |guard: &Guard| {
            let mut atoms = guard.conditions.iter().flat_map(|condition| condition.0.atoms());
            !guard.is_fatal && atoms.all(|it| self.is_global(it) || guard.is_lenient && !footprint.is_per_thread(it))
        };
        let mut guards = footprint.guards_around(access.context.guard).take(32);
        (matches!(outermost, None | Some(Parallel))
            || outermost == Some(Scope) && !matches!(access.role, Role::Clause(_)))
            && guards.all(is_common)
    }
}
