//! Exact decimal numbers, for sums.

use std::cmp::Ordering;

use bson::Decimal128;

const BIAS: i32 = 6176;
const LIMIT: u128 = 10_u128.pow(34);

/// `coefficient` times ten to the power of `exponent`.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
pub struct Decimal {
    pub coefficient: i128,
    pub exponent: i32,
}

impl Decimal {
    /// Nothing for NaN and the infinities.
    pub fn from_bson(number: Decimal128) -> Option<Self> {
        let bits = u128::from_le_bytes(number.bytes());
        let (coefficient, exponent) = match bits >> 123 & 0xf {
            0xf => return None,
            // A coefficient that is out of range means zero.
            0xc.. => (0, bits >> 111),
            _ => (
                Some(bits & ((1 << 113) - 1)).filter(|&digits| digits < LIMIT).unwrap_or(0) as i128,
                bits >> 113,
            ),
        };
        Some(Self {
            coefficient: if bits >> 127 == 1 { -coefficient } else { coefficient },
            exponent: (exponent & 0x3fff) as i32 - BIAS,
        })
    }

    /// Nothing if it has over 34 digits, not counting zeros at its end.
    #[inline]
    pub fn to_bson(mut self) -> Option<Decimal128> {
        if self.coefficient.unsigned_abs() >= LIMIT {
            self = self.shortened();
        }
        let exponent =
            u128::try_from(self.exponent + BIAS).ok().filter(|&biased| biased < 3 << 12)?;
        let bits = u128::from(self.coefficient < 0) << 127
            | exponent << 113
            | self.coefficient.unsigned_abs();
        (self.coefficient.unsigned_abs() < LIMIT)
            .then(|| Decimal128::from_bytes(bits.to_le_bytes()))
    }

    #[cold]
    #[inline(never)]
    fn shortened(mut self) -> Self {
        while self.coefficient.unsigned_abs() >= LIMIT && self.coefficient % 10 == 0 {
            self = Self { coefficient: self.coefficient / 10, exponent: self.exponent + 1 };
        }
        self
    }

    /// Reads digits that may have a point, such as `-12.50` or `.5`, but no zero in front as `007` has.
    pub fn from_plain(text: &[u8]) -> Option<Self> {
        let unsigned = text.strip_prefix(b"-").unwrap_or(text);
        let mut parts = unsigned.splitn(2, |&byte| byte == b'.');
        let (whole, fraction) = (parts.next()?, parts.next());
        if unsigned.len() > 35
            || fraction.unwrap_or(whole).is_empty()
            || matches!(whole, [b'0', _, ..])
        {
            return None;
        }
        let fraction = fraction.unwrap_or_default();
        let digit = |sum: i128, byte: &u8| {
            byte.is_ascii_digit().then(|| sum * 10 + i128::from(byte - b'0'))
        };
        let digits = whole.iter().chain(fraction).try_fold(0, digit)?;
        Some(Self {
            coefficient: if unsigned.len() < text.len() { -digits } else { digits },
            exponent: -(fraction.len() as i32),
        })
    }

    /// Appends what the bson crate shows, but sooner. False if the number is zero,
    /// or needs an exponent.
    pub fn write_plain(self, out: &mut Vec<u8>) -> bool {
        let mut buffer = itoa::Buffer::new();
        let digits = buffer.format(self.coefficient.unsigned_abs()).as_bytes();
        let places = self.exponent.unsigned_abs() as usize;
        if self.coefficient == 0 || self.exponent > 0 || places > digits.len() + 5 {
            return false;
        }
        let (whole, fraction) = digits.split_at(digits.len().saturating_sub(places));
        out.extend((self.coefficient < 0).then_some(b'-'));
        out.extend_from_slice(if whole.is_empty() { b"0" } else { whole });
        out.extend((places > 0).then_some(b'.'));
        out.resize(out.len() + places - fraction.len(), b'0');
        out.extend_from_slice(fraction);
        true
    }

    /// The sum with the finer of the two scales, unless that takes over 38 digits.
    #[inline]
    pub fn add(self, other: Self) -> Option<Self> {
        let exponent = self.exponent.min(other.exponent);
        let coefficient = self.scaled(-exponent)?.checked_add(other.scaled(-exponent)?)?;
        Some(Self { coefficient, exponent })
    }

    /// The number times ten to the power of `places`, if that is whole and has 38 digits or so.
    #[inline]
    pub fn scaled(self, places: i32) -> Option<i128> {
        let shift = self.exponent + places;
        if shift == 0 || self.coefficient == 0 {
            return Some(self.coefficient);
        }
        let factor = 10_i128.checked_pow(shift.unsigned_abs())?;
        if shift > 0 {
            return self.coefficient.checked_mul(factor);
        }
        (self.coefficient % factor == 0).then(|| self.coefficient / factor)
    }

    /// The same number with no zeros at the end of its fraction.
    pub fn trimmed(mut self) -> Self {
        while self.exponent < 0 && self.coefficient % 10 == 0 {
            self = Self { coefficient: self.coefficient / 10, exponent: self.exponent + 1 };
        }
        self
    }

    /// For a number of up to 15 digits and places: the nearest double, and on which side of that it lies.
    #[inline]
    pub fn nearest_double(self) -> Option<(f64, Ordering)> {
        if self.coefficient.unsigned_abs() >= 1 << 53 || !(-15..=0).contains(&self.exponent) {
            return None;
        }
        // Both are exact as doubles, so the quotient is rounded once, and so is its remainder.
        let (digits, scale) =
            (self.coefficient as i64 as f64, 10_i64.pow(self.exponent.unsigned_abs()) as f64);
        let nearest = digits / scale;
        Some((nearest, (-nearest).mul_add(scale, digits).partial_cmp(&0.0)?))
    }

    pub fn to_double(self) -> f64 {
        let parsed =
            || format!("{}e{}", self.coefficient, self.exponent).parse().unwrap_or(f64::NAN);
        self.nearest_double().map_or_else(parsed, |(nearest, _)| nearest)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded(500))]

        #[test]
        fn is_written_as_the_bson_library_shows_it(text in r"-?[0-9]{1,20}E-?[0-9]{1,2}") {
            let (number, mut out) = (text.parse().unwrap(), Vec::new());
            if Decimal::from_bson(number).unwrap().write_plain(&mut out) {
                prop_assert_eq!(String::from_utf8(out).unwrap(), number.to_string());
            }
        }

        #[test]
        fn has_the_bits_that_the_bson_library_gives(text in r"-?[1-9][0-9]{0,16}\.[0-9]{1,17}") {
            let expected: Decimal128 = text.parse().unwrap();
            let plain = Decimal::from_plain(text.as_bytes());
            prop_assert_eq!(plain.and_then(Decimal::to_bson), Some(expected));
            prop_assert_eq!(Decimal::from_bson(expected), plain);
        }
    }
}
