//! Parses rows of delimited text (CSV, TSV). A header line or a schema names the columns.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::sync::Arc;

use smallvec::SmallVec;

use super::cells::CellParser;
use super::column_stats::Notation;
use super::layout::{Columns, FileLayout};
use super::records::RowShape;
use super::row_filter::RowFilter;
use super::survey::Surveying;
use super::syntax::Syntax;
use super::totals;
use super::whole_row::RowDocument;
use crate::base::{Miss, fast};
use crate::formats::text::lines::{BOM, Line};
use crate::formats::text::reader::{LineOutcome, Parser, TextOptions};
use crate::row::write_row;
use crate::types::{Cell, Field, Kind, ROOT, Type, Value, Values};
use crate::{Error, Result};

/// A row's cells. Those that mean null are `None`.
pub type Row<'a> = SmallVec<Option<&'a [u8]>, 32>;

/// What becomes of each row.
#[derive(Clone)]
enum Purpose {
    Fields,
    /// The field at this index gets the row as a line of output, with the columns in this order.
    Line(usize, Vec<usize>),
    Document(usize, RowDocument),
    /// Each pair is a column's index in the file, and in the survey.
    Survey(Arc<Surveying>, Notation, Vec<(usize, usize)>),
}

#[derive(Clone)]
pub struct TableParser {
    shape: RowShape,
    width: usize,
    nulls: Vec<String>,
    /// The parser of each field, with its column. The whole row and an absent field have none.
    fields: Vec<(CellParser, Option<usize>)>,
    purpose: Purpose,
    filter: Option<RowFilter>,
    /// The cells that follow the file's own in each row.
    folder_cells: Vec<String>,
    /// How many leading columns are read.
    needed: usize,
    /// The columns of the fields, in ascending order.
    used: Vec<usize>,
    /// A job has written the file, so every line is a row.
    is_job_output: bool,
    /// It has written values, and not a table's cells, so an empty cell is a string.
    is_verbatim: bool,
    /// The columns of such a file that hold JSON, whose backslashes are its own.
    json_columns: Vec<usize>,
    header: Option<Vec<u8>>,
    refused: Option<(u64, Error)>,
    may_end_in_totals: bool,
    line: Vec<u8>,
}

impl Purpose {
    fn of(columns: &Columns, used: impl Iterator<Item = usize>) -> Result<Self> {
        let (names, options) = (&columns.layout.names, columns.options);
        let schema = options.table_schema();
        let root = schema.fields().iter().position(|field| field.name == ROOT);
        let root = root.map(|at| (at, schema.fields()[at].kind));
        if let Some(surveying) = &options.table.surveying {
            let mut survey = surveying.lock();
            survey.first_header.get_or_insert_with(|| names.clone());
            survey.suggests_comma |= columns.notation.suggests_comma;
            let facts = columns.layout.written.map(|written| &written.facts);
            survey.keeps_empty |=
                columns.layout.is_verbatim() || facts.is_some_and(|it| it.keeps_empty);
            let places: Vec<_> = names.iter().map(|name| survey.place(name)).collect();
            for (column, &place) in places.iter().enumerate() {
                survey.columns[place].record(columns.layout.recorded(column));
                if let Some(&(mark, order)) =
                    facts.and_then(|it| it.notations.get(&names[column].to_lowercase()))
                {
                    survey.columns[place].assume(mark, order);
                }
            }
            let mut used: Vec<_> =
                if root.is_some() { (0..names.len()).collect() } else { used.collect() };
            used.sort_unstable();
            used.dedup();
            let pairs = used.into_iter().map(|column| (column, places[column])).collect();
            return Ok(Self::Survey(surveying.clone(), columns.notation.clone(), pairs));
        }
        let Some((at, kind)) = root else { return Ok(Self::Fields) };
        let order = match &options.order {
            Some(first) if first.len() != names.len() => {
                return Err(Error::Data(format!(
                    "the header has {names:?}, and the first file's has {first:?}"
                )));
            }
            Some(first) if first != names => {
                first.iter().map(|name| columns.index.of(name)).collect::<Result<_>>()?
            }
            None if kind == Kind::Line
                && options.table.inferred.as_ref().is_some_and(|it| !it.is_exact) =>
            {
                return Err(Miss::Input.error("the sample has no table"));
            }
            _ => (0..names.len()).collect(),
        };
        Ok(if kind == Kind::Line {
            Self::Line(at, order)
        } else {
            Self::Document(at, RowDocument::new(columns, order)?)
        })
    }
}

