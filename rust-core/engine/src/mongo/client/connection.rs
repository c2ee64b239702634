//! A client and session for one collection, and the small Tokio runtime that all clients share.

use std::sync::LazyLock;
use std::time::Duration;

use bson::raw::CStr;
use bson::{Document, RawDocument, RawDocumentBuf, Timestamp, Utf8Lossy, cstr};
use futures_util::TryStreamExt;
use mongodb::action::Action;
use mongodb::options::{ClientOptions, CursorType, ReadPreference, SelectionCriteria};
use mongodb::raw_batch_cursor::{RawBatch, SessionRawBatchCursor};
use mongodb::{Client, ClientSession, ClusterTime};
use serde::{Deserialize, Serialize};
use tokio::runtime::Runtime;

use super::failure::classify;
use super::uri::Uri;
use crate::document::elements::Elements;
use crate::{Error, Result};

/// Returns the shared runtime. Its threads never attach to the JVM, so they cannot block its exit.
pub fn runtime() -> Result<&'static Runtime> {
    static RUNTIME: LazyLock<std::io::Result<Runtime>> = LazyLock::new(|| {
        tokio::runtime::Builder::new_multi_thread()
            .worker_threads(2)
            .thread_name("ferrodoop")
            .enable_all()
            .build()
    });
    RUNTIME.as_ref().map_err(|error| Error::Io(format!("cannot start threads: {error}")))
}

/// Blocks the calling thread on `work`. Returns `None` on timeout.
pub fn wait<T>(seconds: u64, work: impl Future<Output = T>) -> Result<Option<T>> {
    Ok(runtime()?
        .block_on(async { tokio::time::timeout(Duration::from_secs(seconds), work).await.ok() }))
}

/// The cluster's logical time when the job was planned. A standalone server has none.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Clock {
    pub operation: Timestamp,
    /// The signed `$clusterTime`, which a member must receive before it can wait for `operation`.
    pub cluster: ClusterTime,
}

/// The default timeouts for server selection and for each reply. URI options override them.
#[derive(Debug, Clone, Copy)]
pub struct Timeouts {
    pub for_server: Duration,
    pub for_reply: Duration,
}

pub struct Connection {
    client: Client,
    session: ClientSession,
    pub uri: Uri,
    timeouts: Timeouts,
    /// The timeout for each reply to the current command.
    timeout: Duration,
    /// Whether any command has had a reply.
    pub has_answered: bool,
    /// The server selection criteria for the next command.
    pub criteria: SelectionCriteria,
}

const MAX_TIME: &CStr = cstr!("maxTimeMS");

/// Sets `maxTimeMS`, so that the server aborts the command and its cursor after this long.
pub fn with_deadline(mut command: RawDocumentBuf, deadline: Duration) -> RawDocumentBuf {
    command.append(MAX_TIME, deadline.as_millis() as i64);
    command
}

/// Iterates over the documents in one batch of a cursor.
pub fn documents(batch: &RawBatch) -> Result<impl Iterator<Item = Result<&RawDocument>>> {
    let array = batch.doc_slices().map_err(|error| Error::Io(error.kind.to_string()))?;
    Ok(Elements::of(RawDocument::from_bytes(array.as_bytes())?).map(|element| {
        element?.value()?.as_document().ok_or_else(|| Error::Io("a reply holds no document".into()))
    }))
}

/// Runs a driver call with a timeout. After one, the connection's state is unknown: close it.
async fn within<T>(
    limit: Duration,
    uri: &Uri,
    work: impl IntoFuture<Output = mongodb::error::Result<T>>,
) -> Result<T> {
    match tokio::time::timeout(limit, work).await {
        Ok(result) => result.map_err(|error| classify(&error, uri)),
        Err(_) => Err(Error::Lost(format!(
            "{uri} at {}: no reply in {limit:?}; socketTimeoutMS sets this limit",
            uri.hosts
        ))),
    }
}

