//! Spark's `UnsafeRow`s as documents. Numbers are little-endian, as on every platform that the jar supports.
//!
//! ```text
//! row       a bit for each field that is null, in words of 8 bytes; then a slot of 8 bytes for each field
//! array     i64 count; the same bits; then a slot for each item, as wide as its type
//! map       i64 length of the keys; the keys as an array; the values as an array
//! variant   i32 length of the value; the value; the metadata
//! slot      a number itself, or else (offset from the start of the row or array << 32) | length
//! ```

use bson::oid::ObjectId;
use bson::spec::BinarySubtype;
use bson::{DateTime, Decimal128, RawBinaryRef, RawBson, RawBsonRef as Bson, RawDocument};

use super::types::{DAY_MILLIS, SqlField, SqlType, TYPE_KEY, Text};
use super::variant;
use crate::document::build::append_value;
use crate::document::{self, json, tag};
use crate::types::Decimal;
use crate::{Error, Result};

/// Spark holds a decimal of more digits as bytes.
const DIGITS_IN_A_SLOT: u8 = 18;

fn damaged() -> Error {
    Error::Io("a row from Spark is damaged".into())
}

pub fn decimal(coefficient: i128, scale: u8) -> Result<Decimal128> {
    let number = Decimal { coefficient, exponent: -i32::from(scale) }.to_bson();
    number.ok_or_else(|| {
        Error::Data("it has over the 34 digits of MongoDB's decimals; round it".into())
    })
}

pub fn date_of_micros(micros: i64) -> Result<DateTime> {
    let date = DateTime::from_millis(micros.div_euclid(1000));
    match micros.rem_euclid(1000) {
        0 => Ok(date),
        rest => Err(Error::Data(format!(
            "the time is {rest} microseconds after {date}, which is below MongoDB's millisecond; cut them with \
             date_trunc('millisecond', ...)"
        ))),
    }
}

fn take<const N: usize>(bytes: &[u8]) -> Result<[u8; N]> {
    bytes.first_chunk().copied().ok_or_else(damaged)
}

/// The values of a row or an array.
struct Slots<'a> {
    bytes: &'a [u8],
    nulls: &'a [u8],
    slots: &'a [u8],
    count: usize,
    width: usize,
}

impl<'a> Slots<'a> {
    fn new(bytes: &'a [u8], start: usize, count: usize, width: usize) -> Result<Self> {
        let rest =
            bytes.get(start..).and_then(|rest| rest.split_at_checked(count.div_ceil(64) * 8));
        let (nulls, slots) =
            rest.filter(|(_, slots)| slots.len() >= count * width).ok_or_else(damaged)?;
        Ok(Self { bytes, nulls, slots, count, width })
    }

    fn of_array(bytes: &'a [u8], item: &SqlType) -> Result<Self> {
        let width = match item {
            SqlType::Boolean | SqlType::Byte => 1,
            SqlType::Short => 2,
            SqlType::Int | SqlType::Float | SqlType::Date => 4,
            SqlType::Void => 0,
            _ => 8,
        };
        Self::new(bytes, 8, u32::from_le_bytes(take(bytes)?) as usize, width)
    }

    fn is_null(&self, index: usize) -> bool {
        self.nulls[index / 8] >> (index % 8) & 1 == 1
    }

    fn slot<const N: usize>(&self, index: usize) -> Result<[u8; N]> {
        take(&self.slots[index * self.width..])
    }

    fn long(&self, index: usize) -> Result<i64> {
        self.slot(index).map(i64::from_le_bytes)
    }

    fn bytes(&self, index: usize) -> Result<&'a [u8]> {
        let slot = self.long(index)?;
        let (start, length) = ((slot >> 32) as usize, slot as u32 as usize);
        self.bytes.get(start..).and_then(|rest| rest.get(..length)).ok_or_else(damaged)
    }

    fn text(&self, index: usize) -> Result<&'a str> {
        simdutf8::basic::from_utf8(self.bytes(index)?)
            .map_err(|_| Error::Data("it is not UTF-8; cast it to binary".into()))
    }
}

pub struct Encoder {
    pub fields: Vec<SqlField>,
    pub omits_nulls: bool,
}

impl Encoder {
    /// Appends a row's document. A null `_id` is left out, so that the row gets one of its own.
    pub fn encode(&self, row: &[u8], out: &mut Vec<u8>) -> Result<()> {
        self.append_fields(row, &self.fields, true, out)
    }

    fn append_fields(
        &self,
        row: &[u8],
        fields: &[SqlField],
        is_root: bool,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        let (slots, start) = (Slots::new(row, 0, fields.len(), 8)?, document::open(out));
        for (index, SqlField { name, stored, data_type, .. }) in fields.iter().enumerate() {
            if !(slots.is_null(index) && (self.omits_nulls || (is_root && stored == "_id"))) {
                self.append(stored.as_bytes(), data_type, &slots, index, out)
                    .map_err(|why| why.at(format_args!("column {name}")))?;
            }
        }
        document::close(start, out);
        Ok(())
    }

