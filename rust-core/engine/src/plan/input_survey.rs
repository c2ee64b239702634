//! Finds out what a stage's input has in it: the types of its tables' columns, and the fields that its
//! documents have. The same survey runs over a sample, over small input, or in the tasks of a job.

use std::collections::BTreeSet;
use std::sync::Arc;

use bson::RawDocument;
use serde::{Deserialize, Serialize};

use super::sink::{FileFormat, SinkPlan};
use super::source::SourcePlan;
use super::stage::{Operator, Stage};
use crate::base::{OnBadRecord, Report, did_you_mean};
use crate::columnar::Inference;
use crate::document::build::paths;
use crate::formats::{Dialect, InferredTypes, Reading, Surveying, TableSurvey, TextOptions};
use crate::io::{Mark, Source};
use crate::types::{Field, Kind, ROOT, Schema, Value};
use crate::{Error, Result, document};

/// How many documents of each survey are enough to show their names.
const DOCUMENTS_LOOKED_INTO: u64 = 1000;

#[derive(Default, Serialize, Deserialize)]
pub struct InputSurvey {
    tables: TableSurvey,
    documents: Inference,
    /// The required fields that a document has.
    found: BTreeSet<String>,
}

impl InputSurvey {
    pub fn merge(&mut self, other: Self) {
        self.tables.merge(other.tables);
        self.documents.merge(other.documents);
        self.found.extend(other.found);
    }

    pub(super) fn has_tables(&self) -> bool {
        self.tables.first_header.is_some()
    }
}

/// A survey that is under way.
pub struct Surveyor {
    /// The stage's source, which now gives whole documents and passes tables' rows to `surveying`.
    pub source: SourcePlan,
    surveying: Arc<Surveying>,
    missing: Vec<String>,
    survey: InputSurvey,
}

impl Surveyor {
    pub fn new(stage: &Stage) -> Self {
        let (mut schema, reads_documents) =
            (stage.source.schema().clone(), !stage.required.is_empty());
        if matches!(&stage.source, SourcePlan::Files(options, _) if options.selection.reshapes() && !schema.has_root())
        {
            let others = schema.fields().iter().filter(|field| !field.name.contains('.')).cloned();
            schema = Schema::of(others.chain([Field::whole(Kind::Bson)]).collect());
        }
        let surveying = Arc::new(Surveying { schema, reads_documents, found: Default::default() });
        let mut source = stage.source.clone();
        match &mut source {
            SourcePlan::Collections(schema, _) => *schema = Schema::whole(Kind::Bson),
            SourcePlan::Files(options, _) => {
                options.schema = Schema::whole(Kind::Bson);
                options.table.surveying = Some(surveying.clone());
            }
        }
        Self { source, surveying, missing: stage.required.clone(), survey: InputSurvey::default() }
    }

    /// Reads a batch. It passes over bad records, which the job itself will report.
    pub fn read(&mut self, source: &mut dyn Source) -> Result<bool> {
        let InputSurvey { documents, found, .. } = &mut self.survey;
        let mut look = |_: Mark, values: &[Value]| {
            let bytes = values[0].to_bytes().unwrap_or_default();
            let has = |name: &mut String| !matches!(document::find(bytes, name), Ok(None));
            found.extend(self.missing.extract_if(.., has));
            if documents.count() < DOCUMENTS_LOOKED_INTO {
                let _ = documents.add(RawDocument::from_bytes(bytes)?);
            }
            Ok(())
        };
        source.read(&mut look, &mut Report::new(OnBadRecord::Skip))
    }

    pub fn finish(&mut self) -> InputSurvey {
        let tables = std::mem::take(&mut *self.surveying.lock());
        InputSurvey { tables, ..std::mem::take(&mut self.survey) }
    }
}

impl Stage {
    pub(super) fn needs_input_survey(&self) -> bool {
        !self.is_surveyed
            && match &self.source {
                SourcePlan::Files(options, _) => options.dialect == Dialect::Table,
                SourcePlan::Collections(..) => !self.required.is_empty(),
            }
    }

