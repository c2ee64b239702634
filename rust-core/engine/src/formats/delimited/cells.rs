//! The text of a table's cell, as a value of its column's type.

use std::borrow::Cow;

use bson::{DateTime, RawBsonRef as Bson, RawDocument};
use serde::{Deserialize, Serialize};

use super::column_stats::Notation;
use crate::base::error::{quoted, wrong};
use crate::base::{Miss, fast};
use crate::document::json;
use crate::row::parse_typed;
use crate::types::date::{self, Spelled};
use crate::types::numeral::{self, Form, is_numeral, plain_integer};
use crate::types::{Cell, DateOrder, Decimal, DecimalMark, Field, Kind, Type, Value, number};
use crate::{Error, Result};

/// What the cells of a column become.
#[derive(Debug, Default, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Reading {
    /// No value has been seen, so any value is a surprise.
    #[default]
    Empty,
    Text,
    Int,
    Long,
    Decimal,
    Double,
    /// A date with no time.
    Day,
    Time,
    /// A type that the user or a receipt gives.
    Declared(Type),
}

/// What has been inferred about a column.
#[derive(Debug, Default, Clone, Serialize, Deserialize)]
pub struct ColumnType {
    /// As the first file spells it.
    pub name: String,
    pub reading: Reading,
    /// The reading for a field that must be a number.
    pub number_reading: Reading,
    pub decimal_mark: Option<DecimalMark>,
    /// Whether the files that have shown the mark suggest a comma. It holds only for files like them.
    pub suggested_comma: Option<bool>,
    pub date_order: Option<DateOrder>,
}

/// The readings that have a fast path.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Common {
    Integer,
    Decimal,
    Text,
    DayAsText,
    None,
}

/// Reads one column of one file as one field.
#[derive(Clone)]
pub struct CellParser {
    pub field: Field,
    reading: Reading,
    notation: Notation,
    date_order: Option<DateOrder>,
    common: Common,
    empty_is_null: bool,
    days_as_text: bool,
    /// The reading comes from a sample, so a cell that does not fit it is no bad record.
    is_provisional: bool,
}

/// How a file's cells are read, whatever their column.
pub struct CellRules {
    pub notation: Notation,
    /// An empty cell is an empty string, as in a job's own text.
    pub keeps_empty: bool,
    pub days_as_text: bool,
    pub is_provisional: bool,
}

fn utf8(text: &[u8]) -> Result<&str> {
    str::from_utf8(text)
        .map_err(|_| wrong(text, "is not UTF-8; save the file as UTF-8, or convert it with iconv"))
}

/// A cell of a declared type, in the notation that jobs write. A list or a struct is in Extended JSON.
pub fn parse_declared<'a>(field: &Field, text: &'a [u8]) -> Result<Cell<'a>> {
    let (text, held) = (utf8(text)?, json::parse::held);
    match field.data_type {
        Type::Plain(kind) => parse_typed(kind, field.truncate, text),
        Type::List(_) | Type::Struct(_) => {
            let held = held(text)?;
            let value = RawDocument::from_bytes(&held)?.get("")?.unwrap_or(Bson::Null);
            Ok(field.convert(value)?.into_owned(field.kind))
        }
        _ => field.convert(Bson::String(text)),
    }
}

impl CellParser {
    pub fn new(field: &Field, column: &ColumnType, rules: &CellRules) -> Self {
        let reading = match field.data_type {
            Type::Plain(Kind::Any) => column.reading.clone(),
            Type::Plain(Kind::Number) => column.number_reading.clone(),
            _ => Reading::Declared(field.data_type.clone()),
        };
        let is_alike = column.suggested_comma.is_none_or(|it| it == rules.notation.suggests_comma);
        let decimal_mark = rules.notation.decimal_mark.or(column.decimal_mark.filter(|_| is_alike));
        let has_points =
            decimal_mark.map_or(!rules.notation.suggests_comma, |mark| mark == DecimalMark::Point);
        let common = match reading {
            Reading::Long | Reading::Declared(Type::Plain(Kind::Int | Kind::Long)) => {
                Common::Integer
            }
            Reading::Decimal | Reading::Declared(Type::Plain(Kind::Decimal)) if has_points => {
                Common::Decimal
            }
            Reading::Text | Reading::Declared(Type::Plain(Kind::Text)) => Common::Text,
            Reading::Day if rules.days_as_text && rules.notation.date_format.is_none() => {
                Common::DayAsText
            }
            _ => Common::None,
        };
        let is_string = common == Common::Text || field.kind == Kind::String;
        Self {
            field: field.clone(),
            notation: Notation { decimal_mark, ..rules.notation.clone() },
            date_order: column.date_order,
            common,
            empty_is_null: !(is_string && (rules.keeps_empty || !field.optional)),
            days_as_text: rules.days_as_text,
            is_provisional: rules.is_provisional,
            reading,
        }
    }

