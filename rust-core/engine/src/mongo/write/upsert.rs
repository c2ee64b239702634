//! Upserts: replaces or updates documents by their key, and inserts those whose key is new.

use std::collections::{BTreeSet, HashSet};

use bson::raw::CStr;
use bson::{Document, RawArrayBuf, RawBsonRef, RawDocument, RawDocumentBuf, cstr, rawbson, rawdoc};

use super::batch::Batch;
use super::key_index;
use super::send::{
    DUPLICATE_KEY, MOVES_SHARD_KEY, Outcome, Sender, WriteCommand, WriteError, count,
};
use super::target::{Mode, Target};
use crate::document::elements::Elements;
use crate::document::order::{self, Collation};
use crate::document::{self, descend, tag};
use crate::io::source::shown_id;
use crate::mongo::client::catalog;
use crate::mongo::extent::{Origin, Snapshot, pipeline};
use crate::{Error, Result};

/// Cached facts about the target collection that affect how keys are matched.
pub struct Keys {
    /// The collation for matching keys, or `None` for the collection's default.
    collation: Option<RawDocumentBuf>,
    sharded: bool,
}

fn repeats_a_name(document: &RawDocument) -> bool {
    let mut names = HashSet::new();
    Elements::of(document).flatten().any(|element| !names.insert(element.name))
}

/// Appends the fields under their paths, with the fields of each `nested` document in the place of it.
fn append_paths(
    document: &RawDocument,
    above: &str,
    nested: &BTreeSet<String>,
    out: &mut Vec<u8>,
) -> Result<()> {
    for element in Elements::of(document) {
        let element = element?;
        let path = || format!("{above}{}", String::from_utf8_lossy(element.name));
        // MongoDB sets an `_id` only as a whole.
        if element.kind == tag::DOCUMENT
            && !nested.is_empty()
            && nested.contains(&path())
            && path() != "_id"
        {
            let inner = RawDocument::from_bytes(element.body)?;
            if !inner.is_empty() && Elements::of(inner).flatten().all(|it| is_path_step(it.name)) {
                append_paths(inner, &(path() + "."), nested, out)?;
                continue;
            }
        }
        out.push(element.kind);
        out.extend_from_slice(above.as_bytes());
        out.extend_from_slice(&element.bytes()[1..]);
    }
    Ok(())
}

/// The expression that merges the document into the stored one at this path, for names that `$set`
/// would take for paths or operators.
fn merged(
    document: &RawDocument,
    above: &str,
    nested: &BTreeSet<String>,
) -> Result<RawDocumentBuf> {
    let stored = format!("$$ROOT.{above}");
    let mut parts = RawArrayBuf::from_iter([stored.trim_end_matches('.')]);
    parts.push(rawdoc! { "$literal": RawBsonRef::Document(document) });
    for element in Elements::of(document).filter(|_| !nested.is_empty()) {
        let element = element?;
        let name = String::from_utf8_lossy(element.name);
        let path = format!("{above}{name}");
        if element.kind == tag::DOCUMENT
            && is_path_step(element.name)
            && nested.contains(&path)
            && path != "_id"
        {
            let inner = merged(RawDocument::from_bytes(element.body)?, &(path + "."), nested)?;
            let mut part = RawDocumentBuf::new();
            part.append(<&CStr>::try_from(&name[..])?, inner);
            parts.push(part);
        }
    }
    Ok(rawdoc! { "$mergeObjects": parts })
}

fn is_path_step(name: &[u8]) -> bool {
    !(name.is_empty() || name.starts_with(b"$") || name.contains(&b'.'))
}

