//! The functions that need a group's values in order: distinct counts and percentiles.
//!
//! Besides the row of its group, a record makes a row for each such value. Those rows are combined,
//! spilled and shuffled like any others, so a group may have any number of values. They reach the
//! reducer in order, right after their group's row. All the keys are [grouped](split_group).
//!
//! ```text
//!              key                                      value
//! a group      the group, 0                             its state
//! a value      the group, its input's number, its key   for a percentile: how often, and the value
//! ```

use super::functions::State;
use super::{Function, Functions};
use crate::Result;
use crate::base::fast::{self, take};
use crate::ops::sort::merge::damaged;
use crate::row::key::{end_grouped, split_group};
use crate::row::{Column, Row, buffer, tagged};
use crate::types::Value;

/// A percentage is a count of these parts of the whole.
pub const WHOLE: i64 = 100_000_000_000;

/// The number of an input has one byte.
pub const MOST_INPUTS: usize = 254;

/// A field whose values get rows.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Input {
    column: Column,
    is_counted: bool,
}

impl Input {
    pub fn field(&self) -> usize {
        self.column.field
    }

    /// Appends the row for a value that a group has `count` times. `group` appends that one's key.
    #[inline(always)]
    pub fn push(
        &self,
        number: u8,
        group: impl FnOnce(&mut Vec<u8>),
        value: Value,
        count: i64,
        out: &mut Vec<u8>,
    ) {
        let key = |out: &mut Vec<u8>| {
            let start = out.len();
            group(out);
            let length = out.len() - start;
            out.push(number);
            self.column.write(value, out);
            end_grouped(length, out);
        };
        buffer::push(out, key, |out| {
            if self.is_counted {
                out.extend_from_slice(&count.to_le_bytes());
                tagged::write(value, out);
            }
        });
    }

    pub fn of(function: &Function) -> Option<Self> {
        let (field, kind) = function.input.filter(|_| function.is_ordered())?;
        let is_counted = matches!(function.definition().state, State::Percentile);
        Some(Self { column: Column { field, ..Column::ascending(kind) }, is_counted })
    }
}

impl Functions {
    pub fn has_ordered(&self) -> bool {
        !self.ordered.is_empty()
    }

    /// Ends the key of a group's own row, which starts at `start`.
    pub fn end_key(start: usize, out: &mut Vec<u8>) {
        let length = out.len() - start;
        out.push(0);
        end_grouped(length, out);
    }

    /// Appends the rows of a record's values. Its group's row is the one at `start`.
    pub fn push_values(&self, start: usize, values: &[Value], out: &mut Vec<u8>) {
        let Some(own) = Row::at(out, start) else { return };
        let length = split_group(&out[own.key.clone()]).0.len();
        for (number, input) in
            (1..).zip(&self.ordered).filter(|(_, it)| !values[it.field()].is_null())
        {
            let group =
                |out: &mut Vec<u8>| out.extend_from_within(own.key.start..own.key.start + length);
            input.push(number, group, values[input.field()], 1, out);
        }
    }

    /// As [`Self::combine`], for a row of either kind.
    #[inline(always)]
    pub fn combine_row(
        &self,
        key: &[u8],
        state: &mut [u8],
        other: &[u8],
        spare: &mut Vec<u8>,
    ) -> Result<bool> {
        if self.ordered.is_empty() || split_group(key).1 == [0] {
            return self.combine(state, other, spare);
        }
        let Some(((count, own), (more, other))) =
            state.split_first_chunk_mut().zip(other.split_first_chunk())
        else {
            return Ok(true);
        };
        let sum = (i64::from_le_bytes(*count) + i64::from_le_bytes(*more)).to_le_bytes();
        // Equal numbers may differ in type or scale, and the result must not depend on which came first.
        if *other >= *own {
            *count = sum;
            return Ok(true);
        }
        *spare = [&sum, other].concat();
        let fits = spare.len() == state.len();
        if fits {
            state.copy_from_slice(spare);
        }
        Ok(fits)
    }

    /// Takes the results that a [`Fold`] has appended, and puts them among the others.
    pub fn ordered_results<'a>(
        &self,
        bytes: &mut &'a [u8],
        results: &mut [Value<'a>],
    ) -> Result<()> {
        for (_, result) in self.all.iter().zip(results).filter(|(it, _)| it.is_ordered()) {
            *result = tagged::read(bytes).ok_or_else(damaged)?;
        }
        Ok(())
    }
}

/// The progress of one function through a group's values.
struct Pick {
    input: u8,
    /// For a percentile: its share, and the offset of its counter in the group's state.
    percentile: Option<(i64, usize)>,
    /// The distinct values so far, or how many more values lie up to the percentile.
    count: i64,
    result: Vec<u8>,
}

/// Makes one row of each group: its key, and its state with the functions' results at the end.
pub struct Fold {
    picks: Vec<Pick>,
    /// Empty between groups.
    group: Vec<u8>,
    state: Vec<u8>,
}

impl Fold {
    pub fn new(functions: &Functions) -> Self {
        let pick = |function: &Function| {
            let input = functions.ordered.iter().position(|it| Some(*it) == Input::of(function))?;
            let counter = functions.counters.iter().position(|it| it == function);
            let percentile = function.share.zip(counter.map(|at| 8 * at));
            Some(Pick { input: input as u8 + 1, percentile, count: 0, result: Vec::new() })
        };
        Self {
            picks: functions.all.iter().filter_map(pick).collect(),
            group: Vec::new(),
            state: Vec::new(),
        }
    }

    /// Takes the next row, and emits the group before it if this starts another.
    #[inline]
    pub fn push(
        &mut self,
        key: &[u8],
        mut value: &[u8],
        emit: impl FnMut(&[u8], &[u8]) -> Result<()>,
    ) -> Result<()> {
        let (group, rest) = split_group(key);
        let input = *rest.first().ok_or_else(damaged)?;
        if input == 0 {
            self.finish(emit)?;
            group.clone_into(&mut self.group);
            value.clone_into(&mut self.state);
            return self.picks.iter_mut().try_for_each(|pick| pick.start(value));
        }
        let count = take(&mut value).map_or(0, i64::from_le_bytes);
        for pick in self.picks.iter_mut().filter(|pick| pick.input == input) {
            match pick.percentile {
                None => pick.count += 1,
                Some(_) if (1..=count).contains(&pick.count) => {
                    (pick.count, pick.result) = (0, value.into())
                }
                Some(_) => pick.count -= count,
            }
        }
        Ok(())
    }

    /// Emits the last group.
    pub fn finish(&mut self, mut emit: impl FnMut(&[u8], &[u8]) -> Result<()>) -> Result<()> {
        if self.group.is_empty() {
            return Ok(());
        }
        for pick in &self.picks {
            match (pick.percentile, &pick.result[..]) {
                (None, _) => tagged::write(Value::Int(pick.count), &mut self.state),
                (_, []) => tagged::write(Value::Null, &mut self.state),
                (_, result) => fast::append(&mut self.state, result),
            }
        }
        emit(&self.group, &self.state).map(|()| self.group.clear())
    }
}

impl Pick {
    fn start(&mut self, state: &[u8]) -> Result<()> {
        self.result.clear();
        self.count = 0;
        if let Some((share, offset)) = self.percentile {
            let values =
                state.get(offset..).and_then(|mut it| take(&mut it)).ok_or_else(damaged)?;
            let parts = u128::from(u64::from_le_bytes(values)) * share as u128;
            self.count = (parts.div_ceil(WHOLE as u128) as i64).max(1);
        }
        Ok(())
    }
}
