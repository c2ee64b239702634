//! Reads the lines of a chunk with the parser that the head of its file calls for.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use serde::{Deserialize, Serialize};

use super::lines::{Line, Lines, Sample, is_blank};
use crate::base::limits::MAX_JSON_BYTES;
use crate::base::{Miss, Report};
use crate::formats::csv::reader::CsvParser;
use crate::formats::delimited::options::TableOptions;
use crate::formats::delimited::reader::TableParser;
use crate::formats::delimited::records::{LONGEST_QUOTE, RowShape};
use crate::formats::json::reader::JsonParser;
use crate::formats::traffic::layout::TrafficColumns;
use crate::formats::traffic::reader::Logs;
use crate::io::folders::FolderTypes;
use crate::io::{Chunk, ChunkReader, Mark, Selection, Sink, TextLayout};
use crate::types::{Field, Kind, ROOT, Schema, Type, Value};
use crate::{Error, Result};

/// How far before a sampled range its reader starts, to find the first row.
const SAMPLE_MARGIN: usize = 8 << 10;

/// What a job says about its text.
#[derive(Clone, Serialize, Deserialize)]
pub struct TextOptions {
    /// The fields that the job wants.
    pub schema: Schema,
    pub dialect: Dialect,
    pub columns: Option<TrafficColumns>,
    /// The fields of a table with no header.
    pub positions: Option<Schema>,
    /// The names of a whole row's fields, in the order for the output.
    pub order: Option<Vec<String>>,
    pub table: TableOptions,
    pub selection: Selection,
    pub folders: FolderTypes,
    /// The folder columns that the job derives anew, so that whole records leave the old ones out.
    pub derived_anew: Vec<String>,
    /// Parquet's times in microseconds or nanoseconds are all text, and not only those that no date holds.
    pub times_as_text: bool,
    pub sampling: bool,
}

impl TextOptions {
    /// The fields that the job wants of a table, even while a survey reads other files whole.
    pub(crate) fn table_schema(&self) -> &Schema {
        self.table.surveying.as_ref().map_or(&self.schema, |surveying| &surveying.schema)
    }

    /// Whether a table's rows become documents, for which each column needs a type.
    pub(crate) fn makes_documents(&self) -> bool {
        self.selection.reshapes()
            || self.schema.field(ROOT).is_some_and(|root| root.kind == Kind::Bson)
    }

    /// A survey looks for fields in every document, whether or not the filter matches it.
    pub(crate) fn selection_of_documents(&self) -> Selection {
        match self.table.surveying {
            Some(_) => self.selection.without_filter(),
            None => self.selection.clone(),
        }
    }

    /// Whether the job asks for this top-level field by its name.
    pub(crate) fn names(&self, field: &str) -> bool {
        self.table_schema().field(field).is_some()
            || self.selection.filter.iter().any(|filter| filter.paths().any(|path| path == field))
    }

    /// The columns of a table that the filter tests.
    pub(crate) fn tested_columns(&self) -> impl Iterator<Item = Field> {
        let field = |path| {
            let declared = self.declared(path).map(|field| field.data_type.clone());
            Field::typed(path, declared.unwrap_or(Type::Plain(Kind::Any)))
        };
        self.selection.filter.iter().flat_map(|filter| filter.paths()).map(field)
    }

    /// The columns that the user has listed.
    pub(crate) fn given_columns(&self) -> Option<&Schema> {
        self.positions.as_ref().filter(|given| !given.has_root())
    }

    /// The field that declares the type of a table's column.
    pub(crate) fn declared(&self, column: &str) -> Option<&Field> {
        self.given_columns().unwrap_or(&self.table.types).field_in_any_case(column)
    }
}

/// What a line turned out to be.
pub enum LineOutcome {
    /// A record, and what came of taking it.
    Taken(Result<()>),
    Bad(Error),
    Header,
    /// A record that the filter does not match.
    Filtered,
}

/// Turns the lines of one file into records.
pub trait Parser: Send + 'static {
    /// The shape of a table's rows, which may go on over a line's end.
    fn shape(&self) -> Option<&RowShape> {
        None
    }

    fn parse(&mut self, line: &Line, take: impl FnOnce(&[Value]) -> Result<()>) -> LineOutcome;
}

