//! Arrow batches: the Arrow type of a [`Type`](crate::types::Type), and documents into and out of arrays.

pub(crate) mod batch;
mod builder;
pub(crate) mod codes;
pub(crate) mod column;
pub(crate) mod inference;
pub(crate) mod layout;
pub(crate) mod matching;
mod nested;
mod number_range;
mod rare_types;
pub(crate) mod table_schema;

pub(crate) use builder::{Buffers, ColumnBuilder, Rest, RowState, distinct_names};
pub(crate) use column::{Column, Precision};
pub(crate) use inference::Inference;
pub(crate) use layout::Layout;

/// The name of a Parquet file's last column, if it has one for what fits no other.
pub(crate) const OVERFLOW: &str = "_overflow";

/// The scale of a `decimal` that names none. It leaves twenty digits before the point.
const MAX_SCALE: u8 = 18;

/// Readers hold timestamps in microseconds, so they fail at a date further from 1970 than this.
const MAX_MILLIS: u64 = i64::MAX as u64 / 1000;

/// Whether a string is a date in ISO 8601 that loses no digit as a timestamp.
fn is_timestamp(text: &[u8]) -> bool {
    text.get(4) == Some(&b'-')
        && crate::types::date::parse_unambiguous(text).is_some_and(|date| !date.is_finer)
}
