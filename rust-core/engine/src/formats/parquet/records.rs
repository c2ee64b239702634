//! Parquet as a job's input. A chunk owns the row groups whose middle lies in it.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use arrow_schema::DataType;
use bson::{RawBsonRef, RawDocument};
use parquet::file::reader::Length;

use super::footer::Footer;
use super::reader::Batches;
use super::statistics::excludes;
use crate::Result;
use crate::base::{Miss, Report};
use crate::columnar::batch::{Fields, Records, has_finer_times};
use crate::columnar::column::write_fields;
use crate::columnar::matching::matching;
use crate::columnar::{Column, Layout, OVERFLOW, Precision};
use crate::document::{self, decode, json};
use crate::formats::{Consumer, TextOptions};
use crate::io::source::as_rejected;
use crate::io::{Chunk, ChunkReader, Files, Mark, Selection, Selector, Sink};
use crate::types::{Field, Kind, ROOT, Schema, Value, Values};

/// How many rows a sample reads at each place.
const SAMPLED_ROWS: usize = 400;

/// A call returns once it has built this many bytes of documents.
const BUILT_AT_ONCE: usize = 1 << 20;

/// A row group to read.
struct Group {
    index: usize,
    /// The number in the file of its first row.
    first_row: u64,
    rows: Option<Range<usize>>,
    /// Some row has a value in `_overflow`, so the columns alone do not show its document.
    overflows: bool,
}

/// Rows that have been decoded.
struct Batch {
    rows: Column,
    unread: Range<usize>,
    first_row: u64,
    matches: Option<Vec<bool>>,
    /// Unless the records must be taken from documents.
    fields: Option<Fields>,
    /// The sort keys that are rounded to milliseconds, with their places among the fields.
    rounded: Vec<(usize, Fields)>,
}

pub struct ParquetRecords {
    footer: Footer,
    layout: Layout,
    folders: Vec<Column>,
    /// Those among them that a whole record leaves out.
    derived: Vec<String>,
    times_as_text: bool,
    path: String,
    schema: Schema,
    selection: Selection,
    groups: std::vec::IntoIter<Group>,
    excluded: u64,
    reading: Option<(Batches, Group)>,
    batch: Option<Batch>,
    /// The chunk's bytes that count as read, and how many each row adds.
    fetched: (Arc<AtomicU64>, f64),
}

/// The row groups of a chunk, or the rows that a sample takes at its start.
fn owned(footer: &Footer, chunk: &Chunk, sampling: bool) -> Vec<Group> {
    let metadata = footer.metadata.metadata();
    let share = chunk.start as f64 / footer.bytes.len() as f64;
    let sampled = (metadata.file_metadata().num_rows() as f64 * share) as u64;
    let (mut groups, mut end) = (Vec::new(), 0);
    for (index, group) in metadata.row_groups().iter().enumerate() {
        let first_row = end;
        end += group.num_rows().max(0) as u64;
        let start = group.columns().first().map_or(0, |column| column.data_page_offset());
        let middle = (start.saturating_add(group.compressed_size() / 2).max(0) as u64)
            .min(footer.bytes.len() - 1);
        let rows = sampling
            .then(|| sampled.saturating_sub(first_row) as usize)
            .map(|at| at..at + SAMPLED_ROWS);
        let is_owned = match sampling {
            true => (first_row..end).contains(&sampled),
            false => (chunk.start..chunk.start + chunk.length).contains(&middle),
        };
        let nulls = |leaf: usize| group.columns().get(leaf)?.statistics()?.null_count_opt();
        let overflows = footer.overflow().is_some_and(|leaf| nulls(leaf) != Some(end - first_row));
        groups.extend(is_owned.then_some(Group { index, first_row, rows, overflows }));
    }
    groups
}

