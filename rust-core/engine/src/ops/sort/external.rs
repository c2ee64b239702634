//! An external merge sort: rows become sorted runs, and a run that fills the memory goes to the disk.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use super::limit::{Limit, TopFilter};
use super::merge::{Merge, damaged};
use super::partition::Partitioner;
use super::run::Run;
use super::spill::{SpillFile, SpillWriter};
use crate::Result;
use crate::row::{Row, Rows, buffer};

const LARGEST_BLOCK: usize = 128 << 10;

/// A larger one would miss the CPU's cache, and cost as much as sorting.
const LARGEST_TOP_FILTER: usize = 16 << 20;

/// Merging takes two blocks of each run, within this fraction of the budget.
const MERGE_SHARE: usize = 8;

/// With a small budget, blocks shrink so that this many runs can still be merged at once.
const USUAL_FAN_IN: usize = 64;

fn block_size(budget: usize) -> usize {
    (budget / MERGE_SHARE / USUAL_FAN_IN / 2).min(LARGEST_BLOCK)
}

enum SortedRun {
    InMemory(Run),
    Spilled {
        file: Arc<SpillFile>,
        /// The offsets of each partition's blocks.
        partitions: Vec<Range<u64>>,
        largest_block: usize,
    },
}

impl SortedRun {
    /// Writes a run. `blocks_of` gives a partition's blocks to the function that it is passed.
    fn spill(
        writer: &mut SpillWriter,
        count: usize,
        mut blocks_of: impl FnMut(usize, &mut dyn FnMut(Vec<u8>) -> Result<()>) -> Result<()>,
    ) -> Result<Self> {
        let (mut partitions, mut largest_block) = (Vec::new(), 0);
        for partition in 0..count {
            let start = writer.length;
            blocks_of(partition, &mut |block| {
                largest_block = block.len().max(largest_block);
                writer.append(block)
            })?;
            partitions.push(start..writer.length);
        }
        Ok(Self::Spilled { file: writer.file.clone(), partitions, largest_block })
    }

    /// The ranks or the offsets of a partition.
    fn extent(&self, partition: usize) -> Range<u64> {
        match self {
            Self::InMemory(run) => {
                let Range { start, end } = run.partitions()[partition];
                start as u64..end as u64
            }
            Self::Spilled { partitions, .. } => partitions[partition].clone(),
        }
    }

    /// Takes a block off the front of an extent.
    fn block(&self, extent: &mut Range<u64>, size: usize) -> Result<Vec<u8>> {
        match self {
            Self::InMemory(run) => {
                let mut ranks = extent.start as usize..extent.end as usize;
                let block = run.block(&mut ranks, size);
                extent.start = ranks.start as u64;
                Ok(block)
            }
            Self::Spilled { file, .. } => file.read(extent),
        }
    }
}

/// Gathers rows, and sorts them a run at a time.
pub struct ExternalSort {
    pub rows: Rows,
    pub budget: usize,
    partitioner: Arc<Partitioner>,
    /// How many rows of each partition are wanted.
    limit: u64,
    folder: Arc<Path>,
    writer: Option<SpillWriter>,
    runs: Vec<SortedRun>,
}

impl ExternalSort {
    pub fn new(
        partitioner: Arc<Partitioner>,
        limit: u64,
        budget: usize,
        folder: Arc<Path>,
    ) -> Self {
        let (rows, writer, runs) = Default::default();
        Self { rows, budget, partitioner, limit, folder, writer, runs }
    }

    /// A filter for the rows before they are added. Its memory comes out of the budget.
    pub fn top_filter(&mut self, limit: Option<Limit>) -> Option<TopFilter> {
        let memory = (self.budget / 16).min(LARGEST_TOP_FILTER);
        limit.filter(|_| self.partitioner.count() == 1).map(|limit| {
            self.budget -= memory;
            TopFilter::new(limit, memory)
        })
    }

    fn sort(&mut self) -> Run {
        let mut run = Run::sort(std::mem::take(&mut self.rows), &self.partitioner);
        run.truncate(self.limit);
        run
    }

    /// Moves the rows to the disk, as a run.
    pub fn spill(&mut self) -> Result<()> {
        let (run, size) = (self.sort(), block_size(self.budget));
        let writer = match &mut self.writer {
            Some(writer) => writer,
            none => none.insert(SpillWriter::create(&self.folder)?),
        };
        self.runs.push(SortedRun::spill(writer, run.partitions().len(), |partition, write| {
            let mut ranks = run.partitions()[partition].clone();
            while !ranks.is_empty() {
                write(run.block(&mut ranks, size))?;
            }
            Ok(())
        })?);
        // Fresh memory would cost a page fault for each page. Some is given back, or the buffer would be full.
        self.rows.bytes = run.into_bytes();
        self.rows.bytes.clear();
        self.rows.bytes.shrink_to(self.rows.bytes.capacity().min(self.budget / 8 * 7) / 8 * 7);
        Ok(())
    }

    /// Sorts the last rows, which stay in memory.
    pub fn finish(mut self) -> SortedRuns {
        if self.rows.count > 0 {
            let last = self.sort();
            self.runs.push(SortedRun::InMemory(last));
        }
        let Self { runs, budget, partitioner, folder, .. } = self;
        SortedRuns { runs, partitions: partitioner.count(), budget, folder }
    }
}

/// Runs with the same partitions.
pub struct SortedRuns {
    runs: Vec<SortedRun>,
    partitions: usize,
    budget: usize,
    folder: Arc<Path>,
}

impl SortedRuns {
    /// Takes over the runs of another sort, and its budget.
    #[must_use]
    pub fn join(mut self, other: Self) -> Self {
        self.runs.extend(other.runs);
        Self { budget: self.budget + other.budget, ..self }
    }

