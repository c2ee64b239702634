//! Detects a table's separator and its quoting, from the start of its file.

use std::collections::{BTreeSet, HashMap};
use std::io::Cursor;

use super::header::{self, HeadRow};
use super::layout::FileLayout;
use super::options::{Separator, TableOptions};
use super::records::RowShape;
use super::syntax::Syntax;
use super::totals;
use crate::base::error::quoted;
use crate::formats::text::lines::Lines;
use crate::types::{DecimalMark, numeral};
use crate::{Error, Result};

/// The separators that are detected. Of two that fit equally well, the earlier is rarer in cells.
const SEPARATORS: [u8; 6] = *b"\x01\t|;, ";

pub const HEAD_ROWS: usize = 64;
pub const MOST_COLUMNS: usize = 20_000;

/// The most title lines above a header in a one-column file, where titles look like records.
pub const MOST_TITLES: usize = 2;

/// One way to split the start of a file.
pub struct Candidate {
    shape: RowShape,
    pub rows: Vec<HeadRow>,
}

fn lines_of(head: &[u8]) -> Lines {
    let mut lines = Lines::new(Box::new(Cursor::new([])), 0);
    (lines.buffer, lines.unread, lines.ended) = (head.into(), 0..head.len(), true);
    lines
}

fn head_rows(head: &[u8], shape: &RowShape) -> Vec<HeadRow> {
    let (mut lines, mut rows, mut follows_blank) = (lines_of(head), Vec::new(), false);
    while rows.len() < HEAD_ROWS
        && let Some((line, _)) = shape.next_row(&mut lines)
    {
        let split = |syntax: &Syntax| -> Option<Vec<_>> {
            let cells = syntax.cells(line.text).take(MOST_COLUMNS + 1);
            cells
                .map(|cell| Some(String::from_utf8_lossy(&syntax.content(cell.ok()?)).into_owned()))
                .collect()
        };
        let cells = split(&shape.syntax);
        let is_well_quoted = cells.is_some();
        let mut cells = cells.or_else(|| split(&shape.syntax.without_quotes())).unwrap_or_default();
        let width = cells.len();
        while cells.pop_if(|cell| cell.is_empty()).is_some() {}
        let is_blank = cells.is_empty();
        if !is_blank {
            let (offset, text) = (line.offset, line.text.into());
            rows.push(HeadRow { offset, text, cells, width, is_well_quoted, follows_blank });
        }
        follows_blank = is_blank && !rows.is_empty();
    }
    rows
}

/// How many rows of the head have this shape, and how many do not.
fn tally(head: &[u8], shape: &RowShape) -> (usize, usize) {
    let (mut lines, mut counts) = (lines_of(head), (0, 0));
    while let Some((line, _)) = shape.next_row(&mut lines) {
        let width =
            shape.syntax.cells(line.text).try_fold(0, |count, cell| cell.map(|_| count + 1));
        let fits = width.is_ok_and(|width| shape.width.is_none_or(|wanted| width == wanted));
        *(if fits { &mut counts.0 } else { &mut counts.1 }) += usize::from(!line.text.is_empty());
    }
    counts
}

impl Candidate {
    /// One for each separator that the file may have.
    pub fn all(head: &[u8], options: &TableOptions) -> Vec<Self> {
        match &options.separator {
            Some(Separator(given)) => vec![Self::new(head, given.as_bytes(), options)],
            None => (SEPARATORS.into_iter())
                .filter(|&it| it == b',' || it == b'\t' || memchr::memchr(it, head).is_some())
                .map(|separator| Self::new(head, &[separator], options))
                .collect(),
        }
    }

    fn new(head: &[u8], separator: &[u8], options: &TableOptions) -> Self {
        let quote =
            options.quote.map_or(Some(b'"').filter(|it| !separator.contains(it)), |sign| sign.byte);
        let escape = options.escape.and_then(|sign| sign.byte).filter(|&it| Some(it) != quote);
        let syntax = Syntax { separator: separator.into(), quote, escape, trims: true };
        let may_have_bare_quotes = options.quote.is_none() && matches!(separator, b"\t" | b"\x01");
        let mut shape = RowShape {
            syntax,
            width: None,
            may_have_bare_quotes,
            longest_quote: super::records::LONGEST_QUOTE,
        };
        if options.escape.is_none()
            && quote.is_some_and(|quote| memchr::memmem::find(head, &[b'\\', quote]).is_some())
        {
            let mut escaped = shape.clone();
            escaped.syntax.escape = Some(b'\\');
            if tally(head, &escaped).1 < tally(head, &shape).1 {
                shape = escaped;
            }
        }
        Self { rows: head_rows(head, &shape), shape }
    }

    pub fn is_spaced(&self) -> bool {
        self.shape.syntax.separator == b" "
    }

