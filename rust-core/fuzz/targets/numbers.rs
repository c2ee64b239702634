//! A table's numbers, in every notation.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: (u8, &str)| {
    let options: [&[&str]; 3] = [&[], &["--decimal-mark", "."], &["--decimal-mark", ","]];
    let declared = ["long", "double", "decimal(38,4)", "number"];
    let (choice, cells) = (usize::from(input.0), input.1);
    ferrodoop_fuzz::column(options[choice % 3], declared[choice % 4], cells);
});
