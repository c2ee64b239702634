//! Sorting and merging of rows by the bytes of their keys.

pub(crate) mod merge;
mod partition;
pub(crate) mod rows;
pub(crate) mod run;

pub use partition::Prefixes;
pub(crate) use partition::{Cuts, Partitioner};
