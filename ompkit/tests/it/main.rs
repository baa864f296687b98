//! Tests of the public API.

mod project;
