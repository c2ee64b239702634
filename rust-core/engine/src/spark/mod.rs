//! Spark's data source: its options and types, scans with their pushdown, streams, and writes.

mod columns;
mod filter;
mod inference;
mod lineage;
mod options;
mod rows;
mod scan;
mod stream;
mod types;
mod variant;
mod write;

pub use inference::{infer_schema, prepare_schema};
pub use options::{Direction, Options};
pub use scan::Scan;
pub use stream::Stream;
pub use write::{Attempt, Write};
