//! A batch of documents as the columns of a Spark schema. Scalars convert as in a Parquet export.
//!
//! Java's `BatchVector` reads a column, and then each of its children, in the machine's byte order:
//!
//! ```text
//! rows      i32
//! nulls     i32, their number
//! valid     a byte for each row
//! values    i32 length, then an i64 for each row (a double's bits), an i128 for a decimal,
//!           or for bytes, arrays and maps an i32 of zero and then each row's end
//! bytes     i32 length, then the strings or binary data
//! ```

use std::collections::HashMap;

use bson::RawDocument;

use super::types::{DAY_MILLIS, SqlField, SqlType};
use super::variant;
use crate::base::error::quoted;
use crate::columnar::{Buffers, ColumnBuilder};
use crate::document::elements::{Element, Elements};
use crate::document::tag;
use crate::types::convert::mismatch;
use crate::{Error, Result};

/// Each item of an array of structs has a value for every field, so a row can outgrow its document.
const MOST_CELLS_IN_A_ROW: usize = 2 << 20;

/// The rules for one row, and what has become of it so far.
pub struct RowState {
    is_declared: bool,
    /// A field that does not fit becomes null.
    is_lenient: bool,
    /// How many values the items of its arrays and maps have.
    pub cells: usize,
    pub has_misfit: bool,
}

impl RowState {
    pub fn new(is_declared: bool, is_lenient: bool) -> Self {
        Self { is_declared, is_lenient, cells: 0, has_misfit: false }
    }

    fn note(&mut self, why: Error) -> Result<()> {
        self.has_misfit = true;
        if self.is_lenient { Ok(()) } else { Err(why) }
    }
}

#[derive(Default)]
struct Members {
    names: Vec<String>,
    places: HashMap<Vec<u8>, usize, foldhash::fast::RandomState>,
    /// These are all the fields that inference has found, so another one would be lost.
    is_whole: bool,
}

pub struct Column {
    data_type: SqlType,
    /// A scalar's values.
    scalar: Option<ColumnBuilder>,
    valid: Vec<bool>,
    ends: Vec<i32>,
    /// A struct's fields, an array's items, a map's keys and values, or a variant's value and metadata.
    children: Vec<Column>,
    members: Members,
    /// How many values a row has, not counting the items of arrays and maps.
    pub cells: usize,
}

impl Column {
    /// `table` is the type as the table has it, and `wanted` has those of its fields that Spark needs.
    pub fn new(table: &SqlType, wanted: &SqlType, is_declared: bool) -> Self {
        let plain = |data_type| Self::new(&data_type, &data_type, true);
        let mut members = Members::default();
        let children = match (table, wanted) {
            (SqlType::Array(item), SqlType::Array(part)) => {
                vec![Self::new(item, part, is_declared)]
            }
            (SqlType::Map(item), SqlType::Map(part)) => {
                vec![plain(SqlType::Binary), Self::new(item, part, is_declared)]
            }
            (SqlType::Variant, _) => vec![plain(SqlType::Binary), plain(SqlType::Binary)],
            (SqlType::Struct(all), SqlType::Struct(some)) => {
                let by_name: HashMap<_, _> = all.iter().map(|it| (&it.name, it)).collect();
                members.is_whole = !is_declared && some.len() == all.len();
                let child = |part: &SqlField| {
                    let field = by_name.get(&part.name).copied().unwrap_or(part);
                    members.places.insert(field.stored.clone().into(), members.names.len());
                    members.names.push(field.stored.clone());
                    Self::new(&field.data_type, &part.data_type, is_declared)
                };
                some.iter().map(child).collect()
            }
            _ => Vec::new(),
        };
        let is_struct = matches!(table, SqlType::Struct(_));
        Self {
            scalar: (children.is_empty() && !is_struct)
                .then(|| ColumnBuilder::new(&table.column_type(is_declared))),
            cells: 1 + if is_struct { children.iter().map(|it| it.cells).sum() } else { 0 },
            data_type: if is_struct { SqlType::Struct(Vec::new()) } else { table.clone() },
            valid: Vec::new(),
            ends: vec![0],
            children,
            members,
        }
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.scalar.as_ref().map_or(self.valid.len(), ColumnBuilder::len)
    }

