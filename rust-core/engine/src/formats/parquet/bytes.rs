//! The bytes of a Parquet file, for the crate that decodes them.

use std::cell::Cell;
use std::io::{self, Read};
use std::ops::Range;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, Mutex, MutexGuard, Once, PoisonError};

use bytes::Bytes;
use parquet::file::reader::{ChunkReader, Length};

use crate::io::Files;
use crate::{Error, Result};

const LEAST_WINDOW: u64 = 32 << 10;

/// The crate reads each page and its header by itself, from one column after another. A seek costs
/// much on HDFS, so each column has a window of the bytes that come next.
#[derive(Clone)]
pub struct FileBytes {
    files: Arc<dyn Files>,
    path: Arc<str>,
    length: u64,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    /// The extent of each column chunk, in ascending order, with the start and the bytes of its window.
    windows: Vec<(Range<u64>, u64, Bytes)>,
    window_size: u64,
    /// An error of the file system, which must not pass for a corrupt file.
    failure: Option<Error>,
}

thread_local!(static READING: Cell<bool> = const { Cell::new(false) });

impl FileBytes {
    pub fn new(files: Arc<dyn Files>, path: &str) -> Result<Self> {
        Ok(Self { length: files.length(path)?, files, path: path.into(), state: Arc::default() })
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Prepares to read these column chunks, with about this much memory for all their windows.
    pub fn expect(&self, chunks: impl Iterator<Item = Range<u64>>, memory: u64) {
        let mut state = self.state();
        state.windows = chunks.map(|extent| (extent, 0, Bytes::new())).collect();
        state.windows.sort_by_key(|(extent, ..)| extent.start);
        state.window_size = (memory / state.windows.len().max(1) as u64).max(LEAST_WINDOW);
    }

    /// At least `wanted` bytes from `start` on, and any more that are at hand.
    fn at(&self, start: u64, wanted: usize) -> io::Result<Bytes> {
        let end = start.checked_add(wanted as u64).filter(|&end| end <= self.length);
        let end = end.ok_or(io::ErrorKind::UnexpectedEof)?;
        let State { windows, window_size, failure } = &mut *self.state();
        let before = windows.partition_point(|(extent, ..)| extent.start <= start);
        let mut outside = (0..0, 0, Bytes::new());
        let own = windows[..before].last_mut().filter(|(extent, ..)| end <= extent.end);
        let (extent, from, window) = own.unwrap_or(&mut outside);
        if start < *from || end > *from + window.len() as u64 {
            let until = end.max(extent.end.min(start + *window_size)).min(self.length);
            let held = start
                .checked_sub(*from)
                .and_then(|at| window.get(at as usize..))
                .unwrap_or_default();
            let mut bytes = vec![0; (until - start) as usize];
            bytes[..held.len()].copy_from_slice(held);
            self.files
                .read_at(&self.path, start + held.len() as u64, &mut bytes[held.len()..])
                .inspect_err(|error| *failure = Some(Error::Io(error.to_string())))?;
            (*from, *window) = (start, bytes.into());
        }
        Ok(window.slice((start - *from) as usize..))
    }

    /// Runs a call of the crate. It panics at some damaged pages, which becomes an error and prints nothing.
    pub fn checked<T, E: std::fmt::Display>(
        &self,
        read: impl FnOnce() -> Result<T, E>,
    ) -> Result<T> {
        let corrupt = "the Parquet file is cut short or corrupt";
        static QUIET: Once = Once::new();
        QUIET.call_once(|| {
            let usual = panic::take_hook();
            panic::set_hook(Box::new(move |panic| {
                if !READING.get() {
                    usual(panic)
                }
            }));
        });
        READING.set(true);
        let outcome = panic::catch_unwind(AssertUnwindSafe(read));
        READING.set(false);
        let why = match outcome {
            Ok(Ok(result)) => return Ok(result),
            Ok(Err(why)) => format!("{corrupt}: {why}"),
            Err(_) => corrupt.into(),
        };
        Err(self.state().failure.take().unwrap_or(Error::Data(why)))
    }
}

impl Length for FileBytes {
    fn len(&self) -> u64 {
        self.length
    }
}

pub struct Cursor {
    file: FileBytes,
    /// The offset of the byte after `unread`.
    offset: u64,
    unread: Bytes,
}

impl Read for Cursor {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.unread.is_empty() {
            let left = self.file.length.saturating_sub(self.offset);
            self.unread = self.file.at(self.offset, left.min(buffer.len() as u64) as usize)?;
            self.offset += self.unread.len() as u64;
        }
        let count = buffer.len().min(self.unread.len());
        buffer[..count].copy_from_slice(&self.unread[..count]);
        bytes::Buf::advance(&mut self.unread, count);
        Ok(count)
    }
}

impl ChunkReader for FileBytes {
    type T = Cursor;

    fn get_read(&self, offset: u64) -> parquet::errors::Result<Cursor> {
        Ok(Cursor { file: self.clone(), offset, unread: Bytes::new() })
    }

    fn get_bytes(&self, start: u64, length: usize) -> parquet::errors::Result<Bytes> {
        Ok(self.at(start, length)?.slice(..length))
    }
}
