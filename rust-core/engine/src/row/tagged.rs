//! A lossless, tagged encoding for row values of any type. It does not preserve sort order.
//!
//! ```text
//! 00 null    01 integer    02 length, string    03 double    04 decimal    05 date
//! 06 document    07 a BSON document that holds the value alone
//! ```

use bson::{DateTime, Decimal128, RawBsonRef as Bson, RawDocument};

use super::key::{read_integer, write_integer};
use crate::base::fast::take;
use crate::types::Value;

#[inline(always)]
pub fn write(value: Value, out: &mut Vec<u8>) {
    match value {
        Value::Null => out.push(0),
        Value::Int(number) => {
            out.push(1);
            write_integer(number, out);
        }
        Value::Str(text) => {
            out.push(2);
            write_integer(text.len() as i64, out);
            out.extend_from_slice(text);
        }
        Value::Bson(Bson::Double(number)) => {
            out.push(3);
            out.extend_from_slice(&number.to_le_bytes());
        }
        Value::Bson(Bson::Decimal128(number)) => {
            out.push(4);
            out.extend_from_slice(&number.bytes());
        }
        Value::Bson(Bson::DateTime(date)) => {
            out.push(5);
            out.extend_from_slice(&date.timestamp_millis().to_le_bytes());
        }
        Value::Bson(Bson::Document(document)) => {
            out.push(6);
            out.extend_from_slice(document.as_bytes());
        }
        Value::Bson(value) => {
            out.push(7);
            out.extend_from_slice(bson::rawdoc! { "": value }.as_bytes());
        }
    }
}

/// Reads a value and advances `bytes` past it. Returns `None` if the bytes are corrupt.
#[inline(always)]
pub fn read<'a>(bytes: &mut &'a [u8]) -> Option<Value<'a>> {
    Some(match bytes.split_off_first()? {
        0 => Value::Null,
        1 => Value::Int(read_integer(bytes, 0)?),
        2 => {
            let length = usize::try_from(read_integer(bytes, 0)?).ok()?;
            Value::Str(bytes.split_off(..length)?)
        }
        3 => Value::Bson(Bson::Double(f64::from_le_bytes(take(bytes)?))),
        4 => Value::Bson(Decimal128::from_bytes(take(bytes)?).into()),
        5 => Value::Bson(DateTime::from_millis(i64::from_le_bytes(take(bytes)?)).into()),
        tag => {
            let length = u32::from_le_bytes(*bytes.first_chunk()?) as usize;
            let document = RawDocument::from_bytes(bytes.split_off(..length)?).ok()?;
            Value::Bson(if *tag == 6 { document.into() } else { document.get("").ok()?? })
        }
    })
}
