//! A stage: a source, operators and a sink, which run as one Hadoop job.

use serde::{Deserialize, Serialize};

use super::receipt::Receipt;
use super::sink::{FileFormat, SinkPlan};
use super::source::SourcePlan;
use crate::Result;
use crate::base::OnBadRecord;
use crate::ops::aggregate::Function;
use crate::ops::sort::Partitioner;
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
    /// Makes a row of each group, in the order of `by`, and appends a column for each function.
    Aggregate {
        by: Order,
        functions: Vec<Function>,
    },
    /// Appends a column that is the sum of two earlier ones.
    AddColumns(Field),
    Sort(Order),
    /// Orders the groups of each part by the output's columns, and then by their keys.
    Rank(Order),
    /// Keeps the first rows of each part.
    Limit(i64),
    /// Makes a document's `_id` of this many leading columns.
    IdFromColumns(usize),
    /// Gives a file's record that has no `_id` one that is made of its place in the file.
    IdFromPlace,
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

    pub(crate) fn writes_parquet(&self) -> bool {
        matches!(self.sink.format(), Some(FileFormat::Parquet(_)))
    }
}
