//! What the specification's rules make of each construct.

mod facts;

pub use facts::*;
