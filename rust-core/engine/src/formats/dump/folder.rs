//! Selects the files of a mongodump folder that hold the user's documents.

use std::collections::BTreeSet;

use crate::base::error::refuse;
use crate::io::compression::stem;
use crate::io::{FileBlock, content_name};
use crate::{Error, Result};

/// Returns the collection's name if the path is that of a `.bson` file.
fn collection(path: &str) -> Option<String> {
    let (name, ending) = stem(path).rsplit_once('.')?;
    ending.eq_ignore_ascii_case("bson").then(|| name.into())
}

pub fn is_metadata(path: &str) -> bool {
    let name = content_name(path);
    name.ends_with(".metadata.json") || name == "prelude.json"
}

/// The file beside a dump's documents that describes their collection.
pub fn metadata_of(path: &str) -> Option<String> {
    let (plain, gzip) = path.strip_suffix(".gz").map_or((path, ""), |plain| (plain, ".gz"));
    Some(format!("{}.metadata.json{gzip}", plain.strip_suffix(".bson")?))
}

/// Pairs `_x.bson` with `_x.metadata.json`, in either direction. Hadoop hides names that start with
/// `_`, but a collection may have one, so such a file is read if its companion exists.
pub fn companion(name: &str) -> Option<String> {
    let (plain, gzip) = name.strip_suffix(".gz").map_or((name, ""), |plain| (plain, ".gz"));
    let other =
        |[own, other]: [&str; 2]| Some(format!("{}{other}{gzip}", plain.strip_suffix(own)?));
    let found = other([".bson", ".metadata.json"]).or_else(|| other([".metadata.json", ".bson"]));
    found.filter(|_| name.starts_with('_'))
}

/// Removes mongodump's metadata files, system collections and oplog from the input. With
/// `one_collection`, a dump of several user collections is an error.
pub fn keep_documents(pieces: &mut Vec<FileBlock>, one_collection: bool) -> Result<()> {
    let paths = || pieces.iter().map(|piece| &piece.chunk.path[..]);
    let names: BTreeSet<_> = paths().filter_map(collection).collect();
    if paths().all(is_metadata) && paths().collect::<BTreeSet<_>>().len() > 1 {
        return Err(Error::Data(
            "the dump has no .bson file; for a view, mongodump needs --viewsAsCollections".into(),
        ));
    }
    if names.is_empty() || !paths().any(is_metadata) {
        return Ok(());
    }
    if let Some(name) = names.iter().find_map(|name| name.strip_prefix("system.buckets.")) {
        return Err(Error::Data(format!(
            "the dump has the time series {name} in the server's own form; load it with mongorestore, and read the collection"
        )));
    }
    let is_system = |name: &str| {
        let described = || paths().any(|other| stem(other) == "oplog.metadata.json");
        name.starts_with("system.") || (name == "oplog" && !described())
    };
    let servers: BTreeSet<_> = names.iter().filter(|name| is_system(name)).cloned().collect();
    let is_own = |path: &&str| collection(path).is_some_and(|name| !servers.contains(&name));
    let own: BTreeSet<_> = paths().filter(is_own).collect();
    if one_collection && own.len() > 1 {
        let in_database = |path: &str| {
            path.rmatch_indices('/').nth(1).map_or(path, |(at, _)| &path[at + 1..]).to_owned()
        };
        let own: Vec<_> = own.into_iter().map(in_database).collect();
        return refuse(format!(
            "the dump has several collections ({}); name the .bson files that belong in this one",
            own.join(", ")
        ));
    }
    for name in &servers {
        log::warn!("{name}.bson is the server's own, and is passed over; name it alone to read it");
    }
    pieces.retain(|FileBlock { chunk, .. }| {
        !is_metadata(&chunk.path)
            && collection(&chunk.path).is_none_or(|name| !servers.contains(&name))
    });
    Ok(())
}
