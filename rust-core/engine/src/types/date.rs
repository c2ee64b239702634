//! Dates and times as tables spell them. A time with no zone is in UTC.

use std::str::FromStr;

use jiff::civil::{Date, Time};
use jiff::fmt::strtime::BrokenDownTime;
use serde::{Deserialize, Serialize};

use crate::base::error::refuse;
use crate::{Error, Result};

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];

/// How to read `01/04/2026`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum DateOrder {
    DayFirst,
    MonthFirst,
}

/// What a date's text says.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Spelled {
    pub day: Date,
    /// The instant, in milliseconds since 1970.
    pub millis: i64,
    pub has_time: bool,
    /// It has digits below a millisecond, which `millis` leaves out.
    pub is_finer: bool,
    /// The year has two digits, so the century is a guess.
    pub has_short_year: bool,
}

impl Spelled {
    #[inline]
    fn new(day: Date, time: Option<Time>, offset_seconds: i32) -> Self {
        let of_day = time.unwrap_or_default();
        let [hour, minute, second] =
            [of_day.hour(), of_day.minute(), of_day.second()].map(i64::from);
        let seconds = ((days_since_1970(day) * 24 + hour) * 60 + minute) * 60 + second;
        Self {
            day,
            millis: (seconds - i64::from(offset_seconds)) * 1000 + i64::from(of_day.millisecond()),
            has_time: time.is_some(),
            is_finer: of_day.subsec_nanosecond() % 1_000_000 != 0,
            has_short_year: false,
        }
    }
}

#[inline]
fn days_since_1970(day: Date) -> i64 {
    let leap_days = |year: i64| year.div_euclid(4) - year.div_euclid(100) + year.div_euclid(400);
    let year = i64::from(day.year());
    (year - 1970) * 365 + leap_days(year - 1) - leap_days(1969) + i64::from(day.day_of_year()) - 1
}

/// The commonest spelling, `2026-03-14`.
#[inline]
pub fn iso_day(text: &[u8]) -> Option<Date> {
    let [a, b, c, d, b'-', e, f, b'-', g, h] = *text else { return None };
    Date::new(number(&[a, b, c, d])? as i16, small(&[e, f])?, small(&[g, h])?).ok()
}

/// The text that is left to parse.
struct Scanner<'a>(&'a [u8]);

impl<'a> Scanner<'a> {
    #[inline]
    fn run(&mut self, of: impl Fn(&u8) -> bool) -> &'a [u8] {
        let run;
        (run, self.0) = self.0.split_at(self.0.iter().take_while(|byte| of(byte)).count());
        run
    }

    #[inline]
    fn accept(&mut self, word: &str) -> bool {
        let found = self.0.get(..word.len());
        found.is_some_and(|found| found.eq_ignore_ascii_case(word.as_bytes()))
            && self.0.split_off(..word.len()).is_some()
    }

    /// A number or a month's name.
    #[inline]
    fn part(&mut self) -> &'a [u8] {
        match self.run(u8::is_ascii_digit) {
            [] => self.run(u8::is_ascii_alphabetic),
            digits => digits,
        }
    }

    fn day(&mut self, order: DateOrder) -> Option<(Date, bool)> {
        let is_gap = |byte: &u8| b"-/., ".contains(byte);
        let (a, gap, b, next_gap, c) =
            (self.part(), self.run(is_gap), self.part(), self.run(is_gap), self.part());
        let (year, month, day) = match (gap, a.len()) {
            _ if gap.is_empty() || next_gap.is_empty() => return None,
            _ if let Some(month) = month_named(a) => (c, month, b),
            (_, 4) if let Some(month) = month_named(b) => (a, month, c),
            _ if let Some(month) = month_named(b) => (c, month, a),
            _ if gap != next_gap => return None,
            // Version numbers have points too, but no leading zeros.
            (b".", 4) if b.len() + c.len() == 4 => (a, small(b)?, c),
            (b"-" | b"/", 4) => (a, small(b)?, c),
            (b".", _) if c.len() == 4 || a.len() + b.len() == 4 => (c, small(b)?, a),
            (b"-", _) if c.len() != 4 => return None,
            (b"-" | b"/", _) if order == DateOrder::DayFirst => (c, small(b)?, a),
            (b"-" | b"/", _) => (c, small(a)?, b),
            _ => return None,
        };
        let (year, is_short) = match year.len() {
            4 => (number(year)?, false),
            2 => (2000 + number(year)?, true),
            _ => return None,
        };
        Some((Date::new(year as i16, month, small(day)?).ok()?, is_short))
    }

    fn two_digits(&mut self) -> Option<i8> {
        small(self.0.split_off(..2)?)
    }

    fn time(&mut self) -> Option<Time> {
        let hour = small(self.run(u8::is_ascii_digit))?;
        let minute = self.accept(":").then(|| self.two_digits())??;
        let (mut second, mut nanos) = (0, 0);
        if self.accept(":") {
            second = self.two_digits()?;
            if self.accept(".") {
                let fraction = self.run(u8::is_ascii_digit);
                nanos = number(fraction)? * 10_i32.pow(9 - fraction.len() as u32);
            }
        }
        self.accept(" ");
        let half = ["AM", "PM"].into_iter().position(|half| self.accept(half));
        let hour = match half {
            Some(half) if (1..=12).contains(&hour) => hour % 12 + 12 * half as i8,
            Some(_) => return None,
            None => hour,
        };
        Time::new(hour, minute, second, nanos).ok()
    }

    /// The zone's offset in seconds.
    fn zone(&mut self) -> Option<i32> {
        self.accept(" ");
        if self.0.is_empty() || ["Z", "UTC", "GMT"].into_iter().any(|name| self.accept(name)) {
            return Some(0);
        }
        let sign = if self.accept("-") { -1 } else { self.accept("+").then_some(1)? };
        let hours = self.two_digits()?;
        let minutes = if self.accept(":") || !self.0.is_empty() { self.two_digits()? } else { 0 };
        (hours < 24 && minutes < 60)
            .then(|| sign * (i32::from(hours) * 3600 + i32::from(minutes) * 60))
    }
}

