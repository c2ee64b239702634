//! Resume tokens: places in a change stream.

use bson::{Document, RawDocument, Timestamp};
use serde::{Deserialize, Serialize};

use crate::document::json::{self, Form};
use crate::{Error, Result};

/// It is stored as the canonical Extended JSON of the server's document.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Token {
    document: Document,
    time: Timestamp,
}

/// A token's `_data` is hexadecimal, and sorts as the events do. It starts with `82` and the cluster time.
fn time_in(data: &str) -> Option<Timestamp> {
    let number = |digits| u32::from_str_radix(data.strip_prefix("82")?.get(digits)?, 16).ok();
    Some(Timestamp { time: number(0..8)?, increment: number(8..16)? })
}

impl Token {
    pub fn new(document: &RawDocument) -> Result<Self> {
        let time = time_in(document.get_str("_data")?);
        let time = time.ok_or_else(|| Error::Data("a resume token has an unknown form".into()))?;
        Ok(Self { document: document.try_into()?, time })
    }

    pub fn time(&self) -> Timestamp {
        self.time
    }

    pub fn data(&self) -> &str {
        self.document.get_str("_data").unwrap_or_default()
    }

    pub(super) fn document(&self) -> &Document {
        &self.document
    }
}

impl TryFrom<String> for Token {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        Self::new(RawDocument::from_bytes(&json::to_bson(&text)?)?)
    }
}

impl From<Token> for String {
    fn from(token: Token) -> Self {
        let raw = bson::RawDocumentBuf::try_from(&token.document).unwrap_or_default();
        json::show(bson::RawBsonRef::Document(&raw), Form::Canonical)
    }
}
