//! The few facts about storage and ranges in which the base languages differ, and that the lowering needs.

use omp_ir::{Language, Name, TokenRange};

use super::{Attributes, ConstructId, ExprId, ExprKind, Symbol, Tree};
use crate::types::c;
use crate::{Analysis, Reference, Type};

impl Symbol {
    /// Whether it stands for storage that has other names too: a dummy argument without `value`, or an associate name.
    pub fn is_reference(&self) -> bool {
        let is_dummy =
            !matches!(self.ty, Type::C(_)) && self.has(Attributes::PARAMETER) && !self.has(Attributes::VALUE);
        is_dummy || self.selector.is_some()
    }
}

impl Analysis {
    /// A use of a static variable that `range` declares, of which a second copy of that code would have its own.
    pub fn static_declared_in(&self, tree: &Tree, range: TokenRange) -> Option<&Reference> {
        self.references_in(range).iter().find(|reference| {
            let it = &tree[reference.symbol];
            let is_defined = it.has(Attributes::STATIC) && !it.has(Attributes::EXTERN) && it.is_declared_in(range);
            it.is_variable() && is_defined && !it.ty.is_const()
        })
    }
}

impl Tree {
    /// Whether `expression` is a bit-field, which has no address.
    pub fn is_bit_field(&self, expression: ExprId) -> bool {
        let ExprKind::Member { base, name, .. } = self[self.strip_parens(expression)].kind else { return false };
        matches!(&self[base].ty, Type::C(record) if has_bit_field(record, name))
    }

    /// Whether an `allocate` directive or `allocators` construct applies to a Fortran `allocate` statement.
    pub fn allocates_later(&self, construct: ConstructId) -> bool {
        let is_deferred =
            |&item: &ExprId| matches!(&self[item].ty, ty @ Type::Fortran(_) if ty.is_allocatable() || ty.is_pointer());
        let arguments = &self[construct].arguments;
        arguments.is_empty() || arguments.iter().any(is_deferred)
    }

    /// Whether all of a scope's declarations must come before its first executable statement, as in Fortran.
    pub fn declarations_come_first(&self) -> bool {
        self.language == Language::Fortran
    }

    /// Whether a variable passed by address may be changed after the call. Fortran needs `target` for that.
    pub fn addresses_outlive_calls(&self) -> bool {
        self.language == Language::C
    }

    /// Whether `callee` is part of the language or its library, and so holds no construct and no array of the user's.
    pub fn is_library_function(&self, callee: ExprId) -> bool {
        self.symbol_of(callee).is_some_and(|symbol| self[symbol].has(Attributes::INTRINSIC | Attributes::SYSTEM))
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
