//! The fields of key and value classes, as the fields that a job wants or as a document.

use std::borrow::Cow;

use bson::{RawDocument, rawdoc};

use super::Files;
use crate::document::convert::{Cell, recast};
use crate::document::decode::{decode, take_cells};
use crate::document::elements::{self, Elements};
use crate::record::{Field, Kind, ROOT, Schema, Value};
use crate::{Error, Result, document, format};

/// The fields of a key or value class. One of Hadoop's own has a single field, with this name.
fn fields_of(class: &str, name: &str, files: &dyn Files) -> Result<Vec<Field>> {
    let kind = match class.strip_prefix("org.apache.hadoop.io.") {
        Some("NullWritable") => return Ok(Vec::new()),
        Some("BooleanWritable") => Kind::Boolean,
        Some("IntWritable") => Kind::Int,
        Some("LongWritable") => Kind::Long,
        Some("DoubleWritable") => Kind::Double,
        Some("Text") => Kind::Text,
        Some("BytesWritable") => Kind::Bytes,
        _ => {
            let schema = files.schema_of(class).map_err(|error| {
                Error::Data(format!("cannot load {class}; add its jar with -libjars: {error}"))
            })?;
            return Ok(schema
                .ok_or_else(|| Error::Data(format!("{class} is no Ferrodoop record")))?
                .fields()
                .to_vec());
        }
    };
    Ok(vec![Field { optional: false, ..Field::new(name, kind) }])
}

/// The classes of a key and a value that make one document.
pub struct Pair {
    key: Schema,
    value: Schema,
}

impl Pair {
    pub fn new([key, value]: [&str; 2], files: &dyn Files) -> Result<Self> {
        let fields = |class, name| fields_of(class, name, files).map(Schema::of);
        Ok(Self { key: fields(key, "_id")?, value: fields(value, "value")? })
    }

    /// The document of a record.
    fn take<'a>(schema: &Schema, bytes: &mut &'a [u8]) -> Result<Cow<'a, RawDocument>> {
        let cut = || Error::Data("a key or value is not what its class writes".into());
        let record = bytes.split_off(..schema.measure(bytes)?).ok_or_else(cut)?;
        if schema.is_root() {
            return Ok(Cow::Borrowed(RawDocument::from_bytes(record)?));
        }
        Ok(Cow::Owned(format::document(format::named(schema.fields(), &schema.read(record)?))?))
    }

    /// Takes the pair that the bytes start with. The key becomes `_id`, unless the value has its own.
    pub fn document<'a>(&self, bytes: &mut &'a [u8]) -> Result<Cow<'a, RawDocument>> {
        let (key, value) = (Self::take(&self.key, bytes)?, Self::take(&self.value, bytes)?);
        if self.key.fields().is_empty() || elements::named(&value, "_id")?.is_some() {
            return Ok(value);
        }
        let is_id = elements::named(&key, "_id")?.is_some() && Elements::of(&key).count() == 1;
        let id = if is_id {
            key.into_owned()
        } else {
            rawdoc! { "_id": key.into_owned() }
        };
        Ok(Cow::Owned(document::joined(&id, &value)?))
    }
}

/// Gives the job's fields from a record of the file's.
pub struct Mapping {
    /// The key's fields, then the value's.
    pub held: Schema,
    wanted: Schema,
    /// Where each wanted field is in `held`. Documents have none, and are searched by name.
    places: Option<Vec<Option<usize>>>,
}

impl Mapping {
    pub fn new([key, value]: &[String; 2], wanted: &Schema, files: &dyn Files) -> Result<Self> {
        let mut held = [fields_of(key, "key", files)?, fields_of(value, "value", files)?].concat();
        // The key beside a FlowBean is its phone.
        if let [key, up, _, _] = &mut held[..]
            && key.kind == Kind::Text
            && up.name == "up"
        {
            key.name = "phone".into();
        }
        let held = Schema::of(held);
        let documents = held.fields().last().is_some_and(|field| field.name == ROOT);
        let place = |field: &Field| {
            if field.name == ROOT { Ok(None) } else { held.index(&field.name).map(Some) }
        };
        let places = (!documents)
            .then(|| wanted.fields().iter().map(place).collect::<Result<_>>())
            .transpose()?;
        Ok(Self { held, wanted: wanted.clone(), places })
    }

    pub fn decode<T>(&self, values: &[Value], take: impl FnOnce(&[Value]) -> T) -> Result<T> {
        let Some(places) = &self.places else {
            let document = values.last().and_then(|value| value.to_bytes()).unwrap_or_default();
            return decode(&self.wanted, RawDocument::from_bytes(document)?, take);
        };
        let held = self.held.fields();
        let cell = |(field, place): (&Field, &Option<usize>)| match *place {
            Some(place) => {
                recast(field, held[place].kind, values[place]).map_err(|error| field.name_in(error))
            }
            None => Cell::whole(field.kind, format::named(held, values)),
        };
        take_cells(
            &self.wanted,
            &self
                .wanted
                .fields()
                .iter()
                .zip(places)
                .map(cell)
                .collect::<Result<smallvec::SmallVec<[_; 8]>>>()?,
            take,
        )
    }
}
