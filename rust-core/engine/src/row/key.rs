//! Sort keys: values encoded once, so that comparing the bytes compares the values.
//!
//! ```text
//! integer   80+n, then its n low bytes     if it is not negative; leading 00 bytes are dropped
//!           7F-n, then its n low bytes     if it is; leading FF bytes are dropped
//! string    its bytes, then 00             with 00 written as 01 01, and 01 as 01 02
//! other     as [`crate::document::key`] writes it
//! mark      where null or NaN can be: 02 and the value; else 00 or 04 for null, 01 or 03 for NaN
//! ```
//!
//! A descending value has every byte after its mark inverted. No key is the start of another key of the same
//! columns. Keys live only while a job runs, but [`hash`] makes `hashCode` out of them.

use std::cell::RefCell;
use std::cmp::Ordering;

use serde::{Deserialize, Serialize};

use crate::base::fast;
use crate::document::order::{self, Collation, JAVA_NUL, write_string};
use crate::types::{Kind, Value};

/// How one field is laid out in a key.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Column {
    /// The field's place in its schema.
    pub field: usize,
    pub kind: Kind,
    /// It may hold null or NaN, and so starts with a mark.
    pub marked: bool,
    pub descending: bool,
    pub nulls_last: bool,
    pub nan_last: bool,
}

thread_local! {
    /// Hadoop compares records millions of times, so their keys are built in reused memory.
    pub(crate) static KEYS: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
}

const NULL: [u8; 2] = [0, 4];
const NAN: [u8; 2] = [1, 3];
const ORDINARY: u8 = 2;

pub fn hash(key: &[u8]) -> u64 {
    xxhash_rust::xxh3::xxh3_64(key)
}

/// Ends a key whose first `length` bytes are those of a group, so that [`split_group`] can find them.
#[inline(always)]
pub fn end_grouped(length: usize, out: &mut Vec<u8>) {
    if length >= 0xff {
        out.extend((length as u32).to_le_bytes());
    }
    out.push(length.min(0xff) as u8);
}

/// The group of such a key, and the rest of what was written before its end.
#[inline(always)]
pub fn split_group(key: &[u8]) -> (&[u8], &[u8]) {
    let (whole, length) = match *key {
        [ref whole @ .., a, b, c, d, 0xff] => (whole, u32::from_le_bytes([a, b, c, d]) as usize),
        [ref whole @ .., length] => (whole, length.into()),
        [] => (key, 0),
    };
    whole.split_at(length.min(whole.len()))
}

impl Column {
    pub fn ascending(kind: Kind) -> Self {
        Self { field: 0, kind, marked: true, descending: false, nulls_last: false, nan_last: false }
    }

    /// The order of the two values' keys. Integers and UTF-8 need no key to find it.
    #[inline]
    pub fn compare(&self, a: Value, b: Value) -> Ordering {
        let ascending = match (a, b) {
            (Value::Int(a), Value::Int(b)) => a.cmp(&b),
            (Value::Str(a), Value::Str(b)) if self.kind != Kind::String => a.cmp(b),
            (Value::Bson(x), Value::Bson(y)) if !(a.is_nan() || b.is_nan()) => order::compare(x, y),
            _ => return self.compare_keys(a, b),
        };
        if self.descending { ascending.reverse() } else { ascending }
    }

    fn compare_keys(&self, a: Value, b: Value) -> Ordering {
        KEYS.with_borrow_mut(|keys| {
            keys.clear();
            self.write(a, keys);
            let middle = keys.len();
            self.write(b, keys);
            keys[..middle].cmp(&keys[middle..])
        })
    }

    #[inline(always)]
    pub fn write(&self, value: Value, out: &mut Vec<u8>) {
        if self.marked {
            match value {
                Value::Null => return out.push(NULL[usize::from(self.nulls_last)]),
                _ if value.is_nan() => return out.push(NAN[usize::from(self.nan_last)]),
                _ => out.push(ORDINARY),
            }
        }
        let (start, dynamic) = (out.len(), self.kind.is_dynamic());
        match value {
            Value::Null => {}
            Value::Int(number) if dynamic => order::write(number.into(), Collation::Simple, out),
            Value::Int(number) => write_integer(number, out),
            Value::Str(text) if dynamic => order::write_str(text, out),
            Value::Str(text) => write_string(text, self.kind == Kind::String, out),
            Value::Bson(value) => order::write(value, Collation::Simple, out),
        }
        if self.descending {
            out[start..].iter_mut().for_each(|byte| *byte = !*byte);
        }
    }

    /// Whether [`Self::read`] can give any of its values back. Other kinds have one key for several.
    pub fn is_readable(&self) -> bool {
        matches!(self.kind, Kind::Int | Kind::Long | Kind::String | Kind::Text | Kind::Any)
    }

    /// Whether a readable column gives this value back. Of values of any kind, only strings do.
    #[inline(always)]
    pub fn gives_back(&self, value: Value) -> bool {
        self.kind != Kind::Any || matches!(value, Value::Str(_))
    }

