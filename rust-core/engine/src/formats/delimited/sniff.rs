//! Detects a table's syntax, its header and its first record, from the start of its file.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::io::Cursor;

use super::cells::parse_declared;
use super::header::{self, HeadRow};
use super::options::{Separator, TableOptions};
use super::reader::{FileLayout, TableParser};
use super::records::RowShape;
use super::syntax::Syntax;
use crate::base::error::quoted;
use crate::formats::text::lines::Lines;
use crate::formats::text::reader::{Head, TextOptions};
use crate::io::TextLayout;
use crate::types::{Field, Kind, ROOT, Schema};
use crate::{Error, Result};

/// The separators that are detected. Of two that fit equally well, the earlier is rarer in cells.
const SEPARATORS: [u8; 6] = *b"\x01\t|;, ";

const HEAD_ROWS: usize = 64;
const MOST_COLUMNS: usize = 20_000;

/// The most title lines above a header in a one-column file, where titles look like records.
const MOST_TITLES: usize = 2;

/// One way to split the start of a file.
struct Candidate {
    shape: RowShape,
    rows: Vec<HeadRow>,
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
    fn new(head: &[u8], separator: &[u8], options: &TableOptions) -> Self {
        let quote =
            options.quote.map_or(Some(b'"').filter(|it| !separator.contains(it)), |sign| sign.byte);
        let escape = options.escape.and_then(|sign| sign.byte).filter(|&it| Some(it) != quote);
        let syntax = Syntax { separator: separator.into(), quote, escape, trims: true };
        let may_have_bare_quotes = options.quote.is_none() && matches!(separator, b"\t" | b"\x01");
        let mut shape = RowShape { syntax, width: None, may_have_bare_quotes };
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

    fn is_spaced(&self) -> bool {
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
}

/// The best by `rank`. Of equals it is the first.
fn best<T, R: Ord>(
    all: impl DoubleEndedIterator<Item = T>,
    rank: impl FnMut(&T) -> R,
) -> Option<T> {
    all.rev().max_by_key(rank)
}

/// Picks the row that has the most wanted names. A title may have such a name too, so a tie goes to
/// the row whose width matches the rows below it.
fn header_by_names<'a>(
    candidates: &'a [Candidate],
    wanted: &Schema,
) -> Option<(&'a Candidate, usize)> {
    let wanted = wanted.fields().iter().filter(|field| field.name != ROOT);
    let wanted: HashSet<_> = wanted.map(|field| field.name.to_lowercase()).collect();
    let rows = candidates.iter().flat_map(|it| (0..it.rows.len()).map(move |at| (it, at)));
    let ranked = rows.filter(|_| !wanted.is_empty()).filter_map(|(candidate, at)| {
        let (cells, below) = (&candidate.rows[at].cells, &candidate.rows[at + 1..]);
        let known: HashSet<_> = cells
            .iter()
            .map(|name| name.to_lowercase())
            .filter(|name| wanted.contains(name))
            .collect();
        let fitting =
            below.iter().filter(|row| row.width >= cells.len() && row.cells.len() <= cells.len());
        let rank = || {
            (
                known.len(),
                fitting.count() * 2 >= below.len(),
                !candidate.is_spaced(),
                cells.len() > 1,
            )
        };
        (!known.is_empty()).then(|| (rank(), candidate, at))
    });
    best(ranked, |&(rank, ..)| rank).map(|(_, candidate, at)| (candidate, at))
}

/// Whether a row that has a field's name is really a record, with that name as a value.
fn is_record(rows: &[HeadRow], at: usize, options: &TextOptions) -> bool {
    let cells = &rows[at].cells;
    let is_below_records = match cells.len() {
        1 => at > MOST_TITLES,
        width => {
            at != header::table_start(rows) && rows[..at].iter().any(|row| row.cells.len() == width)
        }
    };
    let fits = |schema: &Schema| {
        let mut cells = schema.fields().iter().zip(cells);
        cells.clone().any(|(field, _)| !matches!(field.kind, Kind::String | Kind::Text | Kind::Any))
            && cells.all(|(field, cell)| {
                cell.is_empty() || parse_declared(field, cell.as_bytes()).is_ok()
            })
    };
    is_below_records || options.given_columns().is_some_and(fits)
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
fn by_structure<'a>(candidates: &'a [Candidate], options: &TableOptions) -> Result<&'a Candidate> {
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
        // Names such as "Ana Roy" have a space too.
        Some(spaced) => Err(may_separate(' ', &spaced.rows[0].text)),
        None => check_for_other_separator(&found.rows).map(|()| found),
    }
}

impl TableParser {
    /// For a file with no header of the schema's names. Its separator gives the most rows enough fields.
    fn by_position(
        head: &[u8],
        candidates: &[Candidate],
        fields: &[Field],
        options: &TextOptions,
    ) -> Head<Self> {
        let rank = |it: &&Candidate| {
            let wide = it.rows.iter().filter(|row| row.width >= fields.len());
            (wide.clone().filter(|row| row.cells.len() <= fields.len()).count(), wide.count())
        };
        let candidate = best(candidates.iter(), rank).unwrap_or(&candidates[0]);
        let is_title = |row: &&HeadRow| {
            options.table.has_header != Some(false)
                && fields.len() > 1
                && row.width == 1
                && !row.cells[0].starts_with(|first: char| first.is_ascii_digit())
        };
        let mut rows = candidate.rows.iter().skip_while(is_title);
        let (mut first, mut refused) = (rows.next(), None);
        let mut first_record = first.map_or(0, |row| row.offset);
        if options.table.has_header == Some(true) {
            (first, first_record) = (None, first_record + 1);
        }
        // Detect a header by type errors in all columns, not only those that the job reads.
        if let Some(row) = first.filter(|row| {
            options.table.has_header.is_none() && !row.text.iter().any(u8::is_ascii_digit)
        }) {
            let fault = |(field, cell): (&Field, &String)| {
                let is_null =
                    cell.is_empty() || cell == "\\N" || options.table.nulls.contains(cell);
                let fault = parse_declared(field, cell.as_bytes()).err().filter(|_| !is_null);
                fault.map(|error| field.name_in(error))
            };
            let mut faults: Vec<_> = fields.iter().zip(&row.cells).filter_map(fault).collect();
            // Several errors mean a header. A single one may be a damaged record, so reject it.
            match faults.pop() {
                Some(_) if !faults.is_empty() => first_record += 1,
                fault => refused = fault.map(|fault| (row.offset, fault)),
            }
        }
        let names = fields.iter().map(|field| field.name.clone()).collect();
        let layout = FileLayout {
            refused,
            ..FileLayout::new(candidate.shape_for(fields.len(), head), names)
        };
        Head { parser: Self::new(layout, options), first_record }
    }

