//! A column's values as integers, which are quick to hash, compare and add.

use std::collections::HashMap;

use bson::{DateTime, RawBsonRef as Bson};
use foldhash::fast::RandomState;

use crate::Result;
use crate::document::elements::damaged;
use crate::types::{Bucket, Cell, Decimal, Unit, Value};

pub type Code = i128;
pub const NULL: Code = Code::MIN;

/// What the codes of a column stand for. Those of numbers and dates have the order of their values.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Coding {
    Null,
    Boolean,
    Integer,
    Double,
    /// Unscaled, with this exponent.
    Decimal(i32),
    Date,
    /// Arrow's view of a string of up to twelve bytes. For a longer one, see [`Strings`].
    Text,
    /// The local hours since 1970, or for any other unit the local days.
    Bucket(Unit),
}

/// NaN comes first.
#[inline(always)]
pub fn of_double(number: f64) -> Code {
    let bits = number.to_bits() as i64;
    if number.is_nan() { NULL + 1 } else { (bits ^ ((bits >> 63) & i64::MAX)).into() }
}

#[inline(always)]
pub fn to_double(code: Code) -> f64 {
    let bits = code as i64;
    if code == NULL + 1 {
        f64::NAN
    } else {
        f64::from_bits((bits ^ ((bits >> 63) & i64::MAX)) as u64)
    }
}

const INLINE: usize = 12;

#[inline(always)]
pub fn is_long_text(code: Code) -> bool {
    code as u32 as usize > INLINE
}

/// Gives a code to each string that does not fit one: its index here, above a length that no view has.
#[derive(Default)]
pub struct Strings {
    codes: HashMap<Box<str>, Code, RandomState>,
    all: Vec<Box<str>>,
}

impl Strings {
    /// With more, or longer ones, the lookups would save nothing.
    const MOST: usize = 1 << 14;
    const LONGEST: usize = 256;

    pub fn code(&mut self, text: &str) -> Option<Code> {
        if text.len() <= INLINE {
            let mut view = (text.len() as u128).to_le_bytes();
            view[4..4 + text.len()].copy_from_slice(text.as_bytes());
            return Some(Code::from_le_bytes(view));
        } else if let Some(&code) = self.codes.get(text) {
            return Some(code);
        } else if self.is_full() || text.len() > Self::LONGEST {
            return None;
        }
        let code = (self.all.len() as Code) << 32 | Code::from(u32::MAX);
        self.all.push(text.into());
        self.codes.insert(text.into(), code);
        Some(code)
    }

    pub fn is_full(&self) -> bool {
        self.all.len() == Self::MOST
    }
}

fn millis_in(unit: Unit) -> i64 {
    if unit == Unit::Hour { 3_600_000 } else { 86_400_000 }
}

/// The offsets of a time zone, for the days that have only one.
pub struct Offsets(Vec<(i64, Option<i64>)>);

impl Default for Offsets {
    fn default() -> Self {
        Self(vec![(i64::MIN, None); 4096])
    }
}

impl Offsets {
    /// Makes dates into buckets. Nothing if one is near the end of the calendar.
    pub fn make_buckets(&mut self, bucket: &Bucket, codes: &mut [Code]) -> Option<Coding> {
        const DAY: i64 = 86_400_000;
        // The years 2 to 9998.
        const DAYS: std::ops::Range<i64> = -718_797..2_932_532;
        for code in codes.iter_mut().filter(|code| **code != NULL) {
            let (millis, mut offset) = (*code as i64, 0);
            let day = Some(millis.div_euclid(DAY)).filter(|day| DAYS.contains(day))?;
            if bucket.zone.is_some() {
                let known = &mut self.0[day as usize % 4096];
                if known.0 != day {
                    let [first, last] = [0, DAY - 1].map(|time| bucket.offset_at(day * DAY + time));
                    *known = (day, (first == last).then_some(first));
                }
                offset = known.1.unwrap_or_else(|| bucket.offset_at(millis));
            }
            let local = millis + offset;
            *code = if bucket.unit == Unit::Hour {
                local.div_euclid(3_600_000)
            } else {
                local.div_euclid(DAY)
            }
            .into();
        }
        Some(Coding::Bucket(bucket.unit))
    }
}

impl Coding {
    pub fn is_number(self) -> bool {
        matches!(self, Self::Null | Self::Integer | Self::Double | Self::Decimal(_))
    }

    pub fn value(self, code: Code, strings: &Strings) -> Result<Cell<'_>> {
        Ok(Cell::Plain(match self {
            _ if code == NULL => Value::Null,
            Self::Null => Value::Null,
            Self::Boolean => Value::Bson(Bson::Boolean(code != 0)),
            Self::Integer => Value::Int(code as i64),
            Self::Double => Value::Bson(Bson::Double(to_double(code))),
            Self::Decimal(exponent) => {
                let number = Decimal { coefficient: code, exponent }.to_bson();
                Value::Bson(number.ok_or_else(damaged)?.into())
            }
            Self::Date => Value::Bson(DateTime::from_millis(code as i64).into()),
            Self::Text if is_long_text(code) => {
                Value::Str(strings.all[(code >> 32) as usize].as_bytes())
            }
            Self::Text => {
                let [.., a, b, c, d, e, f, g, h, i, j, k, l] = code.to_le_bytes();
                return Ok(Cell::Short([a, b, c, d, e, f, g, h, i, j, k, l, 0], code as u8));
            }
            Self::Bucket(unit) => {
                return Bucket { unit, zone: None }.of_instant(code as i64 * millis_in(unit));
            }
        }))
    }
}

/// Remembers a result for each of some recent codes.
pub struct Memo<T>([(Code, T); 256]);

impl<T: Copy + Default> Default for Memo<T> {
    fn default() -> Self {
        Self([(NULL, T::default()); 256])
    }
}

impl<T: Copy> Memo<T> {
    /// The code must not be that of null.
    #[inline(always)]
    pub fn get<E>(&mut self, code: Code, compute: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
        let hash = ((code >> 64) as u64 ^ code as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let known = &mut self.0[(hash >> 56) as usize];
        if known.0 != code {
            *known = (code, compute()?);
        }
        Ok(known.1)
    }
}
