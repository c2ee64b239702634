//! Reads a change stream up to a cluster time, and resumes it after a failure.

use std::time::{Duration, Instant};

use bson::{Document, RawDocument, RawDocumentBuf, Timestamp, doc};
use mongodb::raw_batch_cursor::{RawBatch, SessionRawBatchCursor};

use super::source::Watched;
use super::token::Token;
use crate::mongo::client::connection::{Connection, Timeouts, documents, runtime};
use crate::mongo::client::retry::Retry;
use crate::{Error, Result};

/// The server sends nothing while it reads through other collections' changes.
const TIMEOUTS: Timeouts =
    Timeouts { for_server: Duration::from_secs(30), for_reply: Duration::from_secs(1800) };

const REPLY_EVENTS: u32 = 16_384;

/// How long the server waits for an event before it says how far it has come.
const AWAIT: Duration = Duration::from_millis(20);

/// An idle server still writes to its oplog every ten seconds.
const LONGEST_IDLE: Duration = Duration::from_secs(30);

/// The fields of an event that the reader needs itself.
const NEEDED: [&str; 3] = ["_id", "operationType", "clusterTime"];

pub struct ChangeStream {
    watched: Watched,
    options: Document,
    projection: Document,
    is_sharded: bool,
    /// Every event up to here has been visited. Without one, the stream starts where its options say.
    token: Option<Token>,
    cursor: Option<(Connection, SessionRawBatchCursor)>,
    /// A reply, and how many of its events have been visited.
    unread: Option<(RawBatch, usize)>,
}

/// The place up to which the server has read the oplog.
fn end_of(reply: &RawBatch) -> Result<Token> {
    Token::new(
        reply.as_raw_document().get_document("cursor")?.get_document("postBatchResumeToken")?,
    )
}

impl ChangeStream {
    /// Its events have these `fields`. `options` are those of `$changeStream`.
    pub fn new(
        watched: &Watched,
        is_sharded: bool,
        token: Option<Token>,
        options: Document,
        fields: &[&str],
    ) -> Self {
        let projection = NEEDED.iter().chain(fields).map(|&name| (name.into(), 1.into())).collect();
        Self {
            watched: watched.clone(),
            options,
            projection,
            is_sharded,
            token,
            cursor: None,
            unread: None,
        }
    }

    /// The place after the last event that has been visited.
    pub fn token(&mut self) -> Result<Token> {
        match &self.token {
            Some(token) => Ok(token.clone()),
            None => self.fetch().and_then(|_| self.token()),
        }
    }

    /// Opens the cursor if need be. Returns nothing then, since its first reply has no events.
    async fn attempt(&mut self) -> Result<Option<RawBatch>> {
        let Some((connection, cursor)) = &mut self.cursor else {
            let mut options = self.options.clone();
            options
                .extend(self.token.iter().map(|it| ("resumeAfter".into(), it.document().into())));
            let command = doc! {
                "aggregate": &self.watched.uri.collection,
                "pipeline": [{ "$changeStream": options }, { "$project": &self.projection }],
                "cursor": { "batchSize": 0 },
            };
            let mut connection = Connection::open(&self.watched.uri, TIMEOUTS, None).await?;
            let command = RawDocumentBuf::try_from(&command)?;
            let mut cursor = connection.tail(command, REPLY_EVENTS, AWAIT).await?;
            let first = connection.next(&mut cursor).await?;
            if self.token.is_none() {
                self.token = first.as_ref().map(end_of).transpose()?;
                self.options.remove("startAtOperationTime");
            }
            self.cursor = Some((connection, cursor));
            return Ok(None);
        };
        let closed = || {
            Error::Lost(format!("the server has closed the change stream of {}", self.watched.uri))
        };
        connection.next(cursor).await?.ok_or_else(closed).map(Some)
    }

    fn fetch(&mut self) -> Result<Option<RawBatch>> {
        let mut retry = Retry::new(self.watched.retry_time);
        let mut has_failed = false;
        loop {
            match runtime()?.block_on(self.attempt()) {
                Err(Error::Lost(cause)) => {
                    self.close();
                    has_failed = self.token.is_some();
                    std::thread::sleep(retry.delay(&cause)?);
                }
                Err(Error::Expired(cause)) => return Err(self.watched.broken(cause)),
                // Opening a cursor is no progress.
                Ok(None) if has_failed => {}
                other => return other,
            }
        }
    }

    fn close(&mut self) {
        if let (Some((connection, cursor)), Ok(runtime)) = (self.cursor.take(), runtime()) {
            runtime.block_on(async {
                drop(cursor);
                connection.close().await;
            });
        }
    }

    fn check(&self, event: &RawDocument) -> Result<()> {
        let what = match event.get_str("operationType")? {
            "insert" | "update" | "replace" | "delete" => return Ok(()),
            "drop" | "dropDatabase" => "was dropped".into(),
            "rename" => "was renamed, or replaced by a rename".into(),
            other => format!("has had the event {other}, which ends its change stream"),
        };
        Err(self.watched.broken(format!("{} {what}", self.watched.uri)))
    }

    /// Visits events until `visit` returns false. Returns true once no event up to `until` is left.
    pub fn read(
        &mut self,
        until: Timestamp,
        mut visit: impl FnMut(&RawDocument) -> Result<bool>,
    ) -> Result<bool> {
        let mut advanced = Instant::now();
        loop {
            let (reply, visited) = match self.unread.take() {
                Some(unread) => unread,
                None if let Some(reply) = self.fetch()? => (reply, 0),
                None => continue,
            };
            let (mut count, mut last, mut outcome) = (visited, None, None);
            for event in documents(&reply)?.skip(visited) {
                let event = event?;
                if event.get_timestamp("clusterTime")? > until {
                    outcome = Some(true);
                    break;
                }
                self.check(event)?;
                (count, last) = (count + 1, Some(event));
                if !visit(event)? {
                    outcome = Some(false);
                    break;
                }
            }
            if let Some(has_reached) = outcome {
                if let Some(last) = last {
                    self.token = Some(Token::new(last.get_document("_id")?)?);
                }
                self.unread = Some((reply, count));
                return Ok(has_reached);
            }
            let token = end_of(&reply)?;
            let end = token.time();
            if self.token.replace(token) != self.token {
                advanced = Instant::now();
            } else if advanced.elapsed() > self.watched.retry_time.max(LONGEST_IDLE) {
                return Err(Error::Io(format!(
                    "the change stream of {} stands still; it needs a majority of each replica set's members",
                    self.watched.uri
                )));
            }
            // A transaction's events share one time, and so may those of two shards.
            if end > until || (end == until && count == 0 && !self.is_sharded) {
                return Ok(true);
            }
        }
    }
}

impl Drop for ChangeStream {
    fn drop(&mut self) {
        self.close();
    }
}
