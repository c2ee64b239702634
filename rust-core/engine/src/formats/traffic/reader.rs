//! Parses each line of a traffic log into a phone number, the fields of a `FlowBean`, and its time.

use bson::{DateTime, RawBsonRef as Bson};
use smallvec::SmallVec;

use super::layout::{Layout, Traffic};
use super::sniff;
use crate::Result;
use crate::base::did_you_mean;
use crate::base::error::refuse;
use crate::formats::text::lines::{Line, Sample};
use crate::formats::text::reader::{Head, LineOutcome, Parser, TextOptions};
use crate::query::Filter;
use crate::types::{Cell, Kind, Schema, Value, Values};

/// The name of the time. The fields of a schema after the first four are buckets of it.
pub const TIME: &str = "time";
const FIELDS: [&str; 5] = ["phone", "up", "down", "total", TIME];

/// The filter with its operands in the types of a log's fields.
fn fitted(filter: &Filter) -> Result<Filter> {
    let mut filter = filter.clone();
    for condition in &mut filter.conditions {
        condition.fit_to(match &condition.path[..] {
            "phone" => Kind::Text,
            TIME => Kind::Date,
            path if FIELDS.contains(&path) => Kind::Long,
            path => {
                return refuse(format!(
                    "--query: a log has only {FIELDS:?}, and no {path:?}{}",
                    did_you_mean(path, FIELDS)
                ));
            }
        })?;
    }
    Ok(filter)
}

#[derive(Clone)]
pub struct Logs {
    layout: Layout,
    schema: Schema,
    filter: Option<Filter>,
    /// The job reads no time, and takes every line.
    is_plain: bool,
}

impl Logs {
    pub fn sniff(sample: &Sample, options: &TextOptions) -> Head<Self> {
        let Head { parser, first_record } = sniff::sniff(sample, options.columns);
        let logs = |layout| {
            let filter = options.selection.filter.as_deref().map(fitted).transpose()?;
            let is_plain = filter.is_none() && options.schema.fields().len() == 4;
            Ok(Self { layout, schema: options.schema.clone(), filter, is_plain })
        };
        Head { parser: parser.and_then(logs), first_record }
    }

    #[inline(never)]
    fn select(
        &self,
        line: &Line,
        traffic: [Value; 4],
        take: impl FnOnce(&[Value]) -> Result<()>,
    ) -> Result<LineOutcome> {
        let time =
            || self.layout.time(line.text).map(|it| Bson::DateTime(DateTime::from_millis(it)));
        let value = |path: &str| match FIELDS
            .iter()
            .position(|it| *it == path)
            .and_then(|at| traffic.get(at))
        {
            Some(value) => Ok(value.to_bson(Kind::Long)),
            None => time(),
        };
        if let Some(filter) = &self.filter
            && !filter
                .holds(|_, condition| condition.matches_value(Some(value(&condition.path)?)))?
        {
            return Ok(LineOutcome::Filtered);
        }
        let buckets =
            self.schema.fields()[traffic.len()..].iter().map(|field| field.convert(time()?));
        let buckets: SmallVec<Cell, 1> = buckets.collect::<Result<_>>()?;
        Ok(LineOutcome::Taken(take(
            &traffic.into_iter().chain(buckets.iter().map(Cell::value)).collect::<Values>(),
        )))
    }
}

impl Parser for Logs {
    #[inline(always)]
    fn parse(&mut self, line: &Line, take: impl FnOnce(&[Value]) -> Result<()>) -> LineOutcome {
        match self.layout.parse(line) {
            Ok(Traffic { phone, up, down }) => {
                let mut values = [Value::Str(phone), Value::Int(up), Value::Int(down), Value::Null];
                LineOutcome::Taken(match self.schema.derive(&mut values, 1..3) {
                    Ok(()) if self.is_plain => take(&values),
                    Ok(()) => {
                        return self.select(line, values, take).unwrap_or_else(LineOutcome::Bad);
                    }
                    Err(error) => Err(error.at(format_args!("offset {}", line.offset))),
                })
            }
            Err(fault) => LineOutcome::Bad(fault.into()),
        }
    }
}