    pub fn count(&self) -> usize {
        self.runs.len()
    }

    /// The bytes that the runs hold, and that merging them takes.
    pub fn memory(&self) -> usize {
        let held =
            |run: &SortedRun| if let SortedRun::InMemory(run) = run { run.memory() } else { 0 };
        self.runs.iter().map(|run| held(run) + self.merge_memory(run)).sum()
    }

    fn merge_memory(&self, run: &SortedRun) -> usize {
        match run {
            SortedRun::InMemory(_) => 2 * block_size(self.budget),
            SortedRun::Spilled { largest_block, .. } => 2 * largest_block,
        }
    }

    /// If the runs are too many for this many readers to merge them at once, merges the oldest into
    /// one and returns true.
    pub fn merge_oldest(&mut self, readers: usize) -> Result<bool> {
        let mut needed = 0;
        let fit = self.runs.iter().take_while(|run| {
            needed += readers * self.merge_memory(run);
            needed <= self.budget / MERGE_SHARE
        });
        let fan_in = fit.count().max(2);
        if fan_in >= self.runs.len() {
            return Ok(false);
        }
        // No more than is needed, and few enough that the task reports back within minutes.
        let fan_in = fan_in.min(self.runs.len() - fan_in + 1).min(USUAL_FAN_IN);
        let (runs, size) = (self.runs.drain(..fan_in).collect(), block_size(self.budget));
        let oldest = Arc::new(Self { runs, folder: self.folder.clone(), ..*self });
        let mut writer = SpillWriter::create(&self.folder)?;
        self.runs.push(SortedRun::spill(&mut writer, self.partitions, |partition, write| {
            let (mut merge, mut merged) = (Merge::default(), Vec::new());
            let mut keep = |key: &[u8], value: &[u8]| {
                buffer::append(&mut merged, key, value);
                if merged.len() >= size { write(std::mem::take(&mut merged)) } else { Ok(()) }
            };
            for block in oldest.clone().blocks(partition) {
                merge.add(block?, &mut keep)?;
            }
            merge.finish(&mut keep)?;
            if merged.is_empty() { Ok(()) } else { write(merged) }
        })?);
        Ok(true)
    }

    /// The blocks of a partition, in the order of their first keys, as a [`Merge`] takes them.
    pub fn blocks(self: Arc<Self>, partition: usize) -> Blocks {
        let extents = self.runs.iter().map(|run| run.extent(partition)).collect();
        Blocks {
            due: (0..self.runs.len()).collect(),
            runs: self,
            extents,
            heads: BinaryHeap::new(),
        }
    }
}

/// A block's first key, the index of its run, and the block.
type Head = (Vec<u8>, usize, Vec<u8>);

pub struct Blocks {
    runs: Arc<SortedRuns>,
    /// What is left of each run.
    extents: Vec<Range<u64>>,
    /// The runs that have no block among the heads.
    due: Vec<usize>,
    heads: BinaryHeap<Reverse<Head>>,
}

impl Blocks {
    fn refill(&mut self) -> Result<()> {
        let size = block_size(self.runs.budget);
        while let Some(run) = self.due.pop() {
            if !self.extents[run].is_empty() {
                let block = self.runs.runs[run].block(&mut self.extents[run], size)?;
                let key = block[Row::at(&block, 0).ok_or_else(damaged)?.key].to_vec();
                self.heads.push(Reverse((key, run, block)));
            }
        }
        Ok(())
    }
}

impl Iterator for Blocks {
    type Item = Result<Vec<u8>>;

    fn next(&mut self) -> Option<Self::Item> {
        if let Err(error) = self.refill() {
            return Some(Err(error));
        }
        let Reverse((_, run, block)) = self.heads.pop()?;
        self.due.push(run);
        Some(Ok(block))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded(100))]

        #[test]
        fn agrees_with_a_sort_in_memory(
            rows in prop::collection::vec(("(a{300})?[a-c]{0,4}", 0..2_usize, prop::bool::weighted(0.2)), 0..200),
            partitions in 1_usize..4,
            budget in 1_000_usize..100_000,
        ) {
            let partitioner = Arc::new(Partitioner::Hash(partitions));
            let new = |_| ExternalSort::new(partitioner.clone(), u64::MAX, budget, std::env::temp_dir().into());
            let (mut sorts, mut expected) = ([0, 1].map(new), Vec::new());
            for (key, thread, spills) in rows {
                let (key, sort) = (format!("{key}\0").into_bytes(), &mut sorts[thread]);
                buffer::append(&mut sort.rows.bytes, &key, &key[1..]);
                sort.rows.count += 1;
                if spills {
                    sort.spill().unwrap();
                }
                expected.push((partitioner.of(&key), key.clone(), key[1..].to_vec()));
            }
            expected.sort();

            let [first, second] = sorts.map(ExternalSort::finish);
            let mut runs = first.join(second);
            while runs.merge_oldest(1).unwrap() {}
            let needed: usize = runs.runs.iter().map(|run| runs.merge_memory(run)).sum();
            prop_assert!(runs.count() <= 2 || needed <= 2 * budget / MERGE_SHARE);
            let (runs, mut found) = (Arc::new(runs), Vec::new());
            for partition in 0..partitions {
                let mut merge = Merge::default();
                let mut keep = |key: &[u8], value: &[u8]| {
                    found.push((partition, key.to_vec(), value.to_vec()));
                    Ok(())
                };
                runs.clone().blocks(partition).for_each(|block| merge.add(block.unwrap(), &mut keep).unwrap());
                merge.finish(keep).unwrap();
            }
            prop_assert_eq!(found, expected);
        }
    }
}
