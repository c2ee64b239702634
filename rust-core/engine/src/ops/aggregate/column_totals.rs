//! Aggregates columnar records a field at a time, before they are rows.
//!
//! It keeps partial results by the [codes](crate::columnar::codes) of the keys, and at the end gives each
//! as a row like any other. So it can decline a batch, or stop, whenever codes do not serve.

use std::collections::HashMap;

use foldhash::fast::RandomState;

use super::exact_sum::{ExactSum, add_doubles};
use super::functions::State;
use super::{Function, Functions};
use crate::Result;
use crate::columnar::batch::Records;
use crate::columnar::codes::{self, Code, Coding, NULL, Offsets, Strings};
use crate::row::Order;
use crate::types::{Cell, Value};

/// About what a key's code, a function's total or a counted value takes.
const ENTRY_BYTES: usize = 64;

/// Beyond this, its lookups miss the cache as often as those of the rows' own table.
const MOST_ENTRIES: usize = 1 << 20;

/// A sum of codes below this cannot overflow.
const LARGEST_SUMMED: u128 = 1 << 80;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Step {
    /// Counts the values, which is all that a count or an ordered function needs here.
    Count,
    Sum,
    Least,
    Greatest,
}

/// What one function has seen of one group.
#[derive(Default, Clone, Copy)]
struct Total {
    count: i64,
    /// The exact sum, or the least or the greatest code.
    code: Code,
    doubles: [f64; 2],
}

/// A group's number, and a code in two halves, which need less alignment.
type Pair = (u32, u64, u64);

#[inline(always)]
fn pair(group: u32, code: Code) -> Pair {
    (group, code as u64, (code >> 64) as u64)
}

fn code_in((_, low, high): Pair) -> Code {
    Code::from(high as i64) << 64 | Code::from(low)
}

/// Numbers the groups of the keys up to one field, from those of the keys before it.
#[derive(Default)]
struct Level {
    numbers: HashMap<Pair, u32, RandomState>,
    pairs: Vec<Pair>,
}

#[derive(Default)]
struct Tables {
    /// Of each field. All batches must have the same.
    codings: Vec<Coding>,
    strings: Strings,
    levels: Vec<Level>,
    /// For each function, by group.
    totals: Vec<Vec<Total>>,
    /// For each ordered input: how often each group has each value.
    values: Vec<HashMap<Pair, i64, RandomState>>,
    records: usize,
}

pub struct ColumnTotals {
    keys: Vec<usize>,
    functions: Functions,
    steps: Vec<Step>,
    most_entries: usize,
    tables: Tables,
    /// For each field: the offsets of its zone, and its codes in this batch.
    offsets: Vec<Offsets>,
    codes: Vec<Vec<Code>>,
    groups: Vec<u32>,
}

/// Takes what [`ColumnTotals::drain`] gives.
pub trait PartialRows {
    /// Takes a group's keys and its state, and returns the group's part of its row's key.
    fn group(&mut self, keys: &[Value], state: &[u8]) -> Result<Vec<u8>>;

    /// Takes the rows that `write` appends.
    fn rows(&mut self, write: impl FnOnce(&mut Vec<u8>)) -> Result<()>;
}

fn step(function: &Function) -> Option<Step> {
    Some(match (&function.definition().state, function.definition().name) {
        (State::Sum, _) => Step::Sum,
        (State::Distinct | State::Percentile, _) | (_, "count") => Step::Count,
        (_, "min") => Step::Least,
        (_, "max") => Step::Greatest,
        _ => return None,
    })
}

impl Step {
    fn takes(self, coding: Coding, codes: &[Code]) -> bool {
        match self {
            Self::Count => true,
            Self::Sum if matches!(coding, Coding::Decimal(_)) => {
                codes.iter().all(|&code| code.unsigned_abs() < LARGEST_SUMMED || code == NULL)
            }
            Self::Sum => coding.is_number(),
            Self::Least | Self::Greatest => coding.is_number() || coding == Coding::Date,
        }
    }

    fn add(self, coding: Coding, groups: &[u32], codes: &[Code], totals: &mut [Total]) {
        #[inline(always)]
        fn each(
            groups: &[u32],
            codes: &[Code],
            totals: &mut [Total],
            add: impl Fn(&mut Total, Code),
        ) {
            for (&group, &code) in groups.iter().zip(codes).filter(|&(_, &code)| code != NULL) {
                let total = &mut totals[group as usize];
                add(total, code);
                total.count += 1;
            }
        }
        match self {
            Self::Count => each(groups, codes, totals, |_, _| {}),
            Self::Sum if coding == Coding::Double => each(groups, codes, totals, |total, code| {
                total.doubles = add_doubles(total.doubles, [codes::to_double(code), 0.0]);
            }),
            Self::Sum => each(groups, codes, totals, |total, code| total.code += code),
            Self::Least | Self::Greatest => each(groups, codes, totals, |total, code| {
                if total.count == 0 || (code < total.code) == (self == Self::Least) {
                    total.code = code;
                }
            }),
        }
    }
}

impl ColumnTotals {
    /// Nothing if a function cannot be applied to codes.
    pub fn new(key: &Order, functions: &Functions, memory: usize) -> Option<Self> {
        let keys: Vec<_> = key.columns().iter().map(|column| column.field).collect();
        let inputs =
            functions.all.iter().filter_map(|function| function.input).map(|(field, _)| field);
        let fields = keys.iter().copied().chain(inputs).max().map_or(0, |last| last + 1);
        Some(Self {
            steps: functions.all.iter().map(step).collect::<Option<_>>()?,
            functions: functions.clone(),
            most_entries: (memory / ENTRY_BYTES).min(MOST_ENTRIES),
            tables: Tables::default(),
            offsets: (0..fields).map(|_| Offsets::default()).collect(),
            codes: vec![Vec::new(); fields],
            groups: Vec::new(),
            keys,
        })
    }

