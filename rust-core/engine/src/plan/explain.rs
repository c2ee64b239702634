//! A stage in words, for `--dry-run` and `--report`.

use super::pipeline::Pipeline;
use super::sink::{FileFormat, SinkPlan};
use super::source::SourcePlan;
use super::stage::{Operator, Stage};
use crate::row::Order;
use crate::types::{Field, Schema};

fn list<T: AsRef<str>>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.as_ref().to_owned()).collect::<Vec<_>>().join(", ")
}

fn in_words(order: &Order, fields: &[Field]) -> String {
    list(
        order.columns().iter().map(|it| {
            format!("{}{}", fields[it.field].name, if it.descending { ":desc" } else { "" })
        }),
    )
}

impl Stage {
    /// The output's columns, unless its rows are whole records.
    pub(crate) fn output_schema(&self) -> Option<Schema> {
        let columns =
            self.column_options().map(|it| it.columns.clone()).filter(|it| !it.fields().is_empty());
        columns.or(Some(Pipeline::new(self).output)).filter(|it| !it.has_root())
    }

    fn selection_steps(&self) -> Vec<(&str, String)> {
        let (texts, selection) = match &self.source {
            SourcePlan::Files(options, _) => {
                let selection = &options.selection;
                let (filter, fields) = (selection.filter.as_ref(), selection.fields.as_ref());
                ([filter.map(|it| &it.text), None, fields.map(|it| &it.text)], selection)
            }
            SourcePlan::Collections(_, options) => {
                let (filter, stages) = (options.filter.as_ref(), options.stages.as_ref());
                let fields = options.fields.as_ref().map(|it| &it.text);
                ([filter.map(|it| &it.text), stages.map(|it| &it.text), fields], &options.selection)
            }
        };
        let given = ["query", "pipeline", "fields"]
            .into_iter()
            .zip(texts)
            .filter_map(|(step, text)| Some((step, text?.clone())));
        given.chain(selection.unwinds.iter().map(|it| ("unwind", it.path()))).collect()
    }

    fn sink_in_words(&self) -> String {
        let kind = match &self.sink {
            SinkPlan::Collection(write) if write.overwrites => {
                "a collection, replacing its documents".into()
            }
            SinkPlan::Collection(write) => {
                format!("a collection, with the mode {:?}", write.mode).to_lowercase()
            }
            SinkPlan::Files(FileFormat::Text, _) => "text".into(),
            SinkPlan::Files(FileFormat::Sequence { .. }, _) => "sequence".into(),
            SinkPlan::Files(format, _) => format.ending().replace('.', ""),
        };
        let folders = list(self.partition.iter().map(|column| &column.name));
        match (&folders[..], self.overwrites_partitions) {
            ("", _) => kind,
            (_, false) => format!("{kind}, in folders by {folders}"),
            (_, true) => {
                format!("{kind}, in folders by {folders}, replacing only those that get rows")
            }
        }
    }

    /// A line for each step.
    pub fn explain(&self) -> String {
        let (fields, output) = (self.source.schema().columns(), Pipeline::new(self).output);
        let mut steps = self.selection_steps();
        for operator in &self.operators {
            match operator {
                Operator::Aggregate { by, functions } => {
                    steps.extend(
                        (!by.columns().is_empty())
                            .then(|| ("group by", in_words(by, fields.fields()))),
                    );
                    steps.extend(
                        (!functions.is_empty())
                            .then(|| ("compute", list(functions.iter().map(|it| &it.name)))),
                    );
                }
                Operator::Sort(by) => steps.push(("sort by", in_words(by, fields.fields()))),
                Operator::Rank(by) if !by.columns().is_empty() => {
                    steps.push(("sort by", in_words(by, output.fields())))
                }
                Operator::Limit(limit) if limit.per == 0 => {
                    steps.push(("keep", format!("the first {}", limit.rows)))
                }
                Operator::Limit(limit) => {
                    steps.push(("keep", format!("the first {} of each group", limit.rows)))
                }
                _ => {}
            }
        }
        steps.push(("write", self.sink_in_words()));
        steps.extend(self.output_schema().map(|schema| ("columns", schema.to_string())));
        steps
            .into_iter()
            .map(|(step, text)| format!("  {step:9}{}\n", crate::printable(&text)))
            .collect()
    }
}
