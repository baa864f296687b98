//! An item's accesses together with those of its callees, arranged for the checks.

use std::borrow::Cow;
use std::ops::Range;

use omp_ir::{DirectiveKind, TokenRange};
use rustc_hash::FxHashMap;

use super::Context;
use crate::dependence::Footprint;
use crate::dependence::footprint::{Call, Lock, Storage, Use};
use crate::effects::{Expansion, MAX_CALL_DEPTH, expand};
use crate::{ConstructId, ProcedureKind, Tree};

/// How many neighbouring accesses of a variable each is compared with. It keeps the checks linear.
pub(super) const WINDOW: usize = 128;

pub(super) struct Flow<'f> {
    pub footprint: &'f Footprint,
    /// In order.
    pub uses: Vec<Cow<'f, Use>>,
    /// The calls that matter to the constructs, in order. Their accesses are among `uses`.
    pub calls: Vec<(&'f Call, Expansion)>,
    /// Where code synchronises by hand, in order.
    pub handshakes: Vec<u32>,
    by_storage: FxHashMap<Storage, Vec<usize>>,
}

impl<'f> Flow<'f> {
    pub fn new(context: &Context<'_>, footprint: &'f Footprint) -> Self {
        let tree = context.tree;
        let has_tasks = tree.constructs.values().any(|construct| construct.kind == DirectiveKind::Task);
        let (mut uses, mut handshakes): (Vec<_>, _) =
            (footprint.uses.iter().map(Cow::Borrowed).collect(), footprint.handshakes.clone());
        let mut calls = Vec::new();
        for call in footprint.calls.iter().filter(|call| has_tasks || call.context.construct.is_some()) {
            let mut expansion = expand(context.db, context.item, call, MAX_CALL_DEPTH);
            uses.extend(expansion.uses.drain(..).map(Cow::Owned));
            handshakes.extend(expansion.has_handshake.then_some(tree[call.expression].range.start));
            calls.push((call, expansion));
        }
        uses.sort_by_key(|access| access.order);
        handshakes.sort_unstable();
        let mut by_storage = FxHashMap::<_, Vec<_>>::default();
        for (index, access) in uses.iter().enumerate() {
            by_storage.entry(access.location.storage).or_default().push(index);
        }
        Self { footprint, uses, calls, handshakes, by_storage }
    }

    /// The orders of what lies inside `construct`. One that is not walked has none.
    pub fn orders(&self, construct: ConstructId) -> Range<u32> {
        self.footprint.constructs.get(construct).map_or(0..0, |walked| walked.1.clone())
    }

    pub fn uses_in(&self, orders: Range<u32>) -> impl Iterator<Item = &Use> {
        let first = self.uses.partition_point(|access| access.order < orders.start);
        self.uses[first..].iter().map(|access| &**access).take_while(move |access| access.order < orders.end)
    }

    pub fn calls_in(&self, orders: Range<u32>) -> &[(&'f Call, Expansion)] {
        let before = |order| self.calls.partition_point(|call| call.0.order < order);
        &self.calls[before(orders.start)..before(orders.end)]
    }

    /// The accesses of one variable among `orders`.
    pub fn uses_of(&self, storage: Storage, orders: Range<u32>) -> impl DoubleEndedIterator<Item = &Use> + Clone {
        let all = self.by_storage.get(&storage).map_or(&[][..], Vec::as_slice);
        let before = |order| all.partition_point(|&index| self.uses[index].order < order);
        all[before(orders.start)..before(orders.end.max(orders.start))].iter().map(|&index| &*self.uses[index])
    }

    /// The orders in the procedure of `construct` that come before it, and those that come after.
    pub fn around(&self, tree: &Tree, construct: ConstructId) -> [Range<u32>; 2] {
        let (all, inside) = (&self.footprint.procedures[tree[construct].procedure], self.orders(construct));
        [all.start..inside.start, inside.end..all.end]
    }
}

/// Whether locks that are taken inside `range` keep the two accesses apart. Only `atomic` does so between teams.
pub(super) fn exclude_each_other(uses: [&Use; 2], range: TokenRange, between_teams: bool) -> bool {
    let locks = |side: usize| uses[side].locks.iter().filter(move |lock| range.contains(lock.1)).map(|lock| lock.0);
    let excludes = |a, b| match (a, b) {
        _ if between_teams => (a, b) == (Lock::Atomic, Lock::Atomic),
        (Lock::Routine(a), Lock::Routine(b)) => a.zip(b).is_none_or(|(a, b)| a == b),
        _ => a == b,
    };
    locks(0).any(|a| locks(1).any(|b| excludes(a, b)))
}

/// Whether a team of one surely runs `construct`: it is in the main program or on a device, outside any `parallel`.
pub(super) fn is_serial(tree: &Tree, construct: ConstructId) -> bool {
    use DirectiveKind::*;
    let procedure = &tree[tree[construct].procedure];
    match tree.regions_around(construct).map(|it| tree[it].kind).find(|kind| matches!(kind, Parallel | Teams | Target))
    {
        Some(kind) => kind != Parallel,
        None => procedure.kind == ProcedureKind::Program || procedure.symbol.is_some_and(|it| tree[it].name == "main"),
    }
}
