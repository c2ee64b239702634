//! A table's numbers, in every notation.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: (u8, &str)| {
    let marks = [None, Some("."), Some(",")].map(|mark| Some(("ferrodoop.decimal_mark", mark?)));
    let declared = ["long", "double", "decimal(38,4)", "number"];
    let (choice, cells) = (usize::from(input.0), input.1);
    ferrodoop_fuzz::column(marks[choice % 3], declared[choice % 4], cells);
});
