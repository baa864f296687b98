//! Canonical form, optimisation and outlining of OpenMP constructs.

pub mod code;
