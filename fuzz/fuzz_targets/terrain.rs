//! Arbitrary terrains, flights and orders of jobs, against plain rays and a terrain that has no past.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| metes_testkit::terrain::trial::run(&mut metes_testkit::dice::Dice(bytes)));
