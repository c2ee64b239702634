//! A stage's operators, fused into one pass over the records and one over the sorted rows.

use super::sink::FileFormat;
use super::stage::{Operator, Shuffle, Stage};
use crate::document::build::{Nesting, paths};
use crate::ops::aggregate::{Function, Functions};
use crate::ops::sort::Partitioner;
use crate::row::Order;
use crate::types::Schema;

/// How each row of the output is encoded for the sink.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum RowFormat {
    Lines,
    /// The first column as a Writable key, and the others as a value.
    Pairs,
    Documents,
}

/// Turns records into rows, and sorted rows into output.
#[derive(Debug, Clone)]
pub struct Pipeline {
    /// It has no fields if nothing is shuffled.
    pub key: Order,
    /// With functions, equal keys make one row.
    pub functions: Option<Functions>,
    /// The source's fields that the output starts with. Each has the index of the key's column that it
    /// can be read back from, or else `usize::MAX`.
    pub(super) projected: Vec<(usize, usize)>,
    /// How many of the key's columns are read back at most.
    pub(super) decoded: usize,
    pub output: Schema,
    /// The shape of the output's documents.
    pub(super) nesting: Nesting,
    /// Whether a column of the output is the sum of two others.
    pub(super) adds_columns: bool,
    pub(super) row_format: RowFormat,
    pub(super) id_columns: usize,
    pub(super) id_from_place: bool,
    pub(super) skips_null_keys: bool,
    pub(super) range_partitioned: bool,
    /// Whichever thread reads them, rows that tie must come in the same order in every run.
    pub(super) orders_ties: bool,
    /// The order of the groups, by the output's columns, if it is not that of their keys.
    pub rank: Option<Order>,
    pub limit: u64,
}

impl Pipeline {
    pub fn new(stage: &Stage) -> Self {
        let mut output = Vec::new();
        let mut fused = Self {
            key: Order::default(),
            functions: None,
            projected: Vec::new(),
            decoded: 0,
            output: Schema::of(Vec::new()),
            nesting: Nesting::default(),
            adds_columns: false,
            row_format: match stage.sink.format() {
                Some(FileFormat::Text) => RowFormat::Lines,
                Some(FileFormat::Sequence { keyed: true, .. }) => RowFormat::Pairs,
                _ => RowFormat::Documents,
            },
            id_columns: 0,
            id_from_place: false,
            skips_null_keys: false,
            range_partitioned: matches!(
                stage.shuffle,
                Some(Shuffle { partitioner: Partitioner::Range(_), .. })
            ),
            orders_ties: false,
            rank: None,
            limit: u64::MAX,
        };
        for operator in &stage.operators {
            match operator {
                Operator::SkipNullKeys => fused.skips_null_keys = true,
                Operator::Project(fields) => {
                    output.extend(
                        fields.iter().map(|&at| stage.source.schema().fields()[at].clone()),
                    );
                    fused.projected = fields.iter().map(|&field| (field, usize::MAX)).collect();
                }
                Operator::Aggregate { by, functions } => {
                    output.extend(functions.iter().map(Function::output));
                    (fused.key, fused.functions) =
                        (by.clone(), Some(Functions::new(functions.clone())));
                }
                Operator::AddColumns(sum) => {
                    output.push(sum.clone());
                    fused.adds_columns = true;
                }
                Operator::Sort(by) => fused.key = by.clone(),
                Operator::Rank(by) => fused.rank = Some(by.clone()),
                Operator::Limit(rows) => fused.limit = rows.unsigned_abs(),
                Operator::IdFromColumns(count) => fused.id_columns = *count,
                Operator::IdFromPlace => fused.id_from_place = true,
            }
        }
        fused.orders_ties =
            fused.functions.is_none() && (fused.limit < u64::MAX || stage.sink.format().is_none());
        let readable = fused.key.columns().iter().take_while(|column| column.is_readable());
        for (field, in_key) in &mut fused.projected {
            if let Some(column) = readable.clone().position(|column| column.field == *field) {
                (*in_key, fused.decoded) = (column, fused.decoded.max(column + 1));
            }
        }
        fused.output = Schema::of(output);
        Self { nesting: Nesting::new(&fused.paths()), ..fused }
    }

    /// How many of a part's first rows a map must keep.
    pub fn map_limit(&self) -> u64 {
        if self.rank.is_some() { u64::MAX } else { self.limit }
    }

    /// The path of each column in the output's documents.
    pub(super) fn paths(&self) -> Vec<Vec<&str>> {
        let names: Vec<_> = self.output.fields().iter().map(|field| &field.name[..]).collect();
        paths(&names, (self.id_columns > 0).then_some("_id"))
    }
}
