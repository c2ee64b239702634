//! Idempotent inserts: skips documents that exist, and deletes those left by earlier task attempts.

use std::collections::HashSet;

use bson::{RawArrayBuf, RawDocumentBuf, rawdoc};
use xxhash_rust::xxh3::xxh3_128;

use super::batch::Batch;
use super::ids::Ids;
use super::send::{DUPLICATE_KEY, Outcome, Sender, WriteCommand, WriteError, count};
use crate::Result;
use crate::mongo::extent::id;

/// How many generated ids one delete covers. No gap in an earlier attempt's ids is this wide.
const LEFTOVERS_AT_ONCE: u64 = 1 << 20;

impl Sender {
    async fn delete(&mut self, filter: RawDocumentBuf) -> Result<u64> {
        let list = [rawdoc! { "q": filter, "limit": 0 }].into_iter().collect();
        Ok(count(&self.write(WriteCommand::Delete, list, &[]).await?.0, "n"))
    }

    pub(super) async fn trim(&mut self, kept: u64) -> Result<()> {
        for from in (kept..).step_by(LEFTOVERS_AT_ONCE as usize) {
            let range = rawdoc! { "$gte": self.ids.nth(from), "$lt": self.ids.nth(from + LEFTOVERS_AT_ONCE) };
            // Never stop at the first range: a delete whose reply was lost may have emptied it.
            if self.delete(rawdoc! { "_id": range }).await? == 0 && from > kept {
                break;
            }
        }
        Ok(())
    }

    /// Most attempts have written nothing, so one query rules them all out first.
    pub(super) async fn discard(&mut self, attempts: &[Ids]) -> Result<()> {
        let start = |ids: &Ids| rawdoc! { "_id": { "$gte": ids.nth(0), "$lt": ids.nth(2 * LEFTOVERS_AT_ONCE) } };
        let starts: RawArrayBuf = attempts.iter().map(start).collect();
        let find = rawdoc! { "find": &self.target.uri.collection[..], "filter": { "$or": starts }, "limit": 1 };
        if self.connection().await?.all(find).await?.is_empty() {
            return Ok(());
        }
        for &ids in attempts {
            self.ids = ids;
            self.trim(0).await?;
        }
        Ok(())
    }

    /// Removes from `items` the documents that are already stored, and deletes stale documents that
    /// occupy their generated ids. Returns true if there were any stale ones.
    async fn reconcile(
        &mut self,
        batch: &Batch,
        items: &mut Vec<usize>,
        outcome: &mut Outcome,
    ) -> Result<bool> {
        let ids = batch.ids(items)?;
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
        // Delete instead of replacing: the new document's shard key may put it on another shard.
        let frees = !stale.is_empty();
        // The earlier attempt's order differed, so its later documents may clash in a unique index.
        if frees && !self.cleared {
            self.trim(batch.ids_taken).await?;
            self.cleared = true;
        }
        if frees {
            self.delete(rawdoc! { "_id": { "$in": stale } }).await?;
        }
        Ok(frees)
    }

    pub(super) async fn insert(
        &mut self,
        batch: &Batch,
        mut items: Vec<usize>,
        outcome: &mut Outcome,
    ) -> Result<()> {
        if self.checks_existing && !items.is_empty() {
            self.reconcile(batch, &mut items, outcome).await?;
        }
        while !items.is_empty() {
            let list = items.iter().map(|&item| batch.document(item)).collect::<Result<_>>()?;
            let (_, refusals) = self.write(WriteCommand::Insert, list, &items).await?;
            let (mut duplicates, others): (Vec<_>, Vec<_>) =
                refusals.into_iter().partition(|refusal| refusal.code == DUPLICATE_KEY);
            outcome
                .refused
                .extend(others.into_iter().map(|refusal| (refusal.index, refusal.reason)));
            items = duplicates.iter().map(|refusal| refusal.index).collect();
            self.checks_existing |= !items.is_empty();
            if !items.is_empty() && !self.reconcile(batch, &mut items, outcome).await? {
                let conflicts: HashSet<_> = items.drain(..).collect();
                duplicates.retain(|refusal| conflicts.contains(&refusal.index));
                outcome.refused.extend(duplicates.into_iter().map(
                    |WriteError { index, reason, .. }| {
                        let option = self.target.caller.replace_option();
                        match reason.contains("index: _id_ ") {
                            true => (
                                index,
                                format!("{reason}; {option} would replace the one that is there"),
                            ),
                            false => (index, reason),
                        }
                    },
                ));
            }
        }
        Ok(())
    }
}
