//! Finds two accesses that different threads, teams, tasks of a `taskloop` or SIMD lanes can make at once.

use omp_ir::DirectiveKind::{self, *};
use omp_ir::{Binding, ClauseKind, Keyword, ScheduleKind, TokenRange};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Context;
use super::built_in::Finding;
use super::flow::{Flow, WINDOW, exclude_each_other, is_serial};
use super::races::Race;
use crate::dependence::Remedy;
use crate::dependence::footprint::{Lock, LoopId, Role, Step, Storage, Use, any_in};
use crate::dependence::meeting::{self, Meeting, Spacing, Verdict};
use crate::dependence::polynomial::Atom;
use crate::dependence::solver::Relation;
use crate::{Access, Attributes, BinaryOp, ConstructId, SymbolId, Tree};

/// How many systems are solved for one variable in one region.
const BUDGET: usize = 512;
/// A loop of unknown length is taken to be longer than this.
const FEW_ELEMENTS: i64 = 1024;
/// How many variables one call is blamed for.
const MAX_PER_CALL: usize = 3;

pub(super) fn check(context: &Context<'_>, flow: &Flow<'_>, found: &mut Vec<Finding>) {
    let tree = context.tree;
    let mut roots: Vec<_> = tree
        .constructs
        .iter()
        .map(|it| it.0)
        .filter(|&it| is_root(tree, it) && !flow.footprint.serialized.contains(&it) && context.is_sound(it))
        .collect();
    // One fault is told once, in terms of threads if it can be.
    roots.sort_by_key(|&root| [Teams, Taskloop, Simd].iter().position(|&kind| kind == tree[root].kind));
    let mut reported = FxHashMap::<Storage, Vec<u32>>::default();
    let mut blamed = FxHashMap::<TokenRange, usize>::default();
    for root in roots {
        let region = Region::new(context, flow, root);
        let mut seen = FxHashSet::default();
        let written =
            flow.uses_in(flow.orders(root)).filter(|access| access.writes() && seen.insert(access.location.storage));
        for storage in written.map(|access| access.location.storage) {
            if reported
                .get(&storage)
                .is_some_and(|tokens| tokens.iter().rev().take(WINDOW).any(|&it| tree[root].range.contains(it)))
            {
                continue;
            }
            let Some(race) = region.race(storage) else { continue };
            reported.entry(storage).or_default().push(race.write.range.start);
            let count = blamed.entry(race.write.range).or_default();
            *count += 1;
            if *count <= MAX_PER_CALL {
                found.push(race.describe(context, flow));
            }
        }
    }
}

/// Whether `id` makes parts of its code run at once.
fn is_root(tree: &Tree, id: ConstructId) -> bool {
    let construct = &tree[id];
    let is = |kind, value| construct.expression(kind).is_some_and(|it| tree.constant(it) == Some(value));
    let is_single = [ClauseKind::NumThreads, ClauseKind::NumTeams, ClauseKind::NumTasks, ClauseKind::Safelen]
        .into_iter()
        .any(|it| is(it, 1));
    match construct.kind {
        Parallel | Teams | Simd => !is_single,
        Taskloop => !is_single && !is_serial(tree, id),
        For | Sections | Distribute | Loop => {
            !is_serial(tree, id)
                && divides(tree, id)
                && !tree.regions_around(id).any(|it| matches!(tree[it].kind, Parallel | Teams))
        }
        _ => false,
    }
}

fn divides(tree: &Tree, id: ConstructId) -> bool {
    !tree[id].clause(ClauseKind::Bind).is_some_and(|bind| bind.has(Binding::Thread))
}

/// Who makes an access.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Executor {
    /// Each thread that its guards let through.
    All,
    /// The thread that has the iteration of this construct.
    Iterations(ConstructId),
    /// This construct, as if one thread ran it or applied its clauses.
    One(ConstructId),
}

#[derive(Clone, Copy)]
pub(super) struct Placed<'a> {
    pub access: &'a Use,
    pub executor: Executor,
    /// How many barriers come before it.
    phase: usize,
}

struct Region<'a> {
    context: &'a Context<'a>,
    tree: &'a Tree,
    flow: &'a Flow<'a>,
    root: ConstructId,
    kind: DirectiveKind,
    range: TokenRange,
    /// Where its threads may wait for each other, in order, each with the start of the code that makes them.
    barriers: Vec<(u32, u32)>,
}

