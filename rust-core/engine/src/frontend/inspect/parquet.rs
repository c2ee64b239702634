//! What a field of a row of Parquet may have been, before its column gave it another type.

use bson::oid::ObjectId;
use bson::{Binary, Decimal128, RawBson, RawBsonRef as Bson, RawDocument, Uuid};

use super::parsed;
use crate::columnar::OVERFLOW;
use crate::document::{descend, find};
use crate::types::Decimal;
use crate::types::convert::{parse_date, scalar_text};

/// The numeric strings that a column would hold as this number, with up to 18 decimal places.
fn numerals(number: Decimal128) -> impl Iterator<Item = Option<RawBson>> {
    let exact = Decimal::from_bson(number);
    (0..=18).map(move |places| {
        let coefficient = exact?.scaled(places)?;
        Some(Decimal { coefficient, exponent: -places }.to_bson()?.to_string().into())
    })
}

/// Only a `thorough` search tries the strings that a number or a date may have been.
fn others(value: Bson, thorough: bool) -> Vec<Option<RawBson>> {
    let number = |digits: String| {
        let decimal = digits.parse::<Decimal128>().ok();
        let strings = decimal.filter(|_| thorough).into_iter().flat_map(numerals);
        [digits.parse::<f64>().ok().map(Into::into), decimal.map(Into::into)]
            .into_iter()
            .chain(strings)
            .collect()
    };
    match value {
        Bson::String(text) => {
            let json = parsed(format!("{{\"v\":{text}}}").as_bytes());
            vec![
                ObjectId::parse_str(text).ok().map(Into::into),
                parse_date(text).map(Into::into),
                text.parse::<Decimal128>().ok().map(Into::into),
                Uuid::parse_str(text).ok().map(|uuid| Binary::from_uuid(uuid).into()),
                json.and_then(|json| Some(find(&json, "v").ok()??.into())),
            ]
        }
        // A column takes any number whose digits it keeps.
        Bson::Int32(int) => number(int.to_string()),
        Bson::Int64(long) => number(long.to_string()),
        Bson::Double(double) => number(format!("{double:e}")),
        Bson::Decimal128(decimal) => number(decimal.to_string()),
        Bson::DateTime(_) if thorough => vec![scalar_text(value).map(Into::into)],
        _ => Vec::new(),
    }
}

/// The BSON of a row's `_overflow`.
pub fn overflow(row: &RawDocument) -> Option<Vec<u8>> {
    parsed(row.get_str(OVERFLOW).ok()?.as_bytes())
}

/// Nothing for a struct or a list, which keep neither the order of fields nor which were missing.
pub fn originals(
    row: &RawDocument,
    overflow: Option<&[u8]>,
    path: &str,
    thorough: bool,
) -> Option<Vec<RawBson>> {
    // A name may repeat, or have the path's dots, so the key may be in any of these places.
    let column = if path == OVERFLOW { None } else { find(row.as_bytes(), path).ok()? };
    let mut values = vec![column.unwrap_or(Bson::Null)];
    values.extend(descend(Bson::Document(row), path).ok()?.filter(|_| path.contains('.')));
    values.extend(overflow.map_or(Ok(None), |rest| find(rest, path)).ok()?);
    // A column of JSON is a string, and has its fields inside.
    let in_json = path
        .match_indices('.')
        .any(|(at, _)| matches!(find(row.as_bytes(), &path[..at]), Ok(Some(Bson::String(_)))));
    let nested = values.iter().any(|value| matches!(value, Bson::Document(_) | Bson::Array(_)));
    let all = |value| others(value, thorough).into_iter().flatten().chain([value.into()]);
    (!in_json && !nested).then(|| values.into_iter().flat_map(all).collect())
}