    #[must_use]
    pub fn with_days_as_dates(self) -> Self {
        let common = if self.common == Common::DayAsText { Common::None } else { self.common };
        Self { days_as_text: false, common, ..self }
    }

    /// The kind that all its values have, once that is known.
    pub fn value_kind(&self) -> Option<Kind> {
        Some(match &self.reading {
            Reading::Empty => return None,
            Reading::Text => Kind::Text,
            Reading::Int | Reading::Long => Kind::Long,
            Reading::Decimal => Kind::Decimal,
            Reading::Double => Kind::Double,
            Reading::Day | Reading::Time => Kind::Date,
            Reading::Declared(data_type) => data_type.kind(),
        })
    }

    /// The kind of its values in a document.
    pub fn kind(&self) -> Kind {
        match &self.reading {
            Reading::Int => Kind::Int,
            Reading::Declared(data_type) => data_type.kind(),
            _ => self.field.kind,
        }
    }

    /// The commonest cells, which need no copy: null, a plain number, a day, or ASCII text.
    #[inline(always)]
    pub fn parse_common<'a>(&self, cell: Option<&'a [u8]>) -> Option<Value<'a>> {
        let Some(text) = cell.filter(|text| !(text.is_empty() && self.empty_is_null)) else {
            return Some(Value::Null);
        };
        match self.common {
            Common::Integer => plain_integer(text).map(Value::Int),
            Common::Text => (!fast::any(text, |window| !fast::at_most(window, 0x7f)))
                .then_some(Value::Str(text)),
            // An integer coefficient has no sign for zero.
            Common::Decimal => Decimal::from_plain(text)
                .filter(|plain| plain.coefficient != 0 || text[0] != b'-')
                .and_then(Decimal::to_bson)
                .map(|number| Value::Bson(number.into())),
            Common::DayAsText => date::iso_day(text).map(|_| Value::Str(text)),
            Common::None => None,
        }
    }

    /// The error for a cell that the rest of its column may explain, if only a sample has been read.
    fn doubt(&self, text: &[u8], why: &str) -> Error {
        match self.is_provisional {
            true => Miss::Input.error(format_args!("the sample has no cell like {}", quoted(text))),
            false => wrong(text, why),
        }
    }

    /// A number in a column whose decimal mark may not be known, with a point as its mark.
    fn with_point<'a>(&self, text: &'a [u8]) -> Result<Cow<'a, [u8]>> {
        let Some(mark) = self.notation.decimal_mark else {
            let is_doubtful =
                text.contains(&b',') || (self.notation.suggests_comma && text.contains(&b'.'));
            return match is_doubtful && is_numeral(text, DecimalMark::Comma) {
                true => Err(self.doubt(
                    text,
                    "can be read in two ways; say which sign starts a fraction with --decimal-mark",
                )),
                false => Ok(numeral::ungrouped(text, DecimalMark::Point).unwrap_or(text.into())),
            };
        };
        match numeral::ungrouped(text, mark) {
            None if mark == DecimalMark::Comma && is_numeral(text, DecimalMark::Point) => {
                Err(wrong(text, "has a point, and the decimal mark is a comma"))
            }
            plain => Ok(plain.unwrap_or(text.into())),
        }
    }

    fn date(&self, text: &[u8]) -> Option<Spelled> {
        let formatted = self.notation.date_format.as_ref().and_then(|format| format.parse(text));
        let spelled = || {
            let [day_first, month_first] = [DateOrder::DayFirst, DateOrder::MonthFirst];
            match self.date_order.filter(|_| self.notation.date_format.is_none()) {
                Some(order) => date::parse(text, order),
                None if text.get(4) == Some(&b'-') => date::parse(text, day_first),
                None => date::parse(text, day_first)
                    .filter(|&it| Some(it) == date::parse(text, month_first)),
            }
        };
        formatted.or_else(|| spelled().filter(|date| !date.has_short_year))
    }

    fn declared<'a>(&self, field: &Field, text: &'a [u8]) -> Result<Cell<'a>> {
        let bucket = if let Type::Bucket(bucket) = &field.data_type { Some(bucket) } else { None };
        if field.kind.is_number() && bucket.is_none() {
            let cell = parse_declared(field, &self.with_point(text)?)
                .map(|cell| cell.into_owned(field.kind));
            let has_word = || !text.iter().any(u8::is_ascii_digit);
            return cell.map_err(|why| match has_word() {
                true => {
                    Error::Data(format!("{why}; if it means null, pass --null {}", quoted(text)))
                }
                false => why,
            });
        }
        let is_id = || text.len() == 24 && text.iter().all(u8::is_ascii_hexdigit);
        if let Some(bucket) = bucket.filter(|_| is_id()) {
            return bucket.of(bson::oid::ObjectId::parse_str(utf8(text)?)?.into());
        } else if field.kind != Kind::Date && bucket.is_none() {
            return parse_declared(field, text);
        }
        let date = self.date(text).ok_or_else(|| {
            let orders = [DateOrder::DayFirst, DateOrder::MonthFirst];
            match orders.iter().any(|&order| date::parse(text, order).is_some()) {
                true if self.date_order.is_none() && self.notation.date_format.is_none() => {
                    self.doubt(text, "can be read in two ways; give its pattern with --date-format")
                }
                _ => wrong(
                    text,
                    "is no date as the column spells them; give the pattern with --date-format",
                ),
            }
        })?;
        let instant = || Ok(Cell::Plain(Value::Bson(DateTime::from_millis(date.millis).into())));
        bucket.map_or_else(instant, |bucket| bucket.of_spelled(date))
    }

    fn inferred_number(&self, text: &[u8]) -> Option<Value<'static>> {
        let plain = self.with_point(text).ok()?;
        if self.is_provisional && self.notation.decimal_mark.is_none() && text.contains(&b',') {
            return None;
        }
        let (form, digits) = (numeral::form(&plain)?, str::from_utf8(&plain).ok()?);
        Some(match (&self.reading, form) {
            (Reading::Int, Form::Int) | (Reading::Long, Form::Int | Form::Long) => {
                Value::Int(plain_integer(&plain)?)
            }
            (Reading::Double, _) => Value::Bson(number::to_double(digits).ok()?.into()),
            // A float among plain decimals may make the whole column one of doubles.
            (Reading::Decimal, _) if form != Form::Float || !self.is_provisional => {
                Value::Bson(number::to_decimal(digits).ok()?.into())
            }
            _ => return None,
        })
    }

    fn inferred_date(&self, text: &[u8]) -> Option<Cell<'static>> {
        let is_day = self.reading == Reading::Day;
        let date = self.date(text).filter(|date| !(date.is_finer || (date.has_time && is_day)))?;
        Some(match is_day && self.days_as_text {
            true => Cell::Owned(Kind::Text, date.day.to_string().into()),
            false => Cell::Plain(Value::Bson(DateTime::from_millis(date.millis).into())),
        })
    }

    /// A cell for which [`Self::parse_common`] has no value.
    pub fn parse_other<'a>(&self, text: &'a [u8]) -> Result<Cell<'a>> {
        let inferred = match &self.reading {
            Reading::Declared(_) if !self.field.data_type.is_dynamic() => {
                return self.declared(&self.field, text);
            }
            Reading::Text => return Ok(Cell::Plain(Value::Str(utf8(text)?.as_bytes()))),
            Reading::Declared(recorded) => {
                self.declared(&Field::typed("", recorded.clone()), text).ok()
            }
            Reading::Day | Reading::Time => self.inferred_date(text),
            _ => self.inferred_number(text).map(Cell::Plain),
        };
        let is_number =
            || [DecimalMark::Point, DecimalMark::Comma].iter().any(|&mark| is_numeral(text, mark));
        match (inferred, self.field.kind) {
            (Some(cell), _) => Ok(cell),
            (None, Kind::Number) if !(self.is_provisional && is_number()) => {
                self.declared(&self.field, text)
            }
            _ => Err(self.doubt(
                text,
                "can be read in two ways; say which sign starts a fraction with --decimal-mark",
            )),
        }
    }
}

/// Every number and date that a cell could stand for, in any column of a file with this notation.
pub fn possible_values(text: &[u8], notation: &Notation) -> Vec<Cell<'static>> {
    let marks = [DecimalMark::Point, DecimalMark::Comma].into_iter();
    let plain = marks
        .filter(|&mark| notation.decimal_mark.is_none_or(|given| given == mark))
        .filter_map(|mark| numeral::ungrouped(text, mark));
    let numbers = plain.flat_map(|plain| {
        let double = number::to_double(&String::from_utf8_lossy(&plain)).ok();
        numeral::value(&plain).into_iter().chain(double.map(|it| Value::Bson(it.into())))
    });
    let spelled =
        [DateOrder::DayFirst, DateOrder::MonthFirst].map(|order| date::parse(text, order));
    let formatted = notation.date_format.as_ref().and_then(|format| format.parse(text));
    let dates = spelled.into_iter().chain([formatted]).flatten().flat_map(|date| {
        let instant = Value::Bson(DateTime::from_millis(date.millis).into());
        [Cell::Plain(instant), Cell::Owned(Kind::Text, date.day.to_string().into())]
    });
    numbers.map(Cell::Plain).chain(dates).collect()
}
