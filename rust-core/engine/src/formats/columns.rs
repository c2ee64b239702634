//! Documents as typed columns, which Parquet and CSV then encode.

use std::fmt::Display;

use arrow_array::RecordBatch;
use arrow_array::cast::AsArray;
use arrow_schema::{ArrowError, Fields};
use bson::raw::CStr;
use bson::{RawBsonRef, RawDocument, RawDocumentBuf};
use serde::{Deserialize, Serialize};

use super::csv::writer::CsvEncoder;
use super::iceberg::{FieldIds, KEY, conform};
use super::parquet::writer::{PageCodec, ParquetEncoder};
use crate::base::error::refuse;
use crate::base::{Miss, Report};
use crate::columnar::{ColumnBuilder, OVERFLOW, Rest, RowState, distinct_names, table_schema};
use crate::document::elements;
use crate::document::json::{self, Form};
use crate::document::order::{self, Collation};
use crate::io::{Output, PartFile, output};
use crate::types::{Field, Kind, Schema, Type};
use crate::{Error, Result};

/// Rows go to the encoder together once their documents have this many bytes.
const BATCH_BYTES: usize = 512 << 10;

/// Each item of a list of structs has a value for every field, so a row can outgrow its document.
const MOST_LISTED: usize = 4 << 20;

/// Sparse documents are small, and their rows are not.
const BATCH_ROWS: usize = 4096;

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
pub struct ColumnOptions {
    pub columns: Schema,
    pub source: ColumnSource,
    /// There are more top-level fields than columns, so the rarest go to `_overflow`.
    pub has_extra_fields: bool,
    pub encoding: Encoding,
    pub on_misfit: Option<OnMisfit>,
    /// For a partitioned table: the top-level fields that only its folders hold.
    pub in_folders: Option<Vec<String>>,
    /// The columns that the output has had so far.
    pub earlier: Schema,
    /// Files with those columns stay beside the new ones.
    pub extends_earlier: bool,
    /// For the files of an Iceberg table, which also get its key.
    pub field_ids: Option<FieldIds>,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub enum Encoding {
    Parquet(PageCodec),
    Csv { escapes_formulas: bool },
}

impl ColumnOptions {
    /// The columns come from a sample, unless they are `given`.
    pub fn new(encoding: Encoding, given: Option<Schema>, on_misfit: Option<OnMisfit>) -> Self {
        Self {
            source: if given.is_some() { ColumnSource::User } else { ColumnSource::Sample },
            columns: given.unwrap_or_default(),
            has_extra_fields: false,
            encoding,
            on_misfit,
            in_folders: None,
            earlier: Schema::default(),
            extends_earlier: false,
            field_ids: None,
        }
    }

    /// Fits the columns that the records have shown, or that the user has given, to the output's own.
    pub fn fit_to_table(&mut self) {
        let is_in_file =
            |field: &&Field| self.in_folders.iter().flatten().all(|it| *it != field.name);
        let found: Vec<_> = self.columns.fields().iter().filter(is_in_file).cloned().collect();
        let (earlier, none) = (self.earlier.fields(), &[][..]);
        self.columns = Schema::of(match (self.extends_earlier, &self.in_folders) {
            (true, _) => table_schema::extended(earlier, &found),
            (false, Some(_)) => {
                table_schema::extended(none, &table_schema::filled(earlier, &found))
            }
            (false, None) => table_schema::filled(earlier, &found),
        });
    }

    /// Whether the files have `_overflow`. Readers refuse a file without any column.
    pub fn overflows(&self) -> bool {
        self.on_misfit == Some(OnMisfit::Overflow)
            || self.has_extra_fields
            || (self.columns.fields().is_empty() && self.field_ids.is_none())
    }

    /// The columns as the files have them.
    pub fn arrow_fields(&self) -> Result<Fields> {
        Ok(Builders::new(self)?.take()?.schema().fields().clone())
    }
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

/// Writes batches of rows to one file.
pub trait BatchEncoder: Send {
    fn write(&mut self, batch: RecordBatch) -> Result<()>;

    /// Closes the file. Its rows had these fields, and its folders hold those of `partition`.
    fn finish(
        &mut self,
        fields: Vec<Field>,
        partition: &RawDocument,
        report: &mut Report,
    ) -> Result<()>;
}

pub struct ColumnWriter {
    builders: Builders,
    options: ColumnOptions,
    /// The size of the documents among `rows`, and the number of values in their lists.
    waiting: usize,
    overflowed: u64,
    encoder: Box<dyn BatchEncoder>,
    /// The fields that the folders hold, and the names of those that every row so far has lacked.
    partition: RawDocumentBuf,
    missing: Vec<String>,
}

/// The columns of a batch.
struct Builders {
    rows: ColumnBuilder,
    /// For whatever fits no other column.
    overflow: Option<ColumnBuilder>,
    /// An Iceberg table's key, and all its fields.
    keys: Option<(ColumnBuilder, Fields)>,
}

impl Builders {
    fn new(options: &ColumnOptions) -> Result<Self> {
        let mut builders = Self {
            rows: ColumnBuilder::new(&Type::Struct(options.columns.fields().to_vec())),
            overflow: options.overflows().then(|| ColumnBuilder::new(&Type::Plain(Kind::Any))),
            keys: None,
        };
        if let Some(ids) = &options.field_ids {
            if let Some(taken) =
                [KEY, OVERFLOW].iter().find_map(|it| options.columns.field_in_any_case(it))
            {
                let name = &taken.name;
                return Err(Error::Data(format!(
                    "a document has the field {name}, which is a column of our own; load the table with a --fields \
                     that leaves it out"
                )));
            }
            let mut keys = ColumnBuilder::new(&Type::Plain(Kind::Bytes));
            let fields = ids.assign(builders.take_with(Some(&mut keys))?.schema().fields())?;
            builders.keys = Some((keys, fields));
        }
        Ok(builders)
    }

