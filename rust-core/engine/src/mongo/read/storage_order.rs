//! Reads a range of record ids. The server accepts no upper bound, so `limit` has to emulate one.

use bson::{RawBsonRef, cstr};
use mongodb::raw_batch_cursor::{RawBatch, SessionRawBatchCursor};

use super::cursor::{Attempt, Fetched, Remainder};
use crate::Result;
use crate::base::Miss;
use crate::document::descend;
use crate::mongo::client::connection::{Connection, documents};
use crate::mongo::extent::Extent;

/// Returns the record id in the batch's resume token, which is at or after its last document. A
/// batch that reached the end of the collection may have no token.
fn position(batch: &RawBatch) -> Result<Option<u64>> {
    let reply = RawBsonRef::Document(batch.as_raw_document());
    let record = descend(reply, "cursor.postBatchResumeToken.$recordId")?;
    Ok(record.and_then(RawBsonRef::as_i64).map(i64::cast_unsigned))
}

pub struct RecordIds {
    after: u64,
    last: u64,
    /// An upper bound on the documents left in the range, known once a batch has overshot its end.
    doubt: Option<u64>,
    /// The open cursor, its `limit`, and whether it has returned any document.
    cursor: Option<(SessionRawBatchCursor, u64, bool)>,
}

impl RecordIds {
    pub fn new(after: u64, last: u64) -> Self {
        Self { after, last, doubt: None, cursor: None }
    }

    fn rest(&self) -> Extent {
        Extent::RecordIds { after: self.after, last: self.last }
    }

    /// Returns the next batch that is entirely in the range. If the record ids have no gaps,
    /// `limit` stops at its end. Otherwise a batch overshoots, and `limit` is halved to find it.
    pub async fn next(
        &mut self,
        attempt: &Attempt,
        connection: &mut Connection,
    ) -> Result<Option<Fetched>> {
        while self.after < self.last {
            let Some((cursor, limit, gave)) = &mut self.cursor else {
                let limit = self.doubt.map_or(self.last - self.after, |doubt| (doubt / 2).max(1));
                let mut command = attempt.command(&self.rest())?;
                command.append(cstr!("limit"), limit as i64);
                self.cursor = Some((attempt.open(connection, command).await?, limit, false));
                continue;
            };
            let Some(batch) = connection.next(cursor).await? else {
                if !*gave {
                    break;
                }
                self.doubt = self.doubt.map(|doubt| doubt.saturating_sub(*limit));
                self.cursor = None;
                continue;
            };
            if documents(&batch)?.next().is_none() {
                continue;
            }
            match position(&batch)? {
                Some(reached) if (self.after + 1..=self.last).contains(&reached) => {
                    (self.after, *gave) = (reached, true);
                    return Ok(Some(Fetched { batch, rest: Remainder::Extent(self.rest()) }));
                }
                // With a limit of 1, `reached` is that document's record id: the range is done.
                Some(reached) if *limit == 1 && reached > self.last => break,
                _ if *limit == 1 => {
                    return Err(Miss::Member
                        .error(format_args!("{}: the server gave no record id", attempt.uri)));
                }
                _ => (self.doubt, self.cursor) = (Some(documents(&batch)?.count() as u64), None),
            }
        }
        Ok(None)
    }
}
