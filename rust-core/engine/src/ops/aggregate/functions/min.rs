//! The least value of a field.

use std::cmp::Ordering;

use super::{Definition, State};
use crate::Result;
use crate::ops::sort::merge::damaged;
use crate::row::{Column, tagged};
use crate::types::convert::convert;
use crate::types::{Cell, Kind, Value, date, numeral};

pub const DEFINITION: Definition = Definition {
    name: "min",
    help: Some("Find a field's least value, as the column min_F"),
    input: Some(Kind::Any),
    state: State::Custom { start: tagged::write, merge: keep::<{ Ordering::Less as i8 }> },
    output: |kind| kind,
    finish: |state| tagged::read(state).ok_or_else(damaged),
};

/// What a string compares as: null if it is blank, and a number or a date in ISO 8601 if it spells one.
#[inline]
fn as_compared(value: Value) -> Value {
    let Value::Str(text) = value else { return value };
    match text.trim_ascii() {
        [] => Value::Null,
        [_, _, _, _, b'-', ..] if let Some(date) = date::parse_unambiguous(text) => {
            Value::Bson(bson::DateTime::from_millis(date.millis).into())
        }
        [b'0'..=b'9' | b'-' | b'+' | b'.', ..] => str::from_utf8(text)
            .ok()
            .and_then(|text| convert(Kind::Number, false, text.into()).ok())
            .map_or(value, |number| if let Cell::Plain(number) = number { number } else { value }),
        _ => value,
    }
}

/// The result for a field of any type: a numeric string becomes its number if that loses nothing.
pub fn with_numerals_read(value: Value) -> Value {
    match value {
        Value::Str(text) if text.trim_ascii().is_empty() => Value::Null,
        Value::Str(text) => numeral::value(text).unwrap_or(value),
        _ => value,
    }
}

/// Keeps the second value if it compares to the first as `ORDER`. Null never replaces a value.
pub fn keep<const ORDER: i8>(kind: Kind, a: &mut &[u8], b: &mut &[u8], out: &mut Vec<u8>) -> Result<()> {
    let (old_state, new_state) = (*a, *b);
    let (old, new) = tagged::read(a).zip(tagged::read(b)).ok_or_else(damaged)?;
    let (old_state, new_state) = (&old_state[..old_state.len() - a.len()], &new_state[..new_state.len() - b.len()]);
    let [old, new] = [old, new].map(|value| if kind == Kind::Any { as_compared(value) } else { value });
    let order = match (old.is_null(), new.is_null()) {
        (true, false) => ORDER,
        (false, true) => -ORDER,
        _ => Column::ascending(kind).compare(new, old) as i8,
    };
    // Equal values may differ in type or scale, and the result must not depend on which came first.
    // Times that are text may differ below a millisecond.
    let tie = if matches!(new, Value::Bson(bson::RawBsonRef::DateTime(_))) { ORDER } else { 1 };
    let replaces = order == ORDER || (order == 0 && new_state.cmp(old_state) as i8 == tie);
    out.extend_from_slice(if replaces { new_state } else { old_state });
    Ok(())
}
