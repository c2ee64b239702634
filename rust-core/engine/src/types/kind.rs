//! Physical types, which say how rows and Writables hold a value, and the values themselves.

use std::borrow::Cow;

use bson::oid::ObjectId;
use bson::spec::BinarySubtype;
use bson::{DateTime, RawBinaryRef, RawBsonRef as Bson, RawDocument};
use serde::{Deserialize, Serialize};
use simd_cesu8::mutf8;

use super::decimal::Decimal;
use crate::base::fast;
use crate::base::limits::MAX_RECORD_BYTES;
use crate::{Error, Result};

/// The physical type of a field.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
    /// `writeBoolean`.
    Boolean,
    /// `writeInt`.
    Int,
    /// `writeLong`.
    Long,
    /// `writeDouble`.
    Double,
    /// MongoDB's Decimal128: `writeLong` of its high half, then of its low half.
    Decimal,
    /// `writeUTF`: two length bytes, then modified UTF-8. It orders as Java's `String` does.
    String,
    /// Hadoop's `Text`: a variable-length count, then UTF-8. It orders by its bytes.
    Text,
    /// Hadoop's `BytesWritable`: `writeInt` of the length, then the bytes.
    Bytes,
    /// Its twelve bytes.
    ObjectId,
    /// `writeLong` of the milliseconds since 1970.
    Date,
    /// A document, as bare BSON.
    Bson,
    /// Whatever each record has. Like the next two, it is for jobs, and no Writable has it.
    Any,
    /// A number of any type.
    Number,
    /// A whole record, as the line of output that it makes.
    Line,
}

/// The value of a field.
#[derive(Debug, Clone, Copy, PartialEq)]
#[repr(u64)]
pub enum Value<'a> {
    Null,
    Int(i64),
    /// Characters, in the encoding of the field's [`Kind`].
    Str(&'a [u8]),
    /// A value of any other kind.
    Bson(Bson<'a>),
}

impl Value<'_> {
    #[inline(always)]
    pub fn is_null(self) -> bool {
        matches!(self, Self::Null)
    }

    #[inline(always)]
    pub(crate) fn is_nan(self) -> bool {
        match self {
            Self::Bson(Bson::Double(number)) => number.is_nan(),
            Self::Bson(Bson::Decimal128(number)) => number.bytes()[15] & 0x7c == 0x7c,
            _ => false,
        }
    }

    /// One form for group keys that are equal, since any of them may come to stand for the group.
    #[inline(always)]
    pub(crate) fn plain(self) -> Self {
        match self {
            Self::Bson(Bson::Double(number)) => Self::Bson(Bson::Double(number + 0.0)),
            Self::Bson(Bson::Decimal128(number)) => Decimal::from_bson(number)
                .and_then(|number| number.trimmed().to_bson())
                .map_or(self, |number| Self::Bson(number.into())),
            _ => self,
        }
    }
}

impl<'a> Value<'a> {
    /// As a document holds it, for a field of this kind whose strings are in UTF-8.
    #[inline]
    pub(crate) fn to_bson(self, kind: Kind) -> Bson<'a> {
        match self {
            Self::Null => Bson::Null,
            Self::Int(number) if kind == Kind::Int => Bson::Int32(number as i32),
            Self::Int(number) => Bson::Int64(number),
            Self::Str(text) => Bson::String(text.utf8_chunks().next().map_or("", |it| it.valid())),
            Self::Bson(value) => value,
        }
    }
}

pub(crate) const EMPTY_DOCUMENT: [u8; 5] = [5, 0, 0, 0, 0];

impl Kind {
    /// Each kind with its name. Java's `Kind` lists them in the same order.
    pub const ALL: [(&str, Kind); 13] = [
        ("boolean", Kind::Boolean),
        ("int", Kind::Int),
        ("long", Kind::Long),
        ("double", Kind::Double),
        ("decimal", Kind::Decimal),
        ("string", Kind::String),
        ("text", Kind::Text),
        ("bytes", Kind::Bytes),
        ("objectid", Kind::ObjectId),
        ("date", Kind::Date),
        ("bson", Kind::Bson),
        ("any", Kind::Any),
        ("number", Kind::Number),
    ];

