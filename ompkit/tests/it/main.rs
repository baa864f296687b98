//! Tests of the public API.

mod checks;
mod dependence;
mod lowered_c;
mod passes;
mod project;
