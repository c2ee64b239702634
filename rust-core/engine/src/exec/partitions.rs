//! Writes rows that come partition by partition into Hive's folders, with one file open at a time.

use std::collections::HashMap;
use std::fmt::Display;

use bson::{RawBsonRef as Bson, RawDocument, RawDocumentBuf};

use super::sink::{PartFiles, Target};
use crate::base::Report;
use crate::base::error::{refuse, wrong};
use crate::document::build::append_value;
use crate::document::order::{self, Collation};
use crate::document::{self, elements};
use crate::io::Output;
use crate::io::folders::{folder_name, text_of};
use crate::io::output::reject_document;
use crate::ops::sort::merge::damaged;
use crate::plan::PartitionColumn;
use crate::row::tagged;
use crate::types::Kind;
use crate::{Error, Result};

/// For one task. More would show a mistake, such as folders by a time in the place of its day.
const MOST_PARTITIONS: usize = 100_000;

/// What HDFS and Linux allow a name.
const LONGEST_NAME: usize = 255;

struct Partition {
    folders: String,
    /// Equal numbers have one key, whatever their types.
    key: Vec<u8>,
    fields: RawDocumentBuf,
}

pub struct Partitions {
    files: PartFiles,
    columns: Vec<PartitionColumn>,
    name: String,
    /// The values of the last row's partition, as the pipeline has encoded them, and their key.
    values: Vec<u8>,
    key: Vec<u8>,
    open: Option<Box<dyn Output>>,
    /// How many files each folder has. Values such as `12` and `"12"` share a folder, and not a file.
    counts: HashMap<String, u32>,
}

impl Partitions {
    pub fn new(files: PartFiles, columns: Vec<PartitionColumn>, name: String) -> Self {
        let (values, key, open, counts) = Default::default();
        Self { files, columns, name, values, key, open, counts }
    }

    fn partition_of(&self, mut values: &[u8], row: &RawDocument) -> Result<Partition> {
        let (mut folders, mut key, mut fields) = (String::new(), Vec::new(), vec![0; 4]);
        for PartitionColumn { name, is_field, .. } in &self.columns {
            let value = tagged::read(&mut values).ok_or_else(damaged)?.to_bson(Kind::Any);
            let name_in = |why: Error| why.at(format_args!("--partition-by {name}"));
            let folder = folder_name(name, &text_of(value).map_err(name_in)?);
            if folder.len() > LONGEST_NAME {
                return Err(name_in(wrong(folder, "is too long for a folder's name")));
            }
            folders += &(folder + "/");
            order::write(value, Collation::Simple, &mut key);
            // The row's own integer has its width.
            let own = elements::named(row, name)?
                .filter(|own| own.as_i32().is_some() && order::compare(*own, value).is_eq());
            if *is_field && value != Bson::Null {
                append_value(name.as_bytes(), own.unwrap_or(value), &mut fields);
            }
        }
        document::close(0, &mut fields);
        Ok(Partition { folders, key, fields: RawDocumentBuf::from_bytes(fields)? })
    }

    fn start(
        &mut self,
        Partition { folders, key, fields }: Partition,
        report: &mut Report,
    ) -> Result<()> {
        self.flush(true, report)?;
        self.files.destination.keep_alive()?;
        let name = match self.counts.get(&folders) {
            Some(count) => format!("{folders}{}-{count}", self.name),
            None if self.counts.len() < MOST_PARTITIONS => format!("{folders}{}", self.name),
            None => {
                return refuse(format!(
                    "--partition-by makes over {MOST_PARTITIONS} folders, such as {folders}; use fewer values, as day(F) does of a time"
                ));
            }
        };
        *self.counts.entry(folders).or_default() += 1;
        if let Target::Documents(output) = self.files.create(&name, Some(&fields))? {
            (self.open, self.key) = (Some(output), key);
        }
        Ok(())
    }

    #[inline]
    pub fn put(
        &mut self,
        values: &[u8],
        row: &RawDocument,
        place: &dyn Display,
        report: &mut Report,
    ) -> Result<()> {
        if values != self.values {
            match self.partition_of(values, row) {
                Ok(partition) if partition.key == self.key => {}
                Ok(partition) => self.start(partition, report)?,
                Err(reason) => return reject_document(report, place, reason, row),
            }
            values.clone_into(&mut self.values);
        }
        self.open.as_mut().ok_or_else(damaged)?.put(row, place, report)
    }

    pub fn flush(&mut self, last: bool, report: &mut Report) -> Result<()> {
        self.open.as_mut().map_or(Ok(true), |output| output.flush(last, report))?;
        self.open.take_if(|_| last);
        Ok(())
    }
}
