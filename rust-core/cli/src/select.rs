//! Resolves a PATH argument (a file, folder or glob) to the files to read.

use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use ferrodoop_engine::formats::{ICEBERG_READERS, companion, is_metadata};
use ferrodoop_engine::frontend::inspect::OutputColumns;
use ferrodoop_engine::io::content_name;
use ferrodoop_engine::io::folders::{self, FolderTypes};
use ferrodoop_engine::plan::Receipt;
use indicatif::ProgressBar;

use crate::input::{Classes, Opened, Receipts};
use crate::part::Part;
use crate::store::{Entry, Store, Stores, is_hidden};

/// Resolves PATHs. It caches clients and receipts, since a shell glob may give one PATH per part.
pub struct Finder {
    stores: Stores,
    classes: Classes,
    progress: ProgressBar,
    receipts: Arc<Receipts>,
}

pub struct Selection {
    pub files: Arc<Opened>,
    /// The folder's full listing, if the PATH names a single folder.
    pub folder: Option<Vec<Entry>>,
    pub parts: Vec<Entry>,
    pub receipt: Option<Arc<Receipt>>,
    /// How many levels of partition folders lie between the PATH and its parts, and their columns' types.
    pub depth: usize,
    pub folder_types: FolderTypes,
}

/// Adds the files among a folder's entries, and those in its partition folders. Returns their depth.
fn add_parts(store: &Store, entries: &[Entry], parts: &mut Vec<Entry>) -> Result<usize> {
    let may_be_iceberg = |it: &&Entry| it.size.is_none() && it.name() == "metadata";
    if let Some(metadata) = entries.iter().find(may_be_iceberg)
        && store.list(&metadata.path)?.iter().any(|it| it.name().ends_with(".metadata.json"))
    {
        bail!("it is {ICEBERG_READERS}");
    }
    let mut depth = 0;
    for inner in entries.iter().filter(|inner| is_shown(store, inner)) {
        match (inner.size, folders::column_of(inner.name())) {
            (Some(_), _) => parts.push(inner.clone()),
            (None, Some(_)) => {
                depth = depth.max(1 + add_parts(store, &store.list(&inner.path)?, parts)?)
            }
            (None, None) => bail!(
                "it holds the folder {}; name a file, a glob or a job's own folder",
                inner.name()
            ),
        }
    }
    Ok(depth)
}

fn receipt(entries: &[Entry]) -> Result<Option<Arc<Receipt>>> {
    Ok(Receipt::among(entries.iter().map(Entry::name))?.map(Arc::new))
}

/// Whether a job's input would include this entry when it lists a folder or expands a glob.
fn is_shown(store: &Store, entry: &Entry) -> bool {
    let beside = |name: String| entry.folder().to_owned() + &name;
    !entry.is_hidden()
        || (entry.size.is_none() && entry.name().starts_with('_') && entry.name().contains('='))
        || companion(entry.name()).is_some_and(|name| store.entry(&beside(name)).is_ok())
}

impl Finder {
    pub fn new(classes: &Classes, progress: &ProgressBar) -> Result<Self> {
        let (classes, progress) = (classes.clone(), progress.clone());
        Ok(Self { stores: Stores::new()?, classes, progress, receipts: Arc::default() })
    }

    pub fn all(&mut self, texts: &[String]) -> Result<Vec<Selection>> {
        texts.iter().map(|text| self.find(text).context(text.clone())).collect()
    }

    pub fn find(&mut self, text: &str) -> Result<Selection> {
        let (store, path) = self.stores.open(text)?;
        let (mut found, mut parts, mut folder) = (store.find(&path)?, Vec::new(), None);
        // A wildcard does not match hidden names (`_x`, `.x`): they must be spelled out.
        let typed = |name: &str| path.split('/').any(|own| own == name);
        found.retain(|entry| {
            (typed(entry.name()) || is_shown(&store, entry))
                && entry.folder().split('/').all(|name| !is_hidden(name) || typed(name))
        });
        ensure!(!found.is_empty(), "it matches only names that start with _ or a dot");
        let (alone, mut depth) = (found.len() == 1, 0);
        for entry in found {
            if entry.size.is_some() {
                parts.push(entry);
                continue;
            }
            let entries = store.list(&entry.path)?;
            depth = depth.max(add_parts(&store, &entries, &mut parts)?);
            folder = alone.then_some(entries);
        }
        if parts.iter().any(|part| content_name(&part.path).ends_with(".bson")) {
            parts.retain(|part| !is_metadata(&part.path));
        }
        let receipt = match &folder {
            Some(entries) => receipt(entries)?,
            None => self.receipt_beside(&store, &parts)?,
        };
        self.progress.inc_length(parts.iter().filter_map(|part| part.size).sum());
        let (classes, progress) = (self.classes.clone(), self.progress.clone());
        Ok(Selection {
            files: Arc::new(Opened { store, classes, progress, receipts: self.receipts.clone() }),
            folder_types: FolderTypes::of(parts.iter().map(|part| &part.path[..])),
            depth,
            folder,
            parts,
            receipt,
        })
    }

    /// Finds the receipt in the parts' folder, so that parts given by name get the job's columns.
    fn receipt_beside(&self, store: &Store, parts: &[Entry]) -> Result<Option<Arc<Receipt>>> {
        let first = parts.first().filter(|first| {
            first.name().starts_with("part-")
                && parts.iter().all(|part| part.folder() == first.folder())
        });
        Ok(first.map_or(Ok(None), |first| self.receipts.beside(store, &first.path))?)
    }
}

impl Selection {
    pub fn each(&self) -> impl Iterator<Item = (&Self, &Entry)> {
        self.parts.iter().map(move |entry| (self, entry))
    }

    /// A part's path below the folder.
    pub fn name_of<'a>(&self, entry: &'a Entry) -> &'a str {
        entry
            .path
            .rmatch_indices('/')
            .nth(self.depth)
            .map_or(&entry.path, |(slash, _)| &entry.path[slash + 1..])
    }

    pub fn columns(&self) -> Result<OutputColumns> {
        Ok(self.receipt.as_deref().map_or(Ok(OutputColumns::default()), OutputColumns::of)?)
    }

    pub fn part<'a>(&'a self, entry: &'a Entry) -> Result<Part<'a>> {
        Part::open(self.files.clone(), entry, (self.depth > 0).then_some(&self.folder_types))
    }
}
