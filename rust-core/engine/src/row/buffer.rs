//! The encoding of key-value rows, which are concatenated in memory and in shuffle blocks.
//!
//! ```text
//! row = key length, value length, key, value         one byte for each length
//!     | FF FF, key length, value length, key, value  four, little-endian, if either is over 254
//! ```

use std::ops::Range;

use crate::base::fast;

/// A row's entry in the index that sorts it.
pub type SortEntry = u128;

const LONG: u8 = 0xff;

/// The byte ranges of a row's key and value. The row ends where its value ends.
#[derive(Debug, Clone)]
pub struct Row {
    pub key: Range<usize>,
    pub value: Range<usize>,
}

impl Row {
    /// Parses the row at offset `start`. Returns `None` if the bytes are truncated.
    #[inline(always)]
    pub fn at(bytes: &[u8], start: usize) -> Option<Self> {
        let (header, key, value) = match *bytes.get(start..)? {
            [LONG, _, a, b, c, d, e, f, g, h, ..] => (
                10,
                u32::from_le_bytes([a, b, c, d]) as usize,
                u32::from_le_bytes([e, f, g, h]) as usize,
            ),
            [key, value, ..] if key != LONG => (2, key.into(), value.into()),
            _ => return None,
        };
        let middle = start + header + key;
        (middle + value <= bytes.len())
            .then_some(Self { key: start + header..middle, value: middle..middle + value })
    }
}

/// The largest growth step of a row buffer. Doubling could overshoot the memory budget.
const GROWTH: usize = 8 << 20;

/// A buffer of unsorted rows.
#[derive(Default)]
pub struct Rows {
    pub bytes: Vec<u8>,
    pub count: usize,
}

impl Rows {
    /// Whether the rows fill 7/8 of the budget, which leaves the rest for I/O buffers. It counts
    /// the larger of the hash index (`index` bytes) and the sort entries, since they never coexist.
    pub fn fill(&self, budget: usize, index: usize) -> bool {
        self.bytes.capacity() + index.max(self.count * size_of::<SortEntry>()) >= budget / 8 * 7
    }

    /// Reserves at least `bytes`, plus the slack that the fixed-size copy in [`copy`] needs.
    #[inline(always)]
    pub fn make_room(&mut self, bytes: usize) {
        if self.bytes.capacity() - self.bytes.len() < bytes + 64 {
            self.bytes.reserve_exact(bytes + self.bytes.len().clamp(64 << 10, GROWTH));
        }
    }
}

/// Iterates over the rows in `bytes`, each with its start offset.
#[inline(always)]
pub fn each(bytes: &[u8]) -> impl Iterator<Item = (usize, Row)> {
    let mut next = 0;
    std::iter::from_fn(move || {
        let row = Row::at(bytes, next)?;
        Some((std::mem::replace(&mut next, row.value.end), row))
    })
}

/// Adds a row, whose key and value the two functions append.
#[inline(always)]
pub fn push(bytes: &mut Vec<u8>, key: impl FnOnce(&mut Vec<u8>), value: impl FnOnce(&mut Vec<u8>)) {
    bytes.extend_from_slice(&[LONG; 2]);
    let start = bytes.len();
    key(bytes);
    let middle = bytes.len();
    value(bytes);
    let lengths = [middle - start, bytes.len() - middle];
    if lengths.iter().all(|&length| length < usize::from(LONG)) {
        bytes[start - 2..start].copy_from_slice(&lengths.map(|length| length as u8));
    } else {
        lengthen(bytes, start, lengths);
    }
}

/// Adds a row whose key and value are encoded already.
#[inline(always)]
pub fn append(bytes: &mut Vec<u8>, key: &[u8], value: &[u8]) {
    push(bytes, |out| fast::append(out, key), |out| fast::append(out, value));
}

/// Inserts the two 4-byte lengths at `start`, and shifts the key and value to make room.
#[inline(never)]
fn lengthen(bytes: &mut Vec<u8>, start: usize, lengths: [usize; 2]) {
    let (end, lengths) = (bytes.len(), lengths.map(|length| (length as u32).to_le_bytes()));
    bytes.extend_from_slice(lengths.as_flattened());
    bytes.copy_within(start..end, start + 8);
    bytes[start..start + 8].copy_from_slice(lengths.as_flattened());
}

/// Appends `bytes[range]`.
#[inline(always)]
pub fn copy(bytes: &[u8], range: Range<usize>, out: &mut Vec<u8>) {
    match bytes.get(range.start..).and_then(<[u8]>::first_chunk::<64>) {
        Some(chunk) if range.len() <= 64 => fast::append_first(out, chunk, range.len()),
        _ => out.extend_from_slice(&bytes[range]),
    }
}

/// Returns the first 16 bytes of `bytes[range]`, zero-padded, as a big-endian number for sorting.
#[inline(always)]
pub fn prefix(bytes: &[u8], range: Range<usize>) -> u128 {
    let kept = !u128::MAX.unbounded_shr(8 * range.len().min(16) as u32);
    fast::load(bytes.get(range.start..).unwrap_or_default()).swap_bytes() & kept
}

/// Whether two keys are equal.
#[inline(always)]
pub fn same(a: &[u8], in_a: Range<usize>, b: &[u8], in_b: Range<usize>) -> bool {
    if in_a.len() > 16 {
        return a[in_a] == b[in_b];
    }
    (in_a.len() == in_b.len()) & (prefix(a, in_a) == prefix(b, in_b))
}
