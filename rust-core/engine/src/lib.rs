//! All of Ferrodoop's logic. It knows nothing of the JVM.
//!
//! Data goes one way: an [`io::Source`] pushes records, a [`plan::Pipeline`] aggregates and sorts them
//! into blocks, Hadoop shuffles the blocks, and the pipeline merges them into output rows.
//!
//! Each module is a layer, and uses only those that are declared above it. `tests/layers.rs` checks that.

#![forbid(unsafe_code)]

pub mod base;

pub mod types;

pub mod document;

mod query;

mod row;

mod columnar;

pub mod writable;

pub mod io;

pub mod formats;

pub mod mongo;

pub mod ops;

pub mod plan;

pub mod exec;

pub mod sync;

pub mod spark;

pub mod frontend;

pub use base::error::{Error, Result, printable, printable_json};

/// The version that the jar must have too.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Property tests use one seed, so that a run can be repeated.
#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        cases,
        rng_seed: proptest::test_runner::RngSeed::Fixed(20_270_102),
        failure_persistence: None,
        ..Default::default()
    }
}
