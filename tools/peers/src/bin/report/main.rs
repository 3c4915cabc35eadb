//! `report METES BEVY [CHART.svg]` runs Metes and its peers on the same work, and prints the ratios.

mod chart;
mod frames;
mod kernels;
mod puts;

use std::fmt::Display;

use metes::stress::workload::Failure;

/// Whether a ratio meets its target.
enum Target {
    AtLeast(f64),
    AtMost(f64),
    None,
}

fn print_row(name: &str, figures: impl Display, ratio: f64, target: Target) {
    let verdict = |is_met| if is_met { "met" } else { "MISSED" };
    let target = match target {
        Target::AtLeast(least) => format!("at least {least}: {}", verdict(ratio >= least)),
        Target::AtMost(most) => format!("at most {most}: {}", verdict(ratio <= most)),
        Target::None => String::new(),
    };
    println!("  {name:40}{:>34}{ratio:10.2}  {target}", figures.to_string());
}

fn main() -> Result<(), Failure> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [metes, bevy, chart @ ..] = &arguments[..] else { return Err("name the `metes` and `bevy` programs".into()) };
    let races = frames::race_bevy(metes, bevy)?;
    frames::scale(metes)?;
    puts::race_ecs()?;
    kernels::race_reading()?;
    kernels::print_bandwidth();
    chart.first().map_or(Ok(()), |path| Ok(std::fs::write(path, chart::draw(&races))?))
}
