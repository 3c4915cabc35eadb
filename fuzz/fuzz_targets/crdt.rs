//! Arbitrary bytes into the CRDT reader. A batch changes nothing, or merges as the reference says.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| metes_testkit::crdt_trial::run(bytes));
