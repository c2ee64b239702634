//! A column's values for one batch of rows, taken straight from BSON.
//!
//! Arrow's own builders cannot take a row back, which a bad record needs.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use arrow_array::{
    ArrayRef, BinaryArray, BooleanArray, Decimal128Array, Float64Array, Int32Array, Int64Array,
    ListArray, StringArray, StructArray, TimestampMillisecondArray,
};
use arrow_buffer::{NullBuffer, OffsetBuffer};
use arrow_schema::{ArrowError, Field};
use bson::{RawBsonRef as Bson, RawDocument};

use super::{MAX_MILLIS, MAX_SCALE, is_timestamp};
use crate::base::error::quoted;
use crate::base::fast;
use crate::document::build::build_document;
use crate::document::elements::{Element, Elements};
use crate::document::json::{self, Form};
use crate::document::{self, tag};
use crate::types::Type::Plain;
use crate::types::convert::{convert, mismatch, scalar_text, unscaled};
use crate::types::data_type::MAX_PRECISION;
use crate::types::{self, Cell, Kind, Type, Value, numeral};
use crate::{Error, Result};

/// What a column could not take of a value.
pub enum Rest {
    Nothing,
    All,
    /// A document of these of its fields.
    Fields(Vec<u8>),
}

pub struct ColumnBuilder {
    data_type: Type,
    valid: Vec<bool>,
    /// A document has had this field with null as its value.
    has_had_null: bool,
    /// The values of a boolean, an integer or a date, or the bits of a double.
    numbers: Vec<i64>,
    decimals: Vec<i128>,
    /// Zero, and then where each row's bytes or items end.
    ends: Vec<i32>,
    bytes: Vec<u8>,
    /// A list's items, or a struct's fields.
    inner: Vec<ColumnBuilder>,
    /// How many values a row of it has, not counting the items of lists.
    cells: usize,
    /// The names of a struct's fields in the file.
    names: Vec<String>,
    places: HashMap<Vec<u8>, usize, foldhash::fast::RandomState>,
}

/// The rows of a column that is no list or struct. It uses those buffers that its type needs.
pub struct Buffers<'a> {
    pub valid: &'a [bool],
    pub numbers: &'a [i64],
    pub decimals: &'a [i128],
    pub ends: &'a [i32],
    pub bytes: &'a [u8],
}

/// The rules for one row, and what has become of it so far.
pub struct RowState<'a> {
    /// How many more values its lists may have.
    pub room: usize,
    /// The user has given the columns. Other fields are then left out, a dotted name is a path, and a
    /// string converts as it does in any schema. An inferred column takes no string such as `007`.
    pub is_declared: bool,
    /// A top-level field without a column is no misfit.
    pub allows_extra_fields: bool,
    /// For a partitioned table: the top-level fields that its folders hold. A null needs no column there.
    pub in_folders: Option<&'a [String]>,
    /// Why the first value that fits no column does not.
    pub misfit: Option<Error>,
}

impl RowState<'_> {
    fn needs_no_column(&self, element: &Element, is_root: bool) -> bool {
        self.in_folders.is_some_and(|names| {
            element.kind == tag::NULL
                || (is_root && names.iter().any(|name| name.as_bytes() == element.name))
        })
    }

    #[cold]
    fn note(&mut self, why: impl FnOnce() -> Error) -> Rest {
        self.misfit.get_or_insert_with(why);
        Rest::All
    }
}

/// Spark and Hive cannot tell names apart by their letter case, so a later one gets a number.
pub fn distinct_names<'a>(names: impl Iterator<Item = &'a str> + Clone) -> Vec<String> {
    let own: HashSet<_> = names.clone().map(str::to_lowercase).collect();
    let mut taken = HashSet::from([String::new()]);
    let distinct = |name: &str| {
        let (mut shown, mut number) = (name.to_owned(), 1);
        while (number > 1 && own.contains(&shown.to_lowercase()))
            || !taken.insert(shown.to_lowercase())
        {
            number += 1;
            shown = format!("{name}_{number}");
        }
        shown
    };
    names.map(distinct).collect()
}

