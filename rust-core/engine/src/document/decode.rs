//! The values of a schema's fields, straight from a document's bytes.

use bson::{RawBsonRef, RawDocument};
use smallvec::SmallVec;

use super::cast::cast;
use super::descend_from;
use super::elements::Elements;
use super::json::{self, Form};
use crate::Result;
use crate::types::{Cell, Field, Kind, ROOT, Schema, Type, Value, Values, number};

/// Asks the server for the top-level fields that the schema reads, unless it holds the whole document.
pub fn projection(schema: &Schema) -> Option<bson::Document> {
    let top = |field: &Field| {
        let name = field
            .name
            .split('.')
            .next()
            .filter(|name| !name.is_empty() && !name.starts_with('$'))?;
        Some((name.to_owned(), 1.into()))
    };
    schema.fields().iter().map(top).collect()
}

/// Gives `take` the cells as the schema's fields hold them.
#[inline(always)]
pub fn take_cells<T>(
    schema: &Schema,
    cells: &[Cell],
    take: impl FnOnce(&[Value]) -> T,
) -> Result<T> {
    let mut values = Values::new();
    for (field, cell) in schema.fields().iter().zip(cells) {
        values.push(field.accept(cell.value())?);
    }
    Ok(take(&values))
}

/// The value of the field that holds the whole document.
pub fn whole<'a>(field: &Field, document: &'a RawDocument) -> Result<Cell<'a>> {
    match (&field.data_type, field.kind) {
        (Type::Struct(casts), Kind::Line) => {
            line(RawDocument::from_bytes(&cast(document, casts)?)?)
        }
        (Type::Struct(casts), kind) => Ok(Cell::Owned(kind, cast(document, casts)?)),
        (_, Kind::Line) => line(document),
        _ => Ok(Cell::Plain(Value::Bson(RawBsonRef::Document(document)))),
    }
}

fn line(document: &RawDocument) -> Result<Cell<'static>> {
    let mut line = Vec::new();
    json::write(RawBsonRef::Document(document), Form::Relaxed, &mut line)
        .map(|()| Cell::Owned(Kind::Line, line))
}

/// The field's cell, from the value of the element whose name is the first `length` bytes of its path.
#[inline(always)]
fn cell<'a>(field: &Field, length: usize, mut value: RawBsonRef<'a>) -> Result<Cell<'a>> {
    let name_in = |error| field.name_in(error);
    if field.name.len() > length {
        let below = descend_from(value, &field.name, length + 1);
        value = below.map_err(name_in)?.unwrap_or(RawBsonRef::Null);
    }
    field.convert(value).map_err(name_in)
}

/// Gives the document's values to `take`, or says which field is bad.
#[inline]
pub fn decode<T>(
    schema: &Schema,
    document: &RawDocument,
    take: impl FnOnce(&[Value]) -> T,
) -> Result<T> {
    let fields = schema.fields();
    let mut cells: SmallVec<Cell, 8> = SmallVec::new();
    let mut open: SmallVec<usize, 8> = SmallVec::new();
    for (index, field) in fields.iter().enumerate() {
        if field.name == ROOT {
            cells.push(whole(field, document)?);
        } else {
            cells.push(Cell::Plain(Value::Null));
            open.push(index);
        }
    }
    // Of two fields with one name, the server's own queries see the first.
    if let Some(paths) = schema.by_path() {
        let mut found = vec![false; fields.len()];
        for element in document.iter_elements() {
            let element = element?;
            let name = element.key().as_str();
            for &index in paths.get(name).into_iter().flatten() {
                if fields[index].name != ROOT && !std::mem::replace(&mut found[index], true) {
                    cells[index] = cell(&fields[index], name.len(), element.value()?)?;
                }
            }
        }
        open.retain(|&index| !found[index]);
    }
    let mut elements = Elements::of(document);
    while !open.is_empty()
        && schema.by_path().is_none()
        && let Some(element) = elements.next().transpose()?
    {
        for at in (0..open.len()).rev() {
            let field = &fields[open[at]];
            let (name, length) = (field.name.as_bytes(), element.name.len());
            if name.get(length).is_some_and(|&next| next != b'.') || !name.starts_with(element.name)
            {
                continue;
            }
            let value = element.value().map_err(|error| field.name_in(error))?;
            cells[open.swap_remove(at)] = cell(field, length, value)?;
        }
    }
    for index in open {
        if let Some([a, b]) = fields[index].sum_of
            && let (Value::Int(a), Value::Int(b)) = (cells[a].value(), cells[b].value())
        {
            cells[index] = Cell::Plain(Value::Int(number::add(a, b, &fields[index].name)?));
        }
    }
    take_cells(schema, &cells, take)
}

#[cfg(test)]
mod tests {
    use bson::{Decimal128, RawBson, rawdoc};

    use super::*;

    use crate::plan::presets;

    fn age(value: impl Into<RawBson>) -> Result<String> {
        let person = presets::record_type("person")?;
        decode(&person.schema, &rawdoc! { "age": value.into() }, |values| format!("{values:?}"))
    }

    #[test]
    fn every_form_of_an_age_is_one_value_and_a_missing_name_is_empty() {
        let decimal: Decimal128 = "15.70".parse().unwrap();
        for found in [age(15), age(15_i64), age(15.0), age(15.5), age("15"), age(decimal)] {
            assert_eq!(found.unwrap(), "[Str([]), Int(15), Null]");
        }
        assert_eq!(age(RawBson::Null).unwrap(), "[Str([]), Null, Null]");
    }

    #[test]
    fn a_wide_schema_finds_what_a_narrow_one_does() {
        let document =
            rawdoc! { "a": { "b": 1, "c": [2] }, "d.e": 3, "f": 4, "f": 5, "up": 6, "g": "" };
        let narrow = "a.b:int, a.c.0:int, d.e:int, f:int, none:int?, up:int, sum:int =f+up, g:int?";
        let wide: String = (0..40).map(|n| format!(", x{n}:int?")).collect();
        for schema in [narrow.to_owned(), format!("{narrow}{wide}")] {
            let found = decode(&Schema::parse(&schema).unwrap(), &document, |values| {
                format!("{:?}", &values[..8])
            });
            assert_eq!(
                found.unwrap(),
                "[Int(1), Int(2), Int(3), Int(4), Null, Int(6), Int(10), Null]"
            );
        }
    }

    #[test]
    fn a_value_that_would_change_names_its_field() {
        for found in [age("old"), age(true), age(1_i64 << 31), age(f64::NAN), age(rawdoc! {})] {
            assert!(found.unwrap_err().to_string().starts_with("field age: "));
        }
    }
}
