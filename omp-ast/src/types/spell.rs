//! Types as their language writes them.

use std::fmt;

use omp_ir::{Language, Name};

use super::fortran::{self, Base, Qualifiers, Shape, Value};
use super::{Type, TypeClass, c};

/// What stands for a part that has no spelling of its own.
const UNKNOWN: &str = "?";

impl Type {
    /// The signed integer type of `size` bytes, which C calls `spelling`.
    pub fn integer(language: Language, spelling: &str, size: u8) -> Self {
        let (class, spelling) = (TypeClass::Integer, Name::new(spelling));
        match language {
            Language::C => {
                Self::C(c::Kind::Arithmetic(c::Arithmetic { spelling, class, size, unsigned: false }).into())
            }
            Language::Fortran => Self::Fortran(Base::Numeric { class, kind: Value::Constant(size.into()) }.into()),
        }
    }

    /// The declaration of a variable `name` of this type, without C's `;`. There is none if a part of the type is
    /// unknown, has no name, or is fixed only at run time.
    pub fn declaration(&self, name: &str) -> Option<String> {
        let text = match self {
            Self::Unknown => return None,
            Self::C(ty) => declare_c(ty, name),
            Self::Fortran(ty) => format!("{} :: {name}", spell_fortran(ty)),
        };
        (!text.contains(UNKNOWN)).then_some(text)
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unknown => f.pad(UNKNOWN),
            Self::C(ty) => f.pad(&declare_c(ty, "")),
            Self::Fortran(ty) => f.pad(&spell_fortran(ty)),
        }
    }
}

fn declare_c(mut ty: &c::Type, name: &str) -> String {
    let mut declarator = name.to_owned();
    loop {
        let words = ["const ", "volatile ", "__restrict ", "_Atomic "].into_iter().enumerate();
        let qualifiers: String = words.filter(|it| ty.qualifiers.bits() & 1 << it.0 != 0).map(|it| it.1).collect();
        let grouped = || if declarator.starts_with('*') { format!("({declarator})") } else { declarator.clone() };
        let base = match &ty.kind {
            c::Kind::Pointer(target) => {
                (ty, declarator) = (target, format!("*{qualifiers}{declarator}"));
                continue;
            }
            c::Kind::Array(array) => {
                let extent = match array.1 {
                    c::Extent::Fixed(length) => length.to_string(),
                    c::Extent::Variable(_) => UNKNOWN.to_owned(),
                    c::Extent::Missing => String::new(),
                };
                (ty, declarator) = (&array.0, format!("{}[{extent}]", grouped()));
                continue;
            }
            c::Kind::Function(function) => {
                let mut parameters: Vec<_> = function.parameters.iter().flatten().map(|it| declare_c(it, "")).collect();
                parameters.extend(function.variadic.then(|| "...".to_owned()));
                let is_void = parameters.is_empty() && function.parameters.is_some();
                let parameters = if is_void { "void".to_owned() } else { parameters.join(", ") };
                (ty, declarator) = (&function.result, format!("{}({parameters})", grouped()));
                continue;
            }
            c::Kind::Vector(vector) => {
                format!("{} __attribute__((vector_size({})))", declare_c(&vector.0, ""), vector.1)
            }
            c::Kind::Void => "void".to_owned(),
            c::Kind::Arithmetic(it) => it.spelling.to_string(),
            c::Kind::Tagged(it) => {
                let keyword = format!("{:?}", it.keyword).to_lowercase();
                format!("{keyword} {}", it.tag.map_or(UNKNOWN.into(), |tag| tag.to_str()))
            }
            c::Kind::Alias(it) => it.name.to_string(),
            c::Kind::Unknown => UNKNOWN.to_owned(),
        };
        return format!("{qualifiers}{base} {declarator}").trim_end().to_owned();
    }
}

fn spell_fortran(ty: &fortran::Type) -> String {
    let value = |value: Value| match value {
        Value::Constant(value) => value.to_string(),
        Value::Assumed => "*".to_owned(),
        Value::Deferred => ":".to_owned(),
        Value::Expression(_) | Value::Unknown => UNKNOWN.to_owned(),
    };
    let keyword = if ty.qualifiers.contains(Qualifiers::POLYMORPHIC) { "class" } else { "type" };
    let mut text = match &ty.base {
        Base::Numeric { class: TypeClass::Unknown, .. } | Base::None | Base::Unknown => UNKNOWN.to_owned(),
        Base::Numeric { class, kind } => format!("{class:?}({})", value(*kind)).to_lowercase(),
        Base::Character(it) if it.0 == Value::Constant(1) => format!("character({})", value(it.1)),
        Base::Character(it) => format!("character({}, {})", value(it.1), value(it.0)),
        Base::Derived(derived) => format!("{keyword}({})", derived.name),
        Base::Unlimited => format!("{keyword}(*)"),
        Base::Procedure(interface) => format!("procedure({})", interface.unwrap_or_default()),
    };
    let dimension = |&(lower, upper): &(Value, Value)| match (lower, upper) {
        (Value::Constant(1) | Value::Deferred, _) => value(upper),
        (_, Value::Deferred) => format!("{}:", value(lower)),
        _ => format!("{}:{}", value(lower), value(upper)),
    };
    match ty.shape.as_deref() {
        Some(Shape::Bounds(bounds)) => {
            text += &format!(", dimension({})", bounds.iter().map(dimension).collect::<Vec<_>>().join(", "));
        }
        Some(Shape::AssumedRank) => text += ", dimension(..)",
        None => {}
    }
    let attributes = ty.qualifiers.difference(Qualifiers::POLYMORPHIC | Qualifiers::COARRAY);
    attributes.iter_names().fold(text, |text, (name, _)| format!("{text}, {}", name.to_lowercase()))
}
