//! What the `ferrodoop` command needs in order to look at a job's output.

mod csv;
mod ddl;
pub(crate) mod parquet;
pub(crate) mod verify_order;

pub use csv::CsvTable;
pub use ddl::{SqlDialect, Table};
pub use verify_order::OrderCheck;

use std::sync::Arc;

use bson::{RawBsonRef, RawDocument};

use crate::base::{MAX_JSON_BYTES, OnBadRecord, Report, unescape};
use crate::columnar::Inference;
use crate::document;
use crate::document::elements::Elements;
use crate::document::json::{self, Form};
use crate::formats::json::reader::json_in;
use crate::formats::{Dialect, FileSource};
use crate::io::{Chunk, Files, Mark, ReadBuffer, Source};
use crate::plan::{Job, JobPlan, Pipeline, Receipt, Settings, Splits};
use crate::row::write_row;
use crate::types::convert::convert;
use crate::types::{Field, Kind, Schema, Value};
use crate::{Error, Result};

/// One row of a job's output.
#[derive(Clone, Copy)]
pub enum OutputRow<'a> {
    /// Cells between tabs, or a document as JSON. It has no line end.
    Line(&'a [u8]),
    Document(&'a RawDocument),
}

/// Visits the records of a file that has no lines. As `lines`, they are what a job would write as text.
pub fn records<E: From<Error>>(
    files: Arc<dyn Files>,
    chunk: Chunk,
    lines: bool,
    mut visit: impl FnMut(OutputRow) -> Result<(), E>,
) -> Result<(), E> {
    let schema = Schema::whole(if lines { Kind::Line } else { Kind::Bson });
    let mut source = FileSource::new(
        files,
        vec![chunk],
        Settings::default().text_options(&schema, Dialect::Table),
    );
    let mut failure = None;
    let mut sink = |_: Mark, values: &[Value]| {
        let visited = match values {
            [Value::Bson(RawBsonRef::Document(document))] => visit(OutputRow::Document(document)),
            _ => visit(OutputRow::Line(values[0].to_bytes().unwrap_or_default())),
        };
        visited.map_err(|error| {
            failure = Some(error);
            Error::Io("the reader was stopped".into())
        })
    };
    let (mut report, mut more) = (Report::default(), Ok(true));
    while more == Ok(true) {
        more = source.read(&mut sink, &mut report);
    }
    failure.map_or_else(|| Ok(more.map(drop)?), Err)
}

/// Visits the rows of a file of JSON Lines, and returns whether its last line has an end. As `lines`,
/// they are not parsed.
pub fn json_lines<E: From<Error>>(
    mut content: ReadBuffer,
    lines: bool,
    mut visit: impl FnMut(OutputRow) -> Result<(), E>,
) -> Result<bool, E> {
    let (mut bson, mut number, mut ended) = (Vec::new(), 0_u64, true);
    content.longest = MAX_JSON_BYTES;
    while !content.is_done() {
        let Some(line) = content.buffered() else {
            content.refill()?;
            continue;
        };
        (number, ended) = (number + 1, line.ended);
        match json_in(&line).trim_ascii() {
            [] => {}
            text if lines => visit(OutputRow::Line(text))?,
            text => {
                bson.clear();
                json::append_bson(text, &mut bson)
                    .map_err(|why| why.at(format_args!("line {number}")))?;
                visit(OutputRow::Document(RawDocument::from_bytes(&bson).map_err(Error::from)?))?;
            }
        }
    }
    Ok(ended)
}

/// The document that a line of JSON has.
fn parsed(line: &[u8]) -> Option<Vec<u8>> {
    let mut bson = Vec::new();
    (line.starts_with(b"{") && json::append_bson(line, &mut bson).is_ok()).then_some(bson)
}

/// The columns of a job's text, where its receipt tells them.
#[derive(Default)]
pub struct OutputColumns(Vec<Field>);

impl OutputColumns {
    pub fn of(receipt: &Receipt) -> Result<Self> {
        receipt.columns().map(Self)
    }

    fn name(&self, place: usize) -> String {
        self.0.get(place).map_or_else(|| format!("column{}", place + 1), |field| field.name.clone())
    }

    /// Visits each cell's name, and its text as a job would write it.
    pub fn cells(&self, row: OutputRow, mut visit: impl FnMut(&str, &[u8])) -> Result<()> {
        match row {
            OutputRow::Line(line) => match parsed(line) {
                Some(bson) => {
                    self.cells(OutputRow::Document(RawDocument::from_bytes(&bson)?), visit)?
                }
                None => {
                    let cells = line.split(|&byte| byte == b'\t').enumerate();
                    cells.for_each(|(place, cell)| visit(&self.name(place), cell));
                }
            },
            OutputRow::Document(document) => {
                let mut text = Vec::new();
                for element in Elements::of(document) {
                    let element = element?;
                    text.clear();
                    element.with_value(|value| {
                        let cell = convert(Kind::Any, false, value)?;
                        write_row([(Kind::Any, cell.value())].into_iter(), &mut text);
                        Ok(())
                    })?;
                    visit(&String::from_utf8_lossy(element.name), &text);
                }
            }
        }
        Ok(())
    }

    /// Appends the row as an object of relaxed Extended JSON.
    pub fn write_json(&self, row: OutputRow, out: &mut Vec<u8>) -> Result<()> {
        let line = match row {
            OutputRow::Document(document) => {
                return json::write(RawBsonRef::Document(document), Form::Relaxed, out);
            }
            OutputRow::Line(line) if let Some(bson) = parsed(line) => {
                return self.write_json(OutputRow::Document(RawDocument::from_bytes(&bson)?), out);
            }
            OutputRow::Line(line) => line,
        };
        let string = |text: &str| serde_json::Value::from(text).to_string();
        for (place, cell) in line.split(|&byte| byte == b'\t').enumerate() {
            out.push(if place == 0 { b'{' } else { b',' });
            out.extend(string(&self.name(place)).bytes().chain(*b":"));
            let kind = self.0.get(place).map_or(Kind::Any, |field| field.kind);
            let is_text = matches!(kind, Kind::String | Kind::Text | Kind::Bytes | Kind::ObjectId);
            let is_json = cell == cell.trim_ascii()
                && !cell.starts_with(b"\"")
                && cell != b"null"
                && serde_json::from_slice::<serde::de::IgnoredAny>(cell).is_ok();
            match cell {
                b"\\N" => out.extend(b"null"),
                _ if is_json && !is_text => out.extend(cell),
                _ => out.extend(string(&String::from_utf8_lossy(&unescape(cell))).bytes()),
            }
        }
        out.push(b'}');
        Ok(())
    }
}

/// What a sample of documents has in it.
pub struct Sample(Inference);

impl Sample {
    /// Of the documents that `export` would write for these splits.
    pub fn of(all: Splits, settings: &Settings) -> Result<Self> {
        let mut plan = JobPlan::new(Job::Export, !all.ranges.is_empty(), settings)?;
        let pipeline = Pipeline::new(&plan.stages[0]);
        let sources = plan.stages.remove(0).sample(all, &settings.endpoints)?;
        let mut seen = Inference::default();
        let mut add = |_: Mark, values: &[Value]| {
            let whole = pipeline.projected_document(values)?;
            document::check(&whole).and_then(|()| seen.add(&whole))
        };
        let mut report = Report::new(OnBadRecord::Skip);
        for mut source in sources {
            while source.read(&mut add, &mut report)? {}
        }
        if let [place, reason, _] =
            String::from_utf8_lossy(&report.rejected).splitn(3, '\t').collect::<Vec<_>>()[..]
        {
            log::warn!(
                "{} bad records are left out, such as {place}: {reason}",
                report.counts.rejected
            );
        }
        Ok(Self(seen))
    }

    pub fn size(&self) -> u64 {
        self.0.count()
    }

    /// As `export --format parquet --schema` takes it.
    pub fn parquet_schema(&self) -> String {
        self.0.schema().to_string()
    }

    /// As the other commands and records take it.
    pub fn record_schema(&self) -> String {
        self.0.record_fields().join(", ")
    }
}
