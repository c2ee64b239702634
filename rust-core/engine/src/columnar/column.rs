//! An Arrow array, whose rows are read as BSON values and documents.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{Array, ArrayRef, StringViewArray};
use arrow_buffer::{BooleanBuffer, NullBuffer, ScalarBuffer};
use arrow_schema::{DataType, TimeUnit};
use bson::oid::ObjectId;
use bson::{DateTime, RawBson, RawBsonRef as Bson, RawDocument};

use super::codes::{self, Code, Coding};
use super::layout::{Encoded, Layout};
use super::rare_types::value_at;
use crate::Result;
use crate::base::error::wrong;
use crate::document::build::append_value;
use crate::document::json::{self, Form};
use crate::document::{self, elements, start_element, tag};
use crate::types::Decimal;

#[derive(Clone)]
enum Values {
    Constant(RawBson),
    Boolean(BooleanBuffer),
    Int(ScalarBuffer<i32>),
    Long(ScalarBuffer<i64>),
    Double(ScalarBuffer<f64>),
    /// Unscaled, with the exponent.
    Decimal(ScalarBuffer<i128>, i32),
    /// Milliseconds since 1970, rounded down.
    Date(ScalarBuffer<i64>),
    Text(StringViewArray),
    ObjectId(StringViewArray),
    Json(StringViewArray),
    Struct(Vec<Column>),
    List(ScalarBuffer<i32>, Box<Column>),
    /// The column is a struct of the keys and the values.
    Map(ScalarBuffer<i32>, Box<Column>),
    /// See [`value_at`].
    Rare,
}

/// What becomes of a time that has digits below a millisecond.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Precision {
    /// It is kept as text.
    Exact,
    /// It is rounded down to a date.
    Milliseconds,
}

#[derive(Clone)]
pub struct Column {
    pub name: Arc<str>,
    omits_null: bool,
    nulls: Option<NullBuffer>,
    values: Values,
    /// The rows whose times have digits below a millisecond, if there are any.
    finer: Option<BooleanBuffer>,
    source: Option<(ArrayRef, Encoded)>,
}

fn widened<T: ArrowPrimitiveType, W: From<T::Native>>(array: &ArrayRef) -> Vec<W> {
    array.as_primitive::<T>().values().iter().map(|&value| value.into()).collect()
}

fn dates(times: &[i64], per_milli: i64) -> (Values, Option<BooleanBuffer>) {
    let finer = BooleanBuffer::collect_bool(times.len(), |row| times[row] % per_milli != 0);
    let millis = times.iter().map(|time| time.div_euclid(per_milli)).collect();
    (Values::Date(millis), Some(finer).filter(|finer| finer.count_set_bits() > 0))
}

#[inline(always)]
fn object_id(text: &str) -> Option<ObjectId> {
    let mut bytes = [0; 12];
    hex::decode_to_slice(text, &mut bytes).ok().map(|()| bytes.into())
}

impl Values {
    fn of_strings(strings: StringViewArray, encoded: Encoded) -> Self {
        match encoded {
            Encoded::Plain | Encoded::TimeAsText => Self::Text(strings),
            Encoded::ObjectId => Self::ObjectId(strings),
            Encoded::Json => Self::Json(strings),
            Encoded::Uuid => Self::Rare,
        }
    }

