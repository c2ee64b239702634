//! The types of a text output's columns, where only the values decide them.
//!
//! Text does not tell the string `12` from the number, so the next job needs those types from the
//! receipt. A reducer leaves an empty file, `_column-INDEX-TYPE-PART`, for each type that it has written in
//! such a column, and the committer turns their names into the receipt's types.

use std::collections::{BTreeMap, BTreeSet};

use bson::RawBsonRef as Bson;

use crate::types::{Field, Kind, Type, Value};

const MARK: &str = "_column-";

/// The types whose text would be misread, and last one for all others.
const TYPES: [&str; 9] =
    ["text", "double", "boolean", "objectid", "date", "bytes", "bson", "list", "other"];

/// What a task has written in each column without a planned type, as a bit for each of [`TYPES`].
#[derive(Default)]
pub struct WrittenTypes(Vec<(usize, u16)>);

impl WrittenTypes {
    pub fn of(columns: &[Field]) -> Self {
        let untyped =
            (0..columns.len()).filter(|&at| columns[at].data_type == Type::Plain(Kind::Any));
        Self(untyped.map(|at| (at, 0)).collect())
    }

    #[inline(always)]
    pub fn add(&mut self, row: &[Value]) {
        for (column, types) in &mut self.0 {
            *types |= 1
                << match row[*column] {
                    Value::Null => continue,
                    Value::Str(_) => 0,
                    Value::Bson(Bson::Double(_)) => 1,
                    Value::Bson(Bson::Boolean(_)) => 2,
                    Value::Bson(Bson::ObjectId(_)) => 3,
                    Value::Bson(Bson::DateTime(_)) => 4,
                    Value::Bson(Bson::Binary(_)) => 5,
                    Value::Bson(Bson::Document(_)) => 6,
                    Value::Bson(Bson::Array(_)) => 7,
                    _ => 8,
                };
        }
    }

    /// The names of the files to leave beside this part.
    pub fn marks(&self, part: &str) -> impl Iterator<Item = String> {
        self.0.iter().flat_map(move |&(column, types)| {
            let written = (0..TYPES.len()).filter(move |bit| types >> bit & 1 == 1);
            written.map(move |bit| format!("{MARK}{column}-{}-{part}", TYPES[bit]))
        })
    }
}

/// The columns whose types the marks of all tasks settle. A column with any string is text.
pub fn marked_columns(columns: &[Field], marks: &[String]) -> Vec<Field> {
    let mut written = BTreeMap::<_, BTreeSet<_>>::new();
    for (column, rest) in marks.iter().filter_map(|mark| mark.strip_prefix(MARK)?.split_once('-')) {
        let word = rest.split('-').next().unwrap_or_default();
        if let Some(column) = column.parse().ok().and_then(|at: usize| columns.get(at)) {
            written.entry(&column.name).or_default().insert(word);
        }
    }
    let typed = |(name, words): (&String, BTreeSet<&str>)| {
        let word = if words.contains("text") {
            "text"
        } else {
            words.first().filter(|_| words.len() == 1)?
        };
        let plain =
            Kind::ALL.iter().find(|(known, _)| *known == word).map(|&(_, kind)| Type::Plain(kind));
        let list = (word == "list").then(|| Type::List(Type::Plain(Kind::Any).into()));
        Some(Field::typed(name, plain.or(list)?))
    };
    written.into_iter().filter_map(typed).collect()
}
