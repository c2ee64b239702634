//! The files that a PATH means, and their rows.

use std::io::{self, BufRead, BufReader, Read};
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use clap::Args;
use ferrodoop_engine::files::{self, Files, Input};
use ferrodoop_engine::inspect::{self, Columns, Holds, Receipt, Row};
use ferrodoop_engine::record::Schema;
use ferrodoop_engine::source::MAX_JSON_BYTES;
use ferrodoop_engine::{Error, presets};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::parquet;
use crate::store::{Entry, Store};

const OUR_CLASSES: [(&str, &str); 3] =
    [("Person", "person"), ("FlowBean", "flow"), ("BsonWritable", "bson")];

#[derive(Args, Clone, Default)]
pub struct Classes {
    /// The fields of a record class of your own in SequenceFiles; once for each class
    #[arg(long, value_name = "CLASS=FIELDS", value_parser = class)]
    schema: Vec<(String, Schema)>,
}

fn class(text: &str) -> Result<(String, Schema)> {
    let (name, fields) = text.split_once('=').context("write it as Visit=user:text,at:date")?;
    Ok((name.trim().into(), fields.parse()?))
}

/// A store as the engine's files.
pub struct Opened {
    store: Store,
    classes: Classes,
    progress: ProgressBar,
}

impl Files for Opened {
    fn open(&self, path: &str, offset: u64) -> io::Result<Input> {
        let input = self.store.read(path, offset).map_err(io::Error::other)?;
        Ok(Box::new(self.progress.wrap_read(input)))
    }

    fn schema_of(&self, class: &str) -> io::Result<Option<Schema>> {
        let short = class.rsplit(['.', '$']).next().unwrap_or(class);
        let given = self.classes.schema.iter().find(|(name, _)| name == class || name == short);
        let ours = OUR_CLASSES
            .iter()
            .find(|(name, _)| class.strip_prefix("io.ferrodoop.io.") == Some(name));
        match (given, ours) {
            (Some((_, schema)), _) => Ok(Some(schema.clone())),
            (_, Some((_, preset))) => {
                Ok(presets::record_type(preset).ok().map(|found| found.schema))
            }
            _ => Err(io::Error::other(format!("give its fields with --schema {short}=FIELDS"))),
        }
    }
}

/// How far a command has read. It is drawn only where stderr is a terminal.
pub fn progress(shown: bool) -> ProgressBar {
    let style = ProgressStyle::with_template("{wide_bar} {bytes} of {total_bytes}, {eta} left");
    let bar = if shown { ProgressBar::new(0) } else { ProgressBar::hidden() };
    bar.with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
        .with_finish(ProgressFinish::AndClear)
}

pub struct Selection {
    pub files: Arc<Opened>,
    /// What the folder has, if the PATH is one.
    pub folder: Option<Vec<Entry>>,
    pub parts: Vec<Entry>,
    pub receipt: Option<Receipt>,
}

impl Selection {
    pub fn open_all(
        texts: &[String],
        classes: &Classes,
        progress: &ProgressBar,
    ) -> Result<Vec<Self>> {
        texts.iter().map(|text| Self::open(text, classes, progress).context(text.clone())).collect()
    }

