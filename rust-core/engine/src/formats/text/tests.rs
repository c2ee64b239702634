//! Traffic logs, from their bytes to their records.

use proptest::prelude::*;

use crate::formats::tests::{read_chunks, read_with};
use crate::{Error, Result};

fn read(content: &str) -> Result<Vec<String>> {
    read_with("in", content.as_bytes(), &[]).map(|(records, _)| records)
}

#[test]
fn saved_forms_give_the_same_records() {
    for content in [
        "1\t+135\tx\t10\t20\t200\n2\t007\tx\ty\t30\t40\t404\n",
        "\u{feff}Traffic for March 1, 2024\r\n\r\nphone;up;down\r\n+135;10;20\r\n;;\r\n007;30;40",
        "\"a,b\",\"+135\",\"c,d\",\"10\",\"20\",\"200\"\r2,007,,30.0,40.00,200\r",
        "+135\t10\t20\t30\t\n007\t30\t40\t70\t\t\n",
        "  +135   10 20  \n007 30 40\n",
    ] {
        assert_eq!(read(content).unwrap(), ["+135 10 20", "007 30 40"], "{content:?}");
    }
}

#[test]
fn a_damaged_first_record_is_no_header() {
    for first in [
        "1363157980000\t147",
        "1\t\tx\t1\t2\t200",
        "1\t135\tx\tn/a\t2\t200",
        "1\t135\t7",
        "13500000001 1 2",
        "2024-01-01,135,mac,24,27,2481,24681,200",
        "2024-01-01\t13726230503",
        "138-2654-4101,264,N/A",
        r#""137 2623 0503","2,481","24,681""#,
    ] {
        let error =
            read(&format!("{first}\n1\t135\tx\t1\t2\t200\n2\t135\tx\t1\t2\t200\n")).unwrap_err();
        assert!(error.to_string().starts_with("in, offset 0: "), "{first}: {error}");
    }
}

#[test]
fn a_line_that_could_be_misread_is_bad() {
    let log = "1\t135\tx\t5\t1\t2\t200\n".repeat(3);
    for (good, bad, reason) in [
        (&log[..], "1\t135\tx\t5\t1\t222\t", "cut short"),
        (&log[..], "1\t135\t1\t2\t200", "too few fields"),
        (&log[..], "1\t1.35E+10\tx\t1\t2\t200", "not digits"),
        ("135;1;2\n", "135;1.000;2", "not a count"),
        ("135;1;2\n", "135;-1;2", "not a count"),
        ("135,1,2\n135,1,2\n", "135,1,000,2", "more fields"),
        ("135,1,2,3\n135,1,2,3\n", "135,1,2", "too few fields"),
        ("135,1,2,3\n", "135,1,2,4", "not up plus down"),
    ] {
        let error = read(&format!("{good}{bad}\n")).unwrap_err().to_string();
        assert!(
            error.starts_with(&format!("in, offset {}: ", good.len())) && error.contains(reason),
            "{error}"
        );
    }
}

#[test]
fn another_layout_names_the_option_that_reads_it() {
    for content in ["135 0 0 1 2\n", "7,135,1,2\n", "1\x003\x005\x00", &"word\n".repeat(6)] {
        assert!(read(content).unwrap_err().to_string().contains("--columns"), "{content:?}");
    }
    let (records, _) =
        read_with("in", b"2 0 0 1 135\n", &[("ferrodoop.flow.columns", "-1,-2,1")]).unwrap();
    assert_eq!(records, ["135 1 2"]);
}

#[test]
fn a_last_line_cut_inside_a_count_is_bad() {
    let error =
        read("1 135 x 24 27 2481 24681 200\n2 135 x 24 27 2481 246").unwrap_err().to_string();
    assert!(error.starts_with("in, offset 29: the line seems cut short"), "{error}");
}

#[test]
fn a_header_with_the_fields_in_other_places_is_refused() {
    for header in ["phone,down,up", "id,Phone Number,bytes", "UP_FLOW,down,phone"] {
        assert!(
            read(&format!("{header}\n135,1,2\n")).unwrap_err().to_string().contains("--columns"),
            "{header}"
        );
    }
    assert_eq!(read("Mobile,sent,received\n135,1,2\n").unwrap(), ["135 1 2"]);
}

#[test]
fn a_file_whose_every_record_is_damaged_names_the_first() {
    let error = read("phone,up,down\n1.37E+10,1,2\n").unwrap_err().to_string();
    assert!(error.starts_with(r#"in, offset 14: the phone is "1.37E+10""#), "{error}");
}

#[test]
fn a_file_with_no_records_is_empty() {
    for content in ["", "\n\n", "\u{feff}", "Traffic\nphone,up,down\n"] {
        assert_eq!(read(content), Ok(vec![]), "{content:?}");
    }
}

#[test]
fn skip_saves_the_line_as_it_was() {
    let (records, report) =
        read_with("in", b"up\n135\t1\t2\n\xff\t1\t2\n", &[("ferrodoop.on_bad_record", "skip")])
            .unwrap();
    assert_eq!(records, ["135 1 2"]);
    assert_eq!((report.counts.read, report.counts.passed_over, report.counts.rejected), (1, 1, 1));
    assert!(
        report.rejected.starts_with(b"in, offset 11\t")
            && report.rejected.ends_with(b"digits\t\xff\t1\t2\n")
    );
}

#[test]
fn a_line_may_have_16_mib_and_no_more() {
    let line = |length: usize| format!("1,135,{},1,2,200\n", "x".repeat(length));
    assert_eq!(read(&line((16 << 20) - 20)).unwrap(), ["135 1 2"]);
    let error = read(&(line(0) + &line(17 << 20))).unwrap_err();
    assert_eq!(error, Error::Data("in: the line at offset 15 is longer than 16 MiB".into()));
}

proptest! {
    #![proptest_config(crate::seeded(100))]

    #[test]
    fn chunks_cut_anywhere_give_each_line_once(
        content in "\u{feff}?(title(\n|\r\n))?([0-9]{1,3} [0-9] [0-9](\n|\r|\r\n){1,2}){0,6}(1 2 3)?",
        size in 1_usize..20,
    ) {
        let (expected, whole) = read_with("in", content.as_bytes(), &[]).unwrap();
        prop_assert_eq!(expected.len(), content.matches(' ').count() / 2);
        let (found, parts) = read_chunks("in", content.as_bytes(), size, &[]).unwrap();
        prop_assert_eq!(found, expected);
        prop_assert_eq!(parts.counts, whole.counts);
    }
}
