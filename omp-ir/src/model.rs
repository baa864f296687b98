//! The directive model, generic over its operands.
//!
//! An operand is a piece of the base language: an expression, a list item or a type. The parser leaves each as a
//! [`TokenRange`](crate::TokenRange), and [`Directive::map`] turns them into anything else.

mod clause;
mod directive;
mod keyword;
mod map;
mod selector;

pub use clause::{
    AllocatorSpecification, Clause, Declaration, Identifier, IteratorSpecifier, Part, ReductionIdentifier,
};
pub use directive::{Directive, DirectiveName, Form};
pub use keyword::*;
pub use map::{OperandMap, Role, Site, common_block};
pub use selector::{Trait, TraitProperty, TraitSelector};
