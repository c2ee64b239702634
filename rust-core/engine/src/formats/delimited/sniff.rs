//! Finds a table's columns and its first record, from the start of its file or from its receipt.

use std::collections::HashSet;

use super::cells::parse_declared;
use super::dialect::{Candidate, HEAD_ROWS, MOST_COLUMNS, MOST_TITLES, best, by_structure};
use super::header::{self, HeadRow};
use super::layout::FileLayout;
use super::reader::TableParser;
use super::records::RowShape;
use super::syntax::Syntax;
use crate::base::error::quoted;
use crate::formats::text::reader::{Head, TextOptions};
use crate::io::TextLayout;
use crate::types::{Field, Kind, ROOT, Schema};
use crate::{Error, Result};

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

fn names_all(row: &HeadRow, schema: &Schema) -> bool {
    let names: HashSet<_> = row.cells.iter().map(|name| name.to_lowercase()).collect();
    schema.fields().iter().all(|field| names.contains(&field.name.to_lowercase()))
}

/// Whether a row that has a field's name is really a record, with that name as a value.
fn is_record(rows: &[HeadRow], at: usize, options: &TextOptions) -> bool {
    let cells = &rows[at].cells;
    let is_below_records = match cells.len() {
        1 => at > MOST_TITLES,
        width => {
            let start = header::table_start(rows);
            at != start
                && Some(at) != header::rival(&rows[start..]).map(|rival| start + rival)
                && rows[..at].iter().any(|row| row.cells.len() == width)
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
        let layout = FileLayout { refused, ..candidate.layout(names, head) };
        Head { parser: Self::new(layout, options), first_record }
    }

    fn with_header(
        head: &[u8],
        candidate: &Candidate,
        at: usize,
        options: &TextOptions,
    ) -> Head<Self> {
        let HeadRow { offset, text, cells, width, .. } = &candidate.rows[at];
        // Where the user vouches for the header, its empty last cells may be columns too.
        let widths = candidate.rows[at..].iter().map(|row| row.cells.len().min(*width));
        let mut cells = cells.clone();
        if options.table.has_header == Some(true) {
            cells.resize(widths.max().unwrap_or(0), String::new());
        }
        let layout = FileLayout {
            header: Some(text.clone()),
            ..candidate.layout(header::names(&cells), head)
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
            Self::new(layout, options)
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
        let mut start = header::table_start(&candidate.rows);
        let mut rival = header::rival(&candidate.rows[start..]).map(|rival| start + rival);
        if header::is_doubtful_start(&candidate.rows, start) {
            (start, rival) = (0, Some(start));
        }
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
                // A last column that is empty in the head may have values further on.
                let narrowest = candidate.rows.iter().map(|row| row.width).min();
                let width = width.max(narrowest.filter(|_| candidate.rows.len() == HEAD_ROWS));
                let names = header::names(&vec![String::new(); width.unwrap_or(1)]);
                Ok(Head {
                    parser: Self::new(candidate.layout(names, head), options),
                    first_record: 0,
                })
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
            (None, _) if let Some(rival) = rival => Err(Error::Data(format!(
                "its header may be {first} or {}; pass --header yes for the first, or name the fields with --schema",
                quoted(&candidate.rows[rival].text)
            ))),
            _ if rows.is_empty() => Err(Error::Data("it has no header".into())),
            _ => Ok(Self::with_header(head, candidate, start, options)),
        }
    }

    /// `head` is the start of the file, up to a line's end.
    pub fn sniff(head: &[u8], options: &TextOptions) -> Head<Self> {
        let table = &options.table;
        let candidates = Candidate::all(head, table);
        // Search with the full schema: unused fields help to find the header, but may be absent.
        let wanted = options.given_columns().unwrap_or(options.table_schema());
        let found = header_by_names(&candidates, wanted);
        let is_header = |&(candidate, at): &(&Candidate, usize)| match table.has_header {
            // A schema with as many fields and other names renames the columns.
            Some(true) => options.given_columns().is_none_or(|given| {
                given.fields().len() != candidate.rows[at].cells.len()
                    || names_all(&candidate.rows[at], given)
            }),
            Some(false) => false,
            None => !is_record(&candidate.rows, at, options),
        };
        match (found.filter(is_header), options.given_columns()) {
            (Some((candidate, at)), _) => Self::with_header(head, candidate, at, options),
            _ if let Some(row) = found.map(|(candidate, at)| &candidate.rows[at])
                && table.has_header.is_none()
                && wanted.fields().len() > 1
                && names_all(row, wanted) =>
            {
                let why = format!(
                    "{} names the fields, but rows above it look like records; pass --header yes to leave \
                     those out, or --header no with a --schema",
                    quoted(&row.text)
                );
                Head { parser: Err(Error::Data(why)), first_record: 0 }
            }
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
            longest_quote: super::records::LONGEST_QUOTE,
        };
        let layout =
            FileLayout::new(shape, fields.iter().map(|field| field.name.clone()).collect());
        Head {
            parser: Self::new(FileLayout { written: Some(written), ..layout }, options),
            first_record: 0,
        }
    }
}
