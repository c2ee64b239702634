//! Whole jobs against plain collections.

use std::collections::BTreeMap;
use std::fmt::Write;

use proptest::prelude::*;

use super::harness::{Written, command, plan, run_stage, splits};
use super::{MapTask, Resources};
use crate::Result;
use crate::base::Report;
use crate::document::json;
use crate::document::json::tests::EVERY_TYPE;
use crate::ops::sort::Partitioner;

fn run(
    job: &str,
    files: &[String],
    pairs: &[(&str, &str)],
    reducers: usize,
) -> Result<(Vec<String>, Report)> {
    let splits = splits("in.txt", files, usize::MAX);
    let (parts, report) = run_stage(&plan(job, &splits, pairs, reducers)?, splits)?;
    Ok((parts.into_iter().map(|part| String::from_utf8(part).unwrap()).collect(), report))
}

fn export_with(name: &str, content: &[u8], pairs: &[(&str, &str)]) -> Result<Vec<u8>> {
    let splits = splits(name, &[content], 100);
    Ok(run_stage(&plan("export", &splits, pairs, 1)?, splits)?.0.concat())
}

fn export(name: &str, content: &[u8], format: &str) -> Result<Vec<u8>> {
    let columns =
        "a:decimal(9,2), b:struct<c:list<long>>, d:list<string>, e:bytes, o:json, s:double";
    let pairs = [("ferrodoop.format", format), ("ferrodoop.parquet.schema", columns)];
    export_with(name, content, &pairs[..1 + usize::from(format == "parquet")])
}

type Traffic = (String, i64, i64);

fn text<'a>(records: impl IntoIterator<Item = &'a Traffic>) -> String {
    records.into_iter().fold(String::new(), |mut text, (phone, up, down)| {
        writeln!(text, "{phone}\t{up}\t{down}\t{}", up + down).unwrap();
        text
    })
}

fn sums(records: impl IntoIterator<Item = Traffic>) -> Vec<Traffic> {
    let mut sums = BTreeMap::<String, (i64, i64)>::new();
    for (phone, up, down) in records {
        let sum = sums.entry(phone).or_default();
        *sum = (sum.0 + up, sum.1 + down);
    }
    sums.into_iter().map(|(phone, (up, down))| (phone, up, down)).collect()
}

fn files() -> impl Strategy<Value = Vec<Vec<Traffic>>> {
    let record =
        (r"\+?1[358][01](0{9}|0{300})?[01]{0,3}", 0..3_i64, prop_oneof![0..3_i64, 0..1_i64 << 40]);
    prop::collection::vec(prop::collection::vec(record, 0..80), 1..4)
}

proptest! {
    #![proptest_config(crate::seeded(60))]

    #[test]
    fn sums_agree_with_a_tree_map(files in files(), reducers in 1_usize..4) {
        let (parts, _) = run("flow-sum", &files.iter().map(text).collect::<Vec<_>>(), &[], reducers).unwrap();
        prop_assert!(parts.iter().all(|part| part.lines().is_sorted()));
        let mut lines: Vec<_> = parts.iter().flat_map(|part| part.split_inclusive('\n')).collect();
        lines.sort_unstable();
        prop_assert_eq!(lines.concat(), text(&sums(files.concat())));
    }

    #[test]
    fn ranked_parts_make_one_order(files in files(), reducers in 1_usize..5) {
        let mut all = files.concat();
        let (parts, _) = run("flow-sort", &files.iter().map(text).collect::<Vec<_>>(), &[], reducers).unwrap();
        all.sort_by_key(|(phone, up, down)| (-(up + down), phone.clone(), -up));
        prop_assert_eq!(parts.concat(), text(&all));
    }
}

#[test]
fn groups_past_the_budget_spill_and_are_summed_again() {
    let records: Vec<_> = (0..120_000).map(|n| ((n * 7919 % 50_021).to_string(), n, 1)).collect();
    let (parts, report) =
        run("flow-sum", &[text(&records)], &[("ferrodoop.memory_mb", "1")], 1).unwrap();
    assert!(report.counts.runs > 3, "{:?}", report.counts);
    assert_eq!((report.counts.read, report.counts.written), (120_000, 50_021));
    assert!(parts[0] == text(&sums(records)));
}

