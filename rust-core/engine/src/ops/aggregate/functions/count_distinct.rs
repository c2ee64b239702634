//! The number of a field's different values.

use super::{Definition, State, count};
use crate::types::{Kind, Value};

pub const DEFINITION: Definition = Definition {
    name: "count-distinct",
    help: Some("Count a field's different values exactly, as the column count_distinct_F"),
    input: Some(Kind::Any),
    state: State::Distinct,
    finish: |_| Ok(Value::Null),
    ..count::DEFINITION
};
