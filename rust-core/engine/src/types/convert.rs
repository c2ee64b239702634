//! The one table of conversions. A value changes its type only if nothing is lost.

use std::borrow::Cow;

use bson::oid::ObjectId;
use bson::spec::BinarySubtype;
use bson::{Binary, DateTime, RawBson, RawBsonRef as Bson, RawDocumentBuf, Uuid};

use super::data_type::Type;
use super::decimal::Decimal;
use super::kind::{Kind, Value};
use super::schema::Field;
use super::{date, number};
use crate::base::error::wrong;
use crate::{Error, Result};

/// A value that may have needed a copy.
#[derive(Clone)]
#[repr(u64)]
pub enum Cell<'a> {
    Plain(Value<'a>),
    /// The bytes of a value of this kind.
    Owned(Kind, Vec<u8>),
    /// A value that was built anew for a logical type.
    Built(Box<RawBson>),
    /// Text that needs no allocation, and its length.
    Short([u8; 13], u8),
}

impl Cell<'_> {
    #[inline(always)]
    pub fn value(&self) -> Value<'_> {
        match self {
            Self::Plain(value) => *value,
            Self::Owned(kind, bytes) => kind.of_bytes(bytes).unwrap_or(Value::Null),
            Self::Built(value) => Value::Bson(value.as_raw_bson_ref()),
            Self::Short(text, length) => Value::Str(&text[..usize::from(*length)]),
        }
    }

    /// A copy of a number, a date or a string.
    pub fn into_owned(self, kind: Kind) -> Cell<'static> {
        if let Self::Built(value) = self {
            return Cell::Built(value);
        }
        Cell::Plain(match self.value() {
            Value::Int(number) => Value::Int(number),
            Value::Str(text) => return Cell::Owned(kind, text.to_vec()),
            Value::Bson(Bson::Double(number)) => Value::Bson(Bson::Double(number)),
            Value::Bson(Bson::Decimal128(number)) => Value::Bson(Bson::Decimal128(number)),
            Value::Bson(Bson::DateTime(date)) => Value::Bson(date.into()),
            _ => Value::Null,
        })
    }
}

impl Field {
    /// The value as this field's type has it.
    #[inline(always)]
    pub(crate) fn convert<'a>(&self, value: Bson<'a>) -> Result<Cell<'a>> {
        match &self.data_type {
            Type::Plain(kind) => convert(*kind, self.truncate, value).or_else(|error| {
                let text = scalar_text(value).filter(|_| matches!(kind, Kind::String | Kind::Text));
                text.map(|text| Cell::Owned(*kind, text.into_bytes())).ok_or(error)
            }),
            Type::Bucket(bucket) => bucket.of(value),
            logical => conform(logical, value).map(|built| match built {
                RawBson::Null => Cell::Plain(Value::Null),
                built => Cell::Built(built.into()),
            }),
        }
    }

    /// The same for a value of a field of another kind.
    #[inline]
    pub(crate) fn recast<'a>(&self, from: Kind, value: Value<'a>) -> Result<Cell<'a>> {
        match value {
            Value::Null => Ok(Cell::Plain(value)),
            _ if self.data_type == Type::Plain(from) => Ok(Cell::Plain(value)),
            Value::Int(number) => self.convert(Bson::Int64(number)),
            Value::Bson(value) => self.convert(value),
            Value::Str(text) => {
                let utf8 = from.to_utf8(text);
                Ok(self
                    .convert(Bson::String(&String::from_utf8_lossy(&utf8)))?
                    .into_owned(self.kind))
            }
        }
    }
}

/// The unscaled value of a `decimal(precision, scale)`, if the number is exactly one.
pub fn unscaled(number: bson::Decimal128, precision: u8, scale: u8) -> Option<i128> {
    let unscaled = Decimal::from_bson(number)?.scaled(scale.into())?;
    (unscaled.unsigned_abs() < 10_u128.pow(precision.into())).then_some(unscaled)
}

