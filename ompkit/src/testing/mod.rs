//! Generated OpenMP programs, and a harness that compares two compilers on them.
//!
//! A back end tests itself by building [`programs`] with a native OpenMP compiler and with its own command:
//!
//! ```no_run
//! use ompkit::Language;
//! use ompkit::testing::{compare, programs, samples};
//!
//! for program in samples(programs(20), 1).take(3) {
//!     let source = program.source(Language::C);
//!     compare(&source, Language::C, &["gcc", "-fopenmp"], &["ompkit", "cc", "--runtime=kmp"])?;
//! }
//! # Ok::<(), ompkit::testing::Mismatch>(())
//! ```

mod compare;
mod loops;
mod nests;
mod print;
mod simd;
mod steps;

pub use compare::{Mismatch, compare, output};
pub use loops::{Program, programs};
pub use nests::{Nests, nests};
use proptest::strategy::{Strategy, ValueTree};
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};
pub use simd::{SimdProgram, simd_programs};

/// The values of `strategy` that `seed` gives, the same on every run.
pub fn samples<S: Strategy>(strategy: S, seed: u8) -> impl Iterator<Item = S::Value> {
    let mut runner = TestRunner::new_with_rng(Config::default(), TestRng::from_seed(RngAlgorithm::ChaCha, &[seed; 32]));
    std::iter::from_fn(move || Some(strategy.new_tree(&mut runner).ok()?.current()))
}
