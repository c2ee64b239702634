//! One attempt to fetch an extent's replies, on a connection of its own.

use std::time::Duration;

use bson::{RawBsonRef, RawDocumentBuf, cstr};
use mongodb::options::ReadPreference;
use mongodb::raw_batch_cursor::{RawBatch, SessionRawBatchCursor};

use super::connection::{Connection, Patience};
use super::extent::{Extent, Origin};
use super::prefetch::Feed;
use super::query::Query;
use super::{Uri, catalog};
use crate::document::descend;
use crate::{Error, Result};

/// The server also ends a reply at 16 MiB, and at most two exist at once.
const REPLY_BYTES: u64 = 4 << 20;
const REPLY_DOCUMENTS: u64 = 16_384;

pub struct Attempt {
    pub uri: Uri,
    pub origin: Origin,
    pub query: Query,
    pub patience: Patience,
    pub delay: Duration,
}

/// The record id that a read in storage order has reached with this reply. No document of the reply
/// lies after it. A reply that met the end of the collection may have none.
pub fn position(batch: &RawBatch) -> Result<Option<u64>> {
    let reply = RawBsonRef::Document(batch.as_raw_document());
    let record = descend(reply, "cursor.postBatchResumeToken.$recordId")?;
    Ok(record.and_then(RawBsonRef::as_i64).map(i64::cast_unsigned))
}

/// A read of record ids. The server takes no upper bound for it, only a limit on the count.
struct Stored {
    after: u64,
    last: u64,
    /// At most this many documents are left, once a reply has passed the end.
    doubt: Option<u64>,
    /// The open cursor, its limit, and whether it has given a document.
    cursor: Option<(SessionRawBatchCursor, u64, bool)>,
}

impl Attempt {
    async fn open(
        &self,
        connection: &mut Connection,
        mut command: RawDocumentBuf,
    ) -> Result<SessionRawBatchCursor> {
        command.append(cstr!("readConcern"), self.origin.read_concern(&self.uri));
        let size = (REPLY_BYTES / self.origin.row_bytes.max(1)).clamp(2, REPLY_DOCUMENTS);
        let cursor = connection.cursor(command, Some(size as u32)).await?;
        if let Some(member) = &self.origin.member {
            member.confirm(connection).await?;
        }
        Ok(cursor)
    }

    /// The next reply that lies wholly in the range. With no gaps among the ids, the limit ends the
    /// read at the right place. Otherwise a reply passes the end, and the end is sought by halving.
    async fn next_stored(
        &self,
        connection: &mut Connection,
        read: &mut Stored,
    ) -> Result<Option<RawBatch>> {
        while read.after < read.last {
            let Some((cursor, limit, gave)) = &mut read.cursor else {
                let Stored { after, last, doubt, .. } = *read;
                let limit = doubt.map_or(last - after, |doubt| (doubt / 2).max(1));
                let mut command =
                    self.origin.command(&self.uri, &Extent::Stored { after, last }, &self.query)?;
                command.append(cstr!("limit"), limit as i64);
                read.cursor = Some((self.open(connection, command).await?, limit, false));
                continue;
            };
            let Some(batch) = connection.next(cursor).await? else {
                if !*gave {
                    break;
                }
                read.doubt = read.doubt.map(|doubt| doubt.saturating_sub(*limit));
                read.cursor = None;
                continue;
            };
            let mut documents = super::connection::documents(&batch)?;
            if documents.next().is_none() {
                continue;
            }
            match position(&batch)? {
                Some(reached) if (read.after + 1..=read.last).contains(&reached) => {
                    (read.after, *gave) = (reached, true);
                    drop(documents);
                    return Ok(Some(batch));
                }
                // The limit stopped the scan at that one document, so this is its own place.
                Some(reached) if *limit == 1 && reached > read.last => break,
                _ if *limit == 1 => {
                    return Err(Error::Data(format!(
                        "{}: the server gave no record id; set ferrodoop.mongo.split_by=id",
                        self.uri
                    )));
                }
                _ => (read.doubt, read.cursor) = (Some(1 + documents.count() as u64), None),
            }
        }
        Ok(None)
    }

    /// A cursor on a collection that has gone finds nothing, and that must not pass for the end.
    async fn checked(
        &self,
        connection: &mut Connection,
        batch: Option<RawBatch>,
    ) -> Result<Option<RawBatch>> {
        if batch.is_none() {
            if self.origin.member.is_none() {
                connection.criteria = ReadPreference::PrimaryPreferred { options: None }.into();
            }
            if catalog::look_up(connection).await?.is_none_or(|now| now.uuid != self.origin.uuid) {
                return Err(Error::Data(format!(
                    "{} was dropped or replaced while the job read it",
                    self.uri
                )));
            }
        }
        Ok(batch)
    }

    async fn stream(
        &self,
        extent: &Extent,
        connection: &mut Connection,
        feed: &Feed<RawBatch>,
    ) -> Result<()> {
        enum Read {
            Cursor(SessionRawBatchCursor),
            Stored(Stored),
        }
        if let Some(member) = &self.origin.member {
            member.bind(connection)?;
        }
        let mut read = match *extent {
            Extent::Stored { after, last } => {
                Read::Stored(Stored { after, last, doubt: None, cursor: None })
            }
            _ => {
                let command = self.origin.command(&self.uri, extent, &self.query)?;
                Read::Cursor(self.open(connection, command).await?)
            }
        };
        loop {
            let fetch = async {
                let batch = match &mut read {
                    Read::Cursor(cursor) => connection.next(cursor).await?,
                    Read::Stored(read) => self.next_stored(connection, read).await?,
                };
                self.checked(connection, batch).await
            };
            if !feed.send(fetch).await {
                return Ok(());
            }
        }
    }

    pub async fn run(self, extent: Extent, feed: Feed<RawBatch>) {
        tokio::time::sleep(self.delay).await;
        match Connection::open(&self.uri, self.patience, self.origin.clock.as_ref()).await {
            Ok(mut connection) => {
                if let Err(error) = self.stream(&extent, &mut connection, &feed).await {
                    feed.send(async { Err(error) }).await;
                }
                connection.close().await;
            }
            Err(error) => drop(feed.send(async { Err(error) }).await),
        }
    }
}
