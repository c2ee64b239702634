//! Documents from named values.

use std::collections::{HashMap, HashSet};

use bson::raw::CStr;
use bson::{RawBsonRef as Bson, RawDocumentBuf};

use super::{close, start_element, tag};
use crate::base::fast;
use crate::types::data_type::MAX_NESTING;
use crate::types::{Field, Kind, Value};
use crate::{Error, Result};

/// Room for most rows, which saves growing their buffers.
const USUAL_BYTES: usize = 256;

/// Each value with its field's name and kind.
pub(crate) fn named<'a>(
    fields: &'a [Field],
    values: &'a [Value<'a>],
) -> impl Iterator<Item = (&'a str, Kind, Value<'a>)> {
    fields.iter().zip(values).map(|(field, &value)| (&field.name[..], field.kind, value))
}

/// Appends a value as an element of a document.
#[inline]
pub(crate) fn append(name: &str, kind: Kind, value: Value, out: &mut Vec<u8>) -> Result<()> {
    <&CStr>::try_from(name)?;
    let mut put = |tag: u8, body: &[u8]| {
        start_element(tag, name.as_bytes(), out);
        out.extend_from_slice(body);
    };
    match value {
        Value::Null => put(tag::NULL, &[]),
        Value::Int(number) if kind == Kind::Int => put(tag::INT, &(number as i32).to_le_bytes()),
        Value::Int(number) => put(tag::LONG, &number.to_le_bytes()),
        Value::Str(text) => {
            let text = kind.to_utf8(text);
            if !text.is_ascii() && str::from_utf8(&text).is_err() {
                return Err(Error::Data(format!("field {name}: it is not UTF-8")));
            }
            put(tag::STRING, &(text.len() as u32 + 1).to_le_bytes());
            fast::append(out, &text);
            out.push(0);
        }
        Value::Bson(value) => append_value(name.as_bytes(), value, out),
    }
    Ok(())
}

/// Appends an element, whose name must have no zero byte.
#[inline(always)]
pub(crate) fn append_value(name: &[u8], value: Bson, out: &mut Vec<u8>) {
    start_element(value.element_type() as u8, name, out);
    match value {
        Bson::Null => {}
        Bson::Boolean(flag) => out.push(flag.into()),
        Bson::Int32(number) => out.extend_from_slice(&number.to_le_bytes()),
        Bson::Int64(number) => out.extend_from_slice(&number.to_le_bytes()),
        Bson::Double(number) => out.extend_from_slice(&number.to_le_bytes()),
        Bson::Decimal128(number) => out.extend_from_slice(&number.bytes()),
        Bson::DateTime(date) => out.extend_from_slice(&date.timestamp_millis().to_le_bytes()),
        Bson::ObjectId(id) => out.extend_from_slice(&id.bytes()),
        Bson::Document(inner) => out.extend_from_slice(inner.as_bytes()),
        Bson::Array(inner) => out.extend_from_slice(inner.as_bytes()),
        Bson::String(text) => {
            out.extend_from_slice(&(text.len() as u32 + 1).to_le_bytes());
            fast::append(out, text.as_bytes());
            out.push(0);
        }
        other => {
            let alone = bson::rawdoc! { "": other };
            out.extend_from_slice(&alone.as_bytes()[6..alone.as_bytes().len() - 1]);
        }
    }
}

/// A document with these fields. A dotted name stays one name.
pub(crate) fn build_document<'a>(
    fields: impl Iterator<Item = (&'a str, Kind, Value<'a>)>,
) -> Result<RawDocumentBuf> {
    let mut out = Vec::with_capacity(USUAL_BYTES);
    out.extend([0; 4]);
    for (name, kind, value) in fields {
        append(name, kind, value, &mut out)?;
    }
    close(0, &mut out);
    Ok(RawDocumentBuf::from_bytes(out)?)
}

/// The shape of the documents that rows become, in which a dotted name makes a nested field.
#[derive(Debug, Default, Clone)]
pub(crate) struct Nesting(Vec<(String, Member)>);

#[derive(Debug, Clone)]
enum Member {
    /// The index of a row's value.
    Value(usize),
    Document(Nesting),
}

/// The path of each name. A name is one step if its dots are prose, as in `No.` and `Avg. price`, or
/// if a part of it is `taken` or is another name, which cannot be a document as well.
pub(crate) fn paths<'a>(names: &[&'a str], taken: Option<&str>) -> Vec<Vec<&'a str>> {
    let all: HashSet<_> = names.iter().copied().chain(taken).collect();
    let path = |&name: &&'a str| {
        let steps: Vec<_> = name.split('.').collect();
        let nests = steps.len() <= MAX_NESTING
            && steps.iter().all(|step| !step.is_empty() && step.trim() == *step)
            && name.match_indices('.').all(|(end, _)| !all.contains(&name[..end]));
        if nests { steps } else { vec![name] }
    };
    names.iter().map(path).collect()
}

impl Nesting {
    /// For rows whose values have these [`paths`].
    pub fn new(paths: &[Vec<&str>]) -> Self {
        Self::of(paths.iter().map(Vec::as_slice).enumerate().collect())
    }

    fn of(paths: Vec<(usize, &[&str])>) -> Self {
        let (mut members, mut inner) = (Vec::new(), HashMap::<_, (usize, Vec<_>)>::new());
        for (index, path) in paths {
            let [name, rest @ ..] = path else { continue };
            let place = match rest {
                [] => members.len(),
                _ => {
                    let (place, below) = inner.entry(name).or_insert((members.len(), Vec::new()));
                    below.push((index, rest));
                    *place
                }
            };
            if place == members.len() {
                members.push(((*name).to_owned(), Member::Value(index)));
            }
        }
        for (place, below) in inner.into_values() {
            members[place].1 = Member::Document(Self::of(below));
        }
        Self(members)
    }

    /// Appends a row's document. `element` gets each value's index and name, and [`append`]s it.
    pub fn write(
        &self,
        element: &mut impl FnMut(usize, &str, &mut Vec<u8>) -> Result<()>,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        let start = out.len();
        out.extend([0; 4]);
        for (name, member) in &self.0 {
            match member {
                Member::Value(index) => element(*index, name, out)?,
                Member::Document(inner) => {
                    <&CStr>::try_from(&name[..])?;
                    out.extend([tag::DOCUMENT].into_iter().chain(name.bytes()).chain([0]));
                    inner.write(element, out)?;
                }
            }
        }
        close(start, out);
        Ok(())
    }

    /// The document of a row with these fields.
    pub fn build(&self, fields: &[Field], row: &[Value]) -> Result<RawDocumentBuf> {
        let mut out = Vec::with_capacity(USUAL_BYTES);
        self.write(&mut |at, name, out| append(name, fields[at].kind, row[at], out), &mut out)?;
        Ok(RawDocumentBuf::from_bytes(out)?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dotted_names_nest_unless_that_would_lose_one() {
        let names = ["a.b", "c", "a.d.e", "c.f", "No.", "Avg. price", "_id.x"];
        let nesting = Nesting::new(&paths(&names, Some("_id")));
        let row: Vec<_> = (0..7).map(Value::Int).collect();
        let built = nesting.build(&names.map(|name| Field::new(name, Kind::Int)), &row).unwrap();
        let expected = bson::rawdoc! {
            "a": { "b": 0, "d": { "e": 2 } }, "c": 1, "c.f": 3, "No.": 4, "Avg. price": 5, "_id.x": 6,
        };
        assert_eq!(built, expected);
    }
}
