//! Splits in storage order, which the server reads without the `_id` index: ranges of record ids.
//!
//! A document keeps its record id until it is deleted, and a later insert gets a higher one. The last
//! range ends at the highest id at planning, so a document that is deleted and inserted again is not
//! read twice.

use std::time::Duration;

use bson::{Bson, RawDocumentBuf, cstr, rawdoc};
use serde::{Deserialize, Serialize};

use super::Planner;
use super::id_ranges::{self, Cut};
use super::strategy::{Attempt, Declined, inapplicable, probe};
use crate::Result;
use crate::mongo::client::catalog::Collection;
use crate::mongo::client::connection::with_deadline;
use crate::mongo::extent::{Extent, id};
use crate::mongo::member::{Member, RecordLocation};
use crate::mongo::options::Fallback;
use crate::mongo::split::Split;

const MOST_LANDMARKS: usize = 16;
const LONGEST_LANDMARK_BYTES: usize = 256;
const MAJORITY_WAIT: Duration = Duration::from_secs(2);

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum SplitBy {
    #[default]
    Auto,
    Id,
    Storage,
}

/// Earlier releases have no `$_startAt`, or skip a document after a deleted one (SERVER-110161).
fn starts_anywhere(version: &[i32]) -> bool {
    match *version {
        [7, 0, patch, ..] => patch >= 26,
        [8, 0, patch, ..] => patch >= 14,
        _ => *version >= [8, 2, 1][..],
    }
}

/// The release series that `scripts/test --full` runs on. `$_startAt` is not a public interface, so a
/// replica set is read with it by default only on these.
fn is_tested(version: &[i32]) -> bool {
    matches!(version, [7, 0, ..] | [8, 0 | 3, ..])
}

/// Whether the URI leads to a single server, so that storage order gives up no failover.
fn has_one_server(planner: &Planner) -> bool {
    planner.origin.clock.is_none()
        || planner.connection.uri.connection.direct_connection == Some(true)
}

/// The last record. What a majority has is safe from a rollback, which would number records anew.
async fn last(planner: &mut Planner<'_>) -> Attempt<RecordLocation> {
    let uri = &planner.connection.uri;
    let command = rawdoc! {
        "find": &uri.collection[..],
        "hint": { "$natural": -1 },
        "limit": 1,
        "projection": RawDocumentBuf::try_from(&RecordLocation::projection())?,
        "readConcern": planner.origin.concern_at("majority"),
    };
    let command = with_deadline(command, MAJORITY_WAIT);
    let found = probe(planner.connection.all(command).await)?;
    found.first().map_or(inapplicable("it is empty"), |last| probe(RecordLocation::read(last)))
}

/// About how many of the rows lie between each sampled record and the one before it. The server's
/// sample favours some stretches, but a stretch has no more rows than record ids. So each gets as many
/// as it has ids, up to the one cap at which they make all the rows.
fn shares(records: &[u64], rows: u64) -> Vec<u64> {
    let gaps =
        records.iter().scan(0, |before, &record| Some(record - std::mem::replace(before, record)));
    let gaps: Vec<_> = gaps.collect();
    let (mut cap, mut too_high) = (1, rows + 1);
    while cap + 1 < too_high {
        let middle = cap.midpoint(too_high);
        let fits = gaps.iter().map(|&gap| gap.min(middle)).sum::<u64>() <= rows;
        *(if fits { &mut cap } else { &mut too_high }) = middle;
    }
    gaps.into_iter().map(|gap| gap.min(cap)).collect()
}

