//! Taking types apart, and the conversions of C23 6.3.

use std::sync::Arc;

use omp_ast::TypeClass;
use omp_ast::types::c::{Arithmetic, Extent, Function, Kind, Member, Qualifiers, Tagged, Type};
use omp_ir::Name;

use crate::dialect::{Basic, Dialect};

pub(crate) static UNKNOWN: Type = Type { kind: Kind::Unknown, qualifiers: Qualifiers::empty() };

/// Types that nest deeper count as unknown, so that no walk over a type can exhaust the stack.
const MAX_TYPE_DEPTH: u32 = 512;

/// The C type inside a neutral one.
#[inline]
pub(crate) fn c_type(ty: &omp_ast::Type) -> &Type {
    if let omp_ast::Type::C(ty) = ty { ty } else { &UNKNOWN }
}

#[inline]
pub(crate) fn neutral(ty: Type) -> omp_ast::Type {
    if matches!(ty.kind, Kind::Unknown) { omp_ast::Type::Unknown } else { omp_ast::Type::C(ty) }
}

pub(crate) fn unknown() -> Type {
    Kind::Unknown.into()
}

pub(crate) fn pointer_to(ty: Type) -> Type {
    Kind::Pointer(Arc::new(ty)).into()
}

pub(crate) fn array_of(ty: Type, extent: Extent) -> Type {
    Kind::Array(Arc::new((ty, extent))).into()
}

pub(crate) fn qualified(mut ty: Type, qualifiers: Qualifiers) -> Type {
    ty.qualifiers |= qualifiers;
    ty
}

/// `ty`, if further types may be built on it.
pub(crate) fn bounded(ty: Type) -> Type {
    if ty.depth() > MAX_TYPE_DEPTH { unknown() } else { ty }
}

/// `ty` without qualifiers, under its typedef name if that brings none.
pub(crate) fn unqualified(mut ty: &Type) -> Type {
    loop {
        match &ty.kind {
            Kind::Alias(alias) if !alias.target.all_qualifiers().is_empty() => ty = &alias.target,
            Kind::Array(array) if !array.0.all_qualifiers().is_empty() => {
                return array_of(unqualified(&array.0), array.1);
            }
            kind => return kind.clone().into(),
        }
    }
}

/// The type of an expression's value: arrays and functions become pointers, and qualifiers go.
pub(crate) fn decayed(ty: &Type) -> Type {
    match ty.resolved() {
        Kind::Array(array) => pointer_to(qualified(array.0.clone(), ty.all_qualifiers())),
        Kind::Function(_) => pointer_to(ty.clone()),
        _ => unqualified(ty),
    }
}

/// The type of a parameter that is declared as `ty`.
pub(crate) fn adjusted(ty: Type) -> Type {
    if matches!(ty.resolved(), Kind::Array(_) | Kind::Function(_)) { decayed(&ty) } else { ty }
}

/// What `*` or a subscript yields.
pub(crate) fn referenced(ty: &Type) -> Option<Type> {
    match ty.resolved() {
        Kind::Pointer(target) => Some(Type::clone(target)),
        Kind::Array(array) => Some(qualified(array.0.clone(), outer_qualifiers(ty))),
        Kind::Vector(vector) => Some(qualified(vector.0.clone(), outer_qualifiers(ty))),
        Kind::Function(_) => Some(ty.clone()),
        _ => None,
    }
}

fn outer_qualifiers(ty: &Type) -> Qualifiers {
    match &ty.kind {
        Kind::Alias(alias) => ty.qualifiers | outer_qualifiers(&alias.target),
        _ => ty.qualifiers,
    }
}

/// What a pointer points to, or the element of an array.
pub(crate) fn pointee(ty: &Type) -> Option<&Type> {
    match ty.resolved() {
        Kind::Pointer(target) => Some(target),
        Kind::Array(array) => Some(&array.0),
        _ => None,
    }
}

/// The function that a call through `ty` reaches.
pub(crate) fn callee(ty: &Type) -> Option<&Function> {
    match pointee(ty).unwrap_or(ty).resolved() {
        Kind::Function(function) => Some(function),
        _ => None,
    }
}

