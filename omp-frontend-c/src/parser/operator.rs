//! Builds the node of each operator, with its type and any constant value.

use omp_ast::types::c::{Kind, Type};
use omp_ast::{Access, BinaryOp, ExprId, ExprKind, UnaryOp};

use super::Parser;
use crate::dialect::Basic;
use crate::semantics::constant::{Value, converted, fold};
use crate::semantics::conversion::{
    arithmetic, bounded, decayed, pointee, pointer_to, qualified, referenced, unknown, unqualified,
};
use crate::semantics::literal::truncated;

impl Parser<'_> {
    pub(super) fn parenthesized(&mut self, inner: ExprId, start: u32) -> ExprId {
        self.add_valued(ExprKind::Paren(inner), self.type_of_expression(inner).clone(), start, self.value(inner))
    }

    /// What `*` or a subscript yields from `ty`.
    #[inline]
    pub(super) fn referenced(&self, ty: &Type) -> Option<Type> {
        let mut target = referenced(ty)?;
        self.complete(&mut target);
        Some(target)
    }

    /// The address that `pointer` holds or decays to, if it is a constant.
    pub(super) fn address(&self, pointer: ExprId) -> Option<i64> {
        match (self.value(pointer), self.type_of_expression(pointer).resolved()) {
            (Value::Integer(address), Kind::Pointer(_)) | (Value::Object(address), Kind::Array(_)) => Some(address),
            _ => None,
        }
    }

    pub(super) fn unary(&mut self, operator: UnaryOp, operand: ExprId, start: u32) -> ExprId {
        let (ty, constant) = (self.type_of_expression(operand), self.constant(operand));
        let (ty, value) = match operator {
            UnaryOp::Plus | UnaryOp::Negate | UnaryOp::Complement => {
                let promoted = arithmetic(ty).map(|it| Kind::Arithmetic(self.dialect.promoted(it)).into());
                let ty = promoted.unwrap_or_else(|| unqualified(ty));
                let apply = |value: i128| match operator {
                    UnaryOp::Negate => -value,
                    UnaryOp::Complement => !value,
                    _ => value,
                };
                let value = constant.and_then(|value| converted(apply(value), &ty));
                (ty, value.into())
            }
            UnaryOp::Not => (self.dialect.ty(Basic::Int), constant.map(|value| (value == 0).into()).into()),
            UnaryOp::Dereference => (
                self.referenced(ty).unwrap_or_else(unknown),
                self.address(operand).map_or(Value::Unknown, Value::Object),
            ),
            UnaryOp::AddressOf => {
                let address = if let Value::Object(address) = self.value(operand) { Some(address) } else { None };
                let ty = pointer_to(ty.clone());
                self.pass_access(operand, Access::Address);
                (ty, address.into())
            }
            _ => {
                let ty = unqualified(ty);
                self.pass_access(operand, Access::Update);
                (ty, Value::Unknown)
            }
        };
        self.add_valued(ExprKind::Unary(operator, operand), ty, start, value)
    }

    /// Tells the choices of a `_Generic` at the base of `lvalue` that more than reading is done to them.
    #[inline]
    fn pass_access(&mut self, lvalue: ExprId, access: Access) {
        if self.selections.is_empty() {
            return;
        }
        let Some(base) = self.tree.designator_path(lvalue).last().filter(|it| self.selections.contains(it)) else {
            return;
        };
        if let ExprKind::Opaque(operands) = &mut self.tree.expressions[base].kind {
            operands.iter_mut().filter(|it| it.1 == Access::Read).for_each(|it| it.1 = access);
        }
    }

    pub(super) fn binary(&mut self, operator: BinaryOp, left: ExprId, right: ExprId) -> ExprId {
        use BinaryOp::*;
        let (left_type, right_type) = (self.type_of_expression(left), self.type_of_expression(right));
        let compares = matches!(operator, Equal | NotEqual | Less | LessEqual | Greater | GreaterEqual);
        let (ty, value) = match (operator, arithmetic(left_type), arithmetic(right_type)) {
            (Comma, ..) => (decayed(right_type), None),
            (And | Or, ..) => {
                let decides = |value: &i128| (*value != 0) == (operator == Or);
                let value =
                    self.constant(left).and_then(|it| Some(it).filter(decides).or_else(|| self.constant(right)));
                (self.dialect.ty(Basic::Int), value.map(|value| (value != 0).into()))
            }
            (_, Some(a), Some(b)) => {
                let shifts = matches!(operator, ShiftLeft | ShiftRight);
                let common = if shifts { self.dialect.promoted(a) } else { self.dialect.common(a, b) };
                let value = self.constant(left).and_then(|left| fold(operator, left, self.constant(right)?, common));
                (if compares { self.dialect.ty(Basic::Int) } else { Kind::Arithmetic(common).into() }, value)
            }
            _ => self.pointer_or_vector_operation(operator, compares, left, right),
        };
        self.add_valued(ExprKind::Binary(operator, left, right), ty, self.start_of(left), value.into())
    }

    fn pointer_or_vector_operation(
        &self,
        operator: BinaryOp,
        compares: bool,
        left: ExprId,
        right: ExprId,
    ) -> (Type, Option<i64>) {
        let types = [left, right].map(|it| self.type_of_expression(it));
        let is_unknown = |ty: &Type| matches!(ty.resolved(), Kind::Unknown);
        if let Some(vector) = types.into_iter().find(|ty| matches!(ty.resolved(), Kind::Vector(_))) {
            return (if compares { self.mask_type(vector).unwrap_or_else(unknown) } else { unqualified(vector) }, None);
        }
        match (operator, pointee(types[0]), pointee(types[1])) {
            _ if compares => (self.dialect.ty(Basic::Int), None),
            (BinaryOp::Subtract, Some(element), Some(_)) => {
                let bytes = self.address(left).zip(self.address(right)).map(|(a, b)| a.wrapping_sub(b));
                (
                    self.dialect.ty(Basic::Long),
                    bytes.and_then(|it| it.checked_div(self.dialect.size_of(element)? as i64)),
                )
            }
            (BinaryOp::Subtract, Some(_), None) if is_unknown(types[1]) => (unknown(), None),
            (BinaryOp::Add | BinaryOp::Subtract, Some(_), None) => (decayed(types[0]), None),
            (BinaryOp::Add, None, Some(_)) => (decayed(types[1]), None),
            _ => (unknown(), None),
        }
    }

    /// The type of a comparison of vectors.
    fn mask_type(&self, vector: &Type) -> Option<Type> {
        let Kind::Vector(vector) = vector.resolved() else { return None };
        let lane = self.dialect.integer(arithmetic(&vector.0)?.size, false)?;
        Some(Kind::Vector((Kind::Arithmetic(lane).into(), vector.1).into()).into())
    }

    pub(super) fn assign(&mut self, operator: Option<BinaryOp>, target: ExprId, value: ExprId) -> ExprId {
        self.pass_access(target, Access::Update);
        let ty = unqualified(self.type_of_expression(target));
        self.add_expression(ExprKind::Assign { operator, target, value }, ty, self.start_of(target))
    }

    pub(super) fn conditional(&mut self, test: ExprId, then: ExprId, otherwise: ExprId) -> ExprId {
        let ty = self.conditional_type(then, otherwise);
        let chosen = self.constant(test).and_then(|test| self.constant(if test != 0 { then } else { otherwise }));
        let value = chosen.and_then(|value| converted(value, &ty));
        self.add_valued(ExprKind::Conditional { test, then, otherwise }, ty, self.start_of(test), value.into())
    }

    fn conditional_type(&self, then: ExprId, otherwise: ExprId) -> Type {
        let (first, second) = (self.type_of_expression(then), self.type_of_expression(otherwise));
        if let (Some(a), Some(b)) = (arithmetic(first), arithmetic(second)) {
            return Kind::Arithmetic(self.dialect.common(a, b)).into();
        }
        let (first, second) = (decayed(first), decayed(second));
        let is_void = |ty: &Type| matches!(ty.resolved(), Kind::Void);
        match (pointee(&first), pointee(&second)) {
            (Some(_), Some(b)) if is_void(b) && self.constant(otherwise) == Some(0) => first,
            (Some(a), Some(_)) if is_void(a) && self.constant(then) == Some(0) => second,
            (Some(a), Some(b)) => {
                let target = if is_void(b) { b } else { a };
                bounded(pointer_to(qualified(target.clone(), a.all_qualifiers() | b.all_qualifiers())))
            }
            (Some(_), None) if !is_void(&second) => first,
            _ if is_void(&first) || matches!(first.resolved(), Kind::Unknown) && pointee(&second).is_none() => first,
            _ => second,
        }
    }

    /// A cast of `operand` to `ty`, which holds `operands`.
    pub(super) fn convert(&mut self, operand: ExprId, ty: Type, operands: &[(ExprId, Access)], start: u32) -> ExprId {
        let inner = &self.tree[self.tree.strip_parens(operand)];
        let value = match inner.kind {
            ExprKind::Literal if arithmetic(&ty).is_some_and(|it| it.class == omp_ast::TypeClass::Integer) => {
                self.tree.tokens.get(inner.range.start as usize).and_then(|token| truncated(token.text))
            }
            _ => self.constant(operand).or_else(|| self.address(operand).map(i128::from)),
        };
        let value = value.and_then(|value| converted(value, &ty));
        let kind = ExprKind::Cast(operand, operands.iter().map(|it| it.0).collect());
        self.add_valued(kind, unqualified(&ty), start, value.into())
    }
}
