//! Whether rows are in the order, and in the parts, that their job promised.
//!
//! `12` in text may be a number or a string. So a row has a key for each way to read it, and the order
//! is accepted if it holds for any of them. Each row takes the least key that keeps the order.

use bson::{RawBinaryRef, RawDocument, rawdoc};

use super::{OutputRow, parquet, parsed};
use crate::base::unescape;
use crate::document::{self, json};
use crate::formats::{ColumnIndex, ColumnSource, Notation, parse_declared, possible_values};
use crate::ops::sort::Partitioner;
use crate::plan::{FileFormat, Pipeline, Receipt, SourcePlan};
use crate::row::{Column, parse_typed};
use crate::types::{Cell, Field, Kind, Type, Value};
use crate::{Error, Result};

/// The ways to read a key multiply with its fields.
const MOST_READINGS: usize = 1 << 16;

struct KeyField {
    column: Column,
    field: Field,
    /// Its place in a line of text.
    place: Option<usize>,
}

/// Checks the rows of a job's parts, one after another.
pub struct OrderCheck {
    key: Vec<KeyField>,
    /// Without one, the parts make one order.
    partitioner: Option<Partitioner>,
    /// No key comes twice.
    grouped: bool,
    has_parquet: bool,
    /// The user's Parquet columns may have converted a key such as `"007"`, which no reading restores.
    has_converted_keys: bool,
    /// A line may be a document.
    has_json: bool,
    has_tables: bool,
    /// How the cells are spelled, if they are a table's as they were typed.
    notation: Option<Notation>,
    part: usize,
    last: Option<Vec<u8>>,
    /// In words.
    pub summary: String,
}

impl KeyField {
    /// The encodings that the field may have had in a row of Parquet.
    fn in_parquet(
        &self,
        row: &RawDocument,
        overflow: Option<&[u8]>,
        thorough: bool,
    ) -> Option<Vec<Vec<u8>>> {
        let encode = |original| {
            let (held, mut bytes) = (rawdoc! { "v": original }, Vec::new());
            let write = |value: Value| self.column.write(value, &mut bytes);
            document::get(held.as_bytes(), "v", self.field.kind, write).ok().map(|()| bytes)
        };
        Some(
            parquet::originals(row, overflow, &self.field.name, thorough)?
                .into_iter()
                .filter_map(encode)
                .collect(),
        )
    }
}

impl OrderCheck {
    /// Nothing if the job promised no order.
    pub fn of(receipt: &Receipt) -> Result<Option<Self>> {
        let stage = receipt.stage()?;
        let (Some(shuffle), SourcePlan::Files(options, _)) = (&stage.shuffle, &stage.source) else {
            return Ok(None);
        };
        let (pipeline, format) = (Pipeline::new(&stage), stage.sink.format());
        let is_bucket = |column: &Column| {
            matches!(options.schema.fields()[column.field].data_type, Type::Bucket(_))
        };
        // A sort does not write the buckets that it orders by.
        if pipeline.is_one_total()
            || (pipeline.functions.is_none() && pipeline.key.columns().iter().any(is_bucket))
        {
            return Ok(None);
        }
        let (whole_rows, header) = (options.schema.has_root(), &options.order);
        let key_field = |column: &Column| {
            let mut field = options.schema.fields()[column.field].column();
            let mut place =
                pipeline.output.fields().iter().position(|shown| shown.name == field.name);
            if let Some(names) = header.as_ref().filter(|_| whole_rows) {
                place = ColumnIndex::new(names).of(&field.name).ok();
                field.name = place.map_or(field.name, |place| names[place].clone());
            }
            KeyField { column: *column, field, place }
        };
        let key: Vec<_> = pipeline.key.columns().iter().map(key_field).collect();
        let names: Vec<_> = key
            .iter()
            .map(|key| {
                format!("{}{}", key.field.name, if key.column.descending { ":desc" } else { "" })
            })
            .collect();
        let partitioner = Some(shuffle.partitioner.clone())
            .filter(|found| found.count() > 1 && !matches!(found, Partitioner::Range(_)));
        let summary = match partitioner {
            Some(_) => format!(
                "each row is in its part, and each part is in order by {}",
                names.join(", ")
            ),
            None => format!("the rows are in order by {}", names.join(", ")),
        };
        let (decimal_mark, date_format) =
            (options.table.decimal_mark, options.table.date_format.clone());
        let notation =
            whole_rows.then_some(Notation { decimal_mark, date_format, suggests_comma: false });
        let has_converted_keys = key.iter().any(|key| key.field.data_type.is_dynamic())
            && stage.column_options().is_some_and(|it| it.source == ColumnSource::User);
        let grouped = pipeline.functions.is_some();
        Ok(Some(Self {
            key,
            partitioner,
            grouped,
            has_converted_keys,
            has_tables: header.is_some() && matches!(format, Some(FileFormat::Text)),
            has_parquet: stage.column_options().is_some(),
            has_json: whole_rows || matches!(format, Some(FileFormat::JsonLines(_))),
            notation,
            part: 0,
            last: None,
            summary,
        }))
    }

