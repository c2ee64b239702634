//! Schemas: the fields of a record.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::data_type::Type;
use super::kind::{Kind, Value};
use super::number;
use crate::base::did_you_mean;
use crate::{Error, Result};

/// The name of a field that holds the whole document.
pub const ROOT: &str = "$$ROOT";

/// The values of one record, in the schema's order.
pub type Values<'a> = SmallVec<Value<'a>, 8>;

/// One field of a record: its name or dotted path, and its type.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Field {
    pub name: String,
    pub(crate) data_type: Type,
    /// The physical type of `data_type`, which hot loops read.
    pub kind: Kind,
    pub optional: bool,
    /// A number's fraction, or a date's digits below a millisecond, are dropped and make no bad record.
    pub(crate) truncate: bool,
    /// A missing value becomes zero or the empty string.
    pub(crate) or_blank: bool,
    /// The two earlier fields that this one is the sum of.
    pub(crate) sum_of: Option<[usize; 2]>,
}

impl Field {
    /// An optional field.
    pub(crate) fn new(name: &str, kind: Kind) -> Self {
        Self::typed(name, Type::Plain(kind))
    }

    pub(crate) fn typed(name: &str, data_type: Type) -> Self {
        Self {
            name: name.into(),
            kind: data_type.kind(),
            data_type,
            optional: true,
            truncate: false,
            or_blank: false,
            sum_of: None,
        }
    }

    /// The field that holds each record whole.
    pub(crate) fn whole(kind: Kind) -> Self {
        Self { optional: false, ..Self::new(ROOT, kind) }
    }

    /// The same, with the fields at these paths converted to their types.
    pub(crate) fn whole_with(kind: Kind, casts: &[Field]) -> Self {
        match casts {
            [] => Self::whole(kind),
            _ => Self { data_type: Type::Struct(casts.into()), ..Self::whole(kind) },
        }
    }

    /// The column that it makes in a job's output.
    pub(crate) fn column(&self) -> Self {
        match &self.data_type {
            Type::Bucket(bucket) => Self::new(&bucket.unit.column(&self.name), self.kind),
            _ => self.clone(),
        }
    }

    /// For a bucket of dates that have no time, and so lie in the same day in every zone.
    pub(crate) fn ignore_zone(&mut self) {
        if let Type::Bucket(bucket) = &mut self.data_type {
            bucket.zone = None;
        }
    }

    pub(crate) fn blank(&self) -> Value<'static> {
        if self.optional { Value::Null } else { self.kind.blank() }
    }

    /// The value as this field holds it, or the reason that it cannot.
    #[inline(always)]
    pub(crate) fn accept<'a>(&self, value: Value<'a>) -> Result<Value<'a>> {
        if value.is_null() && (self.optional || self.or_blank) {
            return Ok(self.blank());
        }
        self.kind.check(value).map_err(|error| self.name_in(error))?;
        Ok(value)
    }

    pub(crate) fn name_in(&self, error: Error) -> Error {
        error.at(format_args!("field {}", self.name))
    }
}

/// The fields of a record. Its bytes are what a hand-written Writable would write:
///
/// ```text
/// name:string, age:int?     00 03 't' 'o' 'm'   01        00 00 00 11
///                           writeUTF(name)      present   writeInt(age)
/// ```
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "Vec<Field>", into = "Vec<Field>")]
pub struct Schema {
    pub(crate) fields: Vec<Field>,
    /// Where each field starts, and then where the record ends, as far as that never varies.
    pub(crate) offsets: Vec<usize>,
    /// For a wide schema: the fields at or below each path.
    by_path: Option<Arc<HashMap<String, Vec<usize>>>>,
}

/// With more fields than this, hashing a name is quicker than comparing it with each.
const WIDE: usize = 32;

fn by_path(fields: &[Field]) -> HashMap<String, Vec<usize>> {
    let mut paths = HashMap::<_, Vec<_>>::new();
    for (index, Field { name, .. }) in fields.iter().enumerate() {
        for end in name.match_indices('.').map(|(end, _)| end).chain([name.len()]) {
            paths.entry(name[..end].to_owned()).or_default().push(index);
        }
    }
    paths
}

