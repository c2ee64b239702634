//! Keeps the first rows of an order, or the first of each group.

use std::collections::{BinaryHeap, HashMap};

use serde::{Deserialize, Serialize};

use crate::row::key::split_group;

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Limit {
    pub rows: i64,
    /// How many of the order's first columns make a group. With any, its keys are [grouped](split_group).
    pub per: usize,
}

impl Limit {
    #[inline(always)]
    fn group<'a>(&self, key: &'a [u8]) -> &'a [u8] {
        if self.per == 0 { &[] } else { split_group(key).0 }
    }

    /// How many rows of a sorted run can count.
    pub fn of_run(limit: Option<Self>) -> u64 {
        limit.filter(|limit| limit.per == 0).map_or(u64::MAX, |limit| limit.rows.unsigned_abs())
    }
}

/// Applies a limit to rows that come in order.
pub struct Cutoff {
    limit: Option<Limit>,
    group: Vec<u8>,
    seen: i64,
}

impl Cutoff {
    pub fn new(limit: Option<Limit>) -> Self {
        Self { limit, group: Vec::new(), seen: 0 }
    }

    #[inline(always)]
    pub fn admits(&mut self, key: &[u8]) -> bool {
        let Some(limit) = self.limit else { return true };
        if limit.group(key) != self.group {
            limit.group(key).clone_into(&mut self.group);
            self.seen = 0;
        }
        self.seen += 1;
        self.seen <= limit.rows
    }
}

/// Drops rows before they are sorted, if enough rows of their group are known to come first. Once its
/// memory is used up, it lets through the rows of the groups that it has no room for.
pub struct TopFilter {
    limit: Limit,
    /// The least keys of each group so far.
    groups: HashMap<Vec<u8>, BinaryHeap<Vec<u8>>, foldhash::fast::RandomState>,
    room: usize,
}

/// What a vector and its place in a collection take, besides its bytes.
const OVERHEAD: usize = 96;

impl TopFilter {
    pub fn new(limit: Limit, memory: usize) -> Self {
        Self { limit, groups: HashMap::default(), room: memory }
    }

    pub fn may_admit(&self, key: &[u8]) -> bool {
        let full =
            self.groups.get(self.limit.group(key)).filter(|it| it.len() as i64 == self.limit.rows);
        full.and_then(BinaryHeap::peek).is_none_or(|last| key < &last[..])
    }

    /// Whether the row may be among the first. If so, it counts for later ones.
    pub fn admits(&mut self, key: &[u8]) -> bool {
        let group = self.limit.group(key);
        let mut take =
            |bytes: usize| self.room.checked_sub(bytes).map(|left| self.room = left).is_some();
        let Some(least) = self.groups.get_mut(group) else {
            if take(group.len() + key.len() + 3 * OVERHEAD) {
                self.groups.insert(group.into(), [key.into()].into());
            }
            return true;
        };
        if (least.len() as i64) < self.limit.rows {
            least.extend(take(key.len() + OVERHEAD).then(|| key.into()));
        } else if let Some(mut last) = least.peek_mut() {
            if key >= &last[..] {
                return false;
            } else if take(key.len().saturating_sub(last.capacity())) {
                key.clone_into(&mut last);
            }
        }
        true
    }
}
