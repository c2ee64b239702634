//! What a table's properties hold between runs. Users keep these texts, so their form is fixed.

use bson::Timestamp;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::formats::OnMisfit;
use crate::mongo::changes::{Identity, Token};
use crate::plan::{Settings, Stage};
use crate::types::{Field, Schema, Type};
use crate::{Error, Result};

const VERSION: u32 = 1;

/// How far the table has come. Each snapshot's summary has a copy.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Position {
    version: u32,
    /// Differs for each load.
    pub load: String,
    /// Differs for each snapshot.
    pub commit: String,
    pub collection: Identity,
    pub token: Token,
    /// The cluster time that the table shows: seconds since 1970, and a count within that second.
    pub cluster_time: [u32; 2],
}

/// What the table's rows are made of.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Definition {
    version: u32,
    pub load: String,
    /// In the grammar of `--schema`, which tells ObjectIds and JSON from other strings.
    pub columns: String,
    /// The numbers of the leaves among them that have had no value yet, such as the items of empty arrays.
    untyped: Vec<usize>,
    /// The values of the options that every run must have.
    pub options: [Option<String>; 3],
    /// Whether what fits no column goes to `_overflow`, and whether the fields without a column do.
    pub overflows: bool,
    pub has_extra_fields: bool,
}

const OPTIONS: [&str; 3] = ["--schema", "--fields", "--partition-by"];

fn from_json<T: DeserializeOwned>(text: &str) -> Result<T> {
    let damaged = |why| Error::Data(format!("the table's state is damaged: {why}"));
    let json: serde_json::Value = serde_json::from_str(text).map_err(damaged)?;
    if json["version"] != VERSION {
        return Err(Error::Data("a later release of Ferrodoop has written the table".into()));
    }
    serde_json::from_value(json).map_err(damaged)
}

fn to_json(state: &impl Serialize) -> Result<String> {
    serde_json::to_string(state).map_err(|why| Error::Io(why.to_string()))
}

impl Position {
    pub fn start(collection: Identity, token: Token) -> Self {
        let load = bson::oid::ObjectId::new().to_hex();
        Self {
            version: VERSION,
            commit: load.clone(),
            load,
            collection,
            token,
            cluster_time: [0, 0],
        }
    }

    pub fn from_json(text: &str) -> Result<Self> {
        from_json(text)
    }

    pub fn to_json(&self) -> Result<String> {
        to_json(self)
    }

    pub fn time(&self) -> Timestamp {
        Timestamp { time: self.cluster_time[0], increment: self.cluster_time[1] }
    }

    pub fn moment(&self) -> String {
        jiff::Timestamp::from_second(self.cluster_time[0].into()).unwrap_or_default().to_string()
    }
}

/// They are written alike, however the user has spaced them.
fn options_of(settings: &Settings) -> [Option<String>; 3] {
    let partition = |list: &String| list.split(',').map(str::trim).collect::<Vec<_>>().join(",");
    [
        settings.parquet_columns.as_ref().map(|given| given.0.to_string()),
        settings.read_options().fields.map(|fields| fields.value.to_string()),
        settings.partition_by.as_ref().map(partition),
    ]
}

fn map_leaves(fields: &[Field], map: &mut dyn FnMut(&Type) -> Type) -> Vec<Field> {
    fn mapped(data_type: &Type, map: &mut dyn FnMut(&Type) -> Type) -> Type {
        match data_type {
            Type::Struct(fields) => Type::Struct(map_leaves(fields, map)),
            Type::List(item) => Type::List(mapped(item, map).into()),
            leaf => map(leaf),
        }
    }
    fields.iter().map(|field| Field::typed(&field.name, mapped(&field.data_type, map))).collect()
}

impl Definition {
    pub fn of_load(start: &Position, settings: &Settings, stage: &Stage) -> Self {
        let options = stage.column_options();
        let mut definition = Self {
            version: VERSION,
            load: start.load.clone(),
            columns: String::new(),
            untyped: Vec::new(),
            options: options_of(settings),
            overflows: settings.on_misfit == Some(OnMisfit::Overflow),
            has_extra_fields: options.is_some_and(|it| it.has_extra_fields),
        };
        options.iter().for_each(|it| definition.set_schema(&it.columns));
        definition
    }

