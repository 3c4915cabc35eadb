use metes::glam::{DVec3, Quat, Vec3};
use metes::spatial::{Capsule, Layers};
use metes::world::Walker;
use metes_testkit::Stage;
use metes_testkit::batch::{Batch, at};

use crate::{Colliders, sheet, stage_with};

/// Walks from (2, 0, 8) for four seconds, and checks that it never sinks into anything.
fn walk(stage: &Stage, velocity: Vec3) -> Walker {
    let (mut walker, mut found) = (Walker::new(DVec3::new(2.0, 0.0, 8.0)), Vec::new());
    for _ in 0..120 {
        walker.walk(&stage.world, velocity, 1.0 / 30.0);
        stage.world.overlap(Capsule { radius: 0.295, ..walker.capsule() }, Layers::PHYSICS, &mut found);
        assert_eq!(found, [], "{walker:?}");
    }
    walker
}

fn stage_of(batch: &mut Batch) -> Stage {
    let mut stage = Stage::new("0,0");
    stage.play(&batch.take());
    stage
}

#[track_caller]
fn assert_stands(walker: Walker, wanted: [f64; 3], tolerance: f64) {
    assert!(
        walker.is_grounded() && walker.position.abs_diff_eq(wanted.into(), tolerance),
        "{walker:?} should be at {wanted:?}"
    );
}

#[test]
fn it_climbs_stairs_but_not_a_high_step() {
    for (rise, speed, wanted) in
        [(0.2, 2.0, [10.0, 1.6, 8.0]), (0.34, 2.0, [10.0, 2.72, 8.0]), (0.4, 2.0, [3.7, 0.0, 8.0])]
    {
        let mut batch = Batch::default();
        for n in 0..8 {
            batch.solid(512 + n, at(7.0 + 0.3 * n as f32, rise * (n as f32 + 0.5), 8.0).sized(6.0, rise, 4.0));
        }
        assert_stands(walk(&stage_of(&mut batch), Vec3::X * speed), wanted, 0.01);
    }
}

#[test]
fn it_slides_along_a_wall_of_many_pieces_and_stops_in_a_corner() {
    let mut batch = Batch::default();
    (0..14).for_each(|n| _ = batch.solid(512 + n, at(1.0 + n as f32, 1.0, 9.5).sized(1.0, 2.0, 1.0)));
    assert_stands(walk(&stage_of(&mut batch), Vec3::new(2.0, 0.0, 2.0)), [10.0, 0.0, 8.7], 0.05);
    (0..14).for_each(|n| _ = batch.solid(512 + n, at(1.0 + n as f32, 1.0, 9.5).sized(1.0, 2.0, 1.0)));
    batch.solid(600, at(6.5, 1.0, 8.0).sized(1.0, 2.0, 4.0));
    assert_stands(walk(&stage_of(&mut batch), Vec3::new(40.0, 0.0, 40.0)), [5.7, 0.0, 8.7], 0.01);
}

#[test]
fn it_climbs_a_gentle_slope_but_not_a_steep_one() {
    for (degrees, climbs) in [(20.0_f32, true), (44.0, true), (50.0, false), (80.0, false)] {
        let mut stage = stage_with(&sheet(5, |_| 0.0));
        let slope = at(6.0, 0.0, 8.0).rotated(Quat::from_rotation_z(degrees.to_radians()).to_array());
        stage.play(&Batch::default().model(512, "m.glb", slope).take());
        let walker = walk(&stage, Vec3::X * 1.5);
        assert!(
            if climbs { walker.position.x > 7.95 && walker.position.y > 0.7 } else { walker.position.y < 0.1 },
            "{degrees}: {walker:?}"
        );
    }
}

#[test]
fn it_jumps_hits_its_head_and_falls_off_a_ledge() {
    let stage = stage_of(Batch::default().solid(512, at(2.0, 0.5, 8.0)).solid(513, at(2.0, 3.5, 8.0)));
    let (mut walker, mut highest) = (Walker::new(DVec3::new(2.0, 1.2, 8.0)), 0.0_f64);
    (0..30).for_each(|_| walker.walk(&stage.world, Vec3::ZERO, 1.0 / 30.0));
    assert_stands(walker, [2.0, 1.0, 8.0], 1e-3);
    walker.upward_speed = 9.0;
    for _ in 0..30 {
        walker.walk(&stage.world, Vec3::NAN, 1.0 / 30.0);
        highest = highest.max(walker.position.y);
    }
    assert!((highest - 1.4).abs() < 1e-3, "{highest}");
    (0..60).for_each(|_| walker.walk(&stage.world, Vec3::X, 1.0 / 30.0));
    assert_stands(walker, [4.0, 0.0, 8.0], 0.2);
}

#[test]
fn a_rising_floor_carries_it() {
    let (mut stage, mut batch, mut walker) =
        (Stage::new("0,0"), Batch::default(), Walker::new(DVec3::new(8.0, 0.5, 8.0)));
    for frame in 0..=40 {
        stage.play(&batch.solid(512, at(8.0, frame as f32 * 0.05, 8.0)).take());
        walker.walk(&stage.world, Vec3::ZERO, 1.0 / 30.0);
    }
    assert_stands(walker, [8.0, 2.5, 8.0], 1e-3);
}
