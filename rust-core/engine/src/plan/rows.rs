//! A record as a row of the shuffle, and such a row as output.
//!
//! ```text
//! key     the order's fields; then, in some sorts, bytes of the record's place that break ties
//! value   the group's state, if there is one; then the projected fields that the key cannot give back;
//!         then, in a sort into a collection, the `_id` that the record gets, or null
//! ```

use std::borrow::Cow;

use bson::oid::ObjectId;
use bson::{RawBson, RawBsonRef, RawDocument, RawDocumentBuf, rawdoc};

use super::pipeline::{Pipeline, RowFormat};
use super::text_types::WrittenTypes;
use crate::base::framing::framed;
use crate::document::build::{build_document, named};
use crate::document::elements::Elements;
use crate::io::Mark;
use crate::ops::aggregate::Functions;
use crate::ops::sort::merge::damaged;
use crate::row::key::end_grouped;
use crate::row::{Column, buffer, tagged, write_row};
use crate::types::{Kind, ROOT, Type, Value, Values};
use crate::writable::bytes::write_value;
use crate::{Error, Result, document, mongo};

pub(crate) fn has_id(document: &RawDocument) -> bool {
    Elements::of(document).flatten().any(|element| element.name == b"_id")
}

pub(crate) fn with_id(id: impl Into<RawBson>, document: &RawDocument) -> Result<RawDocumentBuf> {
    document::joined(&rawdoc! { "_id": id.into() }, document)
}

impl Pipeline {
    #[inline(always)]
    pub(crate) fn write_key(&self, mark: Mark, values: &[Value], out: &mut Vec<u8>) {
        if !self.has_plain_key {
            return self.write_other_key(mark, values, out);
        }
        self.key.write_key(values, out);
        self.break_ties(mark, out);
    }

    #[inline(never)]
    fn write_other_key(&self, mark: Mark, values: &[Value], out: &mut Vec<u8>) {
        if let Some(limit) = self.map_limit() {
            let length = self.key.write_grouped(values, limit.per, out);
            self.break_ties(mark, out);
            return end_grouped(length, out);
        }
        self.write_group(values, out);
    }

    fn write_group(&self, values: &[Value], out: &mut Vec<u8>) {
        let start = out.len();
        self.key.write_key(values, out);
        // No key may be empty.
        out.extend(self.is_one_total().then_some(0));
        if self.has_ordered() {
            Functions::end_key(start, out);
        }
    }

    /// The block that makes the one total if there are no records, and adds nothing to it otherwise.
    pub(crate) fn empty_total(&self) -> Option<Vec<u8>> {
        let (functions, mut block) =
            (self.functions.as_ref().filter(|_| self.is_one_total())?, Vec::new());
        buffer::push(
            &mut block,
            |out| self.write_group(&[], out),
            |out| functions.start_empty(out),
        );
        Some(block)
    }

    #[inline(always)]
    fn break_ties(&self, mark: Mark, out: &mut Vec<u8>) {
        if self.range_partitioned || self.orders_ties {
            if !self.range_partitioned {
                let offset = mark.file_place().map_or(0, |place| place.offset);
                out.extend_from_slice(&offset.to_be_bytes());
            }
            out.extend_from_slice(&mark.salt().to_be_bytes());
        }
    }

    /// Appends the record's row, and those of its ordered values, unless the record is one to skip.
    #[inline(always)]
    pub(crate) fn push_row(&self, mark: Mark, values: &[Value], out: &mut Vec<u8>) -> bool {
        let columns = self.key.columns();
        if self.skips_null_keys && columns.iter().any(|column| values[column.field].is_null()) {
            return false;
        }
        let start = out.len();
        buffer::push(
            out,
            #[inline(always)]
            |out| self.write_key(mark, values, out),
            #[inline(always)]
            |out| {
                if let Some(functions) = &self.functions {
                    functions.start(values, out);
                }
                self.write_projected(values, out);
                if self.id_from_place {
                    self.write_derived_id(mark, values, out);
                }
            },
        );
        if let Some(functions) = self.functions.as_ref().filter(|it| it.has_ordered()) {
            functions.push_values(start, values, out);
        }
        true
    }

