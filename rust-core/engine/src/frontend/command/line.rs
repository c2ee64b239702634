//! The commands and their options.

use std::num::NonZero;

use clap::{Arg, ArgAction, ArgMatches, Args, FromArgMatches, Parser, Subcommand, value_parser};

use super::out::{Common, for_import};
use super::sync::SyncLine;
use super::{Pairs, Tables};
use crate::mongo::is_uri;
use crate::ops::aggregate::functions::{self, State};

const GENERIC: &str = "\
Hadoop's generic options (-D, -conf, -fs, -jt, -files, -libjars, -archives) go right after the command.
Exit status: 0 done, 1 failed, 2 wrong usage.";

/// Hadoop jobs with a Rust core
#[derive(Parser)]
#[command(name = "ferrodoop", bin_name = "hadoop jar ferrodoop.jar", version, after_help = GENERIC)]
pub struct Line {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Count the people of each age
    #[command(after_help = GENERIC)]
    AgeCount(Records),
    /// Sum each phone's upstream and downstream bytes; each part ascends by phone
    #[command(after_help = GENERIC)]
    FlowSum {
        /// The groups: phone, and year, month, day or hour of the time, as in phone,day(time) [default: phone]
        #[arg(long, value_name = "F,...")]
        by: Option<String>,
        #[command(flatten)]
        flow: Flow,
    },
    /// Rank such sums: total descending, ties by phone ascending
    #[command(after_help = GENERIC)]
    FlowSort(Flow),
    /// Sum, then rank, as two dependent jobs
    #[command(after_help = GENERIC)]
    Flow {
        #[command(flatten)]
        flow: Flow,
        /// Keep the first job's result in this folder
        #[arg(long, value_name = "DIR")]
        keep_sums: Option<String>,
    },
    /// Group records, and work out a row for each group
    #[command(after_help = GENERIC)]
    Aggregate(Aggregate),
    /// Put records in one order
    #[command(after_help = GENERIC)]
    Sort {
        /// The order, such as age:desc,name
        #[arg(long, value_name = "ORDER", alias = "order-by")]
        by: String,
        #[command(flatten)]
        shape: Shape,
    },
    /// Write documents as JSON Lines, BSON, Parquet or CSV
    #[command(after_help = GENERIC)]
    Export(Transfer),
    /// Write dumps, JSON, Parquet or tables into a collection
    #[command(after_help = GENERIC, mut_args = for_import)]
    Import {
        #[command(flatten)]
        transfer: Transfer,
        /// Copy the indexes of the collection or the dump
        #[arg(long, help_heading = super::out::COLLECTION)]
        with_indexes: bool,
    },
    /// Keep an Iceberg table in step with a collection
    #[command(after_help = GENERIC)]
    Sync(SyncLine),
}

#[derive(Args)]
#[group(skip)]
pub struct Aggregate {
    /// The fields to group by, or year(F), month(F), day(F) or hour(F) of a time [default: one total]
    #[arg(long, value_name = "F,...", value_delimiter = ',')]
    pub by: Vec<String>,
    #[command(flatten)]
    pub functions: FunctionList,
    /// Order the result by its columns, such as count:desc
    #[arg(long, value_name = "ORDER")]
    pub order_by: Option<String>,
    #[command(flatten)]
    pub shape: Shape,
}

/// The aggregate functions in the order of their options, such as `count,avg:age`.
pub struct FunctionList(pub String);

impl Args for FunctionList {
    fn augment_args(command: clap::Command) -> clap::Command {
        command.args(functions::ALL.iter().filter_map(|function| {
            let option = Arg::new(function.name).long(function.name).help(function.help?);
            Some(match function.input {
                Some(_) => option
                    .value_name(if matches!(function.state, State::Percentile) {
                        "F:P"
                    } else {
                        "F"
                    })
                    .value_delimiter(',')
                    .action(ArgAction::Append),
                None => option.action(ArgAction::Set).num_args(0).default_missing_value(""),
            })
        }))
    }

    fn augment_args_for_update(command: clap::Command) -> clap::Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for FunctionList {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut given = std::collections::BTreeMap::new();
        for function in functions::ALL.iter().filter(|function| function.help.is_some()) {
            let (name, colon) = (function.name, function.input.map_or("", |_| ":"));
            let fields = matches.get_many::<String>(name).into_iter().flatten();
            let places = matches.indices_of(name).into_iter().flatten();
            given.extend(places.zip(fields.map(|field| format!("{name}{colon}{field}"))));
        }
        Ok(Self(given.into_values().collect::<Vec<_>>().join(",")))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|list| *self = list)
    }
}

