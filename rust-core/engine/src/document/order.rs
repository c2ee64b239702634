//! Sort keys for BSON values, in MongoDB's order with the simple collation.
//!
//! ```text
//! value     its type's rank, then as below
//! number    the nearest double, as 8 ordered bytes, then 01 if that is the number;
//!           else 00 or 02 for a number below or above it, then its exponent and digits
//! document  for each field: the value's rank, the name, the rest of the value; then 00
//! array     each value, then 00
//! ```
//!
//! Numerically equal values of different types therefore have the same key.

use std::cmp::Ordering;

use bson::{RawBsonRef, RawDocument};

use super::{deeper, json};
use crate::Result;
use crate::base::fast;
use crate::types::{Decimal, Digits};

/// Whether the server compares strings bytewise, or by a collation that we cannot reproduce.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Collation {
    #[default]
    Simple,
    /// Strings are left out of the key. Values with different keys then differ under any collation.
    Unknown,
}

/// The type rank of strings, which is the first byte of their keys.
pub const STRING: u8 = 5;

/// Appends the value's sort key. Invalid BSON sorts last, ordered by its raw bytes.
pub fn write(value: RawBsonRef, collation: Collation, out: &mut Vec<u8>) {
    let start = out.len();
    out.push(rank(value));
    if (KeyWriter { collation, out }).body(value, 0).is_err() {
        out.truncate(start);
        out.push(u8::MAX);
        write_string(bson::rawdoc! { "": value }.as_bytes(), false, out);
    }
}

/// Appends the key of a string, given as UTF-8.
#[inline(always)]
pub fn write_str(text: &[u8], out: &mut Vec<u8>) {
    out.push(STRING);
    write_string(text, false, out);
}

/// Compares as the keys would. The commonest pairs need none.
#[inline]
pub fn compare(a: RawBsonRef, b: RawBsonRef) -> Ordering {
    use RawBsonRef as Bson;
    let integer = |value: Bson| value.as_i64().or(value.as_i32().map(i64::from));
    match (a, b) {
        (Bson::String(a), Bson::String(b)) => a.cmp(b),
        (Bson::ObjectId(a), Bson::ObjectId(b)) => a.bytes().cmp(&b.bytes()),
        (Bson::DateTime(a), Bson::DateTime(b)) => a.cmp(&b),
        (Bson::Boolean(a), Bson::Boolean(b)) => a.cmp(&b),
        _ if let Some((a, b)) = integer(a).zip(integer(b)) => a.cmp(&b),
        _ if let Some((a, b)) = nearest_double(a).zip(nearest_double(b))
            && let Some(order) = a.0.partial_cmp(&b.0)
            && (order.is_ne() || a.1.is_eq() || b.1.is_eq()) =>
        {
            order.then(a.1.cmp(&b.1))
        }
        _ => compare_keys(a, b),
    }
}

#[inline(always)]
fn nearest_double(value: RawBsonRef) -> Option<(f64, Ordering)> {
    match value {
        RawBsonRef::Double(number) => Some((number, Ordering::Equal)),
        RawBsonRef::Int32(number) => Some((number.into(), Ordering::Equal)),
        RawBsonRef::Int64(number) => {
            Decimal { coefficient: number.into(), exponent: 0 }.nearest_double()
        }
        RawBsonRef::Decimal128(number) => Decimal::from_bson(number)?.nearest_double(),
        _ => None,
    }
}

fn compare_keys(a: RawBsonRef, b: RawBsonRef) -> Ordering {
    let mut keys = Vec::with_capacity(64);
    write(a, Collation::Simple, &mut keys);
    let middle = keys.len();
    write(b, Collation::Simple, &mut keys);
    keys[..middle].cmp(&keys[middle..])
}

/// The place of the value's type in the order. All numbers have one.
#[inline]
pub fn rank(value: RawBsonRef) -> u8 {
    use RawBsonRef as Bson;
    match value {
        Bson::MinKey => 1,
        Bson::Undefined => 2,
        Bson::Null => 3,
        Bson::Int32(_) | Bson::Int64(_) | Bson::Double(_) | Bson::Decimal128(_) => 4,
        Bson::String(_) | Bson::Symbol(_) => STRING,
        Bson::Document(_) => 6,
        Bson::Array(_) => 7,
        Bson::Binary(_) => 8,
        Bson::ObjectId(_) => 9,
        Bson::Boolean(_) => 10,
        Bson::DateTime(_) => 11,
        Bson::Timestamp(_) => 12,
        Bson::RegularExpression(_) => 13,
        Bson::DbPointer(_) => 14,
        Bson::JavaScriptCode(_) => 15,
        Bson::JavaScriptCodeWithScope(_) => 16,
        Bson::MaxKey => 17,
    }
}