#[inline]
fn number(digits: &[u8]) -> Option<i32> {
    let add = |sum, digit: &u8| digit.is_ascii_digit().then(|| sum * 10 + i32::from(digit - b'0'));
    (1..=9).contains(&digits.len()).then(|| digits.iter().try_fold(0, add))?
}

#[inline]
fn small(digits: &[u8]) -> Option<i8> {
    number(digits).filter(|_| digits.len() <= 2).map(|number| number as i8)
}

#[inline]
fn month_named(word: &[u8]) -> Option<i8> {
    word.get(2).filter(|letter| letter.is_ascii_alphabetic())?;
    let starts = |name: &&str| {
        name.as_bytes().get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word))
    };
    MONTHS.iter().position(starts).map(|index| index as i8 + 1)
}

/// Reads `2026-03-14`, `14.03.2026`, `14 Mar 2026`, `March 14, 2026` or, in this order, `14/03/2026`.
/// A time such as `9:30`, `09:30:15.25 PM` or `09:30+01:00` may follow.
pub fn parse(text: &[u8], order: DateOrder) -> Option<Spelled> {
    let mut scanner = Scanner(text);
    let (day, has_short_year) = match text.get(..10).and_then(iso_day) {
        Some(day) => scanner.0.split_off(..10).map(|_| (day, false))?,
        None => scanner.day(order)?,
    };
    let (mut time, mut offset) = (None, 0);
    if [" ", "T", ", "].into_iter().any(|gap| scanner.accept(gap)) {
        (time, offset) = (Some(scanner.time()?), scanner.zone()?);
    }
    scanner.0.is_empty().then(|| Spelled { has_short_year, ..Spelled::new(day, time, offset) })
}

/// The same for a date that has only one reading.
pub fn parse_unambiguous(text: &[u8]) -> Option<Spelled> {
    let day_first = parse(text, DateOrder::DayFirst);
    let starts_with_year = text.get(..4).and_then(number).is_some();
    let month_first = if starts_with_year { day_first } else { parse(text, DateOrder::MonthFirst) };
    let found = match (day_first, month_first) {
        (Some(a), Some(b)) if a != b => None,
        (a, b) => a.or(b),
    };
    found.filter(|date| !date.has_short_year)
}

/// A user's pattern for dates, in strptime's syntax.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct DateFormat(pub String);

/// Translates a pattern of Java's and Spark's, such as `dd/MM/yyyy HH:mm`.
fn from_java(pattern: &str) -> Result<String> {
    let (mut translated, mut quoted) = (String::new(), false);
    for run in pattern.chars().collect::<Vec<_>>().chunk_by(|a, b| a == b) {
        let directive = match (run[0], run.len()) {
            ('\'', count) => {
                quoted ^= count % 2 == 1;
                translated += &"'".repeat(count / 2);
                continue;
            }
            (sign, _) if quoted || !sign.is_ascii_alphabetic() => {
                translated.extend(run);
                continue;
            }
            ('y', 2) => "%y",
            ('y', _) => "%Y",
            ('M', ..=2) => "%m",
            ('M', 3) => "%b",
            ('M', _) => "%B",
            ('E', ..=3) => "%a",
            ('E', _) => "%A",
            ('d', _) => "%d",
            ('H', _) => "%H",
            ('h', _) => "%I",
            ('m', _) => "%M",
            ('s', _) => "%S",
            ('S', _) => "%f",
            ('a', _) => "%p",
            ('X' | 'x', 3..) => "%:z",
            ('X' | 'x' | 'Z', _) => "%z",
            (letter, _) => return refuse(format!("{letter} is no letter of a date's pattern")),
        };
        translated += directive;
    }
    Ok(translated)
}

