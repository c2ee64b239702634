//! What a command does when a task finds an assumption of the plan to be wrong: it runs the stage
//! again with other splits, or after a job that surveys everything.

use std::io::Read;

use serde::de::DeserializeOwned;

use super::input_survey::InputSurvey;
use super::sink::{FileFormat, SinkPlan};
use super::source::{SourcePlan, Splits};
use super::stage::Stage;
use crate::Result;
use crate::base::error::refuse;
use crate::base::{Miss, OnBadRecord};
use crate::columnar::Inference;
use crate::formats::ColumnSource;
use crate::mongo::Fallback;

/// Merges what the tasks of a survey have written.
fn merged<T: Default + DeserializeOwned>(parts: &Splits, merge: fn(&mut T, T)) -> Result<T> {
    let mut all = T::default();
    for part in &parts.chunks {
        let mut bytes = Vec::new();
        parts.files.open(&part.path, 0)?.read_to_end(&mut bytes)?;
        merge(&mut all, bson::deserialize_from_slice(&bytes)?);
    }
    Ok(all)
}

impl Stage {
    /// Marks it as a command's stage, which [`Self::after_failure`] may replace.
    pub(crate) fn allow_replanning(&mut self) {
        self.can_replan = true;
        // A server can be lost after the job has written to a collection, which cannot be undone.
        if let (SourcePlan::Collections(_, options), SinkPlan::Files(..)) =
            (&mut self.source, &self.sink)
        {
            options.fallback = Fallback::Available;
        }
    }

    /// Whether it only prepares another stage.
    pub fn is_survey(&self) -> bool {
        self.resumes.is_some()
    }

    /// The stage to run after this one has failed with this message, if another plan may succeed.
    pub fn after_failure(&self, message: &str) -> Option<Self> {
        let mut stage = self.resumes.as_deref().unwrap_or(self).clone();
        let survey = |format, stage: Self| Self {
            sink: SinkPlan::Files(format, None),
            overwrites_partitions: false,
            fails_if_empty: false,
            resumes: Some(stage.clone().into()),
            ..stage
        };
        match (Miss::in_message(message)?, &mut stage.source, self.sink.format()) {
            (Miss::Boundary, SourcePlan::Files(_, splitting), _) if splitting.cuts_plain => {
                splitting.cuts_plain = false;
                Some(stage)
            }
            (Miss::Precision, SourcePlan::Files(options, _), _) if !options.times_as_text => {
                options.times_as_text = true;
                Some(stage)
            }
            (Miss::Member, SourcePlan::Collections(_, options), _)
                if options.fallback == Fallback::Available =>
            {
                options.fallback = Fallback::Taken;
                Some(stage)
            }
            (Miss::Input, _, format)
                if !self.is_surveyed && !matches!(format, Some(FileFormat::InputSurvey)) =>
            {
                let survey = survey(FileFormat::InputSurvey, stage);
                Some(Self { shuffle: None, on_bad_record: OnBadRecord::Fail, ..survey })
            }
            (Miss::Output, _, Some(FileFormat::Columns(it)))
                if it.source == ColumnSource::Sample =>
            {
                let survey = survey(FileFormat::OutputSurvey, stage);
                Some(Self {
                    shuffle: survey.shuffle.clone().filter(|_| !survey.only_clusters()),
                    ..survey
                })
            }
            _ => None,
        }
    }

    /// The stage that this survey was for, given the survey's part files.
    pub fn after_survey(self, parts: &Splits) -> Result<Self> {
        let Some(mut stage) = self.resumes else { return refuse("the stage is no survey") };
        if matches!(self.sink.format(), Some(FileFormat::InputSurvey)) {
            stage.apply(&merged(parts, InputSurvey::merge)?, true)?;
        } else {
            stage.set_columns(merged(parts, Inference::merge)?, ColumnSource::Survey);
        }
        Ok(*stage)
    }
}

/// What a command does after a failure with this message, and why, if it plans again.
pub fn remedy(message: &str) -> Option<String> {
    let miss = Miss::in_message(message)?;
    let cause = message.strip_suffix(miss.advice())?;
    Some(format!(
        "{} ({})",
        miss.remedy(),
        cause
            .split_once(" failed: ")
            .filter(|(name, _)| !name.contains(' '))
            .map_or(cause, |it| it.1)
    ))
}
