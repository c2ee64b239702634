//! Detects the format of a chunk's file, and creates the reader for it.

use std::io::{self, Read};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use encoding_rs_io::DecodeReaderBytes;

use super::detect::{Content, is_named_parquet};
use super::dump::reader::Dump;
use super::json::reader::{Layout, MultilineReader};
use super::parquet::records::ParquetRecords;
use super::selecting::Selecting;
use super::sequence::{self, Sequence};
use super::text::reader::{ChunkText, Dialect, Reopen, Sniffed, TextOptions};
use crate::io::compression::{is_bzip2, is_plain, marked, stem};
use crate::io::folders::columns_of;
use crate::io::{
    Chunk, ChunkReader, Files, Input, ReadBuffer, Selector, SplitDecoder, TextLayout, decompress,
};
use crate::types::{Kind, Schema};
use crate::{Error, Result};

/// Counts the bytes read before decompression, because split sizes are in compressed bytes.
struct Counted(Input, Arc<AtomicU64>);

impl Read for Counted {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.0.read(buffer)?;
        self.1.fetch_add(count as u64, Relaxed);
        Ok(count)
    }
}

/// A chunk, and the means to open its file at any offset.
#[derive(Clone)]
pub struct ChunkOpener {
    pub files: Arc<dyn Files>,
    pub chunk: Chunk,
    /// The bytes that have been read since the file was last opened.
    pub fetched: Arc<AtomicU64>,
    /// The most uncompressed bytes to read from a compressed file. Only sampling sets a limit.
    pub reach: u64,
}

impl ChunkOpener {
    fn input(&self, offset: u64) -> Result<Input> {
        self.fetched.store(0, Relaxed);
        let input = self.files.open(&self.chunk.path, offset)?;
        Ok(Box::new(Counted(input, self.fetched.clone())))
    }

    /// Opens the uncompressed content at `start`, which must be 0 if the file is compressed.
    fn window(&self, start: u64) -> Result<ReadBuffer> {
        Ok(ReadBuffer::new(decompress(&self.chunk.path, self.input(start)?)?, start))
    }

    /// Opens the text at `start`.
    fn text(&self, start: u64) -> Result<ChunkText> {
        let Chunk { path, length, .. } = &self.chunk;
        let plain = is_plain(path);
        let last_owned = Arc::new(AtomicU64::new(if plain { start + length } else { self.reach }));
        if !is_bzip2(path) {
            let opener = self.clone();
            let reopen = plain.then(|| Box::new(move |offset| opener.window(offset)) as Reopen);
            return Ok(ChunkText { lines: self.window(start)?, last_owned, reopen });
        }
        let blocks =
            SplitDecoder::new(marked(self.input(start)?), start, *length, last_owned.clone());
        Ok(ChunkText { lines: ReadBuffer::new(Box::new(blocks), 0), last_owned, reopen: None })
    }

    /// Opens all the text of a file that is in UTF-16.
    fn transcoded(&self) -> Result<ChunkText> {
        let lines = ReadBuffer::new(Box::new(DecodeReaderBytes::new(self.window(0)?)), 0);
        Ok(ChunkText { lines, last_owned: Arc::new(self.reach.into()), reopen: None })
    }

    /// What the receipt says, if the file is a part of a job's text or CSV.
    fn layout(&self, start: &[u8], options: &TextOptions) -> Result<Option<Arc<TextLayout>>> {
        let name = stem(&self.chunk.path);
        let (is_csv, is_part) = (name.ends_with(".csv"), name.starts_with("part-"));
        let may_be_text = !name.contains('.')
            && !start.starts_with(sequence::MAGIC)
            && options.dialect == Dialect::Table;
        let layout = if is_part && (is_csv || may_be_text) {
            self.files.layout_of(&self.chunk.path)?
        } else {
            None
        };
        Ok(layout.filter(|layout| layout.csv_escapes.is_some() == is_csv))
    }

    fn parquet(&self, options: &TextOptions) -> Result<Option<Box<dyn ChunkReader>>> {
        if options.table.surveying.as_ref().is_some_and(|it| !it.reads_documents) {
            return Ok(None);
        } else if !is_plain(&self.chunk.path) {
            return Err(Error::Data(
                "Parquet compresses its own pages; decompress the file first".into(),
            ));
        }
        let records =
            ParquetRecords::open(self.files.clone(), &self.chunk, options, self.fetched.clone());
        Ok(Some(Box::new(records?)))
    }

