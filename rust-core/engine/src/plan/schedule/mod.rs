//! Fits a stage to a cluster: how many maps and reducers it has, and which splits each map reads.
//!
//! Work is estimated in seconds of one core. The estimates need only be right within a small factor.

mod placement;
#[cfg(test)]
mod tests;

pub use placement::SplitLoad;
use placement::deal;

use super::sink::SinkPlan;
use super::source::SourcePlan;
use super::stage::{Operator, Stage};
use crate::ops::sort::Partitioner;
use crate::{Error, Result};

const GIGABYTE: f64 = 1e9;

/// The seconds that a container takes to start.
const START: f64 = 3.0;
/// A task should run at least this long, so that its start is a fifth of its life.
const SHORTEST_TASK: f64 = 4.0 * START;
/// A shorter task is still worth its start if it can read its own node's disks.
const SHORTEST_LOCAL_TASK: f64 = 1.0;
/// The most that a lost task should cost.
const LONGEST_TASK: f64 = 120.0;

/// Seconds for a gigabyte of input, by what a stage does with it.
const TO_AGGREGATE: f64 = 2.0;
const TO_SORT: f64 = 5.0;
const TO_CONVERT: f64 = 12.0;
const TO_FETCH_DOCUMENTS: f64 = 5.0;
/// For a gigabyte that one node receives, whatever its cores.
const TO_RECEIVE: f64 = 1.0;
/// For a gigabyte of the shuffle.
const TO_REDUCE: f64 = 4.0;

/// The number of groups is not known, so the shuffle is taken to be this share of the input.
const AGGREGATED_SHARE: f64 = 1.0 / 16.0;

/// The same where each distinct value of a field makes a row.
const ORDERED_SHARE: f64 = 1.0 / 4.0;

/// The sample cannot balance more parts than this.
const MOST_REDUCERS: usize = 2000;

const TOO_LARGE_TO_FUSE: &str =
    "the groups need several reducers, and so a job of their own to order them";

/// Whether a failure's message asks for the plan with two stages.
pub fn is_too_large_to_fuse(message: &str) -> bool {
    message == TOO_LARGE_TO_FUSE
}

/// What the job's queue can run at once, and what the settings have fixed.
#[derive(Debug, Clone, Copy)]
pub struct Capacity {
    /// Zero for the local runner, whose tasks are threads and cannot be lost.
    pub nodes: usize,
    pub containers: usize,
    /// Of each container.
    pub cores: usize,
    /// The cores that the application master can have. Zero if it must run no task.
    pub master_cores: usize,
    /// The number of maps that the settings ask for. With more than the splits, each split has one.
    pub maps: Option<usize>,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Schedule {
    /// The indexes of each map's splits.
    pub maps: Vec<Vec<usize>>,
    /// The cores of an application master that runs the job's one task, or zero.
    pub master_cores: usize,
    /// Reducers that started early would take containers that maps are waiting for.
    pub reducers_wait: bool,
}

/// A stage's work, in seconds.
#[derive(Clone, Copy)]
struct Work {
    /// Of one core, for all the maps and for all the reducers.
    reading: f64,
    reducing: f64,
    /// What it all takes in one task, with that task's cores.
    in_one_task: f64,
}

impl Capacity {
    fn is_local(&self) -> bool {
        self.nodes == 0
    }

    fn reducers_for(&self, work: Work) -> usize {
        if self.is_local() { 1 } else { self.tasks_for(work.reducing).min(MOST_REDUCERS) }
    }

    /// As many tasks as are worth starting, or as many full waves as keep each task short.
    fn tasks_for(&self, seconds: f64) -> usize {
        let waves = (seconds / LONGEST_TASK / self.containers as f64).ceil() as usize;
        ((seconds / SHORTEST_TASK) as usize).clamp(1, waves.max(1) * self.containers)
    }
}

impl Stage {
    fn sorts(&self) -> bool {
        self.operators
            .iter()
            .any(|operator| matches!(operator, Operator::Sort(_) | Operator::Cluster(_)))
    }

    fn has_ordered_functions(&self) -> bool {
        let has = |operator: &Operator| matches!(operator, Operator::Aggregate { functions, .. } if functions.iter().any(|it| it.is_ordered()));
        self.operators.iter().any(has)
    }

    fn seconds_for_a_gigabyte(&self) -> f64 {
        let own = match &self.shuffle {
            None => TO_CONVERT,
            Some(_) if self.sorts() => TO_SORT,
            Some(_) => TO_AGGREGATE,
        };
        own + if matches!(self.source, SourcePlan::Collections(..)) {
            TO_FETCH_DOCUMENTS
        } else {
            0.0
        }
    }

