//! Reads a filter in MongoDB's syntax, and refuses by name the operators that it does not have.

use std::cmp::Ordering;
use std::str::FromStr;

use bson::spec::ElementType;
use bson::{RawBson, RawBsonRef as Bson, RawDocument};
use pcre2::bytes::RegexBuilder;

use super::filter::{Condition, Filter, Logic};
use super::predicate::Predicate;
use crate::base::error::refuse;
use crate::document::json::{self, Form};
use crate::types::Kind;
use crate::types::convert::convert;
use crate::{Error, Result};

/// MongoDB's name for each type, in the order of their numbers from 1.
const TYPE_NAMES: &str = "double string object array binData undefined objectId bool date null regex \
    dbPointer javascript symbol javascriptWithScope int timestamp long decimal";

const JOINERS: [&str; 3] = ["$and", "$or", "$nor"];

fn unknown<T>(operator: &str) -> Result<T> {
    refuse(format!(
        "the operator {operator} cannot be used here on files, which take $eq, $ne, $gt, $gte, $lt, \
         $lte, $in, $nin, $exists, $type, $regex, $size, $elemMatch, $not, $and, $or and $nor"
    ))
}

fn needs<T>(operator: &str, what: &str, value: Bson) -> Result<T> {
    refuse(format!("{operator} needs {what}, and has {}", json::show(value, Form::Relaxed)))
}

/// The first name of a document, if that is an operator. A DBRef is a value.
fn first_operator<'a>(value: Bson<'a>) -> Option<&'a str> {
    let name = value.as_document()?.iter().next()?.ok()?.0.as_str();
    (name.starts_with('$') && !["$ref", "$id", "$db"].contains(&name)).then_some(name)
}

fn whole_number(value: Bson) -> Option<i64> {
    let number = convert(Kind::Long, false, value).ok().filter(|_| value.as_str().is_none())?;
    number.value().to_long()
}

/// The truth of a flag, as `$exists` and a projection read it.
pub(super) fn is_true(value: Bson) -> bool {
    !matches!(value, Bson::Boolean(false) | Bson::Null | Bson::Undefined)
        && whole_number(value) != Some(0)
}

fn types(value: Bson) -> Result<Vec<ElementType>> {
    use ElementType::{Decimal128, Double, Int32, Int64, MaxKey, MinKey};
    let number = match value {
        Bson::String("number") => return Ok(vec![Double, Int32, Int64, Decimal128]),
        Bson::String("minKey") => Some(MinKey as i64),
        Bson::String("maxKey") => Some(MaxKey as i64),
        Bson::String(name) => {
            (1..).zip(TYPE_NAMES.split(' ')).find(|it| it.1 == name).map(|it| it.0)
        }
        _ => whole_number(value).filter(|number| (-1..=127).contains(number)),
    };
    match number.and_then(|number| ElementType::from(number as u8)) {
        Some(found) => Ok(vec![found]),
        None => needs("$type", "the name or the number of a BSON type", value),
    }
}

fn regex(pattern: &str, options: &str) -> Result<Predicate> {
    if let Some(flag) = options.chars().find(|&flag| !"imsux".contains(flag)) {
        return refuse(format!("$regex: the option {flag:?} is none of i, m, s, u, x"));
    }
    let compiled = RegexBuilder::new()
        .utf(true)
        .caseless(options.contains('i'))
        .multi_line(options.contains('m'))
        .dotall(options.contains('s'))
        .extended(options.contains('x'))
        .jit_if_available(true)
        .max_jit_stack_size(Some(16 << 20))
        .build(pattern)
        .map_err(|why| Error::Usage(format!("$regex {pattern:?}: {why}")))?;
    let written = bson::Regex { pattern: pattern.try_into()?, options: options.try_into()? };
    Ok(Predicate::Regex(compiled, written.into()))
}

fn items<'a>(operator: &str, value: Bson<'a>) -> Result<Vec<Bson<'a>>> {
    match value {
        Bson::Array(items) => Ok(items.into_iter().collect::<Result<_, _>>()?),
        _ => needs(operator, "an array", value),
    }
}

fn not(logic: Logic) -> Logic {
    Logic::Not(logic.into())
}

/// A list of one needs no operator above it.
fn all(mut members: Vec<Logic>) -> Logic {
    if members.len() == 1 { members.remove(0) } else { Logic::All(members) }
}

/// Gathers the conditions of one filter.
struct Parser(Vec<Condition>);

impl Parser {
    fn filter(parse: impl FnOnce(&mut Self) -> Result<Logic>) -> Result<Filter> {
        let mut parser = Self(Vec::new());
        Ok(Filter { logic: parse(&mut parser)?, conditions: parser.0 })
    }

    fn condition(&mut self, path: &str, predicate: Predicate) -> Logic {
        let steps = path.split('.').map(String::from).collect();
        self.0.push(Condition { path: path.into(), steps, predicate });
        Logic::Condition(self.0.len() - 1)
    }

