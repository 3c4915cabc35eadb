use std::time::Duration;

use metes::{Fade, Shape, TerrainSettings};

use crate::rig::{FRAME, RADIUS, Rig, at, small};

const NEAR: [f64; 3] = [0.0, 10.0, 0.0];
const FAR: [f64; 3] = [0.0, 9000.0, 0.0];

/// A root that can split once.
fn square(change: impl FnOnce(&mut TerrainSettings)) -> Rig {
    let mut settings = small(TerrainSettings::new(Shape::Flat { size: 1000.0 }, 0.0), change);
    settings.max_level = Some(1);
    Rig::new(settings)
}

/// The share of pixels that show the children.
fn fine_share(rig: &Rig) -> f32 {
    rig.assert_covered_once();
    (0..300).filter(|&pixel| rig.deepest_shown((pixel as f32 + 0.5) / 300.0) == 1).count() as f32 / 300.0
}

#[test]
fn a_split_and_a_merge_each_take_three_seconds() {
    let mut rig = square(|_| ());
    rig.load(at(NEAR));
    for (eye, from, to) in [(NEAR, 0.0, 1.0), (FAR, 1.0, 0.0)] {
        for frame in 1..30 {
            rig.step(at(eye), FRAME);
            let progress = frame as f32 / 30.0;
            assert!((fine_share(&rig) - (from + (to - from) * progress)).abs() < 0.004);
            for node in rig.terrains.draws() {
                let is_new = f32::from(node.key.level) == to;
                assert!(
                    matches!((node.fade, is_new), (Fade::In(at), true) | (Fade::Out(at), false) if (at - progress).abs() < 1e-4)
                );
            }
        }
        rig.step(at(eye), FRAME + Duration::from_millis(1));
        assert_eq!((rig.terrains.stats().fading, fine_share(&rig)), (0, to));
    }
    assert_eq!(rig.uploaded.len(), 1);
}

#[test]
fn fades_can_be_turned_off() {
    let mut rig = square(|it| it.fade = Duration::ZERO);
    rig.load(at(NEAR));
    assert_eq!((rig.terrains.stats().fading, fine_share(&rig)), (0, 1.0));
}

#[test]
fn turning_back_in_a_fade_makes_no_jump() {
    let (mut rig, mut last) = (square(|_| ()), Vec::new());
    rig.load(at(NEAR));
    for (eye, frames) in [(NEAR, 12), (FAR, 5), (NEAR, 30), (FAR, 10), (NEAR, 4), (FAR, 40)] {
        for _ in 0..frames {
            rig.step(at(eye), FRAME);
            rig.assert_covered_once();
            let pixels: Vec<_> = (0..300).map(|pixel| rig.deepest_shown((pixel as f32 + 0.5) / 300.0)).collect();
            assert!(pixels.iter().zip(&last).filter(|(now, before)| now != before).count() <= 10);
            last = pixels;
        }
    }
    assert_eq!((fine_share(&rig), rig.uploads), (0.0, 5));
}

#[test]
fn a_teleport_does_not_wait_on_a_fade_for_each_level() {
    let mut rig = Rig::new(small(TerrainSettings::planet(), |it| it.detail = 0.5));
    let orbit = at([0.0, 3.0 * RADIUS, 0.0]);
    rig.settle(orbit);
    for (view, level) in [(at(NEAR), 20), (orbit, 0)] {
        let mut frames = 0;
        while frames == 0 || !rig.terrains.is_settled() {
            while rig.terrains.run_job(0) {}
            rig.step(view, FRAME);
            rig.assert_covered_once();
            frames += 1;
        }
        // A level lands in each frame. One fade for each would take 600.
        assert!(frames < 65 && rig.deepest_shown(0.5) == level, "{frames} frames");
    }
}

#[test]
fn a_camera_that_hovers_at_the_split_distance_splits_once() {
    let mut rig = square(|it| it.fade = Duration::ZERO);
    let altitude = (1..300).rev().map(|tens| f64::from(tens) * 10.0).find(|&altitude| {
        rig.load(at([0.0, altitude, 0.0]));
        rig.deepest_shown(0.5) == 1
    });
    for frame in 0..20 {
        rig.load(at([0.0, altitude.unwrap() + f64::from(frame % 2) * 100.0, 0.0]));
    }
    assert_eq!((rig.uploads, rig.deepest_shown(0.5)), (5, 1));
}
