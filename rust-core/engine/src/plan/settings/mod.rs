//! A job's `mongo.*` and `ferrodoop.*` settings, and those of Hadoop's that Rust acts on.

pub(crate) mod mongo_hadoop_keys;
pub(crate) mod options;

use std::collections::BTreeMap;
use std::fmt::Display;
use std::num::NonZero;
use std::str::FromStr;

use serde::de::value::{Error as ValueError, MapDeserializer};
use serde::{Deserialize, Deserializer};

use crate::base::error::refuse;
use crate::base::{OnBadRecord, Parsed};
use crate::formats::{Columns, OnMisfit, PageCodec, Separator, Sign, TrafficColumns};
use crate::mongo::{Endpoints, Filter, Mode, SplitBy, Stages, Uris};
use crate::ops::sort::Prefixes;
use crate::query::Unwind;
use crate::types::{DateFormat, DecimalMark, Schema, Zone};
use crate::{Error, Result};

/// The value of `ferrodoop.format`.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    #[default]
    Text,
    Sequence,
    Jsonl,
    Bson,
    Parquet,
    Csv,
    Mongodb,
}

/// A job's settings, read and checked.
#[derive(Default, Clone, Deserialize)]
#[serde(default)]
pub struct Settings {
    #[serde(rename = "mongo.input.uri", deserialize_with = "parsed")]
    uris: Option<Uris>,
    #[serde(rename = "mongo.output.uri")]
    output_uri: String,
    #[serde(rename = "mongo.output.batch.size", deserialize_with = "parsed")]
    batch_rows: Option<NonZero<u32>>,
    #[serde(rename = "ferrodoop.mongo.mode")]
    pub(crate) mode: Mode,
    #[serde(rename = "ferrodoop.mongo.key", deserialize_with = "parsed")]
    pub(crate) key: Option<String>,
    #[serde(rename = "mongo.input.query", deserialize_with = "some")]
    pub(crate) query: Option<Parsed<Filter>>,
    #[serde(rename = "mongo.input.fields", deserialize_with = "some")]
    pub(crate) fields: Option<Parsed<Filter>>,
    #[serde(rename = "ferrodoop.query", deserialize_with = "some")]
    pub(crate) any_query: Option<Parsed<Filter>>,
    #[serde(rename = "ferrodoop.fields", deserialize_with = "some")]
    pub(crate) any_fields: Option<Parsed<Filter>>,
    #[serde(rename = "ferrodoop.unwind", deserialize_with = "list")]
    pub(crate) unwinds: Vec<Parsed<Unwind>>,
    #[serde(rename = "ferrodoop.time_zone", deserialize_with = "some")]
    pub(crate) time_zone: Option<Parsed<Zone>>,
    #[serde(rename = "ferrodoop.per", deserialize_with = "parsed")]
    pub(crate) per: Option<String>,
    #[serde(rename = "ferrodoop.flow.by", deserialize_with = "parsed")]
    pub(crate) flow_by: Option<String>,
    #[serde(rename = "ferrodoop.partition_by", deserialize_with = "parsed")]
    pub(crate) partition_by: Option<String>,
    #[serde(rename = "ferrodoop.overwrite_partitions", deserialize_with = "parsed")]
    pub(crate) overwrite_partitions: Option<bool>,
    #[serde(rename = "ferrodoop.fail_if_empty", deserialize_with = "parsed")]
    pub(crate) fail_if_empty: Option<bool>,
    #[serde(rename = "ferrodoop.csv.escape_formulas", deserialize_with = "parsed")]
    pub(crate) escape_formulas: Option<bool>,
    #[serde(rename = "ferrodoop.mongo.overwrite", deserialize_with = "parsed")]
    overwrite_collection: Option<bool>,
    #[serde(rename = "ferrodoop.mongo.with_indexes", deserialize_with = "parsed")]
    pub(crate) with_indexes: Option<bool>,
    #[serde(rename = "ferrodoop.internal.run")]
    run: String,
    #[serde(rename = "ferrodoop.mongo.pipeline", deserialize_with = "some")]
    pub(crate) stages: Option<Parsed<Stages>>,
    #[serde(rename = "ferrodoop.mongo.snapshot", deserialize_with = "parsed")]
    pub(crate) snapshot: Option<bool>,
    #[serde(rename = "ferrodoop.mongo.retry_seconds", deserialize_with = "parsed")]
    retry_seconds: Option<u32>,
    #[serde(rename = "mongo.input.split.create_input_splits", deserialize_with = "parsed")]
    pub(crate) create_splits: Option<bool>,
    #[serde(rename = "mongo.input.split_size", deserialize_with = "parsed")]
    split_mb: Option<NonZero<u32>>,
    #[serde(rename = "ferrodoop.mongo.split_rows", deserialize_with = "parsed")]
    pub(crate) split_rows: Option<NonZero<u32>>,
    #[serde(rename = "ferrodoop.mongo.split_by")]
    pub(crate) split_by: SplitBy,
    #[serde(rename = "ferrodoop.on_bad_record")]
    pub on_bad_record: OnBadRecord,
    #[serde(rename = "ferrodoop.flow.columns", deserialize_with = "parsed")]
    pub(crate) columns: Option<TrafficColumns>,
    #[serde(rename = "ferrodoop.flow.prefixes", deserialize_with = "some")]
    pub prefixes: Option<Parsed<Prefixes>>,
    #[serde(rename = "ferrodoop.schema", deserialize_with = "some")]
    pub(crate) schema: Option<Parsed<Schema>>,
    #[serde(rename = "ferrodoop.by", deserialize_with = "parsed")]
    pub(crate) by: Option<String>,
    #[serde(rename = "ferrodoop.functions")]
    pub(crate) functions: String,
    #[serde(rename = "ferrodoop.top", deserialize_with = "parsed")]
    pub(crate) top: Option<NonZero<u64>>,
    #[serde(rename = "ferrodoop.format")]
    pub(crate) format: Format,
    #[serde(rename = "ferrodoop.json.relaxed", deserialize_with = "parsed")]
    pub(crate) relaxed: Option<bool>,
    #[serde(rename = "ferrodoop.parquet.schema", deserialize_with = "parsed")]
    pub(crate) parquet_columns: Option<Columns>,
    #[serde(rename = "ferrodoop.parquet.codec")]
    pub(crate) parquet_codec: PageCodec,
    #[serde(rename = "ferrodoop.parquet.on_misfit", deserialize_with = "some")]
    pub(crate) on_misfit: Option<OnMisfit>,
    #[serde(rename = "ferrodoop.parquet.times_as_text", deserialize_with = "parsed")]
    times_as_text: Option<bool>,
    #[serde(rename = "ferrodoop.types", deserialize_with = "some")]
    pub(crate) types: Option<Parsed<Schema>>,
    #[serde(rename = "ferrodoop.table.separator", deserialize_with = "untrimmed")]
    separator: Option<Separator>,
    #[serde(rename = "ferrodoop.table.quote", deserialize_with = "parsed")]
    quote: Option<Sign>,
    #[serde(rename = "ferrodoop.table.escape", deserialize_with = "parsed")]
    escape: Option<Sign>,
    #[serde(rename = "ferrodoop.table.header", deserialize_with = "parsed")]
    has_header: Option<bool>,
    #[serde(rename = "ferrodoop.table.nulls", deserialize_with = "strings")]
    nulls: Vec<String>,
    #[serde(rename = "ferrodoop.table.date_format", deserialize_with = "parsed")]
    pub(crate) date_format: Option<DateFormat>,
    #[serde(rename = "ferrodoop.table.keep_totals", deserialize_with = "parsed")]
    keep_totals: Option<bool>,
    #[serde(rename = "ferrodoop.decimal_mark", deserialize_with = "some")]
    pub(crate) decimal_mark: Option<DecimalMark>,
    #[serde(rename = "ferrodoop.split_files", deserialize_with = "parsed")]
    pub(crate) split_files: Option<bool>,
    #[serde(rename = "ferrodoop.memory_mb", deserialize_with = "parsed")]
    memory_mb: Option<NonZero<u32>>,
    #[serde(rename = "ferrodoop.overwrite", deserialize_with = "parsed")]
    _overwrite: Option<bool>,
    #[serde(rename = "ferrodoop.input.allow_appends", deserialize_with = "parsed")]
    _allow_appends: Option<bool>,
    #[serde(rename = "ferrodoop.collector.strict", deserialize_with = "parsed")]
    _strict: Option<bool>,
    #[serde(rename = "mapreduce.job.reduces", deserialize_with = "parsed")]
    pub(crate) reducers: Option<usize>,
    /// The class of the output's codec, if the output is compressed.
    #[serde(
        rename = "mapreduce.output.fileoutputformat.compress.codec",
        deserialize_with = "some"
    )]
    pub(crate) codec: Option<String>,
    #[serde(rename = "zlib.compress.level", deserialize_with = "some")]
    zlib_level: Option<String>,
    #[serde(rename = "bzip2.compress.blocksize", deserialize_with = "some")]
    bzip2_level: Option<String>,
    #[serde(rename = "io.compression.codec.zstd.level", deserialize_with = "some")]
    zstd_level: Option<String>,
    #[serde(skip)]
    pub endpoints: Endpoints,
    #[serde(flatten)]
    others: BTreeMap<String, String>,
}

