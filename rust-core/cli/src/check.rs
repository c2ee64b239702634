//! `check`: verifies that a job's output is complete and in the order that its receipt records.

use std::io::Write;

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use ferrodoop_engine::frontend::command::without_secrets;
use ferrodoop_engine::frontend::inspect::{OrderCheck, OutputRow};
use ferrodoop_engine::plan::Receipt;
use indicatif::HumanCount;
use serde_json::json;

use crate::input::{self, Classes};
use crate::select::{Finder, Selection};
use crate::store::Entry;

#[derive(Args)]
pub struct Check {
    /// A job's folder
    out: String,
    /// Print the verdict as a JSON object, also if it is a failure
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    classes: Classes,
}

/// The number in a name such as `part-r-00007.gz` or `part-00007`.
fn number(entry: &Entry) -> Option<usize> {
    let rest = entry.name().strip_prefix("part-")?;
    let rest = rest.strip_prefix("r-").or(rest.strip_prefix("m-")).unwrap_or(rest);
    rest.split(['.', '-']).next()?.parse().ok()
}

/// Checks for missing or resized parts. Without a receipt, only a gap in their numbers shows.
fn check_listing(parts: &[Entry], receipt: Option<&Receipt>) -> Result<()> {
    let mut numbers: Vec<_> = parts.iter().filter_map(number).collect();
    numbers.sort_unstable();
    let expected =
        receipt.map_or(numbers.last().map_or(0, |last| last + 1), |receipt| receipt.sizes.len());
    if let Some(missing) = (0..expected).find(|wanted| numbers.binary_search(wanted).is_err()) {
        bail!("part {missing:05} is missing");
    }
    let Some(Receipt { sizes, .. }) = receipt else { return Ok(()) };
    let mut unseen: Vec<_> = sizes.iter().copied().map(Some).collect();
    for part in parts {
        let written = number(part).and_then(|number| unseen.get_mut(number)?.take());
        let written = written.with_context(|| format!("the job did not write {}", part.name()))?;
        let size = part.size.unwrap_or(0);
        let fault = if size < written { "is cut short" } else { "has grown" };
        ensure!(
            size == written,
            "{} {fault}: it has {size} bytes, and the job wrote {written}",
            part.name()
        );
    }
    Ok(())
}

/// What a whole output has.
struct Verdict {
    rows: u64,
    parts: usize,
    is_in_order: bool,
    has_rejected: bool,
    summary: String,
}

impl Check {
    pub fn run(&self, out: &mut impl Write) -> Result<()> {
        let verdict = input::naming(&self.out, self.verdict());
        match (&verdict, self.json) {
            (Ok(verdict), false) => writeln!(out, "{}: {}", self.out, verdict.summary)?,
            (Ok(Verdict { rows, parts, is_in_order, has_rejected, summary }), true) => {
                let facts = json!({
                    "ok": true, "rows": rows, "parts": parts, "order_checked": is_in_order,
                    "has_rejected": has_rejected, "message": summary,
                });
                writeln!(out, "{facts}")?;
            }
            (Err(why), true) => {
                let message = without_secrets(format!("{why:#}"), std::slice::from_ref(&self.out));
                writeln!(out, "{}", json!({ "ok": false, "message": message }))?;
            }
            (Err(_), false) => {}
        }
        verdict.map(drop)
    }

    fn verdict(&self) -> Result<Verdict> {
        let selection = Finder::new(&self.classes, &input::progress(true))?.find(&self.out)?;
        let Selection { folder, parts, receipt, .. } = &selection;
        let has = |name| folder.iter().flatten().any(|entry| entry.name() == name);
        ensure!(folder.is_some(), "it is not one folder");
        ensure!(has("_SUCCESS"), "it has no _SUCCESS, so its job did not finish");
        if selection.depth == 0 {
            check_listing(parts, receipt.as_deref())?;
        }
        let mut order_check = receipt.as_deref().map(OrderCheck::of).transpose()?.flatten();
        let (mut rows, mut unchecked) = (0, 0);
        for entry in parts {
            order_check
                .iter_mut()
                .for_each(|order_check| order_check.start_part(number(entry).unwrap_or(0)));
            let before = rows;
            let check = |row: OutputRow| {
                rows += 1;
                let shows_key =
                    order_check.as_mut().map_or(Ok(true), |order_check| order_check.check(row));
                unchecked += u64::from(
                    !shows_key.map_err(|error| error.at(format_args!("row {}", rows - before)))?,
                );
                Ok(())
            };
            let whole = selection.part(entry).and_then(|part| part.rows(false, check));
            ensure!(
                input::naming(&entry.path, whole)?,
                "{} is cut short: its last line has no end",
                entry.name()
            );
        }
        let is_in_order = order_check.is_some() && unchecked == 0;
        let order = match (order_check, receipt) {
            (Some(order_check), _) if unchecked == 0 => order_check.summary,
            (Some(_), _) => {
                "the order was not checked, because these files do not show the keys as they were"
                    .into()
            }
            (None, Some(_)) => "it has no order to check".into(),
            (None, None) if selection.depth > 0 => {
                "the sizes and order of partitions are not recorded".into()
            }
            (None, None) => {
                "with no receipt of a built-in job, its sizes and order were not checked".into()
            }
        };
        let rejected = if has("_rejected") { "; it has rejected records" } else { "" };
        let some = |count, what| {
            format!("{} {what}{}", HumanCount(count), if count == 1 { "" } else { "s" })
        };
        let summary = format!(
            "finished, with {} in {}; {order}{rejected}",
            some(rows, "row"),
            some(parts.len() as u64, "part")
        );
        Ok(Verdict {
            rows,
            parts: parts.len(),
            is_in_order,
            has_rejected: has("_rejected"),
            summary,
        })
    }
}
