//! Gives a batch the table's current columns.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{
    Int32Type, Int64Type, TimestampMicrosecondType, TimestampMillisecondType,
};
use arrow_array::{Array, ArrayRef, ListArray, RecordBatch, StructArray, new_null_array};
use arrow_schema::{ArrowError, DataType, Field, Fields, TimeUnit};

use super::schema::id_of;
use crate::{Error, Result};

fn conform_struct(rows: &StructArray, wanted: &Fields) -> Result<StructArray, ArrowError> {
    let column = |wanted: &Arc<Field>| {
        // Other writers change some names in their files, so an id comes first.
        let is_it = |own: &Arc<Field>| match id_of(own) {
            Some(id) => Some(id) == id_of(wanted),
            None => own.name() == wanted.name(),
        };
        match rows.fields().iter().position(is_it) {
            Some(place) => conform_array(rows.column(place), wanted),
            None => Ok(new_null_array(wanted.data_type(), rows.len())),
        }
    };
    let columns = wanted.iter().map(column).collect::<Result<_, _>>()?;
    StructArray::try_new_with_length(wanted.clone(), columns, rows.nulls().cloned(), rows.len())
}

fn conform_array(array: &ArrayRef, wanted: &Field) -> Result<ArrayRef, ArrowError> {
    Ok(match (array.data_type(), wanted.data_type()) {
        (own, wanted) if own == wanted => array.clone(),
        (DataType::Struct(_), DataType::Struct(fields)) => {
            Arc::new(conform_struct(array.as_struct(), fields)?)
        }
        (DataType::List(_), DataType::List(item)) => {
            let lists = array.as_list::<i32>();
            let items = conform_array(lists.values(), item)?;
            Arc::new(ListArray::try_new(
                item.clone(),
                lists.offsets().clone(),
                items,
                lists.nulls().cloned(),
            )?)
        }
        (DataType::Int32, DataType::Int64) => {
            Arc::new(array.as_primitive::<Int32Type>().unary::<_, Int64Type>(i64::from))
        }
        // No column takes a date that would overflow here.
        (DataType::Timestamp(TimeUnit::Millisecond, _), DataType::Timestamp(_, zone)) => {
            let millis = array.as_primitive::<TimestampMillisecondType>();
            let micros = millis.unary::<_, TimestampMicrosecondType>(|millis| millis * 1000);
            Arc::new(micros.with_timezone_opt(zone.clone()))
        }
        (own, _) => {
            return Err(ArrowError::SchemaError(format!(
                "the column {} has the type {own} in the file, and {} in the table",
                wanted.name(),
                wanted.data_type()
            )));
        }
    })
}

/// Adds the columns that the batch lacks, widens its integers, and gives its times in microseconds.
pub fn conform(batch: RecordBatch, wanted: &Fields) -> Result<RecordBatch> {
    let rows = conform_struct(&batch.into(), wanted).map_err(|why| Error::Data(why.to_string()))?;
    Ok(rows.into())
}