#[derive(Args)]
pub struct Shape {
    /// Write only the first N rows
    #[arg(long, value_name = "N")]
    pub top: Option<NonZero<u64>>,
    /// With --top: the first N rows for each value of these fields
    #[arg(long, value_name = "F,...", requires = "top")]
    pub per: Option<String>,
    /// The fields and their types, such as "name:text, age:int?"
    #[arg(long)]
    pub schema: Option<String>,
    #[command(flatten)]
    pub records: Records,
}

#[derive(Args)]
#[group(skip)]
pub struct Transfer {
    /// Only these fields, such as "name:text, age:int?"; for Parquet, its columns
    #[arg(long)]
    pub schema: Option<String>,
    #[command(flatten)]
    pub records: Records,
}

#[derive(Args)]
pub struct Records {
    #[command(flatten)]
    pub common: Common,
    #[command(flatten)]
    pub selection: Selection,
    #[command(flatten)]
    pub tables: Tables,
    #[command(flatten)]
    pub mongo: Mongo,
}

#[derive(Args)]
#[command(next_help_heading = "Input from any source")]
pub struct Selection {
    /// Read only the records that match this MongoDB filter, in Extended JSON
    #[arg(long, value_name = "JSON")]
    query: Option<String>,
    /// Read only these fields: a projection, in Extended JSON
    #[arg(long, value_name = "JSON")]
    fields: Option<String>,
    /// Make a record of each element of this array; repeat it for an array within
    #[arg(long, value_name = "F", value_delimiter = ',')]
    unwind: Vec<String>,
}

impl Selection {
    pub fn settings(&self) -> Vec<(String, String)> {
        let mut pairs = Pairs::default();
        pairs.put("ferrodoop.query", self.query.as_ref());
        pairs.put("ferrodoop.fields", self.fields.as_ref());
        pairs.put("ferrodoop.unwind", (!self.unwind.is_empty()).then(|| self.unwind.join(",")));
        pairs.0
    }
}

#[derive(Args, Default, PartialEq)]
#[command(next_help_heading = "Input from MongoDB")]
pub struct Mongo {
    /// Pass the documents through these aggregation stages, in Extended JSON
    #[arg(long, value_name = "JSON")]
    pub pipeline: Option<String>,
    /// Read every split as it was when the job was submitted
    #[arg(long)]
    pub snapshot: bool,
    /// The size of a split [default: 128]
    #[arg(long, value_name = "MB", value_parser = value_parser!(u32).range(1..))]
    pub split_size: Option<u32>,
    /// Cut a split every N documents; the last takes the remainder
    #[arg(long, value_name = "N", conflicts_with = "split_size", value_parser = value_parser!(u32).range(1..))]
    pub split_rows: Option<u32>,
}

impl Mongo {
    pub fn settings(&self) -> Vec<(String, String)> {
        let mut pairs = Pairs::default();
        pairs.put("ferrodoop.mongo.pipeline", self.pipeline.as_ref());
        pairs.put("ferrodoop.mongo.snapshot", self.snapshot.then_some(true));
        pairs.put("mongo.input.split_size", self.split_size);
        pairs.put("ferrodoop.mongo.split_rows", self.split_rows);
        pairs.0
    }
}

#[derive(Args)]
#[group(skip)]
pub struct Flow {
    #[command(flatten)]
    pub common: Common,
    /// Read only the lines that match this MongoDB filter on phone, up, down, total and time
    #[arg(long, value_name = "JSON")]
    pub query: Option<String>,
    /// Write four parts: phones that start 130-139, 150-159, 180-189, and the rest
    #[arg(long, conflicts_with = "reducers")]
    pub by_prefix: bool,
    /// Write a part for each of these groups, such as 130-139,150-159, and one for the rest
    #[arg(long, value_name = "GROUPS", conflicts_with = "reducers")]
    pub prefixes: Option<String>,
    /// Where the fields are, such as 2,-3,-2: from 1, or negative from the end
    #[arg(long, value_name = "PHONE,UP,DOWN[,TIME]", allow_hyphen_values = true)]
    pub columns: Option<String>,
}

pub fn path(text: &str) -> Result<String, &'static str> {
    if is_uri(text) { Err("a path is needed here, not a MongoDB URI") } else { Ok(text.to_owned()) }
}
