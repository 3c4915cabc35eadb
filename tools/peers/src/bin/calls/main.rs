//! `calls [ENTITIES...] [WORD...]` times each public call that handles many things against a plain loop, on one thread.
//!
//! Each row checks that the two sides got the same answer. With words, only the rows that have one in their name run.

mod fixture;
mod frame;
mod kernels;
mod messages;

use fixture::Times;
use metes::stress::workload::Failure;
use metes_peers::{Target, print_row};

/// A row's name, the most that its ratio may be, and the function that measures it for a number of entities.
type Row = (&'static str, Option<f64>, fn(usize) -> Times);

const ROWS: &[Row] = &[
    ("A whole frame, one entity at a time", Some(1.25), frame::one_at_a_time),
    ("A whole frame, in bulk", Some(1.25), frame::in_bulk),
    ("step with tweens", Some(1.0), frame::tweens),
    ("step with billboards", Some(1.0), frame::billboards),
    ("collect with tweens", Some(2.0), messages::collect),
    ("apply with mixed puts", Some(2.0), messages::mixed_puts),
    ("A first load, with its step", Some(2.0), messages::first_load),
    ("write_state", None, messages::write_state),
    ("bounds of each entity", Some(4.0), frame::bounds),
    ("Changes::copy_bounds", Some(4.0), frame::copy_bounds),
    ("verdict of each entity", None, frame::verdicts),
    ("Verdicts from matrix_runs", None, frame::verdict_runs),
    ("Boxes::transform", None, kernels::transform_boxes),
    ("Land::test_all", None, kernels::test_boxes),
    ("Frustum::cull", None, kernels::cull_spheres),
];

fn main() -> Result<(), Failure> {
    let (sizes, words): (Vec<_>, Vec<_>) = std::env::args().skip(1).partition(|it| it.parse::<usize>().is_ok());
    let mut sizes: Vec<usize> = sizes.iter().map(|size| size.parse()).collect::<Result<_, _>>()?;
    let is_chosen = |&&(name, ..): &&Row| words.is_empty() || words.iter().any(|word| name.contains(word));
    if sizes.is_empty() {
        sizes = vec![300, 10_000, 1_000_000];
    }
    for entities in sizes {
        println!("{entities} entities on one thread: Metes's time for each, the plain loop's, and their ratio");
        // Fixed costs weigh more in a small scene.
        let allowance = if entities < 1000 { 1.5 } else { 1.0 };
        for &(name, limit, measure) in ROWS.iter().filter(is_chosen) {
            let Times { metes, plain } = measure(entities);
            let [metes, plain] = [metes, plain].map(|milliseconds| milliseconds * 1e6 / entities as f64);
            let target = limit.map_or(Target::None, |limit| Target::AtMost(limit * allowance));
            print_row(name, format!("{metes:.2} ns, {plain:.2}"), metes / plain, target);
        }
        println!();
    }
    Ok(())
}
