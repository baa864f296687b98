//! The pointers that a region follows, so that a device can name one that leads to storage which is not mapped.

use omp_ast::{Access, BinaryOp, ConstructId, ExprId, ExprKind, SymbolId, Tree, UnaryOp};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Generator;
use super::items::nest;
use super::variables::Passing;
use crate::code::{Expr, Scalar};
use crate::device::{Action, Mention, Pointer, Step};

/// What a region does with pointers.
#[derive(Default)]
pub(super) struct PointerUses {
    /// For each variable, the first use that follows it, and failing that the first of any kind.
    first: FxHashMap<SymbolId, (bool, ExprId)>,
    /// The variables whose value it compares, converts or stores.
    observed: FxHashSet<SymbolId>,
    /// The members and elements that it follows.
    parts: Vec<ExprId>,
}

impl PointerUses {
    /// Where the region follows a pointer variable, or hands it on without looking at its value.
    pub(super) fn dereference(&self, tree: &Tree, symbol: SymbolId) -> Option<Mention> {
        let &(is_followed, name) = self.first.get(&symbol)?;
        (is_followed || !self.observed.contains(&symbol)).then(|| mention(tree, name))
    }

    fn note(&mut self, tree: &Tree, pointer: ExprId, is_followed: bool) {
        let pointer = tree.strip_parens(pointer);
        match tree.symbol_of(pointer) {
            Some(symbol) => {
                let first = self.first.entry(symbol).or_insert((is_followed, pointer));
                if is_followed && !first.0 {
                    *first = (true, pointer);
                }
            }
            None => self.parts.push(pointer),
        }
    }
}

impl Generator<'_> {
    pub(super) fn pointer_uses(&self, construct: ConstructId) -> PointerUses {
        let (tree, mut uses) = (self.tree, PointerUses::default());
        let body = tree[construct].body.filter(|_| self.device.has_own_memory());
        for (node, access) in body.into_iter().flat_map(|body| tree.expressions_in(body)) {
            let observed = match tree[node].kind {
                ExprKind::Index { base, .. }
                | ExprKind::Member { base, .. }
                | ExprKind::Unary(UnaryOp::Dereference, base)
                    if tree[base].ty.is_pointer() && access != Access::Inquire =>
                {
                    uses.note(tree, base, true);
                    continue;
                }
                ExprKind::Name(_) if tree[node].ty.is_pointer() => {
                    uses.note(tree, node, false);
                    continue;
                }
                ExprKind::Binary(operator, left, right)
                    if operator.mirrored().is_some() || operator == BinaryOp::Subtract =>
                {
                    [left, right]
                }
                ExprKind::Assign { value: operand, .. } | ExprKind::Cast(operand, _) => [operand, operand],
                _ => continue,
            };
            uses.observed.extend(observed.into_iter().filter_map(|operand| tree.symbol_of(operand)));
        }
        uses
    }

    /// The steps for the followed pointers that lie in mapped storage, at addresses that the host can work out.
    pub(super) fn dereferenced_members(&mut self, uses: &PointerUses, passing: &Passing) -> Vec<Step> {
        let (tree, mut seen, mut steps) = (self.tree, FxHashSet::default(), Vec::new());
        let translated: FxHashSet<_> = passing.pointers.iter().filter(|it| it.1.is_some()).map(|it| it.0).collect();
        let mapped = uses.first.iter().filter(|(it, first)| first.0 && passing.variables.contains_key(it));
        let mut variables: Vec<_> = mapped.map(|(_, first)| first.1).filter(|&it| tree.is_c_pointer(it)).collect();
        variables.sort_unstable();
        for &pointer in variables.iter().chain(&uses.parts) {
            let holder = match tree[pointer].kind {
                ExprKind::Index { base, .. } => tree.strip_parens(base),
                _ => pointer,
            };
            let is_reached = |it: SymbolId| passing.variables.contains_key(&it) || translated.contains(&it);
            let is_known = tree.base_variable(holder).is_some_and(is_reached) && has_fixed_address(tree, holder);
            if !is_known || !seen.insert((holder == pointer, tree.text(tree[holder].range))) {
                continue;
            }
            let mut at = self.locate(holder, None);
            let every = |holder, size| Pointer { holder, size, value: Expr::Null, rank: 0 };
            let found = match at.links.pop() {
                Some(link) if at.ty.has_descriptor() => link.pointer,
                _ if !tree.is_c_pointer(pointer) => continue,
                _ if holder != pointer && at.ty.is_pointer() => match tree.symbol_of(holder) {
                    Some(_) => every(at.place.to(Scalar::Address), (-1).into()),
                    None => continue,
                },
                _ if at.ty.is_incomplete() => continue,
                _ => every(at.place.clone().address(), at.place.size()),
            };
            steps.extend(nest(at.controls, vec![Step::Action(Action::Dereference(found, mention(tree, pointer)))]));
        }
        steps
    }
}

/// Whether a designator is a variable with members, of which only the variable itself is a pointer that it follows.
fn has_fixed_address(tree: &Tree, designator: ExprId) -> bool {
    tree.designator_path(designator).all(|node| match tree[node].kind {
        ExprKind::Name(_) | ExprKind::Paren(_) => true,
        ExprKind::Member { base, .. } => !tree[base].ty.is_pointer() || tree.symbol_of(base).is_some(),
        _ => false,
    })
}

fn mention(tree: &Tree, expression: ExprId) -> Mention {
    Mention { text: tree.text(tree[expression].range).into(), token: tree[expression].range.start }
}
