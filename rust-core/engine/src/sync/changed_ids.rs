//! The ids of the documents that have changed, each once.

use std::collections::HashMap;

use bson::{RawArrayBuf, RawBsonRef, RawDocument};
use smallvec::SmallVec;

use crate::Result;
use crate::document::build::append_value;
use crate::document::order::{self, Collation};
use crate::document::{self, elements};

/// An ObjectId needs no allocation.
type Bytes = SmallVec<u8, 22>;

/// What an entry takes in the hash table at its emptiest, and in the sorted list.
const ENTRY_BYTES: usize = 176;

/// The most ids in one query, and the most bytes of them.
const QUERY_IDS: usize = 8192;
const QUERY_BYTES: usize = 4 << 20;

#[derive(Default)]
pub struct ChangedIds {
    /// For each key, a document whose one field is the id.
    ids: HashMap<Bytes, Bytes, foldhash::fast::RandomState>,
    pub memory: usize,
    scratch: Vec<u8>,
}

/// The same, in the order of their keys.
pub struct SortedIds<'a> {
    all: &'a ChangedIds,
    entries: Vec<(&'a [u8], &'a [u8])>,
}

impl ChangedIds {
    pub fn add(&mut self, id: RawBsonRef) {
        self.scratch.clear();
        order::write(id, Collation::Simple, &mut self.scratch);
        if !self.ids.contains_key(&self.scratch[..]) {
            let key = Bytes::from(&self.scratch[..]);
            self.scratch.clear();
            let start = document::open(&mut self.scratch);
            append_value(b"", id, &mut self.scratch);
            document::close(start, &mut self.scratch);
            self.memory += ENTRY_BYTES + key.len() + self.scratch.len();
            self.ids.insert(key, Bytes::from(&self.scratch[..]));
        }
    }

    pub fn sorted(&self) -> SortedIds<'_> {
        let mut entries: Vec<_> = self.ids.iter().map(|(key, id)| (&key[..], &id[..])).collect();
        entries.sort_unstable_by_key(|&(key, _)| key);
        SortedIds { all: self, entries }
    }
}

impl<'a> SortedIds<'a> {
    pub fn contains(&self, key: &[u8]) -> bool {
        self.all.ids.contains_key(key)
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// Whether some key lies within these bounds.
    pub fn has_any_in(&self, low: &[u8], high: &[u8]) -> bool {
        let first = self.entries.partition_point(|&(key, _)| key < low);
        self.entries.get(first).is_some_and(|&(key, _)| key <= high)
    }

    /// Cuts them into queries of at most this many documents.
    pub fn queries(&self, documents: usize) -> Vec<Query<'_>> {
        let (mut queries, mut rest) = (Vec::new(), &self.entries[..]);
        while !rest.is_empty() {
            let mut bytes = 0;
            let fits = |(_, id): &&(_, &[u8])| {
                bytes += id.len();
                bytes <= QUERY_BYTES
            };
            let count = rest.iter().take(documents.min(QUERY_IDS)).take_while(fits).count();
            let (own, later) = rest.split_at(count.max(1));
            queries.push(Query(own));
            rest = later;
        }
        queries
    }
}

pub struct Query<'a>(&'a [(&'a [u8], &'a [u8])]);

impl Query<'_> {
    pub fn ids(&self) -> Result<RawArrayBuf> {
        let mut ids = RawArrayBuf::new();
        for (_, holder) in self.0 {
            ids.push(
                elements::named(RawDocument::from_bytes(holder)?, "")?
                    .ok_or_else(elements::damaged)?,
            );
        }
        Ok(ids)
    }

    /// Under a collation, the server also finds documents whose ids only compare equal to those asked for.
    pub fn has_asked_for(&self, document: &RawDocument, key: &mut Vec<u8>) -> Result<bool> {
        key.clear();
        order::write(
            elements::named(document, "_id")?.ok_or_else(elements::damaged)?,
            Collation::Simple,
            key,
        );
        Ok(self.0.binary_search_by_key(&&key[..], |&(key, _)| key).is_ok())
    }
}
