//! The open sink of a task.

use std::fmt::Display;
use std::sync::Arc;

use bson::RawDocument;

use super::partitions::Partitions;
use super::survey::SurveyOutput;
use crate::Result;
use crate::base::error::refuse;
use crate::base::framing::unframe;
use crate::base::{OnBadRecord, Report};
use crate::document::json::{self, Form};
use crate::formats::{ColumnWriter, DumpWriter, JsonLinesWriter};
use crate::io::{Codec, Destination, Output, PartFile, TaskId};
use crate::mongo::{CollectionWriter, Endpoints};
use crate::ops::sort::merge::damaged;
use crate::plan::{FileFormat, PartitionColumn, SinkPlan};

/// What a sink needs besides its plan.
#[derive(Clone)]
pub struct TaskContext {
    pub id: TaskId,
    pub endpoints: Endpoints,
    pub destination: Arc<dyn Destination>,
}

pub(super) enum Target {
    /// A file that takes rows as the pipeline has encoded them.
    Rows(PartFile),
    Documents(Box<dyn Output>),
    Partitions(Box<Partitions>),
}

/// Creates a task's part files.
pub(super) struct PartFiles {
    pub format: FileFormat,
    pub codec: Option<Codec>,
    pub destination: Arc<dyn Destination>,
    pub memory: usize,
}

impl PartFiles {
    /// `partition` has the fields that the file's folders hold.
    pub fn create(&self, name: &str, partition: Option<&RawDocument>) -> Result<Target> {
        let name = format!("{name}{}", self.format.ending());
        let file = PartFile::create(&*self.destination, &name, self.codec.as_ref())?;
        Ok(Target::Documents(match &self.format {
            FileFormat::Text | FileFormat::Sequence { .. } | FileFormat::InputSurvey => {
                return Ok(Target::Rows(file));
            }
            FileFormat::JsonLines(form) => Box::new(JsonLinesWriter(file, *form)),
            FileFormat::Dump => Box::new(DumpWriter(file)),
            FileFormat::Columns(options) => {
                Box::new(ColumnWriter::new(file, options, self.memory, partition)?)
            }
            FileFormat::OutputSurvey => Box::new(SurveyOutput(file, Default::default())),
        }))
    }
}

pub struct Sink {
    target: Target,
    destination: Arc<dyn Destination>,
    /// What the sink reports while the source has the task's report.
    report: Report,
}

impl Sink {
    /// See [`CollectionWriter::new`] for `ids_kept`.
    pub fn open(
        plan: &SinkPlan,
        TaskContext { id, endpoints, destination }: TaskContext,
        on_bad_record: OnBadRecord,
        memory: usize,
        ids_kept: Option<u64>,
    ) -> Result<Self> {
        let target = match plan {
            SinkPlan::Collection(options) => Target::Documents(Box::new(CollectionWriter::new(
                options, &endpoints, &id, ids_kept,
            )?)),
            SinkPlan::Files(format, codec) => {
                let (format, codec, destination) =
                    (format.clone(), codec.clone(), destination.clone());
                PartFiles { format, codec, destination, memory }.create(&id.output, None)?
            }
        };
        Ok(Self { target, destination, report: Report::new(on_bad_record) })
    }

    pub(super) fn partitioned(
        files: PartFiles,
        columns: Vec<PartitionColumn>,
        name: String,
        on_bad_record: OnBadRecord,
    ) -> Self {
        let destination = files.destination.clone();
        let target = Target::Partitions(Partitions::new(files, columns, name).into());
        Self { target, destination, report: Report::new(on_bad_record) }
    }

    pub(super) fn put(&mut self, document: &RawDocument, place: &dyn Display) -> Result<()> {
        match &mut self.target {
            Target::Documents(output) => output.put(document, place, &mut self.report),
            _ => refuse("documents are written as jsonl, bson, parquet or csv"),
        }
    }

    /// Takes the rows that `encode` appends, and whose number it returns. `spare` is room for them.
    pub(super) fn put_rows(
        &mut self,
        spare: &mut Vec<u8>,
        encode: impl FnOnce(&mut Vec<u8>) -> Result<u64>,
    ) -> Result<()> {
        if let Target::Rows(file) = &mut self.target {
            self.report.counts.written += encode(&mut file.buffer)?;
            return Ok(());
        }
        spare.clear();
        encode(spare)?;
        let mut rows = &spare[..];
        while let Some(row) = unframe(&mut rows) {
            let document = RawDocument::from_bytes(row)?;
            let place = &std::fmt::from_fn(|out| match document.get("_id") {
                Ok(Some(id)) => {
                    write!(out, "a row of the result, _id {}", json::show(id, Form::Relaxed))
                }
                _ => out.write_str("a row of the result"),
            });
            match &mut self.target {
                Target::Partitions(partitions) => {
                    partitions.put(
                        unframe(&mut rows).ok_or_else(damaged)?,
                        document,
                        place,
                        &mut self.report,
                    )?;
                }
                _ => self.put(document, place)?,
            }
        }
        Ok(())
    }

    /// Creates an empty file beside the part, for the committer.
    pub(super) fn leave_mark(&self, name: &str) -> Result<()> {
        Ok(self.destination.create(name, "")?.close().map(drop)?)
    }

    pub(super) fn keep_alive(&self) -> Result<()> {
        Ok(self.destination.keep_alive()?)
    }

    /// Ends a batch, and waits until the sink can take another.
    pub(super) fn flush(&mut self, last: bool, report: &mut Report) -> Result<()> {
        match &mut self.target {
            Target::Rows(file) => file.send(last, &mut self.report)?,
            Target::Partitions(partitions) => partitions.flush(last, &mut self.report)?,
            Target::Documents(output) => {
                while !output.flush(last, &mut self.report)? {
                    self.destination.keep_alive()?;
                }
            }
        }
        report.absorb(&mut self.report);
        Ok(())
    }
}
