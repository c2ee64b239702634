//! Completes a stage at submission, from its splits and a sample of their records.

use bson::RawDocument;

use super::input_survey::{InputSurvey, Surveyor};
use super::pipeline::Pipeline;
use super::rows::has_id;
use super::sink::{FileFormat, SinkPlan};
use super::source::{READ_WHOLE, SourcePlan, Splits};
use super::stage::{PartitionColumn, Stage};
use crate::Result;
use crate::base::error::refuse;
use crate::base::framing::unframe;
use crate::base::{Miss, OnBadRecord, Report};
use crate::columnar::Inference;
use crate::formats::{ColumnSource, Depth};
use crate::io::{Mark, Source};
use crate::mongo::{Endpoints, Mode};
use crate::ops::aggregate::Fold;
use crate::ops::sort::{Boundaries, Partitioner};
use crate::row::{Row, buffer};
use crate::types::{ROOT, Type, Value};

const ROWS_FOR_A_PART: u64 = 500;
const ROWS_FOR_COLUMNS: u64 = 10_000;
const ROWS_FOR_A_GLANCE: u64 = 20;

/// The submitter surveys files of this size sooner than a job would.
const SURVEY_AT_SUBMISSION: u64 = 64 << 20;

/// Gives `seen` the document that the job would write if this record were its only one.
fn preview(pipeline: &Pipeline, mark: Mark, values: &[Value], seen: &mut Inference) -> Result<()> {
    if pipeline.functions.is_none() {
        return seen.add(&pipeline.projected_document(values)?);
    }
    let (mut rows, mut out) = (Vec::new(), Vec::new());
    pipeline.push_row(mark, values, &mut rows);
    let mut write = |key: &[u8], state: &[u8]| {
        pipeline.write_output(
            key,
            state,
            &mut pipeline.scratch(),
            &mut Default::default(),
            &mut out,
        )
    };
    let mut fold = pipeline.functions.as_ref().filter(|it| it.has_ordered()).map(Fold::new);
    for (_, Row { key, value }) in buffer::each(&rows) {
        match &mut fold {
            Some(fold) => fold.push(&rows[key], &rows[value], &mut write)?,
            None => write(&rows[key], &rows[value])?,
        }
    }
    fold.map_or(Ok(()), |mut fold| fold.finish(write))?;
    unframe(&mut &out[..]).map_or(Ok(()), |document| seen.add(RawDocument::from_bytes(document)?))
}

impl Stage {
    fn survey(
        &self,
        open: impl FnOnce(&SourcePlan) -> Result<Vec<Box<dyn Source>>>,
    ) -> Result<InputSurvey> {
        let mut surveyor = Surveyor::new(self);
        for mut source in open(&surveyor.source)? {
            while surveyor.read(&mut *source)? {}
        }
        Ok(surveyor.finish())
    }

    fn survey_everything(&mut self, all: &Splits, endpoints: &Endpoints) -> Result<()> {
        let mut survey = InputSurvey::default();
        let ranges =
            all.ranges.iter().map(|range| Splits { ranges: vec![range.clone()], ..all.clone() });
        for split in ranges.chain(all.ranges.is_empty().then(|| all.clone())) {
            survey.merge(self.survey(|source| Ok(vec![source.open(split, endpoints)?]))?);
        }
        self.apply(&survey, true)
    }

    /// Infers the types of tables and looks for the required fields, in as little of the input as will do.
    fn survey_input(&mut self, all: &Splits, endpoints: &Endpoints) -> Result<()> {
        let mut doubt = None;
        let steps = [(Depth::Glance, ROWS_FOR_A_GLANCE), (Depth::Sample, ROWS_FOR_COLUMNS)];
        for (depth, rows) in steps.into_iter().filter(|_| !all.is_smaller_than(READ_WHOLE)) {
            let survey =
                self.survey(|source| source.sample(all.clone(), depth, rows, endpoints))?;
            let types_every_column = survey.has_tables()
                && matches!(&self.source, SourcePlan::Files(options, _) if options.makes_documents());
            // What maps have written to a collection could not be taken back after a miss.
            if survey.has_tables() && self.shuffle.is_none() && self.sink.format().is_none() {
                break;
            } else if depth == Depth::Sample || !types_every_column {
                let Err(why) = self.apply(&survey, false) else { return Ok(()) };
                doubt = Some(why);
            }
        }
        match doubt {
            Some(_)
                if self.can_replan
                    && all.ranges.len() != 1
                    && !all.is_smaller_than(SURVEY_AT_SUBMISSION) =>
            {
                Err(Miss::Input
                    .error("the sample leaves the type or the presence of a field in doubt"))
            }
            _ => self.survey_everything(all, endpoints),
        }
    }

