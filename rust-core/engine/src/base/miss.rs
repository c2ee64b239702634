//! Assumptions of a plan that a task can find to be wrong. A command then plans again.

use crate::Error;

/// What the plan could not know at submission.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Miss {
    /// A cell that does not fit its column's inferred type, or the records that have a field.
    Input,
    /// A value that fits no inferred Parquet column.
    Output,
    /// A quoted line end that hides where a split's first record starts.
    Boundary,
    /// The loss of the server whose record ids the splits are ranges of.
    Member,
    /// A time in Parquet that a date cannot hold, in a column that the job compares.
    Precision,
}

impl Miss {
    /// What a user who submits the job without the command can do. It ends the message, which is all
    /// that Hadoop passes from a failed task to the submitter.
    pub(crate) fn advice(self) -> &'static str {
        match self {
            Self::Input => "; declare the field in ferrodoop.types",
            Self::Output => "; give the columns in ferrodoop.parquet.schema",
            Self::Boundary => "; set ferrodoop.split_files=false",
            Self::Member => "; run the job again, or set ferrodoop.mongo.split_by=id",
            Self::Precision => "; set ferrodoop.parquet.times_as_text=true",
        }
    }

    /// What a command does about it.
    pub(crate) fn remedy(self) -> &'static str {
        match self {
            Self::Input | Self::Output => "surveying every record first",
            Self::Boundary => "reading each file in one task",
            Self::Member => "reading by ranges of _id",
            Self::Precision => "reading times as text",
        }
    }

    pub(crate) fn error(self, why: impl std::fmt::Display) -> Error {
        Error::Missed(format!("{why}{}", self.advice()))
    }

    /// The miss that a failure's message reports.
    pub(crate) fn in_message(message: &str) -> Option<Self> {
        [Self::Input, Self::Output, Self::Boundary, Self::Member, Self::Precision]
            .into_iter()
            .find(|miss| message.ends_with(miss.advice()))
    }
}
