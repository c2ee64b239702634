//! Splits a row into cells, by its file's separator, quote and escape character.

use std::borrow::Cow;

use crate::Error;
use crate::base::error::quoted;
use crate::base::fast;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Syntax {
    /// A space stands for any run of spaces.
    pub separator: Vec<u8>,
    pub quote: Option<u8>,
    /// With a quote, it escapes that and itself inside quotes. Without one, it escapes any character.
    pub escape: Option<u8>,
    /// Spaces around a cell are no part of it.
    pub trims: bool,
}

/// A cell as the file has it, without its enclosing quotes.
#[derive(Clone, Copy)]
pub struct RawCell<'a> {
    pub text: &'a [u8],
    has_escapes: bool,
    pub is_quoted: bool,
}

/// Why a row cannot be split. Each has the row's text from the faulty cell on.
#[derive(Clone, Copy)]
pub enum Fault<'a> {
    Unclosed(&'a [u8]),
    /// A quote inside a quoted cell is not escaped.
    StrayQuote(&'a [u8]),
    EscapesNothing(&'a [u8]),
}

impl From<Fault<'_>> for Error {
    fn from(fault: Fault) -> Self {
        let (Fault::Unclosed(rest) | Fault::StrayQuote(rest) | Fault::EscapesNothing(rest)) = fault;
        let option = match memchr::memmem::find(rest, b"\\\"") {
            Some(_) => r"if backslashes escape quotes, pass --escape '\'",
            None => "if quotes are plain text, pass --quote none",
        };
        let rest = quoted(rest);
        Self::Data(match fault {
            Fault::Unclosed(_) => format!("the quotes of {rest} do not close; {option}"),
            Fault::StrayQuote(_) => format!("a quote inside {rest} is not doubled; {option}"),
            Fault::EscapesNothing(_) => format!("{rest} ends in the escape character"),
        })
    }
}

#[inline(always)]
fn without_leading_spaces(mut text: &[u8]) -> &[u8] {
    while let [b' ', rest @ ..] = text {
        text = rest;
    }
    text
}

#[inline(always)]
fn without_trailing_spaces(mut text: &[u8]) -> &[u8] {
    while let [rest @ .., b' '] = text {
        text = rest;
    }
    text
}

/// The cells of the row that a text starts with. The row ends at a line end outside quotes.
pub struct Cells<'a, 's> {
    syntax: &'s Syntax,
    /// After the last cell, this starts with the row's line end, if it has one.
    pub rest: &'a [u8],
    ended: bool,
}

impl Syntax {
    /// What the built-in jobs write as text.
    pub fn of_job_output() -> Self {
        Self { separator: b"\t".into(), quote: None, escape: Some(b'\\'), trims: false }
    }

    /// The same, with quotes as plain text.
    pub fn without_quotes(&self) -> Self {
        Self { quote: None, escape: None, ..self.clone() }
    }

    #[inline(always)]
    pub fn has_quote(&self, line: &[u8]) -> bool {
        self.quote.is_some_and(|quote| fast::any(line, |window| fast::equal(window, quote)))
    }

    /// The separator, if it is one byte and nothing else in this line has a meaning.
    #[inline(always)]
    pub fn plain_separator(&self, line: &[u8]) -> Option<u8> {
        let [separator] = self.separator[..] else { return None };
        let is_in_line = |sign| fast::any(line, |window| fast::equal(window, sign));
        (separator != b' ' && !self.quote.or(self.escape).is_some_and(is_in_line))
            .then_some(separator)
    }

    /// Takes the first cell of a line that has a [`Self::plain_separator`].
    #[inline(always)]
    pub fn take_plain<'a>(&self, separator: u8, line: &mut &'a [u8]) -> &'a [u8] {
        let end = fast::position(line, |window| fast::equal(window, separator));
        let cell;
        (cell, *line) = end.map_or((*line, &[][..]), |end| (&line[..end], &line[end + 1..]));
        if self.trims { without_trailing_spaces(without_leading_spaces(cell)) } else { cell }
    }

    pub fn cells<'a>(&self, text: &'a [u8]) -> Cells<'a, '_> {
        Cells { syntax: self, rest: text, ended: false }
    }

    /// Whether all cells of the line are empty, as in a spreadsheet's empty row.
    #[inline]
    pub fn is_blank(&self, line: &[u8]) -> bool {
        let may_be =
            |&first: &u8| [Some(b' '), self.quote, Some(self.separator[0])].contains(&Some(first));
        line.first().is_none_or(may_be)
            && self.cells(line).all(|cell| cell.is_ok_and(|cell| cell.text.is_empty()))
    }

    /// The cell's content, with its escapes decoded.
    #[inline]
    pub fn content<'a>(&self, cell: RawCell<'a>) -> Cow<'a, [u8]> {
        if !cell.has_escapes {
            return cell.text.into();
        }
        let (mut content, mut rest) = (Vec::with_capacity(cell.text.len()), cell.text);
        while let [byte, after @ ..] = rest {
            let (own, next) = (Some(*byte), after.first().copied());
            let escaped = match self.quote {
                Some(_) if own == self.quote => next,
                _ if own != self.escape => None,
                Some(_) => next.filter(|_| next == self.quote || next == self.escape),
                None => next.map(|next| match next {
                    b't' => b'\t',
                    b'n' => b'\n',
                    b'r' => b'\r',
                    _ => next,
                }),
            };
            content.push(escaped.unwrap_or(*byte));
            rest = &after[usize::from(escaped.is_some())..];
        }
        content.into()
    }
}

