//! The options of `sync`.

use clap::{Args, value_parser};

use super::{Invocation, Pairs, line, setting};
use crate::Result;
use crate::base::error::refuse;
use crate::mongo::is_uri;
use crate::plan::Job;

#[derive(Args)]
pub struct SyncLine {
    /// The collection, as mongodb://host/database.collection
    uri: String,
    /// A folder on HDFS or a local disk; with --catalog, a name such as shop.orders
    #[arg(value_parser = line::path)]
    table: String,
    #[command(flatten)]
    options: SyncOptions,
    /// Only these columns, such as "_id:objectid, total:decimal(38,2)"
    #[arg(long)]
    schema: Option<String>,
    /// Read only these fields: a projection, in Extended JSON
    #[arg(long, value_name = "JSON")]
    fields: Option<String>,
    /// Partition by these fields, or by year(F), month(F), day(F) or hour(F) of a time in UTC
    #[arg(long, value_name = "F,...")]
    partition_by: Option<String>,
    /// Keep a value that fits no column in _overflow [default: fail]
    #[arg(long, value_name = "ACTION", value_parser = ["overflow"])]
    on_misfit: Option<String>,
    /// The codec of new data files [default: snappy]
    #[arg(long, value_name = "CODEC", value_parser = ["snappy", "gzip", "zstd"])]
    compress: Option<String>,
    /// The size of a split in a load [default: 128]
    #[arg(long, value_name = "MB", value_parser = value_parser!(u32).range(1..))]
    split_size: Option<u32>,
    /// Write the status, counts, schema, job ids and times as JSON, also after a failure: a local file, or a URI
    #[arg(long = "report", value_name = "FILE", value_parser = line::path)]
    _report: Option<String>,
    /// Show Hadoop's log
    #[arg(long = "verbose")]
    _verbose: bool,
    /// Set a Hadoop or Ferrodoop setting
    #[arg(short = 'D', value_name = "KEY=VALUE", value_parser = setting)]
    settings: Vec<(String, String)>,
}

/// Those that the launcher acts on.
#[derive(Debug, Args)]
pub struct SyncOptions {
    /// A local file with the properties of an Iceberg catalog
    #[arg(long, value_name = "FILE")]
    pub catalog: Option<String>,
    /// Load the whole collection again, and replace the table's rows and columns
    #[arg(long)]
    pub reload: bool,
}

impl SyncLine {
    pub fn invocation(self) -> Result<Invocation> {
        if !is_uri(&self.uri) {
            return refuse("sync needs a mongodb:// URI, and then the table");
        }
        let mut settings = Pairs(self.settings);
        settings.put("ferrodoop.format", Some("parquet"));
        settings.put("ferrodoop.parquet.schema", self.schema);
        settings.put("ferrodoop.fields", self.fields);
        settings.put("ferrodoop.partition_by", self.partition_by);
        settings.put("ferrodoop.parquet.on_misfit", self.on_misfit);
        settings.put("ferrodoop.parquet.codec", self.compress);
        settings.put("mongo.input.split_size", self.split_size);
        Ok(Invocation {
            job: Job::Export,
            follow_up: None,
            settings,
            sources: vec![self.uri],
            out: self.table,
            keep: None,
            is_dry_run: false,
            sync: Some(self.options),
        })
    }
}
