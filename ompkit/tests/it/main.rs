//! Tests of the public API.

mod checks;
mod dependence;
mod editing;
mod incremental;
mod limits;
mod lowered_c;
mod passes;
mod project;
mod syntax;
