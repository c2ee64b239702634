//! The values of Arrow arrays that BSON has no type for, or that need a copy.

use arrow_array::Array;
use arrow_array::cast::AsArray;
use arrow_array::temporal_conversions::as_datetime;
use arrow_array::types::*;
use arrow_schema::{DataType, TimeUnit};
use bson::spec::BinarySubtype;
use bson::{Binary, RawBson, Uuid};

use super::layout::Encoded;
use crate::base::error::wrong;
use crate::types::to_decimal;
use crate::{Error, Result};

/// A decimal, or its text if it has over 34 digits.
fn decimal(text: String) -> RawBson {
    to_decimal(&text).map_or_else(|_| text.into(), RawBson::Decimal128)
}

/// ISO 8601 text, which keeps the digits below a millisecond.
fn timestamp<T: ArrowTimestampType>(array: &dyn Array, row: usize) -> Result<RawBson> {
    let time = array.as_primitive::<T>().value(row);
    let exact = as_datetime::<T>(time).ok_or_else(|| {
        Error::Data(format!("the timestamp {time} is more than 262,000 years from now"))
    })?;
    // With one width, the text sorts by time.
    let pattern = if T::UNIT == TimeUnit::Nanosecond {
        "%Y-%m-%dT%H:%M:%S%.9fZ"
    } else {
        "%Y-%m-%dT%H:%M:%S%.6fZ"
    };
    Ok(exact.format(pattern).to_string().into())
}

/// For a row that is not null.
pub fn value_at(array: &dyn Array, encoded: Encoded, row: usize) -> Result<RawBson> {
    let binary = |bytes: &[u8]| {
        let subtype =
            if encoded == Encoded::Uuid { BinarySubtype::Uuid } else { BinarySubtype::Generic };
        Binary { subtype, bytes: bytes.into() }.into()
    };
    Ok(match array.data_type() {
        DataType::UInt64 => decimal(array.as_primitive::<UInt64Type>().value(row).to_string()),
        DataType::Decimal128(..) => {
            decimal(array.as_primitive::<Decimal128Type>().value_as_string(row))
        }
        DataType::Decimal256(..) => {
            decimal(array.as_primitive::<Decimal256Type>().value_as_string(row))
        }
        DataType::Utf8View if encoded == Encoded::Uuid => {
            let text = array.as_string_view().value(row);
            Binary::from_uuid(Uuid::parse_str(text).map_err(|_| wrong(text, "is no uuid"))?).into()
        }
        DataType::Utf8View => {
            return Err(wrong(array.as_string_view().value(row), "is no objectid"));
        }
        DataType::Binary => binary(array.as_binary::<i32>().value(row)),
        DataType::BinaryView => binary(array.as_binary_view().value(row)),
        DataType::FixedSizeBinary(_) => binary(array.as_fixed_size_binary().value(row)),
        DataType::Timestamp(TimeUnit::Microsecond, _) => {
            timestamp::<TimestampMicrosecondType>(array, row)?
        }
        DataType::Timestamp(TimeUnit::Nanosecond, _) => {
            timestamp::<TimestampNanosecondType>(array, row)?
        }
        DataType::Time32(TimeUnit::Millisecond)
            if let Some(time) =
                array.as_primitive::<Time32MillisecondType>().value_as_time(row) =>
        {
            time.to_string().into()
        }
        DataType::Time64(TimeUnit::Microsecond)
            if let Some(time) =
                array.as_primitive::<Time64MicrosecondType>().value_as_time(row) =>
        {
            time.to_string().into()
        }
        DataType::Time64(TimeUnit::Nanosecond)
            if let Some(time) = array.as_primitive::<Time64NanosecondType>().value_as_time(row) =>
        {
            time.to_string().into()
        }
        other => return Err(Error::Data(format!("a value of the type {other} cannot be read"))),
    })
}
