//! Decodes some columns of a row group, a batch at a time.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use arrow_array::{ArrayRef, RecordBatch, StructArray};
use bson::RawDocument;
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReader,
    ParquetRecordBatchReaderBuilder,
};
use parquet::file::metadata::ColumnChunkMetaData;

use super::bytes::FileBytes;
use super::footer::Footer;
use crate::columnar::{Column, Layout, Precision};
use crate::io::Files;
use crate::io::folders::FolderTypes;
use crate::{Error, Result};

/// About how many bytes a batch has, unless a single row has more.
const BATCH_BYTES: i64 = 2 << 20;
const BATCH_ROWS: i64 = 4096;

/// The memory for the compressed bytes of all columns.
const READ_AHEAD: u64 = 8 << 20;

pub struct Batches {
    bytes: FileBytes,
    reader: ParquetRecordBatchReader,
}

impl Batches {
    /// Reads these leaves, in all rows of the group or only in some.
    pub fn new(
        footer: &Footer,
        group: usize,
        leaves: &BTreeSet<usize>,
        rows: Option<Range<usize>>,
    ) -> Result<Self> {
        let (bytes, metadata) = (footer.bytes.clone(), footer.metadata.clone());
        let reader = bytes.checked(|| {
            let own = footer.metadata.metadata().row_group(group);
            let chunks = || leaves.iter().map(|&leaf| own.column(leaf));
            let extents = chunks()
                .map(|chunk| chunk.byte_range())
                .map(|(start, length)| start..start + length);
            bytes.expect(extents, if rows.is_some() { 0 } else { READ_AHEAD });
            let size: i64 =
                chunks().map(|chunk| chunk.uncompressed_size() + 16 * chunk.num_values()).sum();
            let batch = (BATCH_BYTES / (size / own.num_rows().max(1)).max(1)).clamp(1, BATCH_ROWS);
            let mask = ProjectionMask::leaves(metadata.parquet_schema(), leaves.iter().copied());
            let builder =
                ParquetRecordBatchReaderBuilder::new_with_metadata(bytes.clone(), metadata)
                    .with_row_groups(vec![group])
                    .with_projection(mask)
                    .with_batch_size(batch as usize);
            match rows {
                Some(rows) => builder.with_offset(rows.start).with_limit(rows.len()).build(),
                None => builder.build(),
            }
        })?;
        Ok(Self { bytes, reader })
    }

    /// The next rows as a struct, and their number.
    pub fn next(&mut self, layout: &Layout) -> Result<Option<(Column, usize)>> {
        Ok(self.bytes.checked(|| self.reader.next().transpose())?.map(|batch| {
            let count = batch.num_rows();
            (Column::new(layout, &(Arc::new(StructArray::from(batch)) as ArrayRef)), count)
        }))
    }
}

/// Visits the batches of a file whose fields have ids, each with the number of its first row. They have the
/// leaves that `wants_leaf` takes by their ids, from the row groups that `wants_group` takes.
pub fn each_batch(
    mut footer: Footer,
    wants_leaf: impl Fn(i32) -> bool,
    wants_group: impl Fn(&[&ColumnChunkMetaData]) -> bool,
    mut visit: impl FnMut(usize, RecordBatch) -> Result<()>,
) -> Result<()> {
    let metadata = footer.metadata.metadata().clone();
    // Without string views, which our writers do not take.
    let options = ArrowReaderOptions::new().with_skip_arrow_metadata(true);
    footer.metadata =
        footer.bytes.checked(|| ArrowReaderMetadata::try_new(metadata.clone(), options))?;
    let columns = metadata.file_metadata().schema_descr().columns();
    let is_wanted = |&leaf: &usize| {
        let about = columns[leaf].self_type().get_basic_info();
        about.has_id() && wants_leaf(about.id())
    };
    let (leaves, mut first_row): (BTreeSet<_>, _) =
        ((0..columns.len()).filter(is_wanted).collect(), 0);
    if leaves.is_empty() {
        return Err(Error::Data("it lacks the table's field ids".into()));
    }
    for (index, group) in metadata.row_groups().iter().enumerate() {
        if wants_group(&leaves.iter().map(|&leaf| group.column(leaf)).collect::<Vec<_>>()) {
            let (Batches { bytes, mut reader }, mut row) =
                (Batches::new(&footer, index, &leaves, None)?, first_row);
            while let Some(batch) = bytes.checked(|| reader.next().transpose())? {
                let count = batch.num_rows();
                visit(row, batch)?;
                row += count;
            }
        }
        first_row += group.num_rows() as usize;
    }
    Ok(())
}

/// A file's rows, as any reader of Parquet sees them.
pub struct ParquetReader {
    footer: Footer,
    folders: Vec<Column>,
}

impl ParquetReader {
    pub fn open(files: Arc<dyn Files>, path: &str) -> Result<Self> {
        Ok(Self { footer: Footer::read(files, path, false)?, folders: Vec::new() })
    }

    /// Adds the columns of the file's partition folders to each row.
    pub fn with_folders(self, path: &str, types: &FolderTypes) -> Result<Self> {
        let (mut values, layout) = (self.footer.folder_values(path, types)?, self.footer.layout()?);
        // Every row has every column.
        for (nth, (name, _)) in types.values(path)?.into_iter().enumerate() {
            if layout.field(&name).is_none() && values.iter().all(|it| it.0 != name) {
                values.insert(nth.min(values.len()), (name, bson::RawBson::Null));
            }
        }
        let values = values.into_iter();
        Ok(Self {
            folders: values.map(|(name, value)| Column::constant(&name, value)).collect(),
            ..self
        })
    }

    pub fn count(&self) -> u64 {
        self.footer.metadata.metadata().file_metadata().num_rows() as u64
    }

    pub fn for_each<E: From<Error>>(
        self,
        mut visit: impl FnMut(&RawDocument) -> Result<(), E>,
    ) -> Result<(), E> {
        let (layout, mut bytes) = (self.footer.plain_layout()?, Vec::new());
        for group in 0..self.footer.metadata.metadata().num_row_groups() {
            let mut batches =
                Batches::new(&self.footer, group, &layout.leaves.clone().collect(), None)?;
            while let Some((mut rows, count)) = batches.next(&layout)? {
                rows.add_fields(&self.folders);
                for row in 0..count {
                    bytes.clear();
                    rows.write_document(row, Precision::Exact, &mut bytes)?;
                    visit(RawDocument::from_bytes(&bytes).map_err(Error::from)?)?;
                }
            }
        }
        Ok(())
    }
}
