//! Spark's predicates as a MongoDB filter that can only match too much. Spark applies the exact one.
//!
//! The server compares a value only with those of its own type, and a column also takes values that
//! convert to it. So a condition matches `{field: {op: literal}}`, or else any value of another type.
//! Arrays and symbols are left out of those types. No scalar column takes one, and an index would have to
//! be scanned whole for arrays, and through all strings for symbols.

use bson::oid::ObjectId;
use bson::{Bson, DateTime, Document, Regex, doc};
use serde::Deserialize;

use super::types::{DAY_MILLIS, SqlField, SqlType, Text};

/// A longer predicate, such as a very long `IN`, stays with Spark.
const LONGEST_PREDICATE: usize = 1 << 20;
const LONGEST_PATTERN: usize = 1000;

/// How deep `AND`, `OR` and `NOT` may alternate. The server limits a command's nesting.
const DEEPEST: usize = 20;

/// BSON's types, without `null`, `array` and `symbol`.
const TYPES: &str = "double string object binData undefined objectId bool date regex dbPointer javascript \
    javascriptWithScope int timestamp long decimal minKey maxKey";

const NUMBERS: &str = "int long double decimal";

/// One of Spark's V2 expressions. A literal is the text of its internal value, such as a time's microseconds.
#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Expression {
    Call(String, Vec<Expression>),
    Column(Vec<String>),
    Literal(String),
    Other(()),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Test {
    Equal,
    AtLeast,
    AtMost,
}

pub struct Translator<'a> {
    pub fields: &'a [SqlField],
    pub is_declared: bool,
    /// A value that does not fit is read as null.
    pub is_lenient: bool,
    /// A column that is not read from the documents.
    pub computed: Option<&'a str>,
    /// Asks whether the server orders strings as Spark does.
    pub has_simple_collation: &'a dyn Fn() -> bool,
}

fn joined(operator: &str, mut parts: Vec<Document>) -> Option<Document> {
    if parts.len() > 1 { Some(doc! { operator: parts }) } else { parts.pop() }
}

impl<'a> Translator<'a> {
    /// The filter for all of these predicates, each in JSON.
    pub fn filter(&self, predicates: &[String]) -> Document {
        let usable = predicates.iter().filter(|text| text.len() <= LONGEST_PREDICATE);
        let parsed: Vec<Expression> =
            usable.filter_map(|text| serde_json::from_str(text).ok()).collect();
        // Spark adds IS NOT NULL to each comparison, and that could lure the server to a worse index.
        let is_implied =
            |it: &&Expression| matches!(it, Expression::Call(name, _) if name == "IS_NOT_NULL");
        let (implied, others): (Vec<_>, Vec<_>) = parsed.iter().partition(is_implied);
        let all = |these: Vec<_>| {
            joined("$and", these.into_iter().filter_map(|it| self.superset(it, false, 0)).collect())
        };
        all(others).or_else(|| all(implied)).unwrap_or_default()
    }

