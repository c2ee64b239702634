//! Fits a ViewFS mount table to the HDFS client, which needs a fallback and knows only HDFS links.

use std::collections::BTreeMap;

/// Stands in for a missing fallback, so that a path outside every mount point is not found.
const NOWHERE: &str = "/.no-mount-point";

pub struct MountTable<'a> {
    settings: &'a BTreeMap<String, String>,
    prefix: String,
}

impl<'a> MountTable<'a> {
    /// The name of the table that a URI with no authority means.
    pub fn default_name(settings: &BTreeMap<String, String>) -> &str {
        settings.get("fs.viewfs.mounttable.default.name.key").map_or("default", String::as_str)
    }

    pub fn new(settings: &'a BTreeMap<String, String>, name: &str) -> Self {
        Self { settings, prefix: format!("fs.viewfs.mounttable.{name}.link") }
    }

    /// The mount point that a key sets, with no trailing slash. That of the root is empty.
    fn mount_point<'k>(&self, key: &'k str) -> Option<&'k str> {
        match key.strip_prefix(&self.prefix)? {
            "Fallback" | "MergeSlash" => Some(""),
            link => Some(link.strip_prefix('.')?.trim_end_matches('/')),
        }
    }

    /// Each mount point and its target.
    pub fn links(&self) -> impl Iterator<Item = (&'a str, &'a str)> {
        self.settings.iter().filter_map(|(key, to)| Some((self.mount_point(key)?, to.as_str())))
    }

    /// The URI that a path leads to, if a mount point covers it.
    pub fn resolve(&self, path: &str) -> Option<String> {
        let covering = self.links().filter_map(|(point, target)| {
            let rest = path.strip_prefix(point)?;
            (rest.is_empty() || rest.starts_with('/')).then_some((rest, target))
        });
        let (rest, target) = covering.min_by_key(|(rest, _)| rest.len())?;
        Some(format!("{}{rest}", target.strip_suffix('/').unwrap_or(target)))
    }

    /// The settings with only this table's HDFS links, and a fallback.
    pub fn for_client(&self) -> BTreeMap<String, String> {
        let mut settings = self.settings.clone();
        settings.retain(|key, _| self.mount_point(key).is_none());
        let fallback = format!("{}Fallback", self.prefix);
        for (point, target) in self.links() {
            let Some(rest) = target.strip_prefix("hdfs://") else { continue };
            let name_node = rest.split('/').next().unwrap_or_default();
            settings.entry(fallback.clone()).or_insert(format!("hdfs://{name_node}{NOWHERE}"));
            let key = match point {
                "" => fallback.clone(),
                _ => format!("{}.{point}", self.prefix),
            };
            settings.insert(key, target.into());
        }
        settings
    }
}
