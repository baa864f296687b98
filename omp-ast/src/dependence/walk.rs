//! Walks statements in the order of execution, to make a [`Footprint`].

use omp_ir::{ClauseKind, DirectiveKind, MemoryOrder, Name, TokenRange};
use rustc_hash::{FxHashMap, FxHashSet};

use super::footprint::{Context, Footprint, Guard, GuardId, Location, Lock, Locks, Loop, Role};
use super::polynomial::{Atom, Polynomial};
use super::solver::Relation;
use super::values::Known;
use crate::{
    Access, Analysis, Attributes, BinaryOp, Branches, CanonicalLoop, ConstructId, ExprId, ExprKind, Jump, LoopControl,
    LoopTest, OpaqueKind, StmtId, StmtKind, SymbolId, Tree, canonical_loop,
};

/// A loop of at most this many tokens that synchronises is taken to be waiting for another thread.
const SPIN_TOKENS: u32 = 160;

pub(super) struct Walker<'t> {
    pub tree: &'t Tree,
    pub analysis: &'t Analysis,
    pub out: Footprint,
    pub known: Known,
    pub context: Context,
    /// The end of the statements that the current one always precedes.
    pub dominated: u32,
    pub order: u32,
    /// The lock variables that are set, each with the guard under which that happened.
    pub held: Vec<(Lock, u32, Option<GuardId>)>,
    /// What each associate name stands for, if that is simple enough.
    pub aliases: FxHashMap<SymbolId, Option<Location>>,
    /// The variable that the current `if` keeps the extreme of.
    pub extreme: Option<(ExprId, BinaryOp, u32)>,
    targets: FxHashSet<Name>,
    pub pending: Vec<(Task, Context, u32)>,
}

pub(super) enum Task {
    Statement(StmtId),
    /// A block from this index on, and the context at its start.
    Rest(StmtId, usize, Context),
    Expression(ExprId),
    /// The variable of a loop changes, or takes the value after the last.
    Advance(SymbolId, TokenRange),
    Leave(ConstructId),
}

impl Footprint {
    /// The footprint of an analysed tree.
    pub fn of(tree: &Tree, analysis: &Analysis) -> Self {
        let targets = tree.statements.values().flat_map(|statement| match &statement.kind {
            StmtKind::Jump(Jump::Goto { labels, .. }) => &labels[..],
            StmtKind::Opaque(opaque) => &opaque.branches,
            _ => &[],
        });
        let targets: FxHashSet<_> = targets.copied().collect();
        let (context, mut out, held, aliases, pending) = Default::default();
        let known = Known::new(tree, analysis, &targets, &mut out);
        let mut walker = Walker {
            tree,
            analysis,
            out,
            known,
            context,
            dominated: 0,
            order: 0,
            held,
            aliases,
            extreme: None,
            targets,
            pending,
        };
        for (id, procedure) in tree.procedures.iter() {
            let start = walker.order;
            walker.pending.push((Task::Statement(procedure.body), Context::default(), procedure.range.end));
            walker.run();
            let unreleased = walker.held.drain(..).map(|lock| lock.1);
            walker.out.handshakes.extend(unreleased);
            walker.out.procedures.insert(id, start..walker.order);
        }
        let mut footprint = walker.out;
        footprint.handshakes.sort_unstable();
        footprint.by_token = (0..footprint.uses.len()).collect();
        footprint.by_token.sort_by_key(|&index| footprint.uses[index].range.start);
        for access in footprint.uses.iter().filter(|access| access.access.may_write()) {
            let Some(symbol) = access.location.symbol else { continue };
            footprint.writes.entry(symbol).or_default().push(access.range.start);
            if access.writes() && access.location.path.is_empty() {
                footprint.repointings.entry(symbol).or_default().push(access.range.start);
            }
        }
        footprint
            .writes
            .values_mut()
            .chain(footprint.repointings.values_mut())
            .for_each(|tokens| tokens.sort_unstable());
        footprint
    }
}

