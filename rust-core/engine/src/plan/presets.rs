//! The schemas and orders of the reference jobs and their records.

use crate::Result;
use crate::base::error::refuse;
use crate::types::{ROOT, Schema};
use crate::writable::RecordType;

pub(crate) const AGE: &str = "age:int? truncate";
const FLOW: &str = "up:long, down:long, total:long =up+down";

pub(crate) const RANKING: &str = "total:desc, phone, up:desc";

/// The same order, for rows that are in the order of their phones and have one phone each.
pub(crate) const RANK_OF_SUMS: &str = "total:desc";

/// The type behind Java's `Person`, `FlowBean` or `BsonWritable`.
pub fn record_type(name: &str) -> Result<RecordType> {
    match name {
        "person" => RecordType::parse(
            &format!("name:string or-blank, {AGE}, sex:string?"),
            "name, age, sex",
        ),
        "bson" => RecordType::parse(&format!("{ROOT}:bson"), ROOT),
        "flow" => RecordType::parse(FLOW, "total:desc, up:desc"),
        _ => refuse(format!("there is no record type {name:?}")),
    }
}

/// What a traffic log gives: a phone, then the fields of a `FlowBean`.
pub fn traffic() -> Result<Schema> {
    Schema::parse(&format!("phone:text, {FLOW}"))
}
