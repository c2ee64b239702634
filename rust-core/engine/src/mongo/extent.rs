//! Describes the part of a collection that a split covers, and builds the command that reads it.

use std::borrow::Cow;

use bson::raw::CStr;
use bson::{
    Binary, Document, RawArrayBuf, RawBson, RawBsonRef, RawDocument, RawDocumentBuf, cstr, doc,
    rawbson, rawdoc,
};
use mongodb::options::ReadConcernLevel;
use serde::{Deserialize, Serialize};

use super::client::connection::Clock;
use super::client::uri::Uri;
use super::member::Member;
use super::query::{Id, Query};
use super::unsplit::Unsplit;
use crate::Result;
use crate::document::order::{self, Collation};

/// The documents that a split covers. Each bound and id is stored as a document `{_id: ...}`.
#[derive(Debug, Default, Clone, Serialize, Deserialize)]
pub enum Extent {
    /// All documents, by the server's own query plan. This is exact only under a snapshot.
    #[default]
    Whole,
    /// The half-open range `[min, max)` of the `_id` index, which orders all BSON types. A `$gte`
    /// or `$lt` filter matches only its bound's type, and so would miss ids of other types.
    Range { min: Option<RawDocumentBuf>, max: Option<RawDocumentBuf> },
    /// The documents with these ids, in index order. Ids that may compare equal share a split.
    Ids(Vec<RawDocumentBuf>),
    /// The documents whose record ids on [`Origin::member`] are in the range `(after, last]`.
    RecordIds { after: u64, last: u64 },
    /// All documents, each exactly once, for a query that cannot use the `_id` index.
    Unsplit(Unsplit),
    /// No documents. This is the remainder of an extent that has been read to its end.
    Empty,
}

impl Extent {
    pub const EVERY_ID: Self = Self::Range { min: None, max: None };

    /// Whether it is read in the order of the `_id` index.
    pub fn is_by_id(&self) -> bool {
        matches!(self, Self::Range { .. } | Self::Ids(_))
    }

    /// Returns the remainder from this id on, inclusive, or `None` if it cannot resume by id.
    pub fn from(&self, id: &RawDocumentBuf) -> Option<Self> {
        match self {
            Self::Whole | Self::RecordIds { .. } | Self::Unsplit(_) | Self::Empty => None,
            Self::Range { max, .. } => {
                Some(Self::Range { min: Some(id.clone()), max: max.clone() })
            }
            Self::Ids(ids) => {
                Some(Self::Ids(ids[ids.iter().position(|listed| listed == id)?..].to_vec()))
            }
        }
    }
}

/// Whether reads use the `snapshot` read concern, and at what point in time.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Snapshot {
    /// No snapshot is needed, because no document can move within the scan order.
    #[default]
    None,
    /// Each cursor has its own snapshot. Shards are scanned at different speeds, so without one a
    /// document that moves between shards could be missed or read twice.
    PerCursor,
    /// All cursors read one snapshot, at the cluster time when the job was planned.
    Job,
}

/// What all the splits of one collection share.
#[derive(Debug, Default, Clone, Serialize, Deserialize)]
pub struct Origin {
    /// The index of the collection's URI in the job's list of inputs.
    pub uri: u32,
    pub uuid: Option<Binary>,
    pub collation: Collation,
    /// Whether reads go through mongos, where several shards may hold the same `_id`.
    pub sharded: bool,
    pub clock: Option<Clock>,
    pub snapshot: Snapshot,
    /// The only server that may be read, if the extents are ranges of its record ids.
    pub member: Option<Member>,
    /// The average size of a document, or zero if that is not known.
    pub row_bytes: u64,
}

fn raw(document: &Document) -> Result<RawDocumentBuf> {
    Ok(RawDocumentBuf::try_from(document)?)
}

pub fn id(document: &RawDocument) -> Result<RawBsonRef<'_>> {
    Ok(document.get("_id")?.unwrap_or(RawBsonRef::Null))
}

