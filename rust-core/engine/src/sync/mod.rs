//! Keeps an Iceberg table in step with a collection.
//!
//! The change stream says only which documents have changed. They are then read as they were at one cluster
//! time, and their earlier rows are deleted by position. Reading a document twice does no harm, so the first
//! load needs no snapshot: the changes since its start are applied before it is committed.

mod catch_up;
mod changed_ids;
mod columns;
mod files;
mod spool;
mod state;
mod table;

use serde_json::json;

use self::catch_up::CatchUp;
use self::columns::Columns;
use self::files::TableFiles;
use self::state::{Definition, Position};
pub use self::table::Table;
use crate::base::error::refuse;
use crate::exec::{Resources, TaskContext};
use crate::mongo::changes::{ChangeStream, Watched};
use crate::plan::{Settings, Splits, Stage};
use crate::{Error, Result};

const REMEDY: &str = "pass --reload to load the table anew";

/// The collection, and what the command says about the table.
pub struct Sync {
    settings: Settings,
    watched: Watched,
    table: Table,
}

/// A load whose job has succeeded.
pub struct Load {
    /// What [`Sync::begin_load`] has returned.
    pub start: String,
    /// As its sample has completed it.
    pub stage: Stage,
}

/// The commit and the report's summary are JSON, and the message is for the terminal. The commit is empty if
/// the table must be loaded anew.
#[derive(Default)]
pub struct Outcome {
    pub commit: String,
    pub summary: String,
    pub message: String,
}

impl Sync {
    pub fn new(settings: Settings, table: Table) -> Result<Self> {
        let (options, uris) = (settings.read_options(), settings.endpoints.input()?);
        let [uri] = &uris[..] else { return refuse("sync follows one collection") };
        if table.ids.schema.is_some() && table.definition.is_none() {
            return refuse(
                "the table exists, and sync has not made it; choose another, or drop it",
            );
        } else if table.format_version > 2 {
            return refuse(
                "sync writes version 2 of Iceberg's format, and the table has been upgraded; choose another",
            );
        }
        let watched = Watched {
            uri: uri.clone(),
            retry_time: options.retry_time,
            remedy: REMEDY,
            has_answered: false,
        };
        Ok(Self { settings, watched, table })
    }

    /// The stage that loads the whole collection.
    pub fn load_stage(&self) -> Result<Stage> {
        columns::load_stage(&self.settings, &self.table.ids)
    }

    /// The place in the change stream from which a load that starts now must catch up.
    pub fn begin_load(&mut self) -> Result<String> {
        let now = self.watched.observe(None)?;
        if now.is_capped {
            return refuse(format!(
                "{} is capped, so it cannot be read as it was at one time",
                self.watched.uri
            ));
        }
        let token = ChangeStream::new(&self.watched, now.is_sharded, None, Default::default(), &[])
            .token()?;
        Position::start(now.identity, token).to_json()
    }

    /// Writes the files that bring the table up to now. The chunks of
    /// `files` are those that a `load` has written into `folder`, where the context creates files too.
    pub fn run(
        mut self,
        load: Option<Load>,
        files: Splits,
        folder: &str,
        context: TaskContext,
        resources: Resources,
    ) -> Result<Outcome> {
        let is_load = load.is_some();
        let (position, definition) = match load {
            Some(Load { start, stage }) => {
                let position = Position::from_json(&start)?;
                let definition = Definition::of_load(&position, &self.settings, &stage);
                // An outage is waited out, since hours of work are at stake.
                self.watched.has_answered = true;
                self.table.files.clear();
                (position, definition)
            }
            None => self.table.state(&self.settings).map_err(|why| self.watched.broken(why))?,
        };
        let mut columns = Columns::new(&self.settings, definition, &self.table.ids)?;
        if !is_load {
            self.table.check(&columns).map_err(|why| self.watched.broken(why))?;
        }
        let load_schema = is_load.then(|| columns.iceberg_schema()).transpose()?;
        columns.allow_overflow(&self.settings)?;
        let mut table_files =
            TableFiles::new(self.table.files, files.files, folder, &context, &columns)?;
        files.chunks.iter().try_for_each(|file| table_files.add(&file.path))?;
        let mut catch_up = CatchUp::new(
            self.watched,
            position,
            &mut columns,
            &mut table_files,
            context,
            resources,
        )?;
        match catch_up.run() {
            Err(Error::Missed(why)) => {
                return Ok(Outcome {
                    message: format!("{why}; loading the table anew"),
                    ..Outcome::default()
                });
            }
            other => other?,
        }
        let (mut position, changes, overflowed) =
            (catch_up.position, catch_up.events, catch_up.overflowed);
        let written = table_files.finish(&columns)?;
        let has_snapshot = is_load || !written.is_empty();
        if has_snapshot {
            position.commit = bson::oid::ObjectId::new().to_hex();
        }
        let summary = json!({
            "changes": changes,
            "written": written.rows_written,
            "deleted": written.rows_deleted,
            "overflowed": overflowed,
            "rewritten_files": written.rewritten,
            "moment": position.moment(),
            "schema": columns.definition.columns,
        });
        let misfits = if overflowed > 0 {
            format!(" ({overflowed} with values in _overflow)")
        } else {
            String::new()
        };
        let message = format!(
            "{changes} changes; {} rows written{misfits}, {} deleted; {} files rewritten; the table shows {}",
            written.rows_written,
            written.rows_deleted,
            written.rewritten,
            position.moment()
        );
        let commit = json!({
            "loadSchema": load_schema,
            "hasSnapshot": has_snapshot,
            "schema": columns.iceberg_schema()?,
            "partition": columns.partition()?,
            "definition": columns.definition.to_json()?,
            "position": position.to_json()?,
            "files": written,
        });
        Ok(Outcome { commit: commit.to_string(), summary: summary.to_string(), message })
    }
}
