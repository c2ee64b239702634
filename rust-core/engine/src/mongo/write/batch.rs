//! Documents that go to the server together, and the operations that write them.

use std::fmt::{Display, Write};
use std::ops::Range;

use bson::oid::ObjectId;
use bson::raw::CStr;
use bson::{RawBsonRef, RawDocument, RawDocumentBuf, rawdoc};

use super::target::{Mode, Target};
use crate::document::elements::Elements;
use crate::document::{self, descend};
use crate::{Error, Result};

struct Entry {
    document: Range<usize>,
    place: Range<usize>,
    generated: bool,
}

#[derive(Default)]
pub struct Batch {
    bytes: Vec<u8>,
    places: String,
    entries: Vec<Entry>,
}

/// Where the document's `_id` lies in its bytes.
pub fn find_id(document: &RawDocument) -> Result<Option<Range<usize>>> {
    let id = Elements::of(document)
        .find(|element| element.as_ref().map_or(true, |element| element.name == b"_id"));
    Ok(id.transpose()?.map(|id| id.offset()..id.offset() + id.bytes().len()))
}

/// What goes first in a document, as the server would store it.
pub enum Lead {
    Own(Range<usize>),
    Generated(ObjectId),
    None,
}

impl Batch {
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn size(&self) -> usize {
        self.bytes.len()
    }

    pub fn push(&mut self, document: &RawDocument, lead: &Lead, place: &dyn Display) {
        let (start, bytes) = (self.bytes.len(), document.as_bytes());
        self.bytes.extend_from_slice(&[0; 4]);
        let mut moved = 4..4;
        match lead {
            Lead::Own(id) => {
                self.bytes.extend_from_slice(&bytes[id.clone()]);
                moved = id.clone();
            }
            Lead::Generated(id) => self.bytes.extend(b"\x07_id\0".iter().chain(&id.bytes())),
            Lead::None => {}
        }
        self.bytes.extend_from_slice(&bytes[4..moved.start]);
        self.bytes.extend_from_slice(&bytes[moved.end..bytes.len() - 1]);
        document::close(start, &mut self.bytes);
        let place_start = self.places.len();
        // Writing to a string cannot fail.
        let _ = write!(self.places, "{place}");
        self.entries.push(Entry {
            document: start..self.bytes.len(),
            place: place_start..self.places.len(),
            generated: matches!(lead, Lead::Generated(_)),
        });
    }

    pub fn document(&self, index: usize) -> Result<&RawDocument> {
        Ok(RawDocument::from_bytes(&self.bytes[self.entries[index].document.clone()])?)
    }

    pub fn place(&self, index: usize) -> &str {
        &self.places[self.entries[index].place.clone()]
    }

    pub fn is_generated(&self, index: usize) -> bool {
        self.entries[index].generated
    }
}

/// The statement that replaces or updates by the document's key. Nothing in it is read as an operator.
pub fn upsert(target: &Target, document: &RawDocument) -> Result<RawDocumentBuf> {
    let mut filter = RawDocumentBuf::new();
    for path in &target.key {
        let value = descend(RawBsonRef::Document(document), path)?;
        let value = value
            .ok_or_else(|| Error::Data(format!("it has no field {path}, which is in the key")))?;
        if matches!(value, RawBsonRef::Array(_)) {
            return Err(Error::Data(format!(
                "its key {path} is an array, which would match other documents too"
            )));
        }
        // Only a bare value takes the server's quickest way to an `_id`.
        match value {
            RawBsonRef::Document(_) | RawBsonRef::RegularExpression(_) => {
                filter.append(<&CStr>::try_from(&path[..])?, rawdoc! { "$eq": value });
            }
            _ => filter.append(<&CStr>::try_from(&path[..])?, value),
        }
    }
    let is_plain = |name: &[u8]| {
        !name.starts_with(b"$")
            && (target.mode == Mode::Replace || !(name.is_empty() || name.contains(&b'.')))
    };
    let mut statement = rawdoc! { "q": filter, "upsert": true };
    let (name, literal) =
        (bson::cstr!("u"), || rawdoc! { "$literal": RawBsonRef::Document(document) });
    match (target.mode, Elements::of(document).flatten().all(|element| is_plain(element.name))) {
        (Mode::Update, true) => {
            statement.append(name, rawdoc! { "$set": RawBsonRef::Document(document) })
        }
        (Mode::Update, false) => statement.append(
            name,
            bson::rawbson!([{ "$replaceWith": { "$mergeObjects": ["$$ROOT", literal()] } }]),
        ),
        (_, true) => statement.append(name, document),
        (_, false) => statement.append(name, bson::rawbson!([{ "$replaceWith": literal() }])),
    }
    Ok(statement)
}
