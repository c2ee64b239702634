//! The built-in jobs, as plans. No other part of the engine knows their names.

mod operators;

use std::collections::HashSet;
use std::num::NonZero;

use operators::Logic;

use super::pipeline::Pipeline;
use super::presets;
use super::receipt::Receipt;
use super::settings::{Format, Settings};
use super::sink::{FileFormat, SinkPlan};
use super::source::{SourcePlan, Splitting};
use super::stage::{Operator, Shuffle, Stage};
use crate::base::Parsed;
use crate::base::error::refuse;
use crate::formats::{Dialect, TextOptions};
use crate::mongo::Mode;
use crate::ops::sort::Partitioner;
use crate::row::{Order, name_in};
use crate::types::grammar::quote_name;
use crate::types::{Field, Kind, Schema, Type};
use crate::{Error, Result};

/// A built-in job of one stage.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Job {
    AgeCount,
    FlowSum,
    FlowSort,
    Aggregate,
    Sort,
    Export,
    Import,
}

const NAMES: [(&str, Job); 7] = [
    ("age-count", Job::AgeCount),
    ("flow-sum", Job::FlowSum),
    ("flow-sort", Job::FlowSort),
    ("aggregate", Job::Aggregate),
    ("sort", Job::Sort),
    ("export", Job::Export),
    ("import", Job::Import),
];

impl Job {
    pub fn named(name: &str) -> Result<Self> {
        let found = NAMES.iter().find(|(known, _)| *known == name).map(|&(_, job)| job);
        found.ok_or_else(|| Error::Usage(format!("there is no job {name:?}")))
    }

    pub(crate) fn name(self) -> &'static str {
        NAMES.iter().find(|&&(_, job)| job == self).map_or("", |&(name, _)| name)
    }
}

/// A second stage, which orders the groups of the first.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum FollowUp {
    /// `flow`'s ranking. The user may keep the sums between the stages.
    Rank { keeps_sums: bool },
    /// `aggregate`'s `--order-by` and `--top`.
    Order { by: Option<String>, top: Option<NonZero<u64>> },
}

/// Stages in the order in which they run. Each after the first reads the files of the one before it.
pub struct JobPlan {
    pub stages: Vec<Stage>,
}

impl JobPlan {
    pub fn new(job: Job, from_collections: bool, settings: &Settings) -> Result<Self> {
        Ok(Self { stages: vec![stage(job, from_collections, settings, 0)?] })
    }

    /// If it `may_fuse` them, it makes one stage of the two wherever each part's groups meet in one reducer.
    pub fn with_follow_up(
        job: Job,
        follow_up: &FollowUp,
        from_collections: bool,
        settings: &Settings,
        may_fuse: bool,
    ) -> Result<Self> {
        let keeps_sums = *follow_up == FollowUp::Rank { keeps_sums: true };
        let (mut before, mut after) = (settings.clone(), settings.clone());
        before.format = match follow_up {
            // Text would lose the types of the columns.
            FollowUp::Order { .. } => Format::Sequence,
            FollowUp::Rank { keeps_sums: true } if settings.format == Format::Sequence => {
                Format::Sequence
            }
            FollowUp::Rank { .. } => Format::Text,
        };
        if !keeps_sums {
            before.codec = None;
        }
        let mut as_text = before.clone();
        as_text.format = Format::Text;
        let Pipeline { output, key, .. } =
            Pipeline::new(&stage(job, from_collections, &as_text, 0)?);
        let mut ordered_by = Vec::new();
        let second = match follow_up {
            FollowUp::Rank { .. } => {
                after.columns = None;
                Job::FlowSort
            }
            FollowUp::Order { by, top } => {
                ordered_by.extend(
                    by.iter().flat_map(|by| by.split(',')).map(|item| name_in(item).to_owned()),
                );
                let column =
                    |field: &Field| format!("{}:{}?", quote_name(&field.name), field.data_type);
                let columns = output.fields().iter().map(column).collect::<Vec<_>>().join(",");
                let schema = Parsed::<Schema>::new(columns).or_else(|_| {
                    refuse("to be ordered, the result's columns need different names")
                })?;
                let by = [by.clone(), after.by].into_iter().flatten().collect::<Vec<_>>().join(",");
                Order::parse(&by, &schema).map_err(|error| error.at("--order-by"))?;
                (after.schema, after.by, after.top) = (Some(schema), Some(by), *top);
                after.types = None;
                Job::Sort
            }
        };
        let second = stage(second, false, &after, key.columns().len())?;
        let fuses = may_fuse
            && !keeps_sums
            && (settings.prefixes.is_some() || settings.reducers.is_none_or(|count| count <= 1));
        let mut first = stage(job, from_collections, if fuses { settings } else { &before }, 0)?;
        if let SourcePlan::Files(TextOptions { table, .. }, _) = &mut first.source {
            table.consumer = settings.consumer(settings.format);
            table.compared.extend(ordered_by);
        }
        let stages =
            if fuses { vec![fuse(first, follow_up, second)?] } else { vec![first, second] };
        Ok(Self { stages })
    }
}

