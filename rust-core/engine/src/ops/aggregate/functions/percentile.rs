//! The least of a field's numbers that a given share of them does not exceed.

use super::{Definition, State, count};
use crate::types::Kind;

pub const DEFINITION: Definition = Definition {
    name: "percentile",
    help: Some("Find a percentile exactly, by nearest rank: total:95 makes the column p95_total"),
    input: Some(Kind::Number),
    state: State::Percentile,
    output: |kind| kind,
    ..count::DEFINITION
};
