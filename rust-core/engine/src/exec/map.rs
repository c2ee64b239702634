//! Reads one split of a stage.

use std::sync::Arc;

use super::{MapTask, Reader};
use crate::Result;
use crate::base::Report;
use crate::io::{Mark, Sink, Source};
use crate::ops::aggregate::GroupTable;
use crate::ops::sort::{ExternalSort, SortedRuns, TopFilter};
use crate::plan::Pipeline;
use crate::plan::rows::with_id;
use crate::types::Value;

/// How many bytes of rows go to the hash table together.
const BATCH: usize = 4 << 10;

/// The rows that one thread has made of its splits.
pub struct Buffer {
    pipeline: Pipeline,
    sort: ExternalSort,
    table: GroupTable,
    top: Option<TopFilter>,
    /// Rows that the table has yet to see.
    batch: Vec<u8>,
    spare: Vec<u8>,
    passed_over: u64,
}

impl Buffer {
    pub fn new(pipeline: Pipeline, mut sort: ExternalSort) -> Self {
        let top = sort.top_filter(pipeline.map_limit());
        let (batch, spare, passed_over) = Default::default();
        Self { pipeline, table: GroupTable::new(sort.budget), top, sort, batch, spare, passed_over }
    }

    /// Gives the batch to the table. If `all`, every row is then among the groups.
    #[inline(never)]
    fn flush(&mut self, all: bool) -> Result<()> {
        let Some(functions) = &self.pipeline.functions else { return Ok(()) };
        let mut combine = |key: &[u8], state: &mut [u8], other: &[u8]| {
            functions
                .combine_row(key, state, other, &mut self.spare)
                .map_err(|error| self.pipeline.name_group(error, key, other))
        };
        self.table.add(&self.batch, &mut self.sort.rows, &mut combine)?;
        self.batch.clear();
        if all { self.table.settle(&mut self.sort.rows, &mut combine) } else { Ok(()) }
    }

    /// Reads a batch, and spills the rows if they fill the budget. False means that it was the last.
    fn read(&mut self, source: &mut dyn Source, report: &mut Report) -> Result<bool> {
        let more = source.read(self, report)?;
        let is_full = self.sort.rows.fill(self.sort.budget, self.table.memory());
        // No row waits beyond its file, so that an overflow names the right one.
        let all = !more || is_full || source.is_between_places();
        self.flush(all).map_err(|error| error.at(source.place()))?;
        report.counts.passed_over += std::mem::take(&mut self.passed_over);
        if is_full && self.sort.rows.count > 0 {
            log::info!("spilling a run of {} rows", self.sort.rows.count);
            self.table = GroupTable::new(self.sort.budget);
            self.sort.spill()?;
        }
        Ok(more)
    }

    pub fn finish(self) -> SortedRuns {
        drop(self.table);
        self.sort.finish()
    }

    /// Asks the filter of the top rows about the record's key.
    #[inline(never)]
    fn ask_top(
        &mut self,
        mark: Mark,
        values: &[Value],
        ask: fn(&mut TopFilter, &[u8]) -> bool,
    ) -> bool {
        self.spare.clear();
        self.pipeline.write_key(mark, values, &mut self.spare);
        self.top.as_mut().is_none_or(|top| ask(top, &self.spare))
    }
}

impl Sink for Buffer {
    fn wants(&mut self, mark: Mark, keys: &[Value]) -> bool {
        self.top.is_none() || self.ask_top(mark, keys, |top, key| top.may_admit(key))
    }

    fn push(&mut self, mark: Mark, values: &[Value]) -> Result<()> {
        if self.top.is_some() && !self.ask_top(mark, values, TopFilter::admits) {
            return Ok(());
        }
        let (grouped, rows) = (self.pipeline.functions.is_some(), &mut self.sort.rows);
        if !grouped {
            rows.make_room(BATCH);
        }
        let out = if grouped { &mut self.batch } else { &mut rows.bytes };
        let kept = self.pipeline.push_row(mark, values, out);
        rows.count += usize::from(kept && !grouped);
        self.passed_over += u64::from(!kept);
        if self.batch.len() >= BATCH { self.flush(false) } else { Ok(()) }
    }
}

/// Adds a split's rows to a buffer that it has borrowed from its task.
pub struct BufferMap {
    pub source: Box<dyn Source>,
    pub buffer: Option<Buffer>,
    pub task: Arc<MapTask>,
}

impl Reader for BufferMap {
    fn read(&mut self, _: &mut Vec<u8>, report: &mut Report) -> Result<bool> {
        let Some(buffer) = &mut self.buffer else { return Ok(false) };
        let more = buffer.read(&mut *self.source, report)?;
        if let Some(buffer) = self.buffer.take_if(|_| !more) {
            self.task.give_back(buffer);
        }
        Ok(more)
    }

    fn progress(&self) -> f32 {
        self.source.progress()
    }
}

/// Writes each record straight to the sink.
pub struct CopyMap {
    pub source: Box<dyn Source>,
    pub pipeline: Pipeline,
    pub sink: super::Sink,
}

impl Reader for CopyMap {
    fn read(&mut self, _: &mut Vec<u8>, report: &mut Report) -> Result<bool> {
        let mut derived = 0;
        let mut put = |mark: Mark, values: &[Value]| {
            let document = self.pipeline.projected_document(values)?;
            let Some(id) = self.pipeline.derived_id(mark, &document) else {
                return self.sink.put(&document, &mark);
            };
            derived += 1;
            self.sink.put(&with_id(id, &document)?, &mark)
        };
        let more = self.source.read(&mut put, report)?;
        report.counts.generated += derived;
        self.sink.flush(!more, report).map(|()| more)
    }

    fn progress(&self) -> f32 {
        self.source.progress()
    }
}
