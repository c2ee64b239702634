//! The options that say how to read tables.

use clap::Args;

use super::Pairs;

#[derive(Args)]
#[command(next_help_heading = "Input from tables")]
pub struct Tables {
    /// The types of some fields, such as "zip:text, day:date"; the others keep theirs
    #[arg(long, value_name = "F:TYPE,...")]
    types: Option<String>,
    /// What separates cells, such as '|' or '\t' [default: detected]
    #[arg(long, value_name = "C", allow_hyphen_values = true)]
    separator: Option<String>,
    /// What encloses a cell, or none [default: "]
    #[arg(long, value_name = "C|none")]
    quote: Option<String>,
    /// What escapes a quote, or with --quote none any character [default: detected]
    #[arg(long, value_name = "C|none")]
    escape: Option<String>,
    /// Whether the table starts with its columns' names [default: detected]
    #[arg(long, value_parser = ["yes", "no"])]
    header: Option<String>,
    /// A cell that means null, besides an empty one and \N; repeat it for each
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    null: Vec<String>,
    /// The sign that starts a fraction [default: detected]
    #[arg(long, value_name = "SIGN", value_parser = [".", ","])]
    decimal_mark: Option<String>,
    /// How dates are written, such as dd/MM/yyyy or %d/%m/%Y [default: detected]
    #[arg(long, value_name = "PATTERN")]
    date_format: Option<String>,
}

/// Hadoop keeps settings in XML, which holds no control character.
fn as_setting(sign: &str) -> String {
    match sign.parse::<char>() {
        Ok(sign) if sign.is_control() || sign == ' ' => format!("\\u{:04x}", u32::from(sign)),
        _ => sign.into(),
    }
}

impl Tables {
    pub fn settings(&self) -> Vec<(String, String)> {
        let mut pairs = Pairs::default();
        pairs.put("ferrodoop.types", self.types.as_ref());
        pairs.put("ferrodoop.table.separator", self.separator.as_deref().map(as_setting));
        pairs.put("ferrodoop.table.quote", self.quote.as_deref().map(as_setting));
        pairs.put("ferrodoop.table.escape", self.escape.as_deref().map(as_setting));
        pairs.put("ferrodoop.table.header", self.header.as_ref().map(|answer| answer == "yes"));
        let nulls = Some(&self.null[..]).filter(|nulls| !nulls.is_empty());
        pairs.put("ferrodoop.table.nulls", nulls.map(serde_json::Value::from));
        pairs.put("ferrodoop.decimal_mark", self.decimal_mark.as_ref());
        pairs.put("ferrodoop.table.date_format", self.date_format.as_ref());
        pairs.0
    }
}
