//! What the user asks the server to do with the documents: a filter, stages and a projection.

use std::str::FromStr;

use bson::{Bson, Document, doc};

use crate::base::error::refuse;
use crate::document::json;
use crate::{Error, Result};

/// Stages whose result for one document does not depend on the others.
const PER_DOCUMENT: [&str; 11] = [
    "$addFields",
    "$graphLookup",
    "$lookup",
    "$match",
    "$project",
    "$redact",
    "$replaceRoot",
    "$replaceWith",
    "$set",
    "$unset",
    "$unwind",
];

/// Stages that write, or that never end.
const REFUSED: [&str; 3] = ["$changeStream", "$merge", "$out"];

/// Operators that choose documents at random.
const RANDOM: [&str; 2] = ["$rand", "$sampleRate"];

/// Operators that run JavaScript, which may do that too.
const SCRIPTS: [&str; 2] = ["$function", "$where"];

/// Whether any name in the document, at any depth, is a wanted one.
pub fn mentions(document: &Document, wanted: &impl Fn(&str) -> bool) -> bool {
    document.iter().any(|(name, value)| wanted(name) || value_mentions(value, wanted))
}

fn value_mentions(value: &Bson, wanted: &impl Fn(&str) -> bool) -> bool {
    match value {
        Bson::Document(inner) => mentions(inner, wanted),
        Bson::Array(items) => items.iter().any(|item| value_mentions(item, wanted)),
        _ => false,
    }
}

/// The filter without the conditions that may give another answer each time.
pub fn deterministic(filter: &Document) -> Document {
    let varies = |name: &str| RANDOM.contains(&name) || SCRIPTS.contains(&name);
    let condition = |(name, value): (&String, &Bson)| match value {
        Bson::Array(all) if name == "$and" => {
            let all: Vec<_> = all.iter().filter_map(Bson::as_document).map(deterministic).collect();
            Some((name.clone(), all.into()))
        }
        _ if varies(name) || value_mentions(value, &varies) => None,
        _ => Some((name.clone(), value.clone())),
    };
    filter.iter().filter_map(condition).collect()
}

/// A filter or a projection.
#[derive(Clone)]
pub struct Filter(Document);

impl FromStr for Filter {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        json::parse_document(text).map(Self)
    }
}

impl std::fmt::Display for Filter {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{}", Bson::from(&self.0).into_relaxed_extjson())
    }
}

#[derive(Clone)]
pub struct Stages(Vec<Document>);

fn name(stage: &Document) -> &str {
    stage.keys().next().map_or("", String::as_str)
}

impl FromStr for Stages {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let wrong =
            || Error::Usage(r#"write the stages as a list, such as [{"$match": {}}]"#.into());
        let stage = |stage: Bson| match stage {
            Bson::Document(stage) if REFUSED.contains(&name(&stage)) => {
                refuse(format!("a {} stage cannot be a job's input", name(&stage)))
            }
            Bson::Document(stage) if stage.len() == 1 => Ok(stage),
            _ => Err(wrong()),
        };
        let Bson::Array(stages) = json::parse(text)? else { return Err(wrong()) };
        stages.into_iter().map(stage).collect::<Result<_>>().map(Self)
    }
}

/// What becomes of `_id`, which a reader needs in order to resume.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Id {
    Kept,
    /// The user wants none, so the reader takes it off.
    Hidden,
    /// The documents that come back may have any `_id`.
    Changed,
}

#[derive(Debug, Clone)]
pub struct Query {
    pub filter: Document,
    pub stages: Vec<Document>,
    pub projection: Document,
    pub id: Id,
    /// The most documents to read, for a query with no stages.
    pub limit: Option<u64>,
}

fn flag(value: &Bson) -> Option<bool> {
    match *value {
        Bson::Boolean(flag) => Some(flag),
        Bson::Int32(number) => Some(number != 0),
        Bson::Int64(number) => Some(number != 0),
        Bson::Double(number) => Some(number != 0.0),
        _ => None,
    }
}

impl Query {
    pub fn new(filter: Option<&Filter>, stages: Option<&Stages>, fields: Option<&Filter>) -> Self {
        // Leading matches join the filter, where the planner looks for an index.
        let mut stages = stages.iter().flat_map(|stages| &stages.0).peekable();
        let mut filters: Vec<_> = filter.iter().map(|filter| &filter.0).collect();
        while let Some(filter) = stages.peek().and_then(|stage| stage.get_document("$match").ok()) {
            filters.push(filter);
            stages.next();
        }
        filters.retain(|filter| !filter.is_empty());
        let filter = match filters[..] {
            [] => Document::new(),
            [only] => only.clone(),
            _ => doc! { "$and": filters },
        };
        let stages: Vec<_> = stages.cloned().collect();
        let mut projection = fields.map(|fields| fields.0.clone()).unwrap_or_default();
        let id = match projection.get("_id").map_or(Some(true), flag) {
            _ if !stages.is_empty() || projection.keys().any(|key| key.starts_with("_id.")) => {
                Id::Changed
            }
            Some(true) => Id::Kept,
            Some(false) => Id::Hidden,
            None => Id::Changed,
        };
        if id == Id::Hidden {
            projection.remove("_id");
        }
        Self { filter, stages, projection, id, limit: None }
    }

    /// These fields of every document.
    pub fn of_fields(projection: Document) -> Self {
        Self { filter: Document::new(), stages: Vec::new(), projection, id: Id::Kept, limit: None }
    }

    /// The ids of the documents that the filter matches.
    pub fn ids(&self) -> Self {
        Self { filter: self.filter.clone(), ..Self::of_fields(doc! { "_id": 1 }) }
    }

    /// The ids of all documents that the filter could match. Tasks apply the whole filter to those, so
    /// a random condition must be left out here, or it would apply twice.
    pub fn candidates(&self) -> Self {
        Self { filter: deterministic(&self.filter), ..self.ids() }
    }

    pub fn is_random(&self) -> bool {
        mentions(&self.filter, &|name| RANDOM.contains(&name))
    }

    /// The first stage that would give another answer if it ran on each split.
    pub fn whole_stage(&self) -> Option<&str> {
        self.stages.iter().map(name).find(|name| !PER_DOCUMENT.contains(name))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn candidates_are_chosen_by_the_conditions_that_never_vary() {
        let toss = doc! { "$expr": { "$lt": [{ "$rand": {} }, 0.5] } };
        let filter = doc! {
            "a": 1,
            "$sampleRate": 0.1,
            "$or": [{ "b": 1 }, toss.clone()],
            "$and": [{ "c": 1, "$where": "Math.random() < 0.5" }, toss],
        };
        assert_eq!(deterministic(&filter), doc! { "a": 1, "$and": [{ "c": 1 }, {}] });
    }
}
