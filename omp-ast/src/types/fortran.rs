//! Fortran types, with the shape and attributes that a declaration of a like entity needs.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use omp_ir::Name;

use super::{Questions, TypeClass};
use crate::{ExprId, SymbolId};

/// The type, shape and storage of a Fortran entity or expression.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Type {
    /// The declared type.
    pub base: Base,
    /// The dimensions; `None` for a scalar.
    pub shape: Option<Arc<Shape>>,
    /// Attributes that go with the type.
    pub qualifiers: Qualifiers,
}

bitflags::bitflags! {
    /// Attributes that components and expressions have too.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Qualifiers: u8 {
        /// `pointer`
        const POINTER = 1;
        /// `allocatable`
        const ALLOCATABLE = 1 << 1;
        /// `contiguous`
        const CONTIGUOUS = 1 << 2;
        /// `volatile`
        const VOLATILE = 1 << 3;
        /// `asynchronous`
        const ASYNCHRONOUS = 1 << 4;
        /// It is declared with `class`.
        const POLYMORPHIC = 1 << 5;
        /// It has a codimension.
        const COARRAY = 1 << 6;
    }
}

/// A declared type.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Base {
    /// An integer, real, complex or logical type.
    Numeric {
        /// Which.
        class: TypeClass,
        /// Its kind.
        kind: Value,
    },
    /// A character type, with its kind and length.
    Character(Arc<(Value, Value)>),
    /// A derived type.
    Derived(Arc<Derived>),
    /// `class(*)` or `type(*)`.
    Unlimited,
    /// A procedure, with the name of its interface if it has one.
    Procedure(Option<Name>),
    /// What a subroutine returns.
    None,
    /// A type that could not be worked out.
    Unknown,
}

/// A kind, length or bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Value {
    /// A known constant.
    Constant(i64),
    /// The value of this expression of the item, on entry to its scope.
    Expression(ExprId),
    /// `*`.
    Assumed,
    /// `:`, or the omitted upper bound of an assumed-shape array.
    Deferred,
    /// Fixed, but by something that this item cannot see.
    Unknown,
}

/// The dimensions of an array.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Shape {
    /// The lower and upper bound of each dimension.
    Bounds(Vec<(Value, Value)>),
    /// `(..)`.
    AssumedRank,
}

/// A derived type.
///
/// Use [`Derived::is`] to ask whether two are the same type, since either may lack its components.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Derived {
    /// Its name where it is defined.
    pub name: Name,
    /// The module that defines it.
    pub module: Option<Name>,
    /// Its symbol, if it is defined inside the item.
    pub local: Option<SymbolId>,
    /// The type that it extends.
    pub parent: Option<Arc<Derived>>,
    /// How deep types nest in it, through components and parents.
    pub depth: u32,
    /// Its components, inherited ones first; `None` where they are not at hand, as behind a pointer to itself.
    pub components: Option<Vec<Component>>,
}

impl Derived {
    /// How deep types nest before the inner ones are kept without their components, which bounds any recursion.
    pub const MAX_DEPTH: u32 = 48;

    /// A type whose components are not at hand.
    pub fn opaque(name: Name, module: Option<Name>) -> Self {
        Self { name, module, local: None, parent: None, depth: 0, components: None }
    }

    /// Makes it an extension of `parent`, before any component is added.
    pub fn extend(&mut self, mut parent: Arc<Self>) {
        self.components = parent.components.clone();
        self.depth = parent.depth;
        self.nest(&mut parent);
        self.parent = Some(parent);
    }

    /// Adds a component.
    pub fn push(&mut self, mut component: Component) {
        if let Base::Derived(inner) = &mut component.ty.base {
            self.nest(inner);
        }
        self.components.get_or_insert_default().push(component);
    }

    fn nest(&mut self, inner: &mut Arc<Self>) {
        if inner.depth >= Self::MAX_DEPTH {
            *inner = Arc::new(Self { local: inner.local, ..Self::opaque(inner.name, inner.module) });
        }
        self.depth = self.depth.max(inner.depth + 1);
    }

    /// Whether both stand for one definition.
    pub fn is(&self, other: &Self) -> bool {
        self.name == other.name && self.module == other.module
    }
}

impl Hash for Derived {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.name, self.module).hash(state);
    }
}

/// A component of a derived type.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Component {
    /// Its name.
    pub name: Name,
    /// Its type.
    pub ty: Type,
    /// Whether it has a default initializer.
    pub initialized: bool,
    /// Whether only the module that defines it can name it.
    pub private: bool,
}

impl From<Base> for Type {
    fn from(base: Base) -> Self {
        Self { base, shape: None, qualifiers: Qualifiers::empty() }
    }
}

impl Type {
    /// The bounds of each dimension; empty for a scalar or an assumed-rank array.
    pub fn bounds(&self) -> &[(Value, Value)] {
        match self.shape.as_deref() {
            Some(Shape::Bounds(bounds)) => bounds,
            _ => &[],
        }
    }
}

impl Questions for Type {
    fn class(&self) -> TypeClass {
        match self.base {
            Base::Numeric { class, .. } => class,
            Base::Character(_) => TypeClass::Character,
            Base::Derived(_) | Base::Unlimited => TypeClass::Record,
            Base::Procedure(_) => TypeClass::Function,
            Base::None => TypeClass::Void,
            Base::Unknown => TypeClass::Unknown,
        }
    }

    fn rank(&self) -> usize {
        self.bounds().len().max(self.shape.is_some().into())
    }

    fn element(&self) -> super::Type {
        super::Type::Fortran(self.base.clone().into())
    }

    fn element_size(&self) -> Option<u64> {
        let Base::Numeric { class, kind: Value::Constant(kind) } = self.base else { return None };
        let part = u64::try_from(kind).ok()?.checked_next_power_of_two()?;
        part.checked_mul(if class == TypeClass::Complex { 2 } else { 1 })
    }

    fn is_unsigned(&self) -> bool {
        false
    }

    fn is_pointer(&self) -> bool {
        self.qualifiers.contains(Qualifiers::POINTER)
    }

    fn is_allocatable(&self) -> bool {
        self.qualifiers.contains(Qualifiers::ALLOCATABLE)
    }

    fn is_const(&self) -> bool {
        false
    }

    fn is_volatile(&self) -> bool {
        self.qualifiers.contains(Qualifiers::VOLATILE)
    }

    fn is_incomplete(&self) -> bool {
        self.bounds().last().is_some_and(|bounds| bounds.1 == Value::Assumed)
    }
}
