//! The columns of one file, and the parser that each of them gets.

use super::cells::{CellParser, CellRules, ColumnType, Reading};
use super::column_stats::Notation;
use super::header::ColumnIndex;
use super::options::Consumer;
use super::records::RowShape;
use crate::formats::text::reader::TextOptions;
use crate::io::TextLayout;
use crate::types::{DecimalMark, Field, Kind, Type};
use crate::{Error, Result};

/// What the start of a file, or its receipt, says about it.
pub struct FileLayout<'a> {
    pub shape: RowShape,
    pub names: Vec<String>,
    /// The header line. It is skipped wherever it occurs, since concatenated files repeat it.
    pub header: Option<Vec<u8>>,
    /// The offset and error of a first line that is neither a valid record nor clearly a header.
    pub refused: Option<(u64, Error)>,
    /// A row near its end that is labelled as a total is no record.
    pub may_end_in_totals: bool,
    /// It has semicolons, or a number that can only have a decimal comma.
    pub suggests_comma: bool,
    pub written: Option<&'a TextLayout>,
}

impl FileLayout<'_> {
    pub fn new(shape: RowShape, names: Vec<String>) -> Self {
        Self {
            shape,
            names,
            header: None,
            refused: None,
            may_end_in_totals: false,
            suggests_comma: false,
            written: None,
        }
    }

    /// Whether a job has written values to it, and not a table's cells.
    pub fn is_verbatim(&self) -> bool {
        self.written.is_some_and(|written| !written.is_as_typed)
    }

    /// The type that the file's receipt has for a column.
    pub fn recorded(&self, column: usize) -> Option<Type> {
        let recorded = &self.written?.columns.fields().get(column)?.data_type;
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
    pub notation: Notation,
}

impl<'a> Columns<'a> {
    pub fn new(layout: &'a FileLayout, options: &'a TextOptions) -> Self {
        let (table, written) = (&options.table, layout.written);
        let given_mark = written.and_then(|it| it.decimal_mark).or(table.decimal_mark);
        let notation = Notation {
            decimal_mark: if layout.is_verbatim() { Some(DecimalMark::Point) } else { given_mark },
            date_format: written
                .and_then(|it| it.date_format.clone())
                .or(table.date_format.clone()),
            suggests_comma: written.map_or(layout.suggests_comma, |it| it.facts.suggests_comma),
        };
        Self { layout, index: ColumnIndex::new(&layout.names), options, notation }
    }

    pub fn inferred(&self, column: usize) -> Option<&ColumnType> {
        self.options.table.inferred.as_ref()?.columns.get(&self.layout.names[column].to_lowercase())
    }

    pub fn parser(&self, field: &Field, column: usize) -> CellParser {
        let (table, written) = (&self.options.table, self.layout.written);
        let rules = CellRules {
            notation: self.notation.clone(),
            keeps_empty: written
                .is_some_and(|written| written.facts.keeps_empty || !written.is_as_typed),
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