    fn take_with(&mut self, keys: Option<&mut ColumnBuilder>) -> Result<RecordBatch> {
        let batch = || -> Result<_, ArrowError> {
            let rows = self.rows.take()?;
            let rows = rows.as_struct();
            let (mut names, mut columns) = (rows.column_names(), rows.columns().to_vec());
            for (name, builder) in [(OVERFLOW, self.overflow.as_mut()), (KEY, keys)] {
                if let Some(builder) = builder {
                    names.push(name);
                    columns.push(builder.take()?);
                }
            }
            let columns = distinct_names(names.into_iter()).into_iter().zip(columns);
            RecordBatch::try_from_iter_with_nullable(
                columns.map(|(name, array)| (name, array, true)),
            )
        };
        batch().map_err(|error| Error::Io(error.to_string()))
    }

    fn take(&mut self) -> Result<RecordBatch> {
        let Some((mut keys, fields)) = self.keys.take() else { return self.take_with(None) };
        let batch = conform(self.take_with(Some(&mut keys))?, &fields);
        self.keys = Some((keys, fields));
        batch
    }
}

impl ColumnWriter {
    /// `memory` is the task's budget, in bytes. `partition` has the fields that the file's folders hold.
    pub fn new(
        file: PartFile,
        options: &ColumnOptions,
        memory: usize,
        partition: Option<&RawDocument>,
    ) -> Result<Self> {
        let mut builders = Builders::new(options)?;
        let schema = builders.take()?.schema();
        let partition = partition.map(RawDocument::to_owned).unwrap_or_default();
        let is_missing = |name: &&String| matches!(partition.get(&name[..]), Ok(None));
        let missing = options.in_folders.iter().flatten().filter(is_missing).cloned().collect();
        let encoder: Box<dyn BatchEncoder> = match options.encoding {
            Encoding::Parquet(codec) => Box::new(ParquetEncoder::new(file, schema, codec, memory)),
            Encoding::Csv { escapes_formulas } => {
                Box::new(CsvEncoder::new(file, &schema, &options.columns, escapes_formulas)?)
            }
        };
        Ok(Self {
            builders,
            options: options.clone(),
            waiting: 0,
            overflowed: 0,
            encoder,
            partition,
            missing,
        })
    }

    fn push(&mut self, document: &RawDocument) -> Result<()> {
        let ColumnOptions { source, on_misfit, has_extra_fields, extends_earlier, .. } =
            self.options;
        let mut state = RowState {
            room: MOST_LISTED,
            is_declared: source == ColumnSource::User,
            allows_extra_fields: has_extra_fields,
            in_folders: self.options.in_folders.as_deref(),
            misfit: None,
        };
        let rest = self.builders.rows.push_fields(document, true, &mut state)?;
        self.waiting += MOST_LISTED - state.room;
        match (state.misfit, on_misfit) {
            (Some(why), None) if source == ColumnSource::Sample => {
                return Err(Miss::Output.error(why));
            }
            (Some(why), None) if extends_earlier => {
                let option =
                    if self.options.field_ids.is_some() { "--reload" } else { "--overwrite" };
                return Err(Error::Data(format!(
                    "{why}, and the table keeps its types; write it anew with {option}, or pass --on-misfit overflow"
                )));
            }
            (Some(why), None | Some(OnMisfit::Reject)) => return Err(why),
            _ => {}
        }
        match (rest, &mut self.builders.overflow) {
            (Rest::Fields(rest), Some(overflow)) => {
                let rest = RawBsonRef::Document(RawDocument::from_bytes(&rest)?);
                overflow.push_bytes(|out| json::write(rest, Form::Canonical, out))?;
                self.overflowed += 1;
            }
            (_, overflow) => overflow.iter_mut().for_each(ColumnBuilder::push_null),
        }
        let Some((keys, _)) = &mut self.builders.keys else { return Ok(()) };
        keys.push_bytes(|out| {
            let id = elements::named(document, "_id")?
                .ok_or_else(|| Error::Data("it has no _id".into()))?;
            order::write(id, Collation::Simple, out);
            Ok(())
        })
    }

    fn encode(&mut self, report: &mut Report) -> Result<()> {
        report.counts.overflowed += std::mem::take(&mut self.overflowed);
        report.counts.written += self.builders.rows.len() as u64;
        self.waiting = 0;
        self.encoder.write(self.builders.take()?)
    }
}

impl Output for ColumnWriter {
    fn put(
        &mut self,
        document: &RawDocument,
        place: &dyn Display,
        report: &mut Report,
    ) -> Result<()> {
        let before = self.builders.rows.len();
        if let Err(reason) = self.push(document) {
            self.builders.rows.truncate(before);
            return output::reject_document(report, place, reason, document);
        }
        for name in self
            .missing
            .extract_if(.., |name| matches!(elements::first(document, name), Ok(Some(_))))
        {
            self.partition.append(<&CStr>::try_from(&name[..])?, RawBsonRef::Null);
        }
        self.waiting += document.as_bytes().len();
        if self.waiting >= BATCH_BYTES || self.builders.rows.len() >= BATCH_ROWS {
            self.encode(report)
        } else {
            Ok(())
        }
    }

    fn flush(&mut self, last: bool, report: &mut Report) -> Result<bool> {
        if last {
            self.encode(report)?;
            self.encoder.finish(self.builders.rows.written_fields(), &self.partition, report)?;
        }
        Ok(true)
    }
}
