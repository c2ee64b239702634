//! What the rows of a job's tables show about their columns, and the types that follow from it.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use bson::RawBsonRef as Bson;
use serde::{Deserialize, Serialize};

use super::cells::ColumnType;
use super::column_stats::{ColumnStats, Usage};
use super::options::Consumer;
use crate::document::order::rank;
use crate::formats::TextOptions;
use crate::io::TableFacts;
use crate::types::{Kind, ROOT, Schema};
use crate::{Error, Result};

/// The types of a job's columns, by their names in lower case.
#[derive(Default, Clone, Serialize, Deserialize)]
pub struct InferredTypes {
    pub columns: BTreeMap<String, ColumnType>,
    /// They come from every row. Otherwise a cell that does not fit shows that the sample missed it.
    pub is_exact: bool,
}

#[derive(Default, Serialize, Deserialize)]
pub struct TableSurvey {
    /// The names of the first table, which set the order of whole rows in the output.
    pub first_header: Option<Vec<String>>,
    pub suggests_comma: bool,
    /// A file is a job's text, in which an empty cell is a string.
    pub keeps_empty: bool,
    pub columns: Vec<ColumnStats>,
    #[serde(skip)]
    places: BTreeMap<String, usize>,
}

/// A survey that is under way, which the readers of all files share.
pub struct Surveying {
    /// The fields that the job reads. The survey itself reads whole documents.
    pub schema: Schema,
    /// Otherwise, files that are no tables are passed over.
    pub reads_documents: bool,
    pub found: Mutex<TableSurvey>,
}

impl Surveying {
    pub fn lock(&self) -> MutexGuard<'_, TableSurvey> {
        self.found.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl TableSurvey {
    /// The index of a column, which is added if it is new.
    pub fn place(&mut self, name: &str) -> usize {
        *self.places.entry(name.to_lowercase()).or_insert_with(|| {
            self.columns.push(ColumnStats::named(name));
            self.columns.len() - 1
        })
    }

    pub fn column(&self, name: &str) -> Option<&ColumnStats> {
        self.places.get(&name.to_lowercase()).map(|&place| &self.columns[place])
    }

    pub fn merge(&mut self, other: Self) {
        self.first_header = self.first_header.take().or(other.first_header);
        self.suggests_comma |= other.suggests_comma;
        self.keeps_empty |= other.keeps_empty;
        for column in other.columns {
            let place = self.place(&column.name);
            self.columns[place].merge(column);
        }
    }

    /// What the next job must know if it reads some of these rows.
    pub(crate) fn facts(&self) -> TableFacts {
        let notations = self.columns.iter().map(|it| (it.name.to_lowercase(), it.notation()));
        let notations = notations.filter(|(_, notation)| *notation != (None, None)).collect();
        TableFacts { suggests_comma: self.suggests_comma, keeps_empty: self.keeps_empty, notations }
    }

    /// The types of the columns that the job reads. It fails if one is ambiguous.
    pub fn resolve(&self, options: &TextOptions, is_exact: bool) -> Result<InferredTypes> {
        let (table, mut usages) = (&options.table, BTreeMap::<_, Usage>::new());
        let has_documents = options.makes_documents();
        for column in self.columns.iter().filter(|_| has_documents) {
            let is_untyped = options
                .declared(&column.name)
                .is_none_or(|it| it.kind == Kind::Any && it.data_type.is_dynamic());
            let is_left_out =
                options.given_columns().is_some() && options.declared(&column.name).is_none();
            let like_mongoimport = table.consumer == Consumer::Collection;
            let usage = Usage {
                is_untyped: is_untyped && !is_left_out,
                is_compared: false,
                like_mongoimport,
            };
            usages.insert(column.name.to_lowercase(), usage);
        }
        for field in options.schema.fields().iter().filter(|field| field.name != ROOT) {
            let usage = usages.entry(field.name.to_lowercase()).or_default();
            usage.is_untyped |= field.kind == Kind::Any && field.data_type.is_dynamic();
            usage.is_compared |= table.compared.contains(&field.name);
            usage.like_mongoimport &= !usage.is_compared;
        }
        for field in options.tested_columns() {
            let mut operands =
                options.selection.filter.iter().flat_map(|it| it.operands(&field.name));
            let usage = usages.entry(field.name.to_lowercase()).or_default();
            usage.is_untyped |= field.data_type.is_dynamic();
            usage.is_compared |=
                operands.any(|it| matches!(it, Bson::DateTime(_)) || rank(it) == rank(0.into()));
        }
        let mut columns = BTreeMap::new();
        for (key, usage) in usages {
            let Some(stats) = self.column(&key) else { continue };
            let ambiguous = |why| {
                let name = &stats.name;
                Error::Data(format!("column {name}: {why}, or declare the column with --types"))
            };
            columns.insert(key, stats.resolve(usage, is_exact).map_err(ambiguous)?);
        }
        Ok(InferredTypes { columns, is_exact })
    }
}
