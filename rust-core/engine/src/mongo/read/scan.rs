//! Reads each document of a split exactly once, resuming after cursor, network or server failures.
//!
//! The last documents of a batch are held back until the next batch arrives. After a failure they
//! are discarded, and a new cursor starts at their `_id`. No emitted document is read again, even
//! if two shards hold that id. A batch that carries its own resume position needs no holdback.

use std::ops::Range;
use std::task::Poll;
use std::time::Duration;

use bson::{RawDocument, RawDocumentBuf, rawdoc};
use mongodb::raw_batch_cursor::RawBatch;

use super::cursor::{Attempt, Fetched, Remainder};
use super::prefetch::Prefetch;
use super::range_check;
use crate::base::Miss;
use crate::document::order::Collation;
use crate::mongo::client::connection::{Timeouts, documents};
use crate::mongo::client::retry::Retry;
use crate::mongo::client::uri::Uri;
use crate::mongo::extent::{Extent, Origin, Snapshot, id};
use crate::mongo::query::{Id, Query};
use crate::{Error, Result};

const STEP_BYTES: usize = 512 << 10;

/// How long to look for a member that the command can do without, and to retry it.
const MEMBER_PATIENCE: Duration = Duration::from_secs(5);

/// How long to wait for each of its replies, unless a filter may make them slow.
const MEMBER_REPLY: Duration = Duration::from_secs(10);

/// A batch, and the byte ranges of its documents that have yet to be emitted.
struct Reply {
    batch: RawBatch,
    documents: std::vec::IntoIter<Range<usize>>,
}

/// Returns a document's byte range within its batch.
fn place(batch: &RawBatch, document: &RawDocument) -> Range<usize> {
    let start =
        document.as_bytes().as_ptr().addr() - batch.as_raw_document().as_bytes().as_ptr().addr();
    start..start + document.as_bytes().len()
}

/// A resumable scan of an extent: the current cursor, and the state needed to reopen it.
pub struct Scan {
    uri: Uri,
    origin: Origin,
    query: Query,
    extent: Extent,
    retry: Retry,
    replies: Option<Prefetch<Fetched>>,
    /// Whether the current attempt has made any progress.
    advanced: bool,
    stalled: bool,
    reply: Option<Reply>,
    held: Vec<RawDocumentBuf>,
    resume: Resume,
    pub resumes: u64,
}

/// The position at which a new cursor would resume.
enum Resume {
    /// At the start of what is left of the extent.
    Start,
    At(RawDocumentBuf),
    Nowhere,
}

impl Scan {
    pub fn open(
        uri: Uri,
        origin: Origin,
        extent: Extent,
        query: Query,
        retry_time: Duration,
    ) -> Result<Self> {
        let patience = origin.replaceable_host().map_or(Duration::MAX, |_| MEMBER_PATIENCE);
        let mut scan = Self {
            uri,
            origin,
            query,
            extent,
            retry: Retry::new(retry_time.min(patience)),
            advanced: false,
            stalled: false,
            held: Vec::new(),
            replies: None,
            reply: None,
            resume: Resume::Start,
            resumes: 0,
        };
        scan.fetch(scan.extent.clone(), Duration::ZERO)?;
        Ok(scan)
    }

    fn rest(&self) -> Option<Extent> {
        match &self.resume {
            Resume::Start => Some(self.extent.clone()),
            Resume::At(id) => self.extent.from(id),
            Resume::Nowhere => None,
        }
    }

    fn timeouts(&self, extent: &Extent) -> Timeouts {
        // An unbounded read may scan the whole collection before its first reply, so wait longer.
        let unbounded = matches!(
            self.extent,
            Extent::Range { min: None, max: None } | Extent::RecordIds { .. }
        ) && !self.query.filter.is_empty();
        let for_reply = Duration::from_secs(
            if unbounded || matches!(extent, Extent::Whole | Extent::Unsplit(_)) {
                3600
            } else {
                120
            },
        );
        match self.origin.replaceable_host() {
            None => Timeouts { for_server: Duration::from_secs(15), for_reply },
            Some(_)
                if self.query.filter.is_empty() && matches!(extent, Extent::RecordIds { .. }) =>
            {
                Timeouts { for_server: MEMBER_PATIENCE, for_reply: MEMBER_REPLY }
            }
            Some(_) => Timeouts { for_server: MEMBER_PATIENCE, for_reply },
        }
    }

    fn fetch(&mut self, extent: Extent, delay: Duration) -> Result<()> {
        let attempt = Attempt {
            uri: self.uri.clone(),
            origin: self.origin.clone(),
            query: self.query.clone(),
            timeouts: self.timeouts(&extent),
            delay,
            stalled: self.stalled,
        };
        self.held.clear();
        self.replies = Some(Prefetch::spawn(|feed| attempt.run(extent, feed))?);
        self.advanced = false;
        Ok(())
    }

    fn made_progress(&mut self) {
        self.retry.made_progress();
        self.advanced = true;
    }

