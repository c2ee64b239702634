//! The file formats, each with its reader beside its writer, and the source that tells them apart.

pub(crate) mod columns;
pub(crate) mod csv;
pub(crate) mod delimited;
pub(crate) mod detect;
pub(crate) mod dump;
pub(crate) mod file_source;
pub(crate) mod iceberg;
pub(crate) mod json;
pub(crate) mod open;
pub(crate) mod parquet;
mod selecting;
pub(crate) mod sequence;
#[cfg(test)]
pub(crate) mod tests;
pub(crate) mod text;
pub(crate) mod traffic;

pub use columns::ColumnSource;
pub(crate) use columns::{ColumnOptions, ColumnWriter, Columns, Encoding, OnMisfit};
pub(crate) use delimited::cells::{Reading, parse_declared, possible_values};
pub(crate) use delimited::column_stats::Notation;
pub(crate) use delimited::header::ColumnIndex;
pub(crate) use delimited::options::{Consumer, Separator, Sign, TableOptions};
pub(crate) use delimited::survey::{InferredTypes, Surveying, TableSurvey};
pub use detect::RowLayout;
pub use dump::folder::{companion, is_metadata};
pub(crate) use dump::writer::DumpWriter;
pub use file_source::{Depth, FileSource};
pub use iceberg::READERS as ICEBERG_READERS;
pub(crate) use json::writer::JsonLinesWriter;
pub use parquet::ParquetReader;
pub(crate) use parquet::writer::PageCodec;
pub use text::reader::Dialect;
pub(crate) use text::reader::TextOptions;
pub(crate) use traffic::layout::TrafficColumns;
