//! Arbitrary bytes as a players file.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| metes_testkit::players_file_trial::run(bytes));