struct KeyWriter<'a> {
    collation: Collation,
    out: &'a mut Vec<u8>,
}

impl KeyWriter<'_> {
    fn body(&mut self, value: RawBsonRef, depth: usize) -> Result<()> {
        use RawBsonRef as Bson;
        match value {
            Bson::MinKey | Bson::Undefined | Bson::Null | Bson::MaxKey => {}
            Bson::Int32(number) => self.double(number.into(), Ordering::Equal),
            Bson::Int64(number) if number.unsigned_abs() <= 1 << 53 => {
                self.double(number as f64, Ordering::Equal)
            }
            Bson::Int64(number) => self.decimal(&number.to_string()),
            Bson::Double(number) => self.double(number, Ordering::Equal),
            Bson::Decimal128(number)
                if let Some(exact) = Decimal::from_bson(number)
                    && let Some((nearest, side)) = exact.nearest_double() =>
            {
                self.double(nearest, side);
                if side.is_ne() {
                    Digits::write_short_key(exact, self.out);
                }
            }
            Bson::Decimal128(number) => self.decimal(&number.to_string()),
            Bson::String(_) | Bson::Symbol(_) if self.collation == Collation::Unknown => {}
            Bson::String(text) | Bson::Symbol(text) | Bson::JavaScriptCode(text) => {
                self.string(text)
            }
            Bson::Document(document) => self.document(document, depth)?,
            Bson::Array(array) => {
                for value in array {
                    let value = value?;
                    self.out.push(rank(value));
                    self.body(value, deeper(depth)?)?;
                }
                self.out.push(0);
            }
            Bson::Binary(binary) => {
                self.out.extend((binary.bytes.len() as u32).to_be_bytes());
                self.out.push(binary.subtype.into());
                self.out.extend_from_slice(binary.bytes);
            }
            Bson::ObjectId(id) => self.out.extend(id.bytes()),
            Bson::Boolean(flag) => self.out.push(flag.into()),
            Bson::DateTime(date) => {
                self.out.extend((date.timestamp_millis() ^ i64::MIN).to_be_bytes())
            }
            Bson::Timestamp(time) => {
                self.out.extend([time.time, time.increment].into_iter().flat_map(u32::to_be_bytes))
            }
            Bson::RegularExpression(regex) => {
                [regex.pattern, regex.options].iter().for_each(|text| self.string(text.as_str()))
            }
            Bson::DbPointer(_) => self.string(&json::show(value, json::Form::Canonical)),
            Bson::JavaScriptCodeWithScope(code) => {
                self.string(code.code);
                self.document(code.scope, deeper(depth)?)?;
            }
        }
        Ok(())
    }

    fn string(&mut self, text: &str) {
        write_string(text.as_bytes(), false, self.out);
    }

    fn document(&mut self, document: &RawDocument, depth: usize) -> Result<()> {
        for field in document {
            let (name, value) = field?;
            self.out.push(rank(value));
            self.string(name.as_str());
            self.body(value, deeper(depth)?)?;
        }
        self.out.push(0);
        Ok(())
    }

    /// Appends a number's key. NaN sorts before all other numbers, and -0.0 equals 0.0.
    fn double(&mut self, nearest: f64, side: Ordering) {
        let bits = (nearest + 0.0).to_bits() as i64;
        let ordered = if nearest.is_nan() { 0 } else { bits ^ (bits >> 63 | i64::MIN) };
        self.out.extend(ordered.to_be_bytes());
        self.out.push((side as i8 + 1) as u8);
    }

    /// Appends a decimal's key. Like the server, it rounds a double to 34 digits to compare them.
    fn decimal(&mut self, text: &str) {
        let nearest: f64 = text.parse().unwrap_or(f64::NAN);
        let Some(digits) = Digits::parse(text) else {
            return self.double(nearest, Ordering::Equal);
        };
        let side = match Digits::parse(&format!("{nearest:.33e}")) {
            Some(rounded) => digits.key().cmp(&rounded.key()),
            None if nearest > 0.0 => Ordering::Less,
            None => Ordering::Greater,
        };
        self.double(nearest, side);
        if side.is_ne() {
            self.out.extend(digits.key());
        }
    }
}