impl FromStr for DateFormat {
    type Err = Error;

    fn from_str(pattern: &str) -> Result<Self> {
        let format = Self(if pattern.contains('%') { pattern.into() } else { from_java(pattern)? });
        let day = Date::constant(2026, 11, 23);
        let mut example =
            BrokenDownTime::from(day.to_datetime(Time::constant(21, 30, 15, 250_000_000)));
        example.set_offset(Some(jiff::tz::Offset::UTC));
        let example = example.to_string(&format.0);
        match example.ok().and_then(|example| format.parse(example.as_bytes())) {
            Some(read) if read.day == day => Ok(format),
            _ => refuse(format!(
                "{pattern:?} is no pattern with a year, a month and a day, such as dd/MM/yyyy or %d/%m/%Y"
            )),
        }
    }
}

impl DateFormat {
    pub fn parse(&self, text: &[u8]) -> Option<Spelled> {
        let parts = BrokenDownTime::parse(&self.0, text).ok()?;
        let time = parts.hour().map(|_| parts.to_time()).transpose().ok()?;
        let offset = parts.offset().map_or(0, |offset| offset.seconds());
        // `%Y` would take 26 for a year of the first century.
        let day = parts.to_date().ok();
        let is_whole = |day: &Date| day.year() >= 100 || text.windows(2).any(|pair| pair == b"00");
        Some(Spelled::new(day.filter(is_whole)?, time, offset))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(date: Option<Spelled>) -> Option<String> {
        date.map(|date| bson::DateTime::from_millis(date.millis).try_to_rfc3339_string().unwrap())
    }

    #[test]
    fn the_usual_spellings_are_one_day() {
        for text in [
            "2026-03-14",
            "2026/3/14",
            "2026.03.14",
            "14.03.2026",
            "14.3.2026",
            "14/03/2026",
            "3/14/2026",
            "14-03-2026",
            "14 Mar 2026",
            "14-MAR-2026",
            "March 14, 2026",
            "2026-03-14T01:00+01:00",
            "3/14/2026 12:00:00 AM",
            "2026-03-13 23:30:00.000 -0030",
        ] {
            let found = shown(parse_unambiguous(text.as_bytes()));
            assert_eq!(found.as_deref(), Some("2026-03-14T00:00:00Z"), "{text}");
        }
        let [last, early] = ["9999-12-31 23:59:59", "1969-12-31T23:59:59.9995Z"]
            .map(|text| parse_unambiguous(text.as_bytes()).unwrap());
        assert_eq!((last.millis, early.millis, early.is_finer), (253_402_300_799_000, -1, true));
    }

    proptest::proptest! {
        #![proptest_config(crate::seeded(2000))]

        #[test]
        fn any_instant_is_read_as_the_bson_library_writes_it(millis in -62_167_219_200_000_i64..253_402_300_800_000) {
            let text = bson::DateTime::from_millis(millis).try_to_rfc3339_string().unwrap();
            proptest::prop_assert_eq!(parse_unambiguous(text.as_bytes()).unwrap().millis, millis);
        }
    }

    #[test]
    fn doubtful_and_impossible_dates_are_none() {
        for text in [
            "01/04/2026",
            "14/03/26",
            "2026-02-30",
            "2026.1.5",
            "1.2.10",
            "10-11-12",
            "2026-03",
            "2026-03-14 24:00",
            "2026-03-14 13:00 PM",
            "2026-03-14x",
            "2026-03-14 9",
            "1 2 2026",
        ] {
            assert_eq!(parse_unambiguous(text.as_bytes()), None, "{text}");
        }
    }

    #[test]
    fn a_pattern_may_be_javas_or_strptimes() {
        for (pattern, text) in [
            ("dd/MM/yy HH:mm", "01/04/26 09:30"),
            ("%m%d%Y %H%M", "04012026 0930"),
            ("yyyy-MM-dd'T'hh:mm a XXX", "2026-04-01T10:30 AM +01:00"),
        ] {
            let found = shown(pattern.parse::<DateFormat>().unwrap().parse(text.as_bytes()));
            assert_eq!(found.as_deref(), Some("2026-04-01T09:30:00Z"), "{pattern}");
        }
        for pattern in ["dd/mm/yyyy", "YYYY-MM-DD", "%Y", "%"] {
            assert!(pattern.parse::<DateFormat>().is_err(), "{pattern}");
        }
        assert_eq!("d/M/yyyy".parse::<DateFormat>().unwrap().parse(b"1/4/26"), None);
    }
}
