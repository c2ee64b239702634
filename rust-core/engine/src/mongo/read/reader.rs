//! The record source for a MongoDB split. It decodes documents in place in the server's replies.

use bson::{RawDocument, RawDocumentBuf};

use super::scan::Scan;
use crate::base::Report;
use crate::document::decode::projection;
use crate::document::elements::Elements;
use crate::io::{Mark, Selector, Sink, Source};
use crate::mongo::options::ReadOptions;
use crate::mongo::query::{Id, Query};
use crate::mongo::split::Split;
use crate::types::{Field, Kind, Schema};
use crate::{Result, document};

/// Below this average size, projecting a document costs the server more than sending all of it.
const PROJECTED_FROM_BYTES: u64 = 200;

pub struct Reader {
    split: Split,
    selector: Selector,
    scan: Scan,
    id: Id,
    rows: u64,
}

impl Reader {
    /// Deserializes a split and starts to prefetch its documents.
    pub fn new(split: &[u8], schema: &Schema, options: &ReadOptions) -> Result<Self> {
        Self::open(Split::from_bytes(split)?, schema, options, options.query())
    }

    pub(crate) fn open(
        mut split: Split,
        schema: &Schema,
        options: &ReadOptions,
        mut query: Query,
    ) -> Result<Self> {
        let uri = split.uri(options)?;
        if query.projection.is_empty()
            && !(1..PROJECTED_FROM_BYTES).contains(&split.origin.row_bytes)
        {
            let unwound =
                options.selection.unwinds.iter().map(|it| Field::new(&it.path(), Kind::Any));
            let read = options.pushdown.fields.as_ref().unwrap_or(schema);
            let needed = Schema::of(read.fields().iter().cloned().chain(unwound).collect());
            query.projection = projection(&needed).unwrap_or_default();
        }
        if split.extent.is_by_id() && query.stages.is_empty() {
            query.limit = query.limit.or(options.pushdown.limit);
        }
        let (id, extent) = (query.id, std::mem::take(&mut split.extent));
        let scan =
            Scan::open(uri.clone(), split.origin.clone(), extent, query, options.retry_time)?;
        Ok(Self { split, selector: Selector::new(schema, &options.selection), scan, id, rows: 0 })
    }
}

fn without_id(document: &RawDocument) -> Result<RawDocumentBuf> {
    let mut rest = vec![0; 4];
    for element in Elements::of(document) {
        let element = element?;
        if element.name != b"_id" {
            rest.extend_from_slice(element.bytes());
        }
    }
    document::close(0, &mut rest);
    Ok(RawDocumentBuf::from_bytes(rest)?)
}

impl Source for Reader {
    fn read(&mut self, sink: &mut dyn Sink, report: &mut Report) -> Result<bool> {
        let more = self.scan.step(|document| {
            let row = self.split.row_key(self.rows);
            self.rows += 1;
            let name = &self.split.collection;
            let mark = Mark::of_document(row, name, document);
            report.counts.bytes_read += document.as_bytes().len() as u64;
            let pushed = if self.id == Id::Hidden {
                self.selector.push(&without_id(document)?, mark, sink, report)
            } else {
                self.selector.push(document, mark, sink, report)
            };
            pushed.map_err(|error| error.within(name))
        });
        report.counts.resumes += std::mem::take(&mut self.scan.resumes);
        more
    }

    fn progress(&self) -> f32 {
        (self.rows as f32 / self.split.rows.max(1) as f32).min(1.0)
    }

    fn place(&self) -> String {
        self.split.collection.clone()
    }
}
