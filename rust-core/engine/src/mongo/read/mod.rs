//! Reads each document of a MongoDB split exactly once.

pub(crate) mod buffered;
pub(crate) mod cursor;
pub(crate) mod prefetch;
mod range_check;
pub(crate) mod reader;
pub(crate) mod sample;
pub(crate) mod scan;
pub(crate) mod storage_order;
pub(crate) mod windows;
