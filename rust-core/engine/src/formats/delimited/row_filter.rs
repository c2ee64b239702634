//! `--query` on a table's rows.

use super::cells::CellParser;
use super::layout::Columns;
use super::reader::Row;
use crate::query::Filter;
use crate::types::{Field, Kind, Type, Value};
use crate::{Error, Result};

#[derive(Clone)]
pub struct RowFilter {
    filter: Filter,
    /// For each condition: the parser of its column, and that column unless the file lacks it.
    cells: Vec<(CellParser, Option<usize>)>,
}

impl RowFilter {
    pub fn new(filter: &Filter, columns: &Columns) -> Result<Self> {
        let (mut filter, mut cells) = (filter.clone(), Vec::new());
        let options = columns.options;
        for (condition, mut field) in filter.conditions.iter_mut().zip(options.tested_columns()) {
            let column = columns.place(&field, options.declared(&field.name).is_some())?;
            if field.data_type == Type::Plain(Kind::String) {
                field = Field::new(&field.name, Kind::Text);
            }
            let parser = columns.parser(&field, column.unwrap_or(0)).with_days_as_dates();
            if let Some(kind) = parser.value_kind().filter(|_| options.table.surveying.is_none()) {
                condition.fit_to(kind).map_err(|why| {
                    Error::Usage(format!("{why}; --types can give it another type"))
                })?;
            }
            cells.push((parser, column));
        }
        Ok(Self { filter, cells })
    }

    pub fn columns(&self) -> impl Iterator<Item = usize> {
        self.cells.iter().filter_map(|&(_, column)| column)
    }

    pub fn matches(&self, row: &Row) -> Result<bool> {
        self.filter.holds(|index, condition| {
            let (parser, Some(column)) = &self.cells[index] else {
                return condition.matches_value(None);
            };
            let matches =
                |value: Value| condition.matches_value(Some(value.to_bson(parser.kind())));
            match parser.parse_common(row[*column]) {
                Some(value) => matches(value),
                None => {
                    let other = parser.parse_other(row[*column].unwrap_or_default());
                    matches(other.map_err(|why| parser.field.name_in(why))?.value())
                }
            }
        })
    }
}
