//! A map task: several splits, which the framework's threads read side by side.
//!
//! In a stage that aggregates or sorts, each thread has a buffer that lasts from one split to the next.
//! When all are read, the buffers are sorted, and their runs are merged into the task's output.

use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::thread;

use super::map::{Buffer, BufferMap, CopyMap};
use super::map_output::{PartOutput, ShuffleOutput};
use super::reduce::Reduce;
use super::survey::SurveyMap;
use super::{Reader, Resources, TaskContext};
use crate::base::Report;
use crate::io::{PartFile, Source};
use crate::ops::sort::{ExternalSort, Limit, Partitioner, SortedRuns};
use crate::plan::{FileFormat, Pipeline, Splits, Stage, Surveyor};
use crate::{Error, Result};

pub struct MapTask {
    stage: Stage,
    resources: Resources,
    buffers: Mutex<Buffers>,
    sorted: OnceLock<Arc<SortedRuns>>,
}

#[derive(Default)]
struct Buffers {
    idle: Vec<Buffer>,
    /// How many splits have one. A split that fails never gives it back.
    lent: usize,
}

fn out_of_turn() -> Error {
    Error::Io("the task's output was asked for before all of its splits were read".into())
}

impl MapTask {
    pub fn new(stage: Stage, resources: Resources) -> Arc<Self> {
        Arc::new(Self { stage, resources, buffers: Mutex::default(), sorted: OnceLock::new() })
    }

    pub fn stage(&self) -> &Stage {
        &self.stage
    }

    fn buffers(&self) -> MutexGuard<'_, Buffers> {
        self.buffers.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn new_buffer(&self, partitioner: &Partitioner) -> Buffer {
        let (pipeline, mut memory) =
            (Pipeline::new(&self.stage), self.resources.budget(&self.stage));
        // The last runs stay in memory while their groups are ranked or become Parquet.
        if self.stage.reduces_in_map() && (pipeline.rank.is_some() || self.stage.writes_parquet()) {
            memory -= memory / 4;
        }
        let limit = Limit::of_run(pipeline.map_limit());
        let partitioner = match *partitioner {
            Partitioner::Hash(count) if pipeline.has_ordered() => Partitioner::HashOfGroup(count),
            _ => partitioner.clone(),
        };
        let (budget, folder) = (memory / self.resources.threads, self.resources.folder.clone());
        Buffer::new(pipeline, ExternalSort::new(partitioner.into(), limit, budget, folder))
    }

    pub(super) fn give_back(&self, buffer: Buffer) {
        let mut buffers = self.buffers();
        buffers.idle.push(buffer);
        buffers.lent -= 1;
    }

    /// Starts to read a split. If the stage has no shuffle, this writes the split's own part.
    pub fn split(self: &Arc<Self>, split: Splits, context: TaskContext) -> Result<Box<dyn Reader>> {
        let stage = &self.stage;
        if let (Some(FileFormat::InputSurvey), Some(surveyed)) =
            (stage.sink.format(), &stage.resumes)
        {
            let surveyor = Surveyor::new(surveyed);
            let source = surveyor.source.open(split, &context.endpoints)?;
            let file = PartFile::create(&*context.destination, &context.id.output, None)?;
            return Ok(Box::new(SurveyMap { source, surveyor, file }));
        }
        self.read(stage.source.open(split, &context.endpoints)?, context)
    }

    fn read(
        self: &Arc<Self>,
        source: Box<dyn Source>,
        context: TaskContext,
    ) -> Result<Box<dyn Reader>> {
        let stage = &self.stage;
        let Some(shuffle) = &stage.shuffle else {
            let memory = self.resources.budget(stage) / self.resources.threads;
            let sink = stage.open_sink(context, memory)?;
            return Ok(Box::new(CopyMap { source, pipeline: Pipeline::new(stage), sink }));
        };
        let mut buffers = self.buffers();
        let buffer = buffers.idle.pop().unwrap_or_else(|| self.new_buffer(&shuffle.partitioner));
        buffers.lent += 1;
        Ok(Box::new(BufferMap { source, buffer: Some(buffer), task: self.clone() }))
    }

    /// Runs a whole stage of one part on this thread, with this source in the place of its own.
    pub(crate) fn run(
        self: &Arc<Self>,
        source: Box<dyn Source>,
        context: &TaskContext,
        report: &mut Report,
    ) -> Result<()> {
        let mut drain = |mut step: Box<dyn Reader>| -> Result<()> {
            while step.read(&mut Vec::new(), report)? {}
            Ok(())
        };
        drain(self.read(source, context.clone())?)?;
        if self.stage.shuffle.is_some() {
            drain(self.sort())?;
            drain(self.part(context.clone())?)?;
        }
        Ok(())
    }

    /// Sorts the buffers, and merges runs until few enough are left. It follows the last split.
    pub fn sort(self: &Arc<Self>) -> Box<dyn Reader> {
        Box::new(Sorting { task: self.clone(), runs: None })
    }

    fn sort_buffers(&self) -> Result<SortedRuns> {
        let Buffers { idle, lent: 0 } = std::mem::take(&mut *self.buffers()) else {
            return Err(out_of_turn());
        };
        let sorted = thread::scope(|scope| {
            let threads: Vec<_> = idle.into_iter().map(|it| scope.spawn(|| it.finish())).collect();
            let results = threads.into_iter().map(|thread| thread.join());
            results
                .map(|it| it.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
                .reduce(|a, b| Ok(a?.join(b?)))
        });
        sorted.ok_or_else(out_of_turn)?
    }

    /// How many parts are written at once.
    fn writers(&self) -> usize {
        if self.stage.reduces_in_map() { self.stage.parts().min(self.resources.threads) } else { 1 }
    }

    fn runs(&self) -> Result<Arc<SortedRuns>> {
        self.sorted.get().cloned().ok_or_else(out_of_turn)
    }

    /// Gives the sorted rows as blocks for the shuffle.
    pub fn blocks(&self) -> Result<Box<dyn Reader>> {
        Ok(Box::new(ShuffleOutput::new(&self.stage, self.runs()?)))
    }

    /// In the place of a reducer, writes the part whose number is the index in the context.
    pub fn part(&self, context: TaskContext) -> Result<Box<dyn Reader>> {
        let (runs, budget) = (self.runs()?, self.resources.budget(&self.stage));
        let memory = budget.saturating_sub(runs.memory()).max(budget / 8) / self.writers();
        let blocks = runs.blocks(context.id.index as usize);
        let reduce = Reduce::new(&self.stage, memory, &self.resources, context)?;
        Ok(Box::new(PartOutput::new(blocks, reduce)))
    }
}

struct Sorting {
    task: Arc<MapTask>,
    runs: Option<SortedRuns>,
}

impl Reader for Sorting {
    fn read(&mut self, _: &mut Vec<u8>, report: &mut Report) -> Result<bool> {
        let mut runs = match self.runs.take() {
            Some(runs) => runs,
            None => {
                self.task.sort_buffers().inspect(|it| report.counts.runs += it.count() as u64)?
            }
        };
        if runs.merge_oldest(self.task.writers())? {
            self.runs = Some(runs);
            return Ok(true);
        }
        self.task.sorted.set(runs.into()).map_or(Err(out_of_turn()), |()| Ok(false))
    }

    fn progress(&self) -> f32 {
        0.0
    }
}
