//! Makes a snapshot cursor through mongos see each distributed transaction whole.
//!
//! A transaction that moves a document may have committed on one shard while it is still prepared on
//! the other. Only the command that opens a cursor waits for its outcome. A `getMore` reads past it,
//! even at a snapshot, and so finds the document on neither shard or on both. mongos fetches all of
//! an aggregation's input with `getMore`.
//!
//! A fence is a `find` that visits the same documents at the same snapshot and matches none, so that
//! it runs entirely in its opening command. Once it returns, no transaction that belongs in the
//! snapshot is still prepared on them. That holds only for the members that ran it, and mongos may
//! choose another secondary for each command, so a fenced read goes to the primaries.

use bson::{Document, RawDocument, RawDocumentBuf, cstr, doc, rawdoc};
use mongodb::options::{ReadPreference, SelectionCriteria};
use serde::{Deserialize, Serialize};

use super::client::connection::{Clock, Connection};
use super::client::uri::Uri;
use super::extent::{self, Extent, Origin, Snapshot};
use super::plan::explain::Explained;
use super::query::{Query, deterministic};
use crate::Result;

/// The `find` commands, without their read concern.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Fence(Vec<RawDocumentBuf>);

/// The server cannot simplify this filter, so it fetches each document in order to reject it.
fn matches_nothing() -> Document {
    doc! { "$expr": { "$not": ["$$ROOT"] } }
}

pub fn reads_primaries(connection: &Connection) -> bool {
    matches!(connection.criteria, SelectionCriteria::ReadPreference(ReadPreference::Primary))
}

/// Tells a user who has asked for other members that a fenced read cannot use them.
pub fn warn_of_primaries(origin: &Origin, connection: &Connection) {
    if origin.needs_fence() && !reads_primaries(connection) {
        log::warn!(
            "{} is read from the shards' primaries: on a secondary, this read could miss a \
             document that is moving between shards",
            connection.uri
        );
    }
}

impl Fence {
    /// Covers a range or a list of ids.
    pub fn of_extent(uri: &Uri, extent: &Extent) -> Result<Self> {
        let query = Query { filter: matches_nothing(), ..Query::of_fields(Document::new()) };
        Ok(Self(vec![extent::command(uri, extent, &query)?]))
    }

    /// Covers the documents that this filter matches.
    pub fn of_filter(uri: &Uri, filter: &RawDocument) -> Result<Self> {
        let nothing = RawDocumentBuf::try_from(&matches_nothing())?;
        Ok(Self(vec![
            rawdoc! { "find": &uri.collection[..], "filter": { "$and": [filter.to_owned(), nothing] } },
        ]))
    }

    /// Covers what the server's plan reads, which for a view is in the collections behind it.
    pub fn of_plan(plan: &Explained) -> Result<Self> {
        let mut finds = Vec::new();
        // A transaction cannot write to a time series.
        for scan in plan.scans().filter(|scan| !scan.collection.starts_with("system.buckets.")) {
            let filter = scan.filter.map(deterministic).unwrap_or_default();
            let find = RawDocumentBuf::try_from(&doc! {
                "find": scan.collection,
                "filter": { "$and": [filter, matches_nothing()] },
                "collation": scan.collation.cloned().unwrap_or_else(|| doc! { "locale": "simple" }),
            })?;
            if !finds.contains(&find) {
                finds.push(find);
            }
        }
        Ok(Self(finds))
    }

    /// Waits for the prepared transactions, and routes the connection to the primaries. Returns the
    /// origin with the snapshot that is now safe to read.
    pub async fn pass(&self, origin: &Origin, connection: &mut Connection) -> Result<Origin> {
        let mut origin = origin.clone();
        for find in &self.0 {
            connection.criteria = ReadPreference::Primary.into();
            let mut command = find.clone();
            command.append(cstr!("readConcern"), origin.read_concern(&connection.uri));
            let reply = connection.command(command).await?;
            let operation = reply.get_document("cursor")?.get_timestamp("atClusterTime")?;
            let now = reply.get_document("$clusterTime")?.get_timestamp("clusterTime")?;
            // A primary that is elected before the read must know the outcomes too.
            let majority = rawdoc! {
                "find": find.get_str("find")?,
                "batchSize": 0,
                "singleBatch": true,
                "readConcern": { "level": "majority", "afterClusterTime": now },
            };
            connection.command(majority).await?;
            origin.snapshot = Snapshot::Job;
            origin.clock = origin.clock.map(|clock| Clock { operation, ..clock });
        }
        Ok(origin)
    }
}
