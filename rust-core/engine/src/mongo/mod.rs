//! MongoDB: planning splits, reading each of them once, and writing each document once.

pub(crate) mod changes;
pub(crate) mod client;
pub(crate) mod extent;
pub(crate) mod fence;
pub(crate) mod member;
mod metadata;
pub(crate) mod options;
pub(crate) mod plan;
pub(crate) mod query;
pub(crate) mod read;
pub(crate) mod split;
pub(crate) mod unsplit;
pub(crate) mod write;

pub(crate) use client::address::Address;
pub use client::address::is_uri;
pub use client::uri::redact;
pub(crate) use client::uri::{Uri, Uris};
pub(crate) use metadata::{have_simple_collation, names};
pub use options::Endpoints;
pub(crate) use options::{Fallback, Pushdown, ReadOptions, WriteOptions};
pub use plan::plan;
pub(crate) use plan::record_id::SplitBy;
pub(crate) use query::{Filter, Stages};
pub use read::reader::Reader;
pub use read::sample::samples;
pub use split::Split;
pub(crate) use write::CollectionWriter;
pub(crate) use write::ids::of_record as id_of_record;
pub(crate) use write::indexes::Indexes;
pub(crate) use write::target::{Caller, Mode};
