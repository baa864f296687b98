//! C types. Typedef names are kept, so that an emitter can spell a type as its author did.

use std::sync::Arc;

use omp_ir::Name;

use super::{Questions, TypeClass};
use crate::{ExprId, SymbolId};

/// A qualified C type.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Type {
    /// The unqualified type.
    pub kind: Kind,
    /// Its qualifiers.
    pub qualifiers: Qualifiers,
}

bitflags::bitflags! {
    /// Type qualifiers.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Qualifiers: u8 {
        /// `const`
        const CONST = 1;
        /// `volatile`
        const VOLATILE = 1 << 1;
        /// `restrict`
        const RESTRICT = 1 << 2;
        /// `_Atomic`
        const ATOMIC = 1 << 3;
    }
}

/// An unqualified C type.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// `void`.
    Void,
    /// An arithmetic type.
    Arithmetic(Arithmetic),
    /// A pointer to a type.
    Pointer(Arc<Type>),
    /// An array of a type.
    Array(Arc<(Type, Extent)>),
    /// A GNU vector of a type, with its size in bytes.
    Vector(Arc<(Type, u64)>),
    /// A function.
    Function(Arc<Function>),
    /// A structure, union or enumeration.
    Tagged(Arc<Tagged>),
    /// A typedef name, or a type that the compiler names, such as `__builtin_va_list`.
    Alias(Arc<Alias>),
    /// A type that could not be worked out.
    Unknown,
}

/// An arithmetic type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Arithmetic {
    /// Its keywords, such as `unsigned long` or `_Complex float`.
    pub spelling: Name,
    /// Integer, logical, real or complex.
    pub class: TypeClass,
    /// Its size in bytes.
    pub size: u8,
    /// Whether it is an unsigned integer.
    pub unsigned: bool,
}

/// The length of an array.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Extent {
    /// A known constant.
    Fixed(u64),
    /// Fixed when the declaration is reached, by this expression if the item holds it.
    Variable(Option<ExprId>),
    /// Not given.
    Missing,
}

/// A function type.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Function {
    /// What it returns.
    pub result: Type,
    /// The adjusted types of its parameters, or `None` without a prototype.
    pub parameters: Option<Vec<Type>>,
    /// Whether the list ends with `...`.
    pub variadic: bool,
}

/// A structure, union or enumeration.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Tagged {
    /// Which of the three.
    pub keyword: TagKeyword,
    /// Its tag.
    pub tag: Option<Name>,
    /// Its symbol, if it is declared inside the item. An untagged type has one too.
    pub local: Option<SymbolId>,
    /// Its members, or `None` where it is still incomplete, as behind a pointer to itself.
    pub members: Option<Vec<Member>>,
    /// Its size in bytes, if known.
    pub size: Option<u64>,
}

/// The keyword of a [`Tagged`] type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TagKeyword {
    /// `struct`
    Struct,
    /// `union`
    Union,
    /// `enum`
    Enum,
}

/// A member of a structure or union.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Member {
    /// Its name; an anonymous structure or union has none.
    pub name: Option<Name>,
    /// Its type.
    pub ty: Type,
    /// Its width, if it is a bit-field.
    pub bits: Option<u32>,
}

/// A typedef name.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Alias {
    /// The name.
    pub name: Name,
    /// Its symbol, if it is declared inside the item.
    pub local: Option<SymbolId>,
    /// What it stands for.
    pub target: Type,
}

impl From<Kind> for Type {
    fn from(kind: Kind) -> Self {
        Self { kind, qualifiers: Qualifiers::empty() }
    }
}

impl Type {
    /// What it is behind any typedef names.
    pub fn resolved(&self) -> &Kind {
        self.layers().map(|ty| &ty.kind).find(|kind| !matches!(kind, Kind::Alias(_))).unwrap_or(&self.kind)
    }

    /// The type, then each type that its typedef names and array dimensions lead to.
    fn layers(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |ty| match &ty.kind {
            Kind::Alias(alias) => Some(&alias.target),
            Kind::Array(array) => Some(&array.0),
            _ => None,
        })
    }

    fn innermost(&self) -> &Kind {
        self.layers().last().map_or(&self.kind, |ty| &ty.kind)
    }

    fn is_qualified(&self, qualifiers: Qualifiers) -> bool {
        self.layers().any(|ty| ty.qualifiers.intersects(qualifiers))
    }
}

impl Questions for Type {
    fn class(&self) -> TypeClass {
        match self.innermost() {
            Kind::Void => TypeClass::Void,
            Kind::Arithmetic(arithmetic) => arithmetic.class,
            Kind::Pointer(_) => TypeClass::Pointer,
            Kind::Vector(_) => TypeClass::Vector,
            Kind::Function(_) => TypeClass::Function,
            Kind::Tagged(tagged) if tagged.keyword == TagKeyword::Enum => TypeClass::Integer,
            Kind::Tagged(_) => TypeClass::Record,
            Kind::Array(_) | Kind::Alias(_) | Kind::Unknown => TypeClass::Unknown,
        }
    }

    fn rank(&self) -> usize {
        self.layers().filter(|ty| matches!(ty.kind, Kind::Array(_))).count()
    }

    fn element(&self) -> super::Type {
        // The outermost name that hides no array and no qualifier is the author's own spelling.
        let is_plain = |ty: &&Self| ty.rank() == 0 && ty.layers().skip(1).all(|inner| inner.qualifiers.is_empty());
        super::Type::C(self.layers().find(is_plain).unwrap_or(self).kind.clone().into())
    }

    fn element_size(&self) -> Option<u64> {
        match self.innermost() {
            Kind::Arithmetic(arithmetic) => Some(arithmetic.size.into()),
            Kind::Pointer(_) => Some(8),
            Kind::Vector(vector) => Some(vector.1),
            Kind::Tagged(tagged) => tagged.size,
            _ => None,
        }
    }

    fn is_unsigned(&self) -> bool {
        matches!(self.innermost(), Kind::Arithmetic(Arithmetic { unsigned: true, .. }))
    }

    fn is_pointer(&self) -> bool {
        matches!(self.resolved(), Kind::Pointer(_))
    }

    fn is_allocatable(&self) -> bool {
        false
    }

    fn is_const(&self) -> bool {
        self.is_qualified(Qualifiers::CONST)
    }

    fn is_volatile(&self) -> bool {
        self.is_qualified(Qualifiers::VOLATILE | Qualifiers::ATOMIC)
    }

    fn is_incomplete(&self) -> bool {
        match self.resolved() {
            Kind::Void => true,
            Kind::Array(array) => array.1 == Extent::Missing,
            Kind::Tagged(tagged) => tagged.members.is_none(),
            _ => false,
        }
    }
}
