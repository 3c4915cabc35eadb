//! 224 players who all walk among 1,000 trigger areas.

use std::f32::consts::TAU;

use metes::components::TriggerArea;
use metes::glam::{Quat, Vec3};
use metes::{Manifest, MemoryFiles, Parcel, PlayerUpdate, Pose, Profile, Transform};
use metes_peers::{Target, median, print_row, time};
use metes_testkit::spatial_trial::trigger_events;
use metes_testkit::{FRAME, Stage, settings};
use parry3d::bounding_volume::{Aabb, BoundingVolume};
use parry3d::query::intersection_test;
use parry3d::shape::{Capsule, SharedShape};

use crate::parry::pose;

const PLAYERS: usize = 224;
const FRAMES: u32 = 60;
const AREAS: usize = 1000;
const PARCELS: i32 = 10;
const SIDE: f32 = 16.0 * PARCELS as f32;

pub fn run() {
    let parcels = (0..PARCELS * PARCELS).map(|n| Parcel::new(n % PARCELS, n / PARCELS));
    let mut stage = Stage::with(settings(|_| ()), &Manifest::new(parcels, Parcel::new(0, 0)), MemoryFiles::default());
    let mut rng = fastrand::Rng::with_seed(16);
    let mut area = || {
        let (is_sphere, scale) = (rng.u8(..4) == 0, Vec3::new(rng.f32(), rng.f32(), rng.f32()) * 4.0 + 1.0);
        let (position, rotation) =
            (Vec3::new(rng.f32() * SIDE, 1.0, rng.f32() * SIDE), Quat::from_rotation_y(rng.f32() * TAU));
        let (scene, half) = (stage.edit(), scale / 2.0);
        let entity = scene.spawn().unwrap();
        scene.set_transform(entity, &Transform { rotation, scale, ..Transform::at(position) }).unwrap();
        scene.set(entity, &TriggerArea { mesh: Some(is_sphere.into()), collision_mask: None }).unwrap();
        let shape =
            if is_sphere { SharedShape::ball(half.max_element()) } else { SharedShape::cuboid(half.x, half.y, half.z) };
        (pose(position, rotation), shape)
    };
    let areas: Vec<_> = (0..AREAS).map(|_| area()).collect();
    let boxes: Vec<Aabb> = areas.iter().map(|(pose, shape)| shape.compute_aabb(pose)).collect();
    let mut join = |n| {
        let centre = Vec3::new(rng.f32(), 0.0, rng.f32()) * (SIDE - 12.0) + 6.0;
        let profile = Profile::new(&format!("0x{n}"), "");
        (stage.world.players_mut().join(profile, Pose::default()).unwrap(), centre.with_y(0.0), rng.f32() * TAU)
    };
    let (players, avatar): (Vec<_>, _) = ((0..PLAYERS).map(&mut join).collect(), Capsule::new_y(0.65, 0.3));

    let feet = |frame: u32| {
        players.iter().map(move |&(id, centre, phase)| {
            (id, centre + Quat::from_rotation_y(phase + frame as f32 * 0.03) * Vec3::X * 5.0)
        })
    };
    let middles = |frame| feet(frame).map(|(_, feet)| pose(feet + Vec3::Y * 0.95, Quat::IDENTITY)).collect::<Vec<_>>();
    let touches = |middle: &_, (pose, shape): &(_, SharedShape)| {
        intersection_test(middle, &avatar, pose, &**shape).unwrap().intersecting
    };
    let (mut times, mut inside) = ([const { Vec::new() }; 3], 0_usize);
    // Each side runs many frames in a row, so that its data is in the cache.
    for last in (1..=5).map(|round| round * FRAMES) {
        for frame in last - FRAMES + 1..=last {
            for (id, feet) in feet(frame) {
                stage
                    .world
                    .players_mut()
                    .update(id, PlayerUpdate::Move { time: FRAME * frame, pose: Pose::at(feet) })
                    .unwrap();
            }
            times[2].push(time(|| stage.world.step(FRAME)));
            for (_, _, is_enter) in trigger_events(&stage.collect()) {
                inside = if is_enter { inside + 1 } else { inside - 1 };
            }
        }
        let mut counts = [0; 2];
        for middles in (last - FRAMES + 1..=last).map(middles) {
            let count = |middle| {
                let around = avatar.aabb(middle);
                boxes
                    .iter()
                    .zip(&areas)
                    .filter(|(aabb, area)| aabb.intersects(&around) && touches(middle, area))
                    .count()
            };
            times[1].push(time(|| counts[1] = middles.iter().map(count).sum()));
        }
        let (middles, count) = (middles(last), |middle: &_| areas.iter().filter(|area| touches(middle, area)).count());
        times[0].push(time(|| counts[0] = middles.iter().map(count).sum()));
        assert!(
            inside > 50 && counts.iter().all(|count: &usize| count.abs_diff(inside) <= 1),
            "{inside} and {counts:?}"
        );
    }
    let [exact, boxes_first, ours] = times.map(|times| median(times) * 1e3);
    println!(
        "{PLAYERS} moving players and {AREAS} trigger areas: microseconds for Metes's whole step, and for every pair"
    );
    for (name, theirs) in [("by parry3d's test of the shapes", exact), ("by their boxes first", boxes_first)] {
        print_row(name, format!("{ours:.1} and {theirs:.1}"), theirs / ours, Target::AtLeast(20.0));
    }
}
