//! Dumps and JSON.
#![no_main]

use ferrodoop_engine::document::{self, json};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    if let [choice, cut, content @ ..] = data {
        let _ = ferrodoop_fuzz::map(*choice, "in.bson", *cut, content);
        let _ = ferrodoop_fuzz::map(*choice, "in.json", *cut, content);
        // JSON that we have written must come back as the same JSON.
        let canonical = |bson: &[u8]| document::to_json(bson, "", json::Form::Canonical);
        if let Ok(Some(text)) = canonical(content) {
            assert_eq!(json::to_bson(&text).and_then(|bson| canonical(&bson)), Ok(Some(text)));
        }
    }
});
