//! A projection that keeps some fields, or leaves some out.

use std::collections::BTreeMap;
use std::str::FromStr;

use bson::{RawBsonRef as Bson, RawDocument};

use super::parse::is_true;
use crate::base::error::refuse;
use crate::document::elements::{Element, Elements};
use crate::document::order::rank;
use crate::document::{self, json, tag};
use crate::{Error, Result};

/// The named fields at one level. One with no names below it is meant whole.
#[derive(Debug, Default, Clone)]
struct Names(BTreeMap<Vec<u8>, Names>);

#[derive(Debug, Clone)]
pub struct Projection {
    names: Names,
    /// The named fields are those that stay.
    keeps: bool,
}

/// Lists each path with its flag. A nested document is another way to write dotted paths.
fn flags(fields: &RawDocument, above: &str, all: &mut Vec<(String, bool)>) -> Result<()> {
    for field in fields {
        let (name, value) = field?;
        let path = format!("{above}{}", name.as_str());
        if let Some(operator) = path.split('.').find(|step| step.starts_with('$')) {
            return refuse(format!(
                "the operator {operator} cannot be used on files, which take 1 and 0"
            ));
        }
        match value {
            _ if path.split('.').any(str::is_empty) => {
                return refuse(format!("{path:?} is no path"));
            }
            Bson::Document(inner) if !inner.is_empty() => flags(inner, &(path + "."), all)?,
            _ if value.as_bool().is_some() || rank(value) == rank(0.into()) => {
                all.push((path, is_true(value)))
            }
            _ => return refuse(format!("{path} is computed, and files take only 1 and 0")),
        }
    }
    Ok(())
}

impl FromStr for Projection {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (mut all, mut names) = (Vec::new(), Names::default());
        flags(RawDocument::from_bytes(&json::to_bson(text)?)?, "", &mut all)?;
        let decisive = all.iter().find(|(path, _)| path != "_id").or(all.first());
        let keeps = decisive.is_some_and(|&(_, keeps)| keeps);
        if keeps && !all.iter().any(|(path, _)| path.split('.').next() == Some("_id")) {
            all.push(("_id".into(), true));
        }
        for (path, flag) in &all {
            let is_above = |other: &&(String, bool)| {
                other.0.strip_prefix(path).is_some_and(|rest| rest.starts_with('.'))
            };
            if let Some((other, _)) = all.iter().find(is_above) {
                return refuse(format!("{other} lies within {path}; name only one of them"));
            } else if *flag == keeps {
                let steps = path.split('.');
                steps.fold(&mut names, |level, step| level.0.entry(step.into()).or_default());
            } else if path != "_id" {
                return refuse(format!(
                    "{path}: fields are either kept, with 1, or left out, with 0"
                ));
            }
        }
        Ok(Self { names, keeps })
    }
}

impl Projection {
    /// Whether anything of this top-level field may stay.
    pub fn may_keep(&self, name: &str) -> bool {
        self.names.0.get(name.as_bytes()).map_or(!self.keeps, |it| self.keeps || !it.0.is_empty())
    }

    /// Appends what stays of the document.
    pub fn apply(&self, document: &RawDocument, out: &mut Vec<u8>) -> Result<()> {
        self.fields(&self.names, document, 0, out)
    }

    fn fields(
        &self,
        names: &Names,
        of: &RawDocument,
        depth: usize,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        let start = document::open(out);
        for element in Elements::of(of) {
            let element = element?;
            match names.0.get(element.name) {
                Some(below) if !below.0.is_empty() => {
                    self.within(below, element.name, &element, depth, out)?;
                }
                named if named.is_some() == self.keeps => out.extend_from_slice(element.bytes()),
                _ => {}
            }
        }
        document::close(start, out);
        Ok(())
    }

    /// Applies the names below a field to its value, or to each of its items. False if nothing stays.
    fn within(
        &self,
        names: &Names,
        name: &[u8],
        element: &Element,
        depth: usize,
        out: &mut Vec<u8>,
    ) -> Result<bool> {
        if self.keeps && !matches!(element.kind, tag::DOCUMENT | tag::ARRAY) {
            return Ok(false);
        }
        document::start_element(element.kind, name, out);
        match element.kind {
            tag::DOCUMENT => self.fields(names, element.inner()?, document::deeper(depth)?, out)?,
            tag::ARRAY => {
                let (start, depth) = (document::open(out), document::deeper(depth)?);
                let (mut count, mut index) = (0_u32, itoa::Buffer::new());
                for item in Elements::of(element.inner()?) {
                    let name = index.format(count).as_bytes();
                    count += u32::from(self.within(names, name, &item?, depth, out)?);
                }
                document::close(start, out);
            }
            _ => out.extend_from_slice(element.body),
        }
        Ok(true)
    }
}
