//! The numeric type that holds every number of a field exactly.

use bson::RawBsonRef as Bson;
use serde::{Deserialize, Serialize};

use crate::types::convert::convert;
use crate::types::data_type::MAX_PRECISION;
use crate::types::numeral::{self, Form};
use crate::types::{Decimal, Digits, Kind, Type, Value};

#[derive(Default, Clone, Copy, Serialize, Deserialize)]
pub struct NumberRange {
    has_longs: bool,
    /// A string with a fraction, or with too many digits for a long.
    has_fractions: bool,
    has_doubles: bool,
    has_decimals: bool,
    /// A number would change as a double.
    inexact: bool,
    /// The most digits before the point, and after it. NaN and the infinities have too many.
    whole_digits: i32,
    scale: i32,
}

impl NumberRange {
    /// Takes a number, or a string that is one.
    pub fn add(&mut self, number: Bson) {
        let form = number.as_str().and_then(|text| numeral::form(text.as_bytes()));
        match (number, form) {
            (Bson::Int64(_), _) | (_, Some(Form::Long)) => self.has_longs = true,
            (Bson::Double(_), _) | (_, Some(Form::Float)) => self.has_doubles = true,
            (Bson::Decimal128(_), _) => self.has_decimals = true,
            (_, Some(Form::Decimal)) => self.has_fractions = true,
            _ => {}
        }
        let (whole_digits, scale) = match number {
            Bson::Int32(_) => (10, 0),
            Bson::Double(double) => {
                let digits = Digits::parse(zmij::Buffer::new().format(double));
                digits.map_or((i32::from(u16::MAX), 0), |digits| digits.places())
            }
            _ => {
                self.inexact = self.inexact || convert(Kind::Double, false, number).is_err();
                let exact = convert(Kind::Decimal, false, number).ok().and_then(|cell| match cell
                    .value()
                {
                    Value::Bson(Bson::Decimal128(exact)) => Decimal::from_bson(exact),
                    _ => None,
                });
                exact.map_or((i32::from(u16::MAX), 0), |Decimal { coefficient, exponent }| {
                    let digits = coefficient.unsigned_abs().checked_ilog10();
                    (digits.map_or(0, |log| log as i32 + 1 + exponent), -exponent)
                })
            }
        };
        self.whole_digits = self.whole_digits.max(whole_digits);
        self.scale = self.scale.max(scale);
    }

    pub fn merge(&mut self, other: Self) {
        self.has_longs |= other.has_longs;
        self.has_fractions |= other.has_fractions;
        self.has_doubles |= other.has_doubles;
        self.has_decimals |= other.has_decimals;
        self.inexact |= other.inexact;
        self.whole_digits = self.whole_digits.max(other.whole_digits);
        self.scale = self.scale.max(other.scale);
    }

    /// Doubles among decimals become decimals, unless `prefers_double`. If no type holds them all, they
    /// become strings.
    pub fn data_type(&self, prefers_double: bool) -> Type {
        let fits_decimal = self.whole_digits + self.scale <= MAX_PRECISION.into();
        let wants_double = self.has_doubles && (prefers_double || !self.has_decimals);
        match self.has_doubles || self.has_decimals || self.has_fractions {
            false => Type::Plain(if self.has_longs { Kind::Long } else { Kind::Int }),
            true if !self.inexact && (wants_double || !fits_decimal) => Type::Plain(Kind::Double),
            true if fits_decimal => {
                Type::Decimal { precision: MAX_PRECISION, scale: self.scale as u8 }
            }
            true => Type::Plain(Kind::String),
        }
    }
}
