//! The aggregate functions. Each file defines one, and the last line here registers it.

use crate::Result;
use crate::types::{Kind, Value};

/// An aggregate function. Its option on the command line and its column are named after it.
pub struct Definition {
    pub name: &'static str,
    /// Its help on the command line. A function without help is for the presets alone.
    pub help: Option<&'static str>,
    /// [`Kind::Number`] or [`Kind::Any`] for the field that it reads, if it reads one.
    pub input: Option<Kind>,
    pub state: State,
    /// The kind of its result, from the kind of its field.
    pub output: fn(Kind) -> Kind,
    /// Takes a state off the front of the bytes, and returns the result. It must take it even if it fails.
    pub finish: for<'a> fn(&mut &'a [u8]) -> Result<Value<'a>>,
}

/// What a function keeps for each group. The first two are merged in place, which is faster.
pub enum State {
    /// Eight little-endian bytes: the sum of an integer field, or else the number of records.
    Counter,
    /// An [`ExactSum`](super::exact_sum::ExactSum).
    Sum,
    Custom {
        /// Appends the state of one value.
        start: fn(Value, &mut Vec<u8>),
        merge: Merge,
    },
    /// None: the result comes from the group's values in order. See [`ordered`](super::ordered).
    Distinct,
    /// The same, but with a counter of the values.
    Percentile,
}

/// Takes a state of a field of this kind off the front of each input, and appends their combination.
type Merge = fn(Kind, &mut &[u8], &mut &[u8], &mut Vec<u8>) -> Result<()>;

macro_rules! register {
    ($($name:ident),*) => {
        $(mod $name;)*
        pub const ALL: &[Definition] = &[$($name::DEFINITION),*];
    };
}

pub(super) use min::with_numerals_read;

register!(count, sum, min, max, avg, count_distinct, percentile, total);
