//! Tasks that conflict with their siblings or their parent, or outlive a variable that they share.

use la_arena::ArenaMap;
use omp_ir::DirectiveKind::*;
use omp_ir::{ClauseKind, DependenceType, Keyword, Language, TokenRange};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Context;
use super::built_in::{Finding, own};
use super::codes::{DANGLING_TASK_VARIABLE, TASK_RACE};
use super::flow::{Flow, WINDOW, exclude_each_other, is_serial};
use super::races::{follow, name_of, verb};
use crate::dependence::footprint::{LoopId, Role, Storage, Use, any_in};
use crate::dependence::meeting::{self, Meeting, Spacing, Verdict};
use crate::dependence::solver::Relation;
use crate::{Access, Attributes, ConstructId, ExprId, Home, ItemDiagnostic, ProcedureId, Sharing, SymbolId, Tree};

/// How many earlier siblings a task's dependences are compared with. It is taken to follow all before those.
const SIBLINGS: usize = u64::BITS as usize;
/// How many systems are solved for one task.
const BUDGET: usize = 512;

pub(super) fn check(context: &Context<'_>, flow: &Flow<'_>, found: &mut Vec<Finding>) {
    let tree = context.tree;
    let tasks = tree.constructs.iter().filter(|(id, it)| it.kind == Task && !is_serial(tree, *id)).map(|it| it.0);
    // Dependences pass through a transparent task, which the graph does not follow.
    let is_plain = |&task: &ConstructId| tree.ancestors(task).all(|it| !tree[it].has(ClauseKind::Transparent));
    let tasks: Vec<_> = tasks.filter(is_plain).collect();
    if tasks.is_empty() {
        return;
    }
    let graph = Graph::new(tree, flow);
    let mut reported = FxHashSet::default();
    for task in tasks
        .into_iter()
        .filter(|&task| is_deferred(tree, flow, task) && graph.nodes.get(task).is_some() && context.is_sound(task))
    {
        graph.dangling(context, task, found);
        let mut budget = BUDGET;
        for access in flow.uses_in(flow.orders(task)).filter(|access| graph.is_sure(access)) {
            let storage = access.location.storage;
            if !storage.is_per_thread(tree, Some(task))
                && !reported.contains(&storage)
                && budget > 0
                && let Some(other) = graph.conflict(task, access, &mut budget)
            {
                reported.insert(storage);
                found.push(graph.describe(task, access, other));
            }
        }
    }
}

fn is_deferred(tree: &Tree, flow: &Flow<'_>, id: ConstructId) -> bool {
    let is_final = |outer: ConstructId| {
        tree[outer].expression(ClauseKind::Final).and_then(|it| tree.constant(it)).is_some_and(|it| it != 0)
    };
    tree[id].kind == Task && !flow.footprint.serialized.contains(&id) && !tree.regions_around(id).any(is_final)
}

/// The task whose code holds `construct`: an explicit one, or the implicit one of a region or of the caller.
type Parent = (ProcedureId, Option<ConstructId>);

fn parent(tree: &Tree, procedure: ProcedureId, construct: Option<ConstructId>) -> Parent {
    let mut around = construct.into_iter().flat_map(|it| tree.ancestors(it));
    (procedure, around.find(|&it| matches!(tree[it].kind, Task | Taskloop | Parallel | Teams | Target)))
}

/// A task, or another construct with dependences.
struct Node {
    parent: Parent,
    /// Its place among its siblings.
    position: usize,
    /// Bit `n` tells whether it follows the sibling `n + 1` places before it.
    follows: u64,
    /// The token by which its parent knows that it is complete.
    end: u32,
}

struct Graph<'a> {
    tree: &'a Tree,
    flow: &'a Flow<'a>,
    nodes: ArenaMap<ConstructId, Node>,
    /// Where each task may wait for its children, and where for all their descendants too, in order.
    waits: FxHashMap<Parent, [Vec<u32>; 2]>,
}

impl<'a> Graph<'a> {
    fn new(tree: &'a Tree, flow: &'a Flow<'a>) -> Self {
        let mut graph = Self { tree, flow, nodes: ArenaMap::default(), waits: FxHashMap::default() };
        let mut siblings = FxHashMap::<Parent, Vec<ConstructId>>::default();
        for (id, _) in flow.footprint.constructs.iter() {
            let (construct, parent) = (&tree[id], parent(tree, tree[id].procedure, tree[id].parent));
            if construct.ends_with_barrier() {
                graph.wait(parent, construct.range.end, true);
            } else if construct.kind == Task || construct.has(ClauseKind::Depend) {
                siblings.entry(parent).or_default().push(id);
            } else if construct.kind == Taskwait {
                graph.wait(parent, construct.range.start + 1, false);
            }
        }
        for (procedure, orders) in flow.footprint.procedures.iter() {
            for (call, expansion) in flow.calls_in(orders.clone()).iter().filter(|call| call.1.may_wait) {
                graph.wait(
                    parent(tree, procedure, call.context.construct),
                    tree[call.expression].range.start + 1,
                    expansion.may_synchronize,
                );
            }
        }
        graph.waits.values_mut().flatten().for_each(|tokens| tokens.sort_unstable());
        siblings.into_iter().for_each(|(parent, siblings)| graph.link(parent, &siblings));
        graph
    }