impl ParquetRecords {
    pub fn open(
        files: Arc<dyn Files>,
        chunk: &Chunk,
        options: &TextOptions,
        fetched: Arc<AtomicU64>,
    ) -> Result<Self> {
        let footer = Footer::read(files, &chunk.path, options.sampling)?;
        let (mut layout, selection) = (footer.layout()?, options.selection_of_documents());
        if options.times_as_text {
            layout.read_fine_times_as_text();
        }
        let constants = footer.folder_values(&chunk.path, &options.folders)?;
        let is_left_out = |name: &&String| {
            footer.is_derived(name)
                && (options.table.consumer == Consumer::Collection
                    || options.derived_anew.contains(name))
        };
        let derived = constants.iter().map(|(name, _)| name).filter(is_left_out).cloned().collect();
        let (mut groups, metadata) =
            (owned(&footer, chunk, options.sampling), footer.metadata.metadata());
        let rows = |group: &Group| metadata.row_group(group.index).num_rows() as u64;
        let is_excluded = |group: &mut Group| {
            let (own, file) = (metadata.row_group(group.index), metadata.file_metadata());
            !group.overflows
                && selection
                    .filter
                    .as_ref()
                    .is_some_and(|it| excludes(it, &layout, &constants, own, file))
        };
        let excluded = groups.extract_if(.., is_excluded).map(|group| rows(&group)).sum();
        let is_day = |field: &Field| {
            layout.at(&field.name).is_some_and(|column| column.data_type == DataType::Date32)
        };
        let mut fields = options.schema.fields().to_vec();
        fields.iter_mut().filter(|field| is_day(field)).for_each(Field::ignore_zone);
        fetched.store(0, Relaxed);
        Ok(Self {
            fetched: (
                fetched,
                chunk.length as f64 / groups.iter().map(rows).sum::<u64>().max(1) as f64,
            ),
            folders: constants
                .into_iter()
                .map(|(name, value)| Column::constant(&name, value))
                .collect(),
            derived,
            times_as_text: options.times_as_text,
            path: chunk.path.clone(),
            schema: Schema::of(fields),
            groups: groups.into_iter(),
            reading: None,
            batch: None,
            footer,
            layout,
            selection,
            excluded,
        })
    }

    /// The leaf columns that the job needs.
    fn leaves(&self, group: &Group) -> BTreeSet<usize> {
        let (mut leaves, Selection { filter, fields, unwinds, .. }) =
            (BTreeSet::new(), &self.selection);
        if group.overflows {
            return self.layout.leaves.clone().collect();
        }
        for column in self.layout.inner.iter().filter(|_| self.schema.has_root()) {
            if fields.as_ref().is_none_or(|fields| fields.may_keep(&column.name)) {
                leaves.extend(column.leaves.clone());
            }
        }
        let named = self.schema.fields().iter().map(|field| &field.name[..]);
        for path in named.chain(filter.iter().flat_map(|filter| filter.paths())) {
            self.layout.select(path, true, &mut leaves);
        }
        unwinds.iter().for_each(|unwind| self.layout.select(&unwind.path(), false, &mut leaves));
        self.footer.overflow().map(|leaf| leaves.remove(&leaf));
        leaves
    }

