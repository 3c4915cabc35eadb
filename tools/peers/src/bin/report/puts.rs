//! Transform puts, applied from the same bytes by `@dcl/ecs` under Node and by Metes, each on one thread.

use std::io::Write;
use std::process::{Command, Stdio};

use metes::stress::workload::{District, Failure, Layout, entity, plans};
use metes::{ComponentId, Manifest, MemoryFiles, Message, Parcel, World};
use metes_peers::{Target, median, print_row, time};
use serde_json::Value;

const ENTITIES: usize = 50_000;
/// The first makes the entities, and is not timed.
const BATCHES: u32 = 22;

pub fn compare_with_ecs() -> Result<(), Failure> {
    let mut plan =
        plans(&[District { layout: Layout::Standard, entities: ENTITIES, scenes: 1 }]).next().ok_or("no scene")?;
    let mut bytes = Vec::new();
    for timestamp in 1..=BATCHES {
        for (index, transform) in plan.transforms.iter_mut().enumerate() {
            transform.position.x += 0.05;
            let (entity, data) = (entity(index, 0), &transform.to_bytes());
            Message::Put { entity, component: ComponentId::TRANSFORM, timestamp, data }.write(&mut bytes);
        }
    }
    let batch_length = bytes.len() / BATCHES as usize;

    let mut node = Command::new("node");
    node.args([concat!(env!("CARGO_MANIFEST_DIR"), "/puts.cjs"), &batch_length.to_string()]);
    let mut node = node.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    node.stdin.take().ok_or("Node has no input")?.write_all(&bytes)?;
    let theirs: Value = serde_json::from_slice(&node.wait_with_output()?.stdout)?;
    let their_times: Vec<f64> = serde_json::from_value(theirs["milliseconds"].clone())?;

    let mut world = World::default();
    let id = world.add_scene(&Manifest::new(plan.parcels, Parcel::default()), MemoryFiles::default())?;
    let (scene, mut our_times) = (world.scene_mut(id)?, Vec::new());
    for batch in bytes.chunks(batch_length) {
        our_times.push(time(|| scene.apply(batch).unwrap()));
    }
    let ours: Vec<f32> = scene.entities().filter_map(|it| it.transform()).map(|it| it.position.x).collect();
    assert!(ours == serde_json::from_value::<Vec<f32>>(theirs["xs"].clone())?, "the two ended in different states");
    assert!(ours.into_iter().eq(plan.transforms.iter().map(|it| it.position.x)));

    let [theirs, ours] = [their_times, our_times].map(|times| median(times[1..].to_vec()) * 1e6 / ENTITIES as f64);
    println!("On one thread");
    print_row(
        "A Transform put: @dcl/ecs, and Metes",
        format!("{theirs:.0} ns, {ours:.1}"),
        theirs / ours,
        Target::AtLeast(100.0),
    );
    Ok(())
}
