//! The constructs that make teams: `parallel` and `teams`.

use omp_ast::{CanonicalLoop, ConstructId, Sharing, SymbolId};
use omp_ir::{ClauseKind, Keyword, TokenRange};

use super::Generator;
use super::data::Environment;
use super::nest::Header;
use super::reduction::Combining;
use crate::block;
use crate::canonical::{Leaf, Node, Team};
use crate::code::{Block, Expr, Parcel, ParcelId, Scalar, Stmt};
use crate::runtime::{Fork, League, Query, api};

impl<'a> Generator<'a> {
    /// A `parallel` construct whose threads run `work`.
    pub(super) fn parallel(&mut self, leaf: &'a Leaf, work: impl FnOnce(&mut Self) -> Block) -> Block {
        let construct = leaf.construct;
        let copyin =
            self.parcel(construct, ClauseKind::Copyin).map(|it| (it, self.code.local("copyin", Scalar::Address)));
        let fork = self.fork(construct, self.tree[construct].range, |this| {
            let mut environment = this.environment(&[construct], Combining::Team);
            if let Some((parcel, handle)) = copyin {
                let is_other = this.runtime.query(Query::ThreadNumber).differs(0);
                environment.start.extend(is_other.then(block![Stmt::Import(parcel, handle.into())]));
            }
            let work = work(this);
            this.implicit_task(construct, environment, work)
        });
        match copyin {
            Some((parcel, handle)) => block![Stmt::Export(parcel, handle, fork)],
            None => fork,
        }
    }

    /// Starts the team that the clauses of `construct` ask for, to run the user's code in `range`.
    pub(super) fn fork(
        &mut self,
        construct: ConstructId,
        range: TokenRange,
        work: impl FnOnce(&mut Self) -> Block,
    ) -> Block {
        let mut block = Block::new();
        let active = self.truth_clause(&mut block, construct, ClauseKind::If).unwrap_or(true.into());
        let wanted = self.integer_clause(&mut block, construct, ClauseKind::NumThreads);
        let team_checks = wanted.as_ref().map(|wanted| self.team_size_clause(&mut block, construct, wanted, &active));
        let threads =
            self.code.value(&mut block, "threads", Scalar::Long, active.select(wanted.unwrap_or(0.into()), 1));
        let outer = self.arrivals.take();
        let body = block![team_checks, work(self)];
        block.extend(std::mem::replace(&mut self.arrivals, outer).map(|counter| Stmt::Let(counter, Some(0.into()))));
        let region = self.outline_range(construct, range, false, body);
        let binding = self.tree[construct].clause(ClauseKind::ProcBind).and_then(|clause| clause.keyword());
        block![block, Stmt::Launch(region, self.runtime.fork(&mut self.code, Fork { region, threads, binding }))]
    }

    /// What one thread does for a `parallel` construct.
    fn implicit_task(&mut self, construct: ConstructId, mut environment: Environment, work: Block) -> Block {
        // No thread may change an original before the others have read it.
        if self.tree[construct].has(ClauseKind::Copyin) || environment.reads_what_it_writes() {
            environment.start.extend(self.runtime.barrier(None));
        }
        // A thread that cancels may wait for the others, even those that meet no cancellation point.
        let meet = self.exits.contains_key(&construct).then(|| self.runtime.barrier(Some(Block::new())));
        let mut work = block![self.cancellable(construct, block![work, meet]), self.line(construct)];
        if self.tasks_use_copies(construct, &environment) {
            work.extend(self.runtime.barrier(self.exits.contains_key(&construct).then(Block::new)));
        }
        environment.around(work)
    }

    pub(super) fn team(&mut self, team: &'a Team) -> Block {
        let references = self.analysis.references_in(team.range).iter();
        self.written_by_team = references.filter(|it| it.access.may_write()).map(|it| it.symbol).collect();
        self.fork(team.construct, team.range, |this| this.nodes(&team.body))
    }

    /// A merged region copies in the scalars that it would have been given by value, had it stayed alone.
    pub(super) fn member(&mut self, leaf: &'a Leaf) -> Block {
        let construct = leaf.construct;
        let mut environment = self.environment(&[construct], Combining::Team);
        let variables = self.analysis.facts.get(construct).map_or(&[][..], |facts| &facts.variables);
        for variable in variables.iter().filter(|variable| variable.sharing == Sharing::Shared) {
            if self.written_by_team.contains(&variable.symbol) && self.is_steady(variable.symbol) {
                environment.private(variable.symbol).copied = true;
            }
        }
        let work = self.nodes(&leaf.body);
        block![Stmt::Block(self.implicit_task(construct, environment, work))]
    }

