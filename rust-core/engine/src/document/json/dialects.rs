//! What other programs write in the place of JSON: Python's floats and the mongo shell's helpers.

use super::literals::string_length;

/// Finds each word outside the strings, with its offset. A word may start with a minus sign.
fn words(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let (bytes, mut at) = (text.as_bytes(), 0);
    std::iter::from_fn(move || {
        loop {
            let start = at;
            at += 1;
            match bytes.get(start)? {
                b'"' => at += string_length(&bytes[at..]),
                b'-' | b'a'..=b'z' | b'A'..=b'Z' => {
                    at +=
                        bytes[at..].iter().take_while(|byte| byte.is_ascii_alphanumeric()).count();
                    return Some((start, &text[start..at]));
                }
                _ => {}
            }
        }
    })
}

/// The text with each bare `NaN` and `Infinity` as Extended JSON, if it has any.
pub fn with_python_floats(text: &str) -> Option<String> {
    let (mut rewritten, mut done) = (String::new(), 0);
    for (at, word) in
        words(text).filter(|(_, word)| ["NaN", "Infinity", "-Infinity"].contains(word))
    {
        rewritten += &format!(r#"{}{{"$numberDouble":"{word}"}}"#, &text[done..at]);
        done = at + word.len();
    }
    (done > 0).then(|| rewritten + &text[done..])
}

/// What to write in the place of the first shell helper in the text, such as `ISODate(...)`.
pub fn shell_advice(text: &str) -> Option<String> {
    words(text).find_map(|(at, helper)| {
        let rest = text[at + helper.len()..].strip_prefix('(')?;
        let typed = rest.split_once(')').map(|(typed, _)| typed).filter(|typed| typed.len() < 80);
        let arguments: Vec<_> =
            typed?.split(',').map(|argument| argument.trim().trim_matches(['"', '\''])).collect();
        let wrapped = |key: &str, value: &str| format!(r#"{{"${key}": "{value}"}}"#);
        let json = match (helper, &arguments[..]) {
            ("ISODate" | "Date", [millis]) if millis.parse::<i64>().is_ok() => {
                format!(r#"{{"$date": {}}}"#, wrapped("numberLong", millis))
            }
            ("ISODate" | "Date", [date]) => {
                let read = crate::types::date::parse_unambiguous(date.as_bytes());
                let read = read.map(|read| bson::DateTime::from_millis(read.millis));
                let shown = read.and_then(|read| read.try_to_rfc3339_string().ok());
                wrapped("date", shown.as_deref().unwrap_or("YYYY-MM-DDTHH:MM:SSZ"))
            }
            ("ObjectId", [id]) => wrapped("oid", id),
            ("UUID", [id]) => wrapped("uuid", id),
            ("NumberInt" | "Int32", [number]) => wrapped("numberInt", number),
            ("NumberLong" | "Long", [number]) => wrapped("numberLong", number),
            ("NumberDecimal" | "Decimal128", [number]) => wrapped("numberDecimal", number),
            ("Timestamp", [time, increment]) => {
                format!(r#"{{"$timestamp": {{"t": {time}, "i": {increment}}}}}"#)
            }
            ("BinData", [subtype, bytes]) => {
                let subtype: u8 = subtype.parse().ok()?;
                format!(r#"{{"$binary": {{"base64": "{bytes}", "subType": "{subtype:02x}"}}}}"#)
            }
            _ => return None,
        };
        Some(format!(
            "{helper}({}) is the mongo shell's syntax; write {json}, and put each name in double quotes",
            typed?
        ))
    })
}

#[cfg(test)]
mod tests {
    use crate::document::json::{parse_document, to_bson};

    #[test]
    fn pythons_floats_are_doubles_and_strings_stay_strings() {
        let text = r#"{"a": [NaN, -Infinity, 1e2, Infinity], "NaN": "\" NaN"}"#;
        let expected = bson::rawdoc! {
            "a": [f64::NAN, f64::NEG_INFINITY, 100.0, f64::INFINITY], "NaN": "\" NaN",
        };
        assert_eq!(to_bson(text).unwrap(), expected.as_bytes());
        assert!(to_bson(r#"{"a": NaNs}"#).is_err() && to_bson("NaN").is_err());
    }

    #[test]
    fn a_shell_helper_gets_json_that_works() {
        for (shell, json) in [
            (r#"ISODate("2026-03-01")"#, r#"{"$date": "2026-03-01T00:00:00Z"}"#),
            ("new Date(5)", r#"{"$date": {"$numberLong": "5"}}"#),
            ("ObjectId('0123456789abcdef01234567')", r#"{"$oid": "0123456789abcdef01234567"}"#),
            ("NumberLong(7)", r#"{"$numberLong": "7"}"#),
            ("Timestamp(1, 2)", r#"{"$timestamp": {"t": 1, "i": 2}}"#),
            (r#"BinData(0, "AQ==")"#, r#"{"$binary": {"base64": "AQ==", "subType": "00"}}"#),
        ] {
            let message = parse_document(&format!("{{at: {{$gte: {shell}}}}}")).unwrap_err();
            assert!(message.to_string().contains(json), "{message}");
            assert!(parse_document(&format!(r#"{{"at": {json}}}"#)).is_ok());
        }
    }
}
