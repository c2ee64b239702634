//! The table's columns and partitioning, and the export stage that writes its files.

use arrow_schema::{DataType, Fields};
use bson::Document;
use serde_json::Value as Json;

use super::state::Definition;
use super::table::PartitionField;
use crate::base::error::refuse;
use crate::base::{OnBadRecord, Parsed};
use crate::columnar::{Inference, distinct_names, table_schema};
use crate::formats::iceberg::{self, FieldIds, id_of};
use crate::formats::{ColumnOptions, ColumnSource, OnMisfit};
use crate::mongo::query::Id;
use crate::plan::{FileFormat, Job, JobPlan, Settings, SinkPlan, SourcePlan, Stage};
use crate::types::{Field, Schema, Type, Unit};
use crate::{Error, Result};

fn parts(stage: &mut Stage) -> Result<(&mut crate::mongo::ReadOptions, &mut ColumnOptions)> {
    match (&mut stage.source, &mut stage.sink) {
        (SourcePlan::Collections(_, read), SinkPlan::Files(FileFormat::Columns(columns), _)) => {
            Ok((read, columns))
        }
        _ => refuse("sync reads a collection, and writes Parquet"),
    }
}

/// An export to Parquet whose files have the key, the ids, and the columns of their partitions.
pub fn load_stage(settings: &Settings, ids: &FieldIds) -> Result<Stage> {
    let mut stage = JobPlan::new(Job::Export, true, settings)?.stages.remove(0);
    stage.name = "sync".into();
    stage.allow_replanning();
    let (read, columns) = parts(&mut stage)?;
    let query = read.query();
    let changes_rows =
        !(query.filter.is_empty() && query.stages.is_empty() && read.selection.is_empty())
            || settings.on_bad_record != OnBadRecord::Fail
            || settings.schema.is_some()
            || settings.types.is_some()
            || settings.time_zone.is_some();
    if changes_rows {
        return refuse(
            "sync keeps a row for each document, so it takes no setting for a query, a pipeline, unwinding, \
             skipping, types or a time zone",
        );
    } else if query.id == Id::Changed {
        return refuse(
            "--fields: sync finds rows by _id, so that must stay as it is, or be left out",
        );
    }
    // A write that is rolled back never comes in the change stream, so nothing would mend its row.
    read.needs_majority = true;
    // The key is made of `_id`, even if that is no column.
    let projection = bson::Bson::from(query.projection).into_relaxed_extjson().to_string();
    read.fields = Some(Parsed::new(projection)?);
    columns.in_folders = Some((query.id == Id::Hidden).then(|| "_id".into()).into_iter().collect());
    columns.field_ids = Some(ids.clone());
    Ok(stage)
}

pub struct Columns {
    pub definition: Definition,
    /// Writes one part, with the current columns.
    pub stage: Stage,
    partition_by: Option<String>,
    /// With their ids.
    pub fields: Fields,
    ids: FieldIds,
}

/// A column that would get another name. `Total` is `Total_2` after `total`, unless a field has that name.
fn renamed(before: &[Field], after: &[Field]) -> Option<String> {
    let names = |fields: &[Field]| distinct_names(fields.iter().map(|field| &field.name[..]));
    let inner = |mut data_type: &Type| loop {
        match data_type {
            Type::List(item) => data_type = item,
            Type::Struct(fields) => break fields.clone(),
            _ => break Vec::new(),
        }
    };
    let own = names(before).into_iter().zip(names(after)).find(|(old, new)| old != new);
    let mut pairs = before.iter().zip(after);
    own.map(|(old, _)| old).or_else(|| {
        pairs.find_map(|(old, new)| renamed(&inner(&old.data_type), &inner(&new.data_type)))
    })
}

/// The path of a column whose type has changed in a way that the table's files cannot follow. That is an
/// array's first type of items, or a wider integer for the `sources` of partitions.
fn retyped(before: &Fields, after: &Fields, sources: &[i32]) -> Option<String> {
    before.iter().find_map(|old| {
        let (_, new) = after.find(old.name())?;
        let below = match (old.data_type(), new.data_type()) {
            (DataType::Struct(old), DataType::Struct(new)) => {
                format!(".{}", retyped(old, new, sources)?)
            }
            (DataType::List(old), DataType::List(new)) => {
                format!(".{}", retyped(&[old.clone()].into(), &[new.clone()].into(), sources)?)
            }
            (DataType::Int32, DataType::Int64) if !sources.contains(&id_of(old)?) => return None,
            (old, new) => (old != new).then(String::new)?,
        };
        Some(format!("{}{below}", old.name()))
    })
}

fn highest_id(fields: &Fields) -> i32 {
    let inside = |data_type: &DataType| match data_type {
        DataType::Struct(fields) => highest_id(fields),
        DataType::List(item) => highest_id(&[item.clone()].into()),
        _ => 0,
    };
    fields.iter().map(|it| inside(it.data_type()).max(id_of(it).unwrap_or(0))).max().unwrap_or(0)
}

