//! `schema --ddl`.

use std::io::Write;
use std::sync::Arc;

use anyhow::{Result, ensure};
use ferrodoop_engine::Error;
use ferrodoop_engine::formats::RowLayout;
use ferrodoop_engine::frontend::inspect::{SqlDialect, Table};
use ferrodoop_engine::io::Files;

use crate::input::{self, Classes};
use crate::select::Finder;
use crate::store::Stores;

pub fn print(folder: &str, dialect: SqlDialect, out: &mut impl Write) -> Result<()> {
    let selection = Finder::new(&Classes::default(), &input::progress(false))?.find(folder)?;
    let first = selection.parts.first().filter(|_| selection.folder.is_some());
    let holds = first.map(|first| selection.part(first)).transpose()?.map(|part| part.holds);
    ensure!(
        holds == Some(RowLayout::Parquet),
        Error::Usage("--ddl needs a folder of Parquet files".into())
    );
    let paths: Vec<_> = selection.parts.iter().map(|part| &part.path[..]).collect();
    let table = Table::of(&(selection.files.clone() as Arc<dyn Files>), &paths, selection.depth)?;
    let (store, path) = Stores::new()?.open(folder)?;
    let location = store.uri(&path)?;
    let name = location
        .rsplit('/')
        .next()
        .unwrap_or_default()
        .replace(|it: char| !it.is_ascii_alphanumeric(), "_");
    out.write_all(table.create(dialect, &name, &location).as_bytes())?;
    if table.is_partitioned() {
        eprintln!(
            "After this, and after each run that adds partitions: MSCK REPAIR TABLE `{name}`;"
        );
    }
    Ok(())
}
