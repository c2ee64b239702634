//! The tasks of a survey. Each writes what it has found to its part file, as one BSON document.

use std::fmt::Display;

use bson::RawDocument;
use serde::Serialize;

use super::Reader;
use crate::Result;
use crate::base::Report;
use crate::columnar::Inference;
use crate::io::{Output, PartFile, Source};
use crate::plan::Surveyor;

fn finish(file: &mut PartFile, found: &impl Serialize, report: &mut Report) -> Result<()> {
    file.buffer.extend(bson::serialize_to_vec(found)?);
    file.send(true, report)
}

/// Surveys a split of the input.
pub struct SurveyMap {
    pub source: Box<dyn Source>,
    pub surveyor: Surveyor,
    pub file: PartFile,
}

impl Reader for SurveyMap {
    fn read(&mut self, _: &mut Vec<u8>, report: &mut Report) -> Result<bool> {
        let more = self.surveyor.read(&mut *self.source)?;
        if !more {
            finish(&mut self.file, &self.surveyor.finish(), report)?;
        }
        Ok(more)
    }

    fn progress(&self) -> f32 {
        self.source.progress()
    }
}

/// Infers the columns of the documents that a stage would write.
pub struct SurveyOutput(pub PartFile, pub Inference);

impl Output for SurveyOutput {
    fn put(&mut self, document: &RawDocument, _: &dyn Display, report: &mut Report) -> Result<()> {
        // The stage itself reports a damaged document.
        let _ = self.1.add(document);
        report.counts.written += 1;
        Ok(())
    }

    fn flush(&mut self, last: bool, report: &mut Report) -> Result<bool> {
        if last {
            finish(&mut self.0, &self.1, report)?;
        }
        Ok(true)
    }
}