/// One stage whose output, with its receipt, is that of `second`.
fn fuse(mut first: Stage, follow_up: &FollowUp, second: Stage) -> Result<Stage> {
    let by = match follow_up {
        FollowUp::Rank { .. } => {
            first.name = "flow".into();
            Some(presets::RANK_OF_SUMS)
        }
        FollowUp::Order { by, .. } => by.as_deref(),
    };
    // A result that is a whole number may be an integer in a column of any type of number.
    let comparable = |field: &Field| Field {
        optional: true,
        ..Field::new(&field.name, if field.kind.has_nan() { Kind::Any } else { field.kind })
    };
    let columns =
        Schema::of(Pipeline::new(&first).output.fields().iter().map(comparable).collect());
    let order = by.map(|by| Order::parse(by, &columns)).transpose()?.unwrap_or_default();
    let limit = second.operators.into_iter().filter(|it| matches!(it, Operator::Limit(_)));
    first.operators.extend([Operator::Rank(order)].into_iter().chain(limit));
    Ok(Stage { receipt: second.receipt, ..first })
}

/// Prefix groups have a part each and the top rows have one, whatever Hadoop's setting says.
fn shuffle(key: &Order, total_order: bool, settings: &Settings) -> Shuffle {
    let reducers = match (&settings.prefixes, settings.top) {
        (Some(prefixes), _) => prefixes.count(),
        (None, Some(_)) => 1,
        (None, None) => settings.reducers.unwrap_or_default().max(1),
    };
    let phone = key.columns().iter().position(|column| column.field == 0);
    let partitioner = match settings.prefixes.clone().zip(phone) {
        Some((prefixes, phone)) => {
            Partitioner::Prefix { prefixes, columns: key.columns()[..=phone].to_vec(), reducers }
        }
        None if total_order && reducers > 1 => Partitioner::Range(Default::default()),
        None => Partitioner::Hash(reducers),
    };
    let is_flexible =
        settings.prefixes.is_none() && settings.top.is_none() && settings.reducers.is_none();
    Shuffle { partitioner, maps: 1, reducers, is_flexible, is_in_map: false }
}

/// The fields that the operators group, order or compute by, each with whether they compare its values.
fn operands<'a>(schema: &'a Schema, operators: &[Operator]) -> Vec<(&'a Field, bool)> {
    let keys = |by: &Order, compared| {
        by.columns().iter().map(move |it| (it.field, compared)).collect::<Vec<_>>()
    };
    let of = |operator: &Operator| match operator {
        Operator::Sort(by) => keys(by, true),
        Operator::Aggregate { by, functions } => {
            let inputs = functions.iter().filter_map(|it| Some((it.input?.0, it.reads_numerals)));
            keys(by, false).into_iter().chain(inputs).collect()
        }
        _ => Vec::new(),
    };
    operators.iter().flat_map(of).map(|(at, compared)| (&schema.fields()[at], compared)).collect()
}

fn is_declared(field: &Field, settings: &Settings) -> bool {
    settings.schema.is_some()
        || settings.types.as_ref().is_some_and(|it| it.field_in_any_case(&field.name).is_some())
}

fn files(job: Job, logic: &Logic, format: Format, settings: &Settings) -> (TextOptions, Splitting) {
    let (mut options, splitting) =
        (settings.text_options(&logic.schema, logic.dialect), settings.splitting());
    options.table.consumer = settings.consumer(format);
    for (field, is_compared) in operands(&logic.schema, &logic.operators) {
        let may_be_absent = field.optional && is_declared(field, settings);
        options.table.compared.extend(is_compared.then(|| field.name.clone()));
        options.table.may_be_absent.extend(may_be_absent.then(|| field.name.clone()));
    }
    // The columns of an export also say how to read a table's cells.
    if let (Job::Export, None, Some(columns)) = (job, &options.positions, &settings.parquet_columns)
    {
        let cell = |field: &Field| match field.data_type {
            // Unlike a record's, Parquet's strings may have any length.
            Type::Plain(Kind::String) => {
                Field { optional: field.optional, ..Field::new(&field.name, Kind::Text) }
            }
            _ => field.clone(),
        };
        options.positions = Some(Schema::of(columns.0.fields().iter().map(cell).collect()));
    }
    (options, Splitting { one_collection: job == Job::Import, ..splitting })
}

