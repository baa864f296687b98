//! Fortran types, and the text that declares them.

use std::sync::Arc;

use omp_ast::types::fortran::{Base, Derived, Qualifiers, Shape, Type, Value};
use omp_ast::{Home, TypeClass};
use omp_lower::code::{Scalar, Ty};

use super::printer::{Naming, Printer};

/// An integer, real, complex or logical type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Numeric {
    pub class: TypeClass,
    pub kind: Value,
}

impl Numeric {
    pub const LONG: Self = Self::new(TypeClass::Integer, 8);
    /// What comparisons and inquiries give: a logical of the default kind.
    pub const TRUTH: Self = Self { class: TypeClass::Logical, kind: Value::Unknown };

    pub const fn new(class: TypeClass, kind: i64) -> Self {
        Self { class, kind: Value::Constant(kind) }
    }

    pub fn of(ty: &Type) -> Option<Self> {
        match ty.base {
            Base::Numeric { class, kind } => Some(Self { class, kind }),
            _ => None,
        }
    }

    pub fn keyword(self) -> &'static str {
        match self.class {
            TypeClass::Real => "real",
            TypeClass::Complex => "complex",
            TypeClass::Logical => "logical",
            _ => "integer",
        }
    }
}

impl From<Scalar> for Numeric {
    fn from(scalar: Scalar) -> Self {
        match scalar {
            Scalar::Bool => Self::new(TypeClass::Logical, 1),
            Scalar::Int => Self::new(TypeClass::Integer, 4),
            Scalar::Long | Scalar::Unsigned | Scalar::Address => Self::LONG,
        }
    }
}

impl From<Numeric> for Type {
    fn from(Numeric { class, kind }: Numeric) -> Self {
        Base::Numeric { class, kind }.into()
    }
}

pub fn fortran_type(ty: &omp_ast::Type) -> Type {
    match ty {
        omp_ast::Type::Fortran(ty) => ty.clone(),
        _ => Base::Unknown.into(),
    }
}

pub fn value_type(ty: &Ty) -> Type {
    match ty {
        Ty::Scalar(scalar) => Numeric::from(*scalar).into(),
        Ty::Host(ty) => fortran_type(ty),
    }
}

/// Questions about how an entity of a type is declared and passed.
pub trait Form {
    fn has(&self, qualifiers: Qualifiers) -> bool;
    /// Whether it is a pointer or allocatable.
    fn is_deferred(&self) -> bool;
    fn is_assumed_rank(&self) -> bool;
    fn is_assumed_shape(&self) -> bool;
    fn is_procedure(&self) -> bool;
    /// A character's length.
    fn length(&self) -> Option<Value>;
    /// Whether its shape and length are constants.
    fn is_constant(&self) -> bool;
    /// Whether it has allocatable components, at any depth.
    fn has_allocatables(&self) -> bool;
    /// The type of one element.
    fn scalar(&self) -> Type;
    fn with_bounds(&self, bounds: Vec<(Value, Value)>) -> Type;
    /// `(:,:)` for its rank.
    fn colons(&self) -> String;
    /// `, allocatable` or `, pointer`, and `, contiguous`.
    fn storage(&self) -> String;
}

impl Form for Type {
    fn has(&self, qualifiers: Qualifiers) -> bool {
        self.qualifiers.intersects(qualifiers)
    }

    fn is_deferred(&self) -> bool {
        self.has(Qualifiers::POINTER | Qualifiers::ALLOCATABLE)
    }

    fn is_assumed_rank(&self) -> bool {
        self.shape.as_deref() == Some(&Shape::AssumedRank)
    }

    fn is_assumed_shape(&self) -> bool {
        !self.is_deferred() && self.bounds().last().is_some_and(|it| it.1 == Value::Deferred)
    }

    fn is_procedure(&self) -> bool {
        matches!(self.base, Base::Procedure(_))
    }

    fn length(&self) -> Option<Value> {
        match &self.base {
            Base::Character(parameters) => Some(parameters.1),
            _ => None,
        }
    }

    fn is_constant(&self) -> bool {
        let mut values = self.bounds().iter().flat_map(|it| [it.0, it.1]).chain(self.length());
        !self.is_assumed_rank() && values.all(|it| matches!(it, Value::Constant(_)))
    }

    fn has_allocatables(&self) -> bool {
        let (mut pending, mut seen) = (vec![self], rustc_hash::FxHashSet::default());
        while let Some(ty) = pending.pop() {
            let Base::Derived(derived) = &ty.base else { continue };
            if !ty.has(Qualifiers::POINTER) && seen.insert((derived.name, derived.module)) {
                let components = derived.components.iter().flatten().map(|it| &it.ty);
                if components.clone().any(|it| it.has(Qualifiers::ALLOCATABLE)) {
                    return true;
                }
                pending.extend(components);
            }
        }
        false
    }

