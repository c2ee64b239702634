//! Reads Extended JSON files: JSON Lines, an array of documents, or pretty-printed documents.

use bson::RawDocument;

use crate::base::Report;
use crate::base::limits::MAX_JSON_BYTES;
use crate::document::{decode, json};
use crate::formats::text::lines::{BOM, Line};
use crate::formats::text::reader::{LineOutcome, Parser};
use crate::io::{ChunkReader, Mark, READ_SIZE, ReadBuffer, Sink};
use crate::types::{Schema, Value};
use crate::{Error, Result};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Layout {
    Lines,
    /// An array or multi-line documents. This is unsplittable: a split cannot find a boundary.
    Multiline,
}

pub fn is_named_json(name: &str) -> bool {
    [".json", ".jsonl", ".ndjson"].iter().any(|ending| name.ends_with(ending))
}

/// Detects the layout from a file's name and first bytes. Returns `None` if it is not JSON.
pub fn detect_layout(name: &str, start: &[u8]) -> Option<Layout> {
    let text = start.strip_prefix(BOM).unwrap_or(start).trim_ascii_start();
    let second = text.get(1..).and_then(|rest| rest.trim_ascii_start().first());
    match (text.first(), second) {
        (Some(b'['), Some(b'{' | b']')) => Some(Layout::Multiline),
        (Some(b'{'), Some(b'"' | b'}')) => {
            // Check two lines, so that a truncated first line is not taken for pretty-printing.
            let mut lines = text
                .split(|byte| b"\r\n".contains(byte))
                .map(<[u8]>::trim_ascii_end)
                .filter(|line| !line.is_empty());
            let spread = lines.next().is_some_and(|first| !first.ends_with(b"}"))
                && lines.next().is_some_and(|next| !next.starts_with(b"{"));
            Some(if spread { Layout::Multiline } else { Layout::Lines })
        }
        _ => is_named_json(name).then_some(Layout::Lines),
    }
}

#[derive(Clone)]
pub struct JsonParser {
    schema: Schema,
    bson: Vec<u8>,
}

impl JsonParser {
    pub fn new(schema: &Schema) -> Self {
        Self { schema: schema.clone(), bson: Vec::new() }
    }

    fn decode<T>(&mut self, text: &[u8], take: impl FnOnce(&[Value]) -> T) -> Result<T> {
        self.bson.clear();
        json::append_bson(text, &mut self.bson)?;
        decode::decode(&self.schema, RawDocument::from_bytes(&self.bson)?, take)
    }
}

/// Concatenated files may have a byte order mark at the start of any line.
pub fn json_in<'a>(line: &Line<'a>) -> &'a [u8] {
    line.text.strip_prefix(BOM).unwrap_or(line.text)
}

impl Parser for JsonParser {
    fn parse(&mut self, line: &Line, take: impl FnOnce(&[Value]) -> Result<()>) -> LineOutcome {
        self.decode(json_in(line), take).map_or_else(LineOutcome::Bad, LineOutcome::Taken)
    }
}

/// Returns the length of the JSON object at the start of `text`, or `None` if it is incomplete.
fn extent(text: &[u8]) -> Option<usize> {
    let (mut at, mut depth) = (0, 0_usize);
    loop {
        at += memchr::memchr3(b'{', b'}', b'"', text.get(at..)?)? + 1;
        match text[at - 1] {
            b'{' => depth += 1,
            b'}' if depth == 1 => return Some(at),
            b'}' => depth -= 1,
            _ => loop {
                at += memchr::memchr2(b'"', b'\\', text.get(at..)?)? + 1;
                if text[at - 1] == b'"' {
                    break;
                }
                at += 1;
            },
        }
    }
}

/// Reads a whole file in [`Layout::Multiline`], starting at offset 0.
pub struct MultilineReader {
    window: ReadBuffer,
    documents: JsonParser,
    path: String,
    /// Reading stops after this offset, which is `u64::MAX` except when sampling.
    last: u64,
    in_array: bool,
}

