//! Iterates over the fields of a BSON document without decoding those that the caller skips.
//!
//! The bson crate validates every name and value, which is several times slower. This iterator
//! checks only lengths, and falls back to the crate for rare types and invalid values.

use bson::oid::ObjectId;
use bson::{DateTime, Decimal128, RawBsonRef as Bson, RawDocument};

use super::{close, tag};
use crate::base::fast;
use crate::{Error, Result};

pub struct Element<'a> {
    pub name: &'a [u8],
    /// The BSON type tag.
    pub kind: u8,
    pub body: &'a [u8],
    document: &'a RawDocument,
    index: usize,
}

impl<'a> Element<'a> {
    /// Reads the first eight bytes of the value as a little-endian integer.
    #[inline(always)]
    pub fn long(&self) -> i64 {
        i64::from_le_bytes(self.body.first_chunk().copied().unwrap_or_default())
    }

    #[inline(always)]
    pub fn value(&self) -> Result<Bson<'a>> {
        Ok(match (self.kind, self.body) {
            (tag::DOUBLE, _) => Bson::Double(f64::from_bits(self.long() as u64)),
            (tag::STRING, [_, _, _, _, text @ .., 0]) if let Ok(text) = str::from_utf8(text) => {
                Bson::String(text)
            }
            (tag::DOCUMENT, body) => Bson::Document(RawDocument::from_bytes(body)?),
            (tag::INT, &[a, b, c, d]) => Bson::Int32(i32::from_le_bytes([a, b, c, d])),
            (tag::LONG, _) => Bson::Int64(self.long()),
            _ => return self.other_value(),
        })
    }

    fn other_value(&self) -> Result<Bson<'a>> {
        let by_the_crate =
            || Ok(self.document.iter_elements().nth(self.index).ok_or_else(damaged)??.value()?);
        self.common_value().map_or_else(by_the_crate, Ok)
    }

    fn common_value(&self) -> Option<Bson<'a>> {
        Some(match (self.kind, self.body) {
            (tag::OBJECT_ID, body) => ObjectId::from_bytes(body.try_into().ok()?).into(),
            (tag::BOOLEAN, &[flag @ (0 | 1)]) => Bson::Boolean(flag == 1),
            (tag::DATE, _) => DateTime::from_millis(self.long()).into(),
            (tag::NULL, _) => Bson::Null,
            (tag::DECIMAL, body) => Decimal128::from_bytes(body.try_into().ok()?).into(),
            _ => return None,
        })
    }

    /// Passes the value to `take`. Unlike [`Self::value`], it never rescans the document.
    pub fn with_value<T>(&self, take: impl FnOnce(Bson) -> Result<T>) -> Result<T> {
        match (self.kind, self.body) {
            (tag::STRING, [_, _, _, _, text @ .., 0]) if let Ok(text) = str::from_utf8(text) => {
                return take(Bson::String(text));
            }
            (tag::DOUBLE | tag::DOCUMENT | tag::INT | tag::LONG, _) => return take(self.value()?),
            _ if let Some(value) = self.common_value() => return take(value),
            _ => {}
        }
        let mut alone = [&[0, 0, 0, 0, self.kind, 0], self.body].concat();
        close(0, &mut alone);
        take(RawDocument::from_bytes(&alone)?.get("")?.ok_or_else(damaged)?)
    }

    /// The fields of a document, or the items of an array.
    #[inline(always)]
    pub fn inner(&self) -> Result<&'a RawDocument> {
        Ok(RawDocument::from_bytes(self.body)?)
    }

    /// Returns the whole encoded element: the type tag, the name and the value.
    #[inline(always)]
    pub fn bytes(&self) -> &'a [u8] {
        let start = self.offset();
        &self.document.as_bytes()[start..start + self.name.len() + 2 + self.body.len()]
    }

    /// Returns the element's byte offset in its document.
    #[inline(always)]
    pub fn offset(&self) -> usize {
        self.name.as_ptr().addr() - 1 - self.document.as_bytes().as_ptr().addr()
    }
}

#[cold]
pub fn damaged() -> Error {
    Error::Data("invalid BSON: a field is cut short, or of no known type".into())
}

