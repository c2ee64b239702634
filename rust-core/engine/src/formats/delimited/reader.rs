//! Parses rows of delimited text (CSV, TSV). A header line or a schema names the columns.

use std::borrow::Cow;
use std::sync::Arc;

use smallvec::SmallVec;

use super::cells::{CellParser, CellRules, ColumnType, Reading};
use super::column_stats::Notation;
use super::header::{ColumnIndex, HeadRow};
use super::options::Consumer;
use super::records::RowShape;
use super::survey::Surveying;
use super::syntax::Syntax;
use super::whole_row::RowDocument;
use crate::base::error::quoted;
use crate::base::{Miss, fast};
use crate::formats::text::lines::{BOM, Line};
use crate::formats::text::reader::{LineOutcome, Parser, TextOptions};
use crate::io::TextLayout;
use crate::row::write_row;
use crate::types::{Cell, DecimalMark, Field, Kind, ROOT, Type, Value, Values};
use crate::{Error, Result};

/// A row's cells. Those that mean null are `None`.
pub type Row<'a> = SmallVec<Option<&'a [u8]>, 32>;

const TOTALS: [&str; 5] = ["total", "totals", "grand total", "subtotal", "sum"];

fn is_total(label: &[u8]) -> bool {
    let label = label.strip_suffix(b":").unwrap_or(label);
    TOTALS.iter().any(|total| label.eq_ignore_ascii_case(total.as_bytes()))
}

/// What the start of a file, or its receipt, says about it.
pub struct FileLayout<'a> {
    pub shape: RowShape,
    pub names: Vec<String>,
    /// The header line. It is skipped wherever it occurs, since concatenated files repeat it.
    pub header: Option<Vec<u8>>,
    /// The offset and error of a first line that is neither a valid record nor clearly a header.
    pub refused: Option<(u64, Error)>,
    /// A last row that is labelled as a total would be the only such row.
    pub may_end_in_totals: bool,
    pub written: Option<&'a TextLayout>,
}

impl FileLayout<'_> {
    pub fn new(shape: RowShape, names: Vec<String>) -> Self {
        Self { shape, names, header: None, refused: None, may_end_in_totals: false, written: None }
    }

    /// Statistics have `Total` as one category among others, throughout their rows.
    pub fn noting_totals(self, rows: &[HeadRow]) -> Self {
        let labelled =
            rows.iter().rev().skip(1).filter_map(|row| row.cells.iter().find(|it| !it.is_empty()));
        Self {
            may_end_in_totals: !labelled.into_iter().any(|label| is_total(label.as_bytes())),
            ..self
        }
    }

    /// The type that the file's receipt has for a column.
    fn recorded(&self, column: usize) -> Option<Type> {
        let recorded = &self.written?.columns.fields()[column].data_type;
        Some(match recorded {
            Type::Plain(Kind::String) => Type::Plain(Kind::Text),
            _ => recorded.clone(),
        })
        .filter(|recorded| !recorded.is_dynamic())
    }
}

/// Makes the parser of a column as a field.
pub struct Columns<'a> {
    pub layout: &'a FileLayout<'a>,
    pub index: ColumnIndex<'a>,
    pub options: &'a TextOptions,
    notation: Notation,
}

