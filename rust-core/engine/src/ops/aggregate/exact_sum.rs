//! Sums of numbers of any type. Integers and decimals add exactly, in whatever order they come.

use bson::RawBsonRef as Bson;

use crate::base::fast::take;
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

    #[inline(always)]
    pub fn add(self, other: Self) -> Result<Self> {
        let ([a, a_lost], [b, b_lost]) = (self.doubles, other.doubles);
        let sum = a + b;
        let lost = if a.abs() >= b.abs() { (a - sum) + b } else { (b - sum) + a };
        Ok(Self {
            types: self.types | other.types,
            count: self.count.saturating_add(other.count),
            exact: self.exact.add(other.exact).ok_or_else(|| overflow("34 digits"))?,
            doubles: [sum, if sum.is_finite() { a_lost + b_lost + lost } else { 0.0 }],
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
