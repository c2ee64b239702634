//! The options that say what a command writes, and where.

use std::time::SystemTime;

use clap::{Args, value_parser};

use super::line;
use super::{Invocation, Pairs};
use crate::Result;
use crate::base::error::refuse;
use crate::mongo::is_uri;
use crate::plan::Job;

const FILES: &str = "Output to files";
const SCHEDULERS: &str = "For schedulers";
pub const COLLECTION: &str = "Output to MongoDB";

#[derive(Args)]
pub struct Common {
    /// What to read, and last where to write: files, folders and globs, or collections as
    /// mongodb://host/database.collection
    #[arg(required = true, value_name = "SOURCE... OUT")]
    places: Vec<String>,
    /// The number of output parts [default: 1]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..))]
    pub reducers: Option<u16>,
    /// Fail at a bad record, or save it under OUT/_rejected and go on [default: fail]
    #[arg(long, value_name = "ACTION", value_parser = ["fail", "skip"])]
    on_bad_record: Option<String>,
    /// The zone of year(F), month(F), day(F) and hour(F), such as Europe/Berlin [default: UTC]
    #[arg(long, value_name = "ZONE", allow_hyphen_values = true)]
    time_zone: Option<String>,
    /// Replace OUT, once the job has succeeded; a collection keeps its indexes and options
    #[arg(long)]
    overwrite: bool,
    /// Show Hadoop's log
    #[arg(long = "verbose")]
    _verbose: bool,
    /// Set a Hadoop or Ferrodoop setting
    #[arg(short = 'D', value_name = "KEY=VALUE", value_parser = setting)]
    settings: Vec<(String, String)>,
    #[command(flatten)]
    files: Files,
    #[command(flatten)]
    collection: Collection,
    /// Write the status, counts, schema, job ids and times as JSON, also after a failure: a local file, or a URI
    #[arg(long = "report", help_heading = SCHEDULERS, value_name = "FILE", value_parser = line::path)]
    _report: Option<String>,
    /// Print the plan, and change nothing
    #[arg(long, help_heading = SCHEDULERS)]
    dry_run: bool,
    /// Fail, and leave OUT as it is, if no record is read or no row is written
    #[arg(long, help_heading = SCHEDULERS)]
    fail_if_empty: bool,
}

#[derive(Args, Default, PartialEq)]
struct Files {
    /// The kind of file to write [default: text, or jsonl for export]
    #[arg(long, help_heading = FILES, value_parser = ["text", "sequence", "jsonl", "bson", "parquet", "csv"])]
    format: Option<String>,
    /// Compress the output; Parquet takes snappy by default
    #[arg(long, help_heading = FILES, value_name = "CODEC", value_parser = ["gzip", "bzip2", "deflate", "snappy", "zstd"])]
    compress: Option<String>,
    /// Write JSON with bare numbers and readable dates
    #[arg(long, help_heading = FILES)]
    relaxed: bool,
    /// Keep a value that fits no Parquet column in _overflow, or make its record bad [default: widen an inferred column]
    #[arg(long, help_heading = FILES, value_name = "ACTION", value_parser = ["overflow", "reject"])]
    on_misfit: Option<String>,
    /// Write CSV's strings as they are, even if a spreadsheet would run them as formulas
    #[arg(long, help_heading = FILES)]
    keep_formulas: bool,
    /// Write Hive's folders for these fields, or for year(F), month(F), day(F) or hour(F) of a time
    #[arg(long, help_heading = FILES, value_name = "F,...")]
    partition_by: Option<String>,
    /// Replace the partitions that get rows, and keep the others
    #[arg(long, help_heading = FILES, requires = "partition_by", conflicts_with = "overwrite")]
    overwrite_partitions: bool,
}

#[derive(Args, Default, PartialEq)]
struct Collection {
    /// What to do with a document whose key is there already [default: insert]
    #[arg(long, help_heading = COLLECTION, value_parser = ["insert", "replace", "update"])]
    mode: Option<String>,
    /// The fields that say which document to replace or update [default: _id]
    #[arg(long, help_heading = COLLECTION, value_name = "F,...")]
    key: Option<String>,
    /// A new folder for the records that are skipped [default: ferrodoop-rejected-*]
    #[arg(long, help_heading = COLLECTION, value_name = "DIR", value_parser = line::path)]
    rejected: Option<String>,
}

/// Keeps the options that a command has no use for out of its help.
pub fn for_import(argument: clap::Arg) -> clap::Arg {
    let is_idle = argument.get_help_heading() == Some(FILES) || argument.get_id() == "reducers";
    if is_idle { argument.hide(true) } else { argument }
}

