//! The outcome of a split strategy that a collection may not allow.

use crate::{Error, Result};

/// Why a strategy gave no splits.
pub enum Declined {
    /// It does not apply, for this reason, and the planner tries the next one.
    Inapplicable(String),
    /// Planning fails, or is retried.
    Failed(Error),
}

pub type Attempt<T> = Result<T, Declined>;

impl<E: Into<Error>> From<E> for Declined {
    fn from(error: E) -> Self {
        Self::Failed(error.into())
    }
}

pub fn inapplicable<T>(why: &str) -> Attempt<T> {
    Err(Declined::Inapplicable(why.into()))
}

/// For a command that only this strategy needs. If the server refuses it or it times out, the strategy
/// does not apply. A lost connection is still a failure.
pub fn probe<T>(reply: Result<T>) -> Attempt<T> {
    match reply {
        Err(Error::Data(why) | Error::Missed(why) | Error::Io(why) | Error::Expired(why)) => {
            inapplicable(&why)
        }
        reply => Ok(reply?),
    }
}
