//! C types. Typedef names are kept, so that an emitter can spell a type as its author did.

use std::hash::{BuildHasher, Hash, Hasher};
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
#[derive(Clone, Debug)]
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
    /// Its alignment in bytes, when its size is known.
    pub align: u32,
    /// The integer type of an enumeration.
    pub underlying: Option<Arithmetic>,
    /// Tells apart the untagged types of the file scope.
    pub serial: u64,
    summary: Summary,
}

/// What stands in for the insides of a named type. Types share their parts, so walking them can take exponential time.
#[derive(Clone, Copy, Debug, Default)]
struct Summary {
    fingerprint: u64,
    depth: u32,
}

impl Summary {
    fn of(contents: impl Hash, depth: u32) -> Self {
        Self { fingerprint: rustc_hash::FxBuildHasher.hash_one(contents), depth: depth + 1 }
    }
}

impl Tagged {
    /// A type that is declared and not yet defined.
    pub fn incomplete(keyword: TagKeyword, tag: Option<Name>, local: Option<SymbolId>, serial: u64) -> Self {
        let summary = Summary::default();
        Self { keyword, tag, local, members: None, size: None, align: 1, underlying: None, serial, summary }
    }

    /// The same type, defined. An enumeration has no members.
    pub fn defined(&self, members: Vec<Member>, size: Option<u64>, align: u32, underlying: Option<Arithmetic>) -> Self {
        let depth = members.iter().map(|member| member.ty.depth()).max().unwrap_or(0);
        let summary = Summary::of((&members, size, align, underlying), depth);
        Self { members: Some(members), size, align, underlying, summary, ..*self }
    }

    /// Whether both are the same type, complete or not.
    pub fn is(&self, other: &Self) -> bool {
        (self.keyword, self.tag, self.local, self.serial) == (other.keyword, other.tag, other.local, other.serial)
    }
}

impl PartialEq for Tagged {
    fn eq(&self, other: &Self) -> bool {
        self.is(other) && self.summary.fingerprint == other.summary.fingerprint
    }
}

impl Eq for Tagged {}

impl Hash for Tagged {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.keyword, self.tag, self.local, self.serial, self.summary.fingerprint).hash(state);
    }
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
    /// Its offset in bytes, when the size of the whole is known.
    pub offset: u64,
}

/// A typedef name.
#[derive(Clone, Debug)]
pub struct Alias {
    /// The name.
    pub name: Name,
    /// Its symbol, if it is declared inside the item.
    pub local: Option<SymbolId>,
    /// What it stands for.
    pub target: Type,
    /// The alignment that an attribute gives it; zero if that could not be worked out.
    pub align: Option<u32>,
    summary: Summary,
}

impl Alias {
    /// A name for `target`.
    pub fn new(name: Name, local: Option<SymbolId>, target: Type) -> Self {
        Self { name, local, align: None, summary: Summary::of(&target, target.depth()), target }
    }

    /// The same name with an alignment of its own.
    pub fn aligned(self, align: Option<u32>) -> Self {
        Self { align, ..self }
    }

    fn key(&self) -> impl Eq + Hash {
        (self.name, self.local, self.align, self.summary.fingerprint)
    }
}

impl PartialEq for Alias {
    fn eq(&self, other: &Self) -> bool {
        self.key() == other.key()
    }
}

impl Eq for Alias {}

impl Hash for Alias {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.key().hash(state);
    }
}

impl Function {
    fn is_compatible(&self, other: &Self) -> bool {
        let parameters_agree = self.parameters.as_ref().zip(other.parameters.as_ref()).is_none_or(|(a, b)| {
            self.variadic == other.variadic && a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.is_compatible(b))
        });
        parameters_agree && self.result.is_compatible(&other.result)
    }
}

impl From<Kind> for Type {
    fn from(kind: Kind) -> Self {
        Self { kind, qualifiers: Qualifiers::empty() }
    }
}

impl Type {
    /// What it is behind any typedef names.
    #[inline]
    pub fn resolved(&self) -> &Kind {
        let mut kind = &self.kind;
        while let Kind::Alias(alias) = kind {
            kind = &alias.target.kind;
        }
        kind
    }

    /// Its qualifiers, with those that typedef names and array elements bring.
    pub fn all_qualifiers(&self) -> Qualifiers {
        self.layers().map(|ty| ty.qualifiers).collect()
    }

    /// How many types lie inside one another in it.
    pub fn depth(&self) -> u32 {
        match &self.kind {
            Kind::Void | Kind::Arithmetic(_) | Kind::Unknown => 0,
            Kind::Pointer(inner) => inner.depth() + 1,
            Kind::Array(array) => array.0.depth() + 1,
            Kind::Vector(vector) => vector.0.depth() + 1,
            Kind::Function(it) => it.parameters.iter().flatten().map(Self::depth).fold(it.result.depth(), u32::max) + 1,
            Kind::Tagged(tagged) => tagged.summary.depth,
            Kind::Alias(alias) => alias.summary.depth,
        }
    }

    /// Whether the two are compatible types, their own qualifiers aside. An unknown type is compatible with none.
    pub fn is_compatible(&self, other: &Self) -> bool {
        match (self.resolved(), other.resolved()) {
            (Kind::Void, Kind::Void) => true,
            (Kind::Arithmetic(a), Kind::Arithmetic(b)) => a == b,
            (Kind::Pointer(a), Kind::Pointer(b)) => a.all_qualifiers() == b.all_qualifiers() && a.is_compatible(b),
            (Kind::Array(a), Kind::Array(b)) => {
                !matches!((a.1, b.1), (Extent::Fixed(a), Extent::Fixed(b)) if a != b) && a.0.is_compatible(&b.0)
            }
            (Kind::Vector(a), Kind::Vector(b)) => a.1 == b.1 && a.0.is_compatible(&b.0),
            (Kind::Function(a), Kind::Function(b)) => Arc::ptr_eq(a, b) || a.is_compatible(b),
            (Kind::Tagged(a), Kind::Tagged(b)) => a.is(b),
            (Kind::Tagged(tagged), Kind::Arithmetic(integer)) | (Kind::Arithmetic(integer), Kind::Tagged(tagged)) => {
                tagged.underlying == Some(*integer)
            }
            _ => false,
        }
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
        match self.innermost() {
            Kind::Arithmetic(arithmetic) => arithmetic.unsigned,
            Kind::Tagged(tagged) => tagged.underlying.is_some_and(|integer| integer.unsigned),
            _ => false,
        }
    }

    fn is_pointer(&self) -> bool {
        matches!(self.resolved(), Kind::Pointer(_))
    }

    fn is_allocatable(&self) -> bool {
        false
    }

    fn is_const(&self) -> bool {
        self.all_qualifiers().intersects(Qualifiers::CONST)
    }

    fn is_volatile(&self) -> bool {
        self.all_qualifiers().intersects(Qualifiers::VOLATILE | Qualifiers::ATOMIC)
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
