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
    writer: ArrowWriter<PartFile>,
    /// The size of a row group.
    budget: usize,
}

impl ParquetEncoder {
    pub fn new(
        file: PartFile,
        schema: SchemaRef,
        codec: PageCodec,
        memory: usize,
        partition: Option<&RawDocument>,
    ) -> Result<Self> {
        let compression = match codec {
            PageCodec::Snappy => Compression::SNAPPY,
            PageCodec::Gzip => Compression::GZIP(Default::default()),
            PageCodec::Zstd => Compression::ZSTD(Default::default()),
        };
        let mut metadata = vec![KeyValue::new(SPARK_VERSION.0.into(), SPARK_VERSION.1.to_owned())];
        metadata.extend(partition.map(|fields| {
            KeyValue::new(
                PARTITION_KEY.into(),
                json::show(RawBsonRef::Document(fields), Form::Canonical),
            )
        }));
        let properties = WriterProperties::builder()
            .set_compression(compression)
            .set_key_value_metadata(Some(metadata));
        let properties = ArrowWriterOptions::new()
            .with_properties(properties.build())
            .with_skip_arrow_metadata(true);
        let writer = ArrowWriter::try_new_with_options(file, schema, properties)?;
        // A row group is held twice while it is put together.
        Ok(Self { writer, budget: memory / 4 })
    }
}

impl BatchEncoder for ParquetEncoder {
    fn write(&mut self, batch: RecordBatch) -> Result<()> {
        self.writer.write(&batch)?;
        if self.writer.in_progress_size() >= self.budget
            || self.writer.memory_size() >= 3 * self.budget
        {
            self.writer.flush()?;
        }
        Ok(())
    }

    fn finish(&mut self, fields: Vec<Field>, report: &mut Report) -> Result<()> {
        let schema = KeyValue::new(SCHEMA_KEY.into(), format!("{:#}", Schema::of(fields)));
        self.writer.append_key_value_metadata(schema);
        self.writer.finish()?;
        self.writer.inner_mut().send(true, report)
    }
}