    fn wait(&mut self, parent: Parent, token: u32, is_deep: bool) {
        let [shallow, deep] = self.waits.entry(parent).or_default();
        shallow.push(token);
        deep.extend(is_deep.then_some(token));
    }

    fn link(&mut self, parent: Parent, siblings: &[ConstructId]) {
        let tree = self.tree;
        for (position, &id) in siblings.iter().enumerate() {
            let earlier = || siblings[..position].iter().rev().take(SIBLINGS).enumerate();
            let before = earlier().filter(|(_, other)| depends_on(tree, id, **other));
            let follows =
                before.fold(0, |all, (back, &other)| all | 1 << back | self.nodes[other].follows << back << 1);
            let is_awaited = (!is_deferred(tree, self.flow, id) || tree[id].has(ClauseKind::If))
                && !tree[id].has(ClauseKind::Nowait);
            for (_, &other) in earlier().filter(|(back, _)| is_awaited && follows >> back & 1 != 0) {
                self.nodes[other].end = self.nodes[other].end.min(tree[id].range.start + 1);
            }
            let end = self.next_wait(parent, tree[id].range.end, 0).min(self.deep_end(id));
            self.nodes.insert(id, Node { parent, position, follows, end });
        }
    }

    fn next_wait(&self, parent: Parent, from: u32, depth: usize) -> u32 {
        let tokens = self.waits.get(&parent).map_or(&[][..], |waits| &waits[depth]);
        tokens.get(tokens.partition_point(|&token| token < from)).copied().unwrap_or(u32::MAX)
    }

    /// The token by which `task` and all its descendants are complete.
    fn deep_end(&self, task: ConstructId) -> u32 {
        let tree = self.tree;
        let ends = tree.ancestors(task).map(|id| {
            let construct = &tree[id];
            let groups = matches!(construct.kind, Taskgroup | Taskgraph | Taskloop | Parallel | Teams | Target)
                && !construct.has(ClauseKind::Nogroup);
            if groups {
                construct.range.end
            } else {
                self.next_wait(parent(tree, construct.procedure, construct.parent), construct.range.end, 1)
            }
        });
        ends.min().unwrap_or(u32::MAX)
    }

