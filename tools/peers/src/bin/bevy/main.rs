//! `bevy on|off WORLD ENTITIES SCENES MOVING FRAMES` times Bevy on two threads, with its static optimisation on or off,
//! and prints JSON.

mod peer;

use bevy_tasks::{ComputeTaskPool, TaskPoolBuilder};
use bevy_transform::systems::StaticTransformOptimizations::{Disabled, Enabled};
use metes::stress::workload::Failure;
use metes_peers::harness::{Job, THREADS};
use peer::Bevy;

fn main() -> Result<(), Failure> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let (optimisations, job) = match arguments.split_first() {
        Some((first, rest)) if first == "on" => (Enabled, Job::parse(rest)?),
        Some((first, rest)) if first == "off" => (Disabled, Job::parse(rest)?),
        _ => return Err("the first argument must be `on` or `off`".into()),
    };
    ComputeTaskPool::get_or_init(|| TaskPoolBuilder::new().num_threads(THREADS).build());
    let mut figures = job.measure(&mut Bevy::new(&job.districts, optimisations))?;

    // The table from a scene's entity numbers to Bevy's entities counts as one of the client's arrays.
    let table_mib = (job.districts[0].entities * size_of::<bevy_ecs::entity::Entity>()) as f64 / f64::from(1 << 20);
    figures["client_memory_mib"] = figures["client_memory_mib"].as_f64().map(|mib| mib + table_mib).into();
    println!("{figures}");
    Ok(())
}
