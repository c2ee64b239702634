//! Files as Hadoop's file systems give them.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::source::Sink;
use crate::Result;
use crate::base::Report;
use crate::types::{DateFormat, DateOrder, DecimalMark, Schema};
use crate::writable::RecordClasses;

/// The bytes of a file, from some offset on.
pub type Input = Box<dyn Read + Send>;

/// A task's file system. Any number of files may be read at once.
pub trait Files: RecordClasses {
    fn open(&self, path: &str, offset: u64) -> io::Result<Input>;

    fn length(&self, path: &str) -> io::Result<u64> {
        io::copy(&mut self.open(path, 0)?, &mut io::sink())
    }

    /// How a built-in job has written this part file as text, if its folder has a receipt that says so.
    fn layout_of(&self, _path: &str) -> Result<Option<Arc<TextLayout>>> {
        Ok(None)
    }

    /// A positioned read, which fills the buffer.
    fn read_at(&self, path: &str, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        self.open(path, offset)?.read_exact(buffer)
    }
}

/// What a job's receipt says about the lines of its part files.
#[derive(Debug, Default)]
pub struct TextLayout {
    /// A column whose type the job did not know is `any`.
    pub(crate) columns: Schema,
    /// If the parts are CSV: whether formulas are escaped in them. The fields below then do not apply.
    pub(crate) csv_escapes: Option<bool>,
    /// The cells are a table's, as they were typed, so the next three say how to read them.
    pub(crate) is_as_typed: bool,
    pub(crate) facts: TableFacts,
    pub(crate) decimal_mark: Option<DecimalMark>,
    pub(crate) date_format: Option<DateFormat>,
}

/// What a whole table has shown about its cells, and a part of it may not.
#[derive(Debug, Default, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct TableFacts {
    pub suggests_comma: bool,
    /// An empty cell of text is an empty string.
    pub keeps_empty: bool,
    /// The decimal mark and the order of dates, of each column that has shown either.
    pub notations: BTreeMap<String, (Option<DecimalMark>, Option<DateOrder>)>,
}

/// The part of a file that a split holds.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Chunk {
    pub path: String,
    pub start: u64,
    pub length: u64,
}

/// Reads the records of one chunk.
pub trait ChunkReader: Send {
    /// Pushes the next batch. False means that no more follow.
    fn read(&mut self, sink: &mut dyn Sink, report: &mut Report) -> Result<bool>;
}
