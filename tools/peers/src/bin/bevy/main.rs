//! `bevy WORLD SCENES MOVING FRAMES on|off` times Bevy on a million entities and two threads, with its static
//! optimisation on or off, and prints JSON. Then it holds the outcome against Metes's, which it does not time.

mod rival;

use std::hint::black_box;
use std::time::Duration;

use bevy_tasks::{ComputeTaskPool, TaskPoolBuilder};
use bevy_transform::systems::StaticTransformOptimizations::{Disabled, Enabled};
use metes::stress::memory;
use metes::stress::workload::{District, Failure, Layout, Workload};
use metes::{Verdict, World};
use metes_peers::{median, time};
use rival::Rival;
use serde_json::json;

const ENTITIES: usize = 1_000_000;
/// The list of entities is the harness's, and not Bevy's.
const HARNESS_MIB: f64 = (ENTITIES * size_of::<bevy_ecs::entity::Entity>()) as f64 / (1 << 20) as f64;

fn main() -> Result<(), Failure> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [world, scenes, moving, frames, optimised] = &arguments[..] else {
        return Err("five arguments, please".into());
    };
    let layout = match world.as_str() {
        "standard" => Layout::Standard,
        "city" => Layout::City,
        "chains" => Layout::Chains,
        _ => return Err(format!("Bevy has no world {world:?}").into()),
    };
    let districts = &[District { layout, entities: ENTITIES, scenes: scenes.parse()? }];
    // Of a matrix's largest entry. The two round differently, and a chain adds that up a thousand times.
    let tolerance = if layout == Layout::Chains { 1e-4 } else { 2e-5 };
    let (moving, frames): (f64, u32) = (moving.parse()?, frames.parse()?);

    ComputeTaskPool::get_or_init(|| TaskPoolBuilder::new().num_threads(2).build());
    let mut rival = Rival::new(districts, if optimised == "on" { Enabled } else { Disabled });
    rival.step();
    let frame = |frame| (time(|| rival.nudge(moving, frame)), time(|| _ = black_box(rival.step())));
    let (moves, steps) = (0..frames).map(frame).unzip();
    let peak = memory::peak_mib().map(|peak| peak - HARNESS_MIB);

    let mut ours = World::default();
    let workload = Workload::of(&mut ours, districts)?;
    (0..frames).for_each(|frame| workload.nudge(&mut ours, moving, frame));
    ours.step(Duration::ZERO);
    let (mut compared, mut worst, mut wrongly_inside, mut wrongly_outside) = (0, 0.0f32, 0, 0);
    for (own, (matrix, outside)) in ours.scenes().flat_map(|(_, scene)| scene.entities()).zip(rival.results()) {
        let size = matrix.iter().fold(1.0, |size, value| value.abs().max(size));
        for (ours, theirs) in own.world_matrix().to_cols_array().into_iter().zip(matrix) {
            let difference = (ours - theirs).abs() / size;
            assert!(difference < tolerance, "{:?} is not Bevy's {matrix:?}", own.world_matrix());
            worst = worst.max(difference);
        }
        compared += 1;
        wrongly_inside += usize::from(!outside && own.verdict() == Verdict::Outside);
        wrongly_outside += usize::from(outside && own.verdict() == Verdict::Inside);
    }
    assert_eq!(compared, ENTITIES);
    // Two corners miss what is between them, and rounding tips a few boxes either way.
    assert!(
        wrongly_inside < ENTITIES / 100 && wrongly_outside < ENTITIES / 10_000,
        "{wrongly_inside}, {wrongly_outside}"
    );

    let figures = json!({
        "frame_ms": {"median": median(steps)},
        "move_ms": {"median": median(moves)},
        "peak_memory_mib": peak,
        "worst_difference": worst,
        "wrongly_inside": wrongly_inside,
        // So that whoever timed Metes can see that it was on this very work.
        "state_hash": format!("{:016x}", ours.state_hash()),
    });
    println!("{figures}");
    Ok(())
}
