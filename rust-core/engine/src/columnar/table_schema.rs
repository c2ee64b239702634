//! The columns of a table that several runs write, each from other records.

use super::inference::{MOST_COLUMNS, MOST_NAMES};
use crate::types::{Field, Kind, Type};

/// The table's columns with their types, and then the new ones that this run has found. A new column
/// that has only had nulls waits for a run that knows its type.
pub fn extended(table: &[Field], found: &[Field]) -> Vec<Field> {
    let kept = table.iter().map(|own| match found.iter().find(|it| it.name == own.name) {
        Some(new) => Field::typed(&own.name, extended_type(Some(&own.data_type), &new.data_type)),
        None => Field::typed(&own.name, own.data_type.clone()),
    });
    let added = found
        .iter()
        .filter(|new| new.data_type != Type::Null && table.iter().all(|own| own.name != new.name));
    kept.chain(added.map(|new| Field::typed(&new.name, extended_type(None, &new.data_type))))
        .collect()
}

fn extended_type(own: Option<&Type>, found: &Type) -> Type {
    match (own, found) {
        (Some(Type::Struct(own)), Type::Struct(found)) => Type::Struct(extended(own, found)),
        (Some(Type::List(own)), Type::List(found)) => {
            Type::List(extended_type(Some(own), found).into())
        }
        (Some(own), _) => own.clone(),
        // Parquet has no struct without fields.
        (None, Type::Struct(fields)) if let known @ [_, ..] = &extended(&[], fields)[..] => {
            Type::Struct(known.into())
        }
        (None, Type::List(item)) => Type::List(extended_type(None, item).into()),
        (None, _) => found.clone(),
    }
}

/// The columns that this run has found, with the earlier run's types where its own records show none.
pub fn filled(earlier: &[Field], found: &[Field]) -> Vec<Field> {
    let fill = |new: &Field| match earlier.iter().find(|own| own.name == new.name) {
        Some(own) => Field::typed(&new.name, filled_type(&own.data_type, &new.data_type)),
        None => new.clone(),
    };
    if found.is_empty() { extended(earlier, &[]) } else { found.iter().map(fill).collect() }
}

fn filled_type(earlier: &Type, found: &Type) -> Type {
    match (earlier, found) {
        (_, Type::Null) => earlier.clone(),
        (Type::Struct(earlier), Type::Struct(found)) => Type::Struct(filled(earlier, found)),
        (Type::List(earlier), Type::List(found)) => Type::List(filled_type(earlier, found).into()),
        _ => found.clone(),
    }
}

/// As [`extended`], but an `int` may become a `long`, and a column that has only had nulls gets its type.
/// The table gets no more columns than inference would give it.
pub fn evolved(table: &[Field], found: &[Field]) -> Vec<Field> {
    evolved_fields(&extended(table, found), found, MOST_COLUMNS.max(table.len()))
}

fn evolved_fields(table: &[Field], found: &[Field], most: usize) -> Vec<Field> {
    let evolve = |own: &Field| match found.iter().find(|it| it.name == own.name) {
        Some(new) => Field::typed(&own.name, widened(&own.data_type, &new.data_type)),
        None => own.clone(),
    };
    table.iter().take(most).map(evolve).collect()
}

fn widened(own: &Type, found: &Type) -> Type {
    match (own, found) {
        (Type::Null, _) => extended_type(None, found),
        // Longs beside whole doubles or decimals are inferred as those.
        (Type::Plain(Kind::Int), Type::Plain(Kind::Long | Kind::Double) | Type::Decimal { .. }) => {
            Type::Plain(Kind::Long)
        }
        (Type::Struct(own), Type::Struct(found)) => {
            Type::Struct(evolved_fields(own, found, MOST_NAMES))
        }
        (Type::List(own), Type::List(found)) => Type::List(widened(own, found).into()),
        _ => own.clone(),
    }
}
