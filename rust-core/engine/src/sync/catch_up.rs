//! Applies the changes since a position, in passes that each fit in memory.
//!
//! Every pass reads its documents at the goal, a cluster time. If the server no longer holds that time, the
//! goal moves to the present. Whatever has changed in between is in the stream, and so is read again.

use bson::Timestamp;

use super::changed_ids::{ChangedIds, Query, SortedIds};
use super::columns::Columns;
use super::files::TableFiles;
use super::spool::Spool;
use super::state::Position;
use crate::base::Report;
use crate::columnar::Inference;
use crate::document::elements;
use crate::exec::{MapTask, Resources, TaskContext};
use crate::mongo::changes::{ChangeStream, Lookup, Observation, Watched};
use crate::mongo::client::retry::Retry;
use crate::{Error, Result};

/// The documents of one query take about this much.
const QUERY_BYTES: u64 = 8 << 20;

/// This many bytes of documents become data files together.
const SPOOL_BYTES: u64 = 512 << 20;

/// A transaction over several shards shows in a snapshot just before its events are in the stream. So the
/// documents that change this soon after the goal are read too.
const TRANSACTION_SECONDS: u32 = 2;

/// How often the stream may reach a goal whose documents can then no longer be read.
const MOST_MISSED_GOALS: usize = 20;

pub struct CatchUp<'a> {
    watched: Watched,
    pub position: Position,
    pub events: u64,
    /// The rows that it has written with a value in `_overflow`.
    pub overflowed: u64,
    goal: Observation,
    columns: &'a mut Columns,
    files: &'a mut TableFiles,
    context: TaskContext,
    resources: Resources,
    /// How many times it has written data files.
    parts: usize,
}

impl<'a> CatchUp<'a> {
    pub fn new(
        mut watched: Watched,
        position: Position,
        columns: &'a mut Columns,
        files: &'a mut TableFiles,
        context: TaskContext,
        resources: Resources,
    ) -> Result<Self> {
        let goal = watched.observe(Some(&position.collection))?;
        if goal.clock.operation < position.time() && !goal.is_sharded {
            return Err(watched.broken(format!(
                "the table shows {}, which {} has not reached; it may have been restored from a backup",
                position.moment(),
                watched.uri.hosts
            )));
        }
        Ok(Self {
            watched,
            position,
            events: 0,
            overflowed: 0,
            goal,
            columns,
            files,
            context,
            resources,
            parts: 0,
        })
    }

    pub fn run(&mut self) -> Result<()> {
        let mut missed = 0;
        loop {
            let (goal, mut ids) = (self.goal.clock.operation, ChangedIds::default());
            let has_reached = self.collect(&mut ids)?;
            let ids = ids.sorted();
            self.files.delete_rows(&ids)?;
            let failure = self.read_documents(&ids)?;
            match failure {
                None if has_reached => {
                    // A snapshot of a collection that has been dropped may just look empty.
                    self.watched.observe(Some(&self.position.collection))?;
                    self.position.cluster_time = [goal.time, goal.increment];
                    return Ok(());
                }
                Some(failure) if has_reached && missed == MOST_MISSED_GOALS => return Err(failure),
                _ => missed += usize::from(has_reached),
            }
        }
    }

    /// Returns whether it has come to the goal.
    fn collect(&mut self, ids: &mut ChangedIds) -> Result<bool> {
        let (goal, budget) =
            (self.goal.clock.operation, self.resources.budget(&self.columns.stage));
        let (token, is_sharded) = (Some(self.position.token.clone()), self.goal.is_sharded);
        let mut stream = ChangeStream::new(
            &self.watched,
            is_sharded,
            token,
            Default::default(),
            &["documentKey"],
        );
        let mut add = |event: &bson::RawDocument| {
            ids.add(
                elements::named(event.get_document("documentKey")?, "_id")?
                    .ok_or_else(elements::damaged)?,
            );
            Ok::<_, Error>(ids.memory < budget)
        };
        let has_reached = stream.read(goal, |event| {
            self.events += 1;
            add(event)
        })?;
        self.position.token = stream.token()?;
        if has_reached && is_sharded {
            let soon_after = Timestamp { time: goal.time + TRANSACTION_SECONDS, increment: 0 };
            stream.read(soon_after, |event| add(event).map(|_| true))?;
        }
        self.context.destination.keep_alive()?;
        Ok(has_reached)
    }

    /// Writes the rows of these documents. Returns the failure that has moved the goal, if one has.
    fn read_documents(&mut self, ids: &SortedIds) -> Result<Option<Error>> {
        let queries = ids.queries((QUERY_BYTES / self.goal.row_bytes.max(1)) as usize);
        let (mut left, mut retry, mut failure) =
            (&queries[..], Retry::new(self.watched.retry_time), None);
        while !left.is_empty() {
            let (mut spool, mut seen) = (Spool::new(&self.resources.folder)?, Inference::default());
            loop {
                let before = left.len();
                let Err(error) = self.fill(&mut spool, &mut seen, &mut left) else { break };
                let (Error::Lost(cause) | Error::Expired(cause)) = &error else {
                    return Err(error);
                };
                if left.len() < before {
                    retry.made_progress();
                }
                std::thread::sleep(retry.delay(cause)?);
                self.context.destination.keep_alive()?;
                self.goal = self.watched.observe(Some(&self.position.collection))?;
                failure = Some(error);
            }
            self.write(spool, &seen)?;
        }
        Ok(failure)
    }

    /// Takes the queries off `left` whose documents are whole in the spool.
    fn fill(&self, spool: &mut Spool, seen: &mut Inference, left: &mut &[Query]) -> Result<()> {
        let mut lookup = Lookup::new(&self.watched.uri, &self.goal, &self.columns.projection())?;
        let (infers, mut key) = (self.columns.is_inferred(), Vec::new());
        while let ([query, later @ ..], ..SPOOL_BYTES) = (*left, spool.length) {
            while let (Some(next), false) = (left.get(lookup.started()), lookup.is_busy()) {
                lookup.start(next.ids()?)?;
            }
            let whole = spool.length;
            let found = lookup.finish(|document| {
                if query.has_asked_for(document, &mut key)? {
                    spool.push(document)?;
                    if infers {
                        seen.add(document)?;
                    }
                }
                Ok(())
            });
            found.or_else(|error| spool.truncate(whole).and(Err(error)))?;
            *left = later;
        }
        Ok(())
    }

    fn write(&mut self, spool: Spool, seen: &Inference) -> Result<()> {
        if spool.length == 0 {
            return Ok(());
        } else if self.columns.is_inferred() {
            self.columns.evolve(seen)?;
        }
        let (stage, mut report) = (self.columns.stage.clone(), Report::default());
        let source = spool.into_source(stage.source.schema(), self.watched.uri.to_string())?;
        self.context.id.output = format!("changes-{:05}", self.parts);
        self.parts += 1;
        MapTask::new(stage, self.resources.clone()).run(source, &self.context, &mut report)?;
        self.overflowed += report.counts.overflowed;
        report.files.iter().try_for_each(|file| self.files.add_named(&file.name))
    }
}
