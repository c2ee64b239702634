//! What a job leaves in its folder about the output: the job, the sizes of the parts, and the settings
//! that decide their columns and order.
//!
//! It is all in the names of empty files, because `cat OUT/*` and `getmerge` would take a file's content
//! for rows. Each name is `_RECEIPT`, its number, `~` and the next piece of this text:
//!
//! ```text
//! 1~flow-sum~8512+0+977~format~text~flow.prefixes~130-139%2C186
//! version~job~sizes, then each setting's key after "ferrodoop." and its percent-encoded value
//! ```

use std::collections::BTreeMap;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde::{Deserialize, Serialize};

use super::jobs::{Job, JobPlan};
use super::pipeline::Pipeline;
use super::settings::{Format, Settings};
use super::sink::FileFormat;
use super::source::SourcePlan;
use super::stage::Stage;
use super::text_types::marked_columns;
use crate::columnar::OVERFLOW;
use crate::io::{TableFacts, TextLayout};
use crate::types::{DecimalMark, Field, Kind, Schema};
use crate::{Error, Result};

const START: &str = "_RECEIPT";
const VERSION: &str = "1";

/// A local name has 255 bytes, and Hadoop adds some for a checksum's file.
const PIECE: usize = 200;

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');

/// The key of the names in the first table's header, which are a JSON array.
const HEADER: &str = "internal.header";

/// The key of the `TableFacts` of whole rows, in JSON.
const FACTS: &str = "internal.table";

/// The key of a schema for those columns of text whose types only the input has shown.
const TYPES: &str = "internal.types";

/// The key of the schema of CSV.
const CSV_COLUMNS: &str = "internal.csv";

/// What a built-in job says that it wrote.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Receipt {
    pub job: String,
    /// Of each part, in order.
    pub sizes: Vec<u64>,
    settings: Vec<[String; 2]>,
}

impl Receipt {
    /// It has no sizes yet.
    pub(super) fn new(job: Job, format: Format, settings: &Settings) -> Self {
        let kept = [
            ("format", Some(format!("{format:?}").to_lowercase())),
            ("by", settings.by.clone()),
            ("per", settings.per.clone()),
            ("flow.by", settings.flow_by.clone()),
            ("csv.escape_formulas", settings.escape_formulas.map(|it| it.to_string())),
            ("functions", Some(settings.functions.clone()).filter(|list| !list.is_empty())),
            ("schema", settings.schema.as_ref().map(|schema| schema.text.clone())),
            ("types", settings.types.as_ref().map(|types| types.text.clone())),
            ("table.date_format", settings.date_format.as_ref().map(|format| format.0.clone())),
            ("parquet.schema", settings.parquet_columns.as_ref().map(|given| given.0.to_string())),
            ("flow.prefixes", settings.prefixes.as_ref().map(|groups| groups.text.clone())),
            (
                "decimal_mark",
                settings
                    .decimal_mark
                    .map(|mark| if mark == DecimalMark::Comma { "," } else { "." }.into()),
            ),
        ];
        let settings =
            kept.into_iter().filter_map(|(key, value)| Some([key.into(), value?])).collect();
        Self { job: job.name().into(), sizes: Vec::new(), settings }
    }

    fn set(&mut self, key: &str, value: Option<String>) {
        self.settings.retain(|[own, _]| own != key);
        self.settings.extend(value.map(|value| [key.into(), value]));
    }

    fn get(&self, key: &str) -> Option<&str> {
        self.settings.iter().find(|[own, _]| own == key).map(|[_, value]| &value[..])
    }

    pub(crate) fn set_header(&mut self, names: Option<&[String]>, facts: &TableFacts) {
        self.set(
            FACTS,
            serde_json::to_string(facts).ok().filter(|_| *facts != TableFacts::default()),
        );
        self.set(HEADER, names.map(|names| serde_json::Value::from(names).to_string()));
    }

    pub(super) fn set_types(&mut self, fields: Vec<Field>) {
        self.set(TYPES, (!fields.is_empty()).then(|| Schema::of(fields).to_string()));
    }

    pub fn names(&self) -> Vec<String> {
        let sizes: Vec<_> = self.sizes.iter().map(u64::to_string).collect();
        let mut text = format!("{VERSION}~{}~{}", self.job, sizes.join("+"));
        for word in self.settings.as_flattened() {
            text += &format!("~{}", utf8_percent_encode(word, ESCAPED));
        }
        let name = |(number, piece)| format!("{START}{number}~{}", String::from_utf8_lossy(piece));
        text.as_bytes().chunks(PIECE).enumerate().map(name).collect()
    }

