//! Inspects the winning query plan in the server's `explain` output.

use bson::{Bson, Document};

/// An `explain` reply. Its shape varies for shards, views and pipelines, so all of it is searched.
pub struct Explained(pub Document);

/// One collection that a plan reads, with the conditions that the server has pushed down to it.
pub struct CollectionScan<'a> {
    pub collection: &'a str,
    pub filter: Option<&'a Document>,
    pub collation: Option<&'a Document>,
}

fn collect<'a>(part: &'a Document, all: &mut Vec<&'a Document>) {
    all.push(part);
    // Skip rejected plans, and the echoed user query, whose field names could look like a plan's.
    let ignored = ["rejectedPlans", "command", "parsedQuery", "filter"];
    for (_, value) in part.iter().filter(|(name, _)| !ignored.contains(&name.as_str())) {
        match value {
            Bson::Document(inner) => collect(inner, all),
            Bson::Array(list) => {
                list.iter().filter_map(Bson::as_document).for_each(|inner| collect(inner, all));
            }
            _ => {}
        }
    }
}

impl Explained {
    fn parts(&self) -> impl Iterator<Item = &Document> {
        let mut all = Vec::new();
        collect(&self.0, &mut all);
        all.into_iter()
    }

    /// The names of the indexes that the plan scans, excluding those that `$lookup` probes.
    fn indexes(&self) -> impl Iterator<Item = &str> {
        let walks =
            |part: &&Document| part.get_str("stage").is_ok_and(|stage| !stage.contains("LOOKUP"));
        self.parts().filter(walks).filter_map(|part| part.get_str("indexName").ok())
    }

    /// Whether the plan has a collection scan on any shard.
    pub fn scans_collection(&self) -> bool {
        self.parts().any(|part| part.get_str("stage").is_ok_and(|stage| stage == "COLLSCAN"))
    }

    pub fn scans_id_index(&self) -> bool {
        self.indexes().any(|name| name == "_id_")
    }

    /// Whether the plan scans a secondary index, in which an update can move a document.
    pub fn scans_secondary_index(&self) -> bool {
        self.indexes().any(|name| name != "_id_")
    }

    /// What the plan reads. Each shard has its own entry.
    pub fn scans(&self) -> impl Iterator<Item = CollectionScan<'_>> {
        self.parts().filter_map(|part| {
            Some(CollectionScan {
                collection: part.get_str("namespace").ok()?.split_once('.')?.1,
                filter: part.get_document("parsedQuery").ok(),
                collation: part.get_document("collation").ok(),
            })
        })
    }

    /// The names of the collections that the plan reads, without the database prefix.
    pub fn collections(&self) -> Vec<String> {
        self.scans().map(|scan| scan.collection.to_owned()).collect()
    }
}