impl Connection {
    pub async fn open(uri: &Uri, timeouts: Timeouts, clock: Option<&Clock>) -> Result<Self> {
        uri.check_password()?;
        let mut options =
            within(timeouts.for_reply, uri, ClientOptions::parse(uri.connection.clone())).await?;
        options.server_selection_timeout.get_or_insert(timeouts.for_server);
        options.app_name.get_or_insert_with(|| "ferrodoop".into());
        let criteria = options.selection_criteria.clone().unwrap_or(ReadPreference::Primary.into());
        let client = Client::with_options(options).map_err(|error| classify(&error, uri))?;
        let mut session =
            within(timeouts.for_reply, uri, client.start_session().causal_consistency(false))
                .await?;
        if let Some(clock) = clock {
            session.advance_cluster_time(&clock.cluster);
        }
        Ok(Self {
            client,
            session,
            uri: uri.clone(),
            timeouts,
            timeout: timeouts.for_reply,
            has_answered: false,
            criteria,
        })
    }

    pub fn clock(&self) -> Option<Clock> {
        Some(Clock {
            operation: self.session.operation_time()?,
            cluster: self.session.cluster_time()?.clone(),
        })
    }

    /// Sets the reply timeout. By default it exceeds `maxTimeMS`, so the server times out first.
    fn set_timeout(&mut self, command: &RawDocument) {
        let deadline = command.get_i64(MAX_TIME.as_str()).map_or(0, i64::unsigned_abs);
        let usual = self.timeouts.for_reply.max(Duration::from_millis(deadline + 5000));
        self.timeout = self.uri.timeout.unwrap_or(usual);
    }

    pub async fn command(&mut self, command: RawDocumentBuf) -> Result<Document> {
        self.set_timeout(&command);
        let database = self.client.database(&self.uri.database);
        let run = database
            .run_raw_command(command)
            .selection_criteria(self.criteria.clone())
            .session(&mut self.session);
        let reply = within(self.timeout, &self.uri, run.as_raw()).await?;
        self.has_answered = true;
        // Decode lossily: the server may truncate a value in an error message mid-character.
        Ok(Utf8Lossy::<Document>::try_from(&*reply)?.0)
    }

    pub async fn cursor(
        &mut self,
        command: RawDocumentBuf,
        batch_size: Option<u32>,
    ) -> Result<SessionRawBatchCursor> {
        self.set_timeout(&command);
        let database = self.client.database(&self.uri.database);
        let run =
            database.run_raw_cursor_command(command).selection_criteria(self.criteria.clone());
        let run =
            run.optional(batch_size, |run, size| run.batch_size(size)).session(&mut self.session);
        within(self.timeout, &self.uri, run.batch()).await
    }

    /// A cursor that never ends. The server waits this long for a document before it sends an empty batch.
    pub async fn tail(
        &mut self,
        command: RawDocumentBuf,
        batch_size: u32,
        wait: Duration,
    ) -> Result<SessionRawBatchCursor> {
        self.set_timeout(&command);
        let database = self.client.database(&self.uri.database);
        let run =
            database.run_raw_cursor_command(command).selection_criteria(self.criteria.clone());
        let run = run.batch_size(batch_size).cursor_type(CursorType::TailableAwait).max_time(wait);
        within(self.timeout, &self.uri, run.session(&mut self.session).batch()).await
    }

    /// Fetches the next batch. Drop the cursor after an error, or it may falsely report its end.
    pub async fn next(&mut self, cursor: &mut SessionRawBatchCursor) -> Result<Option<RawBatch>> {
        within(self.timeout, &self.uri, cursor.stream(&mut self.session).try_next()).await
    }

    /// Runs a command, and visits each document of its cursor.
    pub async fn each(
        &mut self,
        command: RawDocumentBuf,
        mut visit: impl FnMut(&RawDocument) -> Result<()>,
    ) -> Result<()> {
        let mut cursor = self.cursor(command, None).await?;
        while let Some(batch) = self.next(&mut cursor).await? {
            documents(&batch)?.try_for_each(|document| visit(document?))?;
        }
        Ok(())
    }

    pub async fn all(&mut self, command: RawDocumentBuf) -> Result<Vec<RawDocumentBuf>> {
        let mut all = Vec::new();
        let keep = |document: &RawDocument| {
            all.push(document.to_owned());
            Ok(())
        };
        self.each(command, keep).await?;
        Ok(all)
    }

    /// Releases the server's cursors and sessions, and waits at most 500 ms for that.
    pub async fn close(self) {
        drop(self.session);
        let shutdown = tokio::spawn(self.client.shutdown().into_future());
        if tokio::time::timeout(Duration::from_millis(500), shutdown).await.is_err() {
            log::info!("{} did not confirm the end of the session", self.uri.hosts);
        }
    }
}
