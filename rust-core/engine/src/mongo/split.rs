//! A split: some of a collection's documents, and the command that reads them.

use std::fmt;

use bson::raw::CStr;
use bson::{
    Binary, Document, RawArrayBuf, RawBson, RawBsonRef, RawDocument, RawDocumentBuf, cstr, rawbson,
    rawdoc,
};
use mongodb::options::ReadConcernLevel;
use serde::{Deserialize, Serialize};

use super::Uri;
use super::connection::Clock;
use super::member::Member;
use super::query::Query;
use crate::Result;
use crate::document::key::{self, Collation};
use crate::source::shown_id;

/// Which documents a split has. The bounds and ids are each a document `{_id: ...}`.
#[derive(Debug, Default, Clone, Serialize, Deserialize)]
pub enum Extent {
    /// All of them, in an order of the server's choice.
    #[default]
    Whole,
    /// From `min` up to `max` in the order of the `_id` index, which runs through all BSON types.
    /// `$gte` and `$lt` in a filter would each match one type, and lose the ids of the others.
    Range { min: Option<RawDocumentBuf>, max: Option<RawDocumentBuf> },
    /// Those with these ids, which are in that order. Ids that may be equal are in one split.
    Ids(Vec<RawDocumentBuf>),
    /// Those whose record ids on the origin's member are over `after` and at most `last`.
    Stored { after: u64, last: u64 },
}

impl Extent {
    pub const EVERY_ID: Self = Self::Range { min: None, max: None };

    /// What is left of it from this id on.
    pub fn from(&self, id: &RawDocumentBuf) -> Option<Self> {
        match self {
            Self::Whole | Self::Stored { .. } => None,
            Self::Range { max, .. } => {
                Some(Self::Range { min: Some(id.clone()), max: max.clone() })
            }
            Self::Ids(ids) => {
                Some(Self::Ids(ids[ids.iter().position(|listed| listed == id)?..].to_vec()))
            }
        }
    }
}

/// What all the splits of one collection share.
#[derive(Debug, Default, Clone, Serialize, Deserialize)]
pub struct Origin {
    /// The place of its URI in the job's list.
    pub uri: u32,
    pub uuid: Option<Binary>,
    pub collation: Collation,
    /// Behind mongos, each shard may have a document with the same `_id`.
    pub sharded: bool,
    pub clock: Option<Clock>,
    pub snapshot: bool,
    /// The one server that may be read, if the extents are of its record ids.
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
    /// Whether these neighbours in `_id` order surely differ, so that a range may start at the second.
    pub fn differ(&self, ids: [RawBsonRef; 2]) -> bool {
        let [a, b] = ids.map(|id| {
            let mut bytes = Vec::new();
            if self.sharded {
                key::write(id, self.collation, &mut bytes);
            }
            bytes
        });
        !self.sharded || a != b
    }

    /// A member that lags must first catch up with the time of planning. The level `available`
    /// would return orphans, and so is never used.
    pub fn read_concern(&self, uri: &Uri) -> RawDocumentBuf {
        let asked = uri.connection.read_concern.as_ref().map(|concern| &concern.level);
        self.concern_at(if asked == Some(&ReadConcernLevel::Majority) {
            "majority"
        } else {
            "local"
        })
    }

    /// The read concern of this level, unless the job reads a snapshot.
    pub fn concern_at(&self, level: &str) -> RawDocumentBuf {
        match &self.clock {
            Some(clock) if self.snapshot => {
                rawdoc! { "level": "snapshot", "atClusterTime": clock.operation }
            }
            Some(clock) => rawdoc! { "level": level, "afterClusterTime": clock.operation },
            None => rawdoc! { "level": level },
        }
    }

