//! When a `simd` loop may be passed to the host compiler as free of dependences.

use omp_ast::{Access, ConstructId, ExprKind, Node, Sharing, StmtKind};
use omp_ir::{ClauseKind, DirectiveKind};
use rustc_hash::FxHashSet;

use super::Generator;
use super::chunks::Space;

impl Generator<'_> {
    /// The hint promises that no two iterations touch the same memory. The directive promises less: nothing beyond
    /// `safelen`, and nothing about private storage, of which the lowered loop has one instance for all its lanes.
    pub(super) fn is_vectorizable(&self, construct: ConstructId, space: &Space<'_>) -> bool {
        let (tree, it) = (self.tree, &self.tree[construct]);
        let is_unconditional = !it.has(ClauseKind::Safelen) && !it.has(ClauseKind::If);
        let (Some(body), Some(facts)) = (it.body, self.analysis.facts.get(construct)) else { return false };
        if it.kind != DirectiveKind::Simd || !is_unconditional || space.nest.levels.len() != space.depth {
            return false;
        }
        let is_opaque = |node| match node {
            Node::Stmt(statement) => matches!(tree[statement].kind, StmtKind::Construct(_) | StmtKind::Opaque(_)),
            // An inlined function brings its locals along.
            Node::Expr(expression, _) => {
                matches!(tree[expression].kind, ExprKind::Call { callee, .. } if !self.tree.is_library_function(callee))
            }
        };
        let copied = facts.variables.iter().filter(|it| !matches!(it.sharing, Sharing::Shared | Sharing::Inherited));
        let copied: FxHashSet<_> = copied.map(|variable| variable.symbol).collect();
        let range = tree[body].range;
        let lives_in_memory = |reference: &omp_ast::Reference| {
            let symbol = &tree[reference.symbol];
            let is_private =
                symbol.is_variable() && (copied.contains(&reference.symbol) || symbol.is_declared_in(range));
            let is_indirect = symbol.ty.is_allocatable() || symbol.ty.is_volatile();
            is_private && (!symbol.ty.is_scalar() || is_indirect || reference.access == Access::Address)
        };
        !tree.descendants(body).any(is_opaque) && !self.analysis.references_in(range).iter().any(lives_in_memory)
    }
}
