//! The uses of names.

use super::Reference;
use crate::{
    Access, ExprId, ExprKind, InductionOperation, Node, ReductionOperation, SymbolKind, Tree, clause_operands,
};

pub(super) fn references(tree: &Tree) -> Vec<Reference> {
    let bodies = tree.procedures.values().map(|procedure| Node::Stmt(procedure.body));
    let declared = tree.constructs.values().flat_map(declared_expressions);
    let conditions = tree.variant_calls.iter().flat_map(|call| &call.choices).flat_map(|it| &it.conditions).copied();
    let mapped = tree.mappers.iter().flat_map(|mapper| &mapper.clauses).flat_map(clause_operands);
    let roots = bodies.chain(declared.chain(conditions).map(Node::from)).chain(mapped.map(|it| Node::Expr(it.0, it.1)));
    let mut references = Vec::new();
    for root in roots {
        for (expression, access) in tree.expressions_in(root) {
            if let ExprKind::Name(symbol) = tree[expression].kind {
                let range = tree[expression].range;
                let has_slash = tree[symbol].kind == SymbolKind::CommonBlock && range.end > range.start + 1;
                references.push(Reference { token: range.start + u32::from(has_slash), expression, symbol, access });
            }
        }
    }
    references.sort_by_key(|reference| (reference.token, reference.symbol));
    references.dedup_by(|next, kept| {
        let is_same = (next.token, next.symbol) == (kept.token, kept.symbol);
        if is_same {
            kept.access = kept.access.and(next.access);
        }
        is_same
    });
    references
}

/// The expressions of the declared reductions and inductions that `construct` uses.
pub(super) fn declared_expressions(construct: &crate::Construct) -> impl Iterator<Item = ExprId> + '_ {
    let reductions = construct.reductions.iter().map(|reduction| match reduction.operation {
        ReductionOperation::Declared(declared) => [Some(declared.combiner), declared.initializer],
        ReductionOperation::Builtin(_) => [None; 2],
    });
    let inductions = construct.inductions.iter().map(|induction| match induction.operation {
        InductionOperation::Declared(declared) => [Some(declared.inductor), Some(declared.collector)],
        InductionOperation::Builtin(_) => [None; 2],
    });
    reductions.chain(inductions).flatten().flatten()
}

impl Access {
    /// What doing both amounts to.
    pub fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::Address, _) | (_, Self::Address) => Self::Address,
            (Self::Inquire, only) | (only, Self::Inquire) => only,
            _ if self == other => self,
            _ => Self::Update,
        }
    }
}
