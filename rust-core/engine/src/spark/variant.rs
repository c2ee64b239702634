//! BSON values as Spark's VARIANT, and back. A type that VARIANT lacks is its Extended JSON object.

use bson::spec::BinarySubtype;
use bson::{Bson, Document, RawBsonRef};
use parquet_variant::{
    ObjectFieldBuilder, Variant, VariantBuilder, VariantBuilderExt, VariantDecimal16,
};

use super::rows::{date_of_micros, decimal};
use crate::document::deeper;
use crate::types::Decimal;
use crate::{Error, Result};

fn invalid(why: impl std::fmt::Display) -> Error {
    Error::Data(format!("it is no valid variant: {why}"))
}

/// Returns the metadata and the value.
pub fn encode(value: RawBsonRef) -> Result<(Vec<u8>, Vec<u8>)> {
    let mut builder = VariantBuilder::new().with_validate_unique_fields(true);
    append(&mut builder, value, 0)?;
    builder.try_finish().map_err(invalid)
}

fn scalar(value: RawBsonRef<'_>) -> Option<Variant<'static, '_>> {
    Some(match value {
        RawBsonRef::Null => Variant::Null,
        RawBsonRef::Boolean(flag) => flag.into(),
        RawBsonRef::Int32(number) => number.into(),
        RawBsonRef::Int64(number) => number.into(),
        RawBsonRef::Double(number) => number.into(),
        RawBsonRef::String(text) => text.into(),
        RawBsonRef::Binary(binary) if binary.subtype == BinarySubtype::Generic => {
            binary.bytes.into()
        }
        RawBsonRef::DateTime(date) => Variant::TimestampMicros(
            chrono::DateTime::from_timestamp_millis(date.timestamp_millis())?,
        ),
        RawBsonRef::Decimal128(number) => {
            let number = Decimal::from_bson(number)?;
            let scale = (-number.exponent).max(0);
            VariantDecimal16::try_new(number.scaled(scale)?, scale.try_into().ok()?).ok()?.into()
        }
        _ => return None,
    })
}

fn append(builder: &mut impl VariantBuilderExt, value: RawBsonRef, depth: usize) -> Result<()> {
    match value {
        RawBsonRef::Document(document) => {
            let mut object = builder.try_new_object().map_err(invalid)?;
            for field in document {
                let (name, value) = field?;
                match value {
                    // The field's builder would leave a null out.
                    RawBsonRef::Null => {
                        object.try_insert(name.as_str(), Variant::Null).map_err(invalid)?
                    }
                    _ => append(
                        &mut ObjectFieldBuilder::new(name.as_str(), &mut object),
                        value,
                        deeper(depth)?,
                    )?,
                }
            }
            object.finish();
        }
        RawBsonRef::Array(items) => {
            let mut list = builder.try_new_list().map_err(invalid)?;
            for item in items {
                append(&mut list, item?, deeper(depth)?)?;
            }
            list.finish();
        }
        _ if let Some(scalar) = scalar(value) => {
            builder.try_append_value(scalar).map_err(invalid)?
        }
        _ => {
            let spelled = bson::serialize_to_raw_document_buf(
                &Bson::try_from(value)?.into_canonical_extjson(),
            )?;
            append(builder, RawBsonRef::Document(&spelled), deeper(depth)?)?;
        }
    }
    Ok(())
}

pub fn decode(metadata: &[u8], value: &[u8]) -> Result<Bson> {
    to_bson(Variant::try_new(metadata, value).map_err(invalid)?, 0)
}

fn to_bson(variant: Variant, depth: usize) -> Result<Bson> {
    Ok(match variant {
        Variant::Null => Bson::Null,
        Variant::BooleanTrue => true.into(),
        Variant::BooleanFalse => false.into(),
        Variant::Int8(number) => i32::from(number).into(),
        Variant::Int16(number) => i32::from(number).into(),
        Variant::Int32(number) => number.into(),
        Variant::Int64(number) => number.into(),
        Variant::Float(number) => f64::from(number).into(),
        Variant::Double(number) => number.into(),
        Variant::Decimal4(number) => decimal(number.integer().into(), number.scale())?.into(),
        Variant::Decimal8(number) => decimal(number.integer().into(), number.scale())?.into(),
        Variant::Decimal16(number) => decimal(number.integer(), number.scale())?.into(),
        Variant::String(text) => text.into(),
        Variant::ShortString(text) => text.as_str().into(),
        Variant::Binary(bytes) => {
            bson::Binary { subtype: BinarySubtype::Generic, bytes: bytes.into() }.into()
        }
        Variant::Uuid(id) => bson::Uuid::from_bytes(*id.as_bytes()).into(),
        Variant::Date(day) => {
            date_of_micros(day.and_time(chrono::NaiveTime::MIN).and_utc().timestamp_micros())?
                .into()
        }
        Variant::TimestampMicros(time) => date_of_micros(time.timestamp_micros())?.into(),
        Variant::TimestampNtzMicros(time) => {
            date_of_micros(time.and_utc().timestamp_micros())?.into()
        }
        Variant::List(items) => Bson::Array(
            items.iter().map(|item| to_bson(item, deeper(depth)?)).collect::<Result<_>>()?,
        ),
        Variant::Object(fields) => {
            let field =
                |(name, value): (&str, _)| Ok((name.to_owned(), to_bson(value, deeper(depth)?)?));
            let document: Document = fields.iter().map(field).collect::<Result<_>>()?;
            let is_spelled = document.keys().next().is_some_and(|name| name.starts_with('$'));
            let parsed =
                || Bson::try_from(Bson::from(document.clone()).into_relaxed_extjson()).ok();
            is_spelled
                .then(parsed)
                .flatten()
                .filter(|it| it.as_document().is_none())
                .unwrap_or(document.into())
        }
        other => return Err(Error::Data(format!("BSON has no type for {other:?}"))),
    })
}