impl<'a> Region<'a> {
    fn new(context: &'a Context<'a>, flow: &'a Flow<'a>, root: ConstructId) -> Self {
        let tree = context.tree;
        let mut region =
            Self { context, tree, flow, root, kind: tree[root].kind, range: tree[root].range, barriers: Vec::new() };
        if region.kind == Parallel {
            let inside = tree[root].statements().flat_map(|body| tree.constructs_in(body));
            let waits =
                inside.filter(|&it| tree[it].ends_with_barrier() && tree.close_regions(it).last() == Some(root));
            let mut barriers: Vec<_> = waits.map(|it| (tree[it].range.end, tree[it].range.start)).collect();
            for (call, _) in flow.calls_in(flow.orders(root)).iter().filter(|call| call.1.may_synchronize) {
                let range = tree[call.expression].range;
                if call.locks.is_empty()
                    && call.context.construct.is_some_and(|it| it == root || tree[it].kind == Scope)
                {
                    barriers.push((range.end, range.start));
                }
            }
            barriers.sort_unstable();
            region.barriers = barriers;
        }
        region
    }

    fn is_orphaned(&self) -> bool {
        matches!(self.kind, For | Sections | Distribute | Loop)
    }

    /// `None` if that is not clear.
    fn executor(&self, access: &Use) -> Option<Executor> {
        let tree = self.tree;
        let applied = if let Role::Clause(construct) = access.role { Some(construct) } else { None };
        let mut executor = Executor::All;
        for id in tree.ancestors(applied.or(access.context.construct)?).take_while(|&it| it <= self.root) {
            executor = match (self.kind, tree[id].kind) {
                (_, Target | Workdistribute) => return None,
                (Simd | Taskloop | For | Distribute | Loop, _) if id == self.root => Executor::Iterations(id),
                (Parallel | Sections, Parallel) if id != self.root => Executor::All,
                (Parallel, Sections | Scope | Single | For | Loop) | (Teams, Distribute | Loop)
                    if applied == Some(id) && divides(tree, id) =>
                {
                    Executor::One(id)
                }
                (Parallel | Sections, Single | Section | Workshare) => Executor::One(id),
                (Parallel, For | Loop) | (Teams, Distribute | Loop) if divides(tree, id) => Executor::Iterations(id),
                (Teams, Parallel) => Executor::All,
                _ => executor,
            };
        }
        Some(executor)
    }

    fn place(&self, access: &'a Use) -> Option<Placed<'a>> {
        let phase = self.barriers.partition_point(|barrier| barrier.0 <= access.range.start);
        let since = phase.checked_sub(1).map_or(self.range.start, |last| self.barriers[last].0);
        let is_sure = access.is_exact
            && access.access != Access::Address
            && (access.writes() || !matches!(access.role, Role::Clause(_)))
            && !any_in(&self.flow.handshakes, TokenRange::new(since, access.range.end));
        Some(Placed { access, executor: self.executor(access).filter(|_| is_sure)?, phase })
    }

    fn race(&self, storage: Storage) -> Option<Race<'a>> {
        if storage.is_per_thread(self.tree, Some(self.root)) {
            return None;
        }
        let uses: Vec<_> = self.flow.uses_of(storage, self.flow.orders(self.root)).collect();
        if self.is_divided(storage, uses.first()?) {
            return None;
        }
        // A test before taking the lock to test again, or before raising a flag, may see any value.
        let careful = uses.iter().filter(|it| it.writes() && (!it.locks.is_empty() || it.role == Role::Constant));
        let pretests: Vec<_> =
            careful.take(WINDOW).flat_map(|it| self.flow.footprint.guards_around(it.context.guard).take(4)).collect();
        let is_pretest = |access: &Use| {
            !access.writes()
                && access.locks.is_empty()
                && pretests.iter().any(|guard| guard.range.contains_range(access.range))
        };
        let placed: Vec<_> =
            uses.iter().filter(|access| !is_pretest(access)).filter_map(|access| self.place(access)).collect();
        // Compilers give each lane its own copy of a scalar that every iteration sets first.
        if self.kind == Simd && self.flow.footprint.remedy(uses.first()?, &uses) == Some(Remedy::Private) {
            return None;
        }
        let mut budget = BUDGET;
        for (index, &write) in placed.iter().enumerate().filter(|(_, it)| it.access.writes()) {
            let near = &placed[index.saturating_sub(WINDOW)..placed.len().min(index + WINDOW)];
            // A read shows what goes wrong better than a second write does.
            let others =
                near.iter().filter(|it| !it.access.writes()).chain(near.iter().filter(|it| it.access.writes()));
            for &other in others {
                if let Some(is_shifted) = self.meet(write, other, &mut budget) {
                    return Some(Race {
                        root: self.root,
                        write: write.access,
                        other: other.access,
                        executors: [write.executor, other.executor],
                        is_shifted,
                    });
                }
                if budget == 0 {
                    return None;
                }
            }
        }
        let write = placed.into_iter().find(|&it| self.is_histogram(it))?;
        Some(Race {
            root: self.root,
            write: write.access,
            other: write.access,
            executors: [write.executor; 2],
            is_shifted: false,
        })
    }

