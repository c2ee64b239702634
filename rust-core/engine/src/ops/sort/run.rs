//! Sorts rows in memory.

use std::ops::Range;

use super::partition::Partitioner;
use crate::base::fast;
use crate::row::{Row, Rows, buffer};

/// A 12-byte key prefix, then the row's 4-byte offset. Most comparisons never touch the row.
type Entry = buffer::SortEntry;
const PREFIX_BYTES: usize = 12;
const START_MASK: Entry = u32::MAX as Entry;

/// The prefetch distance, in rows.
const AHEAD: usize = 16;

fn start(entry: Entry) -> usize {
    (entry & START_MASK) as usize
}

#[inline(always)]
fn entry(bytes: &[u8], start: usize, row: &Row, depth: usize) -> Entry {
    buffer::prefix(bytes, row.key.start + depth..row.key.end) & !START_MASK | start as Entry
}

/// Rows sorted by partition and then by key. The sort is stable.
pub struct Run {
    bytes: Vec<u8>,
    entries: Vec<Entry>,
    /// Where each partition lies in `entries`.
    partitions: Vec<Range<usize>>,
    /// How much of a row to prefetch, in bytes and in cache lines.
    usual_bytes: usize,
    lines: usize,
}

impl Run {
    /// Sorts the rows. They must total less than 4 GiB, and no key may be a prefix of another.
    pub fn sort(Rows { bytes, count }: Rows, partitioner: &Partitioner) -> Self {
        let mut ends = vec![0; partitioner.count()];
        if let [only] = &mut ends[..] {
            *only = count;
        } else {
            buffer::each(&bytes).for_each(|(_, row)| ends[partitioner.of(&bytes[row.key])] += 1);
        }
        // Counting sort: the counts become start offsets, which advance as the rows are placed.
        ends.iter_mut().fold(0, |begin, end| begin + std::mem::replace(end, begin));
        let mut entries = vec![0; count];
        for (start, row) in buffer::each(&bytes) {
            let end = &mut ends[partitioner.of(&bytes[row.key.clone()])];
            entries[*end] = entry(&bytes, start, &row, 0);
            *end += 1;
        }
        let ranges = ends.iter().scan(0, |begin, &end| Some(std::mem::replace(begin, end)..end));
        let partitions: Vec<_> = ranges.collect();
        partitions.iter().for_each(|rows| sort_entries(&bytes, &mut entries[rows.clone()]));
        let usual_bytes = (bytes.len() / count.max(1)).min(256);
        Self { bytes, entries, partitions, usual_bytes, lines: usual_bytes.div_ceil(64) }
    }

    pub fn into_bytes(self) -> Vec<u8> {
        self.bytes
    }

    pub fn memory(&self) -> usize {
        self.bytes.capacity() + size_of_val(&self.entries[..])
    }

    /// The ranks of each partition's rows.
    pub fn partitions(&self) -> &[Range<usize>] {
        &self.partitions
    }

    /// Takes rows off the front of `ranks`, until they make a block of `size` bytes.
    pub fn block(&self, ranks: &mut Range<usize>, size: usize) -> Vec<u8> {
        let mut block = Vec::with_capacity(size.min(ranks.len() * self.usual_bytes) + 512);
        self.take(ranks, size, &mut block, |start, row| start..row.value.end);
        block
    }

    /// Like [`Self::block`], but appends only the bytes that `part` selects from each row.
    #[inline(always)]
    pub fn take(
        &self,
        ranks: &mut Range<usize>,
        size: usize,
        out: &mut Vec<u8>,
        mut part: impl FnMut(usize, Row) -> Range<usize>,
    ) {
        let full = out.len() + size.max(1);
        while out.len() < full
            && let Some(rank) = ranks.next()
        {
            if let Some(&later) = self.entries.get(rank + AHEAD) {
                (0..self.lines)
                    .for_each(|line| fast::prefetch(&self.bytes, start(later) + 64 * line));
                fast::prefetch(&self.bytes, start(later) + self.usual_bytes);
            }
            let first = start(self.entries[rank]);
            if let Some(row) = Row::at(&self.bytes, first) {
                buffer::copy(&self.bytes, part(first, row), out);
            }
        }
    }

    /// Keeps only the first rows of each partition.
    pub fn truncate(&mut self, count: u64) {
        let count = usize::try_from(count).unwrap_or(usize::MAX);
        self.partitions.iter_mut().for_each(|rows| rows.end = rows.start + rows.len().min(count));
    }
}

/// Sorts by the prefixes, then each group of ties by its next twelve bytes, and so on.
fn sort_entries(bytes: &[u8], entries: &mut [Entry]) {
    entries.sort_unstable();
    // A stack of sorted slices that may still contain ties, with the key bytes compared so far.
    let mut open = vec![(entries, PREFIX_BYTES)];
    let mut unwarmed = 0;
    while let Some((sorted, depth)) = open.pop() {
        let same = |a: &Entry, b: &Entry| (a ^ b) <= START_MASK;
        let Some(first) = sorted.windows(2).position(|pair| same(&pair[0], &pair[1])) else {
            continue;
        };
        let sorted = &mut sorted[first..];
        let tied = sorted.iter().take_while(|entry| same(entry, &sorted[0])).count();
        if unwarmed < first + tied {
            unwarmed = AHEAD + first;
            sorted.iter().take(AHEAD).for_each(|&entry| fast::prefetch(bytes, start(entry)));
        }
        unwarmed = unwarmed.saturating_sub(first + tied);
        let (ties, rest) = sorted.split_at_mut(tied);
        open.push((rest, depth));
        if Row::at(bytes, start(ties[0])).is_some_and(|row| row.key.len() > depth) {
            for tie in 0..ties.len() {
                if let Some(&later) = ties.get(tie + AHEAD) {
                    fast::prefetch(bytes, start(later));
                }
                if let Some(row) = Row::at(bytes, start(ties[tie])) {
                    ties[tie] = entry(bytes, start(ties[tie]), &row, depth);
                }
            }
            ties.sort_unstable();
            open.push((ties, depth + PREFIX_BYTES));
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded(200))]

        #[test]
        fn agrees_with_a_stable_sort(
            keys in prop::collection::vec("(a{11}|a{24}|a{300})?[ab\u{7f}\u{80}]{0,3}", 0..300),
            partitions in 1_usize..5,
            block_size in 1_usize..400,
        ) {
            let partitioner = Partitioner::Hash(partitions);
            let mut expected = Vec::new();
            let mut bytes = Vec::new();
            for (index, key) in keys.iter().enumerate() {
                let (key, value) = (format!("{key}\0").into_bytes(), index.to_string().into_bytes());
                buffer::push(&mut bytes, |out| out.extend(&key), |out| out.extend(&value));
                expected.push((partitioner.of(&key), key, value));
            }
            expected.sort_by(|a, b| (a.0, &a.1).cmp(&(b.0, &b.1)));

            let run = Run::sort(Rows { bytes, count: keys.len() }, &partitioner);
            let mut found = Vec::new();
            for (partition, mut ranks) in run.partitions().iter().cloned().enumerate() {
                while !ranks.is_empty() {
                    let block = run.block(&mut ranks, block_size);
                    let rows = buffer::each(&block).map(|(_, row)| (block[row.key].to_vec(), block[row.value].to_vec()));
                    found.extend(rows.map(|(key, value)| (partition, key, value)));
                }
            }
            prop_assert_eq!(found, expected);
        }
    }
}
