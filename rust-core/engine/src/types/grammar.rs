//! The one text form of schemas.
//!
//! ```text
//! fields   field, field, ...
//! field    name:type, then any of `?`, `truncate`, `or-blank` and `=a+b`
//! name     any text up to the colon, or a JSON string
//! type     a word of `Kind::ALL`, uuid, json, decimal(P,S), list<type> or struct<fields>
//! ```

use std::collections::HashMap;
use std::fmt::{self, Display};

use super::data_type::{MAX_NESTING, MAX_PRECISION, Type};
use super::kind::Kind;
use super::schema::{Field, Schema};
use crate::base::error::{printable_json, refuse};
use crate::{Error, Result};

/// The text that is left to parse.
struct Parser<'a>(&'a str);

impl<'a> Parser<'a> {
    fn accept(&mut self, sign: char) -> bool {
        self.0.trim_start().strip_prefix(sign).map(|rest| self.0 = rest).is_some()
    }

    fn expect(&mut self, sign: char) -> Result<()> {
        if self.accept(sign) { Ok(()) } else { self.missing(sign) }
    }

    fn missing<T>(&self, sign: char) -> Result<T> {
        refuse(match &self.0.trim_end().chars().take(40).collect::<String>()[..] {
            "" => format!("\"{sign}\" is needed at the end"),
            rest => format!("\"{sign}\" is needed at {rest:?}"),
        })
    }

    fn until(&mut self, ends: impl Fn(char) -> bool) -> &'a str {
        let text = self.0.trim_start();
        let (word, rest) = text.split_at(text.find(ends).unwrap_or(text.len()));
        self.0 = rest;
        word.trim_end()
    }

    fn word(&mut self) -> &'a str {
        self.until(|sign| sign.is_whitespace() || ",<>()?".contains(sign))
    }

    fn name(&mut self) -> String {
        let mut strings = serde_json::Deserializer::from_str(self.0).into_iter::<String>();
        match strings.next() {
            Some(Ok(name)) if self.0[strings.byte_offset()..].trim_start().starts_with(':') => {
                self.0 = &self.0[strings.byte_offset()..];
                name
            }
            _ => self.until(|sign| ":,".contains(sign)).into(),
        }
    }

    fn decimal(&mut self) -> Result<Type> {
        let precision = self.word().parse().unwrap_or(0);
        self.expect(',')?;
        let scale = self.word().parse().unwrap_or(u8::MAX);
        if !(1..=MAX_PRECISION).contains(&precision) || scale > precision {
            return refuse(format!(
                "a decimal has 1 to {MAX_PRECISION} digits, and some of those after the point: decimal(38,2)"
            ));
        }
        self.expect(')').map(|()| Type::Decimal { precision, scale })
    }

    fn data_type(&mut self, depth: usize) -> Result<Type> {
        let typed = self.word();
        match &typed.to_ascii_lowercase()[..] {
            "list" | "struct" if depth >= MAX_NESTING => {
                refuse(format!("types nest {MAX_NESTING} levels at most; use json"))
            }
            word @ ("list" | "struct") => {
                self.expect('<')?;
                let nested = match word {
                    "list" => Type::List(Box::new(self.data_type(depth + 1)?)),
                    _ => Type::Struct(self.fields(depth + 1)?),
                };
                self.accept('?');
                self.expect('>').map(|()| nested)
            }
            "decimal" if self.accept('(') => self.decimal(),
            "uuid" => Ok(Type::Uuid),
            "json" => Ok(Type::Plain(Kind::Any)),
            word => match Kind::ALL.iter().find(|(name, _)| *name == word) {
                Some(&(_, kind)) => Ok(Type::Plain(kind)),
                None => refuse(format!(
                    "{typed:?} is none of {}, json, uuid, decimal(P,S), list<T>, struct<name:T>",
                    Kind::ALL.map(|(name, _)| name).join(", ")
                )),
            },
        }
    }

    fn field(
        &mut self,
        name: &str,
        is_quoted: bool,
        earlier: &HashMap<String, usize>,
        depth: usize,
    ) -> Result<Field> {
        if !self.accept(':') {
            return refuse("write it as name:type");
        } else if (name.is_empty() && !is_quoted) || earlier.contains_key(name) {
            return refuse("each field needs a name of its own");
        }
        let mut field = Field::typed(name, self.data_type(depth)?);
        field.optional = self.accept('?');
        let index = |name: &str| {
            earlier
                .get(name)
                .map_or_else(|| refuse(format!("there is no field {name:?}")), |&at| Ok(at))
        };
        loop {
            let word = self.word();
            match (word, word.strip_prefix('=').and_then(|sum| sum.split_once('+'))) {
                ("", _) => return Ok(field),
                _ if depth > 0 => return refuse(format!("a nested field takes no {word:?}")),
                ("truncate", _) => field.truncate = true,
                ("or-blank", _) => field.or_blank = true,
                (_, Some((a, b))) => field.sum_of = Some([index(a)?, index(b)?]),
                _ => return refuse(format!("unknown word {word:?}")),
            }
        }
    }

    fn fields(&mut self, depth: usize) -> Result<Vec<Field>> {
        let (mut fields, mut places) = (Vec::new(), HashMap::new());
        while fields.is_empty() || self.accept(',') {
            let (is_quoted, name) = (self.0.trim_start().starts_with('"'), self.name());
            let field = self.field(&name, is_quoted, &places, depth);
            fields.push(field.map_err(|error| error.at(format_args!("schema field {name:?}")))?);
            places.insert(name, fields.len() - 1);
        }
        Ok(fields)
    }
}

