//! Files as a source: how they are combined into splits, decompressed and told apart.

mod blocks;
mod bzip2;
mod classes;
mod compression;
mod content;
mod dump;
mod dump_folder;
mod open;
mod plan;
mod sequence;
mod source;
#[cfg(test)]
pub(crate) mod tests;
mod window;

use std::io::{self, Read};

pub(crate) use classes::Pair;
pub(crate) use compression::ending_of_codec;
use compression::read_error;
pub use compression::{content_name, decompress};
pub use content::Holds;
pub use dump_folder::{companion, is_metadata};
pub use plan::{Piece, plan};
pub(crate) use source::ChunkReader;
pub use source::FileSource;
pub(crate) use window::READ_SIZE;
pub use window::Window;

use crate::record::Schema;

/// The bytes of a file, from some offset on.
pub type Input = Box<dyn Read + Send>;

/// What only Hadoop can do for a task.
pub trait Files: Send + Sync {
    fn open(&self, path: &str, offset: u64) -> io::Result<Input>;

    /// The schema of a Java class, if it is one of our record types. An error says what to do.
    fn schema_of(&self, class: &str) -> io::Result<Option<Schema>>;
}

/// The part of a file that a split holds.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Chunk {
    pub path: String,
    pub start: u64,
    pub length: u64,
}

/// How a job reads text.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    /// As traffic logs.
    Logs,
    /// As rows whose fields a header or a schema names.
    Table,
}
