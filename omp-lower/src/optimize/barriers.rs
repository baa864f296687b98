//! Barrier removal.
//!
//! A barrier orders the accesses before it against those after it, completes tasks, publishes reductions and is a
//! cancellation point (OpenMP 5.2, section 15.3). It goes only between code that has no task, call or other
//! synchronisation, and only if no thread's accesses on one side can meet another's on the other. Two loops with the
//! same static schedule give each thread the same iterations (section 11.5), so they may meet within an iteration.
//!
//! Any thread may run a `single` (section 11.1). Between two barriers, the first only holds that one thread back, so
//! the last to arrive can run it at once. That publishes a loop's reductions and uses them in one barrier.

use omp_ast::dependence::{Direction, footprint};
use omp_ast::{Access, Attributes, CanonicalLoop, ConstructId, Jump, Owner, Sharing, StmtId, StmtKind};
use omp_ir::{ClauseKind, DirectiveKind, ScheduleKind, TokenRange};

use super::{Context, Pass, each_leaf};
use crate::canonical::{Hole, Leaf, Node, Role, Schedule};

/// The most steps that run together without a barrier, which bounds the pairs to compare.
const MOST_STEPS: usize = 24;

/// One step of what every thread of a team runs.
enum Step<'a> {
    Code(Code),
    /// Code whose accesses or order are not known.
    Opaque,
    Barrier(ConstructId, &'a mut bool),
    /// A loop that every thread counts through alike.
    Loop(CanonicalLoop, Vec<Step<'a>>),
}

/// A statement with no barrier inside.
#[derive(Clone, Copy)]
struct Code {
    statement: StmtId,
    /// The worksharing loop that is all of it, if that has a static schedule.
    static_loop: Option<(ConstructId, Schedule)>,
    /// The merged region that it is the body of.
    member: Option<ConstructId>,
    is_primary: bool,
}

/// Whose steps they are.
#[derive(Clone, Copy)]
enum Threads {
    /// Those of a `parallel` construct, or of the caller's team.
    Region(Option<ConstructId>),
    /// Those of merged regions, which share every variable that the steps do not privatise themselves.
    Merged,
}

/// What comes after a sequence of steps.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Sequel {
    Barrier,
    /// The loop's next round. Its last barrier is judged with the loop as a whole.
    Round,
    Unknown,
}

pub(super) fn run(context: &mut Context<'_>, holes: &mut [Hole]) {
    for hole in &mut *holes {
        context.open_sequence(Some(hole.statement), &mut hole.nodes, Threads::Region(None));
    }
    each_leaf(holes, &mut |leaf| {
        if context.last_arrivals.contains(&leaf.construct) {
            leaf.role = Role::LastArrival;
        }
    });
}