    /// A filter for the rows in which the expression is true, or false if it is `negated`.
    fn superset(&self, expression: &Expression, negated: bool, depth: usize) -> Option<Document> {
        let Expression::Call(name, arguments) = expression else { return None };
        match (&name[..], &arguments[..]) {
            _ if depth > DEEPEST => None,
            ("NOT", [inner]) => self.superset(inner, !negated, depth + 1),
            ("AND" | "OR", _) => {
                let mut operands = Vec::new();
                flatten(name, expression, &mut operands);
                let parts = operands.into_iter().map(|it| self.superset(it, negated, depth + 1));
                match (name == "AND") != negated {
                    true => joined("$and", parts.flatten().collect()),
                    false => joined("$or", parts.collect::<Option<_>>()?),
                }
            }
            (_, [Expression::Column(names), rest @ ..]) => {
                let literal = |it: &'_ Expression| match it {
                    // Java has put U+FFFD in the place of any bytes that were not UTF-8.
                    Expression::Literal(text) if !text.contains('\u{fffd}') => Some(text.clone()),
                    _ => None,
                };
                let literals: Vec<_> = rest.iter().map(literal).collect::<Option<_>>()?;
                let (path, data_type) = self.column(names)?;
                self.condition(name, negated, &path, data_type, &literals)
            }
            _ => None,
        }
    }

    /// The path and type of a column, if a filter can name it.
    fn column(&self, names: &[String]) -> Option<(String, &'a SqlType)> {
        let (mut fields, mut steps, mut found) = (self.fields, Vec::new(), None);
        for name in names {
            let field = fields.iter().find(|it| it.name == *name && !it.is_collated)?;
            steps.push(&field.stored[..]);
            fields = if let SqlType::Struct(inner) = &field.data_type { inner } else { &[] };
            found = Some(&field.data_type);
        }
        let is_plain =
            |step: &&str| !step.is_empty() && !step.contains('.') && !step.starts_with('$');
        let is_stored = steps.iter().all(is_plain) && steps.first().copied() != self.computed;
        Some((steps.join("."), found.filter(|_| is_stored)?))
    }

    fn condition(
        &self,
        name: &str,
        negated: bool,
        path: &str,
        data_type: &SqlType,
        literals: &[String],
    ) -> Option<Document> {
        let exists = || Some(doc! { path: { "$exists": true } });
        let test = match (name, negated) {
            ("IS_NULL", false) | ("IS_NOT_NULL", true) if self.is_lenient => return None,
            // A blank string is null as a number.
            ("IS_NULL", false) | ("IS_NOT_NULL", true) => {
                let takes_blank = data_type.column_type(true).kind().is_number();
                let types: Vec<_> =
                    takes_blank.then_some("string").into_iter().chain(["undefined"]).collect();
                return joined("$or", vec![doc! { path: null }, doc! { path: { "$type": types } }]);
            }
            ("IS_NULL" | "IS_NOT_NULL", _) => return exists(),
            ("=" | "<=>" | "IN", false) | ("<>", true) => Test::Equal,
            (">" | ">=", false) | ("<" | "<=", true) => Test::AtLeast,
            ("<" | "<=", false) | (">" | ">=", true) => Test::AtMost,
            ("STARTS_WITH" | "ENDS_WITH" | "CONTAINS", false) => {
                return self.pattern(name, path, data_type, literals.first()?);
            }
            _ => return None,
        };
        if matches!(data_type, SqlType::Double | SqlType::Decimal { .. }) {
            return fractions(path, test, literals);
        }
        let (native, values) = self.values(data_type, test, literals)?;
        let operator = if test == Test::AtLeast { "$gte" } else { "$lte" };
        let mut ways: Vec<_> = match test {
            Test::Equal => vec![doc! { path: { "$in": values } }],
            _ => values.into_iter().map(|value| doc! { path: { operator: value } }).collect(),
        };
        ways.push(other_types(path, native));
        joined("$or", ways)
    }

    /// The BSON types that the server compares as Spark would, and the literals as values of those.
    fn values(
        &self,
        data_type: &SqlType,
        test: Test,
        literals: &[String],
    ) -> Option<(&'static str, Vec<Bson>)> {
        let each = |convert: &dyn Fn(&str) -> Option<Bson>| {
            literals.iter().map(|it| convert(it)).collect::<Option<Vec<_>>>()
        };
        let date = |millis: i64| Some(DateTime::from_millis(millis).into());
        Some(match data_type {
            SqlType::Boolean => ("bool", each(&|it| it.parse::<bool>().ok().map(Bson::from))?),
            SqlType::Byte | SqlType::Short | SqlType::Int | SqlType::Long => {
                (NUMBERS, each(&|it| it.parse::<i64>().ok().map(Bson::from))?)
            }
            SqlType::Date => {
                ("date", each(&|it| date(i64::from(it.parse::<i32>().ok()?) * DAY_MILLIS))?)
            }
            SqlType::Timestamp => {
                ("date", each(&|it| date(it.parse::<i64>().ok()?.div_euclid(1000)))?)
            }
            SqlType::String(Text::Uuid) if !self.is_declared && test == Test::Equal => {
                ("binData", each(&|it| bson::Uuid::parse_str(it).ok().map(Bson::from))?)
            }
            SqlType::String(Text::Json) => return None,
            SqlType::String(_) => {
                let ids = literals.iter().filter_map(|text| object_id(text, test).map(Bson::from));
                // Equal bytes are equal under any collation.
                match test == Test::Equal || (self.has_simple_collation)() {
                    true => {
                        ("objectId string", ids.chain(literals.iter().map(Bson::from)).collect())
                    }
                    false => ("objectId", ids.collect()),
                }
            }
            _ => return None,
        })
    }

    /// A regular expression ignores the collation.
    fn pattern(&self, name: &str, path: &str, data_type: &SqlType, text: &str) -> Option<Document> {
        if !matches!(data_type, SqlType::String(kind) if *kind != Text::Json)
            || text.len() > LONGEST_PATTERN
            || text.contains('\0')
        {
            return None;
        }
        let escape =
            |sign: char| sign.is_ascii_punctuation().then_some('\\').into_iter().chain([sign]);
        let escaped: String = text.chars().flat_map(escape).collect();
        let pattern = match name {
            "STARTS_WITH" => format!("^{escaped}"),
            "ENDS_WITH" => format!("{escaped}$"),
            _ => escaped,
        };
        let regex =
            Regex { pattern: pattern.try_into().ok()?, options: String::new().try_into().ok()? };
        joined("$or", vec![doc! { path: regex }, other_types(path, "string")])
    }
}

