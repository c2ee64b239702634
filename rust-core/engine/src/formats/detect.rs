//! Tells what kind of file this is, by its name and the start of its content.

use super::dump::reader;
use super::json::reader::{Layout, detect_layout, is_named_json};
use super::sequence;
use crate::io::compression::is_plain;
use crate::io::{ReadBuffer, content_name};
use crate::{Error, Result};

const ARCHIVE: &[u8] = b"\x6d\xe2\x99\x81";
const GZIP: &[u8] = b"\x1f\x8b\x08";
const PARQUET: &[u8] = b"PAR1\x15";

pub fn is_named_parquet(path: &str) -> bool {
    content_name(path).ends_with(".parquet")
}

pub enum Content {
    Sequence,
    Dump,
    Parquet,
    Json(Layout),
    Text,
}

impl Content {
    pub fn of(path: &str, window: &mut ReadBuffer) -> Result<Self> {
        let (name, plain) = (content_name(path), is_plain(path));
        let start = window.peek(1)?;
        if start.starts_with(ARCHIVE) || (start.starts_with(GZIP) && !name.ends_with(".bson")) {
            let gzip = if plain && start.starts_with(ARCHIVE) { "" } else { " --gzip" };
            let what = if start.starts_with(GZIP) {
                "it is compressed with gzip, so its name must end in .gz; if it is an archive of mongodump"
            } else {
                "it is an archive of mongodump"
            };
            return Err(Error::Data(format!(
                "{what}; load it with `mongorestore --archive=FILE{gzip}` and read the collection, or dump that again with `mongodump --out DIR`"
            )));
        }
        if start.starts_with(PARQUET) || is_named_parquet(path) {
            return Ok(Self::Parquet);
        }
        if plain && start.starts_with(sequence::MAGIC) {
            return Ok(Self::Sequence);
        }
        let layout = detect_layout(&name, start);
        Ok(if name.ends_with(".bson") || reader::starts_with_document(window)? {
            Self::Dump
        } else {
            layout.map_or(Self::Text, Self::Json)
        })
    }
}

/// How a file holds its rows.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RowLayout {
    Lines,
    JsonLines,
    /// An array, or documents that take several lines.
    Json,
    /// A SequenceFile or a dump.
    Records,
    Parquet,
    /// CSV that a job has written, and that its receipt describes.
    Csv,
}

impl RowLayout {
    /// Takes nothing from the content.
    pub fn of(path: &str, content: &mut ReadBuffer) -> Result<Self> {
        Ok(match Content::of(path, content)? {
            Content::Sequence | Content::Dump => Self::Records,
            Content::Parquet => Self::Parquet,
            // A job's text may start with a cell of JSON.
            Content::Json(_) if !is_named_json(&content_name(path)) => Self::Lines,
            Content::Json(Layout::Lines) => Self::JsonLines,
            Content::Json(Layout::Multiline) => Self::Json,
            Content::Text => Self::Lines,
        })
    }
}
