//! Applies a job's selection to the whole documents of another reader.

use bson::{RawDocument, RawDocumentBuf};

use crate::Result;
use crate::base::Report;
use crate::document::build::append_value;
use crate::document::{self, elements};
use crate::io::{ChunkReader, Mark, Selector, Sink};
use crate::types::Value;

pub struct Selecting {
    pub documents: Box<dyn ChunkReader>,
    pub selector: Selector,
    /// The columns of the file's folders that the job names. A document's own field comes first.
    pub folders: Vec<(String, bson::RawBson)>,
}

impl ChunkReader for Selecting {
    fn read(&mut self, sink: &mut dyn Sink, report: &mut Report) -> Result<bool> {
        let (mut own, read) = (report.sibling(), report.counts.read);
        let mut select = |mark: Mark, values: &[Value]| {
            let whole = RawDocument::from_bytes(values[0].to_bytes().unwrap_or_default())?;
            if self.folders.is_empty() {
                return self.selector.push(whole, mark, sink, &mut own);
            }
            let mut bytes = whole.as_bytes()[..whole.as_bytes().len() - 1].to_vec();
            for (name, value) in &self.folders {
                if elements::first(whole, name)?.is_none() {
                    append_value(name.as_bytes(), value.as_raw_bson_ref(), &mut bytes);
                }
            }
            document::close(0, &mut bytes);
            self.selector.push(&RawDocumentBuf::from_bytes(bytes)?, mark, sink, &mut own)
        };
        let more = self.documents.read(&mut select, report)?;
        report.counts.read = read + own.counts.read;
        report.counts.filter_out(own.counts.filtered);
        report.absorb(&mut own);
        Ok(more)
    }
}
