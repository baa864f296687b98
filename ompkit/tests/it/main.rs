//! Tests of the public API.

mod lowered_c;
mod passes;
mod project;