impl Schema {
    /// Reads fields such as `name:string or-blank, age:int? truncate, total:long =up+down`.
    pub fn parse(text: &str) -> Result<Self> {
        text.parse()
    }

    pub(crate) fn of(fields: Vec<Field>) -> Self {
        let sizes = fields.iter().map_while(|field| field.kind.size().filter(|_| !field.optional));
        let ends = sizes.scan(0, |end, size| {
            *end += size;
            Some(*end)
        });
        let by_path = (fields.len() > WIDE).then(|| by_path(&fields).into());
        Self { offsets: std::iter::once(0).chain(ends).collect(), by_path, fields }
    }

    /// Each record whole, and nothing else.
    pub(crate) fn whole(kind: Kind) -> Self {
        Self::of(vec![Field::whole(kind)])
    }

    pub fn fields(&self) -> &[Field] {
        &self.fields
    }

    /// The columns that its fields make in a job's output.
    pub(crate) fn columns(&self) -> Self {
        Self::of(self.fields.iter().map(Field::column).collect())
    }

    /// Whether a field holds each record whole.
    pub fn has_root(&self) -> bool {
        self.fields.iter().any(|field| field.name == ROOT)
    }

    /// Whether it has that field alone.
    pub(crate) fn is_root(&self) -> bool {
        self.fields.len() == 1 && self.has_root()
    }

    /// For a wide schema: the places of the fields at or below each path.
    pub(crate) fn by_path(&self) -> Option<&HashMap<String, Vec<usize>>> {
        self.by_path.as_deref()
    }

    fn position(&self, name: &str) -> Option<usize> {
        let is_it = |&index: &usize| self.fields[index].name == name;
        match self.by_path() {
            Some(paths) => paths.get(name)?.iter().copied().find(is_it),
            None => (0..self.fields.len()).find(is_it),
        }
    }

    pub(crate) fn field(&self, name: &str) -> Option<&Field> {
        self.position(name).map(|index| &self.fields[index])
    }

    /// Finds a field as a table's header does: by its exact name, or else in any letter case.
    pub(crate) fn field_in_any_case(&self, name: &str) -> Option<&Field> {
        let lowered = name.to_lowercase();
        self.field(name).or_else(|| self.fields.iter().find(|it| it.name.to_lowercase() == lowered))
    }

    pub(crate) fn index(&self, name: &str) -> Result<usize> {
        let found = self.position(name);
        let names = || self.fields.iter().map(|field| &field.name[..]).collect::<Vec<_>>();
        found.ok_or_else(|| {
            let hint = did_you_mean(name, names());
            Error::Usage(format!("there is no field {name:?} among {:?}{hint}", names()))
        })
    }

    /// Works out each sum that has a part among the `changed` fields.
    #[inline(always)]
    pub(crate) fn derive(&self, values: &mut [Value], changed: Range<usize>) -> Result<()> {
        for (index, field) in self.fields.iter().enumerate() {
            if let Some([a, b]) = field.sum_of
                && (changed.contains(&a) || changed.contains(&b))
                && let (Value::Int(a), Value::Int(b)) = (values[a], values[b])
            {
                values[index] = Value::Int(number::add(a, b, &field.name)?);
            }
        }
        Ok(())
    }

    /// The length of every record, if they all have the same.
    pub fn fixed_size(&self) -> Option<usize> {
        self.offsets.get(self.fields.len()).copied()
    }
}

impl Default for Schema {
    fn default() -> Self {
        Self::of(Vec::new())
    }
}

impl From<Vec<Field>> for Schema {
    fn from(fields: Vec<Field>) -> Self {
        Self::of(fields)
    }
}

impl From<Schema> for Vec<Field> {
    fn from(schema: Schema) -> Self {
        schema.fields
    }
}
