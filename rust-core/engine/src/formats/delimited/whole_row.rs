//! A table's row as a document.

use super::cells::CellParser;
use super::layout::Columns;
use super::options::Consumer;
use super::reader::Row;
use crate::document::build::{Nesting, append, paths};
use crate::types::{Field, Kind, Value};
use crate::{Error, Result};

#[derive(Clone)]
pub struct RowDocument {
    /// The parser of each field, with its column, unless the file lacks that.
    fields: Vec<(CellParser, Option<usize>)>,
    nesting: Nesting,
    /// A cell that is not of its declared type becomes a string, and makes no bad record.
    keeps_misfits: bool,
}

impl RowDocument {
    /// It has the columns in this order, or else only those that the job gives.
    pub fn new(columns: &Columns, order: Vec<usize>) -> Result<Self> {
        let (names, options) = (&columns.layout.names, columns.options);
        let given = |field: &Field| {
            let column = columns.place(field, field.optional)?;
            let field = Field::typed(&field.name, field.data_type.clone());
            Ok((columns.parser(&field, column.unwrap_or(0)), column))
        };
        let own = |column: usize| {
            // Files may spell a name in different letter case, and their documents must agree.
            let name = &names[columns.index.of(&names[column]).map(|_| column)?];
            let first = columns.inferred(column).filter(|_| columns.index.is_unique(name));
            let name = first.map_or(name, |first| &first.name);
            let field = match options.declared(name) {
                Some(declared) => Field { name: name.clone(), ..declared.clone() },
                None => Field::new(name, Kind::Any),
            };
            Ok((columns.parser(&field, column), Some(column)))
        };
        let fields: Vec<_> = match options.given_columns() {
            Some(schema) => schema.fields().iter().map(given).collect::<Result<_>>()?,
            None => order.into_iter().map(own).collect::<Result<_>>()?,
        };
        let names: Vec<_> = fields.iter().map(|(parser, _)| &parser.field.name[..]).collect();
        let nesting = Nesting::new(&paths(&names, None));
        Ok(Self { fields, nesting, keeps_misfits: options.table.consumer == Consumer::Overflow })
    }

    /// Writes the row's document to `out`, and returns it.
    pub fn write<'a>(&self, row: &Row, out: &'a mut Vec<u8>) -> Result<Value<'a>> {
        let mut element = |index: usize, name: &str, out: &mut Vec<u8>| {
            let (parser, column) = &self.fields[index];
            let (cell, field) = (column.and_then(|column| row[column]), &parser.field);
            let mut put = |value: Value| append(name, parser.kind(), field.accept(value)?, out);
            let written = match parser.parse_common(cell) {
                Some(value) => put(value),
                None => match parser.parse_other(cell.unwrap_or_default()) {
                    Ok(other) => put(other.value()),
                    Err(error) => Err(field.name_in(error)),
                },
            };
            match written {
                Err(Error::Data(_)) if self.keeps_misfits && !field.data_type.is_dynamic() => {
                    append(name, Kind::Text, cell.map_or(Value::Null, Value::Str), out)
                }
                _ => written,
            }
        };
        out.clear();
        self.nesting.write(&mut element, out)?;
        Kind::Bson.of_bytes(out)
    }
}
