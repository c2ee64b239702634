//! Parquet files.

mod bytes;
pub(crate) mod footer;
pub(crate) mod reader;
pub(crate) mod records;
mod statistics;
#[cfg(test)]
mod tests;
pub(crate) mod writer;

pub use reader::ParquetReader;
