//! ompkit's host-neutral tree, its bridge from OpenMPIR and its analyses.
//!
//! A front end implements [`Host`]: it cuts a [`Unit`] into [`Item`]s and parses one item into a [`Tree`] that holds
//! flat pragma markers. The bridge turns those into [`Construct`]s, and the analyses give each construct its
//! [`Facts`]. Everything computed from an item counts tokens from the item's start, so it survives edits elsewhere.

mod analysis;
mod bridge;
pub mod check;
mod codes;
mod config;
mod db;
pub mod dependence;
pub mod dump;
pub mod edit;
pub mod effects;
mod host;
mod layout;
mod outline;
mod tree;
pub mod types;

pub use analysis::*;
pub use bridge::{MAX_CONSTRUCT_DEPTH, fits_device, tree};
pub use codes::CODES;
pub use config::*;
pub use db::*;
pub use host::*;
pub use layout::*;
pub use outline::*;
pub use tree::*;
pub use types::{Type, TypeClass};

/// A diagnostic located by an item's tokens.
pub type ItemDiagnostic = omp_ir::Diagnostic<omp_ir::TokenRange>;