    /// Equal to one of the values, or matched by one that is a regular expression.
    fn one_of(&mut self, path: &str, values: &[Bson]) -> Result<Logic> {
        let (mut members, mut plain) = (Vec::new(), Vec::new());
        for &value in values {
            match value {
                Bson::RegularExpression(it) => {
                    let predicate = regex(it.pattern.as_str(), it.options.as_str())?;
                    members.push(self.condition(path, predicate));
                }
                _ if first_operator(value).is_some() => return needs("$in", "values", value),
                _ => plain.push(RawBson::from(value)),
            }
        }
        if members.is_empty() {
            return Ok(self.condition(path, Predicate::one_of(plain)));
        }
        members.extend((!plain.is_empty()).then(|| self.condition(path, Predicate::one_of(plain))));
        Ok(Logic::Any(members))
    }

    fn operator(&mut self, path: &str, name: &str, value: Bson, options: &str) -> Result<Logic> {
        let range = |side, is_closed| Predicate::Range { side, is_closed, operand: value.into() };
        let predicate = match (name, value) {
            ("$ne" | "$gt" | "$gte" | "$lt" | "$lte", Bson::RegularExpression(_)) => {
                return needs(name, "a value that is no regular expression", value);
            }
            ("$eq", _) => Predicate::one_of(vec![value.into()]),
            ("$ne", _) => return self.operator(path, "$eq", value, "").map(not),
            ("$gt" | "$gte", _) => range(Ordering::Greater, name == "$gte"),
            ("$lt" | "$lte", _) => range(Ordering::Less, name == "$lte"),
            ("$in", _) => return self.one_of(path, &items(name, value)?),
            ("$nin", _) => return self.one_of(path, &items(name, value)?).map(not),
            ("$exists", _) if is_true(value) => Predicate::Exists,
            ("$exists", _) => return Ok(not(self.condition(path, Predicate::Exists))),
            ("$type", Bson::Array(_)) => {
                let each = items(name, value)?.into_iter().map(types);
                Predicate::Type(each.collect::<Result<Vec<_>>>()?.concat())
            }
            ("$type", _) => Predicate::Type(types(value)?),
            ("$regex", Bson::String(pattern)) => regex(pattern, options)?,
            ("$regex", Bson::RegularExpression(it)) => {
                regex(it.pattern.as_str(), &[it.options.as_str(), options].concat())?
            }
            ("$regex", _) => return needs(name, "a string", value),
            ("$size", _) => match whole_number(value).map(usize::try_from) {
                Some(Ok(size)) => Predicate::Size(size),
                _ => return needs(name, "a whole number that is not negative", value),
            },
            ("$elemMatch", Bson::Document(inner)) => {
                let is_of_values = first_operator(value).is_some_and(|it| !JOINERS.contains(&it));
                let filter = Self::filter(|parser| match is_of_values {
                    true => parser.operators("", inner),
                    false => parser.document(inner),
                })?;
                Predicate::ElemMatch { filter: filter.into(), is_of_values }
            }
            ("$not", Bson::RegularExpression(_)) => return self.one_of(path, &[value]).map(not),
            ("$not", Bson::Document(inner)) if first_operator(value).is_some() => {
                return self.operators(path, inner).map(not);
            }
            ("$not", _) => return needs(name, "operators or a regular expression", value),
            ("$elemMatch", _) => return needs(name, "a document", value),
            _ => return unknown(name),
        };
        Ok(self.condition(path, predicate))
    }

    fn operators(&mut self, path: &str, operators: &RawDocument) -> Result<Logic> {
        let mut members = Vec::new();
        let options = operators.get_str("$options").unwrap_or_default();
        for field in operators {
            let (name, value) = field?;
            match (name.as_str(), value) {
                ("$options", Bson::String(_)) if operators.get("$regex")?.is_some() => {}
                ("$options", _) => return needs("$options", "a string, beside a $regex", value),
                (name, _) => members.push(self.operator(path, name, value, options)?),
            }
        }
        Ok(all(members))
    }

    fn document(&mut self, filter: &RawDocument) -> Result<Logic> {
        let mut members = Vec::new();
        for field in filter {
            let (name, value) = field?;
            members.push(match (name.as_str(), value) {
                (name, _) if JOINERS.contains(&name) => self.joined(name, value)?,
                (name, _) if name.starts_with('$') => return unknown(name),
                (path, Bson::Document(inner)) if first_operator(value).is_some() => {
                    self.operators(path, inner)?
                }
                (path, _) => self.one_of(path, &[value])?,
            });
        }
        Ok(all(members))
    }

    fn joined(&mut self, joiner: &str, value: Bson) -> Result<Logic> {
        let filters: Option<Vec<_>> =
            items(joiner, value)?.iter().map(|it| it.as_document()).collect();
        let Some(filters) = filters.filter(|filters| !filters.is_empty()) else {
            return needs(joiner, "an array of one or more filters", value);
        };
        let members = filters.into_iter().map(|it| self.document(it)).collect::<Result<_>>()?;
        Ok(match joiner {
            "$and" => all(members),
            "$or" => Logic::Any(members),
            _ => not(Logic::Any(members)),
        })
    }
}

impl FromStr for Filter {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let bytes = json::to_bson(text)?;
        Parser::filter(|parser| parser.document(RawDocument::from_bytes(&bytes)?))
    }
}
