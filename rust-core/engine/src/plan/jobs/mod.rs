//! The built-in jobs, as plans. No other part of the engine knows their names.

mod fields;
mod follow_up;
mod operators;
mod stage;

pub use follow_up::FollowUp;

use super::settings::Settings;
use super::stage::Stage;
use crate::{Error, Result};

/// A built-in job of one stage.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Job {
    AgeCount,
    FlowSum,
    FlowSort,
    Aggregate,
    Sort,
    Export,
    Import,
}

const NAMES: [(&str, Job); 7] = [
    ("age-count", Job::AgeCount),
    ("flow-sum", Job::FlowSum),
    ("flow-sort", Job::FlowSort),
    ("aggregate", Job::Aggregate),
    ("sort", Job::Sort),
    ("export", Job::Export),
    ("import", Job::Import),
];

impl Job {
    pub fn named(name: &str) -> Result<Self> {
        let found = NAMES.iter().find(|(known, _)| *known == name).map(|&(_, job)| job);
        found.ok_or_else(|| Error::Usage(format!("there is no job {name:?}")))
    }

    pub(crate) fn name(self) -> &'static str {
        NAMES.iter().find(|&&(_, job)| job == self).map_or("", |&(name, _)| name)
    }
}

/// Stages in the order in which they run. Each after the first reads the files of the one before it.
pub struct JobPlan {
    pub stages: Vec<Stage>,
}

impl Job {
    /// What its groups need in order to come partition by partition.
    pub(crate) fn partition_order(self, settings: &Settings) -> Option<FollowUp> {
        let has_groups = matches!(self, Self::AgeCount | Self::FlowSum | Self::Aggregate);
        (has_groups && settings.partition_by.is_some()).then_some(FollowUp::Order {
            by: None,
            top: None,
            per: None,
        })
    }
}

impl JobPlan {
    /// A plan of one stage.
    pub fn new(job: Job, from_collections: bool, settings: &Settings) -> Result<Self> {
        let Some(follow_up) = job.partition_order(settings) else {
            return Ok(Self { stages: vec![stage::stage(job, from_collections, settings, None)?] });
        };
        let mut in_one_reducer = settings.clone();
        in_one_reducer.reducers = Some(1);
        Self::with_follow_up(job, &follow_up, from_collections, &in_one_reducer, true)
    }
}
