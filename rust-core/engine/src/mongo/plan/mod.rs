//! Chooses how to cut each of a job's collections into splits.

pub(crate) mod explain;
pub(crate) mod id_lists;
pub(crate) mod id_ranges;
pub(crate) mod record_id;
mod strategy;

use std::collections::HashMap;
use std::time::{Duration, Instant};

use bson::{Document, RawDocumentBuf, cstr, rawdoc};
use explain::Explained;
use mongodb::options::{ReadConcernLevel, ReadPreference};

use super::client::catalog::{self, Collection, Statistics};
use super::client::connection::{Clock, Connection, runtime, with_deadline};
use super::client::retry::Retry;
use super::extent::{self, Extent, Origin, Snapshot};
use super::options::{Fallback, ReadOptions};
use super::query::{Id, Query};
use super::split::Split;
use super::{fence, unsplit};
use crate::base::error::refuse;
use crate::{Error, Result};

const PRIMARY_WAIT: Duration = Duration::from_secs(2);

/// How long to wait for a majority of the members: if a scan can do without them, and if nothing can.
const SHORT_MAJORITY_WAIT: Duration = Duration::from_secs(5);
const LONG_MAJORITY_WAIT: Duration = Duration::from_secs(60);

/// What the ways of cutting a collection work with.
pub(crate) struct Planner<'a> {
    pub connection: &'a mut Connection,
    pub options: &'a ReadOptions,
    pub query: Query,
    pub origin: Origin,
    pub statistics: Statistics,
}

/// What the collections behind the same hosts share.
#[derive(Default)]
struct Deployment {
    /// A snapshot reads them all at one time.
    clock: Option<Clock>,
    answered: bool,
}

/// Splits that hold each document once. Each collection has at least one.
pub fn plan(options: &ReadOptions) -> Result<Vec<Split>> {
    let mut all: Vec<Split> = Vec::new();
    let mut deployments = HashMap::new();
    for (index, uri) in (0..).zip(&options.uris) {
        let Deployment { clock, answered } = deployments.entry(&uri.hosts).or_default();
        // The first plan has proved the address, so a restart or an election is waited out.
        *answered |= options.fallback == Fallback::Taken;
        let plan =
            async |connection: &mut _| plan_collection(connection, options, index, clock).await;
        all.extend(
            runtime()?
                .block_on(Retry::new(options.retry_time).at_submission(uri, answered, plan))?,
        );
    }
    let (counted, mut rows) = (all.iter().all(|split| split.first_row.is_some()), 0);
    for (index, split) in (0..).zip(&mut all) {
        split.index = index;
        split.first_row = counted.then_some(rows);
        rows += split.rows;
    }
    Ok(all)
}

