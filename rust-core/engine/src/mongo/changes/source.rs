//! The collection that a change stream watches: whether it can be followed, and the cluster's time.

use std::time::Duration;

use mongodb::options::ReadPreference;
use serde::{Deserialize, Serialize};

use crate::base::error::refuse;
use crate::mongo::client::catalog;
use crate::mongo::client::connection::{Clock, Connection, runtime};
use crate::mongo::client::retry::Retry;
use crate::mongo::client::uri::Uri;
use crate::mongo::plan::greet_primary;
use crate::{Error, Result};

#[derive(Clone)]
pub struct Watched {
    pub uri: Uri,
    pub retry_time: Duration,
    /// What the user must do once the stream cannot go on.
    pub remedy: &'static str,
    /// A server has answered, so an outage is waited out.
    pub has_answered: bool,
}

/// What tells a collection from any other. One that is renamed keeps its UUID, and not its change stream.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Identity {
    name: String,
    uuid: String,
}

/// The collection as it is now.
pub struct Observation {
    /// No write that has been acknowledged is later.
    pub clock: Clock,
    pub identity: Identity,
    pub is_sharded: bool,
    pub is_capped: bool,
    pub row_bytes: u64,
}

impl Watched {
    /// An error after which the stream can never be resumed.
    pub fn broken(&self, cause: impl std::fmt::Display) -> Error {
        Error::Data(format!("{cause}; {}", self.remedy))
    }

    /// Fails unless the collection is the `known` one, if that is given.
    pub fn observe(&mut self, known: Option<&Identity>) -> Result<Observation> {
        if let Some(Identity { name, .. }) = known.filter(|it| it.name != self.uri.to_string()) {
            let Self { uri, remedy, .. } = self;
            return Err(Error::Data(format!(
                "{name} was followed so far; to follow {uri} in its place, {remedy}"
            )));
        }
        let this = self.clone();
        let look = async |connection: &mut Connection| this.look(connection, known).await;
        let retry = Retry::new(self.retry_time);
        runtime()?.block_on(retry.at_submission(&self.uri, &mut self.has_answered, look))
    }

    async fn look(
        &self,
        connection: &mut Connection,
        known: Option<&Identity>,
    ) -> Result<Observation> {
        let uri = &self.uri;
        connection.criteria = ReadPreference::PrimaryPreferred { options: None }.into();
        let hello = greet_primary(connection).await?;
        if connection.clock().is_none() {
            return refuse(format!(
                "{} is a standalone server, which records no changes; make it a replica set, for which one \
                 member is enough",
                uri.hosts
            ));
        }
        // A secondary's time may lie before a commit that has been made already.
        if !hello.get_bool("ismaster").unwrap_or(false)
            && uri.connection.direct_connection != Some(true)
        {
            return Err(Error::Lost(format!("{} has no primary", uri.hosts)));
        }
        let collection = match (catalog::look_up(connection).await?, known) {
            (Some(collection), _) => collection,
            (None, Some(_)) => return Err(self.broken(format!("{uri} was dropped or renamed"))),
            (None, None) => {
                return Err(Error::Data(format!(
                    "the collection {uri} does not exist at {}",
                    uri.hosts
                )));
            }
        };
        if collection.kind != "collection" {
            return refuse(format!("{uri} is a {}, which has no change stream", collection.kind));
        }
        let Some(uuid) = collection.uuid.map(|uuid| hex::encode(uuid.bytes)) else {
            return refuse(format!(
                "following {uri} needs the role read, which may list its collections"
            ));
        };
        if known.is_some_and(|known| known.uuid != uuid) {
            return Err(self.broken(format!(
                "{uri} is not the collection that was followed so far, which was dropped, renamed or resharded"
            )));
        }
        // This reaches every shard, so the time after it is later than any write that has ended.
        let statistics = catalog::statistics(connection, &uri.collection).await?;
        Ok(Observation {
            clock: connection.clock().ok_or_else(|| Error::Io("the server has no time".into()))?,
            identity: Identity { name: uri.to_string(), uuid },
            is_sharded: catalog::is_mongos(&hello),
            is_capped: collection.capped,
            row_bytes: statistics.row_bytes(),
        })
    }
}
