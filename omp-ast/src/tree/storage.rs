//! The few facts about storage and ranges in which the base languages differ, and that the lowering needs.

use omp_ir::{Language, Name};

use super::{Attributes, ExprId, ExprKind, Symbol, Tree};
use crate::Type;
use crate::types::c;

impl Symbol {
    /// Whether it stands for storage that has other names too: a dummy argument without `value`, or an associate name.
    pub fn is_reference(&self) -> bool {
        let is_dummy =
            !matches!(self.ty, Type::C(_)) && self.has(Attributes::PARAMETER) && !self.has(Attributes::VALUE);
        is_dummy || self.selector.is_some()
    }
}

impl Tree {
    /// Whether `expression` is a bit-field, which has no address.
    pub fn is_bit_field(&self, expression: ExprId) -> bool {
        let ExprKind::Member { base, name, .. } = self[self.strip_parens(expression)].kind else { return false };
        matches!(&self[base].ty, Type::C(record) if has_bit_field(record, name))
    }

    /// Whether the range of an iterator includes its end, as in Fortran.
    pub fn includes_range_end(&self) -> bool {
        self.language == Language::Fortran
    }
}

fn has_bit_field(record: &c::Type, name: Name) -> bool {
    match record.resolved() {
        c::Kind::Pointer(target) => has_bit_field(target, name),
        c::Kind::Array(array) => has_bit_field(&array.0, name),
        c::Kind::Tagged(tagged) => tagged.members.iter().flatten().any(|member| match member.name {
            Some(own) => own == name && member.bits.is_some(),
            None => has_bit_field(&member.ty, name),
        }),
        _ => false,
    }
}
