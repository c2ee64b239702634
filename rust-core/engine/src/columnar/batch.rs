//! The rows of a batch of columns, as records. Where the fields and the filter name plain columns, no
//! document is built.

use std::ops::Range;

use arrow_buffer::NullBuffer;
use bson::{RawBsonRef as Bson, RawDocument};
use smallvec::SmallVec;

use super::column::{Column, Precision, write_fields};
use crate::Result;
use crate::document::elements::damaged;
use crate::query::{Condition, Filter, Unwind};
use crate::types::{Cell, Field, Kind, ROOT, Schema, Type, Value, Values};

/// A column, and the rows in which a struct above it is null.
#[derive(Clone)]
struct Nested {
    column: Column,
    above: Option<NullBuffer>,
}

/// What a path leads to.
enum Found {
    Nothing,
    Column(Box<Nested>),
    /// It goes on below a column that is no struct.
    Within,
}

fn find<'a>(mut holder: &Column, steps: impl Iterator<Item = &'a str>) -> Found {
    let mut above = None;
    for step in steps {
        if holder.is_scalar(Precision::Milliseconds) {
            return Found::Nothing;
        } else if !holder.is_struct() {
            return Found::Within;
        }
        above = NullBuffer::union(above.as_ref(), holder.nulls());
        let Some(field) = holder.fields().iter().find(|it| *it.name == *step) else {
            return Found::Nothing;
        };
        holder = field;
    }
    Found::Column(Nested { column: holder.clone(), above }.into())
}

/// A column whose own name has the dots comes first.
fn find_path(rows: &Column, path: &str) -> Found {
    match find(rows, [path].into_iter()) {
        Found::Nothing => find(rows, path.split('.')),
        found => found,
    }
}

impl Nested {
    #[inline(always)]
    fn is_absent(&self, row: usize) -> bool {
        self.above.as_ref().is_some_and(|nulls| nulls.is_null(row))
    }

    #[inline(always)]
    fn value(&self, row: usize) -> Option<Bson<'_>> {
        if self.is_absent(row) { Some(Bson::Null) } else { self.column.scalar(row) }
    }
}

/// Which rows a filter matches. Like MongoDB's dates, its times have milliseconds.
pub fn matching(filter: &Filter, rows: &Column, count: usize) -> Result<Vec<bool>> {
    let mut answers = |condition: &Condition| -> Result<Vec<bool>> {
        let missing = condition.matches_value(None)?;
        let mut all = vec![missing; count];
        match find_path(rows, &condition.path) {
            Found::Nothing => {}
            Found::Column(nested) if nested.column.is_scalar(Precision::Milliseconds) => {
                for (row, answer) in all.iter_mut().enumerate() {
                    if !(nested.is_absent(row) || nested.column.is_missing(row)) {
                        *answer = condition.matches_value(nested.column.scalar(row))?;
                    }
                }
            }
            _ => {
                let top = condition.path.split('.').next().unwrap_or_default();
                let own = rows
                    .fields()
                    .iter()
                    .find(|it| *it.name == *top)
                    .map_or(&[][..], std::slice::from_ref);
                let mut bytes = Vec::new();
                for (row, answer) in all.iter_mut().enumerate() {
                    bytes.clear();
                    write_fields(own, row, Precision::Milliseconds, &mut bytes)?;
                    *answer = condition.matches(RawDocument::from_bytes(&bytes)?)?;
                }
            }
        }
        Ok(all)
    };
    filter.holds_for_each(count, &mut answers)
}

/// Where a field's values are.
struct Input {
    field: Field,
    /// The whole record and an absent field have none.
    source: Option<Nested>,
    /// It lies in the items of the unwound list.
    is_in_item: bool,
    /// The field takes strings as they are. It takes numbers so if it has any type or is a number.
    takes_any: bool,
    takes_numbers: bool,
}

/// Reads a schema's fields straight from the columns.
pub struct Fields {
    inputs: Vec<Input>,
    list: Option<Nested>,
}

