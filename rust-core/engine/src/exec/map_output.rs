//! What becomes of a map task's sorted runs: blocks for the shuffle, or the job's own parts.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, sync_channel};
use std::thread;

use super::combine::Combiner;
use super::reduce::Reduce;
use super::{Reader, Writer};
use crate::base::Report;
use crate::base::framing::framed;
use crate::ops::sort::{Blocks, Cutoff, SortedRuns};
use crate::plan::{Pipeline, Stage, USUAL_MEMORY};
use crate::row::{Row, buffer};
use crate::{Error, Result};

const LARGEST_BLOCK: usize = 128 << 10;

/// A reducer holds a block of every map, within this fraction of its budget.
pub const REDUCER_SHARE: usize = 4;

/// Gives each block as two `BytesWritable`s. The first is its key in the shuffle: the partition in four
/// big-endian bytes, then the key of its first row.
pub struct ShuffleOutput {
    pipeline: Pipeline,
    runs: Arc<SortedRuns>,
    partition: usize,
    partitions: usize,
    blocks: Blocks,
    combiner: Combiner,
    block: Vec<u8>,
    block_size: usize,
    cutoff: Cutoff,
}

fn send(partition: usize, block: &mut Vec<u8>, out: &mut Vec<u8>) {
    let Some(first) = Row::at(block, 0) else { return };
    framed(out, |out| {
        out.extend_from_slice(&(partition as u32).to_be_bytes());
        out.extend_from_slice(&block[first.key]);
    });
    framed(out, |out| out.append(block));
}

impl ShuffleOutput {
    pub fn new(stage: &Stage, runs: Arc<SortedRuns>) -> Self {
        let (pipeline, maps) =
            (Pipeline::new(stage), stage.shuffle.as_ref().map_or(1, |it| it.maps));
        let for_blocks = stage.memory.unwrap_or(USUAL_MEMORY) / REDUCER_SHARE;
        Self {
            cutoff: Cutoff::new(pipeline.map_limit()),
            pipeline,
            blocks: runs.clone().blocks(0),
            runs,
            partition: 0,
            partitions: stage.parts(),
            combiner: Combiner::default(),
            block: Vec::new(),
            block_size: (for_blocks / maps).min(LARGEST_BLOCK),
        }
    }
}

impl Reader for ShuffleOutput {
    fn read(&mut self, out: &mut Vec<u8>, report: &mut Report) -> Result<bool> {
        let next = self.blocks.next().transpose()?;
        let ends = next.is_none();
        self.combiner.add(next, &self.pipeline, |key, value| {
            if self.cutoff.admits(key) {
                report.counts.shuffled += 1;
                buffer::append(&mut self.block, key, value);
                if self.block.len() >= self.block_size {
                    send(self.partition, &mut self.block, out);
                }
            }
            Ok(())
        })?;
        if ends {
            send(self.partition, &mut self.block, out);
            if self.partition + 1 == self.partitions {
                return Ok(false);
            }
            self.partition += 1;
            (self.blocks, self.cutoff) =
                (self.runs.clone().blocks(self.partition), Cutoff::new(self.pipeline.map_limit()));
        }
        Ok(true)
    }

    fn progress(&self) -> f32 {
        self.partition as f32 / self.partitions as f32
    }
}

/// Reduces one partition. Another thread gathers or reads its blocks.
pub struct PartOutput {
    /// `None` is sent after the last block, so that a thread that has panicked cannot look like the end.
    blocks: Option<Receiver<Result<Option<Vec<u8>>>>>,
    reduce: Reduce,
}

impl PartOutput {
    pub fn new(mut blocks: Blocks, reduce: Reduce) -> Self {
        let (sender, receiver) = sync_channel(2);
        thread::spawn(move || while sender.send(blocks.next().transpose()).is_ok() {});
        Self { blocks: Some(receiver), reduce }
    }
}

impl Reader for PartOutput {
    fn read(&mut self, _: &mut Vec<u8>, report: &mut Report) -> Result<bool> {
        let Some(blocks) = &self.blocks else { return self.reduce.finish(report) };
        match blocks.recv().map_err(|_| Error::Io("the merge has panicked".into()))?? {
            Some(block) => self.reduce.write(block, report)?,
            None => self.blocks = None,
        }
        Ok(true)
    }

    fn progress(&self) -> f32 {
        0.0
    }
}
