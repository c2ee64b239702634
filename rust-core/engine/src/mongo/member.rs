//! Pins a job whose splits are record id ranges to the server that assigned those ids.
//!
//! Each replica set member assigns its own record ids, and reassigns them when it resyncs or
//! replays its oplog after a crash. Both involve a restart, so the job is pinned to one process. A
//! standalone server journals its record ids, so they survive a restart.

use std::sync::Arc;

use bson::oid::ObjectId;
use bson::{Document, RawDocumentBuf, doc, rawdoc};
use mongodb::options::{SelectionCriteria, ServerAddress};
use serde::{Deserialize, Serialize};

use super::client::catalog::number;
use super::client::connection::Connection;
use super::extent::{self, Extent, id};
use super::query::Query;
use crate::base::Miss;
use crate::{Error, Result};

/// The most bytes of ids in one `$in` query.
const ID_BYTES: usize = 4 << 20;

/// A document's `_id`, record id and size.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct RecordLocation {
    /// The `_id`, wrapped as `{_id: ...}`.
    pub id: RawDocumentBuf,
    pub record: u64,
    pub bytes: u64,
}

impl RecordLocation {
    pub fn projection() -> Document {
        doc! { "record": { "$meta": "recordId" }, "bytes": { "$bsonSize": "$$ROOT" } }
    }

    pub fn read(found: &RawDocumentBuf) -> Result<Self> {
        Ok(Self {
            id: rawdoc! { "_id": id(found)? },
            record: number(found, "record")?,
            bytes: number(found, "bytes")?,
        })
    }

    /// Looks up the documents with these ids, and omits those that do not exist.
    pub async fn all(connection: &mut Connection, ids: Vec<RawDocumentBuf>) -> Result<Vec<Self>> {
        let longest = ids.iter().map(|listed| listed.as_bytes().len()).max().unwrap_or(1);
        let (query, mut located) = (Query::of_fields(Self::projection()), Vec::new());
        for some in ids.chunks((ID_BYTES / longest).max(1)) {
            let command = extent::command(&connection.uri, &Extent::Ids(some.to_vec()), &query)?;
            for found in connection.all(command).await? {
                located.push(Self::read(&found)?);
            }
        }
        Ok(located)
    }
}

/// Identifies the server process that assigned a split's record ids.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Member {
    process: ObjectId,
    standalone: bool,
    /// Its address in the replica set, or `None` for a standalone server or a direct connection.
    host: Option<String>,
    /// Known documents that show whether a restarted standalone server kept its record ids.
    pub landmarks: Vec<RecordLocation>,
    /// Whether the command can go on with other members, so that a task need not wait for this one.
    replaceable: bool,
}

impl Member {
    /// Identifies the server that the connection currently selects.
    pub async fn of(connection: &mut Connection) -> Result<Self> {
        let hello = connection.command(rawdoc! { "isMaster": 1 }).await?;
        let direct = connection.uri.connection.direct_connection == Some(true);
        Ok(Self {
            process: hello.get_document("topologyVersion")?.get_object_id("processId")?,
            standalone: !hello.contains_key("setName"),
            host: hello.get_str("me").ok().filter(|_| !direct).map(String::from),
            landmarks: Vec::new(),
            replaceable: false,
        })
    }

    /// Lets tasks give up on it soon, if the URI can lead to other members.
    pub fn allow_replacing(&mut self) {
        self.replaceable = self.host.is_some();
    }

    /// Its address, if tasks are to give up on it soon.
    pub fn replaceable_host(&self) -> Option<&str> {
        self.host.as_deref().filter(|_| self.replaceable)
    }

    /// Routes all of the connection's later commands to this member.
    pub fn bind(&self, connection: &mut Connection) -> Result<()> {
        if let Some(host) = &self.host {
            let address =
                ServerAddress::parse(host).map_err(|error| Error::Io(error.kind.to_string()))?;
            connection.criteria =
                SelectionCriteria::Predicate(Arc::new(move |server| *server.address() == address));
        }
        Ok(())
    }

    /// Fails if the server's record ids may have changed since planning. A process id is never
    /// reused, so a match also proves that the earlier commands ran on the same process.
    pub async fn confirm(&self, connection: &mut Connection) -> Result<()> {
        let now = Self::of(connection).await?;
        if now.process == self.process {
            return Ok(());
        }
        if self.standalone && now.standalone {
            let ids = self.landmarks.iter().map(|landmark| landmark.id.clone()).collect();
            let unmoved = |now: &RecordLocation| {
                self.landmarks.iter().any(|then| then.id == now.id && then.record == now.record)
            };
            let found = RecordLocation::all(connection, ids).await?;
            if !found.is_empty() && found.iter().all(unmoved) {
                return Ok(());
            }
        }
        Err(Miss::Member.error(format_args!(
            "{}: the server at {} was restarted, resynced or replaced, and may store the documents in \
             another order",
            connection.uri,
            self.host.as_ref().unwrap_or(&connection.uri.hosts)
        )))
    }
}
