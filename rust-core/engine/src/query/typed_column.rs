//! Conditions on a column of a table or a log.
//!
//! Such a column has one type, so an operand of another could never match. It is converted to the
//! column's type instead: `19.99` to a decimal, `"2026-03-01"` to a date. One that does not convert is refused.

use bson::{RawBson, RawBsonRef as Bson};

use super::filter::Condition;
use super::predicate::Predicate;
use crate::document::json::{self, Form};
use crate::types::{Field, Kind};
use crate::{Error, Result};

fn converted(kind: Kind, operand: Bson) -> Option<RawBson> {
    let wanted = match (kind, operand) {
        (Kind::Any | Kind::Bson, _)
        | (_, Bson::Null | Bson::MinKey | Bson::MaxKey)
        | (Kind::Text | Kind::String, Bson::String(_) | Bson::RegularExpression(_)) => {
            return Some(operand.into());
        }
        (Kind::Text | Kind::String, _) => return None,
        (Kind::Double, Bson::String(_) | Bson::Decimal128(_)) => Kind::Double,
        (Kind::Double, _) => Kind::Number,
        (_, Bson::String(_) | Bson::Double(_)) if kind.is_number() => Kind::Decimal,
        _ if kind.is_number() => Kind::Number,
        _ => kind,
    };
    Some(Field::new("", wanted).convert(operand).ok()?.value().to_bson(wanted).into())
}

impl Condition {
    /// Converts its operands for a column of this kind.
    pub fn fit_to(&mut self, kind: Kind) -> Result<()> {
        let fit = |operand| {
            converted(kind, operand).ok_or_else(|| {
                let (path, kind, shown) = (&self.path, kind.name(), json::show(operand, Form::Relaxed));
                Error::Usage(format!("--query: the column {path} has the type {kind}, which cannot be compared with {shown}"))
            })
        };
        let operands: Vec<_> = self.predicate.operands().map(fit).collect::<Result<_>>()?;
        match &mut self.predicate {
            Predicate::In(_) => self.predicate = Predicate::one_of(operands),
            Predicate::Range { operand, .. } => operands.into_iter().for_each(|it| *operand = it),
            _ => {}
        }
        Ok(())
    }
}