/// Cuts the record ids into stretches: the last id of each, and its documents' size and number. The
/// sample may miss a whole page of new documents, so a stretch with many is cut into several.
fn stretches(sample: &[RecordLocation], rows: u64) -> (Vec<u64>, Vec<(u64, u64)>) {
    let records: Vec<_> = sample.iter().map(|drawn| drawn.record).collect();
    let (usual, mut before) = (rows.div_ceil(sample.len() as u64).max(1), 0);
    let pieces = sample.iter().zip(shares(&records, rows)).flat_map(|(drawn, share)| {
        let (count, start) = (share.div_ceil(usual), std::mem::replace(&mut before, drawn.record));
        let step = (drawn.record - start) / count;
        (0..count)
            .rev()
            .map(move |later| (drawn.record - later * step, (drawn.bytes, share / count)))
    });
    pieces.unzip()
}

/// Whether documents in the order of their ids go back and forth in storage.
fn is_scattered(sample: &[RecordLocation]) -> bool {
    let forth = sample.windows(2).filter(|pair| pair[0].record < pair[1].record).count();
    forth.min(sample.len().saturating_sub(1) - forth) * 5 > sample.len()
}

async fn cut(planner: &mut Planner<'_>, collection: &Collection) -> Attempt<Vec<Split>> {
    if planner.origin.sharded {
        return inapplicable("mongos offers no record ids");
    } else if collection.clustered {
        return inapplicable("it is stored in the order of its ids");
    } else if !planner.query.stages.is_empty() {
        return inapplicable("a pipeline loses the record ids");
    } else if planner.query.is_random() {
        return inapplicable(
            "the end of a split is read more than once, which would skew a random sample",
        );
    }
    let mut member = probe(Member::of(planner.connection).await)?;
    member.bind(planner.connection)?;
    let build = probe(planner.connection.command(rawdoc! { "buildInfo": 1 }).await)?;
    let version: Vec<_> =
        build.get_array("versionArray").into_iter().flatten().flat_map(Bson::as_i32).collect();
    if !starts_anywhere(&version) {
        return inapplicable("that needs MongoDB 7.0.26, 8.0.14, 8.2.1 or a later release");
    }
    if planner.options.split_by == SplitBy::Auto && !has_one_server(planner) && !is_tested(&version)
    {
        return inapplicable("that is not tested on this release of MongoDB");
    }
    let last = last(planner).await?;
    // A server that only speaks MongoDB's protocol may refuse such a read.
    let empty = Extent::RecordIds { after: last.record, last: last.record };
    let mut command = planner.read(&empty, &planner.query.ids())?;
    command.append(cstr!("batchSize"), 0);
    probe(planner.connection.cursor(command, None).await)?;

    let Some(sample) = probe(id_ranges::sample(planner).await)? else {
        return inapplicable("its documents are few and large");
    };
    let ids =
        sample.iter().map(|drawn| Ok(rawdoc! { "_id": id(drawn)? })).collect::<Result<_>>()?;
    let mut sample = probe(RecordLocation::all(planner.connection, ids).await)?;
    // A standalone server from 8.0 on looks for its sync id at every document of such a read. That
    // costs more than the index does, unless the index jumps about in the collection.
    if planner.options.split_by == SplitBy::Auto
        && planner.origin.clock.is_none()
        && version[..] >= [8][..]
        && !is_scattered(&sample)
    {
        return inapplicable("its index is in about the same order");
    }
    sample.retain(|drawn| drawn.record < last.record);
    sample.sort_unstable_by_key(|drawn| drawn.record);
    probe(member.confirm(planner.connection).await)?;

    sample.push(last);
    let (records, weights) = stretches(&sample, planner.statistics.rows);
    let mut cuts = id_ranges::even_cuts(planner, &weights);
    cuts.push(Cut { at: records.len(), rows: planner.statistics.rows });
    let ends: Vec<_> = cuts.iter().map(|&Cut { at, rows }| (records[at - 1], rows)).collect();
    let spread = sample.iter().rev().step_by(sample.len().div_ceil(MOST_LANDMARKS));
    let short = spread.filter(|drawn| drawn.id.as_bytes().len() <= LONGEST_LANDMARK_BYTES);
    member.landmarks = short.cloned().collect();
    if planner.options.fallback == Fallback::Available {
        member.allow_replacing();
    }
    planner.origin.member = Some(member);

    let (bytes, mut from) = (planner.statistics.bytes / ends.len() as u64, (0, 0));
    let split = |(last, end)| {
        let (after, start) = std::mem::replace(&mut from, (last, end));
        Split { bytes, ..planner.split(Extent::RecordIds { after, last }, end - start) }
    };
    Ok(ends.into_iter().map(split).collect())
}

