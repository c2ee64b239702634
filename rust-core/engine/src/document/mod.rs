//! BSON documents wherever they come from: their fields, their order and their JSON.

pub(crate) mod build;
pub(crate) mod cast;
pub(crate) mod decode;
pub(crate) mod elements;
pub mod json;
pub(crate) mod order;
pub mod parts;
pub(crate) mod tag;

use bson::{RawBsonRef, RawDocument, RawDocumentBuf};

use crate::types::{Kind, Value, convert};
use crate::{Error, Result};

/// The deepest that documents and arrays may be nested.
const MAX_DEPTH: usize = 200;

impl From<bson::error::Error> for Error {
    fn from(error: bson::error::Error) -> Self {
        Self::Data(format!("invalid BSON: {error}"))
    }
}

fn too_deep() -> Error {
    Error::Data(format!("the document is nested over {MAX_DEPTH} levels deep"))
}

/// The depth of what lies inside a value at `depth`.
#[inline(always)]
pub(crate) fn deeper(depth: usize) -> Result<usize> {
    if depth >= MAX_DEPTH { Err(too_deep()) } else { Ok(depth + 1) }
}

/// Starts a document, and returns where.
#[inline]
pub(crate) fn open(out: &mut Vec<u8>) -> usize {
    out.extend([0; 4]);
    out.len() - 4
}

/// Starts an element. Its value follows.
#[inline(always)]
pub(crate) fn start_element(tag: u8, name: &[u8], out: &mut Vec<u8>) {
    out.push(tag);
    crate::base::fast::append(out, name);
    out.push(0);
}

/// Ends the document whose four bytes of length are at `start`.
#[inline]
pub(crate) fn close(start: usize, out: &mut Vec<u8>) {
    out.push(0);
    let length = (out.len() - start) as u32;
    out[start..start + 4].copy_from_slice(&length.to_le_bytes());
}

/// The fields of one document, and then those of another.
pub(crate) fn joined(first: &RawDocument, second: &RawDocument) -> Result<RawDocumentBuf> {
    let [first, second] = [first, second].map(RawDocument::as_bytes);
    let mut bytes = [&first[..first.len() - 1], &second[4..second.len() - 1]].concat();
    close(0, &mut bytes);
    Ok(RawDocumentBuf::from_bytes(bytes)?)
}

/// Appends the document with the values of `rest` in their places: what a table's columns could not
/// take of it is null or cut short there.
pub(crate) fn restore(columns: &RawDocument, rest: &RawDocument, out: &mut Vec<u8>) -> Result<()> {
    let (start, mut rest) = (open(out), elements::Elements::of(rest).collect::<Result<Vec<_>>>()?);
    for own in elements::Elements::of(columns) {
        let own = own?;
        let is_partial = matches!(own.kind, tag::NULL | tag::DOCUMENT | tag::ARRAY);
        match rest.iter().position(|it| is_partial && it.name == own.name).map(|at| rest.remove(at))
        {
            Some(other) if own.kind == tag::DOCUMENT && other.kind == tag::DOCUMENT => {
                start_element(tag::DOCUMENT, own.name, out);
                restore(own.inner()?, other.inner()?, out)?;
            }
            other => out.extend_from_slice(other.unwrap_or(own).bytes()),
        }
    }
    rest.iter().for_each(|other| out.extend_from_slice(other.bytes()));
    close(start, out);
    Ok(())
}

/// Checks every length and type in a document. Its strings may have any bytes, as in MongoDB.
pub(crate) fn check(document: &RawDocument) -> Result<()> {
    check_at(document, 0)
}

pub(crate) fn is_deeper(document: &RawDocument, levels: usize) -> bool {
    // A level takes seven bytes or more.
    document.as_bytes().len() > 7 * levels
        && check_at(document, MAX_DEPTH - levels).is_err_and(|error| error == too_deep())
}

