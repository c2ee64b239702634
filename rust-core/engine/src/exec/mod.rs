//! The native parts of tasks. Java calls each once for a batch of records.

pub mod collector;
mod getter_prefetch;
mod map;
mod pairs;
mod records;
mod reduce;
mod sink;
mod survey;
#[cfg(test)]
pub(crate) mod tests;

pub use pairs::Pairs;
pub use records::{Key, Records};
pub use sink::{Sink, TaskContext};

use crate::Result;
use crate::base::Report;
use crate::io::PartFile;
use crate::plan::{FileFormat, Pipeline, Splits, Stage, Surveyor};

/// A task that takes its input from a source.
pub trait Reader: Send {
    /// Reads a batch, and appends what Java is to get of it to `out`. False means that it was the last.
    fn read(&mut self, out: &mut Vec<u8>, report: &mut Report) -> Result<bool>;

    /// From 0 to 1.
    fn progress(&self) -> f32;

    /// Adds getters to those whose values come with each record.
    fn prefetch(&mut self, _getters: &[u8]) -> Result<()> {
        Ok(())
    }
}

/// A task that takes its input from Java, and has a sink.
pub trait Writer: Send {
    fn write(&mut self, batch: Vec<u8>, report: &mut Report) -> Result<()>;

    /// Ends the input, and returns once the sink has stored everything and reported its files.
    fn finish(&mut self, report: &mut Report) -> Result<()>;
}

impl Stage {
    /// A stage's writer is not finished after a failure, so it deletes stale ids itself.
    fn open_sink(&self, context: TaskContext) -> Result<Sink> {
        Sink::open(&self.sink, context, self.on_bad_record, self.memory, Some(0))
    }

    /// The task that reads a split. It gives blocks for the shuffle, or else writes to the sink.
    pub fn map(&self, split: Splits, context: TaskContext) -> Result<Box<dyn Reader>> {
        if let (Some(FileFormat::InputSurvey), Some(stage)) = (self.sink.format(), &self.resumes) {
            let surveyor = Surveyor::new(stage);
            let source = surveyor.source.open(split, &context.endpoints)?;
            let file = PartFile::create(&*context.destination, &context.id.output, None)?;
            return Ok(Box::new(survey::SurveyMap { source, surveyor, file }));
        }
        let (source, pipeline) =
            (self.source.open(split, &context.endpoints)?, Pipeline::new(self));
        Ok(match &self.shuffle {
            Some(shuffle) => {
                let partitioner = shuffle.partitioner.clone();
                Box::new(map::ShuffleMap::new(
                    source,
                    pipeline,
                    partitioner,
                    shuffle.maps,
                    self.memory,
                ))
            }
            None => Box::new(map::CopyMap { source, pipeline, sink: self.open_sink(context)? }),
        })
    }

    /// The task that takes the maps' blocks, in the order of their keys.
    pub fn reduce(&self, context: TaskContext) -> Result<Box<dyn Writer>> {
        Ok(Box::new(reduce::Reduce::new(Pipeline::new(self), self.open_sink(context)?)))
    }
}
