//! The fields that each built-in job reads, and the operators that it applies to them.

use super::Job;
use super::fields::{Declared, column_name, items, partition_column, place};
use crate::Result;
use crate::base::error::refuse;
use crate::formats::Dialect;
use crate::formats::traffic::reader::TIME;
use crate::ops::aggregate::functions::{self, State};
use crate::ops::aggregate::{Function, ordered};
use crate::plan::presets;
use crate::plan::settings::{Format, Settings};
use crate::plan::stage::{Operator, PartitionColumn};
use crate::row::Order;
use crate::types::{Decimal, Field, Kind, Schema, Type, Unit};

pub struct Logic {
    pub schema: Schema,
    pub dialect: Dialect,
    pub operators: Vec<Operator>,
    /// Of a job without groups.
    pub partition: Vec<PartitionColumn>,
}

/// A function such as `count`, `avg:age` or `percentile:total:95`.
struct Call<'a> {
    definition: usize,
    field: &'a str,
    column: String,
    share: Option<i64>,
}

/// A percentage as its share of [`ordered::WHOLE`], and as a column's name starts with it.
fn percentage(text: &str) -> Option<(i64, String)> {
    let exact = Decimal::from_plain(text.trim().as_bytes())?.trimmed();
    let share = i64::try_from(exact.scaled(9)?)
        .ok()
        .filter(|share| (0..=ordered::WHOLE).contains(share))?;
    let mut digits = Vec::new();
    let name = if exact.write_plain(&mut digits) {
        String::from_utf8_lossy(&digits).replace('.', "_")
    } else {
        text.trim().replace('.', "_")
    };
    Some((share, format!("p{name}")))
}

fn parse_call(text: &str) -> Result<Call<'_>> {
    let (word, field) = text.split_once(':').unwrap_or((text, ""));
    let (word, field) = (word.trim(), field.trim());
    let mut public = functions::ALL.iter().enumerate().filter(|(_, known)| known.help.is_some());
    let usage =
        public.clone().map(|(_, known)| known.name.to_owned() + known.input.map_or("", |_| ":F"));
    let Some((definition, known)) =
        public.find(|(_, known)| known.name == word && (known.input.is_some() || field.is_empty()))
    else {
        return refuse(format!("{text:?} is none of {}", usage.collect::<Vec<_>>().join(", ")));
    };
    let (field, share, start) = match (&known.state, field.rsplit_once(':')) {
        (State::Percentile, Some((field, percent)))
            if let Some((share, start)) = percentage(percent) =>
        {
            (field.trim(), Some(share), start)
        }
        (State::Percentile, _) => {
            return refuse(format!(
                "--percentile {field}: write a field and a percentage from 0 to 100, as in total:95"
            ));
        }
        _ => (field, None, word.replace('-', "_")),
    };
    let column = if known.input.is_some() { format!("{start}_{field}") } else { start };
    Ok(Call { definition, field, column, share })
}

/// The operators that make a row of each group. Its fields are added to `fields`.
fn group(by: &[&str], declared: Declared, fields: &mut Vec<Field>) -> Result<(Operator, Order)> {
    let (mut indexes, mut order) = (Vec::new(), Order::default());
    for item in by {
        let index = *indexes.push_mut(place(fields, declared.key(item)?));
        order.push(item, index, &fields[index])?;
    }
    Ok((Operator::Project(indexes), order))
}

fn aggregate(by: &[&str], list: &str, declared: Declared) -> Result<(Vec<Field>, Vec<Operator>)> {
    let mut fields = Vec::new();
    let (groups, by) = group(by, declared, &mut fields)?;
    let calls = list.split(',').filter(|_| !list.trim().is_empty());
    let calls: Vec<_> = calls.map(parse_call).collect::<Result<_>>()?;
    let function = |&Call { definition, field, ref column, share }: &Call| {
        let (known, name) = (&functions::ALL[definition], column.clone());
        let Some(wanted) = known.input else {
            return Ok(Function { name, definition, input: None, reads_numerals: false, share });
        };
        // A field that one function reads as a number is a number for all that compare its values.
        let is_distinct = matches!(known.state, State::Distinct);
        let needs_number = |other: &Call| {
            other.field == field && functions::ALL[other.definition].input == Some(Kind::Number)
        };
        let read = match is_distinct {
            true => declared.key(field)?,
            false => declared
                .field(field, if calls.iter().any(needs_number) { Kind::Number } else { wanted })?,
        };
        if wanted == Kind::Number && !read.kind.is_number() {
            return refuse(format!("{name} needs a number, and {field} is {}", read.kind.name()));
        }
        let name =
            if is_distinct { format!("count_distinct_{}", read.column().name) } else { name };
        let (kind, reads_numerals) =
            (read.kind, !is_distinct && read.data_type == Type::Plain(Kind::Any));
        Ok(Function {
            name,
            definition,
            input: Some((place(&mut fields, read), kind)),
            reads_numerals,
            share,
        })
    };
    let functions: Vec<_> = calls.iter().map(function).collect::<Result<_>>()?;
    if by.columns().is_empty() && functions.is_empty() {
        return refuse("aggregate needs --by, or a function such as --count");
    } else if functions.iter().filter(|it| it.is_ordered()).count() > ordered::MOST_INPUTS {
        return refuse(format!(
            "a job takes {} distinct counts and percentiles at most",
            ordered::MOST_INPUTS
        ));
    }
    Ok((fields, vec![groups, Operator::Aggregate { by, functions }]))
}

