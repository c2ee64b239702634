//! Documents that wait in a local file until their columns are known.

use std::fs::File;
use std::io::{BufReader, BufWriter, Read, Seek, SeekFrom, Write};
use std::path::Path;

use bson::RawDocument;

use crate::Result;
use crate::base::Report;
use crate::io::{Mark, Selection, Selector, Sink, Source};
use crate::types::Schema;

const BUFFER_BYTES: usize = 1 << 20;

pub struct Spool {
    file: BufWriter<File>,
    pub length: u64,
}

impl Spool {
    /// The file has no name, so nothing is left of it after a crash.
    pub fn new(folder: &Path) -> Result<Self> {
        Ok(Self {
            file: BufWriter::with_capacity(BUFFER_BYTES, tempfile::tempfile_in(folder)?),
            length: 0,
        })
    }

    pub fn push(&mut self, document: &RawDocument) -> Result<()> {
        self.length += document.as_bytes().len() as u64;
        Ok(self.file.write_all(document.as_bytes())?)
    }

    /// Keeps the documents that it had at this length.
    pub fn truncate(&mut self, length: u64) -> Result<()> {
        self.length = self.file.seek(SeekFrom::Start(length))?;
        Ok(())
    }

    /// Gives the documents as records of this schema.
    pub fn into_source(self, schema: &Schema, collection: String) -> Result<Box<dyn Source>> {
        let mut file = self.file.into_inner().map_err(|error| error.into_error())?;
        file.rewind()?;
        Ok(Box::new(SpoolSource {
            file: BufReader::with_capacity(BUFFER_BYTES, file),
            left: self.length,
            rows: 0,
            selector: Selector::new(schema, &Selection::default()),
            collection,
        }))
    }
}

struct SpoolSource {
    file: BufReader<File>,
    left: u64,
    rows: i64,
    selector: Selector,
    collection: String,
}

impl Source for SpoolSource {
    fn read(&mut self, sink: &mut dyn Sink, report: &mut Report) -> Result<bool> {
        let (end, mut bytes) = (self.left.saturating_sub(BUFFER_BYTES as u64), Vec::new());
        while self.left > end {
            let mut length = [0; 4];
            self.file.read_exact(&mut length)?;
            bytes.resize(u32::from_le_bytes(length) as usize, 0);
            bytes[..4].copy_from_slice(&length);
            self.file.read_exact(&mut bytes[4..])?;
            (self.left, self.rows) = (self.left - bytes.len() as u64, self.rows + 1);
            let document = RawDocument::from_bytes(&bytes)?;
            self.selector.push(
                document,
                Mark::of_document(self.rows, &self.collection, document),
                sink,
                report,
            )?;
        }
        Ok(self.left > 0)
    }

    fn progress(&self) -> f32 {
        0.0
    }

    fn place(&self) -> String {
        self.collection.clone()
    }
}
