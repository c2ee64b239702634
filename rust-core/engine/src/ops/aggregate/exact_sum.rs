//! Sums of numbers of any type. Integers and decimals add exactly, in whatever order they come.

use bson::RawBsonRef as Bson;

use crate::base::fast::take;
use crate::columnar::codes::Coding;
use crate::types::{Decimal, Value};
use crate::{Error, Result};

const DECIMAL: u8 = 1;
const DOUBLE: u8 = 2;
pub const INTEGER_BYTES: usize = 1 + size_of::<i64>() + size_of::<i128>();

#[derive(Debug, Default, Clone, Copy)]
pub struct ExactSum {
    /// Which of [`DECIMAL`] and [`DOUBLE`] have been added.
    types: u8,
    count: i64,
    exact: Decimal,
    /// The doubles' sum, and what its roundings have lost.
    doubles: [f64; 2],
}

fn overflow(why: &str) -> Error {
    Error::Data(format!("the sum overflows: it does not fit {why}"))
}

#[inline(always)]
pub fn add_doubles([a, a_lost]: [f64; 2], [b, b_lost]: [f64; 2]) -> [f64; 2] {
    let sum = a + b;
    let lost = if a.abs() >= b.abs() { (a - sum) + b } else { (b - sum) + a };
    [sum, if sum.is_finite() { a_lost + b_lost + lost } else { 0.0 }]
}

/// The size of a sum that has these types.
#[inline(always)]
fn size(types: u8) -> usize {
    INTEGER_BYTES + 2 * usize::from(types & DECIMAL != 0) + 16 * usize::from(types & DOUBLE != 0)
}

impl ExactSum {
    #[inline(always)]
    pub fn of(value: Value) -> Self {
        let one = Self { count: 1, ..Self::default() };
        let double = |number| Self { types: DOUBLE, doubles: [number, 0.0], ..one };
        match value {
            Value::Int(number) => {
                Self { exact: Decimal { coefficient: number.into(), exponent: 0 }, ..one }
            }
            Value::Bson(Bson::Double(number)) => double(number),
            Value::Bson(Bson::Decimal128(number)) => match Decimal::from_bson(number) {
                Some(exact) => Self { types: DECIMAL, exact, ..one },
                None => double(number.to_string().parse().unwrap_or(f64::NAN)),
            },
            _ => Self::default(),
        }
    }

    /// For `count` values whose codes add up to `exact`, or which as doubles add up to `doubles`.
    pub fn of_codes(coding: Coding, count: i64, exact: i128, doubles: [f64; 2]) -> Self {
        let (types, exponent) = match coding {
            Coding::Decimal(exponent) if count > 0 => (DECIMAL, exponent),
            Coding::Double if count > 0 => (DOUBLE, 0),
            _ => (0, 0),
        };
        Self { types, count, exact: Decimal { coefficient: exact, exponent }, doubles }
    }

    #[inline(always)]
    pub fn add(self, other: Self) -> Result<Self> {
        Ok(Self {
            types: self.types | other.types,
            count: self.count.saturating_add(other.count),
            exact: self.exact.add(other.exact).ok_or_else(|| overflow("34 digits"))?,
            doubles: add_doubles(self.doubles, other.doubles),
        })
    }

    /// Only the parts that are in use take room, so a sum of integers is short.
    #[inline(always)]
    pub fn write(&self, out: &mut Vec<u8>) {
        out.push(self.types);
        out.extend_from_slice(&self.count.to_le_bytes());
        out.extend_from_slice(&self.exact.coefficient.to_le_bytes());
        if self.types & DECIMAL != 0 {
            out.extend_from_slice(&(self.exact.exponent as i16).to_le_bytes());
        }
        if self.types & DOUBLE != 0 {
            out.extend_from_slice(self.doubles.map(f64::to_le_bytes).as_flattened());
        }
    }

    #[inline(always)]
    pub fn read(bytes: &mut &[u8]) -> Option<Self> {
        let [types] = take(bytes)?;
        let (count, coefficient) =
            (i64::from_le_bytes(take(bytes)?), i128::from_le_bytes(take(bytes)?));
        let exponent =
            if types & DECIMAL != 0 { i16::from_le_bytes(take(bytes)?).into() } else { 0 };
        let doubles = if types & DOUBLE != 0 {
            [take(bytes)?, take(bytes)?].map(f64::from_le_bytes)
        } else {
            [0.0; 2]
        };
        Some(Self { types, count, exact: Decimal { coefficient, exponent }, doubles })
    }

