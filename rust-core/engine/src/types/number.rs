//! Numbers from other forms of number. Nothing is lost in silence.

use bson::Decimal128;
use smallvec::SmallVec;

use super::decimal::Decimal;
use crate::base::error::wrong;
use crate::base::fast;
use crate::{Error, Result};

#[inline]
pub fn add(a: i64, b: i64, name: &str) -> Result<i64> {
    a.checked_add(b).ok_or_else(|| overflow(name))
}

#[cold]
fn overflow(name: &str) -> Error {
    Error::Data(format!("the sum for {name} overflows: it does not fit 64 bits"))
}

#[inline(always)]
pub fn from_double(number: f64, truncate: bool) -> Result<i64> {
    const LIMIT: f64 = -(i64::MIN as f64);
    if !(-LIMIT..LIMIT).contains(&number) {
        Err(Error::Data(format!("{number:e} does not fit a long")))
    } else if !truncate && number as i64 as f64 != number {
        Err(Error::Data(format!("{number} is not a whole number")))
    } else {
        Ok(number as i64)
    }
}

/// A finite number, exactly: `0.digits` times ten to the power of `point`.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Digits {
    negative: bool,
    /// ASCII, with no zero at either end. Zero has none.
    digits: SmallVec<u8, 40>,
    point: i32,
}

