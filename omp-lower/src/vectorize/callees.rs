//! The functions that a `simd` loop calls, where its unit defines them.

use omp_ast::{
    Access, Attributes, Db, ExprId, ExprKind, Home, Item, ItemKind, Node, Procedure, StmtKind, SymbolKind, Tree,
    UnaryOp, Unit,
};
use omp_ir::{Language, Name};
use rustc_hash::FxHashMap;

use super::obstacles::MOST_NODES;

/// How many calls deep functions are followed.
pub(super) const MOST_CALLS: usize = 3;

/// Finds the definitions of a unit's functions.
#[derive(Clone, Copy)]
pub(super) struct Callees<'a> {
    pub(super) db: &'a dyn Db,
    pub(super) unit: Unit,
}

impl<'a> Callees<'a> {
    /// The short procedure that `callee` is sure to reach, with its tree.
    pub(super) fn definition(self, tree: &'a Tree, callee: ExprId) -> Option<(&'a Tree, &'a Procedure)> {
        let id = tree.symbol_of(callee)?;
        let symbol = &tree[id];
        let is_variant = |call: ExprId| matches!(tree[call].kind, ExprKind::Call { callee: it, .. } if it == callee);
        // Another file may replace a C function with external linkage, but not behind `declare simd`.
        let is_fixed = tree.language != Language::C || symbol.has(Attributes::INTERNAL | Attributes::HAS_VARIANTS);
        if symbol.kind != SymbolKind::Function
            || symbol.has(Attributes::PARAMETER)
            || !is_fixed
            || tree.variant_calls.iter().any(|it| is_variant(it.call))
        {
            return None;
        }
        let (tree, procedure) = match tree.procedures.values().find(|it| it.symbol == Some(id)) {
            Some(own) => (tree, own),
            None => {
                let key = match symbol.home {
                    Home::Module { module, name, .. } => (Some(module), name),
                    _ => (None, symbol.name),
                };
                let position = *positions(self.db, self.unit).get(&key)?;
                let tree = omp_ast::tree(self.db, *items(self.db, self.unit).get(position)?);
                (tree, tree.procedures.values().next()?)
            }
        };
        tree.descendants(procedure.body).nth(MOST_NODES).is_none().then_some((tree, procedure))
    }

    /// Whether `callee` needs no memory of its own, so that lanes which call it at once share none.
    pub(super) fn keeps_nothing(self, tree: &'a Tree, callee: ExprId) -> bool {
        self.keeps_nothing_within(tree, callee, MOST_CALLS, &mut (8 * MOST_NODES))
    }

    /// Whether `callee` is a C function of another unit with a `declare` directive. It is called and never inlined.
    fn has_only_variants(self, tree: &Tree, callee: ExprId) -> bool {
        tree.symbol_of(callee).filter(|_| tree.language == Language::C).is_some_and(|it| {
            tree[it].has(Attributes::HAS_VARIANTS)
                && !positions(self.db, self.unit).contains_key(&(None, tree[it].name))
        }) && tree.variant_calls.is_empty()
    }

    fn keeps_nothing_within(self, tree: &'a Tree, callee: ExprId, calls: usize, budget: &mut usize) -> bool {
        if tree.is_library_function(callee) || self.has_only_variants(tree, callee) {
            return true;
        }
        let Some((tree, procedure)) = self.definition(tree, callee).filter(|_| calls > 0) else { return false };
        tree.descendants(procedure.body).all(|node| {
            *budget = budget.saturating_sub(1);
            let (expression, access) = match node {
                _ if *budget == 0 => return false,
                Node::Stmt(it) => return !matches!(tree[it].kind, StmtKind::Opaque(_)) && !is_executable(tree, it),
                Node::Expr(expression, access) => (&tree[expression], access),
            };
            match expression.kind {
                ExprKind::Call { callee, .. } => self.keeps_nothing_within(tree, callee, calls - 1, budget),
                ExprKind::Name(symbol)
                    if tree[symbol].is_variable() && tree[symbol].is_declared_in(procedure.range) =>
                {
                    let symbol = &tree[symbol];
                    let is_passed = symbol.has(Attributes::PARAMETER) && symbol.ty.rank() > 0;
                    let is_value = symbol.ty.is_scalar() && !symbol.ty.is_allocatable() && !symbol.ty.is_volatile();
                    (is_passed || is_value && !symbol.has(Attributes::STATIC)) && access != Access::Address
                }
                ExprKind::Opaque(_) | ExprKind::Associate { .. } | ExprKind::Unary(UnaryOp::AddressOf, _) => false,
                _ => true,
            }
        })
    }
}

/// Whether `statement` is a directive other than the function's own `declare simd` or `declare target`.
pub(super) fn is_executable(tree: &Tree, statement: omp_ast::StmtId) -> bool {
    use omp_ir::DirectiveKind::{DeclareSimd, DeclareTarget};
    tree.construct_of(statement).is_some_and(|it| !matches!(tree[it].kind, DeclareSimd | DeclareTarget))
}

fn items(db: &dyn Db, unit: Unit) -> &[Item<'_>] {
    &db.host(unit.language(db)).items(db, unit).items
}

/// Where each procedure, by its module and name, stands among the items of `unit`.
#[salsa::tracked]
fn positions(db: &dyn Db, unit: Unit) -> FxHashMap<(Option<Name>, Name), usize> {
    let procedures = items(db, unit).iter().enumerate().filter(|(_, item)| item.kind(db) == ItemKind::Procedure);
    procedures.map(|(position, item)| ((item.module(db), item.name(db)), position)).collect()
}