/// The splits, if the job wants them and the server can give them.
///
/// They tie a job to one member of a replica set, so they are chosen there only if it can be planned
/// again. They are not chosen for a filter: a read has no upper bound, so it passes the split's end
/// until it has a reply's worth of matches.
pub async fn splits(
    planner: &mut Planner<'_>,
    collection: &Collection,
) -> Result<Option<Vec<Split>>> {
    let asked = planner.options.split_by == SplitBy::Storage;
    let fallback = planner.options.fallback;
    let against = match planner.options.split_by {
        _ if fallback == Fallback::Taken => Some("the read in storage order has lost its server"),
        SplitBy::Id => Some("the settings ask for that"),
        SplitBy::Auto if planner.origin.sharded => Some("mongos offers no record ids"),
        SplitBy::Auto if fallback == Fallback::Unavailable && !has_one_server(planner) => {
            Some("storage order would tie the job to one member")
        }
        SplitBy::Auto if !planner.query.filter.is_empty() => {
            Some("a query in storage order would read past its split")
        }
        _ => None,
    };
    if let Some(why) = against {
        log::info!("{} is read by ranges of _id: {why}", planner.connection.uri);
        return Ok(None);
    }
    let unbound = planner.connection.criteria.clone();
    match cut(planner, collection).await {
        Err(Declined::Failed(error)) => Err(error),
        Err(Declined::Inapplicable(why)) => {
            let level = if asked { log::Level::Warn } else { log::Level::Info };
            log::log!(
                level,
                "{} is read by ranges of _id, and not in storage order: {why}",
                planner.connection.uri
            );
            planner.connection.criteria = unbound;
            Ok(None)
        }
        Ok(splits) => {
            let why = if asked {
                "the settings ask for that"
            } else {
                "the server scans that faster than the _id index"
            };
            log::info!("{} is read in storage order: {why}", planner.connection.uri);
            Ok(Some(splits))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stretch_that_the_sample_missed_can_be_cut() {
        let sample = [5, 10, 100].map(|record| RecordLocation { id: rawdoc! {}, record, bytes: 7 });
        let (records, weights) = stretches(&sample, 100);
        assert_eq!(records, [5, 10, 40, 70, 100]);
        assert_eq!(weights, [(7, 5), (7, 5), (7, 30), (7, 30), (7, 30)]);
    }

    #[test]
    fn a_deleted_stretch_counts_for_few_rows() {
        assert_eq!(shares(&[10, 15, 100], 100), [10, 5, 85]);
        assert_eq!(shares(&[10, 15, 1015, 1030], 50), [10, 5, 20, 15]);
    }

    #[test]
    fn only_the_series_that_the_suite_runs_on_count_as_tested() {
        assert!([[7, 0, 34], [8, 0, 23], [8, 3, 7]].iter().all(|version| is_tested(version)));
        assert!(![[8, 2, 6], [8, 4, 0], [9, 0, 0]].iter().any(|version| is_tested(version)));
    }

    #[test]
    fn releases_that_skip_documents_are_passed_over() {
        for version in
            [[5, 0, 30], [6, 0, 26], [7, 0, 25], [7, 3, 4], [8, 0, 13], [8, 1, 3], [8, 2, 0]]
        {
            assert!(!starts_anywhere(&version), "{version:?}");
        }
        for version in [[7, 0, 26], [8, 0, 14], [8, 2, 1], [8, 3, 0], [9, 0, 0]] {
            assert!(starts_anywhere(&version), "{version:?}");
        }
    }
}
