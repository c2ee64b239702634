//! Streams JSON into BSON without building a tree, which preserves field order and repeated names.

use std::fmt;

use bson::RawDocument;
use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};

use super::literals::Literals;
use super::{dialects, typed};
use crate::base::error::wrong;
use crate::base::fast::digits;
use crate::base::limits::MAX_RECORD_BYTES;
use crate::document::{self, MAX_DEPTH, tag};
use crate::types::{self, number};
use crate::{Error, Result};

/// JSON nests deeper than its BSON: a type wrapper adds up to 3 levels, and each `$scope` adds one.
const MAX_JSON_DEPTH: usize = 2 * MAX_DEPTH + 3;

/// Parser state that all the values of one JSON text share.
struct Progress<'text> {
    /// The greatest nesting depth so far.
    deepest: usize,
    numbers: Literals<'text>,
}

/// A visitor that appends a value as BSON and returns its type tag.
struct Value<'a, 'text> {
    out: &'a mut Vec<u8>,
    depth: usize,
    progress: &'a mut Progress<'text>,
}

/// Appends a placeholder type tag and a field name. Returns true if the name had no JSON escapes.
struct Name<'a>(&'a mut Vec<u8>);

impl<'de> DeserializeSeed<'de> for Name<'_> {
    type Value = bool;

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<bool, D::Error> {
        json.deserialize_str(self)
    }
}

impl<'de> Visitor<'de> for Name<'_> {
    type Value = bool;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("a name")
    }

    fn visit_borrowed_str<E: de::Error>(self, name: &'de str) -> Result<bool, E> {
        self.0.push(0);
        self.0.extend_from_slice(name.as_bytes());
        self.0.push(0);
        Ok(true)
    }

    fn visit_str<E: de::Error>(self, name: &str) -> Result<bool, E> {
        if name.contains('\0') {
            return Err(E::custom("BSON allows no NUL in a name"));
        }
        self.visit_borrowed_str(name).map(|_| false)
    }
}

impl<'text> Value<'_, 'text> {
    fn put<E>(self, kind: u8, bytes: &[u8]) -> Result<u8, E> {
        self.out.extend_from_slice(bytes);
        Ok(kind)
    }

    /// Appends an integer that is too large for an `i64` as a Decimal128.
    fn put_wide<E: de::Error>(self, text: &str) -> Result<u8, E> {
        if text.trim_start_matches('-').len() > 34 {
            return Err(E::custom(wrong(text, "has over 34 digits, which no number can hold")));
        }
        self.put(tag::DECIMAL, &types::to_decimal(text).map_err(E::custom)?.bytes())
    }

    /// Starts a document by reserving its length prefix, and returns its offset in `out`.
    fn open<E: de::Error>(&mut self) -> Result<usize, E> {
        if self.depth >= MAX_JSON_DEPTH {
            return Err(E::custom(document::too_deep()));
        }
        self.progress.deepest = self.progress.deepest.max(self.depth + 1);
        self.out.extend_from_slice(&[0; 4]);
        Ok(self.out.len() - 4)
    }

    fn inner<E: de::Error>(&mut self) -> Result<Value<'_, 'text>, E> {
        // Allow twice the limit, because binary data is held as base64 until it is unwrapped.
        if self.out.len() > 2 * MAX_RECORD_BYTES {
            return Err(E::custom("the document has over 16 MiB as BSON"));
        }
        Ok(Value { out: self.out, depth: self.depth + 1, progress: self.progress })
    }
}

