//! What a stage reads, and how that is split.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::settings::Settings;
use crate::Result;
use crate::columnar::Layout;
use crate::formats::detect::is_named_parquet;
use crate::formats::dump::folder::keep_documents;
use crate::formats::parquet::footer::Footer;
use crate::formats::{Depth, Dialect, FileSource, TextOptions};
use crate::io::compression::{is_plain, is_splittable, weight};
use crate::io::folders::{self, FolderTypes};
use crate::io::splits::{self, SplitOptions};
use crate::io::{Chunk, FileBlock, Files, Source};
use crate::mongo::{self, Endpoints, ReadOptions};
use crate::types::Schema;

/// Files of this size are read whole in the place of a sample.
pub(super) const READ_WHOLE: u64 = 2 << 20;

#[derive(Clone, Serialize, Deserialize)]
pub enum SourcePlan {
    Files(TextOptions, Splitting),
    Collections(Schema, ReadOptions),
}

/// The content of one split or of several: chunks of files, or ranges of collections.
#[derive(Clone)]
pub struct Splits {
    pub files: Arc<dyn Files>,
    pub chunks: Vec<Chunk>,
    /// Each is the bytes of a [`mongo::Split`].
    pub ranges: Vec<Vec<u8>>,
}

fn folder_types<'a>(options: &TextOptions, paths: impl Iterator<Item = &'a str>) -> FolderTypes {
    let declared = options.given_columns().unwrap_or(&options.table.types);
    FolderTypes::infer(paths, declared, options.selection.filter.as_deref())
}

impl SourcePlan {
    /// For a user's Mapper. A table without a header has the record's fields, in their order.
    pub fn records(schema: &Schema, split: &Splits, settings: &Settings) -> Result<Self> {
        if !split.ranges.is_empty() {
            return Ok(Self::Collections(schema.clone(), settings.read_options()));
        }
        let options = settings.text_options(schema, Dialect::Table);
        let options = TextOptions {
            positions: Some(schema.clone()),
            selection: settings.selection_of_files()?,
            ..options
        };
        let mut plan = Self::Files(options, settings.splitting());
        plan.type_folders(split);
        Ok(plan)
    }

    /// Gives each column of the files' partition folders its type.
    pub(super) fn type_folders(&mut self, all: &Splits) {
        if let Self::Files(options, _) = self {
            options.folders = folder_types(options, all.chunks.iter().map(|chunk| &chunk.path[..]));
        }
    }

    /// Leaves out the Parquet files whose partition folders the filter excludes. A column that the files
    /// have themselves does not count, since its values may differ from the folder's.
    pub fn prune(&self, pieces: &mut Vec<FileBlock>, files: &Arc<dyn Files>) {
        let Self::Files(options, _) = self else { return };
        let Some(filter) = &options.selection.filter else { return };
        let is_excluded = |path: &str, stored: Option<&Layout>| {
            let mut columns = folders::columns_of(path);
            columns.retain(|(name, _)| stored.is_none_or(|layout| layout.field(name).is_none()));
            is_named_parquet(path) && folders::excludes(filter, &columns)
        };
        let Some(first) = pieces
            .iter()
            .map(|it| &it.chunk)
            .find(|it| it.length > 0 && is_excluded(&it.path, None))
        else {
            return;
        };
        // The job does not need the file, so it may be damaged.
        let stored =
            Footer::read(files.clone(), &first.path, false).and_then(|footer| footer.layout()).ok();
        let is_kept = |path: &str| !is_excluded(path, stored.as_ref());
        // The columns are typed from the folders that are left, and must not change by that.
        let paths = pieces.iter().map(|piece| &piece.chunk.path[..]);
        let kept = folder_types(options, paths.clone().filter(|path| is_kept(path)));
        if kept.agree_with(&folder_types(options, paths)) {
            pieces.retain(|piece| is_kept(&piece.chunk.path));
        }
    }

    pub fn schema(&self) -> &Schema {
        match self {
            Self::Files(TextOptions { schema, .. }, _) | Self::Collections(schema, _) => schema,
        }
    }

    /// Starts to read one split.
    pub fn open(&self, split: Splits, endpoints: &Endpoints) -> Result<Box<dyn Source>> {
        Ok(match self {
            Self::Files(options, _) => {
                Box::new(FileSource::new(split.files, split.chunks, options.clone()))
            }
            Self::Collections(schema, options) => Box::new(mongo::Reader::new(
                &split.ranges.concat(),
                schema,
                &options.connect(endpoints)?,
            )?),
        })
    }

    /// Starts to read a sample of all splits: about this many documents, or stretches of files.
    pub fn sample(
        &self,
        all: Splits,
        depth: Depth,
        rows: u64,
        endpoints: &Endpoints,
    ) -> Result<Vec<Box<dyn Source>>> {
        Ok(match self {
            Self::Files(..) if all.is_smaller_than(READ_WHOLE) => vec![self.open(all, endpoints)?],
            Self::Files(options, _) => {
                vec![Box::new(
                    FileSource::new(all.files, all.chunks, options.clone()).sampled(depth),
                )]
            }
            Self::Collections(schema, options) => {
                mongo::samples(&all.ranges, depth, rows, schema, &options.connect(endpoints)?)?
            }
        })
    }
}

impl Splits {
    /// Whether these are files that take less time to read than this many bytes of text.
    pub(super) fn is_smaller_than(&self, bytes: u64) -> bool {
        let cost = |chunk: &Chunk| (chunk.length * weight(&chunk.path)).max(16 << 10);
        self.ranges.is_empty() && self.chunks.iter().map(cost).sum::<u64>() < bytes
    }
}

/// How files are combined and cut into splits.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Splitting {
    /// The size of a split, unless Hadoop's settings give one.
    pub(super) bytes: u64,
    pub(crate) cuts_plain: bool,
    pub(super) cuts_bzip2: bool,
    /// A dump's folder may hold no more than one collection.
    pub(super) one_collection: bool,
}

impl Splitting {
    /// Makes splits of at most about `most` bytes. Zero leaves the choice here.
    pub fn plan(
        self,
        mut pieces: Vec<FileBlock>,
        most: u64,
        cores: u64,
    ) -> Result<Vec<Vec<Chunk>>> {
        keep_documents(&mut pieces, self.one_collection)?;
        let can_split = match (self.cuts_plain, self.cuts_bzip2) {
            (false, _) => |_: &str| false,
            (true, false) => is_plain,
            (true, true) => is_splittable,
        };
        let most = if most == 0 { self.bytes } else { most };
        Ok(splits::plan(pieces, cores, SplitOptions { most, can_split }))
    }
}
