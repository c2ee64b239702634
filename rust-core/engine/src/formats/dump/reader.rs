//! Reads mongodump's `.bson` files, which hold concatenated BSON documents.
//!
//! A chunk owns the documents that start in it. There are no sync markers, and binary fields may
//! embed BSON, so [`boundary`] infers the first document. The previous chunk verifies that it ends
//! at that offset. The first chunk starts at 0, so a successful job reads each document once.

use bson::RawDocument;

use crate::base::Report;
use crate::base::limits::MAX_RECORD_BYTES;
use crate::document::{self, elements, tag};
use crate::io::{Chunk, ChunkReader, Mark, READ_SIZE, ReadBuffer, Sink, source};
use crate::types::Schema;
use crate::{Error, Result};

/// How many bytes a sampled range searches for the start of a document.
const SAMPLE_REACH: u64 = 256 << 10;

const USUAL_NAME: usize = 1024;

/// After this many valid fields in a row, the bytes are assumed to be real BSON elements.
const SURELY_FIELDS: usize = 32;

/// Opens the file's content at an offset.
pub type Opener = Box<dyn Fn(u64) -> Result<ReadBuffer> + Send>;

fn stated_length(bytes: &[u8]) -> Option<usize> {
    let length = u32::from_le_bytes(*bytes.first_chunk()?) as usize;
    (5..=MAX_RECORD_BYTES).contains(&length).then_some(length)
}

/// Tests for a document `ahead` bytes on. Returns `Ok(its length)`, or `Err(bytes to skip)`.
fn probe(window: &mut ReadBuffer, ahead: usize) -> Result<Result<usize, usize>> {
    let Some(length) = window.peek(ahead + 4)?.get(ahead..).and_then(stated_length) else {
        return Ok(Err(1));
    };
    // Arbitrary bytes often look like a large length, so read only as far as the fields are valid.
    let (mut at, mut passed) = (4, 1);
    for index in 0.. {
        let mut measure = |wanted: usize| -> Result<_> {
            let bytes = &window.peek(ahead + wanted.min(length))?[ahead..];
            let rest = bytes.get(at..length.min(bytes.len())).unwrap_or_default();
            Ok((rest.first().copied(), elements::measure(rest)))
        };
        let size = match measure(at + USUAL_NAME)? {
            (Some(0), _) if at + 1 == length => return Ok(Ok(length)),
            (Some(tag::DOUBLE..=tag::DECIMAL | tag::MAX_KEY | tag::MIN_KEY), None) => {
                measure(length)?.1
            }
            (_, size) => size,
        };
        let Some(size) = size.filter(|size| at + size < length) else { break };
        // Skip a long run of valid fields: probing each number of an array would be quadratic.
        passed = if index >= SURELY_FIELDS { at } else { 1 };
        at += size;
    }
    Ok(Err(passed))
}

pub fn starts_with_document(window: &mut ReadBuffer) -> Result<bool> {
    Ok(probe(window, 0)?.is_ok())
}

/// Opens the file at the first document that starts at or after `offset`.
///
/// The scan starts one maximum document size earlier, so it passes a real document start even after
/// a false match, and from there it follows the length prefixes.
fn boundary(open: &Opener, offset: u64) -> Result<ReadBuffer> {
    let mut window = open(offset.saturating_sub(MAX_RECORD_BYTES as u64))?;
    while window.offset() < offset && !window.peek(1)?.is_empty() {
        let step = probe(&mut window, 0)?;
        window.skip(step.unwrap_or_else(|passed| passed));
    }
    Ok(window)
}

/// Skips to what looks like two consecutive documents, which is reliable enough for sampling.
fn find_likely(window: &mut ReadBuffer) -> Result<bool> {
    // The buffer must hold both documents at once.
    window.longest *= 2;
    let limit = window.offset() + SAMPLE_REACH;
    while window.offset() < limit && !window.peek(1)?.is_empty() {
        match probe(window, 0)? {
            Ok(length)
                if window.peek(length + 1)?.len() == length || probe(window, length)?.is_ok() =>
            {
                return Ok(true);
            }
            Ok(passed) | Err(passed) => window.skip(passed),
        }
    }
    Ok(false)
}

pub struct Dump {
    window: ReadBuffer,
    open: Opener,
    path: String,
    end: u64,
    schema: Schema,
    sampling: bool,
}

impl Dump {
    /// `first` is the file opened at offset 0. `end` is the chunk's end in the uncompressed data.
    pub fn open(
        first: ReadBuffer,
        open: Opener,
        chunk: &Chunk,
        end: u64,
        schema: &Schema,
        sampling: bool,
    ) -> Result<Self> {
        let mut window = match chunk.start {
            0 => first,
            start if sampling => open(start)?,
            start => boundary(&open, start)?,
        };
        let end = match chunk.start {
            1.. if sampling && !find_likely(&mut window)? => 0,
            1.. if sampling => end.max(window.offset() + 1),
            _ => end,
        };
        Ok(Self { window, open, path: chunk.path.clone(), end, schema: schema.clone(), sampling })
    }

    fn next(window: &mut ReadBuffer) -> Result<&RawDocument> {
        let start = window.peek(4)?;
        let length = match stated_length(start) {
            Some(length) => length,
            None if start.len() < 4 => 5,
            None => {
                return Err(Error::Data(
                    "the dump is corrupt: no document of up to 16 MiB starts here".into(),
                ));
            }
        };
        let cut = || Error::Data("the dump ends in the middle of a document".into());
        let document =
            RawDocument::from_bytes(window.peek(length)?.get(..length).ok_or_else(cut)?)?;
        document::check(document).map(|()| document)
    }

