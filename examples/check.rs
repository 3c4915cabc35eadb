//! Checks scenes with their code, and reads the report as data.
//!
//! `cargo run --example check -- PATH...`

use metes::check::{self, CheckSettings};

fn main() -> std::io::Result<()> {
    let paths: Vec<_> = std::env::args_os().skip(1).collect();
    let report = check::run(&paths, &CheckSettings::default())?;
    for scene in &report.scenes {
        println!("{}: {:?}, with {} entities", scene.path, scene.outcome(), scene.entities.len());
        scene.faults.iter().for_each(|fault| println!("  {}: {}", fault.entity.label(), fault.finding().parts[0]));
        scene.problems.iter().for_each(|problem| println!("  {problem:?}"));
    }
    Ok(())
}