impl Digits {
    /// Reads decimal text such as `15`, `-15.0` or `1.5E+1`.
    pub fn parse(text: &str) -> Option<Self> {
        let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
        let (digits, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
        let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
        let mut digits: SmallVec<u8, 40> = whole.bytes().chain(fraction.bytes()).collect();
        let exponent = exponent
            .parse::<i16>()
            .ok()
            .filter(|_| !digits.is_empty() && digits.iter().all(u8::is_ascii_digit))?;
        let Some(last) = digits.iter().rposition(|&digit| digit != b'0') else {
            return Some(Self::default());
        };
        digits.truncate(last + 1);
        let zeros = digits.iter().take_while(|&&digit| digit == b'0').count();
        digits.drain(..zeros);
        Some(Self {
            negative: text.starts_with('-'),
            digits,
            point: whole.len() as i32 - zeros as i32 + i32::from(exponent),
        })
    }

    /// How many digits it needs before the point, and how many after it.
    pub fn places(&self) -> (i32, i32) {
        (self.point.max(0), (self.digits.len() as i32 - self.point).max(0))
    }

    /// Bytes that order as the numbers do.
    pub fn key(&self) -> Vec<u8> {
        let mut key = Vec::new();
        match &self.digits[..] {
            [] => key.push(0x80),
            digits => write_key(self.negative, digits, self.point, &mut key),
        }
        key
    }

    /// Appends the key of a decimal that is not zero, and whose coefficient has 64 bits.
    #[inline]
    pub fn write_short_key(Decimal { coefficient, exponent }: Decimal, out: &mut Vec<u8>) {
        let mut buffer = itoa::Buffer::new();
        let all = buffer.format(coefficient.unsigned_abs() as u64);
        write_key(
            coefficient < 0,
            all.trim_end_matches('0').as_bytes(),
            all.len() as i32 + exponent,
            out,
        );
    }
}

#[inline(always)]
fn write_key(is_negative: bool, digits: &[u8], point: i32, out: &mut Vec<u8>) {
    let (start, [a, b, c, d]) = (out.len(), (point ^ i32::MIN).to_be_bytes());
    out.extend_from_slice(&[0xff, a, b, c, d]);
    fast::append(out, digits);
    out.push(0);
    if is_negative {
        out[start..].iter_mut().for_each(|byte| *byte = !*byte);
    }
}

pub fn from_text(text: &str, truncate: bool) -> Result<i64> {
    let number = Digits::parse(text.trim()).ok_or_else(|| wrong(text, "is not a number"))?;
    let places = number.point.max(0) as usize;
    if !truncate && number.digits.len() > places {
        return Err(wrong(text, "is not a whole number"));
    }
    let sign = if number.negative { -1 } else { 1 };
    let mut places = number.digits.into_iter().chain(std::iter::repeat(b'0')).take(places);
    places
        .try_fold(0_i64, |n, digit| n.checked_mul(10)?.checked_add(sign * i64::from(digit - b'0')))
        .ok_or_else(|| wrong(text, "does not fit a long"))
}

/// Nothing is lost if the double, written with as many digits, is the same number again.
pub fn to_double(text: &str) -> Result<f64> {
    let number: f64 = text.parse().map_err(|_| wrong(text, "is not a number"))?;
    // Any fifteen digits survive.
    if text.len() <= 15 && number.is_normal() {
        return Ok(number);
    }
    let Some(exact) = Digits::parse(text) else {
        let named = !text.bytes().any(|byte| byte.is_ascii_digit());
        return if named { Ok(number) } else { Err(wrong(text, "does not fit a double")) };
    };
    let places = exact.digits.len().clamp(1, 800) - 1;
    let same = [format!("{number:e}"), format!("{number:.places$e}")]
        .iter()
        .any(|again| Digits::parse(again).as_ref() == Some(&exact));
    if same { Ok(number) } else { Err(wrong(text, "does not fit a double")) }
}

/// The bson crate's parser takes much that is no number, such as `.` or `E12`, for zero. So the text
/// must be a number here too, and the same one.
pub fn to_decimal(text: &str) -> Result<Decimal128> {
    if let Some(plain) = Decimal::from_plain(text.as_bytes()).filter(|plain| plain.coefficient != 0)
        && let Some(number) = plain.to_bson()
    {
        return Ok(number);
    }
    // Rust's parser has the usual grammar, with NaN and the infinities.
    text.parse::<f64>().map_err(|_| wrong(text, "is not a number"))?;
    let same = |number: &Decimal128| Digits::parse(&number.to_string()) == Digits::parse(text);
    text.parse()
        .ok()
        .filter(same)
        .ok_or_else(|| wrong(text, "is not a decimal of at most 34 digits"))
}

/// The nearest double, unless the number is so large or so small that it would become infinity or zero.
pub fn to_nearest_double(text: &str) -> Option<f64> {
    let digits = || text.bytes().take_while(|byte| !b"eE".contains(byte));
    let is_lost = |number: &f64| {
        (*number == 0.0 || number.is_infinite())
            && digits().any(|digit| matches!(digit, b'1'..=b'9'))
    };
    text.parse().ok().filter(|number| !is_lost(number))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_converts_when_nothing_is_lost() {
        for (text, value) in
            [("15", 15), (" +15.00 ", 15), ("1.5E+1", 15), ("1500e-2", 15), ("-0", 0)]
        {
            assert_eq!(from_text(text, false), Ok(value), "{text}");
        }
        assert_eq!(from_text("-9223372036854775808", false), Ok(i64::MIN));
        for text in ["", ".", "15.5", "1e-1", "9223372036854775808", "1e19", "NaN", "1,5", "--1"] {
            assert!(from_text(text, false).is_err(), "{text}");
        }
        assert_eq!(from_text("-15.9", true), Ok(-15));
    }

    #[test]
    fn a_double_takes_only_what_it_can_give_back() {
        for text in ["0.1", "0.10000000000000001", "9007199254740992", "-0.0", "Infinity", "5e-324"]
        {
            assert_eq!(to_double(text), Ok(text.parse().unwrap()), "{text}");
        }
        for text in
            ["9007199254740993", "0.12345678901234567890", "1e400", "1e-400", "1e99999", "x"]
        {
            assert!(to_double(text).is_err(), "{text}");
        }
    }

    #[test]
    fn a_decimal_takes_only_numbers_that_it_can_hold() {
        for (text, shown) in [
            ("1.50", "1.50"),
            ("+007", "7"),
            ("5.", "5"),
            (".5", "0.5"),
            ("-0.00", "-0.00"),
            ("12e-999", "1.2E-998"),
            ("1E+6144", "1.000000000000000000000000000000000E+6144"),
            ("NaN", "NaN"),
            ("-Infinity", "-Infinity"),
        ] {
            assert_eq!(to_decimal(text).unwrap().to_string(), shown);
        }
        let too_long = "1".repeat(35);
        for text in [
            "",
            ".",
            "-",
            "+",
            "E12",
            "e7",
            ".e1",
            "-+3",
            "++5",
            "1.+5",
            "1e",
            "1e+-2",
            "1 ",
            "1e-6177",
            "1e6145",
            "1e99999",
            "0.1e-32768",
            &too_long,
        ] {
            assert!(to_decimal(text).is_err(), "{text}");
        }
    }

    proptest::proptest! {
        #![proptest_config(crate::seeded(20_000))]

        #[test]
        fn a_decimal_is_the_number_that_its_text_is_as_a_double(text in "[-+.eE019]{0,6}") {
            if let Ok(decimal) = to_decimal(&text) {
                proptest::prop_assert_eq!(text.parse::<f64>().ok(), decimal.to_string().parse().ok());
            }
        }
    }

    #[test]
    fn doubles_convert_when_nothing_is_lost() {
        assert_eq!(from_double(15.0, false), Ok(15));
        assert_eq!(from_double(15.5, true), Ok(15));
        assert!(from_double(15.5, false).is_err());
        for number in [f64::NAN, f64::INFINITY, 2_f64.powi(63)] {
            assert!(from_double(number, true).is_err());
        }
    }
}
