//! Documents from named values.

use std::collections::{HashMap, HashSet};

use bson::raw::CStr;
use bson::{RawBsonRef as Bson, RawDocument, RawDocumentBuf};

use crate::types::data_type::MAX_NESTING;
use crate::types::{Field, Kind, Value};
use crate::{Error, Result};

/// Each value with its field's name and kind.
pub(crate) fn named<'a>(
    fields: &'a [Field],
    values: &'a [Value<'a>],
) -> impl Iterator<Item = (&'a str, Kind, Value<'a>)> {
    fields.iter().zip(values).map(|(field, &value)| (&field.name[..], field.kind, value))
}

#[inline]
pub(crate) fn append(
    document: &mut RawDocumentBuf,
    name: &str,
    kind: Kind,
    value: Value,
) -> Result<()> {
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
    Ok(())
}

/// A document with these fields. A dotted name stays one name.
pub(crate) fn build_document<'a>(
    fields: impl Iterator<Item = (&'a str, Kind, Value<'a>)>,
) -> Result<RawDocumentBuf> {
    let mut document = RawDocumentBuf::new();
    for (name, kind, value) in fields {
        append(&mut document, name, kind, value)?;
    }
    Ok(document)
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

    /// The document of the row whose values `value` gives by their indexes.
    pub fn build<'a>(&self, value: &impl Fn(usize) -> (Kind, Value<'a>)) -> Result<RawDocumentBuf> {
        let mut document = RawDocumentBuf::new();
        for (name, member) in &self.0 {
            match member {
                Member::Value(index) => {
                    let (kind, value) = value(*index);
                    append(&mut document, name, kind, value)?;
                }
                Member::Document(inner) => {
                    let inner: &RawDocument = &inner.build(value)?;
                    append(&mut document, name, Kind::Bson, Value::Bson(inner.into()))?;
                }
            }
        }
        Ok(document)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dotted_names_nest_unless_that_would_lose_one() {
        let names = ["a.b", "c", "a.d.e", "c.f", "No.", "Avg. price", "_id.x"];
        let nesting = Nesting::new(&paths(&names, Some("_id")));
        let built = nesting.build(&|index| (Kind::Int, Value::Int(index as i64))).unwrap();
        let expected = bson::rawdoc! {
            "a": { "b": 0, "d": { "e": 2 } }, "c": 1, "c.f": 3, "No.": 4, "Avg. price": 5, "_id.x": 6,
        };
        assert_eq!(built, expected);
    }
}
