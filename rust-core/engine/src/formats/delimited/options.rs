//! What a job says about its tables. Whatever it leaves open is detected in each file.

use std::str::FromStr;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::survey::{InferredTypes, Surveying};
use crate::base::error::refuse;
use crate::types::{DateFormat, DecimalMark, Schema};
use crate::{Error, Result};

#[derive(Default, Clone, Serialize, Deserialize)]
pub struct TableOptions {
    pub separator: Option<Separator>,
    pub quote: Option<Sign>,
    pub escape: Option<Sign>,
    pub has_header: Option<bool>,
    /// The cells that mean null, besides an empty one and `\N`.
    pub nulls: Vec<String>,
    pub decimal_mark: Option<DecimalMark>,
    pub date_format: Option<DateFormat>,
    /// A row that is labelled as a total is a record like any other.
    pub keeps_total_row: bool,
    /// The declared types of some columns.
    pub types: Schema,
    /// The fields that are null in a file without such a column.
    pub may_be_absent: Vec<String>,
    /// The fields whose values the job compares, which must not be taken for text by mistake.
    pub compared: Vec<String>,
    pub consumer: Consumer,
    /// The types of the other columns. Without them, those columns are text.
    pub inferred: Option<InferredTypes>,
    /// The names and the cells that one file's partition folders add to its rows.
    #[serde(skip)]
    pub folder_columns: Vec<(String, String)>,
    /// If it is set, rows go to this survey and make no records.
    #[serde(skip)]
    pub surveying: Option<Arc<Surveying>>,
}

/// What the rows become, which decides between types that would all keep a column's values.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Consumer {
    /// Days stay `YYYY-MM-DD`.
    #[default]
    Text,
    /// The same, and whole rows get the types that mongoimport gives them.
    Collection,
    Documents,
    /// Parquet with `_overflow`, which takes a cell that is not of its declared type as a string.
    Overflow,
}

/// Reads a character that is hard to type, or that XML cannot hold: `\t`, `\001`, `\x01`, `\u0001`.
fn unescaped(text: &str) -> Option<char> {
    let code = match text.strip_prefix('\\') {
        _ if text.eq_ignore_ascii_case("tab") => 9,
        Some("t") => 9,
        Some("\\") => u32::from(b'\\'),
        Some(code) if let Some(hex) = code.strip_prefix(['x', 'u']) => {
            u32::from_str_radix(hex, 16).ok()?
        }
        octal => u32::from_str_radix(octal?, 8).ok()?,
    };
    char::from_u32(code)
}

/// What stands between two cells. It may have several characters.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Separator(pub String);

impl FromStr for Separator {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match unescaped(text).map_or_else(|| text.into(), String::from) {
            text if text.is_empty() || text.contains(['\n', '\r', '\0']) => {
                refuse("a separator is one or more characters, and no line end")
            }
            text => Ok(Self(text)),
        }
    }
}

/// A quote or an escape character, or none.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Sign {
    pub byte: Option<u8>,
}

impl FromStr for Sign {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match unescaped(text).or(text.parse().ok()) {
            _ if text == "none" => Ok(Self { byte: None }),
            Some(sign) if sign.is_ascii() && !"\n\r\0 ".contains(sign) => {
                Ok(Self { byte: Some(sign as u8) })
            }
            _ => refuse("it is one ASCII character, or none"),
        }
    }
}

impl TableOptions {
    /// Refuses signs that could not be told apart.
    pub fn check(&self) -> Result<()> {
        let signs = [self.quote, self.escape].map(|sign| sign.and_then(|sign| sign.byte));
        match &self.separator {
            Some(Separator(text))
                if signs.iter().flatten().any(|sign| text.as_bytes().contains(sign)) =>
            {
                refuse("--separator must differ from --quote and --escape")
            }
            _ => Ok(()),
        }
    }
}