/// Builds a value of any type. A struct leaves out the fields that it does not name.
fn conform(data_type: &Type, value: Bson) -> Result<RawBson> {
    Ok(match (data_type, value) {
        (_, Bson::Null | Bson::Undefined) => RawBson::Null,
        (Type::List(item), Bson::Array(items)) => RawBson::Array(
            items.into_iter().map(|each| conform(item, each?)).collect::<Result<_>>()?,
        ),
        (Type::Struct(fields), Bson::Document(document)) => {
            let mut built = RawDocumentBuf::new();
            for field in fields {
                if let Some(found) = document.get(&field.name)? {
                    let found =
                        conform(&field.data_type, found).map_err(|why| field.name_in(why))?;
                    built.append(<&bson::raw::CStr>::try_from(&field.name[..])?, found);
                }
            }
            built.into()
        }
        (Type::Uuid, Bson::Binary(id)) if id.subtype == BinarySubtype::Uuid => value.into(),
        (Type::Uuid, Bson::String(text)) if let Ok(id) = Uuid::parse_str(text) => {
            Binary::from_uuid(id).into()
        }
        (&Type::Decimal { precision, scale }, _) => {
            match convert(Kind::Decimal, false, value)?.value() {
                Value::Bson(Bson::Decimal128(number)) => unscaled(number, precision, scale)
                    .and_then(|coefficient| {
                        Decimal { coefficient, exponent: -i32::from(scale) }.to_bson()
                    })
                    .ok_or_else(|| mismatch(data_type, value))?
                    .into(),
                _ => RawBson::Null,
            }
        }
        (Type::Plain(Kind::Any), _) => value.into(),
        (Type::Plain(Kind::String | Kind::Text), _) if let Some(text) = scalar_text(value) => {
            text.into()
        }
        (&Type::Plain(kind), _) => match convert(kind, false, value)?.value() {
            Value::Null => RawBson::Null,
            Value::Int(number) if kind == Kind::Int => {
                i32::try_from(number).map_err(|_| mismatch(data_type, value))?.into()
            }
            Value::Int(number) => number.into(),
            Value::Str(_) => value.into(),
            Value::Bson(converted) => converted.into(),
        },
        _ => return Err(mismatch(data_type, value)),
    })
}

