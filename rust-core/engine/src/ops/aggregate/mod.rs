//! Aggregation: the functions, their states, and the hash table that applies them in a map task.

mod column_totals;
mod exact_sum;
pub(crate) mod functions;
pub(crate) mod ordered;
pub(crate) mod table;

pub(crate) use column_totals::{ColumnTotals, PartialRows};
pub(crate) use ordered::Fold;
pub(crate) use table::GroupTable;

use exact_sum::ExactSum;
use functions::{Definition, State};
use serde::{Deserialize, Serialize};

use super::sort::merge::damaged;
use crate::Result;
use crate::types::{Field, Kind, Value, number};

/// A function, applied to a field.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Function {
    /// Its column in the output.
    pub name: String,
    /// Its index in [`functions::ALL`].
    pub definition: usize,
    /// The index and the kind of the field that it reads, if it reads one.
    pub input: Option<(usize, Kind)>,
    /// Its result is one of the field's values, and a numeric string among them stands for a number.
    pub reads_numerals: bool,
    /// For a percentile: its share of [`ordered::WHOLE`].
    pub share: Option<i64>,
}

impl Function {
    #[inline(always)]
    fn definition(&self) -> &'static Definition {
        &functions::ALL[self.definition]
    }

    fn is_counter(&self) -> bool {
        matches!(self.definition().state, State::Counter | State::Percentile)
    }

    pub fn is_ordered(&self) -> bool {
        matches!(self.definition().state, State::Distinct | State::Percentile)
    }

    fn input_kind(&self) -> Kind {
        self.input.map_or(Kind::Any, |(_, kind)| kind)
    }

    #[inline(always)]
    fn value<'a>(&self, values: &[Value<'a>]) -> Value<'a> {
        self.input.map_or(Value::Int(1), |(field, _)| values[field])
    }

    pub fn output(&self) -> Field {
        let kind = (self.definition().output)(self.input_kind());
        Field {
            optional: !matches!(self.definition().state, State::Counter | State::Distinct),
            ..Field::new(&self.name, kind)
        }
    }

    /// Takes this function's part off the front of two states, and appends their combination.
    #[inline]
    fn merge(&self, a: &mut &[u8], b: &mut &[u8], out: &mut Vec<u8>) -> Result<()> {
        if let State::Custom { merge, .. } = self.definition().state {
            return merge(self.input_kind(), a, b, out);
        }
        let (a, b) = ExactSum::read(a).zip(ExactSum::read(b)).ok_or_else(damaged)?;
        a.add(b).map(|sum| sum.write(out))
    }
}

/// The functions of a job. A group's state has the counters first, and then the other functions' states.
#[derive(Debug, Clone)]
pub struct Functions {
    all: Vec<Function>,
    counters: Vec<Function>,
    others: Vec<Function>,
    ordered: Vec<ordered::Input>,
    /// No function has a custom state.
    only_adds: bool,
}

impl Functions {
    pub fn new(all: Vec<Function>) -> Self {
        let has_state = |function: &&Function| function.is_counter() || !function.is_ordered();
        let (counters, others): (_, Vec<_>) =
            all.iter().filter(has_state).cloned().partition(Function::is_counter);
        let only_adds = others.iter().all(|other| matches!(other.definition().state, State::Sum));
        let mut ordered = Vec::new();
        for input in all.iter().filter_map(ordered::Input::of) {
            ordered.extend((!ordered.contains(&input)).then_some(input));
        }
        Self { all, counters, others, ordered, only_adds }
    }

    /// Appends the state of a group that has no record.
    pub fn start_empty(&self, state: &mut Vec<u8>) {
        let (start, fields) =
            (state.len(), self.all.iter().filter_map(|it| it.input).map(|it| it.0 + 1));
        self.start(&vec![Value::Null; fields.max().unwrap_or(0)], state);
        state[start..start + 8 * self.counters.len()].fill(0);
    }

