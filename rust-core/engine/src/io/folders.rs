//! The columns that Hive's partition folders give, as in `lake/country=DE/day=2026-03-01/part-0`.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use bson::oid::ObjectId;
use bson::{DateTime, RawBson, RawBsonRef as Bson};
use percent_encoding::percent_decode_str;
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::document::order::{self, Collation};
use crate::query::Filter;
use crate::types::convert::{mismatch, scalar_text};
use crate::types::{Field, Kind, Schema, Type, Value, date, numeral};

/// Hive's name for the folder of null and of the empty string.
const DEFAULT_PARTITION: &str = "__HIVE_DEFAULT_PARTITION__";

/// Escapes the characters that Hive does.
fn escaped(text: &str) -> String {
    let is_special = |sign: char| sign.is_ascii_control() || "\"#%'*/:=?\\{[]^".contains(sign);
    let escape = |sign| if is_special(sign) { format!("%{:02X}", sign as u8) } else { sign.into() };
    text.chars().map(escape).collect()
}

/// The name of the folder in which a column has this text.
pub(crate) fn folder_name(column: &str, text: &str) -> String {
    let text = if text.is_empty() { DEFAULT_PARTITION.into() } else { escaped(text) };
    format!("{}={text}", escaped(column))
}

/// A value as its folder shows it.
pub(crate) fn text_of(value: Bson) -> Result<String> {
    match value {
        Bson::Null => Ok(String::new()),
        Bson::String(text) => Ok(text.into()),
        _ => match scalar_text(value) {
            Some(text) => Ok(text.strip_suffix("T00:00:00Z").map(String::from).unwrap_or(text)),
            None => Err(mismatch("value that a folder's name can hold", value)),
        },
    }
}

/// A column's name, and its text unless it is null.
pub type FolderColumn<'a> = (Cow<'a, str>, Option<Cow<'a, str>>);

pub fn column_of(folder: &str) -> Option<FolderColumn<'_>> {
    let (name, text) = folder.split_once('=').filter(|(name, _)| !name.is_empty())?;
    let unescaped = |text| percent_decode_str(text).decode_utf8().unwrap_or(Cow::Borrowed(text));
    let name = Some(unescaped(name)).filter(|name| !name.contains('\0'))?;
    Some((name, (text != DEFAULT_PARTITION).then(|| unescaped(text))))
}

/// The columns of the partition folders that lie directly above a file, the outermost first.
pub fn columns_of(path: &str) -> Vec<FolderColumn<'_>> {
    let mut columns: Vec<_> = path.rsplit('/').skip(1).map_while(column_of).collect();
    columns.reverse();
    columns
}

/// The text as a value of this type, if it spells one.
fn parsed(text: &str, field: &Field) -> Result<RawBson> {
    if let (Kind::Boolean, Ok(flag)) = (field.kind, text.parse::<bool>()) {
        return Ok(flag.into());
    }
    let cell = field.convert(Bson::String(text))?;
    Ok(match field.accept(cell.value())? {
        Value::Str(_) => text.into(),
        value => value.to_bson(field.kind).into(),
    })
}

/// Every value that a folder's text may stand for. `None` is a missing field.
fn readings(text: Option<&str>) -> Vec<Option<RawBson>> {
    let Some(text) = text else { return vec![None, Some(RawBson::Null), Some("".into())] };
    let kinds = [Kind::Int, Kind::Long, Kind::Double, Kind::Decimal, Kind::Boolean];
    let typed = kinds.into_iter().filter_map(|kind| parsed(text, &Field::new("", kind)).ok());
    let others = [
        date::parse_unambiguous(text.as_bytes()).map(|it| DateTime::from_millis(it.millis).into()),
        ObjectId::parse_str(text).ok().map(RawBson::from),
        bson::Uuid::parse_str(text).ok().map(|id| bson::Binary::from_uuid(id).into()),
        Some(text.into()),
    ];
    typed.chain(others.into_iter().flatten()).map(Some).collect()
}

/// Whether the filter fails for every record with these columns, whatever their types.
pub(crate) fn excludes(filter: &Filter, columns: &[FolderColumn]) -> bool {
    let answer = filter.evaluate(|_, condition| {
        let Some((_, text)) = columns.iter().rfind(|(name, _)| *name == condition.path) else {
            return Ok(None);
        };
        let readings = readings(text.as_deref());
        let mut answers = readings
            .iter()
            .map(|it| condition.matches_value(it.as_ref().map(RawBson::as_raw_bson_ref)).ok());
        let first = answers.next().flatten();
        Ok(first.filter(|_| answers.all(|answer| answer == first)))
    });
    answer == Ok(Some(false))
}

/// The one type that each folder column has in a job. A column that is not listed is text.
#[derive(Default, Clone, Serialize, Deserialize)]
pub struct FolderTypes(BTreeMap<String, Type>);

