//! Explicit tasks and the constructs that wait for them.

use omp_ast::ConstructId;
use omp_ir::ClauseKind;

use super::Generator;
use super::depend::List;
use super::reduction::Combining;
use crate::block;
use crate::canonical::Leaf;
use crate::code::{Block, Capture, CaptureMode, Expr, RegionId, Scalar, Stmt, Variable};
use crate::runtime::{Feature, Task};

/// What a construct's clauses say about when its tasks run.
#[derive(Clone)]
pub(crate) struct Scheduling {
    pub(crate) deferrable: Expr,
    pub(crate) is_final: Expr,
    pub(crate) priority: Option<Expr>,
}

impl<'a> Generator<'a> {
    /// A `task` construct that runs `work`.
    pub(super) fn task(&mut self, construct: ConstructId, work: impl FnOnce(&mut Self) -> Block) -> Block {
        let it = &self.tree[construct];
        let mut block = Block::new();
        let mut scheduling = self.scheduling(&mut block, construct);
        let mut environment = self.environment(&[construct], Combining::Others);
        block.append(&mut environment.create);
        let work = work(self);
        let mut body = environment.around(block![self.cancellable(construct, work), self.line(construct)]);

        // The runtimes keep dependences among siblings only. Running everything in the order of creation, children
        // included, satisfies whatever would pass through a transparent task.
        if it.has(ClauseKind::Transparent) {
            scheduling.deferrable = false.into();
            block.extend(self.runtime.taskwait(None));
            body.extend(self.runtime.taskwait(None));
        }
        let event = it.expression(ClauseKind::Detach).map(|event| {
            if it.has(ClauseKind::Depend) && !self.runtime.supports(Feature::DetachedPredecessors) {
                let message = format!("the `{}` runtime cannot hold a task back for an event", self.runtime.name());
                self.refuse(self.tree[event].range, message);
            }
            let handle = self.code.variable(&mut block, "event", Scalar::Address, Expr::Null);
            let own = Expr::Source(event).address().at(Scalar::Address);
            body.insert(0, own.set(handle));
            (handle, self.code.value(&mut block, "event_address", Scalar::Address, Expr::Source(event).address()))
        });
        let region = self.outline(construct, true, body);
        if let Some((handle, _)) = event {
            let captures = &mut self.code.regions[region].captures;
            captures.retain(|capture| capture.variable != Variable::Local(handle));
            captures.insert(0, Capture { variable: Variable::Local(handle), mode: CaptureMode::Owned });
        }
        block![block, self.spawn(construct, region, scheduling, event.map(|event| event.1))]
    }

    /// `untied`, `mergeable`, `affinity`, `threadset` and `replayable` only widen the runtime's choices.
    pub(super) fn scheduling(&mut self, block: &mut Block, construct: ConstructId) -> Scheduling {
        Scheduling {
            deferrable: self.truth_clause(block, construct, ClauseKind::If).unwrap_or(true.into()),
            is_final: self.truth_clause(block, construct, ClauseKind::Final).unwrap_or(false.into()),
            priority: self.integer_clause(block, construct, ClauseKind::Priority),
        }
    }

    /// Creates a task that runs the deferred `region`, with the dependences of `construct`.
    pub(crate) fn spawn(
        &mut self,
        construct: ConstructId,
        region: RegionId,
        scheduling: Scheduling,
        event: Option<Expr>,
    ) -> Block {
        let Scheduling { mut deferrable, is_final, priority } = scheduling;
        let List { build, dependences, release, waits_for_all } = self.dependence_list(construct);
        if waits_for_all {
            deferrable = false.into();
        }
        let task = Task { region, deferrable, is_final, priority, dependences, event };
        let wait = waits_for_all.then(|| self.runtime.taskwait(None));
        block![build, wait, Stmt::Launch(region, self.runtime.task(&mut self.code, task)), release]
    }

    /// Tasks combine straight into the originals of `task_reduction`, so that clause needs no code here. Nor does
    /// `taskgraph` record anything: running its tasks afresh is a valid replay.
    pub(super) fn taskgroup(&mut self, leaf: &'a Leaf) -> Block {
        let body = self.scoped(leaf);
        self.grouped(leaf.construct, body)
    }

    /// `body` in a task group, unless `construct` has `nogroup`.
    pub(super) fn grouped(&mut self, construct: ConstructId, body: Block) -> Block {
        match self.tree[construct].clause(ClauseKind::Nogroup) {
            None => self.runtime.taskgroup(body),
            Some(clause) if clause.expression().is_none_or(|&it| self.tree.constant(it).is_some()) => body,
            Some(clause) => self.refuse(clause.range, "the condition of `nogroup` must be constant"),
        }
    }

    pub(super) fn taskwait(&mut self, construct: ConstructId) -> Block {
        let it = &self.tree[construct];
        if !it.has(ClauseKind::Depend) {
            return self.runtime.taskwait(None);
        }
        if !it.has(ClauseKind::Nowait) {
            return self.wait_for_dependences(construct);
        }
        let mut block = Block::new();
        let deferrable = self.truth_clause(&mut block, construct, ClauseKind::Nowait).unwrap_or(false.into());
        let region = self.outline(construct, true, Block::new());
        block![
            block,
            self.spawn(construct, region, Scheduling { deferrable, is_final: false.into(), priority: None }, None)
        ]
    }

    /// Waits for the tasks that the `depend` clauses of `construct` name.
    pub(crate) fn wait_for_dependences(&mut self, construct: ConstructId) -> Block {
        let List { build, dependences, release, waits_for_all } = self.dependence_list(construct);
        if waits_for_all {
            return self.runtime.taskwait(None);
        }
        block![build, dependences.map(|dependences| self.runtime.taskwait(Some(dependences))), release]
    }
}