    pub fn open(text: &str, classes: &Classes, progress: &ProgressBar) -> Result<Self> {
        let (store, path) = Store::open(text)?;
        let (found, mut parts, mut folder) = (store.find(&path)?, Vec::new(), None);
        let alone = found.len() == 1;
        for entry in found {
            if entry.size.is_some() {
                // Hadoop's readers pass over these names too, unless one is asked for.
                parts.extend(Some(entry).filter(|entry| entry.path == path || !entry.is_hidden()));
                continue;
            }
            let entries = if entry.path == path || !entry.is_hidden() {
                store.list(&entry.path)?
            } else {
                Vec::new()
            };
            // A collection's name may start with an underscore.
            let is_described = |dump: &Entry| {
                entries.iter().any(|other| {
                    other.name() == dump.name().replace(".bson", ".metadata.json")
                        && other.path != dump.path
                })
            };
            for inner in entries.iter().filter(|inner| !inner.is_hidden() || is_described(inner)) {
                if inner.size.is_none() {
                    bail!(
                        "it holds the folder {}; name a file, a glob or a job's own folder",
                        inner.name()
                    );
                }
                parts.push(inner.clone());
            }
            folder = alone.then_some(entries);
        }
        if parts.iter().any(|part| files::content_name(&part.path).ends_with(".bson")) {
            parts.retain(|part| !files::is_metadata(&part.path));
        }
        let beside = match (&folder, parts.first().and_then(|part| part.path.rsplit_once('/'))) {
            (Some(entries), _) => entries.clone(),
            // The parts of one job have its columns, however they are named.
            (None, Some((above, name)))
                if name.starts_with("part-")
                    && parts.iter().all(|part| {
                        part.path.rsplit_once('/').is_some_and(|(other, _)| other == above)
                    }) =>
            {
                store.list(above).unwrap_or_default()
            }
            _ => Vec::new(),
        };
        let receipt = Receipt::among(beside.iter().map(Entry::name))?;
        progress.inc_length(parts.iter().filter_map(|part| part.size).sum());
        let files =
            Arc::new(Opened { store, classes: classes.clone(), progress: progress.clone() });
        Ok(Self { files, folder, parts, receipt })
    }

    pub fn each(&self) -> impl Iterator<Item = (&Self, &Entry)> {
        self.parts.iter().map(move |entry| (self, entry))
    }

    pub fn columns(&self) -> Result<Columns> {
        Ok(self.receipt.as_ref().map_or(Ok(Columns::default()), Receipt::columns)?)
    }

    /// Opens a part, and decompresses it.
    pub fn part<'a>(&self, entry: &'a Entry) -> Result<Part<'a>> {
        let content = files::decompress(&entry.path, self.files.open(&entry.path, 0)?)?;
        let mut content = BufReader::with_capacity(256 << 10, Decoded(content));
        let holds = Holds::of(&entry.path, content.fill_buf()?);
        Ok(Part { entry, holds, content, files: self.files.clone() })
    }
}

/// Has a decoder's errors say what they mean.
pub struct Decoded(Input);

impl Read for Decoded {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).map_err(|error| io::Error::other(files::read_error(error)))
    }
}

pub struct Part<'a> {
    entry: &'a Entry,
    pub holds: Holds,
    pub content: BufReader<Decoded>,
    files: Arc<Opened>,
}

impl Part<'_> {
    /// Visits each row, and says whether the last is whole. As `lines`, records come as text.
    pub fn rows(mut self, lines: bool, mut visit: impl FnMut(Row) -> Result<()>) -> Result<bool> {
        let (chunk, mut line, mut ended) = (self.entry.chunk(), Vec::new(), true);
        match self.holds {
            Holds::Records => inspect::records(self.files, chunk, lines, visit)?,
            Holds::Parquet => parquet::rows(self.files, chunk, visit)?,
            Holds::Lines => {
                while self
                    .content
                    .by_ref()
                    .take(MAX_JSON_BYTES as u64)
                    .read_until(b'\n', &mut line)?
                    > 0
                {
                    ended = line.pop_if(|end| *end == b'\n').is_some();
                    if line.len() == MAX_JSON_BYTES {
                        bail!(Error::Data("a line is longer than 128 MiB".into()));
                    }
                    visit(Row::Line(line.strip_suffix(b"\r").unwrap_or(&line)))?;
                    line.clear();
                }
            }
        }
        Ok(ended)
    }

    pub fn count(self) -> Result<u64> {
        if self.holds == Holds::Parquet {
            return parquet::count(self.files.clone(), self.entry.chunk());
        }
        let mut rows = 0;
        let count = |_: Row| {
            rows += 1;
            Ok(())
        };
        self.rows(false, count).map(|_| rows)
    }
}

/// Puts a path in front of an error that does not have it.
pub fn naming<T>(path: &str, result: Result<T>) -> Result<T> {
    result.map_err(|error| {
        if error.to_string().starts_with(path) { error } else { error.context(path.to_owned()) }
    })
}