/// Builds the upsert statement for a document, so that none of its data is parsed as an operator.
fn statement(target: &Target, document: &RawDocument) -> Result<RawDocumentBuf> {
    let mut filter = RawDocumentBuf::new();
    for path in &target.key {
        let value = descend(RawBsonRef::Document(document), path)?;
        let value = value
            .ok_or_else(|| Error::Data(format!("it has no field {path}, which is in the key")))?;
        if matches!(value, RawBsonRef::Array(_)) {
            return Err(Error::Data(format!(
                "its key {path} is an array, which would match other documents too"
            )));
        }
        let name = <&CStr>::try_from(&path[..])?;
        match value {
            // `$eq` alone would match an array that contains the value, and null a missing field.
            _ if path != "_id" => filter.append(
                name,
                rawdoc! { "$eq": value, "$exists": true, "$not": { "$type": "array" } },
            ),
            RawBsonRef::Document(_) | RawBsonRef::RegularExpression(_) => {
                filter.append(name, rawdoc! { "$eq": value })
            }
            // A bare value lets the server use its fast path for `_id` lookups.
            _ => filter.append(name, value),
        }
    }
    let is_plain = |name: &[u8]| {
        if target.mode == Mode::Replace { !name.starts_with(b"$") } else { is_path_step(name) }
    };
    let mut statement = rawdoc! { "q": filter, "upsert": true };
    let (name, literal) = (cstr!("u"), || rawdoc! { "$literal": RawBsonRef::Document(document) });
    match (target.mode, Elements::of(document).flatten().all(|element| is_plain(element.name))) {
        (Mode::Update, true) => {
            let mut fields = vec![0; 4];
            append_paths(document, "", &target.nested, &mut fields)?;
            document::close(0, &mut fields);
            statement.append(name, rawdoc! { "$set": RawDocumentBuf::from_bytes(fields)? })
        }
        (Mode::Update, false) if repeats_a_name(document) => {
            return Err(Error::Data(
                "it has two fields of one name, and an update would drop one".into(),
            ));
        }
        (Mode::Update, false) => statement
            .append(name, rawbson!([{ "$replaceWith": merged(document, "", &target.nested)? }])),
        (_, true) => statement.append(name, document),
        (_, false) => statement.append(name, rawbson!([{ "$replaceWith": literal() }])),
    }
    Ok(statement)
}

/// A document's index in its batch, and its update statement.
type Upsert = (usize, RawDocumentBuf);

/// Returns the upserts that failed with one of `codes`, and removes their refusals. Later upserts
/// that may have the same key are resent too, so that the last write still wins.
fn to_repeat<'a>(
    upserts: &'a [Upsert],
    refusals: &mut Vec<WriteError>,
    codes: &[i32],
    collation: Collation,
) -> Result<Vec<&'a Upsert>> {
    let failed = refusals.iter().filter(|refusal| codes.contains(&refusal.code));
    let failed: HashSet<_> = failed.map(|refusal| refusal.index).collect();
    let (mut keys, mut again) = (HashSet::new(), Vec::new());
    for upsert @ (item, statement) in upserts.iter().skip_while(|(item, _)| !failed.contains(item))
    {
        let mut filter = Vec::new();
        order::write(statement.get_document("q")?.into(), collation, &mut filter);
        if failed.contains(item) || keys.contains(&filter) {
            keys.insert(filter);
            again.push(upsert);
        }
    }
    refusals
        .retain(|refusal| again.binary_search_by_key(&refusal.index, |(item, _)| *item).is_err());
    Ok(again)
}

fn unchanged(reply: &Document) -> u64 {
    let added = reply.get_array("upserted").map_or(0, |all| all.len() as u64);
    count(reply, "n").saturating_sub(count(reply, "nModified") + added)
}

impl Sender {
    async fn keys(&mut self) -> Result<&Keys> {
        let keys = match self.keys.take() {
            Some(keys) => keys,
            None => {
                let target = self.target.clone();
                let connection = self.connection().await?;
                let collation = key_index::ensure(&target, connection).await?;
                let hello = connection.command(rawdoc! { "isMaster": 1 }).await?;
                Keys { collation, sharded: catalog::is_mongos(&hello) }
            }
        };
        Ok(self.keys.insert(keys))
    }

    async fn send(
        &mut self,
        verb: WriteCommand,
        upserts: &[&Upsert],
    ) -> Result<(Document, Vec<WriteError>)> {
        let items: Vec<_> = upserts.iter().map(|(item, _)| *item).collect();
        self.write(verb, upserts.iter().map(|(_, statement)| statement.as_ref()).collect(), &items)
            .await
    }