impl<'de> DeserializeSeed<'de> for Value<'_, '_> {
    type Value = u8;

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<u8, D::Error> {
        json.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Value<'_, '_> {
    type Value = u8;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("a value")
    }

    fn visit_unit<E>(self) -> Result<u8, E> {
        Ok(tag::NULL)
    }

    fn visit_bool<E>(self, flag: bool) -> Result<u8, E> {
        self.put(tag::BOOLEAN, &[flag.into()])
    }

    fn visit_i64<E>(self, number: i64) -> Result<u8, E> {
        self.progress.numbers.pass();
        match i32::try_from(number) {
            Ok(small) => self.put(tag::INT, &small.to_le_bytes()),
            Err(_) => self.put(tag::LONG, &number.to_le_bytes()),
        }
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<u8, E> {
        if let Ok(number) = i64::try_from(number) {
            return self.visit_i64(number);
        }
        let text = self.progress.numbers.take();
        self.put_wide(text)
    }

    /// serde_json also calls this for an integer over 64 bits, and rounds a tiny number to zero.
    fn visit_f64<E: de::Error>(self, number: f64) -> Result<u8, E> {
        if number != 0.0 && number.abs() < i64::MAX as f64 {
            self.progress.numbers.pass();
            return self.put(tag::DOUBLE, &number.to_le_bytes());
        }
        match self.progress.numbers.take() {
            text if number != 0.0 && !text.contains(['.', 'e', 'E']) => self.put_wide(text),
            text if number::to_nearest_double(text).is_none() => {
                Err(E::custom(wrong(text, "does not fit a double")))
            }
            _ => self.put(tag::DOUBLE, &number.to_le_bytes()),
        }
    }

    fn visit_str<E>(self, text: &str) -> Result<u8, E> {
        typed::push_string(text, self.out);
        Ok(tag::STRING)
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<u8, A::Error> {
        let start = self.open()?;
        for index in 0.. {
            let at = self.out.len();
            self.out.push(0);
            digits::write(index, self.out);
            self.out.push(0);
            let Some(kind) = items.next_element_seed(self.inner()?)? else {
                self.out.truncate(at);
                break;
            };
            self.out[at] = kind;
        }
        document::close(start, self.out);
        Ok(tag::ARRAY)
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut fields: A) -> Result<u8, A::Error> {
        let start = self.open()?;
        let (mut at, mut may_be_typed) = (self.out.len(), false);
        while let Some(unescaped) = fields.next_key_seed(Name(self.out))? {
            may_be_typed |= at == start + 4 && unescaped && self.out[at + 1] == b'$';
            self.out[at] = fields.next_value_seed(self.inner()?)?;
            at = self.out.len();
        }
        document::close(start, self.out);
        if may_be_typed && self.depth > 0 {
            return typed::unwrap(start, self.out).map_err(de::Error::custom);
        }
        Ok(tag::DOCUMENT)
    }
}

/// Parses one JSON value, appends it as BSON, and returns its type tag.
fn append(text: &[u8], depth: usize, out: &mut Vec<u8>) -> Result<u8> {
    let text = simdutf8::basic::from_utf8(text)
        .map_err(|_| Error::Data("the JSON is not UTF-8".into()))?;
    let (mut json, start) = (serde_json::Deserializer::from_str(text), out.len());
    let mut progress = Progress { deepest: 0, numbers: Literals::of(text) };
    json.disable_recursion_limit();
    let kind = Value { out, depth, progress: &mut progress }.deserialize(&mut json);
    let kind = kind.and_then(|kind| json.end().map(|()| kind));
    if kind.as_ref().is_err_and(serde_json::Error::is_syntax)
        && (depth > 0 || text.trim_start().starts_with('{'))
        && let Some(rewritten) = dialects::with_python_floats(text)
    {
        out.truncate(start);
        return append(rewritten.as_bytes(), depth, out);
    }
    let kind = kind.map_err(|error| {
        Error::Data(match error.to_string() {
            why if error.is_data() => why,
            _ if let Some(advice) = dialects::shell_advice(text) => {
                format!("this is not Extended JSON: {advice}")
            }
            why if why.starts_with("key must") => {
                format!("this is not Extended JSON, whose names need double quotes too: {why}")
            }
            why => format!("this is not valid JSON: {why}"),
        })
    })?;
    if progress.deepest > MAX_DEPTH && [tag::DOCUMENT, tag::ARRAY].contains(&kind) {
        document::check(RawDocument::from_bytes(&out[start..])?)?;
    }
    Ok(kind)
}

/// Appends the BSON of a document.
pub fn append_bson(text: &[u8], out: &mut Vec<u8>) -> Result<()> {
    match append(text, 0, out)? {
        tag::DOCUMENT => Ok(()),
        _ => Err(Error::Data("a document in braces is needed".into())),
    }
}

/// Parses any JSON value, and wraps it in a BSON document as the only field, with an empty name.
pub fn held(text: &str) -> Result<Vec<u8>> {
    let mut out = vec![0; 6];
    out[4] = append(text.as_bytes(), 1, &mut out)?;
    document::close(0, &mut out);
    Ok(out)
}