/// The value as a number or a date of this kind, if nothing is lost. A blank string may become null.
fn converted(kind: Kind, element: &Element, is_declared: bool) -> Option<Value<'static>> {
    let value = element.value().ok()?;
    let loses_nothing = |text: &str| match kind {
        Kind::Date => is_timestamp(text.as_bytes()),
        _ => numeral::value(text.as_bytes()).is_some(),
    };
    if !is_declared && value.as_str().is_some_and(|text| !loses_nothing(text)) {
        return None;
    }
    match convert(kind, false, value).ok()?.into_owned(kind) {
        Cell::Plain(value) if value.is_null() || kind.check(value).is_ok() => Some(value),
        _ => None,
    }
}

#[inline(always)]
fn same_number(kind: Kind, element: &Element) -> Option<i64> {
    match (kind, element.kind, element.body) {
        (Kind::Int | Kind::Long, tag::INT, &[a, b, c, d]) => {
            Some(i32::from_le_bytes([a, b, c, d]).into())
        }
        (Kind::Long, tag::LONG, _) | (Kind::Double, tag::DOUBLE, _) => Some(element.long()),
        (Kind::Date, tag::DATE, _) => {
            Some(element.long()).filter(|it| it.unsigned_abs() <= MAX_MILLIS)
        }
        (Kind::Boolean, tag::BOOLEAN, &[flag]) => Some(flag.into()),
        _ => None,
    }
}

impl ColumnBuilder {
    /// Arrow has one type of string, and holds values of no fixed type as JSON.
    pub fn new(data_type: &Type) -> Self {
        let data_type = match data_type {
            Plain(Kind::Text) => Plain(Kind::String),
            Plain(Kind::Bson | Kind::Number) => Plain(Kind::Any),
            Plain(Kind::Decimal) => Type::Decimal { precision: MAX_PRECISION, scale: MAX_SCALE },
            other => other.clone(),
        };
        let (inner, names): (_, &[_]) = match &data_type {
            Type::List(item) => (vec![Self::new(item)], &[]),
            Type::Struct(fields) => {
                (fields.iter().map(|field| Self::new(&field.data_type)).collect(), fields)
            }
            _ => (Vec::new(), &[]),
        };
        Self {
            cells: if names.is_empty() {
                1
            } else {
                1 + inner.iter().map(|field: &Self| field.cells).sum::<usize>()
            },
            valid: Vec::new(),
            has_had_null: false,
            numbers: Vec::new(),
            decimals: Vec::new(),
            ends: vec![0],
            bytes: Vec::new(),
            inner,
            names: distinct_names(names.iter().map(|field| &field.name[..])),
            places: names.iter().map(|field| field.name.clone().into_bytes()).zip(0..).collect(),
            data_type,
        }
    }

    /// The fields of a struct. One is optional if it has had null as its value; any other's nulls stand
    /// for a missing field.
    pub fn written_fields(&self) -> Vec<types::Field> {
        let Type::Struct(fields) = &self.data_type else { return Vec::new() };
        let written = |(field, column): (&types::Field, &Self)| types::Field {
            optional: column.has_had_null,
            ..types::Field::typed(&field.name, column.written_type())
        };
        fields.iter().zip(&self.inner).map(written).collect()
    }

    fn written_type(&self) -> Type {
        match &self.data_type {
            Type::Struct(_) => Type::Struct(self.written_fields()),
            Type::List(_) => Type::List(self.inner[0].written_type().into()),
            other => other.clone(),
        }
    }

    pub fn len(&self) -> usize {
        self.valid.len()
    }

    pub fn push_null(&mut self) {
        self.valid.push(false);
        match self.data_type {
            Plain(Kind::Boolean | Kind::Int | Kind::Long | Kind::Double | Kind::Date) => {
                self.numbers.push(0)
            }
            Type::Decimal { .. } => self.decimals.push(0),
            Type::Struct(_) => self.inner.iter_mut().for_each(Self::push_null),
            _ => self.ends.push(self.ends[self.ends.len() - 1]),
        }
    }

