//! Which reducer a row goes to.

use std::str::FromStr;

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::base::Parsed;
use crate::base::error::refuse;
use crate::row::{Column, key};
use crate::types::Value;
use crate::{Error, Result};

/// Groups of phones by their first three digits, such as `130-139,150-159,186`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Prefixes {
    /// The group of each prefix from 000 to 999.
    groups: Vec<u16>,
    /// The last group, for every other phone.
    rest: u16,
}

fn three_digits(text: &[u8]) -> Option<usize> {
    let digits =
        <[u8; 3]>::try_from(text).ok().filter(|digits| digits.iter().all(u8::is_ascii_digit))?;
    Some(digits.iter().fold(0, |number, digit| number * 10 + usize::from(digit - b'0')))
}

impl FromStr for Prefixes {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let rest = text.split(',').take(1000).count() as u16;
        let mut groups = vec![rest; 1000];
        for (group, text) in (0..).zip(text.split(',')) {
            let (low, high) = text.split_once('-').unwrap_or((text, text));
            let members = match [low, high].map(|end| three_digits(end.trim().as_bytes())) {
                [Some(low), Some(high)] if low <= high => &mut groups[low..=high],
                _ => {
                    return refuse(format!("{text:?} is not a group such as 130-139 or 186"));
                }
            };
            if members.iter().any(|&member| member != rest) {
                return refuse(format!("{text:?} overlaps an earlier group"));
            }
            members.fill(group);
        }
        Ok(Self { groups, rest })
    }
}

impl Prefixes {
    /// The groups of `--by-prefix`.
    pub fn standard() -> Result<Self> {
        PREFIXES.parse()
    }

    pub fn count(&self) -> usize {
        usize::from(self.rest) + 1
    }

    /// With fewer reducers than groups, the groups take turns among them.
    pub fn partition(&self, phone: &[u8], reducers: usize) -> usize {
        let digits = phone.strip_prefix(b"+").unwrap_or(phone);
        let group =
            digits.get(..3).and_then(three_digits).map_or(self.rest, |prefix| self.groups[prefix]);
        usize::from(group) % reducers
    }
}

/// The cuts travel in the job's plan.
const MOST_CUT_BYTES: usize = 8 << 20;

/// The keys at which one part of a total order ends and the next begins. They may repeat.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Boundaries(pub(crate) Vec<ByteBuf>);

impl Boundaries {
    /// Takes the four bytes of salt off each key, unless one key would then fill a quarter of a part.
    pub(crate) fn take_salts_if_even(keys: &mut [Vec<u8>], parts: usize) -> bool {
        let length = |key: &[u8]| key.len().saturating_sub(size_of::<u32>());
        keys.sort_unstable();
        let mut ties = keys.chunk_by(|a, b| a[..length(a)] == b[..length(b)]);
        let is_even = ties.all(|tied| tied.len() * 4 * parts <= keys.len());
        keys.iter_mut().filter(|_| is_even).for_each(|key| key.truncate(length(key)));
        is_even
    }

    /// Each cut is the shortest prefix of a sampled key that is over the key before it.
    pub(crate) fn from_sample(mut keys: Vec<Vec<u8>>, parts: usize) -> Self {
        keys.sort_unstable();
        let longest = (MOST_CUT_BYTES / parts).max(1024);
        let cut = |at: usize| {
            let (key, before) = (keys.get(at)?, &keys[at.saturating_sub(1)]);
            let shared = key.iter().zip(before).take_while(|(a, b)| a == b).count();
            Some(ByteBuf::from(&key[..key.len().min(shared + 1).min(longest)]))
        };
        Self((1..parts).filter_map(|part| cut(part * keys.len() / parts)).collect())
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) enum Partitioner {
    Hash(usize),
    /// By the hash of the group that the key starts with.
    HashOfGroup(usize),
    Range(Boundaries),
    /// The key starts with its partition, in this many big-endian bytes.
    Leading {
        width: usize,
        count: usize,
    },
    Prefix {
        prefixes: Parsed<Prefixes>,
        /// The key's columns, up to the one that holds the phone.
        columns: Vec<Column>,
        reducers: usize,
    },
}

#[inline(always)]
fn by_hash(key: &[u8], reducers: usize) -> usize {
    ((key::hash(key) >> 32) as usize * reducers) >> 32
}

impl Partitioner {
    pub fn count(&self) -> usize {
        match self {
            Self::Hash(reducers) | Self::HashOfGroup(reducers) | Self::Prefix { reducers, .. } => {
                *reducers
            }
            Self::Range(cuts) => cuts.0.len() + 1,
            Self::Leading { count, .. } => *count,
        }
    }

    #[inline(always)]
    pub fn of(&self, mut key: &[u8]) -> usize {
        match self {
            Self::Hash(1) | Self::HashOfGroup(1) => 0,
            Self::Hash(reducers) => by_hash(key, *reducers),
            Self::HashOfGroup(reducers) => by_hash(key::split_group(key).0, *reducers),
            Self::Leading { width, .. } => {
                key[..*width].iter().fold(0, |number, &byte| number << 8 | usize::from(byte))
            }
            Self::Range(cuts) => cuts.0.partition_point(|cut| &cut[..] <= key),
            Self::Prefix { prefixes, columns, reducers } => {
                let mut scratch = Vec::new();
                columns.iter().fold(0, |_, column| match column.read(&mut key, &mut scratch) {
                    Some(Value::Str(phone)) => prefixes.partition(phone, *reducers),
                    _ => 0,
                })
            }
        }
    }
}

/// The prefix groups of `--by-prefix`.
pub(crate) const PREFIXES: &str = "130-139,150-159,180-189";

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn phones_fall_into_the_standard_groups() {
        let prefixes = Prefixes::standard().unwrap();
        let phones =
            ["130", "13999", "+1350", "1500", "18912", "12999", "14000", "190", "13", "", "abc"];
        assert_eq!(
            phones.map(|phone| prefixes.partition(phone.as_bytes(), 4)),
            [0, 0, 0, 1, 2, 3, 3, 3, 3, 3, 3]
        );
        assert_eq!(prefixes.partition(b"189", 2), 0);
    }

    #[test]
    fn keys_with_a_long_common_prefix_are_spread_evenly() {
        let keys: Vec<_> =
            (0..400_u16).map(|n| [&[7; 5000][..], &n.to_be_bytes(), &[1; 99]].concat()).collect();
        let range = Partitioner::Range(Boundaries::from_sample(keys.clone(), 4));
        assert!(keys.iter().enumerate().all(|(rank, key)| range.of(key) == rank / 100));
    }

    #[test]
    fn wrong_groups_are_refused() {
        for text in ["", "13", "1300", "139-130", "130-139,135", "13x", "130,"] {
            assert!(text.parse::<Prefixes>().is_err(), "{text}");
        }
    }
}
