//! Telling scenes about 224 moving players, beside encoding every player for every scene.

mod ratios;

use std::hint::black_box;

use criterion::Criterion;
use metes::{ComponentId, Message, Messages, SceneId, Transform, World};
use metes_testkit::crowd::Crowd;
use metes_testkit::settings;
use metes_testkit::workload::Workload;
use ratios::Timings;

type Tell = fn(&mut World, SceneId, u32, &mut Vec<u8>);

type See<'a> = dyn FnMut(&[u8]) + 'a;

fn collect(world: &mut World, id: SceneId, _: u32, out: &mut Vec<u8>) {
    world.collect(id, out).unwrap();
}

/// The baseline, at its best: it sends only Transforms, with the same encoder and into the same buffer.
fn encode_everyone(world: &mut World, id: SceneId, timestamp: u32, out: &mut Vec<u8>) {
    let origin = world.scene(id).unwrap().origin();
    for player in world.players().iter() {
        let pose = player.pose();
        let data =
            &Transform { rotation: pose.rotation, ..Transform::at((pose.position - origin).as_vec3()) }.to_bytes();
        Message::Put { entity: player.entity().unwrap(), component: ComponentId::TRANSFORM, timestamp, data }
            .write(out);
    }
}

/// A frame moves the 224 remote players, the primary player and the camera, then calls `see` with each scene's batch.
fn frames(scenes: usize, tell: Tell) -> impl FnMut(&mut See) {
    let mut world = World::new(settings(|_| ()));
    Workload::build(&mut world, 0, scenes).unwrap();
    let crowd = Crowd::join(&mut world, 225).unwrap();
    let (ids, mut batch, mut frame) = (world.scenes().map(|(id, _)| id).collect::<Vec<_>>(), Vec::new(), 0);
    move |see| {
        frame += 1;
        crowd.walk(&mut world, frame).unwrap();
        for &id in &ids {
            batch.clear();
            tell(&mut world, id, frame, &mut batch);
            see(&batch);
        }
    }
}

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    for scenes in [10, 1000] {
        let mut timings = Timings::new(&mut criterion, &format!("{scenes} scenes"), 1);
        let mut counts = Vec::new();
        for (name, tell) in [("every player for every scene", encode_everyone as Tell), ("collect", collect)] {
            let (mut frame, mut messages) = (frames(scenes, tell), 0);
            frame(&mut |_| ());
            frame(&mut |batch| messages += Messages::new(batch).count());
            counts.push(messages);
            timings.measure(name, || frame(&mut |batch| _ = black_box(batch)));
        }
        let remote = counts[1] - 2 * scenes;
        assert!(counts[0] == 225 * scenes && remote <= 2 * 224);
        timings.print_speed_ups("frame");
        println!(
            "  Messages in a frame: {} against {} for the primary player and the camera, and {remote} others.\n",
            counts[0],
            2 * scenes
        );
    }
    println!("The target at 1000 scenes is 10 times.");
}