/// Sums up and down for each group. Their total is added at the end, which keeps the rows short.
fn flow_sum(by: &[&str], declared: Declared) -> Result<(Vec<Field>, Vec<Operator>)> {
    let mut fields = Vec::from(presets::traffic()?);
    if let Some(item) =
        by.iter().find(|it| !matches!(Unit::split(it.trim()), (None, "phone") | (Some(_), TIME)))
    {
        return refuse(format!(
            "--by: {item:?} is none of phone, year(time), month(time), day(time), hour(time)"
        ));
    }
    let known = Schema::of(vec![fields[0].clone(), Field::new(TIME, Kind::Date)]);
    let (groups, order) = group(by, Declared { schema: Some(&known), ..declared }, &mut fields)?;
    let definition =
        functions::ALL.iter().position(|known| known.name == "total").unwrap_or_default();
    let sum = |field: usize| Function {
        name: fields[field].name.clone(),
        definition,
        input: Some((field, Kind::Long)),
        reads_numerals: false,
        share: None,
    };
    let sums = Operator::Aggregate { by: order, functions: vec![sum(1), sum(2)] };
    let total =
        Operator::AddColumns(Field { sum_of: Some([by.len(), by.len() + 1]), ..fields[3].clone() });
    Ok((fields, vec![groups, sums, total]))
}

/// The items that come before a job's own order: the partition's, and then the others of `--per`.
pub fn leading_items<'a>(partition_by: Option<&'a str>, per: Option<&'a str>) -> Vec<&'a str> {
    let mut all = items(partition_by);
    let names: Vec<_> = all.iter().map(|item| column_name(item)).collect();
    all.extend(items(per).into_iter().filter(|item| !names.contains(&column_name(item))));
    all
}

impl Logic {
    /// A job that writes records in the order `by`, which may be empty. With a schema the output has its
    /// fields, and without one it has each record whole, as this kind.
    fn records(by: &[&str], declared: Declared, whole: Kind, settings: &Settings) -> Result<Self> {
        let mut fields =
            declared.schema.map_or_else(|| vec![declared.whole(whole)], |it| it.fields().into());
        let (shown, depth) = (fields.len(), items(settings.partition_by.as_deref()).len());
        let per = settings.per.as_deref().filter(|_| !by.is_empty());
        let leading = leading_items(settings.partition_by.as_deref(), per);
        let (mut order, mut carried, mut partition) = (Order::default(), Vec::new(), Vec::new());
        for (nth, item) in leading.iter().chain(by).enumerate() {
            let mut field = declared.key(item)?;
            // A key that is not written can take a time's milliseconds for the time.
            field.truncate |=
                nth >= leading.len() && declared.schema.is_none() && field.data_type.is_dynamic();
            let index = place(&mut fields, field);
            order.push(item, index, &fields[index])?;
            if nth < depth {
                partition.push(partition_column(&fields[index], shown + nth)?);
                carried.push(index);
            }
        }
        let mut operators = vec![Operator::Project((0..shown).collect()), Operator::Carry(carried)];
        match (by, depth) {
            ([], 0) => {}
            ([], _) => operators.push(Operator::Cluster(order)),
            _ => operators.push(Operator::Sort(order)),
        }
        Ok(Self { schema: Schema::of(fields), dialect: Dialect::Table, operators, partition })
    }

    pub fn of(job: Job, settings: &Settings) -> Result<Self> {
        let (by, types) = (items(settings.by.as_deref()), settings.optional_types());
        let (schema, zone) = (settings.schema.as_deref(), settings.time_zone.as_ref());
        let given = Declared { schema, types: Some(&types), zone };
        let whole = if settings.format == Format::Text { Kind::Line } else { Kind::Bson };
        let (fields, mut operators) = match job {
            Job::AgeCount => aggregate(&["age"], "count", Declared::all(&presets::AGE.parse()?))?,
            Job::Aggregate => aggregate(&by, &settings.functions, given)?,
            Job::FlowSum => flow_sum(&items(settings.flow_by.as_deref().or(Some("phone"))), given)?,
            Job::FlowSort => {
                let (by, traffic) = (items(Some(presets::RANKING)), presets::traffic()?);
                return Ok(Self {
                    dialect: Dialect::Logs,
                    ..Self::records(&by, Declared::all(&traffic), whole, settings)?
                });
            }
            Job::Sort if by.is_empty() => return refuse("ferrodoop.by is not set"),
            Job::Sort => return Self::records(&by, given, whole, settings),
            Job::Export | Job::Import => return Self::records(&[], given, Kind::Bson, settings),
        };
        if job == Job::AgeCount {
            operators.insert(0, Operator::SkipNullKeys);
        }
        let dialect = if job == Job::FlowSum { Dialect::Logs } else { Dialect::Table };
        Ok(Self { schema: Schema::of(fields), dialect, operators, partition: Vec::new() })
    }
}