impl std::str::FromStr for Schema {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut parser = Parser(text);
        let fields = parser.fields(0)?;
        if parser.0.trim().is_empty() { Ok(Self::of(fields)) } else { parser.missing(',') }
    }
}

/// The name as a schema's text has it. No character of it can steer a terminal.
pub(crate) fn quote_name(name: &str) -> String {
    if !name.is_empty() && name.chars().all(|sign| sign.is_alphanumeric() || sign == '_') {
        return name.into();
    }
    printable_json(&serde_json::Value::from(name).to_string())
}

fn write_fields(fields: &[Field], out: &mut fmt::Formatter) -> fmt::Result {
    fields.iter().enumerate().try_for_each(|(index, Field { name, data_type, optional, .. })| {
        write!(out, "{}{}:", if index > 0 { ", " } else { "" }, quote_name(name))?;
        data_type.fmt(out)?;
        out.write_str(if out.alternate() && *optional { "?" } else { "" })
    })
}

impl Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Plain(Kind::Any) => out.write_str("json"),
            Self::Plain(kind) => out.write_str(kind.name()),
            Self::Decimal { precision, scale } => write!(out, "decimal({precision},{scale})"),
            Self::Null => out.write_str("string"),
            Self::Uuid => out.write_str("uuid"),
            Self::Bucket(bucket) => out.write_str(bucket.kind().name()),
            Self::List(item) => {
                out.write_str("list<").and_then(|()| item.fmt(out))?;
                out.write_str(">")
            }
            Self::Struct(fields) => {
                out.write_str("struct<").and_then(|()| write_fields(fields, out))?;
                out.write_str(">")
            }
        }
    }
}

/// The names and the types, as the columns of a table. With `{:#}`, optional fields have their `?`.
impl Display for Schema {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write_fields(self.fields(), out)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_records_spelling_and_a_columns_mix_freely() {
        let text =
            r#"a (kg):int? truncate, "b,:":LIST<struct<c:decimal(9,2)?, d.e:uuid>>?, f:long =g+g"#;
        assert!(text.parse::<Schema>().unwrap_err().to_string().contains("no field \"g\""));
        let schema: Schema = text.replace(" =g+g", "").parse().unwrap();
        let printed = r#""a (kg)":int, "b,:":list<struct<c:decimal(9,2), "d.e":uuid>>, f:long"#;
        assert_eq!(schema.to_string(), printed);
        assert_eq!(
            schema.fields().iter().map(|field| field.optional).collect::<Vec<_>>(),
            [true, true, false]
        );
    }
}
