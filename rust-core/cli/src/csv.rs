//! `cat --csv`.

use std::io::Write;

use anyhow::{Result, bail};
use ferrodoop_engine::Error;
use ferrodoop_engine::formats::RowLayout;
use ferrodoop_engine::frontend::inspect::{CsvTable, OutputColumns, OutputRow};
use ferrodoop_engine::io::content_name;

use crate::input;
use crate::print::Enough;
use crate::select::Selection;

/// Visits the first rows, or all of them.
fn each_row(
    all: &[Selection],
    mut left: Option<u64>,
    mut visit: impl FnMut(OutputRow, &OutputColumns) -> Result<()>,
) -> Result<()> {
    let visited = all.iter().try_for_each(|selection| {
        let columns = selection.columns()?;
        selection.parts.iter().try_for_each(|entry| {
            let part = input::naming(&entry.path, selection.part(entry))?;
            if part.holds == RowLayout::Lines && content_name(&entry.path).ends_with(".csv") {
                bail!(Error::Usage(format!(
                    "{} has no receipt of a job; export --format csv converts any table",
                    entry.path
                )));
            }
            let rows = part.rows(false, |row| {
                left = left.map(|left| left.checked_sub(1).ok_or(Enough)).transpose()?;
                visit(row, &columns)
            });
            input::naming(&entry.path, rows).map(drop)
        })
    });
    visited.or_else(|error| if error.is::<Enough>() { Ok(()) } else { Err(error) })
}

pub fn print(
    all: &[Selection],
    rows: Option<u64>,
    escapes_formulas: bool,
    out: &mut impl Write,
) -> Result<()> {
    let (mut table, mut line) = (CsvTable::new(escapes_formulas), Vec::new());
    for selection in all {
        table.note_columns(&selection.columns()?)?;
    }
    each_row(all, rows, |row, columns| Ok(table.note(row, columns)?))?;
    table.write_header(&mut line);
    out.write_all(&line)?;
    each_row(all, rows, |row, columns| {
        line.clear();
        table.write(row, columns, &mut line)?;
        Ok(out.write_all(&line)?)
    })
}
