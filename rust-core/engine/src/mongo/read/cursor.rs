//! One attempt to fetch an extent's batches, on its own connection. `Scan` handles the retries.

use std::time::Duration;

use bson::RawDocumentBuf;
use mongodb::options::ReadPreference;
use mongodb::raw_batch_cursor::{RawBatch, SessionRawBatchCursor};

use super::prefetch::Feed;
use super::storage_order::RecordIds;
use super::windows::Windows;
use crate::mongo::client::catalog;
use crate::mongo::client::connection::{Connection, Timeouts};
use crate::mongo::client::uri::Uri;
use crate::mongo::extent::{Extent, Origin};
use crate::mongo::fence::Fence;
use crate::mongo::query::Query;
use crate::mongo::unsplit::UnsplitCursor;
use crate::{Error, Result};

/// The target size of a batch. The server also caps each batch at 16 MiB.
pub const REPLY_BYTES: u64 = 4 << 20;
const REPLY_DOCUMENTS: u64 = 16_384;

pub struct Attempt {
    pub uri: Uri,
    pub origin: Origin,
    pub query: Query,
    pub timeouts: Timeouts,
    pub delay: Duration,
    /// Whether an earlier attempt failed before it reached any resume point.
    pub stalled: bool,
}

/// A batch, and the remainder that a retry would have to read after it.
pub struct Fetched {
    pub batch: RawBatch,
    pub rest: Remainder,
}

pub enum Remainder {
    /// The remainder must be derived from the `_id` values in the batch.
    AfterIds,
    Extent(Extent),
    Unknown,
}

enum Read {
    Cursor(SessionRawBatchCursor),
    RecordIds(RecordIds),
    Windows(Windows),
    Unsplit(UnsplitCursor),
    Empty,
}

impl Attempt {
    /// The batch size in documents, estimated from the average document size.
    pub fn reply_rows(&self) -> u64 {
        (REPLY_BYTES / self.origin.row_bytes.max(1)).clamp(2, REPLY_DOCUMENTS)
    }

    pub async fn open(
        &self,
        connection: &mut Connection,
        command: RawDocumentBuf,
    ) -> Result<SessionRawBatchCursor> {
        let cursor = connection.cursor(command, Some(self.reply_rows() as u32)).await?;
        if let Some(member) = &self.origin.member {
            member.confirm(connection).await?;
        }
        Ok(cursor)
    }

    pub fn command(&self, extent: &Extent) -> Result<RawDocumentBuf> {
        self.origin.read(&self.uri, extent, &self.query)
    }

    /// Passes the fence, and builds the command that reads the extent at the fence's snapshot.
    pub async fn fenced(
        &self,
        fence: &Fence,
        extent: &Extent,
        connection: &mut Connection,
    ) -> Result<RawDocumentBuf> {
        fence.pass(&self.origin, connection).await?.read(&self.uri, extent, &self.query)
    }

    /// Fails if the collection was dropped or replaced, which would look like a normal end of data.
    async fn check_collection(&self, connection: &mut Connection) -> Result<()> {
        if self.origin.member.is_none() {
            connection.criteria = ReadPreference::PrimaryPreferred { options: None }.into();
        }
        if catalog::look_up(connection).await?.is_none_or(|now| now.uuid != self.origin.uuid) {
            let uri = &self.uri;
            return Err(Error::Data(format!(
                "{uri} was dropped or replaced while the job read it"
            )));
        }
        Ok(())
    }

    async fn start(&self, extent: Extent, connection: &mut Connection) -> Result<Read> {
        if let Some(member) = &self.origin.member {
            member.bind(connection)?;
        }
        Ok(match extent {
            Extent::Empty => Read::Empty,
            Extent::RecordIds { after, last } => Read::RecordIds(RecordIds::new(after, last)),
            Extent::Unsplit(unsplit) => Read::Unsplit(unsplit.open(self, connection).await?),
            _ if Windows::are_needed(self, &extent, connection) => {
                Read::Windows(Windows::new(self, extent))
            }
            _ if self.origin.needs_fence() && extent.is_by_id() => {
                let fence = Fence::of_extent(&self.uri, &extent)?;
                let command = self.fenced(&fence, &extent, connection).await?;
                Read::Cursor(self.open(connection, command).await?)
            }
            _ => Read::Cursor(self.open(connection, self.command(&extent)?).await?),
        })
    }

    async fn next(&self, read: &mut Read, connection: &mut Connection) -> Result<Option<Fetched>> {
        let after_ids = |batch| Fetched { batch, rest: Remainder::AfterIds };
        let fetched = match read {
            Read::Cursor(cursor) => connection.next(cursor).await?.map(after_ids),
            Read::Unsplit(cursor) => cursor.next(connection).await?.map(after_ids),
            Read::RecordIds(stored) => stored.next(self, connection).await?,
            Read::Windows(windows) => windows.next(self, connection).await?,
            Read::Empty => None,
        };
        if fetched.is_none() {
            self.check_collection(connection).await?;
        }
        Ok(fetched)
    }

    pub async fn run(self, extent: Extent, feed: Feed<Fetched>) {
        tokio::time::sleep(self.delay).await;
        let fail = async |error| _ = feed.send(async { Err(error) }).await;
        let clock = self.origin.clock.as_ref();
        let mut connection = match Connection::open(&self.uri, self.timeouts, clock).await {
            Ok(connection) => connection,
            Err(error) => return fail(error).await,
        };
        match self.start(extent, &mut connection).await {
            Ok(mut read) => while feed.send(self.next(&mut read, &mut connection)).await {},
            Err(error) => fail(error).await,
        }
        connection.close().await;
    }
}
