//! The forms in which records leave Rust: lines of text, pairs of Writables, or documents.

mod compress;
mod output;
mod parquet;
mod text;

use bson::raw::CStr;
use bson::{RawBsonRef as Bson, RawDocumentBuf};
pub use compress::compressor;
pub(crate) use output::Output;
pub(crate) use parquet::{Codec, Columns, OVERFLOW, OnMisfit, Seen};
use serde::Deserialize;
pub(crate) use text::{unescape, write_escaped, write_row};

use crate::record::{Field, Kind, Value};
use crate::{Error, Result};

/// What a job writes.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    #[default]
    Text,
    Sequence,
    Jsonl,
    Bson,
    Parquet,
    Mongodb,
}

/// How each row of a job's output is handed to Hadoop.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Writer {
    Lines,
    /// The first field is the key, and the others are the value.
    Pairs,
    /// The key is empty, and the value is a document.
    Documents,
}

/// Appends what `write` does, after its length: the bytes of a `BytesWritable`.
#[inline]
pub fn framed<T>(out: &mut Vec<u8>, write: impl FnOnce(&mut Vec<u8>) -> T) -> T {
    out.extend_from_slice(&[0; 4]);
    let start = out.len();
    let result = write(out);
    let length = (out.len() - start) as u32;
    out[start - 4..start].copy_from_slice(&length.to_be_bytes());
    result
}

/// Takes the bytes that [`framed`] has put at the start.
pub(crate) fn unframe<'a>(bytes: &mut &'a [u8]) -> Option<&'a [u8]> {
    let (length, rest) = bytes.split_first_chunk()?;
    let framed;
    (framed, *bytes) = rest.split_at_checked(u32::from_be_bytes(*length) as usize)?;
    Some(framed)
}

/// Appends the length and the bytes of the Writable that has these fields.
#[inline]
pub(crate) fn write_value(fields: &[Field], values: &[Value], out: &mut Vec<u8>) -> Result<()> {
    framed(out, |out| {
        fields.iter().zip(values).try_for_each(|(field, &value)| field.write(value, out))
    })
}

/// Each value with its field's name and kind.
pub(crate) fn named<'a>(
    fields: &'a [Field],
    values: &'a [Value<'a>],
) -> impl Iterator<Item = (&'a str, Kind, Value<'a>)> {
    fields.iter().zip(values).map(|(field, &value)| (&field.name[..], field.kind, value))
}

/// A document with these fields.
pub(crate) fn document<'a>(
    fields: impl Iterator<Item = (&'a str, Kind, Value<'a>)>,
) -> Result<RawDocumentBuf> {
    let mut document = RawDocumentBuf::new();
    for (name, kind, value) in fields {
        let key: &CStr = name.try_into()?;
        match value {
            Value::Null => document.append(key, Bson::Null),
            Value::Int(number) if kind == Kind::Int => document.append(key, number as i32),
            Value::Int(number) => document.append(key, number),
            Value::Str(text) => {
                let text = kind.to_utf8(text);
                document.append(
                    key,
                    str::from_utf8(&text)
                        .map_err(|_| Error::Data(format!("field {name}: it is not UTF-8")))?,
                );
            }
            Value::Bson(value) => document.append(key, value),
        }
    }
    Ok(document)
}
