//! Writes batches so that doing it again, in whole or in part, leaves each document once.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use bson::raw::CStr;
use bson::{Bson, Document, RawArrayBuf, RawBsonRef, RawDocumentBuf, cstr, rawdoc};
use xxhash_rust::xxh3::xxh3_128;

use super::batch::{Batch, upsert};
use super::ids::Ids;
use super::target::{Mode, Target};
use crate::mongo::connection::{Connection, Patience};
use crate::mongo::extent::id;
use crate::mongo::failure;
use crate::{Error, Result};

const PATIENCE: Patience =
    Patience { for_server: Duration::from_secs(15), for_reply: Duration::from_secs(600) };

const DUPLICATE_KEY: i32 = 11000;

/// Without it the server puts the present time in the place of a timestamp of zero.
const KEEP_TIMESTAMPS: &CStr = cstr!("bypassEmptyTsReplacement");

/// An earlier attempt's ids have no gap as wide as this.
const LEFTOVERS_AT_ONCE: u64 = 1 << 20;

pub enum Work {
    Write(Batch),
    /// Removes what earlier attempts wrote with ids beyond this many.
    Trim(u64),
}

#[derive(Default)]
pub struct Outcome {
    pub unchanged: u64,
    /// Places in the batch, and the reasons.
    pub refused: Vec<(usize, String)>,
    pub resumes: u64,
}

enum Verb {
    Insert,
    Update,
    Delete,
}

struct Refusal {
    index: usize,
    code: i32,
    reason: String,
}

/// A writer's connection. It does one piece of work at a time, on the runtime.
pub struct Sender {
    target: Target,
    connection: Option<Connection>,
    /// Documents may be there already, so it looks before it inserts.
    wary: bool,
    keeps_timestamps: bool,
    /// How keys are compared, once the server has been asked.
    collation: Option<Option<RawDocumentBuf>>,
    ids: Ids,
    /// Nothing beyond the present batch is left of an attempt that wrote something else.
    cleared: bool,
}

fn count(reply: &Document, name: &str) -> u64 {
    reply.get_i32(name).map_or(0, |number| number as u64)
}

impl Sender {
    pub fn new(target: Target, ids: Ids) -> Self {
        Self {
            target,
            connection: None,
            wary: ids.is_retry,
            keeps_timestamps: true,
            collation: None,
            ids,
            cleared: !ids.is_retry,
        }
    }

    async fn connection(&mut self) -> Result<&mut Connection> {
        let connection = match self.connection.take() {
            Some(connection) => connection,
            None => self.target.connect(PATIENCE).await?,
        };
        Ok(self.connection.insert(connection))
    }

    pub async fn close(&mut self) {
        if let Some(connection) = self.connection.take() {
            connection.close().await;
        }
    }

    /// Runs a command on a list, whose items are these of the batch.
    async fn write(
        &mut self,
        verb: Verb,
        list: RawArrayBuf,
        items: &[usize],
    ) -> Result<(Document, Vec<Refusal>)> {
        let (name, list) = (&self.target.uri.collection[..], RawBsonRef::Array(&list));
        let mut command = match verb {
            Verb::Insert => rawdoc! { "insert": name, "documents": list },
            Verb::Update => rawdoc! { "update": name, "updates": list },
            Verb::Delete => rawdoc! { "delete": name, "deletes": list },
        };
        // A refusal must not stop the documents after it.
        command.append(cstr!("ordered"), false);
        command.append(cstr!("writeConcern"), &self.target.concern);
        if self.keeps_timestamps && !matches!(verb, Verb::Delete) {
            command.append(KEEP_TIMESTAMPS, true);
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
            match items.get(count(error, "index") as usize) {
                Some(&index) if failure::is_about_document(code) => {
                    refusals.push(Refusal { index, code, reason })
                }
                _ => return Err(failure::of_server(code, &reason, &self.target.uri)),
            }
        }
        Ok((reply, refusals))
    }

    async fn delete(&mut self, filter: RawDocumentBuf) -> Result<u64> {
        let list = [rawdoc! { "q": filter, "limit": 0 }].into_iter().collect();
        Ok(count(&self.write(Verb::Delete, list, &[]).await?.0, "n"))
    }

    async fn trim(&mut self, kept: u64) -> Result<()> {
        for from in (kept..).step_by(LEFTOVERS_AT_ONCE as usize) {
            let range = rawdoc! { "$gte": self.ids.nth(from), "$lt": self.ids.nth(from + LEFTOVERS_AT_ONCE) };
            // After a lost reply, the first stretch may be empty because this has emptied it.
            if self.delete(rawdoc! { "_id": range }).await? == 0 && from > kept {
                break;
            }
        }
        Ok(())
    }