impl MultilineReader {
    pub fn new(mut window: ReadBuffer, path: &str, schema: &Schema, last: u64) -> Result<Self> {
        window.longest = MAX_JSON_BYTES;
        if window.peek(BOM.len())?.starts_with(BOM) {
            window.skip(BOM.len());
        }
        let (documents, path) = (JsonParser::new(schema), path.to_owned());
        Ok(Self { window, documents, path, last, in_array: false })
    }

    /// Skips to the next document and returns its length, or `None` at the end of the file.
    fn next(&mut self) -> Result<Option<usize>> {
        let cut = || Error::Data("the JSON ends early".into());
        loop {
            match self.window.peek(1)?.first() {
                None if self.in_array => return Err(cut()),
                None => return Ok(None),
                Some(b'{') => break,
                Some(b'[') if !self.in_array => self.in_array = true,
                Some(b']') if self.in_array => self.in_array = false,
                Some(b',' | b' ' | b'\t' | b'\r' | b'\n') => {}
                Some(_) => return Err(Error::Data("a document in braces is needed".into())),
            }
            self.window.skip(1);
        }
        loop {
            match extent(self.window.peek(1)?) {
                None if self.window.ended => return Err(cut()),
                None => self.window.refill()?,
                length => return Ok(length),
            }
        }
    }
}

impl ChunkReader for MultilineReader {
    fn read(&mut self, sink: &mut dyn Sink, report: &mut Report) -> Result<bool> {
        let pause = self.window.offset() + READ_SIZE as u64;
        while self.window.offset() < pause {
            let length = self.next();
            let mark = Mark::in_file(self.window.offset(), &self.path);
            let Some(length) = length.map_err(|error| error.at(mark))? else { return Ok(false) };
            let text = &self.window.peek(length)?[..length];
            let decoded = self.documents.decode(text, |values| sink.push(mark, values));
            let spaced = |&byte: &u8| if b"\r\n".contains(&byte) { b' ' } else { byte };
            report.count(decoded, mark, || text.iter().map(spaced).collect::<Vec<_>>())?;
            self.window.skip(length);
            if self.window.offset() > self.last {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::formats::tests::{drain, source};
    use crate::formats::text::reader::Dialect;
    use crate::plan::Settings;

    fn read(text: &str, size: usize) -> Result<Vec<String>> {
        let (schema, settings) = (Schema::parse("a:text")?, Settings::default());
        let source = source("in", text.as_bytes(), size, &schema, Dialect::Table, &settings);
        Ok(drain(source, &schema, 1, &settings)?.0)
    }

    #[test]
    fn every_layout_gives_the_same_documents_in_chunks_of_any_size() {
        let (one, two) = (r#""a": "}\"{""#, r#""b": {"c": [{}]}, "a": "2""#);
        for text in [
            format!("{{{one}}}\n{{{two}}}\n"),
            format!("\u{feff}\r\n {{{one}}}\r\n\r\n{{{two}}}"),
            format!("[{{{one}}},{{{two}}}]"),
            format!("\u{feff}[\n  {{{one}}},\n  {{\n{two}\n}}\n]\n"),
            format!("{{\n\t{one}\n}}\n{{\n\t{two}\n}}\n"),
        ] {
            for size in 1..=text.len() {
                assert_eq!(read(&text, size).unwrap(), ["}\"{", "2"], "{text}");
            }
        }
        assert!(read("[]", 9).unwrap().is_empty());
    }

    #[test]
    fn a_file_that_was_cut_short_fails_with_the_offset() {
        for (text, offset) in
            [(r#"[{"a": "1"},"#, 12), (r#"[{"a": "1"},{"a"#, 12), ("{\"a\": \"1\"}\n{\"a\"", 11)]
        {
            let error = read(text, 99).unwrap_err().to_string();
            assert!(error.starts_with(&format!("in, offset {offset}: ")), "{error}");
        }
    }
}
