//! The reduce side: a partition's blocks go in, and a part of the job's output comes out.

use super::combine::Combiner;
use super::rank::{Ranked, Ranking};
use super::{Resources, Sink, TaskContext, Writer};
use crate::Result;
use crate::base::Report;
use crate::base::error::refuse;
use crate::ops::aggregate::Fold;
use crate::ops::sort::Cutoff;
use crate::ops::sort::merge::damaged;
use crate::plan::{Pipeline, Stage, WrittenTypes};
use crate::row::Row;

pub struct Reduce {
    pipeline: Pipeline,
    last_first_key: Vec<u8>,
    groups: Groups,
    ranking: Option<Ranking>,
    ranked: Option<Ranked>,
    output: Output,
}

/// Makes the final row of each group.
struct Groups {
    combiner: Combiner,
    fold: Option<Fold>,
}

impl Groups {
    /// As [`Combiner::add`].
    #[inline(always)]
    fn add(
        &mut self,
        block: Option<Vec<u8>>,
        pipeline: &Pipeline,
        mut emit: impl FnMut(&[u8], &[u8]) -> Result<()>,
    ) -> Result<()> {
        let Some(fold) = &mut self.fold else { return self.combiner.add(block, pipeline, emit) };
        let is_last = block.is_none();
        self.combiner.add(block, pipeline, |key, value| fold.push(key, value, &mut emit))?;
        if is_last { fold.finish(emit) } else { Ok(()) }
    }
}

/// Encodes rows, up to the stage's limit, and passes them to the sink.
struct Output {
    sink: Sink,
    /// The start of the names of the part's files.
    name: String,
    scratch: Vec<Vec<u8>>,
    spare: Vec<u8>,
    types: WrittenTypes,
    cutoff: Cutoff,
}

type Emit<'a> = &'a mut dyn FnMut(&[u8], &[u8]) -> Result<()>;

impl Output {
    /// Writes the rows that `rows` emits. It returns false after the last, and so does this.
    fn write(
        &mut self,
        pipeline: &Pipeline,
        report: &mut Report,
        rows: impl FnOnce(Emit) -> Result<bool>,
    ) -> Result<bool> {
        let (mut written, mut more) = (0, true);
        self.sink.put_rows(&mut self.spare, |out| {
            more = rows(&mut |key, value| {
                if !self.cutoff.admits(key) {
                    return Ok(());
                }
                written += 1;
                pipeline.write_output(key, value, &mut self.scratch, &mut self.types, out)
            })?;
            Ok(written)
        })?;
        self.sink.flush(!more, report)?;
        if !more {
            self.types.marks(&self.name).try_for_each(|name| self.sink.leave_mark(&name))?;
        }
        Ok(more)
    }
}

impl Reduce {
    /// `memory` is for the sink and for ranking.
    pub fn new(
        stage: &Stage,
        memory: usize,
        resources: &Resources,
        context: TaskContext,
    ) -> Result<Self> {
        let pipeline = Pipeline::new(stage);
        let for_sink =
            if pipeline.rank.is_some() && stage.writes_parquet() { memory / 2 } else { 0 };
        let ranking = Ranking::new(&pipeline, memory - for_sink, resources);
        let output = Output {
            name: context.id.output.clone(),
            sink: stage.open_sink(context, if ranking.is_some() { for_sink } else { memory })?,
            scratch: pipeline.scratch(),
            spare: Vec::new(),
            types: WrittenTypes::of(pipeline.output.fields()),
            cutoff: Cutoff::new(pipeline.map_limit()),
        };
        let mut groups = Groups {
            combiner: Combiner::default(),
            fold: pipeline.functions.as_ref().filter(|it| it.has_ordered()).map(Fold::new),
        };
        if let Some(block) = pipeline.empty_total() {
            groups.add(Some(block), &pipeline, |_, _| Ok(()))?;
        }
        Ok(Self { pipeline, last_first_key: Vec::new(), groups, ranking, ranked: None, output })
    }

    /// Without a block, it merges all that is left. False means that the output is complete.
    fn merge(&mut self, block: Option<Vec<u8>>, report: &mut Report) -> Result<bool> {
        let (pipeline, more) = (&self.pipeline, block.is_some());
        let Some(ranking) = &mut self.ranking else {
            let rows = |emit: Emit| self.groups.add(block, pipeline, emit).map(|()| more);
            return self.output.write(pipeline, report, rows);
        };
        self.groups.add(block, pipeline, |key, state| ranking.push(pipeline, key, state))?;
        if let Some(ranking) = self.ranking.take_if(|_| !more) {
            self.ranked = Some(ranking.finish(|| self.output.sink.keep_alive())?);
        }
        Ok(true)
    }
}

impl Writer for Reduce {
    fn write(&mut self, block: Vec<u8>, report: &mut Report) -> Result<()> {
        let first_key = &block[Row::at(&block, 0).ok_or_else(damaged)?.key];
        if *first_key < *self.last_first_key {
            return refuse("blocks arrived out of order: this job takes no other sort comparator");
        }
        first_key.clone_into(&mut self.last_first_key);
        self.merge(Some(block), report).map(drop)
    }

    fn finish(&mut self, report: &mut Report) -> Result<bool> {
        match &mut self.ranked {
            Some(ranked) => self.output.write(&self.pipeline, report, |emit| ranked.read(emit)),
            None => self.merge(None, report),
        }
    }
}
