//! The options of a read or a write, under the official connector's names.

use std::collections::BTreeMap;
use std::str::FromStr;

use crate::base::did_you_mean;
use crate::base::error::refuse;
use crate::mongo::{self, Address, is_uri};
use crate::plan::Settings;
use crate::{Error, Result};

/// The collections that `*` stood for when the query was planned, as a JSON array.
const PINNED: &str = "collection.list";

const PREFIX: &str = "spark.mongodb.";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Read,
    Write,
}

/// What becomes of a document that does not fit the schema.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    FailFast,
    Permissive,
    DropMalformed,
}

/// The inferred type of a field whose values have several types.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum MixedFields {
    String,
    Json,
    Variant,
}

/// The rows of a stream.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Changes {
    Events,
    Documents,
}

/// What is done with an option.
enum Use {
    /// This module reads it.
    Own,
    /// It is one of a job's settings.
    Setting(&'static str),
    /// Only this value is supported, for this reason.
    Only(&'static str, &'static str),
}

use Use::{Only, Own, Setting};

const OF_BOTH: &[(&str, Use)] = &[
    ("path", Own),
    ("paths", Own),
    ("uri", Own),
    ("connection.uri", Own),
    ("database", Own),
    ("collection", Own),
    ("table", Own),
    (PINNED, Own),
    ("password", Own),
    ("retrySeconds", Setting("ferrodoop.mongo.retry_seconds")),
];

const OF_READS: &[(&str, Use)] = &[
    ("aggregation.pipeline", Own),
    ("aggregation.allowDiskUse", Only("true", "pipelines may always use the disk")),
    ("partitioner", Own),
    ("partitioner.options.partition.size", Setting("mongo.input.split_size")),
    ("partitioner.options.partition.field", Only("_id", "only _id never changes under a scan")),
    ("sampleSize", Own),
    ("mode", Own),
    ("columnNameOfCorruptRecord", Own),
    ("mixedFields", Own),
    ("outputExtendedJson", Only("false", "use mixedFields=json")),
    ("sql.inferSchema.mapTypes.enabled", Only("false", "give a schema that has the map")),
    ("snapshot", Setting("ferrodoop.mongo.snapshot")),
    ("pushdown", Own),
    ("changes", Own),
    ("change.stream.publish.full.document.only", Own),
    ("change.stream.lookup.full.document", Own),
    ("change.stream.lookup.full.document.before.change", Own),
    ("change.stream.startup.mode", Own),
    ("change.stream.startup.mode.timestamp.start.at.operation.time", Own),
    ("change.stream.micro.batch.max.rows", Own),
    (
        "change.stream.micro.batch.max.partition.count",
        Only("1", "one task keeps the events in order"),
    ),
];

const OF_WRITES: &[(&str, Use)] = &[
    ("operationType", Own),
    ("idFieldList", Setting("ferrodoop.mongo.key")),
    ("maxBatchSize", Setting("mongo.output.batch.size")),
    ("ignoreNullValues", Own),
    ("upsertDocument", Only("true", "a row that matches no document would be lost")),
    ("ordered", Only("false", "a refused document fails the job, but does not stop its batch")),
    ("convertJson", Only("false", "give the column the metadata ferrodoop.type=json")),
    ("ignoreDuplicatesOnInsert", Only("false", "only an identical duplicate is passed over")),
    ("truncateMode", Only("truncate", "the collection is never dropped")),
    ("writeConcern.w", Own),
    ("writeConcern.journal", Own),
    ("writeConcern.wTimeoutMS", Own),
];

/// The options of one direction, checked.
pub struct Options {
    pub(super) direction: Direction,
    /// By their names in the tables above.
    values: BTreeMap<&'static str, String>,
    settings: BTreeMap<&'static str, String>,
}

fn find(table: &'static [(&'static str, Use)], key: &str) -> Option<&'static (&'static str, Use)> {
    table.iter().find(|(name, _)| name.eq_ignore_ascii_case(key))
}

