//! `stats`: the rows and bytes of each part.

use std::io::Write;

use anyhow::Result;
use clap::Args;
use indicatif::{HumanBytes, HumanCount};
use rayon::prelude::*;
use serde_json::json;

use crate::input::{self, Classes};
use crate::part::Part;
use crate::select::{Finder, Selection};
use crate::table::{Table, bar};

#[derive(Args)]
pub struct Stats {
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<String>,
    /// Print a JSON object for each part
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    classes: Classes,
}

impl Stats {
    pub fn run(&self, out: &mut impl Write) -> Result<()> {
        let progress = input::progress(true);
        let all = Finder::new(&self.classes, &progress)?.all(&self.paths)?;
        let parts: Vec<_> = all.iter().flat_map(Selection::each).collect();
        let counts = parts.par_iter().map(|(selection, entry)| {
            input::naming(&entry.path, selection.part(entry).and_then(Part::count))
        });
        let counts: Vec<u64> = counts.collect::<Result<_>>()?;
        progress.finish_and_clear();
        let (rows, most) = (counts.iter().sum::<u64>(), counts.iter().copied().max().unwrap_or(0));
        let (mut table, mut all_bytes) = (Table::new(&["part", "rows", "bytes", ""]), 0);
        for ((selection, entry), &count) in parts.iter().zip(&counts) {
            let (name, bytes) = (
                if selection.folder.is_some() && all.len() == 1 {
                    selection.name_of(entry)
                } else {
                    &entry.path
                },
                entry.size.unwrap_or(0),
            );
            all_bytes += bytes;
            if self.json {
                writeln!(out, "{}", json!({ "part": name, "rows": count, "bytes": bytes }))?;
            }
            table.add([
                name.into(),
                HumanCount(count).to_string(),
                HumanBytes(bytes).to_string(),
                bar(count as f64 / most.max(1) as f64),
            ]);
        }
        if self.json {
            return Ok(());
        }
        table.add([
            "total".into(),
            HumanCount(rows).to_string(),
            HumanBytes(all_bytes).to_string(),
        ]);
        table.print(out)?;
        if counts.len() > 1 && rows > 0 {
            writeln!(
                out,
                "The largest part has {:.2} times the mean of the rows.",
                most as f64 * counts.len() as f64 / rows as f64
            )?;
        }
        Ok(())
    }
}
