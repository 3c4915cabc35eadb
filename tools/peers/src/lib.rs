//! What the programs that compare Metes with its peers have in common.

pub mod harness;
pub mod plain;

use std::fmt::Display;

/// Panics if there are no values.
pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// How many milliseconds `work` takes.
pub fn time(work: impl FnOnce()) -> f64 {
    let start = std::time::Instant::now();
    work();
    start.elapsed().as_secs_f64() * 1e3
}

/// The range that a ratio should be in.
#[derive(Clone, Copy)]
pub enum Target {
    AtLeast(f64),
    AtMost(f64),
    None,
}

/// Prints a line of a table: what was measured, the figures, their ratio, and whether that meets its target.
pub fn print_row(name: &str, figures: impl Display, ratio: f64, target: Target) {
    let verdict = |is_met| if is_met { "met" } else { "MISSED" };
    let target = match target {
        Target::AtLeast(least) => format!("at least {least}: {}", verdict(ratio >= least)),
        Target::AtMost(most) => format!("at most {most}: {}", verdict(ratio <= most)),
        Target::None => String::new(),
    };
    println!("  {name:40}{:>34}{ratio:10.2}  {target}", figures.to_string());
}
