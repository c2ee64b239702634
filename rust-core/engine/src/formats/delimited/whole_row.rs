//! A table's row as a document.

use super::cells::CellParser;
use super::layout::Columns;
use super::options::Consumer;
use super::reader::Row;
use crate::Result;
use crate::document::build::{Nesting, paths};
use crate::types::{Cell, Field, Kind, Value};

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

    pub fn build(&self, row: &Row) -> Result<Cell<'static>> {
        let mut cells = Vec::with_capacity(self.fields.len());
        for (parser, column) in &self.fields {
            let (text, field) = (column.and_then(|column| row[column]), &parser.field);
            let parsed = parser.parse(text).map_err(|error| field.name_in(error));
            cells.push(
                match parsed.and_then(|cell| field.accept(cell.value()).map(drop).map(|()| cell)) {
                    Err(_) if self.keeps_misfits && !field.data_type.is_dynamic() => {
                        (Kind::Text, Cell::Plain(text.map_or(Value::Null, Value::Str)))
                    }
                    cell => (parser.kind(), cell?),
                },
            );
        }
        let document = self.nesting.build(&|index| (cells[index].0, cells[index].1.value()))?;
        Ok(Cell::Owned(Kind::Bson, document.into_bytes()))
    }
}
