//! Splits a line into fields from either end, so that unused middle fields are never scanned.

use crate::base::fast;

/// The separators that a traffic log may have, the likeliest first.
pub const SEPARATORS: [u8; 4] = *b"\t,; ";

/// A double-ended iterator over the remaining fields of a line.
pub trait Cursor<'a>: DoubleEndedIterator<Item = &'a [u8]> {
    fn is_empty(&self) -> bool;
}

/// Iterates over fields, which may be double-quoted. A space delimiter matches any run of spaces.
#[derive(Clone)]
pub struct Fields<'a> {
    rest: Option<&'a [u8]>,
    separator: u8,
}

#[inline(always)]
fn trim(mut text: &[u8]) -> &[u8] {
    while let [b' ', rest @ ..] = text {
        text = rest;
    }
    while let [rest @ .., b' '] = text {
        text = rest;
    }
    text
}

#[inline(always)]
fn bare(field: &[u8]) -> &[u8] {
    match trim(field) {
        [b'"', inside @ .., b'"'] => trim(inside),
        field => field,
    }
}

impl<'a> Fields<'a> {
    #[inline(always)]
    fn next_raw(&mut self) -> Option<&'a [u8]> {
        let rest = trim(self.rest.take()?);
        let length = if rest.starts_with(b"\"") {
            self.quoted_length(rest.iter())
        } else {
            fast::position(rest, |window| fast::equal(window, self.separator))
        };
        let Some(length) = length else { return Some(rest) };
        self.rest = Some(&rest[length + 1..]);
        Some(&rest[..length])
    }

    #[inline(always)]
    pub fn new(line: &'a [u8], separator: u8) -> Self {
        Self { rest: Some(line), separator }
    }

    /// How many of these bytes come before the first separator that is not in quotes.
    #[inline(never)]
    fn quoted_length(&self, mut bytes: impl Iterator<Item = &'a u8>) -> Option<usize> {
        let mut inside = false;
        bytes.position(|&byte| {
            inside ^= byte == b'"';
            !inside && byte == self.separator
        })
    }
}

impl<'a> Cursor<'a> for Fields<'a> {
    #[inline(always)]
    fn is_empty(&self) -> bool {
        self.rest.is_none()
    }
}

impl<'a> Iterator for Fields<'a> {
    type Item = &'a [u8];

    #[inline(always)]
    fn next(&mut self) -> Option<&'a [u8]> {
        self.next_raw().map(bare)
    }
}

impl<'a> DoubleEndedIterator for Fields<'a> {
    #[inline(always)]
    fn next_back(&mut self) -> Option<&'a [u8]> {
        let rest = trim(self.rest.take()?);
        let before = if rest.ends_with(b"\"") {
            self.quoted_length(rest.iter().rev()).map(|length| rest.len() - length - 1)
        } else {
            fast::last_position(rest, |window| fast::equal(window, self.separator))
        };
        let Some(before) = before else { return Some(bare(rest)) };
        self.rest = Some(&rest[..before]);
        Some(bare(&rest[before + 1..]))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_ends_give_the_same_fields() {
        let cases: [(&str, u8, &[&str]); 4] = [
            ("a\t\t b \t", b'\t', &["a", "", "b", ""]),
            ("  a   b c ", b' ', &["a", "b", "c"]),
            (
                r#""a,b", "c" ,"say ""hi"", then",d"#,
                b',',
                &["a,b", "c", r#"say ""hi"", then"#, "d"],
            ),
            (r#"5" disk;x"#, b';', &[r#"5" disk"#, "x"]),
        ];
        for (line, separator, expected) in cases {
            let fields = Fields::new(line.as_bytes(), separator);
            let expected = expected.iter().map(|field| field.as_bytes());
            assert!(fields.clone().eq(expected.clone()), "{line}");
            assert!(fields.rev().eq(expected.rev()), "{line}");
        }
    }
}
