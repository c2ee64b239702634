//! What a job reads from MongoDB and writes to it. The URIs are kept apart, since they hold passwords.

use std::collections::BTreeSet;
use std::num::NonZero;
use std::time::Duration;

use bson::{Document, doc};
use mongodb::options::ReadConcern;
use serde::{Deserialize, Serialize};

use super::client::uri::{Uri, Uris};
use super::plan::record_id::SplitBy;
use super::query::{Filter, Query, Stages};
use super::write::indexes::Indexes;
use super::write::target::{Caller, Mode, Target};
use crate::base::Parsed;
use crate::base::error::refuse;
use crate::io::Selection;
use crate::types::Schema;
use crate::{Error, Result};

/// A job's URIs and passwords. They are never part of a plan or a split.
#[derive(Default, Clone)]
pub struct Endpoints {
    pub(crate) input: Option<Uris>,
    /// It is parsed only when it is used, since a job may write through another connector.
    pub(crate) output: String,
    /// For the input's and the output's URIs, if those have a user and no password.
    pub passwords: [String; 2],
    /// Differs for each run of a job.
    pub(crate) run: String,
}

impl Endpoints {
    pub(crate) fn input(&self) -> Result<Vec<Uri>> {
        let uris = self.input.clone();
        let mut uris = uris.ok_or_else(|| Error::Usage("mongo.input.uri is not set".into()))?;
        uris.supply_password(&self.passwords[0]);
        Ok(uris.0)
    }

    /// Makes the output, if there is one, the input.
    pub(crate) fn read_output(&mut self) -> Result<()> {
        if !self.output.is_empty() {
            self.input = Some(Uris(vec![self.output()?]));
        }
        Ok(())
    }

    fn output(&self) -> Result<Uri> {
        if self.output.is_empty() {
            return refuse("mongo.output.uri is not set");
        }
        let mut uris: Uris =
            self.output.trim().parse().map_err(|error: Error| error.at("mongo.output.uri"))?;
        uris.supply_password(&self.passwords[1]);
        uris.only()
            .ok_or_else(|| Error::Usage("mongo.output.uri: a job writes to one collection".into()))
    }
}

/// The query and the options that a job's collections share.
#[derive(Clone, Serialize, Deserialize)]
pub struct ReadOptions {
    /// Empty until [`Self::connect`].
    #[serde(skip)]
    pub(crate) uris: Vec<Uri>,
    pub(crate) filter: Option<Parsed<Filter>>,
    pub(crate) stages: Option<Parsed<Stages>>,
    pub(crate) fields: Option<Parsed<Filter>>,
    /// What the reader does to the documents that the server sends.
    pub(crate) selection: Selection,
    /// Every split is read at the time of planning.
    pub(crate) snapshot: bool,
    /// It reads no write that an election could roll back, whatever the URI says.
    pub(crate) needs_majority: bool,
    /// How long to retry without making progress.
    pub(crate) retry_time: Duration,
    /// Each collection is one split.
    pub(crate) one_split: bool,
    pub(crate) split_bytes: u64,
    /// If it is given, splits are cut by counting rows.
    pub(crate) split_rows: Option<NonZero<u32>>,
    pub(crate) split_by: SplitBy,
    pub(crate) fallback: Fallback,
    #[serde(skip)]
    pub(crate) pushdown: Pushdown,
}

/// What a SQL engine needs of the user's query. It gets at least that.
#[derive(Default, Clone)]
pub(crate) struct Pushdown {
    /// It applies after the user's stages.
    pub filter: Document,
    /// The top-level fields, unless it needs all.
    pub fields: Option<Schema>,
    /// For a query that is read as one split.
    pub limit: Option<u64>,
}

/// Whether the job is planned again by `_id` if the server that it reads in storage order is lost.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Fallback {
    #[default]
    Unavailable,
    Available,
    /// This is that second plan.
    Taken,
}

impl ReadOptions {
    /// The same options, with the URIs of the collections.
    pub fn connect(&self, endpoints: &Endpoints) -> Result<Self> {
        let mut uris = endpoints.input()?;
        for uri in uris.iter_mut().filter(|_| self.needs_majority) {
            uri.connection.read_concern = Some(ReadConcern::majority());
        }
        Ok(Self { uris, ..self.clone() })
    }

    /// The same options for a command, which can run its job again.
    #[must_use]
    pub fn with_fallback(self) -> Self {
        Self { fallback: Fallback::Available, ..self }
    }

    pub(crate) fn query(&self) -> Query {
        let mut query =
            Query::new(self.filter.as_deref(), self.stages.as_deref(), self.fields.as_deref());
        let pushed = self.pushdown.filter.clone();
        match (pushed.is_empty(), query.stages.is_empty(), query.filter.is_empty()) {
            (true, ..) => {}
            (_, true, true) => query.filter = pushed,
            (_, true, false) => query.filter = doc! { "$and": [query.filter, pushed] },
            (_, false, _) => query.stages.push(doc! { "$match": pushed }),
        }
        query
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct WriteOptions {
    pub(crate) caller: Caller,
    pub(crate) mode: Mode,
    /// The paths of the key's fields, with commas between them.
    pub(crate) key: String,
    pub(crate) retry_time: Duration,
    pub(crate) batch_rows: usize,
    /// A document without `_id` fails the job, and gets no generated one.
    pub(crate) needs_ids: bool,
    /// The paths of the documents that dotted column names have made. An update sets their fields one
    /// by one, and so keeps the others.
    pub(crate) nested: BTreeSet<String>,
    /// The tasks write to a staging collection, which takes the target's place at the end.
    pub(crate) overwrites: bool,
    /// Its documents are then copied into the target, which a rename would drop.
    pub(crate) keeps_collection: bool,
    /// For an import: whether the target gets the source's indexes, and then those.
    pub(crate) copies_indexes: Option<bool>,
    pub(crate) indexes: Indexes,
}

impl WriteOptions {
    pub fn target(&self, endpoints: &Endpoints) -> Result<Target> {
        Target::new(endpoints.output()?, self)
    }

    /// Takes the paths of the columns.
    pub(crate) fn set_nested(&mut self, paths: &[Vec<&str>]) {
        let above =
            |path: &Vec<&str>| (1..path.len()).map(|end| path[..end].join(".")).collect::<Vec<_>>();
        self.nested = paths.iter().flat_map(above).collect();
    }
}
