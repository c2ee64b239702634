//! Recognizes a row of totals at a table's end, which would count every other row twice.

use super::header::HeadRow;
use super::syntax::Syntax;
use crate::base::error::quoted;
use crate::{Error, Result};

const LABELS: [&str; 7] = ["total", "totals", "grand total", "subtotal", "sum", "summe", "gesamt"];

fn label(cell: &[u8]) -> Option<&'static str> {
    let cell = cell.strip_suffix(b":").unwrap_or(cell);
    LABELS.into_iter().find(|label| cell.eq_ignore_ascii_case(label.as_bytes()))
}

/// Whether several rows have such a label, as a category in statistics does. Subtotals are none.
pub fn is_category(rows: &[HeadRow]) -> bool {
    let firsts = rows.iter().skip(1).filter_map(|row| row.cells.iter().find(|it| !it.is_empty()));
    firsts.filter_map(|first| label(first.as_bytes())).filter(|&it| it != "subtotal").count() > 1
}

/// Fails if a row starts with such a label, and has a number.
#[cold]
pub fn check(line: &[u8], syntax: &Syntax) -> Result<()> {
    let mut cells =
        syntax.cells(line).flatten().map(|cell| cell.text).filter(|text| !text.is_empty());
    match cells.next().filter(|first| label(first).is_some()) {
        Some(label) if cells.any(|text| text.iter().any(u8::is_ascii_digit)) => {
            Err(Error::Data(format!(
                "the row is labelled {}, as a row of totals is; leave it out with --on-bad-record skip, \
             or keep it with -D ferrodoop.table.keep_totals=true",
                quoted(label)
            )))
        }
        _ => Ok(()),
    }
}
