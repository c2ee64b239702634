//! Makes a stage of a job's operators and its settings.

use std::collections::HashSet;

use super::Job;
use super::fields::{column_name, items};
use super::operators::{Logic, leading_items};
use crate::Result;
use crate::base::error::refuse;
use crate::formats::Dialect;
use crate::mongo::Mode;
use crate::ops::sort::{Limit, Partitioner};
use crate::plan::pipeline::Pipeline;
use crate::plan::receipt::Receipt;
use crate::plan::settings::{Format, Settings};
use crate::plan::sink::{FileFormat, SinkPlan};
use crate::plan::source::{SourcePlan, Splitting};
use crate::plan::stage::{Operator, Shuffle, Stage};
use crate::row::Order;
use crate::types::{Field, Kind, Schema, Type};

/// Prefix groups have a part each and the top rows or a total have one, whatever Hadoop's setting says.
fn shuffle(key: &Order, total_order: bool, settings: &Settings) -> Shuffle {
    let has_one_part = settings.top.is_some() || key.columns().is_empty();
    let reducers = match &settings.prefixes {
        Some(prefixes) => prefixes.count(),
        None if has_one_part => 1,
        None => settings.reducers.unwrap_or_default().max(1),
    };
    let phone = key.columns().iter().position(|column| column.field == 0);
    let partitioner = match settings.prefixes.clone().zip(phone) {
        Some((prefixes, phone)) => {
            Partitioner::Prefix { prefixes, columns: key.columns()[..=phone].to_vec(), reducers }
        }
        None if total_order && reducers > 1 => Partitioner::Range(Default::default()),
        None => Partitioner::Hash(reducers),
    };
    let is_flexible = settings.prefixes.is_none() && !has_one_part && settings.reducers.is_none();
    Shuffle {
        partitioner,
        maps: 1,
        reducers,
        is_flexible,
        is_in_map: false,
        keeps_ties_together: false,
    }
}

