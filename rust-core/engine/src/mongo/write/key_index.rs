//! The unique index on `--key`. Without it, two tasks could both upsert the same new key.

use bson::{Document, RawBsonRef, RawDocument, RawDocumentBuf, rawdoc};

use super::target::Target;
use crate::document::json::{self, Form};
use crate::mongo::client::catalog;
use crate::mongo::client::connection::Connection;
use crate::{Error, Result};

fn pattern(target: &Target) -> Result<RawDocumentBuf> {
    let fields: Document = target.key.iter().map(|path| (path.clone(), 1.into())).collect();
    Ok(RawDocumentBuf::try_from(&fields)?)
}

fn has(index: &RawDocument, option: &str) -> bool {
    index.get_document(option).is_ok()
}

/// Lists the unique indexes whose fields are all part of the key.
async fn unique_indexes(
    target: &Target,
    connection: &mut Connection,
) -> Result<Vec<RawDocumentBuf>> {
    let mut indexes = connection.all(rawdoc! { "listIndexes": &target.uri.collection[..] }).await?;
    indexes.retain(|index| {
        let mut fields = index.get_document("key").into_iter().flatten().flatten();
        index.get_bool("unique").is_ok_and(|unique| unique)
            && fields.all(|(path, _)| target.key.iter().any(|own| own == path.as_str()))
    });
    Ok(indexes)
}

/// Whether the index covers every document with the key. A partial filter may only test `$exists`.
fn is_complete(target: &Target, index: &RawDocument) -> bool {
    let mut conditions =
        index.get_document("partialFilterExpression").into_iter().flatten().flatten();
    conditions.all(|(path, condition)| {
        target.key.iter().any(|own| own == path.as_str())
            && condition == RawBsonRef::Document(&rawdoc! { "$exists": true })
    })
}

/// Returns an existing collection's unique indexes on the key. If none covers every key, it returns
/// `None` for an empty collection, which can still get one, and fails for any other.
pub async fn find(
    target: &Target,
    connection: &mut Connection,
) -> Result<Option<Vec<RawDocumentBuf>>> {
    if target.key_has_id() {
        return Ok(Some(Vec::new()));
    }
    // Check for documents first: a task creates the index before it writes, so this avoids a race.
    let name = &target.uri.collection[..];
    let first = rawdoc! { "find": name, "limit": 1, "projection": { "_id": 1 }, "readConcern": { "level": "local" } };
    let empty = connection.all(first).await?.is_empty();
    let indexes = unique_indexes(target, connection).await?;
    let found = indexes.iter().any(|index| is_complete(target, index));
    if found || empty {
        return Ok(found.then_some(indexes));
    }
    Err(Error::Data(format!(
        "{} has no unique index on {}, so two tasks could add one key twice; check {}, or make the \
         index with createIndex({}, {{\"unique\": true}})",
        target.uri,
        target.key.join(", "),
        target.caller.key_option(),
        json::show(RawBsonRef::Document(&pattern(target)?), Form::Relaxed)
    )))
}

/// Creates the index on a new or empty collection. A task calls this only once it has a document
/// with the whole key, so that a misspelt key leaves no index behind.
///
/// Returns the collation for matching keys, or `None` for the collection's default. It is `simple`
/// if any unique index is, and otherwise the strongest of the complete indexes on the whole key.
pub async fn ensure(
    target: &Target,
    connection: &mut Connection,
) -> Result<Option<RawDocumentBuf>> {
    let found = match catalog::look_up(connection).await? {
        None if !target.key_has_id() => None,
        _ => find(target, connection).await?,
    };
    let indexes = match found {
        Some(indexes) => indexes,
        None => {
            let name = target.key.join("_1_") + "_1";
            let index = rawdoc! { "key": pattern(target)?, "name": name, "unique": true };
            let (name, concern) = (&target.uri.collection[..], target.concern.clone());
            let create =
                rawdoc! { "createIndexes": name, "indexes": [index], "writeConcern": concern };
            connection.command(create).await.map_err(|error| {
                error.at(format_args!(
                    "cannot make a unique index on {}",
                    target.caller.key_option()
                ))
            })?;
            unique_indexes(target, connection).await?
        }
    };
    if indexes.iter().any(|index| !has(index, "collation")) {
        return Ok(Some(rawdoc! { "locale": "simple" }));
    }
    let whole = indexes.iter().filter(|index| {
        is_complete(target, index)
            && index.get_document("key").is_ok_and(|key| key.iter().count() == target.key.len())
    });
    let collations = whole.filter_map(|index| index.get_document("collation").ok());
    Ok(collations.max_by_key(|own| own.get_i32("strength").ok()).map(ToOwned::to_owned))
}
