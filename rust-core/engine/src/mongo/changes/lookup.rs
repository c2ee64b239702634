//! Finds documents by their ids, as they were at one cluster time.

use std::collections::VecDeque;
use std::time::Duration;

use bson::{Document, RawArrayBuf, RawDocument, RawDocumentBuf, cstr, rawdoc};
use mongodb::raw_batch_cursor::SessionRawBatchCursor;
use tokio::task::JoinHandle;

use super::source::Observation;
use crate::mongo::client::connection::{Connection, Timeouts, documents, runtime};
use crate::mongo::client::uri::Uri;
use crate::mongo::extent::{Origin, Snapshot};
use crate::mongo::fence::Fence;
use crate::{Error, Result};

const TIMEOUTS: Timeouts =
    Timeouts { for_server: Duration::from_secs(30), for_reply: Duration::from_secs(300) };

/// How many queries the server works on at once.
const IN_FLIGHT: usize = 3;

/// Runs queries ahead, and gives their documents in order. It must be dropped after an error.
pub struct Lookup {
    uri: Uri,
    origin: Origin,
    projection: RawDocumentBuf,
    idle: Vec<Connection>,
    running: VecDeque<JoinHandle<Result<(Connection, SessionRawBatchCursor)>>>,
}

impl Lookup {
    pub fn new(uri: &Uri, at: &Observation, projection: &Document) -> Result<Self> {
        Ok(Self {
            uri: uri.clone(),
            origin: Origin {
                clock: Some(at.clock.clone()),
                sharded: at.is_sharded,
                snapshot: Snapshot::Job,
                ..Origin::default()
            },
            projection: projection.try_into()?,
            idle: Vec::new(),
            running: VecDeque::new(),
        })
    }

    /// How many queries have been started and not finished.
    pub fn started(&self) -> usize {
        self.running.len()
    }

    pub fn is_busy(&self) -> bool {
        self.running.len() == IN_FLIGHT
    }

    pub fn start(&mut self, ids: RawArrayBuf) -> Result<()> {
        let filter = rawdoc! { "_id": { "$in": ids } };
        let fence =
            self.origin.needs_fence().then(|| Fence::of_filter(&self.uri, &filter)).transpose()?;
        let mut command = rawdoc! {
            "find": &self.uri.collection[..],
            "filter": filter,
            "batchSize": i32::MAX,
            "readConcern": self.origin.read_concern(&self.uri),
        };
        command.append(cstr!("projection"), &*self.projection);
        let (idle, uri, origin) = (self.idle.pop(), self.uri.clone(), self.origin.clone());
        self.running.push_back(runtime()?.spawn(async move {
            let mut connection = match idle {
                Some(connection) => connection,
                None => Connection::open(&uri, TIMEOUTS, origin.clock.as_ref()).await?,
            };
            if let Some(fence) = fence {
                fence.pass(&origin, &mut connection).await?;
            }
            let cursor = connection.cursor(command, None).await?;
            Ok((connection, cursor))
        }));
        Ok(())
    }

    /// Visits the documents of the oldest query.
    pub fn finish(&mut self, mut visit: impl FnMut(&RawDocument) -> Result<()>) -> Result<()> {
        let Some(query) = self.running.pop_front() else { return Ok(()) };
        runtime()?.block_on(async {
            let (mut connection, mut cursor) =
                query.await.map_err(|_| Error::Io("a query's task has died".into()))??;
            while let Some(reply) = connection.next(&mut cursor).await? {
                documents(&reply)?.try_for_each(|document| visit(document?))?;
            }
            self.idle.push(connection);
            Ok(())
        })
    }
}

impl Drop for Lookup {
    fn drop(&mut self) {
        self.running.iter().for_each(JoinHandle::abort);
        if let Ok(runtime) = runtime() {
            self.idle.drain(..).for_each(|connection| runtime.block_on(connection.close()));
        }
    }
}
