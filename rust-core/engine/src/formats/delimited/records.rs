//! Finds where a table's rows end, since a quoted cell may hold line ends.

use super::syntax::{Fault, Syntax};
use crate::Result;
use crate::base::fast;
use crate::formats::text::lines::{Line, Lines};

/// A quote that does not close within this many bytes is taken for an unclosed one.
pub const LONGEST_QUOTE: usize = 1 << 20;

const FOOTER_BYTES: usize = 2 << 10;

/// What the rows of one file look like.
#[derive(Debug, Clone)]
pub struct RowShape {
    pub syntax: Syntax,
    /// The number of columns, once that is known.
    pub width: Option<usize>,
    /// A line that has all its cells without quoting is read so if its quotes are faulty. Most
    /// programs that separate by tabs quote nothing.
    pub may_have_bare_quotes: bool,
    /// See [`LONGEST_QUOTE`].
    pub longest_quote: usize,
}

enum Extent {
    /// The row has this many bytes, without its line end.
    Lines(usize),
    /// The first line stands alone, so that a cut row takes no good one with it.
    FirstLine,
    Unknown,
}

impl RowShape {
    /// Whether the line is a whole row if its quotes are plain text.
    pub fn is_whole_without_quotes(&self, line: &[u8]) -> bool {
        self.may_have_bare_quotes
            && self.width == Some(self.syntax.without_quotes().cells(line).count())
    }

    #[inline]
    fn ends_in_quotes(&self, line: &[u8]) -> bool {
        let Syntax { separator, quote, escape, .. } = &self.syntax;
        let last = quote.and_then(|quote| fast::last_position(line, |it| fast::equal(it, quote)));
        // A quote that follows ordinary text neither opens a cell nor is escaped.
        let may_be_open = |last: usize| {
            let before = line[..last].last().copied();
            [None, Some(b' '), *quote, *escape, separator.last().copied()].contains(&before)
        };
        last.is_some_and(may_be_open)
            && matches!(self.syntax.cells(line).last(), Some(Err(Fault::Unclosed(_))))
    }

    /// The row that `text` starts with, whose first line ends inside quotes.
    fn extent(&self, text: &[u8], is_all: bool) -> Extent {
        let (is_all, text) = (
            is_all && text.len() <= self.longest_quote,
            &text[..text.len().min(self.longest_quote)],
        );
        let open_end = if is_all || text.len() == self.longest_quote {
            Extent::FirstLine
        } else {
            Extent::Unknown
        };
        let (mut cells, mut count) = (self.syntax.cells(text), 0);
        for cell in &mut cells {
            count += 1;
            match cell {
                Err(Fault::Unclosed(_)) => return open_end,
                Ok(cell)
                    if cell.text.is_empty() || self.width.is_none_or(|width| count <= width) => {}
                _ => return Extent::FirstLine,
            }
        }
        if !is_all && matches!(cells.rest, [] | b"\r") {
            return open_end;
        }
        let row = &text[..text.len() - cells.rest.len()];
        let mut lines = row.split(|byte| b"\r\n".contains(byte)).filter(|line| !line.is_empty());
        if self.width.is_some_and(|width| count < width)
            || (count > 1 && lines.all(|line| self.is_whole_without_quotes(line)))
        {
            return Extent::FirstLine;
        }
        Extent::Lines(row.len())
    }

    /// Returns the next buffered row, and the offset of its last byte that may start a line.
    #[inline(always)]
    pub fn next_row<'a>(&self, lines: &'a mut Lines) -> Option<(Line<'a>, u64)> {
        let before = lines.unread.start;
        let (offset, mut text, mut ended) = lines.buffered_range()?;
        let mut last_line = offset;
        if self.ends_in_quotes(&lines.buffer[text.clone()]) {
            match self.extent(&lines.buffer[text.start..lines.unread.end], lines.ended) {
                Extent::FirstLine => {}
                Extent::Unknown => {
                    lines.unread.start = before;
                    return None;
                }
                Extent::Lines(length) => {
                    text.end = text.start + length;
                    while lines.unread.start < text.end {
                        (last_line, _, ended) = lines.buffered_range()?;
                    }
                }
            }
        }
        let is_near_end = lines.ended && lines.unread.len() < FOOTER_BYTES;
        Some((Line { offset, text: &lines.buffer[text], ended, is_near_end }, last_line))
    }

    /// Moves to the first row that starts after `offset`, from a line that starts well before it.
    ///
    /// That line may be the middle of a quoted cell. But a misread row has faulty quotes or the wrong
    /// width, and so ends with its line, which soon brings the reader into step with the real rows.
    pub fn skip_past(&self, lines: &mut Lines, offset: u64) -> Result<()> {
        while lines.offset() <= offset && !lines.is_done() {
            if self.next_row(lines).is_none() {
                lines.refill()?;
            }
        }
        Ok(())
    }
}