    /// The number of rows that have the commonest width above one.
    fn regular_rows(&self) -> usize {
        let mut counts = HashMap::<_, usize>::new();
        for row in self.rows.iter().filter(|row| row.width > 1 && row.is_well_quoted) {
            *counts.entry(row.width).or_default() += 1;
        }
        counts.into_values().max().unwrap_or(0)
    }

    /// The shape of the file's rows. Quotes are plain text in all of it if that reads more of its head.
    fn shape_for(&self, width: usize, head: &[u8]) -> RowShape {
        let shape = RowShape { width: Some(width), ..self.shape.clone() };
        let bare = RowShape { syntax: shape.syntax.without_quotes(), ..shape.clone() };
        let is_bare = shape.may_have_bare_quotes && shape.syntax.has_quote(head) && {
            let ((with, bad_with), (without, bad_without)) =
                (tally(head, &shape), tally(head, &bare));
            without > with && bad_without < bad_with
        };
        if is_bare { bare } else { shape }
    }

    pub fn layout(&self, names: Vec<String>, head: &[u8]) -> FileLayout<'static> {
        let may_end_in_totals = !totals::is_category(&self.rows);
        let has_both_marks = |cell: &String| {
            cell.contains('.')
                && cell.contains(',')
                && numeral::is_numeral(cell.as_bytes(), DecimalMark::Comma)
        };
        let suggests_comma = self.shape.syntax.separator == b";"
            || self.rows.iter().flat_map(|row| &row.cells).any(has_both_marks);
        FileLayout {
            suggests_comma,
            may_end_in_totals,
            ..FileLayout::new(self.shape_for(names.len(), head), names)
        }
    }
}

/// The best by `rank`. Of equals it is the first.
pub fn best<T, R: Ord>(
    all: impl DoubleEndedIterator<Item = T>,
    rank: impl FnMut(&T) -> R,
) -> Option<T> {
    all.rev().max_by_key(rank)
}

fn may_separate(sign: char, header: &[u8]) -> Error {
    Error::Data(format!(
        "{sign:?} may separate the columns of {}; pass it as --separator, or pass --separator tab for one column",
        quoted(header)
    ))
}

/// Fails if the first row has one cell, and nearly every row has some sign as often as one of the first.
fn check_for_other_separator(rows: &[HeadRow]) -> Result<()> {
    let texts: Vec<_> = rows.iter().map(|row| String::from_utf8_lossy(&row.text)).collect();
    // Below a title, the likely header must differ from values, and the signs of addresses do not count.
    let titles = rows.iter().take(MOST_TITLES + 1).take_while(|row| row.width == 1).count();
    for (above, header) in texts.iter().enumerate().take(titles) {
        let is_usual =
            |sign| "_.-'\"()\u{fffd}".contains(sign) || (above > 0 && " @/:+#$%&?=".contains(sign));
        let signs: BTreeSet<_> =
            header.chars().filter(|&sign| !sign.is_alphanumeric() && !is_usual(sign)).collect();
        let separates = |&sign: &char| {
            let count = header.matches(sign).count();
            let alike = texts[above + 1..]
                .iter()
                .filter(|text| text.matches(sign).count() == count)
                .count();
            alike > 0 && alike * 5 >= (texts.len() - above - 1) * 4
        };
        if let Some(sign) =
            signs.into_iter().take(64).find(separates).filter(|_| !header::is_value(header))
        {
            return Err(may_separate(sign, header.as_bytes()));
        }
    }
    Ok(())
}

/// Picks the separator that gives the most rows one width, without the help of names.
pub fn by_structure<'a>(
    candidates: &'a [Candidate],
    options: &TableOptions,
) -> Result<&'a Candidate> {
    let rank = |it: &&Candidate| {
        let has_columns =
            it.rows.get(header::table_start(&it.rows)).is_some_and(|row| row.width > 1);
        has_columns.then(|| (it.regular_rows(), it.rows[0].width > 1))
    };
    let found =
        best(candidates.iter().filter(|it| !it.is_spaced()), rank).unwrap_or(&candidates[0]);
    let is_one_column =
        found.rows.get(header::table_start(&found.rows)).is_none_or(|row| row.width == 1);
    let is_regular = |it: &&Candidate| it.is_spaced() && it.regular_rows() == it.rows.len().max(2);
    let has_value = |row: &HeadRow| row.cells.iter().any(|cell| header::is_value(cell));
    match candidates.iter().find(is_regular).filter(|_| is_one_column) {
        _ if options.separator.is_some() => Ok(found),
        Some(spaced) if spaced.rows.iter().any(has_value) => Ok(spaced),
        _ if let [first, ..] = &found.rows[..]
            && is_one_column
            && !first.is_well_quoted =>
        {
            Err(may_separate(' ', &first.text))
        }
        // Names such as "Ana Roy" have a space too.
        Some(spaced) => Err(may_separate(' ', &spaced.rows[0].text)),
        None => check_for_other_separator(&found.rows).map(|()| found),
    }
}
