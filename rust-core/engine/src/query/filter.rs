//! A filter: conditions on paths, joined by the logical operators.

use bson::{RawBsonRef as Bson, RawDocument};

use super::predicate::Predicate;
use crate::Result;
use crate::document::elements::{self, Element, Elements};
use crate::document::tag;

/// The operators above a filter's conditions, which it names by their indexes.
#[derive(Debug, Clone)]
pub(super) enum Logic {
    Condition(usize),
    All(Vec<Logic>),
    Any(Vec<Logic>),
    Not(Box<Logic>),
}

impl Logic {
    #[inline]
    fn evaluate(
        &self,
        condition: &mut impl FnMut(usize) -> Result<Option<bool>>,
    ) -> Result<Option<bool>> {
        let (members, decisive) = match self {
            Self::Condition(index) => return condition(*index),
            Self::Not(inner) => return Ok(inner.evaluate(condition)?.map(|holds| !holds)),
            Self::All(members) => (members, false),
            Self::Any(members) => (members, true),
        };
        let mut answer = Some(!decisive);
        for member in members {
            match member.evaluate(condition)? {
                Some(holds) if holds == decisive => return Ok(Some(decisive)),
                Some(_) => {}
                None => answer = None,
            }
        }
        Ok(answer)
    }

    fn for_each(
        &self,
        rows: usize,
        condition: &mut dyn FnMut(usize) -> Result<Vec<bool>>,
    ) -> Result<Vec<bool>> {
        let (members, decisive) = match self {
            Self::Condition(index) => return condition(*index),
            Self::Not(inner) => {
                return Ok(inner.for_each(rows, condition)?.iter().map(|holds| !holds).collect());
            }
            Self::All(members) => (members, false),
            Self::Any(members) => (members, true),
        };
        let mut answers = vec![!decisive; rows];
        for member in members {
            for (answer, holds) in answers.iter_mut().zip(member.for_each(rows, condition)?) {
                *answer = if holds == decisive { holds } else { *answer };
            }
        }
        Ok(answers)
    }
}

#[derive(Debug, Clone)]
pub struct Condition {
    pub path: String,
    pub(super) steps: Vec<String>,
    pub predicate: Predicate,
}

impl Condition {
    pub fn is_range(&self) -> bool {
        matches!(self.predicate, Predicate::Range { .. })
    }

    pub fn matches(&self, document: &RawDocument) -> Result<bool> {
        self.below(document, &self.steps)
    }

    /// For a path that leads to this value through no array. `None` is a missing field.
    #[inline]
    pub fn matches_value(&self, value: Option<Bson>) -> Result<bool> {
        match value {
            Some(array @ Bson::Array(_)) => {
                self.below(&bson::rawdoc! { "": array }, &[String::new()])
            }
            Some(value) => self.predicate.accepts(value),
            None => Ok(self.predicate.accepts_missing()),
        }
    }

    fn below(&self, document: &RawDocument, steps: &[String]) -> Result<bool> {
        let [name, rest @ ..] = steps else { return Ok(false) };
        let Some(element) = elements::first(document, name)? else {
            return Ok(self.predicate.accepts_missing());
        };
        match (element.kind, rest) {
            (tag::ARRAY, []) if self.predicate.applies_to_items() => {
                for item in Elements::of(element.inner()?) {
                    if self.predicate.accepts_element(&item?)? {
                        return Ok(true);
                    }
                }
                self.predicate.accepts_element(&element)
            }
            (_, []) => self.predicate.accepts_element(&element),
            (tag::DOCUMENT, _) => self.below(element.inner()?, rest),
            (tag::ARRAY, _) => self.among_items(&element, rest),
            _ => Ok(self.predicate.accepts_missing()),
        }
    }

    /// A path goes on in each document of an array, and in the item whose index is its next step.
    fn among_items(&self, array: &Element, steps: &[String]) -> Result<bool> {
        for item in Elements::of(array.inner()?) {
            let item = item?;
            let is_indexed = item.name == steps[0].as_bytes();
            let matches = (item.kind == tag::DOCUMENT && self.below(item.inner()?, steps)?)
                || match (is_indexed, item.kind, &steps[1..]) {
                    (true, _, []) => self.predicate.accepts_element(&item)?,
                    (true, tag::DOCUMENT, rest) => self.below(item.inner()?, rest)?,
                    (true, tag::ARRAY, rest) => self.among_items(&item, rest)?,
                    _ => false,
                };
            if matches {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

#[derive(Debug, Clone)]
pub struct Filter {
    pub(super) logic: Logic,
    pub conditions: Vec<Condition>,
}

impl Filter {
    /// Its answer, from that of each condition by its index. `None` means that an answer is not known.
    #[inline]
    pub fn evaluate(
        &self,
        mut condition: impl FnMut(usize, &Condition) -> Result<Option<bool>>,
    ) -> Result<Option<bool>> {
        self.logic.evaluate(&mut |index| condition(index, &self.conditions[index]))
    }

    /// The same where every answer is known.
    #[inline]
    pub fn holds(
        &self,
        mut condition: impl FnMut(usize, &Condition) -> Result<bool>,
    ) -> Result<bool> {
        Ok(self.evaluate(|index, it| condition(index, it).map(Some))? == Some(true))
    }

    /// The same for many rows at once, from each condition's answers for them.
    pub fn holds_for_each(
        &self,
        rows: usize,
        condition: &mut dyn FnMut(&Condition) -> Result<Vec<bool>>,
    ) -> Result<Vec<bool>> {
        self.logic.for_each(rows, &mut |index| condition(&self.conditions[index]))
    }

    pub fn matches(&self, document: &RawDocument) -> Result<bool> {
        self.holds(|_, condition| condition.matches(document))
    }

    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.conditions.iter().map(|condition| &condition.path[..])
    }

    /// The values that it compares the field at this path with.
    pub fn operands(&self, path: &str) -> impl Iterator<Item = Bson<'_>> {
        let own = self.conditions.iter().filter(move |condition| condition.path == path);
        own.flat_map(|condition| condition.predicate.operands())
    }
}
