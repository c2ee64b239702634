//! What the footer of a Parquet file says about its columns.

use std::sync::Arc;

use arrow_schema::{DataType, FieldRef, TimeUnit};
use bson::{RawBson, RawDocumentBuf};
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ArrowReaderOptions};
use parquet::basic::{ConvertedType, LogicalType, Type as Physical};
use parquet::file::metadata::PageIndexPolicy;
use parquet::schema::types::ColumnDescPtr;

use super::bytes::FileBytes;
use crate::columnar::{Layout, OVERFLOW};
use crate::document::json;
use crate::formats::iceberg::{KEY, READERS, id_of};
use crate::io::Files;
use crate::io::folders::{self, FolderTypes};
use crate::types::{Field, Kind, Schema, Type};
use crate::{Error, Result};

/// The key of our files' columns, as a schema's text. A field has `?` if a document had null as its
/// value; the nulls of any other stand for missing fields.
pub const SCHEMA_KEY: &str = "ferrodoop.schema";

/// The key of the fields that the file's folders hold, in canonical Extended JSON. A folder's name does
/// not show a value's type, or tell null from the empty string.
pub const PARTITION_KEY: &str = "ferrodoop.partition";

pub struct Footer {
    pub bytes: FileBytes,
    pub metadata: ArrowReaderMetadata,
    /// Empty unless we have written the file.
    written: Schema,
    partition: Option<RawDocumentBuf>,
}

/// Reads an INT96 in microseconds, since nanoseconds wrap around after 2262, and strings as views, which
/// share their dictionary.
fn retyped(field: &FieldRef, leaves: &mut std::slice::Iter<ColumnDescPtr>) -> FieldRef {
    let data_type = match field.data_type() {
        DataType::Struct(fields) => {
            DataType::Struct(fields.iter().map(|each| retyped(each, leaves)).collect())
        }
        DataType::List(item) => DataType::List(retyped(item, leaves)),
        DataType::Map(entries, sorted) => DataType::Map(retyped(entries, leaves), *sorted),
        other => {
            match (leaves.next().map(|leaf| (leaf.physical_type(), leaf.converted_type())), other) {
                (Some((Physical::INT96, _)), _) => DataType::Timestamp(TimeUnit::Microsecond, None),
                (Some((_, ConvertedType::ENUM)), _) | (_, DataType::Utf8) => DataType::Utf8View,
                (_, DataType::Binary) => DataType::BinaryView,
                _ => other.clone(),
            }
        }
    };
    field.as_ref().clone().with_data_type(data_type).into()
}

/// The type that we would write such a column with, if it comes out the same.
fn own_type(column: &Layout) -> Option<Type> {
    Some(match &column.data_type {
        DataType::Boolean => Type::Plain(Kind::Boolean),
        DataType::Int32 => Type::Plain(Kind::Int),
        DataType::Int64 => Type::Plain(Kind::Long),
        DataType::Float64 => Type::Plain(Kind::Double),
        DataType::Utf8View => Type::Plain(Kind::String),
        DataType::BinaryView => Type::Plain(Kind::Bytes),
        DataType::Timestamp(TimeUnit::Millisecond, Some(_)) => Type::Plain(Kind::Date),
        &DataType::Decimal128(precision, scale) => {
            Type::Decimal { precision, scale: scale.try_into().ok()? }
        }
        DataType::List(_) => Type::List(own_type(&column.inner[0])?.into()),
        DataType::Struct(_) => {
            let field = |it: &Layout| Some(Field::typed(&it.name, own_type(it)?));
            Type::Struct(column.inner.iter().map(field).collect::<Option<_>>()?)
        }
        _ => return None,
    })
}

