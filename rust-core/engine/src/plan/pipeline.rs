//! A stage's operators, fused into one pass over the records and one over the sorted rows.

use super::sink::FileFormat;
use super::stage::{Operator, Shuffle, Stage};
use crate::document::build::{Nesting, paths};
use crate::ops::aggregate::{Function, Functions};
use crate::ops::sort::{Limit, Partitioner};
use crate::row::Order;
use crate::types::{Field, Schema};

/// How each row of the output is encoded for the sink.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum RowFormat {
    Lines,
    /// The first column as a Writable key, and the others as a value.
    Pairs,
    Documents,
    /// A document, and then the values of the partition's columns.
    Partitioned,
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
    /// The output's columns, and then those that rows only carry.
    pub(super) columns: Vec<Field>,
    /// The indexes of those that make the partition.
    pub(super) partition: Vec<usize>,
    /// The shape of the output's documents.
    pub(super) nesting: Nesting,
    /// Whether a column of the output is the sum of two others.
    pub(super) adds_columns: bool,
    pub(super) row_format: RowFormat,
    pub(super) id_columns: Option<usize>,
    pub(super) id_from_place: bool,
    pub(super) skips_null_keys: bool,
    pub(super) range_partitioned: bool,
    /// Whichever thread reads them, rows that tie must come in the same order in every run.
    pub(super) orders_ties: bool,
    /// The order of the groups, by the output's columns, if it is not that of their keys.
    pub rank: Option<Order>,
    pub limit: Option<Limit>,
    /// The key is its columns and its tie-breaks, with no group to mark.
    pub(super) has_plain_key: bool,
}

impl Pipeline {
    pub fn new(stage: &Stage) -> Self {
        let (mut output, mut carried, source) =
            (Vec::new(), Vec::new(), stage.source.schema().columns());
        let mut fused = Self {
            key: Order::default(),
            functions: None,
            projected: Vec::new(),
            decoded: 0,
            output: Schema::of(Vec::new()),
            columns: Vec::new(),
            partition: stage.partition.iter().map(|it| it.column).collect(),
            nesting: Nesting::default(),
            adds_columns: false,
            row_format: match stage.sink.format() {
                Some(FileFormat::Text) => RowFormat::Lines,
                Some(FileFormat::Sequence { keyed: true, .. }) => RowFormat::Pairs,
                _ if stage.partition_depth() > 0 => RowFormat::Partitioned,
                _ => RowFormat::Documents,
            },
            id_columns: None,
            id_from_place: false,
            skips_null_keys: false,
            range_partitioned: matches!(
                stage.shuffle,
                Some(Shuffle {
                    partitioner: Partitioner::Range(_),
                    keeps_ties_together: false,
                    ..
                })
            ),
            orders_ties: false,
            rank: None,
            limit: None,
            has_plain_key: true,
        };
        for operator in &stage.operators {
            match operator {
                Operator::SkipNullKeys => fused.skips_null_keys = true,
                Operator::Project(fields) | Operator::Carry(fields) => {
                    let list = if matches!(operator, Operator::Carry(_)) {
                        &mut carried
                    } else {
                        &mut output
                    };
                    list.extend(fields.iter().map(|&at| source.fields()[at].clone()));
                    fused.projected.extend(fields.iter().map(|&field| (field, usize::MAX)));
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
                Operator::Sort(by) | Operator::Cluster(by) => fused.key = by.clone(),
                Operator::Rank(by) => fused.rank = Some(by.clone()),
                Operator::Limit(limit) => fused.limit = Some(*limit),
                Operator::IdFromColumns(count) => fused.id_columns = Some(*count),
                Operator::IdFromPlace => fused.id_from_place = true,
            }
        }
        fused.orders_ties =
            fused.functions.is_none() && (fused.limit.is_some() || stage.sink.format().is_none());
        fused.has_plain_key = !(fused.is_one_total()
            || fused.has_ordered()
            || fused.map_limit().is_some_and(|it| it.per > 0));
        let readable = fused.key.columns().iter().take_while(|column| column.is_readable());
        for (field, in_key) in &mut fused.projected {
            if let Some(column) = readable.clone().position(|column| column.field == *field) {
                (*in_key, fused.decoded) = (column, fused.decoded.max(column + 1));
            }
        }
        fused.columns = [&output[..], &carried].concat();
        fused.output = Schema::of(output);
        Self { nesting: Nesting::new(&fused.paths()), ..fused }
    }

    /// The limit on the rows of the shuffle.
    pub fn map_limit(&self) -> Option<Limit> {
        self.limit.filter(|_| self.rank.is_none())
    }

    /// Whether all records make one group.
    pub fn is_one_total(&self) -> bool {
        self.functions.is_some() && self.key.columns().is_empty()
    }

    /// Whether a function needs its group's values in order.
    pub fn has_ordered(&self) -> bool {
        self.functions.as_ref().is_some_and(Functions::has_ordered)
    }

    /// The path of each column in the output's documents.
    pub(super) fn paths(&self) -> Vec<Vec<&str>> {
        let names: Vec<_> = self.output.fields().iter().map(|field| &field.name[..]).collect();
        paths(&names, self.id_columns.map(|_| "_id"))
    }
}