    fn with_header(
        head: &[u8],
        candidate: &Candidate,
        at: usize,
        options: &TextOptions,
    ) -> Head<Self> {
        let HeadRow { offset, text, cells, .. } = &candidate.rows[at];
        let shape = candidate.shape_for(cells.len(), head);
        let layout = FileLayout {
            header: Some(text.clone()),
            ..FileLayout::new(shape, header::names(cells))
        };
        let parser = if cells.len() > MOST_COLUMNS {
            Err(Error::Data(format!("the table has more than {MOST_COLUMNS} columns")))
        } else if text.contains(&0)
            || (options.table_schema().has_root() && str::from_utf8(text).is_err())
        {
            Err(Error::Data(format!(
                "the header {} is not UTF-8; save the file as UTF-8",
                quoted(text)
            )))
        } else {
            Self::new(layout.noting_totals(&candidate.rows[at..]), options)
        };
        // An unusable header counts as a bad record, so that a header-only file fails too.
        Head { first_record: offset + u64::from(parser.is_ok()), parser }
    }

    fn without_names(
        head: &[u8],
        candidates: &[Candidate],
        options: &TextOptions,
    ) -> Result<Head<Self>> {
        let candidate = by_structure(candidates, &options.table)?;
        let start = header::table_start(&candidate.rows);
        let rows = &candidate.rows[start..];
        let first = quoted(rows.first().map_or(b"", |row| &row.text));
        let advice = "name the fields with --schema, or pass --header yes or --header no";
        match (options.table.has_header, options.table_schema().fields()) {
            (Some(false), _) => {
                let width = best(candidate.rows.iter().map(|row| row.cells.len()), |&width| {
                    candidate
                        .rows
                        .iter()
                        .filter(|row| row.width >= width && row.cells.len() <= width)
                        .count()
                });
                let names = header::names(&vec![String::new(); width.unwrap_or(1)]);
                let layout = FileLayout::new(candidate.shape_for(names.len(), head), names);
                Ok(Head { parser: Self::new(layout, options), first_record: 0 })
            }
            (None, [Field { name, .. }, ..]) if header::starts_with_data(rows) => {
                Err(Error::Data(match &name[..] {
                    ROOT => format!(
                        "it has no header, since its first row has a number or a date; {advice}: {first}"
                    ),
                    _ => format!(
                        "no header above the records names the field {name:?}; {advice}: {first}"
                    ),
                }))
            }
            _ if rows.is_empty() => Err(Error::Data("it has no header".into())),
            _ => Ok(Self::with_header(head, candidate, start, options)),
        }
    }

    /// `head` is the start of the file, up to a line's end.
    pub fn sniff(head: &[u8], options: &TextOptions) -> Head<Self> {
        let table = &options.table;
        let candidates: Vec<_> = match &table.separator {
            Some(Separator(given)) => vec![Candidate::new(head, given.as_bytes(), table)],
            None => (SEPARATORS.into_iter())
                .filter(|&it| it == b',' || it == b'\t' || memchr::memchr(it, head).is_some())
                .map(|separator| Candidate::new(head, &[separator], table))
                .collect(),
        };
        // Search with the full schema: unused fields help to find the header, but may be absent.
        let found =
            header_by_names(&candidates, options.given_columns().unwrap_or(options.table_schema()));
        let is_header = |&(candidate, at): &(&Candidate, usize)| {
            table.has_header.unwrap_or_else(|| !is_record(&candidate.rows, at, options))
        };
        match (found.filter(is_header), options.given_columns()) {
            (Some((candidate, at)), _) => Self::with_header(head, candidate, at, options),
            (None, Some(given)) => Self::by_position(head, &candidates, given.fields(), options),
            (None, None) => Self::without_names(head, &candidates, options)
                .unwrap_or_else(|why| Head { parser: Err(why), first_record: 0 }),
        }
    }

    /// For the text that a built-in job has written. A schema of other names renames its columns.
    pub fn of_job_output(written: &TextLayout, options: &TextOptions) -> Head<Self> {
        let own = written.columns.fields();
        let renames = |given: &&Schema| {
            given.fields().len() == own.len()
                && !given
                    .fields()
                    .iter()
                    .all(|field| written.columns.field_in_any_case(&field.name).is_some())
        };
        let fields = options.given_columns().filter(renames).map_or(own, Schema::fields);
        let shape = RowShape {
            syntax: Syntax::of_job_output(),
            width: Some(own.len()),
            may_have_bare_quotes: false,
        };
        let layout =
            FileLayout::new(shape, fields.iter().map(|field| field.name.clone()).collect());
        Head {
            parser: Self::new(FileLayout { written: Some(written), ..layout }, options),
            first_record: 0,
        }
    }
}
