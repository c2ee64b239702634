//! Gathers a map's records up to the budget, and gives them back as one sorted run.

use std::collections::VecDeque;
use std::ops::Range;

use super::chunk;
use crate::base::{Report, fast};
use crate::ops::sort::{Partitioner, Run};
use crate::row::{Rows, buffer};
use crate::writable::{KeyOrder, vint};
use crate::{Error, Result};

const LARGEST_CHUNK: usize = 256 << 10;

pub struct Sorter {
    order: KeyOrder,
    partitioner: Partitioner,
    /// How many bytes the partition takes at the start of a sort key.
    width: usize,
    budget: usize,
    rows: Rows,
    run: Option<Run>,
    /// The partitions of the run that have rows left, with the ranks of those rows.
    unread: VecDeque<(usize, Range<usize>)>,
}

/// Takes the partition, the key and the value of a record off the front of a batch.
#[inline(always)]
fn take<'a>(batch: &mut &'a [u8]) -> Option<(u32, &'a [u8], &'a [u8])> {
    let mut int = || Some(u32::from_be_bytes(batch.split_off(..4)?.try_into().ok()?));
    let (partition, key, value) = (int()?, int()? as usize, int()? as usize);
    Some((partition, batch.split_off(..key)?, batch.split_off(..value)?))
}

impl Sorter {
    pub fn new(order: KeyOrder, partitions: u32, budget: usize) -> Self {
        let width = (u32::BITS - partitions.saturating_sub(1).leading_zeros()).div_ceil(8) as usize;
        let partitioner = Partitioner::Leading { width, count: partitions as usize };
        let (rows, run, unread) = Default::default();
        Self { order, partitioner, width, budget, rows, run, unread }
    }

    /// Returns whether the rows now fill the budget, and must be taken before the next batch.
    pub fn add(&mut self, mut batch: &[u8]) -> Result<bool> {
        while !batch.is_empty() {
            let (partition, key, value) = take(&mut batch)
                .filter(|&(partition, ..)| (partition as usize) < self.partitioner.count())
                .ok_or_else(|| Error::Io("a batch of map output is damaged".into()))?;
            // A sort key is seldom more than twice as long as its key.
            self.rows.make_room(3 * key.len() + value.len() + 64);
            let (leading, mut ordered) =
                (partition.unbounded_shl(32 - 8 * self.width as u32), Ok(()));
            buffer::push(
                &mut self.rows.bytes,
                #[inline(always)]
                |out| {
                    fast::append_first(out, &leading.to_be_bytes(), self.width);
                    ordered = self.order.write(key, out);
                },
                #[inline(always)]
                |out| {
                    vint::write(key.len() as u32, out);
                    vint::write(value.len() as u32, out);
                    fast::append(out, key);
                    fast::append(out, value);
                },
            );
            ordered?;
            self.rows.count += 1;
        }
        Ok(self.rows.count > 0 && self.rows.fill(self.budget, 0))
    }

    /// Appends the next chunk of the sorted rows, whose first number is its partition. False means that
    /// no row is left, and the sorter is empty again.
    pub fn next_chunk(&mut self, out: &mut Vec<u8>, report: &mut Report) -> Result<bool> {
        if self.run.is_none() && self.rows.count > 0 {
            let run = self.run.insert(Run::sort(std::mem::take(&mut self.rows), &self.partitioner));
            let partitions = run.partitions().iter().cloned().enumerate();
            self.unread = partitions.filter(|(_, ranks)| !ranks.is_empty()).collect();
            report.counts.runs += 1;
        }
        let (Some(run), Some((partition, ranks))) = (&self.run, self.unread.front_mut()) else {
            self.run = None;
            return Ok(false);
        };
        chunk(out, |out| {
            let (size, mut count) = (LARGEST_CHUNK.min(self.budget / 16), 0);
            run.take(ranks, size, out, |_, row| {
                count += 1;
                row.value
            });
            Ok([*partition as i32, count])
        })?;
        self.unread.pop_front_if(|(_, ranks)| Range::is_empty(ranks));
        Ok(true)
    }
}
