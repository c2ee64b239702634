//! Sends write batches idempotently, so that a full or partial retry stores each document once.

use std::time::Duration;

use bson::raw::CStr;
use bson::{Bson, Document, RawArrayBuf, RawBsonRef, cstr, rawdoc};

use super::batch::Batch;
use super::ids::Ids;
use super::target::{Mode, Target};
use super::upsert::Keys;
use crate::mongo::client::connection::{Connection, Timeouts};
use crate::mongo::client::failure;
use crate::mongo::client::retry::Retry;
use crate::{Error, Result};

const TIMEOUTS: Timeouts =
    Timeouts { for_server: Duration::from_secs(15), for_reply: Duration::from_secs(600) };

pub const DUPLICATE_KEY: i32 = 11000;

/// IllegalOperation and InvalidOptions, which mongos returns for a shard key change in an ordinary
/// batch, and NoProgressMade, with which it abandons the batch after a few of those.
pub const MOVES_SHARD_KEY: [i32; 3] = [20, 72, 82];

/// Without this option, the server replaces a zero timestamp with the current time.
const KEEP_TIMESTAMPS: &CStr = cstr!("bypassEmptyTsReplacement");

pub enum Work {
    Write(Batch),
    /// Deletes the documents of earlier attempts whose generated ids are beyond this count.
    Trim(u64),
    /// Deletes all the generated ids of these attempts.
    Discard(Vec<Ids>),
}

#[derive(Default)]
pub struct Outcome {
    pub unchanged: u64,
    /// The batch index of each rejected document, with the reason.
    pub refused: Vec<(usize, String)>,
    pub resumes: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum WriteCommand {
    Insert,
    Update,
    /// The server changes a shard key's value only in a retryable write of one statement.
    RetryableUpdate,
    Delete,
}

pub struct WriteError {
    /// The document's index in its batch.
    pub index: usize,
    pub code: i32,
    pub reason: String,
}

/// A writer's connection and retry state. It runs one [`Work`] at a time on the async runtime.
pub struct Sender {
    pub(super) target: Target,
    connection: Option<Connection>,
    /// The `txnNumber` of the last retryable write.
    transaction: i64,
    /// Whether to look for existing documents before inserting, after a retry or a duplicate key.
    pub(super) checks_existing: bool,
    /// Whether every replacement so far has had a new `_id`.
    pub(super) finds_only_new: bool,
    keeps_timestamps: bool,
    pub(super) keys: Option<Keys>,
    pub(super) ids: Ids,
    /// Whether no earlier attempt's documents remain beyond the current batch.
    pub(super) cleared: bool,
}

pub fn count(reply: &Document, name: &str) -> u64 {
    reply.get_i32(name).map_or(0, |number| number as u64)
}

impl Sender {
    pub fn new(target: Target, ids: Ids) -> Self {
        Self {
            target,
            connection: None,
            checks_existing: ids.is_retry,
            finds_only_new: !ids.is_retry,
            keeps_timestamps: true,
            keys: None,
            transaction: 0,
            ids,
            cleared: !ids.is_retry,
        }
    }

    pub(super) async fn connection(&mut self) -> Result<&mut Connection> {
        let connection = match self.connection.take() {
            Some(connection) => connection,
            None => self.target.connect(TIMEOUTS).await?,
        };
        Ok(self.connection.insert(connection))
    }

    pub async fn close(&mut self) {
        if let Some(connection) = self.connection.take() {
            connection.close().await;
        }
    }

    /// Runs one write command. `items` has the batch index of each entry in `list`.
    pub(super) async fn write(
        &mut self,
        verb: WriteCommand,
        list: RawArrayBuf,
        items: &[usize],
    ) -> Result<(Document, Vec<WriteError>)> {
        let (name, list) = (&self.target.uri.collection[..], RawBsonRef::Array(&list));
        let mut command = match verb {
            WriteCommand::Insert => rawdoc! { "insert": name, "documents": list },
            WriteCommand::Update | WriteCommand::RetryableUpdate => {
                rawdoc! { "update": name, "updates": list }
            }
            WriteCommand::Delete => rawdoc! { "delete": name, "deletes": list },
        };
        // Write unordered, so that one rejected document does not stop those after it.
        command.append(cstr!("ordered"), false);
        command.append(cstr!("writeConcern"), &self.target.concern);
        if self.keeps_timestamps && verb != WriteCommand::Delete {
            command.append(KEEP_TIMESTAMPS, true);
        }
        if verb == WriteCommand::RetryableUpdate {
            self.transaction += 1;
            command.append(cstr!("txnNumber"), self.transaction);
        }
        let reply = self.connection().await?.command(command).await?;
        let failure = |error: &Document| {
            let (code, message) =
                (error.get_i32("code").unwrap_or(0), error.get_str("errmsg").unwrap_or_default());
            let details = error
                .get("errInfo")
                .map(|details| format!(": {}", details.clone().into_relaxed_extjson()));
            (code, format!("{message}{}", details.unwrap_or_default()))
        };
        if let Ok(error) = reply.get_document("writeConcernError") {
            let (code, reason) = failure(error);
            return Err(failure::of_server(
                code,
                &format!("the write was not confirmed: {reason}"),
                &self.target.uri,
            ));
        }
        let mut refusals = Vec::new();
        for error in
            reply.get_array("writeErrors").into_iter().flatten().filter_map(Bson::as_document)
        {
            let (code, reason) = failure(error);
            let moves = verb == WriteCommand::Update && MOVES_SHARD_KEY.contains(&code);
            match items.get(count(error, "index") as usize) {
                Some(&index) if moves || failure::is_about_document(code) => {
                    refusals.push(WriteError { index, code, reason })
                }
                _ => return Err(failure::of_server(code, &reason, &self.target.uri)),
            }
        }
        Ok((reply, refusals))
    }

    async fn attempt(&mut self, work: &Work) -> Result<Outcome> {
        let mut outcome = Outcome::default();
        match work {
            Work::Write(batch) => {
                let inserts = self.target.mode == Mode::Insert;
                let (changed, kept): (Vec<_>, Vec<_>) = (0..batch.len())
                    .partition(|&item| !self.keeps_timestamps && batch.has_zero_timestamp(item));
                let why = "this release of the server would put the present time in the place of its timestamp of zero";
                outcome.refused.extend(changed.into_iter().map(|item| (item, why.into())));
                let (new, keyed) =
                    kept.into_iter().partition(|&item| inserts || batch.is_generated(item));
                self.insert(batch, new, &mut outcome).await?;
                self.upsert(batch, keyed, &mut outcome).await?;
            }
            Work::Trim(kept) => self.trim(*kept).await?,
            Work::Discard(attempts) => self.discard(attempts).await?,
        }
        Ok(outcome)
    }

    /// Runs the work, and retries with backoff after a lost connection or an election.
    pub async fn run(&mut self, work: &Work) -> Result<Outcome> {
        let (mut retry, mut resumes) = (Retry::new(self.target.retry_time), 0);
        loop {
            let cause = match self.attempt(work).await {
                Err(Error::Lost(cause)) => cause,
                Err(unknown)
                    if self.keeps_timestamps
                        && unknown.to_string().contains(KEEP_TIMESTAMPS.as_str()) =>
                {
                    self.keeps_timestamps = false;
                    continue;
                }
                outcome => return outcome.map(|outcome| Outcome { resumes, ..outcome }),
            };

            resumes += 1;
            let delay = retry.delay(&cause)?;
            self.checks_existing = true;
            self.close().await;
            tokio::time::sleep(delay).await;
        }
    }
}
