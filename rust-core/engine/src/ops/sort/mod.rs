//! Sorting and merging of rows by the bytes of their keys.

mod external;
mod limit;
pub(crate) mod merge;
pub(crate) mod partition;
pub(crate) mod run;
mod spill;

pub(crate) use external::{Blocks, ExternalSort, SortedRuns};
pub(crate) use limit::{Cutoff, Limit, TopFilter};
pub(crate) use merge::Merge;
pub use partition::Prefixes;
pub(crate) use partition::{Boundaries, Partitioner};
pub(crate) use run::Run;
