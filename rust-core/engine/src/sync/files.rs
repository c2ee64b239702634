//! The table's data files during a run: which of their rows are deleted, and which files are rewritten.

use std::collections::BTreeMap;
use std::sync::Arc;

use arrow_array::BooleanArray;
use arrow_array::cast::AsArray;
use arrow_buffer::BooleanBufferBuilder;
use arrow_schema::Schema;
use parquet::file::metadata::ColumnChunkMetaData;
use serde::Serialize;

use super::changed_ids::SortedIds;
use super::columns::Columns;
use super::table::DataFile;
use crate::base::Report;
use crate::exec::TaskContext;
use crate::formats::Encoding;
use crate::formats::iceberg::{FileMetrics, conform, deletes, metrics_of};
use crate::formats::parquet::footer::Footer;
use crate::formats::parquet::reader::each_batch;
use crate::formats::parquet::writer::ParquetEncoder;
use crate::io::{Destination, Files, PartFile};
use crate::plan::USUAL_MEMORY;
use crate::{Error, Result};

/// A file is rewritten once one in this many of its rows is deleted.
const DELETED_SHARE: u64 = 5;

/// A partition's files below this size are merged once it has this many.
const SMALL_BYTES: u64 = 8 << 20;
const MOST_SMALL_FILES: usize = 6;

/// The most bytes that are rewritten into one file, and in one run.
const FILE_BYTES: u64 = 128 << 20;
const RUN_BYTES: u64 = 1 << 30;

struct Entry {
    file: DataFile,
    /// For a file of this run.
    metrics: Option<FileMetrics>,
    /// A bit for each row, once this run has deleted one.
    deleted: Option<BooleanBufferBuilder>,
}

pub struct TableFiles {
    entries: Vec<Entry>,
    files: Arc<dyn Files>,
    folder: String,
    destination: Arc<dyn Destination>,
    key_id: i32,
    partition_ids: Vec<i32>,
    delta: Delta,
}

/// What a commit adds and removes.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Delta {
    added: Vec<FileMetrics>,
    removed: Vec<String>,
    added_deletes: Vec<AddedDeletes>,
    removed_deletes: Vec<String>,
    pub rows_written: u64,
    pub rows_deleted: u64,
    pub rewritten: usize,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct AddedDeletes {
    path: String,
    bytes: u64,
    rows: u64,
    data_file: String,
}

impl Delta {
    pub fn is_empty(&self) -> bool {
        self.added.is_empty() && self.removed.is_empty() && self.added_deletes.is_empty()
    }
}

impl Entry {
    fn deleted_rows(&self) -> u64 {
        self.deleted
            .iter()
            .flat_map(|bits| bits.as_slice())
            .map(|byte| u64::from(byte.count_ones()))
            .sum()
    }

    /// Its bits, which start as its delete files have them.
    fn deleted(&mut self, files: &Arc<dyn Files>) -> Result<&mut BooleanBufferBuilder> {
        if self.deleted.is_none() {
            let DataFile { path, rows, deletes, .. } = &self.file;
            let mut bits = BooleanBufferBuilder::new(*rows as usize);
            bits.append_n(*rows as usize, false);
            for delete_file in deletes {
                let delete = |row| {
                    if row >= bits.len() {
                        return Err(Error::Data(format!(
                            "it deletes a row that {path} does not have"
                        )));
                    }
                    bits.set_bit(row, true);
                    Ok(())
                };
                Footer::read(files.clone(), &delete_file.path, false)
                    .and_then(|footer| deletes::read(footer, path, delete))
                    .map_err(|why| why.at(&delete_file.path))?;
            }
            self.deleted = Some(bits);
        }
        self.deleted.as_mut().ok_or_else(|| Error::Io("a file has no delete bits".into()))
    }