    /// Whether iterations update elements that their data selects, and outnumber those elements.
    fn is_histogram(&self, Placed { access, executor, .. }: Placed<'_>) -> bool {
        let (tree, footprint) = (self.tree, self.flow.footprint);
        let Executor::Iterations(construct) = executor else { return false };
        let ([Step::Element(subscript)] | [Step::Through, Step::Element(subscript)]) = &access.location.path[..] else {
            return false;
        };
        let [Atom::Value(value)] = subscript.atoms().collect::<Vec<_>>()[..] else { return false };
        let (value, loops) = (&footprint.values[value], self.divided_loops(construct).unwrap_or_default());
        let Some(counted) = loops.first().map(|&it| &footprint.loops[it]) else { return false };
        let extent = access.location.symbol.and_then(|symbol| tree[symbol].ty.length());
        let trips = counted
            .slack
            .as_ref()
            .and_then(|it| it.as_constant())
            .zip(counted.stride)
            .map(|(slack, stride)| slack / stride);
        let is_crowded =
            value.modulus.or(extent).is_some_and(|slots| trips.map_or(slots <= FEW_ELEMENTS, |trips| trips >= slots));
        // A subscript that is stepped along belongs to a loop of some other form.
        let is_stepped = |&symbol: &SymbolId| {
            let storage = Storage::of(tree, self.context.analysis(), access.context.construct, symbol);
            self.flow
                .uses_of(storage, self.flow.orders(construct))
                .take(WINDOW)
                .any(|it| matches!(it.role, Role::Accumulates(BinaryOp::Add)))
        };
        let mut guards =
            footprint.guards_around(access.context.guard).take_while(|it| self.range.contains_range(it.range));
        access.writes()
            && matches!(access.role, Role::Accumulates(_))
            && access.locks.is_empty()
            && is_crowded
            && counted.variable.is_some()
            && !value.symbols.iter().any(is_stepped)
            && !value.is_per_thread
            && !self.is_orphaned()
            && counted.range.contains_range(value.range)
            && guards.all(|guard| {
                guard.is_lenient
                    && guard.conditions.iter().flat_map(|it| it.0.atoms()).all(|it| !footprint.is_per_thread(it))
            })
    }

