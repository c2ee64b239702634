//! Reads the chunks of a file split in turn, each with the reader for its file's format.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::detect::is_named_parquet;
use super::open::ChunkOpener;
use super::text::reader::{Sniffed, TextOptions};
use crate::base::Report;
use crate::io::compression::{is_bzip2, is_plain, is_splittable};
use crate::io::{Chunk, ChunkReader, Files, Mark, Sink, Source};
use crate::types::Value;
use crate::{Error, Result};

/// A sample reads byte ranges (stretches) of this size.
const RANGE_BYTES: u64 = 16 << 10;
/// A smaller file counts as this size, which limits how many files one sampled range can span.
const LEAST_FILE_BYTES: u64 = 4 << 10;
const MOST_READ_THROUGH: u64 = 256 << 20;

/// How much of the input a sample reads.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    /// Enough to see what most records are like.
    Glance,
    /// Enough to see their variety and their distribution.
    Sample,
}

pub struct FileSource {
    current: ChunkOpener,
    options: TextOptions,
    chunks: std::vec::IntoIter<Chunk>,
    reader: Option<Box<dyn ChunkReader>>,
    /// The detected format of the current file, cached because a sample reads many of its chunks.
    sniffed: Option<Sniffed>,
    /// How many bytes of the current chunk have been added to the `bytes_read` counter.
    reported: u64,
    keep_one_in: Option<u64>,
    bytes_done: u64,
    bytes_total: u64,
}

impl FileSource {
    pub fn new(files: Arc<dyn Files>, chunks: Vec<Chunk>, options: TextOptions) -> Self {
        Self {
            current: ChunkOpener {
                files,
                chunk: Chunk { path: String::new(), start: 0, length: 0 },
                fetched: Arc::default(),
                reach: u64::MAX,
            },
            options,
            bytes_total: chunks.iter().map(|chunk| chunk.length).sum(),
            chunks: chunks.into_iter(),
            reader: None,
            sniffed: None,
            reported: 0,
            keep_one_in: None,
            bytes_done: 0,
        }
    }

    /// Switches to sampling short, evenly spaced ranges. Unsplittable files are read in full and
    /// thinned to the same rate if their total size is small. Otherwise, and in a glance, only their
    /// starts are read.
    #[must_use]
    pub fn sampled(mut self, depth: Depth) -> Self {
        let ranges = if depth == Depth::Glance { 32 } else { 400 };
        let chunks = self.chunks.as_slice();
        let slow =
            chunks.iter().any(|chunk| is_bzip2(&chunk.path) || is_named_parquet(&chunk.path));
        let streams: u64 = chunks
            .iter()
            .filter(|chunk| !is_splittable(&chunk.path))
            .map(|chunk| chunk.length)
            .sum();
        let room = |chunk: &Chunk| chunk.length.max(LEAST_FILE_BYTES);
        let gap = (chunks.iter().map(room).sum::<u64>() / if slow { ranges / 16 } else { ranges })
            .max(RANGE_BYTES);
        self.keep_one_in =
            (depth == Depth::Sample && streams <= MOST_READ_THROUGH).then_some(gap / RANGE_BYTES);
        let (mut stretches, mut next, mut left) = (Vec::new(), 0, 0_u64);
        for chunk in self.chunks {
            if self.keep_one_in.is_some() && !is_splittable(&chunk.path) {
                stretches.push(chunk);
                continue;
            }
            if left > 0 && is_plain(&chunk.path) && !is_named_parquet(&chunk.path) {
                stretches.push(Chunk { length: left.min(chunk.length), ..chunk.clone() });
            }
            left = left.saturating_sub(room(&chunk));
            while next < room(&chunk) {
                let start = if is_splittable(&chunk.path) { chunk.start + next } else { 0 };
                let length = if is_plain(&chunk.path) { RANGE_BYTES } else { gap };
                stretches.push(Chunk {
                    path: chunk.path.clone(),
                    start,
                    length: length.min(chunk.length.saturating_sub(next)),
                });
                left = (next + RANGE_BYTES).saturating_sub(room(&chunk));
                next += gap;
            }
            next -= room(&chunk);
        }
        self.chunks = stretches.into_iter();
        self.options.sampling = true;
        self
    }

    /// Returns n if this chunk is read in full for a sample, which keeps about one record in n.
    fn thinned(&self) -> Option<u64> {
        self.keep_one_in.filter(|_| !is_splittable(&self.current.chunk.path))
    }

    fn name_in(&self, error: Error) -> Error {
        error.within(&self.current.chunk.path)
    }
}

impl Source for FileSource {
    fn read(&mut self, sink: &mut dyn Sink, report: &mut Report) -> Result<bool> {
        let mut reader = match self.reader.take() {
            Some(reader) => reader,
            None => {
                let Some(chunk) = self.chunks.next() else { return Ok(false) };
                self.sniffed.take_if(|_| chunk.path != self.current.chunk.path);
                (self.current.chunk, self.reported) = (chunk, 0);
                let stretch = self.options.sampling && self.thinned().is_none();
                self.current.reach = if stretch { RANGE_BYTES } else { u64::MAX };
                let reader = self.current.reader(&self.options, &mut self.sniffed);
                let Some(reader) = reader.map_err(|error| self.name_in(error))? else {
                    return Ok(true);
                };
                reader
            }
        };
        let more = match self.thinned() {
            Some(every) => {
                let mut thin = |mark: Mark, values: &[Value]| {
                    if u64::from(mark.salt()).is_multiple_of(every) {
                        sink.push(mark, values)
                    } else {
                        Ok(())
                    }
                };
                reader.read(&mut thin, report)
            }
            None => reader.read(sink, report),
        };
        let more = more.map_err(|error| self.name_in(error))?;
        let reached = if more {
            self.current.fetched.load(Relaxed).min(self.current.chunk.length)
        } else {
            self.current.chunk.length
        };
        let reached = reached.max(self.reported);
        let bytes = reached - std::mem::replace(&mut self.reported, reached);
        report.counts.bytes_read += bytes;
        self.bytes_done += bytes;
        self.reader = more.then_some(reader);
        Ok(true)
    }

    fn progress(&self) -> f32 {
        self.bytes_done as f32 / self.bytes_total.max(1) as f32
    }

    fn place(&self) -> String {
        self.current.chunk.path.clone()
    }

    fn is_between_places(&self) -> bool {
        self.reader.is_none()
    }
}
