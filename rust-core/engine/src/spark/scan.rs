//! A scan of a table: what is pushed down to the server, its splits, and the task that reads one.

use std::cell::LazyCell;
use std::collections::VecDeque;
use std::fmt::Display;

use bson::{Document, RawBsonRef, RawDocument, RawDocumentBuf};

use super::columns::{Column, RowState};
use super::filter::Translator;
use super::options::{Mode, Options};
use super::stream::Stream;
use super::types::{SqlField, SqlType, parse_schema};
use crate::base::error::refuse;
use crate::base::{OnBadRecord, Report};
use crate::document::json::{self, Form};
use crate::exec::Reader;
use crate::io::{Mark, Source};
use crate::mongo::{self, Pushdown, ReadOptions};
use crate::plan::{SourcePlan, Splits};
use crate::types::{Field, Kind, Schema, Value};
use crate::{Error, Result};

/// A batch ends at this many values. Sparse documents are small, and their rows are not.
const BATCH_CELLS: usize = 256 << 10;

/// A limit up to this is read as one split, which needs no planning.
const SMALL_LIMIT: u64 = 100_000;

pub struct Scan {
    options: Options,
    table: Vec<SqlField>,
    is_declared: bool,
    wanted: Vec<SqlField>,
    filter: Document,
    limit: Option<u64>,
}

impl Scan {
    /// `wanted` is the part of the `table`'s schema that Spark needs. `filter` is from [`Self::filter`].
    pub fn new(
        options: Options,
        table: &str,
        is_declared: bool,
        wanted: &str,
        filter: &[u8],
        limit: Option<u64>,
    ) -> Result<Self> {
        let filter = if filter.is_empty() {
            Document::new()
        } else {
            RawDocument::from_bytes(filter)?.try_into()?
        };
        Ok(Self {
            options,
            table: parse_schema(table)?,
            is_declared,
            wanted: parse_schema(wanted)?,
            filter,
            limit,
        })
    }

    /// False if the user has turned pushdown off.
    pub fn pushes_down(&self) -> Result<bool> {
        Ok(self.options.parsed("pushdown")?.unwrap_or(true))
    }

    /// Whether fewer columns give the same rows. They do not if each column may make a row malformed.
    pub fn prunes_columns(&self) -> Result<bool> {
        let checks_all =
            self.options.mode()? == Mode::DropMalformed || self.options.corrupt_column()?.is_some();
        Ok(self.pushes_down()? && !checks_all)
    }

    /// The BSON of a filter that matches at least the rows for which all of Spark's predicates hold.
    pub fn filter(&self, predicates: &[String]) -> Result<Vec<u8>> {
        if !self.pushes_down()? || !self.options.paths()?.is_empty() {
            return Ok(Vec::new());
        }
        let uris = self.read_options()?.uris;
        // If the server cannot say, planning fails next, with the cause.
        let is_simple = LazyCell::new(|| mongo::have_simple_collation(&uris).unwrap_or(false));
        let translator = Translator {
            fields: &self.table,
            is_declared: self.is_declared,
            is_lenient: self.options.mode()? == Mode::Permissive,
            computed: self.options.corrupt_column()?,
            has_simple_collation: &|| *is_simple,
        };
        Ok(RawDocumentBuf::try_from(&translator.filter(predicates))?.into_bytes())
    }

    /// The filter as Extended JSON, for Spark's plan.
    pub fn describe(&self) -> Result<String> {
        Ok(json::show(
            RawBsonRef::Document(&RawDocumentBuf::try_from(&self.filter)?),
            Form::Relaxed,
        ))
    }

    /// Only top-level fields are projected. A dotted projection drops the nulls and scalars of an array.
    fn projected(&self) -> Result<Option<Schema>> {
        let stored = |part: &SqlField| {
            self.table.iter().find(|it| it.name == part.name).map(|it| &it.stored[..])
        };
        let names: Vec<_> = self.wanted.iter().filter_map(stored).chain(["_id"]).collect();
        let needs_all = self.wanted.len() == self.table.len() && !self.is_declared;
        let is_projected =
            self.prunes_columns()? && !needs_all && !names.iter().any(|name| name.contains('.'));
        Ok(is_projected
            .then(|| Schema::of(names.iter().map(|name| Field::new(name, Kind::Any)).collect())))
    }

    fn read_options(&self) -> Result<ReadOptions> {
        let settings = self.options.settings()?;
        let mut options = settings.read_options().connect(&settings.endpoints)?;
        let is_plain = options.stages.is_none() && self.options.mode()? != Mode::DropMalformed;
        let limit = self.limit.filter(|limit| is_plain && (1..=SMALL_LIMIT).contains(limit));
        options.one_split |= limit.is_some();
        options.pushdown =
            Pushdown { filter: self.filter.clone(), fields: self.projected()?, limit };
        Ok(options)
    }

    /// The splits of the collections. Their sizes are zero if they are no estimate of the result.
    pub fn splits(&self) -> Result<Vec<mongo::Split>> {
        if self.options.get("changes").is_some() {
            return refuse("the option changes is for readStream");
        }
        let options = self.read_options()?;
        let mut splits = mongo::plan(&options)?;
        if !options.query().stages.is_empty() {
            splits.iter_mut().for_each(|split| (split.rows, split.bytes) = (0, 0));
        }
        Ok(splits)
    }