impl Columns {
    pub fn new(settings: &Settings, definition: Definition, ids: &FieldIds) -> Result<Self> {
        let mut in_one_part = settings.clone();
        in_one_part.reducers = Some(1);
        let mut stage = load_stage(&in_one_part, ids)?;
        stage.shuffle.iter_mut().for_each(|shuffle| shuffle.is_in_map = true);
        let partition_by = settings.partition_by.clone();
        let mut columns =
            Self { definition, stage, partition_by, fields: Fields::empty(), ids: ids.clone() };
        columns.apply_definition()?;
        Ok(columns)
    }

    fn apply_definition(&mut self) -> Result<()> {
        let schema = self.definition.schema()?;
        let (_, options) = parts(&mut self.stage)?;
        if options.source != ColumnSource::User {
            (options.source, options.extends_earlier) = (ColumnSource::Survey, true);
        }
        (options.columns, options.has_extra_fields) = (schema, self.definition.has_extra_fields);
        options.on_misfit = self.definition.overflows.then_some(OnMisfit::Overflow);
        options.field_ids = Some(self.ids.clone());
        self.fields = options.arrow_fields()?;
        self.ids = FieldIds {
            schema: Some(self.iceberg_schema()?.to_string()),
            last_column_id: self.ids.last_column_id.max(highest_id(&self.fields)),
        };
        Ok(())
    }

    /// A table may get `_overflow` in any run, and then keeps it.
    pub fn allow_overflow(&mut self, settings: &Settings) -> Result<()> {
        self.definition.overflows |= settings.on_misfit == Some(OnMisfit::Overflow);
        self.apply_definition()
    }

    pub fn is_inferred(&self) -> bool {
        self.stage.column_options().is_some_and(|it| it.source != ColumnSource::User)
    }

    /// Adds and widens columns for these documents, as far as Iceberg allows. If that takes a new load,
    /// it fails with [`Error::Missed`].
    pub fn evolve(&mut self, seen: &Inference) -> Result<()> {
        let (before, found) = (self.definition.schema()?, seen.schema());
        let hidden =
            self.stage.column_options().and_then(|it| it.in_folders.clone()).unwrap_or_default();
        let found: Vec<_> =
            found.fields().iter().filter(|it| !hidden.contains(&it.name)).cloned().collect();
        let after = table_schema::evolved(before.fields(), &found);
        if let Some(name) = renamed(before.fields(), &after) {
            return Err(Error::Missed(format!("a new field has the name of the column {name}")));
        }
        let is_left_out =
            |new: &Field| new.data_type != Type::Null && after.iter().all(|it| it.name != new.name);
        self.definition.has_extra_fields |=
            seen.has_extra_fields() || found.iter().any(is_left_out);
        let (earlier, partition) = (self.fields.clone(), self.partition()?);
        self.definition.set_schema(&Schema::of(after));
        self.apply_definition()?;
        let sources: Vec<_> = partition.iter().map(|field| field.source).collect();
        match retyped(&earlier, &self.fields, &sources) {
            Some(name) => Err(Error::Missed(format!("the column {name} needs another type"))),
            None => Ok(()),
        }
    }

    pub fn projection(&self) -> Document {
        match &self.stage.source {
            SourcePlan::Collections(_, options) => options.query().projection,
            SourcePlan::Files(..) => Document::new(),
        }
    }

    pub fn key_id(&self) -> i32 {
        self.fields.last().and_then(|key| id_of(key)).unwrap_or_default()
    }

    pub fn iceberg_schema(&self) -> Result<Json> {
        Ok(iceberg::to_json(&self.fields, &self.ids.known()?))
    }

    fn column_at(own: &[Field], fields: &Fields, path: &str) -> Option<arrow_schema::FieldRef> {
        own.iter().zip(fields).find_map(|(field, column)| {
            match (path.strip_prefix(&field.name[..])?, &field.data_type, column.data_type()) {
                ("", ..) => Some(column.clone()),
                (rest, Type::Struct(own), DataType::Struct(fields)) => {
                    Self::column_at(own, fields, rest.strip_prefix('.')?)
                }
                _ => None,
            }
        })
    }

    pub fn partition(&self) -> Result<Vec<PartitionField>> {
        let schema = self.definition.schema()?;
        let field = |item: &str| {
            let (unit, path) = Unit::split(item.trim());
            let Some(column) = Self::column_at(schema.fields(), &self.fields, path) else {
                return refuse(format!(
                    "--partition-by: the table has no column {path}; give it one with --schema"
                ));
            };
            match (unit, column.data_type()) {
                (Some(_), DataType::Timestamp(..)) => {}
                (Some(unit), _) => {
                    return refuse(format!(
                        "--partition-by: {}({path}) needs a column of dates; give it one with --schema",
                        unit.name()
                    ));
                }
                (None, DataType::Struct(_) | DataType::List(_) | DataType::Float64) => {
                    return refuse(format!(
                        "--partition-by: {path} holds documents, arrays or doubles, which make no partitions"
                    ));
                }
                _ => {}
            }
            Ok(PartitionField {
                source: id_of(&column).unwrap_or_default(),
                transform: unit.map_or("identity", Unit::name).into(),
            })
        };
        self.partition_by.iter().flat_map(|list| list.split(',')).map(field).collect()
    }
}