    fn entries(&self) -> usize {
        let Tables { levels, totals, values, .. } = &self.tables;
        let keys = levels.iter().map(|level| level.pairs.len());
        keys.chain(totals.iter().map(Vec::len)).chain(values.iter().map(HashMap::len)).sum()
    }

    pub fn memory(&self) -> usize {
        self.entries() * ENTRY_BYTES
    }

    /// Whether it must be drained before it takes more.
    pub fn is_full(&self) -> bool {
        self.entries() >= self.most_entries || self.tables.strings.is_full()
    }

    /// Whether it has had several records for each row that it will give.
    pub fn pays(&self) -> bool {
        !self.tables.strings.is_full() && self.tables.records >= 3 * self.entries()
    }

    fn encode(&mut self, records: &Records) -> Option<Vec<Coding>> {
        let each = self.codes.iter_mut().zip(&mut self.offsets).enumerate();
        let codings: Vec<_> = each
            .map(|(field, (codes, offsets))| {
                records.codes(field, &mut self.tables.strings, offsets, codes)
            })
            .collect::<Option<_>>()?;
        let takes = |(function, step): (&Function, &Step)| {
            function.input.is_none_or(|(field, _)| step.takes(codings[field], &self.codes[field]))
        };
        let is_alike = self.tables.records == 0 || codings == self.tables.codings;
        (is_alike && self.functions.all.iter().zip(&self.steps).all(takes)).then_some(codings)
    }

    /// Takes all the records, or else returns false and takes none.
    pub fn add(&mut self, records: &Records) -> bool {
        let Some(codings) = self.encode(records) else { return false };
        let (tables, groups) = (&mut self.tables, &mut self.groups);
        (tables.codings, tables.records) = (codings, tables.records + records.count());
        tables.levels.resize_with(self.keys.len(), Level::default);
        tables.totals.resize_with(self.steps.len(), Vec::new);
        tables.values.resize_with(self.functions.ordered.len(), HashMap::default);
        groups.clear();
        groups.resize(records.count(), 0);
        for (Level { numbers, pairs }, &field) in tables.levels.iter_mut().zip(&self.keys) {
            for (group, &code) in groups.iter_mut().zip(&self.codes[field]) {
                let key = pair(*group, code);
                *group = numbers.get(&key).copied().unwrap_or_else(|| {
                    pairs.push(key);
                    *numbers.entry(key).or_insert(pairs.len() as u32 - 1)
                });
            }
        }
        let count = tables.levels.last().map_or(1, |level| level.pairs.len());
        for ((function, step), totals) in
            self.functions.all.iter().zip(&self.steps).zip(&mut tables.totals)
        {
            totals.resize(count, Total::default());
            match function.input {
                Some((field, _)) => {
                    step.add(tables.codings[field], groups, &self.codes[field], totals)
                }
                None if count == 1 => totals[0].count += groups.len() as i64,
                None => groups.iter().for_each(|&group| totals[group as usize].count += 1),
            }
        }
        for (input, counts) in self.functions.ordered.iter().zip(&mut tables.values) {
            for (&group, &code) in
                groups.iter().zip(&self.codes[input.field()]).filter(|&(_, &code)| code != NULL)
            {
                *counts.entry(pair(group, code)).or_default() += 1;
            }
        }
        true
    }

    fn write_state(&self, tables: &Tables, group: usize, state: &mut Vec<u8>) -> Result<()> {
        let all =
            || self.functions.all.iter().zip(tables.totals.iter().map(|totals| totals[group]));
        for (_, total) in all().filter(|(function, _)| function.is_counter()) {
            state.extend_from_slice(&total.count.to_le_bytes());
        }
        for (function, Total { count, code, doubles }) in all() {
            let coding = function.input.map_or(Coding::Null, |(field, _)| tables.codings[field]);
            match function.definition().state {
                State::Sum => ExactSum::of_codes(coding, count, code, doubles).write(state),
                State::Custom { start, .. } => {
                    start(
                        coding
                            .value(if count == 0 { NULL } else { code }, &tables.strings)?
                            .value(),
                        state,
                    );
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Gives all its partial results, and starts anew.
    pub fn drain(&mut self, out: &mut impl PartialRows) -> Result<()> {
        let (tables, mut state, mut keys) =
            (std::mem::take(&mut self.tables), Vec::new(), Vec::new());
        let count = tables.levels.last().map_or(tables.records.min(1), |level| level.pairs.len());
        for group in 0..count {
            let (mut cells, mut number) =
                (vec![Cell::Plain(Value::Null); self.codes.len()], group as u32);
            for (level, &field) in tables.levels.iter().zip(&self.keys).rev() {
                let own = level.pairs[number as usize];
                (cells[field], number) =
                    (tables.codings[field].value(code_in(own), &tables.strings)?, own.0);
            }
            state.clear();
            self.write_state(&tables, group, &mut state)?;
            keys.push(out.group(&cells.iter().map(Cell::value).collect::<Vec<_>>(), &state)?);
        }
        for ((number, input), counts) in (1..).zip(&self.functions.ordered).zip(&tables.values) {
            for (&own, &count) in counts {
                let (cell, key) = (
                    tables.codings[input.field()].value(code_in(own), &tables.strings)?,
                    &keys[own.0 as usize],
                );
                out.rows(|out| {
                    input.push(number, |out| out.extend_from_slice(key), cell.value(), count, out)
                })?;
            }
        }
        Ok(())
    }
}
