//! Each layer of the engine uses only those that `lib.rs` declares above it.

#![cfg(test)]

use std::fs;
use std::path::{Path, PathBuf};

fn files(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect()
}

/// The source without its comments and its tests, which may use any layer.
fn code(file: &Path) -> String {
    let text = if file.ends_with("tests.rs") || file.ends_with("harness.rs") {
        String::new()
    } else {
        fs::read_to_string(file).unwrap()
    };
    let lines = text.lines().take_while(|line| *line != "mod tests {");
    lines.filter(|line| !line.trim_start().starts_with("//")).collect()
}

/// Whether the code has a path that starts at the crate's root, or at an ancestor, and enters the layer.
fn uses(code: &str, depth: usize, layer: &str) -> bool {
    ["crate::".to_owned(), "super::".repeat(depth)].iter().any(|root| {
        code.split(root).skip(1).any(|rest| {
            let group = rest.strip_prefix('{').and_then(|group| group.split(';').next());
            let mut paths =
                group.map_or(vec![rest], |group| group.split(',').collect()).into_iter();
            paths.any(|path| {
                path.trim().split(|c: char| !c.is_alphanumeric() && c != '_').next() == Some(layer)
            })
        })
    })
}

#[test]
fn every_spelling_of_a_use_is_seen() {
    for code in
        ["use crate::plan::Pipeline;", "use crate::{Error, plan};", "super::super::plan::x()"]
    {
        assert!(uses(code, 2, "plan"), "{code}");
    }
    assert!(!uses("use super::plan::x; use crate::mongo::plan;", 2, "plan"));
}

#[test]
fn no_layer_uses_a_later_one() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let root = fs::read_to_string(source.join("lib.rs")).unwrap();
    let layers: Vec<_> = root
        .lines()
        .filter_map(|line| line.trim_start_matches("pub ").strip_prefix("mod ")?.strip_suffix(';'))
        .collect();
    assert_eq!((layers.first(), layers.last()), (Some(&"base"), Some(&"frontend")));
    let mut wrong = Vec::new();
    for (place, layer) in layers.iter().enumerate() {
        for file in files(&source.join(layer)) {
            let name = file.strip_prefix(&source).unwrap();
            let (code, depth) =
                (code(&file), name.iter().count() - usize::from(name.ends_with("mod.rs")));
            let later = layers[place + 1..].iter().filter(|later| uses(&code, depth, later));
            wrong.extend(later.map(|later| format!("{} uses {later}", name.display())));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}
