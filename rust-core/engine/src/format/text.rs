//! Rows of text: values between tabs, one row a line.

use std::borrow::Cow;
use std::io::Write;

use bson::RawBsonRef as Bson;

use crate::document::json::{self, Form};
use crate::fast::{self, digits};
use crate::record::{Kind, Value};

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

/// A backslash keeps a tab or a line's end in a value from breaking the row.
#[inline(always)]
pub fn write_escaped(text: &[u8], out: &mut Vec<u8>) {
    if fast::any(text, |window| fast::at_most(window, b'\r') | fast::equal(window, b'\\')) {
        escape(text, out);
    } else {
        fast::append(out, text);
    }
}

fn escape(text: &[u8], out: &mut Vec<u8>) {
    for &byte in text {
        match byte {
            b'\t' => out.extend_from_slice(b"\\t"),
            b'\n' => out.extend_from_slice(b"\\n"),
            b'\r' => out.extend_from_slice(b"\\r"),
            b'\\' => out.extend_from_slice(b"\\\\"),
            _ => out.push(byte),
        }
    }
}

/// The opposite of [`write_escaped`].
pub fn unescape(cell: &[u8]) -> Cow<'_, [u8]> {
    if !cell.contains(&b'\\') {
        return cell.into();
    }
    let (mut text, mut rest) = (Vec::new(), cell);
    while let [byte, after @ ..] = rest {
        let (plain, length) = match (byte, after.first()) {
            (b'\\', Some(b't')) => (b'\t', 2),
            (b'\\', Some(b'n')) => (b'\n', 2),
            (b'\\', Some(b'r')) => (b'\r', 2),
            (b'\\', Some(b'\\')) => (b'\\', 2),
            _ => (*byte, 1),
        };
        text.push(plain);
        rest = &rest[length..];
    }
    text.into()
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
