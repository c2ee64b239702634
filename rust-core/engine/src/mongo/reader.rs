//! A split as a source: its documents, decoded where they lie in the server's replies.

use bson::{RawDocument, RawDocumentBuf};

use super::Split;
use super::extent::Extent;
use super::query::{Id, Query};
use super::scan::Scan;
use crate::document::decode::{self, projection};
use crate::document::elements::Elements;
use crate::record::Schema;
use crate::report::Report;
use crate::settings::Settings;
use crate::source::{Mark, Sink, Source};
use crate::{Error, Result};

/// Below this average size, projecting a document costs the server more than sending all of it.
const PROJECTED_FROM_BYTES: u64 = 200;

/// A sample of large documents has fewer of them.
const SAMPLE_BYTES: u64 = 64 << 20;

/// The records of a split of a collection.
pub struct Reader {
    split: Split,
    schema: Schema,
    scan: Scan,
    id: Id,
    rows: u64,
}

impl Reader {
    /// Starts to fetch the split that has these bytes.
    pub fn new(split: &[u8], schema: &Schema, settings: &Settings) -> Result<Self> {
        Self::open(Split::from_bytes(split)?, schema, settings, Query::new(settings))
    }

    /// Reads a random sample of each collection among these splits, in proportion to its size.
    pub fn samples(
        splits: &[Vec<u8>],
        wanted: u64,
        schema: &Schema,
        settings: &Settings,
    ) -> Result<Vec<Self>> {
        let mut collections: Vec<Split> = Vec::new();
        for split in splits {
            let split = Split::from_bytes(split)?;
            match collections.last_mut() {
                Some(last) if last.origin.uri == split.origin.uri => last.rows += split.rows,
                _ => collections.push(Split { extent: Extent::Whole, ..split }),
            }
        }
        let rows: u64 = collections.iter().map(|whole| whole.rows.max(1)).sum();
        let sample = |whole: Split| {
            let mut query = Query::new(settings);
            let most = (SAMPLE_BYTES / whole.origin.row_bytes.max(1)).max(100);
            let size = (wanted * whole.rows.max(1)).div_ceil(rows).min(most);
            query.stages.push(bson::doc! { "$sample": { "size": size as i64 } });
            Self::open(whole, schema, settings, query)
        };
        collections.into_iter().map(sample).collect()
    }

    fn open(
        mut split: Split,
        schema: &Schema,
        settings: &Settings,
        mut query: Query,
    ) -> Result<Self> {
        let uri = settings
            .uris()?
            .0
            .get(split.origin.uri as usize)
            .filter(|uri| uri.to_string() == split.collection);
        let uri = uri.ok_or_else(|| {
            Error::Usage(format!("mongo.input.uri does not name {}", split.collection))
        })?;
        if query.projection.is_empty()
            && !(1..PROJECTED_FROM_BYTES).contains(&split.origin.row_bytes)
        {
            query.projection = projection(schema).unwrap_or_default();
        }
        let (id, extent) = (query.id, std::mem::take(&mut split.extent));
        let scan =
            Scan::open(uri.clone(), split.origin.clone(), extent, query, settings.retry_time())?;
        Ok(Self { split, schema: schema.clone(), scan, id, rows: 0 })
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
    crate::document::close(0, &mut rest);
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
                decode::push(&self.schema, &without_id(document)?, mark, sink, report)
            } else {
                decode::push(&self.schema, document, mark, sink, report)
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
