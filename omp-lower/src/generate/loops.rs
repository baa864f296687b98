//! The constructs that divide a loop's iterations, alone or composed: `distribute`, `for`, `sections` and `simd`.

use omp_ast::{ConstructId, ExprId, Rule, Sharing, Variable};
use omp_ir::{ClauseKind, DirectiveKind, ScheduleKind};

use super::Generator;
use super::chunks::{Range, Share, Space, Work};
use super::data::Environment;
use super::nest::{Core, Header, Nest};
use super::reduction::Combining;
use crate::block;
use crate::canonical::{Leaf, Node, Role, Schedule};
use crate::code::{Block, Expr, Scalar, Stmt};
use crate::runtime::{Dispatch, Query};

impl<'a> Generator<'a> {
    /// The outermost leaf of a loop construct, which evaluates the bounds for all its leaves.
    pub(super) fn loop_construct(&mut self, leaf: &'a Leaf) -> Block {
        let construct = &self.tree[leaf.construct];
        let mut header = Header::default();
        let nest = match leaf.role {
            Role::Sections => {
                let level = self.counter("section", 1.into(), (leaf.body.len() as i64).into());
                Some(Nest { core: Core::Cases(level.variable.clone(), &leaf.body), levels: vec![level] })
            }
            _ => self.nest(leaf, &mut header),
        };
        let depth = construct.expression(ClauseKind::Collapse).and_then(|it| self.tree.constant(it)).unwrap_or(1);
        let reported = self.diagnostics.len();
        let Some(mut space) = nest.and_then(|nest| self.space(nest, usize::try_from(depth).ok()?, header)) else {
            let is_new = reported == self.diagnostics.len();
            return if is_new {
                self.refuse(construct.directive, "its loop nest is not deep enough")
            } else {
                Block::new()
            };
        };
        if let Some(innermost) = self.tree.leaves(leaf.construct).last() {
            self.prepare_simd(innermost, &mut space);
        }
        let prologue = std::mem::take(&mut space.header.prologue);
        let watches = self.watches.len();
        let code = self.divide(leaf, &space, space.all());
        self.watches.truncate(watches);
        block![prologue, code]
    }

    /// Has `leaf` run the iterations in `range`.
    pub(super) fn divide(&mut self, leaf: &'a Leaf, space: &Space<'a>, range: Range) -> Block {
        match leaf.role {
            Role::Worksharing(schedule) => self.worksharing(leaf, space, &range, schedule),
            Role::Sections => {
                let schedule = Schedule { kind: ScheduleKind::Dynamic, ..Schedule::STATIC };
                self.worksharing(leaf, space, &range, schedule)
            }
            Role::Distribute(_) if self.can_use_threads(leaf.construct) => self.teams_loop(leaf, space, &range),
            Role::Distribute(chunk) => {
                let mut environment = self.loop_environment(leaf, space, Combining::Others);
                let chunk = self.chunk_size(&mut environment, chunk);
                let [team, teams] = [Query::TeamNumber, Query::Teams].map(|query| self.runtime.query(query));
                let share = self.static_share(&range, chunk, team, teams);
                self.run_share(leaf, space, share, environment)
            }
            Role::Simd if self.has_scan(leaf.construct) => self.sequential_scan(leaf, space),
            Role::Simd => {
                let mut environment = self.loop_environment(leaf, space, Combining::Alone);
                // With no iterations the loops' own variables get their first values, and the others have none to give.
                let is_other = |it: &mut Stmt| matches!(it, Stmt::Copy(_, Expr::Symbol(from)) if !space.header.variables.contains(from));
                let others = environment.last.extract_if(.., is_other).collect();
                environment.last.extend(Expr::from(0).below(&space.count).then(others));
                self.run_share(leaf, space, range.into(), environment)
            }
            _ => match (self.tree[leaf.construct].kind, self.inner_leaf(leaf)) {
                (DirectiveKind::Taskloop, _) => self.taskloop(leaf, space, &range),
                (DirectiveKind::Parallel, Some(inner)) => self.parallel(leaf, |this| this.divide(inner, space, range)),
                _ => self.refuse(self.tree[leaf.construct].directive, "this composite construct cannot be lowered"),
            },
        }
    }

