//! Recovers the source text of JSON numbers, which serde_json does not give to its visitors.

/// A lazy scanner that trails the parser. It advances only when a number's text is requested.
pub struct Literals<'a> {
    /// The text after the last number that `take` returned.
    rest: &'a str,
    /// How many numbers in `rest` the parser has consumed, and `take` must skip.
    passed: usize,
}

/// Returns a string's length with its closing quote. `text` starts just after the opening quote.
pub fn string_length(text: &[u8]) -> usize {
    let mut at = 0;
    while let Some(found) = text.get(at..).and_then(|rest| memchr::memchr2(b'"', b'\\', rest)) {
        if text[at + found] == b'"' {
            return at + found + 1;
        }
        at += found + 2;
    }
    text.len()
}

impl<'a> Literals<'a> {
    pub fn of(json: &'a str) -> Self {
        Self { rest: json, passed: 0 }
    }

    /// Records that the parser has consumed a number whose text is not needed.
    #[inline(always)]
    pub fn pass(&mut self) {
        self.passed += 1;
    }

    /// Returns the source text of the number that the parser has just consumed.
    pub fn take(&mut self) -> &'a str {
        let (bytes, mut at) = (self.rest.as_bytes(), 0);
        while let Some(&byte) = bytes.get(at) {
            let start = at;
            at += 1;
            if byte == b'"' {
                at += string_length(&bytes[at..]);
            } else if byte == b'-' || byte.is_ascii_digit() {
                let is_part = |byte: &&u8| byte.is_ascii_digit() || b"+-.eE".contains(byte);
                at += bytes[at..].iter().take_while(is_part).count();
                if self.passed == 0 {
                    let literal;
                    (literal, self.rest) = self.rest[start..].split_at(at - start);
                    return literal;
                }
                self.passed -= 1;
            }
        }
        ""
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn digits_in_names_and_strings_are_no_numbers() {
        let mut numbers = Literals::of(r#"{"1": [2, "3\"4\\", -5.0e+6, true], "é7": 8, "x": 9}"#);
        numbers.pass();
        assert_eq!(numbers.take(), "-5.0e+6");
        numbers.pass();
        assert_eq!(numbers.take(), "9");
    }
}
