//! Reads a job's CSV back as documents, with the types that its receipt records.

use bson::{RawBsonRef as Bson, RawDocument};

use super::needs_apostrophe;
use crate::base::MAX_JSON_BYTES;
use crate::columnar::OVERFLOW;
use crate::document::build::{append, append_value};
use crate::document::{self, decode, json, tag};
use crate::formats::delimited::cells::parse_declared;
use crate::formats::delimited::records::RowShape;
use crate::formats::delimited::syntax::{Cells, Syntax};
use crate::formats::text::lines::Line;
use crate::formats::text::reader::{LineOutcome, Parser};
use crate::io::TextLayout;
use crate::types::{Field, Kind, Schema, Type, Value};
use crate::{Error, Result};

#[derive(Clone)]
pub struct CsvParser {
    shape: RowShape,
    columns: Schema,
    escapes_formulas: bool,
    schema: Schema,
}

fn width(fields: &[Field]) -> usize {
    fields
        .iter()
        .map(|it| if let Type::Struct(inner) = &it.data_type { width(inner) } else { 1 })
        .sum()
}

impl CsvParser {
    pub fn new(layout: &TextLayout, escapes_formulas: bool, schema: &Schema) -> Self {
        let shape = RowShape {
            syntax: Syntax {
                separator: b",".into(),
                quote: Some(b'"'),
                escape: None,
                trims: false,
            },
            width: Some(width(layout.columns.fields())),
            may_have_bare_quotes: false,
            longest_quote: MAX_JSON_BYTES,
        };
        Self { shape, columns: layout.columns.clone(), escapes_formulas, schema: schema.clone() }
    }

    fn write_cell(&self, field: &Field, text: &[u8], out: &mut Vec<u8>) -> Result<()> {
        match (&field.data_type, text) {
            (Type::Plain(Kind::String | Kind::Text), _) => {
                let own = text
                    .strip_prefix(b"'")
                    .filter(|it| self.escapes_formulas && needs_apostrophe(it));
                append(&field.name, Kind::Text, Value::Str(own.unwrap_or(text)), out)
            }
            (Type::Plain(Kind::Any | Kind::Bson | Kind::Number), _)
            | (Type::Plain(_), [b'{', ..]) => {
                let held = json::parse::held(&String::from_utf8_lossy(text))?;
                let value = RawDocument::from_bytes(&held)?.get("")?.unwrap_or(Bson::Null);
                append_value(field.name.as_bytes(), value, out);
                Ok(())
            }
            _ => append(
                &field.name,
                field.kind,
                field.accept(parse_declared(field, text)?.value())?,
                out,
            ),
        }
    }

    /// Appends the document of these fields, and returns whether any has a value.
    fn write_fields(&self, fields: &[Field], cells: &mut Cells, out: &mut Vec<u8>) -> Result<bool> {
        let (start, mut has_value) = (document::open(out), false);
        for field in fields {
            let (before, name) = (out.len(), field.name.as_bytes());
            let is_null = if let Type::Struct(inner) = &field.data_type {
                document::start_element(tag::DOCUMENT, name, out);
                !self.write_fields(inner, cells, out)?
            } else {
                let cell = cells
                    .next()
                    .ok_or_else(|| Error::Data("the line has too few fields".into()))??;
                let is_null = cell.text.is_empty() && !cell.is_quoted;
                if !is_null {
                    self.write_cell(field, &self.shape.syntax.content(cell), out)
                        .map_err(|why| field.name_in(why))?;
                }
                is_null
            };
            if is_null {
                out.truncate(before);
                append_value(name, Bson::Null, out);
            }
            has_value |= !is_null;
        }
        document::close(start, out);
        Ok(has_value)
    }

    fn document(&self, line: &[u8]) -> Result<Vec<u8>> {
        let (mut cells, mut out) =
            (self.shape.syntax.cells(line), Vec::with_capacity(2 * line.len()));
        let (own, overflow) = match self.columns.fields() {
            [own @ .., last] if last.name == OVERFLOW && last.kind == Kind::Bson => {
                (own, Some(last))
            }
            all => (all, None),
        };
        self.write_fields(own, &mut cells, &mut out)?;
        if let Some(cell) =
            overflow.and_then(|_| cells.next()).transpose()?.filter(|it| !it.text.is_empty())
        {
            let (columns, mut rest) = (std::mem::take(&mut out), Vec::new());
            json::append_bson(&self.shape.syntax.content(cell), &mut rest)?;
            document::restore(
                RawDocument::from_bytes(&columns)?,
                RawDocument::from_bytes(&rest)?,
                &mut out,
            )?;
        }
        cells.next().map_or(Ok(out), |_| Err(Error::Data("the line has too many fields".into())))
    }
}

impl Parser for CsvParser {
    fn shape(&self) -> Option<&RowShape> {
        Some(&self.shape)
    }

    fn parse(&mut self, line: &Line, take: impl FnOnce(&[Value]) -> Result<()>) -> LineOutcome {
        let decoded = self
            .document(line.text)
            .and_then(|bytes| decode::decode(&self.schema, RawDocument::from_bytes(&bytes)?, take));
        decoded.map_or_else(LineOutcome::Bad, LineOutcome::Taken)
    }
}
