//! `report METES BEVY PLAIN FLECS [CHART.svg]` runs Metes and its peers on the same work, and prints the ratios.

mod chart;
mod frames;
mod kernels;
mod puts;

use metes::stress::workload::Failure;

fn main() -> Result<(), Failure> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [metes, bevy, plain, flecs, chart @ ..] = &arguments[..] else {
        return Err("the arguments are the paths of the programs `metes`, `bevy`, `plain` and `flecs`".into());
    };
    let comparisons = frames::compare_with_peers(metes, [bevy, plain, flecs])?;
    frames::scale(metes)?;
    puts::compare_with_ecs()?;
    kernels::compare_with_reading()?;
    kernels::print_bandwidth();
    if let Some(path) = chart.first() {
        std::fs::write(path, chart::draw(&comparisons))?;
    }
    Ok(())
}