    #[inline(always)]
    fn append(
        &self,
        name: &[u8],
        data_type: &SqlType,
        slots: &Slots,
        at: usize,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        let value = match *data_type {
            _ if slots.is_null(at) => Bson::Null,
            SqlType::Boolean => Bson::Boolean(slots.slot(at)? != [0]),
            SqlType::Byte => Bson::Int32(i8::from_le_bytes(slots.slot(at)?).into()),
            SqlType::Short => Bson::Int32(i16::from_le_bytes(slots.slot(at)?).into()),
            SqlType::Int => Bson::Int32(i32::from_le_bytes(slots.slot(at)?)),
            SqlType::Long => Bson::Int64(slots.long(at)?),
            // By its shortest text, as it is read: 0.1 stays 0.1.
            SqlType::Float => {
                let text = f32::from_le_bytes(slots.slot(at)?).to_string();
                Bson::Double(text.parse().map_err(|_| damaged())?)
            }
            SqlType::Double => Bson::Double(f64::from_le_bytes(slots.slot(at)?)),
            SqlType::Date => {
                DateTime::from_millis(i64::from(i32::from_le_bytes(slots.slot(at)?)) * DAY_MILLIS)
                    .into()
            }
            SqlType::Timestamp => date_of_micros(slots.long(at)?)?.into(),
            SqlType::Decimal { precision: ..=DIGITS_IN_A_SLOT, scale } => {
                decimal(slots.long(at)?.into(), scale)?.into()
            }
            SqlType::Decimal { scale, .. } => {
                // Two's complement, with the most significant byte first.
                let bytes = slots.bytes(at)?;
                let sign = -i128::from(bytes.first().is_some_and(|first| *first > 0x7f));
                decimal(bytes.iter().fold(sign, |high, &byte| high << 8 | i128::from(byte)), scale)?
                    .into()
            }
            SqlType::Binary => Bson::Binary(RawBinaryRef {
                subtype: BinarySubtype::Generic,
                bytes: slots.bytes(at)?,
            }),
            SqlType::String(Text::Plain) => Bson::String(slots.text(at)?),
            SqlType::String(Text::ObjectId) => {
                let text = slots.text(at)?;
                let id =
                    ObjectId::parse_str(text).ok().filter(|_| !text.contains(char::is_uppercase));
                id.map_or(Bson::String(text), Bson::ObjectId)
            }
            _ => return self.append_other(name, data_type, slots, at, out),
        };
        append_value(name, value, out);
        Ok(())
    }

    fn append_other(
        &self,
        name: &[u8],
        data_type: &SqlType,
        slots: &Slots,
        at: usize,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        let bytes = slots.bytes(at)?;
        let mut append_owned = |value: bson::Bson| {
            append_value(name, RawBson::try_from(value)?.as_raw_bson_ref(), out);
            Ok(())
        };
        match data_type {
            SqlType::String(Text::Uuid) => {
                let text = slots.text(at)?;
                let id = bson::Uuid::parse_str(text).ok().filter(|id| id.to_string() == text);
                append_owned(id.map_or_else(|| text.into(), Into::into))
            }
            SqlType::String(Text::Unknown) => {
                let text = slots.text(at)?;
                let may_be_json =
                    text.starts_with(['{', '[', '"']) || ["true", "false"].contains(&text);
                if may_be_json && json::held(text).is_ok() {
                    return Err(Error::Data(format!(
                        "it may be text or JSON, since the collection has several types in this field; set the \
                         column's metadata {TYPE_KEY} to string or json"
                    )));
                }
                append_owned(text.into())
            }
            SqlType::String(_) => {
                let holder = json::held(slots.text(at)?)?;
                append_value(
                    name,
                    RawDocument::from_bytes(&holder)?.get("")?.ok_or_else(damaged)?,
                    out,
                );
                Ok(())
            }
            SqlType::Variant => {
                let length = u32::from_le_bytes(take(bytes)?) as usize;
                let (value, metadata) = bytes[4..].split_at_checked(length).ok_or_else(damaged)?;
                append_owned(variant::decode(metadata, value)?)
            }
            SqlType::Struct(fields) => {
                document::start_element(tag::DOCUMENT, name, out);
                self.append_fields(bytes, fields, false, out)
            }
            SqlType::Array(item) => {
                document::start_element(tag::ARRAY, name, out);
                let (items, start) = (Slots::of_array(bytes, item)?, document::open(out));
                for index in 0..items.count {
                    self.append(
                        itoa::Buffer::new().format(index).as_bytes(),
                        item,
                        &items,
                        index,
                        out,
                    )?;
                }
                document::close(start, out);
                Ok(())
            }
            SqlType::Map(item) => {
                document::start_element(tag::DOCUMENT, name, out);
                self.append_entries(bytes, item, out)
            }
            _ => Err(damaged()),
        }
    }

    fn append_entries(&self, map: &[u8], item: &SqlType, out: &mut Vec<u8>) -> Result<()> {
        let length = i64::from_le_bytes(take(map)?) as usize;
        let (keys, values) = map[8..].split_at_checked(length).ok_or_else(damaged)?;
        let (keys, values) =
            (Slots::of_array(keys, &SqlType::Binary)?, Slots::of_array(values, item)?);
        let start = document::open(out);
        for index in (0..keys.count.min(values.count))
            .filter(|&it| !(self.omits_nulls && values.is_null(it)))
        {
            let key = keys.text(index)?;
            if key.contains('\0') {
                return Err(Error::Data(format!(
                    "the key {key:?} has a zero, which BSON does not allow"
                )));
            }
            self.append(key.as_bytes(), item, &values, index, out)?;
        }
        document::close(start, out);
        Ok(())
    }
}