impl TableParser {
    pub(super) fn new(mut layout: FileLayout, options: &TextOptions) -> Result<Self> {
        let (table, written, width) = (&options.table, layout.written, layout.names.len());
        let is_new = |(name, _): &&(String, String)| {
            !layout.names.iter().any(|own| own.eq_ignore_ascii_case(name))
        };
        let (more, folder_cells): (Vec<_>, _) =
            table.folder_columns.iter().filter(is_new).cloned().unzip();
        layout.names.extend(more);
        let is_verbatim = layout.is_verbatim();
        let columns = Columns::new(&layout, options);
        let field = |field: &Field| {
            let column = match &field.name[..] {
                ROOT => None,
                _ => columns.place(field, table.may_be_absent.contains(&field.name))?,
            };
            Ok((columns.parser(field, column.unwrap_or(0)), column))
        };
        let fields: Vec<_> =
            options.table_schema().fields().iter().map(field).collect::<Result<_>>()?;
        let filter =
            options.selection.filter.as_ref().map(|it| RowFilter::new(it, &columns)).transpose()?;
        let used = || {
            fields
                .iter()
                .filter_map(|&(_, column)| column)
                .chain(filter.iter().flat_map(RowFilter::columns))
        };
        let purpose = Purpose::of(&columns, used())?;
        let needed = match &purpose {
            Purpose::Fields | Purpose::Line(..) => used().max().map_or(0, |last| last + 1),
            Purpose::Survey(.., pairs) => {
                pairs.iter().map(|(column, _)| column + 1).max().unwrap_or(0)
            }
            Purpose::Document(..) => width,
        };
        let is_json = |&column: &usize| {
            is_verbatim
                && layout
                    .recorded(column)
                    .is_some_and(|it| matches!(it, Type::List(_)) || it.kind() == Kind::Bson)
        };
        Ok(Self {
            used: used()
                .filter(|&column| column < width)
                .collect::<BTreeSet<_>>()
                .into_iter()
                .collect(),
            json_columns: (0..width).filter(is_json).collect(),
            may_end_in_totals: layout.may_end_in_totals && !table.keeps_total_row,
            nulls: table.nulls.clone(),
            is_job_output: written.is_some(),
            line: Vec::new(),
            shape: layout.shape,
            header: layout.header,
            refused: layout.refused,
            is_verbatim,
            width,
            fields,
            purpose,
            filter,
            folder_cells,
            needed: needed.min(width),
        })
    }

    /// Whether the line can be output by only replacing its delimiters with tabs.
    #[inline]
    fn is_as_written(&self, line: &[u8], separator: u8) -> bool {
        let escaped = |window| {
            (fast::at_most(window, b' ' - 1) & !fast::equal(window, separator))
                | fast::equal(window, b'\\')
        };
        let pads = |any, (&a, &b): (&u8, &u8)| {
            any | ((a == b' ') & (b == separator)) | ((a == separator) & (b == b' '))
        };
        let padded = || {
            line.trim_ascii().len() < line.len() || line.iter().zip(&line[1..]).fold(false, pads)
        };
        self.nulls.is_empty()
            && (!fast::any(line, |window| escaped(window) | fast::equal(window, b' '))
                || !(fast::any(line, escaped) || padded()))
    }

    #[inline(always)]
    fn is_null(&self, text: &[u8]) -> bool {
        text == b"\\N" || self.nulls.iter().any(|null| null.as_bytes() == text)
    }