/// Returns the size of the value at the start of `rest`, given its type tag.
#[inline(always)]
fn size(kind: u8, rest: &[u8]) -> Option<usize> {
    let stated = || Some(u32::from_le_bytes(*rest.first_chunk()?) as usize);
    Some(match kind {
        tag::UNDEFINED | tag::NULL | tag::MAX_KEY | tag::MIN_KEY => 0,
        tag::BOOLEAN => 1,
        tag::INT => 4,
        tag::DOUBLE | tag::DATE | tag::TIMESTAMP | tag::LONG => 8,
        tag::OBJECT_ID => 12,
        tag::DECIMAL => 16,
        tag::DOCUMENT | tag::ARRAY | tag::SCOPED_CODE => stated()?,
        tag::STRING | tag::CODE | tag::SYMBOL => 4 + stated()?,
        tag::BINARY => 5 + stated()?,
        tag::POINTER => 16 + stated()?,
        tag::REGEX => memchr::memchr_iter(0, rest).nth(1)? + 1,
        _ => return None,
    })
}

/// Returns the size of the element at the start of `bytes`, which may hold only part of its value.
pub fn measure(bytes: &[u8]) -> Option<usize> {
    let (&kind, rest) = bytes.split_first()?;
    let name = memchr::memchr(0, rest)?;
    Some(name + 2 + size(kind, &rest[name + 1..])?)
}

pub struct Elements<'a> {
    document: &'a RawDocument,
    rest: &'a [u8],
    passed: usize,
}

impl<'a> Elements<'a> {
    /// Iterates over a document, or over an array, which BSON encodes in the same way.
    #[inline(always)]
    pub fn of(document: &'a RawDocument) -> Self {
        let bytes = document.as_bytes();
        Self { document, rest: &bytes[4..bytes.len() - 1], passed: 0 }
    }

    #[inline(always)]
    fn take(&mut self, kind: u8, rest: &'a [u8]) -> Option<Element<'a>> {
        let (name, rest) = rest.split_at(fast::position(rest, |window| fast::equal(window, 0))?);
        let (body, rest) = rest[1..].split_at_checked(size(kind, &rest[1..])?)?;
        (self.rest, self.passed) = (rest, self.passed + 1);
        Some(Element { name, kind, body, document: self.document, index: self.passed - 1 })
    }
}

impl<'a> Iterator for Elements<'a> {
    type Item = Result<Element<'a>>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let (&kind, rest) = std::mem::take(&mut self.rest).split_first()?;
        Some(self.take(kind, rest).ok_or_else(damaged))
    }
}

/// The first field with this name.
#[inline(always)]
pub fn first<'a>(document: &'a RawDocument, name: &str) -> Result<Option<Element<'a>>> {
    for element in Elements::of(document) {
        let element = element?;
        if element.name == name.as_bytes() {
            return Ok(Some(element));
        }
    }
    Ok(None)
}

/// The value of that field.
#[inline(always)]
pub fn named<'a>(document: &'a RawDocument, name: &str) -> Result<Option<Bson<'a>>> {
    first(document, name)?.map(|element| element.value()).transpose()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::document::json::{self, tests};

    fn every_type() -> Vec<u8> {
        json::to_bson(tests::EVERY_TYPE).unwrap()
    }

    /// Parses with this module and with the bson crate. Each result is `None` on an error.
    fn both(bytes: &[u8]) -> [Option<String>; 2] {
        let document = RawDocument::from_bytes(bytes).unwrap();
        let ours: Result<Vec<_>> = Elements::of(document)
            .map(|element| element.and_then(|element| Ok((element.name, element.value()?))))
            .collect();
        let theirs: bson::error::Result<Vec<_>> = document
            .iter()
            .map(|field| field.map(|(name, value)| (name.as_str().as_bytes(), value)))
            .collect();
        [ours.ok(), theirs.ok()].map(|fields| fields.map(|fields| format!("{fields:?}")))
    }

    #[test]
    fn every_type_is_read_as_the_crate_reads_it() {
        let [ours, theirs] = both(&every_type());
        assert!(ours.is_some());
        assert_eq!(ours, theirs);
    }

    proptest! {
        #![proptest_config(crate::seeded(5000))]

        #[test]
        fn a_changed_byte_is_an_error_or_read_as_the_crate_reads_it(at in 4..every_type().len() - 1, byte in 0..0x80_u8) {
            let mut bytes = every_type();
            bytes[at] = byte;
            let [ours, theirs] = both(&bytes);
            prop_assert!(ours.is_none() || ours == theirs);
        }
    }
}
