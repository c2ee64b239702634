//! The `CREATE TABLE` for a folder of Parquet files.

use std::sync::Arc;

use arrow_schema::DataType;
use bson::RawBson;

use crate::columnar::Layout;
use crate::formats::parquet::footer::Footer;
use crate::io::Files;
use crate::io::folders::{FolderTypes, columns_of};
use crate::{Error, Result};

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum SqlDialect {
    Hive,
    Spark,
}

#[derive(Clone, PartialEq)]
enum SqlType {
    /// Only nulls have been seen.
    Unknown,
    Plain(String),
    Array(Box<SqlType>),
    Map(Box<[SqlType; 2]>),
    Struct(Vec<(String, SqlType)>),
}

fn quoted(name: &str) -> String {
    format!("`{}`", name.replace('`', "``"))
}

impl SqlType {
    fn of(column: &Layout) -> Result<Self> {
        Ok(Self::Plain(match &column.data_type {
            DataType::Null => return Ok(Self::Unknown),
            DataType::List(_) => return Ok(Self::Array(Self::of(&column.inner[0])?.into())),
            DataType::Map(..) if let [keys, values] = &column.inner[0].inner[..] => {
                return Ok(Self::Map([Self::of(keys)?, Self::of(values)?].into()));
            }
            DataType::Struct(_) => {
                let field = |it: &Layout| {
                    Ok((it.column.clone(), Self::of(it).map_err(|why| why.at(&it.column))?))
                };
                return column.inner.iter().map(field).collect::<Result<_>>().map(Self::Struct);
            }
            DataType::Decimal128(precision, scale) => format!("DECIMAL({precision},{scale})"),
            other => String::from(match other {
                DataType::Boolean => "BOOLEAN",
                DataType::Int8 => "TINYINT",
                DataType::Int16 | DataType::UInt8 => "SMALLINT",
                DataType::Int32 | DataType::UInt16 => "INT",
                DataType::Int64 | DataType::UInt32 => "BIGINT",
                DataType::UInt64 => "DECIMAL(20,0)",
                DataType::Float32 => "FLOAT",
                DataType::Float64 => "DOUBLE",
                DataType::Utf8View => "STRING",
                DataType::BinaryView | DataType::FixedSizeBinary(_) => "BINARY",
                DataType::Date32 => "DATE",
                DataType::Timestamp(..) => "TIMESTAMP",
                _ => return Err(Error::Data(format!("SQL has no type for {other}"))),
            }),
        }))
    }

    fn of_folder(value: &RawBson) -> Self {
        Self::Plain(String::from(match value {
            RawBson::Null => return Self::Unknown,
            RawBson::Boolean(_) => "BOOLEAN",
            RawBson::Int32(_) => "INT",
            RawBson::Int64(_) => "BIGINT",
            RawBson::Double(_) => "DOUBLE",
            _ => "STRING",
        }))
    }

    /// Adds the fields of another file. Those in both must have one type.
    fn merge(&mut self, other: Self) -> Result<()> {
        match (self, other) {
            (_, Self::Unknown) => {}
            (own @ Self::Unknown, other) => *own = other,
            (Self::Array(own), Self::Array(other)) => own.merge(*other)?,
            (Self::Struct(own), Self::Struct(others)) => {
                for (name, other) in others {
                    match own
                        .iter_mut()
                        .find(|(known, _)| known.to_lowercase() == name.to_lowercase())
                    {
                        Some((_, known)) => known.merge(other).map_err(|why| why.at(&name))?,
                        None => own.push((name, other)),
                    }
                }
            }
            (own, other) if *own == other => {}
            (own, other) => {
                return Err(Error::Data(format!(
                    "it is {} here, and {} in an earlier file",
                    other.sql(),
                    own.sql()
                )));
            }
        }
        Ok(())
    }

