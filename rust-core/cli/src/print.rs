//! `ls`, `cat` and `head`.

use std::io::{self, BufRead, IsTerminal, Write};

use anyhow::{Context, Result, bail};
use clap::Args;
use ferrodoop_engine::Error;
use ferrodoop_engine::formats::RowLayout;
use ferrodoop_engine::frontend::inspect::{OutputColumns, OutputRow};
use ferrodoop_engine::io::ReadBuffer;
use indicatif::HumanBytes;
use serde_json::json;

use crate::csv;
use crate::input::{self, Classes};
use crate::select::{Finder, Selection};
use crate::store::{Entry, Stores};
use crate::table::Table;

#[derive(Args)]
pub struct Ls {
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<String>,
    /// Print a JSON object for each entry
    #[arg(long)]
    json: bool,
}

impl Ls {
    pub fn run(&self, out: &mut impl Write) -> Result<()> {
        let (mut table, mut stores) = (Table::new(&["size", "name"]), Stores::new()?);
        for text in &self.paths {
            let mut list = || {
                let (store, path) = stores.open(text)?;
                anyhow::Ok(match &store.find(&path)?[..] {
                    [only] if only.path == path && only.size.is_none() => {
                        (store.list(&path)?, self.paths.len() == 1)
                    }
                    matches => (matches.to_vec(), false),
                })
            };
            let (entries, short) = list().context(text.clone())?;
            for entry in entries.iter().filter(|entry| !entry.is_checksum()) {
                let name = format!(
                    "{}{}",
                    if short { entry.name() } else { &entry.path },
                    if entry.size.is_none() { "/" } else { "" }
                );
                if self.json {
                    writeln!(
                        out,
                        "{}",
                        json!({ "name": entry.name(), "path": entry.path, "bytes": entry.size })
                    )?;
                } else if io::stdout().is_terminal() {
                    table.add([
                        entry.size.map_or("-".into(), |size| HumanBytes(size).to_string()),
                        name,
                    ]);
                } else {
                    writeln!(
                        out,
                        "{:>12}  {name}",
                        entry.size.map_or("-".into(), |size| size.to_string())
                    )?;
                }
            }
        }
        Ok(table.print(out)?)
    }
}

#[derive(Args)]
pub struct Cat {
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<String>,
    /// Print a JSON object for each row
    #[arg(long, group = "form")]
    json: bool,
    /// Print CSV, below one header
    #[arg(long, group = "form")]
    csv: bool,
    /// With --csv: print strings as they are, even if a spreadsheet would run them as formulas
    #[arg(long, requires = "csv")]
    keep_formulas: bool,
    /// Print a table, even in a pipe
    #[arg(long, group = "form")]
    table: bool,
    /// Print plain rows, even on a terminal
    #[arg(long, group = "form")]
    plain: bool,
    /// Print the decompressed bytes, as for mongorestore
    #[arg(long, group = "form")]
    raw: bool,
    #[command(flatten)]
    classes: Classes,
}

/// A sentinel error that stops the read once `head` has printed the requested number of rows.
#[derive(Debug, thiserror::Error)]
#[error("enough rows")]
pub struct Enough;

struct Printer<'a, W> {
    options: &'a Cat,
    terminal: bool,
    table: Option<Table>,
    left: Option<u64>,
    line: Vec<u8>,
    out: &'a mut W,
}

impl<W: Write> Printer<'_, W> {
    fn row(&mut self, row: OutputRow, columns: &OutputColumns) -> Result<()> {
        if let Some(table) = &mut self.table {
            let mut cells = Vec::new();
            columns.cells(row, |name, cell| {
                cells.push((name.into(), String::from_utf8_lossy(cell).into()))
            })?;
            return Ok(table.add_named(cells, self.out)?);
        }
        self.line.clear();
        match row {
            _ if self.options.json => columns.write_json(row, &mut self.line)?,
            OutputRow::Line(line) => self.line.extend_from_slice(line),
            OutputRow::Document(_) => {
                columns.cells(row, |_, cell| self.line.extend(cell.iter().chain(b"\t")))?;
                self.line.pop();
            }
        }
        if self.options.json && self.terminal {
            // JSON need not escape non-ASCII control characters, but a terminal may act on them.
            self.line =
                ferrodoop_engine::printable_json(&String::from_utf8_lossy(&self.line)).into();
        }
        self.line.push(b'\n');
        Ok(self.out.write_all(&self.line)?)
    }

    /// Copies the bytes to the output, and returns false if the last line has no newline.
    fn copy(&mut self, mut content: ReadBuffer) -> Result<bool> {
        let mut ended = true;
        while let bytes @ [.., last] = content.fill_buf()? {
            self.out.write_all(bytes)?;
            let length = bytes.len();
            ended = *last == b'\n';
            content.consume(length);
        }
        Ok(ended)
    }

    fn part(
        &mut self,
        selection: &Selection,
        entry: &Entry,
        columns: &OutputColumns,
    ) -> Result<()> {
        if self.options.raw {
            return self.copy(selection.files.content(&entry.path)?).map(drop);
        }
        let (part, plain) = (selection.part(entry)?, self.table.is_none() && !self.options.json);
        if plain
            && self.left.is_none()
            && matches!(part.holds, RowLayout::Lines | RowLayout::JsonLines | RowLayout::Json)
        {
            // Add a missing final newline, so that the next file starts on its own line.
            let end: &[u8] = if self.copy(part.content)? { b"" } else { b"\n" };
            return Ok(self.out.write_all(end)?);
        }
        let print = |row: OutputRow| {
            self.row(row, columns)?;
            self.left = self.left.map(|left| left - 1);
            if self.left == Some(0) { bail!(Enough) } else { Ok(()) }
        };
        part.rows(plain, print).map(drop)
    }
}

impl Cat {
    pub fn run(&self, rows: Option<u64>, out: &mut impl Write) -> Result<()> {
        if self.raw && rows.is_some() {
            bail!(Error::Usage("--raw has no rows to count; use it with cat".into()));
        }
        if self.csv {
            let all = Finder::new(&self.classes, &input::progress(false))?.all(&self.paths)?;
            return csv::print(&all, rows, !self.keep_formulas, out);
        }
        let terminal = io::stdout().is_terminal();
        let table = (self.table || (terminal && !(self.json || self.plain || self.raw)))
            .then(Table::default);
        // Show progress only if the output is a file: a pager after a pipe may use the terminal.
        let to_file = std::fs::metadata("/dev/stdout").is_ok_and(|stdout| stdout.is_file());
        let progress = input::progress(to_file && rows.is_none());
        let mut printer =
            Printer { options: self, terminal, table, left: rows, line: Vec::new(), out };
        let mut finder = Finder::new(&self.classes, &progress)?;
        let mut print = |path: &String| {
            let selection = finder.find(path).context(path.clone())?;
            let columns = selection.columns()?;
            let mut parts = selection.parts.iter().filter(|_| rows != Some(0));
            parts.try_for_each(|entry| {
                input::naming(&entry.path, printer.part(&selection, entry, &columns))
            })
        };
        let printed = self.paths.iter().try_for_each(&mut print);
        printer.table.map_or(Ok(()), |mut table| table.print(out))?;
        printed.or_else(|error| if error.is::<Enough>() { Ok(()) } else { Err(error) })
    }
}