impl Origin {
    /// Whether two adjacent ids are certain to differ, so that a boundary may lie between them.
    pub fn differ(&self, ids: [RawBsonRef; 2]) -> bool {
        let [a, b] = ids.map(|id| {
            let mut bytes = Vec::new();
            if self.sharded {
                order::write(id, self.collation, &mut bytes);
            }
            bytes
        });
        !self.sharded || a != b
    }

    /// Builds the read concern, which makes a lagging member catch up to the planning time. The
    /// level `available` is never used, because it would return orphaned documents.
    pub fn read_concern(&self, uri: &Uri) -> RawDocumentBuf {
        let asked = uri.connection.read_concern.as_ref().map(|concern| &concern.level);
        self.concern_at(if asked == Some(&ReadConcernLevel::Majority) {
            "majority"
        } else {
            "local"
        })
    }

    /// Whether a cursor could see part of a distributed transaction. See [`super::fence`].
    pub fn needs_fence(&self) -> bool {
        self.sharded && self.snapshot != Snapshot::None
    }

    /// See [`Member::replaceable_host`].
    pub fn replaceable_host(&self) -> Option<&str> {
        self.member.as_ref()?.replaceable_host()
    }

    pub fn with_snapshot(&self, snapshot: Snapshot) -> Self {
        Self { snapshot, ..self.clone() }
    }

    /// Returns a copy without per-cursor snapshots, for approximate reads such as sampling.
    pub fn for_estimates(&self) -> Self {
        self.with_snapshot(if self.snapshot == Snapshot::Job {
            Snapshot::Job
        } else {
            Snapshot::None
        })
    }

    /// Builds a read concern at `level`, or at `snapshot` if this origin reads from a snapshot.
    pub fn concern_at(&self, level: &str) -> RawDocumentBuf {
        match &self.clock {
            Some(clock) if self.snapshot == Snapshot::Job => {
                rawdoc! { "level": "snapshot", "atClusterTime": clock.operation }
            }
            Some(clock) if self.snapshot == Snapshot::PerCursor => {
                rawdoc! { "level": "snapshot", "afterClusterTime": clock.operation }
            }
            Some(clock) => rawdoc! { "level": level, "afterClusterTime": clock.operation },
            None => rawdoc! { "level": level },
        }
    }

    /// Whether the reader can compare the ids that a query returns as the server does.
    pub fn can_compare_ids(&self, query: &Query) -> bool {
        self.collation == Collation::Simple && query.id != Id::Changed
    }

    /// [`command`], with the read concern.
    pub fn read(&self, uri: &Uri, extent: &Extent, query: &Query) -> Result<RawDocumentBuf> {
        let mut query = Cow::Borrowed(query);
        // The reader could not notice that the server ignores `min` or `max`, so it filters too.
        if let Extent::Range { min, max: max @ Some(_) } = extent
            && query.stages.is_empty()
            && !self.can_compare_ids(&query)
        {
            let mut conditions = vec![query.filter.clone()];
            for bound in bounds(min, max) {
                conditions.push(bound?.try_into()?);
            }
            query.to_mut().filter = doc! { "$and": conditions };
        }
        let mut command = command(uri, extent, &query)?;
        command.append(cstr!("readConcern"), self.read_concern(uri));
        Ok(command)
    }
}

/// Builds the `find` or `aggregate` for an extent. Ranges and id lists are read in `_id` order.
pub fn command(uri: &Uri, extent: &Extent, query: &Query) -> Result<RawDocumentBuf> {
    let mut filter = raw(&query.filter)?;
    if let Extent::Ids(ids) = extent {
        let ids: RawArrayBuf = ids.iter().map(|listed| id(listed)).collect::<Result<_>>()?;
        filter = rawdoc! { "$and": [{ "_id": { "$in": ids } }, filter] };
    }
    let mut command = if query.stages.is_empty() {
        find(uri, extent, query, filter)?
    } else {
        aggregate(uri, extent, query, filter)?
    };
    match *extent {
        Extent::Whole | Extent::Unsplit(Unsplit { hint: None, .. }) | Extent::Empty => {}
        Extent::Unsplit(Unsplit { hint: Some(ref hint), .. }) => {
            command.append(cstr!("hint"), hint)
        }
        Extent::RecordIds { after, .. } => {
            command.append(cstr!("hint"), rawdoc! { "$natural": 1 });
            command.append(cstr!("$_requestResumeToken"), true);
            // Despite its name, `$_startAt` is exclusive, and the record need not exist.
            if after > 0 {
                command.append(cstr!("$_startAt"), rawdoc! { "$recordId": after as i64 });
            }
        }
        Extent::Range { .. } | Extent::Ids(_) => {
            command.append(cstr!("hint"), rawdoc! { "_id": 1 })
        }
    }
    Ok(command)
}

