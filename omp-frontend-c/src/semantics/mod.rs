//! The rules of C that need no parser: conversions, layout, literals and constant arithmetic.

pub(crate) mod constant;
pub(crate) mod conversion;
pub(crate) mod layout;
pub(crate) mod literal;
