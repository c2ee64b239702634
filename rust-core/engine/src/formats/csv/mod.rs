//! The CSV that jobs write, by RFC 4180. Any other CSV is read as a [`delimited`](super::delimited) table.
//!
//! Null is an empty cell, and an empty string is `""`. A struct has a column for each field, and a list is
//! JSON. A string that a spreadsheet would run as a formula gets an apostrophe in front.

pub(crate) mod reader;
pub(crate) mod writer;

/// Whether the text gets an apostrophe. One that looks as if it had one gets another, so that taking one
/// off always gives the text back.
fn needs_apostrophe(text: &[u8]) -> bool {
    let mut rest = text.iter().skip_while(|byte| b"' ".contains(byte));
    rest.next().is_some_and(|first| b"=+-@\t\r\n".contains(first))
}