    pub fn name(self) -> &'static str {
        Self::ALL.iter().find(|&&(_, kind)| kind == self).map_or("", |&(name, _)| name)
    }

    pub(crate) fn is_integer(self) -> bool {
        matches!(self, Self::Int | Self::Long)
    }

    pub(crate) fn is_number(self) -> bool {
        matches!(self, Self::Int | Self::Long | Self::Double | Self::Decimal | Self::Number)
    }

    pub(crate) fn is_dynamic(self) -> bool {
        matches!(self, Self::Any | Self::Number | Self::Line)
    }

    pub(crate) fn has_nan(self) -> bool {
        matches!(self, Self::Double | Self::Decimal | Self::Any | Self::Number)
    }

    /// The size of every value, if they all have the same.
    pub(crate) fn size(self) -> Option<usize> {
        match self {
            Self::Boolean => Some(1),
            Self::Int => Some(4),
            Self::Long | Self::Double | Self::Date => Some(8),
            Self::ObjectId => Some(12),
            Self::Decimal => Some(16),
            _ => None,
        }
    }

    /// Zero, false or empty.
    pub(crate) fn blank(self) -> Value<'static> {
        match self {
            Self::Int | Self::Long => Value::Int(0),
            Self::Boolean => Value::Bson(Bson::Boolean(false)),
            Self::Double => Value::Bson(Bson::Double(0.0)),
            Self::Decimal => {
                Decimal::default().to_bson().map_or(Value::Null, |zero| Value::Bson(zero.into()))
            }
            Self::ObjectId => Value::Bson(ObjectId::from_bytes([0; 12]).into()),
            Self::Date => Value::Bson(DateTime::from_millis(0).into()),
            Self::Bson => self.of_bytes(&EMPTY_DOCUMENT).unwrap_or(Value::Null),
            Self::String | Self::Text | Self::Bytes => self.of_bytes(&[]).unwrap_or(Value::Null),
            Self::Any | Self::Number | Self::Line => Value::Null,
        }
    }

    /// Whether a [`Value::Bson`] of this type belongs to this kind.
    pub(crate) fn holds(self, value: Bson) -> bool {
        matches!(
            (self, value),
            (Self::Boolean, Bson::Boolean(_))
                | (Self::Double, Bson::Double(_))
                | (Self::Decimal, Bson::Decimal128(_))
                | (Self::Bytes, Bson::Binary(_))
                | (Self::ObjectId, Bson::ObjectId(_))
                | (Self::Date, Bson::DateTime(_))
                | (Self::Bson, Bson::Document(_))
                | (Self::Any, _)
                | (Self::Number, Bson::Double(_) | Bson::Decimal128(_))
        )
    }

    /// Refuses a value that this type cannot hold.
    #[inline(always)]
    pub(crate) fn check(self, value: Value) -> Result<()> {
        let (length, longest) = match (self, value) {
            (Self::Long | Self::Any | Self::Number, Value::Int(_))
            | (Self::Any | Self::Line, Value::Str(_)) => return Ok(()),
            (Self::Int, Value::Int(n)) => {
                return i32::try_from(n)
                    .map(drop)
                    .map_err(|_| Error::Data(format!("{n} does not fit an int")));
            }
            (Self::String, Value::Str(text)) => (text.len(), usize::from(u16::MAX)),
            (Self::Text, Value::Str(text)) => (text.len(), MAX_RECORD_BYTES),
            (Self::Bytes, Value::Bson(Bson::Binary(binary))) => {
                (binary.bytes.len(), MAX_RECORD_BYTES)
            }
            (Self::Bson, Value::Bson(Bson::Document(document))) => {
                (document.as_bytes().len(), MAX_RECORD_BYTES)
            }
            (_, Value::Bson(value)) if self.holds(value) => return Ok(()),
            (_, Value::Null) => return Err(Error::Data("a value is required".into())),
            _ => return Err(Error::Data(format!("its type is {}", self.name()))),
        };
        if length > longest {
            return Err(Error::Data(format!(
                "the {} has {length} bytes, and the limit is {longest}",
                self.name()
            )));
        }
        Ok(())
    }

    /// The value of a kind whose values are bytes.
    #[inline(always)]
    pub fn of_bytes(self, bytes: &[u8]) -> Result<Value<'_>> {
        Ok(match self {
            Self::String | Self::Text | Self::Any | Self::Line => Value::Str(bytes),
            Self::Bson => Value::Bson(Bson::Document(RawDocument::from_bytes(bytes)?)),
            _ => Value::Bson(Bson::Binary(RawBinaryRef { subtype: BinarySubtype::Generic, bytes })),
        })
    }

    #[inline(always)]
    pub(crate) fn encode_str(self, text: &str) -> Cow<'_, [u8]> {
        // Modified UTF-8 differs in zero, and in the characters of four bytes.
        let differs = |window| fast::equal(window, 0) | !fast::at_most(window, 0xef);
        match self {
            Self::String if fast::any(text.as_bytes(), differs) => mutf8::encode(text),
            _ => Cow::Borrowed(text.as_bytes()),
        }
    }

    pub(crate) fn to_utf8(self, bytes: &[u8]) -> Cow<'_, [u8]> {
        match self {
            Self::String if !bytes.is_ascii() => {
                mutf8::decode_lossy(bytes).into_owned().into_bytes().into()
            }
            _ => Cow::Borrowed(bytes),
        }
    }
}
