//! The fields that each built-in job reads, and the operators that it applies to them.

use super::{Job, refuse};
use crate::Result;
use crate::formats::Dialect;
use crate::ops::aggregate::{Function, functions};
use crate::plan::presets;
use crate::plan::settings::{Format, Settings};
use crate::plan::stage::Operator;
use crate::row::{Order, name_in};
use crate::types::{Field, Kind, Schema, Type};

pub struct Logic {
    pub schema: Schema,
    pub dialect: Dialect,
    pub operators: Vec<Operator>,
}

/// What the user has said about the fields.
#[derive(Clone, Copy, Default)]
struct Declared<'a> {
    /// Every field.
    schema: Option<&'a Schema>,
    /// Some of them.
    types: Option<&'a Schema>,
}

impl<'a> Declared<'a> {
    fn all(schema: &'a Schema) -> Self {
        Self { schema: Some(schema), types: None }
    }

    /// The field as the user has declared it, or else with a kind that its values decide.
    fn field(self, name: &str, dynamic: Kind) -> Result<Field> {
        match (self.schema, self.types.and_then(|types| types.field_in_any_case(name))) {
            _ if name.is_empty() => refuse("a field's name is empty"),
            (Some(schema), _) => Ok(schema.fields()[schema.index(name)?].clone()),
            (_, Some(typed)) => Ok(Field { name: name.into(), ..typed.clone() }),
            _ => Ok(Field::new(name, dynamic)),
        }
    }

    fn key_fields(self, by: &str) -> Result<Vec<Field>> {
        by.split(',').map(|item| self.field(name_in(item), Kind::Any)).collect()
    }

    fn whole(self, kind: Kind) -> Field {
        Field::whole_with(kind, self.types.map_or(&[], Schema::fields))
    }
}

/// Parses a function such as `count` or `avg:age`, into its index and the name of its field.
fn parse_function(text: &str) -> Result<(usize, &str)> {
    let (word, source) = text.split_once(':').unwrap_or((text, ""));
    let (word, source) = (word.trim(), source.trim());
    let mut public = functions::ALL.iter().enumerate().filter(|(_, known)| known.help.is_some());
    let usage =
        public.clone().map(|(_, known)| known.name.to_owned() + known.input.map_or("", |_| ":F"));
    match public
        .find(|(_, known)| known.name == word && (known.input.is_some() || source.is_empty()))
    {
        Some((definition, _)) => Ok((definition, source)),
        None => refuse(format!("{text:?} is none of {}", usage.collect::<Vec<_>>().join(", "))),
    }
}

fn aggregate(by: &str, list: &str, declared: Declared) -> Result<(Schema, Vec<Operator>)> {
    let mut fields = declared.key_fields(by)?;
    let groups = Operator::Project((0..fields.len()).collect());
    let items = list.split(',').filter(|_| !list.trim().is_empty());
    let items: Vec<_> = items.map(parse_function).collect::<Result<_>>()?;
    let function = |&(definition, source): &(usize, &str)| {
        let known = &functions::ALL[definition];
        let Some(wanted) = known.input else {
            return Ok(Function {
                name: known.name.into(),
                definition,
                input: None,
                reads_numerals: false,
            });
        };
        // A field that one function reads as a number is a number for all of them.
        let needs_number = |&(other, name): &(usize, &str)| {
            name == source && functions::ALL[other].input == Some(Kind::Number)
        };
        let dynamic = if items.iter().any(needs_number) { Kind::Number } else { wanted };
        let (name, read) = (format!("{}_{source}", known.name), declared.field(source, dynamic)?);
        if wanted == Kind::Number && !read.kind.is_number() {
            return refuse(format!("{name} needs a number, and {source} is {}", read.kind.name()));
        }
        let (kind, reads_numerals) = (read.kind, read.data_type == Type::Plain(Kind::Any));
        let index = fields.iter().position(|known| *known == read).unwrap_or(fields.len());
        fields.extend((index == fields.len()).then_some(read));
        Ok(Function { name, definition, input: Some((index, kind)), reads_numerals })
    };
    let functions = items.iter().map(function).collect::<Result<_>>()?;
    let schema = Schema::of(fields);
    let by = Order::parse(by, &schema)?;
    Ok((schema, vec![groups, Operator::Aggregate { by, functions }]))
}

fn every_field(schema: &Schema) -> Operator {
    Operator::Project((0..schema.fields().len()).collect())
}

/// With a schema the output has its fields, and without one it has each record whole.
fn sort(by: &str, declared: Declared, format: Format) -> Result<(Schema, Vec<Operator>)> {
    let (schema, projection) = match declared.schema {
        Some(schema) => (schema.clone(), every_field(schema)),
        None => {
            let mut fields = declared.key_fields(by)?;
            let whole = Operator::Project(vec![fields.len()]);
            fields.push(declared.whole(if format == Format::Text {
                Kind::Line
            } else {
                Kind::Bson
            }));
            (Schema::of(fields), whole)
        }
    };
    let order = Order::parse(by, &schema)?;
    Ok((schema, vec![projection, Operator::Sort(order)]))
}

/// Sums up and down for each phone. Their total is added at the end, which keeps the rows short.
fn flow_sum() -> Result<(Schema, Vec<Operator>)> {
    let schema = presets::traffic()?;
    let definition =
        functions::ALL.iter().position(|known| known.name == "total").unwrap_or_default();
    let sum = |field: usize| Function {
        name: schema.fields()[field].name.clone(),
        definition,
        input: Some((field, Kind::Long)),
        reads_numerals: false,
    };
    let sums = Operator::Aggregate {
        by: Order::parse("phone", &schema)?,
        functions: vec![sum(1), sum(2)],
    };
    let total = Operator::AddColumns(schema.fields()[3].clone());
    Ok((schema, vec![Operator::Project(vec![0]), sums, total]))
}

impl Logic {
    pub fn of(job: Job, settings: &Settings) -> Result<Self> {
        let by = || settings.by.as_deref().map_or_else(|| refuse("ferrodoop.by is not set"), Ok);
        let types = settings.optional_types();
        let given = Declared { schema: settings.schema.as_deref(), types: Some(&types) };
        let (schema, mut operators) = match job {
            Job::AgeCount => aggregate("age", "count", Declared::all(&presets::AGE.parse()?))?,
            Job::FlowSum => flow_sum()?,
            Job::FlowSort => {
                sort(presets::RANKING, Declared::all(&presets::traffic()?), settings.format)?
            }
            Job::Aggregate => aggregate(by()?, &settings.functions, given)?,
            Job::Sort => sort(by()?, given, settings.format)?,
            Job::Export | Job::Import => {
                let schema = given
                    .schema
                    .cloned()
                    .unwrap_or_else(|| Schema::of(vec![given.whole(Kind::Bson)]));
                (schema.clone(), vec![every_field(&schema)])
            }
        };
        if job == Job::AgeCount {
            operators.insert(0, Operator::SkipNullKeys);
        }
        let logs = matches!(job, Job::FlowSum | Job::FlowSort);
        Ok(Self { schema, dialect: if logs { Dialect::Logs } else { Dialect::Table }, operators })
    }
}