pub fn setting(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) = text
        .split_once('=')
        .filter(|(key, _)| key.contains('.'))
        .ok_or("write it as some.key=value")?;
    Ok((key.to_owned(), value.to_owned()))
}

impl Common {
    pub fn is_partitioned(&self) -> bool {
        self.files.partition_by.is_some()
    }

    pub fn writes_parquet(&self) -> bool {
        self.files.format.as_deref() == Some("parquet")
    }
}

impl Invocation {
    pub(super) fn new(job: Job, mut common: Common) -> Result<Self> {
        let Some(mut out) = common.places.pop().filter(|_| !common.places.is_empty()) else {
            return refuse("both a SOURCE and an OUT are needed; --help shows the usage");
        };
        let mut settings = Pairs(common.settings);
        settings.put("mapreduce.job.reduces", common.reducers);
        settings.put("ferrodoop.on_bad_record", common.on_bad_record);
        settings.put("ferrodoop.time_zone", common.time_zone);
        settings.put("ferrodoop.fail_if_empty", common.fail_if_empty.then_some(true));
        let overwrite =
            if is_uri(&out) { "ferrodoop.mongo.overwrite" } else { "ferrodoop.overwrite" };
        settings.put(overwrite, common.overwrite.then_some(true));
        match is_uri(&out) {
            true if common.files != Files::default() => {
                refuse("the options for files need a folder as OUT")?
            }
            true => out = settings.collection(out, common.collection),
            false if job == Job::Import => refuse("import needs a mongodb:// URI as OUT")?,
            false if common.collection != Collection::default() => {
                refuse("--mode, --key and --rejected need a mongodb:// URI as OUT")?
            }
            false => settings.files(job, common.files)?,
        }
        Ok(Self {
            job,
            follow_up: None,
            settings,
            sources: common.places,
            out,
            keep: None,
            is_dry_run: common.dry_run,
            sync: None,
        })
    }
}

impl Pairs {
    /// Returns the folder for bad records.
    fn collection(
        &mut self,
        uri: String,
        Collection { mode, key, rejected }: Collection,
    ) -> String {
        self.put("ferrodoop.format", Some("mongodb"));
        self.put("mongo.output.uri", Some(uri));
        self.put("ferrodoop.mongo.mode", mode);
        self.put("ferrodoop.mongo.key", key);
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis();
        rejected.unwrap_or_else(|| format!("ferrodoop-rejected-{now}"))
    }

    fn files(&mut self, job: Job, files: Files) -> Result<()> {
        let format = files.format.as_deref().or((job == Job::Export).then_some("jsonl"));
        let parquet = format == Some("parquet");
        if files.relaxed && format != Some("jsonl") {
            return refuse("--relaxed needs --format jsonl");
        }
        if files.keep_formulas && format != Some("csv") {
            return refuse("--keep-formulas needs --format csv");
        }
        if files.on_misfit.is_some() && !parquet {
            return refuse("--on-misfit needs --format parquet");
        }
        if job == Job::Export && format == Some("text") {
            return refuse("--format: documents are written as jsonl, bson, parquet or csv");
        }
        match (files.compress.as_deref(), parquet) {
            (None, _) => {}
            (Some("bzip2" | "deflate"), true) => {
                return refuse("--compress: Parquet takes snappy, gzip or zstd");
            }
            (codec, true) => self.put("ferrodoop.parquet.codec", codec),
            (Some("zstd"), false) if format == Some("sequence") => {
                return refuse("--compress: a SequenceFile takes gzip, bzip2, deflate or snappy");
            }
            (Some(codec), false) => {
                let class = match codec {
                    "gzip" => "Gzip",
                    "bzip2" => "BZip2",
                    "snappy" => "Snappy",
                    "zstd" => "ZStandard",
                    _ => "Default",
                };
                self.put("mapreduce.output.fileoutputformat.compress", Some(true));
                self.put(
                    "mapreduce.output.fileoutputformat.compress.codec",
                    Some(format!("org.apache.hadoop.io.compress.{class}Codec")),
                );
            }
        }
        self.put("ferrodoop.format", files.format);
        self.put("ferrodoop.partition_by", files.partition_by);
        self.put("ferrodoop.overwrite_partitions", files.overwrite_partitions.then_some(true));
        self.put("ferrodoop.csv.escape_formulas", files.keep_formulas.then_some(false));
        self.put("ferrodoop.json.relaxed", files.relaxed.then_some(true));
        self.put("ferrodoop.parquet.on_misfit", files.on_misfit);
        Ok(())
    }
}
