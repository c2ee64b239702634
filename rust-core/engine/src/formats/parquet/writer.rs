//! Documents as a Parquet file.

use std::fmt::Display;

use arrow_array::RecordBatch;
use arrow_array::cast::AsArray;
use bson::{RawBsonRef, RawDocument};
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_writer::ArrowWriterOptions;
use parquet::basic::Compression;
use parquet::errors::ParquetError;
use parquet::file::metadata::KeyValue;
use parquet::file::properties::WriterProperties;
use serde::{Deserialize, Serialize};

use crate::base::error::refuse;
use crate::base::{Miss, Report};
use crate::columnar::{ColumnBuilder, OVERFLOW, Rest, RowState, distinct_names};
use crate::document::json::{self, Form};
use crate::io::{Output, PartFile, output};
use crate::types::{Field, Kind, Schema, Type};
use crate::{Error, Result};

/// Rows go to the encoders together once their documents have this many bytes.
const BATCH_BYTES: usize = 512 << 10;

/// Each item of a list of structs has a value for every field, so a row can outgrow its document.
const MOST_LISTED: usize = 4 << 20;

/// Spark 3 refuses dates before 1900 unless this key says that a file has the calendar of Spark 3, which
/// is Parquet's own and MongoDB's.
const SPARK_VERSION: (&str, &str) = ("org.apache.spark.version", "3.1.0");

/// Sparse documents are small, and their rows are not.
const BATCH_ROWS: usize = 4096;

#[derive(Debug, Default, Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum PageCodec {
    #[default]
    Snappy,
    Gzip,
    Zstd,
}

/// What a user wants done with a value that fits no column, in the place of widening that.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum OnMisfit {
    Overflow,
    Reject,
}

/// Where the columns come from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum ColumnSource {
    User,
    /// A sample, which is taken at submission. A value that fits none shows that it missed some.
    Sample,
    /// Every document.
    Survey,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct ParquetOptions {
    pub columns: Schema,
    pub source: ColumnSource,
    /// There are more top-level fields than columns, so the rarest go to `_overflow`.
    pub has_extra_fields: bool,
    pub codec: PageCodec,
    pub on_misfit: Option<OnMisfit>,
}

/// The columns that a user asks for. There may be none.
#[derive(Clone)]
pub struct Columns(pub Schema);

impl std::str::FromStr for Columns {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let schema = if text.is_empty() { Schema::of(Vec::new()) } else { text.parse()? };
        if schema.field(OVERFLOW).is_some() {
            return refuse(format!("{OVERFLOW} is the name of the last column"));
        }
        let is_computed =
            |field: &&Field| field.truncate || field.or_blank || field.sum_of.is_some();
        match schema.fields().iter().find(is_computed) {
            Some(field) => refuse(format!("the column {} takes only a type", field.name)),
            None => Ok(Self(schema)),
        }
    }
}

pub struct ParquetWriter {
    rows: ColumnBuilder,
    /// The last column, for whatever fits no other.
    overflow: Option<ColumnBuilder>,
    options: ParquetOptions,
    /// The size of the documents among `rows`, and the number of values in their lists.
    waiting: usize,
    overflowed: u64,
    budget: usize,
    writer: ArrowWriter<PartFile>,
}

impl From<ParquetError> for Error {
    fn from(error: ParquetError) -> Self {
        match error {
            ParquetError::External(cause) => Self::Io(cause.to_string()),
            _ => Self::Io(error.to_string()),
        }
    }
}

fn take(
    rows: &mut ColumnBuilder,
    overflow: Option<&mut ColumnBuilder>,
) -> Result<RecordBatch, ParquetError> {
    let (rows, overflow) = (rows.take()?, overflow.map(ColumnBuilder::take).transpose()?);
    let rows = rows.as_struct();
    let names = distinct_names(rows.column_names().into_iter().chain([OVERFLOW]));
    let columns = names.into_iter().zip(rows.columns().iter().cloned().chain(overflow));
    Ok(RecordBatch::try_from_iter_with_nullable(columns.map(|(name, array)| (name, array, true)))?)
}

