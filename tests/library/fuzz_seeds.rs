//! Replays the inputs in `fuzz/seeds` through their fuzz targets' trials.

use std::fs;
use std::path::Path;

use crate::support::dice::Dice;
use crate::support::players_trial::{self, PlainListener};
use crate::support::{
    bounds_trial, crdt_trial, manifest_trial, model_trial, motion_trial, players_file_trial, store_trial, terrain,
};

fn run_trial(target: &str, bytes: &[u8]) {
    match target {
        "bounds" => bounds_trial::run(&mut Dice(bytes)),
        "crdt" => crdt_trial::run(bytes),
        "geometry" => _ = crate::support::geometry_trial::run(&mut Dice(bytes)),
        "heightmap" => _ = terrain::map_trial::run(bytes),
        "manifest" => manifest_trial::run(bytes),
        "model" => model_trial::run(&mut Dice(bytes)),
        "motion" => _ = motion_trial::run(&mut Dice(bytes)),
        "players" => players_trial::run::<PlainListener>(&mut Dice(bytes)),
        "players_file" => players_file_trial::run(bytes),
        "pose" => crate::support::pose_trial::run(&mut Dice(bytes)),
        "spatial" => _ = crate::support::spatial_trial::run(&mut Dice(bytes)),
        "store" => store_trial::run(&mut Dice(bytes)),
        "sweep" => _ = crate::support::sweep_trial::run(&mut Dice(bytes)),
        "terrain" => terrain::trial::run(&mut Dice(bytes)),
        _ => panic!("add the fuzz target {target:?} to this list"),
    }
}

#[test]
fn every_fuzz_target_has_seeds_and_passes_on_them() {
    let fuzz = Path::new(env!("CARGO_MANIFEST_DIR")).join("fuzz");
    let list = |folder: &Path| {
        let entries = fs::read_dir(folder).unwrap_or_else(|error| panic!("{}: {error}", folder.display()));
        entries.map(|entry| entry.unwrap().path())
    };
    for source in list(&fuzz.join("fuzz_targets")) {
        let target = source.file_stem().unwrap().to_str().unwrap();
        for seed in list(&fuzz.join("seeds").join(target)) {
            println!("replaying {}", seed.display());
            run_trial(target, &fs::read(seed).unwrap());
        }
    }
}
