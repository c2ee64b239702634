//! Jobs that put their groups in another order: in a second stage, or in the first one's reducer.

use std::collections::HashSet;
use std::num::NonZero;

use super::fields::{as_column, items, partition_column};
use super::operators::leading_items;
use super::stage::stage;
use super::{Job, JobPlan};
use crate::Result;
use crate::base::Parsed;
use crate::base::error::refuse;
use crate::formats::TextOptions;
use crate::plan::pipeline::Pipeline;
use crate::plan::presets;
use crate::plan::settings::{Format, Settings};
use crate::plan::source::SourcePlan;
use crate::plan::stage::{Operator, Stage};
use crate::row::{Order, name_in};
use crate::types::grammar::quote_name;
use crate::types::{Field, Kind, Schema};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum FollowUp {
    /// `flow`'s ranking. The user may keep the sums between the stages.
    Rank { keeps_sums: bool },
    /// `--order-by`, `--top` and `--per`, below the order of any partitions.
    Order { by: Option<String>, top: Option<NonZero<u64>>, per: Option<String> },
}

/// The list, with each bucket by the name of its column.
fn of_columns(list: Option<&str>) -> Option<String> {
    list.map(|_| items(list).into_iter().map(as_column).collect::<Vec<_>>().join(","))
}

/// The settings of the stage that orders rows with these columns. The first `groups` break ties.
fn ordering(
    follow_up: &FollowUp,
    columns: &Schema,
    groups: usize,
    settings: &Settings,
) -> Result<Settings> {
    let mut after = settings.clone();
    after.clear_selection();
    (after.columns, after.flow_by, after.types) = (None, None, None);
    after.partition_by = of_columns(settings.partition_by.as_deref());
    let FollowUp::Order { by, top, per } = follow_up else {
        return match settings.flow_by {
            Some(_) => refuse("ferrodoop.flow.by is for flow-sum"),
            None => Ok(after),
        };
    };
    let mut names = HashSet::new();
    if let Some(Field { name, .. }) = columns.fields().iter().find(|it| !names.insert(&it.name)) {
        return refuse(format!(
            "to be ordered, the result's columns need different names, and two are {name}"
        ));
    }
    let column = |field: &Field| format!("{}:{}?", quote_name(&field.name), field.data_type);
    let schema =
        Parsed::<Schema>::new(columns.fields().iter().map(column).collect::<Vec<_>>().join(","))?;
    let (by, per) = (of_columns(by.as_deref()), of_columns(per.as_deref()));
    for (option, list) in
        [("--order-by", &by), ("--per", &per), ("--partition-by", &after.partition_by)]
    {
        list.iter()
            .try_for_each(|it| Order::parse(it, &schema).map(drop).map_err(|why| why.at(option)))?;
    }
    let keys = of_columns(
        settings.by.as_deref().filter(|_| groups == items(settings.by.as_deref()).len()),
    );
    let keys = keys.unwrap_or_else(|| {
        columns.fields()[..groups.max(1)]
            .iter()
            .map(|it| &it.name[..])
            .collect::<Vec<_>>()
            .join(",")
    });
    let mut all = items(by.as_deref());
    for key in keys.split(',') {
        all.extend(all.iter().all(|item| name_in(item) != name_in(key)).then_some(key));
    }
    (after.schema, after.by, after.top, after.per) = (Some(schema), Some(all.join(",")), *top, per);
    Ok(after)
}

impl JobPlan {
    /// If it `may_fuse` them, it makes one stage of the two wherever each part's groups meet in one reducer.
    pub fn with_follow_up(
        job: Job,
        follow_up: &FollowUp,
        from_collections: bool,
        settings: &Settings,
        may_fuse: bool,
    ) -> Result<Self> {
        let keeps_sums = *follow_up == FollowUp::Rank { keeps_sums: true };
        let mut before = settings.clone();
        (before.format, before.partition_by, before.overwrite_partitions) =
            (Format::Text, None, None);
        let Pipeline { output, key, .. } =
            Pipeline::new(&stage(job, from_collections, &before, None)?);
        let after = ordering(follow_up, &output, key.columns().len(), settings)?;
        let (second, own_order) = match follow_up {
            FollowUp::Rank { .. } => (Job::FlowSort, Some(presets::RANK_OF_SUMS.into())),
            FollowUp::Order { by, .. } => (Job::Sort, of_columns(by.as_deref())),
        };
        let second = stage(second, false, &after, Some(key.columns().len()))?;
        let mut order = leading_items(after.partition_by.as_deref(), after.per.as_deref());
        order.extend(items(own_order.as_deref()));

        // Text would lose the types of the columns.
        if matches!(follow_up, FollowUp::Order { .. })
            || (keeps_sums && settings.format == Format::Sequence)
        {
            before.format = Format::Sequence;
        }
        before.codec = before.codec.filter(|_| keeps_sums);
        let fuses = may_fuse
            && !keeps_sums
            && (settings.prefixes.is_some() || settings.reducers.is_none_or(|count| count <= 1));
        let mut unpartitioned = settings.clone();
        (unpartitioned.partition_by, unpartitioned.overwrite_partitions) = (None, None);
        let mut first =
            stage(job, from_collections, if fuses { &unpartitioned } else { &before }, None)?;
        if let SourcePlan::Files(TextOptions { table, .. }, _) = &mut first.source {
            table.consumer = settings.consumer(settings.format);
            table.compared.extend(
                items(own_order.as_deref()).into_iter().map(|item| name_in(item).to_owned()),
            );
        }
        if fuses && matches!(follow_up, FollowUp::Rank { .. }) {
            first.name = "flow".into();
        }
        Ok(Self {
            stages: if fuses { vec![fuse(first, &order, second)?] } else { vec![first, second] },
        })
    }
}

/// One stage whose output, with its receipt, is that of `second`. The groups break the ties of `order`.
fn fuse(mut first: Stage, order: &[&str], second: Stage) -> Result<Stage> {
    // A result that is a whole number may be an integer in a column of any type of number.
    let comparable = |field: &Field| {
        Field::new(&field.name, if field.kind.has_nan() { Kind::Any } else { field.kind })
    };
    let columns =
        Schema::of(Pipeline::new(&first).output.fields().iter().map(comparable).collect());
    let order =
        if order.is_empty() { Order::default() } else { Order::parse(&order.join(","), &columns)? };
    let leading = order.columns().iter().take(second.partition.len());
    first.partition = leading
        .map(|it| partition_column(&columns.fields()[it.field], it.field))
        .collect::<Result<_>>()?;
    let limit = second.operators.into_iter().filter(|it| matches!(it, Operator::Limit(_)));
    first.operators.extend([Operator::Rank(order)].into_iter().chain(limit));
    if !first.partition.is_empty() {
        first.sink = second.sink;
    }
    Ok(Stage {
        receipt: second.receipt,
        overwrites_partitions: second.overwrites_partitions,
        ..first
    })
}
