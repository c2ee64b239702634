//! The rows of a batch of columns, as records. Where the fields name plain columns, no document is built.

use std::ops::Range;

use bson::RawBsonRef as Bson;
use smallvec::SmallVec;

use super::codes::{self, Code, Coding, Memo, NULL, Offsets, Strings};
use super::column::{Column, Precision};
use super::nested::{Found, Nested, find, find_path};
use crate::Result;
use crate::document::elements::damaged;
use crate::query::Unwind;
use crate::types::{Cell, Field, Kind, ROOT, Schema, Type, Value, Values};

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

/// Whether the column at a path, which may go through lists, has a time that is read as text.
pub fn has_finer_times(rows: &Column, path: &str) -> bool {
    fn inside(column: &Column) -> &Column {
        column.items().map_or(column, |(_, items)| inside(items))
    }
    fn field<'a>(holder: &'a Column, name: &str) -> Option<&'a Column> {
        let found = inside(holder).fields().iter().find(|it| *it.name == *name);
        found.or(name.parse::<u32>().ok().map(|_| holder))
    }
    field(rows, path)
        .or_else(|| path.split('.').try_fold(rows, field))
        .is_some_and(|it| inside(it).has_finer_times())
}

/// All the records of a batch, for a sink that takes them a field at a time.
pub struct Records<'a> {
    fields: &'a Fields,
    /// Each record's row, and if a list is unwound its item.
    rows: Vec<u32>,
    items: Vec<u32>,
    /// How many rows make no record.
    pub left_out: u64,
}

impl<'a> Records<'a> {
    pub fn new(fields: &'a Fields, count: usize, matches: Option<&[bool]>) -> Self {
        let (mut rows, mut items) = (Vec::from_iter(0..count as u32), Vec::new());
        if let Some(matches) = matches {
            let mut kept = 0;
            for (row, &is_match) in (0..).zip(matches) {
                rows[kept] = row;
                kept += usize::from(is_match);
            }
            rows.truncate(kept);
        }
        let mut left_out = (count - rows.len()) as u64;
        if fields.list.is_some() {
            for row in std::mem::replace(&mut rows, Vec::with_capacity(count)) {
                let own = fields.items(row as usize);
                left_out += u64::from(own.is_empty());
                items.extend(own.start as u32..own.end as u32);
                rows.resize(items.len(), row);
            }
        }
        Self { fields, rows, items, left_out }
    }

    pub fn count(&self) -> usize {
        self.rows.len()
    }

    /// The codes of the field at this index. Nothing if its values must be converted one by one.
    pub fn codes(
        &self,
        field: usize,
        strings: &mut Strings,
        offsets: &mut Offsets,
        out: &mut Vec<Code>,
    ) -> Option<Coding> {
        let input = &self.fields.inputs[field];
        let rows = if input.is_in_item { &self.items } else { &self.rows };
        let constant =
            input.source.as_ref().map_or(Some(Bson::Null), |it| it.column.constant_value());
        let coding = match constant {
            None => input.source.as_ref()?.codes(rows, out)?,
            Some(value) => {
                let (coding, code) = match value {
                    Bson::Null => (Coding::Null, NULL),
                    Bson::String(text) => (Coding::Text, strings.code(text)?),
                    _ => {
                        (Coding::Integer, value.as_i64().or(value.as_i32().map(i64::from))?.into())
                    }
                };
                out.clear();
                out.resize(rows.len(), code);
                coding
            }
        };
        if let Some(source) =
            input.source.as_ref().filter(|_| coding == Coding::Text && constant.is_none())
        {
            let mut memo = Memo::default();
            for (code, &row) in
                out.iter_mut().zip(rows).filter(|(code, _)| codes::is_long_text(**code))
            {
                let mut own = || strings.code(source.column.scalar(row as usize)?.as_str()?);
                *code = memo.get(*code, || own().ok_or(())).ok()?;
            }
        }
        match &input.field.data_type {
            Type::Bucket(bucket) if coding == Coding::Date => offsets.make_buckets(bucket, out),
            _ => (input.takes_any || (input.takes_numbers && coding.is_number())).then_some(coding),
        }
    }
}
