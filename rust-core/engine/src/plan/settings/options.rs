//! The options of each source and sink, from a job's settings. No lower layer sees those as a whole.

use std::num::NonZero;
use std::time::Duration;

use super::{Format, Settings};
use crate::base::Parsed;
use crate::document::json::Form;
use crate::formats::{
    ColumnOptions, Consumer, Dialect, Encoding, OnMisfit, TableOptions, TextOptions,
};
use crate::io::{Codec, Selection, ending_of_codec};
use crate::mongo::{Caller, ReadOptions, WriteOptions};
use crate::plan::{FileFormat, SinkPlan, Splitting};
use crate::types::{Field, Schema};
use crate::{Error, Result};

/// Hadoop's names for the levels from 0 to 9.
const ZLIB_LEVELS: &str =
    "NO_COMPRESSION BEST_SPEED TWO THREE FOUR FIVE SIX SEVEN EIGHT BEST_COMPRESSION";

fn level<T>(
    key: &str,
    given: Option<&str>,
    usual: T,
    read: impl Fn(&str) -> Option<T>,
) -> Result<T> {
    let Some(text) = given else { return Ok(usual) };
    read(text.trim()).ok_or_else(|| Error::Usage(format!("{key}: {text:?} is no level")))
}

impl Settings {
    fn retry_time(&self) -> Duration {
        Duration::from_secs(self.retry_seconds.unwrap_or(300).into())
    }

    pub(crate) fn memory_bytes(&self) -> Option<usize> {
        self.memory_mb.map(|mb| (mb.get() as usize) << 20)
    }

    /// Whether they say how much of a collection a map reads.
    pub(in crate::plan) fn sizes_ranges(&self) -> bool {
        self.split_mb.is_some() || self.split_rows.is_some()
    }

    pub fn read_options(&self) -> ReadOptions {
        ReadOptions {
            uris: Vec::new(),
            filter: self.any_query.clone().or(self.query.clone()),
            stages: self.stages.clone(),
            fields: self.any_fields.clone().or(self.fields.clone()),
            selection: Selection { unwinds: self.unwinds.clone(), ..Selection::default() },
            snapshot: self.snapshot == Some(true),
            retry_time: self.retry_time(),
            needs_majority: false,
            one_split: self.create_splits == Some(false),
            split_bytes: u64::from(self.split_mb.map_or(128, NonZero::get)) << 20,
            split_rows: self.split_rows,
            split_by: self.split_by,
            fallback: Default::default(),
            pushdown: Default::default(),
        }
    }

    /// `mongo.input.query` is not for files: a program may give one configuration to several jobs.
    pub(in crate::plan) fn selection_of_files(&self) -> Result<Selection> {
        let filter = self.any_query.as_ref().map(|it| Parsed::new(it.text.clone()));
        let fields = self.any_fields.as_ref().map(|it| Parsed::new(it.text.clone()));
        Ok(Selection {
            filter: filter.transpose().map_err(|why: Error| why.at("--query"))?,
            fields: fields.transpose().map_err(|why: Error| why.at("--fields"))?,
            unwinds: self.unwinds.clone(),
            numbers_ids: false,
        })
    }

    /// For a stage that reads the output of another.
    pub(in crate::plan) fn clear_selection(&mut self) {
        (self.any_query, self.any_fields, self.unwinds) = Default::default();
    }

    pub fn write_options(&self) -> WriteOptions {
        WriteOptions {
            caller: Caller::Job,
            mode: self.mode,
            key: self.key.clone().unwrap_or_else(|| "_id".into()),
            retry_time: self.retry_time(),
            // The server takes 100,000 writes at once.
            batch_rows: self.batch_rows.map_or(10_000, NonZero::get).min(100_000) as usize,
            needs_ids: false,
            nested: Default::default(),
            overwrites: false,
            keeps_collection: false,
            copies_indexes: None,
            indexes: Default::default(),
        }
    }

    /// For reading these fields from files.
    pub fn text_options(&self, schema: &Schema, dialect: Dialect) -> TextOptions {
        TextOptions {
            schema: schema.clone(),
            dialect,
            columns: self.columns,
            positions: self.schema.as_deref().cloned(),
            order: None,
            table: self.table_options(),
            selection: Selection::default(),
            folders: Default::default(),
            derived_anew: Vec::new(),
            times_as_text: self.times_as_text == Some(true),
            sampling: false,
        }
    }

