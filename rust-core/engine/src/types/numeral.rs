//! Numbers as tables and strings spell them: their forms, decimal marks and thousands separators.

use std::borrow::Cow;

use bson::RawBsonRef as Bson;
use serde::{Deserialize, Serialize};

use super::decimal::Decimal;
use super::kind::Value;
use super::number;
use crate::base::fast::digits;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum DecimalMark {
    #[serde(rename = ".")]
    Point,
    #[serde(rename = ",")]
    Comma,
}

/// The forms of a number's text, from the narrowest to the widest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Form {
    Int,
    Long,
    /// Digits with a fraction, or too many for a long.
    Decimal,
    /// A float as programs print it: with an exponent, or as NaN or an infinity.
    Float,
}

const NOT_FINITE: [&str; 6] = ["NaN", "nan", "Infinity", "-Infinity", "inf", "-inf"];

/// The thousands separators that are never a decimal mark: spaces and apostrophes.
const GROUP_SIGNS: [&str; 5] = [" ", "\u{a0}", "\u{202f}", "'", "\u{2019}"];

/// An integer in its one plain form. So `007` and `+1` are none, and stay as they were typed.
#[inline(always)]
pub fn plain_integer(text: &[u8]) -> Option<i64> {
    match text {
        [b'0'] | [b'1'..=b'9', ..] => digits::parse(text)?.try_into().ok(),
        [b'-', b'1'..=b'9', ..] => 0_i64.checked_sub_unsigned(digits::parse(&text[1..])?),
        _ => None,
    }
}

/// Whether the text has an exponent as programs write it. `12E3` is more likely a code.
fn is_scientific(text: &str) -> bool {
    text.split_once(['e', 'E']).is_some_and(|(digits, exponent)| {
        Decimal::from_plain(digits.as_bytes()).is_some()
            && (text.contains(['e', '.']) || exponent.starts_with(['+', '-']))
            && number::to_nearest_double(text).is_some()
            && number::to_decimal(text).is_ok()
    })
}

/// The form of a number that has a point as its mark and no thousands separators. Text that would
/// lose something as a number, such as `007`, has none.
pub fn form(text: &[u8]) -> Option<Form> {
    if let Some(number) = plain_integer(text) {
        return Some(if i32::try_from(number).is_ok() { Form::Int } else { Form::Long });
    }
    if Decimal::from_plain(text).and_then(Decimal::to_bson).is_some() {
        return Some(Form::Decimal);
    }
    let text = str::from_utf8(text).ok()?;
    (NOT_FINITE.contains(&text) || is_scientific(text)).then_some(Form::Float)
}

/// The exact value of a number that has a [`form`] and digits.
pub fn value(text: &[u8]) -> Option<Value<'static>> {
    if let Some(number) = plain_integer(text) {
        return Some(Value::Int(number));
    }
    text.last().filter(|last| last.is_ascii_digit()).and_then(|_| form(text))?;
    number::to_decimal(str::from_utf8(text).ok()?).ok().map(Bson::Decimal128).map(Value::Bson)
}

/// The text with a point as its mark and without thousands separators. Returns `None` if a point or
/// a comma is where this mark allows none.
pub fn ungrouped(text: &[u8], mark: DecimalMark) -> Option<Cow<'_, [u8]>> {
    let (decimal, other) = if mark == DecimalMark::Point { ('.', ",") } else { (',', ".") };
    let whole_text = str::from_utf8(text).ok()?;
    let unsigned = whole_text.strip_prefix(['-', '+']).unwrap_or(whole_text);
    let (whole, fraction) = unsigned.split_at(unsigned.find(decimal).unwrap_or(unsigned.len()));
    let (first, groups) =
        whole.split_at(whole.find(|sign: char| !sign.is_ascii_digit()).unwrap_or(whole.len()));
    let sign = GROUP_SIGNS.into_iter().chain([other]).find(|sign| groups.starts_with(sign));
    let is_grouped = |sign| {
        matches!(first.as_bytes(), [b'1'..=b'9', rest @ ..] if rest.len() < 3)
            && (groups.split(sign).skip(1))
                .all(|group| group.len() == 3 && digits::are_all(group.as_bytes()))
    };
    if fraction.contains(other) || !sign.map_or(!whole.contains(other), is_grouped) {
        return None;
    }
    if sign.is_none() && !fraction.starts_with(',') {
        return Some(text.into());
    }
    let mut plain = text[..text.len() - unsigned.len()].to_vec();
    plain.extend(whole.bytes().filter(|byte| sign.is_none() || byte.is_ascii_digit()));
    plain.extend(fraction.replacen(',', ".", 1).bytes());
    Some(plain.into())
}

/// Whether the text has a [`form`] when it is read with this mark.
pub fn is_numeral(text: &[u8], mark: DecimalMark) -> bool {
    ungrouped(text, mark).is_some_and(|plain| form(&plain).is_some())
}

#[cfg(test)]
mod tests {
    use super::DecimalMark::{Comma, Point};
    use super::*;

    #[test]
    fn separators_go_only_where_they_group_thousands() {
        for (text, mark, plain) in [
            ("-1,200.75", Point, Some("-1200.75")),
            ("1.200,75", Comma, Some("1200.75")),
            ("1\u{a0}200\u{a0}000,5", Comma, Some("1200000.5")),
            ("1'200.5", Point, Some("1200.5")),
            ("1,5E+10", Comma, Some("1.5E+10")),
            ("1,20", Point, None),
            ("0,200", Point, None),
            ("1234,567", Point, None),
            ("1.5", Comma, None),
            ("1.200,750", Point, None),
            ("1,200 000", Point, None),
        ] {
            assert_eq!(ungrouped(text.as_bytes(), mark).as_deref(), plain.map(str::as_bytes));
        }
    }

    #[test]
    fn text_that_a_number_would_change_has_no_form() {
        for text in ["007", "+1", "5.", "12E3", "01e5", "12e-999", "1e400", "-", "", "Nan", "1 "] {
            assert_eq!(form(text.as_bytes()), None, "{text}");
        }
        for text in ["1e16", "1.5E10", "1E-5", "NaN"] {
            assert_eq!(form(text.as_bytes()), Some(Form::Float), "{text}");
        }
    }
}
