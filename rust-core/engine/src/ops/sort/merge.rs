//! A streaming k-way merge of sorted blocks.
//!
//! Blocks arrive in the order of their first keys, from Hadoop's shuffle or from a task's own runs.
//! All buffered rows up to a block's first key can be emitted, so about one block per run is in memory.

use std::cmp::Ordering;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;

use crate::row::{Row, buffer};
use crate::{Error, Result};

/// A position in a block. The block is boxed to keep the entries of the heap small.
struct Cursor {
    prefix: u128,
    /// Whether `prefix` is the whole key. Keys are prefix-free, so equal prefixes then mean a tie.
    is_short: bool,
    block: Box<Block>,
}

struct Block {
    bytes: Vec<u8>,
    row: Row,
}

pub fn damaged() -> Error {
    Error::Io("a shuffle block is damaged".into())
}

impl Cursor {
    fn key(&self) -> &[u8] {
        &self.block.bytes[self.block.row.key.clone()]
    }
}

/// The order is reversed, because `BinaryHeap` is a max-heap and the least key must come first.
impl Ord for Cursor {
    #[inline(always)]
    fn cmp(&self, other: &Self) -> Ordering {
        if self.is_short || self.prefix != other.prefix {
            other.prefix.cmp(&self.prefix)
        } else {
            other.key().cmp(self.key())
        }
    }
}

impl PartialOrd for Cursor {
    #[inline(always)]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Cursor {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Cursor {}

#[derive(Default)]
pub struct Merge {
    waiting: BinaryHeap<Cursor>,
}

impl Merge {
    /// Adds the next block, and emits the key and value of each buffered row up to its first key.
    pub fn add(
        &mut self,
        bytes: Vec<u8>,
        emit: impl FnMut(&[u8], &[u8]) -> Result<()>,
    ) -> Result<()> {
        let row = Row::at(&bytes, 0).ok_or_else(damaged)?;
        let new = Cursor {
            prefix: buffer::prefix(&bytes, row.key.clone()),
            is_short: row.key.len() <= 16,
            block: Box::new(Block { bytes, row }),
        };
        self.drain(Some(&new), emit)?;
        self.waiting.push(new);
        Ok(())
    }

    /// Emits the rows that are left.
    pub fn finish(&mut self, emit: impl FnMut(&[u8], &[u8]) -> Result<()>) -> Result<()> {
        self.drain(None, emit)
    }

    fn drain(
        &mut self,
        until: Option<&Cursor>,
        mut emit: impl FnMut(&[u8], &[u8]) -> Result<()>,
    ) -> Result<()> {
        while let Some(mut least) =
            self.waiting.peek_mut().filter(|least| until.is_none_or(|until| **least >= *until))
        {
            let Block { bytes, row } = &mut *least.block;
            emit(&bytes[row.key.clone()], &bytes[row.value.clone()])?;
            if row.value.end == bytes.len() {
                PeekMut::pop(least);
            } else {
                *row = Row::at(bytes, row.value.end).ok_or_else(damaged)?;
                (least.is_short, least.prefix) =
                    (row.key.len() <= 16, buffer::prefix(bytes, row.key.clone()));
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn block(keys: impl IntoIterator<Item = u32>) -> Vec<u8> {
        let mut bytes = Vec::new();
        for key in keys {
            buffer::push(&mut bytes, |out| out.extend(key.to_be_bytes()), |_| {});
        }
        bytes
    }

    #[test]
    fn holds_one_block_of_each_run_even_when_all_keys_tie() {
        for step in [0, 1] {
            let (mut merge, mut emitted) = (Merge::default(), 0);
            let mut count = |_: &[u8], _: &[u8]| {
                emitted += 1;
                Ok(())
            };
            for first in (0..1000).step_by(10) {
                for _run in 0..3 {
                    merge
                        .add(block((first..first + 10).map(|key| key * step)), &mut count)
                        .unwrap();
                    assert!(merge.waiting.len() <= 3);
                }
            }
            merge.finish(&mut count).unwrap();
            assert_eq!(emitted, 3000);
        }
    }

    #[test]
    fn refuses_a_block_that_is_cut_short() {
        let mut merge = Merge::default();
        merge.add(block([3, 4])[..11].to_vec(), |_, _| Ok(())).unwrap();
        assert_eq!(merge.finish(|_, _| Ok(())), Err(damaged()));
    }
}
