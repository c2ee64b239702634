//! MongoDB's filters, projections and `$unwind`, for documents that no server has seen.

mod filter;
mod parse;
mod predicate;
mod projection;
#[cfg(test)]
mod tests;
mod typed_column;
mod unwind;

pub(crate) use filter::{Condition, Filter};
pub(crate) use projection::Projection;
pub(crate) use unwind::Unwind;