    /// Leaves out the items that the collection has already, and frees the generated ids that hold
    /// something else. True if it has freed any.
    async fn settle(
        &mut self,
        batch: &Batch,
        items: &mut Vec<usize>,
        outcome: &mut Outcome,
    ) -> Result<bool> {
        let mut ids = RawArrayBuf::new();
        for &item in &*items {
            match id(batch.document(item)?)? {
                // No document has such an id, and a query would not take it as a value.
                RawBsonRef::Undefined | RawBsonRef::RegularExpression(_) => {}
                RawBsonRef::Document(id)
                    if id.as_bytes().get(5) == Some(&b'$') && id.get("$ref")?.is_none() => {}
                id => ids.push(id),
            }
        }
        let (name, level) = (&self.target.uri.collection[..], self.target.level);
        let find = rawdoc! { "find": name, "filter": { "_id": { "$in": ids } }, "readConcern": { "level": level } };
        let (mut present, mut taken) = (HashSet::new(), HashSet::new());
        let note = |found: &bson::RawDocument| {
            present.insert(xxh3_128(found.as_bytes()));
            taken.extend(id(found)?.as_object_id());
            Ok(())
        };
        self.connection().await?.each(find, note).await?;
        let (mut missing, mut stale) = (Vec::new(), RawArrayBuf::new());
        for &item in &*items {
            let document = batch.document(item)?;
            if present.contains(&xxh3_128(document.as_bytes())) {
                outcome.unchanged += 1;
                continue;
            }
            missing.push(item);
            if let Some(id) = id(document)?
                .as_object_id()
                .filter(|id| batch.is_generated(item) && taken.contains(id))
            {
                stale.push(id);
            }
        }
        *items = missing;
        // A replacement would not do: under another shard key, the new document belongs elsewhere.
        let frees = !stale.is_empty();
        // The earlier attempt had another order, so its later documents could be in the way of a unique index.
        if frees && !self.cleared {
            self.trim(batch.ids_taken).await?;
            self.cleared = true;
        }
        if frees {
            self.delete(rawdoc! { "_id": { "$in": stale } }).await?;
        }
        Ok(frees)
    }

    async fn insert(
        &mut self,
        batch: &Batch,
        mut items: Vec<usize>,
        outcome: &mut Outcome,
    ) -> Result<()> {
        if self.wary && !items.is_empty() {
            self.settle(batch, &mut items, outcome).await?;
        }
        while !items.is_empty() {
            let list = items.iter().map(|&item| batch.document(item)).collect::<Result<_>>()?;
            let (_, refusals) = self.write(Verb::Insert, list, &items).await?;
            let (mut duplicates, others): (Vec<_>, Vec<_>) =
                refusals.into_iter().partition(|refusal| refusal.code == DUPLICATE_KEY);
            outcome
                .refused
                .extend(others.into_iter().map(|refusal| (refusal.index, refusal.reason)));
            items = duplicates.iter().map(|refusal| refusal.index).collect();
            self.wary |= !items.is_empty();
            if !items.is_empty() && !self.settle(batch, &mut items, outcome).await? {
                let conflicts: HashSet<_> = items.drain(..).collect();
                duplicates.retain(|refusal| conflicts.contains(&refusal.index));
                outcome.refused.extend(duplicates.into_iter().map(
                    |Refusal { index, reason, .. }| {
                        let advice = if reason.contains("index: _id_ ") {
                            "; --mode replace would replace the one that is there"
                        } else {
                            ""
                        };
                        (index, reason + advice)
                    },
                ));
            }
        }
        Ok(())
    }

    async fn update(
        &mut self,
        batch: &Batch,
        items: Vec<usize>,
        outcome: &mut Outcome,
    ) -> Result<()> {
        if self.collation.is_none() {
            let target = self.target.clone();
            self.collation = Some(target.collation(self.connection().await?).await?);
        }
        let (mut list, mut sent) = (RawArrayBuf::new(), Vec::new());
        for item in items {
            match upsert(&self.target, batch.document(item)?) {
                Ok(mut statement) => {
                    if let Some(Some(collation)) = &self.collation {
                        statement.append(cstr!("collation"), collation);
                    }
                    list.push(statement);
                    sent.push(item);
                }
                Err(reason) => outcome.refused.push((item, reason.to_string())),
            }
        }
        if !sent.is_empty() {
            let (reply, refusals) = self.write(Verb::Update, list, &sent).await?;
            let changed = count(&reply, "nModified")
                + reply.get_array("upserted").map_or(0, |all| all.len() as u64);
            outcome.unchanged += count(&reply, "n").saturating_sub(changed);
            outcome
                .refused
                .extend(refusals.into_iter().map(|refusal| (refusal.index, refusal.reason)));
        }
        Ok(())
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
                self.update(batch, keyed, &mut outcome).await?;
            }
            Work::Trim(kept) => self.trim(*kept).await?,
        }
        Ok(outcome)
    }

    /// Does the work, through lost connections and elections.
    pub async fn run(&mut self, work: &Work) -> Result<Outcome> {
        let (mut failing, mut resumes) = (None, 0);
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
            let tried = failing.get_or_insert_with(Instant::now).elapsed();
            resumes += 1;
            let delay = failure::pause(&cause, tried, resumes as u32, self.target.retry_time)?;
            self.wary = true;
            self.close().await;
            tokio::time::sleep(delay).await;
        }
    }
}
