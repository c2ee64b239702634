//! Infers the narrowest types that hold every value of some documents.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use bson::{RawBsonRef, RawDocument};
use serde::{Deserialize, Serialize};

use super::number_range::NumberRange;
use super::{MAX_MILLIS, is_timestamp};
use crate::Result;
use crate::base::error::is_unprintable;
use crate::document::elements::{Element, Elements};
use crate::document::tag;
use crate::types::data_type::MAX_NESTING;
use crate::types::grammar::quote_name;
use crate::types::{Field, Kind, Schema, Type, numeral};

/// A nested document with more names than this is a map.
pub(super) const MOST_NAMES: usize = 200;
pub(super) const MOST_COLUMNS: usize = 1000;

/// The writer holds buffers for each column that is no list or struct.
const MOST_LEAVES: usize = 2000;

// The families of values that a path may have.
const NUMBER: u16 = 1;
/// A string that is a number, and would lose nothing as one.
const NUMERAL: u16 = 1 << 1;
const DATE: u16 = 1 << 2;
/// A date outside the years 0 to 9999, which has no text.
const FAR_DATE: u16 = 1 << 3;
/// A string that is a date, and would lose nothing as one.
const DATE_STRING: u16 = 1 << 4;
const STRING: u16 = 1 << 5;
const BOOLEAN: u16 = 1 << 6;
const OBJECT_ID: u16 = 1 << 7;
const UUID: u16 = 1 << 8;
const BYTES: u16 = 1 << 9;
const LIST: u16 = 1 << 10;
const STRUCT: u16 = 1 << 11;
const OTHER: u16 = 1 << 12;

const STRINGS: u16 = NUMERAL | DATE_STRING | STRING;
const HAVE_TEXT: u16 = STRINGS | NUMBER | DATE | BOOLEAN | OBJECT_ID | UUID;

/// The milliseconds of the years 0 to 9999.
const FOUR_DIGIT_YEARS: std::ops::Range<i64> = -62_167_219_200_000..253_402_300_800_000;

/// What the documents have at one path.
#[derive(Default, Clone, Serialize, Deserialize)]
pub struct Inference {
    count: u64,
    nulls: u64,
    /// The sum of the places that it had in its documents.
    places: u64,
    families: u16,
    numbers: NumberRange,
    /// The type that the job's plan gives.
    planned: Option<Type>,
    item: Option<Box<Inference>>,
    fields: BTreeMap<String, Inference>,
    /// It has had more names than are kept.
    has_more_names: bool,
}

impl Inference {
    pub fn add(&mut self, document: &RawDocument) -> Result<()> {
        self.count += 1;
        self.add_fields(document, 0)
    }

    /// How many documents it has seen.
    pub fn count(&self) -> u64 {
        self.count
    }

    /// The field of this name, unless there are too many. A map forgets its fields, to bound its size.
    fn field(&mut self, name: &str, depth: usize) -> Option<&mut Self> {
        if !self.has_more_names && !self.fields.contains_key(name) {
            if self.fields.len() < if depth == 0 { 20 * MOST_COLUMNS } else { MOST_NAMES } {
                self.fields.insert(name.into(), Self::default());
            } else {
                self.note_more_names(depth);
            }
        }
        self.fields.get_mut(name)
    }

    fn note_more_names(&mut self, depth: usize) {
        self.has_more_names = true;
        self.fields.retain(|_, _| depth == 0);
    }

    fn add_fields(&mut self, document: &RawDocument, depth: usize) -> Result<()> {
        for (place, element) in (0..).zip(Elements::of(document)) {
            let element = element?;
            let Ok(name) = str::from_utf8(element.name) else { continue };
            if let Some(field) = self.field(name, depth) {
                field.places += place;
                field.add_value(&element, depth)?;
            }
        }
        Ok(())
    }