    /// The deferred tasks around `access`, innermost first.
    fn tasks_of(&self, access: &Use) -> impl Iterator<Item = ConstructId> + use<'a> {
        let (tree, flow) = (self.tree, self.flow);
        access
            .context
            .construct
            .into_iter()
            .flat_map(move |it| tree.ancestors(it))
            .filter(move |&it| is_deferred(tree, flow, it))
    }

    /// Whether the tasks from `inner` up to `outer` are each awaited by their parent.
    fn ends_within(&self, inner: ConstructId, outer: ConstructId) -> bool {
        let mut between = self
            .tree
            .ancestors(inner)
            .take_while(|&it| it != outer)
            .filter(|&it| is_deferred(self.tree, self.flow, it));
        between.all(|it| {
            self.nodes
                .get(it)
                .is_some_and(|node| node.parent.1.is_some_and(|parent| node.end <= self.tree[parent].range.end))
        })
    }

    fn is_sure(&self, access: &Use) -> bool {
        let mut around = access.context.construct.into_iter().flat_map(|it| self.tree.ancestors(it));
        let team = around.find(|&it| matches!(self.tree[it].kind, Parallel | Target));
        let since = team.map_or(0, |team| self.tree[team].range.start);
        access.is_exact
            && access.access != Access::Address
            && !matches!(access.role, Role::Clause(_))
            && team.is_none_or(|team| self.tree[team].kind == Parallel)
            && !any_in(&self.flow.handshakes, TokenRange::new(since, access.range.end))
    }

    /// An access outside `task`, or in a later instance of it, that can meet `access`.
    fn conflict(&self, task: ConstructId, access: &Use, budget: &mut usize) -> Option<&'a Use> {
        let (tree, footprint, node) = (self.tree, self.flow.footprint, &self.nodes[task]);
        let innermost = self.tasks_of(access).next()?;
        let is_contained = self.ends_within(innermost, task);
        let end = if is_contained { node.end } else { self.deep_end(innermost) };
        let (context, orders) = footprint.constructs.get(task)?;
        let storage = access.location.storage;
        let rivals = |orders| {
            self.flow
                .uses_of(storage, orders)
                .take(WINDOW)
                .filter(|it| self.is_sure(it) && (it.writes() || access.writes()))
        };
        let sibling = |other: &Use| {
            self.tasks_of(other).find(|&it| self.nodes.get(it).is_some_and(|it| it.parent == node.parent))
        };
        let limit =
            node.parent.1.map_or(footprint.procedures[node.parent.0].end, |parent| self.flow.orders(parent).end);
        for other in rivals(orders.end..limit) {
            let start = sibling(other).map_or(other.range.start, |it| tree[it].range.start);
            let is_ordered = is_contained && sibling(other).is_some_and(|later| self.follows(later, task));
            let range = tree[task].range.cover(other.range);
            // The code may know that the task was not deferred.
            let is_informed =
                tree[task].has(ClauseKind::If) && sibling(other).is_none() && other.context.guard != context.guard;
            if start < end
                && !is_informed
                && !is_ordered
                && !self.are_exclusive([access, other])
                && self.meet([access, other], range, None, budget)
            {
                return Some(other);
            }
        }
        let repeated =
            self.repeating_loop(task, context.within?, storage).filter(|&it| end >= footprint.loops[it].range.end)?;
        let range = footprint.loops[repeated].range;
        let first = self
            .flow
            .uses_of(storage, 0..orders.end)
            .rev()
            .take(WINDOW)
            .take_while(|it| range.contains_range(it.range))
            .last()?;
        rivals(first.order..limit).filter(|other| range.contains_range(other.range)).find(|&other| {
            let is_ordered = is_contained
                && sibling(other).is_some_and(|later| {
                    [task, later].iter().all(|&it| tree[it].has(ClauseKind::Depend))
                        && (later != task || depends_on(tree, task, task))
                });
            !is_ordered && self.meet([access, other], range, Some(repeated), budget)
        })
    }

    /// `within`, if one task runs it, goes on without waiting, and has the same `storage` in each iteration.
    fn repeating_loop(&self, task: ConstructId, within: LoopId, storage: Storage) -> Option<LoopId> {
        let (tree, parent, range) = (self.tree, self.nodes[task].parent, self.flow.footprint.loops[within].range);
        let is_fresh = matches!(storage, Storage::Automatic(symbol, _) if tree[symbol].is_declared_in(range));
        let is_divided = tree
            .regions_around(task)
            .next()
            .is_some_and(|it| range.contains_range(tree[it].range) || tree[it].has_loops());
        (!is_fresh && !is_divided && self.next_wait(parent, range.start, 0) > range.end).then_some(within)
    }

    fn follows(&self, later: ConstructId, earlier: ConstructId) -> bool {
        let back = self.nodes[later].position.wrapping_sub(self.nodes[earlier].position + 1);
        back >= SIBLINGS || self.nodes[later].follows >> back & 1 != 0
    }

    /// Whether they lie in different arms of one `if` or selection.
    fn are_exclusive(&self, uses: [&Use; 2]) -> bool {
        let guards = |side: usize| self.flow.footprint.guards_around(uses[side].context.guard).take(32);
        guards(0).any(|a| guards(1).any(|b| a.range == b.range && !std::ptr::eq(a, b)))
    }

    fn meet(&self, uses: [&Use; 2], range: TokenRange, repeated: Option<LoopId>, budget: &mut usize) -> bool {
        *budget = budget.saturating_sub(1);
        let scope = meeting::Scope { range, team: None, lockstep: &[], differs: &|_| false };
        let later = repeated.map(|it| Spacing { loops: [it; 2], sign: 1, offset: -1, relation: Relation::NotNegative });
        let is_rare = |meeting: &Meeting<'_>| meeting.unknown_guards.iter().all(Option::is_some);
        !exclude_each_other(uses, TokenRange::new(0, u32::MAX), false)
            && Meeting::new(self.flow.footprint, &scope, uses)
                .is_some_and(|mut it| !is_rare(&it) && it.solve(later.as_slice()) == Verdict::Certainly)
    }

    fn describe(&self, task: ConstructId, access: &Use, other: &Use) -> Finding {
        let (tree, name) = (self.tree, name_of(self.tree, access));
        let (who, help) =
            match self.tasks_of(other).find(|&it| it == task || !tree[it].range.contains_range(tree[task].range)) {
                Some(sibling) if sibling == task => (
                    "another instance of it",
                    "order the tasks with `depend`, or guard the access with `atomic` or `critical`",
                ),
                Some(_) => (
                    "another task",
                    "order the tasks with `depend` or `taskwait`, or guard both accesses with `atomic` or `critical`",
                ),
                None if other.role == Role::Index => ("the task that made it", "make it `firstprivate`"),
                None => ("the task that made it", "wait for it first, with `taskwait` or `taskgroup`"),
            };
        let message = format!("a task {} `{name}` while {who} {} it", verb(access), verb(other));
        let mut diagnostic = ItemDiagnostic::new(&TASK_RACE, access.range, message).with_help(help);
        if other.range != access.range {
            diagnostic =
                diagnostic.with_label(other.range, format!("this {} it, perhaps before the task is done", verb(other)));
        }
        let diagnostic = own(diagnostic.with_label(tree[task].directive, "the task may run at any time after this"));
        [access, other].into_iter().fold(diagnostic, follow)
    }

    fn dangling(&self, context: &Context<'_>, task: ConstructId, found: &mut Vec<Finding>) {
        let (tree, facts) = (self.tree, &context.analysis().facts[task]);
        for variable in facts.variables.iter().filter(|it| it.sharing == Sharing::Shared) {
            let Some(token) = facts.first_use(variable.symbol) else { continue };
            let Some((life, owner)) = self.lifetime(context, task, variable.symbol) else { continue };
            let outermost = tree
                .ancestors(task)
                .take_while(|&it| Some(it) != owner)
                .filter(|&it| is_deferred(tree, self.flow, it))
                .last()
                .unwrap_or(task);
            let end = self
                .nodes
                .get(outermost)
                .filter(|_| self.ends_within(task, outermost))
                .map_or(self.deep_end(task), |node| node.end);
            if end > life && !any_in(&self.flow.handshakes, TokenRange::new(tree[task].range.start, life)) {
                let message = format!("the task may use `{}` after its lifetime has ended", tree[variable.symbol].name);
                let diagnostic = ItemDiagnostic::new(&DANGLING_TASK_VARIABLE, TokenRange::at(token), message)
                    .with_label(tree.reason(task, *variable), "the task shares it")
                    .with_label(
                        TokenRange::at(life.saturating_sub(1)),
                        "it ends here, and nothing has waited for the task",
                    )
                    .with_help("wait with `taskwait` before that, or make it `firstprivate`");
                found.push(own(diagnostic));
            }
        }
    }

    /// The token at which the variable that `task` shares ends, and the construct that owns it.
    fn lifetime(
        &self,
        context: &Context<'_>,
        task: ConstructId,
        symbol: SymbolId,
    ) -> Option<(u32, Option<ConstructId>)> {
        let (tree, declared) = (self.tree, &self.tree[symbol]);
        let Storage::Automatic(_, owner) = Storage::of(tree, context.analysis(), tree[task].parent, symbol) else {
            return None;
        };
        if let Some(copier) = owner.filter(|&owner| !tree[owner].declares(declared)) {
            return Some((tree[copier].range.end, owner));
        }
        let Home::Item { scope, .. } = declared.home else { return None };
        let is_callers = tree.language == Language::Fortran
            && declared.has(Attributes::PARAMETER)
            && !declared.has(Attributes::VALUE);
        let procedure = tree[task].procedure;
        let is_own = !is_callers && declared.selector.is_none() && tree[scope].procedure == Some(procedure);
        is_own.then_some((tree[scope].range.end.min(tree[tree[procedure].body].range.end), owner))
    }
}

/// Whether the dependences of `later` may order it after `earlier`.
fn depends_on(tree: &Tree, later: ConstructId, earlier: ConstructId) -> bool {
    // An item that is reached through a pointer or a depend object may be anything.
    let items = |id: ConstructId| {
        tree[id].clauses_of(ClauseKind::Depend).flat_map(|clause| {
            let kind = clause.keyword::<DependenceType>();
            let is_named = move |item: &ExprId| {
                kind != Some(DependenceType::Depobj)
                    && !tree.designator_path(*item).skip(1).any(|it| tree[it].ty.is_pointer())
            };
            let bases = clause.list().iter().map(move |item| {
                tree.base_variable(*item)
                    .filter(|&it| is_named(item) && (tree.language == Language::C || !tree[it].ty.is_pointer()))
            });
            bases.chain(clause.has(Keyword::OmpAllMemory).then_some(None)).map(move |base| (kind, base))
        })
    };
    items(later).take(SIBLINGS).any(|(kind, base)| {
        items(earlier).any(|(other_kind, other)| {
            let commute = kind == other_kind && matches!(kind, Some(DependenceType::In | DependenceType::Inoutset));
            !commute && base.zip(other).is_none_or(|(a, b)| a == b)
        })
    })
}
