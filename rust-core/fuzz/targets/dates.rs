//! A table's dates. What comes before a bar is their pattern.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &str| {
    match input.split_once('|') {
        Some((pattern, cells)) => {
            ferrodoop_fuzz::column(Some(("ferrodoop.table.date_format", pattern)), "date", cells)
        }
        None => ferrodoop_fuzz::column(None, "date", input),
    }
});