    /// The task for a split, and what it does with a record that is no document.
    pub fn open(self, split: Splits) -> Result<(Box<dyn Reader>, OnBadRecord)> {
        let (whole, settings) = (Schema::whole(Kind::Bson), self.options.settings()?);
        let plan = match split.ranges.is_empty() {
            true => SourcePlan::records(&whole, &split, &settings)?,
            false => SourcePlan::Collections(whole, self.read_options()?),
        };
        self.read(plan.open(split, &settings.endpoints)?)
    }

    pub fn stream(&self) -> Result<Stream> {
        let is_read =
            |field: &&SqlField| Ok(Some(&field.stored[..])) != self.options.corrupt_column();
        let fields: Vec<_> = self.table.iter().filter(is_read).cloned().collect();
        Stream::new(&self.options, &fields, self.is_declared)
    }

    /// As [`Self::open`], for the batch of a stream that ends at this offset.
    pub fn open_batch(self, offset: &str) -> Result<(Box<dyn Reader>, OnBadRecord)> {
        let source = self.stream()?.open(offset)?;
        self.read(source)
    }

    fn read(self, source: Box<dyn Source>) -> Result<(Box<dyn Reader>, OnBadRecord)> {
        let (mode, corrupt_column) =
            (self.options.mode()?, self.options.corrupt_column()?.map(String::from));
        let is_unusable = |field: &SqlField| {
            Some(&field.stored) == corrupt_column.as_ref()
                && !matches!(field.data_type, SqlType::String(_))
        };
        if self.table.iter().any(is_unusable) {
            return refuse("the column of columnNameOfCorruptRecord must be a string");
        }
        let (table, wanted) = (SqlType::Struct(self.table), SqlType::Struct(self.wanted));
        let batch = Batch {
            rows: Column::new(&table, &wanted, self.is_declared),
            cells: 0,
            malformed: 0,
            left: self.limit.unwrap_or(u64::MAX),
            is_declared: self.is_declared,
            mode,
            corrupt_column,
        };
        let reader = BatchReader { source, has_more: true, waiting: VecDeque::new(), batch };
        Ok((
            Box::new(reader),
            if mode == Mode::DropMalformed { OnBadRecord::Skip } else { OnBadRecord::Fail },
        ))
    }
}

struct Batch {
    rows: Column,
    cells: usize,
    /// How many more rows the limit allows.
    left: u64,
    /// The documents that were dropped, or given a null, since the last batch.
    malformed: u64,
    is_declared: bool,
    mode: Mode,
    corrupt_column: Option<String>,
}

impl Batch {
    fn is_full(&self) -> bool {
        self.cells >= BATCH_CELLS
    }

    #[inline(always)]
    fn push(&mut self, document: &RawDocument, place: &dyn Display) -> Result<()> {
        if self.left == 0 {
            return Ok(());
        }
        let (row, mut state) =
            (self.rows.len(), RowState::new(self.is_declared, self.mode == Mode::Permissive));
        if let Err(why) = self.rows.push_fields(document, &mut state) {
            self.rows.truncate(row);
            self.malformed += 1;
            return if self.mode == Mode::DropMalformed { Ok(()) } else { Err(why.at(place)) };
        }
        (self.cells, self.left) = (self.cells + self.rows.cells + state.cells, self.left - 1);
        self.malformed += u64::from(state.has_misfit);
        match &self.corrupt_column {
            Some(name) if state.has_misfit => self
                .rows
                .set_last(name, &json::show(RawBsonRef::Document(document), Form::Canonical)),
            _ => Ok(()),
        }
    }
}

/// Gives the columns of one batch for each call.
struct BatchReader {
    source: Box<dyn Source>,
    has_more: bool,
    /// What the source has given beyond a full batch, with the place of each.
    waiting: VecDeque<(RawDocumentBuf, String)>,
    batch: Batch,
}

impl Reader for BatchReader {
    fn read(&mut self, out: &mut Vec<u8>, report: &mut Report) -> Result<bool> {
        let Self { source, has_more, waiting, batch } = self;
        if waiting.is_empty() && *has_more {
            let mut take = |mark: Mark, values: &[Value]| match values {
                [Value::Bson(RawBsonRef::Document(document))] if batch.is_full() => {
                    waiting.push_back(((*document).to_owned(), mark.to_string()));
                    Ok(())
                }
                [Value::Bson(RawBsonRef::Document(document))] => batch.push(document, &mark),
                _ => Err(Error::Data("it is no document".into()).at(mark)),
            };
            *has_more = source.read(&mut take, report)?;
        }
        while let Some((document, place)) = waiting.pop_front_if(|_| !batch.is_full()) {
            batch.push(&document, &place)?;
        }
        batch.rows.write(out);
        batch.rows.truncate(0);
        batch.cells = 0;
        report.counts.rejected += std::mem::take(&mut batch.malformed);
        Ok(batch.left > 0 && (*has_more || !waiting.is_empty()))
    }

    fn progress(&self) -> f32 {
        self.source.progress()
    }
}
