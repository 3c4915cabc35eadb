//! Models' boxes: valid and damaged glTF in every encoding, and arbitrary bytes as a file, as Draco and as meshopt.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| metes_testkit::model_trial::run(&mut metes_testkit::dice::Dice(bytes)));
