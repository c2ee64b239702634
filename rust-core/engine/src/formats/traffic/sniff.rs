//! Finds a traffic log's layout, and where its records begin.

use super::layout::{Check, Layout, TrafficColumns};
use crate::base::error::quoted;
use crate::base::fast::digits;
use crate::formats::text::fields::{Fields, SEPARATORS};
use crate::formats::text::lines::{Line, Sample};
use crate::formats::text::reader::Head;
use crate::{Error, Result};

/// A file with no records passes as header-only if it has at most this many lines.
const TITLE_LINES: usize = 5;

/// Whether an unparsable line has enough numbers to be a damaged record, not a title or header.
fn is_damaged_record(line: &[u8]) -> bool {
    let like_a_record = |separator: u8| {
        let fields: Vec<_> =
            Fields::new(line, separator).filter(|field| !field.is_empty()).collect();
        let numbers = fields.iter().filter(|field| digits::are_all(field)).count();
        let figures = fields.iter().filter(|field| {
            field.iter().any(u8::is_ascii_digit) && !field.iter().any(u8::is_ascii_alphabetic)
        });
        match fields.len() {
            0..3 => numbers == 2,
            // A title splits at spaces too and may contain a date, so require more numbers.
            count if separator == b' ' => numbers >= count.min(4) - 1,
            _ => figures.count() >= 2,
        }
    };
    line.windows(7).any(digits::are_all) || SEPARATORS.into_iter().any(like_a_record)
}

/// Picks the layout that parses the most sampled lines, so that one damaged line cannot decide.
fn vote(sample: &[Line], columns: Option<TrafficColumns>) -> Option<Layout> {
    let good = |layout: &Layout| sample.iter().filter(|line| layout.parse(line).is_ok()).count();
    let shapes = match columns {
        Some(columns) => vec![(columns, Check::None)],
        None => vec![
            (TrafficColumns::LOG, Check::Log),
            (TrafficColumns::TOTALS, Check::Total),
            (TrafficColumns::TOTALS, Check::Three),
        ],
    };
    let (mut best, mut most) = (None, 0);
    for separator in SEPARATORS {
        for &(columns, check) in &shapes {
            let layout = Layout::new(separator, columns, check);
            let count = if most < sample.len() { good(&layout) } else { 0 };
            if count > most {
                (best, most) = (Some(layout), count);
            }
        }
    }
    let best = best?;
    let status = columns.filter(|columns| columns.end_like_a_log());
    let checked = status.map(|columns| Layout::new(best.separator, columns, Check::Status));
    Some(checked.filter(|layout| good(layout) * 2 > most).unwrap_or(best))
}

/// Builds the error for an unknown layout, from how this line fails in the closest known one.
fn unknown(line: &Line, columns: Option<TrafficColumns>) -> Error {
    let width = |separator| Fields::new(line.text, separator).count();
    let separator =
        SEPARATORS.into_iter().find(|&separator| width(separator) >= 3).unwrap_or(b'\t');
    let closest = match (columns, width(separator)) {
        (Some(columns), _) => Some((columns, Check::None)),
        (None, 3) => Some((TrafficColumns::TOTALS, Check::Three)),
        (None, 4) => Some((TrafficColumns::TOTALS, Check::Total)),
        (None, 6..) => Some((TrafficColumns::LOG, Check::Log)),
        _ => None,
    };
    let fault = closest
        .and_then(|(columns, check)| Layout::new(separator, columns, check).parse(line).err());
    let cause = fault.map_or_else(
        || "the layout is neither a log (6 or more fields) nor totals (3 or 4)".to_owned(),
        |fault| Error::from(fault).to_string(),
    );
    Error::Data(format!(
        "{cause}, in {}; if the fields are in other places, name them with --columns",
        quoted(line.text)
    ))
}

/// Header names for the phone, upload and download columns, in lower case without punctuation.
const NAMES: [&[&str]; 3] = [
    &["phone", "phonenumber", "phonenum", "mobile", "msisdn", "tel"],
    &["up", "upflow", "upbytes", "bytesup", "upload", "upstream", "uplink"],
    &["down", "downflow", "downbytes", "bytesdown", "download", "downstream", "downlink"],
];

/// Fails if the header puts the phone, upload or download column elsewhere than the layout does.
fn check_header(header: &[u8], layout: &Layout) -> Result<()> {
    let mut fields = Fields::new(layout.trimmed(header), layout.separator);
    let all = fields.clone();
    if layout.has_status() {
        fields.next_back();
    }
    let Ok(taken) = layout.take(fields) else { return Ok(()) };
    for (names, taken) in NAMES.iter().zip(taken) {
        let is_named = |field: &[u8]| {
            let letters = || {
                field.iter().filter(|byte| byte.is_ascii_alphanumeric()).map(u8::to_ascii_lowercase)
            };
            names.iter().any(|name| name.bytes().eq(letters()))
        };
        if !is_named(taken) && all.clone().any(is_named) {
            let (name, header) = (names[0], quoted(header));
            return Err(Error::Data(format!(
                "the header {header} has {name} in an unusual place; name the places with --columns"
            )));
        }
    }
    Ok(())
}

pub fn sniff(sample: &Sample, columns: Option<TrafficColumns>) -> Head<Layout> {
    let (whole, sample) = (sample.whole, sample.lines());
    let Some(mut layout) = vote(&sample, columns) else {
        // No line parses, so accept the file only if it is short and looks like titles or headers.
        let odd = |line: &&Line| {
            line.text.contains(&0)
                || line.text.windows(3).any(digits::are_all)
                || is_damaged_record(line.text)
        };
        let first =
            sample.iter().find(|line| is_damaged_record(line.text)).or(sample.iter().find(odd));
        let first = first.or(sample.first().filter(|_| !whole || sample.len() > TITLE_LINES));
        let nothing = Line {
            offset: if whole { u64::MAX } else { 0 },
            text: b"",
            ended: true,
            is_near_end: false,
        };
        let first = first.unwrap_or(&nothing);
        return Head { parser: Err(unknown(first, columns)), first_record: first.offset };
    };
    let titles = sample
        .iter()
        .take_while(|line| layout.parse(line).is_err() && !is_damaged_record(line.text))
        .count();
    let header = sample[..titles].last().filter(|_| columns.is_none());
    let checked = header.map_or(Ok(()), |header| check_header(header.text, &layout));
    let surely_whole = |line: &&Line| {
        line.ended && layout.trimmed(line.text) == line.text && layout.parse(line).is_ok()
    };
    let mut widths: Vec<_> = sample
        .iter()
        .filter(surely_whole)
        .map(|line| Fields::new(line.text, layout.separator).count())
        .collect();
    widths.dedup();
    layout.widths = widths;
    Head {
        parser: checked.map(|()| layout),
        first_record: sample.get(titles).map_or(0, |line| line.offset),
    }
}
