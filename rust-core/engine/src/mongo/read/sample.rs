//! Random samples of what a job would read.

use bson::{Bson, doc};

use super::reader::Reader;
use super::scan::Scan;
use crate::Result;
use crate::formats::Depth;
use crate::io::Source;
use crate::mongo::extent::{Extent, id};
use crate::mongo::options::ReadOptions;
use crate::mongo::query::{Query, mentions};
use crate::mongo::split::Split;
use crate::types::Schema;

/// Caps a collection's sample by size, so that fewer documents are drawn if they are large.
const SAMPLE_BYTES: u64 = 64 << 20;

/// The most bytes of ids in one `$in` query.
const ID_BYTES: usize = 4 << 20;

/// Filter operators that `find` supports and an aggregation's `$match` does not.
const FIND_FILTERS: [&str; 3] = ["$near", "$nearSphere", "$where"];

/// Whether a projection operator needs `find`. In an aggregation, `$slice` has another meaning and
/// `$meta` drops the other fields.
fn is_find_projection(name: &str) -> bool {
    ["$elemMatch", "$meta", "$slice"].contains(&name) || name.ends_with(".$")
}

fn sampled(mut query: Query, size: u64) -> Query {
    query.stages.push(doc! { "$sample": { "size": size as i64 } });
    query
}

fn sample_ids(whole: &Split, query: &Query, size: u64, options: &ReadOptions) -> Result<Vec<Bson>> {
    let (uri, ids) = (whole.uri(options)?.clone(), sampled(query.candidates(), size));
    let mut scan = Scan::open(uri, whole.origin.clone(), Extent::Whole, ids, options.retry_time)?;
    let (mut ids, mut bytes) = (Vec::new(), 0);
    while scan.step(|drawn| {
        bytes += drawn.as_bytes().len();
        if bytes <= ID_BYTES {
            ids.push(id(drawn)?.try_into()?);
        }
        Ok(())
    })? {}
    Ok(ids)
}

/// Limits the job's query to about `size` documents. `$sample` needs an aggregation, so a find-only
/// projection samples the ids first, and a find-only filter takes its first matches, as a glance does.
fn query(whole: &Split, depth: Depth, size: u64, options: &ReadOptions) -> Result<Query> {
    let mut query = options.query();
    if depth == Depth::Glance && !query.stages.is_empty() {
        query.stages.push(doc! { "$limit": size as i64 });
    } else if query.stages.is_empty()
        && (depth == Depth::Glance || mentions(&query.filter, &|name| FIND_FILTERS.contains(&name)))
    {
        query.limit = Some(size);
    } else if query.stages.is_empty() && mentions(&query.projection, &is_find_projection) {
        let ids = sample_ids(whole, &query, size, options)?;
        query.filter = doc! { "$and": [{ "_id": { "$in": ids } }, query.candidates().filter] };
    } else {
        query = sampled(query, size);
    }
    Ok(query)
}

/// Reads a sample of each collection among these splits, in proportion to its size.
pub fn samples(
    splits: &[Vec<u8>],
    depth: Depth,
    wanted: u64,
    schema: &Schema,
    options: &ReadOptions,
) -> Result<Vec<Box<dyn Source>>> {
    let mut collections: Vec<Split> = Vec::new();
    for split in splits {
        let split = Split::from_bytes(split)?;
        match collections.last_mut() {
            Some(last) if last.origin.uri == split.origin.uri => last.rows += split.rows,
            _ => {
                let origin = split.origin.for_estimates();
                collections.push(Split { extent: Extent::Whole, origin, ..split });
            }
        }
    }
    let rows: u64 = collections.iter().map(|whole| whole.rows.max(1)).sum();
    let sample = |whole: Split| {
        let most = (SAMPLE_BYTES / whole.origin.row_bytes.max(1)).max(100);
        let size = (wanted * whole.rows.max(1)).div_ceil(rows).min(most);
        let query = query(&whole, depth, size, options)?;
        Ok(Box::new(Reader::open(whole, schema, options, query)?) as _)
    };
    collections.into_iter().map(sample).collect()
}