impl Options {
    /// A key may start with `spark.mongodb.`, and then with `read.` or `write.`. One without the prefix
    /// comes first, then one with a direction, then the later one.
    pub fn new(pairs: &[(String, String)], direction: Direction) -> Result<Self> {
        let (own, other, own_prefix, other_prefix) = match direction {
            Direction::Read => (OF_READS, OF_WRITES, "read.", "write."),
            Direction::Write => (OF_WRITES, OF_READS, "write.", "read."),
        };
        let names_collection = |(key, value): &(String, String)| {
            key == "path" && value.parse::<Address>().is_ok_and(|it| it.collection().is_some())
        };
        let has_namespace = pairs.iter().any(names_collection);
        let mut ranked = Vec::new();
        for (typed, value) in pairs {
            let lower = typed.to_ascii_lowercase();
            let bare = lower.strip_prefix(PREFIX).unwrap_or(&lower);
            let key = bare.strip_prefix(own_prefix).unwrap_or(bare);
            let rank = (bare.len() == lower.len(), key.len() < bare.len());
            match find(OF_BOTH, key).or(find(own, key)) {
                Some(("database" | "collection", _)) if has_namespace && !rank.0 => {}
                Some(known) => ranked.push((rank, known, value)),
                None if key.starts_with(other_prefix) || find(other, key).is_some() => {}
                None => {
                    let known = OF_BOTH.iter().chain(own).map(|(name, _)| *name);
                    let advice = match key {
                        "schemahints" => "; give the schema with .schema()".into(),
                        _ if key == "comment" || key.starts_with("partitioner.") => {
                            "; leave it out".into()
                        }
                        _ => did_you_mean(key, known),
                    };
                    return refuse(format!("the option {typed} is not supported{advice}"));
                }
            }
        }
        ranked.sort_by_key(|&(rank, ..)| rank);
        let chosen: BTreeMap<_, _> =
            ranked.into_iter().map(|(_, (name, usage), value)| (*name, (usage, value))).collect();
        let mut options = Self { direction, values: BTreeMap::new(), settings: BTreeMap::new() };
        for (name, (usage, value)) in chosen {
            match *usage {
                Own => _ = options.values.insert(name, value.clone()),
                Setting(key) => {
                    Settings::new([(key, value)]).map_err(|why| why.at(name))?;
                    options.settings.insert(key, value.clone());
                }
                Only(only, _) if value.trim().eq_ignore_ascii_case(only) => {}
                Only(_, why) => return refuse(format!("{name}={value} is not supported: {why}")),
            }
        }
        Ok(options)
    }

    pub(super) fn get(&self, name: &str) -> Option<&str> {
        self.values.get(name).map(String::as_str).filter(|value| !value.is_empty())
    }

    pub(super) fn parsed<T: FromStr>(&self, name: &str) -> Result<Option<T>> {
        let parse = |text: &str| {
            let wrong = |_| Error::Usage(format!("the option {name} cannot be {text:?}"));
            text.trim().to_ascii_lowercase().parse().map_err(wrong)
        };
        self.get(name).map(parse).transpose()
    }

    /// The first choice is the default.
    pub(super) fn choice<T: Copy>(&self, name: &str, choices: &[(&str, T)]) -> Result<T> {
        let given = self.get(name).unwrap_or(choices[0].0).trim();
        let found = choices.iter().find(|(word, _)| word.eq_ignore_ascii_case(given));
        let words: Vec<_> = choices.iter().map(|(word, _)| *word).collect();
        found.map_or_else(
            || refuse(format!("the option {name} is one of {}, not {given:?}", words.join(", "))),
            |&(_, choice)| Ok(choice),
        )
    }

    pub(super) fn mode(&self) -> Result<Mode> {
        use Mode::{DropMalformed, FailFast, Permissive};
        let modes =
            [("FAILFAST", FailFast), ("PERMISSIVE", Permissive), ("DROPMALFORMED", DropMalformed)];
        self.choice("mode", &modes)
    }

    pub(super) fn mixed_fields(&self) -> Result<MixedFields> {
        use MixedFields::{Json, String, Variant};
        self.choice("mixedFields", &[("string", String), ("json", Json), ("variant", Variant)])
    }

    /// Nothing unless an option says that this is a stream.
    pub(super) fn changes(&self) -> Result<Option<Changes>> {
        use Changes::{Documents, Events};
        if self.get("changes").is_some() {
            return self
                .choice("changes", &[("events", Events), ("documents", Documents)])
                .map(Some);
        }
        let only_documents = self.parsed("change.stream.publish.full.document.only")?;
        Ok(only_documents.map(|only| if only { Documents } else { Events }))
    }

