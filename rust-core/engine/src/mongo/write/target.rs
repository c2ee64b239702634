//! The collection that a job writes to, and how.

use std::collections::BTreeSet;
use std::time::Duration;

use bson::RawDocumentBuf;
use mongodb::options::{Acknowledgment, ReadPreference};
use serde::{Deserialize, Serialize};

use super::key_index;
use crate::base::error::refuse;
use crate::mongo::WriteOptions;
use crate::mongo::client::connection::{Connection, Timeouts, runtime};
use crate::mongo::client::retry::{AT_SUBMISSION, Retry};
use crate::mongo::client::uri::Uri;
use crate::mongo::client::{catalog, failure};
use crate::{Error, Result};

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    #[default]
    Insert,
    Replace,
    Update,
}

/// The interface that asks for a write. Advice in an error names its options.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub enum Caller {
    Job,
    Spark,
}

impl Caller {
    pub(super) fn key_option(self) -> &'static str {
        match self {
            Self::Job => "--key",
            Self::Spark => "idFieldList",
        }
    }

    pub(super) fn replace_option(self) -> &'static str {
        match self {
            Self::Job => "--mode replace",
            Self::Spark => "operationType=replace",
        }
    }
}

/// A collection, with the mode, the key and the write concern for it.
#[derive(Clone)]
pub struct Target {
    pub(super) uri: Uri,
    pub(super) mode: Mode,
    /// The paths of the fields that tell which document is meant.
    pub(super) key: Vec<String>,
    pub(super) concern: RawDocumentBuf,
    /// The read concern that sees only what is as safe as the write concern asks.
    pub(super) level: &'static str,
    pub(super) retry_time: Duration,
    /// See [`WriteOptions::nested`].
    pub(super) nested: BTreeSet<String>,
    pub(super) caller: Caller,
}

impl Target {
    pub(crate) fn new(uri: Uri, options: &WriteOptions) -> Result<Self> {
        let &WriteOptions { mode, ref key, retry_time, caller, .. } = options;
        let mut concern = uri.connection.write_concern.clone().unwrap_or_default();
        let level = match concern.w.get_or_insert(Acknowledgment::Majority) {
            Acknowledgment::Nodes(0) => {
                return refuse("w=0 would hide the documents that the server refuses");
            }
            Acknowledgment::Majority => "majority",
            _ => "local",
        };
        let key: Vec<String> = key.split(',').map(|path| path.trim().into()).collect();
        let is_path = |path: &String| {
            path.split('.')
                .all(|name| !name.is_empty() && !name.starts_with('$') && !name.contains('\0'))
        };
        if let Some(path) = key.iter().find(|path| !is_path(path)) {
            return refuse(format!("{}: {path:?} is no path of a field", caller.key_option()));
        }
        let target = Self {
            mode,
            key,
            concern: bson::serialize_to_raw_document_buf(&concern)?,
            level,
            retry_time,
            nested: options.nested.clone(),
            caller,
            uri,
        };
        if target.mode == Mode::Insert && !target.is_by_id() {
            return refuse("--key needs --mode replace or --mode update");
        }
        Ok(target)
    }

    pub(crate) fn is_by_id(&self) -> bool {
        self.key == ["_id"]
    }

    pub(super) fn key_has_id(&self) -> bool {
        self.key.iter().any(|path| path == "_id")
    }

    pub(super) async fn connect(&self, timeouts: Timeouts) -> Result<Connection> {
        let mut connection = Connection::open(&self.uri, timeouts, None).await?;
        connection.criteria = ReadPreference::Primary.into();
        Ok(connection)
    }

    /// Whether one of these reads the target, by whatever name.
    pub(super) fn is_among(&self, sources: &[Uri]) -> Result<bool> {
        let uuid = |uri| {
            runtime()?.block_on(async {
                let mut connection = Connection::open(uri, AT_SUBMISSION, None).await?;
                let found = catalog::look_up(&mut connection).await;
                connection.close().await;
                Ok::<_, Error>(found?.and_then(|collection| collection.uuid))
            })
        };
        let Some(own) = sources.first().map(|_| uuid(&self.uri)).transpose()?.flatten() else {
            return Ok(false);
        };
        sources
            .iter()
            .try_fold(false, |found, source| Ok(found || uuid(source)?.as_ref() == Some(&own)))
    }

    /// Runs commands on the primary, outside any task, and again after a lost connection.
    pub(super) fn run<T>(
        &self,
        mut work: impl AsyncFnMut(&mut Connection) -> Result<T>,
    ) -> Result<T> {
        let on_primary = async |connection: &mut Connection| {
            connection.criteria = ReadPreference::Primary.into();
            connection.command(bson::rawdoc! { "ping": 1 }).await?;
            work(connection).await
        };
        runtime()?
            .block_on(Retry::new(self.retry_time).at_submission(&self.uri, &mut false, on_primary))
    }

    /// Runs a command that writes, and fails unless all of it was done as the write concern asks.
    pub(super) async fn confirmed(
        &self,
        connection: &mut Connection,
        command: RawDocumentBuf,
    ) -> Result<()> {
        let reply = connection.command(command).await?;
        let first = reply.get_array("writeErrors").ok().and_then(|all| all.first()?.as_document());
        first.or(reply.get_document("writeConcernError").ok()).map_or(Ok(()), |error| {
            let (code, message) =
                (error.get_i32("code").unwrap_or(0), error.get_str("errmsg").unwrap_or_default());
            Err(failure::of_server(code, message, &self.uri))
        })
    }

    /// Refuses a key that names one of these top-level fields as if its dots made a path.
    pub(crate) fn check_columns<'a>(&self, mut names: impl Iterator<Item = &'a str>) -> Result<()> {
        names.find(|name| name.contains('.') && self.key.iter().any(|path| path == name)).map_or(Ok(()), |name| {
            refuse(format!(
                "--key: the column {name} has a dot in its name, which MongoDB would take for a path; \
                 without --key, a group is its row's _id"
            ))
        })
    }

    /// Refuses a collection that cannot be written. Unless its documents are kept, it needs no index on the key.
    pub(super) async fn check(
        &self,
        connection: &mut Connection,
        keeps_documents: bool,
    ) -> Result<()> {
        let uri = &self.uri;
        match catalog::look_up(connection).await? {
            Some(found) if found.kind != "collection" => Err(Error::Data(format!(
                "{uri} is a {}, which has no unique _id, so a retry could add a document twice",
                found.kind.replace("timeseries", "time series")
            ))),
            Some(found) if found.capped => Err(Error::Data(format!(
                "{uri} is capped, so the server would remove documents to make room for others"
            ))),
            Some(_) if keeps_documents => key_index::find(self, connection).await.map(drop),
            _ => Ok(()),
        }
    }
}
