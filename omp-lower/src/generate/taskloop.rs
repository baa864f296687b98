//! `taskloop`: a loop that creates one ordinary task for each chunk.

use omp_ast::{ConstructId, Sharing, StmtKind};
use omp_ir::{ClauseKind, DirectiveKind, Keyword};

use super::Generator;
use super::chunks::{Range, Space};
use super::data::Environment;
use super::reduction::Combining;
use crate::block;
use crate::canonical::Leaf;
use crate::code::{Block, Expr, LocalId, Private, Scalar, Stmt};
use crate::runtime::Query;

impl<'a> Generator<'a> {
    pub(super) fn taskloop(&mut self, leaf: &'a Leaf, space: &Space<'a>, range: &Range) -> Block {
        let construct = leaf.construct;
        let mut block = Block::new();
        let mut scheduling = self.scheduling(&mut block, construct);
        // Tasks that run at once and in order, after all their earlier siblings, satisfy any dependence.
        if self.has_iteration_dependences(construct) || self.tree[construct].has(ClauseKind::Transparent) {
            scheduling.deferrable = false.into();
            block.extend(self.runtime.taskwait(None));
        }
        let index = self.code.declare(&mut block, "task", Scalar::Long);
        let mut each = Block::new();
        let (tasks, chunk) = self.task_chunks(construct, range, index, &mut block, &mut each);

        let mut environment = self.loop_environment(leaf, space, Combining::Others);
        block.append(&mut environment.create);
        let snapshots = self.snapshots(construct, &mut environment);
        let body = self.run_share(leaf, space, chunk.into(), environment);
        let region = self.outline(construct, true, body);
        let spawn = self.spawn(construct, region, scheduling, None);
        let tasks = block![Stmt::count(index, tasks, block![each, spawn])];
        let tasks = if snapshots.is_empty() { tasks } else { block![Stmt::Privatize(snapshots, tasks)] };
        block![block, self.grouped(construct, tasks)]
    }

    /// The number of tasks, and the chunk of task `index`, which `each` computes.
    fn task_chunks(
        &mut self,
        construct: ConstructId,
        range: &Range,
        index: LocalId,
        block: &mut Block,
        each: &mut Block,
    ) -> (Expr, Range) {
        let is_strict = self.tree[construct].clause(ClauseKind::Grainsize).is_some_and(|it| it.has(Keyword::Strict));
        let tasks = match self.integer_clause(block, construct, ClauseKind::Grainsize) {
            Some(grain) if is_strict => {
                let tasks = self.code.value(block, "tasks", Scalar::Long, (range.length() + &grain - 1) / &grain);
                let low = self.code.value(each, "low", Scalar::Long, &range.low + &grain * index);
                let high = self.code.value(each, "high", Scalar::Long, (&low + grain).min(&range.high));
                return (tasks, Range { low, high });
            }
            Some(grain) => range.length() / grain.max(1),
            None => self
                .integer_clause(block, construct, ClauseKind::NumTasks)
                .unwrap_or_else(|| self.code.value(block, "threads", Scalar::Long, self.runtime.query(Query::Threads))),
        };
        let tasks = self.code.value(block, "tasks", Scalar::Long, tasks.max(1).min(range.length()));
        let chunk = self.balanced(each, range, &tasks.clone().max(1), &index.into());
        (tasks, chunk)
    }

    /// A variable that is both `firstprivate` and `lastprivate` may be written back while tasks are still being
    /// created. So the tasks copy a snapshot, and reach the original through an alias made outside them.
    fn snapshots(&self, construct: ConstructId, environment: &mut Environment) -> Vec<Private> {
        let variables = self.analysis.facts.get(construct).map_or(&[][..], |facts| &facts.variables);
        let mut snapshots = Vec::new();
        for variable in variables.iter().filter(|variable| variable.sharing == Sharing::Firstprivate) {
            if environment.written.contains(&variable.symbol) {
                let private = environment.private(variable.symbol);
                private.copied = true;
                snapshots.push(Private { original: private.original.take(), storage: None, ..private.clone() });
            }
        }
        snapshots
    }

    fn has_iteration_dependences(&self, construct: ConstructId) -> bool {
        let tree = self.tree;
        let mut statements = tree[construct].body.into_iter().flat_map(|body| tree.statements_in(body));
        statements.any(|statement| {
            matches!(tree[statement].kind, StmtKind::Construct(inner)
                if tree[inner].kind == DirectiveKind::TaskIteration && tree[inner].has(ClauseKind::Depend))
        })
    }
}
