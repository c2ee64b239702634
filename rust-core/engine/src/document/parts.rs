//! Takes documents and arrays apart and puts them together, for Java's `BsonValue` and its builder.
//!
//! A value travels in a holder, which is a document whose one field is named `v`. A list of parts has a
//! name and a holder for each, both [`framed`].

use bson::{RawBsonRef as Bson, RawDocument};

use super::build::append;
use super::elements::{self, Elements};
use super::{check, close, find, open, start_element, tag};
use crate::base::error::wrong;
use crate::base::framing::{framed, unframe};
use crate::types::convert::{convert, mismatch};
use crate::types::{Kind, Value};
use crate::{Error, Result};

const NAME: &str = "v";

fn holder(write: impl FnOnce(&mut Vec<u8>) -> Result<()>) -> Result<Vec<u8>> {
    let mut out = vec![0; 4];
    write(&mut out)?;
    close(0, &mut out);
    Ok(out)
}

pub fn hold(kind: Kind, value: Value) -> Result<Vec<u8>> {
    holder(|out| append(NAME, kind, value, out))
}

/// The same for a string, or for the text of a decimal or an ObjectId, in Java's modified UTF-8.
pub fn hold_text(kind: Kind, text: &[u8]) -> Result<Vec<u8>> {
    let text =
        simd_cesu8::mutf8::decode(text).map_err(|_| wrong(text, "has half of a surrogate pair"))?;
    hold(kind, convert(kind, false, Bson::String(&text))?.value())
}

/// The holder of the value at a path, unless that is missing.
pub fn hold_found(document: &[u8], path: &str) -> Result<Option<Vec<u8>>> {
    find(document, path)?.map(|value| hold(Kind::Any, Value::Bson(value))).transpose()
}

/// The fields of a document, or the elements of the array at a path. A missing or null array has none.
pub fn split(document: &[u8], array: Option<&str>) -> Result<Vec<u8>> {
    let name_in = |error: Error| error.at(format_args!("field {}", array.unwrap_or_default()));
    let whole = match array.map(|path| find(document, path)).transpose().map_err(name_in)? {
        None => document,
        Some(None | Some(Bson::Null)) => return Ok(Vec::new()),
        Some(Some(Bson::Array(items))) => items.as_bytes(),
        Some(Some(other)) => return Err(name_in(mismatch("array", other))),
    };
    let mut parts = Vec::new();
    for element in Elements::of(RawDocument::from_bytes(whole)?) {
        let element = element?;
        let name = str::from_utf8(element.name)
            .map_err(|_| wrong(element.name, "is a field's name, and is not UTF-8"))?;
        framed(&mut parts, |out| out.extend(name.bytes()));
        framed(&mut parts, |out| {
            let start = open(out);
            start_element(element.kind, NAME.as_bytes(), out);
            out.extend_from_slice(element.body);
            close(start, out);
        });
    }
    Ok(parts)
}

fn append_parts(mut parts: &[u8], is_array: bool, out: &mut Vec<u8>) -> Result<()> {
    for index in 0_u32.. {
        let Some((name, held)) = unframe(&mut parts).zip(unframe(&mut parts)) else { break };
        let value =
            elements::first(RawDocument::from_bytes(held)?, NAME)?.ok_or_else(elements::damaged)?;
        let mut number = itoa::Buffer::new();
        let name = if is_array { number.format(index).as_bytes() } else { name };
        if name.contains(&0) {
            return Err(wrong(name, "has a zero, which the name of a field cannot"));
        }
        start_element(value.kind, name, out);
        out.extend_from_slice(value.body);
    }
    Ok(())
}

/// The document that has these parts.
pub fn join(parts: &[u8]) -> Result<Vec<u8>> {
    let bytes = holder(|out| append_parts(parts, false, out))?;
    Kind::Bson.check(Kind::Bson.of_bytes(&bytes)?)?;
    check(RawDocument::from_bytes(&bytes)?).map(|()| bytes)
}

/// The holder of an array that has these parts. Their names do not count.
pub fn join_array(parts: &[u8]) -> Result<Vec<u8>> {
    holder(|out| {
        start_element(tag::ARRAY, NAME.as_bytes(), out);
        let start = open(out);
        append_parts(parts, true, out).map(|()| close(start, out))
    })
}