/// The double 0.1 and the decimal 0.1 convert to each other, and differ for the server. So each bound is
/// the next double outwards.
fn fractions(path: &str, test: Test, literals: &[String]) -> Option<Document> {
    let range = |text: &String| {
        let number = text.parse::<f64>().ok().filter(|number| !number.is_nan())?;
        let (low, high) = (number.next_down(), number.next_up());
        Some(match test {
            Test::Equal => doc! { path: { "$gte": low, "$lte": high } },
            Test::AtLeast => doc! { path: { "$gte": low } },
            Test::AtMost => doc! { path: { "$lte": high } },
        })
    };
    let mut ways: Vec<_> = literals.iter().map(range).collect::<Option<_>>()?;
    // Spark takes NaN for the greatest number.
    ways.extend((test == Test::AtLeast).then(|| doc! { path: f64::NAN }));
    ways.push(other_types(path, NUMBERS));
    joined("$or", ways)
}

fn flatten<'e>(operator: &str, expression: &'e Expression, operands: &mut Vec<&'e Expression>) {
    match expression {
        Expression::Call(name, arguments) if name == operator => {
            arguments.iter().for_each(|it| flatten(operator, it, operands));
        }
        other => operands.push(other),
    }
}

fn other_types(path: &str, native: &str) -> Document {
    let others: Vec<_> =
        TYPES.split_whitespace().filter(|name| !native.split(' ').any(|it| it == *name)).collect();
    doc! { path: { "$type": others } }
}

/// The id that has this text, or that bounds all ids whose texts pass the test. Texts sort as their ids do.
fn object_id(text: &str, test: Test) -> Option<ObjectId> {
    let digits: String =
        text.chars().take_while(|it| matches!(it, '0'..='9' | 'a'..='f')).take(24).collect();
    let padded = match test {
        Test::Equal => Some(digits).filter(|digits| digits == text)?,
        Test::AtLeast => format!("{digits:0<24}"),
        Test::AtMost => format!("{digits:f<24}"),
    };
    ObjectId::parse_str(padded).ok()
}