/// Refuses columns that the sink cannot take. For a collection, returns the operator that gives each
/// row an `_id`, so that running the job again adds nothing. The first `groups` columns make a group.
fn fit_sink(stage: &Stage, groups: usize, settings: &Settings) -> Result<Option<Operator>> {
    let (pipeline, mut names) = (Pipeline::new(stage), HashSet::new());
    let mut columns = pipeline.output.fields().iter().map(|field| &field.name);
    if !matches!(stage.sink.format(), Some(FileFormat::Text))
        && let Some(name) = columns.clone().find(|name| !names.insert(*name))
    {
        return refuse(format!(
            "the result has two columns named {name}, and a document can hold only one; write text"
        ));
    }
    let SinkPlan::Collection(write) = &stage.sink else { return Ok(None) };
    let target = write.target(&settings.endpoints)?;
    target.check_columns(pipeline.paths().into_iter().map(|path| path[0]))?;
    match (groups, columns.any(|name| name == "_id")) {
        _ if !target.is_by_id() => Ok(None),
        (0, _) => Ok(Some(Operator::IdFromPlace)),
        (_, false) => Ok(Some(Operator::IdFromColumns(groups))),
        (1, true) => Ok(None),
        (_, true) => refuse(
            "groups that share their _id would be one document; group by _id alone, or write files",
        ),
    }
}

/// If the input is the groups of an earlier stage, `group_columns` is the length of their key.
fn stage(
    job: Job,
    from_collections: bool,
    settings: &Settings,
    group_columns: usize,
) -> Result<Stage> {
    let logic = Logic::of(job, settings)?;
    let (key, groups) =
        logic.operators.iter().fold((None, None), |found, operator| match operator {
            Operator::Aggregate { by, .. } => (Some(by.clone()), Some(by.columns().len())),
            Operator::Sort(by) => (Some(by.clone()), None),
            _ => found,
        });
    let sorts = key.is_some() && groups.is_none();
    let format = match settings.format {
        Format::Text if job == Job::Export => Format::Jsonl,
        Format::Text | Format::Sequence if key.is_none() => {
            return refuse("--format: documents are written as jsonl, bson or parquet");
        }
        format => format,
    };
    if settings.prefixes.is_some() && logic.dialect != Dialect::Logs {
        return refuse("ferrodoop.flow.prefixes is for the flow jobs");
    } else if settings.top.is_some() && !sorts {
        return refuse("ferrodoop.top is for the jobs that sort");
    }
    let is_required =
        |field: &&Field| field.data_type.is_dynamic() && !is_declared(field, settings);
    let operands = operands(&logic.schema, &logic.operators).into_iter().map(|(field, _)| field);
    let limit = settings.top.map(|top| Operator::Limit(top.get().try_into().unwrap_or(i64::MAX)));
    let mut stage = Stage {
        name: job.name().into(),
        source: if from_collections {
            SourcePlan::Collections(logic.schema.clone(), settings.read_options())
        } else {
            let (options, splitting) = files(job, &logic, format, settings);
            SourcePlan::Files(options, splitting)
        },
        required: operands.filter(is_required).map(|field| field.name.clone()).collect(),
        operators: logic.operators.into_iter().chain(limit).collect(),
        shuffle: key.map(|key| shuffle(&key, sorts, settings)),
        sink: settings.sink(format, logic.dialect == Dialect::Logs)?,
        on_bad_record: settings.on_bad_record,
        memory: settings.memory_bytes(),
        has_fixed_splits: from_collections && settings.sizes_ranges(),
        receipt: Receipt::new(job, format, settings),
        is_surveyed: false,
        can_replan: false,
        resumes: None,
    };
    let ids = fit_sink(&stage, groups.unwrap_or(group_columns), settings)?;
    if let (Some(Operator::IdFromPlace), SourcePlan::Files(_, splitting)) =
        (&ids, &mut stage.source)
    {
        // A record's id is made of its offset, which a split of a bzip2 file counts from its own start.
        splitting.cuts_bzip2 = false;
    }
    stage.operators.extend(ids);
    let pipeline = Pipeline::new(&stage);
    if let SinkPlan::Collection(write) = &mut stage.sink {
        write.needs_ids = settings.stages.is_some() && write.mode != Mode::Insert;
        write.set_nested(&pipeline.paths());
    }
    Ok(stage)
}