    fn recover(&mut self, cause: &str) -> Result<()> {
        // mongos retries a getMore whose snapshot has expired, and so reports a lost cursor.
        let advice = match self.origin.snapshot {
            Snapshot::None => "",
            _ => "; if it took minutes, raise the shards' minSnapshotHistoryWindowInSeconds",
        };
        let rest = self.rest().ok_or_else(|| {
            Error::Io(format!("{cause}; this read has no safe place to resume at{advice}"))
        })?;
        let delay =
            self.retry.delay(cause).map_err(|spent| match self.origin.replaceable_host() {
                Some(host) => {
                    Miss::Member.error(format_args!("the member {host} is lost: {spent}"))
                }
                None => spent,
            })?;
        self.resumes += 1;
        self.stalled |= !self.advanced;
        self.fetch(rest, delay)
    }

    /// Resumes on a new snapshot after an expiry. Fails if the whole job is tied to the old one.
    fn renew(&mut self, cause: String) -> Result<()> {
        match self.rest().filter(|_| self.origin.snapshot != Snapshot::Job) {
            Some(rest) if self.advanced => self.fetch(rest, Duration::ZERO),
            Some(_) => self.recover(&cause),
            None => Err(Error::Data(cause)),
        }
    }

    fn resumes_by_id(&self) -> bool {
        self.query.id != Id::Changed && self.extent.is_by_id()
    }

    /// Finds the last of these documents at which a cursor could resume, as its index and `_id`.
    fn last_boundary(&self, documents: &[&RawDocument]) -> Result<Option<(usize, RawDocumentBuf)>> {
        if !self.resumes_by_id() {
            return Ok(None);
        }
        for (before, pair) in documents.windows(2).enumerate().rev() {
            let ids = [id(pair[0])?, id(pair[1])?];
            if self.origin.differ(ids) {
                return Ok(Some((before + 1, rawdoc! { "_id": ids[1] })));
            }
        }
        Ok(None)
    }

    fn check_range(&self, batch: &RawBatch) -> Result<()> {
        match &self.extent {
            Extent::Range { min, max } if self.origin.can_compare_ids(&self.query) => {
                let min = if let Resume::At(id) = &self.resume { Some(id) } else { min.as_ref() };
                range_check::check(documents(batch)?, min, max.as_ref())
            }
            _ => Ok(()),
        }
    }

    /// Accepts a batch, and returns the held-back documents that can now be emitted before it.
    fn admit(&mut self, Fetched { batch, rest }: Fetched) -> Result<Vec<RawDocumentBuf>> {
        self.check_range(&batch).map_err(|error| error.at(&self.uri))?;
        match rest {
            Remainder::AfterIds => return self.admit_by_ids(batch),
            Remainder::Extent(rest) => (self.extent, self.resume) = (rest, Resume::Start),
            Remainder::Unknown => self.resume = Resume::Nowhere,
        }
        let documents: Result<Vec<_>> =
            documents(&batch)?.map(|document| Ok(place(&batch, document?))).collect();
        self.reply = Some(Reply { documents: documents?.into_iter(), batch });
        self.made_progress();
        Ok(Vec::new())
    }

    fn admit_by_ids(&mut self, batch: RawBatch) -> Result<Vec<RawDocumentBuf>> {
        let mut freed = std::mem::take(&mut self.held);
        let all: Vec<&RawDocument> = freed
            .iter()
            .map(|held| Ok(held.as_ref()))
            .chain(documents(&batch)?)
            .collect::<Result<_>>()?;
        let cut = match self.last_boundary(&all)? {
            // All have the same id (at most one per shard), so hold them until another id arrives.
            None if self.resumes_by_id() && self.origin.collation == Collation::Simple => 0,
            None if all.len() <= 2 => 0,
            boundary => {
                let cut = boundary.as_ref().map_or(all.len(), |&(cut, _)| cut);
                self.resume = boundary.map_or(Resume::Nowhere, |(_, id)| Resume::At(id));
                self.made_progress();
                cut
            }
        };
        self.held = all[cut..].iter().map(|&document| document.to_owned()).collect();
        let documents: Vec<_> =
            all[freed.len().min(cut)..cut].iter().map(|document| place(&batch, document)).collect();
        freed.truncate(cut);
        self.reply = Some(Reply { batch, documents: documents.into_iter() });
        Ok(freed)
    }

    /// Visits the next documents, waiting up to a second for them. Returns false at the end.
    pub fn step(&mut self, mut visit: impl FnMut(&RawDocument) -> Result<()>) -> Result<bool> {
        if let Some(Reply { batch, documents }) = &mut self.reply {
            let (bytes, mut visited) = (batch.as_raw_document().as_bytes(), 0);
            for place in documents.by_ref() {
                visited += place.len();
                visit(RawDocument::from_bytes(&bytes[place])?)?;
                if visited >= STEP_BYTES {
                    return Ok(true);
                }
            }
            self.reply = None;
            return Ok(true);
        }
        let Some(replies) = &mut self.replies else { return Ok(false) };
        let freed = match replies.next() {
            Ok(Poll::Pending) => Vec::new(),
            Ok(Poll::Ready(Some(fetched))) => self.admit(fetched)?,
            Ok(Poll::Ready(None)) => {
                self.replies = None;
                std::mem::take(&mut self.held)
            }
            Err(Error::Lost(cause)) => return self.recover(&cause).map(|()| true),
            Err(Error::Expired(cause)) => return self.renew(cause).map(|()| true),
            Err(error) => return Err(error),
        };
        freed.iter().try_for_each(|document| visit(document))?;
        Ok(self.replies.is_some())
    }
}