#[inline(always)]
pub fn write_string(text: &[u8], modified_utf8: bool, out: &mut Vec<u8>) {
    if fast::any(text, |window| fast::at_most(window, 1) | fast::equal(window, JAVA_NUL[0])) {
        escape(text, modified_utf8, out);
    } else if text.len() < 16 {
        // The zero padding of `load` supplies the terminator.
        return fast::append_first(out, &fast::load(text).to_le_bytes(), text.len() + 1);
    } else {
        out.extend_from_slice(text);
    }
    out.push(0);
}

fn escape(mut text: &[u8], modified_utf8: bool, out: &mut Vec<u8>) {
    while let Some(&byte) = text.split_off_first() {
        if modified_utf8 && byte == JAVA_NUL[0] && text.first() == Some(&JAVA_NUL[1]) {
            text = &text[1..];
            out.extend([1, 1]);
        } else if byte <= 1 {
            out.extend([1, byte + 1]);
        } else {
            out.push(byte);
        }
    }
}

/// NUL in Java's modified UTF-8. It must still sort before every other character.
pub(crate) const JAVA_NUL: [u8; 2] = [0xc0, 0x80];

#[cfg(test)]
mod tests {
    proptest::proptest! {
        #![proptest_config(crate::seeded(3000))]

        #[test]
        fn short_decimals_have_the_keys_of_their_text(
            digits in proptest::prelude::any::<i64>(),
            shift in 10..64_u32,
            exponent in -16..=0_i32,
            step in -1..=1_i64,
        ) {
            let exact = super::Decimal { coefficient: (digits >> shift).into(), exponent };
            let number = exact.to_bson().unwrap();
            let (mut fast, mut out) = (Vec::new(), vec![super::rank(number.into())]);
            super::write(number.into(), super::Collation::Simple, &mut fast);
            super::KeyWriter { collation: super::Collation::Simple, out: &mut out }.decimal(&number.to_string());
            assert_eq!(fast, out);
            let near = f64::from_bits(exact.to_double().to_bits().wrapping_add_signed(step));
            let (a, b) = (number.into(), near.into());
            assert_eq!(super::compare(a, b), super::compare_keys(a, b));
        }
    }

    use bson::{Decimal128, RawBson, rawbson};

    use super::*;

    fn decimal(text: &str) -> RawBson {
        text.parse::<Decimal128>().unwrap().into()
    }

    #[test]
    fn values_order_as_in_mongodb_and_equal_numbers_are_one() {
        let big = 1_i64 << 53;
        let ranked: Vec<Vec<RawBson>> = vec![
            vec![RawBson::MinKey],
            vec![RawBson::Null],
            vec![f64::NAN.into(), (-f64::NAN).into(), decimal("NaN")],
            vec![f64::NEG_INFINITY.into(), decimal("-Infinity")],
            vec![decimal("-1E+401")],
            vec![decimal("-1E+400")],
            vec![i64::MIN.into(), (i64::MIN as f64).into()],
            vec![(i64::MIN + 1).into()],
            vec![decimal("-1E-400")],
            vec![0.into(), (-0.0).into(), decimal("-0E+3")],
            vec![decimal("1E-400")],
            vec![decimal("0.1"), decimal("0.100")],
            vec![0.1.into()],
            vec![15.into(), 15_i64.into(), 15.0.into(), decimal("15.00")],
            vec![big.into(), (big as f64).into()],
            vec![(big + 1).into(), decimal("9007199254740993")],
            vec![(big + 2).into(), ((big + 2) as f64).into()],
            vec![decimal("1E+400")],
            vec![f64::INFINITY.into()],
            vec!["".into()],
            vec!["a".into(), RawBson::Symbol("a".into())],
            vec![rawbson!({})],
            vec![rawbson!({ "b": 1 }), rawbson!({ "b": 1.0 })],
            vec![rawbson!({ "a": "x" })],
            vec![rawbson!([1])],
            vec![rawbson!([1, null])],
            vec![false.into()],
            vec![bson::DateTime::from_millis(-1).into()],
            vec![bson::DateTime::from_millis(1).into()],
            vec![RawBson::MaxKey],
        ];
        let keyed = ranked.iter().enumerate().flat_map(|(rank, equals)| {
            equals.iter().map(move |value| {
                let mut key = Vec::new();
                write(value.as_raw_bson_ref(), Collation::Simple, &mut key);
                (rank, key, value)
            })
        });
        for a in keyed.clone() {
            for b in keyed.clone() {
                assert_eq!(a.1.cmp(&b.1), a.0.cmp(&b.0), "{:?} and {:?}", a.2, b.2);
            }
        }
    }
}
