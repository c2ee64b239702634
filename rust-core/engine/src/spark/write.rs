//! A write to a collection: its steps on the driver, and the task that takes Spark's rows.
//!
//! A row that has its key is written idempotently. Spark may give two attempts of a task other rows, or
//! another order, so each attempt generates ids of its own, and those of every losing attempt are deleted.

use std::sync::Arc;

use bson::RawDocument;

use super::options::Options;
use super::rows::Encoder;
use super::types::{SqlField, SqlType, TYPE_KEY, parse_schema};
use crate::Result;
use crate::base::Report;
use crate::base::error::refuse;
use crate::base::framing::unframe;
use crate::exec::Writer;
use crate::io::{Destination, Output, TaskId};
use crate::mongo::{Caller, CollectionWriter, Endpoints, WriteOptions};

/// How many attempts at a task are looked for beyond the last that is known, or in another attempt at its stage.
const UNKNOWN_ATTEMPTS: u32 = 4;

/// One attempt at a task.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Attempt {
    pub partition: u32,
    /// The number of the attempt at the task's stage.
    pub stage: u32,
    pub number: u32,
}

pub struct Write {
    options: WriteOptions,
    endpoints: Endpoints,
    encoder: Encoder,
    started: u32,
}

fn field_at<'a>(fields: &'a [SqlField], path: &str) -> Option<&'a SqlField> {
    let (name, rest) = path.split_once('.').unwrap_or((path, ""));
    let field = fields.iter().find(|field| field.stored == name)?;
    match &field.data_type {
        SqlType::Struct(inner) if !rest.is_empty() => field_at(inner, rest),
        _ => Some(field),
    }
}

impl Write {
    /// `run` differs for each write, which has `started` at that second since 1970.
    pub fn new(
        options: &Options,
        schema: &str,
        run: String,
        started: u32,
        overwrites: bool,
    ) -> Result<Self> {
        let (settings, fields) = (options.settings()?, parse_schema(schema)?);
        let write = WriteOptions {
            caller: Caller::Spark,
            overwrites,
            keeps_collection: true,
            ..settings.write_options()
        };
        let keys = write.key.split(',').filter_map(|path| field_at(&fields, path.trim()));
        if let Some(SqlField { name, .. }) =
            keys.into_iter().find(|key| key.is_mixed || key.data_type.has_mixed_field())
        {
            return refuse(format!(
                "the key {name} has other types or shapes in MongoDB than in this column; read it with the option \
                 mixedFields=json and no schema, and keep its metadata {TYPE_KEY}"
            ));
        }
        let encoder =
            Encoder { fields, omits_nulls: options.parsed("ignoreNullValues")?.unwrap_or(false) };
        let mut endpoints = settings.endpoints;
        endpoints.run = run;
        Ok(Self { options: write, endpoints, encoder, started })
    }

    pub fn set_up(&self) -> Result<()> {
        self.options.check(&self.endpoints)?;
        self.options.set_up(&self.endpoints)
    }

    fn task(&self, attempt: Attempt) -> TaskId {
        TaskId {
            group: self.endpoints.run.clone(),
            started: self.started,
            index: attempt.partition.into(),
            output: format!("{}.{}", attempt.stage, attempt.number),
            ..TaskId::default()
        }
    }

    /// Deletes the documents that these attempts have added under generated ids.
    pub fn discard(&self, attempts: impl Iterator<Item = Attempt>) -> Result<()> {
        let tasks: Vec<_> = attempts.map(|attempt| self.task(attempt)).collect();
        self.options.discard(&self.endpoints, &tasks)
    }

    /// Every attempt that there may have been at the task of this one, which is among them.
    fn attempts_around(last: Attempt) -> impl Iterator<Item = Attempt> {
        (0..=last.stage + 1).flat_map(move |stage| {
            (0..=last.number + UNKNOWN_ATTEMPTS).map(move |number| Attempt {
                stage,
                number,
                ..last
            })
        })
    }

    /// `winners` are the committed attempts, unless none has generated an id.
    pub fn commit(&self, winners: &[Attempt], speculates: bool) -> Result<()> {
        let may_have_twins = speculates || winners.iter().any(|winner| winner.stage > 0);
        let contested = winners.iter().filter(|winner| may_have_twins || winner.number > 0);
        let losers = contested
            .flat_map(|&winner| Self::attempts_around(winner).filter(move |it| *it != winner));
        let losers: Vec<_> = losers.map(|attempt| self.task(attempt)).collect();
        self.options.discard(&self.endpoints, &losers)?;
        self.options.commit(&self.endpoints)?;
        // Spark does not wait for the losers that it kills, so they may have written more meanwhile.
        WriteOptions { overwrites: false, ..self.options.clone() }
            .discard(&self.endpoints, &losers)?;
        self.options.abort(&self.endpoints)
    }

    /// Takes back what can be told from other documents. `known` has an attempt for each partition.
    pub fn abort(&self, known: &[Attempt]) -> Result<()> {
        if self.options.overwrites {
            return self.options.abort(&self.endpoints);
        }
        self.discard(known.iter().copied().flat_map(Self::attempts_around))
    }

    pub fn open(self, attempt: Attempt, host: Arc<dyn Destination>) -> Result<Box<dyn Writer>> {
        let collection =
            CollectionWriter::new(&self.options, &self.endpoints, &self.task(attempt), None)?;
        let Self { encoder, .. } = self;
        Ok(Box::new(RowWriter { collection, encoder, host, partition: attempt.partition, rows: 0 }))
    }
}

/// A batch is rows, each after its length.
struct RowWriter {
    collection: CollectionWriter,
    encoder: Encoder,
    host: Arc<dyn Destination>,
    partition: u32,
    rows: u64,
}

impl RowWriter {
    fn flush(&mut self, last: bool, report: &mut Report) -> Result<()> {
        while !self.collection.flush(last, report)? {
            self.host.keep_alive()?;
        }
        Ok(())
    }
}

impl Writer for RowWriter {
    fn write(&mut self, batch: Vec<u8>, report: &mut Report) -> Result<()> {
        let (mut rest, mut document) = (&batch[..], Vec::new());
        while let Some(row) = unframe(&mut rest) {
            self.rows += 1;
            let place = format_args!("partition {}, row {}", self.partition, self.rows);
            document.clear();
            self.encoder.encode(row, &mut document).map_err(|why| why.at(place))?;
            self.collection.put(RawDocument::from_bytes(&document)?, &place, report)?;
        }
        self.flush(false, report)
    }

    fn finish(&mut self, report: &mut Report) -> Result<bool> {
        self.flush(true, report).map(|()| false)
    }
}
