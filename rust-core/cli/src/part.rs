//! One file, and its rows.

use std::io::{BufRead, Read};
use std::sync::Arc;

use anyhow::{Result, bail};
use ferrodoop_engine::Error;
use ferrodoop_engine::base::MAX_JSON_BYTES;
use ferrodoop_engine::formats::{ParquetReader, RowLayout};
use ferrodoop_engine::frontend::inspect::{self, OutputRow};
use ferrodoop_engine::io::folders::FolderTypes;
use ferrodoop_engine::io::{ReadBuffer, content_name};

use crate::input::Opened;
use crate::store::Entry;

pub struct Part<'a> {
    entry: &'a Entry,
    pub holds: RowLayout,
    pub content: ReadBuffer,
    files: Arc<Opened>,
    /// Unless it is read without the columns of its partition folders.
    folder_types: Option<&'a FolderTypes>,
}

impl<'a> Part<'a> {
    /// Opens the file, and decompresses it.
    pub fn open(
        files: Arc<Opened>,
        entry: &'a Entry,
        folder_types: Option<&'a FolderTypes>,
    ) -> Result<Self> {
        let mut content = files.content(&entry.path)?;
        let is_csv = entry.name().starts_with("part-")
            && content_name(&entry.path).ends_with(".csv")
            && files.receipts.beside(&files.store, &entry.path)?.is_some_and(|it| it.is_of_csv());
        let holds = if is_csv { RowLayout::Csv } else { RowLayout::of(&entry.path, &mut content)? };
        Ok(Self { entry, holds, content, files, folder_types })
    }

    fn parquet(self) -> Result<ParquetReader> {
        let reader = ParquetReader::open(self.files, &self.entry.path)?;
        Ok(match self.folder_types {
            Some(types) => reader.with_folders(&self.entry.path, types)?,
            None => reader,
        })
    }

    /// Visits each row, and says whether the last is whole. As `lines`, records come as text.
    pub fn rows(
        mut self,
        lines: bool,
        mut visit: impl FnMut(OutputRow) -> Result<()>,
    ) -> Result<bool> {
        let chunk = self.entry.chunk();
        match self.holds {
            RowLayout::Records | RowLayout::Json => {
                inspect::records(self.files, chunk, lines, visit).map(|()| true)
            }
            RowLayout::Csv => inspect::records(self.files, chunk, false, visit).map(|()| true),
            RowLayout::Parquet => {
                self.parquet()?.for_each(|row| visit(OutputRow::Document(row))).map(|()| true)
            }
            RowLayout::Lines => self.lines(|line| visit(OutputRow::Line(line))),
            RowLayout::JsonLines => inspect::json_lines(self.content, lines, visit),
        }
    }

    fn lines(&mut self, mut visit: impl FnMut(&[u8]) -> Result<()>) -> Result<bool> {
        let (mut line, mut ended) = (Vec::new(), true);
        while self.content.by_ref().take(MAX_JSON_BYTES as u64).read_until(b'\n', &mut line)? > 0 {
            ended = line.pop_if(|end| *end == b'\n').is_some();
            if line.len() == MAX_JSON_BYTES {
                bail!(Error::Data("a line is longer than 128 MiB".into()));
            }
            visit(line.strip_suffix(b"\r").unwrap_or(&line))?;
            line.clear();
        }
        Ok(ended)
    }

    pub fn count(self) -> Result<u64> {
        if self.holds == RowLayout::Parquet {
            return Ok(self.parquet()?.count());
        }
        let mut rows = 0;
        let count = |_: OutputRow| {
            rows += 1;
            Ok(())
        };
        let unread = self.holds == RowLayout::JsonLines;
        self.rows(unread, count).map(|_| rows)
    }
}
