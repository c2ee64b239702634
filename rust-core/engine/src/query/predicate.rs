//! What one operator of a filter asks of one value.

use std::cmp::Ordering;

use bson::spec::ElementType;
use bson::{RawBson, RawBsonRef as Bson, RawDocument};
use pcre2::bytes::Regex;

use super::filter::Filter;
use crate::document::elements::{Element, Elements};
use crate::document::order::{compare, rank};
use crate::document::tag;
use crate::types::Value;
use crate::{Error, Result};

#[derive(Debug, Clone)]
pub enum Predicate {
    /// Equal to one of these values, which are in ascending order.
    In(Vec<RawBson>),
    /// On this side of the operand, or equal to it if the range `is_closed`.
    Range {
        side: Ordering,
        is_closed: bool,
        operand: RawBson,
    },
    /// The compiled expression, and the value that it was written as.
    Regex(Regex, RawBson),
    Exists,
    Type(Vec<ElementType>),
    Size(usize),
    /// An item matches the filter. If that `is_of_values`, its conditions have no paths.
    ElemMatch {
        filter: Box<Filter>,
        is_of_values: bool,
    },
}

impl Predicate {
    /// Whether an array matches if one of its items does.
    pub(super) fn applies_to_items(&self) -> bool {
        !matches!(self, Self::Exists | Self::Size(_) | Self::ElemMatch { .. })
    }

    pub(super) fn accepts_missing(&self) -> bool {
        matches!(self, Self::In(_) | Self::Range { .. }) && self.accepts(Bson::Null) == Ok(true)
    }

    #[inline]
    pub(super) fn accepts_element(&self, element: &Element) -> Result<bool> {
        match (self, element.kind) {
            (Self::Exists, _) => Ok(true),
            (Self::Type(types), kind) => Ok(types.iter().any(|&it| it as u8 == kind)),
            (Self::Size(_) | Self::ElemMatch { .. }, tag::ARRAY) => {
                self.accepts_array(element.inner()?)
            }
            (Self::Size(_) | Self::ElemMatch { .. }, _) => Ok(false),
            _ => element.with_value(|value| self.accepts(value)),
        }
    }

    fn accepts_array(&self, items: &RawDocument) -> Result<bool> {
        let Self::ElemMatch { filter, is_of_values } = self else {
            return Ok(matches!(self, Self::Size(size) if Elements::of(items).count() == *size));
        };
        for item in Elements::of(items) {
            let item = item?;
            let matches = match item.kind {
                _ if *is_of_values => filter.holds(|_, it| it.predicate.accepts_element(&item))?,
                tag::DOCUMENT | tag::ARRAY => filter.matches(item.inner()?)?,
                _ => false,
            };
            if matches {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// For the value itself, and not for its items.
    #[inline]
    pub(super) fn accepts(&self, value: Bson) -> Result<bool> {
        Ok(match self {
            Self::In(values) => {
                values.binary_search_by(|it| compare(it.as_raw_bson_ref(), value)).is_ok()
            }
            Self::Range { side, is_closed, operand } => {
                let operand = operand.as_raw_bson_ref();
                let is_nan = |value| Value::Bson(value).is_nan();
                let is_comparable = matches!(operand, Bson::MinKey | Bson::MaxKey)
                    || (rank(value) == rank(operand) && is_nan(value) == is_nan(operand));
                is_comparable && {
                    let order = compare(value, operand);
                    order == *side || (*is_closed && order.is_eq())
                }
            }
            Self::Regex(regex, written) => match value {
                Bson::String(text) | Bson::Symbol(text) => regex
                    .is_match(text.as_bytes())
                    .map_err(|why| Error::Data(format!("--query: $regex: {why}")))?,
                _ => value == written.as_raw_bson_ref(),
            },
            Self::Exists => true,
            Self::Type(types) => types.contains(&value.element_type()),
            Self::Size(_) | Self::ElemMatch { .. } => false,
        })
    }

    /// False if no value from `least` to `most`, which have one type, can match.
    pub fn may_accept_between(&self, least: Bson, most: Bson) -> bool {
        // Parquet's bounds leave NaN out.
        let is_nan = |value| Value::Bson(value).is_nan();
        match self {
            _ if self.operands().chain([least, most]).any(is_nan) => true,
            Self::In(_) => {
                self.operands().any(|it| compare(least, it).is_le() && compare(it, most).is_le())
            }
            Self::Range { .. } => [least, most].into_iter().any(|it| self.accepts(it) != Ok(false)),
            _ => true,
        }
    }

    pub fn operands(&self) -> impl Iterator<Item = Bson<'_>> {
        let all = match self {
            Self::In(values) => &values[..],
            Self::Range { operand, .. } | Self::Regex(_, operand) => std::slice::from_ref(operand),
            _ => &[],
        };
        all.iter().map(RawBson::as_raw_bson_ref)
    }

    pub(super) fn one_of(mut values: Vec<RawBson>) -> Self {
        values.sort_by(|a, b| compare(a.as_raw_bson_ref(), b.as_raw_bson_ref()));
        Self::In(values)
    }
}