    /// Fills in only the fields' own cells, if no others are read and the line's quotes allow that.
    fn find_used<'a>(&self, line: &'a [u8], row: &mut Row<'a>) -> bool {
        if !matches!(self.purpose, Purpose::Fields) {
            return false;
        }
        row.resize(self.needed, None);
        let keep = |column: usize, cell| row[column] = (!self.is_null(cell)).then_some(cell);
        let is_found = self.shape.syntax.find_cells(line, self.width, &self.used, keep);
        if !is_found {
            row.clear();
        }
        is_found
    }

    /// Splits a line into all its cells. Any beyond the last column must be empty.
    fn split<'a>(
        &self,
        syntax: &Syntax,
        line: &'a [u8],
        row: &mut SmallVec<Option<Cow<'a, [u8]>>, 32>,
    ) -> Result<()> {
        let width = self.width;
        row.clear();
        for cell in syntax.cells(line) {
            let cell = cell?;
            if row.len() >= width && !cell.text.is_empty() {
                return Err(Error::Data(format!("the line has more than {width} fields")));
            }
            match row.len() {
                column if column >= width => {}
                _ if self.is_null(cell.text) => row.push(None),
                column if self.json_columns.contains(&column) => row.push(Some(cell.text.into())),
                _ => row.push(Some(syntax.content(cell))),
            }
        }
        if row.len() < width {
            return Err(Error::Data(format!("the line has only {} of {width} fields", row.len())));
        }
        Ok(())
    }

    fn decode(
        &self,
        line: &[u8],
        whole: &mut Vec<u8>,
        take: impl FnOnce(&[Value]) -> Result<()>,
    ) -> Result<LineOutcome> {
        // Fast path: check the width by counting delimiters, and split only the columns needed.
        let syntax = &self.shape.syntax;
        let plain =
            syntax.plain_separator(line).filter(|&it| fast::count(line, it) + 1 == self.width);
        let as_written = match &self.purpose {
            Purpose::Line(_, order) => plain.filter(|&it| {
                order.is_sorted() && self.folder_cells.is_empty() && self.is_as_written(line, it)
            }),
            _ => None,
        };
        let (mut contents, mut row) = (SmallVec::new(), Row::new());
        if let Some(separator) = plain {
            let is_rewritten = as_written.is_none() && matches!(self.purpose, Purpose::Line(..));
            let mut rest = line;
            for _ in 0..if is_rewritten { self.width } else { self.needed } {
                let cell = syntax.take_plain(separator, &mut rest);
                row.push((!self.is_null(cell)).then_some(cell));
            }
        } else if !self.find_used(line, &mut row) {
            if let Err(fault) = self.split(syntax, line, &mut contents) {
                let is_bare = self.shape.is_whole_without_quotes(line)
                    && syntax.cells(line).any(|cell| cell.is_err());
                if is_bare {
                    self.split(&syntax.without_quotes(), line, &mut contents)?
                } else {
                    return Err(fault);
                }
            }
            row.extend(contents.iter().map(|content| content.as_deref()));
        }
        if !self.folder_cells.is_empty() {
            row.resize(self.width, None);
            row.extend(
                self.folder_cells
                    .iter()
                    .map(|cell| Some(cell.as_bytes()).filter(|it| !it.is_empty())),
            );
        }

        if let Purpose::Survey(surveying, notation, pairs) = &self.purpose {
            let mut survey = surveying.lock();
            for &(column, place) in pairs {
                if let Some(text) = row[column].filter(|text| self.is_verbatim || !text.is_empty())
                {
                    survey.columns[place].add(text, notation);
                }
            }
            return Ok(LineOutcome::Taken(Ok(())));
        }
        if let Some(filter) = &self.filter
            && !filter.matches(&row)?
        {
            return Ok(LineOutcome::Filtered);
        }
        // A `Cell` may own memory, so it is slower to move than a `Value`. Common values bypass it.
        let mut others: SmallVec<(usize, Cell), 8> = SmallVec::new();
        let mut values = Values::new();
        for (parser, column) in &self.fields {
            let cell = column.and_then(|column| row[column]);
            let common = parser.parse_common(cell);
            if let (None, Some(text)) = (common, cell) {
                let other =
                    parser.parse_other(text).map_err(|error| parser.field.name_in(error))?;
                others.push((values.len(), other));
            }
            values.push(common.unwrap_or(Value::Null));
        }
        match (&self.purpose, as_written) {
            (&Purpose::Line(at, _), Some(b'\t')) => values[at] = Value::Str(line),
            (&Purpose::Line(at, _), Some(separator)) => {
                whole.clear();
                whole.extend(line.iter().map(|&byte| if byte == separator { b'\t' } else { byte }));
                values[at] = Value::Str(whole);
            }
            (Purpose::Line(at, order), None) => {
                whole.clear();
                write_row(
                    order.iter().map(|&it| (Kind::Text, row[it].map_or(Value::Null, Value::Str))),
                    whole,
                );
                values[*at] = Value::Str(whole);
            }
            (Purpose::Document(at, document), _) => values[*at] = document.write(&row, whole)?,
            _ => {}
        }
        for (at, cell) in &others {
            values[*at] = cell.value();
        }
        for ((parser, _), value) in self.fields.iter().zip(&mut values) {
            *value = parser.field.accept(*value)?;
        }
        Ok(LineOutcome::Taken(take(&values)))
    }
}

impl Parser for TableParser {
    fn shape(&self) -> Option<&RowShape> {
        Some(&self.shape)
    }

    #[inline]
    fn parse(&mut self, line: &Line, take: impl FnOnce(&[Value]) -> Result<()>) -> LineOutcome {
        if (!self.is_job_output && self.shape.syntax.is_blank(line.text))
            || self.header.as_deref() == Some(line.text.strip_prefix(BOM).unwrap_or(line.text))
        {
            return LineOutcome::Header;
        }
        if let Some((_, fault)) = self.refused.as_ref().filter(|(offset, _)| *offset == line.offset)
        {
            return LineOutcome::Bad(fault.clone());
        }
        if line.is_near_end
            && self.may_end_in_totals
            && let Err(totals) = totals::check(line.text, &self.shape.syntax)
        {
            return LineOutcome::Bad(totals);
        }
        let mut whole = std::mem::take(&mut self.line);
        let outcome = self.decode(line.text, &mut whole, take).unwrap_or_else(LineOutcome::Bad);
        self.line = whole;
        outcome
    }
}
