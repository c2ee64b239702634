//! Tables, from their bytes to a command's output.

use proptest::prelude::*;

use crate::Result;
use crate::exec::harness::command;

fn run_in(line: &str, content: &str, size: usize) -> Result<String> {
    let (output, _) = command(line, "in", content.as_bytes(), size)?;
    Ok(String::from_utf8(output).unwrap().trim_end().replace('\t', " ").replace('\n', "; "))
}

#[track_caller]
fn gives(line: &str, content: &str, expected: &str) {
    assert_eq!(run_in(line, content, usize::MAX), Ok(expected.into()), "{line}: {content:?}");
}

#[track_caller]
fn refuses(line: &str, content: &str, cause: &str) {
    let outcome = run_in(line, content, usize::MAX).map_err(|error| error.to_string());
    assert!(outcome.as_ref().is_err_and(|why| why.contains(cause)), "{content:?}: {outcome:?}");
}

const EXPORT: &str = "export --relaxed";

#[test]
fn saved_tables_give_the_same_records() {
    for content in [
        "city,price\nNew York,1.50\n007,\n",
        "\u{feff}Sales by city, March\r\n\r\n \"city\"; price ;\r\n\"New York\";1,50;\r\n;;\r\n007;\\N;",
        "city\tprice\rNew York\t1.50\rcity\tprice\r007\t\r",
        "sep=|\ncity|price\nNew York|1.50\n007|\n",
        "city\u{1}price\nNew York\u{1}1.50\n007\u{1}\\N\n",
        "city,price\n\nNew York,1.50\n007,\n",
        "Sales,\n,\ncity,price\nNew York,1.50\n007,\n",
    ] {
        gives("aggregate --by city --sum price", content, "007 0; New York 1.50");
        let documents =
            r#"{"city":"New York","price":{"$numberDecimal":"1.50"}}; {"city":"007","price":null}"#;
        gives(EXPORT, content, documents);
    }
}

