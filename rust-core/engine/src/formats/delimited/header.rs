//! Finds the header among the first rows of a table, and the columns by their names.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use crate::base::did_you_mean;
use crate::types::{DateOrder, DecimalMark, date, numeral};
use crate::{Error, Result};

/// The most rows of a preamble whose rows have several cells.
const LONGEST_PREAMBLE: usize = 32;

/// One of the first rows of a file that are not blank.
pub struct HeadRow {
    pub offset: u64,
    pub text: Vec<u8>,
    /// Without the empty cells that trailing separators leave.
    pub cells: Vec<String>,
    /// The number of cells, with those.
    pub width: usize,
    pub is_well_quoted: bool,
    pub follows_blank: bool,
}

/// Looks up a column's index by name: an exact match first, and then a case-insensitive one.
pub struct ColumnIndex<'a> {
    names: &'a [String],
    /// Maps exact names, and lower-case names, to the column index, or to `None` for a duplicate.
    maps: [HashMap<Cow<'a, str>, Option<usize>>; 2],
}

impl<'a> ColumnIndex<'a> {
    pub fn new(names: &'a [String]) -> Self {
        let mut maps = [HashMap::new(), HashMap::new()];
        for (at, name) in names.iter().enumerate() {
            for (map, key) in maps.iter_mut().zip([name.into(), name.to_lowercase().into()]) {
                map.entry(key).and_modify(|place| *place = None).or_insert(Some(at));
            }
        }
        Self { names, maps }
    }

    pub fn find(&self, wanted: &str) -> Result<Option<usize>> {
        let [exact, lowered] = &self.maps;
        let found = exact.get(wanted).or_else(|| lowered.get(&wanted.to_lowercase()[..]));
        let twice = || {
            Error::Data(format!(
                "the header has {wanted:?} twice; --header yes with a --schema names each column anew"
            ))
        };
        found.map(|place| place.ok_or_else(twice)).transpose()
    }

    pub fn of(&self, wanted: &str) -> Result<usize> {
        self.find(wanted)?.ok_or_else(|| {
            let hint = did_you_mean(wanted, self.names.iter().map(String::as_str));
            let shown = &self.names[..self.names.len().min(100)];
            Error::Data(format!("the header has no field {wanted:?}, only {shown:?}{hint}"))
        })
    }

    /// Whether no other column has this one's name in another letter case.
    pub fn is_unique(&self, name: &str) -> bool {
        self.maps[1].get(&name.to_lowercase()[..]).is_some_and(Option::is_some)
    }
}

/// The header's names. A column without one gets `columnN`, as the index that pandas writes does.
pub fn names(cells: &[String]) -> Vec<String> {
    let taken: HashSet<_> = cells.iter().map(|name| name.to_lowercase()).collect();
    let made_up = |place: usize| {
        let names = (0..).map(|extra| format!("column{}{}", place + 1, "_".repeat(extra)));
        names.take(cells.len() + 1).find(|name| !taken.contains(name)).unwrap_or_default()
    };
    let name = |(place, name): (usize, &String)| match name.is_empty() {
        true => made_up(place),
        false => name.clone(),
    };
    cells.iter().enumerate().map(name).collect()
}

fn is_number(cell: &str) -> bool {
    let in_notation = |mark| {
        let plain = numeral::ungrouped(cell.as_bytes(), mark);
        plain.is_some_and(|plain| String::from_utf8_lossy(&plain).parse().is_ok_and(f64::is_finite))
    };
    in_notation(DecimalMark::Point) || in_notation(DecimalMark::Comma)
}

fn is_date(cell: &str) -> bool {
    let orders = [DateOrder::DayFirst, DateOrder::MonthFirst];
    orders.into_iter().any(|order| date::parse(cell.as_bytes(), order).is_some())
}

fn is_year(cell: &str) -> bool {
    cell.len() == 4 && cell.parse().is_ok_and(|year| (1800..2200).contains(&year))
}

pub fn is_value(cell: &str) -> bool {
    is_number(cell) || is_date(cell)
}

/// Whether the first of these rows has a value, which a header would not. A year or a date is a name
/// if most cells below it are something else.
pub fn starts_with_data(rows: &[HeadRow]) -> bool {
    let [first, below @ ..] = rows else { return false };
    first.cells.iter().enumerate().any(|(place, cell)| {
        let is_name = |is_like: fn(&str) -> bool| {
            let alike =
                below.iter().filter(|row| row.cells.get(place).is_some_and(|it| is_like(it)));
            is_like(cell) && alike.count() * 2 < below.len()
        };
        is_value(cell) && !is_name(is_year) && !is_name(is_date)
    })
}

/// Whether the first of these rows has a word above a column that mostly has values.
fn labels_values(rows: &[HeadRow]) -> bool {
    let [first, below @ ..] = rows else { return false };
    first.cells.iter().enumerate().any(|(place, word)| {
        let values = below.iter().filter(|row| row.cells.get(place).is_some_and(|it| is_value(it)));
        !word.is_empty() && values.count() * 2 >= below.len().max(1)
    })
}

/// The index of the first row below any comments, and any titles of one cell.
fn below_titles(rows: &[HeadRow]) -> usize {
    let comments = rows.iter().take_while(|row| row.text.starts_with(b"# ")).count();
    let comments = if rows.get(comments).is_some_and(|_| !starts_with_data(&rows[comments..])) {
        comments
    } else {
        0
    };
    let rows = &rows[comments..];
    let several = rows.iter().filter(|row| row.width > 1).count();
    comments
        + match rows.iter().position(|row| row.cells.len() > 1) {
            Some(first) if several * 2 > rows.len() || rows[first].follows_blank => first,
            _ => 0,
        }
}

/// Whether the rows above `start` could as well be a header and records, because the first is a single
/// word, and nothing marks the row at `start` as a header.
pub fn is_doubtful_start(rows: &[HeadRow], start: usize) -> bool {
    start > 0
        && !rows[0].text.contains(&b' ')
        && !rows[0].text.starts_with(b"sep=")
        && !rows[start].follows_blank
        && !labels_values(&rows[start..])
}

/// The index of the row that starts the table, below any titles and any preamble of narrower rows.
pub fn table_start(rows: &[HeadRow]) -> usize {
    let first = below_titles(rows);
    let starts_table = |&at: &usize| {
        let (width, below) = (rows[at].cells.len(), &rows[at + 1..]);
        let above = rows[first..at].iter().map(|row| row.cells.len()).max().unwrap_or(0);
        let fits_only_here =
            |row: &&HeadRow| row.width >= width && (above + 1..=width).contains(&row.cells.len());
        below.iter().filter(fits_only_here).count() * 2 > below.len()
            && (rows[at].follows_blank || labels_values(&rows[at..]))
            && !starts_with_data(&rows[at..])
    };
    (first + 1..rows.len().min(first + LONGEST_PREAMBLE)).find(starts_table).unwrap_or(first)
}

/// A later row that could be the header as well as the first one, because it stands apart and has
/// words above values. The rows before it would then be a preamble of the table's own width.
pub fn rival(rows: &[HeadRow]) -> Option<usize> {
    let stands_apart = |&at: &usize| {
        rows[at].follows_blank && rows.get(at + 1).is_some_and(|next| !next.follows_blank)
    };
    (1..rows.len().min(LONGEST_PREAMBLE)).find(stands_apart).filter(|&at| {
        labels_values(&rows[at..])
            && !starts_with_data(&rows[at..])
            && rows[at].cells != rows[0].cells
    })
}
