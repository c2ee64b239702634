//! Rows of text: values between tabs, one row a line.

use std::io::Write;

use bson::oid::ObjectId;
use bson::{DateTime, RawBsonRef as Bson};

use crate::base::error::wrong;
use crate::base::fast::digits;
use crate::base::write_escaped;
use crate::document::build::build_document;
use crate::document::json::{self, Form};
use crate::types::convert::convert;
use crate::types::{Cell, Kind, Value, date};
use crate::{Error, Result};

/// These named fields as one line of output, or as one document.
pub fn whole_record<'v>(
    kind: Kind,
    fields: impl Iterator<Item = (&'v str, Kind, Value<'v>)>,
) -> Result<Cell<'static>> {
    if kind != Kind::Line {
        return Ok(Cell::Owned(kind, build_document(fields)?.into_bytes()));
    }
    let mut line = Vec::new();
    write_row(fields.map(|(_, kind, value)| (kind, value)), &mut line);
    Ok(Cell::Owned(kind, line))
}

#[inline(always)]
pub fn write_row<'a>(values: impl Iterator<Item = (Kind, Value<'a>)>, out: &mut Vec<u8>) {
    for (kind, value) in values {
        write_cell(kind, value, out);
        out.push(b'\t');
    }
    out.pop();
}

/// Null is `\N`.
#[inline(always)]
fn write_cell(kind: Kind, value: Value, out: &mut Vec<u8>) {
    match value {
        Value::Null => out.extend_from_slice(b"\\N"),
        Value::Int(number) => digits::write(number, out),
        Value::Str(text) if kind == Kind::Line => out.extend_from_slice(text),
        Value::Str(text) if kind == Kind::String => write_escaped(&kind.to_utf8(text), out),
        Value::Str(text) => write_escaped(text, out),
        Value::Bson(value) => write_bson(value, out),
    }
}

fn write_bson(value: Bson, out: &mut Vec<u8>) {
    // Writing to a vector cannot fail.
    let _ = match value {
        Bson::Double(number) if number.is_infinite() => {
            write!(out, "{}Infinity", if number < 0.0 { "-" } else { "" })
        }
        Bson::Double(number)
            if number.is_normal() && !(1e-6..1e21).contains(&number.abs())
                || number.is_subnormal() =>
        {
            write!(out, "{number:e}")
        }
        Bson::Double(number) => write!(out, "{number}"),
        Bson::Decimal128(number) => write!(out, "{number}"),
        Bson::ObjectId(id) => write!(out, "{id}"),
        Bson::Binary(binary) => write!(out, "{}", hex::encode(binary.bytes)),
        Bson::DateTime(date) if let Ok(text) = date.try_to_rfc3339_string() => {
            write!(out, "{text}")
        }
        // JSON has no tab and no line end of its own.
        _ => write!(out, "{}", json::show(value, Form::Relaxed)),
    };
}

/// A value of a declared kind from its text.
pub fn parse_typed(kind: Kind, truncate: bool, text: &str) -> Result<Cell<'_>> {
    let is = |words: [&str; 3]| words.iter().any(|word| text.eq_ignore_ascii_case(word));
    let value = match kind {
        Kind::Boolean => (is(["true", "yes", "1"]) || is(["false", "no", "0"]))
            .then(|| Bson::Boolean(is(["true", "yes", "1"]))),
        Kind::ObjectId => ObjectId::parse_str(text).ok().map(Bson::ObjectId),
        Kind::Date => date::parse_unambiguous(text.as_bytes())
            .map(|date| DateTime::from_millis(date.millis).into()),
        Kind::Bytes => {
            return hex::decode(text)
                .map(|bytes| Cell::Owned(kind, bytes))
                .map_err(|_| wrong(text.as_bytes(), "is not hexadecimal"));
        }
        Kind::Bson => {
            return json::to_bson(text)
                .map(|bytes| Cell::Owned(kind, bytes))
                .map_err(|error| Error::Data(error.to_string()));
        }
        _ => return convert(kind, truncate, Bson::String(text)),
    };
    Ok(Cell::Plain(Value::Bson(
        value.ok_or_else(|| wrong(text.as_bytes(), &format!("is no {}", kind.name())))?,
    )))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_value_breaks_a_row_or_looks_like_null() {
        let values = [Value::Str(b"a\tb\r\n"), Value::Str(b"\\N"), Value::Null, Value::Int(-7)];
        let mut out = Vec::new();
        write_row(values.into_iter().map(|value| (Kind::Text, value)), &mut out);
        assert_eq!(out, b"a\\tb\\r\\n\t\\\\N\t\\N\t-7");
    }
}
