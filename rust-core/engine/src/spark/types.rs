//! Spark's types, from the JSON of a `StructType`.

use serde_json::Value as Json;

use crate::base::error::refuse;
use crate::types::{Kind, Type};
use crate::{Error, Result};

/// The key, in a field's metadata, of the BSON type that its strings stand for.
pub const TYPE_KEY: &str = "ferrodoop.type";

/// The key of a field's name in the documents, if Spark has it in another case or with a number at its end.
pub const NAME_KEY: &str = "ferrodoop.name";

/// The value of [`TYPE_KEY`] for a column that holds values of several BSON types as one.
pub const MIXED: &str = "mixed";

/// The value of [`TYPE_KEY`] for a column without one, if the target has several types in that field.
pub const UNKNOWN: &str = "unknown";

pub const DAY_MILLIS: i64 = 86_400_000;

/// What a string stands for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Text {
    Plain,
    ObjectId,
    Uuid,
    /// Any value, as canonical Extended JSON.
    Json,
    /// Plain text, or Extended JSON whose column has lost its metadata.
    Unknown,
}

#[derive(Debug, Clone, PartialEq)]
pub enum SqlType {
    Void,
    Boolean,
    Byte,
    Short,
    Int,
    Long,
    Float,
    Double,
    Decimal {
        precision: u8,
        scale: u8,
    },
    String(Text),
    Binary,
    Date,
    Timestamp,
    Variant,
    Array(Box<SqlType>),
    /// Its keys are strings.
    Map(Box<SqlType>),
    Struct(Vec<SqlField>),
}

#[derive(Debug, Clone, PartialEq)]
pub struct SqlField {
    pub name: String,
    /// Its name in the documents.
    pub stored: String,
    pub data_type: SqlType,
    pub is_mixed: bool,
    /// Spark compares its strings by a collation.
    pub is_collated: bool,
}

pub fn parse_json(text: &str) -> Result<Json> {
    serde_json::from_str(text)
        .map_err(|why| Error::Usage(format!("the schema is not usable: {why}")))
}

/// The type inside any arrays and maps, which may all hold null from here on.
pub fn innermost(data_type: &mut Json) -> &mut Json {
    let (inner, nullable) = match data_type["type"].as_str() {
        Some("array") => ("elementType", "containsNull"),
        Some("map") => ("valueType", "valueContainsNull"),
        _ => return data_type,
    };
    data_type[nullable] = true.into();
    innermost(&mut data_type[inner])
}

pub fn fields_of(struct_type: &mut Json) -> &mut [Json] {
    struct_type.get_mut("fields").and_then(Json::as_array_mut).map_or(&mut [], |fields| fields)
}

/// The fields of a `StructType`.
pub fn parse_schema(text: &str) -> Result<Vec<SqlField>> {
    fields(&parse_json(text)?)
}

fn fields(json: &Json) -> Result<Vec<SqlField>> {
    let field = |json: &Json| {
        let (name, metadata) = (json["name"].as_str().unwrap_or_default(), &json["metadata"]);
        if name.contains('\0') {
            return refuse(format!("the name {name:?} has a zero, which BSON does not allow"));
        }
        let hint = metadata[TYPE_KEY].as_str();
        let text = match hint {
            None | Some(MIXED | "string") => Text::Plain,
            Some(UNKNOWN) => Text::Unknown,
            Some("objectid") => Text::ObjectId,
            Some("uuid") => Text::Uuid,
            Some("json") => Text::Json,
            Some(other) => {
                return refuse(format!(
                    "column {name}: {TYPE_KEY} is string, objectid, uuid or json, not {other}"
                ));
            }
        };
        // A column that the user has renamed keeps its metadata, and must lose that name.
        let is_current = |stored: &&str| {
            let number = name.strip_prefix(stored).and_then(|rest| rest.strip_prefix('_'));
            name.eq_ignore_ascii_case(stored)
                || number.is_some_and(|number| number.parse::<u32>().is_ok())
        };
        Ok(SqlField {
            name: name.into(),
            stored: metadata[NAME_KEY].as_str().filter(is_current).unwrap_or(name).into(),
            data_type: SqlType::of(&json["type"], text)
                .map_err(|why| why.at(format_args!("column {name}")))?,
            is_mixed: matches!(hint, Some(MIXED | UNKNOWN)),
            is_collated: metadata.get("__COLLATIONS").is_some(),
        })
    };
    json["fields"].as_array().into_iter().flatten().map(field).collect()
}

impl SqlType {
    /// Whether a field inside it holds values of several BSON types as one.
    pub fn has_mixed_field(&self) -> bool {
        match self {
            Self::Array(item) | Self::Map(item) => item.has_mixed_field(),
            Self::Struct(fields) => {
                fields.iter().any(|it| it.is_mixed || it.data_type.has_mixed_field())
            }
            _ => false,
        }
    }

    fn of(json: &Json, text: Text) -> Result<Self> {
        let name = json.as_str().or(json["type"].as_str()).unwrap_or_default();
        Ok(match name {
            "void" => Self::Void,
            "boolean" => Self::Boolean,
            "byte" => Self::Byte,
            "short" => Self::Short,
            "integer" => Self::Int,
            "long" => Self::Long,
            "float" => Self::Float,
            "double" => Self::Double,
            "string" => Self::String(text),
            "binary" => Self::Binary,
            "date" => Self::Date,
            "timestamp" | "timestamp_ntz" => Self::Timestamp,
            "variant" => Self::Variant,
            "array" => Self::Array(Self::of(&json["elementType"], text)?.into()),
            "map" if json["keyType"] == "string" => {
                Self::Map(Self::of(&json["valueType"], text)?.into())
            }
            "map" => return refuse("a map's keys must be strings, as a document's names are"),
            "struct" => Self::Struct(fields(json)?),
            _ if let Some((precision, scale)) = decimal(name) => Self::Decimal { precision, scale },
            _ => return refuse(format!("BSON has nothing for the type {name}; cast it")),
        })
    }

    /// The type that a scalar is converted to, as in a Parquet export. In a schema that the user has
    /// given, a string takes any value that has a text.
    pub fn column_type(&self, is_declared: bool) -> Type {
        Type::Plain(match *self {
            Self::Boolean => Kind::Boolean,
            Self::Byte | Self::Short | Self::Int => Kind::Int,
            Self::Long => Kind::Long,
            Self::Float | Self::Double => Kind::Double,
            Self::Decimal { precision, scale } => return Type::Decimal { precision, scale },
            Self::String(Text::Json) => Kind::Any,
            Self::String(Text::ObjectId) if !is_declared => Kind::ObjectId,
            Self::String(Text::Uuid) if !is_declared => return Type::Uuid,
            Self::String(_) => Kind::String,
            Self::Binary => Kind::Bytes,
            Self::Date | Self::Timestamp => Kind::Date,
            _ => return Type::Null,
        })
    }
}

fn decimal(name: &str) -> Option<(u8, u8)> {
    let (precision, scale) = name.strip_prefix("decimal(")?.strip_suffix(')')?.split_once(',')?;
    precision.trim().parse().ok().zip(scale.trim().parse().ok())
}
