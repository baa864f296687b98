//! Context selectors, as `when` and `match` hold them.

use crate::{Clause, DirectiveKind, Name, TokenRange, TraitSet};

/// One trait of a context selector, such as the `kind(gpu)` of `device={kind(gpu)}`. All must hold for a match.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct TraitSelector<E = TokenRange> {
    /// The set it is written in.
    pub set: TraitSet,
    /// The trait.
    pub name: Trait,
    /// The expression of `score(…):`.
    pub score: Option<E>,
    /// What stands in its parentheses.
    pub properties: Vec<TraitProperty<E>>,
}

/// The name of a trait.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
pub enum Trait {
    /// An enclosing construct. The properties of `simd` are clauses.
    Construct(DirectiveKind),
    /// `kind`, with names.
    Kind,
    /// `arch`, with names.
    Arch,
    /// `isa`, with names.
    Isa,
    /// `device_num`, with an expression.
    DeviceNum,
    /// `uid`, with a name.
    Uid,
    /// `vendor`, with names.
    Vendor,
    /// `extension`, with names.
    Extension,
    /// `requires`, with clauses.
    Requires,
    /// `atomic_default_mem_order`, with a name.
    AtomicDefaultMemOrder,
    /// `condition`, with an expression.
    Condition,
    /// A trait that an implementation defines, or a requirement written as a trait (`unified_address`).
    Other(Name),
}

/// A property of a trait.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
pub enum TraitProperty<E = TokenRange> {
    /// An identifier, or a string literal without its quotes: the two mean the same.
    Name(Name),
    /// An expression.
    Expression(E),
    /// A clause of `declare simd` or `requires`.
    Clause(Clause<E>),
}

impl<E> TraitSelector<E> {
    /// The properties that are names.
    pub fn names(&self) -> impl Iterator<Item = Name> {
        self.properties.iter().filter_map(|it| if let TraitProperty::Name(name) = it { Some(*name) } else { None })
    }

    /// The expression of `condition` or `device_num`.
    pub fn expression(&self) -> Option<&E> {
        self.properties.iter().find_map(|it| if let TraitProperty::Expression(it) = it { Some(it) } else { None })
    }

    /// The properties that are clauses.
    pub fn clauses(&self) -> impl Iterator<Item = &Clause<E>> {
        self.properties.iter().filter_map(|it| if let TraitProperty::Clause(it) = it { Some(it) } else { None })
    }
}
