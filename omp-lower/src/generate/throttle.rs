//! Tasks that run as plain code while the team has enough queued. `omp-runtime` holds the policy.

use omp_ast::Sharing;

use super::Generator;
use super::reduction::Combining;
use super::task::Scheduling;
use crate::block;
use crate::canonical::Leaf;
use crate::code::{Block, Scalar};

crate::signatures! {
    fn ompk_task_inlining() -> Bool;
    fn ompk_task_inline(Bool) -> Bool;
    fn ompk_task_place(Bool, Bool) -> Int;
    fn ompk_task_begin(Int) -> Int;
    fn ompk_task_end(Int);
}

/// The least placement of a task that is not deferred.
const AT_ONCE: i64 = 2;

impl<'a> Generator<'a> {
    pub(super) fn throttled_task(&mut self, leaf: &'a Leaf, is_leaf: bool, copied: bool) -> Block {
        let construct = leaf.construct;
        let mut block = Block::new();
        let scheduling = self.scheduling(&mut block, construct);

        let mut queue = Block::new();
        let placement = ompk_task_place.call([is_leaf.into(), scheduling.deferrable.clone()]);
        let placement = self.code.value(&mut queue, "placement", Scalar::Int, placement);
        let mut body = Block::new();
        let before = self.code.value(&mut body, "mode", Scalar::Int, ompk_task_begin.call([placement.clone()]));
        let environment = self.environment(&[construct], Combining::Others);
        let body = block![body, environment.around(self.scoped(leaf)), ompk_task_end.run([before])];
        let region = self.outline(construct, true, body);
        let deferrable = self.code.value(&mut queue, "deferred", Scalar::Bool, placement.below(AT_ONCE));
        queue.extend(self.spawn(construct, region, Scheduling { deferrable, ..scheduling.clone() }, None));
        if !copied {
            return block![block, queue];
        }

        let mut environment = self.environment(&[construct], Combining::Others);
        let range = self.tree[construct].range;
        for variable in self.analysis.facts.get(construct).into_iter().flat_map(|facts| &facts.variables) {
            if variable.sharing == Sharing::Firstprivate && self.needs_copy(variable.symbol, range) {
                environment.private(variable.symbol).copied = true;
            }
        }
        let inline = environment.around(self.nodes(&leaf.body));
        // A final task changes how its descendants run, so the runtime has to know of it.
        let is_inlined = (!scheduling.is_final).and(ompk_task_inline.call([is_leaf.into()]));
        block![block, is_inlined.then_else(inline, queue)]
    }

    /// A task that runs at once can use the original of a scalar that neither it nor anyone else writes meanwhile.
    fn needs_copy(&self, symbol: omp_ast::SymbolId, task: omp_ir::TokenRange) -> bool {
        let is_written =
            self.analysis.references_in(task).iter().any(|it| it.symbol == symbol && it.access.may_write());
        is_written || !self.is_steady(symbol)
    }

    /// An inlined task has no children left to wait for.
    pub(super) fn throttled_wait(&self) -> Block {
        (!ompk_task_inlining.call([])).then(self.runtime.taskwait(None))
    }
}
