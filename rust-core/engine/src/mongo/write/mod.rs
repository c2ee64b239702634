//! A collection as a job's output. One batch is with the server while the task fills the next.

pub(crate) mod batch;
pub(crate) mod ids;
pub(crate) mod indexes;
pub(crate) mod insert;
mod job;
pub(crate) mod key_index;
pub(crate) mod send;
mod staging;
pub(crate) mod target;
pub(crate) mod upsert;

use std::collections::VecDeque;
use std::fmt::Display;

use batch::{Batch, IdSource, find_id};
use bson::RawDocument;
use ids::Ids;
use send::{Outcome, Sender, Work};
use target::Target;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::task::JoinHandle;

use super::client::connection::{runtime, wait};
use super::client::uri::Uri;
use super::options::{Endpoints, WriteOptions};
use crate::base::Report;
use crate::io::source::shown_id;
use crate::io::{Output, TaskId, output};
use crate::{Error, Result, document};

/// Is in the name of the collection that a job with `--overwrite` fills.
pub(super) const STAGING_MARK: &str = ".ferrodoop-";

const BATCH_BYTES: usize = 2 << 20;

/// The server refuses a whole command of over 200 levels, and a command puts some around a document.
const DEEPEST: usize = 190;

/// How many batches are in flight: one at the server, and one queued behind it.
const AHEAD: usize = 2;

pub struct CollectionWriter {
    ids: Ids,
    /// If this retry deletes stale ids at its end: how many ids its earlier writers have taken.
    trims: Option<u64>,
    target: Target,
    /// The collections that the task reads. They are checked once, at the first generated id.
    sources: Vec<Uri>,
    /// A command replaces or updates by the `_id` that its pipeline gives.
    needs_ids: bool,
    batch_rows: usize,
    batch: Batch,
    queue: VecDeque<Work>,
    ended: bool,
    sent: usize,
    work: Option<UnboundedSender<Work>>,
    outcomes: UnboundedReceiver<(Work, Result<Outcome>)>,
    sender: JoinHandle<()>,
}

impl CollectionWriter {
    /// If this attempt is sure to be the one that commits, `ids_kept` is how many ids its earlier
    /// writers have taken. The writer then deletes what earlier attempts wrote beyond its own ids.
    pub fn new(
        options: &WriteOptions,
        endpoints: &Endpoints,
        task: &TaskId,
        ids_kept: Option<u64>,
    ) -> Result<Self> {
        let (target, ids) = (options.destination(endpoints)?, Ids::new(task));
        let ((work, mut to_do), (done, outcomes)) = (unbounded_channel(), unbounded_channel());
        let mut sender = Sender::new(target.clone(), ids);
        let sender = runtime()?.spawn(async move {
            while let Some(work) = to_do.recv().await.filter(|_| !done.is_closed()) {
                let outcome = sender.run(&work).await;
                let failed = outcome.is_err();
                if done.send((work, outcome)).is_err() || failed {
                    break;
                }
            }
            sender.close().await;
        });
        Ok(Self {
            sources: endpoints.input().ok().filter(|_| task.reads_input).unwrap_or_default(),
            ids,
            trims: ids_kept.filter(|_| ids.is_retry && target.is_by_id()),
            target,
            needs_ids: options.needs_ids,
            batch_rows: options.batch_rows,
            batch: Batch::default(),
            queue: VecDeque::new(),
            ended: false,
            sent: 0,
            work: Some(work),
            outcomes,
            sender,
        })
    }

    fn seal(&mut self) {
        if self.batch.len() > 0 {
            self.queue.push_back(Work::Write(std::mem::take(&mut self.batch)));
        }
    }

    fn account(&self, work: &Work, mut outcome: Outcome, report: &mut Report) -> Result<()> {
        report.counts.resumes += outcome.resumes;
        let Work::Write(batch) = work else { return Ok(()) };
        report.counts.written += (batch.len() - outcome.refused.len()) as u64;
        report.counts.unchanged += outcome.unchanged;
        outcome.refused.sort();
        outcome.refused.into_iter().try_for_each(|(index, reason)| {
            let document = batch.document(index)?;
            let reason =
                format!("{} refused _id {}: {reason}", self.target.uri, shown_id(document));
            output::reject_document(report, batch.place(index), Error::Data(reason), document)
        })
    }
}

impl Output for CollectionWriter {
    fn put(
        &mut self,
        document: &RawDocument,
        place: &dyn Display,
        report: &mut Report,
    ) -> Result<()> {
        if document::is_deeper(document, DEEPEST) {
            let why =
                format!("it is nested over {DEEPEST} levels deep, which MongoDB does not store");
            return output::reject_document(report, place, Error::Data(why), document);
        }
        let lead = match find_id(document)? {
            Some(id) => IdSource::Own(id),
            None if !self.target.is_by_id() => IdSource::None,
            None if self.needs_ids => {
                let why = "it has no _id to replace or update by; give --key, or leave out --mode";
                return Err(Error::Data(why.into()).at(place));
            }
            None if self.target.is_among(&std::mem::take(&mut self.sources))? => {
                let why =
                    "it has no _id, and the task would go on reading the documents that it adds";
                return Err(Error::Data(why.into()).at(place));
            }
            None => IdSource::Generated(self.ids.take()),
        };
        if self.batch.len() >= self.batch_rows
            || self.batch.size() + document.as_bytes().len() > BATCH_BYTES
        {
            self.seal();
        }
        self.batch.push(document, &lead, place);
        self.batch.ids_taken = self.ids.taken;
        report.counts.generated += u64::from(matches!(lead, IdSource::Generated(_)));
        Ok(())
    }

    fn flush(&mut self, last: bool, report: &mut Report) -> Result<bool> {
        if last && !std::mem::replace(&mut self.ended, true) {
            self.seal();
            self.queue.extend(self.trims.map(|before| Work::Trim(before + self.ids.taken)));
        }
        while self.sent < AHEAD
            && let Some((work, channel)) = self.queue.pop_front().zip(self.work.as_ref())
        {
            // If the sender has stopped, its last outcome says why.
            let _ = channel.send(work);
            self.sent += 1;
        }
        if self.queue.is_empty() && !(last && self.sent > 0) {
            return Ok(true);
        }
        if let Some(next) = wait(1, self.outcomes.recv())? {
            let (work, outcome) =
                next.ok_or_else(|| Error::Io("the task that writes has died".into()))?;
            self.sent -= 1;
            self.account(&work, outcome?, report)?;
        }
        Ok(false)
    }
}

impl Drop for CollectionWriter {
    /// Gives the sender a moment to end its session, and lets it start nothing new.
    fn drop(&mut self) {
        self.outcomes.close();
        self.work = None;
        let _ = wait(2, &mut self.sender);
        self.sender.abort();
    }
}
