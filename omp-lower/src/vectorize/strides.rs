//! How the user's expressions change from one lane to the next.

use omp_ast::{Attributes, BinaryOp, ExprId, ExprKind, Subscript, SymbolId, Type, TypeClass, UnaryOp};

use super::statements::{State, Translator};
use crate::code::{Element, Number};

/// Larger strides are not followed, so that their multiples by a lane's number fit any index type.
const MOST_STRIDE: u64 = 1 << 20;

/// Whether values of `ty` are indices or addresses that do not wrap round in a valid program.
pub(super) fn never_wraps(ty: &Type) -> bool {
    ty.class() == TypeClass::Pointer && ty.rank() == 0
        || Element::of(ty).is_some_and(|it| it.number == Number::Signed || !it.is_real() && it.size == 8)
}

impl Translator<'_> {
    /// The index variables that `expression` changes with. `None` if it has effects, or needs a variable that only
    /// the kernel holds.
    pub(super) fn indices(&self, expression: ExprId) -> Option<Vec<(SymbolId, i64)>> {
        let tree = self.frame.tree;
        let mut indices = Vec::new();
        for (node, _) in tree.expressions_in(expression) {
            let is_pure = match tree[node].kind {
                ExprKind::Name(symbol) => match self.frame.variables.get(&symbol) {
                    Some(&State::Index(stride)) => {
                        indices.extend(Some((symbol, stride)).filter(|it| stride != 0 && !indices.contains(it)));
                        true
                    }
                    Some(_) => false,
                    None => !self.frame.is_inlined,
                },
                ExprKind::Unary(operator, _) => operator.increment().is_none(),
                ExprKind::Call { callee, .. } => tree.symbol_of(callee).is_some_and(|it| {
                    tree[it].has(Attributes::INTRINSIC) && tree[it].has(Attributes::PURE | Attributes::ELEMENTAL)
                }),
                ExprKind::Assign { .. } | ExprKind::Statements(_) | ExprKind::Opaque(_) => false,
                _ => true,
            };
            if !is_pure || tree[node].ty.is_volatile() {
                return None;
            }
        }
        Some(indices)
    }

    /// How much an integer grows from lane to lane, or a pointer, in elements.
    pub(super) fn stride(&self, expression: ExprId) -> Option<i64> {
        let tree = self.frame.tree;
        let indices = self.indices(expression)?;
        let Some(&(_, first)) = indices.first() else { return Some(0) };
        let ty = &tree[expression].ty;
        let stride = match tree[expression].kind {
            ExprKind::Name(_) => first,
            ExprKind::Paren(inner) => self.stride(inner)?,
            _ if !never_wraps(ty) => return None,
            ExprKind::Unary(UnaryOp::Negate, operand) => -self.stride(operand)?,
            ExprKind::Cast(operand, _) if ty.class() == TypeClass::Integer => self.stride_as(operand, ty)?,
            ExprKind::Binary(BinaryOp::Add, left, right) => self.stride(left)? + self.stride(right)?,
            ExprKind::Binary(BinaryOp::Subtract, left, right) => self.stride(left)? - self.stride(right)?,
            ExprKind::Binary(BinaryOp::Multiply, left, right) => match tree.constant(left) {
                Some(factor) => factor.checked_mul(self.stride(right)?)?,
                None => tree.constant(right)?.checked_mul(self.stride(left)?)?,
            },
            _ => return None,
        };
        (stride.unsigned_abs() <= MOST_STRIDE).then_some(stride)
    }

    /// The stride of an integer once it is converted to the integer type `ty`, if that loses nothing.
    pub(super) fn stride_as(&self, expression: ExprId, ty: &Type) -> Option<i64> {
        let (from, to) = (Element::of(&self.frame.tree[expression].ty)?, Element::of(ty)?);
        let fits = from == to || to.size == 8;
        self.stride(expression).filter(|_| fits && !from.is_real() && never_wraps(ty))
    }

    /// Whether the lanes of `place` lie side by side.
    pub(super) fn is_contiguous(&self, place: ExprId) -> bool {
        let tree = self.frame.tree;
        let stride = |subscript: &Subscript| match *subscript {
            Subscript::Element(index) => self.stride(index),
            _ => None,
        };
        match &tree[place].kind {
            ExprKind::Unary(UnaryOp::Dereference, pointer) => self.stride(*pointer) == Some(1),
            ExprKind::Index { base, subscripts } if let [first, rest @ ..] = &**subscripts => {
                matches!((self.stride(*base), stride(first)), (Some(0), Some(1)) | (Some(1), Some(0)))
                    && rest.iter().all(|it| stride(it) == Some(0))
            }
            _ => false,
        }
    }
}
