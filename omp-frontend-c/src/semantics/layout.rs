//! Sizes, alignments and offsets, by the System V rules. Where those may not hold, the answer is that none is known.

use omp_ast::TypeClass;
use omp_ast::types::c::{Extent, Kind, Member, Qualifiers, TagKeyword, Type};

use super::conversion::is_bit_precise;
use crate::dialect::Dialect;

/// What attributes say about where a member or record lies.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Placement {
    /// The least alignment; zero if it could not be worked out.
    pub align: Option<u32>,
    pub packed: bool,
}

impl Placement {
    pub fn require(&mut self, align: u32) {
        self.align = Some(self.align.map_or(align, |old| if old == 0 || align == 0 { 0 } else { old.max(align) }));
    }

    fn least(self) -> Option<u64> {
        Some(u64::from(self.align.unwrap_or(1))).filter(|&align| align != 0)
    }
}

impl Dialect {
    /// `sizeof`.
    pub fn size_of(&self, ty: &Type) -> Option<u64> {
        let size = match ty.resolved() {
            Kind::Void | Kind::Function(_) => 1,
            Kind::Arithmetic(arithmetic) => arithmetic.size.into(),
            Kind::Pointer(_) => self.pointer_size.into(),
            Kind::Array(array) => match array.1 {
                Extent::Fixed(length) => return self.size_of(&array.0)?.checked_mul(length),
                Extent::Variable(_) | Extent::Missing => return None,
            },
            Kind::Vector(vector) => vector.1,
            Kind::Tagged(tagged) => tagged.size?,
            Kind::Alias(_) | Kind::Unknown => return None,
        };
        // Clang pads an atomic type of odd size and GCC does not.
        (size.is_power_of_two() || !ty.all_qualifiers().contains(Qualifiers::ATOMIC)).then_some(size)
    }

    /// `_Alignof`.
    pub fn align_of(&self, ty: &Type) -> Option<u64> {
        let align = match &ty.kind {
            _ if !self.has_known_layout() => return None,
            Kind::Alias(alias) => alias.align.map_or_else(|| self.align_of(&alias.target), |it| Some(it.into()))?,
            Kind::Array(array) => self.align_of(&array.0)?,
            Kind::Arithmetic(it) if it.class == TypeClass::Complex => (it.size / 2).into(),
            Kind::Arithmetic(it) if is_bit_precise(*it) && it.size > 8 => return None,
            // GCC limits a vector's alignment by the instruction set in use.
            Kind::Vector(vector) if vector.1 > 16 => return None,
            Kind::Tagged(tagged) => tagged.size.and(Some(tagged.align.into()))?,
            _ => self.size_of(ty)?,
        };
        let atomic = ty.qualifiers.contains(Qualifiers::ATOMIC) && !matches!(ty.resolved(), Kind::Array(_));
        let size = if atomic { self.size_of(ty)? } else { 0 };
        Some(if size <= 16 { align.max(size) } else { align }).filter(|&align| align != 0)
    }

    /// Gives each member its offset, and returns the record's size and alignment.
    pub fn lay_out(
        &self,
        keyword: TagKeyword,
        members: &mut [(Member, Placement)],
        whole: Placement,
    ) -> Option<(u64, u32)> {
        let (mut next_bit, mut end_bit, mut record_align) = (0u64, 0, whole.least()?);
        for (member, placement) in members {
            let packed = whole.packed || placement.packed;
            let natural = self.align_of(&member.ty)?;
            let align = if packed { 1 } else { natural }.max(placement.least()?);
            let flexible = matches!(member.ty.resolved(), Kind::Array(array) if array.1 == Extent::Missing);
            let type_bits = if flexible { 0 } else { self.size_of(&member.ty)?.checked_mul(8)? };
            let free = if keyword == TagKeyword::Union { 0 } else { next_bit };
            let boundary = match member.bits.map(u64::from) {
                None => align * 8,
                Some(0) => natural * 8,
                Some(_) if placement.align.is_some() => return None,
                Some(width) if !packed && free % (natural * 8) + width > type_bits => natural * 8,
                Some(_) => 1,
            };
            let start = free.checked_next_multiple_of(boundary)?;
            member.offset = start / 8;
            next_bit = start.checked_add(member.bits.map_or(type_bits, u64::from))?;
            end_bit = end_bit.max(next_bit);
            if member.bits.is_none() || member.name.is_some() {
                record_align = record_align.max(align);
            }
        }
        Some((end_bit.div_ceil(8).checked_next_multiple_of(record_align)?, record_align.try_into().ok()?))
    }
}
