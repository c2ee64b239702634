//! Rows as CSV, below a header.

use std::sync::Arc;

use arrow_array::{ArrayRef, RecordBatch, StructArray};
use bson::{RawBsonRef as Bson, RawDocument};

use super::needs_apostrophe;
use crate::Result;
use crate::base::{Report, fast};
use crate::columnar::layout::Encoded;
use crate::columnar::{Column, Layout};
use crate::formats::columns::BatchEncoder;
use crate::io::PartFile;
use crate::row::write_row;
use crate::types::convert::scalar_text;
use crate::types::{Field, Kind, Schema, Value};

/// Appends the cell, in quotes if it needs them.
#[inline]
fn write_text(text: &[u8], has_apostrophe: bool, out: &mut Vec<u8>) {
    let special = |it| fast::equal(it, b',') | fast::equal(it, b'"') | fast::at_most(it, b'\r');
    let is_padded = text.trim_ascii().len() < text.len();
    if !(text.is_empty() || has_apostrophe || is_padded || fast::any(text, special)) {
        return fast::append(out, text);
    }
    out.extend_from_slice(if has_apostrophe { b"\"'" } else { b"\"" });
    for piece in text.split_inclusive(|&byte| byte == b'"') {
        out.extend_from_slice(piece);
        out.extend(piece.last().filter(|&&last| last == b'"'));
    }
    out.push(b'"');
}

#[inline]
pub fn write_cell(value: Bson, escapes_formulas: bool, out: &mut Vec<u8>) {
    let start = out.len();
    let value = match value {
        Bson::Null => return,
        Bson::String(text) => {
            return write_text(
                text.as_bytes(),
                escapes_formulas && needs_apostrophe(text.as_bytes()),
                out,
            );
        }
        Bson::Binary(_) if let Some(uuid) = scalar_text(value) => return out.extend(uuid.bytes()),
        Bson::Int32(number) => Value::Int(number.into()),
        Bson::Int64(number) => Value::Int(number),
        other => Value::Bson(other),
    };
    write_row([(Kind::Any, value)].into_iter(), out);
    if matches!(out.get(start), None | Some(b'{' | b'[')) {
        let text = out.split_off(start);
        write_text(&text, false, out);
    }
}

/// Ends a row, each of whose cells has a comma after it.
pub fn end_row(out: &mut Vec<u8>) {
    out.pop();
    out.extend_from_slice(b"\r\n");
}

pub struct CsvEncoder {
    file: PartFile,
    layout: Layout,
    escapes_formulas: bool,
}

/// Lists the columns that are no structs by their paths. A column of JSON keeps its text.
fn flatten(layout: &mut Layout, above: &str, paths: &mut Vec<String>) {
    for column in &mut layout.inner {
        let path = format!("{above}{}", column.name);
        if matches!(column.data_type, arrow_schema::DataType::Struct(_)) {
            flatten(column, &(path + "."), paths);
            continue;
        } else if column.encoded == Encoded::Json {
            column.encoded = Encoded::Plain;
        }
        paths.push(path);
    }
}

fn leaves<'a>(column: &'a Column, all: &mut Vec<&'a Column>) {
    for field in column.fields() {
        if field.is_struct() { leaves(field, all) } else { all.push(field) }
    }
}

impl CsvEncoder {
    pub fn new(
        mut file: PartFile,
        arrow: &arrow_schema::Schema,
        columns: &Schema,
        escapes_formulas: bool,
    ) -> Result<Self> {
        let (mut layout, mut paths) =
            (Layout::new(arrow.fields(), columns.fields(), &[])?, Vec::new());
        flatten(&mut layout, "", &mut paths);
        for path in &paths {
            write_cell(Bson::String(path), escapes_formulas, &mut file.buffer);
            file.buffer.push(b',');
        }
        end_row(&mut file.buffer);
        Ok(Self { file, layout, escapes_formulas })
    }
}

impl BatchEncoder for CsvEncoder {
    fn write(&mut self, batch: RecordBatch) -> Result<()> {
        let (count, out, mut columns) = (batch.num_rows(), &mut self.file.buffer, Vec::new());
        let rows = Column::new(&self.layout, &(Arc::new(StructArray::from(batch)) as ArrayRef));
        leaves(&rows, &mut columns);
        for row in 0..count {
            for column in &columns {
                column.with_value(row, |value| write_cell(value, self.escapes_formulas, out))?;
                out.push(b',');
            }
            end_row(out);
        }
        self.file.send(false, &mut Report::default())
    }

    fn finish(&mut self, _: Vec<Field>, _: &RawDocument, report: &mut Report) -> Result<()> {
        self.file.send(true, report)
    }
}