    /// A hoisted loop. Each thread has its own variable, and the primary thread leaves the last value in the original.
    pub(super) fn repeat(&mut self, counted: &'a CanonicalLoop, body: &'a [Node]) -> Block {
        let (mut header, mut environment) = (Header::default(), Environment::default());
        let level = self.level(counted, &[], &mut header);
        environment.private(counted.variable);
        if !self.tree[counted.variable].is_declared_in(self.tree[counted.statement].range) {
            let original = Expr::from(self.original(&mut environment, counted.variable));
            let is_primary = self.runtime.query(Query::ThreadNumber).equals(0);
            environment.end = is_primary.then(block![original.set(&level.variable)]);
        }
        let rounds = level.run(0.into(), level.count.clone(), self.nodes(body));
        block![Stmt::Block(block![header.prologue, environment.around(rounds)])]
    }

    /// Whether a task made in the region shares one of its private copies, which must then outlive the task.
    /// The region's own barrier comes too late, after the outlined body has returned.
    fn tasks_use_copies(&self, construct: ConstructId, environment: &Environment) -> bool {
        use omp_ir::DirectiveKind::{Target, Task, Taskloop};
        let is_deferred = |it: &omp_ast::Construct| match it.kind {
            Taskloop => it.has(ClauseKind::Nogroup),
            Target => it.has(ClauseKind::Nowait),
            kind => kind == Task,
        };
        let tree = self.tree;
        let statements = tree[construct].body.into_iter().flat_map(|body| tree.statements_in(body));
        let tasks = statements.filter_map(|statement| match tree[statement].kind {
            omp_ast::StmtKind::Construct(inner) if is_deferred(&tree[inner]) => self.analysis.facts.get(inner),
            _ => None,
        });
        let mut shared = tasks.flat_map(|facts| &facts.variables).filter(|it| !it.sharing.is_private());
        shared.any(|variable| environment.has(variable.symbol))
    }

    /// What each thread does for the `strict` modifier and the later values of `num_threads`.
    fn team_size_clause(&mut self, block: &mut Block, construct: ConstructId, wanted: &Expr, active: &Expr) -> Block {
        let Some(clause) = self.tree[construct].clause(ClauseKind::NumThreads) else { return Block::new() };
        let nested = match *clause.list() {
            [_, nested] => {
                let nested = self.integer(nested);
                block![api::omp_set_num_threads.run([self.code.value(block, "nested", Scalar::Long, nested)])]
            }
            [_, _, third, ..] => self.refuse(self.tree[third].range, "`num_threads` is lowered for at most two levels"),
            _ => Block::new(),
        };
        if !clause.has(Keyword::Strict) {
            return nested;
        }
        let is_short = self.runtime.query(Query::Threads).differs(wanted).and(active);
        let is_primary = self.runtime.query(Query::ThreadNumber).equals(0);
        let report = self.report(construct, "the team does not have the threads that `num_threads` asks for");
        block![is_short.and(is_primary).then(report), nested]
    }

    pub(super) fn teams(&mut self, leaf: &'a Leaf) -> Block {
        let construct = leaf.construct;
        let mut block = Block::new();
        let active = self.truth_clause(&mut block, construct, ClauseKind::If).unwrap_or(true.into());
        let most = self.integer_clause(&mut block, construct, ClauseKind::NumTeams);
        let most = most.unwrap_or_else(|| self.usual_teams(&mut block, construct));
        let lower = self.tree[construct].clause(ClauseKind::NumTeams).and_then(|it| it.value(Keyword::LowerBound));
        let least = lower.map_or(most.clone(), |&lower| self.integer(lower));
        let [least, most] = [least, most]
            .map(|bound| self.code.value(&mut block, "teams", Scalar::Long, active.clone().select(bound, 1)));
        let thread_limit = self.integer_clause(&mut block, construct, ClauseKind::ThreadLimit).unwrap_or(0.into());

        let environment = self.environment(&[construct], Combining::Others);
        let work = self.scoped(leaf);
        let work = self.with_group_variables(construct, work);
        let region = self.outline(construct, false, environment.around(work));
        let league = self.runtime.league(&mut self.code, League { region, least, most, thread_limit });
        block![block, Stmt::Launch(region, league)]
    }

    /// The variables of a construct's `copyin` or `copyprivate` clauses.
    pub(super) fn parcel(&mut self, construct: ConstructId, kind: ClauseKind) -> Option<ParcelId> {
        let symbols: Vec<SymbolId> =
            self.tree[construct].items(kind).flat_map(|it| self.tree.item_variables(it)).collect();
        (!symbols.is_empty()).then(|| self.code.parcels.alloc(Parcel { symbols }))
    }
}
