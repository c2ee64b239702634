//! Infers one type for a table's column: the narrowest that keeps every one of its cells.

use serde::{Deserialize, Serialize};

use super::cells::{self, ColumnType, Reading};
use crate::base::error::quoted;
use crate::types::numeral::{self, Form};
use crate::types::{DateFormat, DateOrder, DecimalMark, Field, Kind, Type, date, number};

/// What people and programs write for a missing value.
const NULL_WORDS: [&str; 12] =
    ["na", "n/a", "n.a.", "..", "--", "#n/a", "null", "none", "nil", "-", ".", "?"];

// What some cell of the column is or has.
/// It has any cell at all, besides words for null.
const VALUE: u32 = 1;
const POINT: u32 = 1 << 1;
const COMMA: u32 = 1 << 2;
/// The cell, or what the user or a receipt says, leaves no doubt about the decimal mark.
const CERTAIN_MARK: u32 = 1 << 3;
/// A number with a mark, in a file that suggests a decimal comma.
const SUGGESTED_COMMA: u32 = 1 << 4;
/// A number that is unlike a phone number or an IP address, such as `123 456 789`.
const SURE_NUMBER: u32 = 1 << 5;
const NO_NUMBER: u32 = 1 << 6;
const TIME: u32 = 1 << 7;
const NO_DATE: u32 = 1 << 8;
const NOT_DAY_FIRST: u32 = 1 << 9;
const NOT_MONTH_FIRST: u32 = 1 << 10;
/// A date that both orders read, and read differently.
const EITHER_ORDER: u32 = 1 << 11;
/// A date with a two-digit year, or one that contradicts the user's pattern.
const DOUBTFUL_DATE: u32 = 1 << 12;
const IN_FORMAT: u32 = 1 << 13;
const NOT_IN_FORMAT: u32 = 1 << 14;
const NOT_AS_RECORDED: u32 = 1 << 15;
/// A number with a mark, in a file that suggests none.
const OTHER_FILE: u32 = 1 << 16;
/// A number with a currency's sign or a percent sign.
const AMOUNT: u32 = 1 << 17;
/// A number or a date whose text does not sort as its value does.
const MISSORTS: u32 = 1 << 18;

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
    /// `1.234` may well be over a thousand, and `1,5` is a number.
    pub suggests_comma: bool,
}

#[derive(Debug, Default, Clone, Serialize, Deserialize)]
pub struct ColumnStats {
    pub name: String,
    /// The type that the job which wrote the file has recorded for it.
    pub recorded: Option<Type>,
    seen: u32,
    /// With a point as the mark, and with a comma.
    numbers: [Numbers; 2],
    /// How many cells it has, and how many of them are no number, amount or date.
    cells: u64,
    words: u64,
    /// The length of its first number.
    number_length: Option<usize>,
    /// For messages: a number with a mark, a date, a word for null, and any other text.
    examples: [Option<String>; 4],
}

