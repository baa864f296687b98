//! The few facts about storage and ranges in which the base languages differ, and that the lowering needs.

use omp_ir::{Language, Name, TokenRange};

use super::{Attributes, ConstructId, ExprId, ExprKind, Symbol, Tree};
use crate::types::c;
use crate::{Analysis, Reference, Type, TypeClass};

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
        matches!(&self[base].ty, Type::C(record) if matches!(find_member(record, name), Some((true, _))))
    }

    /// Whether `expression` is a member that may share its storage with others: a union's, or a bit-field.
    pub(crate) fn is_overlaid_member(&self, expression: ExprId) -> bool {
        let ExprKind::Member { base, name, .. } = self[expression].kind else { return false };
        matches!(&self[base].ty, Type::C(record) if find_member(record, name).is_some_and(|it| it.0 || it.1))
    }

    /// Whether `expression` is an operation or assignment that a Fortran procedure may define.
    pub fn may_be_defined_operation(&self, expression: ExprId) -> bool {
        let is_derived = |it: ExprId| matches!(self[it].ty.class(), TypeClass::Record | TypeClass::Unknown);
        self.language == Language::Fortran
            && match &self[expression].kind {
                ExprKind::Assign { target: left, value: right, .. } | ExprKind::Binary(_, left, right) => {
                    is_derived(*left) || is_derived(*right)
                }
                ExprKind::Opaque(operands) => is_derived(expression) || operands.iter().any(|it| is_derived(it.0)),
                _ => false,
            }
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

/// Whether the member `name` is a bit-field, and whether it lies in a union, perhaps an anonymous one.
fn find_member(record: &c::Type, name: Name) -> Option<(bool, bool)> {
    match record.resolved() {
        c::Kind::Pointer(target) => find_member(target, name),
        c::Kind::Array(array) => find_member(&array.0, name),
        c::Kind::Tagged(tagged) => {
            let (is_bit_field, is_in_union) = tagged.members.iter().flatten().find_map(|member| match member.name {
                Some(own) => (own == name).then_some((member.bits.is_some(), false)),
                None => find_member(&member.ty, name),
            })?;
            Some((is_bit_field, is_in_union || tagged.keyword == c::TagKeyword::Union))
        }
        _ => None,
    }
}