    fn add_value(&mut self, element: &Element, depth: usize) -> Result<()> {
        self.count += 1;
        self.families |= match (element.kind, element.body) {
            (tag::NULL, _) => {
                self.nulls += 1;
                0
            }
            (tag::DOUBLE | tag::INT | tag::LONG | tag::DECIMAL, _) => {
                self.numbers.add(element.value()?);
                NUMBER
            }
            (tag::STRING, [_, _, _, _, text @ .., 0]) if self.families & STRING == 0 => {
                self.add_string(text)
            }
            (tag::STRING, _) => STRING,
            (tag::DOCUMENT, body) if depth < MAX_NESTING => {
                self.add_fields(RawDocument::from_bytes(body)?, depth + 1)?;
                STRUCT
            }
            (tag::ARRAY, body) if depth < MAX_NESTING => {
                let item = self.item.get_or_insert_default();
                Elements::of(RawDocument::from_bytes(body)?)
                    .try_for_each(|each| item.add_value(&each?, depth + 1))?;
                LIST
            }
            (tag::BINARY, [_, _, _, _, 0, ..]) => BYTES,
            (tag::BINARY, [16, 0, 0, 0, 4, ..]) => UUID,
            (tag::OBJECT_ID, _) => OBJECT_ID,
            (tag::BOOLEAN, _) => BOOLEAN,
            (tag::DATE, _) if FOUR_DIGIT_YEARS.contains(&element.long()) => DATE,
            (tag::DATE, _) if element.long().unsigned_abs() <= MAX_MILLIS => FAR_DATE,
            _ => OTHER,
        };
        Ok(())
    }

    fn add_string(&mut self, text: &[u8]) -> u16 {
        match (numeral::value(text), str::from_utf8(text)) {
            (Some(_), Ok(text)) => {
                self.numbers.add(RawBsonRef::String(text));
                NUMERAL
            }
            _ if is_timestamp(text) => DATE_STRING,
            _ => STRING,
        }
    }

    pub fn merge(&mut self, other: Self) {
        self.merge_at(other, 0);
    }

    fn merge_at(&mut self, other: Self, depth: usize) {
        self.count += other.count;
        self.nulls += other.nulls;
        self.places += other.places;
        self.families |= other.families;
        self.numbers.merge(other.numbers);
        if let Some(item) = other.item {
            self.item.get_or_insert_default().merge_at(*item, depth + 1);
        }
        for (name, field) in other.fields {
            if let Some(own) = self.field(&name, depth) {
                own.merge_at(field, depth + 1);
            }
        }
        if other.has_more_names {
            self.note_more_names(depth);
        }
    }

    /// Gives the field at a path the type that the plan has for it. If it has not been seen, it is
    /// added at this place, or else left out.
    pub fn plan(&mut self, path: &[&str], planned: &Type, place: Option<u64>) {
        let [name, below @ ..] = path else {
            self.planned = Some(planned.clone());
            return;
        };
        if let Some(places) = place {
            let families = if below.is_empty() { 0 } else { STRUCT };
            self.fields.entry((*name).into()).or_insert(Self {
                places,
                families,
                ..Self::default()
            });
        }
        self.fields.get_mut(*name).into_iter().for_each(|field| field.plan(below, planned, place));
    }

    /// `leaves` is how many more leaf columns may be made.
    fn data_type(&self, leaves: &mut usize) -> Type {
        let only = |families: u16| self.families & !families == 0;
        let plain = match (&self.planned, self.families) {
            (Some(Type::Plain(Kind::Number)), 0) => Type::Plain(Kind::Double),
            (Some(planned @ Type::Plain(Kind::Bson | Kind::Decimal)), 0) => planned.clone(),
            (Some(Type::Plain(Kind::Text)), _) => Type::Plain(Kind::String),
            (Some(planned), _)
                if !matches!(
                    planned,
                    Type::Plain(Kind::Any | Kind::Number | Kind::Bson | Kind::Decimal)
                ) =>
            {
                planned.clone()
            }
            (_, 0) => Type::Null,
            (_, LIST) if let Some(item) = &self.item => {
                return Type::List(Box::new(item.data_type(leaves)));
            }
            (_, STRUCT) if (1..=*leaves).contains(&self.fields.len()) => {
                return Type::Struct(self.frequent_fields(leaves));
            }
            _ if only(STRINGS) => Type::Plain(Kind::String),
            // A sum that includes a double is a double.
            _ if only(NUMBER | NUMERAL) => {
                self.numbers.data_type(self.planned == Some(Type::Plain(Kind::Number)))
            }
            _ if only(DATE | FAR_DATE | DATE_STRING) => Type::Plain(Kind::Date),
            (_, BOOLEAN) => Type::Plain(Kind::Boolean),
            (_, OBJECT_ID) => Type::Plain(Kind::ObjectId),
            (_, UUID) => Type::Uuid,
            (_, BYTES) => Type::Plain(Kind::Bytes),
            _ if only(HAVE_TEXT) => Type::Plain(Kind::String),
            _ => Type::Plain(Kind::Any),
        };
        *leaves = leaves.saturating_sub(1);
        plain
    }

