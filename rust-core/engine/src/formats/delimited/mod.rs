//! Tables of delimited text, such as CSV.

pub(crate) mod cells;
pub(crate) mod column_stats;
mod dialect;
pub(crate) mod header;
mod layout;
pub(crate) mod options;
pub(crate) mod reader;
pub(crate) mod records;
mod row_filter;
pub(crate) mod sniff;
mod sparse;
pub(crate) mod survey;
pub(crate) mod syntax;
#[cfg(test)]
mod tests;
mod totals;
mod whole_row;
