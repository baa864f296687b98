//! Tests of the public interface.

mod fixtures;
mod manual;
mod model;
mod reports;
mod robustness;
