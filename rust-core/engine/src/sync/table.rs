//! A table as Iceberg's library has found it.

use serde::{Deserialize, Serialize};

use super::columns::Columns;
use super::state::{Definition, Position};
use crate::formats::iceberg::FieldIds;
use crate::plan::Settings;
use crate::{Error, Result};

/// Everything is empty if the table does not exist.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Table {
    pub(super) ids: FieldIds,
    pub(super) format_version: u32,
    partition: Vec<PartitionField>,
    pub(super) definition: Option<String>,
    position: Option<String>,
    /// That of our last snapshot among the current one's ancestors, unless all have expired.
    snapshot_position: Option<String>,
    /// The sequence numbers of the last snapshot that we have made, and of the oldest of those ancestors.
    sequence: u64,
    oldest_sequence: u64,
    pub(super) files: Vec<DataFile>,
}

#[derive(PartialEq, Serialize, Deserialize)]
pub struct PartitionField {
    /// The id of a column.
    pub source: i32,
    pub transform: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct DataFile {
    pub path: String,
    pub bytes: u64,
    pub rows: u64,
    /// The same for the files of one partition.
    pub partition: String,
    /// The bounds of its keys, in hexadecimal.
    pub keys: Option<[String; 2]>,
    pub deletes: Vec<DeleteFile>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct DeleteFile {
    pub path: String,
    /// It also has rows for other data files. We write none such.
    pub is_shared: bool,
    pub is_by_position: bool,
}

fn changed<T>(what: &str) -> Result<T> {
    Err(Error::Data(format!("another tool has {what}")))
}

impl Table {
    pub fn from_json(text: &str) -> Result<Self> {
        serde_json::from_str(text)
            .map_err(|why| Error::Io(format!("the table is not usable: {why}")))
    }

    /// Where the last run has left off.
    pub(super) fn state(&self, settings: &Settings) -> Result<(Position, Definition)> {
        let definition = Definition::from_json(self.definition.as_deref().unwrap_or_default())?;
        definition.check_options(settings)?;
        let latest = Position::from_json(self.position.as_deref().unwrap_or_default())?;
        let of_snapshot = self.snapshot_position.as_deref().map(Position::from_json).transpose()?;
        if of_snapshot.is_none() && self.oldest_sequence < self.sequence {
            return changed(
                "rolled the table back to a snapshot whose place in the change stream is unknown",
            );
        }
        // After a rollback, the property is ahead of the rows.
        let position = of_snapshot.filter(|it| it.commit != latest.commit).unwrap_or(latest);
        if position.load != definition.load {
            return changed("rolled the table back to an earlier load");
        }
        Ok((position, definition))
    }

    /// Refuses a table that is no longer what our files are written for.
    pub(super) fn check(&self, columns: &Columns) -> Result<()> {
        if self.ids.known()?["fields"] != columns.iceberg_schema()?["fields"] {
            changed("changed the table's columns")
        } else if self.partition != columns.partition()? {
            changed("changed the table's partitioning")
        } else if self.files.iter().flat_map(|file| &file.deletes).any(|it| !it.is_by_position) {
            changed("added equality deletes")
        } else {
            Ok(())
        }
    }
}