    /// The rows that follow are of this part.
    pub fn start_part(&mut self, part: usize) {
        self.part = part;
        self.last = self.last.take().filter(|_| self.partitioner.is_none());
    }

    /// The encodings that a cell may stand for.
    fn readings(
        &self,
        KeyField { column, field, .. }: &KeyField,
        cell: &[u8],
        thorough: bool,
    ) -> Vec<Vec<u8>> {
        let mut all = Vec::new();
        let mut add = |value: Value| {
            if value.is_null() && !field.optional {
                return;
            }
            let mut bytes = Vec::new();
            column.write(value, &mut bytes);
            all.push(bytes);
        };
        let plain = unescape(cell);
        let text = String::from_utf8_lossy(&plain);
        if let Some(notation) = &self.notation {
            let possible = possible_values(&plain, notation);
            let typed = possible.iter().filter_map(|it| field.recast(Kind::Any, it.value()).ok());
            typed.for_each(|cell| add(cell.value()));
            cell.is_empty().then_some(Value::Null).into_iter().for_each(&mut add);
        }
        match field.kind {
            _ if cell == b"\\N" => add(Value::Null),
            Kind::Text => add(Value::Str(&plain)),
            Kind::String => add(Value::Str(&field.kind.encode_str(&text))),
            Kind::Any => {
                add(Value::Str(&plain));
                text.parse().into_iter().map(Value::Int).for_each(&mut add);
                if text.parse::<i32>().is_err() {
                    text.parse::<f64>()
                        .into_iter()
                        .for_each(|number| add(Value::Bson(number.into())));
                    let typed = [Kind::Decimal, Kind::ObjectId, Kind::Date]
                        .map(|kind| parse_typed(kind, false, &text));
                    typed.iter().flatten().map(Cell::value).for_each(&mut add);
                    let held =
                        json::to_bson(&format!("{{\"v\":{}}}", String::from_utf8_lossy(cell)));
                    let _ = held.and_then(|held| document::get(&held, "v", Kind::Any, &mut add));
                }
                // Text shows no subtype. Those of UUIDs and MD5 sums are common enough to try first.
                let usual = if cell.len() == 32 { 5 } else { 0 };
                let subtypes = 0..=if thorough { u8::MAX } else { usual };
                if let Ok(bytes) = &hex::decode(cell) {
                    subtypes.for_each(|subtype| {
                        add(Value::Bson(RawBinaryRef { subtype: subtype.into(), bytes }.into()))
                    });
                }
            }
            Kind::Double => {
                text.parse::<f64>().into_iter().for_each(|number| add(Value::Bson(number.into())))
            }
            _ => parse_declared(field, &plain).iter().map(Cell::value).for_each(add),
        }
        all
    }

    /// The keys that a row may have, in ascending order. Nothing if it does not show its key.
    fn keys(&self, row: OutputRow, thorough: bool) -> Result<Option<Vec<Vec<u8>>>> {
        let line = match row {
            OutputRow::Document(row) if self.has_parquet => {
                let overflow = parquet::overflow(row);
                return self.keys_from(|key| key.in_parquet(row, overflow.as_deref(), thorough));
            }
            OutputRow::Line(line) => line,
            OutputRow::Document(document) => {
                let mut bytes = Vec::new();
                for KeyField { column, field, .. } in &self.key {
                    document::get(document.as_bytes(), &field.name, field.kind, |value| {
                        column.write(value, &mut bytes)
                    })?;
                }
                return Ok(Some(vec![bytes]));
            }
        };
        let Some(bson) = parsed(line).filter(|_| self.has_json) else {
            return self.keys_of_cells(line, thorough);
        };
        // The line may as well be a table's row with one cell of JSON.
        let document = self.keys(OutputRow::Document(RawDocument::from_bytes(&bson)?), thorough)?;
        let cells = self.keys_of_cells(line, thorough).ok().flatten().filter(|_| self.has_tables);
        let mut keys: Vec<_> = document.into_iter().chain(cells).flatten().collect();
        keys.sort();
        Ok(Some(keys))
    }

    fn keys_of_cells(&self, line: &[u8], thorough: bool) -> Result<Option<Vec<Vec<u8>>>> {
        let cells: Vec<_> = line.split(|&byte| byte == b'\t').collect();
        self.keys_from(|key| {
            let cell = cells.get(key.place?);
            Some(cell.map(|cell| self.readings(key, cell, thorough)).unwrap_or_default())
        })
    }