impl Columns<'_> {
    pub fn inferred(&self, column: usize) -> Option<&ColumnType> {
        self.options.table.inferred.as_ref()?.columns.get(&self.layout.names[column].to_lowercase())
    }

    pub fn parser(&self, field: &Field, column: usize) -> CellParser {
        let (table, written) = (&self.options.table, self.layout.written);
        let is_text = self.layout.recorded(column) == Some(Type::Plain(Kind::Text));
        let rules = CellRules {
            notation: self.notation.clone(),
            keeps_empty: written.is_some_and(|written| is_text || !written.is_as_typed),
            days_as_text: matches!(table.consumer, Consumer::Text | Consumer::Collection),
            is_provisional: table.inferred.as_ref().is_some_and(|types| !types.is_exact),
        };
        let reading = if rules.is_provisional { Reading::Empty } else { Reading::Text };
        let unknown = ColumnType { reading, ..ColumnType::default() };
        CellParser::new(field, self.inferred(column).unwrap_or(&unknown), &rules)
    }

    /// The column of a field, or `None` if the file lacks one that may be absent.
    pub fn place(&self, field: &Field, may_be_absent: bool) -> Result<Option<usize>> {
        if may_be_absent {
            self.index.find(&field.name)
        } else {
            self.index.of(&field.name).map(Some)
        }
    }
}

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
    /// How many leading columns are read.
    needed: usize,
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
            let places: Vec<_> = names.iter().map(|name| survey.place(name)).collect();
            for (column, &place) in places.iter().enumerate() {
                survey.columns[place].record(columns.layout.recorded(column));
            }
            let mut used: Vec<_> = match root {
                Some((_, Kind::Bson)) => (0..names.len()).collect(),
                _ => used.collect(),
            };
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
    pub(super) fn new(layout: FileLayout, options: &TextOptions) -> Result<Self> {
        let (table, written) = (&options.table, layout.written);
        let is_verbatim = written.is_some_and(|written| !written.is_as_typed);
        let notation = Notation {
            decimal_mark: match written {
                Some(_) if is_verbatim => Some(DecimalMark::Point),
                _ => written.and_then(|it| it.decimal_mark).or(table.decimal_mark),
            },
            date_format: written
                .and_then(|it| it.date_format.clone())
                .or(table.date_format.clone()),
            has_semicolons: layout.shape.syntax.separator == b";",
        };
        let columns =
            Columns { layout: &layout, index: ColumnIndex::new(&layout.names), options, notation };
        let field = |field: &Field| {
            let column = match &field.name[..] {
                ROOT => None,
                _ => columns.place(field, table.may_be_absent.contains(&field.name))?,
            };
            Ok((columns.parser(field, column.unwrap_or(0)), column))
        };
        let fields: Vec<_> =
            options.table_schema().fields().iter().map(field).collect::<Result<_>>()?;
        let used = || fields.iter().filter_map(|&(_, column)| column);
        let (purpose, width) = (Purpose::of(&columns, used())?, layout.names.len());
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
            needed,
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
    ) -> Result<Result<()>> {
        // Fast path: check the width by counting delimiters, and split only the columns needed.
        let syntax = &self.shape.syntax;
        let plain =
            syntax.plain_separator(line).filter(|&it| fast::count(line, it) + 1 == self.width);
        let as_written = match &self.purpose {
            Purpose::Line(_, order) => {
                plain.filter(|&it| order.is_sorted() && self.is_as_written(line, it))
            }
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
        } else {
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

        if let Purpose::Survey(surveying, notation, pairs) = &self.purpose {
            let mut survey = surveying.lock();
            for &(column, place) in pairs {
                if let Some(text) = row[column].filter(|text| self.is_verbatim || !text.is_empty())
                {
                    survey.columns[place].add(text, notation);
                }
            }
            return Ok(Ok(()));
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
            (Purpose::Document(at, document), _) => others.push((*at, document.build(&row)?)),
            _ => {}
        }
        for (at, cell) in &others {
            values[*at] = cell.value();
        }
        for ((parser, _), value) in self.fields.iter().zip(&mut values) {
            *value = parser.field.accept(*value)?;
        }
        Ok(take(&values))
    }

    /// Refuses a last row of totals, which would count every other row twice.
    #[cold]
    fn check_last(&self, line: &[u8]) -> Result<()> {
        let mut cells = self
            .shape
            .syntax
            .cells(line)
            .flatten()
            .map(|cell| cell.text)
            .filter(|text| !text.is_empty());
        match cells.next().filter(|label| is_total(label)) {
            Some(label)
                if self.width > 1 && cells.all(|text| text.iter().any(u8::is_ascii_digit)) =>
            {
                Err(Error::Data(format!(
                    "the last row is labelled {}, as a row of totals is; leave it out with --on-bad-record skip, \
                     or keep it with -D ferrodoop.table.keep_totals=true",
                    quoted(label)
                )))
            }
            _ => Ok(()),
        }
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
        if line.is_last
            && self.may_end_in_totals
            && let Err(totals) = self.check_last(line.text)
        {
            return LineOutcome::Bad(totals);
        }
        let mut whole = std::mem::take(&mut self.line);
        let outcome = self
            .decode(line.text, &mut whole, take)
            .map_or_else(LineOutcome::Bad, LineOutcome::Taken);
        self.line = whole;
        outcome
    }
}