    fn next_batch(&mut self) -> Result<Option<Batch>> {
        loop {
            let Some((batches, group)) = &mut self.reading else {
                let Some(mut group) = self.groups.next() else { return Ok(None) };
                let batches = Batches::new(
                    &self.footer,
                    group.index,
                    &self.leaves(&group),
                    group.rows.clone(),
                )?;
                group.first_row += group.rows.as_ref().map_or(0, |rows| rows.start as u64);
                self.reading = Some((batches, group));
                continue;
            };
            let Some((mut rows, count)) = batches.next(&self.layout)? else {
                self.reading = None;
                continue;
            };
            rows.add_fields(&self.folders);
            // Dates and strings in one column would sort apart.
            let is_mixed =
                |field: &&Field| field.kind == Kind::Any && has_finer_times(&rows, &field.name);
            let mixed = self.schema.fields().iter().find(is_mixed);
            if let Some(field) = mixed.filter(|_| !(self.times_as_text || self.schema.has_root())) {
                return Err(Miss::Precision
                    .error(format_args!("{} has digits below a millisecond", field.name)));
            }
            self.fetched.0.fetch_add((count as f64 * self.fetched.1) as u64, Relaxed);
            let Selection { filter, fields, unwinds, numbers_ids } = &self.selection;
            let filter = filter.as_ref().filter(|_| !group.overflows);
            let is_direct =
                !group.overflows && fields.is_none() && unwinds.len() <= 1 && !numbers_ids;
            let keys = self
                .schema
                .fields()
                .iter()
                .enumerate()
                .filter(|(_, field)| field.truncate && !group.overflows);
            group.first_row += count as u64;
            let matches = filter.map(|filter| matching(filter, &rows, count)).transpose()?;
            let is_tested_later = |name: &str| {
                group.overflows
                    && self.selection.filter.iter().any(|it| it.paths().any(|path| path == name))
            };
            let is_left_out = |name: &str| {
                self.derived.iter().any(|it| it == name)
                    && self.schema.field(name).is_none()
                    && !is_tested_later(name)
            };
            rows.remove_fields(is_left_out);
            let alone = |field: &Field| Fields::new(&Schema::of(vec![field.clone()]), &rows, None);
            return Ok(Some(Batch {
                unread: 0..count,
                first_row: group.first_row - count as u64,
                matches,
                fields: is_direct
                    .then(|| Fields::new(&self.schema, &rows, unwinds.first().map(|it| &it.value)))
                    .flatten(),
                rounded: keys.filter_map(|(at, field)| Some((at, alone(field)?))).collect(),
                rows,
            }));
        }
    }