    /// If they certainly race: whether one iteration reaches into the part of another.
    fn meet(&self, write: Placed<'_>, other: Placed<'_>, budget: &mut usize) -> Option<bool> {
        let pair = if other.access.order < write.access.order { [other, write] } else { [write, other] };
        let (footprint, uses) = (self.flow.footprint, pair.map(|it| it.access));
        let is_once = match pair.map(|it| it.executor) {
            [Executor::One(a), Executor::One(b)] => a == b || uses.iter().all(|it| matches!(it.role, Role::Clause(_))),
            _ => false,
        };
        if is_once
            || exclude_each_other(uses, self.range, self.kind == Teams)
            || self.is_benign(write.access, other.access)
        {
            return None;
        }
        let (lockstep, wrap) = self.timing(pair)?;
        let is_static = matches!(write.access.location.storage, Storage::Static(_));
        // Each caller of an orphaned construct may pass its own number, or its own array.
        let differs = |symbol: SymbolId| self.is_orphaned() && is_static && !self.tree[symbol].has(Attributes::STATIC);
        let team = match self.kind {
            Parallel | Teams => Some(Some(self.root)),
            _ => self.is_orphaned().then_some(None),
        };
        let scope = meeting::Scope { range: self.range, team, lockstep: &lockstep, differs: &differs };
        let mut meeting = Meeting::new(footprint, &scope, uses)?;
        *budget -= 1;
        meeting.between_threads();
        // A search that one iteration wins, or a flag that any may raise.
        let is_rare = |side: usize| {
            meeting.unknown_guards[side].is_some_and(|is_equality| is_equality || uses[side].role == Role::Constant)
        };
        let is_hopeless = uses.iter().all(|it| it.access == Access::Write) && (0..2).all(is_rare);
        let follows_iteration = |it: Placed<'_>| match it.executor {
            Executor::Iterations(construct) => self
                .divided_loops(construct)
                .unwrap_or_default()
                .into_iter()
                .any(|id| it.access.location.counts_with(id)),
            _ => false,
        };
        let is_shifted = meeting.is_shifted && pair.into_iter().any(follows_iteration);
        // An `ordered` region follows what earlier iterations did before theirs.
        let is_sequenced = is_shifted && uses.iter().any(|it| it.locks.iter().any(|lock| lock.0 == Lock::Ordered));
        if is_hopeless || is_sequenced || self.is_orphaned() && !is_static && !is_shifted {
            return None;
        }
        let mut cases = self.distinct_iterations(pair)?.into_iter();
        cases
            .any(|case| meeting.solve(&[&case[..], wrap.as_slice()].concat()) == Verdict::Certainly)
            .then_some(is_shifted)
    }

    fn is_benign(&self, write: &Use, other: &Use) -> bool {
        // An `ordered` region is one way to wait for what another thread did before the loop.
        let is_ordered = |access: &Use| access.locks.iter().any(|lock| lock.0 == Lock::Ordered);
        let is_sequenced = is_ordered(other) != is_ordered(write) && self.executor(write) != self.executor(other);
        // What a callee does may lie on either side of its barrier.
        let straddles = |access: &Use| {
            let mut calls = self.flow.calls_in(access.order..access.order + 1).iter();
            calls.any(|(call, _)| {
                self.barriers
                    .binary_search(&(self.tree[call.expression].range.end, self.tree[call.expression].range.start))
                    .is_ok()
            })
        };
        match std::ptr::eq(write, other) {
            true => self.kind == Simd && write.access == Access::Write,
            false => is_sequenced || straddles(write) || straddles(other),
        }
    }

    /// Whether the variable has a copy for each of the region's agents, though no clause of its own makes one.
    fn is_divided(&self, storage: Storage, access: &Use) -> bool {
        let tree = self.tree;
        match (self.kind, storage, access.location.symbol) {
            (Teams, _, Some(symbol)) => tree[symbol].has(Attributes::GROUPPRIVATE),
            (Simd, Storage::Automatic(symbol, Some(owner)), _) => {
                tree[owner].directive == tree[self.root].directive
                    && tree[owner].reductions.iter().any(|it| it.symbol == symbol)
            }
            _ => false,
        }
    }

    /// Unless a barrier parts them: the loops that keep threads in step, and any whose next trip makes the first.
    fn timing(&self, pair: [Placed<'_>; 2]) -> Option<(Vec<LoopId>, Option<Spacing>)> {
        let footprint = self.flow.footprint;
        let [first, second] = pair.map(|it| it.access);
        let around = footprint.loops_around(first.context.within).map(|id| (id, footprint.loops[id].range));
        let common =
            around.filter(|(_, range)| self.range.contains_range(*range) && range.contains_range(second.range));
        let mut lockstep = common.filter(|(_, range)| self.has_barrier(*range, range.start, range.end));
        if pair[0].phase == pair[1].phase {
            return Some((lockstep.map(|it| it.0).collect(), None));
        }
        let (id, range) = lockstep.next()?;
        let is_parted = self.has_barrier(range, range.start, first.range.start)
            || self.has_barrier(range, second.range.start, range.end);
        let wrap = Spacing { loops: [id; 2], sign: 1, offset: 1, relation: Relation::Zero };
        (!is_parted && pair[0].phase < pair[1].phase).then(|| (lockstep.map(|it| it.0).collect(), Some(wrap)))
    }

    /// Whether code inside the loop `within` has a barrier between two tokens.
    fn has_barrier(&self, within: TokenRange, after: u32, through: u32) -> bool {
        let later = self.barriers[self.barriers.partition_point(|barrier| barrier.0 <= after)..].iter();
        later.take_while(|barrier| barrier.0 <= through).any(|barrier| barrier.1 > within.start)
    }

    /// The ways in which their iterations can lie if different threads have them.
    fn distinct_iterations(&self, pair: [Placed<'_>; 2]) -> Option<Vec<Vec<Spacing>>> {
        let [Executor::Iterations(first), Executor::Iterations(second)] = pair.map(|it| it.executor) else {
            return Some(vec![Vec::new()]);
        };
        let loops = [self.divided_loops(first)?, self.divided_loops(second)?];
        if first != second && !self.have_one_partition([first, second], &loops) {
            return Some(vec![Vec::new()]);
        }
        let pairs: Vec<_> = loops[0].iter().zip(&loops[1]).map(|(&a, &b)| [a, b]).collect();
        let spacing = |loops, sign, offset, relation| Spacing { loops, sign, offset, relation };
        let safelen = self.tree[self.root]
            .expression(ClauseKind::Safelen)
            .map(|it| self.tree.constant(it).filter(|_| pairs.len() == 1));
        let cases = pairs.iter().enumerate().map(|(level, &loops)| {
            let mut case: Vec<_> = pairs[..level].iter().map(|&outer| spacing(outer, 1, 0, Relation::Zero)).collect();
            if self.kind != Simd {
                case.push(spacing(loops, 1, 0, Relation::NotZero));
                return Some(case);
            }
            // Lanes keep the order of statements, so only a dependence that runs backwards in the text breaks.
            case.push(spacing(loops, -1, -1, Relation::NotNegative));
            if let Some(safelen) = safelen {
                case.push(spacing(loops, 1, safelen?.saturating_sub(1), Relation::NotNegative));
            }
            Some(case)
        });
        cases.collect()
    }

    /// The loops whose iterations `construct` hands out.
    fn divided_loops(&self, construct: ConstructId) -> Option<Vec<LoopId>> {
        let nest = self.context.analysis().facts[construct].nest.as_ref().filter(|nest| nest.generator.is_none())?;
        let collapse =
            self.tree[construct].expression(ClauseKind::Collapse).map_or(Some(1), |it| self.tree.constant(it))?;
        let loops = nest.loops.iter().take(collapse.try_into().ok()?);
        loops.map(|counted| self.flow.footprint.loop_of.get(&counted.statement).copied()).collect()
    }

    /// Whether both loops give each thread the same iterations. Without a clause every runtime divides statically.
    fn have_one_partition(&self, constructs: [ConstructId; 2], loops: &[Vec<LoopId>; 2]) -> bool {
        let (tree, footprint) = (self.tree, self.flow.footprint);
        let schedules =
            constructs.map(|it| tree[it].clause(ClauseKind::Schedule).or(tree[it].clause(ClauseKind::DistSchedule)));
        let chunks = schedules.map(|schedule| schedule.and_then(|it| it.expression().copied()));
        let is_alike = |(&a, &b): (&LoopId, &LoopId)| {
            let (a, b) = (&footprint.loops[a], &footprint.loops[b]);
            // Lengths that cannot be compared may well be equal.
            let gap = a.slack.as_ref().zip(b.slack.as_ref()).and_then(|(a, b)| a.minus(b)?.as_constant());
            a.stride != b.stride || gap.is_none_or(|gap| gap == 0)
        };
        (schedules.iter().flatten().all(|it| it.has(ScheduleKind::Static))
            || constructs
                .iter()
                .all(|&it| tree[it].clause(ClauseKind::Order).is_some_and(|it| !it.has(Keyword::Unconstrained))))
            && loops[0].len() == loops[1].len()
            && match chunks {
                [Some(a), Some(b)] => tree.same_expression(a, b),
                [None, None] => loops[0].iter().zip(&loops[1]).all(is_alike),
                _ => false,
            }
    }
}
