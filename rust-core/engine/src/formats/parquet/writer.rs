//! Batches of rows as a Parquet file.

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;
use bson::{RawBsonRef, RawDocument};
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_writer::ArrowWriterOptions;
use parquet::basic::Compression;
use parquet::errors::ParquetError;
use parquet::file::metadata::KeyValue;
use parquet::file::properties::WriterProperties;
use serde::{Deserialize, Serialize};

use super::dictionaries::unique_columns;
use super::footer::{PARTITION_KEY, SCHEMA_KEY};
use crate::base::Report;
use crate::document::json::{self, Form};
use crate::formats::columns::BatchEncoder;
use crate::io::PartFile;
use crate::types::{Field, Schema};
use crate::{Error, Result};

/// Spark 3 refuses dates before 1900 unless this key says that a file has the calendar of Spark 3, which
/// is Parquet's own and MongoDB's.
const SPARK_VERSION: (&str, &str) = ("org.apache.spark.version", "3.1.0");

/// A string that can name a folder is whole in the statistics, which give an Iceberg file its partition.
const LONGEST_BOUND: usize = 256;

#[derive(Debug, Default, Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum PageCodec {
    #[default]
    Snappy,
    Gzip,
    Zstd,
}

impl From<ParquetError> for Error {
    fn from(error: ParquetError) -> Self {
        match error {
            ParquetError::External(cause) => Self::Io(cause.to_string()),
            _ => Self::Io(error.to_string()),
        }
    }
}

pub struct ParquetEncoder {
    /// The file waits for the first batch, which shows the columns that need no dictionary.
    unopened: Option<(PartFile, SchemaRef, PageCodec)>,
    writer: Option<ArrowWriter<PartFile>>,
    /// The size of a row group.
    budget: usize,
}

fn open(
    file: PartFile,
    schema: SchemaRef,
    codec: PageCodec,
    first: &RecordBatch,
) -> Result<ArrowWriter<PartFile>> {
    let compression = match codec {
        PageCodec::Snappy => Compression::SNAPPY,
        PageCodec::Gzip => Compression::GZIP(Default::default()),
        PageCodec::Zstd => Compression::ZSTD(Default::default()),
    };
    let calendar = KeyValue::new(SPARK_VERSION.0.into(), SPARK_VERSION.1.to_owned());
    let mut properties = WriterProperties::builder()
        .set_compression(compression)
        .set_statistics_truncate_length(Some(LONGEST_BOUND))
        .set_key_value_metadata(Some(vec![calendar]));
    for path in unique_columns(first) {
        properties = properties.set_column_dictionary_enabled(path.into(), false);
    }
    let options = ArrowWriterOptions::new()
        .with_properties(properties.build())
        .with_skip_arrow_metadata(true);
    Ok(ArrowWriter::try_new_with_options(file, schema, options)?)
}

impl ParquetEncoder {
    pub fn new(file: PartFile, schema: SchemaRef, codec: PageCodec, memory: usize) -> Self {
        // A row group is held twice while it is put together.
        Self { unopened: Some((file, schema, codec)), writer: None, budget: memory / 4 }
    }

    fn writer(&mut self) -> Result<&mut ArrowWriter<PartFile>> {
        self.writer.as_mut().ok_or_else(|| Error::Io("the Parquet file is not open".into()))
    }

    pub fn append(&mut self, batch: &RecordBatch) -> Result<()> {
        if let Some((file, schema, codec)) = self.unopened.take() {
            self.writer = Some(open(file, schema, codec, batch)?);
        }
        let (budget, writer) = (self.budget, self.writer()?);
        writer.write(batch)?;
        if writer.in_progress_size() >= budget || writer.memory_size() >= 3 * budget {
            writer.flush()?;
        }
        Ok(())
    }

    /// It must have had a batch.
    pub fn close(&mut self, report: &mut Report) -> Result<()> {
        let writer = self.writer()?;
        writer.finish()?;
        writer.inner_mut().send(true, report)
    }
}

impl BatchEncoder for ParquetEncoder {
    fn write(&mut self, batch: RecordBatch) -> Result<()> {
        self.append(&batch)
    }

    fn finish(
        &mut self,
        fields: Vec<Field>,
        partition: &RawDocument,
        report: &mut Report,
    ) -> Result<()> {
        let (writer, partition) =
            (self.writer()?, json::show(RawBsonRef::Document(partition), Form::Canonical));
        for (key, value) in
            [(SCHEMA_KEY, format!("{:#}", Schema::of(fields))), (PARTITION_KEY, partition)]
        {
            writer.append_key_value_metadata(KeyValue::new(key.into(), value));
        }
        self.close(report)
    }
}