impl FolderTypes {
    /// For a reader that has no filter and no declared types.
    pub fn of<'a>(paths: impl Iterator<Item = &'a str>) -> Self {
        Self::infer(paths, &Schema::default(), None)
    }

    /// A column has its declared type; or else that of the values that the filter compares it with, if each
    /// of its folders spells another such value; or else it is an integer, if all are written as integers are.
    pub(crate) fn infer<'a>(
        paths: impl Iterator<Item = &'a str>,
        declared: &Schema,
        filter: Option<&Filter>,
    ) -> Self {
        let mut texts = BTreeMap::<_, BTreeSet<_>>::new();
        for (name, text) in paths.flat_map(columns_of) {
            texts.entry(name.into_owned()).or_default().extend(text);
        }
        let type_of = |name: &str, texts: &BTreeSet<Cow<str>>| {
            let mut operands = filter.into_iter().flat_map(|filter| filter.operands(name));
            let is_integer =
                |text: &Cow<str>| matches!(numeral::value(text.as_bytes()), Some(Value::Int(_)));
            let kinds: &[Kind] = match operands.find(|operand| *operand != Bson::Null) {
                Some(Bson::Int32(_) | Bson::Int64(_) | Bson::Decimal128(_)) => {
                    &[Kind::Int, Kind::Long, Kind::Decimal]
                }
                Some(Bson::Double(_)) => &[Kind::Int, Kind::Long, Kind::Double],
                Some(Bson::DateTime(_)) => &[Kind::Date],
                Some(Bson::Boolean(_)) => &[Kind::Boolean],
                Some(Bson::ObjectId(_)) => &[Kind::ObjectId],
                None if !texts.is_empty() && texts.iter().all(is_integer) => {
                    &[Kind::Int, Kind::Long]
                }
                _ => &[],
            };
            // Two folders such as 01234 and 1234 must not become one value.
            let fits = |kind: &&Kind| {
                let key = |text: &Cow<str>| {
                    let (value, mut key) =
                        (parsed(text, &Field::new("", **kind)).ok()?, Vec::new());
                    order::write(value.as_raw_bson_ref(), Collation::Simple, &mut key);
                    Some(key)
                };
                texts
                    .iter()
                    .map(key)
                    .collect::<Option<BTreeSet<_>>>()
                    .is_some_and(|keys| keys.len() == texts.len())
            };
            Type::Plain(kinds.iter().find(fits).copied().unwrap_or(Kind::Text))
        };
        let typed = |(name, texts): (String, _)| {
            let data_type = declared.field(&name).map(|field| field.data_type.clone());
            let data_type = data_type.unwrap_or_else(|| type_of(&name, &texts));
            (name, data_type)
        };
        Self(texts.into_iter().map(typed).collect())
    }

    /// Whether each of these columns has the same type in `other`.
    pub(crate) fn agree_with(&self, other: &Self) -> bool {
        self.0.iter().all(|(name, own)| other.0.get(name) == Some(own))
    }

    pub(crate) fn type_of(&self, column: &str) -> Type {
        self.0.get(column).cloned().unwrap_or(Type::Plain(Kind::Text))
    }

    /// The name and the value of each column above a file. Of two with one name, the inner one counts.
    pub(crate) fn values(&self, path: &str) -> Result<Vec<(String, RawBson)>> {
        let mut values: Vec<(String, _)> = Vec::new();
        for (name, text) in columns_of(path) {
            let field = Field::typed(&name, self.type_of(&name));
            let value = text.map_or(Ok(RawBson::Null), |text| parsed(&text, &field));
            values.retain(|(known, _)| *known != name);
            let value = value.map_err(|why| why.at(format_args!("folder column {name}")))?;
            values.push((name.into(), value));
        }
        Ok(values)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_escaped_as_in_hive_and_read_back() {
        let text = "a/b=c: 100% [ü]\n";
        assert_eq!(folder_name("k:", text), "k%3A=a%2Fb%3Dc%3A 100%25 %5Bü%5D%0A");
        let path = format!("x=1/lake/{}/{}/part-0", folder_name("k:", text), folder_name("e", ""));
        assert_eq!(columns_of(&path), [("k:".into(), Some(text.into())), ("e".into(), None)]);
    }

    #[test]
    fn a_folder_is_excluded_only_if_no_reading_matches() {
        let is_excluded =
            |filter: &str| excludes(&filter.parse().unwrap(), &columns_of("t/m=03/d=2026-03-01/f"));
        for kept in [r#"{"m": 3}"#, r#"{"m": "03"}"#, r#"{"m": {"$ne": 3}}"#, r#"{"x": 1}"#] {
            assert!(!is_excluded(kept), "{kept}");
        }
        assert!(is_excluded(r#"{"x": 1, "m": {"$in": [4, "3"]}}"#));
        assert!(is_excluded(r#"{"d": {"$lt": {"$date": "2026-03-01T00:00:00Z"}}}"#));
        assert!(!is_excluded(r#"{"$or": [{"x": 1}, {"m": 4}]}"#));
    }
}
