//! `--overwrite` for a collection. The tasks fill another that has the target's options and indexes, and
//! only a job that has succeeded touches the target.

use bson::{Document, RawDocumentBuf, doc, rawdoc};
use xxhash_rust::xxh3::xxh3_64;

use super::batch::{Batch, IdSource};
use super::ids::Ids;
use super::indexes::{Indexes, LONGEST_COMMAND};
use super::send::{Sender, Work};
use super::target::{Mode, Target};
use crate::mongo::client::catalog;
use crate::mongo::client::connection::{Connection, documents, with_deadline};
use crate::{Error, Result};

/// How many documents go from the staging collection into a sharded target at once. A reply has 16 MiB at most.
const COPIED_AT_ONCE: u32 = 10_000;

pub struct Staging {
    pub own: Target,
    target: Target,
}

async fn is_sharded(connection: &mut Connection) -> Result<bool> {
    let is_router = catalog::is_mongos(&connection.command(rawdoc! { "isMaster": 1 }).await?);
    if !is_router || catalog::look_up(connection).await?.is_none() {
        return Ok(false);
    }
    let statistics =
        connection.command(rawdoc! { "collStats": &connection.uri.collection[..] }).await?;
    Ok(statistics.get_bool("sharded").unwrap_or(true))
}

async fn options_of(connection: &mut Connection) -> Result<Document> {
    let listed = connection
        .all(rawdoc! { "listCollections": 1, "filter": { "name": &connection.uri.collection[..] } })
        .await?;
    let options = listed.first().map(|found| found.get_document("options")).transpose()?;
    Ok(options.map(Document::try_from).transpose()?.unwrap_or_default())
}

impl Staging {
    pub fn new(target: Target, run: &str) -> Self {
        let mut own = target.clone();
        own.uri.collection += &format!("{}{:016x}", super::STAGING_MARK, xxh3_64(run.as_bytes()));
        Self { own, target }
    }

    /// It gets these indexes besides the target's.
    pub fn create(&self, more: &Indexes) -> Result<()> {
        let (options, indexes) =
            self.target.run(async |it| Ok((options_of(it).await?, Indexes::list(it).await?)))?;
        let mut command = doc! { "create": &self.own.uri.collection };
        command.extend(options);
        let mut command = RawDocumentBuf::try_from(&command)?;
        command.append(bson::cstr!("writeConcern"), &self.own.concern);
        self.own.run(async |connection| {
            // A master that is started again sets the job up again.
            if catalog::look_up(connection).await?.is_none() {
                self.own.confirmed(connection, command.clone()).await?;
            }
            indexes.clone().with(more.clone()).unique().create(&self.own, connection).await
        })
    }

    /// Fails if the collection is gone, since a command might then make an empty one.
    async fn check_present(&self, connection: &mut Connection) -> Result<()> {
        let gone =
            || Error::Data(format!("{} was dropped while the job wrote to it", self.own.uri));
        catalog::look_up(connection).await?.map(drop).ok_or_else(gone)
    }

    pub fn publish(&self, more: &Indexes, keeps_collection: bool) -> Result<()> {
        let (in_place, indexes) = self.target.run(async |it| {
            let is_kept = keeps_collection && catalog::look_up(it).await?.is_some();
            Ok((is_kept || is_sharded(it).await?, Indexes::list(it).await?))
        })?;
        if in_place {
            // Under another name, it is not discarded with a job that fails from here on.
            let mut complete = Self { own: self.own.clone(), target: self.target.clone() };
            complete.own.uri.collection += "-complete";
            self.rename_to(&complete.own)?;
            complete.own.run(async |connection| complete.copy(connection).await).map_err(
                |why| {
                    why.at(format_args!(
                        "{} is incomplete, and {} has all the new documents",
                        self.target.uri, complete.own.uri
                    ))
                },
            )?;
            complete.discard()?;
            return self
                .target
                .run(async |connection| more.clone().create(&self.target, connection).await);
        }
        self.own.run(async |connection| {
            self.check_present(connection).await?;
            indexes.clone().with(more.clone()).create(&self.own, connection).await
        })?;
        self.rename_to(&self.target)
    }

    fn rename_to(&self, other: &Target) -> Result<()> {
        let mut is_sent = false;
        self.own.run(async |connection| {
            // The reply to an earlier attempt may have been lost.
            if std::mem::replace(&mut is_sent, true) && catalog::look_up(connection).await?.is_none() {
                return Ok(());
            }
            let (from, to) = (self.own.uri.to_string(), other.uri.to_string());
            let rename = rawdoc! { "renameCollection": from, "to": to, "dropTarget": true, "writeConcern": self.own.concern.clone() };
            connection.uri.database = "admin".into();
            self.own.confirmed(connection, with_deadline(rename, LONGEST_COMMAND)).await
        })
    }

    /// A rename would lose a sharded target's shard key and zones, so its documents are replaced in place.
    async fn copy(&self, connection: &mut Connection) -> Result<()> {
        self.check_present(connection).await?;
        let (name, concern) = (&self.target.uri.collection[..], self.target.concern.clone());
        let delete = rawdoc! { "delete": name, "deletes": [{ "q": {}, "limit": 0 }], "writeConcern": concern };
        self.target.confirmed(connection, with_deadline(delete, LONGEST_COMMAND)).await?;
        let inserting =
            Target { mode: Mode::Insert, key: vec!["_id".into()], ..self.target.clone() };
        let mut sender = Sender::new(inserting, Ids::new(&Default::default()));
        let find = rawdoc! { "find": &self.own.uri.collection[..] };
        let mut cursor = connection.cursor(find, Some(COPIED_AT_ONCE)).await?;
        while let Some(reply) = connection.next(&mut cursor).await? {
            let mut documents = documents(&reply)?.peekable();
            while documents.peek().is_some() {
                let mut batch = Batch::default();
                let fits = |batch: &Batch, next: &Result<&bson::RawDocument>| {
                    batch.len() == 0
                        || next.as_ref().is_ok_and(|it| {
                            batch.size() + it.as_bytes().len() <= super::BATCH_BYTES
                        })
                };
                while let Some(document) = documents.next_if(|next| fits(&batch, next)) {
                    batch.push(document?, &IdSource::None, &"");
                }
                if let Some((_, why)) = sender.run(&Work::Write(batch)).await?.refused.first() {
                    return Err(Error::Data(why.clone()));
                }
            }
        }
        sender.close().await;
        Ok(())
    }

    pub fn discard(&self) -> Result<()> {
        self.own.run(async |connection| match catalog::look_up(connection).await? {
            Some(_) => {
                connection.command(rawdoc! { "drop": &self.own.uri.collection[..] }).await.map(drop)
            }
            None => Ok(()),
        })
    }
}