    fn has_items(&self) -> bool {
        matches!(self.data_type, SqlType::Array(_) | SqlType::Map(_))
    }

    fn push_null(&mut self) {
        if let Some(scalar) = &mut self.scalar {
            return scalar.push_null();
        } else if !self.has_items() {
            self.children.iter_mut().for_each(Self::push_null);
        }
        self.end_row(false);
    }

    fn end_row(&mut self, is_valid: bool) {
        if self.has_items() {
            self.ends.push(self.children[0].len() as i32);
        }
        self.valid.push(is_valid);
    }

    fn push_bytes(&mut self, bytes: &[u8]) -> Result<()> {
        let append = |out: &mut Vec<u8>| {
            out.extend_from_slice(bytes);
            Ok(())
        };
        self.scalar.as_mut().map_or(Ok(()), |scalar| scalar.push_bytes(append))
    }

    /// Sets a struct's string field in its last row.
    pub fn set_last(&mut self, name: &str, text: &str) -> Result<()> {
        let (row, Some(&place)) = (self.len() - 1, self.members.places.get(name.as_bytes())) else {
            return Ok(());
        };
        self.children[place].truncate(row);
        self.children[place].push_bytes(text.as_bytes())
    }

    /// After an error the column must be truncated.
    #[inline(always)]
    fn push(&mut self, element: &Element, state: &mut RowState) -> Result<()> {
        match &mut self.scalar {
            _ if element.kind == tag::NULL => self.push_null(),
            Some(scalar) => {
                if !scalar.push_scalar(element, state.is_declared) {
                    return Err(scalar.misfit(element));
                }
                if let Some(name) = too_narrow(&self.data_type, scalar) {
                    return Err(mismatch(name, element.value()?));
                }
            }
            None => self.push_nested(element, state)?,
        }
        Ok(())
    }

    fn push_nested(&mut self, element: &Element, state: &mut RowState) -> Result<()> {
        match (&self.data_type, element.kind) {
            (SqlType::Struct(_), tag::DOCUMENT) => {
                return self.push_fields(element.inner()?, state);
            }
            (SqlType::Array(_), tag::ARRAY) | (SqlType::Map(_), tag::DOCUMENT) => {
                let Some((items, keys)) = self.children.split_last_mut() else { return Ok(()) };
                for item in Elements::of(element.inner()?) {
                    let item = item?;
                    state.cells += items.cells;
                    if state.cells > MOST_CELLS_IN_A_ROW {
                        return Err(Error::Data(
                            "it has too many values; read it as json or a variant".into(),
                        ));
                    }
                    for keys in keys.iter_mut() {
                        let name = str::from_utf8(item.name)
                            .map_err(|_| Error::Data("a name is not UTF-8".into()))?;
                        keys.push_bytes(name.as_bytes())?;
                    }
                    items.push(&item, state)?;
                }
            }
            (SqlType::Variant, _) => {
                let (metadata, value) = element.with_value(variant::encode)?;
                self.children[0].push_bytes(&value)?;
                self.children[1].push_bytes(&metadata)?;
            }
            (SqlType::Array(_), _) => return Err(mismatch("array", element.value()?)),
            _ => return Err(mismatch("document", element.value()?)),
        }
        self.end_row(true);
        Ok(())
    }

