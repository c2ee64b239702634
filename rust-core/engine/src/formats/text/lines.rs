//! Splits text into lines as Hadoop's LineRecordReader does: at LF, CRLF or a lone CR.

use std::ops::Range;

use super::fields::SEPARATORS;
use crate::Result;
use crate::base::limits::MAX_RECORD_BYTES;
use crate::io::ReadBuffer;

pub const BOM: &[u8] = b"\xef\xbb\xbf";

const SAMPLE_LINES: usize = 64;

/// A table's quoting shows only in the cells that need it, so more of the file is searched for it.
const LEAST_HEAD_BYTES: u64 = 64 << 10;

/// A [`ReadBuffer`] that is read line by line.
pub type Lines = ReadBuffer;

/// A line without its terminator, and the offset of its first byte.
pub struct Line<'a> {
    pub offset: u64,
    pub text: &'a [u8],
    /// Whether the line has a terminator. A last line without one may have been truncated.
    pub ended: bool,
    /// Whether it is among a table's last rows, where totals and footers are.
    pub is_near_end: bool,
}

impl Lines {
    /// The next line, if the buffer holds all of it.
    #[inline(always)]
    pub fn buffered(&mut self) -> Option<Line<'_>> {
        let (offset, text, ended) = self.buffered_range()?;
        Some(Line { offset, text: &self.buffer[text], ended, is_near_end: false })
    }

    /// The same as its offset, its range in the buffer, and whether it has a terminator.
    #[inline(always)]
    pub fn buffered_range(&mut self) -> Option<(u64, Range<usize>, bool)> {
        let rest = &self.buffer[self.unread.clone()];
        let (length, end) = match memchr::memchr2(b'\n', b'\r', rest) {
            Some(at) => match rest[at..] {
                [b'\r', b'\n', ..] => (at, 2),
                [b'\r'] if !self.ended => return None,
                _ => (at, 1),
            },
            None if self.ended && !rest.is_empty() => (rest.len(), 0),
            None => return None,
        };
        let (offset, start) = (self.offset(), self.unread.start);
        let skipped = if offset == 0 && rest.starts_with(BOM) { BOM.len() } else { 0 };
        self.unread.start += length + end;
        Some((offset, start + skipped..start + length, end > 0))
    }

    /// The lines that a table's format is detected from. It then rewinds to the start of the file.
    pub fn head(&mut self) -> Result<&[u8]> {
        let mut count = 0;
        while (count < SAMPLE_LINES || self.offset() < LEAST_HEAD_BYTES) && self.may_sample() {
            match self.buffered() {
                Some(line) => count += usize::from(!is_blank(line.text)),
                None => self.extend()?,
            }
        }
        Ok(&self.buffer[..std::mem::take(&mut self.unread.start)])
    }

    fn may_sample(&self) -> bool {
        !self.is_done() && self.offset() < MAX_RECORD_BYTES as u64
    }
}

/// Whether the line has only delimiters and quotes, like an empty row from a spreadsheet.
#[inline]
pub fn is_blank(line: &[u8]) -> bool {
    line.iter().all(|byte| SEPARATORS.contains(byte) || *byte == b'"')
}

/// The first non-blank lines of a log. Format detection uses only these, so that every split of
/// the file reaches the same result.
pub struct Sample {
    lines: Vec<(u64, Vec<u8>, bool)>,
    /// Whether the sample covers the whole file.
    pub whole: bool,
}

impl Sample {
    /// Samples the first lines, and then rewinds `lines` to the start of the file.
    pub fn of(lines: &mut Lines) -> Result<Self> {
        let mut kept = Vec::new();
        while kept.len() < SAMPLE_LINES && lines.may_sample() {
            match lines.buffered() {
                Some(line) if is_blank(line.text) => {}
                Some(Line { offset, text, ended, .. }) => kept.push((offset, text.to_vec(), ended)),
                None => lines.extend()?,
            }
        }
        let whole = lines.is_done();
        lines.unread.start = 0;
        Ok(Self { lines: kept, whole })
    }

    pub fn lines(&self) -> Vec<Line<'_>> {
        self.lines
            .iter()
            .map(|(offset, text, ended)| Line {
                offset: *offset,
                text,
                ended: *ended,
                is_near_end: false,
            })
            .collect()
    }
}