#[test]
fn no_row_is_taken_for_a_preamble_in_silence() {
    let preamble = "Source,Made up\nUpdated,today\n\ncity,price\nOslo,1\nRome,2\n";
    gives("aggregate --by city --sum price", preamble, "Oslo 1; Rome 2");
    refuses(EXPORT, preamble, "its header may be");
    refuses(EXPORT, "name,age,\nann,x,new\nbob,30,\ncy,41,\n", "more than 2 fields");
    refuses(EXPORT, "name,,\nann,rome,x\nbob,oslo,y\n", "its header may be");
    refuses(EXPORT, "comment\nfine\nnice, thanks\ngood, really\nbad, sorry\n", "its header may be");
    gives("export --header yes", "name,\nann,x\n", r#"{"name":"ann","column2":"x"}"#);
    gives(EXPORT, "# one, two, three\n# more\na,b\nx,y\n", r#"{"a":"x","b":"y"}"#);
    let statement = "Account,12345\nday,n\n2026-03-01,10\n";
    refuses("sort --by n --schema day:text,n:int", statement, "pass --header yes");
    gives("sort --by n --schema day:text,n:int --header yes", statement, "2026-03-01 10");
    gives("sort --by a --schema id:int,a:int,b:int --header yes", "id,n,n\n1,2,3\n", "1 2 3");
    gives(EXPORT, "Source,x\nUpdated,2020\na,b,c\nx,y,1\n", r#"{"a":"x","b":"y","c":1}"#);
    gives(
        "sort --by name --format jsonl",
        "name,code\n\nann,A1\nbob,77\ncy,B2\n",
        r#"{"name":"ann","code":"A1"}; {"name":"bob","code":"77"}; {"name":"cy","code":"B2"}"#,
    );
}

#[test]
fn utf16_is_read_by_the_first_split() {
    for (name, text) in
        [("in", "\u{feff}a\tb\r\né\t1\r\n"), ("in.json", "\u{feff}{\"a\": \"é\", \"b\": 1}")]
    {
        for to_bytes in [u16::to_le_bytes, u16::to_be_bytes] {
            let content: Vec<_> = text.encode_utf16().flat_map(to_bytes).collect();
            assert_eq!(
                command(EXPORT, name, &content, 7).unwrap().0,
                "{\"a\":\"é\",\"b\":1}\n".as_bytes()
            );
        }
    }
}

#[test]
fn options_say_what_detection_cannot() {
    gives("sort --by a --separator :: --quote ' --null NA", "a::b\n'x::y'::NA\n", "x::y \\N");
    gives("sort  --by  a  --separator  ¦", "a¦b\nx,y¦1\n", "x,y 1");
    gives("sort --by a --quote none --escape \\", "a,b\nx\\,y,\"z\\t\n", "x,y \"z\\t");
    gives("sort --by a --escape ^", "a,b\n\"^\"^^\",1\n", "\"^ 1");
    gives("export --relaxed --header no", "a,b\n", r#"{"column1":"a","column2":"b"}"#);
    gives("sort --by column2:desc --top 1 --header no", &("a,\n".repeat(64) + "b,7\n"), "b 7");
    gives("export --relaxed --header yes", "0,1\n5,6\n", r#"{"0":5,"1":6}"#);
    gives("sort --by n --schema n:text --header yes", "word\nb\na\n", "a; b");
    gives("aggregate --by k --max d --date-format MM/dd/yy", "k,d\na,01/02/26\n", "a 2026-01-02");
    gives("export --relaxed --types ZIP:text", "zip,n\n10115,1\n", r#"{"zip":"10115","n":1}"#);
    gives(
        "export --relaxed --types a.b:int",
        r#"{"a": {"b": "7", "c": "7"}}"#,
        r#"{"a":{"b":7,"c":"7"}}"#,
    );
}

#[test]
fn a_schema_names_the_fields_of_a_file_with_no_header() {
    let line = "sort --by price --schema city:text,price:int";
    for content in ["Oslo,1\ncity,2\n", "Sales\nOslo;1\ncity;2", "price city\n1 Oslo\n2 city\n"] {
        gives(line, content, "Oslo 1; city 2");
    }
    refuses(line, "Oslo,1x\nRome,2\n", "in, offset 0: field price");
    refuses(line, "Oslo,n/a\nRome,2\n", "in, offset 0: field price");
    gives("aggregate --by word --schema word:text,n:int", "a,1\nword,7\nz,2\n", "a; word; z");
    gives("aggregate --by word --schema word:text,n:int,x:double", "Wort,Zahl,Preis\na,1,2\n", "a");
}

#[test]
fn a_table_that_could_be_misread_names_the_cause() {
    for (content, cause) in [
        ("Oslo,1\n", "--schema"),
        ("city,prize\n", "did you mean \"prize\"?"),
        ("city,price,Price,price\nOslo,1,2,3\n", "twice"),
        ("city,price\nOslo,1,000\n", "more than 2 fields"),
        ("city,price\nOslo,1\nRome\n", "only 1 of 2 fields"),
        ("city,price\n\"Oslo,1\nRome,2\n", "offset 11: the quotes"),
        ("city,price\nOslo,n/a\n", "pass --null \"n/a\""),
        ("Paris,12\ncity,price\nOslo,1\n", "--schema"),
        ("city\tprice\n9,5\t1\n", "--decimal-mark"),
        ("city,price\nOslo,\"1,200\"\n", "--decimal-mark"),
        ("city;price\nOslo;1.234\n", "--decimal-mark"),
        ("city;price\nOslo;1,5\nRome;1.5\n", "--decimal-mark"),
        ("city,price\nOslo,1\nTotal,1\n\nPrinted today,\n", "a row of totals"),
        ("city\tprice\ttax\nOslo\t1.200\t1.000,50\n", "--decimal-mark"),
        ("city~price\nOslo, NO~1\nRome, IT~2\n", "--separator"),
        ("Sales\ncity~price\nOslo~1\n", "--separator"),
        ("c\0i\0t\0y\0,\0p\0\n\0", "UTF-8"),
    ] {
        refuses("aggregate --by city --sum price", content, cause);
    }
    refuses("sort --by v", "v\n10\n9\nN/A\n", "--null");
    refuses("sort --by v", "v\n01/02/2026\n02/01/2026\n", "--date-format");
    refuses("sort --by v --date-format dd/MM/yyyy", "v\n03/04/2026\n03/14/2026\n", "--date-format");
    refuses("export --types v:date --date-format dd/MM/yyyy", "v\n03/14/2026\n", "is no date");
    refuses("export --schema k:text,v:long", "a,1\nb,2\nTotal,3\n", "a row of totals");
    refuses("sort --by v", "v\n14/03/26\n", "--date-format");
    refuses("sort --by v", &format!("v\n{}12O\n", "9\n10\n".repeat(20)), "\"12O\" would make");
    refuses("sort --by v", "v\n$9.50\n$80.00\n", "\"$9.50\" would make");
    gives("sort --by v --top 1", &format!("v\n{}01234\n", "10115\n".repeat(40)), "01234");
    refuses("export --types zpi:text", "zip\n1\n", "did you mean \"zip\"?");
    refuses("aggregate --by k --sum v --decimal-mark ,", "k;v\na;1.5\n", "has a point");
}

#[test]
fn a_column_has_one_type() {
    for (cells, values) in [
        ("10 9.50", r#"{"$numberDecimal":"10"} {"$numberDecimal":"9.50"}"#),
        ("1 1e-05 NaN", r#"1.0 0.00001 {"$numberDouble":"NaN"}"#),
        ("12345 01234", r#""12345" "01234""#),
        ("1 N/A", r#""1" "N/A""#),
        ("1,200 950 3,000,000", "1200 950 3000000"),
        ("1.200,5 3", r#"{"$numberDecimal":"1200.5"} {"$numberDecimal":"3"}"#),
        ("100.200.300 12", r#""100.200.300" "12""#),
        ("192.168.100.200", r#""192.168.100.200""#),
        (
            "14/03/2026 01/04/2026",
            r#"{"$date":"2026-03-14T00:00:00Z"} {"$date":"2026-04-01T00:00:00Z"}"#,
        ),
        ("01/04/2026", r#""01/04/2026""#),
        ("2026-03-14T01:02:03.000004Z", r#""2026-03-14T01:02:03.000004Z""#),
    ] {
        let content: String = cells.split(' ').map(|cell| format!("x\t{cell}\n")).collect();
        let expected: Vec<_> =
            values.split(' ').map(|value| format!(r#"{{"k":"x","v":{value}}}"#)).collect();
        gives(EXPORT, &format!("k\tv\n{content}"), &expected.join("; "));
    }
}

#[test]
fn functions_agree_on_what_is_a_number() {
    let lines = r#"{"k": 1, "v": "9"}|{"k": 1, "v": "10.50"}|{"k": 1, "v": ""}|{"k": 1, "v": 9.5}"#
        .replace('|', "\n");
    for functions in ["--min v --max v", "--min v --max v --sum v"] {
        let found = run_in(&format!("aggregate --by k {functions}"), &lines, usize::MAX).unwrap();
        assert!(found.starts_with("1 9 10.50"), "{found}");
    }
    gives(
        "aggregate --by k --min v --max v --format jsonl",
        "k,v\na,9\na,007\na,10\n",
        r#"{"k":"a","min_v":"007","max_v":"10"}"#,
    );
    gives("aggregate --by k --max v", "k;v\na;900\na;12 000\na;3 400\n", "a 12000");
    let times = r#"{"k": 1, "v": "2026-01-01T10:00:00+09:00"}|{"k": 1, "v": "2026-01-01T05:00:00Z"}|{"k": 1, "v": {"$date": 0}}"#;
    gives(
        "aggregate --by k --min v --max v",
        &times.replace('|', "\n"),
        "1 1970-01-01T00:00:00Z 2026-01-01T05:00:00Z",
    );
    gives("aggregate --by k --max v --types v:text", "k,v\na,9\na,10\n", "a 9");
    gives(
        "aggregate --by k --max v",
        "k,v\na,2026-03-01T10:00+02:00\na,2026-03-01 09:00\n",
        "a 2026-03-01T09:00:00Z",
    );
}

#[test]
fn a_field_that_no_record_has_is_refused_unless_it_is_declared() {
    let (documents, table) =
        ("{\"k\": 1, \"total\": null, \"in\": {\"city\": 2}}", "k,total\n1,\n");
    for content in [documents, table] {
        refuses("aggregate --by k --sum totl", content, "did you mean \"total\"?");
        gives("aggregate --by k --sum total", content, "1 0");
        gives("aggregate --by k --max totl --types totl:long", content, "1 \\N");
    }
    refuses("sort --by city", documents, "did you mean \"in.city\"?");
    refuses(
        "sort --by a.b",
        r#"{"a": [{"b": 1}]}"#,
        "as in a.0.b, or make a record of each element with --unwind a",
    );
}

#[test]
fn a_cell_that_the_sample_misses_retypes_its_whole_column() {
    let rows = |count| {
        "12345,1.5,the text that makes this table too large to be read whole\n".repeat(count)
    };
    let content = format!("zip,v,note\n{}01234,\"1,000.25\",x\n{}", rows(500), rows(32_000));
    let line = "aggregate --by zip --sum v --format jsonl --relaxed";
    let (output, jobs) = command(line, "in", content.as_bytes(), 1 << 20).unwrap();
    let expected = r#"{"zip":"01234","sum_v":{"$numberDecimal":"1000.25"}}
{"zip":"12345","sum_v":{"$numberDecimal":"48750.0"}}
"#;
    assert_eq!((str::from_utf8(&output).unwrap(), jobs), (expected, 3));
}

#[test]
fn a_cell_that_the_sample_misses_may_explain_the_others() {
    let table = |usual: &str, rare: &str| {
        let rows = |count| format!("a\t{usual}\t{}\n", "x".repeat(200)).repeat(count);
        format!("k\tv\tnote\n{}a\t{rare}\tx\n{}", rows(200), rows(11_000))
    };
    gives(
        "aggregate --by k --sum v --types v:decimal",
        &table("1.200", "1.234,50"),
        "a 13441234.50",
    );
    gives(
        "aggregate --by k --min v --types v:date",
        &table("01/04/2026", "14/05/2026"),
        "a 2026-04-01T00:00:00Z",
    );
    refuses("aggregate --by k --max v", &table("N/A", "9"), "--null");
}

#[test]
fn typed_cells() {
    let line = "sort --by a --schema a:boolean,b:date,c:objectid,d:bytes,e:bson,f:double";
    let content = "a\tb\tc\td\te\tf\nTRUE\t2024-03-01 10:30\t0123456789abcdef01234567\tFF00\t{\"x\": 1}\t1e-7\n";
    gives(line, content, "true 2024-03-01T10:30:00Z 0123456789abcdef01234567 ff00 {\"x\":1} 1e-7");
}

#[test]
fn quoted_line_ends_are_read_whole_wherever_a_large_file_is_cut() {
    let row = format!("\"a\nb,9\n{}\n\",1\n", "\"\"x\"\",2\n".repeat(300));
    let content = format!("note,n\n{}{}", "x,0\n".repeat(20_000), row.repeat(600));
    let found = command("aggregate --by n --count", "in", content.as_bytes(), 400_009).unwrap();
    assert_eq!(found, (b"0\t20000\n1\t600\n".into(), 1));
}

#[test]
fn rows_that_read_as_well_out_of_step_are_read_by_one_task() {
    let content = format!("note\n{}", "\"\n\"\n".repeat(300_000));
    let found =
        command("aggregate --by note --count", "in", content.as_bytes(), 1_100_002).unwrap();
    assert_eq!(found, (b"\\n\t300000\n".into(), 2));
}

/// What the `csv` crate writes, with a header.
fn written(rows: &[[String; 3]], builder: &mut csv::WriterBuilder) -> String {
    let mut writer = builder.from_writer(Vec::new());
    writer.write_record(["a", "b", "c"]).unwrap();
    rows.iter().for_each(|row| writer.write_record(row).unwrap());
    String::from_utf8(writer.into_inner().unwrap()).unwrap()
}

proptest! {
    #![proptest_config(crate::seeded(400))]

    /// Each cell has a letter, so it is text, and has no space at either end, which only quotes keep.
    #[test]
    fn any_table_is_read_back_as_it_was_written(
        rows in prop::collection::vec(["[,;|\t\u{1}\"'\r\n0é]{0,3}[xy]( [,;|\t\"'\n1]{1,3})?"; 3], 1..8),
        separator in prop::sample::select(&b",;|\t\x01~"[..]),
        (quote, doubles, always, crlf, detects) in (prop::sample::select(&b"\"\"'"[..]), any::<bool>(), any::<bool>(), any::<bool>(), any::<bool>()),
        size in 5_usize..200,
    ) {
        let content = written(&rows, csv::WriterBuilder::new()
            .delimiter(separator)
            .quote(quote)
            .double_quote(doubles)
            .quote_style(if always { csv::QuoteStyle::Always } else { csv::QuoteStyle::Necessary })
            .terminator(if crlf { csv::Terminator::CRLF } else { csv::Terminator::Any(b'\n') }));
        let mut line = String::from(EXPORT);
        // With tabs and line ends in quotes, each line may look like a row whose quotes are plain text.
        let is_ambiguous = separator <= b'\t' && rows.as_flattened().iter().any(|cell| cell.contains(['\r', '\n']))
            && rows.as_flattened().iter().any(|cell| cell.contains(separator as char));
        if !detects || is_ambiguous || separator == b'~' || quote != b'"' {
            line += &format!(" --separator \\x{separator:02x} --quote {} --escape {}", quote as char, if doubles { "none" } else { "\\" });
        }
        let (output, _) = command(&line, "in", content.as_bytes(), size).map_err(|why| TestCaseError::fail(format!("{why}: {content:?}")))?;
        let found = serde_json::Deserializer::from_slice(&output).into_iter::<serde_json::Value>();
        let expected = rows.iter().map(|[a, b, c]| serde_json::json!({ "a": a, "b": b, "c": c }));
        prop_assert_eq!(found.map(Result::unwrap).collect::<Vec<_>>(), expected.collect::<Vec<_>>(), "{:?}", content);
    }
}
