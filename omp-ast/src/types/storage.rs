//! What mapping asks of a type: what it points to, what it holds, and how its storage lies.

use omp_ir::Name;

use super::{Type, c, fortran};

impl Type {
    /// What one subscript or `*` gives, if it is a C array or pointer.
    pub fn pointee(&self) -> Option<Type> {
        let Self::C(ty) = self else { return None };
        match ty.resolved() {
            c::Kind::Pointer(pointee) => Some(Self::C((**pointee).clone())),
            c::Kind::Array(array) => Some(Self::C(array.0.clone())),
            _ => None,
        }
    }

    /// The members of a structure or derived type, as far as they are at hand. An anonymous one has no name.
    pub fn members(&self) -> impl Iterator<Item = (Option<Name>, Type)> + '_ {
        let (members, components) = match self {
            Self::C(ty) if let c::Kind::Tagged(tagged) = ty.resolved() => (tagged.members.as_deref(), None),
            Self::Fortran(fortran::Type { base: fortran::Base::Derived(it), .. }) => (None, it.components.as_deref()),
            _ => (None, None),
        };
        let members = members.into_iter().flatten().map(|member| (member.name, Self::C(member.ty.clone())));
        members.chain(components.into_iter().flatten().map(|it| (Some(it.name), Self::Fortran(it.ty.clone()))))
    }

    /// The only module that may name this member, if it is a private component.
    pub fn owner_of(&self, member: Name) -> Option<Name> {
        let Self::Fortran(fortran::Type { base: fortran::Base::Derived(derived), .. }) = self else { return None };
        let hides = |it: &&fortran::Derived| it.components.iter().flatten().any(|it| it.name == member && it.private);
        std::iter::successors(Some(&**derived), |it| it.parent.as_deref()).filter(hides).last()?.module
    }

    /// Whether it is a C pointer, which is a scalar of its own.
    pub fn is_c_pointer(&self) -> bool {
        matches!(self, Self::C(_)) && self.is_pointer()
    }

    /// Whether it is a Fortran pointer or allocatable, whose data lies apart from it.
    pub fn has_descriptor(&self) -> bool {
        matches!(self, Self::Fortran(_)) && (self.is_pointer() || self.is_allocatable())
    }

    /// Whether the elements of a Fortran array may lie apart. `is_whole` says that it is no section.
    pub fn may_have_gaps(&self, is_whole: bool) -> bool {
        let Self::Fortran(ty) = self else { return false };
        let is_packed = ty.qualifiers.intersects(fortran::Qualifiers::ALLOCATABLE | fortran::Qualifiers::CONTIGUOUS)
            || ty.bounds().iter().all(|bounds| bounds.1 != fortran::Value::Deferred);
        self.rank() > 0 && !(is_whole && is_packed)
    }

    /// Whether it is a scalar of Fortran's `type(c_ptr)`.
    pub fn is_c_ptr(&self) -> bool {
        let Self::Fortran(fortran::Type { base: fortran::Base::Derived(derived), shape: None, .. }) = self else {
            return false;
        };
        derived.name == "c_ptr"
    }
}
