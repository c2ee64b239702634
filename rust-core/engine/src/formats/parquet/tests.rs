//! Documents through Parquet, read back by the crate's row reader.

use bson::RawDocumentBuf;
use parquet::data_type::{ByteArrayType, Int96Type};
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::file::writer::SerializedFileWriter;
use proptest::prelude::*;

use super::ParquetReader;
use crate::base::{OnBadRecord, Report};
use crate::columnar::{Column, Inference, Layout};
use crate::document::json;
use crate::document::json::tests::documents;
use crate::exec::harness::{Written, command};
use crate::formats::tests::Memory;
use crate::formats::{
    ColumnOptions, ColumnSource, ColumnWriter, Columns, Encoding, OnMisfit, PageCodec,
};
use crate::io::{Output, PartFile};
use crate::{Error, Result};

fn parsed(lines: &[&str]) -> Vec<RawDocumentBuf> {
    lines
        .iter()
        .map(|line| RawDocumentBuf::from_bytes(json::to_bson(line).unwrap()).unwrap())
        .collect()
}

fn inferred(documents: &[RawDocumentBuf]) -> String {
    let mut seen = Inference::default();
    documents.iter().for_each(|document| seen.add(document).unwrap());
    seen.schema().to_string()
}

fn given(schema: &str, on_misfit: &str) -> ColumnOptions {
    let (columns, on_misfit) = (
        schema.parse::<Columns>().unwrap().0,
        (on_misfit == "overflow").then_some(OnMisfit::Overflow),
    );
    ColumnOptions::new(Encoding::Parquet(PageCodec::Snappy), Some(columns), on_misfit)
}

fn file(
    documents: &[RawDocumentBuf],
    options: &ColumnOptions,
) -> (SerializedFileReader<bytes::Bytes>, Report) {
    let (out, mut report) = (Written::default(), Report::new(OnBadRecord::Skip));
    let part = PartFile::create(&out, "", None).unwrap();
    let mut parquet = ColumnWriter::new(part, options, 192 << 20, None).unwrap();
    for document in documents {
        parquet.put(document, &"here", &mut report).unwrap();
    }
    parquet.flush(true, &mut report).unwrap();
    (SerializedFileReader::new(out.0.lock().unwrap().clone().into()).unwrap(), report)
}

fn rows(lines: &[&str], schema: &str, on_misfit: &str) -> (Vec<String>, Report) {
    let (file, report) = file(&parsed(lines), &given(schema, on_misfit));
    (file.get_row_iter(None).unwrap().map(|row| row.unwrap().to_string()).collect(), report)
}

/// The rows that a command writes as Parquet, and the number of jobs that it takes.
fn exported(line: &str, lines: &str) -> Result<(Vec<String>, usize)> {
    let (bytes, jobs) =
        command(&format!("{line} --format parquet"), "in", lines.as_bytes(), usize::MAX)?;
    let file = SerializedFileReader::new(bytes::Bytes::from(bytes))?;
    Ok((file.get_row_iter(None)?.map(|row| row.unwrap().to_string()).collect(), jobs))
}