    /// Builds a row's document, with what its `_overflow` holds.
    fn document<'a>(
        &self,
        rows: &Column,
        row: usize,
        out: &'a mut Vec<u8>,
    ) -> Result<&'a RawDocument> {
        out.clear();
        let overflows = self.reading.as_ref().is_some_and(|(_, group)| group.overflows);
        let Some(at) = rows.fields().iter().rposition(|it| overflows && *it.name == *OVERFLOW)
        else {
            rows.write_document(row, Precision::Exact, out)?;
            return Ok(RawDocument::from_bytes(out)?);
        };
        let (own, rest) = rows.fields().split_at(at);
        let (mut columns, mut folders) = (Vec::new(), Vec::new());
        write_fields(own, row, Precision::Exact, &mut columns)?;
        write_fields(&rest[1..], row, Precision::Exact, &mut folders)?;
        let columns = document::joined(
            RawDocument::from_bytes(&columns)?,
            RawDocument::from_bytes(&folders)?,
        )?;
        let overflow = rest[0].scalar(row).and_then(RawBsonRef::as_str).unwrap_or("{}");
        let mut overflow_bytes = Vec::new();
        json::append_bson(overflow.as_bytes(), &mut overflow_bytes)?;
        document::restore(&columns, RawDocument::from_bytes(&overflow_bytes)?, out)?;
        Ok(RawDocument::from_bytes(out)?)
    }

    /// Takes the records from the columns. Only a whole record is built, and only if the sink wants it.
    fn push_fields(
        &self,
        batch: &mut Batch,
        fields: &Fields,
        sink: &mut dyn Sink,
        report: &mut Report,
    ) -> Result<()> {
        let root = self.schema.fields().iter().position(|field| field.name == ROOT);
        if sink.takes_columns() && batch.unread.start == 0 {
            let records = Records::new(fields, batch.unread.end, batch.matches.as_deref());
            if sink.push_columns(&records) {
                report.counts.read += records.count() as u64;
                report.counts.filter_out(records.left_out);
                batch.unread = 0..0;
            }
        }
        let (mut bytes, mut built) = (Vec::new(), 0);
        while built < BUILT_AT_ONCE
            && let Some(row) = batch.unread.next()
        {
            let items = if batch.matches.as_ref().is_none_or(|it| it[row]) {
                fields.items(row)
            } else {
                0..0
            };
            report.counts.filter_out(items.is_empty().into());
            let mut mark = Mark::in_columns(batch.first_row + row as u64, &self.path);
            for item in items {
                let mut with_whole = |at: usize, values: &[Value]| {
                    if !sink.wants(mark, values) {
                        return Ok(Ok(()));
                    }
                    let (field, document) =
                        (&self.schema.fields()[at], self.document(&batch.rows, row, &mut bytes));
                    let document = match document {
                        Ok(document) => document,
                        // Nothing of the row could be saved, so it cannot be skipped.
                        Err(why) => return Ok(Err(why.at(mark))),
                    };
                    built += document.as_bytes().len();
                    let (whole, mut values) =
                        (decode::whole(field, document)?, Values::from(values));
                    values[at] = field.accept(whole.value())?;
                    Ok(sink.push(mark, &values))
                };
                let decoded = match root {
                    None => fields.decode(row, item, |values| sink.push(mark, values)),
                    Some(at) => fields.decode(row, item, |values| with_whole(at, values)).flatten(),
                };
                report.count(decoded, mark, || self.as_rejected(&batch.rows, row))?;
                mark.element += 1;
            }
        }
        Ok(())
    }

    /// The columns that the job reads of a bad record.
    fn as_rejected(&self, rows: &Column, row: usize) -> String {
        self.document(rows, row, &mut Vec::new()).map(as_rejected).unwrap_or_default()
    }

    fn push_documents(
        &self,
        batch: &mut Batch,
        sink: &mut dyn Sink,
        report: &mut Report,
    ) -> Result<()> {
        let selection = if batch.matches.is_some() {
            &self.selection.without_filter()
        } else {
            &self.selection
        };
        let (mut selector, mut bytes, mut built) =
            (Selector::new(&self.schema, selection), Vec::new(), 0);
        while built < BUILT_AT_ONCE
            && let Some(row) = batch.unread.next()
        {
            if batch.matches.as_ref().is_some_and(|it| !it[row]) {
                report.counts.filter_out(1);
                continue;
            }
            let mark = Mark::in_columns(batch.first_row + row as u64, &self.path);
            // As text, a time with microseconds would sort apart from those without.
            let mut with_rounded_keys = |mark: Mark, values: &[Value]| {
                let mut values = Values::from(values);
                for (at, key) in &batch.rounded {
                    let date = key.decode(row, 0, |key| match key[0] {
                        Value::Bson(RawBsonRef::DateTime(date)) => Some(date),
                        _ => None,
                    });
                    if let (Value::Str(_), Ok(Some(date))) = (values[*at], date) {
                        values[*at] = Value::Bson(date.into());
                    }
                }
                sink.push(mark, &values)
            };
            let document =
                self.document(&batch.rows, row, &mut bytes).map_err(|why| why.at(mark))?;
            selector.push(document, mark, &mut with_rounded_keys, report)?;
            built += bytes.len();
        }
        Ok(())
    }
}

impl ChunkReader for ParquetRecords {
    fn read(&mut self, sink: &mut dyn Sink, report: &mut Report) -> Result<bool> {
        report.counts.filter_out(std::mem::take(&mut self.excluded));
        let mut batch = match self.batch.take() {
            Some(batch) => batch,
            None if let Some(batch) = self.next_batch()? => batch,
            None => return Ok(false),
        };
        match batch.fields.take() {
            Some(fields) => {
                self.push_fields(&mut batch, &fields, sink, report)?;
                batch.fields = Some(fields);
            }
            None => self.push_documents(&mut batch, sink, report)?,
        }
        self.batch = Some(batch).filter(|batch| !batch.unread.is_empty());
        Ok(true)
    }
}