    /// Whether the first `count` sums in these bytes are of integers alone.
    #[inline(always)]
    pub fn are_integers(bytes: &[u8], count: usize) -> bool {
        let sums = bytes.as_chunks::<INTEGER_BYTES>().0;
        sums.get(..count).is_some_and(|sums| sums.iter().all(|sum| sum[0] == 0))
    }

    /// Adds such sums where they lie. No job has the 2^64 records that it takes to overflow.
    #[inline(always)]
    pub fn add_integers(bytes: &mut [u8], other: &[u8], count: usize) {
        let sums = bytes.as_chunks_mut::<INTEGER_BYTES>().0.iter_mut().take(count);
        for (sum, other) in sums.zip(other.as_chunks::<INTEGER_BYTES>().0) {
            if let Some((a, b)) = Self::read(&mut &sum[..]).zip(Self::read(&mut &other[..])) {
                sum[1..9].copy_from_slice(&a.count.saturating_add(b.count).to_le_bytes());
                let total = a.exact.coefficient.saturating_add(b.exact.coefficient);
                sum[9..].copy_from_slice(&total.to_le_bytes());
            }
        }
    }

    /// The size of the first `count` sums, if each has the types and the scale of its counterpart, and is
    /// far from overflowing.
    #[inline(always)]
    pub fn alike(bytes: &[u8], other: &[u8], count: usize) -> Option<usize> {
        (0..count).try_fold(0, |start, _| {
            let end = start + size(*bytes.get(start)?);
            let (a, b) = (bytes.get(start..end)?, other.get(start..end)?);
            let is_small = |sum: &[u8]| matches!(sum[INTEGER_BYTES - 1], 0 | 0xff);
            let scale = |sum: &[u8]| {
                (sum[0] & DECIMAL != 0).then(|| [sum[INTEGER_BYTES], sum[INTEGER_BYTES + 1]])
            };
            (a[0] == b[0] && scale(a) == scale(b) && is_small(a) && is_small(b)).then_some(end)
        })
    }

    /// Adds such sums where they lie.
    #[inline(always)]
    pub fn add_alike(mut bytes: &mut [u8], mut other: &[u8]) {
        while let Some(size) = bytes.first().map(|&types| size(types))
            && let Some((a, b)) = bytes.split_off_mut(..size).zip(other.split_off(..size))
        {
            let count = |sum: &[u8]| sum[1..].first_chunk().copied().map_or(0, i64::from_le_bytes);
            let exact = |sum: &[u8]| sum[9..].first_chunk().copied().map_or(0, i128::from_le_bytes);
            let (counts, total) = (count(a).saturating_add(count(b)), exact(a) + exact(b));
            a[1..9].copy_from_slice(&counts.to_le_bytes());
            a[9..INTEGER_BYTES].copy_from_slice(&total.to_le_bytes());
            if a[0] & DOUBLE != 0 {
                let doubles = |sum: &[u8]| {
                    [16, 8].map(|back| {
                        sum[size - back..].first_chunk().copied().map_or(0.0, f64::from_le_bytes)
                    })
                };
                let sum = add_doubles(doubles(a), doubles(b));
                a[size - 16..].copy_from_slice(sum.map(f64::to_le_bytes).as_flattened());
            }
        }
    }

    fn to_double(self) -> f64 {
        self.exact.to_double() + self.doubles[0] + self.doubles[1]
    }

    /// A double if any was added, else a decimal if any was, and else an integer.
    pub fn total(self) -> Result<Value<'static>> {
        Ok(match self.types {
            0 => {
                Value::Int(i64::try_from(self.exact.coefficient).map_err(|_| overflow("64 bits"))?)
            }
            DECIMAL => {
                Value::Bson(self.exact.to_bson().ok_or_else(|| overflow("34 digits"))?.into())
            }
            _ => Value::Bson(Bson::Double(self.to_double())),
        })
    }

    pub fn average(self) -> Value<'static> {
        if self.count == 0 {
            Value::Null
        } else {
            Value::Bson(Bson::Double(self.to_double() / self.count as f64))
        }
    }
}
