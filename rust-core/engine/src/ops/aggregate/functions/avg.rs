//! The mean of a field's numbers.

use super::{Definition, sum};
use crate::ops::aggregate::exact_sum::ExactSum;
use crate::ops::sort::merge::damaged;
use crate::types::Kind;

pub const DEFINITION: Definition = Definition {
    name: "avg",
    help: Some("Average a field, as the column avg_F"),
    output: |_| Kind::Double,
    finish: |state| Ok(ExactSum::read(state).ok_or_else(damaged)?.average()),
    ..sum::DEFINITION
};
