//! The one type system of records, `--schema`, Parquet columns and inference.

use serde::{Deserialize, Serialize};

use super::bucket::Bucket;
use super::kind::Kind;
use super::schema::Field;

/// How many levels lists and structs may nest.
pub const MAX_NESTING: usize = 16;
pub const MAX_PRECISION: u8 = 38;

/// The logical type of a field. Rows and Writables hold its values as its [`Type::kind`].
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Type {
    Plain(Kind),
    Decimal {
        precision: u8,
        scale: u8,
    },
    Uuid,
    List(Box<Type>),
    Struct(Vec<Field>),
    /// What a sample infers if it has only nulls. No schema can name it, and Parquet has it as a string.
    Null,
    /// A time, read as its year, month, day or hour. Only a job's source has such a field.
    Bucket(Bucket),
}

impl Type {
    /// Whether the values decide the type.
    pub fn is_dynamic(&self) -> bool {
        matches!(self, Self::Plain(kind) if kind.is_dynamic())
    }

    /// The physical type.
    pub fn kind(&self) -> Kind {
        match self {
            Self::Plain(kind) => *kind,
            Self::Decimal { .. } => Kind::Decimal,
            Self::Struct(_) => Kind::Bson,
            Self::Bucket(bucket) => bucket.kind(),
            Self::Uuid | Self::List(_) | Self::Null => Kind::Any,
        }
    }
}
