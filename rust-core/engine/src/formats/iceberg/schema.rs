//! Field ids for Arrow's fields, and Iceberg's JSON for the result.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use arrow_schema::{DataType, Field, Fields, TimeUnit};
use parquet::arrow::PARQUET_FIELD_ID_META_KEY;
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use crate::{Error, Result};

/// The ids that a table has given out.
#[derive(Debug, Default, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct FieldIds {
    /// Its schema in Iceberg's JSON, or nothing if it does not exist yet.
    pub schema: Option<String>,
    pub last_column_id: i32,
}

pub fn id_of(field: &Field) -> Option<i32> {
    field.metadata().get(PARQUET_FIELD_ID_META_KEY)?.parse().ok()
}

pub(super) fn with_id(name: &str, data_type: DataType, id: i32, is_optional: bool) -> Field {
    let metadata = HashMap::from([(PARQUET_FIELD_ID_META_KEY.to_owned(), id.to_string())]);
    Field::new(name, data_type, is_optional).with_metadata(metadata)
}

fn member<'a>(known: &'a Json, name: &str) -> &'a Json {
    let mut fields = known["fields"].as_array().into_iter().flatten();
    fields.find(|field| field["name"] == name).unwrap_or(&Json::Null)
}

impl FieldIds {
    pub fn known(&self) -> Result<Json> {
        serde_json::from_str(self.schema.as_deref().unwrap_or("null"))
            .map_err(|why| Error::Data(format!("the table's schema is not usable: {why}")))
    }

    /// The fields with Iceberg's types. One keeps the id that its name has. New ids are given in the
    /// order in which Iceberg gives them to a new table: a struct's fields before what is inside them.
    pub fn assign(&self, fields: &Fields) -> Result<Fields> {
        check_paths(fields, "", &mut HashSet::new())?;
        Ok(assign_fields(fields, &self.known()?, &mut { self.last_column_id }))
    }
}

/// Iceberg knows a field by its path, in which a dot may also be part of a name.
fn check_paths(fields: &Fields, above: &str, paths: &mut HashSet<String>) -> Result<()> {
    for field in fields {
        let path = format!("{above}{}", field.name());
        match field.data_type() {
            DataType::Struct(inner) => check_paths(inner, &format!("{path}."), paths)?,
            DataType::List(item) => {
                check_paths(&[item.clone()].into(), &format!("{path}."), paths)?
            }
            _ => {}
        }
        if let Some(path) = paths.replace(path) {
            return Err(Error::Data(format!(
                "{path} is both a nested field and a name with a dot, which Iceberg cannot tell apart; load the \
                 table with a --schema that has one of them"
            )));
        }
    }
    Ok(())
}

fn id(known: &Json, last: &mut i32) -> i32 {
    known.as_i64().map_or_else(
        || {
            *last += 1;
            *last
        },
        |id| id as i32,
    )
}

fn assign_fields(fields: &Fields, known: &Json, last: &mut i32) -> Fields {
    let known: Vec<_> = fields.iter().map(|field| member(known, field.name())).collect();
    let ids: Vec<_> = known.iter().map(|known| id(&known["id"], last)).collect();
    let assigned = fields.iter().zip(known).zip(ids).map(|((field, known), id)| {
        with_id(field.name(), assign_type(field.data_type(), &known["type"], last), id, true)
    });
    assigned.collect()
}

fn assign_type(data_type: &DataType, known: &Json, last: &mut i32) -> DataType {
    match data_type {
        DataType::Struct(fields) => DataType::Struct(assign_fields(fields, known, last)),
        DataType::List(item) => {
            let id = id(&known["element-id"], last);
            let item = assign_type(item.data_type(), &known["element"], last);
            DataType::List(Arc::new(with_id("element", item, id, true)))
        }
        DataType::Timestamp(_, zone) => DataType::Timestamp(TimeUnit::Microsecond, zone.clone()),
        other => other.clone(),
    }
}

/// Iceberg's struct for fields that have ids. They keep the comments that they have in `known`.
pub fn to_json(fields: &Fields, known: &Json) -> Json {
    let field = |field: &Arc<Field>| {
        let known = member(known, field.name());
        let data_type = type_json(field.data_type(), &known["type"]);
        let mut json = json!({ "id": id_of(field), "name": field.name(), "required": false, "type": data_type });
        if let Some(comment) = known.get("doc") {
            json["doc"] = comment.clone();
        }
        json
    };
    json!({ "type": "struct", "fields": fields.iter().map(field).collect::<Vec<_>>() })
}

fn type_json(data_type: &DataType, known: &Json) -> Json {
    match data_type {
        DataType::Struct(fields) => to_json(fields, known),
        DataType::List(item) => json!({
            "type": "list",
            "element-id": id_of(item),
            "element": type_json(item.data_type(), &known["element"]),
            "element-required": false,
        }),
        DataType::Decimal128(precision, scale) => format!("decimal({precision}, {scale})").into(),
        DataType::Boolean => "boolean".into(),
        DataType::Int32 => "int".into(),
        DataType::Int64 => "long".into(),
        DataType::Float64 => "double".into(),
        DataType::Timestamp(..) => "timestamptz".into(),
        DataType::Binary => "binary".into(),
        _ => "string".into(),
    }
}
