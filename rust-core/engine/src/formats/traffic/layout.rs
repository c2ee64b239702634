//! Where the phone and the two byte counts are in a line, and what they must look like.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::unquoted_fields::UnquotedFields;
use crate::Error;
use crate::base::error::quoted;
use crate::base::fast::digits;
use crate::formats::text::fields::{Cursor, Fields};
use crate::formats::text::lines::Line;
use crate::types::date;

/// The places of the phone, up and down, and then of the time: from 1, or negative from the end.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct TrafficColumns([i16; 3], Option<i16>);

impl TrafficColumns {
    pub(crate) const LOG: Self = Self([2, -3, -2], Some(1));
    pub(crate) const TOTALS: Self = Self([1, 2, 3], None);

    pub(crate) fn end_like_a_log(self) -> bool {
        self.0[1..] == Self::LOG.0[1..] && self.0[0] != -1
    }
}

impl FromStr for TrafficColumns {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let places: Result<Vec<i16>, _> =
            text.split(',').map(|place| place.trim().parse()).collect();
        match places.as_deref() {
            Ok(all @ (&[a, b, c] | &[a, b, c, _]))
                if all
                    .iter()
                    .enumerate()
                    .all(|(at, place)| *place != 0 && !all[..at].contains(place)) =>
            {
                Ok(Self([a, b, c], all.get(3).copied()))
            }
            _ => Err(
                "give three different columns (phone, up, down) such as 2,-3,-2: from 1, or negative from the end; a fourth is the time",
            ),
        }
    }
}

/// What else a line must have, which shows that it is whole and that its fields have not shifted.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Check {
    None,
    /// It ends in a three-digit status.
    Status,
    /// It ends in a status, and has six fields or more.
    Log,
    /// It has three fields.
    Three,
    /// It has four fields, and the last is the sum of up and down.
    Total,
}

impl Check {
    #[inline(always)]
    fn has_status(self) -> bool {
        matches!(self, Self::Status | Self::Log)
    }
}

/// What is wrong with a line.
#[derive(Debug, PartialEq, Eq)]
pub enum Fault<'a> {
    FewFields,
    CutShort,
    ManyFields,
    Status(&'a [u8]),
    Phone(&'a [u8]),
    Count(&'static str, &'a [u8]),
    Total(&'a [u8]),
}

impl From<Fault<'_>> for Error {
    fn from(fault: Fault) -> Self {
        Self::Data(match fault {
            Fault::FewFields => "the line has too few fields".into(),
            Fault::CutShort => {
                "the line seems cut short: none of the first lines has its number of fields".into()
            }
            Fault::ManyFields => "the line has more fields than the others".into(),
            Fault::Status(field) => {
                format!(
                    "the line ends in {}, not a three-digit status: it is cut short or has shifted",
                    quoted(field)
                )
            }
            Fault::Phone(field) => format!("the phone is {}, which is not digits", quoted(field)),
            Fault::Count(name, field) => {
                format!("{name} is {}, which is not a count of bytes", quoted(field))
            }
            Fault::Total(field) => {
                format!("the total is {}, which is not up plus down", quoted(field))
            }
        })
    }
}

#[derive(Debug, PartialEq, Eq)]
pub struct Traffic<'a> {
    pub phone: &'a [u8],
    pub up: i64,
    pub down: i64,
}

/// For each field to take: whether from the end, how many to pass on the way, and what it is.
type Steps = [(bool, usize, usize); 3];

const LOG_STEPS: Steps = [(false, 1, 0), (true, 0, 2), (true, 0, 1)];
const TOTALS_STEPS: Steps = [(false, 0, 0), (false, 0, 1), (false, 0, 2)];

/// How every line of one file is read.
#[derive(Debug, Clone)]
pub struct Layout {
    pub separator: u8,
    check: Check,
    steps: Steps,
    time: Option<i16>,
    /// The numbers of fields that the file's surely whole lines have.
    pub widths: Vec<usize>,
}

/// Spreadsheets may add `.0` or `.00`. Three zeros could as well be a thousand, and are refused.
#[inline(always)]
fn count(field: &[u8]) -> Option<i64> {
    let number = match digits::parse(field) {
        Some(number) => number,
        None => digits::parse(field.strip_suffix(b".0").or(field.strip_suffix(b".00"))?)?,
    };
    number.try_into().ok()
}

impl Layout {
    pub fn new(separator: u8, columns: TrafficColumns, check: Check) -> Self {
        let mut order = [0, 1, 2];
        order.sort_by_key(|&what| (columns.0[what] < 0, columns.0[what].unsigned_abs()));
        // A status is taken off the end first.
        let mut taken = [0, usize::from(check.has_status())];
        let steps = order.map(|what| {
            let (from_end, place) =
                (columns.0[what] < 0, usize::from(columns.0[what].unsigned_abs()));
            (
                from_end,
                place - 1 - std::mem::replace(&mut taken[usize::from(from_end)], place),
                what,
            )
        });
        Self { separator, check, steps, time: columns.1, widths: Vec::new() }
    }

