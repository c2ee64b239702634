//! Finds the columns whose values hardly repeat. A dictionary of those would cost time and room in
//! every row group, until the writer gave it up.

use std::collections::HashSet;
use std::hash::Hash;

use arrow_array::cast::AsArray;
use arrow_array::types::{
    Decimal128Type, Float64Type, Int32Type, Int64Type, TimestampMicrosecondType,
    TimestampMillisecondType,
};
use arrow_array::{Array, RecordBatch};
use arrow_schema::{DataType, TimeUnit};

/// So few repeats among this many values suggest over 30,000 different ones.
const SAMPLED: usize = 512;
const MOST_REPEATS: usize = 3;

fn hardly_repeat<T: Hash + Eq>(values: impl Iterator<Item = Option<T>>) -> bool {
    let mut seen =
        HashSet::with_capacity_and_hasher(SAMPLED, foldhash::fast::RandomState::default());
    seen.extend(values.flatten().take(SAMPLED));
    seen.len() + MOST_REPEATS >= SAMPLED
}

fn add_unique(array: &dyn Array, path: Vec<String>, found: &mut Vec<Vec<String>>) {
    let below = |names: &[&str]| {
        path.iter().cloned().chain(names.iter().map(|&name| name.into())).collect()
    };
    let is_unique = match array.data_type() {
        DataType::Struct(fields) => {
            for (field, column) in fields.iter().zip(array.as_struct().columns()) {
                add_unique(column, below(&[field.name()]), found);
            }
            false
        }
        DataType::List(item) => {
            return add_unique(
                array.as_list::<i32>().values(),
                below(&["list", item.name()]),
                found,
            );
        }
        DataType::Utf8 => hardly_repeat(array.as_string::<i32>().iter()),
        DataType::Binary => hardly_repeat(array.as_binary::<i32>().iter()),
        DataType::Int32 => hardly_repeat(array.as_primitive::<Int32Type>().iter()),
        DataType::Int64 => hardly_repeat(array.as_primitive::<Int64Type>().iter()),
        DataType::Timestamp(TimeUnit::Microsecond, _) => {
            hardly_repeat(array.as_primitive::<TimestampMicrosecondType>().iter())
        }
        DataType::Timestamp(..) => {
            hardly_repeat(array.as_primitive::<TimestampMillisecondType>().iter())
        }
        DataType::Decimal128(..) => hardly_repeat(array.as_primitive::<Decimal128Type>().iter()),
        DataType::Float64 => {
            hardly_repeat(array.as_primitive::<Float64Type>().iter().map(|it| it.map(f64::to_bits)))
        }
        _ => false,
    };
    found.extend(is_unique.then_some(path));
}

/// The Parquet paths of such columns, in a batch that a `ColumnBuilder` has made.
pub fn unique_columns(batch: &RecordBatch) -> Vec<Vec<String>> {
    let mut found = Vec::new();
    for (field, column) in batch.schema().fields().iter().zip(batch.columns()) {
        add_unique(column, vec![field.name().clone()], &mut found);
    }
    found
}
