//! MongoDB Extended JSON, the text format for users' filters and for importing and exporting data.

mod dialects;
pub(crate) mod literals;
pub(crate) mod parse;
#[cfg(test)]
pub(crate) mod tests;
pub(crate) mod typed;
pub(crate) mod write;

pub(crate) use parse::append_bson;
pub(crate) use write::{write, write_element};

use bson::{Bson, RawBsonRef, RawDocument};

use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// The two forms of Extended JSON.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Form {
    /// Plain JSON numbers and ISO dates. It is easier to read, but can lose a number's type.
    Relaxed,
    /// Every value with its type, so that nothing is lost.
    Canonical,
}

fn as_usage(error: Error) -> Error {
    Error::Usage(error.to_string())
}

pub(crate) use parse::held;

/// Parses a user-supplied value of any type. Invalid JSON is a usage error.
pub(crate) fn parse(text: &str) -> Result<Bson> {
    let holder = parse::held(text).map_err(as_usage)?;
    let value = RawDocument::from_bytes(&holder)?.get("")?;
    Ok(value.unwrap_or(RawBsonRef::Null).try_into()?)
}

pub(crate) fn parse_document(text: &str) -> Result<bson::Document> {
    Ok(RawDocument::from_bytes(&to_bson(text)?)?.try_into()?)
}

/// The BSON of a document in Extended JSON.
pub fn to_bson(text: &str) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    append_bson(text.as_bytes(), &mut bytes).map_err(as_usage)?;
    Ok(bytes)
}

/// Formats a value as JSON for a message or a rejected record, or as hex if its BSON is invalid.
pub(crate) fn show(value: RawBsonRef, form: Form) -> String {
    let mut text = Vec::new();
    match write(value, form, &mut text) {
        Ok(()) => String::from_utf8_lossy(&text).into_owned(),
        Err(_) => hex::encode(bson::rawdoc! { "": value }.as_bytes()),
    }
}