fn parsed<'de, D, T>(deserializer: D) -> std::result::Result<Option<T>, D::Error>
where
    D: Deserializer<'de>,
    T: FromStr<Err: Display>,
{
    String::deserialize(deserializer)?.trim().parse().map(Some).map_err(serde::de::Error::custom)
}

fn untrimmed<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> std::result::Result<Option<Separator>, D::Error> {
    String::deserialize(deserializer)?.parse().map(Some).map_err(serde::de::Error::custom)
}

fn strings<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> std::result::Result<Vec<String>, D::Error> {
    serde_json::from_str(&String::deserialize(deserializer)?)
        .map_err(|_| serde::de::Error::custom(r#"write a JSON array of strings, such as ["NA"]"#))
}

fn list<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> std::result::Result<Vec<Parsed<Unwind>>, D::Error> {
    let paths = String::deserialize(deserializer)?;
    paths
        .split(',')
        .map(|path| Parsed::new(path.into()))
        .collect::<Result<_>>()
        .map_err(serde::de::Error::custom)
}

fn some<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    deserializer: D,
) -> std::result::Result<Option<T>, D::Error> {
    T::deserialize(deserializer).map(Some)
}

impl Settings {
    /// Reads keys with their values, and refuses a wrong one by name.
    pub fn new(
        pairs: impl IntoIterator<Item = (impl Into<String>, impl Into<String>)>,
    ) -> Result<Self> {
        let pairs = pairs.into_iter().map(|(key, value)| (key.into(), value.into()));
        let pairs = MapDeserializer::<_, ValueError>::new(pairs);
        let mut settings: Self =
            serde_path_to_error::deserialize(pairs).map_err(|e| Error::Usage(e.to_string()))?;
        settings.others.iter().try_for_each(|(key, value)| mongo_hadoop_keys::check(key, value))?;
        settings.endpoints.input = settings.uris.take();
        settings.endpoints.output = std::mem::take(&mut settings.output_uri);
        settings.endpoints.run = std::mem::take(&mut settings.run);
        if settings.memory_mb.is_some_and(|mb| mb.get() > 2048) {
            return refuse("ferrodoop.memory_mb: the limit is 2048");
        }
        if settings.types.is_some()
            && (settings.schema.is_some() || settings.parquet_columns.is_some())
        {
            return refuse("--schema gives the type of every field, so it takes no --types");
        }
        settings.table_options().check()?;
        Ok(settings)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn refusal(key: &str, value: &str) -> String {
        Settings::new([(key, value)]).err().unwrap().to_string()
    }

    #[test]
    fn a_wrong_setting_is_refused_by_name() {
        for (key, value) in [
            ("ferrodoop.memory", "1"),
            ("ferrodoop.memory_mb", "0"),
            ("ferrodoop.memory_mb", "4096"),
            ("ferrodoop.on_bad_record", "ignore"),
            ("ferrodoop.overwrite", "yes"),
            ("ferrodoop.mongo.split_by", "natural"),
            ("ferrodoop.flow.columns", "1,2"),
            ("mongo.input.limit", "10"),
            ("mongo.input.query", "{"),
        ] {
            assert!(
                refusal(key, value).starts_with(&format!("{key}: ")),
                "{}",
                refusal(key, value)
            );
        }
    }

    #[test]
    fn a_key_that_changes_no_result_is_accepted() {
        assert!(
            Settings::new([("mongo.input.notimeout", "true"), ("mongo.input.sort", "{ }")]).is_ok()
        );
    }
}
