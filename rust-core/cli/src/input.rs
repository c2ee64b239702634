//! How the commands open files: with progress, and with the record classes that they know.

use std::collections::HashMap;
use std::io;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context, Result};
use clap::Args;
use ferrodoop_engine::io::{Files, Input, ReadBuffer, TextLayout, decompress};
use ferrodoop_engine::plan::{self, Receipt};
use ferrodoop_engine::types::Schema;
use ferrodoop_engine::writable::RecordClasses;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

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

/// The receipts that have been looked for, by file system root and folder.
#[derive(Default)]
pub struct Receipts(Mutex<HashMap<[String; 2], Option<Arc<Receipt>>>>);

impl Receipts {
    /// The receipt in a file's folder.
    pub fn beside(
        &self,
        store: &Store,
        path: &str,
    ) -> ferrodoop_engine::Result<Option<Arc<Receipt>>> {
        let folder = path.rfind('/').map_or(store.here(), |slash| &path[..=slash]);
        let (key, mut known) = (
            [store.root().into(), folder.into()],
            self.0.lock().unwrap_or_else(PoisonError::into_inner),
        );
        if !known.contains_key(&key) {
            let entries = store.list(folder).unwrap_or_default();
            known.insert(
                key.clone(),
                Receipt::among(entries.iter().map(Entry::name))?.map(Arc::new),
            );
        }
        Ok(known[&key].clone())
    }
}

/// A store as the engine's files.
pub struct Opened {
    pub store: Arc<Store>,
    pub classes: Classes,
    pub progress: ProgressBar,
    pub receipts: Arc<Receipts>,
}

impl Opened {
    /// A file, decompressed.
    pub fn content(&self, path: &str) -> Result<ReadBuffer> {
        Ok(ReadBuffer::new(decompress(path, self.open(path, 0)?)?, 0))
    }
}

impl Files for Opened {
    fn open(&self, path: &str, offset: u64) -> io::Result<Input> {
        let input = self.store.read(path, offset).map_err(io::Error::other)?;
        Ok(Box::new(self.progress.wrap_read(input)))
    }

    fn length(&self, path: &str) -> io::Result<u64> {
        Ok(self.store.entry(path).map_err(io::Error::other)?.size.unwrap_or(0))
    }

    fn layout_of(&self, path: &str) -> ferrodoop_engine::Result<Option<Arc<TextLayout>>> {
        let layout =
            self.receipts.beside(&self.store, path)?.as_deref().map(Receipt::layout).transpose()?;
        Ok(layout.flatten().map(Arc::new))
    }
}

/// The files of a source that is a collection.
pub struct NoFiles;

impl Files for NoFiles {
    fn open(&self, _: &str, _: u64) -> io::Result<Input> {
        Err(io::ErrorKind::NotFound.into())
    }
}

impl RecordClasses for NoFiles {
    fn schema_of(&self, _: &str) -> io::Result<Option<Schema>> {
        Ok(None)
    }
}

impl RecordClasses for Opened {
    fn schema_of(&self, class: &str) -> io::Result<Option<Schema>> {
        let short = class.rsplit(['.', '$']).next().unwrap_or(class);
        let given = self.classes.schema.iter().find(|(name, _)| name == class || name == short);
        let ours = OUR_CLASSES
            .iter()
            .find(|(name, _)| class.strip_prefix("io.ferrodoop.io.") == Some(name));
        match (given, ours) {
            (Some((_, schema)), _) => Ok(Some(schema.clone())),
            (_, Some((_, preset))) => Ok(plan::record_type(preset).ok().map(|found| found.schema)),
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

/// Puts a path in front of an error that does not have it.
pub fn naming<T>(path: &str, result: Result<T>) -> Result<T> {
    result.map_err(|error| {
        if error.to_string().starts_with(path) { error } else { error.context(path.to_owned()) }
    })
}
