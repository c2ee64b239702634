//! Two shuffle blocks, as a reducer gets them.
#![no_main]

use ferrodoop_engine::base::Report;
use ferrodoop_engine::exec::Resources;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let [choice, cut, blocks @ ..] = data else { return };
    let stage = ferrodoop_fuzz::job(choice % 7).expect("these are valid");
    let (first, second) = blocks.split_at(blocks.len().min(usize::from(*cut)));
    let mut reduce =
        stage.reduce(&Resources::least(), ferrodoop_fuzz::context()).expect("nothing is opened");
    let mut report = Report::default();
    let written =
        [first, second].iter().try_for_each(|block| reduce.write(block.to_vec(), &mut report));
    while written.is_ok() && reduce.finish(&mut report) == Ok(true) {}
});
