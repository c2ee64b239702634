//! The tree of a table's columns, with what Arrow's types do not say about their values.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use arrow_schema::{DataType, TimeUnit};

use crate::Result;
use crate::base::error::wrong;
use crate::types::{Field, Kind, Type};

/// What a column's values stand for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Encoded {
    Plain,
    ObjectId,
    Uuid,
    Json,
    /// A time in microseconds or nanoseconds, which is read as text even if a date could hold it.
    TimeAsText,
}

#[derive(Debug, Clone)]
pub struct Layout {
    /// Its name in the file, and in documents.
    pub column: String,
    pub name: Arc<str>,
    pub data_type: DataType,
    pub encoded: Encoded,
    /// A null stands for a missing field.
    pub omits_null: bool,
    /// The indexes of the leaf columns at or below it.
    pub leaves: Range<usize>,
    /// A struct's fields, a list's item, or the struct of a map's keys and values.
    pub inner: Vec<Layout>,
}

impl Layout {
    /// For a table with these columns. `written` is the schema that we wrote it with, if we did, and
    /// `uuids` are the leaves that hold UUIDs as bytes.
    pub fn new(columns: &arrow_schema::Fields, written: &[Field], uuids: &[usize]) -> Result<Self> {
        let whole = Field::typed("", Type::Struct(written.into()));
        Self::of("", &DataType::Struct(columns.clone()), Some(&whole), uuids, 0)
    }

    fn of(
        column: &str,
        data_type: &DataType,
        written: Option<&Field>,
        uuids: &[usize],
        first_leaf: usize,
    ) -> Result<Self> {
        let name = written.map(|it| &it.name[..]).unwrap_or(column);
        if name.contains('\0') {
            return Err(wrong(name, "is a column's name, and has a zero"));
        }
        let members = match data_type {
            DataType::Struct(fields) => &fields[..],
            DataType::List(item) | DataType::Map(item, _) => std::slice::from_ref(item),
            _ => &[],
        };
        let written_members = match written.map(|it| &it.data_type) {
            Some(Type::Struct(fields)) => fields.clone(),
            Some(Type::List(item)) => vec![Field::typed("", (**item).clone())],
            _ => Vec::new(),
        };
        let (mut inner, mut end) = (Vec::new(), first_leaf + usize::from(!data_type.is_nested()));
        for (at, member) in members.iter().enumerate() {
            let written = written_members.get(at);
            end = inner
                .push_mut(Self::of(member.name(), member.data_type(), written, uuids, end)?)
                .leaves
                .end;
        }
        let encoded = match written.map(|it| &it.data_type) {
            Some(Type::Plain(Kind::ObjectId)) => Encoded::ObjectId,
            Some(Type::Plain(Kind::Any | Kind::Bson | Kind::Number)) => Encoded::Json,
            Some(Type::Uuid) => Encoded::Uuid,
            _ if uuids.contains(&first_leaf) => Encoded::Uuid,
            _ => Encoded::Plain,
        };
        Ok(Self {
            column: column.into(),
            name: name.into(),
            data_type: data_type.clone(),
            encoded,
            omits_null: written.is_some_and(|it| !it.optional),
            leaves: first_leaf..end,
            inner,
        })
    }

    pub fn read_fine_times_as_text(&mut self) {
        if matches!(
            self.data_type,
            DataType::Timestamp(TimeUnit::Microsecond | TimeUnit::Nanosecond, _)
        ) {
            self.encoded = Encoded::TimeAsText;
        }
        self.inner.iter_mut().for_each(Self::read_fine_times_as_text);
    }

    /// The field of a struct that has this name.
    pub fn field(&self, name: &str) -> Option<&Self> {
        let is_struct = matches!(self.data_type, DataType::Struct(_));
        self.inner.iter().find(|it| is_struct && *it.name == *name)
    }

    /// The column at a path that goes through structs alone.
    pub fn at(&self, path: &str) -> Option<&Self> {
        self.field(path).or_else(|| path.split('.').try_fold(self, Self::field))
    }

    /// Adds the leaves that decide the values at a path. Unless they are `wanted`, it adds only one, which
    /// shows the nulls and the lengths of lists down to there.
    pub fn select(&self, path: &str, wanted: bool, leaves: &mut BTreeSet<usize>) {
        let (mut found, mut wanted) = (self.field(path), wanted);
        if found.is_none() {
            let mut steps = path.split('.');
            found = steps.next().and_then(|name| self.field(name));
            for step in steps {
                let Some(mut above) = found else { break };
                while matches!(above.data_type, DataType::List(_)) && step.parse::<u32>().is_err() {
                    above = &above.inner[0];
                }
                found = above.field(step).or(Some(above));
                if above.field(step).is_none() {
                    wanted = !matches!(above.data_type, DataType::Struct(_));
                    break;
                }
            }
        }
        let Some(found) = found else { return };
        if wanted {
            leaves.extend(found.leaves.clone());
        } else if leaves.range(found.leaves.clone()).next().is_none() {
            leaves.extend(found.least_leaves());
        }
    }

    /// A map is read whole or not at all.
    fn least_leaves(&self) -> Range<usize> {
        match (&self.data_type, self.inner.first()) {
            (DataType::Map(..), _) | (_, None) => self.leaves.clone(),
            (_, Some(first)) => first.least_leaves(),
        }
    }
}
