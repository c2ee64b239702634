//! A table's schema, as the JSON of Spark's `StructType`: inferred, or completed from the user's.

use serde_json::{Value as Json, json};

use super::lineage::trace_types;
use super::options::{Changes, Direction, MixedFields, Options};
use super::types::{
    MIXED, NAME_KEY, TYPE_KEY, UNKNOWN, fields_of, innermost, parse_json, parse_schema,
};
use crate::base::error::refuse;
use crate::base::{OnBadRecord, Report};
use crate::columnar::{Inference, distinct_names};
use crate::formats::Depth;
use crate::io::{Mark, Source};
use crate::mongo;
use crate::plan::{Settings, SourcePlan, Splits};
use crate::types::{Field, Kind, Schema, Type, Value};
use crate::{Error, Result};

const SAMPLE_ROWS: u64 = 10_000;
const GLANCE_ROWS: u64 = 200;

/// Collections up to this size are read whole, so that their schema misses nothing.
const READ_WHOLE: u64 = 16 << 20;

/// Surveys about this many documents, or all if that is zero. `None` leaves the choice here.
fn survey(
    settings: &Settings,
    mut all: Splits,
    depth: Depth,
    rows: Option<u64>,
) -> Result<Inference> {
    let (whole, endpoints) = (Schema::whole(Kind::Bson), &settings.endpoints);
    let mut takes_all = rows == Some(0);
    if settings.endpoints.input.is_some() {
        let mut options = settings.read_options().connect(endpoints)?;
        options.one_split = true;
        let splits = mongo::plan(&options)?;
        let is_counted = options.stages.is_none() && splits.iter().all(|split| split.bytes > 0);
        takes_all |= is_counted
            && match rows {
                Some(rows) => rows >= splits.iter().map(|split| split.rows).sum(),
                None => splits.iter().map(|split| split.bytes).sum::<u64>() <= READ_WHOLE,
            };
        all.ranges = splits.iter().map(mongo::Split::to_bytes).collect::<Result<_>>()?;
    } else if all.chunks.is_empty() {
        return Ok(Inference::default());
    }
    let plan = SourcePlan::records(&whole, &all, settings)?;
    let mut seen = Inference::default();
    let mut add = |_: Mark, values: &[Value]| {
        // The scan reports a damaged document, with its place.
        if let [Value::Bson(bson::RawBsonRef::Document(document))] = values {
            _ = seen.add(document);
        }
        Ok(())
    };
    let mut drain = |mut source: Box<dyn Source>| -> Result<()> {
        while source.read(&mut add, &mut Report::new(OnBadRecord::Skip))? {}
        Ok(())
    };
    if !takes_all {
        plan.sample(all, depth, rows.unwrap_or(SAMPLE_ROWS), endpoints)?
            .into_iter()
            .try_for_each(drain)?;
    } else if all.ranges.is_empty() {
        drain(plan.open(all, endpoints)?)?;
    } else {
        for range in std::mem::take(&mut all.ranges) {
            drain(plan.open(Splits { ranges: vec![range], ..all.clone() }, endpoints)?)?;
        }
    }
    Ok(seen)
}

fn field(name: &str, data_type: Json, metadata: Json) -> Json {
    json!({ "name": name, "type": data_type, "nullable": true, "metadata": metadata })
}

/// `exact` has the same fields, as `json` wherever those of `usual` are mixed.
fn struct_type(usual: &[Field], exact: &[Field], mixed: MixedFields) -> Json {
    let names = distinct_names(usual.iter().map(|field| &field.name[..]));
    let fields = usual.iter().zip(exact).zip(names).map(|((usual, exact), name)| {
        let mut metadata = json!({});
        // A variant sorts an object's fields, which would make it another key.
        let mixed =
            if mixed == MixedFields::Variant && name == "_id" { MixedFields::Json } else { mixed };
        let data_type = sql_type(&usual.data_type, &exact.data_type, mixed, &mut metadata);
        if name != usual.name {
            metadata[NAME_KEY] = usual.name.clone().into();
        }
        field(&name, data_type, metadata)
    });
    json!({ "type": "struct", "fields": fields.collect::<Vec<_>>() })
}

fn sql_type(usual: &Type, exact: &Type, mixed: MixedFields, metadata: &mut Json) -> Json {
    const ANY: &Type = &Type::Plain(Kind::Any);
    let chosen = if mixed == MixedFields::String { usual } else { exact };
    let (name, hint) = match (chosen, usual, exact) {
        (_, Type::Struct(usual), Type::Struct(exact)) => return struct_type(usual, exact, mixed),
        (Type::Struct(usual), ..) => {
            metadata[TYPE_KEY] = MIXED.into();
            return struct_type(usual, usual, mixed);
        }
        (_, Type::List(usual), Type::List(exact)) => {
            let item = sql_type(usual, exact, mixed, metadata);
            return json!({ "type": "array", "elementType": item, "containsNull": true });
        }
        _ if chosen == ANY && mixed == MixedFields::Variant => ("variant".into(), None),
        _ if chosen == ANY => ("string".into(), Some("json")),
        (Type::Plain(Kind::ObjectId), ..) => ("string".into(), Some("objectid")),
        (Type::Uuid, ..) => ("string".into(), Some("uuid")),
        _ => (scalar_name(chosen), (exact == ANY).then_some(MIXED)),
    };
    if let Some(hint) = hint {
        metadata[TYPE_KEY] = hint.into();
    }
    name.into()
}

fn scalar_name(data_type: &Type) -> String {
    match data_type {
        Type::Decimal { precision, scale } => return format!("decimal({precision},{scale})"),
        Type::Plain(Kind::Boolean) => "boolean",
        Type::Plain(Kind::Int) => "integer",
        Type::Plain(Kind::Long) => "long",
        Type::Plain(Kind::Double) => "double",
        Type::Plain(Kind::Date) => "timestamp",
        Type::Plain(Kind::Bytes) => "binary",
        _ => "string",
    }
    .into()
}

