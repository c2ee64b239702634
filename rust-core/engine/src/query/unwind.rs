//! A document for each item of an array, as `$unwind` makes them.

use std::str::FromStr;

use bson::RawDocument;
use smallvec::SmallVec;

use crate::base::error::refuse;
use crate::document::elements::{self, Elements};
use crate::document::tag;
use crate::{Error, Result};

/// The steps of the array's path.
#[derive(Debug, Clone)]
pub struct Unwind(pub Vec<String>);

impl FromStr for Unwind {
    type Err = Error;

    fn from_str(path: &str) -> Result<Self> {
        let steps: Vec<_> =
            path.strip_prefix('$').unwrap_or(path).split('.').map(String::from).collect();
        match steps.iter().any(String::is_empty) {
            true => refuse(format!("{path:?} is no path of a field")),
            false => Ok(Self(steps)),
        }
    }
}

impl Unwind {
    pub fn path(&self) -> String {
        self.0.join(".")
    }

    /// Visits the document with each item in the place of the array. It visits nothing if the field is
    /// missing, null or empty, and the document itself if the field is no array.
    pub fn each(
        &self,
        whole: &RawDocument,
        visit: &mut dyn FnMut(&RawDocument) -> Result<()>,
    ) -> Result<()> {
        let offset = |part: &[u8]| part.as_ptr().addr() - whole.as_bytes().as_ptr().addr();
        // Where each document starts that holds the array, since its length changes.
        let (mut holders, mut holder) = (SmallVec::<_, 4>::new(), whole);
        let mut steps = self.0.iter();
        let array = loop {
            holders.push((offset(holder.as_bytes()), holder.as_bytes().len()));
            let found = steps.next().map(|name| elements::first(holder, name)).transpose()?;
            let Some(element) = found.flatten() else { return Ok(()) };
            match (element.kind, steps.as_slice()) {
                (tag::NULL | tag::UNDEFINED, _) => return Ok(()),
                (tag::ARRAY, []) => break element,
                (_, []) => return visit(whole),
                (tag::DOCUMENT, _) => holder = element.inner()?,
                (tag::ARRAY, _) => {
                    let (above, path) = (self.0[..holders.len()].join("."), self.path());
                    let why = format!(
                        "{path} lies in the array {above}; write --unwind {above} --unwind {path}"
                    );
                    return Err(Error::Data(why));
                }
                _ => return Ok(()),
            }
        };
        let (before, rest) = whole.as_bytes().split_at(offset(array.body));
        let (mut out, after) = (before.to_vec(), &rest[array.body.len()..]);
        for item in Elements::of(array.inner()?) {
            let item = item?;
            out.truncate(before.len());
            out[offset(array.bytes())] = item.kind;
            out.extend_from_slice(item.body);
            out.extend_from_slice(after);
            for &(start, length) in &holders {
                let length = (length - array.body.len() + item.body.len()) as u32;
                out[start..start + 4].copy_from_slice(&length.to_le_bytes());
            }
            visit(RawDocument::from_bytes(&out)?)?;
        }
        Ok(())
    }
}
