//! Which rows of a batch a filter matches. Like MongoDB's dates, its times have milliseconds.

use bson::{RawBsonRef as Bson, RawDocument};

use super::codes::{Code, Coding, Memo, NULL, Strings};
use super::column::{Column, Precision, write_fields};
use super::nested::{Found, Nested, find_path};
use crate::Result;
use crate::query::{Condition, Filter};
use crate::types::Kind;

/// A range changes its answer once at most as the codes ascend, so a binary search finds where.
fn in_range(condition: &Condition, coding: Coding, codes: &[Code]) -> Result<Vec<bool>> {
    let values = codes.iter().filter(|&&code| code != NULL);
    let (mut low, mut high) =
        values.fold((Code::MAX, NULL), |(low, high), &code| (low.min(code), high.max(code)));
    let strings = Strings::default();
    let answer = |code| {
        condition.matches_value(Some(coding.value(code, &strings)?.value().to_bson(Kind::Long)))
    };
    if low > high {
        return Ok(vec![false; codes.len()]);
    }
    let (below, above) = (answer(low)?, answer(high)?);
    while below != above && low + 1 < high {
        let middle = low.midpoint(high);
        *if answer(middle)? == below { &mut low } else { &mut high } = middle;
    }
    Ok(codes.iter().map(|&code| if code < high { below } else { above }).collect())
}

fn of_scalars(condition: &Condition, nested: &Nested, count: usize) -> Result<Vec<bool>> {
    let (column, rows, mut codes) = (&nested.column, Vec::from_iter(0..count as u32), Vec::new());
    let answer = |row| match nested.is_absent(row) || column.is_missing(row) {
        true => condition.matches_value(None),
        false => condition.matches_value(column.scalar(row)),
    };
    let mut all = match nested.codes(&rows, &mut codes) {
        _ if let Some(value) = column.constant_value().filter(|it| *it != Bson::Null) => {
            return Ok(vec![condition.matches_value(Some(value))?; count]);
        }
        None => return (0..count).map(answer).collect(),
        Some(coding @ (Coding::Integer | Coding::Decimal(_) | Coding::Date))
            if condition.is_range() =>
        {
            in_range(condition, coding, &codes)?
        }
        Some(_) => {
            let (mut memo, mut all) = (Memo::default(), vec![false; count]);
            for (row, &code) in codes.iter().enumerate().filter(|&(_, &code)| code != NULL) {
                all[row] = memo.get(code, || answer(row))?;
            }
            all
        }
    };
    for (row, _) in codes.iter().enumerate().filter(|&(_, &code)| code == NULL) {
        all[row] = answer(row)?;
    }
    Ok(all)
}

/// Builds a document of the one column that the path starts with.
fn of_documents(condition: &Condition, rows: &Column, count: usize) -> Result<Vec<bool>> {
    let top = condition.path.split('.').next().unwrap_or_default();
    let own =
        rows.fields().iter().find(|it| *it.name == *top).map_or(&[][..], std::slice::from_ref);
    let mut bytes = Vec::new();
    let answer = |row| {
        bytes.clear();
        write_fields(own, row, Precision::Milliseconds, &mut bytes)?;
        condition.matches(RawDocument::from_bytes(&bytes)?)
    };
    (0..count).map(answer).collect()
}

pub fn matching(filter: &Filter, rows: &Column, count: usize) -> Result<Vec<bool>> {
    filter.holds_for_each(count, &mut |condition| match find_path(rows, &condition.path) {
        Found::Nothing => Ok(vec![condition.matches_value(None)?; count]),
        Found::Column(nested) if nested.column.is_scalar(Precision::Milliseconds) => {
            of_scalars(condition, &nested, count)
        }
        _ => of_documents(condition, rows, count),
    })
}