    /// Marks the rows that have these keys, and returns how many were not deleted already.
    fn delete_rows(&mut self, ids: &SortedIds, key_id: i32, files: &Arc<dyn Files>) -> Result<u64> {
        let (mut count, footer) = (0, Footer::read(files.clone(), &self.file.path, false)?);
        let may_have_some = |chunks: &[&ColumnChunkMetaData]| {
            let bounds =
                chunks[0].statistics().and_then(|it| it.min_bytes_opt().zip(it.max_bytes_opt()));
            bounds.is_none_or(|(low, high)| ids.has_any_in(low, high))
        };
        each_batch(
            footer,
            |id| id == key_id,
            may_have_some,
            |first_row, batch| {
                let keys = batch
                    .column(0)
                    .as_binary_opt::<i32>()
                    .ok_or_else(|| Error::Data("its key is not binary".into()))?;
                for (row, key) in (first_row..).zip(keys) {
                    if key.is_some_and(|key| ids.contains(key)) {
                        let deleted = self.deleted(files)?;
                        count += u64::from(!deleted.get_bit(row));
                        deleted.set_bit(row, true);
                    }
                }
                Ok(())
            },
        )?;
        Ok(count)
    }
}

impl TableFiles {
    /// The context creates files in `folder`.
    pub fn new(
        existing: Vec<DataFile>,
        files: Arc<dyn Files>,
        folder: &str,
        context: &TaskContext,
        columns: &Columns,
    ) -> Result<Self> {
        Ok(Self {
            entries: existing
                .into_iter()
                .map(|file| Entry { file, metrics: None, deleted: None })
                .collect(),
            files,
            folder: folder.into(),
            destination: context.destination.clone(),
            key_id: columns.key_id(),
            partition_ids: columns.partition()?.iter().map(|field| field.source).collect(),
            delta: Delta::default(),
        })
    }

    fn path_of(&self, name: &str) -> String {
        format!("{}/{name}", self.folder)
    }

    fn metrics(&self, path: &str) -> Result<FileMetrics> {
        let footer = Footer::read(self.files.clone(), path, false).map_err(|why| why.at(path))?;
        Ok(metrics_of(path, &footer, &self.partition_ids))
    }

    pub fn add_named(&mut self, name: &str) -> Result<()> {
        self.add(&self.path_of(name))
    }

    /// Takes a data file that this run has written.
    pub fn add(&mut self, path: &str) -> Result<()> {
        let metrics = self.metrics(path)?;
        let key = metrics.columns.iter().find(|column| column.id == self.key_id);
        let file = DataFile {
            path: path.into(),
            bytes: metrics.bytes,
            rows: metrics.rows,
            // Iceberg works out its partition at the commit, so it is merged with no other file until then.
            partition: path.into(),
            keys: key.and_then(|key| key.bounds.clone()),
            deletes: Vec::new(),
        };
        self.delta.rows_written += file.rows;
        self.entries.push(Entry { file, metrics: Some(metrics), deleted: None });
        Ok(())
    }

    pub fn delete_rows(&mut self, ids: &SortedIds) -> Result<()> {
        for entry in self.entries.iter_mut().filter(|it| it.file.rows > 0 && !ids.is_empty()) {
            let bounds = entry.file.keys.as_ref().map(|bounds| bounds.each_ref().map(hex::decode));
            if !matches!(bounds, Some([Ok(low), Ok(high)]) if !ids.has_any_in(&low, &high)) {
                let deleted = entry.delete_rows(ids, self.key_id, &self.files);
                self.delta.rows_deleted += deleted.map_err(|why| why.within(&entry.file.path))?;
            }
        }
        Ok(())
    }

    /// Groups of entries that each become one file. The most deleted come first.
    fn rewrites(&self) -> Vec<Vec<usize>> {
        let mut partitions: BTreeMap<_, (Vec<_>, Vec<_>)> = BTreeMap::new();
        for (index, entry) in self.entries.iter().enumerate() {
            let (DataFile { rows, bytes, partition, .. }, deleted) =
                (&entry.file, entry.deleted_rows());
            let (worn, small) = partitions.entry(partition).or_default();
            if deleted < *rows && deleted * DELETED_SHARE >= *rows {
                worn.push(index);
            } else if deleted < *rows && *bytes < SMALL_BYTES {
                small.push(index);
            }
        }
        let mut groups: Vec<(u64, Vec<usize>)> = Vec::new();
        for (worn, small) in partitions.into_values() {
            let (first, merges) = (groups.len(), small.len() >= MOST_SMALL_FILES);
            for index in worn.into_iter().chain(small.into_iter().filter(|_| merges)) {
                let bytes = self.entries[index].file.bytes;
                match groups[first..].last_mut() {
                    Some((sum, group)) if *sum + bytes <= FILE_BYTES => {
                        *sum += bytes;
                        group.push(index);
                    }
                    _ => groups.push((bytes, vec![index])),
                }
            }
        }
        groups.sort_by_cached_key(|(_, group)| {
            std::cmp::Reverse(group.iter().map(|&it| self.entries[it].deleted_rows()).sum::<u64>())
        });
        let affordable = groups.into_iter().scan(0, |spent, (bytes, group)| {
            *spent += bytes;
            (*spent - bytes < RUN_BYTES).then_some(group)
        });
        affordable.collect()
    }

