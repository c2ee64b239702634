//! The reduce side: blocks go in, and the job's output comes out.

use super::{Sink, Writer};
use crate::Result;
use crate::base::Report;
use crate::base::error::refuse;
use crate::ops::sort::Merge;
use crate::ops::sort::merge::damaged;
use crate::plan::{Pipeline, WrittenTypes};
use crate::row::Row;

pub struct Reduce {
    merge: Merge,
    last_first_key: Vec<u8>,
    groups: Groups,
    sink: Sink,
    spare: Vec<u8>,
}

/// Takes rows in the order of their keys, and encodes the rows of the output.
struct Groups {
    pipeline: Pipeline,
    /// The group that the next row may still belong to. No key is empty, so that means none.
    key: Vec<u8>,
    state: Vec<u8>,
    spare: Vec<u8>,
    scratch: Vec<Vec<u8>>,
    types: WrittenTypes,
    written: u64,
}

impl Groups {
    #[inline(always)]
    fn push(&mut self, key: &[u8], value: &[u8], out: &mut Vec<u8>) -> Result<()> {
        match &self.pipeline.functions {
            None if self.written == self.pipeline.limit => {}
            None => {
                self.written += 1;
                self.pipeline.write_output(key, value, &mut self.scratch, &mut self.types, out)?;
            }
            Some(functions) if key == self.key => {
                let combined = functions.combine(&mut self.state, value, &mut self.spare);
                if !combined.map_err(|error| self.pipeline.name_group(error, key, value))? {
                    std::mem::swap(&mut self.state, &mut self.spare);
                }
            }
            Some(_) => {
                self.end_group(out)?;
                key.clone_into(&mut self.key);
                value.clone_into(&mut self.state);
            }
        }
        Ok(())
    }

    fn end_group(&mut self, out: &mut Vec<u8>) -> Result<()> {
        if self.key.is_empty() {
            return Ok(());
        }
        self.written += 1;
        self.pipeline.write_output(&self.key, &self.state, &mut self.scratch, &mut self.types, out)
    }
}

impl Reduce {
    pub fn new(pipeline: Pipeline, sink: Sink) -> Self {
        let (scratch, [key, state, spare]) = (pipeline.scratch(), Default::default());
        let types = WrittenTypes::of(pipeline.output.fields());
        let groups = Groups { pipeline, key, state, spare, scratch, types, written: 0 };
        Self {
            merge: Merge::default(),
            last_first_key: Vec::new(),
            groups,
            sink,
            spare: Vec::new(),
        }
    }

    /// Without a block, it merges all that is left.
    fn merge(&mut self, block: Option<Vec<u8>>, report: &mut Report) -> Result<()> {
        let (last, before) = (block.is_none(), self.groups.written);
        self.sink.put_rows(&mut self.spare, |out| {
            let emit = |key: &[u8], value: &[u8]| self.groups.push(key, value, out);
            match block {
                Some(block) => self.merge.add(block, emit)?,
                None => self.merge.finish(emit).and_then(|()| self.groups.end_group(out))?,
            }
            Ok(self.groups.written - before)
        })?;
        self.sink.flush(last, report)
    }
}

impl Writer for Reduce {
    fn write(&mut self, block: Vec<u8>, report: &mut Report) -> Result<()> {
        let first_key = &block[Row::at(&block, 0).ok_or_else(damaged)?.key];
        if *first_key < *self.last_first_key {
            return refuse("blocks arrived out of order: this job takes no other sort comparator");
        }
        first_key.clone_into(&mut self.last_first_key);
        self.merge(Some(block), report)
    }

    fn finish(&mut self, report: &mut Report) -> Result<()> {
        self.merge(None, report)?;
        self.groups.types.marks().try_for_each(|name| self.sink.leave_mark(&name))
    }
}
