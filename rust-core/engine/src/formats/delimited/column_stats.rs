//! Infers one type for a table's column: the narrowest that keeps every one of its cells.

use serde::{Deserialize, Serialize};

use super::cells::{self, ColumnType, Reading};
use crate::base::error::quoted;
use crate::types::numeral::{self, Form};
use crate::types::{DateFormat, DateOrder, DecimalMark, Field, Kind, Type, date, number};

/// What people and programs write for a missing value.
const NULL_WORDS: [&str; 9] = ["na", "n/a", "#n/a", "null", "none", "nil", "-", ".", "?"];

// What some cell of the column is or has.
const DIGITS: u32 = 1;
const POINT: u32 = 1 << 1;
const COMMA: u32 = 1 << 2;
/// The cell, or what the user or a receipt says, leaves no doubt about the decimal mark.
const CERTAIN_MARK: u32 = 1 << 3;
/// A file with semicolons, which suggest a decimal comma.
const SEMICOLONS: u32 = 1 << 4;
/// Groups of digits that may be a phone number or an IP address.
const LIKE_AN_ADDRESS: u32 = 1 << 5;
const NO_NUMBER: u32 = 1 << 6;
const DATE: u32 = 1 << 7;
const TIME: u32 = 1 << 8;
const NO_DATE: u32 = 1 << 9;
const NOT_DAY_FIRST: u32 = 1 << 10;
const NOT_MONTH_FIRST: u32 = 1 << 11;
/// A date that both orders read, and read differently.
const EITHER_ORDER: u32 = 1 << 12;
const SHORT_YEAR: u32 = 1 << 13;
const IN_FORMAT: u32 = 1 << 14;
const NOT_IN_FORMAT: u32 = 1 << 15;
const NOT_AS_RECORDED: u32 = 1 << 16;

/// The column's numbers, as one decimal mark reads them.
#[derive(Debug, Default, Clone, Copy, Serialize, Deserialize)]
struct Numbers {
    widest: Option<Form>,
    /// A number has the other mark.
    fails: bool,
    /// A number would change as a double.
    inexact: bool,
}

/// What a file says about all its cells.
#[derive(Clone, Default)]
pub struct Notation {
    pub decimal_mark: Option<DecimalMark>,
    pub date_format: Option<DateFormat>,
    pub has_semicolons: bool,
}

#[derive(Debug, Default, Clone, Serialize, Deserialize)]
pub struct ColumnStats {
    pub name: String,
    /// The type that the job which wrote the file has recorded for it.
    pub recorded: Option<Type>,
    seen: u32,
    /// With a point as the mark, and with a comma.
    numbers: [Numbers; 2],
    /// For messages: a number with a mark, a date, and a word for null.
    examples: [Option<String>; 3],
}

impl ColumnStats {
    pub fn named(name: &str) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    fn has(&self, flags: u32) -> bool {
        self.seen & flags != 0
    }

    fn note(&mut self, flags: u32, applies: bool) {
        self.seen |= if applies { flags } else { 0 };
    }

    /// The commonest numbers, which every notation reads alike.
    #[inline]
    fn add_integer(&mut self, text: &[u8]) -> bool {
        let is_int = numeral::plain_integer(text).is_some_and(|it| i32::try_from(it).is_ok());
        for numbers in self.numbers.iter_mut().filter(|_| is_int) {
            numbers.widest.get_or_insert(Form::Int);
        }
        self.note(DIGITS, is_int);
        is_int
    }

    fn add_number(&mut self, text: &[u8], notation: &Notation) -> bool {
        let read = |mark| {
            let plain = numeral::ungrouped(text, mark)?;
            let form = numeral::form(&plain)?;
            let inexact = plain.len() > 15 || form == Form::Float;
            let exact = || number::to_double(&String::from_utf8_lossy(&plain)).is_ok();
            Some((form, inexact && !exact()))
        };
        let [points, commas] = b".,".map(|sign| text.iter().filter(|&&it| it == sign).count());
        let readings = match notation.decimal_mark {
            _ if points + commas == 0 => [read(DecimalMark::Point); 2],
            Some(DecimalMark::Point) => [read(DecimalMark::Point), None],
            Some(DecimalMark::Comma) => [None, read(DecimalMark::Comma)],
            None => [DecimalMark::Point, DecimalMark::Comma].map(read),
        };
        if readings == [None; 2] {
            return false;
        }
        for (numbers, reading) in self.numbers.iter_mut().zip(readings) {
            numbers.fails |= reading.is_none();
            numbers.widest = numbers.widest.max(reading.map(|(form, _)| form));
            numbers.inexact |= reading.is_some_and(|(_, inexact)| inexact);
        }
        self.note(DIGITS, text.iter().any(u8::is_ascii_digit));
        self.note(POINT, points > 0);
        self.note(COMMA, commas > 0);
        self.note(SEMICOLONS, notation.has_semicolons);
        self.note(CERTAIN_MARK, notation.decimal_mark.is_some() || points.min(commas) > 0);
        self.note(
            LIKE_AN_ADDRESS,
            commas == 0 && (points == 3 || (points == 0 && text.contains(&b' '))),
        );
        if points + commas > 0 {
            self.examples[0].get_or_insert_with(|| quoted(text));
        }
        true
    }

