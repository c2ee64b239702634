//! What `--report` writes about a command.

use jiff::Timestamp;
use serde_json::{Map, Value, json};

use super::command::without_secrets;
use crate::plan::Stage;

/// A Hadoop job that the command has submitted. Times are in milliseconds since 1970.
pub struct JobRun {
    pub id: String,
    pub stage: Stage,
    pub status: String,
    pub times: [i64; 2],
    /// Empty if the cluster has forgotten the job.
    pub counters: Vec<(String, i64)>,
}

pub struct CommandRun {
    pub arguments: Vec<String>,
    pub status: String,
    pub error: Option<String>,
    pub times: [i64; 2],
    pub jobs: Vec<JobRun>,
    /// The last stage that was planned.
    pub stage: Option<Stage>,
    /// What `sync` has committed, as a JSON object.
    pub sync: Option<String>,
}

/// The counts that add up over the stages, those of the first stage, and those of the last.
const COUNTS: [&str; 6] = ["rejected", "read", "passed_over", "written", "unchanged", "overflowed"];

fn with_times(mut object: Value, [started, ended]: [i64; 2]) -> Value {
    let time = |millis| Timestamp::from_millisecond(millis).map(|it| format!("{it:.3}")).ok();
    object["started"] = time(started).into();
    object["ended"] = time(ended).into();
    object["seconds"] = ((ended - started) as f64 / 1000.0).into();
    object
}

impl JobRun {
    /// Hadoop leaves out a counter that is zero.
    fn count(&self, name: &str) -> Option<i64> {
        let counter = format!("RECORDS_{}", name.to_uppercase());
        let found =
            self.counters.iter().find(|(own, _)| *own == counter).map_or(0, |&(_, count)| count);
        (!self.counters.is_empty()).then_some(found)
    }

    fn to_json(&self) -> Value {
        let counters: Map<_, _> =
            self.counters.iter().map(|(name, count)| (name.clone(), (*count).into())).collect();
        let name = if self.stage.is_survey() { "survey" } else { &self.stage.name };
        let mut job =
            with_times(json!({ "id": self.id, "name": name, "status": self.status }), self.times);
        job["counters"] = counters.into();
        job
    }
}

impl CommandRun {
    /// Of the jobs that made the result. After a failure, they are those that the last job reached.
    fn counts(&self) -> Map<String, Value> {
        let has_succeeded = self.status == "succeeded";
        let mut jobs: Vec<_> = self
            .jobs
            .iter()
            .filter(|it| !it.stage.is_survey() && it.status == "succeeded")
            .collect();
        if !has_succeeded {
            jobs = self.jobs.last().into_iter().collect();
        }
        let count = |(nth, name): (usize, &str)| {
            let count = match nth {
                0 => jobs.first().and(jobs.iter().map(|job| job.count(name)).sum()),
                1 | 2 => jobs.first().and_then(|job| job.count(name)),
                _ => jobs.last().and_then(|job| job.count(name)),
            };
            (name.into(), count.into())
        };
        COUNTS.into_iter().enumerate().map(count).collect()
    }

    pub fn to_json(&self) -> String {
        let error = self.error.clone().map(|error| without_secrets(error, &self.arguments));
        let command =
            self.arguments.first().map(|word| without_secrets(word.clone(), &self.arguments));
        let mut report = with_times(
            json!({ "command": command, "status": self.status, "error": error }),
            self.times,
        );
        report["counts"] = self.counts().into();
        report["schema"] =
            self.stage.as_ref().and_then(Stage::output_schema).map(|it| it.to_string()).into();
        report["jobs"] = self.jobs.iter().map(JobRun::to_json).collect();
        if let Some(Ok(Value::Object(mut sync))) = self.sync.as_deref().map(serde_json::from_str) {
            report["schema"] = sync.shift_remove("schema").into();
            report["sync"] = sync.into();
        }
        format!("{report:#}\n")
    }
}
