//! Connections to MongoDB, and what to do when they fail.

pub(crate) mod address;
pub(crate) mod catalog;
pub(crate) mod connection;
pub(crate) mod failure;
pub(crate) mod retry;
pub(crate) mod uri;
pub(crate) mod uri_options;