    pub fn schema(&self) -> Result<Schema> {
        let mut numbers = 0..;
        let mut restore = |leaf: &Type| match numbers.next() {
            Some(number) if self.untyped.contains(&number) => Type::Null,
            _ => leaf.clone(),
        };
        let schema =
            if self.columns.is_empty() { Schema::default() } else { self.columns.parse()? };
        Ok(Schema::of(map_leaves(schema.fields(), &mut restore)))
    }

    pub fn set_schema(&mut self, schema: &Schema) {
        let mut are_untyped = Vec::new();
        map_leaves(schema.fields(), &mut |leaf| {
            are_untyped.push(*leaf == Type::Null);
            leaf.clone()
        });
        self.untyped = (0..are_untyped.len()).filter(|&number| are_untyped[number]).collect();
        self.columns = schema.to_string();
    }

    pub fn from_json(text: &str) -> Result<Self> {
        from_json(text)
    }

    pub fn to_json(&self) -> Result<String> {
        to_json(self)
    }

    pub fn check_options(&self, settings: &Settings) -> Result<()> {
        let mut all = OPTIONS.iter().zip(&self.options).zip(options_of(settings));
        let Some(((name, loaded), _)) = all.find(|((_, loaded), given)| *loaded != given) else {
            return Ok(());
        };
        Err(Error::Data(match loaded {
            Some(value) => {
                format!("the table was loaded with {name} '{value}', which every run needs")
            }
            None => format!("the table was loaded without {name}"),
        }))
    }
}

#[cfg(test)]
mod tests {
    use bson::oid::ObjectId;
    use bson::{RawBsonRef, rawdoc};

    use super::*;
    use crate::document::order::{self, Collation};

    #[test]
    fn the_state_of_version_one_is_read_and_written_as_it_was() {
        let text = r#"{"version":1,"load":"a","commit":"b","collection":{"name":"d.c","uuid":"0f"},"token":"{\"_data\":\"826B40A1B2000000032B0429296E1404\"}","cluster_time":[1799397810,3]}"#;
        let position = Position::from_json(text).unwrap();
        assert_eq!(position.token.time(), position.time());
        assert_eq!(position.to_json().unwrap(), text);
        let text = r#"{"version":1,"load":"a","columns":"_id:objectid, tags:list<string>","untyped":[1],"options":[null,null,"day(at)"],"overflows":false,"has_extra_fields":false}"#;
        assert_eq!(Definition::from_json(text).unwrap().to_json().unwrap(), text);
        assert!(
            Definition::from_json(r#"{"version":2}"#)
                .unwrap_err()
                .to_string()
                .contains("later release")
        );
    }

    /// A key that changed would no longer find its row.
    #[test]
    fn the_keys_in_tables_keep_their_bytes() {
        let ids = rawdoc! {
            "a": ObjectId::from_bytes([7; 12]), "b": 12, "c": 12.0, "d": i64::MAX, "e": "12", "f": { "k": [true, null] },
            "g": bson::DateTime::from_millis(1), "h": bson::Binary::from_uuid(bson::Uuid::from_bytes([7; 16])),
            "i": "0.1".parse::<bson::Decimal128>().unwrap(),
        };
        let key = |id: RawBsonRef| {
            let mut key = Vec::new();
            order::write(id, Collation::Simple, &mut key);
            hex::encode(key)
        };
        let keys: Vec<_> = ids.iter().map(|field| key(field.unwrap().1)).collect();
        assert_eq!(
            keys,
            [
                "09070707070707070707070707",
                "04c02800000000000001",
                "04c02800000000000001",
                "04c3e000000000000000ff800000133932323333373230333638353437373538303700",
                "05313200",
                "06076b000a01030000",
                "0b8000000000000001",
                "08000000100407070707070707070707070707070707",
                "04bfb999999999999a00ff800000003100"
            ]
        );
    }
}