impl Footer {
    /// With the offsets of pages, a reader can start in the middle of a row group.
    pub fn read(files: Arc<dyn Files>, path: &str, with_page_offsets: bool) -> Result<Self> {
        let bytes = FileBytes::new(files, path)?;
        let offsets =
            if with_page_offsets { PageIndexPolicy::Optional } else { PageIndexPolicy::Skip };
        // Without the writer's own Arrow schema, each Parquet type has one Arrow type.
        let options = ArrowReaderOptions::new()
            .with_skip_arrow_metadata(true)
            .with_offset_index_policy(offsets);
        let found = bytes.checked(|| ArrowReaderMetadata::load(&bytes, options.clone()))?;
        let mut leaves = found.parquet_schema().columns().iter();
        let fields: Vec<_> =
            found.schema().fields().iter().map(|field| retyped(field, &mut leaves)).collect();
        let options = options.with_schema(arrow_schema::Schema::new(fields).into());
        let metadata =
            bytes.checked(|| ArrowReaderMetadata::try_new(found.metadata().clone(), options))?;
        let file = metadata.metadata().file_metadata();
        // Another tool may copy our keys to a file that has other columns.
        let is_ours = file.created_by().is_some_and(|name| name.starts_with("parquet-rs"));
        let value = |key| {
            let mut pairs = file.key_value_metadata().into_iter().flatten();
            pairs
                .find(|pair| is_ours && pair.key == key)?
                .value
                .as_deref()
                .filter(|text| !text.is_empty())
        };
        let damaged = |why: Error| Error::Data(format!("the footer's metadata is damaged: {why}"));
        let written =
            value(SCHEMA_KEY).map(str::parse).transpose().map_err(damaged)?.unwrap_or_default();
        let partition = value(PARTITION_KEY).map(json::to_bson).transpose().map_err(damaged)?;
        let partition = partition.map(RawDocumentBuf::from_bytes).transpose()?;
        Ok(Self { bytes, metadata, written, partition })
    }

    fn layout_with(&self, written: &[Field]) -> Result<Layout> {
        if self.metadata.schema().fields().iter().any(|it| it.name() == KEY && id_of(it).is_some())
        {
            return Err(Error::Data(format!("it is part of {READERS}")));
        }
        let leaves = self.metadata.parquet_schema().columns().iter().enumerate();
        let uuids = leaves.filter(|(_, leaf)| leaf.logical_type_ref() == Some(&LogicalType::Uuid));
        Layout::new(
            self.metadata.schema().fields(),
            written,
            &uuids.map(|(at, _)| at).collect::<Vec<_>>(),
        )
    }

    /// The columns as any reader sees them.
    pub fn plain_layout(&self) -> Result<Layout> {
        self.layout_with(&[])
    }

    /// The columns as the fields that they were written from.
    pub fn layout(&self) -> Result<Layout> {
        self.layout_with(self.written.fields())
    }

    /// The leaf that holds what fits no other column.
    pub fn overflow(&self) -> Option<usize> {
        let (file, fields) =
            (self.metadata.metadata().file_metadata(), self.metadata.schema().fields());
        let last = fields[self.written.fields().len().min(fields.len())..].last()?;
        let is_ours =
            file.created_by()?.starts_with("parquet-rs") && *last.data_type() == DataType::Utf8View;
        (is_ours && last.name() == OVERFLOW)
            .then(|| self.metadata.parquet_schema().num_columns() - 1)
    }

    /// The schema that gives more files with these columns.
    pub fn schema(&self) -> Result<Schema> {
        if !self.written.fields().is_empty() {
            return Ok(self.written.clone());
        }
        let field = |column: &Layout| match own_type(column) {
            Some(data_type) => Ok(Field::typed(&column.name, data_type)),
            None => Err(Error::Data(format!(
                "its column {} has the type {}, which Ferrodoop does not write",
                column.name, column.data_type
            ))),
        };
        let layout = self.plain_layout()?;
        let columns = layout.inner.iter().filter(|it| Some(it.leaves.start) != self.overflow());
        columns.map(field).collect::<Result<_>>().map(Schema::of)
    }

    /// The values of the folders' columns that the file lacks.
    pub fn folder_values(&self, path: &str, types: &FolderTypes) -> Result<Vec<(String, RawBson)>> {
        let (mut values, texts) = (types.values(path)?, folders::columns_of(path));
        let layout = self.layout()?;
        values.retain_mut(|(name, value)| {
            let text = texts
                .iter()
                .rfind(|(column, _)| column == name)
                .and_then(|(_, text)| text.as_deref());
            let field = self.partition.as_ref().and_then(|fields| fields.get(&name[..]).ok()?);
            // The folder may have been renamed.
            let is_shown =
                |own: &_| folders::text_of(*own).is_ok_and(|own| own == text.unwrap_or_default());
            field.filter(is_shown).into_iter().for_each(|field| *value = field.into());
            let is_missing = text.is_none() && self.is_derived(name);
            layout.field(name).is_none() && !is_missing
        });
        Ok(values)
    }

    /// Whether we have written the file, from documents without a field for this folder column.
    pub fn is_derived(&self, column: &str) -> bool {
        self.partition.as_ref().is_some_and(|fields| matches!(fields.get(column), Ok(None)))
    }
}