    fn add_date(&mut self, text: &[u8]) -> bool {
        let [day_first, month_first] =
            [DateOrder::DayFirst, DateOrder::MonthFirst].map(|order| date::parse(text, order));
        let Some(date) = day_first.or(month_first) else { return false };
        self.note(DATE, true);
        self.note(TIME, date.has_time);
        self.note(SHORT_YEAR, date.has_short_year);
        self.note(NOT_DAY_FIRST, day_first.is_none());
        self.note(NOT_MONTH_FIRST, month_first.is_none());
        self.note(EITHER_ORDER, day_first.zip(month_first).is_some_and(|(a, b)| a != b));
        if date.has_short_year || day_first != month_first {
            self.examples[1].get_or_insert_with(|| quoted(text));
        }
        !date.is_finer
    }

    /// Takes a cell that is not null.
    #[inline]
    pub fn add(&mut self, text: &[u8], notation: &Notation) {
        if let Some(recorded) = self.recorded.as_ref().filter(|_| !self.has(NOT_AS_RECORDED)) {
            let fits = cells::parse_declared(&Field::typed("", recorded.clone()), text).is_ok();
            self.note(NOT_AS_RECORDED, !fits);
        }
        let is_text = [NO_NUMBER, NO_DATE, NOT_IN_FORMAT].iter().all(|&flag| self.has(flag));
        if is_text && !matches!(text.first(), Some(b'0'..=b'9' | b'-' | b'.' | b',')) {
            return;
        }
        let is_number = self.add_integer(text) || self.add_number(text, notation);
        let formatted = notation.date_format.as_ref().and_then(|format| format.parse(text));
        let formatted = formatted.filter(|date| !date.is_finer);
        let is_date = !is_number && formatted.is_none() && self.add_date(text);
        self.note(IN_FORMAT, formatted.is_some());
        self.note(TIME, formatted.is_some_and(|date| date.has_time));
        if !is_number && NULL_WORDS.iter().any(|word| text.eq_ignore_ascii_case(word.as_bytes())) {
            self.examples[2].get_or_insert_with(|| quoted(text));
            return;
        }
        self.note(NO_NUMBER, !is_number);
        self.note(NO_DATE, !is_date && formatted.is_none());
        self.note(NOT_IN_FORMAT, formatted.is_none());
    }

    pub fn merge(&mut self, other: Self) {
        self.seen |= other.seen;
        self.record(other.recorded);
        for (own, other) in self.numbers.iter_mut().zip(other.numbers) {
            own.widest = own.widest.max(other.widest);
            own.fails |= other.fails;
            own.inexact |= other.inexact;
        }
        for (own, other) in self.examples.iter_mut().zip(other.examples) {
            *own = own.take().or(other);
        }
    }

    /// Adds the type that a receipt gives. If two receipts differ, the cells decide, unless one says text.
    pub fn record(&mut self, recorded: Option<Type>) {
        match (&self.recorded, &recorded) {
            (_, Some(Type::Plain(Kind::Text))) | (None, _) => self.recorded = recorded,
            (own, Some(_)) => self.note(NOT_AS_RECORDED, *own != recorded),
            _ => {}
        }
    }

    fn example(&self, index: usize) -> &str {
        self.examples[index].as_deref().unwrap_or_default()
    }

    /// The decimal mark, where the numbers show it. An error means that they fit both.
    fn mark(&self, is_numeric: bool) -> Result<Option<DecimalMark>, ()> {
        let believes_comma = is_numeric || self.has(CERTAIN_MARK | SEMICOLONS);
        match self.numbers.map(|numbers| numbers.fails) {
            [false, true] => Ok(Some(DecimalMark::Point)),
            [true, false] if believes_comma => Ok(Some(DecimalMark::Comma)),
            [true, true] => Ok(None),
            _ if self.has(COMMA) || (self.has(POINT) && self.has(SEMICOLONS)) => Err(()),
            _ => Ok(None),
        }
    }

