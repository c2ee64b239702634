//! Compressed files, whole and in chunks, and the helpers that other tests read files with.

use std::io::{self, Cursor, Read, Write};

use super::file_source::{Depth, FileSource};
use super::text::reader::Dialect;
use crate::base::Report;
use crate::io::{Chunk, Files, Input, Mark, Source};
use crate::plan::{Settings, presets};
use crate::row::write_row;
use crate::types::{Schema, Value};
use crate::writable::RecordClasses;
use crate::{Error, Result};

/// Every path has this content.
pub struct Memory(pub std::sync::Arc<[u8]>);

impl Files for Memory {
    fn open(&self, _: &str, offset: u64) -> io::Result<Input> {
        let mut content = Cursor::new(self.0.clone());
        content.set_position(offset);
        Ok(Box::new(content))
    }
}

impl RecordClasses for Memory {
    fn schema_of(&self, _: &str) -> io::Result<Option<Schema>> {
        Ok(None)
    }
}

/// The file in chunks of this size.
pub fn source(
    path: &str,
    content: &[u8],
    size: usize,
    schema: &Schema,
    dialect: Dialect,
    settings: &Settings,
) -> FileSource {
    let chunk = |start: usize| Chunk {
        path: path.into(),
        start: start as u64,
        length: size.min(content.len() - start) as u64,
    };
    let chunks = (0..content.len().max(1)).step_by(size).map(chunk).collect();
    FileSource::new(
        std::sync::Arc::new(Memory(content.into())),
        chunks,
        settings.text_options(schema, dialect),
    )
}

/// The first fields of each record, with spaces between them.
pub fn drain(
    mut source: FileSource,
    schema: &Schema,
    fields: usize,
    settings: &Settings,
) -> Result<(Vec<String>, Report)> {
    let (mut records, mut report) = (Vec::new(), Report::new(settings.on_bad_record));
    let mut keep = |_: Mark, values: &[Value]| {
        let mut row = Vec::new();
        write_row(
            schema.fields().iter().map(|field| field.kind).zip(values.iter().copied()).take(fields),
            &mut row,
        );
        records.push(String::from_utf8_lossy(&row).replace('\t', " "));
        Ok(())
    };
    while source.read(&mut keep, &mut report)? {}
    Ok((records, report))
}

pub fn read_chunks(
    path: &str,
    content: &[u8],
    size: usize,
    pairs: &[(&str, &str)],
) -> Result<(Vec<String>, Report)> {
    let (settings, schema) = (Settings::new(pairs.iter().copied())?, presets::traffic()?);
    drain(source(path, content, size, &schema, Dialect::Logs, &settings), &schema, 3, &settings)
}

pub fn read_with(
    path: &str,
    content: &[u8],
    pairs: &[(&str, &str)],
) -> Result<(Vec<String>, Report)> {
    read_chunks(path, content, usize::MAX, pairs)
}

