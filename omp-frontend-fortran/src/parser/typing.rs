//! The types of intrinsic operations and designators (Fortran 2018, 9.4, 9.5 and 10.1.9).

use std::sync::Arc;

use omp_ast::types::fortran::{self, Base, Qualifiers, Shape, Value};
use omp_ast::{BinaryOp, ExprId, Subscript, Type, TypeClass};
use omp_ir::Name;

use super::Parser;

pub(super) fn base_of(ty: &Type) -> Option<&Base> {
    match ty {
        Type::Fortran(ty) if !matches!(ty.base, Base::Unknown) => Some(&ty.base),
        _ => None,
    }
}

pub(super) fn is_derived(ty: &Type) -> bool {
    matches!(base_of(ty), Some(Base::Derived(_) | Base::Unlimited))
}

/// The kind of an intrinsic type.
pub(super) fn kind_of(ty: &Type) -> Option<Value> {
    match base_of(ty)? {
        Base::Numeric { kind, .. } => Some(*kind),
        Base::Character(parameters) => Some(parameters.0),
        _ => None,
    }
}

fn larger(one: Value, other: Value) -> Value {
    match (one, other) {
        (Value::Constant(one), Value::Constant(other)) => Value::Constant(one.max(other)),
        _ if one == other => one,
        _ => Value::Unknown,
    }
}

impl Parser<'_> {
    pub(super) fn default_base(&self, class: TypeClass) -> Base {
        let is_wide = match class {
            TypeClass::Character => return Base::Character(Arc::new((Value::Constant(1), Value::Constant(1)))),
            TypeClass::Integer | TypeClass::Logical => self.config.default_integer_8,
            _ => self.config.default_real_8,
        };
        Base::Numeric { class, kind: Value::Constant(if is_wide { 8 } else { 4 }) }
    }

    pub(super) fn double_kind(&self) -> i64 {
        if self.config.default_real_8 && !self.config.default_double_8 { 16 } else { 8 }
    }

    /// A value of the given type and rank, whose extents are not known.
    #[inline]
    pub(super) fn array_of(&mut self, base: Option<Base>, rank: usize) -> Type {
        const MAX_RANK: usize = 15;
        let Some(base) = base.filter(|_| rank <= MAX_RANK) else { return Type::Unknown };
        while self.shapes.len() < rank {
            let bounds = vec![(Value::Constant(1), Value::Unknown); self.shapes.len() + 1];
            self.shapes.push(Arc::new(Shape::Bounds(bounds)));
        }
        let shape = rank.checked_sub(1).map(|it| self.shapes[it].clone());
        Type::Fortran(fortran::Type { base, shape, qualifiers: Qualifiers::empty() })
    }

    /// The type of an expression's value, without the attributes and bounds of a variable.
    pub(super) fn value_type(&mut self, expression: ExprId) -> Type {
        let ty = &self.tree[expression].ty;
        self.array_of(base_of(ty).cloned(), ty.rank())
    }

    pub(super) fn binary_type(&mut self, operator: BinaryOp, left: ExprId, right: ExprId) -> Type {
        use BinaryOp::*;
        let (left, right) = (&self.tree[left].ty, &self.tree[right].ty);
        let base = base_of(left).zip(base_of(right)).and_then(|operands| match (operator, operands) {
            (Equal | NotEqual | Less | LessEqual | Greater | GreaterEqual, _) => {
                Some(self.default_base(TypeClass::Logical))
            }
            (Concatenate, (Base::Character(left), Base::Character(right))) => {
                let length = match (left.1, right.1) {
                    (Value::Constant(left), Value::Constant(right)) => Value::Constant(left.saturating_add(right)),
                    _ => Value::Unknown,
                };
                Some(Base::Character(Arc::new((left.0, length))))
            }
            (_, (left, right)) => common_type(left, right),
        });
        self.array_of(base, left.rank().max(right.rank()))
    }

    pub(super) fn complex_type(&mut self, real: ExprId, imaginary: ExprId) -> Type {
        let parts = base_of(&self.tree[real].ty).zip(base_of(&self.tree[imaginary].ty));
        let base = parts.and_then(|(real, imaginary)| match common_type(real, imaginary)? {
            Base::Numeric { class: TypeClass::Real, kind } => Some(Base::Numeric { class: TypeClass::Complex, kind }),
            _ => Some(self.default_base(TypeClass::Complex)),
        });
        self.array_of(base, 0)
    }

    /// The type of `base%name`; unknown for a type-bound procedure.
    pub(super) fn component_type(&mut self, base: ExprId, name: Name) -> Type {
        let rank = self.tree[base].ty.rank();
        let own = match base_of(&self.tree[base].ty).cloned() {
            Some(Base::Derived(derived)) => {
                let derived = self.complete_type(&derived);
                let component = derived.components.iter().flatten().find(|it| it.name == name);
                let mut parents = std::iter::successors(derived.parent.as_ref(), |it| it.parent.as_ref());
                let parent = || Some(Base::Derived(parents.find(|it| it.name == name)?.clone()).into());
                component.map(|it| it.ty.clone()).or_else(parent)
            }
            Some(Base::Numeric { kind, .. }) if name == "re" || name == "im" => {
                Some(Base::Numeric { class: TypeClass::Real, kind }.into())
            }
            Some(_) if name == "len" || name == "kind" => {
                return self.array_of(Some(self.default_base(TypeClass::Integer)), 0);
            }
            _ => None,
        };
        match own {
            // The component of an array has that array's rank, and any shape of its own must be subscripted away.
            Some(own) if rank > 0 && own.shape.is_none() => self.array_of(Some(own.base), rank),
            own => own.map_or(Type::Unknown, Type::Fortran),
        }
    }

    /// The type of an element, a section or a substring.
    pub(super) fn subscripted_type(&mut self, base: ExprId, subscripts: &[Subscript]) -> Type {
        let Type::Fortran(whole) = &self.tree[base].ty else { return Type::Unknown };
        let (mut element, polymorphic) = (whole.base.clone(), whole.qualifiers & Qualifiers::POLYMORPHIC);
        let is_section = |it: &&Subscript| match **it {
            Subscript::Element(index) => self.tree[index].ty.rank() > 0,
            _ => true,
        };
        let mut rank = subscripts.iter().filter(is_section).count();
        let is_substring = whole.shape.is_none() || matches!(self.tree[base].kind, omp_ast::ExprKind::Index { .. });
        match (&mut element, &self.tree[base].kind) {
            (Base::Character(parameters), _) if is_substring => {
                Arc::make_mut(parameters).1 = Value::Unknown;
                rank = self.tree[base].ty.rank();
            }
            (_, omp_ast::ExprKind::Member { base, .. }) => rank = rank.max(self.tree[*base].ty.rank()),
            _ => {}
        }
        let mut ty = self.array_of(Some(element), rank);
        if let Type::Fortran(ty) = &mut ty {
            ty.qualifiers = polymorphic;
        }
        ty
    }
}

/// The type to which two numeric or logical operands are converted.
pub(super) fn common_type(left: &Base, right: &Base) -> Option<Base> {
    use TypeClass::*;
    let (&Base::Numeric { class: left, kind: left_kind }, &Base::Numeric { class: right, kind: right_kind }) =
        (left, right)
    else {
        return None;
    };
    let (class, kind) = match (left, right) {
        _ if left == right => (left, larger(left_kind, right_kind)),
        (Logical, _) | (_, Logical) => return None,
        (Integer, _) => (right, right_kind),
        (_, Integer) => (left, left_kind),
        _ => (Complex, larger(left_kind, right_kind)),
    };
    Some(Base::Numeric { class, kind })
}
