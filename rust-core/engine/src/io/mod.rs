//! Sources and sinks of records, the bytes of files, their codecs and their splits.

pub(crate) mod block_codecs;
pub(crate) mod bzip2;
pub(crate) mod compression;
mod encoder;
pub(crate) mod files;
pub mod folders;
pub(crate) mod output;
mod part_file;
pub(crate) mod read_buffer;
mod selection;
pub(crate) mod source;
pub(crate) mod splits;

pub(crate) use bzip2::SplitDecoder;
pub(crate) use compression::ending_of_codec;
pub use compression::{content_name, decompress};
pub(crate) use encoder::Codec;
pub use files::{Chunk, Files, Input, TextLayout};
pub(crate) use files::{ChunkReader, TableFacts};
pub(crate) use output::Output;
pub use output::{Destination, OutputFile, TaskId};
pub(crate) use part_file::PartFile;
pub(crate) use read_buffer::READ_SIZE;
pub use read_buffer::ReadBuffer;
pub(crate) use selection::{Selection, Selector};
pub use source::Source;
pub(crate) use source::{FilePlace, Mark, Sink};
pub use splits::{FileBlock, cost};