fn compressed(content: &[u8]) -> [(&'static str, Vec<u8>); 6] {
    let mut zlib = flate2::write::ZlibEncoder::new(Vec::new(), Default::default());
    zlib.write_all(content).unwrap();
    let block = |chunk: Vec<u8>| {
        [&(content.len() as u32).to_be_bytes()[..], &(chunk.len() as u32).to_be_bytes(), &chunk]
            .concat()
    };
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    let mut bzip2 = ::bzip2::write::BzEncoder::new(Vec::new(), Default::default());
    gzip.write_all(content).unwrap();
    bzip2.write_all(content).unwrap();
    [
        ("in.deflate", zlib.finish().unwrap()),
        ("in.snappy", block(snap::raw::Encoder::new().compress_vec(content).unwrap())),
        ("in.lz4", block(lz4_flex::block::compress(content))),
        ("in.GZ", gzip.finish().unwrap()),
        ("in.bz2", bzip2.finish().unwrap()),
        ("in.zst", zstd::encode_all(content, 1).unwrap()),
    ]
}

#[test]
fn every_member_is_read_and_every_truncation_fails() {
    for (path, member) in compressed(b"135 1 2\n") {
        assert!(read_with(path, b"", &[]).unwrap().0.is_empty());
        let two = member.repeat(2);
        assert_eq!(read_with(path, &two, &[]).unwrap().0, ["135 1 2"; 2]);
        for length in (1..two.len()).filter(|&length| length != member.len()) {
            let error = read_with(path, &two[..length], &[("ferrodoop.on_bad_record", "skip")])
                .unwrap_err();
            assert!(
                matches!(&error, Error::Data(message) if message.starts_with(path)),
                "{path} {length}: {error:?}"
            );
        }
    }
}

#[test]
fn a_failing_file_system_is_worth_another_attempt() {
    struct Broken;
    impl Read for Broken {
        fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
            Err(io::Error::other("no route"))
        }
    }
    impl Files for Broken {
        fn open(&self, _: &str, _: u64) -> io::Result<Input> {
            Ok(Box::new(Self))
        }
    }

    impl RecordClasses for Broken {
        fn schema_of(&self, _: &str) -> io::Result<Option<Schema>> {
            Ok(None)
        }
    }
    for path in ["in", "in.gz", "in.bz2", "in.zst"] {
        let (settings, schema) = (Settings::default(), presets::traffic().unwrap());
        let chunks = vec![Chunk { path: path.into(), start: 0, length: 1 }];
        let source = FileSource::new(
            std::sync::Arc::new(Broken),
            chunks,
            settings.text_options(&schema, Dialect::Logs),
        );
        assert_eq!(
            drain(source, &schema, 3, &settings).unwrap_err(),
            Error::Io(format!("{path}: no route"))
        );
    }
}

/// Two streams of two blocks each, with a title, and the records in them.
fn blocks_of_bzip2() -> (Vec<u8>, Vec<String>) {
    let records: Vec<_> =
        (0..16_000).map(|n| format!("{} 1000000 {}", 13_500_000_000_u64 + n, n % 3)).collect();
    let text = format!("Traffic\r\n{}", records.join("\r\n"));
    let stream = |half: &[u8]| {
        let mut encoder = ::bzip2::write::BzEncoder::new(Vec::new(), ::bzip2::Compression::new(1));
        encoder.write_all(half).unwrap();
        encoder.finish().unwrap()
    };
    (text.as_bytes().chunks(text.len() / 2 + 1).flat_map(stream).collect(), records)
}

#[test]
fn bzip2_in_small_chunks_gives_each_line_once() {
    let (file, records) = blocks_of_bzip2();
    for size in [file.len() / 23, file.len() / 3, file.len() / 2, file.len() - 3] {
        let (found, report) = read_chunks("in.bz2", &file, size, &[]).unwrap();
        assert!(found == records, "{size}: {}", found.len());
        assert_eq!(report.counts.passed_over, 1);
    }
}

#[test]
fn damage_to_bzip2_fails_whichever_chunk_has_it() {
    let (file, _) = blocks_of_bzip2();
    for at in (1..8).map(|eighth| file.len() * eighth / 8 + 40) {
        let mut damaged = file.clone();
        damaged[at] ^= 0x10;
        assert!(read_chunks("in.bz2", &damaged, file.len() / 5, &[]).is_err(), "{at}");
        assert!(read_chunks("in.bz2", &file[..at], file.len() / 5, &[]).is_err(), "{at}");
    }
}

#[test]
fn a_sample_takes_all_of_a_few_small_files_and_a_spread_of_many() {
    let sampled = |files: usize| {
        let (line, schema) = (b"{\"a\":1}\n", Schema::parse("a:int").unwrap());
        let chunk = |n| Chunk { path: format!("{n}.json"), start: 0, length: line.len() as u64 };
        let (content, settings) =
            (std::sync::Arc::new(Memory(line[..].into())), Settings::default());
        let chunks = (0..files).map(chunk).collect();
        let source =
            FileSource::new(content, chunks, settings.text_options(&schema, Dialect::Table));
        drain(source.sampled(Depth::Sample), &schema, 1, &settings).unwrap().0.len()
    };
    assert_eq!([5, 1600, 16_000].map(sampled), [5, 1600, 1600]);
}