    /// Fails for a name that is probably misspelt.
    fn check_names(&self, InputSurvey { tables, documents, found }: &InputSurvey) -> Result<()> {
        let is_unknown = |name: &&String| !found.contains(*name) && tables.column(name).is_none();
        if let Some(name) = self.required.iter().find(is_unknown).filter(|_| documents.count() > 0)
        {
            let hint = did_you_mean(name, documents.paths().iter().map(String::as_str));
            return Err(Error::Data(format!(
                "no record has the field {name:?}{hint} (--types can declare a field that may be absent)"
            )));
        }
        let SourcePlan::Files(options, _) = &self.source else { return Ok(()) };
        let mut declared = options.table.types.fields().iter().map(|field| &field.name);
        let is_idle =
            |name: &&String| is_unknown(name) && options.schema.field_in_any_case(name).is_none();
        match declared
            .find(is_idle)
            .filter(|_| !tables.columns.is_empty() && documents.count() == 0)
        {
            Some(name) => {
                let names = tables.columns.iter().map(|column| &column.name[..]);
                Err(Error::Data(format!(
                    "--types: no table has the column {name:?}{}",
                    did_you_mean(name, names)
                )))
            }
            None => Ok(()),
        }
    }

    /// Gives the stage what a survey has found, which `is_exact` if that has read the whole input. It
    /// fails, and changes nothing, if a column is ambiguous or a field is missing.
    pub(super) fn apply(&mut self, survey: &InputSurvey, is_exact: bool) -> Result<()> {
        self.check_names(survey)?;
        let inferred = match &self.source {
            SourcePlan::Files(options, _) => survey.tables.resolve(options, is_exact)?,
            SourcePlan::Collections(..) => InferredTypes::default(),
        };
        self.is_surveyed = is_exact;
        let sources = self.source.schema().fields();
        for operator in &mut self.operators {
            let Operator::Aggregate { functions, .. } = operator else { continue };
            for function in functions {
                let column = function
                    .input
                    .and_then(|(at, _)| inferred.columns.get(&sources[at].name.to_lowercase()));
                function.reads_numerals &= column.is_none_or(|it| it.reading != Reading::Text);
            }
        }
        let is_ordered = self.shuffle.is_some() && !self.only_clusters();
        let SourcePlan::Files(TextOptions { schema, order, table, selection, .. }, _) =
            &mut self.source
        else {
            return Ok(());
        };
        let mut fields = schema.fields().to_vec();
        let is_day = |field: &&mut Field| {
            inferred
                .columns
                .get(&field.name.to_lowercase())
                .is_some_and(|it| it.reading == Reading::Day)
        };
        fields.iter_mut().filter(is_day).for_each(Field::ignore_zone);
        (*schema, table.inferred) = (Schema::of(fields), Some(inferred));
        // Rows that are reshaped are documents, and have no header.
        let is_ordered = is_ordered && !selection.reshapes();
        if schema.field(ROOT).is_none() {
            return Ok(());
        }
        if is_ordered {
            order.clone_from(&survey.tables.first_header);
            let typed = |name: &String| {
                let declared = table.types.field_in_any_case(name).map(|it| it.data_type.clone());
                Some(Field::typed(name, declared.or(survey.tables.column(name)?.type_to_record())?))
            };
            let is_text = matches!(self.sink.format(), Some(FileFormat::Text));
            self.receipt
                .set_types(order.iter().flatten().filter(|_| is_text).filter_map(typed).collect());
            let facts = if is_text { survey.tables.facts() } else { Default::default() };
            self.receipt.set_header(order.as_deref(), &facts);
        }
        if let SinkPlan::Collection(write) = &mut self.sink {
            let columns = survey.tables.columns.iter();
            write.set_nested(&columns.flat_map(|it| paths(&[&it.name], None)).collect::<Vec<_>>());
        }
        Ok(())
    }
}