    /// The line without stray separators at its end.
    #[inline(always)]
    pub fn trimmed<'a>(&self, line: &'a [u8]) -> &'a [u8] {
        let stray =
            line.iter().rev().take_while(|&&byte| byte == self.separator || byte == b' ').count();
        &line[..line.len() - stray]
    }

    /// The fields in the places of the phone, up and down.
    pub fn take<'a>(&self, mut fields: Fields<'a>) -> Result<[&'a [u8]; 3], Fault<'a>> {
        take(&mut fields, self.steps)
    }

    /// The line's time, in milliseconds since 1970. It is written as those, as seconds, or as a date.
    #[inline]
    pub fn time(&self, line: &[u8]) -> Result<i64, Error> {
        let mut fields = Fields::new(self.trimmed(line), self.separator);
        let field = match self.time {
            Some(place @ 1..) => fields.nth(place as usize - 1),
            Some(place) => fields.nth_back(usize::from(place.unsigned_abs()) - 1),
            None => {
                return Err(Error::Data(
                    "the line has no time; give its place as the fourth of --columns".into(),
                ));
            }
        };
        let field = field.ok_or(Fault::FewFields)?;
        match (field.len(), digits::parse(field)) {
            (12 | 13, Some(millis)) => Ok(millis as i64),
            (9 | 10, Some(seconds)) => Ok(seconds as i64 * 1000),
            _ => date::parse_unambiguous(field).map(|date| date.millis).ok_or_else(|| {
                let why = "which is neither seconds or milliseconds since 1970 nor a date";
                Error::Data(format!("the time is {}, {why}", quoted(field)))
            }),
        }
    }

    pub fn has_status(&self) -> bool {
        self.check.has_status()
    }

    /// A line whose fields are all digits as they stand needs no trimming and no unquoting.
    #[inline(always)]
    pub fn parse<'a>(&self, line: &Line<'a>) -> Result<Traffic<'a>, Fault<'a>> {
        if line.ended
            && let Some(plain) = UnquotedFields::new(line.text, self.separator)
            // With constants for the usual layouts, the compiler unrolls their steps.
            && let Ok(traffic) = match self.check {
                Check::Log => read(plain, Check::Log, LOG_STEPS),
                Check::Total => read(plain, Check::Total, TOTALS_STEPS),
                _ if line.text.last().is_some_and(u8::is_ascii_alphanumeric) => {
                    read(plain, self.check, self.steps)
                }
                _ => Err(Fault::FewFields),
            }
        {
            return Ok(traffic);
        }
        self.parse_any(line)
    }

    #[inline(never)]
    fn parse_any<'a>(&self, line: &Line<'a>) -> Result<Traffic<'a>, Fault<'a>> {
        let text = self.trimmed(line.text);
        let fields = Fields::new(text, self.separator);
        // What is left of a count may pass for a status.
        let doubtful = !line.ended || line.text[text.len()..].iter().any(|&byte| byte != b' ');
        if self.has_status() && doubtful && !self.widths.is_empty() {
            take_status(&mut fields.clone())?;
            if !self.widths.contains(&fields.clone().count()) {
                return Err(Fault::CutShort);
            }
        }
        read(fields, self.check, self.steps)
    }
}

#[inline(always)]
fn take_status<'a>(fields: &mut impl Cursor<'a>) -> Result<(), Fault<'a>> {
    match fields.next_back().ok_or(Fault::FewFields)? {
        [b'0'..=b'9', b'0'..=b'9', b'0'..=b'9'] => Ok(()),
        other => Err(Fault::Status(other)),
    }
}

#[inline(always)]
fn take<'a>(fields: &mut impl Cursor<'a>, steps: Steps) -> Result<[&'a [u8]; 3], Fault<'a>> {
    let mut taken: [&[u8]; 3] = [b""; 3];
    take_step(fields, steps[0], &mut taken)?;
    take_step(fields, steps[1], &mut taken)?;
    take_step(fields, steps[2], &mut taken)?;
    Ok(taken)
}

#[inline(always)]
fn take_step<'a>(
    fields: &mut impl Cursor<'a>,
    (from_end, pass, what): (bool, usize, usize),
    taken: &mut [&'a [u8]; 3],
) -> Result<(), Fault<'a>> {
    for _ in 0..pass + 1 {
        let field = if from_end { fields.next_back() } else { fields.next() };
        taken[what] = field.ok_or(Fault::FewFields)?;
    }
    Ok(())
}

#[inline(always)]
fn read<'a>(
    mut fields: impl Cursor<'a>,
    check: Check,
    steps: Steps,
) -> Result<Traffic<'a>, Fault<'a>> {
    if check.has_status() {
        take_status(&mut fields)?;
    }
    let [phone, up, down] = take(&mut fields, steps)?;
    if !digits::are_all(phone.strip_prefix(b"+").unwrap_or(phone)) {
        return Err(Fault::Phone(phone));
    }
    let up = count(up).ok_or(Fault::Count("up", up))?;
    let down = count(down).ok_or(Fault::Count("down", down))?;
    if check == Check::Total {
        let total = fields.next().ok_or(Fault::FewFields)?;
        if count(total).is_none_or(|total| total - up != down) {
            return Err(Fault::Total(total));
        }
    }
    match check {
        Check::Log if fields.is_empty() => Err(Fault::FewFields),
        Check::Three | Check::Total if !fields.is_empty() => Err(Fault::ManyFields),
        _ => Ok(Traffic { phone, up, down }),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded(20_000))]

        #[test]
        fn the_short_way_changes_no_result(
            fields in prop::collection::vec(prop_oneof![6 => "[0-9]{3}", 6 => "0{1,19}", 1 => "[ \"x]?[0-9]{0,3}[ \"]?"], 3..12),
            separator in prop::sample::select(&b", "[..]),
            (columns, check) in prop::sample::select(vec![
                (TrafficColumns::LOG, Check::Log), (TrafficColumns::LOG, Check::Status), (TrafficColumns::TOTALS, Check::Total),
                (TrafficColumns::TOTALS, Check::Three), (TrafficColumns([-2, 1, -4], None), Check::None),
            ]),
        ) {
            let (layout, text) = (Layout::new(separator, columns, check), fields.join(&char::from(separator).to_string()));
            let line = Line { offset: 0, text: text.as_bytes(), ended: true, is_near_end: false };
            prop_assert_eq!(layout.parse(&line), layout.parse_any(&line));
        }
    }
}