    /// The work of all the reducers.
    fn seconds_to_reduce(&self, gigabytes: f64) -> f64 {
        let is_limited =
            self.operators.iter().any(|operator| matches!(operator, Operator::Limit(_)));
        match &self.shuffle {
            None => 0.0,
            Some(_) if self.has_ordered_functions() => gigabytes * ORDERED_SHARE * TO_REDUCE,
            Some(_) if !self.sorts() => gigabytes * AGGREGATED_SHARE * TO_REDUCE,
            Some(_) if is_limited => 0.0,
            Some(_) if self.column_options().is_some() || self.sink.format().is_none() => {
                gigabytes * TO_CONVERT
            }
            Some(_) => gigabytes * TO_REDUCE,
        }
    }

    fn work(&self, splits: &[SplitLoad], capacity: &Capacity, lone_cores: usize) -> Work {
        let gigabytes = splits.iter().map(|split| split.bytes).sum::<u64>() as f64 / GIGABYTE;
        let (reading, reducing) =
            (gigabytes * self.seconds_for_a_gigabyte(), self.seconds_to_reduce(gigabytes));
        let remote = if capacity.nodes > 1 { gigabytes * TO_RECEIVE } else { 0.0 };
        Work {
            reading,
            reducing,
            in_one_task: (reading / lone_cores as f64).max(remote) + reducing,
        }
    }

    fn map_count(&self, splits: &[SplitLoad], capacity: &Capacity, work: Work) -> usize {
        if let Some(maps) = capacity.maps.or(self.has_fixed_splits.then_some(usize::MAX)) {
            return maps;
        } else if capacity.is_local() {
            return 1;
        }
        let mut hosts: Vec<_> = splits.iter().map(|split| split.host).collect();
        hosts.sort_unstable();
        hosts.dedup();
        let (reading, hosts) = (work.reading / capacity.cores as f64, hosts.len());
        let mut maps = capacity.tasks_for(reading);
        if reading / hosts as f64 >= SHORTEST_LOCAL_TASK {
            maps = maps.max(hosts.min(capacity.containers));
        }
        let reducers = self
            .shuffle
            .as_ref()
            .map(|it| if it.is_flexible { capacity.reducers_for(work) } else { it.reducers });
        let phase =
            |seconds: f64, tasks: usize| START + seconds / tasks.min(capacity.containers) as f64;
        let spread =
            phase(reading, maps) + reducers.map_or(0.0, |count| phase(work.reducing, count));
        if work.in_one_task <= spread.min(LONGEST_TASK) { 1 } else { maps }
    }

    /// Chooses the stage's tasks. It fails if a fused stage needs several reducers.
    pub fn schedule(&mut self, splits: &[SplitLoad], capacity: &Capacity) -> Result<Schedule> {
        // The master gives its task one attempt, so only a command, which can run the job again, uses
        // it. A second job could not tell its predecessor's documents by their generated ids.
        let may_use_master = self.can_replan && !matches!(self.sink, SinkPlan::Collection(_));
        let master_cores =
            capacity.master_cores.min(splits.len().max(1)) * usize::from(may_use_master);
        let lone_cores = master_cores.max(capacity.cores).min(splits.len().max(1));
        let work = self.work(splits, capacity, lone_cores);
        let maps = deal(splits, self.map_count(splits, capacity, work));
        let is_one_task =
            maps.len() <= 1 && (capacity.is_local() || work.in_one_task <= LONGEST_TASK);
        let reducers = match is_one_task {
            // A partition lies in one part, or at a boundary in two, so all cores can write at little cost.
            true if self.only_clusters() && work.reducing >= SHORTEST_LOCAL_TASK => lone_cores,
            true => 1,
            false => capacity.reducers_for(work),
        };
        let (sorts, ranks) =
            (self.sorts(), self.operators.iter().any(|it| matches!(it, Operator::Rank(_))));
        // A reducer's retry writes the same rows again, but a map's would read other documents.
        let needs_reducers =
            matches!(self.source, SourcePlan::Collections(..)) && self.sink.format().is_none();
        if let Some(shuffle) = &mut self.shuffle {
            if shuffle.is_flexible && reducers > 1 {
                if ranks {
                    return Err(Error::Missed(TOO_LARGE_TO_FUSE.into()));
                }
                shuffle.reducers = reducers;
                shuffle.partitioner = if sorts {
                    Partitioner::Range(Default::default())
                } else {
                    Partitioner::Hash(reducers)
                };
            }
            (shuffle.maps, shuffle.is_in_map) =
                (maps.len().max(1), is_one_task && !maps.is_empty() && !needs_reducers);
        }
        Ok(Schedule {
            master_cores: if is_one_task { master_cores } else { 0 },
            reducers_wait: maps.len() + self.parts() > capacity.containers,
            maps,
        })
    }
}
