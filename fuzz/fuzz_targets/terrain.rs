//! Arbitrary terrains, flights and orders of jobs, against simple ray casts and a newly built terrain.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| metes_testkit::terrain::trial::run(&mut metes_testkit::dice::Dice(bytes)));
