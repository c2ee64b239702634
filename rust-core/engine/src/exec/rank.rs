//! Sorts a part's groups by their results, which saves a second job.
//!
//! ```text
//! key     the columns of the ranking, then the group's key, which breaks ties; it is grouped by `--per`
//! value   the length of the group's key in four little-endian bytes, then the group's state
//! ```

use std::sync::Arc;

use super::Resources;
use crate::Result;
use crate::base::fast;
use crate::ops::sort::merge::damaged;
use crate::ops::sort::{Blocks, Cutoff, ExternalSort, Limit, Merge, Partitioner, TopFilter};
use crate::plan::Pipeline;
use crate::row::key::{end_grouped, split_group};
use crate::row::{Order, Row, buffer};

/// Takes the groups.
pub struct Ranking {
    order: Order,
    sort: ExternalSort,
    limit: Option<Limit>,
    top: Option<TopFilter>,
    scratch: Vec<Vec<u8>>,
}

impl Ranking {
    pub fn new(pipeline: &Pipeline, memory: usize, resources: &Resources) -> Option<Self> {
        let (order, limit) = (pipeline.rank.clone()?, pipeline.limit);
        let (one_part, folder) = (Partitioner::Hash(1).into(), resources.folder.clone());
        let mut sort = ExternalSort::new(one_part, Limit::of_run(limit), memory, folder);
        Some(Self { order, top: sort.top_filter(limit), sort, limit, scratch: pipeline.scratch() })
    }

    #[inline(always)]
    pub fn push(&mut self, pipeline: &Pipeline, group: &[u8], state: &[u8]) -> Result<()> {
        let (rows, per) = (&mut self.sort.rows, self.limit.map_or(0, |limit| limit.per));
        rows.make_room(2 * (group.len() + state.len()));
        let start = rows.bytes.len();
        pipeline.with_columns(group, state, &mut self.scratch, |columns, _| {
            let key = |out: &mut _| {
                let length = self.order.write_grouped(columns, per, out);
                fast::append(out, group);
                if per > 0 {
                    end_grouped(length, out);
                }
            };
            buffer::push(&mut rows.bytes, key, |out| {
                out.extend_from_slice(&(group.len() as u32).to_le_bytes());
                fast::append(out, state);
            });
            Ok(())
        })?;
        if let Some(top) = &mut self.top
            && !top.admits(&rows.bytes[Row::at(&rows.bytes, start).ok_or_else(damaged)?.key])
        {
            rows.bytes.truncate(start);
            return Ok(());
        }
        rows.count += 1;
        if self.sort.rows.fill(self.sort.budget, 0) { self.sort.spill() } else { Ok(()) }
    }

    /// `keep_alive` follows each pass of a merge.
    pub fn finish(self, keep_alive: impl Fn() -> Result<()>) -> Result<Ranked> {
        let mut runs = self.sort.finish();
        while runs.merge_oldest(1)? {
            keep_alive()?;
        }
        Ok(Ranked {
            blocks: Arc::new(runs).blocks(0),
            merge: Merge::default(),
            cutoff: Cutoff::new(self.limit),
            is_grouped: self.limit.is_some_and(|it| it.per > 0),
        })
    }
}

/// Gives the groups back in their new order.
pub struct Ranked {
    blocks: Blocks,
    merge: Merge,
    cutoff: Cutoff,
    is_grouped: bool,
}

impl Ranked {
    /// Emits the keys and states of the next groups. False means that they were the last.
    pub fn read(&mut self, mut emit: impl FnMut(&[u8], &[u8]) -> Result<()>) -> Result<bool> {
        let unwrap = |key: &[u8], value: &[u8]| {
            if !self.cutoff.admits(key) {
                return Ok(());
            }
            let key = if self.is_grouped { split_group(key).1 } else { key };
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