#[test]
fn a_ranking_past_the_budget_spills_with_or_without_a_shuffle() {
    let records: Vec<_> =
        (0..90_000).map(|n| (format!("1{}", 30_000 + n * 7919 % 60_013), n % 50, n % 7)).collect();
    let (log, mut ranking) = (text(&records), sums(records));
    ranking.sort_by_key(|(_, up, down)| -(up + down));
    let (first, rest): (Vec<_>, Vec<_>) = ranking.iter().partition(|it| it.0.starts_with("13"));
    for maps in ["", " -D mapreduce.job.maps=9"] {
        let run = |options| {
            let line = format!("flow -D ferrodoop.memory_mb=1{options}{maps}");
            String::from_utf8(command(&line, "in.log", log.as_bytes(), 200_000).unwrap().0).unwrap()
        };
        assert!(run("") == text(&ranking), "{maps}");
        assert!(run(" --prefixes 130-139") == text(first.iter().chain(&rest).copied()), "{maps}");
    }
}

proptest! {
    #![proptest_config(crate::seeded(60))]

    #[test]
    fn ordered_groups_agree_with_a_stable_sort(
        rows in prop::collection::vec(("[a-f]{1,2}", prop::option::of(-4..4_i32)), 1..60),
        top in 1_usize..50,
        maps in prop::sample::select(vec!["", " -D mapreduce.job.maps=9"]),
    ) {
        let mut groups = BTreeMap::<_, f64>::new();
        let mut table = "k,v\n".to_owned();
        for (key, halves) in &rows {
            let value = halves.map(|halves| f64::from(halves) / 2.0);
            writeln!(table, "{key},{}", value.map(|it| it.to_string()).unwrap_or_default()).unwrap();
            *groups.entry(key).or_default() += value.unwrap_or_default();
        }
        let mut groups: Vec<_> = groups.into_iter().collect();
        groups.sort_by(|a, b| b.1.total_cmp(&a.1));
        let expected: String = groups.iter().take(top).map(|(key, sum)| format!("{key}\t{sum}\n")).collect();
        let line = format!("aggregate --by k --sum v --schema k:text,v:double? --order-by sum_v:desc --top {top}{maps}");
        prop_assert_eq!(String::from_utf8(command(&line, "in.csv", table.as_bytes(), 64).unwrap().0).unwrap(), expected);
    }
}

#[test]
fn a_task_with_an_unfinished_split_has_no_output() {
    let splits = splits("in.txt", &["135 1 2\n", "136 1 2\n"], usize::MAX);
    let task = MapTask::new(plan("flow-sum", &splits, &[], 1).unwrap(), Resources::least());
    let open =
        |index: usize| task.split(splits[index].clone(), Written::default().context()).unwrap();
    let (mut whole, _unfinished) = (open(0), open(1));
    while whole.read(&mut Vec::new(), &mut Report::default()).unwrap() {}
    let error = task.sort().read(&mut Vec::new(), &mut Report::default()).unwrap_err();
    assert!(error.to_string().contains("before all of its splits"), "{error}");
    assert!(task.blocks().is_err());
}

#[test]
fn an_overflow_names_the_group_on_either_side_of_the_shuffle() {
    let line = format!("135 {} 0\n", i64::MAX);
    let reason = "phone 135: the sum for up overflows: it does not fit 64 bits";
    let in_map = run("flow-sum", &[line.repeat(2)], &[], 1).unwrap_err();
    assert_eq!(in_map.to_string(), format!("in.txt: {reason}"));
    let in_reduce = run("flow-sum", &[line.clone(), line], &[], 1).unwrap_err();
    assert_eq!(in_reduce.to_string(), reason);
}

#[test]
fn blocks_out_of_order_are_refused() {
    let stage = plan("flow-sort", &splits("in.txt", &[""], 1), &[], 1).unwrap();
    let mut reduce = stage.reduce(&Resources::least(), Written::default().context()).unwrap();
    let mut step = |key: u8| reduce.write(vec![1, 0, key], &mut Report::default());
    step(2).unwrap();
    assert!(step(1).unwrap_err().to_string().contains("out of order"));
}

fn one_part(job: &str, files: &[&str], pairs: &[(&str, &str)]) -> Result<String> {
    Ok(run(job, &files.iter().map(|&file| file.into()).collect::<Vec<_>>(), pairs, 1)?.0.concat())
}

