//! The files of an Iceberg table: Parquet with field ids, their metrics, and position deletes.
//!
//! Iceberg's own library writes everything else, from what these modules say about the files.

mod conform;
pub(crate) mod deletes;
mod metrics;
mod schema;

pub(crate) use conform::conform;
pub(crate) use metrics::{FileMetrics, metrics_of};
pub(crate) use schema::{FieldIds, id_of, to_json};

/// The last column of a table. It holds the sort key of the document's `_id`, which differs for `"12"`
/// and `12`, and is the same for `12` and `12.0`.
pub(crate) const KEY: &str = "_ferrodoop_key";

/// Why no job and no command reads a table's files.
pub const READERS: &str = "an Iceberg table, whose files also hold deleted rows; read it with Spark, Trino, Hive \
    or pyiceberg";