    /// Adds a row to a struct.
    pub fn push_fields(&mut self, document: &RawDocument, state: &mut RowState) -> Result<()> {
        let (row, mut next, mut filled) = (self.valid.len(), 0, 0);
        for element in Elements::of(document) {
            let element = element?;
            // Most documents have their fields in one order.
            let place = match self.members.names.get(next) {
                Some(name) if name.as_bytes() == element.name => Some(next),
                _ => self.members.places.get(element.name).copied(),
            };
            let problem = match place {
                Some(place) if self.children[place].len() == row => {
                    (next, filled) = (place + 1, filled + 1);
                    let child = &mut self.children[place];
                    if let Err(why) = child.push(&element, state) {
                        child.truncate(row);
                        child.push_null();
                        state.note(why.at(format_args!("field {}", self.members.names[place])))?;
                    }
                    continue;
                }
                Some(_) => "comes twice",
                None if !self.members.is_whole || element.kind == tag::NULL => continue,
                None => {
                    "is not in the inferred schema; set sampleSize=0 to infer from every document, or give a schema"
                }
            };
            state.note(Error::Data(format!("the field {} {problem}", quoted(element.name))))?;
        }
        let missing = self.children.len() - filled;
        self.children
            .iter_mut()
            .filter(|it| it.len() == row)
            .take(missing)
            .for_each(Self::push_null);
        self.valid.push(true);
        Ok(())
    }

    /// Keeps the first rows.
    pub fn truncate(&mut self, rows: usize) {
        self.scalar.iter_mut().for_each(|scalar| scalar.truncate(rows));
        self.valid.truncate(rows);
        self.ends.truncate(rows + 1);
        let kept = if self.has_items() { self.ends[self.ends.len() - 1] as usize } else { rows };
        self.children.iter_mut().for_each(|child| child.truncate(kept));
    }

    pub fn write(&self, out: &mut Vec<u8>) {
        let own = Buffers {
            valid: &self.valid,
            ends: &self.ends,
            numbers: &[],
            decimals: &[],
            bytes: &[],
        };
        let Buffers { valid, numbers, decimals, ends, bytes } =
            self.scalar.as_ref().map_or(own, ColumnBuilder::buffers);
        for count in [valid.len(), valid.iter().filter(|&&is_valid| !is_valid).count()] {
            out.extend((count as i32).to_ne_bytes());
        }
        out.extend(valid.iter().map(|&is_valid| u8::from(is_valid)));
        let scaled = |scale: fn(i64) -> i64| numbers.iter().copied().map(scale).collect::<Vec<_>>();
        let in_units = match self.data_type {
            SqlType::Timestamp => Some(scaled(|millis| millis * 1000)),
            SqlType::Date => Some(scaled(|millis| millis / DAY_MILLIS)),
            _ => None,
        };
        let values = match (in_units.as_deref().unwrap_or(numbers), decimals) {
            ([], []) => bytemuck::cast_slice(ends),
            (numbers, []) => bytemuck::cast_slice(numbers),
            (_, decimals) => bytemuck::cast_slice(decimals),
        };
        for buffer in [values, bytes] {
            out.extend((buffer.len() as i32).to_ne_bytes());
            out.extend_from_slice(buffer);
        }
        self.children.iter().for_each(|child| child.write(out));
    }
}

/// The name of the type, if it is narrower than its builder's and does not hold the last value.
#[inline(always)]
fn too_narrow(data_type: &SqlType, scalar: &ColumnBuilder) -> Option<&'static str> {
    let last = || scalar.buffers().numbers.last().copied().unwrap_or(0);
    let (name, fits) = match data_type {
        SqlType::Byte => ("tinyint", i8::try_from(last()).is_ok()),
        SqlType::Short => ("smallint", i16::try_from(last()).is_ok()),
        SqlType::Date => ("date at midnight UTC; read it as a timestamp", last() % DAY_MILLIS == 0),
        SqlType::Float => {
            let wide = f64::from_bits(last() as u64);
            let narrow = wide as f32;
            (
                "float",
                wide.is_nan()
                    || f64::from(narrow) == wide
                    || narrow.to_string().parse() == Ok(wide),
            )
        }
        _ => return None,
    };
    (!fits).then_some(name)
}
