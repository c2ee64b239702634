//! What a task may use of its container.

use std::path::Path;
use std::sync::Arc;

use crate::plan::{Stage, USUAL_MEMORY};

/// What a container needs besides its Java heap and the budget: the JVM's own memory, and each thread's
/// I/O buffers.
const FOR_THE_JVM: usize = 288 << 20;
const FOR_A_THREAD: usize = 48 << 20;

/// A thread gains little from longer runs than this.
const MOST_FOR_A_THREAD: usize = 1 << 30;

#[derive(Clone)]
pub struct Resources {
    pub threads: usize,
    /// The container's bytes, less the limit of its Java heap.
    pub off_heap: usize,
    /// A local folder for spill files.
    pub folder: Arc<Path>,
}

impl Resources {
    /// One thread with the usual memory, for a caller that has no container.
    pub fn least() -> Self {
        Self { threads: 1, off_heap: 0, folder: std::env::temp_dir().into() }
    }

    /// The bytes that all of the task's threads may hold for aggregating and sorting.
    pub(crate) fn budget(&self, stage: &Stage) -> usize {
        let spare = self.off_heap.saturating_sub(FOR_THE_JVM + self.threads * FOR_A_THREAD);
        stage.memory.unwrap_or(spare.clamp(USUAL_MEMORY, self.threads * MOST_FOR_A_THREAD))
    }
}
