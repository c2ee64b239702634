//! `plan` and `schema`, which look at a job's input.

use std::io::Write;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use ferrodoop_engine::frontend::command::{Mongo, Selection, Tables, setting};
use ferrodoop_engine::frontend::inspect::{Sample, SqlDialect};
use ferrodoop_engine::mongo::is_uri;
use ferrodoop_engine::plan::{Settings, Splits};
use ferrodoop_engine::{Error, mongo};
use indicatif::{HumanBytes, HumanCount};
use serde_json::json;

use crate::input::{self, Classes, NoFiles};
use crate::select::Finder;
use crate::store::Entry;
use crate::table::Table;

#[derive(Args)]
struct Reading {
    /// Set a Ferrodoop setting
    #[arg(short = 'D', value_name = "KEY=VALUE", value_parser = setting)]
    settings: Vec<(String, String)>,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    mongo: Mongo,
}

impl Reading {
    fn settings(&self, uri: Option<&str>, more: Vec<(String, String)>) -> Result<Settings> {
        let pairs = self
            .settings
            .iter()
            .cloned()
            .chain(more)
            .chain(self.selection.settings())
            .chain(self.mongo.settings());
        let mut pairs: Vec<_> = pairs.collect();
        pairs.extend(uri.map(|uri| ("mongo.input.uri".into(), uri.into())));
        Ok(Settings::new(pairs)?)
    }
}

#[derive(Args)]
pub struct Plan {
    /// A collection, as mongodb://host/database.collection
    uri: String,
    /// Print a JSON object for each split
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    reading: Reading,
}

impl Plan {
    pub fn run(&self, out: &mut impl Write) -> Result<()> {
        ensure!(
            is_uri(&self.uri),
            Error::Usage("plan needs a collection, as mongodb://host/database.collection".into())
        );
        let settings = self.reading.settings(Some(&self.uri), Vec::new())?;
        let mut table = Table::new(&["split", "rows", "bytes", "holds"]);
        let options = settings.read_options().with_fallback().connect(&settings.endpoints)?;
        for (index, split) in mongo::plan(&options)?.iter().enumerate() {
            if self.json {
                writeln!(
                    out,
                    "{}",
                    json!({ "split": index, "rows": split.rows, "bytes": split.bytes, "holds": split.to_string() })
                )?;
            } else {
                table.add([
                    index.to_string(),
                    HumanCount(split.rows).to_string(),
                    HumanBytes(split.bytes).to_string(),
                    split.to_string(),
                ]);
            }
        }
        Ok(table.print(out)?)
    }
}

#[derive(Args)]
pub struct Suggest {
    /// A collection, as mongodb://host/database.collection; or a file, a glob or a folder
    source: String,
    /// Give the columns for export --format parquet, and not the fields of a record
    #[arg(long)]
    parquet: bool,
    /// Print the CREATE TABLE for a folder of Parquet files
    #[arg(long, value_name = "DIALECT", conflicts_with = "parquet")]
    ddl: Option<SqlDialect>,
    #[command(flatten)]
    tables: Tables,
    #[command(flatten)]
    reading: Reading,
}

impl Suggest {
    fn sample(&self) -> Result<Sample> {
        let uri = Some(&self.source[..]).filter(|source| is_uri(source));
        let settings = self.reading.settings(uri, self.tables.settings())?;
        let all = if uri.is_some() {
            let splits = mongo::plan(&settings.read_options().connect(&settings.endpoints)?)?;
            let ranges = splits.iter().map(mongo::Split::to_bytes).collect::<Result<_, _>>()?;
            Splits { files: Arc::new(NoFiles), chunks: Vec::new(), ranges }
        } else if self.reading.mongo == Mongo::default() {
            let mut finder = Finder::new(&Classes::default(), &input::progress(false))?;
            let selection = finder.find(&self.source).context(self.source.clone())?;
            let chunks = selection.parts.iter().map(Entry::chunk).collect();
            Splits { files: selection.files, chunks, ranges: Vec::new() }
        } else {
            bail!(Error::Usage("MongoDB's options need a mongodb:// source".into()));
        };
        Ok(Sample::of(all, &settings)?)
    }

    pub fn run(&self, out: &mut impl Write) -> Result<()> {
        if let Some(dialect) = self.ddl {
            return input::naming(&self.source, crate::ddl::print(&self.source, dialect, out));
        }
        let sample = self.sample()?;
        ensure!(
            sample.size() > 0,
            "{}: the sample has no documents, and no rows under a header",
            self.source
        );
        eprintln!("From a sample of {}:", HumanCount(sample.size()));
        Ok(writeln!(
            out,
            "{}",
            if self.parquet { sample.parquet_schema() } else { sample.record_schema() }
        )?)
    }
}
