//! Merges sorted blocks into one stream of rows, with one row for each group.

use crate::Result;
use crate::ops::sort::Merge;
use crate::plan::Pipeline;

#[derive(Default)]
pub struct Combiner {
    merge: Merge,
    /// The group that the next row may still belong to. No key is empty, so that means none.
    key: Vec<u8>,
    state: Vec<u8>,
    spare: Vec<u8>,
}

impl Combiner {
    /// Emits the key and the value of each row that is complete. Without a block, that is all the rest.
    #[inline(always)]
    pub fn add(
        &mut self,
        block: Option<Vec<u8>>,
        pipeline: &Pipeline,
        mut emit: impl FnMut(&[u8], &[u8]) -> Result<()>,
    ) -> Result<()> {
        let Self { merge, key: group, state, spare } = self;
        let Some(functions) = &pipeline.functions else {
            return match block {
                Some(block) => merge.add(block, emit),
                None => merge.finish(emit),
            };
        };
        let push = |key: &[u8], value: &[u8]| {
            if key == &group[..] {
                let combined = functions.combine_row(key, state, value, spare);
                if !combined.map_err(|error| pipeline.name_group(error, key, value))? {
                    std::mem::swap(state, spare);
                }
                return Ok(());
            } else if !group.is_empty() {
                emit(group, state)?;
            }
            key.clone_into(group);
            value.clone_into(state);
            Ok(())
        };
        let Some(block) = block else {
            merge.finish(push)?;
            let last = std::mem::take(group);
            return if last.is_empty() { Ok(()) } else { emit(&last, state) };
        };
        merge.add(block, push)
    }
}
