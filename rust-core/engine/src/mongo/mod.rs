//! MongoDB: planning splits, reading each of them once, and writing each document once.

mod attempt;
mod bounds;
mod catalog;
mod connection;
mod extent;
mod failure;
mod member;
mod options;
mod plan;
mod prefetch;
mod query;
mod reader;
mod scan;
mod selective;
mod split;
mod storage;
mod uri;
mod write;

pub use plan::plan;
pub(crate) use query::{Filter, Stages};
pub use reader::Reader;
pub use split::Split;
pub(crate) use storage::SplitBy;
pub use uri::redact;
pub(crate) use uri::{Uri, Uris};
pub use write::Target;
pub(crate) use write::{Mode, Writer};
