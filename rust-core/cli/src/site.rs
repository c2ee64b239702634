//! Reads `core-site.xml` and `hdfs-site.xml` as Hadoop does: with `xi:include`, `final` and
//! `${variables}`, none of which the HDFS client knows.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};
use roxmltree::{Document, Node, ParsingOptions};

/// Hadoop's limit on the substitutions in one value. It also ends a cycle of includes.
const MOST_STEPS: usize = 20;

#[derive(Default)]
pub struct Site {
    values: BTreeMap<String, String>,
    finals: HashSet<String>,
}

impl Site {
    /// Reads the folder that `HADOOP_CONF_DIR` or `HADOOP_HOME` names, if any.
    pub fn load() -> Result<Self> {
        let variable = |name| env::var_os(name).filter(|it| !it.is_empty()).map(PathBuf::from);
        let folder = variable("HADOOP_CONF_DIR")
            .or_else(|| Some(variable("HADOOP_HOME")?.join("etc/hadoop")));
        folder.map_or_else(|| Ok(Self::default()), |folder| Self::of(&folder))
    }

    fn of(folder: &Path) -> Result<Self> {
        let mut site = Self::default();
        for file in ["core-site.xml", "hdfs-site.xml"].map(|name| folder.join(name)) {
            if file.exists() {
                site.add_file(folder, &file, 0)?;
            }
        }
        Ok(site)
    }

    fn add_file(&mut self, folder: &Path, file: &Path, depth: usize) -> Result<()> {
        let mut add = || {
            let text = fs::read_to_string(file)?;
            let entity = |_: Option<&str>, name: &str| match locate(folder, file, name) {
                Some(path) => match fs::read_to_string(path) {
                    Ok(content) => Ok(Some(&*content.leak())),
                    Err(error) => Err(error.to_string()),
                },
                None => Ok(None),
            };
            let options = ParsingOptions {
                allow_dtd: true,
                entity_resolver: Some(&entity),
                ..ParsingOptions::default()
            };
            self.add(Document::parse_with_options(&text, options)?.root(), folder, file, depth)
        };
        add().with_context(|| file.display().to_string())
    }

    fn add(&mut self, parent: Node, folder: &Path, file: &Path, depth: usize) -> Result<()> {
        for node in parent.children() {
            match node.tag_name().name() {
                "configuration" => self.add(node, folder, file, depth)?,
                "property" => self.add_property(node),
                "include" => {
                    ensure!(depth < MOST_STEPS, "its includes form a cycle");
                    let name = node.attribute("href").unwrap_or_default();
                    match (locate(folder, file, name), child(node, "fallback")) {
                        (Some(included), _) => self.add_file(folder, &included, depth + 1)?,
                        (None, Some(fallback)) => self.add(fallback, folder, file, depth)?,
                        (None, None) => bail!("it includes {name}, which is no local file"),
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn add_property(&mut self, property: Node) {
        let field = |name| match child(property, name) {
            Some(element) => {
                let pieces = element.children().filter(Node::is_text).filter_map(|it| it.text());
                Some(pieces.collect::<String>().trim().to_owned()).filter(|it| !it.is_empty())
            }
            None => property.attribute(name).map(str::to_owned),
        };
        let Some(name) = field("name").filter(|name| !self.finals.contains(name)) else { return };
        if field("final").as_deref() == Some("true") {
            self.finals.insert(name.clone());
        }
        self.values.extend(field("value").map(|value| (name, value)));
    }

    fn variable(&self, name: &str) -> Option<String> {
        let Some(name) = name.strip_prefix("env.") else {
            return match name {
                // Hadoop takes these two from Java's system properties.
                "user.name" => whoami::username().ok(),
                "user.home" => env::home_dir().map(|home| home.display().to_string()),
                _ => self.values.get(name).cloned(),
            };
        };
        match name.split_once('-') {
            None => env::var(name).ok(),
            Some((name, default)) => {
                let value = match name.strip_suffix(':') {
                    Some(name) => env::var(name).ok().filter(|value| !value.is_empty()),
                    None => env::var(name).ok(),
                };
                Some(value.unwrap_or_else(|| default.into()))
            }
        }
    }

    /// Substitutes the innermost variable first. Like Hadoop, it stops at one that has no value.
    fn expand(&self, value: &str) -> String {
        let mut value = value.to_owned();
        for _ in 0..MOST_STEPS {
            let innermost = value.match_indices("${").find_map(|(start, _)| {
                let end = start + 2 + value[start + 2..].find(['}', '$', ' '])?;
                value[end..].starts_with('}').then_some((start, end))
            });
            let Some((start, end)) = innermost else { break };
            let Some(text) = self.variable(&value[start + 2..end]) else { break };
            value.replace_range(start..=end, &text);
        }
        value
    }

    /// Every setting, with its variables substituted.
    pub fn settings(&self) -> BTreeMap<String, String> {
        self.values.iter().map(|(key, value)| (key.clone(), self.expand(value))).collect()
    }
}

fn child<'a, 'input>(parent: Node<'a, 'input>, name: &str) -> Option<Node<'a, 'input>> {
    parent.children().find(|node| node.tag_name().name() == name)
}

/// Finds a file that `from` refers to: in the configuration folder, or else beside `from`.
fn locate(folder: &Path, from: &Path, name: &str) -> Option<PathBuf> {
    let name = name.strip_prefix("file:").unwrap_or(name);
    [folder, from.parent()?].into_iter().map(|base| base.join(name)).find(|path| path.is_file())
}
