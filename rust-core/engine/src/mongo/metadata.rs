//! What a SQL catalog and its planner ask of a deployment.

use std::time::Duration;

use bson::rawdoc;

use super::client::address::Address;
use super::client::catalog;
use super::client::connection::{Connection, runtime};
use super::client::retry::Retry;
use super::client::uri::{Uri, Uris};
use super::write::STAGING_MARK;
use crate::Result;
use crate::document::order::Collation;

fn ask<T>(uri: &Uri, work: impl AsyncFnMut(&mut Connection) -> Result<T>) -> Result<T> {
    runtime()?.block_on(Retry::new(Duration::from_secs(60)).at_submission(uri, &mut false, work))
}

/// The sorted names of the databases that the user may read, or of one's collections and views.
pub fn names(address: &Address, password: &str, database: Option<&str>) -> Result<Vec<String>> {
    let mut uris: Uris = address.uri_of(database.unwrap_or("admin"), "*").parse()?;
    uris.supply_password(password);
    let mut names: Vec<String> = ask(&uris.0[0], async |connection| {
        if database.is_some() {
            let list =
                rawdoc! { "listCollections": 1, "nameOnly": true, "authorizedCollections": true };
            return connection
                .all(list)
                .await?
                .iter()
                .map(|it| Ok(it.get_str("name")?.into()))
                .collect();
        }
        let reply = connection.command(rawdoc! { "listDatabases": 1, "nameOnly": true }).await?;
        let listed = reply.get_array("databases")?.iter().filter_map(|it| it.as_document());
        listed.map(|it| Ok(it.get_str("name")?.into())).collect()
    })?;
    names.retain(|name| !name.starts_with("system.") && !name.contains(STAGING_MARK));
    names.sort();
    Ok(names)
}

/// Whether all of these compare strings by their bytes.
pub fn have_simple_collation(uris: &[Uri]) -> Result<bool> {
    uris.iter().try_fold(true, |all, uri| {
        let found = ask(uri, async |connection| catalog::look_up(connection).await)?;
        Ok(all && found.is_some_and(|collection| collection.collation == Collation::Simple))
    })
}