    fn rewrite(&mut self, group: &[usize], name: &str, columns: &Columns) -> Result<()> {
        let codec = match columns.stage.column_options().map(|it| it.encoding) {
            Some(Encoding::Parquet(codec)) => codec,
            _ => Default::default(),
        };
        let (file, schema) = (
            PartFile::create(&*self.destination, name, None)?,
            Schema::new(columns.fields.clone()),
        );
        let (mut encoder, mut rows) =
            (ParquetEncoder::new(file, schema.into(), codec, USUAL_MEMORY), 0);
        for &index in group {
            let entry = &mut self.entries[index];
            let kept = !&entry.deleted(&self.files)?.finish_cloned();
            let copy = |first_row, batch: arrow_array::RecordBatch| {
                let kept = BooleanArray::new(kept.slice(first_row, batch.num_rows()), None);
                let batch = arrow_select::filter::filter_record_batch(&batch, &kept)
                    .map_err(|why| Error::Io(why.to_string()))?;
                rows += batch.num_rows();
                encoder.append(&conform(batch, &columns.fields)?)
            };
            let path = &entry.file.path;
            Footer::read(self.files.clone(), path, false)
                .and_then(|footer| each_batch(footer, |_| true, |_| true, copy))
                .map_err(|why| why.at(path))?;
        }
        encoder.close(&mut Report::default())?;
        let metrics = self.metrics(&self.path_of(name))?;
        self.delta.added.extend((rows > 0).then_some(metrics));
        self.delta.rewritten += group.len();
        Ok(())
    }

    fn write_deletes(
        &mut self,
        name: &str,
        data_file: String,
        mut deleted: BooleanBufferBuilder,
    ) -> Result<()> {
        let (deleted, mut report) = (deleted.finish(), Report::default());
        deletes::write(
            PartFile::create(&*self.destination, name, None)?,
            &data_file,
            deleted.set_indices(),
            &mut report,
        )?;
        let (bytes, rows) =
            (report.files.iter().map(|file| file.bytes).sum(), deleted.count_set_bits() as u64);
        self.delta.added_deletes.push(AddedDeletes {
            path: self.path_of(name),
            bytes,
            rows,
            data_file,
        });
        Ok(())
    }

    /// Rewrites files, and gives each other file that has lost rows one delete file for all of them.
    pub fn finish(mut self, columns: &Columns) -> Result<Delta> {
        let mut is_rewritten = vec![false; self.entries.len()];
        for (number, group) in self.rewrites().iter().enumerate() {
            self.rewrite(group, &format!("merged-{number:05}.parquet"), columns)?;
            group.iter().for_each(|&index| is_rewritten[index] = true);
        }
        for (number, entry) in std::mem::take(&mut self.entries).into_iter().enumerate() {
            let is_gone = is_rewritten[number] || entry.deleted_rows() == entry.file.rows;
            let Entry { file, metrics, deleted } = entry;
            if is_gone || deleted.is_some() {
                self.delta
                    .removed_deletes
                    .extend(file.deletes.into_iter().filter(|it| !it.is_shared).map(|it| it.path));
            }
            if is_gone {
                self.delta.removed.extend(metrics.is_none().then_some(file.path));
                continue;
            }
            self.delta.added.extend(metrics);
            if let Some(deleted) = deleted {
                self.write_deletes(&format!("deletes-{number:05}.parquet"), file.path, deleted)?;
            }
        }
        Ok(self.delta)
    }
}
