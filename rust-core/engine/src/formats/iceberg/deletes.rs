//! Position delete files: each row names a data file, and a row of it that is deleted.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::Int64Type;
use arrow_array::{ArrayRef, Int64Array, RecordBatch, StringArray};
use arrow_schema::{DataType, Fields, Schema};

use super::conform;
use super::schema::with_id;
use crate::base::Report;
use crate::formats::parquet::footer::Footer;
use crate::formats::parquet::reader::each_batch;
use crate::formats::parquet::writer::{PageCodec, ParquetEncoder};
use crate::io::PartFile;
use crate::{Error, Result};

/// The ids that Iceberg reserves for the two columns.
const PATH_ID: i32 = 2_147_483_546;
const POSITION_ID: i32 = 2_147_483_545;

const BATCH_ROWS: usize = 8192;
const MEMORY: usize = 64 << 20;

fn fields() -> Fields {
    let path = with_id("file_path", DataType::Utf8, PATH_ID, false);
    vec![path, with_id("pos", DataType::Int64, POSITION_ID, false)].into()
}

/// Visits the positions that the file deletes in the data file at `path`.
pub fn read(footer: Footer, path: &str, mut visit: impl FnMut(usize) -> Result<()>) -> Result<()> {
    each_batch(
        footer,
        |id| [PATH_ID, POSITION_ID].contains(&id),
        |_| true,
        |_, batch| {
            let batch = conform(batch, &fields())?;
            let paths = batch.column(0).as_string::<i32>();
            let rows = paths.iter().zip(batch.column(1).as_primitive::<Int64Type>().values());
            rows.filter(|(own, _)| *own == Some(path)).try_for_each(|(_, &row)| visit(row as usize))
        },
    )
}

/// The positions must ascend.
pub fn write(
    file: PartFile,
    path: &str,
    mut positions: impl Iterator<Item = usize>,
    report: &mut Report,
) -> Result<()> {
    let schema = Arc::new(Schema::new(fields()));
    let mut encoder = ParquetEncoder::new(file, schema.clone(), PageCodec::Zstd, MEMORY);
    loop {
        let rows =
            Int64Array::from_iter_values(positions.by_ref().take(BATCH_ROWS).map(|row| row as i64));
        if rows.is_empty() {
            return encoder.close(report);
        }
        let paths = StringArray::from_iter_values(std::iter::repeat_n(path, rows.len()));
        let columns: Vec<ArrayRef> = vec![Arc::new(paths), Arc::new(rows)];
        let batch = RecordBatch::try_new(schema.clone(), columns);
        encoder.append(&batch.map_err(|why| Error::Io(why.to_string()))?)?;
    }
}
