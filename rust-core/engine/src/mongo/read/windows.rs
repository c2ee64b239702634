//! Reads a sharded extent as a series of short `_id` ranges (windows), each at its own snapshot.
//!
//! When a snapshot expires, a scan normally resumes at an `_id` that it has received. It cannot if
//! the query changes `_id`, if the collation is unknown, or if matches are too rare. Such a scan
//! instead buffers one whole window at a time before it emits any of it.
//!
//! A window that a shard returns in its first batch also needs no [fence](crate::mongo::fence), so
//! windows are how secondaries are read.

use std::time::{Duration, Instant};

use bson::{RawDocumentBuf, cstr, doc};

use super::buffered::Buffered;
use super::cursor::{Attempt, Fetched, REPLY_BYTES, Remainder};
use crate::document::order::Collation;
use crate::mongo::client::connection::{Connection, with_deadline};
use crate::mongo::extent::{Extent, Snapshot, compare_id, id};
use crate::mongo::fence::{self, Fence};
use crate::mongo::query::{Id, Query};
use crate::{Error, Result};

/// The time limit for a window, well below a snapshot's lifetime. A slower one is retried smaller.
const DEADLINE: Duration = Duration::from_secs(60);

/// The next window is doubled only if this one took less time than this.
const QUICK: Duration = Duration::from_millis(250);

/// A result of this size fits in a shard's first batch of 16 MiB, even though the shard adds to each
/// document a sort key that repeats its `_id`.
const FIRST_BATCH_BYTES: usize = 6 << 20;

pub struct Windows {
    window: Buffered,
    /// The part of the extent after the current window.
    rest: Extent,
    /// How many of the collection's documents the next window covers.
    rows: u64,
}

impl Windows {
    pub fn are_needed(attempt: &Attempt, extent: &Extent, connection: &Connection) -> bool {
        let cannot_resume =
            attempt.query.id == Id::Changed || attempt.origin.collation == Collation::Unknown;
        attempt.origin.needs_fence()
            && extent.is_by_id()
            && (attempt.stalled
                || !fence::reads_primaries(connection)
                || (cannot_resume && attempt.origin.snapshot == Snapshot::PerCursor))
    }

    pub fn new(attempt: &Attempt, extent: Extent) -> Self {
        let rows = if attempt.stalled { 1 } else { attempt.reply_rows() };
        Self { window: Buffered::default(), rest: extent, rows }
    }

    /// Finds the `_id` that is `rows` documents past `min`, not counting duplicates of `min`.
    async fn boundary(
        &self,
        attempt: &Attempt,
        connection: &mut Connection,
        min: Option<&RawDocumentBuf>,
    ) -> Result<Option<RawDocumentBuf>> {
        let mut ids = Query { limit: Some(1), ..Query::of_fields(doc! { "_id": 1 }) };
        if let Some(min) = min {
            ids.filter = compare_id("$gt", min)?.try_into()?;
        }
        let mut command = attempt.origin.for_estimates().read(&attempt.uri, &self.rest, &ids)?;
        command.append(cstr!("skip"), self.rows as i64 - 1);
        Ok(connection.all(command).await?.pop())
    }

    /// Splits the remaining extent into the next window and the rest.
    async fn cut(&self, attempt: &Attempt, connection: &mut Connection) -> Result<[Extent; 2]> {
        match &self.rest {
            Extent::Range { min, max } => {
                if let Some(end) = self.boundary(attempt, connection, min.as_ref()).await? {
                    return Ok([
                        Extent::Range { min: min.clone(), max: Some(end.clone()) },
                        Extent::Range { min: Some(end), max: max.clone() },
                    ]);
                }
            }
            Extent::Ids(ids) => {
                for end in self.rows as usize..ids.len() {
                    if attempt.origin.differ([id(&ids[end - 1])?, id(&ids[end])?]) {
                        return Ok([&ids[..end], &ids[end..]].map(|ids| Extent::Ids(ids.to_vec())));
                    }
                }
            }
            _ => {}
        }
        Ok([self.rest.clone(), Extent::Empty])
    }

    /// Buffers the next window, and retries with a smaller one if it is too large or too slow.
    async fn advance(&mut self, attempt: &Attempt, connection: &mut Connection) -> Result<()> {
        // An aggregation has no first batch, and a result without its ids hides that batch's size.
        let fenced = attempt.query.id == Id::Changed;
        let fits = |window: &Buffered| {
            window.is_whole() && (fenced || window.bytes() <= FIRST_BATCH_BYTES)
        };
        loop {
            let [window, rest] = self.cut(attempt, connection).await?;
            let mut command = if fenced {
                let fence = Fence::of_extent(&attempt.uri, &window)?;
                attempt.fenced(&fence, &window, connection).await?
            } else {
                let mut find = attempt.command(&window)?;
                find.append(cstr!("batchSize"), i32::MAX);
                find
            };
            if self.rows > 1 {
                command = with_deadline(command, DEADLINE);
            }
            let start = Instant::now();
            let read = async {
                let cursor = attempt.open(connection, command).await?;
                Buffered::read_ahead(connection, cursor).await
            };
            match read.await {
                // A one-document window cannot shrink, so its result is streamed if it is large.
                Ok(window) if fits(&window) || self.rows == 1 => {
                    if window.bytes() as u64 <= REPLY_BYTES / 2 && start.elapsed() < QUICK {
                        self.rows = (2 * self.rows).min(attempt.reply_rows());
                    }
                    (self.window, self.rest) = (window, rest);
                    return Ok(());
                }
                Ok(_) | Err(Error::Expired(_)) if self.rows > 1 => {
                    self.rows = self.rows.div_ceil(4)
                }
                failed => return failed.map(drop),
            }
        }
    }

    pub async fn next(
        &mut self,
        attempt: &Attempt,
        connection: &mut Connection,
    ) -> Result<Option<Fetched>> {
        loop {
            if let Some(batch) = self.window.next(connection).await? {
                let done = self.window.is_done();
                let rest =
                    if done { Remainder::Extent(self.rest.clone()) } else { Remainder::Unknown };
                return Ok(Some(Fetched { batch, rest }));
            }
            if matches!(self.rest, Extent::Empty) {
                return Ok(None);
            }
            self.advance(attempt, connection).await?;
        }
    }
}
