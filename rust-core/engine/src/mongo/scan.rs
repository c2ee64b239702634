//! Each document of a split once, through lost cursors, connections and servers.
//!
//! The last documents of a reply are held back until the next reply comes. After a failure they
//! are dropped, and a new cursor starts at their `_id`. So nothing that was handed out is read
//! again, even when two shards have that id. A read in storage order holds nothing back, and starts again
//! after the record id that its last reply reached.

use std::ops::Range;
use std::task::Poll;
use std::time::{Duration, Instant};

use bson::{RawDocument, RawDocumentBuf, rawdoc};
use mongodb::options::ReadPreference;
use mongodb::raw_batch_cursor::RawBatch;

use super::attempt::{self, Attempt};
use super::connection::{Patience, documents};
use super::extent::{Extent, Origin, id};
use super::prefetch::Prefetch;
use super::query::{Id, Query};
use super::{Uri, failure};
use crate::{Error, Result};

const STEP_BYTES: usize = 512 << 10;

/// A secondary may delete a moved chunk under a cursor 15 minutes after the move, with no error.
const SECONDARY_CURSOR_LIFE: Duration = Duration::from_secs(900);

/// A reply that is being handed out.
struct Reply {
    batch: RawBatch,
    documents: std::vec::IntoIter<Range<usize>>,
}

/// Where a document lies in its reply.
fn place(batch: &RawBatch, document: &RawDocument) -> Range<usize> {
    let start =
        document.as_bytes().as_ptr().addr() - batch.as_raw_document().as_bytes().as_ptr().addr();
    start..start + document.as_bytes().len()
}

/// The cursor over an extent, and what it takes to open another where that one stopped.
pub struct Scan {
    uri: Uri,
    origin: Origin,
    query: Query,
    extent: Extent,
    retry_time: Duration,
    replies: Option<Prefetch<RawBatch>>,
    opened: Instant,
    reply: Option<Reply>,
    held: Vec<RawDocumentBuf>,
    resume: Resume,
    /// When the failures began, and how many there have been since the scan last moved on.
    failing: Option<(Instant, u32)>,
    pub resumes: u64,
}

/// Where a new cursor would start.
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
        let (opened, held) = (Instant::now(), Vec::new());
        let mut scan = Self {
            uri,
            origin,
            query,
            extent,
            retry_time,
            opened,
            held,
            replies: None,
            reply: None,
            resume: Resume::Start,
            failing: None,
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

    fn fetch(&mut self, extent: Extent, delay: Duration) -> Result<()> {
        // A read with no bounds may pass over a whole collection before it has a reply.
        let unbounded =
            matches!(self.extent, Extent::Range { min: None, max: None } | Extent::Stored { .. })
                && !self.query.filter.is_empty();
        let for_reply = Duration::from_secs(if unbounded || matches!(extent, Extent::Whole) {
            3600
        } else {
            120
        });
        let patience = Patience { for_server: Duration::from_secs(15), for_reply };
        let attempt = Attempt {
            uri: self.uri.clone(),
            origin: self.origin.clone(),
            query: self.query.clone(),
            patience,
            delay,
        };
        self.held.clear();
        self.replies = Some(Prefetch::spawn(|feed| attempt.run(extent, feed))?);
        self.opened = Instant::now();
        Ok(())
    }

    fn recover(&mut self, cause: &str) -> Result<()> {
        let (since, failures) = self.failing.get_or_insert((Instant::now(), 0));
        *failures += 1;
        let (tried, failures) = (since.elapsed(), *failures);
        let rest = self.rest().ok_or_else(|| {
            Error::Io(format!("{cause}; this read has no safe place to resume at"))
        })?;
        let delay = failure::pause(cause, tried, failures, self.retry_time)?;
        self.resumes += 1;
        self.fetch(rest, delay)
    }

    /// Keeps a cursor on a shard's secondary from outliving the documents that it is to read.
    fn renew(&mut self) -> Result<()> {
        let secondary = self
            .uri
            .connection
            .read_preference
            .as_ref()
            .is_some_and(|asked| *asked != ReadPreference::Primary);
        let age = self.opened.elapsed();
        if !self.origin.sharded
            || !secondary
            || self.origin.snapshot
            || age < SECONDARY_CURSOR_LIFE / 3
        {
            return Ok(());
        }
        match (&self.resume, self.rest()) {
            (Resume::At(_), Some(rest)) if !self.held.is_empty() => {
                self.fetch(rest, Duration::ZERO)
            }
            _ if age < SECONDARY_CURSOR_LIFE => Ok(()),
            _ => Err(Error::Data(format!(
                "{}: a secondary may lose moved documents from a read this long; read the primary",
                self.uri
            ))),
        }
    }

    /// The last place among these documents at which a new cursor could start.
    fn last_boundary(&self, documents: &[&RawDocument]) -> Result<Option<(usize, RawDocumentBuf)>> {
        if self.query.id == Id::Changed || matches!(self.extent, Extent::Whole) {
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

    /// Takes a reply in, and returns the held documents that are now free to go before it.
    fn admit(&mut self, batch: RawBatch) -> Result<Vec<RawDocumentBuf>> {
        if let Extent::Stored { after, .. } = &mut self.extent {
            *after = attempt::position(&batch)?.unwrap_or(*after);
            let documents: Result<Vec<_>> =
                documents(&batch)?.map(|document| Ok(place(&batch, document?))).collect();
            self.reply = Some(Reply { documents: documents?.into_iter(), batch });
            self.failing = None;
            return Ok(Vec::new());
        }
        let mut freed = std::mem::take(&mut self.held);
        let all: Vec<&RawDocument> = freed
            .iter()
            .map(|held| Ok(held.as_ref()))
            .chain(documents(&batch)?)
            .collect::<Result<_>>()?;
        let cut = match self.last_boundary(&all)? {
            // So few may share an id, and the next reply may end that run.
            None if all.len() <= 2 => 0,
            boundary => {
                let cut = boundary.as_ref().map_or(all.len(), |&(cut, _)| cut);
                self.resume = boundary.map_or(Resume::Nowhere, |(_, id)| Resume::At(id));
                self.failing = None;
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

    /// Visits the next documents, if some are there within a second. False means that no more follow.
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
        self.renew()?;
        let Some(replies) = &mut self.replies else { return Ok(false) };
        let freed = match replies.next() {
            Ok(Poll::Pending) => Vec::new(),
            Ok(Poll::Ready(Some(batch))) => self.admit(batch)?,
            Ok(Poll::Ready(None)) => {
                self.replies = None;
                std::mem::take(&mut self.held)
            }
            Err(Error::Lost(cause)) => return self.recover(&cause).map(|()| true),
            Err(error) => return Err(error),
        };
        freed.iter().try_for_each(|document| visit(document))?;
        Ok(self.replies.is_some())
    }
}
