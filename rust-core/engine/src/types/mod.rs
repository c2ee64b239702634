//! The types of fields, their values, and the conversions between them.

pub(crate) mod bucket;
pub(crate) mod convert;
pub(crate) mod data_type;
pub(crate) mod date;
pub(crate) mod decimal;
pub(crate) mod grammar;
pub(crate) mod kind;
pub(crate) mod number;
pub(crate) mod numeral;
pub(crate) mod schema;

pub(crate) use bucket::{Bucket, Unit, Zone};
pub(crate) use convert::Cell;
pub(crate) use data_type::Type;
pub(crate) use date::{DateFormat, DateOrder};
pub(crate) use decimal::Decimal;
pub use kind::{Kind, Value};
pub(crate) use number::Digits;
pub(crate) use number::to_decimal;
pub(crate) use numeral::DecimalMark;
pub use schema::Schema;
pub(crate) use schema::{Field, ROOT, Values};