    /// The same, for the value that `key` starts with.
    #[inline(always)]
    pub fn can_read(&self, key: &[u8]) -> bool {
        let string = if self.descending { !order::STRING } else { order::STRING };
        self.kind != Kind::Any || key.starts_with(&[ORDINARY, string])
    }

    /// Takes a value off the front of `key`, or nothing if the key is damaged.
    #[inline(always)]
    pub fn read<'a, 'k: 'a>(
        &self,
        key: &mut &'k [u8],
        scratch: &'a mut Vec<u8>,
    ) -> Option<Value<'a>> {
        let flip = if self.descending { 0xff } else { 0 };
        if self.marked && *key.split_off_first()? != ORDINARY {
            return Some(Value::Null);
        }
        if self.kind.is_integer() {
            return read_integer(key, flip).map(Value::Int);
        }
        if self.kind == Kind::Any {
            key.split_off_first()?;
        }
        if flip == 0
            && let end = fast::position(key, |window| fast::at_most(window, 1))?
            && key[end] == 0
        {
            return Some(Value::Str(&key.split_off(..=end)?[..end]));
        }
        self.unescape(key, flip, scratch).map(Value::Str)
    }

    fn unescape<'a>(
        &self,
        key: &mut &[u8],
        flip: u8,
        scratch: &'a mut Vec<u8>,
    ) -> Option<&'a [u8]> {
        scratch.clear();
        loop {
            match key.split_off_first()? ^ flip {
                0 => return Some(scratch),
                1 => match (key.split_off_first()? ^ flip).checked_sub(1)? {
                    0 if self.kind == Kind::String => scratch.extend(JAVA_NUL),
                    byte => scratch.push(byte),
                },
                byte => scratch.push(byte),
            }
        }
    }
}

#[inline(always)]
pub fn read_integer(key: &mut &[u8], flip: u8) -> Option<i64> {
    let head = key.split_off_first()? ^ flip;
    let (size, sign) = if head >= 0x80 { (head - 0x80, 0) } else { (0x7f - head, -1) };
    // With the sign taken out, the dropped bytes are zeros.
    let flips = i64::from(flip as i8) ^ sign;
    let word = (fast::load(key) as i64 ^ flips).swap_bytes().cast_unsigned();
    key.split_off(..usize::from(size))?;
    Some(word.unbounded_shr(64_u32.checked_sub(8 * u32::from(size))?).cast_signed() ^ sign)
}

#[inline(always)]
pub fn write_integer(number: i64, out: &mut Vec<u8>) {
    let sign = number >> 63;
    let size = 8 - (number ^ sign).leading_zeros() as usize / 8;
    let mut bytes = [(0x80 + size as u8) ^ sign as u8; 9];
    bytes[1..].copy_from_slice(&number.wrapping_shl(64 - 8 * size as u32).to_be_bytes());
    fast::append_first(out, &bytes, 1 + size);
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn round_trip(column: Column, value: Value) -> Vec<u8> {
        let mut key = Vec::new();
        column.write(value, &mut key);
        let mut rest = &key[..];
        assert_eq!(column.read(&mut rest, &mut Vec::new()), Some(value));
        assert!(rest.is_empty());
        key
    }

    fn agrees<T: Ord>(kind: Kind, models: [T; 2], values: [Value; 2]) {
        for descending in [false, true] {
            let column = Column { descending, nulls_last: descending, ..Column::ascending(kind) };
            let [a, b] = values.map(|value| round_trip(column, value));
            let expected = models[0].cmp(&models[1]);
            assert_eq!(a.cmp(&b), if descending { expected.reverse() } else { expected });
            assert_eq!(column.compare(values[0], values[1]), a.cmp(&b));
            assert!(a == b || !a.starts_with(&b));
        }
    }

    fn integer() -> impl Strategy<Value = Option<i64>> {
        proptest::option::of((any::<i64>(), 0..64).prop_map(|(n, shift)| n >> shift))
    }

    proptest! {
        #![proptest_config(crate::seeded(3000))]

        #[test]
        fn integers_order_as_numbers(a in integer(), b in integer()) {
            agrees(Kind::Long, [a, b], [a, b].map(|n| n.map_or(Value::Null, Value::Int)));
        }

        #[test]
        fn strings_order_as_in_java(pair in [r"[\x00-\x02a\x7f\x80\u{ffff}\u{10000}]{0,3}"; 2]) {
            let [a, b] = [&pair[0], &pair[1]];
            agrees(Kind::Text, [a, b], [a, b].map(|text| Value::Str(text.as_bytes())));
            let [x, y] = [a, b].map(|text| Kind::String.encode_str(text));
            let utf16 = [a, b].map(|text| text.encode_utf16().collect::<Vec<_>>());
            agrees(Kind::String, utf16, [Value::Str(&x), Value::Str(&y)]);
        }
    }
}
