//! What every layer needs: the error type, counters, limits and routines on bytes.

pub(crate) mod error;
pub(crate) mod escape;
pub mod fast;
pub(crate) mod framing;
pub(crate) mod limits;
mod miss;
mod parsed;
pub(crate) mod report;
mod suggest;

pub(crate) use escape::{unescape, write_escaped};
pub use framing::framed;
pub use limits::MAX_JSON_BYTES;
pub(crate) use miss::Miss;
pub(crate) use parsed::Parsed;
pub use report::{Counts, OnBadRecord, Report, WrittenFile};
pub(crate) use suggest::did_you_mean;