    fn of(layout: &Layout, array: &ArrayRef) -> Self {
        match array.data_type() {
            DataType::Null => Self::Constant(RawBson::Null),
            DataType::Boolean => Self::Boolean(array.as_boolean().values().clone()),
            DataType::Int8 => Self::Int(widened::<Int8Type, _>(array).into()),
            DataType::Int16 => Self::Int(widened::<Int16Type, _>(array).into()),
            DataType::UInt8 => Self::Int(widened::<UInt8Type, _>(array).into()),
            DataType::UInt16 => Self::Int(widened::<UInt16Type, _>(array).into()),
            DataType::Int32 => Self::Int(array.as_primitive::<Int32Type>().values().clone()),
            DataType::UInt32 => Self::Long(widened::<UInt32Type, _>(array).into()),
            DataType::Int64 => Self::Long(array.as_primitive::<Int64Type>().values().clone()),
            DataType::Float16 => Self::Double(widened::<Float16Type, _>(array).into()),
            DataType::Float32 => Self::Double(widened::<Float32Type, _>(array).into()),
            DataType::Float64 => Self::Double(array.as_primitive::<Float64Type>().values().clone()),
            DataType::Decimal128(_, scale) => {
                let values = array.as_primitive::<Decimal128Type>().values();
                match values.iter().all(|value| value.unsigned_abs() < 10_u128.pow(34)) {
                    true => Self::Decimal(values.clone(), -i32::from(*scale)),
                    false => Self::Rare,
                }
            }
            DataType::Date32 => {
                let days = array.as_primitive::<Date32Type>().values().iter();
                Self::Date(days.map(|&day| i64::from(day) * 86_400_000).collect())
            }
            DataType::Timestamp(TimeUnit::Millisecond, _) => {
                Self::Date(array.as_primitive::<TimestampMillisecondType>().values().clone())
            }
            DataType::Utf8View => Self::of_strings(array.as_string_view().clone(), layout.encoded),
            DataType::Struct(fields) => {
                // A projection leaves some fields out, and keeps the order of the others.
                let mut layouts = layout.inner.iter();
                let bound =
                    fields.iter().zip(array.as_struct().columns()).filter_map(|(field, array)| {
                        Some(Column::new(layouts.find(|it| it.column == *field.name())?, array))
                    });
                Self::Struct(bound.collect())
            }
            DataType::List(_) => {
                let list = array.as_list::<i32>();
                Self::List(
                    list.offsets().inner().clone(),
                    Column::new(&layout.inner[0], list.values()).into(),
                )
            }
            DataType::Map(..) => {
                let entries: ArrayRef = Arc::new(array.as_map().entries().clone());
                Self::Map(
                    array.as_map().offsets().inner().clone(),
                    Column::new(&layout.inner[0], &entries).into(),
                )
            }
            _ => Self::Rare,
        }
    }
}

impl Column {
    pub fn new(layout: &Layout, array: &ArrayRef) -> Self {
        if let Some(strings) = array.as_string_opt::<i32>() {
            return Self::new(layout, &(Arc::new(StringViewArray::from(strings)) as ArrayRef));
        }
        let (values, finer) = match array.data_type() {
            DataType::Timestamp(TimeUnit::Microsecond, _) => {
                dates(array.as_primitive::<TimestampMicrosecondType>().values(), 1000)
            }
            DataType::Timestamp(TimeUnit::Nanosecond, _) => {
                dates(array.as_primitive::<TimestampNanosecondType>().values(), 1_000_000)
            }
            _ => (Values::of(layout, array), None),
        };
        let is_text = layout.encoded == Encoded::TimeAsText && matches!(values, Values::Date(_));
        let finer = if is_text { Some(BooleanBuffer::new_set(array.len())) } else { finer };
        Self {
            name: layout.name.clone(),
            omits_null: layout.omits_null,
            nulls: array.logical_nulls().filter(|nulls| nulls.null_count() > 0),
            values,
            finer,
            source: Some((array.clone(), layout.encoded)),
        }
    }

    /// A column that has this value in every row.
    pub fn constant(name: &str, value: RawBson) -> Self {
        let values = Values::Constant(value);
        Self {
            name: name.into(),
            omits_null: false,
            nulls: None,
            values,
            finer: None,
            source: None,
        }
    }

    /// The fields of a struct.
    pub fn fields(&self) -> &[Self] {
        if let Values::Struct(fields) = &self.values { fields } else { &[] }
    }