    /// How to read the column's numbers, whatever else it has.
    fn number_reading(&self, mark: Option<DecimalMark>, like_mongoimport: bool) -> Reading {
        let Numbers { widest, inexact, .. } =
            self.numbers[usize::from(mark == Some(DecimalMark::Comma))];
        match widest {
            None => Reading::Empty,
            Some(Form::Int) if like_mongoimport => Reading::Int,
            Some(Form::Int | Form::Long) => Reading::Long,
            Some(form) if !inexact && (form == Form::Float || like_mongoimport) => Reading::Double,
            Some(_) => Reading::Decimal,
        }
    }

    fn order(&self) -> Option<DateOrder> {
        match [NOT_DAY_FIRST, NOT_MONTH_FIRST].map(|flag| self.has(flag)) {
            [false, true] => Some(DateOrder::DayFirst),
            [true, false] => Some(DateOrder::MonthFirst),
            _ => None,
        }
    }

    /// The reading of the cells, if the words for null were left out. An error says why there are two.
    fn reading_of_values(&self, usage: Usage) -> Result<Reading, String> {
        let date = if self.has(TIME) { Reading::Time } else { Reading::Day };
        if self.has(IN_FORMAT) && !self.has(NOT_IN_FORMAT) {
            return Ok(date);
        }
        if !self.has(NO_NUMBER) && self.has(DIGITS) {
            let [point, comma] = self.numbers.map(|numbers| numbers.fails);
            let is_address = self.has(LIKE_AN_ADDRESS) && !self.has(COMMA | CERTAIN_MARK) && !comma;
            return match self.mark(false) {
                _ if is_address || (point && comma && !usage.is_compared) => Ok(Reading::Text),
                Ok(mark) if !(point && comma) => {
                    Ok(self.number_reading(mark, usage.like_mongoimport))
                }
                _ => Err(format!(
                    "{} can be read in two ways; say which sign starts a fraction with --decimal-mark",
                    self.example(0)
                )),
            };
        }
        let is_doubtful = self.has(SHORT_YEAR)
            || (self.order().is_none() && self.has(EITHER_ORDER | NOT_DAY_FIRST));
        match self.has(DATE) && !self.has(NO_DATE) {
            true if usage.like_mongoimport && !self.has(IN_FORMAT) => Ok(Reading::Text),
            true if !is_doubtful => Ok(date),
            true if usage.is_compared => Err(format!(
                "the date {} can be read in two ways; give its pattern with --date-format",
                self.example(1)
            )),
            _ if self.seen == 0 && self.numbers[0].widest.is_none() => Ok(Reading::Empty),
            _ => Ok(Reading::Text),
        }
    }

    fn reading(&self, usage: Usage) -> Result<Reading, String> {
        match (&self.recorded, &self.examples[2]) {
            (Some(Type::Plain(Kind::Text)), _) => Ok(Reading::Text),
            (Some(recorded), _) if !self.has(NOT_AS_RECORDED) => {
                Ok(Reading::Declared(recorded.clone()))
            }
            (_, None) => self.reading_of_values(usage),
            (_, Some(word)) => match self.reading_of_values(usage) {
                Ok(Reading::Text | Reading::Empty) => Ok(Reading::Text),
                _ if !usage.is_compared => Ok(Reading::Text),
                _ => Err(format!(
                    "{word} would make its other cells compare as text; if it means null, pass --null {word}"
                )),
            },
        }
    }

    /// An error names an ambiguity, and the option that settles it.
    pub fn resolve(&self, usage: Usage) -> Result<ColumnType, String> {
        let mark = self.mark(true).unwrap_or_default();
        Ok(ColumnType {
            name: self.name.clone(),
            reading: if usage.is_untyped { self.reading(usage)? } else { Reading::Empty },
            number_reading: self.number_reading(mark, false),
            decimal_mark: mark,
            date_order: self.order(),
        })
    }
}

/// What a job does with a column.
#[derive(Clone, Copy, Default)]
pub struct Usage {
    /// Its values keep whatever type the column has. Otherwise only their notation is inferred.
    pub is_untyped: bool,
    pub is_compared: bool,
    pub like_mongoimport: bool,
}