    /// The receipt among a folder's names, if there is one.
    pub fn among<'a>(names: impl Iterator<Item = &'a str>) -> Result<Option<Self>> {
        let numbered = names.filter_map(|name| name.strip_prefix(START)?.split_once('~'));
        let mut pieces = BTreeMap::new();
        let damaged =
            || Error::Data(format!("its {START} files are damaged, or are of several jobs"));
        for (number, piece) in numbered {
            pieces
                .insert(number.parse::<usize>().map_err(|_| damaged())?, piece)
                .map_or(Ok(()), |_| Err(damaged()))?;
        }
        let text: String = pieces.values().copied().collect();
        match text.split('~').collect::<Vec<_>>()[..] {
            _ if pieces.is_empty() => Ok(None),
            _ if !pieces.keys().copied().eq(0..pieces.len()) => Err(damaged()),
            [VERSION, job, sizes, ref words @ ..] => {
                let sizes = sizes.split_terminator('+').map(str::parse).collect::<Result<_, _>>();
                let decode = |word| percent_decode_str(word).decode_utf8_lossy().into_owned();
                let settings = words.as_chunks().0.iter().map(|pair| pair.map(decode)).collect();
                Ok(Some(Self { job: job.into(), sizes: sizes.map_err(|_| damaged())?, settings }))
            }
            _ => Err(Error::Data("a later version of Ferrodoop wrote it".into())),
        }
    }

    /// The stage that wrote the output, as far as its columns and order go.
    pub(crate) fn stage(&self) -> Result<Stage> {
        let own = self
            .settings
            .iter()
            .filter(|[key, _]| ![HEADER, FACTS, TYPES, CSV_COLUMNS].contains(&&key[..]));
        let mut settings =
            Settings::new(own.map(|[key, value]| (format!("ferrodoop.{key}"), value)))?;
        settings.reducers = Some(self.sizes.len());
        let mut stage = JobPlan::new(Job::named(&self.job)?, false, &settings)?.stages.remove(0);
        if let (SourcePlan::Files(options, _), Some(names)) = (&mut stage.source, self.get(HEADER))
        {
            options.order = serde_json::from_str(names).ok();
        }
        Ok(stage)
    }

    /// The columns of the output. There are none if its rows are whole documents.
    pub(crate) fn columns(&self) -> Result<Vec<Field>> {
        let stage = self.stage()?;
        let planned: Vec<_> = match &stage.source {
            SourcePlan::Files(options, _) if options.schema.has_root() => {
                options.order.iter().flatten().map(|name| Field::new(name, Kind::Any)).collect()
            }
            _ => Pipeline::new(&stage).output.into(),
        };
        let types: Schema = self.get(TYPES).map(str::parse).transpose()?.unwrap_or_default();
        Ok(planned
            .into_iter()
            .map(|field| types.field(&field.name).cloned().unwrap_or(field))
            .collect())
    }

    pub fn is_of_csv(&self) -> bool {
        self.get(CSV_COLUMNS).is_some()
    }

    /// How to read the parts, if they are text with columns.
    pub fn layout(&self) -> Result<Option<TextLayout>> {
        if let Some(columns) = self.get(CSV_COLUMNS) {
            let csv_escapes = Some(self.get("csv.escape_formulas") != Some("false"));
            return Ok(Some(TextLayout {
                columns: columns.parse()?,
                csv_escapes,
                ..TextLayout::default()
            }));
        }
        let (stage, columns) = (self.stage()?, Schema::of(self.columns()?));
        let (Some(FileFormat::Text), SourcePlan::Files(options, _)) =
            (stage.sink.format(), &stage.source)
        else {
            return Ok(None);
        };
        let is_as_typed = options.schema.has_root();
        Ok((!columns.fields().is_empty()).then(|| TextLayout {
            columns,
            csv_escapes: None,
            is_as_typed,
            facts: self
                .get(FACTS)
                .and_then(|json| serde_json::from_str(json).ok())
                .unwrap_or_default(),
            decimal_mark: options.table.decimal_mark,
            date_format: options.table.date_format.clone().filter(|_| is_as_typed),
        }))
    }
}

impl Stage {
    /// The receipt for parts of these sizes. `marks` are the names of the files that tasks have left
    /// beside them to say what types they wrote. A partition's folder has one only if it holds CSV, which
    /// does not describe itself.
    pub fn final_receipt(mut self, sizes: Vec<u64>, marks: &[String]) -> Option<Receipt> {
        if !marks.is_empty() {
            self.receipt.set_types(marked_columns(Pipeline::new(&self).output.fields(), marks));
        }
        let csv = self.column_options().filter(|_| !self.writes_parquet()).map(|options| {
            let overflow = options.overflows().then(|| Field::new(OVERFLOW, Kind::Bson));
            Schema::of(options.columns.fields().iter().cloned().chain(overflow).collect())
                .to_string()
        });
        self.receipt.set(CSV_COLUMNS, csv);
        (self.partition.is_empty() || self.receipt.is_of_csv())
            .then_some(Receipt { sizes, ..self.receipt })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn version_one_has_these_names() {
        let name =
            "_RECEIPT0~1~aggregate~12+0~format~text~by~a%20b%7E%3D~functions~count%2Cavg%3Aage";
        let settings = Settings::new([
            ("ferrodoop.functions", "count,avg:age"),
            ("ferrodoop.by", "a b~="),
            ("mongo.output.uri", "mongodb://me:x@host/a.b"),
        ]);
        let receipt = Receipt {
            sizes: vec![12, 0],
            ..Receipt::new(Job::Aggregate, Format::Text, &settings.unwrap())
        };
        assert_eq!(receipt.names(), [name]);
        assert_eq!(Receipt::among(["_SUCCESS", name].into_iter()), Ok(Some(receipt)));
    }

    #[test]
    fn a_long_one_takes_several_names_and_needs_them_all() {
        let receipt =
            Receipt { job: String::new(), sizes: (0..2000).collect(), settings: Vec::new() };
        let mut names = receipt.names();
        names.sort();
        assert!(names.iter().all(|name| name.len() < 240));
        assert_eq!(Receipt::among(names.iter().map(String::as_str)), Ok(Some(receipt)));
        names.remove(3);
        assert!(Receipt::among(names.iter().map(String::as_str)).is_err());
    }
}
