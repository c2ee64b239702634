//! What Iceberg's manifests say about a file, from its Parquet footer.

use parquet::basic::LogicalType;
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::reader::Length;
use parquet::file::statistics::{Statistics, ValueStatistics};
use serde::Serialize;

use super::KEY;
use crate::formats::parquet::footer::Footer;

/// Like Iceberg's own writers, we keep the metrics of this many columns.
const MOST_COLUMNS: usize = 100;

#[derive(Clone, Serialize)]
pub struct FileMetrics {
    pub path: String,
    pub bytes: u64,
    pub rows: u64,
    /// Where each row group starts.
    offsets: Vec<u64>,
    pub columns: Vec<ColumnMetrics>,
}

#[derive(Clone, Serialize)]
pub struct ColumnMetrics {
    pub id: i32,
    nulls: u64,
    /// The lower and the upper bound, as Iceberg serializes single values, in hexadecimal.
    pub bounds: Option<[String; 2]>,
}

/// A value of one column, which orders as Iceberg does.
#[derive(Clone, PartialEq, PartialOrd)]
enum Bound {
    Integer(i128),
    Double(f64),
    Bytes(Vec<u8>),
}

fn pair<T>(known: &ValueStatistics<T>, bound: impl Fn(&T) -> Option<Bound>) -> Option<[Bound; 2]> {
    Some([bound(known.min_opt()?)?, bound(known.max_opt()?)?])
}

fn bounds_of(chunk: &ColumnChunkMetaData) -> Option<[Bound; 2]> {
    let integer = |number: i64| Some(Bound::Integer(number.into()));
    match chunk.statistics()? {
        Statistics::Boolean(known) => pair(known, |&flag| Some(Bound::Bytes(vec![flag.into()]))),
        Statistics::Int32(known) => pair(known, |&number| integer(number.into())),
        Statistics::Int64(known) => pair(known, |&number| integer(number)),
        Statistics::Double(known) => pair(known, |&it| (!it.is_nan()).then_some(Bound::Double(it))),
        Statistics::ByteArray(known) => {
            pair(known, |bytes| Some(Bound::Bytes(bytes.data().into())))
        }
        Statistics::FixedLenByteArray(known) => pair(known, |decimal| {
            let sign = -i128::from(*decimal.data().first()? > 0x7f);
            Some(Bound::Integer(
                decimal.data().iter().fold(sign, |high, &byte| high << 8 | i128::from(byte)),
            ))
        }),
        _ => None,
    }
}

fn serialized(bound: Bound, chunk: &ColumnChunkMetaData) -> String {
    let is_decimal =
        matches!(chunk.column_descr().logical_type_ref(), Some(LogicalType::Decimal { .. }));
    match (bound, chunk.column_type()) {
        // Two's complement, with the most significant byte first, in as few bytes as will do.
        (Bound::Integer(number), _) if is_decimal => {
            let spare = (number.leading_zeros().max(number.leading_ones()) - 1) / 8;
            hex::encode(&number.to_be_bytes()[spare as usize..])
        }
        (Bound::Integer(number), parquet::basic::Type::INT32) => {
            hex::encode((number as i32).to_le_bytes())
        }
        (Bound::Integer(number), _) => hex::encode((number as i64).to_le_bytes()),
        (Bound::Double(number), _) => hex::encode(number.to_le_bytes()),
        (Bound::Bytes(bytes), _) => hex::encode(bytes),
    }
}

fn column_metrics(id: i32, chunks: &[&ColumnChunkMetaData]) -> Option<ColumnMetrics> {
    let nulls = |chunk: &&ColumnChunkMetaData| chunk.statistics()?.null_count_opt();
    let with_values = chunks.iter().filter(|it| nulls(it) != Some(it.num_values() as u64));
    let all: Option<Vec<_>> = with_values.map(|chunk| bounds_of(chunk)).collect();
    let outermost = all.into_iter().flatten().reduce(|[low, high], [lower, higher]| {
        [if lower < low { lower } else { low }, if higher > high { higher } else { high }]
    });
    Some(ColumnMetrics {
        id,
        nulls: chunks.iter().map(nulls).sum::<Option<_>>()?,
        bounds: outermost.map(|pair| pair.map(|bound| serialized(bound, chunks[0]))),
    })
}

/// For a file that we have written. It always has the metrics of the key, and of the ids in `needed`.
pub fn metrics_of(path: &str, footer: &Footer, needed: &[i32]) -> FileMetrics {
    let groups = footer.metadata.metadata().row_groups();
    let column = |(leaf, column): (usize, &parquet::schema::types::ColumnDescPtr)| {
        let id = column.self_type().get_basic_info().id();
        let is_wanted = leaf < MOST_COLUMNS || needed.contains(&id) || column.name() == KEY;
        let chunks: Vec<_> = groups.iter().map(|group| group.column(leaf)).collect();
        (is_wanted && column.max_rep_level() == 0).then(|| column_metrics(id, &chunks))?
    };
    FileMetrics {
        path: path.into(),
        bytes: footer.bytes.len(),
        rows: groups.iter().map(|group| group.num_rows() as u64).sum(),
        offsets: groups.iter().map(|group| group.column(0).byte_range().0).collect(),
        columns: footer
            .metadata
            .parquet_schema()
            .columns()
            .iter()
            .enumerate()
            .filter_map(column)
            .collect(),
    }
}