    /// Sets the columns of Parquet or CSV: the job's own as its plan has them, and the others as they were `seen`.
    pub(super) fn set_columns(&mut self, mut seen: Inference, source: ColumnSource) {
        let pipeline = Pipeline::new(self);
        for (place, (field, path)) in
            (0..).zip(pipeline.output.fields().iter().zip(pipeline.paths()))
        {
            match (&field.name[..], &field.data_type) {
                (ROOT, Type::Struct(casts)) => {
                    for cast in casts {
                        seen.plan(&cast.name.split('.').collect::<Vec<_>>(), &cast.data_type, None);
                    }
                }
                (ROOT, _) => {}
                (_, planned) => seen.plan(&path, planned, Some(place)),
            }
        }
        if let SinkPlan::Files(FileFormat::Columns(options), _) = &mut self.sink {
            (options.columns, options.has_extra_fields) = (seen.schema(), seen.has_extra_fields());
            options.source = source;
        }
    }

    /// Starts to read a sample of the records, with the types that the stage would give a table's cells.
    pub fn sample(mut self, all: Splits, endpoints: &Endpoints) -> Result<Vec<Box<dyn Source>>> {
        self.source.type_folders(&all);
        if self.needs_input_survey() {
            self.survey_input(&all, endpoints)?;
        }
        self.source.sample(all, Depth::Sample, ROWS_FOR_COLUMNS, endpoints)
    }

    /// Sets the types of tables, the boundaries of a total order's parts, and Parquet's columns.
    /// The sample skips bad records, which the tasks will report.
    pub fn complete(&mut self, all: Splits, endpoints: &Endpoints) -> Result<()> {
        if matches!(self.sink.format(), Some(FileFormat::InputSurvey)) {
            return Ok(());
        }
        self.source.type_folders(&all);
        self.note_indexes(&all, endpoints)?;
        if self.needs_input_survey() {
            self.survey_input(&all, endpoints)?;
        }
        let pipeline = Pipeline::new(self);
        let infers = self.column_options().is_some_and(|it| it.source == ColumnSource::Sample);
        // What aggregation stages give is checked in the tasks, since a sample would run them twice.
        let needs_ids = pipeline.id_from_place
            && matches!(&self.sink, SinkPlan::Collection(write) if write.mode != Mode::Insert && !write.needs_ids);
        let for_cuts =
            u64::from(pipeline.range_partitioned) * ROWS_FOR_A_PART * self.parts() as u64;
        let rows = for_cuts.max(u64::from(infers || needs_ids) * ROWS_FOR_COLUMNS);

        let (mut keys, mut seen, mut any_id) = (Vec::new(), Inference::default(), None);
        let mut keep = |mark: Mark, values: &[Value]| {
            if pipeline.range_partitioned {
                pipeline.write_key(mark, values, keys.push_mut(Vec::new()));
            }
            if needs_ids && any_id != Some(true) {
                any_id =
                    pipeline.projected_document(values).ok().map(|row| has_id(&row)).or(any_id);
            }
            if infers {
                let _ = preview(&pipeline, mark, values, &mut seen);
            }
            Ok(())
        };
        if rows > 0 {
            for mut sample in self.source.sample(all.clone(), Depth::Sample, rows, endpoints)? {
                while sample.read(&mut keep, &mut Report::new(OnBadRecord::Skip))? {}
            }
        }
        if any_id == Some(false) {
            return refuse(
                "--mode replace and --mode update need a key, and the records have no _id; name the fields \
                 with --key, or leave --mode out to add the records",
            );
        }

        if infers {
            // The groups of a result differ from the records that the preview has made into rows.
            let is_exact = all.is_smaller_than(READ_WHOLE) && pipeline.functions.is_none();
            self.set_columns(
                seen,
                if is_exact { ColumnSource::Survey } else { ColumnSource::Sample },
            );
        }
        if let SinkPlan::Files(FileFormat::Columns(options), _) = &mut self.sink {
            options.fit_to_table();
            let is_taken = |it: &&PartitionColumn| {
                !it.is_field && options.columns.field_in_any_case(&it.name).is_some()
            };
            if let Some(PartitionColumn { name, .. }) = self.partition.iter().find(is_taken) {
                return refuse(format!(
                    "--partition-by: the records have a field {name}, which the folders would hide; partition by \
                     that, or leave it out with --fields"
                ));
            }
        }
        let only_clusters = self.only_clusters();
        let Some(shuffle) = &mut self.shuffle else { return Ok(()) };
        if let Partitioner::Range(cuts) = &mut shuffle.partitioner {
            shuffle.keeps_ties_together =
                only_clusters && Boundaries::take_salts_if_even(&mut keys, shuffle.reducers);
            *cuts = Boundaries::from_sample(keys, shuffle.reducers);
        }
        Ok(())
    }
}