impl Walker<'_> {
    fn run(&mut self) {
        while let Some((task, context, dominated)) = self.pending.pop() {
            (self.context, self.dominated) = (context, dominated);
            match task {
                Task::Statement(statement) => self.statement(statement),
                Task::Rest(block, index, entry) => self.rest(block, index, entry),
                Task::Expression(expression) => self.expression(expression, Access::Read),
                Task::Advance(variable, range) => self.touch_variable(variable, Access::Write, Role::Index, range),
                Task::Leave(construct) => self.leave(construct),
            }
        }
    }

    fn later(&mut self, task: Task) {
        self.pending.push((task, self.context, self.dominated));
    }

    /// Schedules code that does not always run before what follows it.
    pub fn branch(&mut self, statement: StmtId, context: Context) {
        self.pending.push((Task::Statement(statement), context, self.tree[statement].range.end));
    }

    fn statement(&mut self, id: StmtId) {
        let tree = self.tree;
        match &tree[id].kind {
            StmtKind::Block { .. } => self.rest(id, 0, self.context),
            StmtKind::If(branches) => _ = self.branches(id, branches),
            StmtKind::For { .. } | StmtKind::Do { .. } | StmtKind::While { .. } => self.repeat(id),
            StmtKind::Concurrent { controls, mask, body, .. } => {
                controls.iter().for_each(|control| self.enter_control(control, tree[id].range));
                mask.iter().for_each(|&mask| self.expression(mask, Access::Read));
                let context = mask.map_or(self.context, |mask| self.guarded(self.context, mask, true, None));
                self.branch(*body, context);
            }
            StmtKind::Construct(construct) => self.enter(*construct),
            StmtKind::Declaration(declaration) => {
                declaration.operands.iter().for_each(|&(operand, access)| self.expression(operand, access));
                for entity in declaration.entities.iter().filter(|it| tree[it.symbol].is_variable()) {
                    if let Some(value) = entity.initializer.filter(|_| !tree[entity.symbol].has(Attributes::STATIC)) {
                        self.expression(value, Access::Read);
                        let role = if tree.constant(value).is_some() { Role::Constant } else { Role::Plain };
                        self.touch_variable(entity.symbol, Access::Write, role, entity.range);
                        self.define(entity.symbol, value, tree[value].range.end);
                    }
                }
            }
            StmtKind::Associate { names, body } => {
                names.iter().for_each(|&name| self.associate(name));
                self.later(Task::Statement(*body));
            }
            kind => {
                let mut operands = tree.expressions_of(id);
                if matches!(kind, StmtKind::Opaque(it) if matches!(it.kind, OpaqueKind::Allocate | OpaqueKind::Deallocate))
                {
                    // Neither uses the value that was there.
                    operands.iter_mut().filter(|it| it.1 == Access::Update).for_each(|it| it.1 = Access::Write);
                }
                operands.iter().for_each(|&(operand, access)| self.expression(operand, access));
                if let StmtKind::Select { arms, .. } = kind {
                    arms.iter().filter_map(|arm| arm.name).for_each(|name| self.associate(name));
                }
                let Some(&(selector, _)) = operands.first() else { return };
                for child in tree.children(id).into_iter().rev() {
                    let context = self.selected(selector, child, matches!(kind, StmtKind::Where(_)));
                    self.branch(child, context);
                }
            }
        }
    }

    fn rest(&mut self, block: StmtId, index: usize, entry: Context) {
        let tree = self.tree;
        let StmtKind::Block { statements, .. } = &tree[block].kind else { return };
        let Some(&statement) = statements.get(index) else { return };
        let slot = self.pending.len();
        self.later(Task::Rest(block, index + 1, entry));
        match &tree[statement].kind {
            StmtKind::Label(label) if !self.targets.contains(label) => {}
            StmtKind::Label(_) => self.pending[slot].1 = entry,
            StmtKind::Case(_) => {
                // Each case is a selection of its own.
                let guard = entry.guard.map(|guard| self.reselect(guard, tree[statement].range));
                self.pending[slot].1 = Context { guard, ..entry };
            }
            // After `if (c) continue;` the rest of the block runs only if `c` fails.
            StmtKind::If(branches) => self.pending[slot].1 = self.branches(statement, branches),
            _ => self.later(Task::Statement(statement)),
        }
    }

    /// Schedules the arms, and returns the context of the code after them.
    fn branches(&mut self, id: StmtId, branches: &Branches) -> Context {
        let (tree, outside) = (self.tree, self.context);
        self.extreme = self.kept_extreme(branches).map(|(variable, operator)| (variable, operator, tree[id].range.end));
        let (mut arms, mut after, mut all_leave) = (Vec::new(), outside, true);
        for &(condition, body) in &branches.arms {
            self.expression(condition, Access::Read);
            let taken = self.guarded(self.context, condition, true, Some(body));
            arms.push((body, taken));
            self.context = self.guarded(self.context, condition, false, None);
            self.context.guard.into_iter().for_each(|failed| self.out.guards[failed].opposite = taken.guard);
            all_leave &= self.last_statement(body).is_some_and(|it| matches!(tree[it].kind, StmtKind::Jump(_)))
                && !self.is_fatal(body);
            after = if all_leave { self.context } else { after };
        }
        if let Some(otherwise) = branches.otherwise {
            let is_fatal = self.is_fatal(otherwise);
            let guard = Guard { parent: self.context.guard, range: tree.head(id), is_fatal, ..Guard::default() };
            arms.push((otherwise, Context { guard: Some(self.out.guards.alloc(guard)), ..self.context }));
        }
        arms.into_iter().rev().for_each(|(body, context)| self.branch(body, context));
        after
    }

    /// `if (e > x) x = e`
    fn kept_extreme(&self, branches: &Branches) -> Option<(ExprId, BinaryOp)> {
        let tree = self.tree;
        let ([(condition, body)], None) = (&branches.arms[..], branches.otherwise) else { return None };
        let only = self.last_statement(*body).filter(|_| tree.children(*body).len() <= 1)?;
        let StmtKind::Expression(assignment) = tree[only].kind else { return None };
        let ExprKind::Assign { operator: None, target, value } = tree[assignment].kind else { return None };
        Some((target, super::uses::extreme(tree, *condition, value, target)?))
    }

    fn last_statement(&self, mut statement: StmtId) -> Option<StmtId> {
        while let StmtKind::Block { statements, .. } = &self.tree[statement].kind {
            statement = *statements.last()?;
        }
        Some(statement)
    }

    /// Whether `body` ends by ending the program.
    pub fn is_fatal(&self, body: StmtId) -> bool {
        let tree = self.tree;
        let says_so =
            |name: Name| ["abort", "fatal", "endrun", "stop", "bye"].iter().any(|it| name.to_str().contains(it));
        self.last_statement(body).is_some_and(|last| match tree[last].kind {
            StmtKind::Jump(Jump::Stop(_)) => true,
            StmtKind::Expression(call) => match tree[call].kind {
                ExprKind::Call { callee, .. } => tree.symbol_of(callee).is_some_and(|it| {
                    tree[it].has(Attributes::NO_RETURN)
                        || tree[it].name == "exit"
                        || says_so(tree[it].name) && !tree[it].name.to_str().contains("time")
                }),
                _ => false,
            },
            _ => false,
        })
    }

    fn repeat(&mut self, id: StmtId) {
        let tree = self.tree;
        let range = tree[id].range;
        let (init, test, increment, body) = match tree[id].kind {
            StmtKind::For { init, test, increment, body } => (init, test, increment, body),
            StmtKind::While { test, body, .. } => (None, test, None, body),
            StmtKind::Do { body, .. } => (None, None, None, body),
            _ => return,
        };
        // Fortran forbids changing the variable, even in a procedure that it is passed to.
        let is_kept =
            |it: &CanonicalLoop| it.test == LoopTest::Through || !self.out.is_set_in(it.variable, tree[body].range);
        if let Some(counted) = canonical_loop(tree, id).ok().filter(is_kept) {
            counted.header().for_each(|part| self.expression(part, Access::Read));
            let head = self.index_range(id, counted.variable);
            self.touch_variable(counted.variable, Access::Write, Role::Index, head);
            self.later(Task::Advance(counted.variable, head));
            self.enter_loop(&counted, range);
        } else {
            if let StmtKind::Do { .. } = tree[id].kind {
                tree.expressions_of(id).into_iter().for_each(|(part, access)| self.expression(part, access));
            }
            init.into_iter().for_each(|init| self.statement(init));
            if matches!(tree[id].kind, StmtKind::While { .. } | StmtKind::For { increment: None, .. })
                && self.is_spin(id)
            {
                self.out.handshakes.push(range.start);
            }
            let repeated = Loop { range, parent: self.context.within, variable: None, slack: None, stride: Some(1) };
            self.context.within = Some(self.out.loops.alloc(repeated));
            self.dominated = range.start;
            test.into_iter().for_each(|test| self.expression(test, Access::Read));
            increment.into_iter().for_each(|increment| self.later(Task::Expression(increment)));
            if let Some(test) = test.filter(|_| !matches!(tree[id].kind, StmtKind::While { tests_first: false, .. })) {
                self.context = self.guarded(self.context, test, true, None);
            }
        }
        self.out.loop_of.extend(self.context.within.map(|within| (id, within)));
        self.branch(body, self.context);
    }

    /// The token of the loop's header that names its variable.
    fn index_range(&self, statement: StmtId, variable: SymbolId) -> TokenRange {
        let head = self.tree.head(statement);
        let reference = self.analysis.references_in(head).iter().find(|it| it.symbol == variable);
        reference.map_or(head, |reference| TokenRange::at(reference.token))
    }

    fn is_spin(&self, statement: StmtId) -> bool {
        let (tree, range) = (self.tree, self.tree[statement].range);
        let mut names = self.analysis.references_in(range).iter().map(|reference| &tree[reference.symbol]);
        range.end - range.start <= SPIN_TOKENS
            && (tree.constructs_in(statement).any(|it| {
                matches!(tree[it].kind, DirectiveKind::Flush | DirectiveKind::Atomic | DirectiveKind::Critical)
            }) || names.any(|it| {
                it.ty.is_volatile()
                    || super::uses::lock_operation(it.name).is_some()
                    || it.name.to_str().contains("atomic")
            }))
    }

    pub fn enter_control(&mut self, control: &LoopControl, range: TokenRange) {
        let Some(variable) = self.tree.symbol_of(control.variable) else { return };
        let (first, last) = (self.polynomial(control.first), self.polynomial(control.last));
        let step = control.step.map_or(Some(1), |step| self.polynomial(step).as_constant());
        let index = self.counter(range, &first, Some(&last), step);
        self.count_with(variable, index, range);
    }

    fn enter_loop(&mut self, counted: &CanonicalLoop, range: TokenRange) {
        let (first, bound) = (self.polynomial(counted.first), self.polynomial(counted.bound));
        let last = match counted.test {
            LoopTest::Less => bound.minus(&1.into()),
            LoopTest::Greater => bound.plus(&1.into()),
            _ => Some(bound),
        };
        // C tests its bound anew in each iteration.
        let changes = |it: ExprId| {
            self.analysis
                .references_in(self.tree[it].range)
                .iter()
                .any(|it| self.out.is_set_in(it.symbol, self.tree[counted.body].range))
        };
        let is_steady = counted.test == LoopTest::Through || !counted.header().skip(1).any(changes);
        let step = counted.step.map_or(Some(1), |step| self.polynomial(step).as_constant());
        let step = step.and_then(|step| if counted.subtracts { step.checked_neg() } else { Some(step) });
        let index = self.counter(range, &first, last.as_ref().filter(|_| is_steady), step.filter(|_| is_steady));
        self.count_with(counted.variable, index, self.tree[counted.body].range);
    }

    /// Enters the loop that was added last.
    fn count_with(&mut self, variable: SymbolId, index: Option<Polynomial>, body: TokenRange) {
        if let Some((id, counted)) = self.out.loops.iter_mut().next_back() {
            (self.context.within, counted.variable) = (Some(id), Some(variable));
        }
        self.known.bind_index(variable, index, body);
    }

    /// Adds a loop from `first` to `last`, and returns the value of its variable.
    pub fn counter(
        &mut self,
        range: TokenRange,
        first: &Polynomial,
        last: Option<&Polynomial>,
        step: Option<i64>,
    ) -> Option<Polynomial> {
        let step = step.filter(|&step| step != 0 && step != i64::MIN);
        let slack =
            last.zip(step).and_then(|(last, step)| if step > 0 { last.minus(first) } else { first.minus(last) });
        let id = self.out.loops.alloc(Loop {
            range,
            parent: self.context.within,
            variable: None,
            slack,
            stride: step.map(i64::abs),
        });
        first.plus(&Polynomial::from(Atom::Counter(id)).times(&step.unwrap_or(1).into())?)
    }

    fn enter(&mut self, id: ConstructId) {
        let (tree, construct) = (self.tree, &self.tree[id]);
        self.clauses_on_entry(id);
        if construct.expression(ClauseKind::If).is_some_and(|condition| self.is_false(condition)) {
            self.out.serialized.insert(id);
        }
        self.out.constructs.insert(id, (self.context, self.order..self.order));
        let acquires =
            matches!(construct.memory_order(), Some(MemoryOrder::SeqCst | MemoryOrder::AcqRel | MemoryOrder::Acquire));
        let reads = self.analysis.facts[id].atomic.as_ref().is_some_and(|atomic| atomic.capture.is_some());
        let orders_iterations = construct.has(ClauseKind::Doacross) || construct.kind == DirectiveKind::TaskIteration;
        if acquires && reads || orders_iterations || construct.has(ClauseKind::Detach) {
            self.out.handshakes.push(construct.range.start);
        }
        self.later(Task::Leave(id));
        let mut context = Context { construct: Some(id), ..self.context };
        if matches!(construct.kind, DirectiveKind::Master | DirectiveKind::Masked) {
            let filter =
                construct.expression(ClauseKind::Filter).map(|filter| self.polynomial(filter)).unwrap_or_default();
            let thread = self.thread(DirectiveKind::Parallel, construct.directive).minus(&filter);
            let conditions = thread.into_iter().map(|difference| (difference, Relation::Zero)).collect();
            let guard = Guard { parent: context.guard, range: construct.directive, conditions, ..Guard::default() };
            context.guard = Some(self.out.guards.alloc(guard));
        }
        // The alternatives of a metadirective exclude each other, so the preferred one stands for all.
        if let Some(body) = construct.statements().next() {
            self.pending.push((Task::Statement(body), context, tree[body].range.end));
        }
    }

    fn leave(&mut self, id: ConstructId) {
        self.out.constructs[id].1.end = self.order;
        self.clauses_on_exit(id);
    }

    /// What excludes other threads from the current code.
    pub fn locks(&self) -> Locks {
        let tree = self.tree;
        let around = self.context.construct.into_iter().flat_map(|it| tree.ancestors(it)).map(|it| &tree[it]);
        let constructs = around.filter_map(|construct| {
            let lock = match construct.kind {
                DirectiveKind::Critical => {
                    Lock::Critical(construct.arguments.first().and_then(|&it| tree.word_of(it)).unwrap_or_default())
                }
                DirectiveKind::Ordered => Lock::Ordered,
                _ => return None,
            };
            Some((lock, construct.directive.start))
        });
        constructs.chain(self.held.iter().rev().take(4).map(|held| (held.0, held.1))).collect()
    }
}
