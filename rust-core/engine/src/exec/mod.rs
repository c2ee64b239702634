//! The native parts of tasks. Java calls each once for a batch of records.

pub mod collector;
mod combine;
mod getter_prefetch;
#[cfg(test)]
pub(crate) mod harness;
mod map;
mod map_output;
mod map_task;
mod pairs;
mod partitions;
mod rank;
mod records;
mod reduce;
mod resources;
mod sink;
mod survey;
#[cfg(test)]
mod tests;

pub use map_task::MapTask;
pub use pairs::Pairs;
pub use records::{Key, Records};
pub use resources::Resources;
pub use sink::{Sink, TaskContext};

use crate::Result;
use crate::base::Report;
use crate::plan::{SinkPlan, Stage, USUAL_MEMORY};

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

    /// Ends the input. It returns true, and must be called again, until the sink has stored everything
    /// and reported its files.
    fn finish(&mut self, report: &mut Report) -> Result<bool>;
}

impl Stage {
    /// A stage's writer is not finished after a failure, so it deletes stale ids itself.
    fn open_sink(&self, context: TaskContext, memory: usize) -> Result<Sink> {
        // More would only make Parquet's row groups larger.
        let memory = memory.min(self.memory.unwrap_or(USUAL_MEMORY));
        match &self.sink {
            SinkPlan::Files(format, codec) if self.partition_depth() > 0 => {
                let files = sink::PartFiles {
                    format: format.clone(),
                    codec: codec.clone(),
                    destination: context.destination,
                    memory,
                };
                Ok(Sink::partitioned(
                    files,
                    self.partition.clone(),
                    context.id.output,
                    self.on_bad_record,
                ))
            }
            plan => Sink::open(plan, context, self.on_bad_record, memory, Some(0)),
        }
    }

    /// The task that takes the maps' blocks, in the order of their keys.
    pub fn reduce(&self, resources: &Resources, context: TaskContext) -> Result<Box<dyn Writer>> {
        let budget = resources.budget(self);
        let memory = budget - budget / map_output::REDUCER_SHARE;
        Ok(Box::new(reduce::Reduce::new(self, memory, resources, context)?))
    }
}
