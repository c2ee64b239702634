//! Finds the row groups in which no row can match a filter, from their columns' bounds and nulls.

use arrow_schema::{DataType, TimeUnit};
use bson::oid::ObjectId;
use bson::{DateTime, RawBson, RawBsonRef as Bson};
use parquet::basic::ColumnOrder;
use parquet::file::metadata::{FileMetaData, RowGroupMetaData};
use parquet::file::statistics::{Statistics, ValueStatistics};

use crate::columnar::Layout;
use crate::columnar::layout::Encoded;
use crate::query::{Condition, Filter};
use crate::types::Decimal;

fn both<T>(
    found: &ValueStatistics<T>,
    value: impl Fn(&T) -> Option<RawBson>,
) -> Option<[RawBson; 2]> {
    Some([value(found.min_opt()?)?, value(found.max_opt()?)?])
}

fn of_integer(column: &Layout, number: i128) -> Option<RawBson> {
    let date = |millis: i128| Some(DateTime::from_millis(millis.try_into().ok()?).into());
    match column.data_type {
        DataType::Int8 | DataType::Int16 | DataType::Int32 | DataType::Int64 => {
            i64::try_from(number).ok().map(Into::into)
        }
        DataType::Decimal128(_, scale) => {
            Decimal { coefficient: number, exponent: -i32::from(scale) }.to_bson().map(Into::into)
        }
        DataType::Date32 => date(number * 86_400_000),
        DataType::Timestamp(TimeUnit::Millisecond, _) => date(number),
        DataType::Timestamp(TimeUnit::Microsecond, _) => date(number.div_euclid(1000)),
        DataType::Timestamp(TimeUnit::Nanosecond, _) => date(number.div_euclid(1_000_000)),
        _ => None,
    }
}

fn of_bytes(column: &Layout, bytes: &[u8]) -> Option<RawBson> {
    match (&column.data_type, column.encoded, bytes) {
        (DataType::Utf8View, Encoded::Plain, _) => str::from_utf8(bytes).ok().map(Into::into),
        (DataType::Utf8View, Encoded::ObjectId, _) => {
            ObjectId::parse_str(str::from_utf8(bytes).ok()?).ok().map(Into::into)
        }
        (DataType::Decimal128(..), _, [first, rest @ ..]) if rest.len() < 16 => {
            let signed = i128::from(first.cast_signed());
            of_integer(
                column,
                rest.iter().fold(signed, |number, &byte| number << 8 | i128::from(byte)),
            )
        }
        _ => None,
    }
}

fn bounds(column: &Layout, found: &Statistics, order: ColumnOrder) -> Option<[RawBson; 2]> {
    // Old writers compared bytes as signed.
    let orders_bytes =
        !found.is_min_max_deprecated() && matches!(order, ColumnOrder::TYPE_DEFINED_ORDER(_));
    match found {
        Statistics::Boolean(it) => both(it, |&flag| Some(flag.into())),
        Statistics::Int32(it) => both(it, |&number| of_integer(column, number.into())),
        Statistics::Int64(it) => both(it, |&number| of_integer(column, number.into())),
        Statistics::Float(it) => both(it, |&number| Some(f64::from(number).into())),
        Statistics::Double(it) => both(it, |&number| Some(number.into())),
        Statistics::ByteArray(it) if orders_bytes => {
            both(it, |bytes| of_bytes(column, bytes.data()))
        }
        Statistics::FixedLenByteArray(it) if orders_bytes => {
            both(it, |bytes| of_bytes(column, bytes.data()))
        }
        _ => None,
    }
}

fn may_match(
    condition: &Condition,
    column: &Layout,
    group: &RowGroupMetaData,
    file: &FileMetaData,
) -> bool {
    let leaf = column.leaves.start;
    let Some(found) = group.columns().get(leaf).and_then(|chunk| chunk.statistics()) else {
        return true;
    };
    let nulls = found.null_count_opt();
    let takes_null =
        [None, Some(Bson::Null)].into_iter().any(|it| condition.matches_value(it) != Ok(false));
    if takes_null && nulls != Some(0) {
        return true;
    }
    nulls != Some(group.num_rows() as u64)
        && bounds(column, found, file.column_order(leaf)).is_none_or(|[least, most]| {
            condition.predicate.may_accept_between(least.as_raw_bson_ref(), most.as_raw_bson_ref())
        })
}

/// `constants` are the columns that the file's folders give.
pub fn excludes(
    filter: &Filter,
    layout: &Layout,
    constants: &[(String, RawBson)],
    group: &RowGroupMetaData,
    file: &FileMetaData,
) -> bool {
    let answer = filter.evaluate(|_, condition| {
        if let Some((_, value)) = constants.iter().find(|(name, _)| *name == condition.path) {
            return condition.matches_value(Some(value.as_raw_bson_ref())).map(Some);
        }
        let column = layout.at(&condition.path).filter(|column| !column.data_type.is_nested());
        Ok(column.is_some_and(|column| !may_match(condition, column, group, file)).then_some(false))
    });
    answer == Ok(Some(false))
}
