//! What is known about the aliasing of shared data, which the pointers of a data block would hide from the host.

use omp_ast::types::c::Qualifiers;
use omp_ast::{Access, Attributes, ExprKind, Home, Node, OpaqueKind, StmtKind, SymbolId, Tree, Type, TypeClass};
use omp_ir::{ClauseKind, DirectiveKind};
use omp_lower::code::{Capture, CaptureMode, Expr, Loop, Region, Stmt, Variable};
use rustc_hash::FxHashSet;

use super::binding::Nature;
use super::printer::Printer;

impl<'a> Printer<'a, '_> {
    /// The arrays and pointers that `region` may treat as `restrict`.
    ///
    /// The region is one loop that never synchronises, so no thread waits to see what another writes. Within it each
    /// of these is the only way to its data.
    pub fn unaliased(&self, region: &Region) -> FxHashSet<SymbolId> {
        let (tree, construct) = (self.tree, &self.tree[region.construct]);
        let Some(body) = construct.body.filter(|_| region.range == construct.range) else {
            return FxHashSet::default();
        };
        let is_restricted = |ty: &Type| matches!(ty, Type::C(it) if it.qualifiers.contains(Qualifiers::RESTRICT));
        let candidate = |capture: &Capture| match (capture.variable, capture.mode) {
            (Variable::Symbol(it), CaptureMode::Shared) if tree[it].ty.rank() > 0 => Some(it),
            (Variable::Symbol(it), CaptureMode::Constant) if is_restricted(&tree[it].ty) => Some(it),
            _ => None,
        };
        let mut found: FxHashSet<_> = region.captures.iter().filter_map(candidate).collect();
        let (mut has_loop, mut has_other_pointers) = (false, false);
        for node in tree.descendants(body) {
            if let Node::Stmt(statement) = node
                && let Some(inner) = tree.construct_of(statement).map(|it| &tree[it])
            {
                let is_loop = matches!(inner.kind, DirectiveKind::For | DirectiveKind::Simd | DirectiveKind::Loop);
                if !is_loop || inner.has(ClauseKind::Ordered) || !(inner.joined || inner.kind == DirectiveKind::Simd) {
                    return FxHashSet::default();
                }
                has_loop = true;
            }
            if may_synchronise(tree, node) {
                return FxHashSet::default();
            }
            if let Node::Expr(it, access) = node {
                let is_own = tree.symbol_of(it).is_some_and(|it| found.contains(&it));
                has_other_pointers |= access == Access::Address || tree[it].ty.is_pointer() && !is_own;
                // A pure function may read an array by its own name.
                has_other_pointers |=
                    matches!(tree[it].kind, ExprKind::Call { callee, .. } if !tree.is_library_function(callee));
            }
        }
        let is_confined = |it: SymbolId| tree[it].ty.rank() > 0 && self.is_confined(it);
        found.retain(|&it| has_loop && (!has_other_pointers || is_confined(it)));
        // Copying in or out reaches the original by other ways, on both sides of a barrier.
        for statement in &region.body {
            statement.walk(&mut |statement| {
                if let Stmt::Privatize(copies, _) = statement {
                    copies.iter().for_each(|copy| _ = found.remove(&copy.symbol));
                }
            });
        }
        found
    }

    /// Whether no pointer to `symbol` exists.
    fn is_confined(&self, id: SymbolId) -> bool {
        let symbol = &self.tree[id];
        symbol.home != Home::File && !symbol.has(Attributes::EXTERN) && !self.uses.exposed.contains(&id)
    }

    /// The shared scalars that may be loaded once before the loop, since any store might alias their pointers.
    ///
    /// The loop only reads them, nothing has their address, and it does nothing that could synchronise with another
    /// thread's write.
    pub fn invariant_shared_scalars(&mut self, counted: &'a Loop) -> Vec<SymbolId> {
        let (mut roots, mut changed, mut synchronises) =
            (Vec::<Node>::new(), FxHashSet::default(), self.frame.imports.is_none());
        for statement in &counted.body {
            statement.walk(&mut |statement| match statement {
                Stmt::Source(source, _) => roots.push((*source).into()),
                Stmt::Atomic(_) | Stmt::Fence(_) | Stmt::Launch(..) | Stmt::Enter(..) | Stmt::Import(..) => {
                    synchronises = true
                }
                Stmt::Privatize(copies, _) => changed.extend(copies.iter().map(|copy| copy.symbol)),
                Stmt::Bind(bindings, _) => changed.extend(bindings.iter().map(|binding| binding.0)),
                _ => {}
            });
            statement.walk_expressions(&mut |expression| match expression {
                Expr::Call(..) => synchronises = true,
                Expr::Symbol(symbol) => _ = changed.insert(*symbol),
                Expr::Source(source) => roots.push(Node::Expr(*source, Access::Update)),
                _ => {}
            });
        }
        let mut read = Vec::new();
        for node in roots.into_iter().flat_map(|root| self.tree.descendants(root)) {
            if synchronises || may_synchronise(self.tree, node) {
                return Vec::new();
            }
            if let Node::Expr(expression, access) = node
                && let ExprKind::Name(symbol) = self.tree[expression].kind
            {
                match access {
                    Access::Read => read.push(symbol),
                    Access::Inquire => {}
                    _ => _ = changed.insert(symbol),
                }
            }
        }
        read.retain(|&id| {
            let symbol = &self.tree[id];
            let is_confined = self.is_confined(id);
            is_confined && symbol.ty.is_scalar() && changed.insert(id) && self.is_rebound(Variable::Symbol(id)) && {
                let place = self.shape(Variable::Symbol(id));
                place.nature == Nature::Shared && place.pointer.is_some_and(|it| symbol.name == it.as_str())
            }
        });
        read
    }
}

/// Whether `node` may order memory with respect to another thread.
fn may_synchronise(tree: &Tree, node: Node) -> bool {
    let expression = match node {
        Node::Stmt(it) => return matches!(&tree[it].kind, StmtKind::Opaque(it) if it.kind == OpaqueKind::Asm),
        Node::Expr(expression, _) => &tree[expression],
    };
    let ExprKind::Call { callee, arguments } = &expression.kind else { return expression.ty.is_volatile() };
    let is_real = |ty: &omp_ast::Type| ty.rank() == 0 && matches!(ty.class(), TypeClass::Real | TypeClass::Complex);
    let is_maths = is_real(&expression.ty) && arguments.iter().all(|it| is_real(&tree[it.value].ty));
    !tree
        .symbol_of(*callee)
        .is_some_and(|it| tree[it].has(Attributes::PURE) || is_maths && tree[it].has(Attributes::SYSTEM))
}