impl<'a> Cells<'a, '_> {
    /// Moves past the separator. Returns false if neither that nor the row's end comes next.
    #[inline(always)]
    fn end_cell(&mut self) -> bool {
        let is_end = |rest: &[u8]| matches!(rest, [] | [b'\n' | b'\r', ..]);
        let (separator, next) = (&self.syntax.separator[..], without_leading_spaces(self.rest));
        let after = match (separator, next) {
            ([own], [first, after @ ..]) if own == first => Some(after),
            (b" ", _) if is_end(next) => None,
            _ => self.rest.strip_prefix(separator).or(next.strip_prefix(separator)),
        };
        (self.rest, self.ended) = (after.unwrap_or(next), after.is_none());
        after.is_some() || is_end(next)
    }

    fn quoted(&mut self, quote: u8) -> Result<RawCell<'a>, Fault<'a>> {
        let (cell, escape) = (self.rest, self.syntax.escape.unwrap_or(quote));
        let (mut at, mut has_escapes) = (1, false);
        loop {
            at += memchr::memchr2(quote, escape, &cell[at..]).ok_or(Fault::Unclosed(cell))?;
            let next = cell.get(at + 1).copied();
            let escapes = next == Some(quote) || (cell[at] != quote && next == Some(escape));
            if !escapes && cell[at] == quote {
                break;
            }
            has_escapes |= escapes;
            at += 1 + usize::from(escapes);
        }
        self.rest = &cell[at + 1..];
        let text = &cell[1..at];
        self.end_cell()
            .then_some(RawCell { text, has_escapes, is_quoted: true })
            .ok_or(Fault::StrayQuote(cell))
    }

    #[inline(always)]
    fn unquoted(&mut self) -> Result<RawCell<'a>, Fault<'a>> {
        let Syntax { separator, quote, escape, trims } = self.syntax;
        let (cell, escape) = (self.rest, escape.filter(|_| quote.is_none()));
        let stops = [separator[0], escape.unwrap_or(b'\n'), b'\n', b'\r'];
        let (mut at, mut has_escapes) = (0, false);
        loop {
            let is_stop = |window| {
                let [a, b, c, d] = stops.map(|stop| fast::equal(window, stop));
                a | b | c | d
            };
            at += fast::position(&cell[at..], is_stop).unwrap_or(cell.len() - at);
            match &cell[at..] {
                [] | [b'\n' | b'\r', ..] => break,
                [last] if Some(*last) == escape => return Err(Fault::EscapesNothing(cell)),
                [first, ..] if Some(*first) == escape => (at, has_escapes) = (at + 2, true),
                rest if separator.len() == 1 || rest.starts_with(separator) => break,
                _ => at += 1,
            }
        }
        self.rest = &cell[at..];
        self.end_cell();
        let keeps_spaces = !trims || (has_escapes && cell[..at].ends_with(&[stops[1], b' ']));
        let text = if keeps_spaces { &cell[..at] } else { without_trailing_spaces(&cell[..at]) };
        Ok(RawCell { text, has_escapes, is_quoted: false })
    }
}

impl<'a> Iterator for Cells<'a, '_> {
    type Item = Result<RawCell<'a>, Fault<'a>>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        if self.ended {
            return None;
        }
        // A separator such as " | " starts with a space of its own.
        if self.syntax.trims
            && !(self.syntax.separator.len() > 1 && self.rest.starts_with(&self.syntax.separator))
        {
            self.rest = without_leading_spaces(self.rest);
        }
        let cell = match self.syntax.quote {
            Some(quote) if self.rest.first() == Some(&quote) => self.quoted(quote),
            _ => self.unquoted(),
        };
        self.ended |= cell.is_err();
        Some(cell)
    }
}
