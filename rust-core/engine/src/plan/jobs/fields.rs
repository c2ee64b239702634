//! The fields that a job's options name.

use crate::Result;
use crate::base::Parsed;
use crate::base::error::refuse;
use crate::plan::stage::PartitionColumn;
use crate::row::name_in;
use crate::types::{Bucket, Field, Kind, Schema, Type, Unit, Zone};

/// The items of a list such as `city,day(created):desc`.
pub fn items(list: Option<&str>) -> Vec<&str> {
    list.into_iter().flat_map(|list| list.split(',')).collect()
}

/// The name of the column that an item makes.
pub fn column_name(item: &str) -> String {
    match Unit::split(name_in(item)) {
        (Some(unit), field) => unit.column(field),
        (None, field) => field.into(),
    }
}

/// The same item, with that name.
pub fn as_column(item: &str) -> String {
    column_name(item) + item.find(':').map_or("", |colon| &item[colon..])
}

/// For the field that is this column of a row.
pub fn partition_column(field: &Field, column: usize) -> Result<PartitionColumn> {
    let name = field.column().name.replace('.', "_");
    if name.starts_with('_') {
        return refuse(format!(
            "--partition-by: Hadoop would pass over the folders of {name}, since they start with _"
        ));
    }
    Ok(PartitionColumn { is_field: name == field.name, name, column })
}

/// What the user has said about the fields.
#[derive(Clone, Copy, Default)]
pub struct Declared<'a> {
    /// Every field.
    pub schema: Option<&'a Schema>,
    /// Some of them.
    pub types: Option<&'a Schema>,
    pub zone: Option<&'a Parsed<Zone>>,
}

impl<'a> Declared<'a> {
    pub fn all(schema: &'a Schema) -> Self {
        Self { schema: Some(schema), ..Self::default() }
    }

    /// The field as the user has declared it, or else with a kind that its values decide.
    pub fn field(self, name: &str, dynamic: Kind) -> Result<Field> {
        match (self.schema, self.types.and_then(|types| types.field_in_any_case(name))) {
            _ if name.is_empty() => refuse("a field's name is empty"),
            (Some(schema), _) => Ok(schema.fields()[schema.index(name)?].clone()),
            (_, Some(typed)) => Ok(Field { name: name.into(), ..typed.clone() }),
            _ => Ok(Field::new(name, dynamic)),
        }
    }

    /// The field of an item, which may be a bucket of a time.
    pub fn key(self, item: &str) -> Result<Field> {
        let (unit, name) = Unit::split(name_in(item));
        let field = self.field(name, Kind::Any)?;
        Ok(unit.map_or(field, |unit| {
            Field::typed(name, Type::Bucket(Bucket { unit, zone: self.zone.cloned() }))
        }))
    }

    pub fn whole(self, kind: Kind) -> Field {
        Field::whole_with(kind, self.types.map_or(&[], Schema::fields))
    }
}

/// The index of the field, which is added if it is new.
pub fn place(fields: &mut Vec<Field>, field: Field) -> usize {
    let index = fields.iter().position(|known| *known == field).unwrap_or(fields.len());
    fields.extend((index == fields.len()).then_some(field));
    index
}