    /// Adds a row of the bytes that `write` appends, unless it fails.
    #[inline(always)]
    pub fn push_bytes(&mut self, write: impl FnOnce(&mut Vec<u8>) -> Result<()>) -> Result<()> {
        let start = self.bytes.len();
        write(&mut self.bytes).inspect_err(|_| self.bytes.truncate(start))?;
        self.ends.push(self.bytes.len() as i32);
        self.valid.push(true);
        Ok(())
    }

    /// Adds a row if the value fits.
    #[inline(always)]
    fn push_plain(&mut self, element: &Element) -> Option<()> {
        let copy = |column: &mut Self, bytes: &[u8]| {
            fast::append(&mut column.bytes, bytes);
            column.ends.push(column.bytes.len() as i32);
        };
        match (&self.data_type, element.kind, element.body) {
            (Plain(Kind::String), tag::STRING, [_, _, _, _, text @ .., 0])
                if !fast::any(text, |window| !fast::at_most(window, 0x7f))
                    || str::from_utf8(text).is_ok() =>
            {
                copy(self, text);
            }
            (Plain(Kind::ObjectId), tag::OBJECT_ID, id) => {
                let mut text = [0; 24];
                hex::encode_to_slice(id, &mut text).ok()?;
                copy(self, &text);
            }
            (Plain(Kind::Bytes), tag::BINARY, [_, _, _, _, 0, bytes @ ..]) => copy(self, bytes),
            (Type::Uuid, tag::BINARY, [_, _, _, _, 4, bytes @ ..]) => {
                copy(self, bson::Uuid::from_bytes(bytes.try_into().ok()?).to_string().as_bytes());
            }
            (Plain(Kind::Any), ..) => {
                return self
                    .push_bytes(|out| json::write_element(element, Form::Canonical, out))
                    .ok();
            }
            (&Type::Decimal { precision, scale }, tag::DECIMAL, bytes) => {
                let number = bson::Decimal128::from_bytes(bytes.try_into().ok()?);
                self.decimals.push(unscaled(number, precision, scale)?);
            }
            (other, ..) => self.numbers.push(same_number(other.kind(), element)?),
        }
        self.valid.push(true);
        Some(())
    }

    fn push_text(&mut self, text: &str) -> Option<()> {
        let write = |out: &mut Vec<u8>| {
            out.extend_from_slice(text.as_bytes());
            Ok(())
        };
        self.push_bytes(write).ok()
    }

    /// Adds a row if the value converts to the column's type without loss.
    fn push_converted(&mut self, element: &Element, is_declared: bool) -> Option<()> {
        let kind = self.data_type.kind();
        match self.data_type {
            Plain(Kind::String) => {
                return self.push_text(&element.with_value(|value| Ok(scalar_text(value))).ok()??);
            }
            Plain(Kind::ObjectId) | Type::Uuid if is_declared && element.kind == tag::STRING => {
                let id = types::Field::typed("", self.data_type.clone());
                let id = id.convert(element.value().ok()?).ok()?;
                let Value::Bson(id) = id.value() else { return None };
                return self.push_text(&scalar_text(id)?);
            }
            Plain(Kind::Int | Kind::Long | Kind::Double | Kind::Date) | Type::Decimal { .. } => {}
            _ => return None,
        }
        match (converted(kind, element, is_declared)?, &self.data_type) {
            (Value::Null, _) => {
                self.has_had_null = true;
                self.push_null();
                return Some(());
            }
            (Value::Bson(Bson::Decimal128(number)), &Type::Decimal { precision, scale }) => {
                self.decimals.push(unscaled(number, precision, scale)?);
            }
            _ if element.kind == tag::DATE => return None,
            (value, _) => self.numbers.push(value.to_long()?),
        }
        self.valid.push(true);
        Some(())
    }

