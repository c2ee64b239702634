//! Deals splits to maps, evenly and by the hosts that hold them.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

#[derive(Debug, Clone, Copy)]
pub struct SplitLoad {
    /// Its size as plain text.
    pub bytes: u64,
    /// A number for the node that holds the most of it.
    pub host: u32,
}

/// Cuts splits into runs of about equal bytes, keeping their order.
fn cut(indexes: &[usize], splits: &[SplitLoad], count: usize) -> Vec<Vec<usize>> {
    let count = count.min(indexes.len());
    let total: u64 = indexes.iter().map(|&split| splits[split].bytes.max(1)).sum();
    let (mut maps, mut done) = (Vec::<Vec<_>>::new(), 0);
    for (taken, &split) in indexes.iter().enumerate() {
        let bytes = splits[split].bytes.max(1);
        // A split goes to the map whose share holds its middle, unless a map would be left with none.
        let due = (done as f64 + bytes as f64 / 2.0) / total as f64 * count as f64;
        let is_needed = indexes.len() - taken == count - maps.len();
        let is_full = is_needed || (due as usize).min(count - 1) >= maps.len();
        match maps.last_mut() {
            Some(map) if !is_full => map.push(split),
            _ => maps.push(vec![split]),
        }
        done += bytes;
    }
    maps
}

/// Deals the splits to `count` maps. Each reads the data of one host, unless that would leave
/// some map with far more than its share.
pub fn deal(splits: &[SplitLoad], count: usize) -> Vec<Vec<usize>> {
    let mut by_host = BTreeMap::<_, Vec<_>>::new();
    (0..splits.len()).for_each(|split| by_host.entry(splits[split].host).or_default().push(split));
    let hosts: Vec<_> = by_host.into_values().collect();
    let even = cut(&hosts.concat(), splits, count);
    if count < hosts.len() {
        return even;
    }
    let local = by_hosts(&hosts, splits, count);
    let largest =
        |maps: &[Vec<usize>]| maps.iter().map(|map| bytes_of(map, splits)).max().unwrap_or(0);
    if largest(&local) / 2 > largest(&even) { even } else { local }
}

fn bytes_of(indexes: &[usize], splits: &[SplitLoad]) -> u64 {
    indexes.iter().map(|&split| splits[split].bytes).sum()
}

/// Gives each host's splits at least one map of their own.
fn by_hosts(hosts: &[Vec<usize>], splits: &[SplitLoad], count: usize) -> Vec<Vec<usize>> {
    // Each further map goes to the host whose maps are the largest.
    let bytes: Vec<_> = hosts.iter().map(|held| bytes_of(held, splits)).collect();
    let mut shares = vec![1; hosts.len()];
    let divisible = (0..hosts.len()).filter(|&host| hosts[host].len() > 1);
    let mut largest: BinaryHeap<_> = divisible.map(|host| (bytes[host], Reverse(host))).collect();
    for _ in hosts.len()..count {
        let Some((_, Reverse(host))) = largest.pop() else { break };
        shares[host] += 1;
        if shares[host] < hosts[host].len() {
            largest.push((bytes[host] / shares[host] as u64, Reverse(host)));
        }
    }
    hosts.iter().zip(shares).flat_map(|(held, share)| cut(held, splits, share)).collect()
}
