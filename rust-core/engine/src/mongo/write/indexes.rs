//! Copies the definitions of indexes from one collection to another.

use std::time::Duration;

use bson::{Bson, Document, RawDocumentBuf, doc, rawdoc};
use serde::{Deserialize, Serialize};

use super::target::Target;
use crate::document::json;
use crate::mongo::client::catalog;
use crate::mongo::client::connection::{Connection, runtime, with_deadline};
use crate::mongo::client::retry::Retry;
use crate::mongo::client::uri::Uri;
use crate::{Error, Result};

/// For a command that goes through a whole collection.
pub(super) const LONGEST_COMMAND: Duration = Duration::from_secs(7 * 24 * 3600);

/// As `createIndexes` takes them, without the one on `_id`.
#[derive(Default, Clone, Serialize, Deserialize)]
pub struct Indexes(Vec<Document>);

fn is_unique(index: &Document) -> bool {
    !matches!(index.get("unique"), None | Some(Bson::Boolean(false) | Bson::Int32(0)))
}

impl Indexes {
    fn of(listed: impl Iterator<Item = Document>) -> Self {
        let own = listed
            .filter(|it| !it.contains_key("clustered") && it.get_str("name").ok() != Some("_id_"));
        let definition = |mut index: Document| {
            index.remove("ns");
            // Without one, it would get the default collation of its new collection.
            index.entry("collation").or_insert(doc! { "locale": "simple" }.into());
            index
        };
        Self(own.map(definition).collect())
    }

    /// From the `.metadata.json` that mongodump writes.
    pub fn of_metadata(text: &str) -> Result<Self> {
        let metadata = json::parse_document(text).map_err(|why| Error::Data(why.to_string()))?;
        Ok(Self::of(
            metadata
                .get_array("indexes")
                .into_iter()
                .flatten()
                .filter_map(Bson::as_document)
                .cloned(),
        ))
    }

    /// A collection that does not exist has none.
    pub(super) async fn list(connection: &mut Connection) -> Result<Self> {
        if catalog::look_up(connection).await?.is_none() {
            return Ok(Self::default());
        }
        let listed =
            connection.all(rawdoc! { "listIndexes": &connection.uri.collection[..] }).await?;
        let listed: Result<Vec<_>, _> = listed.into_iter().map(Document::try_from).collect();
        Ok(Self::of(listed?.into_iter()))
    }

    pub fn of_collection(uri: &Uri) -> Result<Self> {
        runtime()?.block_on(Retry::new(Duration::from_secs(30)).at_submission(
            uri,
            &mut false,
            Self::list,
        ))
    }

    /// Those that `others` has no counterpart of, under any name.
    #[must_use]
    pub(super) fn beyond(mut self, others: &Self) -> Self {
        let traits = |index: &Document| {
            let each = ["key", "collation", "partialFilterExpression"]
                .map(|it| index.get(it).map(Bson::to_string));
            (each, is_unique(index))
        };
        self.0.retain(|own| others.0.iter().all(|other| traits(other) != traits(own)));
        self
    }

    #[must_use]
    pub fn with(mut self, more: Self) -> Self {
        let new = more.beyond(&self);
        self.0.extend(new.0);
        self
    }

    #[must_use]
    pub(super) fn unique(mut self) -> Self {
        self.0.retain(is_unique);
        self
    }

    /// Each one's name and key.
    pub(super) fn in_words(&self) -> Vec<String> {
        let key =
            |index: &Document| index.get("key").cloned().unwrap_or_default().into_relaxed_extjson();
        self.0
            .iter()
            .map(|it| format!("{} {}", it.get_str("name").unwrap_or_default(), key(it)))
            .collect()
    }

    /// Builds those that the connection's collection lacks.
    pub(super) async fn create(self, target: &Target, connection: &mut Connection) -> Result<()> {
        let Self(missing) = self.beyond(&Self::list(connection).await?);
        if missing.is_empty() {
            return Ok(());
        }
        let mut command = RawDocumentBuf::try_from(
            &doc! { "createIndexes": &connection.uri.collection, "indexes": missing },
        )?;
        command.append(bson::cstr!("writeConcern"), &target.concern);
        let created = target.confirmed(connection, with_deadline(command, LONGEST_COMMAND)).await;
        created.map_err(|why| why.at("cannot build the indexes"))
    }
}