    /// `read` gives the encodings that a field may have had, or nothing if the row does not show it.
    fn keys_from(
        &self,
        read: impl Fn(&KeyField) -> Option<Vec<Vec<u8>>>,
    ) -> Result<Option<Vec<Vec<u8>>>> {
        let mut keys = vec![Vec::new()];
        for key in &self.key {
            let Some(mut readings) = read(key) else { return Ok(None) };
            readings.sort();
            readings.dedup();
            if readings.is_empty() {
                return Err(Error::Data(format!(
                    "it has no {} that the job could have written",
                    key.field.name
                )));
            }
            if keys.len() * readings.len() > MOST_READINGS {
                return Ok(None);
            }
            keys = keys
                .iter()
                .flat_map(|start| readings.iter().map(move |more| [&start[..], more].concat()))
                .collect();
        }
        Ok(Some(keys))
    }

    /// Fails if the row is out of place. False means that it does not show its key.
    pub fn check(&mut self, row: OutputRow) -> Result<bool> {
        match self.check_as(row, false).or_else(|_| self.check_as(row, true)) {
            Err(_) if self.has_converted_keys => Ok(false),
            outcome => outcome,
        }
    }

    fn check_as(&mut self, row: OutputRow, thorough: bool) -> Result<bool> {
        let Some(mut keys) = self.keys(row, thorough)? else { return Ok(false) };
        keys.retain(|key| {
            self.partitioner.as_ref().is_none_or(|partitioner| partitioner.of(key) == self.part)
        });
        if keys.is_empty() {
            return Err(Error::Data("it belongs in another part".into()));
        }
        let follows = |key: &Vec<u8>| {
            self.last.as_ref().is_none_or(|last| key > last || (key == last && !self.grouped))
        };
        let repeats = self.last.as_ref().is_some_and(|last| keys.contains(last));
        let why = if repeats {
            "it repeats the group of the row before it"
        } else {
            "it belongs before the row above it"
        };
        self.last = Some(keys.into_iter().find(follows).ok_or_else(|| Error::Data(why.into()))?);
        Ok(true)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(settings: &[(&str, &str)], parts: &[&str]) -> Result<()> {
        let words: String =
            settings[1..].iter().map(|(key, value)| format!("~{key}~{value}")).collect();
        let name =
            format!("_RECEIPT0~1~{}~{}{words}", settings[0].1, vec!["0"; parts.len()].join("+"));
        let mut order_check =
            OrderCheck::of(&Receipt::among([&name[..]].into_iter())?.unwrap())?.unwrap();
        for (index, part) in parts.iter().enumerate() {
            order_check.start_part(index);
            for line in part.lines() {
                assert!(order_check.check(OutputRow::Line(line.as_bytes()))?);
            }
        }
        Ok(())
    }

    #[test]
    fn a_ranking_runs_through_its_parts() {
        let (job, high, low) =
            ([("internal.job", "flow-sort")], "2\t5\t5\t10\n3\t9\t1\t10", "1\t1\t8\t9");
        assert_eq!(check(&job, &[high, "", low]), Ok(()));
        assert!(check(&job, &[low, high]).is_err());
    }

    #[test]
    fn a_phone_has_one_row_in_its_own_part() {
        let job = [("internal.job", "flow-sum"), ("flow.prefixes", "130-139")];
        assert_eq!(check(&job, &["135\t1\t1\t2", "100\t1\t1\t2"]), Ok(()));
        assert!(check(&job, &["100\t1\t1\t2", ""]).is_err());
        assert!(check(&job, &["135\t1\t1\t2\n135\t2\t2\t4", ""]).is_err());
    }

    #[test]
    fn text_may_be_read_in_any_way_that_keeps_the_order() {
        let job = [("internal.job", "sort"), ("by", "k"), ("internal.header", r#"["x","K"]"#)];
        let lines =
            |cells: &str| cells.split(' ').map(|cell| format!("x\t{cell}\n")).collect::<String>();
        let mixed = r#"\N -1.5 9 10 10 9 a\tb {"a":1} [2] 0123456789abcdef01234567 false 2024-01-01T00:00:00Z"#;
        assert_eq!(check(&job, &[&lines(mixed)]), Ok(()));
        let one_column = [job[0], job[1], ("internal.header", r#"["k"]"#)];
        assert_eq!(check(&one_column, &["b\n{\"k\":10}\n{\"k\":9}"]), Ok(()));
        assert!(check(&job, &[&lines("b a")]).is_err());
        assert!(check(&job, &[&lines("3 2 1")]).is_err());
    }
}
