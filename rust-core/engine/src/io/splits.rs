//! Combines and cuts files into input splits that take about equal work.

use super::compression::weight;
use super::files::Chunk;

/// Opening a file costs about as much as reading this many bytes.
const FILE_WEIGHT: u64 = 128 << 10;

/// The least input per core that justifies more splits: starting a task costs about this much.
const LEAST_WORTH_A_CORE: u64 = 16 << 20;

/// A file system block, with a numeric id for its first host. A file's blocks must be in order.
pub struct FileBlock {
    pub chunk: Chunk,
    pub host: u32,
}

/// Appends a chunk, or merges it into the previous one if they are adjacent in the same file.
fn append(chunks: &mut Vec<Chunk>, chunk: Chunk) {
    match chunks.last_mut() {
        Some(last) if last.path == chunk.path && last.start + last.length == chunk.start => {
            last.length += chunk.length
        }
        _ => chunks.push(chunk),
    }
}

#[derive(Clone, Copy)]
pub struct SplitOptions {
    /// The approximate maximum split size, in bytes of plain text. Compressed bytes weigh more.
    pub(crate) most: u64,
    /// Whether the file at this path is splittable.
    pub(crate) can_split: fn(&str) -> bool,
}

/// The bytes of plain text that take as long to read as this chunk.
pub fn cost(chunk: &Chunk) -> u64 {
    chunk.length * weight(&chunk.path) + if chunk.start == 0 { FILE_WEIGHT } else { 0 }
}

/// Plans the splits, grouping blocks by host. A large input gets a multiple of `cores` splits.
pub fn plan(
    pieces: Vec<FileBlock>,
    cores: u64,
    SplitOptions { most, can_split }: SplitOptions,
) -> Vec<Vec<Chunk>> {
    let splittable = |chunk: &Chunk| can_split(&chunk.path);
    let mut whole: Vec<FileBlock> = Vec::new();
    for piece in pieces {
        match whole.last_mut() {
            Some(last) if last.chunk.path == piece.chunk.path && !splittable(&piece.chunk) => {
                last.chunk.length += piece.chunk.length
            }
            _ => whole.push(piece),
        }
    }
    whole.sort_by_key(|piece| piece.host);
    let opening = |chunk: &Chunk| if chunk.start == 0 { FILE_WEIGHT.min(most / 1024) } else { 0 };
    let total: u64 = whole
        .iter()
        .map(|piece| opening(&piece.chunk) + piece.chunk.length * weight(&piece.chunk.path))
        .sum();
    let mut count = total.div_ceil(most).max(1);
    let bytes: u64 = whole.iter().map(|piece| piece.chunk.length * weight(&piece.chunk.path)).sum();
    if bytes / cores >= LEAST_WORTH_A_CORE {
        count = count.next_multiple_of(cores);
    }
    let target = total.div_ceil(count).max(1);

    // `done` is the work assigned so far. The current split is closed when it reaches `full`.
    let (mut splits, mut split, mut done, mut full) = (Vec::new(), Vec::new(), 0, target);
    for FileBlock { mut chunk, .. } in whole {
        let weight = weight(&chunk.path);
        done += opening(&chunk);
        loop {
            let room = full.saturating_sub(done).div_ceil(weight).max(1);
            // Do not cut a small chunk: opening its file twice would cost more than it saves.
            let cut = splittable(&chunk) && chunk.length > room.max(target / weight / 16);
            let length = if cut { room } else { chunk.length };
            append(&mut split, Chunk { length, ..chunk.clone() });
            done += length * weight;
            if done >= full {
                splits.push(std::mem::take(&mut split));
                full = (done + 1).next_multiple_of(target);
            }
            if !cut {
                break;
            }
            chunk = Chunk { start: chunk.start + length, length: chunk.length - length, ..chunk };
        }
    }
    splits.extend((!split.is_empty()).then_some(split));
    splits
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::io::compression::is_splittable;

    const MB: u64 = 1 << 20;

    fn split(files: &[(&str, u64)], most: u64, cores: u64) -> Vec<Vec<Chunk>> {
        let blocks = files.iter().enumerate().flat_map(|(index, &(ending, length))| {
            (0..length.max(1)).step_by(32 << 20).map(move |start| FileBlock {
                chunk: Chunk {
                    path: format!("{index}{ending}"),
                    start,
                    length: (length - start).min(32 * MB),
                },
                host: (start / (32 * MB) % 3) as u32,
            })
        });
        plan(blocks.collect(), cores, SplitOptions { most, can_split: is_splittable })
    }

    #[test]
    fn work_decides_the_number_of_splits() {
        assert_eq!(split(&[(".log", 100); 200], 256 * MB, 8).len(), 1);
        assert_eq!(split(&[(".log", 100); 50_000], 256 * MB, 1).len(), 25);
        assert_eq!(split(&[(".log", 5 * MB); 100], 256 * MB, 1).len(), 3);
        assert_eq!(split(&[(".log", 5 * MB); 100], 256 * MB, 2).len(), 4);
        assert_eq!(split(&[(".gz", 5 * MB); 100], 256 * MB, 1).len(), 10);
        assert_eq!(split(&[(".gz", 500 * MB)], 256 * MB, 1).len(), 1);
        assert_eq!(split(&[(".bz2", 40 * MB)], 256 * MB, 1).len(), 6);
    }

    proptest! {
        #![proptest_config(crate::seeded(200))]

        #[test]
        fn every_byte_is_in_one_split(
            files in prop::collection::vec((prop::sample::select(vec![".log", ".gz", ".bz2"]), prop_oneof![0..3_u64, 0..100 * MB]), 0..12),
            most in MB..300 * MB,
        ) {
            let mut chunks = split(&files, most, 2).concat();
            chunks.sort_by_key(|chunk| (chunk.path.clone(), chunk.start));
            prop_assert!(chunks.iter().all(|chunk| chunk.start == 0 || (chunk.length > 0 && !chunk.path.ends_with(".gz"))));
            let mut joined = Vec::new();
            chunks.into_iter().for_each(|chunk| append(&mut joined, chunk));
            let whole = |(index, &(ending, length))| Chunk { path: format!("{index}{ending}"), start: 0, length };
            let mut expected: Vec<_> = files.iter().enumerate().map(whole).collect();
            expected.sort_by_key(|chunk| chunk.path.clone());
            prop_assert_eq!(joined, expected);
        }
    }
}