    pub fn add_fields(&mut self, more: &[Self]) {
        if let Values::Struct(fields) = &mut self.values {
            fields.extend_from_slice(more);
        }
    }

    pub fn remove_fields(&mut self, is_unwanted: impl Fn(&str) -> bool) {
        if let Values::Struct(fields) = &mut self.values {
            fields.retain(|field| !is_unwanted(&field.name));
        }
    }

    /// For a list: where each row's items start, and the items.
    pub fn items(&self) -> Option<(&[i32], &Self)> {
        if let Values::List(offsets, items) = &self.values { Some((offsets, items)) } else { None }
    }

    pub fn is_struct(&self) -> bool {
        matches!(self.values, Values::Struct(_))
    }

    /// Whether [`Self::scalar`] gives its values.
    pub fn is_scalar(&self, precision: Precision) -> bool {
        use Values::{Json, List, Map, Rare, Struct};
        !matches!(self.values, Json(_) | Struct(_) | List(..) | Map(..) | Rare)
            && (self.finer.is_none() || precision == Precision::Milliseconds)
    }

    pub fn nulls(&self) -> Option<&NullBuffer> {
        self.nulls.as_ref()
    }

    #[inline(always)]
    pub fn is_null(&self, row: usize) -> bool {
        self.nulls.as_ref().is_some_and(|nulls| nulls.is_null(row))
    }

    /// Whether the row's document lacks this field.
    #[inline(always)]
    pub fn is_missing(&self, row: usize) -> bool {
        self.omits_null && self.is_null(row)
    }