    /// Appends the projected fields that the key cannot give back.
    #[inline(always)]
    fn write_projected(&self, values: &[Value], out: &mut Vec<u8>) {
        let in_key = |column: &&Column| column.gives_back(values[column.field]);
        let in_key = self.key.columns()[..self.decoded].iter().take_while(in_key).count();
        for &(field, _) in self.projected.iter().filter(|&&(_, column)| column >= in_key) {
            tagged::write(values[field], out);
        }
    }

    /// Appends the row of a group that has these keys and this state.
    pub(crate) fn push_group(&self, keys: &[Value], state: &[u8], out: &mut Vec<u8>) {
        buffer::push(
            out,
            |out| self.write_group(keys, out),
            |out| {
                out.extend_from_slice(state);
                self.write_projected(keys, out);
            },
        );
    }

    /// A record as the document that a job without groups writes for it.
    pub(crate) fn projected_document<'a>(
        &self,
        values: &[Value<'a>],
    ) -> Result<Cow<'a, RawDocument>> {
        match self.projected[..] {
            [(whole, _)] => self.document(&values[whole..=whole]),
            _ => self.document(
                &self.projected.iter().map(|&(field, _)| values[field]).collect::<Values>(),
            ),
        }
    }

    #[inline(never)]
    fn write_derived_id(&self, mark: Mark, values: &[Value], out: &mut Vec<u8>) {
        // A record that makes no document fails in the reducer.
        let id = self
            .projected_document(values)
            .ok()
            .and_then(|document| self.derived_id(mark, &document));
        tagged::write(id.map_or(Value::Null, |id| Value::Bson(id.into())), out);
    }

    /// The `_id` for a file's record that has none, so that running the job again adds nothing.
    pub(crate) fn derived_id(&self, mark: Mark, document: &RawDocument) -> Option<ObjectId> {
        let place = mark.file_place().filter(|_| self.id_from_place && !has_id(document))?;
        Some(mongo::id_of_record(place, document))
    }

    /// Puts the projected fields of a row in front of `row`, from its key and the end of its value.
    #[inline(always)]
    fn read_projected<'a>(
        &self,
        mut key: &'a [u8],
        value: &mut &'a [u8],
        scratch: &'a mut [Vec<u8>],
        row: &mut [Value<'a>],
    ) -> Option<()> {
        let mut in_key = 0;
        for (column, scratch) in self.key.columns().iter().zip(scratch) {
            if !column.can_read(key) {
                break;
            }
            let found = column.read(&mut key, scratch)?;
            for (cell, _) in
                row.iter_mut().zip(&self.projected).filter(|(_, (_, at))| *at == in_key)
            {
                *cell = found;
            }
            in_key += 1;
        }
        let columns = row.iter_mut().zip(&self.columns).zip(&self.projected);
        for ((cell, field), _) in columns.filter(|(_, (_, at))| *at >= in_key) {
            *cell = tagged::read(value)?;
            if self.functions.is_some() && !matches!(field.data_type, Type::Decimal { .. }) {
                *cell = cell.plain();
            }
        }
        Some(())
    }

    /// Says which group an error is about.
    #[cold]
    pub(crate) fn name_group(&self, error: Error, key: &[u8], state: &[u8]) -> Error {
        if self.is_one_total() {
            return error;
        }
        let (mut rest, mut scratch) = (state, self.scratch());
        let mut row: Values = smallvec::from_elem(Value::Null, self.projected.len());
        self.functions.iter().for_each(|functions| functions.skip(&mut rest));
        if self.read_projected(key, &mut rest, &mut scratch, &mut row).is_none() {
            return error;
        }
        let names: Vec<_> =
            self.output.fields()[..row.len()].iter().map(|field| &field.name[..]).collect();
        let mut cells = Vec::new();
        write_row(self.output.fields().iter().map(|field| field.kind).zip(row), &mut cells);
        error.at(format_args!("{} {}", names.join(","), String::from_utf8_lossy(&cells)))
    }

    pub(crate) fn scratch(&self) -> Vec<Vec<u8>> {
        vec![Vec::new(); self.decoded]
    }

    /// Decodes a row. `visit` gets the output's columns, and what is left of the row's value.
    #[inline(always)]
    pub(crate) fn with_columns(
        &self,
        key: &[u8],
        value: &[u8],
        scratch: &mut [Vec<u8>],
        visit: impl FnOnce(&[Value], &[u8]) -> Result<()>,
    ) -> Result<()> {
        let (mut rest, mut few, mut many) = (value, [Value::Null; 8], Vec::new());
        let row = few.get_mut(..self.columns.len()).unwrap_or_else(|| {
            many.resize(self.columns.len(), Value::Null);
            &mut many
        });
        if let Some(functions) = &self.functions {
            functions
                .results(&mut rest, &mut row[self.projected.len()..])
                .map_err(|error| self.name_group(error, key, value))?;
        }
        self.read_projected(key, &mut rest, scratch, row).ok_or_else(damaged)?;
        if let Some(functions) = self.functions.as_ref().filter(|it| it.has_ordered()) {
            functions.ordered_results(&mut rest, &mut row[self.projected.len()..])?;
        }
        if self.adds_columns {
            self.output
                .derive(row, 0..row.len())
                .map_err(|error| self.name_group(error, key, value))?;
        }
        visit(row, rest)
    }

    /// Writes a row as the job's output has it.
    pub(crate) fn write_output(
        &self,
        key: &[u8],
        value: &[u8],
        scratch: &mut [Vec<u8>],
        types: &mut WrittenTypes,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        self.with_columns(key, value, scratch, |row, rest| self.encode(row, rest, types, out))
    }

    #[inline(always)]
    fn encode(
        &self,
        row: &[Value],
        mut rest: &[u8],
        types: &mut WrittenTypes,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        match self.row_format {
            RowFormat::Lines => {
                types.add(row);
                write_row(
                    self.output.fields().iter().map(|field| field.kind).zip(row.iter().copied()),
                    out,
                );
                out.push(b'\n');
            }
            RowFormat::Pairs => {
                self.output.fields()[0].write(row[0], out)?;
                write_value(&self.output.fields()[1..], &row[1..], out)?;
            }
            RowFormat::Documents => {
                let mut document = self.document(row)?;
                if let Some(Value::Bson(RawBsonRef::ObjectId(id))) = tagged::read(&mut rest) {
                    document = with_id(id, &document)?.into();
                }
                framed(out, |out| out.extend_from_slice(document.as_bytes()));
            }
            RowFormat::Partitioned => {
                let document = self.document(row)?;
                framed(out, |out| out.extend_from_slice(document.as_bytes()));
                framed(out, |out| {
                    self.partition.iter().for_each(|&at| tagged::write(row[at].plain(), out))
                });
            }
        }
        Ok(())
    }

    /// A row of the output as a document.
    #[inline]
    pub(crate) fn document<'a>(&self, row: &[Value<'a>]) -> Result<Cow<'a, RawDocument>> {
        if let ([whole], [Value::Bson(RawBsonRef::Document(document)), ..]) =
            (self.output.fields(), row)
            && whole.name == ROOT
        {
            return Ok(Cow::Borrowed(document));
        }
        let mut document = self.nesting.build(self.output.fields(), row)?;
        if let Some(count) = self.id_columns {
            let id = build_document(named(self.output.fields(), row).take(count))?;
            document = with_id(id, &document)?;
        }
        Kind::Bson.check(Value::Bson(RawBsonRef::Document(&document)))?;
        Ok(Cow::Owned(document))
    }
}