/// Whether the text is a number with a currency's sign or a percent sign.
fn is_amount(text: &[u8]) -> bool {
    let signs = ['$', '€', '£', '¥', '%', ' ', '\u{a0}'];
    let unsigned = str::from_utf8(text.strip_prefix(b"-").unwrap_or(text)).unwrap_or_default();
    let bare = unsigned.trim_matches(signs).as_bytes();
    bare.len() < unsigned.len()
        && [DecimalMark::Point, DecimalMark::Comma]
            .into_iter()
            .any(|mark| numeral::is_numeral(bare, mark))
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
        self.note(SURE_NUMBER, is_int);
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
        self.note(POINT, points > 0);
        self.note(COMMA, commas > 0);
        let is_marked = points + commas > 0 && notation.decimal_mark.is_none();
        self.note(if notation.suggests_comma { SUGGESTED_COMMA } else { OTHER_FILE }, is_marked);
        self.note(CERTAIN_MARK, notation.decimal_mark.is_some() || points.min(commas) > 0);
        let spaces = text.iter().filter(|&&byte| byte == b' ').count();
        let is_like_address = commas == 0 && text.get(3) == Some(&b'.') && points == 3
            || points + commas == 0 && spaces >= 2 && text[3] == b' ';
        let has_digits = text.iter().any(u8::is_ascii_digit);
        self.note(SURE_NUMBER, has_digits && (!is_like_address || notation.decimal_mark.is_some()));
        if points + commas > 0 {
            self.examples[0].get_or_insert_with(|| quoted(text));
        }
        true
    }

    fn add_date(&mut self, text: &[u8], notation: &Notation) -> bool {
        let [day_first, month_first] =
            [DateOrder::DayFirst, DateOrder::MonthFirst].map(|order| date::parse(text, order));
        let Some(date) = day_first.or(month_first) else { return false };
        self.note(TIME, date.has_time);
        let contradicts = notation.date_format.is_some() && day_first != month_first;
        self.note(DOUBTFUL_DATE, date.has_short_year || contradicts);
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
        self.cells += 1;
        let is_text = [NO_NUMBER, NO_DATE, NOT_IN_FORMAT].iter().all(|&flag| self.has(flag));
        if is_text && !text.iter().any(u8::is_ascii_digit) {
            self.words += 1;
            return;
        }
        let is_number = self.add_integer(text) || self.add_number(text, notation);
        let formatted = notation.date_format.as_ref().and_then(|format| format.parse(text));
        let formatted = formatted.filter(|date| !date.is_finer);
        let is_date = !is_number && formatted.is_none() && self.add_date(text, notation);
        self.note(IN_FORMAT, formatted.is_some());
        self.note(TIME, formatted.is_some_and(|date| date.has_time));
        if !is_number && NULL_WORDS.iter().any(|word| text.eq_ignore_ascii_case(word.as_bytes())) {
            self.examples[2].get_or_insert_with(|| quoted(text));
            return;
        }
        if is_number {
            let is_as_long = *self.number_length.get_or_insert(text.len()) == text.len();
            self.note(MISSORTS, !is_as_long || text[0] == b'-');
        } else if is_date || formatted.is_some() {
            self.note(MISSORTS, text.get(4) != Some(&b'-'));
        } else {
            let is_amount = is_amount(text);
            self.note(AMOUNT, is_amount);
            self.words += u64::from(!is_amount);
            self.examples[3].get_or_insert_with(|| quoted(text));
        }
        self.note(VALUE, true);
        self.note(NO_NUMBER, !is_number);
        self.note(NO_DATE, !is_date && formatted.is_none());
        self.note(NOT_IN_FORMAT, formatted.is_none());
    }

    pub fn merge(&mut self, other: Self) {
        self.seen |= other.seen;
        (self.cells, self.words) = (self.cells + other.cells, self.words + other.words);
        self.note(
            MISSORTS,
            self.number_length.zip(other.number_length).is_some_and(|(a, b)| a != b),
        );
        self.number_length = self.number_length.or(other.number_length);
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

    /// Adds the type that a file's receipt gives, if it has one. If files differ, the cells decide,
    /// unless one says text.
    pub fn record(&mut self, recorded: Option<Type>) {
        self.note(
            NOT_AS_RECORDED,
            recorded.is_none() || self.recorded.as_ref().is_some_and(|_| self.recorded != recorded),
        );
        if self.recorded.is_none() || recorded == Some(Type::Plain(Kind::Text)) {
            self.recorded = recorded;
        }
    }

    /// Adds what the table that the cells were taken from has shown.
    pub fn assume(&mut self, mark: Option<DecimalMark>, order: Option<DateOrder>) {
        if let Some(mark) = mark {
            self.numbers[usize::from(mark == DecimalMark::Point)].fails = true;
            self.note(CERTAIN_MARK, true);
        }
        self.note(NOT_MONTH_FIRST, order == Some(DateOrder::DayFirst));
        self.note(NOT_DAY_FIRST, order == Some(DateOrder::MonthFirst));
    }

    /// What [`Self::assume`] takes. A point goes without saying, unless a cell could be misread.
    pub fn notation(&self) -> (Option<DecimalMark>, Option<DateOrder>) {
        let mark = self.mark(false).unwrap_or_default();
        (mark.filter(|_| self.has(COMMA | SUGGESTED_COMMA | CERTAIN_MARK)), self.order())
    }

    /// The type for a receipt, since some cells of text could be taken for numbers without the others.
    pub fn type_to_record(&self) -> Option<Type> {
        let is_text = self.has(NO_NUMBER) && self.has(NO_DATE) && self.words * 20 >= self.cells;
        self.recorded.clone().or(is_text.then_some(Type::Plain(Kind::Text)))
    }

    fn example(&self, index: usize) -> &str {
        self.examples[index].as_deref().unwrap_or_default()
    }

    /// The decimal mark, where the numbers show it. An error means that they fit both.
    fn mark(&self, is_numeric: bool) -> Result<Option<DecimalMark>, ()> {
        let believes_comma = is_numeric || self.has(CERTAIN_MARK | SUGGESTED_COMMA);
        match self.numbers.map(|numbers| numbers.fails) {
            // Files of two conventions cannot vouch for each other.
            [true, false] if self.has(SUGGESTED_COMMA) && self.has(OTHER_FILE) => Err(()),
            [false, true] if self.has(SUGGESTED_COMMA) && self.has(OTHER_FILE) => Ok(None),
            [false, true] => Ok(Some(DecimalMark::Point)),
            [true, false] if believes_comma => Ok(Some(DecimalMark::Comma)),
            [true, true] => Ok(None),
            _ if self.has(COMMA) || (self.has(POINT) && self.has(SUGGESTED_COMMA)) => Err(()),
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

    /// The reading of a column that has only numbers.
    fn reading_of_numbers(&self, usage: Usage) -> Verdict {
        let two_ways = || {
            let example = self.example(0);
            format!(
                "{example} can be read in two ways; say which sign starts a fraction with --decimal-mark"
            )
        };
        match self.mark(false) {
            _ if !self.has(SURE_NUMBER) => Verdict::TextSoFar(None),
            Err(()) => Verdict::Ambiguous(two_ways()),
            // The points of codes such as 1.200.300 would be lost, if they are no thousands separators.
            Ok(None) if self.numbers[0].fails => Verdict::TextSoFar(Some(two_ways())),
            Ok(mark) => Verdict::Settled(self.number_reading(mark, usage.like_mongoimport)),
        }
    }

    /// The reading of the cells, if the words for null were left out.
    fn reading_of_values(&self, usage: Usage) -> Verdict {
        let date = if self.has(TIME) { Reading::Time } else { Reading::Day };
        let is_doubtful = self.has(DOUBTFUL_DATE)
            || (self.order().is_none() && self.has(EITHER_ORDER | NOT_DAY_FIRST));
        Verdict::Settled(match self.has(NO_DATE) {
            _ if !self.has(VALUE) => Reading::Empty,
            _ if !self.has(NOT_IN_FORMAT) => date,
            _ if !self.has(NO_NUMBER) => return self.reading_of_numbers(usage),
            // A few stray cells must not make thousands of numbers or dates compare as text.
            true if usage.is_compared
                && self.has(MISSORTS | AMOUNT)
                && self.words * 20 < self.cells =>
            {
                let example = self.example(3);
                return Verdict::Ambiguous(format!(
                    "{example} would make its numbers or dates compare as text; correct such cells, pass them to --null"
                ));
            }
            true => Reading::Text,
            false if usage.like_mongoimport && !self.has(IN_FORMAT) => Reading::Text,
            false if !is_doubtful => date,
            false => {
                let example = self.example(1);
                return Verdict::TextSoFar(Some(format!(
                    "the date {example} can be read in two ways; give its pattern with --date-format"
                )));
            }
        })
    }

    fn reading(&self, usage: Usage) -> Verdict {
        match (&self.recorded, &self.examples[2]) {
            (Some(Type::Plain(Kind::Text)), _) => Verdict::Settled(Reading::Text),
            (Some(recorded), _) if !self.has(NOT_AS_RECORDED) => {
                Verdict::Settled(Reading::Declared(recorded.clone()))
            }
            (_, None) => self.reading_of_values(usage),
            _ if !usage.is_compared => Verdict::Settled(Reading::Text),
            (_, Some(word)) => match self.reading_of_values(usage) {
                text @ Verdict::Settled(Reading::Text) => text,
                Verdict::Settled(Reading::Empty) => Verdict::TextSoFar(None),
                _ => Verdict::Ambiguous(format!(
                    "{word} would make its other cells compare as text; if it means null, pass --null {word}"
                )),
            },
        }
    }

    /// An error names an ambiguity, and the option that settles it. Unless the cells were all that the
    /// column has (`is_exact`), more of them may settle it too.
    pub fn resolve(&self, usage: Usage, is_exact: bool) -> Result<ColumnType, String> {
        let reading = match self.reading(usage) {
            _ if !usage.is_untyped => Reading::Empty,
            Verdict::Settled(reading) => reading,
            Verdict::Ambiguous(why) => return Err(why),
            Verdict::TextSoFar(Some(why)) if usage.is_compared => return Err(why),
            Verdict::TextSoFar(_) if is_exact => Reading::Text,
            Verdict::TextSoFar(why) => return Err(why.unwrap_or_default()),
        };
        let mark = self.mark(true).unwrap_or_default();
        Ok(ColumnType {
            name: self.name.clone(),
            reading,
            number_reading: self.number_reading(mark, false),
            decimal_mark: mark,
            suggested_comma: (self.has(SUGGESTED_COMMA | OTHER_FILE))
                .then(|| self.has(SUGGESTED_COMMA)),
            date_order: self.order(),
        })
    }
}

/// What the cells say about their column's type.
enum Verdict {
    /// Tasks notice any cell that would change it.
    Settled(Reading),
    /// It is text, unless other cells show what these are. With a reason, text would compare wrongly.
    TextSoFar(Option<String>),
    Ambiguous(String),
}

/// What a job does with a column.
#[derive(Clone, Copy, Default)]
pub struct Usage {
    /// Its values keep whatever type the column has. Otherwise only their notation is inferred.
    pub is_untyped: bool,
    pub is_compared: bool,
    pub like_mongoimport: bool,
}