/// How a file's lines are read, or why each is bad, and the offset at which its titles end.
#[derive(Clone)]
pub struct Head<P> {
    pub parser: Result<P>,
    pub first_record: u64,
}

/// What the head of a file says about it.
#[derive(Clone)]
pub enum Sniffed {
    Logs(Head<Logs>),
    Table(Box<Head<TableParser>>),
    Json(Head<JsonParser>),
    Csv(Head<CsvParser>),
    /// The file's later chunks have no records.
    Unsplittable,
}

/// Opens an uncompressed file at an offset.
pub type Reopen = Box<dyn Fn(u64) -> Result<Lines> + Send>;

/// A chunk's text, and the last offset at which it owns a line.
pub struct ChunkText {
    pub lines: Lines,
    pub last_owned: Arc<AtomicU64>,
    /// Present if the chunk is a range of an uncompressed file.
    pub reopen: Option<Reopen>,
}

/// As in Hadoop, a chunk owns the lines that start after its first byte and no later than its end,
/// and the first chunk of a file also owns the first line.
struct Reader<P> {
    text: ChunkText,
    head: Head<P>,
    shape: Option<RowShape>,
    path: String,
    /// Where in the file the offsets count from, if that is not its start.
    counted_from: Option<u64>,
    sampling: bool,
    /// Up to this offset, a line may be the rest of a quoted field from the chunk before.
    doubtful_until: u64,
}

impl Sniffed {
    /// Reads the head of a file, and leaves `lines` at its start.
    pub fn text(lines: &mut Lines, options: &TextOptions) -> Result<Self> {
        Ok(match options.dialect {
            Dialect::Logs => Self::Logs(Logs::sniff(&Sample::of(lines)?, options)),
            Dialect::Table => Self::Table(TableParser::sniff(lines.head()?, options).into()),
        })
    }

    pub fn job_output(layout: &TextLayout, options: &TextOptions) -> Self {
        match layout.csv_escapes {
            // The header is the row that starts at offset 0.
            Some(escapes) => Self::Csv(Head {
                parser: Ok(CsvParser::new(layout, escapes, &options.schema)),
                first_record: 1,
            }),
            None => Self::Table(TableParser::of_job_output(layout, options).into()),
        }
    }

    /// For a file with a document on each line.
    pub fn json(schema: &Schema) -> Self {
        Self::Json(Head { parser: Ok(JsonParser::new(schema)), first_record: 0 })
    }

    pub fn reader(
        self,
        mut text: ChunkText,
        chunk: &Chunk,
        sampling: bool,
    ) -> Result<Option<Box<dyn ChunkReader>>> {
        Ok(Some(match self {
            Self::Logs(head) => Reader::start(head, text, chunk, sampling)?,
            Self::Table(head) => Reader::start(*head, text, chunk, sampling)?,
            Self::Json(head) => {
                text.lines.longest = MAX_JSON_BYTES;
                Reader::start(head, text, chunk, sampling)?
            }
            Self::Csv(head) => {
                text.lines.longest = MAX_JSON_BYTES;
                Reader::start(head, text, chunk, sampling)?
            }
            Self::Unsplittable => return Ok(None),
        }))
    }
}

fn skip_partial_line(lines: &mut Lines) -> Result<()> {
    while lines.buffered().is_none() && !lines.is_done() {
        lines.refill()?;
    }
    Ok(())
}

/// Opens a table at the first row that starts after `offset`, by reading from `margin` bytes before it.
fn rows_after(offset: u64, margin: usize, shape: &RowShape, reopen: &Reopen) -> Result<Lines> {
    let start = offset.saturating_sub(margin as u64);
    let mut lines = reopen(start)?;
    if start > 0 {
        skip_partial_line(&mut lines)?;
    }
    shape.skip_past(&mut lines, offset).map(|()| lines)
}

