//! Sorts a part's groups by their results, which saves a second job.
//!
//! ```text
//! key     the columns of the ranking, then the group's key, which breaks ties
//! value   the length of the group's key in four little-endian bytes, then the group's state
//! ```

use std::sync::Arc;

use super::Resources;
use crate::Result;
use crate::base::fast;
use crate::ops::sort::merge::damaged;
use crate::ops::sort::{Blocks, ExternalSort, Merge, Partitioner};
use crate::plan::Pipeline;
use crate::row::{Order, buffer};

/// Takes the groups.
pub struct Ranking {
    order: Order,
    sort: ExternalSort,
    scratch: Vec<Vec<u8>>,
}

impl Ranking {
    pub fn new(pipeline: &Pipeline, memory: usize, resources: &Resources) -> Option<Self> {
        let (one_part, folder) = (Partitioner::Hash(1).into(), resources.folder.clone());
        Some(Self {
            order: pipeline.rank.clone()?,
            sort: ExternalSort::new(one_part, pipeline.limit, memory, folder),
            scratch: pipeline.scratch(),
        })
    }

    #[inline(always)]
    pub fn push(&mut self, pipeline: &Pipeline, group: &[u8], state: &[u8]) -> Result<()> {
        let rows = &mut self.sort.rows;
        rows.make_room(2 * (group.len() + state.len()));
        pipeline.with_columns(group, state, &mut self.scratch, |columns, _| {
            let key = |out: &mut _| {
                self.order.write_key(columns, out);
                fast::append(out, group);
            };
            buffer::push(&mut rows.bytes, key, |out| {
                out.extend_from_slice(&(group.len() as u32).to_le_bytes());
                fast::append(out, state);
            });
            Ok(())
        })?;
        rows.count += 1;
        if self.sort.rows.fill(self.sort.budget, 0) { self.sort.spill() } else { Ok(()) }
    }

    /// `keep_alive` follows each pass of a merge.
    pub fn finish(self, keep_alive: impl Fn() -> Result<()>) -> Result<Ranked> {
        let mut runs = self.sort.finish();
        while runs.merge_oldest(1)? {
            keep_alive()?;
        }
        Ok(Ranked { blocks: Arc::new(runs).blocks(0), merge: Merge::default() })
    }
}

/// Gives the groups back in their new order.
pub struct Ranked {
    blocks: Blocks,
    merge: Merge,
}

impl Ranked {
    /// Emits the keys and states of the next groups. False means that they were the last.
    pub fn read(&mut self, mut emit: impl FnMut(&[u8], &[u8]) -> Result<()>) -> Result<bool> {
        let unwrap = |key: &[u8], value: &[u8]| {
            let (length, state) = value.split_first_chunk().ok_or_else(damaged)?;
            let start = key.len().checked_sub(u32::from_le_bytes(*length) as usize);
            emit(&key[start.ok_or_else(damaged)?..], state)
        };
        match self.blocks.next().transpose()? {
            Some(block) => self.merge.add(block, unwrap).map(|()| true),
            None => self.merge.finish(unwrap).map(|()| false),
        }
    }
}
