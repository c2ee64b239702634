//! Reads a view, text search or whole-collection pipeline as one split, each document exactly once.
//!
//! In a secondary index scan, a concurrent update can move a document past the cursor. Such a scan
//! needs a guard: a snapshot, which lasts only minutes, or on a standalone server a check that
//! nothing was written. So only a result that fits in memory uses the index, and a larger one uses
//! a collection scan, which needs no guard, if the query allows that.

use std::time::Duration;

use bson::{RawDocumentBuf, rawdoc};
use mongodb::raw_batch_cursor::RawBatch;
use serde::{Deserialize, Serialize};

use super::client::catalog::{self, Collection};
use super::client::connection::{Connection, with_deadline};
use super::extent::{Extent, Snapshot};
use super::fence::{self, Fence};
use super::plan::Planner;
use super::plan::explain::Explained;
use super::read::buffered::Buffered;
use super::read::cursor::Attempt;
use crate::{Error, Result};

/// The time limit for an index read, just under the server's default snapshot history of 300 s.
const INDEX_DEADLINE: Duration = Duration::from_secs(240);

/// How to read all of a query's result.
#[derive(Debug, Default, Clone, Serialize, Deserialize)]
pub struct Unsplit {
    /// A hint that forces a scan order in which documents cannot move. It is `None` if the query
    /// allows no such plan, or needs no hint.
    pub hint: Option<RawDocumentBuf>,
    /// The collections that the unhinted plan reads. It is empty if no guarded read is to be tried.
    guarded: Vec<String>,
    /// Through mongos, this takes the place of the hint and the guard.
    fence: Option<Fence>,
}

/// Chooses how to read a query without splitting it, given the server's plan for it.
pub async fn extent(
    planner: &mut Planner<'_>,
    collection: &Collection,
    plan: &Explained,
) -> Result<Extent> {
    if planner.origin.needs_fence() && collection.kind != "timeseries" {
        fence::warn_of_primaries(&planner.origin, planner.connection);
        let fence = Some(Fence::of_plan(plan)?);
        return Ok(Extent::Unsplit(Unsplit { fence, ..Unsplit::default() }));
    } else if planner.origin.snapshot != Snapshot::None {
        return Ok(Extent::Whole);
    }
    let moves = plan.scans_secondary_index();
    let hint = if moves || plan.scans_collection() {
        Some(rawdoc! { "$natural": 1 })
    } else {
        plan.scans_id_index().then(|| rawdoc! { "_id": 1 })
    };
    let hinted = Extent::Unsplit(Unsplit { hint: hint.clone(), ..Unsplit::default() });
    let hint = match planner.explain(&hinted, &planner.query.clone()).await {
        Ok(plan) => hint.filter(|_| !plan.scans_secondary_index()),
        Err(Error::Data(_) | Error::Io(_)) => None,
        Err(other) => return Err(other),
    };
    let guards = match (moves, &hint) {
        (false, _) => false,
        (true, Some(_)) => planner.has_snapshots().await? || planner.origin.clock.is_none(),
        (true, None) => planner.await_majority(Snapshot::PerCursor).await.map(|()| true)?,
    };
    let guarded = if guards { plan.collections() } else { Vec::new() };
    Ok(Extent::Unsplit(Unsplit { hint, guarded, fence: None }))
}

/// Each collection's write counter before a read. The read is valid only if they stay the same.
struct WriteCount(Vec<(String, u64)>);

async fn count_writes(connection: &mut Connection, name: &str) -> Result<u64> {
    let counted = catalog::statistics(connection, name).await.and_then(|statistics| {
        statistics.writes.ok_or_else(|| Error::Data("the server has no count".into()))
    });
    counted.map_err(|error| {
        error.at(format_args!("cannot tell whether {name} is written during the read"))
    })
}

impl WriteCount {
    async fn of(connection: &mut Connection, collections: Vec<String>) -> Result<Self> {
        let mut counts = Vec::new();
        for name in collections {
            let writes = count_writes(connection, &name).await?;
            counts.push((name, writes));
        }
        Ok(Self(counts))
    }

    async fn check(self, connection: &mut Connection) -> Result<()> {
        for (name, writes) in self.0 {
            if count_writes(connection, &name).await? != writes {
                return Err(Error::Data(format!(
                    "the collection {name} was written while the job read {} through an index, which \
                     may have missed a document; a standalone server has no snapshot, so pause the \
                     writes or make it a replica set",
                    connection.uri
                )));
            }
        }
        Ok(())
    }
}

pub struct UnsplitCursor {
    replies: Buffered,
    before: Option<WriteCount>,
}

impl UnsplitCursor {
    pub async fn next(&mut self, connection: &mut Connection) -> Result<Option<RawBatch>> {
        let reply = self.replies.next(connection).await?;
        if let Some(before) = self.before.take_if(|_| reply.is_none()) {
            before.check(connection).await?;
        }
        Ok(reply)
    }
}

impl Unsplit {
    /// Builds the unhinted command with a snapshot or, on a standalone server, the write counters.
    async fn guard(
        &self,
        attempt: &Attempt,
        connection: &mut Connection,
    ) -> Result<(RawDocumentBuf, Option<WriteCount>)> {
        let origin = attempt.origin.with_snapshot(Snapshot::PerCursor);
        let before = match origin.clock {
            Some(_) => None,
            None => Some(WriteCount::of(connection, self.guarded.clone()).await?),
        };
        Ok((origin.read(&attempt.uri, &Extent::Whole, &attempt.query)?, before))
    }

    async fn through_index(
        &self,
        attempt: &Attempt,
        connection: &mut Connection,
    ) -> Result<Buffered> {
        let (command, before) = self.guard(attempt, connection).await?;
        let cursor = attempt.open(connection, with_deadline(command, INDEX_DEADLINE)).await?;
        let replies = Buffered::read_ahead(connection, cursor).await?;
        if !replies.is_whole() {
            return Err(Error::Data("the result is too large to hold".into()));
        }
        if let Some(before) = before {
            before.check(connection).await?;
        }
        Ok(replies)
    }

    pub async fn open(
        self,
        attempt: &Attempt,
        connection: &mut Connection,
    ) -> Result<UnsplitCursor> {
        let (command, before) = match (self.guarded.is_empty(), &self.hint) {
            _ if let Some(fence) = &self.fence => {
                (attempt.fenced(fence, &Extent::Whole, connection).await?, None)
            }
            (false, None) => self.guard(attempt, connection).await?,
            (false, Some(_)) => match self.through_index(attempt, connection).await {
                Ok(replies) => return Ok(UnsplitCursor { replies, before: None }),
                Err(lost @ Error::Lost(_)) => return Err(lost),
                Err(why) => {
                    log::info!("{} is scanned without the query's own index: {why}", attempt.uri);
                    (attempt.command(&Extent::Unsplit(self))?, None)
                }
            },
            (true, _) => (attempt.command(&Extent::Unsplit(self))?, None),
        };
        Ok(UnsplitCursor {
            replies: Buffered::new(attempt.open(connection, command).await?),
            before,
        })
    }
}