    /// The most frequent fields, in about the order that the documents have them. Of names that differ
    /// only in case, the rarer come last, since the writer renames the later ones.
    fn frequent_fields(&self, leaves: &mut usize) -> Vec<Field> {
        let mut fields: Vec<_> = self.fields.iter().collect();
        fields.sort_by_key(|(_, seen)| Reverse(seen.count));
        let mut taken = HashSet::new();
        let column = |(name, seen): (&String, &Inference)| {
            let place = (seen.places + seen.count / 2) / seen.count.max(1);
            (
                (!taken.insert(name.to_lowercase()), place),
                Field::typed(name, seen.data_type(leaves)),
            )
        };
        let mut columns: Vec<_> = fields.into_iter().take(MOST_COLUMNS).map(column).collect();
        columns.sort_by_key(|&(place, _)| place);
        columns.into_iter().map(|(_, field)| field).collect()
    }

    pub fn schema(&self) -> Schema {
        Schema::of(self.frequent_fields(&mut { MOST_LEAVES }))
    }

    /// The same columns, but as `json` wherever the values differ in more than their type of number,
    /// and for an `_id` whose documents differ in their fields.
    pub fn schema_keeping_types(&self) -> Schema {
        let mut marked = self.clone();
        marked.mark_mixed();
        if let Some(id) = marked.fields.get_mut("_id").filter(|id| !id.has_one_shape()) {
            id.families |= OTHER;
        }
        marked.schema()
    }

    /// Whether columns give each value back as it was: every document has the same fields, in one order.
    fn has_one_shape(&self) -> bool {
        let documents = self.count - self.nulls;
        let mut places: Vec<_> = self.fields.values().map(|field| field.places).collect();
        places.sort_unstable();
        self.families & OTHER == 0
            && (0..).zip(places).all(|(place, sum)| sum == place * documents)
            && self.fields.values().all(|field| field.count == documents && field.has_one_shape())
            && self.item.as_ref().is_none_or(|item| item.has_one_shape())
    }

    fn mark_mixed(&mut self) {
        let groups = [STRINGS, NUMBER, DATE | FAR_DATE, BOOLEAN, OBJECT_ID, UUID];
        if groups.iter().filter(|&&group| self.families & group != 0).count() > 1 {
            self.families |= OTHER;
        }
        self.fields.values_mut().chain(self.item.as_deref_mut()).for_each(Self::mark_mixed);
    }

    /// Whether the documents have more top-level fields than the schema.
    pub fn has_extra_fields(&self) -> bool {
        self.fields.len() > MOST_COLUMNS
    }

    /// The path of every field, at any depth.
    pub fn paths(&self) -> Vec<String> {
        let inner = |(name, field): (&String, &Self)| {
            let below = field.paths().into_iter().map(|path| format!("{name}.{path}"));
            below.chain([name.clone()]).collect::<Vec<_>>()
        };
        let items = self.item.iter().flat_map(|item| item.paths()).map(|path| format!("0.{path}"));
        self.fields.iter().flat_map(inner).chain(items).collect()
    }

    /// The schema flattened for a record class: plain types, and a dotted path for each nested field.
    pub fn record_fields(&self) -> Vec<String> {
        let mut flat = Vec::new();
        self.flatten(self.schema().fields(), "", self.count, &mut flat);
        flat
    }

    fn flatten(&self, fields: &[Field], above: &str, documents: u64, flat: &mut Vec<String>) {
        for Field { name, data_type, kind, .. } in fields.iter().filter(|it| !it.name.is_empty()) {
            let (seen, path) = (&self.fields[name], format!("{above}{name}"));
            if name.contains('.') && !above.is_empty() {
                log::warn!("{path:?} is left out: in a record's schema, a dot makes a path");
                continue;
            }
            let kind = match data_type {
                Type::Struct(inner) => {
                    seen.flatten(inner, &format!("{path}."), documents, flat);
                    continue;
                }
                _ if seen.families == STRUCT => Kind::Bson,
                Type::Uuid => Kind::Bytes,
                Type::Plain(Kind::String) | Type::Null => Kind::Text,
                _ => *kind,
            };
            let optional = if seen.count - seen.nulls < documents { "?" } else { "" };
            let is_bare = !path.contains([',', ':', '"'])
                && !path.contains(is_unprintable)
                && path.trim() == path;
            let path = if is_bare { path } else { quote_name(&path) };
            flat.push(format!("{path}:{}{optional}", kind.name()));
        }
    }
}
