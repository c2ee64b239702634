//! What every source of records has in common.

use std::fmt::{self, Display};

use bson::{RawBsonRef, RawDocument};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::Result;
use crate::base::Report;
use crate::columnar::batch::Records;
use crate::document::decode::decode;
use crate::document::json::{self, Form};
use crate::types::{Schema, Value};

/// The records of one split.
pub trait Source: Send {
    /// Pushes the next batch of records, all from one [`Self::place`]. False means that no more follow.
    fn read(&mut self, sink: &mut dyn Sink, report: &mut Report) -> Result<bool>;

    /// From 0 to 1.
    fn progress(&self) -> f32;

    /// The file or collection of the last batch.
    fn place(&self) -> String;

    /// Whether the next batch may come from another place.
    fn is_between_places(&self) -> bool {
        false
    }
}

/// Where a record is in its source.
#[derive(Clone, Copy)]
pub struct Mark<'a> {
    /// A document's row key, or a record's offset or number in its file.
    pub row: i64,
    /// Which of the records that `--unwind` has made of it.
    pub(crate) element: u32,
    within: Within<'a>,
}

#[derive(Clone, Copy)]
enum Within<'a> {
    /// A path, and the record's number in its block, if the file is compressed in blocks of records.
    File(&'a str, u64),
    /// A path, and the text of a table's row.
    Table(&'a str, &'a [u8]),
    /// The path of a file whose rows have numbers, and no offsets.
    Columns(&'a str),
    /// A collection, and a document of it.
    Collection(&'a str, &'a RawDocument),
}

/// What tells a record from all others in files, however they are split.
#[derive(Clone, Copy)]
pub(crate) struct FilePlace<'a> {
    pub path: &'a str,
    pub offset: u64,
    pub nth_in_block: u64,
    /// The text of a table's row. Unlike its document, that does not depend on the other rows.
    pub row: Option<&'a [u8]>,
}

impl<'a> Mark<'a> {
    pub(crate) fn in_file(offset: u64, path: &'a str) -> Self {
        Self::in_block(offset, 0, path)
    }

    pub(crate) fn in_block(block: u64, nth: u64, path: &'a str) -> Self {
        Self { row: (block + nth) as i64, element: 0, within: Within::File(path, nth) }
    }

    pub(crate) fn file_place(self) -> Option<FilePlace<'a>> {
        let (path, nth_in_block, row) = match self.within {
            Within::File(path, nth) => (path, nth, None),
            Within::Table(path, row) => (path, 0, Some(row)),
            Within::Columns(path) => (path, 0, None),
            Within::Collection(..) => return None,
        };
        let nth_in_block = nth_in_block + (u64::from(self.element) << 32);
        Some(FilePlace { path, offset: self.row as u64, nth_in_block, row })
    }

    pub(crate) fn of_row(offset: u64, path: &'a str, text: &'a [u8]) -> Self {
        Self { row: offset as i64, element: 0, within: Within::Table(path, text) }
    }

    #[inline(always)]
    pub(crate) fn in_columns(row: u64, path: &'a str) -> Self {
        Self { row: row as i64, element: 0, within: Within::Columns(path) }
    }

    pub(crate) fn of_document(row: i64, collection: &'a str, document: &'a RawDocument) -> Self {
        Self { row, element: 0, within: Within::Collection(collection, document) }
    }

    /// Differs between records, and is the same when a task is run again. Other clients' writes
    /// shift a document's row number, so its `_id` counts instead.
    pub(crate) fn salt(self) -> u32 {
        let hash = match self.within {
            Within::File(path, _) | Within::Table(path, _) | Within::Columns(path) => {
                xxh3_64_with_seed(path.as_bytes(), self.row as u64)
            }
            Within::Collection(_, document) => match document.get("_id") {
                Ok(Some(id)) => xxh3_64_with_seed(bson::rawdoc! { "": id }.as_bytes(), 0),
                _ => xxh3_64_with_seed(document.as_bytes(), 0),
            },
        };
        hash as u32
    }
}

/// The place, as messages give it.
impl Display for Mark<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.within {
            Within::File(path, _) | Within::Table(path, _) => {
                write!(out, "{path}, offset {}", self.row)
            }
            Within::Columns(path) => write!(out, "{path}, row {}", self.row + 1),
            Within::Collection(name, document) => write!(out, "{name}, _id {}", shown_id(document)),
        }
    }
}

pub(crate) fn shown_id(document: &RawDocument) -> String {
    let id = document.get("_id").ok().flatten();
    id.map_or_else(|| "(none)".into(), |id| json::show(id, Form::Relaxed))
}

/// Takes records, as the values of the schema that their source was given.
pub trait Sink {
    fn push(&mut self, mark: Mark, values: &[Value]) -> Result<()>;

    /// Whether [`Self::push_columns`] is worth a try.
    fn takes_columns(&self) -> bool {
        false
    }

    /// Takes all the records at once, or else returns false and takes none.
    fn push_columns(&mut self, _records: &Records) -> bool {
        false
    }

    /// False if it would drop a record that has these keys, so that the rest of it need not be built.
    fn wants(&mut self, _mark: Mark, _keys: &[Value]) -> bool {
        true
    }
}

impl<F: FnMut(Mark, &[Value]) -> Result<()>> Sink for F {
    fn push(&mut self, mark: Mark, values: &[Value]) -> Result<()> {
        self(mark, values)
    }
}

/// Gives the sink a document's values, or rejects it.
#[inline(always)]
pub fn push(
    schema: &Schema,
    document: &RawDocument,
    mark: Mark,
    sink: &mut dyn Sink,
    report: &mut Report,
) -> Result<()> {
    let decoded = decode(schema, document, |values| sink.push(mark, values));
    report.count(decoded, mark, || as_rejected(document))
}

/// A document as `_rejected` has it.
pub(crate) fn as_rejected(document: &RawDocument) -> String {
    json::show(RawBsonRef::Document(document), Form::Canonical)
}
