//! The ids of documents that have none.

use bson::RawDocument;
use bson::oid::ObjectId;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::io::{FilePlace, TaskId};

/// The id of a file's record, which every job gives it. Users' collections hold these, so they must
/// never change.
///
/// ```text
/// 6 bytes   a hash of the file's path + the record's offset, so that a file's ids ascend
/// 6 bytes   a hash of the path, the record's place in its block, and the document or the table's row
/// ```
pub fn of_record(place: FilePlace, document: &RawDocument) -> ObjectId {
    let file = xxh3_64_with_seed(place.path.as_bytes(), place.nth_in_block);
    let start = (xxh3_64(place.path.as_bytes()) >> 17) + place.offset;
    let content = xxh3_64_with_seed(place.row.unwrap_or(document.as_bytes()), file);
    let mut bytes = [0; 12];
    bytes[..6].copy_from_slice(&start.to_be_bytes()[2..]);
    bytes[6..].copy_from_slice(&content.to_be_bytes()[2..]);
    bytes.into()
}

/// The ids of other documents. Each attempt of a task takes the same, and no other task does.
///
/// ```text
/// 4 bytes   the second at which the job was set up, as in any ObjectId
/// 8 bytes   a hash of the job and the output's name + (the task's number << 40) + the document's number
/// ```
#[derive(Clone, Copy)]
pub struct Ids {
    second: u32,
    first: u64,
    pub taken: u64,
    /// An earlier attempt may have written some.
    pub is_retry: bool,
}

impl Ids {
    pub fn new(task: &TaskId) -> Self {
        let hash = xxh3_64([&task.group[..], &task.output].join("\0").as_bytes());
        Self {
            second: task.started,
            first: (hash >> 1).wrapping_add(task.index << 40),
            taken: 0,
            is_retry: task.attempt > 0,
        }
    }

    pub fn nth(&self, number: u64) -> ObjectId {
        let mut bytes = [0; 12];
        bytes[..4].copy_from_slice(&self.second.to_be_bytes());
        bytes[4..].copy_from_slice(&self.first.wrapping_add(number).to_be_bytes());
        bytes.into()
    }

    pub fn take(&mut self) -> ObjectId {
        self.taken += 1;
        self.nth(self.taken - 1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn first(group: &str, index: u64, attempt: u32, output: &str) -> ObjectId {
        let (group, output, started) = (group.into(), output.into(), 1_800_000_000);
        Ids::new(&TaskId { group, index, attempt, output, started, ..TaskId::default() }).take()
    }

    #[test]
    fn a_records_id_never_changes() {
        let place =
            FilePlace { path: "hdfs://nn/in/a.csv", offset: 212, nth_in_block: 0, row: None };
        assert_eq!(
            of_record(place, &bson::rawdoc! { "a": 1 }).to_hex(),
            "2f6b9193edfd4f342471476c"
        );
    }

    #[test]
    fn only_another_attempt_of_the_same_task_takes_the_same_ids() {
        let id = first("job 1 m", 2, 0, "part");
        assert_eq!(id.timestamp().timestamp_millis(), 1_800_000_000_000);
        assert_eq!(first("job 1 m", 2, 1000, "part"), id);
        for other in [
            first("job 1 m", 3, 0, "part"),
            first("job 1 r", 2, 0, "part"),
            first("job 2 m", 2, 0, "part"),
            first("job 1 m", 2, 0, "errors"),
        ] {
            assert_ne!(other.bytes()[..7], id.bytes()[..7]);
        }
    }
}