    /// Whether `construct` is a `loop` whose iterations each team may spread over threads. They may run in any order,
    /// but those of one team would otherwise have the team's private variables to themselves.
    fn can_use_threads(&self, construct: ConstructId) -> bool {
        let (tree, it) = (self.tree, &self.tree[construct]);
        let (Some(body), Some(teams)) =
            (it.body, it.parent.filter(|&parent| tree[parent].kind == DirectiveKind::Teams))
        else {
            return false;
        };
        let is_scratch = |reference: &omp_ast::Reference| {
            let is_teams =
                |variable: Variable| variable.sharing != Sharing::Shared && variable.rule != Rule::SequentialIndex;
            let [inner, outer] = [construct, teams].map(|it| self.analysis.facts[it].variable(reference.symbol));
            reference.access.may_write()
                && inner.is_some_and(|it| it.sharing == Sharing::Inherited)
                && outer.is_none_or(is_teams)
        };
        it.kind == DirectiveKind::Loop
            && tree.constructs_in(body).all(|inner| tree[inner].kind != DirectiveKind::Parallel)
            && !self.analysis.references_in(tree[body].range).iter().any(is_scratch)
    }

    fn teams_loop(&mut self, leaf: &'a Leaf, space: &Space<'a>, range: &Range) -> Block {
        let (construct, mut block) = (leaf.construct, Block::new());
        let [team, teams] = [Query::TeamNumber, Query::Teams]
            .map(|query| self.code.value(&mut block, "team", Scalar::Long, self.runtime.query(query)));
        let range = self.balanced(&mut block, range, &teams, &team);
        let fork = self.fork(construct, self.tree[construct].range, |this| {
            let mut environment = this.loop_environment(leaf, space, Combining::Others);
            let around =
                this.tree[construct].parent.into_iter().flat_map(|teams| &this.analysis.facts[teams].variables);
            around
                .filter(|it| it.rule == Rule::SequentialIndex)
                .for_each(|it| environment.private(it.symbol).copied = true);
            let share = this.thread_share(&range, None);
            this.run_share(leaf, space, share, environment)
        });
        block![block, fork]
    }

