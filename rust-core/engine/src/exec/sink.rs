//! The open sink of a task.

use std::fmt::Display;
use std::sync::Arc;

use bson::RawDocument;

use super::survey::SurveyOutput;
use crate::Result;
use crate::base::error::refuse;
use crate::base::framing::unframe;
use crate::base::{OnBadRecord, Report};
use crate::formats::{DumpWriter, JsonLinesWriter, ParquetWriter};
use crate::io::{Destination, Output, PartFile, TaskId};
use crate::mongo::{CollectionWriter, Endpoints};
use crate::plan::{FileFormat, SinkPlan};

/// What a sink needs besides its plan.
pub struct TaskContext {
    pub id: TaskId,
    pub endpoints: Endpoints,
    pub destination: Arc<dyn Destination>,
}

enum Target {
    /// A file that takes rows as the pipeline has encoded them.
    Rows(PartFile),
    Documents(Box<dyn Output>),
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
                let file = PartFile::create(
                    &*destination,
                    &(id.output + format.ending()),
                    codec.as_ref(),
                )?;
                match format {
                    FileFormat::Text | FileFormat::Sequence { .. } | FileFormat::InputSurvey => {
                        Target::Rows(file)
                    }
                    FileFormat::JsonLines(form) => {
                        Target::Documents(Box::new(JsonLinesWriter(file, *form)))
                    }
                    FileFormat::Dump => Target::Documents(Box::new(DumpWriter(file))),
                    FileFormat::Parquet(options) => {
                        Target::Documents(Box::new(ParquetWriter::new(file, options, memory)?))
                    }
                    FileFormat::OutputSurvey => {
                        Target::Documents(Box::new(SurveyOutput(file, Default::default())))
                    }
                }
            }
        };
        Ok(Self { target, destination, report: Report::new(on_bad_record) })
    }

    pub(super) fn put(&mut self, document: &RawDocument, place: &dyn Display) -> Result<()> {
        match &mut self.target {
            Target::Documents(output) => output.put(document, place, &mut self.report),
            Target::Rows(_) => refuse("documents are written as jsonl, bson or parquet"),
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
            self.put(RawDocument::from_bytes(row)?, &"a row of the result")?;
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