impl ParquetWriter {
    /// `memory` is the task's budget, in bytes.
    pub fn new(file: PartFile, options: &ParquetOptions, memory: usize) -> Result<Self> {
        let columns = options.columns.fields();
        let mut rows = ColumnBuilder::new(&Type::Struct(columns.to_vec()));
        // Readers refuse a file without any column.
        let overflows = options.on_misfit == Some(OnMisfit::Overflow)
            || options.has_extra_fields
            || columns.is_empty();
        let mut overflow = overflows.then(|| ColumnBuilder::new(&Type::Plain(Kind::Any)));
        let compression = match options.codec {
            PageCodec::Snappy => Compression::SNAPPY,
            PageCodec::Gzip => Compression::GZIP(Default::default()),
            PageCodec::Zstd => Compression::ZSTD(Default::default()),
        };
        let calendar = KeyValue::new(SPARK_VERSION.0.into(), SPARK_VERSION.1.to_owned());
        let properties = WriterProperties::builder()
            .set_compression(compression)
            .set_key_value_metadata(Some(vec![calendar]));
        let properties = ArrowWriterOptions::new()
            .with_properties(properties.build())
            .with_skip_arrow_metadata(true);
        let schema = take(&mut rows, overflow.as_mut())?.schema();
        Ok(Self {
            rows,
            overflow,
            options: options.clone(),
            waiting: 0,
            overflowed: 0,
            // A row group is held twice while it is put together.
            budget: memory / 4,
            writer: ArrowWriter::try_new_with_options(file, schema, properties)?,
        })
    }

    fn push(&mut self, document: &RawDocument) -> Result<()> {
        let ParquetOptions { source, on_misfit, has_extra_fields, .. } = self.options;
        let mut state = RowState {
            room: MOST_LISTED,
            is_declared: source == ColumnSource::User,
            allows_extra_fields: has_extra_fields,
            misfit: None,
        };
        let rest = self.rows.push_fields(document, true, &mut state)?;
        self.waiting += MOST_LISTED - state.room;
        match (state.misfit, on_misfit) {
            (Some(why), None) if source == ColumnSource::Sample => {
                return Err(Miss::Output.error(why));
            }
            (Some(why), None | Some(OnMisfit::Reject)) => return Err(why),
            _ => {}
        }
        match (rest, &mut self.overflow) {
            (Rest::Fields(rest), Some(overflow)) => {
                let rest = RawBsonRef::Document(RawDocument::from_bytes(&rest)?);
                overflow.push_bytes(|out| json::write(rest, Form::Canonical, out))?;
                self.overflowed += 1;
            }
            (_, overflow) => overflow.iter_mut().for_each(ColumnBuilder::push_null),
        }
        Ok(())
    }

    fn encode(&mut self, report: &mut Report) -> Result<()> {
        report.counts.overflowed += std::mem::take(&mut self.overflowed);
        report.counts.written += self.rows.len() as u64;
        self.waiting = 0;
        self.writer.write(&take(&mut self.rows, self.overflow.as_mut())?)?;
        if self.writer.in_progress_size() >= self.budget
            || self.writer.memory_size() >= 3 * self.budget
        {
            self.writer.flush()?;
        }
        Ok(())
    }
}

impl Output for ParquetWriter {
    fn put(
        &mut self,
        document: &RawDocument,
        place: &dyn Display,
        report: &mut Report,
    ) -> Result<()> {
        let before = self.rows.len();
        if let Err(reason) = self.push(document) {
            self.rows.truncate(before);
            return output::reject_document(report, place, reason, document);
        }
        self.waiting += document.as_bytes().len();
        if self.waiting >= BATCH_BYTES || self.rows.len() >= BATCH_ROWS {
            self.encode(report)
        } else {
            Ok(())
        }
    }

    fn flush(&mut self, last: bool, report: &mut Report) -> Result<bool> {
        if last {
            self.encode(report)?;
            self.writer.finish()?;
            self.writer.inner_mut().send(true, report)?;
        }
        Ok(true)
    }
}
