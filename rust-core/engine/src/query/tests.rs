//! What files refuse, and filters on tables. `FilterTest` compares the answers with those of mongod.

use super::{Filter, Projection};
use crate::Result;
use crate::exec::harness::command;

fn output(line: &str, name: &str, content: &str) -> Result<String> {
    Ok(String::from_utf8(command(line, name, content.as_bytes(), usize::MAX)?.0).unwrap())
}

#[test]
fn an_operator_that_files_lack_is_refused_by_name() {
    for (filter, name) in [
        (r#"{"a": {"$all": [1]}}"#, "$all"),
        (r#"{"$or": [{"a": {"$not": {"$mod": [2, 0]}}}]}"#, "$mod"),
        (r#"{"a": {"$elemMatch": {"b": {"$bitsAllSet": 1}}}}"#, "$bitsAllSet"),
        (r#"{"$expr": {"$eq": ["$a", "$b"]}}"#, "$expr"),
        (r#"{"$where": "true"}"#, "$where"),
    ] {
        let refusal = filter.parse::<Filter>().unwrap_err().to_string();
        assert!(refusal.contains(&format!("the operator {name} ")), "{refusal}");
    }
}

#[test]
fn a_projection_takes_only_ones_or_zeros() {
    for (fields, cause) in [
        (r#"{"a": {"$slice": 1}}"#, "the operator $slice"),
        (r#"{"a": "$b"}"#, "a is computed"),
        (r#"{"a": 1, "b": 0}"#, "b: fields are either kept"),
        (r#"{"a": 1, "a.b": 1}"#, "a.b lies within a"),
    ] {
        let refusal = fields.parse::<Projection>().unwrap_err().to_string();
        assert!(refusal.contains(cause), "{refusal}");
    }
}

#[test]
fn an_array_within_an_array_is_unwound_after_it() {
    let order = r#"{"a": [{"b": [1, 2]}, {"b": []}, {"b": 3}]}"#;
    let count = |unwind| output(&format!("aggregate --count --sum a.b {unwind}"), "in", order);
    assert_eq!(count("--unwind a --unwind a.b").unwrap(), "3\t6\n");
    let refusal = count("--unwind a.b").unwrap_err().to_string();
    assert!(refusal.contains("write --unwind a --unwind a.b"), "{refusal}");
}

#[test]
fn an_operand_takes_the_type_of_its_column() {
    let table = "price,day,zip\n19.99,2026-03-01,01234\n20,2026-02-28,10115\n,2026-03-02,\n";
    let count = |query| {
        let line = format!("aggregate --count --types price:decimal?,day:date --query {query}");
        output(&line, "in.csv", table)
    };
    assert_eq!(count(r#"{"price":19.99}"#).unwrap(), "1\n");
    assert_eq!(count(r#"{"price":null}"#).unwrap(), "1\n");
    assert_eq!(count(r#"{"day":{"$gte":"2026-03-01"}}"#).unwrap(), "2\n");
    assert_eq!(count(r#"{"zip":"1234"}"#).unwrap(), "0\n");
    let refusal = count(r#"{"day":"soon"}"#).unwrap_err().to_string();
    assert!(refusal.contains("the column day has the type date"), "{refusal}");
}