    /// Adds a row and returns true if the value fits, or converts without loss.
    #[inline(always)]
    pub fn push_scalar(&mut self, element: &Element, is_declared: bool) -> bool {
        self.push_plain(element).is_some() || self.push_converted(element, is_declared).is_some()
    }

    /// Why the value does not fit.
    #[cold]
    pub fn misfit(&self, element: &Element) -> Error {
        let why = |value: Bson| Ok(mismatch(&self.data_type, value));
        element.with_value(why).unwrap_or_else(|damage| damage)
    }

    pub fn buffers(&self) -> Buffers<'_> {
        let Self { valid, numbers, decimals, ends, bytes, .. } = self;
        Buffers { valid, numbers, decimals, ends, bytes }
    }

    #[inline(always)]
    fn push(&mut self, element: &Element, state: &mut RowState) -> Result<Rest> {
        match (&self.data_type, element.kind) {
            (_, tag::NULL) => {
                self.has_had_null = true;
                self.push_null();
            }
            (Type::Struct(_), tag::DOCUMENT) => {
                return self.push_fields(RawDocument::from_bytes(element.body)?, false, state);
            }
            (Type::List(_), tag::ARRAY) => {
                return self.push_items(RawDocument::from_bytes(element.body)?, state);
            }
            _ => {
                if !self.push_scalar(element, state.is_declared) {
                    self.push_null();
                    return Ok(state.note(|| self.misfit(element)));
                }
            }
        }
        Ok(Rest::Nothing)
    }

    fn push_items(&mut self, array: &RawDocument, state: &mut RowState) -> Result<Rest> {
        let mut whole = true;
        for item in Elements::of(array) {
            let Some(left) = state.room.checked_sub(self.inner[0].cells) else {
                self.truncate(self.len());
                self.push_null();
                return Ok(state.note(|| {
                    Error::Data("the array has too many values; declare it as json".into())
                }));
            };
            state.room = left;
            whole &= matches!(self.inner[0].push(&item?, state)?, Rest::Nothing);
        }
        self.ends.push(self.inner[0].len() as i32);
        self.valid.push(true);
        Ok(if whole { Rest::Nothing } else { Rest::All })
    }

    /// Adds a value to a struct's field, and appends what does not fit to `rest`.
    #[inline(always)]
    fn push_field(
        column: &mut Self,
        element: &Element,
        rest: &mut Vec<u8>,
        state: &mut RowState,
    ) -> Result<()> {
        let had_misfit = state.misfit.is_some();
        match column.push(element, state)? {
            Rest::Nothing => return Ok(()),
            Rest::All => rest.extend_from_slice(element.bytes()),
            Rest::Fields(inner) => {
                rest.extend([&[tag::DOCUMENT], element.name, &[0], &inner].concat())
            }
        }
        if !had_misfit {
            let name = String::from_utf8_lossy(element.name);
            state.misfit = state.misfit.take().map(|why| why.at(format_args!("field {name}")));
        }
        Ok(())
    }

    /// Adds a row to a struct, which `is_root` if it has the file's columns.
    pub fn push_fields(
        &mut self,
        document: &RawDocument,
        is_root: bool,
        state: &mut RowState,
    ) -> Result<Rest> {
        let Type::Struct(fields) = &self.data_type else { return Ok(Rest::All) };
        let (row, mut next, mut filled, mut rest) = (self.valid.len(), 0, 0, Vec::new());
        for element in Elements::of(document) {
            let element = element?;
            // Most documents have their fields in one order.
            let place = match fields.get(next) {
                Some(field) if field.name.as_bytes() == element.name => Some(next),
                _ => self.places.get(element.name).copied(),
            };
            let problem = match place {
                Some(place) if self.inner[place].len() == row => {
                    (next, filled) = (place + 1, filled + 1);
                    Self::push_field(&mut self.inner[place], &element, &mut rest, state)?;
                    continue;
                }
                Some(_) => Some("comes twice"),
                None if state.is_declared || state.needs_no_column(&element, is_root) => continue,
                None => (!(is_root && state.allows_extra_fields)).then_some("has no column"),
            };
            rest.extend_from_slice(element.bytes());
            if let Some(problem) = problem {
                state.note(|| Error::Data(format!("the field {} {problem}", quoted(element.name))));
            }
        }
        let unfilled = fields.iter().zip(&mut self.inner).filter(|(_, column)| column.len() == row);
        for (field, column) in unfilled.take(fields.len() - filled) {
            let is_path = state.is_declared && field.name.contains('.');
            let found = is_path.then(|| document::descend(document.into(), &field.name));
            let Some(value) = found.transpose().map_err(|why| field.name_in(why))?.flatten() else {
                column.push_null();
                continue;
            };
            let alone =
                build_document([(&field.name[..], Kind::Any, Value::Bson(value))].into_iter())?;
            Elements::of(&alone)
                .try_for_each(|it| Self::push_field(column, &it?, &mut rest, state))?;
        }
        self.valid.push(true);
        if rest.is_empty() {
            return Ok(Rest::Nothing);
        }
        rest.splice(0..0, [0; 4]);
        document::close(0, &mut rest);
        Ok(Rest::Fields(rest))
    }

    /// Keeps the first rows.
    pub fn truncate(&mut self, rows: usize) {
        self.valid.truncate(rows);
        self.numbers.truncate(rows);
        self.decimals.truncate(rows);
        self.ends.truncate(rows + 1);
        let end = self.ends[self.ends.len() - 1] as usize;
        self.bytes.truncate(end);
        let kept = if matches!(self.data_type, Type::List(_)) { end } else { rows };
        self.inner.iter_mut().for_each(|inner| inner.truncate(kept));
    }

    /// Returns the rows as an Arrow array, and empties the builder.
    pub fn take(&mut self) -> Result<ArrayRef, ArrowError> {
        let nulls = self.valid.contains(&false).then(|| NullBuffer::from(&self.valid[..]));
        let (numbers, ends) =
            (self.numbers.iter().copied(), || OffsetBuffer::new(self.ends.clone().into()));
        let array: ArrayRef = match &self.data_type {
            Plain(Kind::Boolean) => {
                Arc::new(BooleanArray::new(numbers.map(|flag| flag != 0).collect(), nulls))
            }
            Plain(Kind::Int) => {
                Arc::new(Int32Array::new(numbers.map(|number| number as i32).collect(), nulls))
            }
            Plain(Kind::Long) => Arc::new(Int64Array::new(numbers.collect(), nulls)),
            Plain(Kind::Double) => Arc::new(Float64Array::new(
                numbers.map(|bits| f64::from_bits(bits as u64)).collect(),
                nulls,
            )),
            Plain(Kind::Date) => Arc::new(
                TimestampMillisecondArray::new(numbers.collect(), nulls).with_timezone("UTC"),
            ),
            &Type::Decimal { precision, scale } => Arc::new(
                Decimal128Array::new(self.decimals.clone().into(), nulls)
                    .with_precision_and_scale(precision, scale as i8)?,
            ),
            Plain(Kind::Bytes) => {
                Arc::new(BinaryArray::try_new(ends(), self.bytes[..].into(), nulls)?)
            }
            Plain(_) | Type::Uuid | Type::Null | Type::Bucket(_) => {
                Arc::new(StringArray::try_new(ends(), self.bytes[..].into(), nulls)?)
            }
            Type::List(_) => {
                let items = self.inner[0].take()?;
                let field = Field::new("element", items.data_type().clone(), true);
                Arc::new(ListArray::try_new(field.into(), ends(), items, nulls)?)
            }
            Type::Struct(_) => {
                let arrays: Vec<_> =
                    self.inner.iter_mut().map(Self::take).collect::<Result<_, _>>()?;
                let field = |(name, array): (_, &ArrayRef)| {
                    Field::new(name, array.data_type().clone(), true)
                };
                let fields = self.names.iter().zip(&arrays).map(field).collect();
                Arc::new(StructArray::try_new_with_length(fields, arrays, nulls, self.valid.len())?)
            }
        };
        self.truncate(0);
        Ok(array)
    }
}
