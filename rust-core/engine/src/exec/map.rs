//! Reads one split of a stage.

use std::sync::Arc;

use super::{MapTask, Reader};
use crate::Result;
use crate::base::Report;
use crate::columnar::batch::Records;
use crate::io::{Mark, Sink, Source};
use crate::ops::aggregate::{ColumnTotals, GroupTable, PartialRows};
use crate::ops::sort::{ExternalSort, SortedRuns, TopFilter};
use crate::plan::Pipeline;
use crate::plan::rows::with_id;
use crate::row::Row;
use crate::row::key::split_group;
use crate::types::Value;

/// How many bytes of rows go to the hash table together.
const BATCH: usize = 4 << 10;

/// The rows that one thread has made of its splits.
pub struct Buffer {
    pipeline: Pipeline,
    sort: ExternalSort,
    table: GroupTable,
    top: Option<TopFilter>,
    /// Nothing once it has shown that it saves no work.
    totals: Option<ColumnTotals>,
    /// Rows that the table has yet to see.
    batch: Vec<u8>,
    spare: Vec<u8>,
    passed_over: u64,
}

impl Buffer {
    pub fn new(pipeline: Pipeline, mut sort: ExternalSort) -> Self {
        let top = sort.top_filter(pipeline.map_limit());
        let totals = pipeline
            .functions
            .as_ref()
            .and_then(|it| ColumnTotals::new(&pipeline.key, it, sort.budget / 4));
        let (batch, spare, passed_over) = Default::default();
        Self {
            pipeline,
            table: GroupTable::new(sort.budget),
            top,
            totals,
            sort,
            batch,
            spare,
            passed_over,
        }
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
        if let Some(mut totals) = self.totals.take_if(|totals| totals.is_full()) {
            let pays = totals.pays();
            totals.drain(self)?;
            self.totals = pays.then_some(totals);
        }
        // No row waits beyond its file, so that an overflow names the right one.
        let all = !more || source.is_between_places() || self.is_full();
        self.flush(all).map_err(|error| error.at(source.place()))?;
        report.counts.passed_over += std::mem::take(&mut self.passed_over);
        self.spill_if_full().map(|()| more)
    }

    fn is_full(&self) -> bool {
        let budget =
            self.sort.budget.saturating_sub(self.totals.as_ref().map_or(0, ColumnTotals::memory));
        self.sort.rows.fill(budget, self.table.memory())
    }

    fn spill_if_full(&mut self) -> Result<()> {
        if self.sort.rows.count > 0 && self.is_full() {
            self.flush(true)?;
            log::info!("spilling a run of {} rows", self.sort.rows.count);
            self.table = GroupTable::new(self.sort.budget);
            self.sort.spill()?;
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<SortedRuns> {
        if let Some(mut totals) = self.totals.take() {
            totals.drain(&mut self)?;
            self.flush(true)?;
        }
        drop(self.table);
        Ok(self.sort.finish())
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

impl PartialRows for Buffer {
    fn group(&mut self, keys: &[Value], state: &[u8]) -> Result<Vec<u8>> {
        let start = self.batch.len();
        self.pipeline.push_group(keys, state, &mut self.batch);
        let row = Row::at(&self.batch, start).filter(|_| self.pipeline.has_ordered());
        let key = row.map(|row| split_group(&self.batch[row.key]).0.to_vec());
        self.rows(|_| {}).map(|()| key.unwrap_or_default())
    }

    fn rows(&mut self, write: impl FnOnce(&mut Vec<u8>)) -> Result<()> {
        write(&mut self.batch);
        if self.batch.len() < BATCH {
            return Ok(());
        }
        self.flush(false).and_then(|()| self.spill_if_full())
    }
}

impl Sink for Buffer {
    fn takes_columns(&self) -> bool {
        self.totals.is_some()
    }

    fn push_columns(&mut self, records: &Records) -> bool {
        self.totals.as_mut().is_some_and(|totals| totals.add(records))
    }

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
