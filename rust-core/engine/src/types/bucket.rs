//! The year, month, day or hour that a time lies in.

use std::str::FromStr;

use bson::RawBsonRef as Bson;
use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};

use super::convert::{Cell, mismatch};
use super::date::{self, Spelled};
use super::kind::{Kind, Value};
use crate::base::error::refuse;
use crate::base::{Parsed, did_you_mean};
use crate::{Error, Result};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Unit {
    Year,
    Month,
    Day,
    Hour,
}

impl Unit {
    const NAMES: [&str; 4] = ["year", "month", "day", "hour"];

    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize]
    }

    /// Takes `day(created)` apart. Any other text is a field's name.
    pub fn split(item: &str) -> (Option<Self>, &str) {
        let call = item.strip_suffix(')').and_then(|call| call.split_once('('));
        let known = call.and_then(|(word, field)| {
            let mut units = [Self::Year, Self::Month, Self::Day, Self::Hour].into_iter();
            Some((units.find(|unit| word.eq_ignore_ascii_case(unit.name()))?, field.trim()))
        });
        known.map_or((None, item), |(unit, field)| (Some(unit), field))
    }

    /// Whether a column has the name that a unit gives it.
    pub fn names(column: &str) -> bool {
        column.rsplit_once('_').is_some_and(|(_, unit)| Self::NAMES.contains(&unit))
    }

    pub fn column(self, field: &str) -> String {
        format!("{field}_{}", self.name())
    }
}

/// A time zone. Its rules come from the copy of the IANA database in this library, so all nodes agree.
#[derive(Debug, Clone)]
pub struct Zone(TimeZone);

impl FromStr for Zone {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        // The offset of the first instant of 1970 in that zone.
        let offset = || date::parse_unambiguous(format!("1970-01-01T00:00{name}").as_bytes());
        let fixed = name.starts_with(['+', '-']).then(offset).flatten().and_then(|start| {
            jiff::tz::Offset::from_seconds((-start.millis / 1000) as i32).ok().map(TimeZone::fixed)
        });
        fixed.or_else(|| TimeZone::get(name).ok()).map(Self).map_or_else(
            || {
                let known: Vec<_> = jiff::tz::db().available().map(|it| it.to_string()).collect();
                let hint = did_you_mean(name, known.iter().map(String::as_str));
                refuse(format!("{name:?} is no time zone such as Europe/Berlin or +05:30{hint}"))
            },
            Ok,
        )
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Bucket {
    pub unit: Unit,
    /// UTC if there is none.
    pub zone: Option<Parsed<Zone>>,
}

impl Bucket {
    /// A year is a number, and the others are text that sorts by time.
    pub fn kind(&self) -> Kind {
        if self.unit == Unit::Year { Kind::Int } else { Kind::Text }
    }

    #[inline]
    fn of_local(&self, time: DateTime) -> Option<Cell<'static>> {
        let year = u16::try_from(time.year()).ok()?;
        let length = match self.unit {
            Unit::Year => return Some(Cell::Plain(Value::Int(year.into()))),
            Unit::Month => 7,
            Unit::Day => 10,
            Unit::Hour => 13,
        };
        let two = |number: u8| [b'0' + number / 10, b'0' + number % 10];
        let ([a, b], [c, d]) = (two((year / 100) as u8), two((year % 100) as u8));
        let [[e, f], [g, h], [i, j]] =
            [time.month(), time.day(), time.hour()].map(|number| two(number as u8));
        Some(Cell::Short([a, b, c, d, b'-', e, f, b'-', g, h, b'-', i, j], length))
    }

    /// For the instant at these milliseconds since 1970.
    #[inline]
    pub fn of_instant(&self, millis: i64) -> Result<Cell<'static>> {
        let local = Timestamp::from_second(millis.div_euclid(1000)).map(|at| match &self.zone {
            Some(zone) => zone.0.to_datetime(at),
            None => jiff::tz::Offset::UTC.to_datetime(at),
        });
        local.ok().and_then(|local| self.of_local(local)).ok_or_else(|| {
            mismatch(
                "date from 0000-01-01 to 9999-12-29",
                bson::DateTime::from_millis(millis).into(),
            )
        })
    }

    /// The milliseconds by which local time is ahead of UTC at this instant.
    pub fn offset_at(&self, millis: i64) -> i64 {
        let at = Timestamp::from_second(millis.div_euclid(1000)).ok();
        self.zone
            .as_ref()
            .zip(at)
            .map_or(0, |(zone, at)| i64::from(zone.0.to_offset(at).seconds()) * 1000)
    }

    /// A date with no time is the same day in every zone.
    pub fn of_spelled(&self, date: Spelled) -> Result<Cell<'static>> {
        let day = (!date.has_time).then(|| self.of_local(date.day.into())).flatten();
        day.map_or_else(|| self.of_instant(date.millis), Ok)
    }

    /// An ObjectId stands for the second at which it was made.
    #[inline]
    pub fn of(&self, value: Bson) -> Result<Cell<'static>> {
        match value {
            Bson::DateTime(date) => self.of_instant(date.timestamp_millis()),
            Bson::Null | Bson::Undefined => Ok(Cell::Plain(Value::Null)),
            Bson::String(text) if text.trim().is_empty() => Ok(Cell::Plain(Value::Null)),
            Bson::String(text) if let Some(date) = date::parse_unambiguous(text.as_bytes()) => {
                self.of_spelled(date)
            }
            Bson::ObjectId(id) => self.of_instant(id.timestamp().timestamp_millis()),
            Bson::Timestamp(stamp) => self.of_instant(i64::from(stamp.time) * 1000),
            _ => Err(mismatch("date", value)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn label(unit: Unit, zone: &str, text: &str) -> String {
        let bucket = Bucket { unit, zone: Some(Parsed::new(zone.into()).unwrap()) };
        match bucket.of(Bson::String(text)).unwrap().value() {
            Value::Str(label) => String::from_utf8_lossy(label).into(),
            other => format!("{other:?}"),
        }
    }

    #[test]
    fn an_instant_moves_with_the_zone_and_a_day_does_not() {
        assert_eq!(label(Unit::Hour, "Europe/Berlin", "2026-03-29T00:59:59Z"), "2026-03-29-01");
        assert_eq!(label(Unit::Hour, "Europe/Berlin", "2026-03-29T01:00:00Z"), "2026-03-29-03");
        assert_eq!(label(Unit::Day, "-05:30", "2026-03-01T05:29:59.9999Z"), "2026-02-28");
        assert_eq!(label(Unit::Month, "America/New_York", "2026-03-01"), "2026-03");
        assert_eq!(label(Unit::Year, "UTC", "1969-12-31T23:59:59.999Z"), "Int(1969)");
    }

    #[test]
    fn a_misspelt_zone_gets_a_suggestion() {
        let message = "Europe/Berlim".parse::<Zone>().unwrap_err().to_string();
        assert!(message.ends_with("did you mean \"Europe/Berlin\"?"), "{message}");
    }
}
