//! What a stage writes.

use serde::{Deserialize, Serialize};

use crate::document::json::Form;
use crate::formats::{ColumnOptions, Encoding};
use crate::io::Codec;
use crate::mongo::WriteOptions;

#[derive(Clone, Serialize, Deserialize)]
pub enum SinkPlan {
    Files(FileFormat, Option<Codec>),
    Collection(WriteOptions),
}

#[derive(Clone, Serialize, Deserialize)]
pub enum FileFormat {
    Text,
    /// Hadoop writes the file. Each row is a document, unless it is `keyed`: then its first column is
    /// the key, and the others are the value.
    Sequence {
        classes: [String; 2],
        keyed: bool,
    },
    JsonLines(Form),
    Dump,
    /// Parquet or CSV.
    Columns(ColumnOptions),
    /// What a survey has found in the input, and no records.
    InputSurvey,
    /// The types of the documents, and not the documents.
    OutputSurvey,
}

impl FileFormat {
    pub(crate) fn ending(&self) -> &'static str {
        match self {
            Self::Text | Self::Sequence { .. } | Self::InputSurvey | Self::OutputSurvey => "",
            Self::JsonLines(_) => ".jsonl",
            Self::Dump => ".bson",
            Self::Columns(ColumnOptions { encoding: Encoding::Parquet(_), .. }) => ".parquet",
            Self::Columns(_) => ".csv",
        }
    }
}

impl SinkPlan {
    pub fn format(&self) -> Option<&FileFormat> {
        if let Self::Files(format, _) = self { Some(format) } else { None }
    }
}
