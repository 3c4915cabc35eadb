//! Colliders and their queries, `Raycast`, `TriggerArea` and the walker.

mod colliders;
mod limits;
mod loading;
mod raycasts;
mod triggers;
mod walker;
mod world;

use metes::components::MeshCollider;
use metes::glam::Vec3;
use metes::spatial::{Layers, Ray};
use metes::{MemoryFiles, Primitive};
use metes_testkit::batch::{At, Batch};
use metes_testkit::dice::{Dice, seeded_bytes};
use metes_testkit::glb::Glb;
use metes_testkit::{Stage, manifest, settings, spatial_trial};

trait Colliders {
    fn collider(&mut self, entity: u32, shape: Primitive, layers: u32, at: At) -> &mut Self;

    fn solid(&mut self, entity: u32, at: At) -> &mut Self {
        self.collider(entity, Primitive::Box, 3, at)
    }
}

impl Colliders for Batch {
    fn collider(&mut self, entity: u32, shape: Primitive, layers: u32, at: At) -> &mut Self {
        self.place(entity, at).set(entity, &MeshCollider { collision_mask: Some(layers), mesh: Some(shape.into()) })
    }
}

/// A square of ground named `ground_collider`, 8 m across and `side` points a side, that faces up.
fn sheet(side: usize, height: impl Fn(usize) -> f32) -> Glb {
    let along = |n: usize| 8.0 * n as f32 / (side - 1) as f32 - 4.0;
    let points: Vec<_> = (0..side * side).map(|n| [along(n % side), height(n), along(n / side)]).collect();
    let mut model = Glb::of_sheet(&points);
    model.json["nodes"][0]["name"] = "ground_collider".into();
    model
}

/// A scene of one parcel that has the model as `m.glb`.
fn stage_with(model: &Glb) -> Stage {
    let mut files = MemoryFiles::default();
    files.insert("m.glb", model.to_bytes()).unwrap();
    Stage::with(settings(|_| ()), &manifest("0,0"), files)
}

fn down(x: f32, z: f32) -> Ray {
    Ray::new(Vec3::new(x, 10.0, z), Vec3::NEG_Y, 20.0, Layers::ALL)
}

#[track_caller]
fn assert_near(found: impl Into<Vec3>, wanted: [f32; 3]) {
    let found = found.into();
    assert!(found.abs_diff_eq(wanted.into(), 1e-3), "{found} should be {wanted:?}");
}

#[test]
fn queries_and_triggers_agree_with_brute_force_on_every_back_end() {
    let counts: Vec<_> = (0..160)
        .map(|seed| {
            println!("seed {seed}");
            spatial_trial::run(&mut Dice(&seeded_bytes(seed, 3000)))
        })
        .collect();
    let total = |count: fn(&spatial_trial::Counts) -> usize| counts.iter().map(count).sum::<usize>();
    let totals =
        [total(|it| it.ray_hits), total(|it| it.sweep_hits), total(|it| it.overlaps), total(|it| it.trigger_events)];
    println!("{totals:?}");
    assert!(totals.iter().all(|&total| total > 200), "the trials met too little: {totals:?}");
}
