//! Task inlining.
//!
//! Any task may run as soon as it is created (OpenMP 5.2, section 12.9). It may then be plain code, with its private
//! copies, if nothing that it reaches can tell which task it is in: see [`callees`](super::callees).

use omp_ir::DirectiveKind;

use super::callees::{Reach, reach_of_task};
use super::{Context, Pass, each_leaf};
use crate::canonical::{Hole, Role};
use crate::runtime::Feature;

/// A task's body is emitted once for the runtime and once inline, so tasks nested deeper than this are left alone.
const MOST_NESTED: usize = 3;

pub(super) fn run(context: &mut Context<'_>, holes: &mut [Hole]) {
    if !context.options.runtime.supports(Feature::TaskQueue) {
        return;
    }
    let tree = context.tree;
    let mut is_throttled = false;
    each_leaf(holes, &mut |leaf| {
        if tree[leaf.construct].kind != DirectiveKind::Task {
            return;
        }
        let outcome = match reach_of_task(context.db, context.item, leaf.construct) {
            Reach::Constructs(reason) | Reach::Identity(reason) => format!("left alone, since it reaches {reason}"),
            reach => {
                let nested = tree[leaf.construct].body.into_iter().flat_map(|body| tree.constructs_in(body));
                let is_task = |it: &omp_ast::ConstructId| tree[*it].kind == DirectiveKind::Task;
                let depth =
                    |inner| tree.ancestors(inner).take_while(|&it| it != leaf.construct).filter(is_task).count();
                let range = tree[leaf.construct].range;
                let copied = nested.map(depth).all(|depth| depth < MOST_NESTED)
                    && context.analysis.static_declared_in(tree, range).is_none();
                leaf.role = Role::ThrottledTask { is_leaf: reach == Reach::Plain, copied };
                is_throttled = true;
                format!("runs {} while the team has enough queued", if copied { "as plain code" } else { "at once" })
            }
        };
        context.remark(Pass::InlineTasks, leaf.construct, outcome);
    });
    each_leaf(holes, &mut |leaf| {
        if is_throttled
            && tree[leaf.construct].kind == DirectiveKind::Taskwait
            && tree[leaf.construct].clauses.is_empty()
        {
            leaf.role = Role::ThrottledWait;
        }
    });
}