    /// The column that gets the whole of each document that does not fit.
    pub(super) fn corrupt_column(&self) -> Result<Option<&str>> {
        let is_permissive = self.mode()? == Mode::Permissive;
        Ok(self.get("columnNameOfCorruptRecord").filter(|_| is_permissive))
    }

    fn sources(&self) -> Result<Vec<String>> {
        let listed = self.get("paths").map(serde_json::from_str::<Vec<String>>).transpose();
        let listed = listed.map_err(|_| Error::Usage("paths must be a JSON array".into()))?;
        Ok(self
            .get("path")
            .map(String::from)
            .into_iter()
            .chain(listed.into_iter().flatten())
            .collect())
    }

    /// The files, folders and globs to read. There are none if it reads collections.
    pub fn paths(&self) -> Result<Vec<String>> {
        let sources = self.sources()?;
        match sources.iter().filter(|source| is_uri(source)).count() {
            0 => Ok(sources),
            all if all == sources.len() => Ok(Vec::new()),
            _ => refuse("one read takes collections or files, not both"),
        }
    }

    fn addresses(&self) -> Result<Vec<Address>> {
        let mut uris = self.sources()?;
        if uris.is_empty() {
            uris.extend(self.get("uri").or(self.get("connection.uri")).map(String::from));
        }
        if uris.is_empty() {
            return refuse("give a MongoDB URI, as the path or as the option connection.uri");
        }
        uris.iter().map(|uri| uri.trim().parse()).collect()
    }

    fn password(&self) -> &str {
        self.get("password").unwrap_or_default()
    }

    /// The names of the databases, or of a database's collections and views.
    pub fn names(&self, database: Option<&str>) -> Result<Vec<String>> {
        mongo::names(&self.addresses()?[0], self.password(), database)
    }

    /// The URI of each collection.
    fn uris(&self) -> Result<Vec<String>> {
        let mut uris = Vec::new();
        for mut address in self.addresses()? {
            for (name, option) in [("w", "w"), ("journal", "journal"), ("wTimeoutMS", "wtimeoutMS")]
            {
                if let Some(value) = self.get(&format!("writeConcern.{name}")) {
                    address.set_option(option, value);
                }
            }
            let missing =
                |what| Error::Usage(format!("the URI names no {what}, and nor does an option"));
            let database = self.get("database").map(String::from).or(address.database());
            let database = database.ok_or_else(|| missing("database"))?;
            let collections = match (self.get("table"), self.get("collection")) {
                (Some(name), _) => vec![name.into()],
                (_, Some(name)) if self.direction == Direction::Write => vec![name.into()],
                (_, Some("*")) if let Some(list) = self.get(PINNED) => {
                    serde_json::from_str(list).map_err(|_| missing("list of collections"))?
                }
                (_, Some("*")) => mongo::names(&address, self.password(), Some(&database))?,
                (_, Some(list)) => split_list(list),
                _ => vec![address.collection().ok_or_else(|| missing("collection"))?],
            };
            uris.extend(collections.iter().map(|name| address.uri_of(&database, name)));
        }
        Ok(uris)
    }

    /// The options to add, as keys and values by turns, so that every task sees the same collections.
    pub fn pins(&self) -> Result<Vec<String>> {
        if self.get("collection") != Some("*") || !self.paths()?.is_empty() {
            return Ok(Vec::new());
        }
        let name = |uri: &String| Ok(uri.parse::<Address>()?.collection());
        let names: Vec<_> = self.uris()?.iter().map(name).collect::<Result<_>>()?;
        Ok(vec![PINNED.into(), serde_json::json!(names).to_string()])
    }

    /// The table's name in plans, which has no password.
    pub fn name(&self) -> Result<String> {
        let mut names = self.paths()?;
        if names.is_empty() {
            let namespace = |uri: &String| Ok(uri.parse::<mongo::Uri>()?.to_string());
            names = self.uris()?.iter().map(namespace).collect::<Result<_>>()?;
        }
        Ok(names.join(", "))
    }