fn check_at(document: &RawDocument, depth: usize) -> Result<()> {
    let depth = deeper(depth)?;
    for element in elements::Elements::of(document) {
        let element = element?;
        match (element.kind, element.body) {
            (tag::DOCUMENT | tag::ARRAY, body) => check_at(RawDocument::from_bytes(body)?, depth)?,
            (tag::STRING | tag::CODE | tag::SYMBOL, [_, _, _, _, .., 0])
            | (tag::BOOLEAN, [0 | 1]) => {}
            (tag::STRING | tag::CODE | tag::SYMBOL | tag::BOOLEAN, _) => {
                return Err(elements::damaged());
            }
            (tag::SCOPED_CODE, _) => element.with_value(|value| {
                value.as_javascript_with_scope().map_or(Ok(()), |code| check_at(code.scope, depth))
            })?,
            _ => {}
        }
    }
    Ok(())
}

/// The error for a path that goes on with `rest` below an array. MongoDB would look into each
/// element, and a path here has one value.
#[cold]
pub(crate) fn meets_array(array: &str, rest: &str) -> Error {
    Error::Data(format!(
        "the path meets an array at {array}; give an index, as in {array}.0.{rest}, or make a \
         record of each element with --unwind {array}"
    ))
}

/// The value at a dotted path below `value`. A number in the path is an index into an array.
pub(crate) fn descend<'a>(value: RawBsonRef<'a>, path: &str) -> Result<Option<RawBsonRef<'a>>> {
    descend_from(value, path, 0)
}

/// The same, where `value` is the one that the path has reached before its byte `start`.
fn descend_from<'a>(
    mut value: RawBsonRef<'a>,
    path: &str,
    mut start: usize,
) -> Result<Option<RawBsonRef<'a>>> {
    for name in path[start..].split('.') {
        let inner = match value {
            RawBsonRef::Document(document) => elements::named(document, name)?,
            RawBsonRef::Array(array) => {
                let no_index = |_| meets_array(&path[..start.saturating_sub(1)], &path[start..]);
                array.get(name.parse().map_err(no_index)?)?
            }
            _ => None,
        };
        let Some(inner) = inner else { return Ok(None) };
        (value, start) = (inner, start + name.len() + 1);
    }
    Ok(Some(value))
}

#[inline(always)]
pub(crate) fn find<'a>(document: &'a [u8], path: &str) -> Result<Option<RawBsonRef<'a>>> {
    let document = RawDocument::from_bytes(document)?;
    // A field whose own name has the dots comes first.
    match elements::named(document, path)? {
        None if path.contains('.') => descend(RawBsonRef::Document(document), path),
        found => Ok(found),
    }
}

/// Gives `take` the value at a path, as this kind of field would hold it. A missing value is null.
#[inline(always)]
pub fn get<T>(document: &[u8], path: &str, kind: Kind, take: impl FnOnce(Value) -> T) -> Result<T> {
    let name_in = |error: Error| error.at(format_args!("field {path}"));
    let found = find(document, path).map_err(name_in)?.unwrap_or(RawBsonRef::Null);
    let cell = convert::convert(kind, false, found).map_err(name_in)?;
    if !cell.value().is_null() {
        kind.check(cell.value()).map_err(name_in)?;
    }
    Ok(take(cell.value()))
}

/// The number of the BSON type at a path, and how many elements it has if it is an array.
pub fn describe(document: &[u8], path: &str) -> Result<Option<(u8, usize)>> {
    let size = |value: RawBsonRef| value.as_array().map_or(0, |array| array.into_iter().count());
    Ok(find(document, path)?.map(|value| (value.element_type() as u8, size(value))))
}

/// The value at a path as Extended JSON. An empty path is the whole document.
pub fn to_json(document: &[u8], path: &str, form: json::Form) -> Result<Option<String>> {
    let found = if path.is_empty() {
        Some(RawBsonRef::Document(RawDocument::from_bytes(document)?))
    } else {
        find(document, path)?
    };
    let mut text = Vec::new();
    found
        .map(|value| {
            json::write(value, form, &mut text)
                .map(|()| String::from_utf8_lossy(&text).into_owned())
        })
        .transpose()
}
