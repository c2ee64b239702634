//! Confirms that a batch lies within its `_id` range. Some servers that speak MongoDB's protocol
//! accept `min`, `max` and `hint` and ignore them, and would give a document to several splits.

use bson::{RawBsonRef, RawDocument, RawDocumentBuf};

use crate::document::order::compare;
use crate::io::source::shown_id;
use crate::mongo::extent::id;
use crate::{Error, Result, document};

/// Fails unless the ids ascend from `min` and stay below `max`. Shards may repeat an id.
pub fn check<'a>(
    documents: impl Iterator<Item = Result<&'a RawDocument>>,
    min: Option<&'a RawDocumentBuf>,
    max: Option<&RawDocumentBuf>,
) -> Result<()> {
    let stray = |document: &RawDocument| {
        Err(Error::Data(format!(
            "the server ignores a query's min, max or hint, so documents would be read twice: \
             it returned _id {} out of its range or order",
            shown_id(document)
        )))
    };
    let (mut previous, mut last) = (min.map(|min| id(min)).transpose()?, None);
    for document in documents {
        let document = document?;
        // An id that is not valid BSON has no place in the order. The decoder reports it.
        let is_valid =
            |id: &RawBsonRef| id.as_document().is_none_or(|it| document::check(it).is_ok());
        let Some(current) = id(document).ok().filter(is_valid) else { continue };
        if previous.is_some_and(|previous| compare(previous, current).is_gt()) {
            return stray(document);
        }
        (previous, last) = (Some(current), Some(document));
    }
    match last.zip(max) {
        Some((last, max)) if compare(id(last)?, id(max)?).is_ge() => stray(last),
        _ => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use bson::rawdoc;

    use super::*;

    #[test]
    fn a_range_is_half_open_and_ascends() {
        let passes = |ids: &[i32]| {
            let documents: Vec<_> = ids.iter().map(|&id| rawdoc! { "_id": id }).collect();
            let (min, max) = (rawdoc! { "_id": 2.0 }, rawdoc! { "_id": 5_i64 });
            check(documents.iter().map(|it| Ok(it.as_ref())), Some(&min), Some(&max)).is_ok()
        };
        assert!(passes(&[]) && passes(&[2, 3, 3, 4]));
        assert!(!passes(&[1, 2]) && !passes(&[4, 5]) && !passes(&[2, 9, 3]));
    }
}
