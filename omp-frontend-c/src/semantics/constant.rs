//! Integer constant expressions. Each node is folded as it is built, so nothing here recurses.

use omp_ast::types::c::{Arithmetic, Kind, Type};
use omp_ast::{BinaryOp, TypeClass};

use super::conversion::{arithmetic, is_bit_precise};

/// What is known about an expression before the program runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Value {
    #[default]
    Unknown,
    /// An integer or a pointer. A 64-bit unsigned value is kept as its bits.
    Integer(i64),
    /// An object at a known address, as in the traditional `offsetof`.
    Object(i64),
}

impl Value {
    #[inline]
    pub fn integer(self) -> Option<i64> {
        if let Self::Integer(value) = self { Some(value) } else { None }
    }
}

impl From<Option<i64>> for Value {
    #[inline]
    fn from(value: Option<i64>) -> Self {
        value.map_or(Self::Unknown, Self::Integer)
    }
}

/// The number that `bits` stand for in `ty`.
pub(crate) fn widened(bits: i64, ty: &Type) -> i128 {
    let unsigned = arithmetic(ty).is_none_or(|it| it.unsigned);
    if unsigned { i128::from(bits as u64) } else { bits.into() }
}

/// `value` converted to an integer or pointer type.
pub(crate) fn converted(value: i128, ty: &Type) -> Option<i64> {
    match ty.resolved() {
        Kind::Pointer(_) => Some(value as i64),
        _ => wrapped(value, arithmetic(ty)?).map(|value| value as i64),
    }
}

fn wrapped(value: i128, ty: Arithmetic) -> Option<i128> {
    let spare = 128u32.checked_sub(u32::from(ty.size) * 8).filter(|&spare| spare >= 64)?;
    match ty.class {
        TypeClass::Logical => Some((value != 0).into()),
        TypeClass::Integer if is_bit_precise(ty) => None,
        TypeClass::Integer if ty.unsigned => Some((((value as u128) << spare) >> spare) as i128),
        TypeClass::Integer => Some((value << spare) >> spare),
        _ => None,
    }
}

/// `left operator right`, computed in `ty`.
pub(crate) fn fold(operator: BinaryOp, left: i128, right: i128, ty: Arithmetic) -> Option<i64> {
    let count = u32::try_from(right).ok().filter(|&count| count < u32::from(ty.size) * 8);
    let (left, right) = (wrapped(left, ty)?, wrapped(right, ty)?);
    let result = match operator {
        BinaryOp::Add => left + right,
        BinaryOp::Subtract => left - right,
        BinaryOp::Multiply => left.wrapping_mul(right),
        BinaryOp::Divide => left.checked_div(right)?,
        BinaryOp::Remainder => left.checked_rem(right)?,
        BinaryOp::ShiftLeft => left << count?,
        BinaryOp::ShiftRight => left >> count?,
        BinaryOp::BitAnd => left & right,
        BinaryOp::BitOr => left | right,
        BinaryOp::BitXor => left ^ right,
        BinaryOp::Equal => (left == right).into(),
        BinaryOp::NotEqual => (left != right).into(),
        BinaryOp::Less => (left < right).into(),
        BinaryOp::LessEqual => (left <= right).into(),
        BinaryOp::Greater => (left > right).into(),
        BinaryOp::GreaterEqual => (left >= right).into(),
        _ => return None,
    };
    wrapped(result, ty).map(|value| value as i64)
}
