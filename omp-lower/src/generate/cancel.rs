//! Cancellation, and the barriers that observe it.

use omp_ast::ConstructId;
use omp_ir::{ClauseKind, DirectiveKind};

use super::Generator;
use crate::block;
use crate::code::{Block, Expr, Stmt};
use crate::runtime::Cancellable;

impl Generator<'_> {
    /// Gives an exit to each construct that a `cancel` or `cancellation point` can leave.
    pub(super) fn label_cancelled_constructs(&mut self) {
        for (construct, _) in self.tree.constructs.iter() {
            if let Some((_, target)) = self.cancel_target(construct) {
                self.exits.entry(target).or_insert_with(|| self.code.label("cancelled"));
            }
        }
    }

    /// What `construct` cancels, and the construct that it then leaves.
    fn cancel_target(&self, construct: ConstructId) -> Option<(Cancellable, ConstructId)> {
        use DirectiveKind::{For, Parallel, Sections, Task, Taskgroup, Taskloop};
        let (cancellable, left): (_, &[_]) = match self.tree[construct].cancelled()? {
            Parallel => (Cancellable::Parallel, &[Parallel]),
            For => (Cancellable::Loop, &[For]),
            Sections => (Cancellable::Sections, &[Sections]),
            Taskgroup => (Cancellable::Taskgroup, &[Task, Taskloop]),
            _ => return None,
        };
        Some((cancellable, self.tree.ancestors(construct).find(|&outer| left.contains(&self.tree[outer].kind))?))
    }

    /// `body`, which cancelling `construct` ends.
    pub(super) fn cancellable(&self, construct: ConstructId, body: Block) -> Block {
        match self.exits.get(&construct) {
            Some(&exit) => block![Stmt::Labeled(exit, body)],
            None => body,
        }
    }

    pub(super) fn cancel(&mut self, construct: ConstructId) -> Block {
        let Some((cancellable, target)) = self.cancel_target(construct) else {
            return self.refuse(self.tree[construct].directive, "the construct to cancel must enclose this directive");
        };
        let mut block = Block::new();
        let activate = match self.tree[construct].kind {
            DirectiveKind::Cancel => self.truth_clause(&mut block, construct, ClauseKind::If).unwrap_or(true.into()),
            _ => Expr::Bool(false),
        };
        block![block, self.runtime.cancel(cancellable, activate, block![Stmt::Leave(self.exits[&target])])]
    }

    /// A barrier that belongs to `construct`.
    pub(super) fn barrier(&self, construct: ConstructId) -> Block {
        use DirectiveKind::{Parallel, Target, Task, Taskloop, Teams};
        let is_region =
            |&outer: &ConstructId| matches!(self.tree[outer].kind, Parallel | Teams | Target | Task | Taskloop);
        let region = self.tree.ancestors(construct).skip(1).find(is_region);
        self.runtime.barrier(region.and_then(|region| self.exits.get(&region)).map(|&exit| block![Stmt::Leave(exit)]))
    }
}