/// The arithmetic type that `ty` is, or that its enumeration is stored as.
#[inline]
pub(crate) fn arithmetic(ty: &Type) -> Option<Arithmetic> {
    match ty.resolved() {
        Kind::Arithmetic(arithmetic) => Some(*arithmetic),
        Kind::Tagged(tagged) => tagged.underlying,
        _ => None,
    }
}

pub(crate) fn is_integer(arithmetic: Arithmetic) -> bool {
    matches!(arithmetic.class, TypeClass::Integer | TypeClass::Logical)
}

pub(crate) fn is_bit_precise(arithmetic: Arithmetic) -> bool {
    arithmetic.spelling.as_bytes().ends_with(b")")
}

/// The members that lead to `name`, outermost first, each with its index: several where anonymous ones lie between.
pub(crate) fn member_path(record: &Tagged, name: Name) -> Option<smallvec::SmallVec<[(usize, &Member); 2]>> {
    record.members.iter().flatten().enumerate().find_map(|(index, member)| {
        let mut path = match (member.name, member.ty.resolved()) {
            (Some(own), _) if own == name => smallvec::SmallVec::new(),
            (None, Kind::Tagged(inner)) => member_path(inner, name)?,
            _ => return None,
        };
        path.insert(0, (index, member));
        Some(path)
    })
}

/// The type that two declarations of one entity give it.
pub(crate) fn composite(old: &Type, new: Type) -> Type {
    let says_less = match new.resolved() {
        Kind::Array(array) => array.1 == Extent::Missing,
        Kind::Function(function) => {
            function.parameters.is_none() && callee(old).is_some_and(|it| it.parameters.is_some())
        }
        _ => false,
    };
    if says_less && !matches!(old.kind, Kind::Unknown) { old.clone() } else { new }
}

const COMPLEX_PREFIX: &[u8] = b"_Complex ";

pub(crate) fn complex_of(real: Arithmetic) -> Arithmetic {
    let spelling = Name::new([COMPLEX_PREFIX, real.spelling.as_bytes()].concat());
    Arithmetic { spelling, class: TypeClass::Complex, size: real.size.saturating_mul(2), unsigned: real.unsigned }
}

/// The type of each part of a complex type; any other type is its own.
pub(crate) fn real_of(complex: Arithmetic) -> Arithmetic {
    let Some(spelling) = complex.spelling.as_bytes().strip_prefix(COMPLEX_PREFIX) else { return complex };
    let integer = [&b"char"[..], b"short", b"int", b"long", b"int128"].iter().any(|it| spelling.ends_with(it));
    let class = if integer { TypeClass::Integer } else { TypeClass::Real };
    Arithmetic { spelling: Name::new(spelling), class, size: complex.size / 2, unsigned: complex.unsigned }
}

impl Dialect {
    /// The integer promotions.
    #[inline]
    pub fn promoted(&self, ty: Arithmetic) -> Arithmetic {
        if ty.size < 4 && is_integer(ty) && !is_bit_precise(ty) { self.arithmetic(Basic::Int) } else { ty }
    }

    /// The usual arithmetic conversions.
    #[inline]
    pub fn common(&self, left: Arithmetic, right: Arithmetic) -> Arithmetic {
        if left == right { self.promoted(left) } else { self.common_of_distinct(left, right) }
    }

    fn common_of_distinct(&self, left: Arithmetic, right: Arithmetic) -> Arithmetic {
        if left.class == TypeClass::Complex || right.class == TypeClass::Complex {
            return complex_of(self.common(real_of(left), real_of(right)));
        }
        let (left, right) = (self.promoted(left), self.promoted(right));
        let long_long = [Basic::LongLong, Basic::UnsignedLongLong].map(|it| self.arithmetic(it));
        let rank = |ty: Arithmetic| (ty.class == TypeClass::Real, ty.size, long_long.contains(&ty), ty.unsigned);
        let (lower, higher) = if rank(left) < rank(right) { (left, right) } else { (right, left) };
        let cannot_hold = higher == long_long[0] && lower.unsigned && lower.size == higher.size;
        if cannot_hold { long_long[1] } else { higher }
    }
}