    fn check_end(&mut self) -> Result<()> {
        let reached = self.window.offset();
        if self.sampling
            || (self.window.peek(1)?.is_empty() && reached <= self.end)
            || boundary(&self.open, self.end)?.offset() == reached
        {
            return Ok(());
        }
        Err(Error::Data(format!(
            "{}, offset {reached}: a split cannot tell that a document starts here; set ferrodoop.split_files=false",
            self.path
        )))
    }
}

impl ChunkReader for Dump {
    fn read(&mut self, sink: &mut dyn Sink, report: &mut Report) -> Result<bool> {
        let pause = self.window.offset() + READ_SIZE as u64;
        while self.window.offset() < pause {
            let mark = Mark::in_file(self.window.offset(), &self.path);
            if self.window.offset() >= self.end || self.window.peek(1)?.is_empty() {
                return self.check_end().map(|()| false);
            }
            let document = match Self::next(&mut self.window) {
                Ok(document) => document,
                Err(Error::Data(_)) if self.sampling => return Ok(false),
                Err(error) => return Err(error.at(mark)),
            };
            let length = document.as_bytes().len();
            source::push(&self.schema, document, mark, sink, report)?;
            self.window.skip(length);
        }
        Ok(true)
    }
}

#[cfg(test)]
mod tests {
    use bson::spec::BinarySubtype;
    use bson::{Binary, RawArrayBuf, rawdoc};
    use proptest::prelude::*;

    use crate::Result;
    use crate::formats::tests::{drain, source};
    use crate::formats::text::reader::Dialect;
    use crate::plan::Settings;
    use crate::types::Schema;

    fn ids(dump: &[u8], size: usize) -> Result<Vec<String>> {
        let (schema, settings) = (Schema::parse("n:int")?, Settings::default());
        let source = source("a.bson", dump, size, &schema, Dialect::Table, &settings);
        Ok(drain(source, &schema, 1, &settings)?.0)
    }

    fn numbers(count: usize) -> Vec<String> {
        (0..count).map(|n| n.to_string()).collect()
    }

    /// Builds a dump whose documents hold slices of another dump as binary data, as GridFS would.
    fn dump_of_dumps(count: usize, piece: usize) -> Vec<u8> {
        let inner = rawdoc! { "n": -1, "text": "inside" }.into_bytes();
        let mut bytes = inner.iter().copied().cycle();
        let holder = |n| {
            let bytes = bytes.by_ref().take(piece).collect();
            rawdoc! { "n": n as i32, "data": Binary { subtype: BinarySubtype::Generic, bytes } }
        };
        (0..count).map(holder).flat_map(|document| document.into_bytes()).collect()
    }

    proptest! {
        #![proptest_config(crate::seeded(100))]

        #[test]
        fn each_document_is_in_one_chunk(count in 0..30_usize, piece in 0..200_usize, size in 1..900_usize) {
            prop_assert_eq!(ids(&dump_of_dumps(count, piece), size).unwrap(), numbers(count));
        }
    }

    #[test]
    fn a_search_that_starts_inside_a_document_finds_the_true_ones() {
        assert_eq!(ids(&dump_of_dumps(90, 255 << 10), 8_500_001).unwrap(), numbers(90));
        let lengths: RawArrayBuf = (0..200_000).map(|n| 300_000 + n).collect();
        let arrays = (0..9).flat_map(|n| rawdoc! { "n": n, "a": lengths.clone() }.into_bytes());
        assert_eq!(ids(&arrays.collect::<Vec<_>>(), 17_000_000).unwrap(), numbers(9));
    }

    #[test]
    fn a_sample_finds_documents_that_are_longer_than_its_stretches() {
        let document = |n| rawdoc! { "n": n, "inner": { "n": -1 }, "text": "x".repeat(40_000) };
        let dump: Vec<_> = (0..50).flat_map(|n| document(n).into_bytes()).collect();
        let (schema, settings) = (Schema::parse("n:int").unwrap(), Settings::default());
        let source = source("a.bson", &dump, usize::MAX, &schema, Dialect::Table, &settings);
        let mut found =
            drain(source.sampled(crate::formats::Depth::Sample), &schema, 1, &settings).unwrap().0;
        found.dedup();
        assert_eq!(found, numbers(50));
    }

    #[test]
    fn damage_is_named_by_its_offset() {
        let dump =
            [0, 1, 2].map(|n| rawdoc! { "n": n, "s": { "t": "text" } }.into_bytes()).concat();
        let each = dump.len() / 3;
        for size in [7, usize::MAX] {
            for length in (1..dump.len()).filter(|length| length % each != 0) {
                let error = ids(&dump[..length], size).unwrap_err().to_string();
                let offset = length / each * each;
                assert!(error.starts_with(&format!("a.bson, offset {offset}: ")), "{error}");
            }
        }
        // The length, the type of a nested field, and the last byte.
        for at in [each + 3, each + 18, 2 * each - 1] {
            let mut damaged = dump.clone();
            damaged[at] = 0x55;
            let error = ids(&damaged, usize::MAX).unwrap_err().to_string();
            assert!(error.starts_with(&format!("a.bson, offset {each}: ")), "{error}");
        }
    }
}
