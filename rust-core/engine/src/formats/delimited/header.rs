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
        let twice = || Error::Data(format!("the header has {wanted:?} twice"));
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

/// Whether the first of these rows has a word above a value.
fn labels_values(rows: &[HeadRow]) -> bool {
    let [first, below @ ..] = rows else { return false };
    let has_value = |place| {
        below.iter().any(|row| row.cells.get(place).is_some_and(|it: &String| is_value(it)))
    };
    (0..first.cells.len()).any(has_value)
}

/// The index of the row that starts the table, below any titles and any preamble of narrower rows.
pub fn table_start(rows: &[HeadRow]) -> usize {
    let several = rows.iter().filter(|row| row.width > 1).count();
    let titles = match rows.iter().position(|row| row.cells.len() > 1) {
        Some(first) if several * 2 > rows.len() || rows[first].follows_blank => first,
        _ => 0,
    };
    let starts_table = |&at: &usize| {
        let (row, below) = (&rows[at], &rows[at + 1..]);
        let widest_above = rows[titles..at].iter().map(|above| above.cells.len()).max();
        let fitting = below
            .iter()
            .filter(|it| it.width >= row.cells.len() && it.cells.len() <= row.cells.len());
        let is_typed = || labels_values(&rows[at..]);
        // Rows that are as wide are a preamble only if they stand apart, and are no table themselves.
        let stands_apart =
            row.follows_blank && below.first().is_some_and(|next| !next.follows_blank);
        let is_plausible = match widest_above.cmp(&Some(row.cells.len())) {
            std::cmp::Ordering::Less => row.follows_blank || is_typed(),
            std::cmp::Ordering::Equal => {
                stands_apart
                    && is_typed()
                    && !rows[titles + 1..at]
                        .iter()
                        .any(|it| it.cells.iter().any(|cell| is_number(cell)))
            }
            std::cmp::Ordering::Greater => false,
        };
        is_plausible && fitting.count() * 2 > below.len() && !starts_with_data(&rows[at..])
    };
    (titles + 1..rows.len().min(titles + LONGEST_PREAMBLE)).find(starts_table).unwrap_or(titles)
}
