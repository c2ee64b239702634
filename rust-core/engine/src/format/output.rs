//! Where documents go: into the bytes of a file, or to a collection.

use std::fmt::Display;

use bson::{RawBsonRef, RawDocument};

use super::Format;
use super::parquet::Parquet;
use crate::document::json::{self, Form};
use crate::report::Report;
use crate::settings::Settings;
use crate::source::MAX_JSON_BYTES;
use crate::{Error, Result, mongo};

/// Takes the documents of one task.
pub trait Output: Send {
    /// Takes a document or rejects it. A file's bytes are appended to `out`.
    fn put(
        &mut self,
        document: &RawDocument,
        place: &dyn Display,
        out: &mut Vec<u8>,
        report: &mut Report,
    ) -> Result<()>;

    /// Follows each batch of documents. False means that it has more to give or to wait for, and must
    /// be asked again before it gets more.
    fn flush(&mut self, _last: bool, _out: &mut Vec<u8>, _report: &mut Report) -> Result<bool> {
        Ok(true)
    }
}

struct Dump;

impl Output for Dump {
    fn put(
        &mut self,
        document: &RawDocument,
        _: &dyn Display,
        out: &mut Vec<u8>,
        report: &mut Report,
    ) -> Result<()> {
        out.extend_from_slice(document.as_bytes());
        report.counts.written += 1;
        Ok(())
    }
}

struct JsonLines(Form);

impl Output for JsonLines {
    fn put(
        &mut self,
        document: &RawDocument,
        place: &dyn Display,
        out: &mut Vec<u8>,
        report: &mut Report,
    ) -> Result<()> {
        let start = out.len();
        let reason = match json::write(RawBsonRef::Document(document), self.0, out) {
            Ok(()) if out.len() - start < MAX_JSON_BYTES => {
                out.push(b'\n');
                report.counts.written += 1;
                return Ok(());
            }
            Ok(()) => Error::Data("its JSON has over 128 MiB; use --format bson".into()),
            Err(reason) => reason,
        };
        out.truncate(start);
        report.reject_document(place, reason, document)
    }
}

impl Format {
    /// Nothing for the formats whose rows are no documents, or are Java's to write.
    pub(crate) fn output(self, settings: &Settings) -> Result<Option<Box<dyn Output>>> {
        Ok(Some(match self {
            Self::Text | Self::Sequence => return Ok(None),
            Self::Bson => Box::new(Dump),
            Self::Jsonl if settings.relaxed == Some(true) => Box::new(JsonLines(Form::Relaxed)),
            Self::Jsonl => Box::new(JsonLines(Form::Canonical)),
            Self::Parquet => Box::new(Parquet::new(settings)?),
            Self::Mongodb => Box::new(mongo::Writer::new(settings)?),
        }))
    }
}
