//! Splits for a query that has an index of its own and matches a small share of the collection.
//!
//! Tasks cannot scan that index: a document whose indexed field changes would move in it, and be
//! missed or met twice. So the planner lists the matching ids, and the tasks fetch them by `_id`.

use std::time::Duration;

use bson::{RawDocumentBuf, cstr, rawbson};

use super::Planner;
use super::explain::Explained;
use super::id_ranges::check_count;
use super::strategy::{Attempt, Declined, inapplicable, probe};
use crate::mongo::client::catalog;
use crate::mongo::client::connection::with_deadline;
use crate::mongo::extent::{Extent, Snapshot, id, pipeline};
use crate::mongo::fence::Fence;
use crate::mongo::read::cursor::REPLY_BYTES;
use crate::mongo::split::Split;
use crate::{Error, Result};

/// Fetching more than this share of the documents one by one is slower than scanning them all.
const LARGEST_SHARE: u64 = 5;
const MOST_IDS: u64 = 2_000_000;
const MOST_ID_BYTES: usize = 64 << 20;

/// A split's ids must fit one command.
const SPLIT_ID_BYTES: usize = 8 << 20;

/// Counting and listing the ids may each take this long. After that, a scan is the better way.
const DEADLINE: Duration = Duration::from_secs(60);

/// The ids that match, in order, unless the query is not selective.
async fn list(planner: &mut Planner<'_>, plan: &Explained) -> Attempt<Option<Vec<RawDocumentBuf>>> {
    let uri = planner.connection.uri.clone();
    let most = (planner.statistics.rows / LARGEST_SHARE).min(MOST_IDS) as i64;
    let filter = RawDocumentBuf::try_from(&planner.query.candidates().filter)?;
    let matches =
        rawbson!([{ "$match": filter.clone() }, { "$limit": most + 1 }, { "$count": "n" }]);
    let counted =
        probe(planner.connection.all(with_deadline(pipeline(&uri, matches), DEADLINE)).await)?;
    if counted.first().map_or(Ok(0), |count| catalog::number(count, "n"))? > most as u64 {
        return Ok(None);
    }
    let standalone = planner.origin.clock.is_none();
    if !standalone && !planner.has_snapshots().await? {
        return inapplicable(
            "the server has no snapshot to list the ids at, as when most members are down",
        );
    }
    let mut stages =
        vec![rawbson!({ "$match": filter.clone() }), rawbson!({ "$project": { "_id": 1 } })];
    if standalone {
        // There is no snapshot to read at. The count of writes exposes any that begins during the
        // listing, and a second pass finds what one that had begun moved during the first.
        let again: bson::RawArrayBuf = stages.iter().cloned().collect();
        stages.push(rawbson!({ "$unionWith": { "coll": &uri.collection[..], "pipeline": again } }));
    }
    // A $group would drop repeats, but the server's changes ids such as Code and MaxKey in it.
    stages.push(rawbson!({ "$sort": { "_id": 1 } }));
    let mut command = pipeline(&uri, stages.into_iter().collect::<bson::RawArrayBuf>().into());
    let origin = planner.origin.with_snapshot(Snapshot::Job);
    command.append(cstr!("readConcern"), origin.read_concern(&uri));
    if planner.origin.needs_fence() {
        probe(Fence::of_plan(plan)?.pass(&origin, planner.connection).await)?;
    }
    let (mut ids, mut bytes) = (Vec::<RawDocumentBuf>::new(), 0);
    let keep = |id: &bson::RawDocument| {
        if ids.last().is_none_or(|last| last.as_bytes() != id.as_bytes()) {
            bytes += id.as_bytes().len();
            ids.push(id.to_owned());
        }
        if bytes > MOST_ID_BYTES {
            Err(Error::Data("the ids are too large".into()))
        } else {
            Ok(())
        }
    };
    probe(planner.connection.each(with_deadline(command, DEADLINE), keep).await)?;
    let before = planner.statistics.writes;
    if standalone
        && (before.is_none()
            || probe(catalog::statistics(planner.connection, &uri.collection).await)?.writes
                != before)
    {
        return inapplicable("it is being written, and a standalone server has no snapshot");
    }
    Ok(Some(ids))
}

/// Whether over a reply's worth of neighbouring ids may be equal. No split or cursor can end among them.
fn has_long_tie(planner: &Planner, ids: &[RawDocumentBuf]) -> Result<bool> {
    let mut tied = 0;
    for [a, b] in ids.array_windows() {
        tied = if planner.origin.differ([id(a)?, id(b)?]) { 0 } else { tied + 1 };
        if tied * planner.origin.row_bytes.max(a.as_bytes().len() as u64) > REPLY_BYTES {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The splits, if the query with this plan is selective.
pub async fn splits(planner: &mut Planner<'_>, plan: &Explained) -> Result<Option<Vec<Split>>> {
    if plan.scans_collection() || planner.options.one_split {
        return Ok(None);
    }
    let asked = planner.connection.criteria.clone();
    let listed = list(planner, plan).await;
    planner.connection.criteria = asked;
    let ids = match listed {
        Ok(Some(ids)) => ids,
        Ok(None) => return Ok(None),
        Err(Declined::Inapplicable(why)) => {
            log::warn!(
                "{} is scanned without the query's own index: {why}",
                planner.connection.uri
            );
            return Ok(None);
        }
        Err(Declined::Failed(error)) => return Err(error),
    };
    if has_long_tie(planner, &ids)? {
        return Ok(None);
    }
    let counted = planner.options.split_rows.map(|rows| rows.get() as usize);
    let step = counted
        .unwrap_or((planner.options.split_bytes / planner.origin.row_bytes.max(1)).max(1) as usize);
    check_count((ids.len() / step) as u64)?;
    let (mut groups, mut group, mut bytes) = (Vec::new(), Vec::<RawDocumentBuf>::new(), 0);
    for (left, listed) in (1..=ids.len()).rev().zip(ids) {
        // When rows are counted, the last split takes the remainder.
        let full = group.len() >= step && (counted.is_none() || left >= step);
        if let Some(last) = group.last()
            && (full || bytes > SPLIT_ID_BYTES)
            && planner.origin.differ([id(last)?, id(&listed)?])
        {
            groups.push(std::mem::take(&mut group));
            bytes = 0;
        }
        bytes += listed.as_bytes().len();
        group.push(listed);
    }
    groups.push(group);
    let split = |ids: Vec<_>| {
        let rows = ids.len() as u64;
        Split { first_row: counted.map(|_| 0), ..planner.split(Extent::Ids(ids), rows) }
    };
    Ok(Some(groups.into_iter().map(split).collect()))
}