impl Context<'_> {
    /// Treats nodes of which nothing is known before or after.
    fn open_sequence(&mut self, statement: Option<StmtId>, nodes: &mut [Node], threads: Threads) {
        let mut steps = Vec::new();
        self.flatten(statement, nodes, threads, &mut steps);
        self.remove(&mut steps, threads, false, Sequel::Unknown);
    }

    fn region(&mut self, leaf: &mut Leaf) {
        let (tree, construct) = (self.tree, leaf.construct);
        let Some(body) = tree[construct].body else { return };
        let (threads, mut steps) = (Threads::Region(Some(construct)), Vec::new());
        self.flatten(Some(body), &mut leaf.body, threads, &mut steps);
        if tree.constructs_in(body).all(|inner| tree[inner].cancelled().is_none()) {
            // The region's clauses read originals at its start and write them at its end, which a barrier may order.
            let mut variables = self.analysis.facts[construct].variables.iter();
            let is_closed = variables.all(|it| !has_original(it.sharing) || self.is_own(it.symbol));
            let sequel =
                if is_closed && self.may_end_early(construct, body) { Sequel::Barrier } else { Sequel::Unknown };
            self.remove(&mut steps, threads, is_closed, sequel);
        }
    }

    /// Whether a thread may leave the region's body while others are still in it: nothing can be using its locals.
    fn may_end_early(&self, construct: ConstructId, body: StmtId) -> bool {
        use DirectiveKind::{Target, Task, Taskloop};
        let (tree, facts) = (self.tree, &self.analysis.facts[construct]);
        let is_local = |symbol| {
            facts.variable(symbol).is_none_or(|it| it.sharing != Sharing::Shared) && tree[symbol].is_variable()
        };
        let mut references = self.analysis.references_in(tree[body].range).iter();
        !references.any(|it| it.access == Access::Address && is_local(it.symbol))
            && !tree.constructs_in(body).any(|inner| matches!(tree[inner].kind, Task | Taskloop | Target))
    }

    /// Lists the steps of `nodes`, which stand for `statement`, and treats the sequences inside those steps.
    fn flatten<'n>(
        &mut self,
        statement: Option<StmtId>,
        nodes: &'n mut [Node],
        threads: Threads,
        steps: &mut Vec<Step<'n>>,
    ) {
        let tree = self.tree;
        for node in nodes {
            match node {
                Node::Barrier { construct, unless: None, removed } => steps.push(Step::Barrier(*construct, removed)),
                Node::Barrier { .. } => steps.push(Step::Opaque),
                Node::Source(statement, holes) => self.flatten_source(*statement, holes, threads, steps),
                Node::Primary(statements) => {
                    steps.extend(statements.iter().map(|&it| self.step(Code { is_primary: true, ..Code::of(it) })));
                }
                Node::Repeat(counted, body) => {
                    let mut inner = Vec::new();
                    self.flatten(None, body, threads, &mut inner);
                    steps.push(Step::Loop((**counted).clone(), inner));
                }
                Node::Team(team) => {
                    let mut inner = Vec::new();
                    self.flatten(None, &mut team.body, Threads::Merged, &mut inner);
                    self.remove(&mut inner, Threads::Merged, true, Sequel::Barrier);
                    steps.push(Step::Opaque);
                }
                Node::Leaf(leaf) => {
                    let member = (leaf.role == Role::Member).then_some(leaf.construct);
                    let whole = if member.is_some() { tree[leaf.construct].body } else { statement };
                    let static_loop = self.static_loop(leaf);
                    steps
                        .push(whole.map_or(Step::Opaque, |it| self.step(Code { static_loop, member, ..Code::of(it) })));
                    match tree[leaf.construct].kind {
                        DirectiveKind::Parallel => self.region(leaf),
                        _ => self.open_sequence(None, &mut leaf.body, threads),
                    }
                }
            }
        }
    }

    fn flatten_source<'n>(
        &mut self,
        statement: StmtId,
        mut holes: &'n mut [Hole],
        threads: Threads,
        steps: &mut Vec<Step<'n>>,
    ) {
        let tree = self.tree;
        let range = tree[statement].range;
        let counted = omp_ast::canonical_loop(tree, statement).ok().filter(|counted| {
            !holes.is_empty() && counted.header().all(|it| self.is_invariant(it, range)) && !self.has_jump(counted.body)
        });
        match (&tree[statement].kind, counted) {
            _ if holes.is_empty() => steps.push(self.step(Code::of(statement))),
            _ if holes[0].statement == statement => self.flatten(Some(statement), &mut holes[0].nodes, threads, steps),
            (StmtKind::Block { statements, .. }, _)
                if holes.iter().all(|hole| hole.range == tree[hole.statement].range) =>
            {
                for &child in statements {
                    let inside = holes.partition_point(|hole| hole.range.start < tree[child].range.end);
                    let (own, rest) = holes.split_at_mut(inside);
                    self.flatten_source(child, own, threads, steps);
                    holes = rest;
                }
            }
            (_, Some(counted)) => {
                let mut inner = Vec::new();
                self.flatten_source(counted.body, holes, threads, &mut inner);
                steps.push(Step::Loop(counted, inner));
            }
            _ => {
                holes.iter_mut().for_each(|hole| self.open_sequence(Some(hole.statement), &mut hole.nodes, threads));
                steps.push(Step::Opaque);
            }
        }
    }

    /// Whether control can enter or leave `statement` other than at its ends.
    fn has_jump(&self, statement: StmtId) -> bool {
        let (tree, range) = (self.tree, self.tree[statement].range);
        tree.statements_in(statement).any(|inner| match &tree[inner].kind {
            StmtKind::Jump(Jump::Break(target) | Jump::Continue(target)) => !range.contains(*target),
            StmtKind::Jump(_) | StmtKind::Case(_) => true,
            StmtKind::Label(_) => inner == statement,
            _ => false,
        })
    }

    fn step<'n>(&self, code: Code) -> Step<'n> {
        use DirectiveKind::{For, Masked, Master, Section, Sections, Simd, Single};
        let tree = self.tree;
        // Only the leaves of the statement's own directive are without barriers; another inside would have its own.
        let is_plain = |(index, construct): (usize, ConstructId)| {
            let it = &tree[construct];
            let is_outermost = index == 0
                && tree.construct_of(code.statement) == Some(construct)
                && (code.member.is_none() || it.joined);
            let waits = it.has(ClauseKind::Ordered) || it.has(ClauseKind::Copyprivate);
            !waits
                && (matches!(it.kind, Section | Simd | Masked | Master)
                    || is_outermost && matches!(it.kind, For | Sections | Single))
        };
        let references = self.analysis.references_in(self.range_of(code));
        let is_hidden =
            references.iter().any(|it| tree[it.symbol].has(Attributes::THREADPRIVATE | Attributes::THREAD_LOCAL));
        let is_known = tree.constructs_in(code.statement).enumerate().all(is_plain)
            && self.originals(code).all(|symbol| self.is_own(symbol))
            && !(is_hidden || self.has_jump(code.statement));
        if is_known { Step::Code(code) } else { Step::Opaque }
    }

    fn range_of(&self, code: Code) -> TokenRange {
        code.member.map_or(self.tree[code.statement].range, |member| self.tree[member].range)
    }

    /// The variables whose originals the step's clauses read or write.
    fn originals(&self, code: Code) -> impl Iterator<Item = omp_ast::SymbolId> {
        let constructs = code.member.into_iter().chain(self.tree.constructs_in(code.statement));
        let variables = constructs.flat_map(|construct| &self.analysis.facts[construct].variables);
        variables.filter(|it| has_original(it.sharing)).map(|it| it.symbol)
    }

    fn static_loop(&self, leaf: &Leaf) -> Option<(ConstructId, Schedule)> {
        match (leaf.role, leaf.body.as_slice()) {
            (Role::Member, [Node::Leaf(inner)]) => self.static_loop(inner),
            _ if self.options.portable && !self.can_state_schedule(leaf.construct) => None,
            (Role::Worksharing(schedule), _) if schedule.kind == ScheduleKind::Static => {
                let is_auto =
                    self.tree[leaf.construct].clause(ClauseKind::Schedule).is_some_and(|it| it.has(ScheduleKind::Auto));
                (!is_auto).then_some((leaf.construct, schedule))
            }
            _ => None,
        }
    }

    /// Another compiler keeps the promise only for a plain loop whose `schedule(static)` is written out.
    fn can_state_schedule(&self, construct: ConstructId) -> bool {
        let it = &self.tree[construct];
        it.name.innermost() == DirectiveKind::For && (it.has(ClauseKind::Schedule) || !it.has(ClauseKind::Collapse))
    }

    /// Removes barriers from `steps`. They may `start` just after a barrier.
    fn remove(&mut self, steps: &mut [Step<'_>], threads: Threads, start: bool, sequel: Sequel) {
        let end = sequel == Sequel::Barrier;
        let mut before = start.then(Vec::new);
        for index in 0..steps.len() {
            let Some((step, rest)) = steps[index..].split_first_mut() else { break };
            let after: Vec<_> = rest.iter().map_while(Step::code).take(MOST_STEPS).collect();
            let reaches_barrier = rest.get(after.len()).map_or(end, |next| matches!(next, Step::Barrier(..)));
            match step {
                Step::Code(code) => before.iter_mut().for_each(|before| before.push(*code)),
                Step::Opaque => before = None,
                Step::Barrier(..) if rest.is_empty() && sequel == Sequel::Round => {}
                Step::Barrier(construct, removed) => {
                    let obstacle = match &before {
                        _ if rest.is_empty() && end => None,
                        Some(before) if before.is_empty() => None,
                        Some(before) if reaches_barrier && before.len() < MOST_STEPS && !after.is_empty() => {
                            self.conflict(before, &after, threads, None)
                        }
                        _ => Some("the code around it is not analysed".to_owned()),
                    };
                    if obstacle.is_some()
                        && let Some(single) = self.lone_single(before.as_deref(), rest, threads)
                    {
                        self.last_arrivals.insert(single);
                        self.remark(
                            Pass::RemoveBarriers,
                            *construct,
                            "barrier removed: the last thread to arrive runs the `single`",
                        );
                        (**removed, rest[0]) = (true, Step::Opaque);
                        continue;
                    }
                    **removed = obstacle.is_none();
                    before = if **removed { before } else { Some(Vec::new()) };
                    let outcome =
                        obstacle.map_or("barrier removed".to_owned(), |reason| format!("barrier kept: {reason}"));
                    self.remark(Pass::RemoveBarriers, *construct, outcome);
                }
                Step::Loop(counted, body) => {
                    let is_closed = matches!(body.last(), Some(Step::Barrier(..)));
                    let is_fresh = is_closed && before.as_ref().is_some_and(Vec::is_empty);
                    self.remove(body, threads, is_fresh, Sequel::Round);
                    if is_fresh && after.is_empty() && reaches_barrier {
                        self.open_loop(counted, body, threads);
                    }
                    // A thread may test the loop's bound, or store its variable, after the last barrier in it.
                    before = None;
                }
            }
        }
    }

    /// The `single` that is all there is until the next barrier, if the code `before` can have left no task behind.
    fn lone_single(&self, before: Option<&[Code]>, rest: &[Step<'_>], threads: Threads) -> Option<ConstructId> {
        let tree = self.tree;
        let ([Step::Code(code), Step::Barrier(..), ..], Threads::Region(Some(team))) = (rest, threads) else {
            return None;
        };
        let is_call = |(node, _): (omp_ast::ExprId, _)| match tree[node].kind {
            omp_ast::ExprKind::Call { callee, .. } => !tree.is_library_function(callee),
            _ => false,
        };
        let has_calls = before?.iter().any(|code| tree.expressions_in(code.statement).any(is_call));
        let single = tree.construct_of(code.statement).filter(|&it| tree[it].kind == DirectiveKind::Single)?;
        (!has_calls && !self.options.portable && tree[single].parent == Some(team)).then_some(single)
    }

    /// Removes the last barrier of a loop in which no step of any round conflicts with one of another.
    fn open_loop(&mut self, counted: &CanonicalLoop, body: &mut [Step<'_>], threads: Threads) {
        let Some((Step::Barrier(construct, removed), steps)) = body.split_last_mut() else { return };
        let code: Vec<_> = steps.iter().filter_map(Step::code).collect();
        // The dependence test compares two statements within one round, so no access may depend on the round.
        let is_alike = |code: &Code| !code.is_primary && !self.mentions(self.range_of(*code), counted.variable);
        let has_no_barrier = steps.iter().all(|step| matches!(step, Step::Code(_) | Step::Barrier(_, true)));
        **removed = has_no_barrier
            && code.len() < MOST_STEPS
            && code.iter().all(is_alike)
            && self.conflict(&code, &code, threads, Some(self.tree[counted.statement].range)).is_none();
        let outcome =
            if **removed { "barrier removed" } else { "barrier kept: one round of the loop may depend on another" };
        self.remark(Pass::RemoveBarriers, *construct, outcome);
    }

    fn mentions(&self, range: TokenRange, symbol: omp_ast::SymbolId) -> bool {
        self.uses(symbol).iter().any(|reference| range.contains(reference.token))
    }

    /// Why one of `before` may not run beside one of `after`, perhaps in other `rounds` of a loop.
    fn conflict(
        &self,
        before: &[Code],
        after: &[Code],
        threads: Threads,
        rounds: Option<TokenRange>,
    ) -> Option<String> {
        let pairs = before.iter().flat_map(|&first| after.iter().map(move |&second| (first, second)));
        pairs.filter(|(first, second)| !(first.is_primary && second.is_primary)).find_map(|(first, second)| {
            let passed = |from, to| self.originals(from).find(|&symbol| self.mentions(self.range_of(to), symbol));
            if let Some(symbol) = passed(first, second).or_else(|| passed(second, first)) {
                return Some(format!("`{}` passes across it", self.tree[symbol].name));
            }
            let (footprint, statements) = (footprint(self.db, self.item), [first.statement, second.statement]);
            let range = rounds.unwrap_or_else(|| self.range_of(first).cover(self.range_of(second)));
            let loops = self.matching_loops(first, second, range).unwrap_or_default();
            let found = match threads {
                Threads::Region(team) => footprint.between_threads(self.tree, team, statements, &loops),
                Threads::Merged => footprint.between_regions(self.tree, statements, &loops),
            };
            let crosses =
                |directions: &[Direction]| loops.is_empty() || directions.iter().any(|&it| it != Direction::Equal);
            match found {
                Ok(found) => found
                    .iter()
                    .find(|it| crosses(&it.directions))
                    .map(|it| format!("`{}` passes across it", self.tree[it.variables[0]].name)),
                Err(obstacle) => Some(format!("the code around it has {}", obstacle.reason)),
            }
        })
    }

    /// The loops of two steps, in pairs, if each thread gets the same iterations of both throughout `range`.
    fn matching_loops(&self, first: Code, second: Code, range: TokenRange) -> Option<Vec<[StmtId; 2]>> {
        let tree = self.tree;
        let [(left, left_schedule), (right, right_schedule)] = [first.static_loop?, second.static_loop?];
        let [left, right] =
            [left, right].map(|it| self.analysis.facts[it].nest.as_ref().filter(|nest| nest.generator.is_none()));
        let (left, right) = (&left?.loops, &right?.loops);
        // A private variable whose address is kept can change unseen. A change to a shared one is a conflict itself.
        let changes = |it: &omp_ast::Reference| {
            let is_private =
                || self.analysis.owner(tree, first.static_loop.map(|it| it.0), it.symbol) != Owner::Original;
            range.contains(it.token) && it.access.may_write()
                || it.access == Access::Address && tree.addresses_outlive_calls() && is_private()
        };
        let is_fixed = |operand| {
            tree.expressions_in(operand)
                .filter_map(|(node, _)| tree.symbol_of(node))
                .all(|symbol| !self.uses(symbol).iter().any(changes))
        };
        let same = |left: Option<_>, right: Option<_>| match (left, right) {
            (Some(left), Some(right)) => tree.same_expression(left, right) && is_fixed(left),
            _ => left == right,
        };
        let is_alike = |(left, right): (&CanonicalLoop, &CanonicalLoop)| {
            (left.test, left.subtracts) == (right.test, right.subtracts)
                && tree[left.variable].ty == tree[right.variable].ty
                && same(Some(left.first), Some(right.first))
                && same(Some(left.bound), Some(right.bound))
                && same(left.step, right.step)
        };
        let matches = left.len() == right.len()
            && same(left_schedule.chunk, right_schedule.chunk)
            && left.iter().zip(right).all(is_alike);
        matches.then(|| left.iter().zip(right).map(|(left, right)| [left.statement, right.statement]).collect())
    }
}

/// Whether a variable with this attribute has a private copy that is read from or written to its original.
fn has_original(sharing: Sharing) -> bool {
    sharing.is_private() && sharing != Sharing::Private
}

impl Code {
    fn of(statement: StmtId) -> Self {
        Self { statement, static_loop: None, member: None, is_primary: false }
    }
}

impl Step<'_> {
    fn code(&self) -> Option<Code> {
        match self {
            Self::Code(code) => Some(*code),
            _ => None,
        }
    }
}