/// A number of any type, or a string that should be one, as decimal text.
fn number_text(value: Bson<'_>) -> Option<Cow<'_, str>> {
    Some(match value {
        Bson::Int32(number) => number.to_string().into(),
        Bson::Int64(number) => number.to_string().into(),
        Bson::Double(number) => format!("{number:?}").into(),
        Bson::Decimal128(number) => number.to_string().into(),
        Bson::String(text) => text.trim().into(),
        _ => return None,
    })
}

/// The text of a value that is no string and has one usual spelling, from which it can be read back.
pub fn scalar_text(value: Bson) -> Option<String> {
    Some(match value {
        Bson::String(_) => return None,
        Bson::Boolean(flag) => flag.to_string(),
        Bson::ObjectId(id) => id.to_hex(),
        Bson::DateTime(date) => date.try_to_rfc3339_string().ok()?,
        Bson::Binary(id) if id.subtype == BinarySubtype::Uuid => {
            Uuid::from_bytes(id.bytes.try_into().ok()?).to_string()
        }
        Bson::Double(number) if number.fract() == 0.0 && number.abs() < 1e15 => number.to_string(),
        _ => number_text(value)?.replace("inf", "Infinity"),
    })
}

#[cold]
pub fn mismatch(wanted: impl std::fmt::Display, value: Bson) -> Error {
    // A document or an array may be of any size and depth, so only its type is named.
    let shown = match value {
        Bson::Document(_) => "a document".into(),
        Bson::Array(_) => "an array".into(),
        Bson::JavaScriptCodeWithScope(_) => "code".into(),
        _ => bson::Bson::try_from(value).map_or_else(
            |error| error.to_string(),
            |value| value.into_relaxed_extjson().to_string(),
        ),
    };
    let shown: String = shown.chars().take(120).collect();
    Error::Data(format!("{shown} is no {wanted}"))
}

#[inline(always)]
pub fn convert(kind: Kind, truncate: bool, value: Bson<'_>) -> Result<Cell<'_>> {
    Ok(Cell::Plain(match (kind, value) {
        (_, Bson::Null | Bson::Undefined) => Value::Null,
        (Kind::Int | Kind::Long | Kind::Any | Kind::Number, Bson::Int32(number)) => {
            Value::Int(number.into())
        }
        (Kind::Int | Kind::Long | Kind::Any | Kind::Number, Bson::Int64(number)) => {
            Value::Int(number)
        }
        (Kind::Int | Kind::Long, Bson::Double(number)) => {
            Value::Int(number::from_double(number, truncate)?)
        }
        (Kind::String | Kind::Text | Kind::Any, Bson::String(text) | Bson::Symbol(text)) => {
            match kind.encode_str(text) {
                Cow::Borrowed(bytes) => Value::Str(bytes),
                Cow::Owned(bytes) => return Ok(Cell::Owned(kind, bytes)),
            }
        }
        _ => convert_other(kind, truncate, value)?,
    }))
}

fn convert_other(kind: Kind, truncate: bool, value: Bson<'_>) -> Result<Value<'_>> {
    let text = || number_text(value).ok_or_else(|| mismatch(kind.name(), value));
    Ok(match (kind, value) {
        // As an empty cell of a table is.
        (_, Bson::String(text)) if kind.is_number() && text.trim().is_empty() => Value::Null,
        // Whole numbers go by their value, since their text may be rounded.
        (Kind::Int | Kind::Long | Kind::Double, Bson::Decimal128(number))
            if let Some(whole) = Decimal::from_bson(number).and_then(|number| number.scaled(0))
                && let Ok(whole @ (..=-1 | 1..)) = i64::try_from(whole) =>
        {
            if kind == Kind::Double {
                convert_other(kind, truncate, Bson::Int64(whole))?
            } else {
                Value::Int(whole)
            }
        }
        (Kind::Decimal, Bson::Double(number))
            if number.abs() > 1e15
                && let Ok(whole) = number::from_double(number, false) =>
        {
            convert_other(kind, truncate, Bson::Int64(whole))?
        }
        (Kind::Decimal, _)
            if let Some(whole) = value.as_i64().or(value.as_i32().map(i64::from))
                && let Some(number) =
                    (Decimal { coefficient: whole.into(), exponent: 0 }).to_bson() =>
        {
            Value::Bson(number.into())
        }
        (Kind::Int | Kind::Long, _) => Value::Int(number::from_text(&text()?, truncate)?),
        (Kind::Double, Bson::Int32(number)) => Value::Bson(Bson::Double(number.into())),
        (Kind::Double, Bson::Int64(number)) if number as f64 as i128 == number.into() => {
            Value::Bson(Bson::Double(number as f64))
        }
        (Kind::Double, Bson::Int64(number)) => {
            return Err(wrong(number.to_string(), "does not fit a double"));
        }
        _ if kind.holds(value) => Value::Bson(value),
        (Kind::Date, Bson::String(text))
            if let Some(date) = date::parse_unambiguous(text.as_bytes())
                && (truncate || !date.is_finer) =>
        {
            Value::Bson(DateTime::from_millis(date.millis).into())
        }
        (Kind::ObjectId, Bson::String(text)) if let Ok(id) = ObjectId::parse_str(text) => {
            Value::Bson(id.into())
        }
        (Kind::Double, _) => Value::Bson(Bson::Double(number::to_double(&text()?)?)),
        (Kind::Number, _) => match text()? {
            text if let Ok(number) = text.parse() => Value::Int(number),
            text => Value::Bson(
                number::to_decimal(&text).map_err(|_| mismatch(kind.name(), value))?.into(),
            ),
        },
        (Kind::Decimal, _) => Value::Bson(Bson::Decimal128(number::to_decimal(&text()?)?)),
        _ => return Err(mismatch(kind.name(), value)),
    })
}

/// RFC 3339. Digits below a millisecond are cut here, since the crate would round up before 1970.
pub fn parse_date(text: &str) -> Option<DateTime> {
    let text = match text.split_once('.') {
        Some((seconds, rest))
            if let digits @ 4.. = rest.bytes().take_while(u8::is_ascii_digit).count() =>
        {
            Cow::Owned(format!("{seconds}.{}{}", &rest[..3], &rest[digits..]))
        }
        _ => Cow::Borrowed(text),
    };
    DateTime::parse_rfc3339_str(text).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_nested_value_is_converted_throughout_or_refused_by_name() {
        let schema: crate::types::Schema = "v:list<struct<n:int, d:decimal(4,2)>>".parse().unwrap();
        let converted = |items: RawBson| {
            let cell = schema.fields()[0].convert(items.as_raw_bson_ref())?;
            let Value::Bson(value) = cell.value() else { unreachable!() };
            Ok::<_, Error>(bson::Bson::try_from(value)?.into_relaxed_extjson().to_string())
        };
        assert_eq!(
            converted(bson::rawbson!([{ "x": 0, "d": 7, "n": "3" }, null, {}])).unwrap(),
            r#"[{"n":3,"d":{"$numberDecimal":"7.00"}},null,{}]"#
        );
        for (items, why) in [
            (bson::rawbson!([{ "d": 0.125 }]), "field d: 0.125 is no decimal(4,2)"),
            (bson::rawbson!([{ "d": 100 }]), "field d: 100 is no decimal(4,2)"),
            (bson::rawbson!([{ "n": 1_i64 << 31 }]), "field n: 2147483648 is no int"),
            (bson::rawbson!([1]), "1 is no struct<n:int, d:decimal(4,2)>"),
        ] {
            assert_eq!(converted(items).unwrap_err().to_string(), why);
        }
    }

    #[test]
    fn a_whole_number_keeps_its_exact_value() {
        assert!(convert(Kind::Double, false, Bson::Int64(1 << 62)).is_ok());
        assert!(convert(Kind::Double, false, Bson::Int64(1_234_567_890_123_456_800)).is_err());
        let decimal = |text: &str| Bson::Decimal128(text.parse().unwrap());
        assert!(convert(Kind::Double, false, decimal("1234567890123456800")).is_err());
        let exact = convert(Kind::Decimal, false, Bson::Double(2_f64.powi(60))).unwrap();
        assert_eq!(exact.value(), Value::Bson(decimal("1152921504606846976")));
    }

    #[test]
    fn a_time_stays_within_its_millisecond() {
        for (text, millis) in [
            ("1969-12-31T23:59:59.9995Z", -1),
            ("1970-01-01T01:00:00.0019999+01:00", 1),
            ("1970-01-01T00:00:00.5Z", 500),
        ] {
            assert_eq!(parse_date(text), Some(DateTime::from_millis(millis)), "{text}");
        }
    }
}