    /// The next leaf of the same directive.
    fn inner_leaf(&self, leaf: &'a Leaf) -> Option<&'a Leaf> {
        match leaf.body.first()? {
            Node::Leaf(inner) if self.tree[inner.construct].joined => Some(inner),
            _ => None,
        }
    }

    /// `leaf`, and the `simd` leaf inside it, which runs on the same thread and so needs no copies of its own.
    pub(super) fn acting_leaves(&self, leaf: &'a Leaf) -> Vec<ConstructId> {
        let simd = self.inner_leaf(leaf).filter(|inner| inner.role == Role::Simd);
        [leaf].into_iter().chain(simd).map(|it| it.construct).collect()
    }

    /// The leaf to which `leaf` hands each of its chunks, if it does not run them itself.
    fn delegate(&self, leaf: &'a Leaf) -> Option<&'a Leaf> {
        self.inner_leaf(leaf).filter(|inner| inner.role != Role::Simd)
    }

    pub(super) fn loop_environment(&mut self, leaf: &'a Leaf, space: &Space<'a>, combining: Combining) -> Environment {
        let mut environment = self.environment(&self.acting_leaves(leaf), combining);
        if self.delegate(leaf).is_none() {
            space.header.variables.iter().for_each(|&variable| _ = environment.private(variable));
            if space.header.variables.iter().any(|variable| environment.written.contains(variable)) {
                environment.last.splice(0..0, space.header.finals.clone());
            }
        }
        environment
    }

    fn chunk_size(&mut self, environment: &mut Environment, chunk: Option<ExprId>) -> Option<Expr> {
        let size = self.integer(chunk?);
        Some(self.code.value(&mut environment.enter, "chunk_size", Scalar::Long, size))
    }

    fn worksharing(&mut self, leaf: &'a Leaf, space: &Space<'a>, range: &Range, schedule: Schedule) -> Block {
        let construct = leaf.construct;
        if self.has_scan(construct) {
            return self.shared_scan(leaf, space);
        }
        let mut environment = self.loop_environment(leaf, space, Combining::Team);
        let chunk = self.chunk_size(&mut environment, schedule.chunk);
        if self.races_on_entry(construct, &environment, schedule.chunk) {
            environment.start.extend(self.barrier(construct));
        }
        let ordered = self.tree[construct].clause(ClauseKind::Ordered);
        let share = if schedule.kind == ScheduleKind::Static && ordered.is_none() {
            self.thread_share(range, chunk)
        } else {
            let doacross = self.enter_doacross(construct, space);
            // Copying out and walking a ragged nest both take a thread's last chunk to be its latest.
            let monotonic = schedule.monotonic
                || !environment
                    .written
                    .iter()
                    .all(|&it| self.tree[construct].reductions.iter().any(|r| r.symbol == it))
                || !self.is_rectangular(space.collapsed());
            let mut first = Block::new();
            let [low, high] = ["low", "high"].map(|name| self.code.variable(&mut first, name, Scalar::Long, 0));
            let more = self.code.declare(&mut first, "more", Scalar::Bool);
            let (kind, count, ordered) = (schedule.kind, range.length(), ordered.is_some() && doacross.is_none());
            let stealing = schedule.stealing && !monotonic;
            let cancellable = self.exits.contains_key(&construct);
            let dispatch =
                Dispatch { kind, chunk, monotonic, stealing, ordered, cancellable, doacross, count, low, high, more };
            let mut steps = self.runtime.dispatch(&mut self.code, &dispatch);
            steps.first.splice(0..0, first);
            Share { range: Range { low: &range.low + low, high: &range.low + high }, more: Some(more.into()), steps }
        };
        self.run_share(leaf, space, share, environment)
    }

    /// The calling thread's share under a static schedule.
    pub(super) fn thread_share(&mut self, range: &Range, chunk: Option<Expr>) -> Share {
        let [thread, threads] = [Query::ThreadNumber, Query::Threads].map(|query| self.runtime.query(query));
        self.static_share(range, chunk, thread, threads)
    }

    /// Whether a quick thread could write an original that a slow one has yet to read.
    pub(super) fn races_on_entry(
        &self,
        construct: ConstructId,
        environment: &Environment,
        chunk: Option<ExprId>,
    ) -> bool {
        let nest = self.analysis.facts.get(construct).and_then(|facts| facts.nest.as_ref());
        let loops = nest.map_or(&[][..], |nest| &nest.loops);
        let operands = loops.iter().flat_map(|it| [Some(it.first), Some(it.bound), it.step]).chain([chunk]).flatten();
        environment.written.iter().any(|symbol| {
            environment.read.contains(symbol) || operands.clone().any(|operand| self.tree.mentions(operand, *symbol))
        })
    }

    /// Runs a share in `environment`, and copies out if it held the last iteration.
    pub(super) fn run_share(
        &mut self,
        leaf: &'a Leaf,
        space: &Space<'a>,
        mut share: Share,
        mut environment: Environment,
    ) -> Block {
        let mut start = std::mem::take(&mut share.steps.first);
        let mut is_last = self.holds_last(space, &share.range);
        if share.more.is_some() && !environment.last.is_empty() {
            let flag = Expr::from(self.code.variable(&mut start, "last", Scalar::Bool, false));
            share.steps.next.insert(0, flag.clone().set(is_last));
            is_last = flag;
        }
        let work = match self.delegate(leaf) {
            Some(inner) => {
                let mut chunk = Block::new();
                let Range { low, high } = share.range.clone();
                let [low, high] = [low, high].map(|end| self.code.value(&mut chunk, "part", Scalar::Long, end));
                let divided = self.divide(inner, space, Range { low, high });
                Self::each_chunk(&share, block![chunk, divided])
            }
            None => {
                let before = std::mem::take(&mut environment.each);
                self.iterate(space, &share, Work { iteration: environment.iteration, before, body: None })
            }
        };
        let work = block![work, self.line(leaf.construct), is_last.then(std::mem::take(&mut environment.last))];
        environment.around(block![start, self.cancellable(leaf.construct, work), share.steps.finish])
    }

    /// Whether `range` ends with the sequentially last iteration. All of a loop does, even one with no iterations.
    pub(super) fn holds_last(&self, space: &Space<'a>, range: &Range) -> Expr {
        if range.low == 0.into() && range.high == space.count {
            return true.into();
        }
        range.high.clone().equals(&space.count).and(range.low.clone().below(&range.high))
    }

    pub(super) fn ordered(&mut self, leaf: &'a Leaf) -> Block {
        let it = &self.tree[leaf.construct];
        if it.has(ClauseKind::Doacross) {
            return self.doacross(leaf.construct);
        }
        let body = self.scoped(leaf);
        // The lanes of a SIMD loop that holds an ordered region run one after another anyway.
        if it.has(ClauseKind::Simd) && !it.has(ClauseKind::Threads) {
            return block![Stmt::Block(body)];
        }
        self.runtime.ordered(body)
    }
}