impl<P: Parser> Reader<P> {
    fn start(
        mut head: Head<P>,
        mut text: ChunkText,
        chunk: &Chunk,
        sampling: bool,
    ) -> Result<Box<dyn ChunkReader>> {
        let counted_from = Some(chunk.start).filter(|&start| start > 0 && text.reopen.is_none());
        if counted_from.is_some() && head.first_record != u64::MAX {
            head.first_record = 0;
        }
        let shape = head.parser.as_ref().ok().and_then(Parser::shape).cloned();
        let mut doubtful_until = 0;
        match (shape.as_ref().filter(|shape| shape.syntax.quote.is_some()), &text.reopen) {
            _ if chunk.start == 0 => {}
            (Some(shape), Some(reopen)) => {
                let margin = if sampling { SAMPLE_MARGIN } else { LONGEST_QUOTE };
                text.lines = rows_after(chunk.start, margin, shape, reopen)?;
            }
            (quoted, _) => {
                skip_partial_line(&mut text.lines)?;
                doubtful_until = quoted.map_or(0, |_| text.lines.offset() + LONGEST_QUOTE as u64);
            }
        }
        let path = chunk.path.clone();
        Ok(Box::new(Self { text, head, shape, path, counted_from, sampling, doubtful_until }))
    }

    /// Fails unless the next chunk starts with the row that this one has stopped at.
    fn check_boundary(&self, last_owned: u64) -> Result<()> {
        let (Some(shape), Some(reopen)) = (&self.shape, &self.text.reopen) else { return Ok(()) };
        let stop = self.text.lines.offset();
        if self.sampling
            || shape.syntax.quote.is_none()
            || stop <= last_owned
            || rows_after(last_owned, LONGEST_QUOTE, shape, reopen)?.offset() == stop
        {
            return Ok(());
        }
        Err(Miss::Boundary
            .error(format_args!("quoted line ends hide where the row at offset {stop} starts")))
    }
}

impl<P: Parser> ChunkReader for Reader<P> {
    fn read(&mut self, sink: &mut dyn Sink, report: &mut Report) -> Result<bool> {
        let ChunkText { lines, last_owned, reopen } = &mut self.text;
        let last_owned = last_owned.load(Relaxed);
        while lines.offset() <= last_owned
            && let Some((line, last_line)) = match &self.shape {
                Some(shape) => shape.next_row(lines),
                None => lines.buffered().map(|line| (Line { ..line }, line.offset)),
            }
        {
            let place = || match self.counted_from {
                Some(start) => format!(
                    "{}, offset {} of the blocks after byte {start}",
                    self.path, line.offset
                ),
                None => format!("{}, offset {}", self.path, line.offset),
            };
            if last_line > last_owned && reopen.is_none() && !self.sampling {
                let why = "a quoted field with a line's end in it crosses two splits";
                return Err(Miss::Boundary.error(why).at(place()));
            }
            let mark = match self.shape {
                Some(_) => Mark::of_row(line.offset, &self.path, line.text),
                None => Mark::in_file(line.offset, &self.path),
            };
            let outcome = match &mut self.head.parser {
                _ if line.offset < self.head.first_record => LineOutcome::Header,
                Ok(parser) => parser.parse(
                    &line,
                    #[inline(always)]
                    |values| sink.push(mark, values),
                ),
                Err(unknown) => LineOutcome::Bad(unknown.clone()),
            };
            match outcome {
                LineOutcome::Taken(Ok(())) => report.counts.read += 1,
                LineOutcome::Taken(Err(error)) => return Err(error),
                LineOutcome::Bad(Error::Data(why)) if line.offset < self.doubtful_until => {
                    let why = format!(
                        "{why}; it may be the rest of a quoted field{}",
                        Miss::Boundary.advice()
                    );
                    report.reject(place(), Error::Data(why), line.text)?;
                }
                LineOutcome::Bad(reason) if self.shape.is_some() || !is_blank(line.text) => {
                    report.reject(place(), reason, line.text)?
                }
                LineOutcome::Filtered => report.counts.filter_out(1),
                LineOutcome::Bad(_) | LineOutcome::Header => report.counts.passed_over += 1,
            }
        }
        let more = !lines.is_done() && lines.offset() <= last_owned;
        if more { lines.refill() } else { self.check_boundary(last_owned) }.map(|()| more)
    }
}

/// How a job reads text.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Dialect {
    /// As traffic logs.
    Logs,
    /// As rows whose fields a header or a schema names.
    Table,
}
