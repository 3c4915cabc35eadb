//! Arbitrary bytes as a heightmap of each format, and as saved edits.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    metes_testkit::terrain::map_trial::run(bytes);
});
