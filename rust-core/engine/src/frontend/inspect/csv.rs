//! Rows of any kind as one CSV table. They are read twice, first for the names of the columns.

use std::collections::{HashMap, HashSet};

use bson::{RawBsonRef as Bson, RawDocument};

use super::{OutputColumns, OutputRow, parsed};
use crate::base::error::wrong;
use crate::base::unescape;
use crate::document::elements::Elements;
use crate::document::{self, tag};
use crate::formats::csv::writer::{end_row, write_cell};
use crate::types::{DecimalMark, Kind, numeral};
use crate::{Error, Result};

/// What a spreadsheet has.
const MOST_COLUMNS: usize = 16_384;

pub struct CsvTable {
    escapes_formulas: bool,
    /// Each column's name, and whether a row has had a value in it.
    names: Vec<(String, bool)>,
    places: HashMap<String, usize>,
    cells: Vec<Vec<u8>>,
}

type Visit<'a> = &'a mut dyn FnMut(&str, Cell) -> Result<()>;

enum Cell<'a> {
    Value(Bson<'a>),
    /// A number in a row of text, which stays as it is written.
    Numeral(&'a [u8]),
}

/// A nested document gives a cell for each of its fields.
fn fields(document: &RawDocument, above: &str, depth: usize, visit: Visit) -> Result<()> {
    for element in Elements::of(document) {
        let element = element?;
        let path = format!("{above}{}", String::from_utf8_lossy(element.name));
        if element.kind == tag::DOCUMENT && !element.inner()?.is_empty() {
            fields(element.inner()?, &(path + "."), document::deeper(depth)?, visit)?;
        } else {
            element.with_value(|value| visit(&path, Cell::Value(value)))?;
        }
    }
    Ok(())
}

fn cells(row: OutputRow, columns: &OutputColumns, visit: Visit) -> Result<()> {
    let line = match row {
        OutputRow::Document(document) => return fields(document, "", 0, visit),
        OutputRow::Line(line)
            if columns.0.is_empty()
                && let Some(bson) = parsed(line) =>
        {
            return fields(RawDocument::from_bytes(&bson)?, "", 0, visit);
        }
        OutputRow::Line(line) => line,
    };
    for (place, cell) in line.split(|&byte| byte == b'\t').enumerate() {
        let is_text =
            columns.0.get(place).is_some_and(|it| matches!(it.kind, Kind::Text | Kind::String));
        let text = if matches!(cell, [b'{' | b'[', ..]) && !is_text {
            cell.into()
        } else {
            unescape(cell)
        };
        let text = str::from_utf8(&text).map_err(|_| wrong(cell, "is not UTF-8"))?;
        visit(
            &columns.name(place),
            match cell {
                b"\\N" => Cell::Value(Bson::Null),
                _ if !is_text && numeral::is_numeral(cell, DecimalMark::Point) => {
                    Cell::Numeral(cell)
                }
                _ => Cell::Value(Bson::String(text)),
            },
        )?;
    }
    Ok(())
}

impl CsvTable {
    pub fn new(escapes_formulas: bool) -> Self {
        Self { escapes_formulas, names: Vec::new(), places: HashMap::new(), cells: Vec::new() }
    }

    fn add(&mut self, name: &str) -> Result<usize> {
        if !self.places.contains_key(name) {
            if self.names.len() == MOST_COLUMNS {
                return Err(Error::Data(format!(
                    "the rows have over {MOST_COLUMNS} different fields; use --json"
                )));
            }
            self.places.insert(name.into(), self.names.len());
            self.names.push((name.into(), false));
        }
        Ok(self.places[name])
    }

    /// Takes the columns that a receipt names, which an output without rows has too.
    pub fn note_columns(&mut self, columns: &OutputColumns) -> Result<()> {
        columns.0.iter().try_for_each(|field| self.add(&field.name).map(drop))
    }

    pub fn note(&mut self, row: OutputRow, columns: &OutputColumns) -> Result<()> {
        cells(row, columns, &mut |name, cell| {
            let place = self.add(name)?;
            self.names[place].1 |= !matches!(cell, Cell::Value(Bson::Null));
            Ok(())
        })
    }

    /// Ends the first reading. A field that is only ever null or a document needs no column of its own.
    pub fn write_header(&mut self, out: &mut Vec<u8>) {
        let holders: HashSet<_> = self
            .names
            .iter()
            .flat_map(|(it, _)| it.match_indices('.').map(|(end, _)| &it[..end]))
            .collect();
        let kept = self
            .names
            .iter()
            .filter(|(name, has_value)| *has_value || !holders.contains(&name[..]));
        self.places.clear();
        for (place, (name, _)) in kept.enumerate() {
            self.places.insert(name.clone(), place);
            write_cell(Bson::String(name), self.escapes_formulas, out);
            out.push(b',');
        }
        self.cells = vec![Vec::new(); self.places.len()];
        if !self.cells.is_empty() {
            end_row(out);
        }
    }

    pub fn write(
        &mut self,
        row: OutputRow,
        columns: &OutputColumns,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        cells(row, columns, &mut |name, cell| {
            match (self.places.get(name).map(|&place| &mut self.cells[place]), cell) {
                (_, Cell::Value(Bson::Null)) => {}
                (None, _) => return Err(Error::Data("it has changed while it was read".into())),
                (Some(own), _) if !own.is_empty() => {
                    return Err(wrong(name, "names two fields of a row, and a column holds one"));
                }
                (Some(own), Cell::Value(value)) => write_cell(value, self.escapes_formulas, own),
                (Some(own), Cell::Numeral(text)) => {
                    write_cell(Bson::String(&String::from_utf8_lossy(text)), false, own)
                }
            }
            Ok(())
        })?;
        for cell in &mut self.cells {
            out.append(cell);
            out.push(b',');
        }
        end_row(out);
        Ok(())
    }
}