/// Compares `_id` with a bound in `$expr`, which orders across BSON types as the index does.
pub fn compare_id(operator: &str, bound: &RawDocument) -> Result<RawDocumentBuf> {
    let operator: &CStr = operator.try_into()?;
    Ok(rawdoc! { "$expr": { (operator): ["$_id", { "$literal": id(bound)? }] } })
}

/// The conditions that keep `_id` within a range.
fn bounds<'a>(
    min: &'a Option<RawDocumentBuf>,
    max: &'a Option<RawDocumentBuf>,
) -> impl Iterator<Item = Result<RawDocumentBuf>> {
    let bounds = [("$gte", min), ("$lt", max)].into_iter();
    bounds.filter_map(|(operator, bound)| Some(compare_id(operator, bound.as_ref()?)))
}

fn find(
    uri: &Uri,
    extent: &Extent,
    query: &Query,
    mut filter: RawDocumentBuf,
) -> Result<RawDocumentBuf> {
    let mut command =
        rawdoc! { "find": &uri.collection[..], "projection": raw(&query.projection)? };
    match extent {
        // Given only `min`, the server adds an exclusive `max` of MaxKey, which is a valid `_id`.
        Extent::Range { min: Some(min), max: None } => {
            filter = rawdoc! { "$and": [compare_id("$gte", min)?, filter] }
        }
        Extent::Range { min, max: Some(max) } => {
            command.append(cstr!("max"), max);
            if let Some(min) = min {
                command.append(cstr!("min"), min);
            }
        }
        _ => {}
    }
    command.append(cstr!("filter"), filter);
    if let Some(limit) = query.limit {
        command.append(cstr!("limit"), limit as i64);
    }
    if extent.is_by_id() {
        command.append(cstr!("sort"), rawdoc! { "_id": 1 });
    }
    Ok(command)
}

/// Builds an aggregation, which has no `min` and `max` options, so bounds become `$match` stages.
fn aggregate(
    uri: &Uri,
    extent: &Extent,
    query: &Query,
    filter: RawDocumentBuf,
) -> Result<RawDocumentBuf> {
    let mut stages: Vec<RawBson> = Vec::new();
    if !filter.is_empty() {
        stages.push(rawbson!({ "$match": filter }));
    }
    if let Extent::Range { min, max } = extent {
        for bound in bounds(min, max) {
            stages.push(rawbson!({ "$match": bound? }));
        }
    }
    for stage in &query.stages {
        stages.push(raw(stage)?.into());
    }
    if !query.projection.is_empty() {
        stages.push(rawbson!({ "$project": raw(&query.projection)? }));
    }
    Ok(pipeline(uri, stages.into_iter().collect::<RawArrayBuf>().into()))
}

pub fn pipeline(uri: &Uri, stages: RawBson) -> RawDocumentBuf {
    rawdoc! { "aggregate": &uri.collection[..], "pipeline": stages, "cursor": {}, "allowDiskUse": true }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_on_two_shards_may_be_one_id() {
        let sharded = |collation| Origin { sharded: true, collation, ..Origin::default() };
        let (numbers, strings) = ([1.into(), 1.0.into()], ["a".into(), "A".into()]);
        assert!(
            !sharded(Collation::Simple).differ(numbers)
                && sharded(Collation::Simple).differ(strings)
        );
        assert!(
            !sharded(Collation::Unknown).differ(strings)
                && sharded(Collation::Unknown).differ([1.into(), 2.into()])
        );
    }
}
