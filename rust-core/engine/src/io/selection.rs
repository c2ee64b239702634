//! What a source does to each document before it becomes records: `--query`, `--fields` and `--unwind`.

use bson::{RawBsonRef, RawDocument, rawdoc};
use serde::{Deserialize, Serialize};

use super::source::{self, Mark, Sink, as_rejected};
use crate::base::{Parsed, Report};
use crate::document::elements::Elements;
use crate::document::{self, build::append_value};
use crate::query::{Filter, Projection, Unwind};
use crate::types::Schema;
use crate::{Error, Result};

/// The steps apply in the order of these fields.
#[derive(Default, Clone, Serialize, Deserialize)]
pub struct Selection {
    pub filter: Option<Parsed<Filter>>,
    pub fields: Option<Parsed<Projection>>,
    pub unwinds: Vec<Parsed<Unwind>>,
    /// The records of one document go to a collection, so each needs an `_id` of its own.
    pub numbers_ids: bool,
}

impl Selection {
    /// Whether a record may differ from its document.
    pub fn reshapes(&self) -> bool {
        self.fields.is_some() || !self.unwinds.is_empty()
    }

    pub fn is_empty(&self) -> bool {
        self.filter.is_none() && !self.reshapes()
    }

    /// For a reader that applies the filter by itself.
    pub fn without_filter(&self) -> Self {
        Self { filter: None, ..self.clone() }
    }
}

/// Makes documents into the records of a schema.
pub struct Selector {
    pub schema: Schema,
    selection: Selection,
    projected: Vec<u8>,
}

/// The document, with `{"id": its _id, "index": index}` as its `_id` if it has one.
fn with_numbered_id(whole: &RawDocument, index: u32) -> Result<Vec<u8>> {
    let mut out = vec![0; 4];
    for element in Elements::of(whole) {
        let element = element?;
        if element.name == b"_id" {
            let id = rawdoc! { "id": element.value()?, "index": index as i32 };
            append_value(b"_id", RawBsonRef::Document(&id), &mut out);
        } else {
            out.extend_from_slice(element.bytes());
        }
    }
    document::close(0, &mut out);
    Ok(out)
}

fn unwind(
    arrays: &[Parsed<Unwind>],
    document: &RawDocument,
    visit: &mut dyn FnMut(&RawDocument) -> Result<()>,
) -> Result<()> {
    match arrays {
        [] => visit(document),
        [first, rest @ ..] => first.each(document, &mut |each| unwind(rest, each, visit)),
    }
}

impl Selector {
    pub fn new(schema: &Schema, selection: &Selection) -> Self {
        Self { schema: schema.clone(), selection: selection.clone(), projected: Vec::new() }
    }

    /// Gives the sink the document's records, or counts it as passed over, or rejects it.
    #[inline(always)]
    pub fn push(
        &mut self,
        document: &RawDocument,
        mark: Mark,
        sink: &mut dyn Sink,
        report: &mut Report,
    ) -> Result<()> {
        match self.selection.is_empty() {
            true => source::push(&self.schema, document, mark, sink, report),
            false => self.select(document, mark, sink, report),
        }
    }

    fn select(
        &mut self,
        document: &RawDocument,
        mut mark: Mark,
        sink: &mut dyn Sink,
        report: &mut Report,
    ) -> Result<()> {
        let Selection { filter, fields, unwinds, numbers_ids } = &self.selection;
        // An error of the sink must not pass for a bad record.
        let mut failure = Ok(());
        let mut push = |record: &RawDocument| {
            let numbered =
                numbers_ids.then(|| with_numbered_id(record, mark.element)).transpose()?;
            let record = numbered.as_ref().map_or(Ok(record), RawDocument::from_bytes)?;
            failure = source::push(&self.schema, record, mark, sink, report);
            mark.element += 1;
            failure.clone()
        };
        let mut select = || -> Result<(), Error> {
            if !filter.as_ref().map_or(Ok(true), |filter| filter.matches(document))? {
                return Ok(());
            }
            let Some(fields) = fields else { return unwind(unwinds, document, &mut push) };
            self.projected.clear();
            fields.apply(document, &mut self.projected)?;
            unwind(unwinds, RawDocument::from_bytes(&self.projected)?, &mut push)
        };
        match select() {
            Ok(()) => report.counts.filter_out((mark.element == 0).into()),
            Err(_) if failure.is_err() => return failure,
            Err(reason) => report.reject(mark, reason, as_rejected(document).as_bytes())?,
        }
        Ok(())
    }
}
