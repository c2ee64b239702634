//! Orders: the fields that records are compared by.

use serde::{Deserialize, Serialize};

use super::key::Column;
use crate::Result;
use crate::base::error::refuse;
use crate::types::{Field, Schema, Value};

/// A list of fields, each ascending or descending.
#[derive(Debug, Default, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Order {
    columns: Vec<Column>,
}

/// The field that one item of an order names.
pub fn name_in(item: &str) -> &str {
    item.split(':').next().unwrap_or_default().trim()
}

/// The column for one item of an order, whose field is the one at this index.
fn column(item: &str, index: usize, field: &Field) -> Result<Column> {
    let (mut descending, mut nulls_last, mut nan_last) = (false, None, None);
    for word in item.split(':').skip(1) {
        match &word.trim().to_ascii_lowercase()[..] {
            word @ ("asc" | "desc") => descending = word == "desc",
            word @ ("nulls-first" | "nulls-last") => nulls_last = Some(word == "nulls-last"),
            word @ ("nan-first" | "nan-last") => nan_last = Some(word == "nan-last"),
            _ => {
                return refuse(format!(
                    "{word:?} is none of asc, desc, nulls-first, nulls-last, nan-first, nan-last"
                ));
            }
        }
    }
    Ok(Column {
        field: index,
        kind: field.kind,
        marked: field.optional || field.kind.has_nan(),
        descending,
        nulls_last: nulls_last.unwrap_or(descending),
        nan_last: nan_last.unwrap_or(descending),
    })
}

impl Order {
    /// Reads a list such as `total:desc:nulls-first, phone`. Unless a field says otherwise, null is
    /// its least value and NaN the next.
    pub fn parse(text: &str, schema: &Schema) -> Result<Self> {
        let mut order = Self::default();
        for item in text.split(',') {
            let index = schema.index(name_in(item))?;
            order.push(item, index, &schema.fields()[index])?;
        }
        Ok(order)
    }

    /// Appends the field at this index, in the direction that the item gives.
    pub(crate) fn push(&mut self, item: &str, index: usize, field: &Field) -> Result<()> {
        self.columns.push(column(item, index, field)?);
        Ok(())
    }

    /// The start of this order, which must have these fields.
    pub(crate) fn leading(&self, names: &str, schema: &Schema) -> Result<Self> {
        let fields: Vec<_> =
            names.split(',').map(|name| schema.index(name.trim())).collect::<Result<_>>()?;
        let columns: Vec<_> = self.columns.iter().take(fields.len()).copied().collect();
        if !columns.iter().map(|column| column.field).eq(fields) {
            return refuse(format!("the record's order does not start with {names}"));
        }
        Ok(Self { columns })
    }

    pub(crate) fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// Writes the key, and returns how many bytes of it the first columns have.
    pub(crate) fn write_grouped(
        &self,
        values: &[Value],
        columns: usize,
        out: &mut Vec<u8>,
    ) -> usize {
        let ((group, rest), start) = (self.columns.split_at(columns), out.len());
        group.iter().for_each(|column| column.write(values[column.field], out));
        let length = out.len() - start;
        rest.iter().for_each(|column| column.write(values[column.field], out));
        length
    }

    #[inline(always)]
    pub(crate) fn write_key(&self, values: &[Value], out: &mut Vec<u8>) {
        for column in &self.columns {
            column.write(values[column.field], out);
        }
    }
}