#[test]
fn equal_numbers_are_one_group_and_sums_are_exact() {
    let files =
        ["k,v\n1.50,0.1\n,9223372036854775807\n2,\n1.5,0.2\n,1\n", "v,k\n-2,\n7,10\n0.70,1.500\n"];
    let result = one_part(
        "aggregate",
        &files,
        &[("ferrodoop.by", "k"), ("ferrodoop.functions", "sum:v,count,min:v,avg:v")],
    );
    let rows = [
        "\\N 9223372036854775806 3 -2 3074457345618258400",
        "1.5 1.00 3 0.1 0.3333333333333333",
        "2 0 1 \\N \\N",
        "10 7 1 7 7",
        "",
    ];
    assert_eq!(result.unwrap().replace('\t', " "), rows.join("\n"));
}

#[test]
fn equal_keys_are_spelt_alike_whichever_comes_first() {
    let (whole, fraction) = ("{\"k\": 1}\n{\"k\": 2.0}\n", "{\"k\": 1.0}\n{\"k\": 2}\n");
    for function in ["count", "max:k"] {
        let pairs = [
            ("ferrodoop.by", "k"),
            ("ferrodoop.functions", function),
            ("ferrodoop.format", "jsonl"),
        ];
        let result = |files: &[&str]| one_part("aggregate", files, &pairs).unwrap();
        let first = result(&[whole, fraction]);
        assert!(first.starts_with(r#"{"k":{"$numberLong":"1"}"#), "{first}");
        assert_eq!(result(&[fraction, whole]), first);
        assert_eq!(result(&[&[fraction, whole].concat()]), first);
    }
}

#[test]
fn a_sum_that_does_not_fit_names_its_group() {
    for values in
        ["9223372036854775807\na,1", "100000000000000000000\na,0.000000000000000000000000000001"]
    {
        let error = one_part(
            "aggregate",
            &[&format!("k,v\na,{values}\n")],
            &[("ferrodoop.by", "k"), ("ferrodoop.functions", "sum:v")],
        );
        assert!(error.unwrap_err().to_string().contains("k a: sum_v: the sum overflows"));
    }
}

#[test]
fn an_order_says_where_nulls_and_nan_go() {
    let sorted = |by| {
        one_part(
            "sort",
            &["v\n2\n\\N\nNaN\n-1\n"],
            &[("ferrodoop.by", by), ("ferrodoop.schema", "v:double?")],
        )
        .unwrap()
        .replace('\n', " ")
    };
    assert_eq!(sorted("v"), "\\N NaN -1 2 ");
    assert_eq!(sorted("v:desc"), "2 -1 NaN \\N ");
    assert_eq!(sorted("v:nulls-last"), "NaN -1 2 \\N ");
    assert_eq!(sorted("v:desc:nan-first"), "NaN 2 -1 \\N ");
}

#[test]
fn parts_are_even_when_most_records_are_the_same() {
    let file =
        (0..4000).fold("k\n".to_owned(), |file, n| file + if n % 10 == 0 { "a\n" } else { "b\n" });
    let (parts, _) = run("sort", &[file], &[("ferrodoop.by", "k")], 4).unwrap();
    assert_eq!(parts.concat(), "a\n".repeat(400) + &"b\n".repeat(3600));
    assert!(parts.iter().all(|part| part.lines().count() == 1000));
}

#[test]
fn a_whole_row_is_trimmed_and_escaped_wherever_it_needs_to_be() {
    let file = "n,x,y\n1,a b,c\n2, a,c\n3,a ,c\n4,a,c \n5,a\\b,c\n6,a\tb,c\n7,\\N,\n8,a,c,\n";
    let sorted = one_part("sort", &[file], &[("ferrodoop.by", "n")]).unwrap().replace('\t', "|");
    assert_eq!(sorted, "1|a b|c\n2|a|c\n3|a|c\n4|a|c\n5|a\\\\b|c\n6|a\\tb|c\n7|\\N|\n8|a|c\n");
}

#[test]
fn one_files_decimal_comma_does_not_explain_anothers_points() {
    let files = ["k,v\na,1.250\n", "k;v\nb;7,50\n"];
    let pairs = [("ferrodoop.by", "k"), ("ferrodoop.functions", "sum:v")];
    assert!(
        one_part("aggregate", &files, &pairs).unwrap_err().to_string().contains("--decimal-mark")
    );
}

#[test]
fn top_picks_the_same_of_tied_rows_however_they_are_split() {
    let table = (0..300).fold("k,n\n".to_owned(), |table, n| table + &format!("{},{n}\n", n % 100));
    for size in [100, 700, 1000, usize::MAX] {
        let (top, _) = command("sort --by k --top 2", "in.csv", table.as_bytes(), size).unwrap();
        assert_eq!(String::from_utf8(top).unwrap(), "0\t0\n0\t100\n");
    }
}

#[test]
fn top_keeps_the_first_rows_of_all_maps() {
    let files = ["n,x\n10,\"a\tb\"\n1,c\n3,d\n", "n,x\n9,e\n2,f\n"];
    assert_eq!(
        one_part("sort", &files, &[("ferrodoop.by", "n:desc"), ("ferrodoop.top", "2")]).unwrap(),
        "10\ta\\tb\n9\te\n"
    );
}

proptest! {
    #![proptest_config(crate::seeded(60))]

    #[test]
    fn states_that_change_size_agree_with_a_tree_map(rows in prop::collection::vec(("[ab]", "[a-c]{1,5}"), 1..200)) {
        let file = rows.iter().fold("k,v\n".to_owned(), |file, (key, value)| file + key + "," + value + "\n");
        let found = one_part("aggregate", &[&file], &[("ferrodoop.by", "k"), ("ferrodoop.functions", "max:v,count,min:v")]).unwrap();
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        rows.iter().for_each(|(key, value)| groups.entry(key).or_default().push(value));
        let row = |(key, all): (_, Vec<_>)| format!("{key}\t{}\t{}\t{}\n", all.iter().max().unwrap(), all.len(), all.iter().min().unwrap());
        prop_assert_eq!(found, groups.into_iter().map(row).collect::<String>());
    }
}

#[test]
fn numbers_in_any_usual_form_order_as_numbers() {
    let file = "v\n100000000000000000000\n3\n12e3\n.5\n1e-05\n99999999999999999999\n";
    let sorted = one_part("sort", &[file], &[("ferrodoop.by", "v")]).unwrap();
    assert_eq!(sorted, "1e-05\n.5\n3\n12e3\n99999999999999999999\n100000000000000000000\n");
}

#[test]
fn a_sorted_gzip_file_is_sampled_to_its_end() {
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    (0..50_000)
        .for_each(|n| std::io::Write::write_all(&mut gzip, format!("{n}\n").as_bytes()).unwrap());
    let pairs = [("ferrodoop.by", "k"), ("ferrodoop.schema", "k:int")];
    let stage = plan("sort", &splits("in.gz", &[gzip.finish().unwrap()], usize::MAX), &pairs, 2);
    let Partitioner::Range(cuts) = stage.unwrap().shuffle.unwrap().partitioner else {
        unreachable!()
    };
    let cuts = hex::encode(&cuts.0[0]);
    assert!(cuts.starts_with(&format!("82{:04x}", 25_000)), "{cuts}");
}

#[test]
fn a_table_has_its_header_in_its_first_line_of_several_cells() {
    let json = |table: &str| {
        export("in.csv", table.as_bytes(), "jsonl").map(|out| String::from_utf8(out).unwrap())
    };
    for table in ["a,b\nx,y\n", "Title\n\na;b\nx;y\n"] {
        assert_eq!(json(table).unwrap(), "{\"a\":\"x\",\"b\":\"y\"}\n", "{table}");
    }
    assert_eq!(
        json("name\nAnn\nBob\nLee, Jr\n").unwrap().lines().last(),
        Some(r#"{"name":"Lee, Jr"}"#)
    );
    for (table, cause) in [
        ("a,b,\nx,y,z\nx,y,z\n", "more than 2 fields"),
        ("a,b,c\nx,y\nx,y\n", "only 2 of 3"),
        ("a,a\nx,y\n", "twice"),
        ("a,2019\nx,2020\n", "--schema"),
        ("a b\nx  y\n", "--separator"),
    ] {
        assert!(json(table).unwrap_err().to_string().contains(cause), "{table}");
    }
}

proptest! {
    #![proptest_config(crate::seeded(2000))]

    #[test]
    fn a_damaged_dump_is_refused_with_its_place_or_keeps_its_bytes(at: prop::sample::Index, byte in prop_oneof![0..20_u8, any::<u8>()]) {
        let mut dump = json::to_bson(EVERY_TYPE).unwrap().repeat(2);
        *at.get_mut(&mut dump) = byte;
        for format in ["bson", "jsonl", "parquet"] {
            match export("in.bson", &dump, format) {
                Ok(out) if format == "bson" => prop_assert_eq!(&out, &dump),
                Ok(out) if format == "jsonl" => prop_assert_eq!(export("in.json", &out, format), Ok(out)),
                Ok(out) => prop_assert!(out.ends_with(b"PAR1")),
                Err(error) => prop_assert!(error.to_string().starts_with("in.bson, offset "), "{}", error),
            }
        }
    }
}

fn size(codec: &str, key: &str, level: &str) -> Result<usize> {
    let class = format!("org.apache.hadoop.io.compress.{codec}Codec");
    let text: String = (0..30_000)
        .map(|n| format!("{}\t{}\n", n % 10_000, n % 10_000 * (n % 10_000) % 977))
        .collect();
    let pairs = [
        ("mapreduce.output.fileoutputformat.compress.codec", &class[..]),
        (key, level),
        ("ferrodoop.by", "n"),
    ];
    let splits = splits(
        "in.txt",
        &[text.lines().zip(0..).fold("a\tb\tn\n".to_owned(), |all, (line, n)| {
            all + &format!("{line}\t{}\n", n / 10_000)
        })],
        usize::MAX,
    );
    Ok(run_stage(&plan("export", &splits, &pairs, 1)?, splits)?.0.concat().len())
}

#[test]
fn hadoops_levels_apply() {
    for (codec, key, [low, high]) in [
        ("Gzip", "zlib.compress.level", ["BEST_SPEED", "DEFAULT_COMPRESSION"]),
        ("Default", "zlib.compress.level", ["NO_COMPRESSION", "BEST_COMPRESSION"]),
        ("BZip2", "bzip2.compress.blocksize", ["1", "9"]),
        ("ZStandard", "io.compression.codec.zstd.level", ["-5", "12"]),
    ] {
        assert!(size(codec, key, low).unwrap() > size(codec, key, high).unwrap(), "{codec}");
        assert!(size(codec, key, "most").unwrap_err().to_string().starts_with(key));
    }
}

#[test]
fn a_schema_of_columns_converts_values_for_any_format() {
    let schema = [
        ("ferrodoop.json.relaxed", "true"),
        ("ferrodoop.schema", "d:decimal(5,2), l:list<int>?, u:uuid?"),
    ];
    let (id, json) = ("01234567-89ab-cdef-0123-456789abcdef", |name, text: &str| {
        export_with(name, text.as_bytes(), &schema)
    });
    let from_table = json("in.csv", &format!("d;l;u\n7;[1, 2.0];{id}\n")).unwrap();
    assert_eq!(
        json("in.json", &format!(r#"{{"d": "7.0", "l": [1, "2"], "u": {{"$uuid": "{id}"}}}}"#))
            .unwrap(),
        from_table
    );
    assert!(from_table.starts_with(br#"{"d":{"$numberDecimal":"7.00"},"l":[1,2],"u":{"$binary""#));
    assert!(
        json("in.csv", "d;l;u\n7;[1.5];\n")
            .unwrap_err()
            .to_string()
            .contains("field l: 1.5 is not a whole")
    );
}

#[test]
fn one_total_has_a_row_without_any_record() {
    let (text, _) = command("aggregate --count --sum v --max v", "in.csv", b"v\n", 64).unwrap();
    assert_eq!(String::from_utf8(text).unwrap(), "0\t0\t\\N\n");
}

#[test]
fn traffic_is_summed_for_each_day_of_a_time_zone() {
    // 22:59:59 and 23:00:00 UTC on 28 March 2026, in seconds, milliseconds and ISO 8601.
    let log = b"135 1 2 1774738799\n135 10 20 1774738800000\n135 100 200 2026-03-28T23:00:00Z\n";
    let line = "flow-sum --columns 1,2,3,4 --by phone,day(time) --time-zone Europe/Berlin";
    let sums = |query| {
        String::from_utf8(command(&format!("{line}{query}"), "in.log", log, 999).unwrap().0)
            .unwrap()
    };
    assert_eq!(sums(""), "135\t2026-03-28\t1\t2\t3\n135\t2026-03-29\t110\t220\t330\n");
    assert_eq!(sums(r#" --query {"total":{"$gt":30}}"#), "135\t2026-03-29\t100\t200\t300\n");
}
