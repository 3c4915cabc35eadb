//! Arbitrary tweens, billboards, attachments and players, against the references and a newly built scene.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    metes_testkit::motion_trial::run(&mut metes_testkit::dice::Dice(bytes));
});
