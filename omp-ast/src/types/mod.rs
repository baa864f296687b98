//! Types. C's and Fortran's do not unify, so both are kept as data, behind the questions that OpenMP asks.

pub mod c;
pub mod fortran;
mod spell;
mod storage;

/// The type of a symbol or expression. Cloning one is cheap.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub enum Type {
    /// Not known, after an error or because a header or module is missing. Checks stay silent about it.
    #[default]
    Unknown,
    /// A C type.
    C(c::Type),
    /// A Fortran type with its shape and its `pointer` or `allocatable` attribute.
    Fortran(fortran::Type),
}

/// What the elements of a type are, whatever its rank.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TypeClass {
    /// An integer, C character or enumeration.
    Integer,
    /// `_Bool` or `logical`.
    Logical,
    /// A real floating type.
    Real,
    /// A complex type.
    Complex,
    /// Fortran's `character`.
    Character,
    /// A C pointer. A Fortran pointer has the class of its target.
    Pointer,
    /// A structure, union or derived type.
    Record,
    /// A GNU vector.
    Vector,
    /// A function or procedure.
    Function,
    /// `void`, or what a subroutine returns.
    Void,
    /// Not known.
    Unknown,
}

macro_rules! questions {
    ($($(#[$doc:meta])* fn $name:ident() -> $answer:ty = $unknown:expr;)*) => {
        /// The questions that both languages' types answer.
        pub(crate) trait Questions {
            $(fn $name(&self) -> $answer;)*
        }

        impl Type {$(
            $(#[$doc])*
            pub fn $name(&self) -> $answer {
                match self {
                    Self::Unknown => $unknown,
                    Self::C(ty) => Questions::$name(ty),
                    Self::Fortran(ty) => Questions::$name(ty),
                }
            }
        )*}
    };
}

questions! {
    /// The class of its elements, or its own if it is no array.
    fn class() -> TypeClass = TypeClass::Unknown;
    /// The number of array dimensions.
    fn rank() -> usize = 0;
    /// The type of one element with all dimensions taken off, as a plain, unqualified value.
    fn element() -> Type = Type::Unknown;
    /// The size of [`Self::element`] in bytes, if it is a known constant.
    fn element_size() -> Option<u64> = None;
    /// Whether its elements are unsigned integers.
    fn is_unsigned() -> bool = false;
    /// Whether it is a C pointer or has the `pointer` attribute.
    fn is_pointer() -> bool = false;
    /// Whether it has the `allocatable` attribute.
    fn is_allocatable() -> bool = false;
    /// Whether it is `const`.
    fn is_const() -> bool = false;
    /// Whether it is `volatile` or `_Atomic`.
    fn is_volatile() -> bool = false;
    /// Whether its size is out of reach: an incomplete type or an assumed-size array.
    fn is_incomplete() -> bool = false;
}

impl Type {
    /// The type of a Fortran allocatable that can hold any value of this type and rank.
    pub fn allocatable(&self) -> Self {
        let Self::Fortran(ty) = self else { return Self::Unknown };
        Self::Fortran(fortran::Type { qualifiers: fortran::Qualifiers::ALLOCATABLE, ..ty.clone() })
    }

    /// Whether it is a scalar in OpenMP's sense: of rank zero, and no structure or character string.
    pub fn is_scalar(&self) -> bool {
        use TypeClass::*;
        self.rank() == 0 && matches!(self.class(), Integer | Logical | Real | Complex | Pointer)
    }

    /// The number of elements of a one-dimensional array, if that is a known constant.
    pub fn length(&self) -> Option<i64> {
        use fortran::Value::Constant;
        match self {
            Self::C(ty) => match ty.resolved() {
                c::Kind::Array(array) if self.rank() == 1 => match array.1 {
                    c::Extent::Fixed(length) => length.try_into().ok(),
                    _ => None,
                },
                _ => None,
            },
            Self::Fortran(ty) => match *ty.bounds() {
                [(Constant(lower), Constant(upper))] => upper.checked_sub(lower)?.checked_add(1),
                _ => None,
            },
            Self::Unknown => None,
        }
    }

    /// Whether its elements and `other`'s have one type, whatever their qualifiers and typedef names. A character
    /// length of `*` in `self` stands for any.
    pub fn has_same_elements(&self, other: &Self) -> bool {
        match (self.element(), other.element()) {
            (Self::C(left), Self::C(right)) => same_c(&left, &right),
            (Self::Fortran(left), Self::Fortran(right)) => same_fortran(&left.base, &right.base),
            _ => false,
        }
    }
}

fn same_c<'t>(mut left: &'t c::Type, mut right: &'t c::Type) -> bool {
    use c::Kind::*;
    loop {
        (left, right) = match (left.resolved(), right.resolved()) {
            (Pointer(a), Pointer(b)) => (&**a, &**b),
            (Array(a), Array(b)) => (&a.0, &b.0),
            (Tagged(a), Tagged(b)) if a.tag.is_some() => return (a.tag, a.local) == (b.tag, b.local),
            (a, b) => return a == b,
        };
    }
}

fn same_fortran(left: &fortran::Base, right: &fortran::Base) -> bool {
    use fortran::{Base, Value};
    let agree = |a, b| !matches!((a, b), (Value::Constant(a), Value::Constant(b)) if a != b);
    match (left, right) {
        (Base::Numeric { class: a, kind: x }, Base::Numeric { class: b, kind: y }) => a == b && agree(*x, *y),
        (Base::Character(a), Base::Character(b)) => agree(a.0, b.0) && agree(a.1, b.1),
        (Base::Derived(a), Base::Derived(b)) => a.is(b),
        _ => false,
    }
}