    fn scalar(&self) -> Type {
        Type { base: self.base.clone(), shape: None, qualifiers: self.qualifiers & Qualifiers::POLYMORPHIC }
    }

    fn with_bounds(&self, bounds: Vec<(Value, Value)>) -> Type {
        Type { shape: (!bounds.is_empty()).then(|| Arc::new(Shape::Bounds(bounds))), ..self.clone() }
    }

    fn colons(&self) -> String {
        if self.is_assumed_rank() { "(..)".into() } else { parenthesized(self.bounds().iter().map(|_| ":".into())) }
    }

    fn storage(&self) -> String {
        let words = [
            (Qualifiers::ALLOCATABLE, ", allocatable"),
            (Qualifiers::POINTER, ", pointer"),
            (Qualifiers::CONTIGUOUS, ", contiguous"),
        ];
        let may_have_gaps = self.shape.is_some() && (self.has(Qualifiers::POINTER) || self.is_assumed_shape());
        let applies = |it: &&(Qualifiers, &str)| self.has(it.0) && (it.0 != Qualifiers::CONTIGUOUS || may_have_gaps);
        words.iter().filter(applies).map(|it| it.1).collect()
    }
}

/// `(a, b)`, or nothing for no items.
pub fn parenthesized(items: impl IntoIterator<Item = String>) -> String {
    let items: Vec<_> = items.into_iter().collect();
    if items.is_empty() { String::new() } else { format!("({})", items.join(", ")) }
}

/// `lower:upper`, without a lower bound of one.
pub fn bound_pair(lower: &str, upper: &str) -> String {
    match (lower, upper) {
        ("1", "") => ":".into(),
        ("1", _) => upper.into(),
        _ => format!("{lower}:{upper}"),
    }
}

impl Printer<'_, '_> {
    /// The type specifier of `ty`. `length` replaces that of a character type.
    pub fn specifier(&mut self, ty: &Type, length: Option<&str>, naming: Naming) -> String {
        let keyword = if ty.has(Qualifiers::POLYMORPHIC) { "class" } else { "type" };
        match &ty.base {
            &Base::Numeric { class, kind } => {
                format!("{}({})", Numeric { class, kind }.keyword(), self.parameter(kind, naming))
            }
            Base::Character(parameters) => {
                let length = length.map_or_else(|| self.parameter(parameters.1, naming), str::to_owned);
                match parameters.0 {
                    Value::Constant(1) => format!("character(len={length})"),
                    kind => format!("character(len={length}, kind={})", self.parameter(kind, naming)),
                }
            }
            Base::Derived(derived) => format!("{keyword}({})", self.type_name(derived, naming)),
            Base::Unlimited => format!("{keyword}(*)"),
            Base::Procedure(_) | Base::None | Base::Unknown => self.refuse("a value whose type is not known"),
        }
    }

    /// A kind, length or bound as it was declared.
    pub fn parameter(&mut self, value: Value, naming: Naming) -> String {
        match value {
            Value::Constant(value) if i32::try_from(value).is_ok() => value.to_string(),
            Value::Constant(value) => format!("{value}_8"),
            Value::Expression(expression) => self.spell_as(self.tree[expression].range, naming),
            Value::Assumed => "*".into(),
            Value::Deferred => ":".into(),
            Value::Unknown => self.refuse("a variable whose kind, length or bounds are not known"),
        }
    }

    /// `type, attributes :: name(bounds)` for an entity that is not automatic.
    pub fn static_declaration(&mut self, ty: &Type, attributes: &str, name: &str, naming: Naming) -> String {
        let specifier = self.specifier(ty, None, naming);
        let shape = if ty.is_deferred() {
            ty.colons()
        } else {
            let pairs = ty.bounds().iter().map(|&(lower, upper)| {
                let lower = self.parameter(lower, naming);
                bound_pair(&lower, &self.parameter(upper, naming))
            });
            parenthesized(pairs)
        };
        format!("{specifier}{}{attributes} :: {name}{shape}", ty.storage())
    }

    fn type_name(&mut self, derived: &Derived, naming: Naming) -> String {
        let tree = self.tree;
        if let Some(symbol) = derived.local {
            return self.name_as(symbol, naming);
        }
        let Some(module) = derived.module else { return derived.name.to_string() };
        let is_visible = |symbol: &&omp_ast::SymbolId| match tree[**symbol].home {
            Home::Module { scope: Some(scope), .. } => {
                naming == Naming::Procedure && self.context.sees_names && tree[scope].range.contains(self.context.token)
            }
            _ => true,
        };
        match self.index.module_types.get(&(module, derived.name)).and_then(|all| all.iter().find(is_visible)) {
            Some(&symbol) => tree[symbol].name.to_string(),
            None => self.output.import(module, derived.name),
        }
    }
}