    fn sql(&self) -> String {
        match self {
            Self::Unknown => "STRING".into(),
            Self::Plain(name) => name.clone(),
            Self::Array(item) => format!("ARRAY<{}>", item.sql()),
            Self::Map(both) => format!("MAP<{}, {}>", both[0].sql(), both[1].sql()),
            Self::Struct(fields) => {
                let fields: Vec<_> = fields
                    .iter()
                    .map(|(name, it)| format!("{}: {}", quoted(name), it.sql()))
                    .collect();
                format!("STRUCT<{}>", fields.join(", "))
            }
        }
    }
}

/// The columns of all files of a table, and those of its folders.
pub struct Table {
    columns: SqlType,
    partition: Vec<(String, SqlType)>,
}

impl Table {
    /// The files lie `depth` partition folders below the table's own.
    pub fn of(files: &Arc<dyn Files>, paths: &[&str], depth: usize) -> Result<Self> {
        let types = FolderTypes::of(paths.iter().copied());
        let names = |path| {
            let columns = columns_of(path);
            columns[columns.len().saturating_sub(depth)..]
                .iter()
                .map(|it| it.0.to_string())
                .collect::<Vec<_>>()
        };
        let partition = paths
            .first()
            .into_iter()
            .flat_map(|path| names(path))
            .map(|name| (name, SqlType::Unknown));
        let mut table =
            Self { columns: SqlType::Struct(Vec::new()), partition: partition.collect() };
        for path in paths {
            if !names(path).iter().eq(table.partition.iter().map(|(name, _)| name)) {
                return Err(Error::Data(format!(
                    "{path} lies in other partition folders than {}",
                    paths[0]
                )));
            }
            let mut add = || {
                let footer = Footer::read(files.clone(), path, false)?;
                let values = footer.folder_values(path, &types)?;
                for (name, own) in &mut table.partition {
                    let found = values
                        .iter()
                        .find(|it| it.0 == *name)
                        .map_or(SqlType::Unknown, |it| SqlType::of_folder(&it.1));
                    let is_integer = |it: &SqlType| ["INT", "BIGINT"].contains(&&it.sql()[..]);
                    let wider =
                        if is_integer(own) && is_integer(&found) { "BIGINT" } else { "STRING" };
                    own.merge(found).unwrap_or_else(|_| *own = SqlType::Plain(wider.into()));
                }
                table.columns.merge(SqlType::of(&footer.plain_layout()?)?)
            };
            add().map_err(|why| why.at(path))?;
        }
        Ok(table)
    }

    pub fn is_partitioned(&self) -> bool {
        !self.partition.is_empty()
    }

    pub fn create(&self, dialect: SqlDialect, name: &str, location: &str) -> String {
        let SqlType::Struct(own) = &self.columns else { return String::new() };
        let own = own.iter().filter(|it| {
            self.partition.iter().all(|(name, _)| name.to_lowercase() != it.0.to_lowercase())
        });
        let list = |columns: &mut dyn Iterator<Item = &(String, SqlType)>| {
            columns
                .map(|(name, it)| format!("  {} {}", quoted(name), it.sql()))
                .collect::<Vec<_>>()
                .join(",\n")
        };
        let name = quoted(name);
        let (start, partition, end) = match dialect {
            SqlDialect::Spark => {
                let names: Vec<_> = self.partition.iter().map(|(name, _)| quoted(name)).collect();
                let columns = list(&mut own.chain(&self.partition));
                (
                    format!("CREATE TABLE {name} (\n{columns}\n)\nUSING parquet"),
                    names.join(", "),
                    "",
                )
            }
            SqlDialect::Hive => {
                let partition = format!("\n{}\n", list(&mut self.partition.iter()));
                (
                    format!("CREATE EXTERNAL TABLE {name} (\n{}\n)", list(&mut { own })),
                    partition,
                    "\nSTORED AS PARQUET",
                )
            }
        };
        let partition = if self.is_partitioned() {
            format!("\nPARTITIONED BY ({partition})")
        } else {
            String::new()
        };
        let location = location.replace('\\', "\\\\").replace('\'', "\\'");
        format!("{start}{partition}{end}\nLOCATION '{location}';\n")
    }
}