    /// Fails if an `_id` is on two shards, as when two tasks insert it with different shard keys.
    /// Each task checks after its own write, so at least one of them sees both documents.
    async fn check_duplicates(&mut self, batch: &Batch, items: &[usize]) -> Result<()> {
        let key: RawArrayBuf = self.target.key.iter().map(|path| format!("${path}")).collect();
        let stages = rawbson!([
            { "$match": { "_id": { "$in": batch.ids(items)? } } },
            { "$group": { "_id": key, "id": { "$first": "$_id" }, "n": { "$sum": 1 } } },
            { "$match": { "n": { "$gt": 1 } } },
            { "$limit": 1 },
            { "$project": { "_id": "$id" } },
        ]);
        let connection = self.connection().await?;
        let origin = Origin { clock: connection.clock(), ..Origin::default() };
        let mut twin = None;
        // A migrating document can appear twice, so confirm a duplicate under a snapshot.
        for snapshot in [Snapshot::None, Snapshot::PerCursor] {
            let mut command = pipeline(&connection.uri, stages.clone());
            command
                .append(cstr!("readConcern"), origin.with_snapshot(snapshot).concern_at("local"));
            twin = connection.all(command).await?.pop();
            if twin.is_none() {
                break;
            }
        }
        twin.map_or(Ok(()), |twin| {
            Err(Error::Data(format!(
                "{} has _id {} on two shards; delete one of the documents, or add the shard key to {}",
                self.target.uri,
                shown_id(&twin),
                self.target.caller.key_option()
            )))
        })
    }

    /// Inserts the documents, which takes the server less time than an upsert. Those that it refuses stay.
    async fn insert_new(&mut self, batch: &Batch, upserts: &mut Vec<Upsert>) -> Result<()> {
        let items: Vec<_> = upserts.iter().map(|(item, _)| *item).collect();
        let documents = items.iter().map(|&item| batch.document(item)).collect::<Result<_>>()?;
        let (_, refusals) = self.write(WriteCommand::Insert, documents, &items).await?;
        let refused: HashSet<_> = refusals.iter().map(|refusal| refusal.index).collect();
        upserts.retain(|(item, _)| refused.contains(item));
        self.finds_only_new = refused.is_empty();
        Ok(())
    }

    pub(super) async fn upsert(
        &mut self,
        batch: &Batch,
        items: Vec<usize>,
        outcome: &mut Outcome,
    ) -> Result<()> {
        let mut upserts = Vec::new();
        for &item in &items {
            match statement(&self.target, batch.document(item)?) {
                Ok(statement) => upserts.push((item, statement)),
                Err(reason) => outcome.refused.push((item, reason.to_string())),
            }
        }
        if upserts.is_empty() {
            return Ok(());
        }
        let &Keys { ref collation, sharded } = self.keys().await?;
        if let Some(collation) = collation {
            upserts.iter_mut().for_each(|(_, upsert)| upsert.append(cstr!("collation"), collation));
        }
        let by_bytes = collation
            .as_ref()
            .is_some_and(|own| own.get_str("locale").is_ok_and(|locale| locale == "simple"));
        let collation = if by_bytes { Collation::Simple } else { Collation::Unknown };

        if self.finds_only_new
            && !sharded
            && self.target.mode == Mode::Replace
            && self.target.is_by_id()
        {
            self.insert_new(batch, &mut upserts).await?;
            if upserts.is_empty() {
                return Ok(());
            }
        }
        let (reply, mut refusals) =
            self.send(WriteCommand::Update, &Vec::from_iter(&upserts)).await?;
        outcome.unchanged += unchanged(&reply);
        // If two tasks insert one key at once, one gets a duplicate key error. Its retry updates.
        let raced = to_repeat(&upserts, &mut refusals, &[DUPLICATE_KEY], collation)?;
        if !raced.is_empty() {
            refusals.extend(self.send(WriteCommand::Update, &raced).await?.1);
        }
        for moving in to_repeat(&upserts, &mut refusals, &MOVES_SHARD_KEY, collation)? {
            refusals.extend(self.send(WriteCommand::RetryableUpdate, &[moving]).await?.1);
        }
        outcome.refused.extend(refusals.into_iter().map(|refusal| (refusal.index, refusal.reason)));
        if sharded && self.target.key_has_id() {
            self.check_duplicates(batch, &items).await?;
        }
        Ok(())
    }
}
