//! Parses each line of a traffic log into a phone number and the fields of a `FlowBean`.

use super::layout::{Layout, Traffic};
use super::sniff;
use crate::Result;
use crate::formats::text::lines::{Line, Sample};
use crate::formats::text::reader::{Head, LineOutcome, Parser, TextOptions};
use crate::types::{Schema, Value};

#[derive(Clone)]
pub struct Logs {
    layout: Layout,
    schema: Schema,
}

impl Logs {
    pub fn sniff(sample: &Sample, options: &TextOptions) -> Head<Self> {
        let Head { parser, first_record } = sniff::sniff(sample, options.columns);
        Head {
            parser: parser.map(|layout| Self { layout, schema: options.schema.clone() }),
            first_record,
        }
    }
}

impl Parser for Logs {
    #[inline(always)]
    fn parse(&mut self, line: &Line, take: impl FnOnce(&[Value]) -> Result<()>) -> LineOutcome {
        match self.layout.parse(line) {
            Ok(Traffic { phone, up, down }) => {
                let mut values = [Value::Str(phone), Value::Int(up), Value::Int(down), Value::Null];
                LineOutcome::Taken(match self.schema.derive(&mut values, 1..3) {
                    Ok(()) => take(&values),
                    Err(error) => Err(error.at(format_args!("offset {}", line.offset))),
                })
            }
            Err(fault) => LineOutcome::Bad(fault.into()),
        }
    }
}