fn schema_of(seen: &Inference, mixed: MixedFields) -> Json {
    struct_type(seen.schema().fields(), seen.schema_keeping_types().fields(), mixed)
}

/// The fields of a change event, for documents that have these.
fn event_fields(document: &[Json]) -> Vec<Json> {
    let nested = |name, fields: Vec<Json>| {
        field(name, json!({ "type": "struct", "fields": fields }), json!({}))
    };
    let text = |name| field(name, "string".into(), json!({}));
    vec![
        nested(
            "_id",
            vec![text("_data"), field("_typeBits", "string".into(), json!({ TYPE_KEY: "json" }))],
        ),
        text("operationType"),
        field("clusterTime", "string".into(), json!({ TYPE_KEY: "json" })),
        nested("documentKey", document.iter().filter(|it| it["name"] == "_id").cloned().collect()),
        nested("fullDocument", document.into()),
    ]
}

/// The columns that a Parquet export would have. `files` is empty for collections.
pub fn infer_schema(options: &Options, files: Splits, spark_version: &str) -> Result<String> {
    if options.mixed_fields()? == MixedFields::Variant && spark_version.starts_with("3.") {
        return refuse("mixedFields=variant needs Spark 4; use mixedFields=json");
    }
    let seen = survey(&options.settings()?, files, Depth::Sample, options.parsed("sampleSize")?)?;
    let mut schema = schema_of(&seen, options.mixed_fields()?);
    if let Some(fields) = schema["fields"].as_array_mut() {
        if fields.is_empty() {
            fields.push(field("_id", "string".into(), json!({})));
        }
        if options.changes()? == Some(Changes::Events) {
            *fields = event_fields(fields);
        }
        fields
            .extend(options.corrupt_column()?.map(|name| field(name, "string".into(), json!({}))));
    }
    Ok(schema.to_string())
}

fn stored_name(field: &Json) -> &str {
    field["metadata"][NAME_KEY].as_str().or(field["name"].as_str()).unwrap_or_default()
}

/// The hint for a column of strings that has none, from the field that was `found` in the documents.
fn string_hint(found: &mut Json, direction: Direction) -> Option<String> {
    let is_converted = !found["type"].is_null() && *innermost(&mut found["type"]) != "string";
    match (found["metadata"][TYPE_KEY].as_str(), direction) {
        (Some("json" | MIXED), Direction::Write) => Some(UNKNOWN.into()),
        (Some("json"), Direction::Read) => Some(MIXED.into()),
        (None, Direction::Read) if is_converted => Some(MIXED.into()),
        (hint, _) => hint.map(String::from),
    }
}

/// Makes each field nullable, and gives it the hint that `found` has for it. A read also gets the
/// documents' letter case, as Spark ignores case. Returns whether a string is left without a hint.
fn complete(given: &mut Json, found: &mut Json, direction: Direction) -> bool {
    let (mut lacks_hint, mut none) = (false, json!({ "type": null }));
    let (fields, others) = (fields_of(given), fields_of(found));
    let names: Vec<String> = fields.iter().map(|field| stored_name(field).into()).collect();
    for (field, name) in fields.iter_mut().zip(&names) {
        field["nullable"] = true.into();
        let differs_in_case = |other: &Json| {
            let other = stored_name(other);
            other.eq_ignore_ascii_case(name) && !names.iter().any(|taken| taken == other)
        };
        let mut place = others.iter().position(|other| stored_name(other) == name);
        if place.is_none() && direction == Direction::Read {
            place = others.iter().position(differs_in_case);
            if let Some(place) = place {
                field["metadata"][NAME_KEY] = stored_name(&others[place]).into();
            }
        }
        let other = place.map_or(&mut none, |place| &mut others[place]);
        if *innermost(&mut field["type"]) == "string" && field["metadata"].get(TYPE_KEY).is_none() {
            match string_hint(other, direction) {
                Some(hint) => field["metadata"][TYPE_KEY] = hint.into(),
                None => lacks_hint = true,
            }
        }
        lacks_hint |=
            complete(innermost(&mut field["type"]), innermost(&mut other["type"]), direction);
    }
    lacks_hint
}

/// A schema that the user has given, or that a write has with its `plan`. Where the plan does not say
/// which strings are ObjectIds or UUIDs, a glance at the documents does.
pub fn prepare_schema(
    options: &Options,
    given: &str,
    plan: Option<&str>,
    files: Splits,
) -> Result<String> {
    parse_schema(given)?;
    let mut schema = parse_json(given)?;
    plan.map_or(Ok(()), |plan| trace_types(&mut schema, plan))?;
    if let (Some(name), Some(fields)) = (options.corrupt_column()?, schema["fields"].as_array_mut())
        && !fields.iter().any(|field| field["name"] == name)
    {
        fields.push(field(name, "string".into(), json!({})));
    }
    let direction = options.direction;
    if complete(&mut schema, &mut Json::Null, direction) || direction == Direction::Read {
        let glance = || {
            let mut settings = options.settings()?;
            settings.endpoints.read_output()?;
            survey(&settings, files, Depth::Glance, Some(GLANCE_ROWS))
        };
        match glance() {
            Ok(seen) => {
                _ = complete(&mut schema, &mut schema_of(&seen, MixedFields::String), direction)
            }
            // A write's collection may be new, or closed to reading. Any other use fails later.
            Err(Error::Data(_) | Error::Usage(_)) => {}
            Err(error) => return Err(error),
        }
    }
    Ok(schema.to_string())
}
