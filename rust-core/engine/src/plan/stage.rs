//! A stage: a source, operators and a sink, which run as one Hadoop job.

use serde::{Deserialize, Serialize};

use super::receipt::Receipt;
use super::sink::{FileFormat, SinkPlan};
use super::source::SourcePlan;
use crate::Result;
use crate::base::OnBadRecord;
use crate::formats::{ColumnOptions, ColumnSource, Encoding};
use crate::ops::aggregate::Function;
use crate::ops::sort::{Limit, Partitioner};
use crate::row::Order;
use crate::types::Field;

/// A task's memory for aggregating and sorting in a container of Hadoop's default size.
pub(crate) const USUAL_MEMORY: usize = 192 << 20;

/// Everything that a stage's tasks do. It holds no URI and no password.
#[derive(Clone, Serialize, Deserialize)]
pub struct Stage {
    /// For messages.
    pub name: String,
    pub source: SourcePlan,
    pub(crate) operators: Vec<Operator>,
    /// Nothing if the maps write the output.
    pub(crate) shuffle: Option<Shuffle>,
    pub sink: SinkPlan,
    /// The columns that make the output's folders, the outermost first.
    pub(crate) partition: Vec<PartitionColumn>,
    /// The output's other partitions stay.
    pub overwrites_partitions: bool,
    /// The name of the zone in which it counts days and hours.
    pub(crate) time_zone: String,
    pub fails_if_empty: bool,
    pub on_bad_record: OnBadRecord,
    /// The bytes that a task may hold for aggregating and sorting, if the user has said.
    pub(crate) memory: Option<usize>,
    /// The user has chosen the size of a map's input.
    pub(crate) has_fixed_splits: bool,
    /// What the output's folder says about it.
    pub receipt: Receipt,
    /// The fields that it groups, orders or computes by, and that the user has not declared. Some record
    /// must have each.
    pub(crate) required: Vec<String>,
    /// What the plan says about the input comes from all of it, and not from a sample.
    pub(crate) is_surveyed: bool,
    /// A command runs it, and can plan it again.
    pub(crate) can_replan: bool,
    /// For a survey, the stage that it prepares.
    pub(crate) resumes: Option<Box<Stage>>,
}

/// Fields are named by their indexes in the source's schema.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum Operator {
    /// Skips the records that have a null in their key.
    SkipNullKeys,
    /// The output starts with these fields.
    Project(Vec<usize>),
    /// Rows also have these fields, after the output's columns.
    Carry(Vec<usize>),
    /// Makes a row of each group, in the order of `by`, and appends a column for each function.
    Aggregate {
        by: Order,
        functions: Vec<Function>,
    },
    /// Appends a column that is the sum of two earlier ones.
    AddColumns(Field),
    Sort(Order),
    /// Brings the records of each partition together. Users are promised no order.
    Cluster(Order),
    /// Orders the groups of each part by the output's columns, and then by their keys.
    Rank(Order),
    Limit(Limit),
    /// Makes a document's `_id` of this many leading columns.
    IdFromColumns(usize),
    /// Gives a file's record that has no `_id` one that is made of its place in the file.
    IdFromPlace,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct PartitionColumn {
    /// As its folders have it.
    pub name: String,
    /// Its index among the columns of a row.
    pub column: usize,
    /// It is a top-level field of the documents, and not derived from one.
    pub is_field: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Shuffle {
    pub partitioner: Partitioner,
    pub maps: usize,
    pub reducers: usize,
    /// Neither the user nor the job has chosen the number of reducers.
    pub is_flexible: bool,
    /// The job's one map also does the reducers' work.
    pub is_in_map: bool,
    /// No key is so frequent that its rows must be spread over parts, so keys need no salt.
    pub keeps_ties_together: bool,
}

impl Stage {
    /// Compressed, since every split has a copy.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        Ok(zstd::bulk::compress(&bson::serialize_to_vec(self)?, 1)?)
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Ok(bson::deserialize_from_slice(&zstd::decode_all(bytes)?)?)
    }

    /// The number of partitions, or zero if each split has a part of its own.
    pub fn parts(&self) -> usize {
        self.shuffle.as_ref().map_or(0, |shuffle| shuffle.reducers)
    }

    pub fn reduces_in_map(&self) -> bool {
        self.shuffle.as_ref().is_some_and(|shuffle| shuffle.is_in_map)
    }

    /// How many levels of partition folders its output has.
    pub fn partition_depth(&self) -> usize {
        if self.is_survey() { 0 } else { self.partition.len() }
    }

    /// For Parquet and CSV.
    pub(crate) fn column_options(&self) -> Option<&ColumnOptions> {
        if let Some(FileFormat::Columns(options)) = self.sink.format() {
            Some(options)
        } else {
            None
        }
    }

    pub(crate) fn writes_parquet(&self) -> bool {
        self.column_options().is_some_and(|it| matches!(it.encoding, Encoding::Parquet(_)))
    }

    /// Whether its shuffle serves only the partitions.
    pub(crate) fn only_clusters(&self) -> bool {
        self.operators.iter().any(|operator| matches!(operator, Operator::Cluster(_)))
    }

    /// The columns of Parquet, if the input has decided them.
    pub fn inferred_schema(&self) -> Option<String> {
        let options = self
            .column_options()
            .filter(|it| self.writes_parquet() && it.source != ColumnSource::User);
        options.map(|it| it.columns.to_string())
    }
}
