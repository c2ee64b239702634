//! Delimited text and SequenceFiles.
#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    if let [choice, cut, content @ ..] = data {
        let _ = ferrodoop_fuzz::map(2 + choice % 12, "a.log", *cut, content);
    }
});