impl Input {
    /// Nothing if the values must be built. `list` is the unwound one, with its path.
    fn new(field: &Field, rows: &Column, list: Option<(&str, &Column)>) -> Option<Self> {
        let rest = list.and_then(|(path, items)| Some((field.name.strip_prefix(path)?, items)));
        let (found, is_in_item) = match rest {
            _ if field.name == ROOT => (list.is_none().then_some(Found::Nothing)?, false),
            Some(("", items)) => (find(items, [].into_iter()), true),
            Some((rest, items)) if let Some(rest) = rest.strip_prefix('.') => {
                (find(items, rest.split('.')), true)
            }
            _ => (find_path(rows, &field.name), false),
        };
        let is_rounded = field.truncate || matches!(field.data_type, Type::Bucket(_));
        let precision = if is_rounded { Precision::Milliseconds } else { Precision::Exact };
        let source = match found {
            Found::Nothing if field.sum_of.is_none() => None,
            Found::Column(nested) if nested.column.is_scalar(precision) => Some(*nested),
            _ => return None,
        };
        let takes = |kind| field.optional && field.data_type == Type::Plain(kind);
        let (takes_any, takes_numbers) =
            (takes(Kind::Any), takes(Kind::Any) || takes(Kind::Number));
        Some(Self { field: field.clone(), source, is_in_item, takes_any, takes_numbers })
    }
}

impl Fields {
    /// Nothing if a field, or the unwinding, needs documents.
    pub fn new(schema: &Schema, rows: &Column, unwind: Option<&Unwind>) -> Option<Self> {
        let path = unwind.map(Unwind::path);
        let list = match path.as_ref().map(|path| find(rows, path.split('.'))) {
            None => None,
            Some(Found::Column(nested)) if nested.column.items().is_some() => Some(*nested),
            _ => return None,
        };
        let items = list.as_ref().and_then(|list| list.column.items()).map(|(_, items)| items);
        let input = |field| Input::new(field, rows, path.as_deref().zip(items));
        Some(Self { inputs: schema.fields().iter().map(input).collect::<Option<_>>()?, list })
    }

    /// The items of a row that make records. Without a list, that is one.
    #[inline(always)]
    pub fn items(&self, row: usize) -> Range<usize> {
        let Some(list) = &self.list else { return 0..1 };
        match list.column.items() {
            Some((offsets, _)) if !(list.is_absent(row) || list.column.is_null(row)) => {
                offsets[row] as usize..offsets[row + 1] as usize
            }
            _ => 0..0,
        }
    }

    /// Gives `take` a record's values, or says which field is bad. The whole record is left null.
    #[inline(always)]
    pub fn decode<T>(
        &self,
        row: usize,
        item: usize,
        take: impl FnOnce(&[Value]) -> T,
    ) -> Result<T> {
        // A `Cell` may own memory, so it is slower to move than a `Value`. Common values bypass it.
        let mut others: SmallVec<(usize, Cell), 2> = SmallVec::new();
        let mut values = Values::new();
        for input in &self.inputs {
            let at = if input.is_in_item { item } else { row };
            let value = input.source.as_ref().map_or(Some(Bson::Null), |source| source.value(at));
            values.push(match value.ok_or_else(|| input.field.name_in(damaged()))? {
                Bson::String(text) if input.takes_any => Value::Str(text.as_bytes()),
                Bson::Int32(number) if input.takes_numbers => Value::Int(number.into()),
                Bson::Int64(number) if input.takes_numbers => Value::Int(number),
                Bson::Null if input.takes_numbers || input.field.name == ROOT => Value::Null,
                value @ (Bson::Double(_) | Bson::Decimal128(_)) if input.takes_numbers => {
                    Value::Bson(value)
                }
                value if input.takes_any => Value::Bson(value),
                value => {
                    let cell =
                        input.field.convert(value).map_err(|why| input.field.name_in(why))?;
                    others.push((values.len(), cell));
                    Value::Null
                }
            });
        }
        for (at, cell) in &others {
            values[*at] = self.inputs[*at].field.accept(cell.value())?;
        }
        Ok(take(&values))
    }
}