    pub(super) fn table_options(&self) -> TableOptions {
        TableOptions {
            separator: self.separator.clone(),
            quote: self.quote,
            escape: self.escape,
            has_header: self.has_header,
            nulls: self.nulls.clone(),
            decimal_mark: self.decimal_mark,
            date_format: self.date_format.clone(),
            keeps_total_row: self.keep_totals == Some(true),
            types: self.optional_types(),
            ..TableOptions::default()
        }
    }

    /// The fields of `--types`, which all allow null.
    pub(in crate::plan) fn optional_types(&self) -> Schema {
        let fields = self.types.iter().flat_map(|types| types.fields());
        Schema::of(fields.map(|field| Field { optional: true, ..field.clone() }).collect())
    }

    /// What the rows of tables become in this format.
    pub(in crate::plan) fn consumer(&self, format: Format) -> Consumer {
        match format {
            Format::Text | Format::Csv => Consumer::Text,
            Format::Mongodb => Consumer::Collection,
            Format::Parquet if self.on_misfit == Some(OnMisfit::Overflow) => Consumer::Overflow,
            _ => Consumer::Documents,
        }
    }

    pub fn splitting(&self) -> Splitting {
        let cuts_plain = self.split_files != Some(false);
        Splitting { bytes: 256 << 20, cuts_plain, cuts_bzip2: true, one_collection: false }
    }

    /// The codec of the output's files, at the level that Hadoop's settings give.
    pub fn output_codec(&self) -> Result<Option<Codec>> {
        let Some(class) = &self.codec else { return Ok(None) };
        let zlib = || {
            level("zlib.compress.level", self.zlib_level.as_deref(), 6, |name| {
                let name = if name == "DEFAULT_COMPRESSION" { "SIX" } else { name };
                ZLIB_LEVELS.split(' ').position(|known| known == name).map(|level| level as u32)
            })
        };
        Ok(Some(match ending_of_codec(class) {
            "gz" => Codec::Gzip(zlib()?),
            "deflate" => Codec::Deflate(zlib()?),
            "bz2" => {
                let digit = |text: &str| text.parse().ok().filter(|size| (1..=9).contains(size));
                Codec::Bzip2(level(
                    "bzip2.compress.blocksize",
                    self.bzip2_level.as_deref(),
                    9,
                    digit,
                )?)
            }
            "zst" => {
                let (key, given) = ("io.compression.codec.zstd.level", self.zstd_level.as_deref());
                Codec::Zstd(level(key, given, 3, |text| text.parse().ok())?)
            }
            "snappy" => Codec::Snappy,
            "lz4" => Codec::Lz4,
            _ => Codec::Hadoop(class.clone()),
        }))
    }

    /// A SequenceFile of `traffic` has phones and `FlowBean`s.
    pub(in crate::plan) fn sink(&self, format: Format, traffic: bool) -> Result<SinkPlan> {
        let form = if self.relaxed == Some(true) { Form::Relaxed } else { Form::Canonical };
        Ok(match format {
            Format::Mongodb => SinkPlan::Collection(WriteOptions {
                overwrites: self.overwrite_collection == Some(true),
                ..self.write_options()
            }),
            Format::Text => SinkPlan::Files(FileFormat::Text, self.output_codec()?),
            Format::Jsonl => SinkPlan::Files(FileFormat::JsonLines(form), self.output_codec()?),
            Format::Bson => SinkPlan::Files(FileFormat::Dump, self.output_codec()?),
            Format::Sequence => {
                let [key, value] =
                    if traffic { ["Text", "FlowBean"] } else { ["NullWritable", "BsonWritable"] };
                let classes =
                    [format!("org.apache.hadoop.io.{key}"), format!("io.ferrodoop.io.{value}")];
                let format = FileFormat::Sequence { classes, keyed: traffic };
                SinkPlan::Files(format, self.codec.clone().map(Codec::Hadoop))
            }
            Format::Parquet => {
                let given = self.parquet_columns.as_ref().map(|given| given.0.clone());
                let options = ColumnOptions::new(
                    Encoding::Parquet(self.parquet_codec),
                    given,
                    self.on_misfit,
                );
                SinkPlan::Files(FileFormat::Columns(options), None)
            }
            Format::Csv => {
                let encoding =
                    Encoding::Csv { escapes_formulas: self.escape_formulas != Some(false) };
                SinkPlan::Files(
                    FileFormat::Columns(ColumnOptions::new(encoding, None, None)),
                    self.output_codec()?,
                )
            }
        })
    }
}