#[test]
fn a_column_is_the_narrowest_that_holds_every_value() {
    for (values, column) in [
        (r#"1; 5000000000"#, "long"),
        (r#"1; 1.5; "7.50""#, "double"),
        (r#"1; "7.50""#, "decimal(38,2)"),
        (r#"19.999; "7.50"; {"$numberDecimal": "5.0"}"#, "decimal(38,3)"),
        (r#"1e300; {"$numberDecimal": "5.0"}"#, "double"),
        (r#"0.5; 9007199254740993"#, "decimal(38,1)"),
        (r#"1e300; 9007199254740993"#, "string"),
        (r#"10115; "01234""#, "string"),
        (r#""10115"; null"#, "string"),
        (r#"true; 1; {"$date": 0}"#, "string"),
        (r#"{"$date": 0}; "2026-03-01""#, "date"),
        (r#"{"$date": 9223372036854775807}"#, "json"),
        (r#"[1]; ["a"]"#, "list<string>"),
        (r#"[1]; 1"#, "json"),
        (r#"{"a": 1}; "none""#, "json"),
        (r#"{}; {"a": null}"#, "struct<a:string>"),
    ] {
        let lines: Vec<_> =
            values.split("; ").map(|value| format!(r#"{{"v": {value}}}"#)).collect();
        assert_eq!(
            inferred(&parsed(&lines.iter().map(String::as_str).collect::<Vec<_>>())),
            format!("v:{column}")
        );
        let (rows, _) = exported("export", &lines.join("\n")).unwrap();
        assert_eq!(
            rows.iter().filter(|row| *row == "{v: null}").count(),
            values.matches("; null").count()
        );
    }
}

#[test]
fn what_the_sample_misses_widens_its_column() {
    let usual = "{\"n\": 1, \"later\": null, \"pad\": \"................................................\"}\n";
    for (rare, row) in [
        (r#"{"n": "007"}"#, r#"{n: "007", later: null, pad: null}"#),
        (r#"{"later": 2.5, "new": [1]}"#, "{n: null, later: 2.5, new: [1], pad: null}"),
    ] {
        // A sample of this much takes the first 16 KiB of every 20.
        let lines = format!("{}{rare}\n{}", usual.repeat(230), usual.repeat(110_000));
        let (rows, jobs) = exported("export", &lines).unwrap();
        assert_eq!((&rows[230][..], rows.len(), jobs), (row, 110_231, 3));
    }
}

#[test]
fn a_given_schema_has_paths_and_leaves_other_fields_out() {
    let lines = r#"{"a": {"b": "7.50", "c": 1}, "zip": 10115, "secret": 1, "n": " "}"#;
    let (rows, _) = exported("export --schema a.b:decimal(9,2),zip:string,n:int", lines).unwrap();
    assert_eq!(rows, [r#"{a.b: 7.50, zip: "10115", n: null}"#]);
    let (rows, _) =
        exported("export --schema Zip:string,a.b:double,gone:int?", "zip,x,a.b\n01,s,2\n").unwrap();
    assert_eq!(rows, [r#"{Zip: "01", a.b: 2.0, gone: null}"#]);
    let refusal = exported("export --schema a:struct<b:int>", lines).unwrap_err().to_string();
    assert_eq!(refusal, r#"in, offset 0: field a: field b: "7.50" is no int"#);
}

#[test]
fn names_that_differ_only_in_case_get_a_column_each() {
    let (rows, _) = exported("export", "{\"N\": 1, \"n\": 2, \"\": 3}\n{\"n\": 4}").unwrap();
    assert_eq!(rows, ["{n: 2, _2: 3, N_2: 1}", "{n: 4, _2: null, N_2: null}"]);
}

#[test]
fn a_result_has_its_columns_without_any_row() {
    let line = "aggregate --by a.b --count --avg v --sum n --types n:int --format parquet";
    let (bytes, _) = command(line, "in", b"a.b,v,n\n", usize::MAX).unwrap();
    let file = SerializedFileReader::new(bytes::Bytes::from(bytes)).unwrap();
    let columns = file.metadata().file_metadata().schema_descr().columns().iter();
    let columns: Vec<_> =
        columns.map(|it| format!("{} {}", it.path().string(), it.physical_type())).collect();
    assert_eq!(columns, ["a.b BYTE_ARRAY", "count INT64", "avg_v DOUBLE", "sum_n INT64"]);
}

#[test]
fn a_document_with_very_many_names_is_json() {
    let maps: Vec<_> = (0..300).map(|n| format!(r#"{{"m": {{"k{n}": 1}}}}"#)).collect();
    assert_eq!(inferred(&parsed(&maps.iter().map(String::as_str).collect::<Vec<_>>())), "m:json");
}

#[test]
fn what_does_not_fit_is_kept_where_it_was() {
    let lines = [
        r#"{"n": 2.0, "s": {"d": 3, "l": [1]}}"#,
        r#"{"n": 2.5, "s": {"d": {"$numberDecimal": "0.125"}, "l": [1, "x"], "new": true}, "n": 7}"#,
        r#"{"n": "3", "s": {"d": {"$numberDecimal": "1E+3"}}}"#,
        r#"{"s": null}"#,
    ];
    let schema = "n:int, s:struct<d:decimal(5,2), l:list<double>>";
    let (all, report) = rows(&lines, schema, "overflow");
    assert_eq!(
        all,
        [
            "{n: 2, s: {d: 3.00, l: [1.0]}, _overflow: null}",
            r#"{n: null, s: {d: null, l: [1.0, null]}, _overflow: "{"n":{"$numberDouble":"2.5"},"s":{"d":{"$numberDecimal":"0.125"},"l":[{"$numberInt":"1"},"x"]},"n":{"$numberInt":"7"}}"}"#,
            r#"{n: 3, s: {d: null, l: null}, _overflow: "{"s":{"d":{"$numberDecimal":"1E+3"}}}"}"#,
            "{n: null, s: null, _overflow: null}",
        ]
    );
    assert_eq!((report.counts.written, report.counts.overflowed), (4, 2));
    let (fitting, report) = rows(&lines, schema, "reject");
    assert_eq!(fitting, ["{n: 2, s: {d: 3.00, l: [1.0]}}", "{n: null, s: null}"]);
    assert_eq!((report.counts.written, report.counts.rejected), (2, 2));
}

#[test]
fn a_long_that_no_double_holds_overflows() {
    let (rows, _) = rows(
        &[r#"{"n": 9007199254740993}"#, r#"{"n": 9223372036854775807}"#],
        "n:double",
        "overflow",
    );
    assert!(rows.iter().all(|row| row.starts_with("{n: null, _overflow: \"")), "{rows:?}");
}

#[test]
fn a_wrong_schema_is_refused() {
    for text in [
        "a",
        "a:integer",
        "a:int, a:long",
        "a:list<int",
        "a:decimal(39,0)",
        "a:struct<>",
        "_overflow:json",
        "a:int>",
        "a:int truncate",
        "a:struct<b:int truncate>",
    ] {
        assert!(matches!(text.parse::<Columns>(), Err(Error::Usage(_))), "{text}");
    }
}

proptest! {
    #![proptest_config(crate::seeded(200))]

    #[test]
    fn any_documents_make_a_file_with_the_schema_that_is_printed(all in prop::collection::vec(documents("[ab,<\"]"), 0..12)) {
        let all: Vec<_> = all.iter().map(|document| RawDocumentBuf::try_from(document).unwrap()).collect();
        let schema = inferred(&all[..all.len() / 2]);
        prop_assert_eq!(&schema.parse::<Columns>().unwrap().0.to_string(), &schema);
        let sampled = |on_misfit| ColumnOptions { source: ColumnSource::Survey, ..given(&schema, on_misfit) };
        let ((kept, report), (fitting, _)) = (file(&all, &sampled("overflow")), file(&all, &sampled("reject")));
        prop_assert_eq!(kept.get_row_iter(None).unwrap().map(Result::unwrap).count(), all.len());
        let count = fitting.get_row_iter(None).unwrap().map(Result::unwrap).count();
        prop_assert_eq!(count as u64 + report.counts.overflowed, all.len() as u64);
        prop_assert!(count >= all.len() / 2, "the documents that gave the columns fit them");
    }
}

#[test]
fn a_list_that_would_fill_the_memory_overflows() {
    let fields: Vec<_> = (0..200).map(|n| format!("f{n}:int")).collect();
    let long = format!(r#"{{"l": [{}{{}}]}}"#, "{},".repeat(30_000));
    let (rows, report) = rows(
        &[&long, r#"{"l": []}"#],
        &format!("l:list<struct<{}>>", fields.join(",")),
        "overflow",
    );
    assert!(
        rows[0].starts_with("{l: null, _overflow: \"") && rows[1] == "{l: [], _overflow: null}"
    );
    assert_eq!(report.counts.overflowed, 1);
}

#[test]
fn sparks_timestamps_and_enums_keep_their_values() {
    let schema = "message m { required int96 at; required binary kind (ENUM); }";
    let schema = parquet::schema::parser::parse_message_type(schema).unwrap();
    let mut file =
        SerializedFileWriter::new(Vec::new(), schema.into(), Default::default()).unwrap();
    let mut group = file.next_row_group().unwrap();
    let mut column = group.next_column().unwrap().unwrap();
    // A microsecond after the start of the Julian day of 9999-12-31.
    column
        .typed::<Int96Type>()
        .write_batch(&[vec![1000, 0, 5_373_484].into()], None, None)
        .unwrap();
    column.close().unwrap();
    let mut column = group.next_column().unwrap().unwrap();
    column.typed::<ByteArrayType>().write_batch(&["open".into()], None, None).unwrap();
    column.close().unwrap();
    group.close().unwrap();
    let bytes = file.into_inner().unwrap();
    let mut rows = Vec::new();
    let reader = ParquetReader::open(std::sync::Arc::new(Memory(bytes.into())), "").unwrap();
    reader
        .for_each(|row| {
            rows.push(row.to_owned());
            Ok::<_, Error>(())
        })
        .unwrap();
    assert_eq!(rows, [bson::rawdoc! { "at": "9999-12-31T00:00:00.000001Z", "kind": "open" }]);
}

#[test]
fn times_outside_four_digit_years_keep_their_microseconds() {
    let shown = |micros: i64| {
        let times = arrow_array::TimestampMicrosecondArray::from(vec![micros]);
        let columns: Vec<(_, arrow_array::ArrayRef)> = vec![("at", std::sync::Arc::new(times))];
        let rows: arrow_array::StructArray = columns.try_into().unwrap();
        let layout = Layout::new(rows.fields(), &[], &[]).unwrap();
        let column = Column::new(&layout.inner[0], rows.column(0));
        column.with_value(0, |value| value.as_str().unwrap().to_owned())
    };
    assert_eq!(shown(253_402_300_800_000_001).unwrap(), "+10000-01-01T00:00:00.000001Z");
    assert_eq!(shown(-62_167_219_200_000_001).unwrap(), "-0001-12-31T23:59:59.999999Z");
    assert!(shown(i64::MAX).unwrap_err().to_string().contains("9223372036854775807"));
}

/// A file of the orders, as an export writes it.
fn export_of(lines: &str) -> Vec<u8> {
    command("export --format parquet", "in", lines.as_bytes(), usize::MAX).unwrap().0
}

proptest! {
    #![proptest_config(crate::seeded(40))]

    #[test]
    fn totals_from_columns_agree_with_those_from_documents(
        rows in prop::collection::vec(
            (prop::option::of("[ab]"), prop::option::of(-3..3_i64), -500..500_i32, 0..200_000_000_i64),
            1..300,
        ),
        by in prop::sample::select(vec!["", " --by k", " --by n,k", " --by day(t) --time-zone Asia/Kolkata"]),
        query in prop::sample::select(vec!["", r#" --query {"n":{"$ne":1}}"#, r#" --query {"$or":[{"k":null},{"d":{"$lt":0}}]}"#]),
    ) {
        let mut lines = "{\"k\": \"a\", \"n\": 0}\n".to_owned();
        for (k, n, cents, millis) in rows {
            let k = k.map(|k| format!(r#""k": "{k}", "#)).unwrap_or_default();
            let (n, d) = (n.map_or("null".into(), |n| n.to_string()), f64::from(cents) / 100.0);
            lines += &format!(r#"{{{k}"n": {n}, "d": {{"$numberDecimal": "{d:.2}"}}, "t": {{"$date": {millis}}}}}"#);
            lines += "\n";
        }
        let line = format!("aggregate --format text --count --sum d --avg n --max t --count-distinct k --percentile d:90{by}{query}");
        let report = |name, bytes: &[u8]| String::from_utf8(command(&line, name, bytes, usize::MAX).unwrap().0).unwrap();
        prop_assert_eq!(report("in.parquet", &export_of(&lines)), report("in", lines.as_bytes()));
    }
}

#[test]
fn microseconds_decide_which_time_is_the_latest() {
    let times = arrow_array::TimestampMicrosecondArray::from(vec![1_000_000, 1_000_001, 1_000]);
    let times: arrow_array::ArrayRef = std::sync::Arc::new(times);
    let rows = arrow_array::RecordBatch::try_from_iter([("at", times)]).unwrap();
    let mut file = parquet::arrow::ArrowWriter::try_new(Vec::new(), rows.schema(), None).unwrap();
    file.write(&rows).unwrap();
    let line = "aggregate --format text --max at --count-distinct at";
    let (text, _) = command(line, "in.parquet", &file.into_inner().unwrap(), usize::MAX).unwrap();
    assert_eq!(String::from_utf8(text).unwrap(), "1970-01-01T00:00:01.000001Z\t3\n");
}

#[test]
fn the_footer_keeps_the_types_that_parquet_lacks() {
    let order = r#"{"_id": {"$oid": "65f000000000000000000001"}, "n": 1}"#;
    let file = SerializedFileReader::new(bytes::Bytes::from(export_of(order))).unwrap();
    let pairs = file.metadata().file_metadata().key_value_metadata().unwrap();
    let schema = pairs.iter().find(|pair| pair.key == "ferrodoop.schema").unwrap();
    assert_eq!(schema.value.as_deref(), Some("_id:objectid, n:int"));
}
