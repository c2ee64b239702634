//! A collection's change stream, and the documents that its events name.

mod lookup;
mod source;
mod stream;
mod token;

pub(crate) use lookup::Lookup;
pub(crate) use source::{Identity, Observation, Watched};
pub(crate) use stream::ChangeStream;
pub(crate) use token::Token;