/// The primary's account of itself, or another member's if it does not answer soon. A new client
/// takes the first member that replies, even where it prefers the primary.
pub(super) async fn greet_primary(connection: &mut Connection) -> Result<Document> {
    let deadline = Instant::now() + PRIMARY_WAIT;
    loop {
        let hello = connection.command(rawdoc! { "isMaster": 1 }).await?;
        let elsewhere = hello.get_bool("ismaster").is_ok_and(|primary| !primary)
            && hello.contains_key("primary")
            && connection.uri.connection.direct_connection != Some(true);
        if !elsewhere || Instant::now() >= deadline {
            return Ok(hello);
        }
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
}

async fn plan_collection(
    connection: &mut Connection,
    options: &ReadOptions,
    index: u32,
    clock: &mut Option<Clock>,
) -> Result<Vec<Split>> {
    let uri = connection.uri.clone();
    // The primary has the latest time, and knows of a collection that a secondary has yet to get.
    let asked = std::mem::replace(
        &mut connection.criteria,
        ReadPreference::PrimaryPreferred { options: None }.into(),
    );
    let hello = greet_primary(connection).await?;
    let missing = || Error::Data(format!("the collection {uri} does not exist at {}", uri.hosts));
    let collection = catalog::look_up(connection).await?.ok_or_else(missing)?;
    // This reaches every shard, so the time after it is later than any write that has ended.
    let statistics = catalog::statistics(connection, &uri.collection).await;
    connection.criteria = asked;

    let level = uri.connection.read_concern.as_ref().map(|concern| &concern.level);
    let snapshot = options.snapshot || level == Some(&ReadConcernLevel::Snapshot);
    *clock = clock.take().filter(|_| snapshot).or(connection.clock());
    if snapshot && clock.is_none() {
        return refuse(format!(
            "--snapshot needs a replica set or a sharded cluster, and {} is standalone",
            uri.hosts
        ));
    }
    // With no primary to ask, the time may lag behind documents that a task will see.
    let latest = snapshot
        || hello.get_bool("ismaster").is_ok_and(|primary| primary)
        || uri.connection.direct_connection == Some(true);
    let sharded = catalog::is_mongos(&hello);
    let snapshot = match snapshot {
        true => Snapshot::Job,
        // A capped collection lies on one shard, and has no snapshots before 8.0.
        false if sharded && !collection.capped => Snapshot::PerCursor,
        false => Snapshot::None,
    };
    let origin = Origin {
        uri: index,
        uuid: collection.uuid.clone(),
        collation: collection.collation,
        sharded,
        clock: clock.clone(),
        snapshot,
        member: None,
        row_bytes: 0,
    };
    let mut planner = Planner {
        connection,
        options,
        query: options.query(),
        origin,
        statistics: Statistics::default(),
    };
    let splits = planner.splits(&collection, statistics, latest).await?;
    let Statistics { rows, bytes, .. } = planner.statistics;
    log::info!("{uri}: {rows} documents and {bytes} bytes, in {} splits", splits.len());
    Ok(splits)
}

impl Planner<'_> {
    pub fn split(&self, extent: Extent, rows: u64) -> Split {
        let (origin, collection) = (self.origin.clone(), self.connection.uri.to_string());
        Split {
            extent,
            rows,
            bytes: rows * origin.row_bytes,
            origin,
            collection,
            ..Split::default()
        }
    }

    /// The command for an extent, with a read concern that planning can afford.
    pub fn read(&self, extent: &Extent, query: &Query) -> Result<RawDocumentBuf> {
        self.origin.for_estimates().read(&self.connection.uri, extent, query)
    }

    /// The server's plan. This also lets it refuse a wrong query before any task starts.
    pub async fn explain(&mut self, extent: &Extent, query: &Query) -> Result<Explained> {
        let command = extent::command(&self.connection.uri, extent, query)?;
        let explain = rawdoc! { "explain": command, "verbosity": "queryPlanner" };
        self.connection.command(explain).await.map(Explained)
    }

    /// Whether the server can start a read of this kind in time. For a snapshot, or at the level
    /// `majority`, it waits until most members have the time of planning.
    async fn can_read(&mut self, snapshot: Snapshot, deadline: Duration) -> Result<bool> {
        let origin = self.origin.with_snapshot(snapshot);
        let mut probe = origin.read(&self.connection.uri, &Extent::Whole, &self.query.ids())?;
        probe.append(cstr!("batchSize"), 0);
        match self.connection.cursor(with_deadline(probe, deadline), None).await {
            Err(Error::Expired(_)) => Ok(false),
            opened => opened.map(|_| true),
        }
    }

    /// Whether a snapshot can be read without a long wait.
    pub async fn has_snapshots(&mut self) -> Result<bool> {
        match self.origin.clock {
            None => Ok(false),
            Some(_) => match self.can_read(Snapshot::Job, SHORT_MAJORITY_WAIT).await {
                Err(Error::Data(_) | Error::Io(_)) => Ok(false),
                answer => answer,
            },
        }
    }

    /// Fails if the tasks would wait for members that are down.
    pub async fn await_majority(&mut self, snapshot: Snapshot) -> Result<()> {
        let deadline = self.options.retry_time.clamp(SHORT_MAJORITY_WAIT, LONG_MAJORITY_WAIT);
        let concern = self.origin.with_snapshot(snapshot).read_concern(&self.connection.uri);
        if concern.get_str("level")? == "local" || self.can_read(snapshot, deadline).await? {
            return Ok(());
        }
        let uri = &self.connection.uri;
        Err(Error::Io(format!(
            "{uri} at {}: this read needs a majority of each replica set, and none has confirmed the \
             time of submission in {} s; start the members that are down",
            uri.hosts,
            deadline.as_secs()
        )))
    }

    fn one_split(&self, extent: Extent, why: &str) -> Vec<Split> {
        log::warn!("{} is read as one split: {why}", self.connection.uri);
        vec![self.split(extent, self.statistics.rows)]
    }

    /// Why the query cannot be read by ranges of `_id`, if it cannot.
    async fn why_unsplit(&mut self, collection: &Collection) -> Result<Option<String>> {
        if collection.kind != "collection" {
            return Ok(Some(format!("a {} has no _id index", collection.kind)));
        }
        if let Some(stage) = self.query.whole_stage() {
            return Ok(Some(format!("a {stage} stage must see every document")));
        }
        // Some releases of the server return wrong rows for such a range (SERVER-121822).
        if collection.clustered && !self.query.stages.is_empty() {
            return Ok(Some(
                "a pipeline cannot safely read a range of a clustered collection".into(),
            ));
        }
        match self.explain(&Extent::EVERY_ID, &self.query.ids()).await {
            Err(Error::Data(why)) => Ok(Some(format!("the _id index cannot serve it: {why}"))),
            explained => explained.map(|_| None),
        }
    }

    async fn splits(
        &mut self,
        collection: &Collection,
        statistics: Result<Statistics>,
        latest: bool,
    ) -> Result<Vec<Split>> {
        let query = self.query.clone();
        if self.options.split_rows.is_some() && !query.stages.is_empty() {
            return refuse("--split-rows cannot number the rows that a pipeline makes");
        }
        if self.options.split_rows.is_some() && query.is_random() {
            return refuse("--split-rows cannot number the rows of a random sample");
        }
        let plan = self.explain(&Extent::Whole, &query).await?;
        self.await_majority(self.origin.snapshot).await?;
        if collection.kind == "collection" {
            self.statistics = statistics.clone().unwrap_or_default();
            self.origin.row_bytes = self.statistics.row_bytes();
        }
        if let Some(why) = self.why_unsplit(collection).await? {
            let extent = unsplit::extent(self, collection, &plan).await?;
            return Ok(self.one_split(extent, &why));
        }
        if query.id == Id::Changed {
            fence::warn_of_primaries(&self.origin, self.connection);
        }
        match statistics {
            Err(Error::Data(why)) if self.options.split_rows.is_none() => {
                return Ok(self.one_split(Extent::EVERY_ID, &why));
            }
            Err(Error::Data(_)) | Ok(_) => {}
            Err(other) => return Err(other),
        }
        // A clustered collection finds a list of ids by scanning from the first to the last.
        if !query.filter.is_empty() && latest && !collection.clustered {
            let plan = self.explain(&Extent::Whole, &query.candidates()).await?;
            if let Some(splits) = id_lists::splits(self, &plan).await? {
                log::info!(
                    "{} is read by lists of ids: the query has an index, and matches few documents",
                    self.connection.uri
                );
                return Ok(splits);
            }
        }
        match self.options.split_rows {
            _ if self.options.one_split => {
                log::info!("{} is read as one split, as the settings ask", self.connection.uri);
                Ok(vec![self.split(Extent::EVERY_ID, self.statistics.rows)])
            }
            Some(rows) => {
                log::info!(
                    "{} is read by ranges of _id, which can number the rows",
                    self.connection.uri
                );
                id_ranges::by_rows(self, rows.get().into()).await
            }
            None => match record_id::splits(self, collection).await? {
                Some(splits) => Ok(splits),
                None => id_ranges::by_size(self).await,
            },
        }
    }
}
