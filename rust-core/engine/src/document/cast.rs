//! Gives some fields of a document other types, and keeps the rest as they are.

use bson::RawDocument;

use super::build::append;
use super::close;
use super::elements::Elements;
use super::tag;
use crate::Result;
use crate::types::Field;

/// The bytes of the document, with each field that one of the paths names converted to its type.
pub fn cast(document: &RawDocument, fields: &[Field]) -> Result<Vec<u8>> {
    let mut out = Vec::new();
    cast_below(
        document,
        &fields.iter().map(|field| (&field.name[..], field)).collect::<Vec<_>>(),
        &mut out,
    )?;
    Ok(out)
}

/// Each field comes with the part of its path that is below `document`.
fn cast_below(document: &RawDocument, fields: &[(&str, &Field)], out: &mut Vec<u8>) -> Result<()> {
    let start = out.len();
    out.extend([0; 4]);
    for element in Elements::of(document) {
        let element = element?;
        if let Some((name, field)) = fields.iter().find(|(path, _)| path.as_bytes() == element.name)
        {
            let converted = field.convert(element.value()?).map_err(|why| field.name_in(why))?;
            append(name, field.kind, field.accept(converted.value())?, out)?;
            continue;
        }
        let length = element.name.len();
        let below: Vec<_> = (fields.iter())
            .filter(|(path, _)| path.as_bytes().starts_with(element.name))
            .filter_map(|&(path, field)| Some((path.get(length..)?.strip_prefix('.')?, field)))
            .collect();
        match (element.kind, &below[..]) {
            (tag::ARRAY, [(path, field), ..])
                if !path.starts_with(|sign: char| sign.is_ascii_digit()) =>
            {
                let array = &field.name[..field.name.len() - path.len() - 1];
                return Err(field.name_in(super::meets_array(array, path)));
            }
            (tag::DOCUMENT | tag::ARRAY, [_, ..]) => {
                out.extend([&[element.kind], element.name, &[0]].concat());
                cast_below(RawDocument::from_bytes(element.body)?, &below, out)?;
            }
            _ => out.extend_from_slice(element.bytes()),
        }
    }
    close(start, out);
    Ok(())
}
