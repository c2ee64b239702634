//! What a task tells Hadoop besides its output: its counts, its bad records and its files.

use std::fmt::Display;

use serde::{Deserialize, Serialize};

use super::escape::write_escaped;
use crate::{Error, Result};

/// What a task has counted since it was last asked.
#[derive(Debug, Default, Clone, PartialEq, Eq)]
pub struct Counts {
    pub read: u64,
    pub passed_over: u64,
    /// Those among them that are good records.
    pub filtered: u64,
    pub rejected: u64,
    pub bytes_read: u64,
    pub resumes: u64,
    pub runs: u64,
    pub shuffled: u64,
    pub written: u64,
    pub unchanged: u64,
    pub overflowed: u64,
    pub generated: u64,
}

impl Counts {
    /// Counts records that a filter does not match, or that have nothing to unwind.
    #[inline(always)]
    pub(crate) fn filter_out(&mut self, records: u64) {
        self.passed_over += records;
        self.filtered += records;
    }

    /// Each count, under the name of its Hadoop counter.
    pub fn named(&self) -> [(&'static str, u64); 12] {
        [
            ("RECORDS_READ", self.read),
            ("RECORDS_PASSED_OVER", self.passed_over),
            ("RECORDS_FILTERED", self.filtered),
            ("RECORDS_REJECTED", self.rejected),
            ("BYTES_READ", self.bytes_read),
            ("RESUMES", self.resumes),
            ("SORTED_RUNS", self.runs),
            ("RECORDS_SHUFFLED", self.shuffled),
            ("RECORDS_WRITTEN", self.written),
            ("RECORDS_UNCHANGED", self.unchanged),
            ("RECORDS_OVERFLOWED", self.overflowed),
            ("IDS_GENERATED", self.generated),
        ]
    }
}

/// What a task has counted and rejected, and what it does with a bad record.
#[derive(Debug, Default)]
pub struct Report {
    pub counts: Counts,
    /// One line for each bad record: its place, the reason and the record, between tabs.
    pub rejected: Vec<u8>,
    /// The files that the task has written and closed.
    pub files: Vec<WrittenFile>,
    on_bad_record: OnBadRecord,
}

#[derive(Debug, PartialEq, Eq)]
pub struct WrittenFile {
    pub name: String,
    pub bytes: u64,
}

impl Report {
    pub fn new(on_bad_record: OnBadRecord) -> Self {
        Self { on_bad_record, ..Self::default() }
    }

    /// An empty report with the same rule for bad records.
    pub(crate) fn sibling(&self) -> Self {
        Self::new(self.on_bad_record)
    }

    /// Takes over what an output has reported.
    pub(crate) fn absorb(&mut self, output: &mut Self) {
        let Counts { rejected, resumes, written, unchanged, overflowed, generated, .. } =
            std::mem::take(&mut output.counts);
        self.counts.rejected += rejected;
        self.counts.resumes += resumes;
        self.counts.written += written;
        self.counts.unchanged += unchanged;
        self.counts.overflowed += overflowed;
        self.counts.generated += generated;
        self.rejected.append(&mut output.rejected);
        self.files.append(&mut output.files);
    }

    /// Counts a record that was decoded and given to a sink, or rejects one that could not be decoded.
    #[inline(always)]
    pub(crate) fn count<S: AsRef<[u8]>>(
        &mut self,
        decoded: Result<Result<()>>,
        place: impl Display,
        saved: impl FnOnce() -> S,
    ) -> Result<()> {
        match decoded {
            Ok(pushed) => pushed.map(|()| self.counts.read += 1),
            Err(reason) => self.reject(place, reason, saved().as_ref()),
        }
    }

    /// Fails, or counts and saves the record, as the job asks.
    #[cold]
    pub(crate) fn reject(
        &mut self,
        place: impl Display,
        reason: Error,
        record: &[u8],
    ) -> Result<()> {
        if self.on_bad_record == OnBadRecord::Fail
            || matches!(reason, Error::Missed(_) | Error::Usage(_))
        {
            return Err(reason.at(place));
        }
        self.counts.rejected += 1;
        for cell in [place.to_string(), reason.to_string()] {
            write_escaped(cell.as_bytes(), &mut self.rejected);
            self.rejected.push(b'\t');
        }
        self.rejected.extend_from_slice(record);
        self.rejected.push(b'\n');
        Ok(())
    }
}

/// Whether a bad record fails the job, or is counted and saved.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum OnBadRecord {
    #[default]
    Fail,
    Skip,
}