    /// The command that reads an extent. A range or a list of ids goes in their order.
    pub fn command(&self, uri: &Uri, extent: &Extent, query: &Query) -> Result<RawDocumentBuf> {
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
            Extent::Whole => {}
            Extent::Stored { after, .. } => {
                command.append(cstr!("hint"), rawdoc! { "$natural": 1 });
                command.append(cstr!("$_requestResumeToken"), true);
                // Despite its name, this starts after the id, whether or not that record exists.
                if after > 0 {
                    command.append(cstr!("$_startAt"), rawdoc! { "$recordId": after as i64 });
                }
            }
            _ => command.append(cstr!("hint"), rawdoc! { "_id": 1 }),
        }
        Ok(command)
    }
}

/// Expressions compare across types, as the index does.
fn compare_id(operator: &str, bound: &RawDocument) -> Result<RawDocumentBuf> {
    let operator: &CStr = operator.try_into()?;
    Ok(rawdoc! { "$expr": { (operator): ["$_id", { "$literal": id(bound)? }] } })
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
        // A `min` alone gets an exclusive `max` of MaxKey from the server, and that is a possible id.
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
    if matches!(extent, Extent::Range { .. } | Extent::Ids(_)) {
        command.append(cstr!("sort"), rawdoc! { "_id": 1 });
    }
    Ok(command)
}

/// An aggregation has no `min` and `max`.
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
        for (operator, bound) in [("$gte", min), ("$lt", max)] {
            if let Some(bound) = bound {
                stages.push(rawbson!({ "$match": compare_id(operator, bound)? }));
            }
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

/// One map task's share of a job. It holds no URI and no password.
#[derive(Debug, Default, Clone, Serialize, Deserialize)]
pub struct Split {
    pub(super) origin: Origin,
    pub(super) extent: Extent,
    pub(super) index: u32,
    /// The row number of its first document, if the planner counted the rows.
    pub(super) first_row: Option<u64>,
    /// How many documents and bytes it had when it was planned: an estimate, unless counted.
    pub rows: u64,
    pub bytes: u64,
    /// The database and the collection, with a dot between them.
    pub collection: String,
}

/// Its documents, in words.
impl fmt::Display for Split {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}: ", self.collection)?;
        match &self.extent {
            Extent::Whole => write!(out, "all, in the server's own order"),
            Extent::Range { min: None, max: None } => write!(out, "every _id"),
            Extent::Range { min, max } => {
                let from = min.as_ref().map(|min| format!(" from {}", shown_id(min)));
                let below = max.as_ref().map(|max| format!(" below {}", shown_id(max)));
                write!(out, "_id{}{}", from.unwrap_or_default(), below.unwrap_or_default())
            }
            Extent::Ids(ids) => write!(out, "{} listed ids", ids.len()),
            Extent::Stored { after, last } => {
                write!(out, "records {} to {last} in storage order", after + 1)
            }
        }
    }
}

impl Split {
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        Ok(bson::serialize_to_vec(self)?)
    }

    pub(super) fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Ok(bson::deserialize_from_slice(bytes)?)
    }

    /// The key of the split's `nth` document. A split whose rows were not counted, or that has
    /// gained some since, takes its keys from a stretch of 2^40 that is its own.
    pub(super) fn row_key(&self, nth: u64) -> i64 {
        let stretch = u64::from(self.index) << 40;
        let first = match self.first_row {
            Some(first) if nth < self.rows => first,
            Some(_) => (1 << 62) + stretch,
            None => stretch,
        };
        (first + nth) as i64
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_stay_unique_and_ascending_when_a_counted_split_grows() {
        let counted = |index: u32| Split {
            index,
            first_row: Some(2 * u64::from(index)),
            rows: 2,
            ..Split::default()
        };
        let keys = [0, 1, 2].map(counted).map(|split| [0, 1, 2, 3].map(|nth| split.row_key(nth)));
        assert!(keys.iter().all(|keys| keys.is_sorted()));
        assert_eq!(keys.as_flattened().iter().collect::<std::collections::HashSet<_>>().len(), 12);
        assert_eq!(keys.map(|keys| [keys[0], keys[1]]).as_flattened(), [0, 1, 2, 3, 4, 5]);
    }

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