    /// A row's value, unless it must be built. A time is rounded down to milliseconds.
    #[inline(always)]
    pub fn scalar(&self, row: usize) -> Option<Bson<'_>> {
        Some(match &self.values {
            _ if self.is_null(row) => Bson::Null,
            Values::Constant(value) => value.as_raw_bson_ref(),
            Values::Boolean(values) => Bson::Boolean(values.value(row)),
            Values::Int(values) => Bson::Int32(values[row]),
            Values::Long(values) => Bson::Int64(values[row]),
            Values::Double(values) => Bson::Double(values[row]),
            Values::Decimal(values, exponent) => Bson::Decimal128(
                Decimal { coefficient: values[row], exponent: *exponent }.to_bson()?,
            ),
            Values::Date(values) => Bson::DateTime(DateTime::from_millis(values[row])),
            Values::Text(values) => Bson::String(values.value(row)),
            Values::ObjectId(values) => Bson::ObjectId(object_id(values.value(row))?),
            _ => return None,
        })
    }

    /// The one value of all its rows, if it is such a column.
    pub fn constant_value(&self) -> Option<Bson<'_>> {
        if let Values::Constant(value) = &self.values {
            Some(value.as_raw_bson_ref())
        } else {
            None
        }
    }

    pub fn has_finer_times(&self) -> bool {
        self.finer.is_some()
    }

    /// The codes of these rows, whether or not they are null. A long string keeps its view, which tells
    /// it from others only within this column.
    pub fn codes(&self, rows: &[u32], out: &mut Vec<Code>) -> Option<Coding> {
        fn gather(rows: &[u32], out: &mut Vec<Code>, code: impl Fn(usize) -> Code) {
            out.clear();
            out.extend(rows.iter().map(|&row| code(row as usize)));
        }
        match &self.values {
            Values::Boolean(values) => gather(rows, out, |row| values.value(row).into()),
            Values::Int(values) => gather(rows, out, |row| values[row].into()),
            Values::Long(values) | Values::Date(values) => {
                gather(rows, out, |row| values[row].into())
            }
            Values::Double(values) => gather(rows, out, |row| codes::of_double(values[row])),
            Values::Decimal(values, _) => gather(rows, out, |row| values[row]),
            Values::Text(values) => gather(rows, out, |row| values.views()[row].cast_signed()),
            _ => return None,
        }
        Some(match self.values {
            Values::Boolean(_) => Coding::Boolean,
            Values::Double(_) => Coding::Double,
            Values::Decimal(_, exponent) => Coding::Decimal(exponent),
            Values::Date(_) => Coding::Date,
            Values::Text(_) => Coding::Text,
            _ => Coding::Integer,
        })
    }

    /// Appends a row of a struct as a document.
    pub fn write_document(
        &self,
        row: usize,
        precision: Precision,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        write_fields(self.fields(), row, precision, out)
    }

    /// Appends a row's value as an element.
    #[inline]
    pub fn write(
        &self,
        name: &[u8],
        row: usize,
        precision: Precision,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        let is_finer =
            precision == Precision::Exact && self.finer.as_ref().is_some_and(|it| it.value(row));
        match self.scalar(row) {
            Some(value) if !is_finer || self.is_null(row) => append_value(name, value, out),
            _ => self.build(name, row, precision, out)?,
        }
        Ok(())
    }

    fn build(
        &self,
        name: &[u8],
        row: usize,
        precision: Precision,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        let range = |offsets: &[i32]| offsets[row] as usize..offsets[row + 1] as usize;
        match (&self.values, &self.source) {
            (Values::Struct(fields), _) => {
                start_element(tag::DOCUMENT, name, out);
                write_fields(fields, row, precision, out)?;
            }
            (Values::List(offsets, items), _) => {
                start_element(tag::ARRAY, name, out);
                let (start, mut index) = (document::open(out), itoa::Buffer::new());
                for (nth, item) in range(offsets).enumerate() {
                    items.write(index.format(nth).as_bytes(), item, precision, out)?;
                }
                document::close(start, out);
            }
            (Values::Map(offsets, entries), _) if let [keys, values] = entries.fields() => {
                start_element(tag::DOCUMENT, name, out);
                let start = document::open(out);
                for entry in range(offsets) {
                    values.write(keys.as_name(entry)?.as_bytes(), entry, precision, out)?;
                }
                document::close(start, out);
            }
            (Values::Json(texts), _) => {
                let held = json::parse::held(texts.value(row))?;
                let value = elements::first(RawDocument::from_bytes(&held)?, "")?
                    .ok_or_else(elements::damaged)?;
                start_element(value.kind, name, out);
                out.extend_from_slice(value.body);
            }
            (_, Some((array, encoded))) => {
                append_value(name, value_at(array, *encoded, row)?.as_raw_bson_ref(), out);
            }
            (_, None) => return Err(elements::damaged()),
        }
        Ok(())
    }

    /// Gives `take` a row's value, of any type.
    pub fn with_value<T>(&self, row: usize, take: impl FnOnce(Bson) -> T) -> Result<T> {
        if let Some(value) = self.scalar(row).filter(|_| self.finer.is_none()) {
            return Ok(take(value));
        }
        let mut held = vec![0; 4];
        self.write(b"", row, Precision::Exact, &mut held)?;
        document::close(0, &mut held);
        Ok(take(RawDocument::from_bytes(&held)?.get("")?.unwrap_or(Bson::Null)))
    }

    /// A map's key, as the name of a field.
    fn as_name(&self, row: usize) -> Result<String> {
        let name = self.with_value(row, |key| match key {
            Bson::String(name) => name.into(),
            key => json::show(key, Form::Relaxed),
        })?;
        if name.contains('\0') {
            Err(wrong(name, "is a map's key, and has a zero"))
        } else {
            Ok(name)
        }
    }
}

/// Appends a document that has a row of each of these columns.
#[inline]
pub fn write_fields(
    fields: &[Column],
    row: usize,
    precision: Precision,
    out: &mut Vec<u8>,
) -> Result<()> {
    let start = document::open(out);
    for field in fields.iter().filter(|field| !field.is_missing(row)) {
        field
            .write(field.name.as_bytes(), row, precision, out)
            .map_err(|error| error.at(&field.name))?;
    }
    document::close(start, out);
    Ok(())
}
