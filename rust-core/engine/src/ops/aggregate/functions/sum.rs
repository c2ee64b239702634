//! The sum of a field's numbers.

use super::{Definition, State};
use crate::ops::aggregate::exact_sum::ExactSum;
use crate::ops::sort::merge::damaged;
use crate::types::Kind;

pub const DEFINITION: Definition = Definition {
    name: "sum",
    help: Some("Sum a field, as the column sum_F"),
    input: Some(Kind::Number),
    state: State::Sum,
    output: |kind| if kind == Kind::Int { Kind::Long } else { kind },
    finish: |state| ExactSum::read(state).ok_or_else(damaged)?.total(),
};