    /// Creates the chunk's reader, or returns `None` if the chunk owns no records. `known` caches
    /// the detected format of a text file for that file's next chunk.
    pub fn reader(
        &self,
        options: &TextOptions,
        known: &mut Option<Sniffed>,
    ) -> Result<Option<Box<dyn ChunkReader>>> {
        if self.chunk.length == 0 {
            return Ok(None);
        } else if is_named_parquet(&self.chunk.path) {
            return self.parquet(options);
        }
        let mut folders = options.folders.values(&self.chunk.path)?;
        folders.retain(|(name, _)| options.names(name));
        let selection = options.selection_of_documents();
        if selection.is_empty() && folders.is_empty() {
            return Ok(self.open([options; 3], known)?.map(|(reader, _)| reader));
        }
        // Tables and logs apply the filter themselves, and are documents only if they are reshaped.
        let whole = TextOptions { schema: Schema::whole(Kind::Bson), ..options.clone() };
        let mut for_rows = if selection.reshapes() { whole.clone() } else { options.clone() };
        for_rows.table.folder_columns = folder_cells(&self.chunk.path, options);
        Ok(self.open([options, &for_rows, &whole], known)?.map(|(reader, holds)| match holds {
            Holds::Records => reader,
            Holds::Rows if !selection.reshapes() => reader,
            _ => {
                let selection =
                    if holds == Holds::Rows { selection.without_filter() } else { selection };
                let selector = Selector::new(&options.schema, &selection);
                Box::new(Selecting { documents: reader, selector, folders })
            }
        }))
    }

    /// It takes the job's options, those for tables and logs, and those for documents.
    fn open(
        &self,
        [job, for_rows, options]: [&TextOptions; 3],
        known: &mut Option<Sniffed>,
    ) -> Result<Option<(Box<dyn ChunkReader>, Holds)>> {
        let (Chunk { path, start, length }, schema) = (&self.chunk, &options.schema);
        let read = |sniffed: &Sniffed, text| {
            let is_rows = matches!(sniffed, Sniffed::Table(_) | Sniffed::Logs(_));
            let reader = sniffed.clone().reader(text, &self.chunk, options.sampling)?;
            Ok(reader.map(|reader| (reader, if is_rows { Holds::Rows } else { Holds::Documents })))
        };
        let later = |sniffed: &Sniffed| match sniffed {
            Sniffed::Unsplittable => Ok(None),
            _ => read(sniffed, self.text(*start)?),
        };
        if let Some(sniffed) = known.as_ref().filter(|_| *start > 0) {
            return later(sniffed);
        }
        let (plain, mut text) = (is_plain(path), self.text(0)?);
        let layout = self.layout(text.lines.peek(1)?, options)?;
        let mut content =
            if layout.is_some() { Content::Text } else { Content::of(path, &mut text.lines)? };
        let is_utf16 = matches!(content, Content::Text | Content::Json(_))
            && matches!(text.lines.peek(1)?, [0xff, 0xfe, ..] | [0xfe, 0xff, ..]);
        if is_utf16 && *start == 0 {
            text = self.transcoded()?;
            content = Content::of(path, &mut text.lines)?;
        }
        let wants_only_tables =
            options.table.surveying.as_ref().is_some_and(|it| !it.reads_documents);
        let documents = |reader: Box<dyn ChunkReader>| Ok(Some((reader, Holds::Documents)));
        let sniffed = match content {
            _ if is_utf16 && *start > 0 => Sniffed::Unsplittable,
            Content::Text
                if let Some(layout) = &layout
                    && layout.csv_escapes.is_none() =>
            {
                Sniffed::job_output(layout, for_rows)
            }
            Content::Text if layout.is_none() => Sniffed::text(&mut text.lines, for_rows)?,
            _ if wants_only_tables => Sniffed::Unsplittable,
            Content::Text => {
                layout.map_or(Sniffed::Unsplittable, |it| Sniffed::job_output(&it, options))
            }
            Content::Parquet => return Ok(self.parquet(job)?.map(|it| (it, Holds::Records))),
            Content::Sequence => {
                let open = |offset| self.input(offset);
                return documents(Box::new(Sequence::open(
                    &self.chunk,
                    schema,
                    &*self.files,
                    open,
                )?));
            }
            Content::Dump if !plain && *start > 0 => Sniffed::Unsplittable,
            Content::Json(Layout::Multiline) if *start > 0 => Sniffed::Unsplittable,
            Content::Dump => {
                let (end, opening) =
                    (if plain { start + length } else { self.reach }, self.clone());
                let first = if is_bzip2(path) { self.window(0)? } else { text.lines };
                let open = Box::new(move |offset| opening.window(offset));
                return documents(Box::new(Dump::open(
                    first,
                    open,
                    &self.chunk,
                    end,
                    schema,
                    options.sampling,
                )?));
            }
            Content::Json(Layout::Multiline) => {
                let last = if options.sampling { self.reach.min(1 << 22) } else { u64::MAX };
                let window = if is_utf16 { text.lines } else { self.window(0)? };
                return documents(Box::new(MultilineReader::new(window, path, schema, last)?));
            }
            Content::Json(Layout::Lines) => Sniffed::json(schema),
        };
        if *start > 0 {
            return later(known.insert(sniffed));
        }
        read(&sniffed, text)
    }
}

/// What a reader gives.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Holds {
    /// The job's records, with its selection applied.
    Records,
    /// The rows of a table or a log that match the filter.
    Rows,
    Documents,
}

/// The folders' columns that the job names, each with its text, as more cells of a table's rows.
fn folder_cells(path: &str, options: &TextOptions) -> Vec<(String, String)> {
    let named = columns_of(path).into_iter().filter(|(name, _)| options.names(name));
    named.map(|(name, text)| (name.into(), text.unwrap_or_default().into())).collect()
}