/// The fields that the operators group, order or compute by, each with whether they compare its values.
fn operands<'a>(schema: &'a Schema, operators: &[Operator]) -> Vec<(&'a Field, bool)> {
    let keys = |by: &Order, compared| {
        by.columns().iter().map(move |it| (it.field, compared)).collect::<Vec<_>>()
    };
    let of = |operator: &Operator| match operator {
        Operator::Sort(by) => keys(by, true),
        Operator::Cluster(by) => keys(by, false),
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

fn files(job: Job, logic: &Logic, format: Format, settings: &Settings) -> Result<SourcePlan> {
    let (mut options, splitting) =
        (settings.text_options(&logic.schema, logic.dialect), settings.splitting());
    (options.table.consumer, options.selection) =
        (settings.consumer(format), settings.selection_of_files()?);
    if logic.dialect == Dialect::Logs && options.selection.reshapes() {
        return refuse("the flow jobs take neither ferrodoop.fields nor ferrodoop.unwind");
    }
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
    Ok(SourcePlan::Files(options, Splitting { one_collection: job == Job::Import, ..splitting }))
}

/// Refuses columns that the sink cannot take. For a collection, returns the operator that gives each
/// row an `_id`, so that running the job again adds nothing. The first `groups` columns make a group.
fn fit_sink(stage: &Stage, groups: Option<usize>, settings: &Settings) -> Result<Option<Operator>> {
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
        (None, _) => Ok(Some(Operator::IdFromPlace)),
        (Some(groups), false) => Ok(Some(Operator::IdFromColumns(groups))),
        (Some(1), true) => Ok(None),
        (_, true) => refuse(
            "groups that share their _id would be one document; group by _id alone, or write files",
        ),
    }
}

/// Refuses options that do not go with the job, or with each other.
fn check_options(
    logic: &Logic,
    key: Option<&Order>,
    format: Format,
    settings: &Settings,
) -> Result<()> {
    let sorts = logic.operators.iter().any(|operator| matches!(operator, Operator::Sort(_)));
    let per: Vec<_> = items(settings.per.as_deref()).into_iter().map(column_name).collect();
    let (partition_by, mut names) = (items(settings.partition_by.as_deref()), HashSet::new());
    let has_phone = key.is_some_and(|key| key.columns().iter().any(|column| column.field == 0));
    let is_partitioned = !partition_by.is_empty();
    refuse(if settings.prefixes.is_some() && logic.dialect != Dialect::Logs {
        "ferrodoop.flow.prefixes is for the flow jobs"
    } else if settings.prefixes.is_some() && (is_partitioned || !has_phone) {
        "groups of prefixes need phone in --by, and take no --partition-by"
    } else if (settings.top.is_some() || !per.is_empty()) && !sorts {
        "ferrodoop.top and ferrodoop.per are for the jobs that sort"
    } else if is_partitioned && matches!(format, Format::Text | Format::Sequence | Format::Mongodb)
    {
        "--partition-by needs --format parquet, csv, jsonl or bson"
    } else if !logic.partition.iter().all(|column| names.insert(column.name.to_lowercase())) {
        "--partition-by: two of the columns have one name"
    } else if settings.top.is_some()
        && partition_by.iter().any(|item| !per.contains(&column_name(item)))
    {
        "with --top, the columns of --partition-by must be among those of --per"
    } else if settings.overwrite_partitions == Some(true) && !is_partitioned {
        "--overwrite-partitions needs --partition-by"
    } else {
        return Ok(());
    })
}

/// Completes the options of the sink, and of the source where they depend on it.
fn connect(stage: &mut Stage, job: Job, ids: Option<Operator>, settings: &Settings) {
    if matches!(ids, Some(Operator::IdFromPlace)) {
        let selection = match &mut stage.source {
            SourcePlan::Collections(_, options) => &mut options.selection,
            SourcePlan::Files(options, splitting) => {
                // A record's id is made of its offset, which a split of a bzip2 file counts from its own start.
                splitting.cuts_bzip2 = false;
                &mut options.selection
            }
        };
        selection.numbers_ids = !selection.unwinds.is_empty();
    }
    stage.operators.extend(ids);
    if let SourcePlan::Files(options, _) = &mut stage.source {
        options.derived_anew =
            stage.partition.iter().filter(|it| !it.is_field).map(|it| it.name.clone()).collect();
    }
    let (pipeline, is_table) =
        (Pipeline::new(stage), stage.writes_parquet() && !stage.partition.is_empty());
    match &mut stage.sink {
        SinkPlan::Collection(write) => {
            write.needs_ids = settings.stages.is_some() && write.mode != Mode::Insert;
            write.copies_indexes =
                (job == Job::Import).then_some(settings.with_indexes == Some(true));
            write.set_nested(&pipeline.paths());
        }
        SinkPlan::Files(FileFormat::Columns(options), _) if is_table => {
            options.in_folders = Some(
                stage.partition.iter().filter(|it| it.is_field).map(|it| it.name.clone()).collect(),
            );
        }
        SinkPlan::Files(..) => {}
    }
}

/// If the input is the groups of an earlier stage, `group_columns` is the length of their key.
pub fn stage(
    job: Job,
    from_collections: bool,
    settings: &Settings,
    group_columns: Option<usize>,
) -> Result<Stage> {
    let logic = Logic::of(job, settings)?;
    let (key, groups) =
        logic.operators.iter().fold((None, None), |found, operator| match operator {
            Operator::Aggregate { by, .. } => (Some(by.clone()), Some(by.columns().len())),
            Operator::Sort(by) | Operator::Cluster(by) => (Some(by.clone()), None),
            _ => found,
        });
    let format = match settings.format {
        Format::Text if job == Job::Export => Format::Jsonl,
        Format::Text | Format::Sequence if matches!(job, Job::Export | Job::Import) => {
            return refuse("--format: documents are written as jsonl, bson, parquet or csv");
        }
        format => format,
    };
    check_options(&logic, key.as_ref(), format, settings)?;
    let is_required = |field: &&Field| {
        (field.data_type.is_dynamic() || matches!(field.data_type, Type::Bucket(_)))
            && !is_declared(field, settings)
    };
    let operands = operands(&logic.schema, &logic.operators).into_iter().map(|(field, _)| field);
    let per = leading_items(settings.partition_by.as_deref(), settings.per.as_deref()).len();
    let limit = settings
        .top
        .map(|top| Operator::Limit(Limit { rows: top.get().try_into().unwrap_or(i64::MAX), per }));
    let mut stage = Stage {
        name: job.name().into(),
        source: match from_collections {
            true => SourcePlan::Collections(logic.schema.clone(), settings.read_options()),
            false => files(job, &logic, format, settings)?,
        },
        required: operands.filter(is_required).map(|field| field.name.clone()).collect(),
        operators: logic.operators.into_iter().chain(limit).collect(),
        shuffle: key.map(|key| shuffle(&key, groups.is_none(), settings)),
        sink: settings.sink(
            format,
            job == Job::FlowSort || (job == Job::FlowSum && settings.flow_by.is_none()),
        )?,
        partition: logic.partition,
        time_zone: settings.time_zone.as_ref().map_or("UTC", |zone| &zone.text).into(),
        overwrites_partitions: settings.overwrite_partitions == Some(true),
        fails_if_empty: settings.fail_if_empty == Some(true),
        on_bad_record: settings.on_bad_record,
        memory: settings.memory_bytes(),
        has_fixed_splits: from_collections && settings.sizes_ranges(),
        receipt: Receipt::new(job, format, settings),
        is_surveyed: false,
        can_replan: false,
        resumes: None,
    };
    let ids = fit_sink(&stage, groups.or(group_columns), settings)?;
    connect(&mut stage, job, ids, settings);
    Ok(stage)
}