    /// Appends the state of a group that has this one record.
    #[inline(always)]
    pub fn start(&self, values: &[Value], state: &mut Vec<u8>) {
        for counter in &self.counters {
            let amount = match (counter.share, counter.value(values)) {
                (None, value) => value.to_long().unwrap_or_default(),
                (Some(_), value) => (!value.is_null()).into(),
            };
            state.extend_from_slice(&amount.to_le_bytes());
        }
        for function in &self.others {
            match function.definition().state {
                State::Custom { start, .. } => start(function.value(values), state),
                _ => ExactSum::of(function.value(values)).write(state),
            }
        }
    }

    #[inline(always)]
    fn add_counters(&self, state: &mut [u8], other: &[u8]) -> Result<()> {
        for ((mine, other), counter) in
            state.as_chunks_mut().0.iter_mut().zip(other.as_chunks().0).zip(&self.counters)
        {
            *mine =
                number::add(i64::from_le_bytes(*mine), i64::from_le_bytes(*other), &counter.name)?
                    .to_le_bytes();
        }
        Ok(())
    }

    /// Adds another state of the same group to `state`, and returns true. If the result has another
    /// size, `state` stays as it was and the result is in `spare`.
    ///
    /// The bytes after a state may spell the group's key, as `1` or `1.0`. The lesser spelling is kept,
    /// so that the result does not depend on which thread has read which record.
    #[inline(always)]
    pub fn combine(&self, state: &mut [u8], other: &[u8], spare: &mut Vec<u8>) -> Result<bool> {
        let (size, sums) = (8 * self.counters.len(), self.others.len());
        let integers =
            |state: &[u8]| state.get(size..).is_some_and(|rest| ExactSum::are_integers(rest, sums));
        let end = size + sums * exact_sum::INTEGER_BYTES;
        if (sums > 0 && !(self.only_adds && integers(state) && integers(other)))
            || (state.len() > end && state.get(end..) > other.get(end..))
        {
            return self.combine_apart(state, other, spare);
        }
        if sums > 0 {
            ExactSum::add_integers(&mut state[size..], &other[size..], sums);
        }
        self.add_counters(state, other).map(|()| true)
    }

    fn combine_apart(&self, state: &mut [u8], other: &[u8], spare: &mut Vec<u8>) -> Result<bool> {
        let size = 8 * self.counters.len();
        if self.only_adds
            && let Some((own, others)) = state.get_mut(size..).zip(other.get(size..))
            && let Some(end) = ExactSum::alike(own, others, self.others.len())
            && own[end..] <= others[end..]
        {
            ExactSum::add_alike(&mut own[..end], others);
            return self.add_counters(state, other).map(|()| true);
        }
        let ((counters, mut a), mut b) =
            state.split_at_checked(size).zip(other.get(size..)).ok_or_else(damaged)?;
        counters.clone_into(spare);
        self.add_counters(spare, other)?;
        for function in &self.others {
            function.merge(&mut a, &mut b, spare).map_err(|error| error.at(&function.name))?;
        }
        spare.extend_from_slice(a.min(b));
        let fits = spare.len() == state.len();
        if fits {
            state.copy_from_slice(spare);
        }
        Ok(fits)
    }

    /// Takes a state off the front.
    pub fn skip(&self, state: &mut &[u8]) {
        for function in self.counters.iter().chain(&self.others) {
            let _ = (function.definition().finish)(state);
        }
    }

    /// Takes a state off the front, and puts each function's result in `results`.
    #[inline(always)]
    pub fn results<'a>(&self, state: &mut &'a [u8], results: &mut [Value<'a>]) -> Result<()> {
        let mut counters = state.split_off(..8 * self.counters.len()).ok_or_else(damaged)?;
        for (function, place) in self.all.iter().zip(results) {
            let own = if function.is_counter() { &mut counters } else { &mut *state };
            *place =
                (function.definition().finish)(own).map_err(|error| error.at(&function.name))?;
            if function.reads_numerals {
                *place = functions::with_numerals_read(*place);
            }
        }
        Ok(())
    }
}