    /// The same as a job's settings.
    pub(super) fn settings(&self) -> Result<Settings> {
        let mut pairs = self.settings.clone();
        let is_of_files = !self.paths()?.is_empty();
        match self.direction {
            Direction::Read if is_of_files && self.get("aggregation.pipeline").is_some() => {
                return refuse("aggregation.pipeline needs a collection, and this reads files");
            }
            Direction::Read if is_of_files => {}
            Direction::Read => {
                pairs.insert("mongo.input.uri", self.uris()?.join(" "));
                pairs.entry("mongo.input.split_size").or_insert("64".into());
                pairs.insert("mongo.input.split.create_input_splits", self.splits()?.to_string());
                // The official connector also takes one stage alone.
                let stages = self.get("aggregation.pipeline").map(str::trim);
                let stages = stages
                    .map(|it| if it.starts_with('{') { format!("[{it}]") } else { it.into() });
                let parsed = stages.as_deref().map(str::parse::<mongo::Stages>).transpose();
                parsed.map_err(|why| why.at("aggregation.pipeline"))?;
                pairs.extend(stages.map(|stages| ("ferrodoop.mongo.pipeline", stages)));
            }
            Direction::Write if is_of_files => {
                return refuse(
                    "this format writes to MongoDB; give a URI in the place of the path",
                );
            }
            Direction::Write => {
                let modes = ["replace", "insert", "update"].map(|mode| (mode, mode));
                let mode = self.choice("operationType", &modes)?;
                // An insert looks for no document.
                pairs.retain(|&key, _| mode != "insert" || key != "ferrodoop.mongo.key");
                pairs.insert("ferrodoop.mongo.mode", mode.into());
                pairs.insert("mongo.output.uri", self.uris()?.join(" "));
            }
        }
        let mut settings = Settings::new(pairs)?;
        settings.endpoints.passwords = [self.password().into(), self.password().into()];
        Ok(settings)
    }

    /// Whether the partitioner asks for several partitions. The planner chooses how to make them.
    fn splits(&self) -> Result<bool> {
        let Some(class) = self.get("partitioner") else { return Ok(true) };
        let name = class.strip_prefix("com.mongodb.spark.sql.connector.read.partitioner.");
        match name.and_then(|name| name.strip_suffix("Partitioner")) {
            Some("SinglePartition") => Ok(false),
            Some("AutoBucket" | "Sample" | "Sharded" | "PaginateBySize") => Ok(true),
            _ => refuse(format!(
                "the partitioner {class} is not supported; set partitioner.options.partition.size alone"
            )),
        }
    }
}

/// Splits at the commas that no backslash escapes.
fn split_list(list: &str) -> Vec<String> {
    let (mut names, mut signs) = (vec![String::new()], list.chars());
    while let Some(sign) = signs.next() {
        let last = names.len() - 1;
        match sign {
            ',' => names.push(String::new()),
            '\\' => names[last].extend(signs.next()),
            _ => names[last].push(sign),
        }
    }
    names.iter().map(|name| name.trim().into()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(pairs: &[(&str, &str)]) -> Result<Vec<String>> {
        let pairs: Vec<_> = pairs.iter().map(|&(key, value)| (key.into(), value.into())).collect();
        Options::new(&pairs, Direction::Read)?.uris()
    }

    #[test]
    fn the_nearest_option_names_the_collection() {
        let session = [
            ("spark.mongodb.read.collection", "read"),
            ("spark.mongodb.collection", "both"),
            ("spark.mongodb.write.collection", "write"),
            ("spark.mongodb.connection.uri", "mongodb://h/d.c"),
        ];
        let with = |option| read(&[&[option], &session[..]].concat()).unwrap();
        assert_eq!(with(("ordered", "true")), ["mongodb://h/d.read"]);
        assert_eq!(with(("Collection", r"a\,b, c")), ["mongodb://h/d.a%2Cb", "mongodb://h/d.c"]);
        assert_eq!(with(("path", "mongodb://other/e.f")), ["mongodb://other/e.f"]);
    }

    #[test]
    fn a_login_keeps_its_database() {
        for (uri, source) in [("mongodb://me@h", "admin"), ("mongodb://me@h/users", "users")] {
            let uris = read(&[("uri", uri), ("database", "d"), ("collection", "c")]).unwrap();
            assert_eq!(uris, [format!("mongodb://me@h/d.c?authSource={source}")]);
        }
    }
}
