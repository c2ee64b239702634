//! What a stage takes over from the output that it replaces or adds to, and from a source's indexes.

use std::io::Read;
use std::sync::Arc;

use super::receipt::Receipt;
use super::sink::{FileFormat, SinkPlan};
use super::source::Splits;
use super::stage::Stage;
use crate::Result;
use crate::base::error::refuse;
use crate::columnar::OVERFLOW;
use crate::formats::dump::folder::metadata_of;
use crate::formats::parquet::footer::Footer;
use crate::io::{Files, content_name, decompress, folders};
use crate::mongo::{Endpoints, Indexes};
use crate::types::Schema;
use crate::types::bucket::Unit;

/// Starts the name of the empty file that has a lake's time zone. A `~` stands for each `/` of the zone's
/// name, and a `.` for a `:`.
const ZONE_MARK: &str = "_TIME_ZONE~";

impl Stage {
    /// The name of that file, if the output has folders by year, month, day or hour.
    pub fn zone_mark(&self) -> Option<String> {
        let has_times = self.partition.iter().any(|column| Unit::names(&column.name));
        let zone = self.time_zone.replace('/', "~").replace(':', ".");
        (has_times && !self.is_survey()).then(|| format!("{ZONE_MARK}{zone}"))
    }

    /// Takes the names at the top of an output that exists. A day in another zone has other rows, so
    /// replacing its partition would lose some.
    pub fn check_zone(&self, names: &[String]) -> Result<()> {
        let own = self.zone_mark().filter(|_| self.overwrites_partitions);
        match own.zip(names.iter().find(|name| name.starts_with(ZONE_MARK))) {
            Some((own, mark)) if !own.eq_ignore_ascii_case(mark) => {
                let zone = mark[ZONE_MARK.len()..].replace('~', "/").replace('.', ":");
                refuse(format!(
                    "--overwrite-partitions: the output's folders are in the time zone {zone}, and this \
                     job's in {}; pass --time-zone={zone}",
                    self.time_zone
                ))
            }
            _ => Ok(()),
        }
    }

    /// Takes the newest file of an output that exists, which lies `depth` folders below that, and the
    /// names in that file's folder.
    pub fn follow(
        &mut self,
        files: Arc<dyn Files>,
        path: &str,
        depth: usize,
        beside: &[String],
    ) -> Result<()> {
        let Some(format) = self.sink.format().filter(|_| !self.is_survey()) else { return Ok(()) };
        let columns = folders::columns_of(path);
        let names: Vec<_> =
            columns[columns.len().saturating_sub(depth)..].iter().map(|it| &it.0[..]).collect();
        let own: Vec<_> = self.partition.iter().map(|column| &column.name[..]).collect();
        let is_alike = content_name(path).ends_with(format.ending());
        if self.overwrites_partitions && !(is_alike && names == own && depth == own.len()) {
            return refuse(format!(
                "--overwrite-partitions: this job writes {} files in folders by {}, unlike {path}; --overwrite \
                 replaces the whole output",
                format.ending(),
                own.join(", ")
            ));
        }
        let is_parquet = self.writes_parquet();
        let SinkPlan::Files(FileFormat::Columns(options), _) = &mut self.sink else {
            return Ok(());
        };
        if !is_parquet && self.overwrites_partitions {
            let receipt =
                Receipt::among(beside.iter().map(String::as_str)).map_err(|why| why.at(path))?;
            if let Some(layout) = receipt.map(|it| it.layout()).transpose()?.flatten() {
                let own = layout.columns.fields().iter().filter(|field| field.name != OVERFLOW);
                options.earlier = Schema::of(own.cloned().collect());
                (options.extends_earlier, options.in_folders) = (true, Some(Vec::new()));
            }
        } else if is_parquet && is_alike {
            match Footer::read(files, path, false).and_then(|footer| footer.schema()) {
                Ok(earlier) => {
                    (options.earlier, options.extends_earlier) =
                        (earlier, self.overwrites_partitions)
                }
                Err(why) if self.overwrites_partitions => return Err(why.at(path)),
                // What is about to be replaced may be damaged.
                Err(_) => {}
            }
        }
        Ok(())
    }

    /// Finds the indexes of the collections or dumps that an import reads.
    pub(super) fn note_indexes(&mut self, all: &Splits, endpoints: &Endpoints) -> Result<()> {
        let SinkPlan::Collection(write) = &mut self.sink else { return Ok(()) };
        let Some(copies) = write.copies_indexes else { return Ok(()) };
        let read = |path: String| {
            let mut json = String::new();
            let content = decompress(&path, all.files.open(&path, 0)?)?.read_to_string(&mut json);
            content
                .map_err(Into::into)
                .and_then(|_| Indexes::of_metadata(&json))
                .map_err(|why| why.at(&path))
        };
        let dumps = all
            .chunks
            .iter()
            .filter(|chunk| chunk.start == 0)
            .filter_map(|it| metadata_of(&it.path));
        let sources =
            endpoints.input().unwrap_or_default().into_iter().filter(|_| all.chunks.is_empty());
        let mut found: Vec<_> =
            sources.map(|uri| Indexes::of_collection(&uri)).chain(dumps.map(read)).collect();
        found.retain(|indexes| copies || indexes.is_ok());
        if copies && found.is_empty() {
            return refuse("--with-indexes needs a collection, or a dump with its .metadata.json");
        }
        let found = found
            .into_iter()
            .collect::<Result<Vec<_>>>()
            .map_err(|why| why.at("--with-indexes"))?;
        write.take_indexes(found.into_iter().fold(Indexes::default(), Indexes::with), endpoints)
    }
}
