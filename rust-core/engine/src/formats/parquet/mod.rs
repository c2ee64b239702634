//! Parquet files.

mod bytes;
mod dictionaries;
pub(crate) mod footer;
pub(crate) mod reader;
pub(crate) mod records;
mod statistics;
#[cfg(test)]
mod tests;
pub(crate) mod writer;

pub use reader::ParquetReader;
