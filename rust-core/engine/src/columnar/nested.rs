//! Finds the column at a path.

use arrow_buffer::NullBuffer;
use bson::RawBsonRef as Bson;

use super::codes::{Code, Coding, NULL};
use super::column::{Column, Precision};

/// A column, and the rows in which a struct above it is null.
#[derive(Clone)]
pub struct Nested {
    pub column: Column,
    above: Option<NullBuffer>,
}

/// What a path leads to.
pub enum Found {
    Nothing,
    Column(Box<Nested>),
    /// It goes on below a column that is no struct.
    Within,
}

pub fn find<'a>(mut holder: &Column, steps: impl Iterator<Item = &'a str>) -> Found {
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
pub fn find_path(rows: &Column, path: &str) -> Found {
    match find(rows, [path].into_iter()) {
        Found::Nothing => find(rows, path.split('.')),
        found => found,
    }
}

impl Nested {
    #[inline(always)]
    pub fn is_absent(&self, row: usize) -> bool {
        self.above.as_ref().is_some_and(|nulls| nulls.is_null(row))
    }

    #[inline(always)]
    pub fn value(&self, row: usize) -> Option<Bson<'_>> {
        if self.is_absent(row) { Some(Bson::Null) } else { self.column.scalar(row) }
    }

    /// As [`Column::codes`], but null has its own.
    pub fn codes(&self, rows: &[u32], out: &mut Vec<Code>) -> Option<Coding> {
        let coding = self.column.codes(rows, out)?;
        if let Some(nulls) = NullBuffer::union(self.above.as_ref(), self.column.nulls()) {
            for (code, _) in
                out.iter_mut().zip(rows).filter(|&(_, &row)| nulls.is_null(row as usize))
            {
                *code = NULL;
            }
        }
        Some(coding)
    }
}
