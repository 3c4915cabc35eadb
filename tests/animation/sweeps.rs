//! Sweeps of clips, tweens and billboards, alone and together.

use std::f32::consts::{FRAC_PI_2, PI};

use metes::bounds::{Budget, Fit};
use metes::components::pb_tween::Mode;
use metes::components::{Billboard, MoveContinuous, PbAnimationState, RotateContinuous, Tween, TweenLoop};
use metes::glam::{Quat, Vec3};
use metes::scene::{Motion, OutOfBudget, Sweep, SweptBreach};
use metes::{MemoryFiles, Pose, Primitive};

use crate::support::animated_models::{animator, playing, sliding_cube};
use crate::support::batch::{Batch, at};
use crate::support::glb::Glb;
use crate::support::sweep_trial::{self, Outcome};
use crate::support::tweens::{grow, quaternion, sequence, slide, vector};
use crate::support::{Stage, id, manifest, settings};
use crate::{assert_near, for_seeds, stage_of};

fn worst(sweep: &Sweep) -> Option<SweptBreach> {
    sweep.worst(&mut Sweep::BUDGET.clone()).unwrap()
}

fn staged(batch: &mut Batch) -> Stage {
    let mut stage = Stage::new("0,0");
    stage.world.players_mut().set_camera(Pose::at([-100.0, 1.0, 8.0])).unwrap();
    stage.play(&batch.take());
    stage
}

pub fn spin(axis: Vec3, speed: f32) -> Tween {
    let direction = quaternion(Quat::from_axis_angle(axis, 1.0));
    Tween { mode: Some(Mode::RotateContinuous(RotateContinuous { direction, speed })), ..Tween::default() }
}

pub fn billboard(mode: i32) -> Billboard {
    Billboard { billboard_mode: Some(mode), ..Billboard::default() }
}

/// A blade that is upright at both keys, and lies to the north between them.
pub fn blade(length: f32) -> Glb {
    let mut model = Glb::of_boxes(&[("Blade", [0.0; 3], [0.0, length, 0.0])]);
    let turns = [0.01, PI - 0.01].map(|angle| Quat::from_rotation_x(angle).to_array());
    model.even_channel("swing", (0, "rotation"), 60.0, &turns);
    model
}

#[test]
fn sweeps_hold_every_small_step_and_are_loose_by_1_cm_at_most() {
    let mut outcomes = Vec::new();
    for_seeds(160, |dice| outcomes.push(sweep_trial::run(dice)));
    let count = |outcome| outcomes.iter().filter(|&&it| it == outcome).count();
    let counts = [Outcome::Inside, Outcome::Outside, Outcome::Undecided].map(count);
    assert!(counts[0] > 30 && counts[1] > 30 && counts[2] < 10, "{counts:?}");
}

#[test]
fn the_last_key_of_a_loop_counts_though_it_is_held_for_no_time() {
    let mut model = sliding_cube(&[("jump", 0.35, &[[0.0; 3], [0.0; 3], [0.0, 0.0, 9.0]])]);
    model.json["animations"][0]["samplers"][0]["interpolation"] = "STEP".into();
    for speed in [1.0, -0.7] {
        let mut stage = stage_of(&model);
        let state = PbAnimationState { speed: Some(speed), ..playing("jump") };
        stage.edit().set(id(512), &animator(vec![state])).unwrap();
        (0..2).for_each(|_| _ = stage.step());
        assert_near(worst(&stage.entity(512).sweep()).unwrap().breach.metres(), 1.5, 0.01);
    }
}

#[test]
fn the_worst_of_a_clip_is_found_between_its_keys() {
    let mut stage = stage_of(&blade(10.0));
    stage.step();
    let found = worst(&stage.entity(512).sweep()).unwrap();
    assert_near(found.breach.metres(), 2.0, 0.005);
    assert!(matches!(found.motions[..], [Motion::Clip { clip: 0, time }] if (time - 30.0).abs() < 0.6), "{found:?}");
}

#[test]
fn a_sweep_is_never_tight_and_is_loose_by_under_1_cm() {
    for (length, fits) in [(8.04, true), (8.0501, false)] {
        let mut stage = stage_of(&blade(length));
        stage.step();
        assert_eq!(stage.entity(512).sweep().fits(&mut Sweep::BUDGET.clone()), fits, "{length} m");
    }
}

#[test]
fn one_stray_key_among_thousands_is_found() {
    let mut places = vec![[0.0; 3]; 20_000];
    places[12_345] = [0.0, 0.0, 9.0];
    let mut stage = stage_of(&sliding_cube(&[("twitch", 19.999, &places)]));
    stage.step();
    let found = worst(&stage.entity(512).sweep()).unwrap();
    assert_near(found.breach.metres(), 1.5, 0.02);
    assert!(matches!(found.motions[..], [Motion::Clip { time, .. }] if (time - 12.345).abs() < 1e-4));
}

#[test]
fn a_clip_is_swept_at_its_weight_and_any_other_on_request() {
    let mut stage = stage_of(&sliding_cube(&[("away", 1.0, &[[0.0; 3], [0.0, 0.0, 10.0]])]));
    stage.edit().set(id(512), &animator([PbAnimationState { weight: Some(0.7), ..playing("away") }])).unwrap();
    stage.step();
    let sweep = stage.entity(512).sweep();
    assert!(worst(&sweep).is_none());
    assert_near(worst(&sweep.with_clip(0)).unwrap().breach.metres(), 2.5, 0.005);
}

#[test]
fn a_clip_and_a_parents_tween_add_up_though_each_fits_alone() {
    let mut stage = stage_of(&sliding_cube(&[("east", 1.0, &[[0.0; 3], [-5.0, 0.0, 0.0]])]));
    let mut batch = Batch::default();
    batch.clock = 10;
    stage.play(&batch.place(512, at(0.0, 0.0, 0.0).under(513)).set(513, &slide(8.0, 13.0)).take());
    let sweep = stage.entity(512).sweep();
    let found = worst(&sweep).unwrap();
    assert_near(found.breach.metres(), 2.5, 0.01);
    assert!(
        matches!(found.motions[..], [Motion::Clip { .. }, Motion::Tween { entity, step: None, .. }] if entity == id(513))
    );
    assert!(worst(&sweep.clone().with_tween(id(513), &slide(5.0, 10.0), None)).is_none());
    assert!(worst(&sweep.with_transform(id(512), &at(-2.5, 0.0, 0.0).0)).is_none());
}

#[test]
fn an_easing_that_overshoots_and_a_later_step_of_a_sequence_count() {
    // 29 is the easing that goes a tenth past its end.
    let back = Tween { easing_function: 29, ..slide(5.0, 15.0) };
    let stage = staged(Batch::default().cube(512, at(5.0, 1.0, 8.0)).set(512, &back));
    assert_near(worst(&stage.entity(512).sweep()).unwrap().breach.metres(), 0.5, 0.01);

    let steps = sequence(&[grow(1.0, 4.0), slide(8.0, 15.0), slide(15.0, 8.0)], Some(TweenLoop::TlYoyo));
    let stage = staged(Batch::default().cube(512, at(5.0, 1.0, 8.0)).set(512, &slide(5.0, 8.0)).set(512, &steps));
    let found = worst(&stage.entity(512).sweep()).unwrap();
    assert_near(found.breach.metres(), 1.0, 0.01);
    assert!(matches!(found.motions[..], [Motion::Tween { step: Some(2 | 3), .. }]), "{found:?}");
}

#[test]
fn every_easing_is_swept_to_its_extremes_on_a_small_budget() {
    for easing_function in 0..=30 {
        let tween = Tween { easing_function, ..slide(-4.0, 20.0) };
        let mut stage = staged(Batch::default().cube(512, at(-4.0, 1.0, 8.0)).set(512, &tween));
        let swept = stage.entity(512).sweep().bounds(&mut Budget::new(1 << 21)).unwrap();
        let mut seen = stage.entity(512).bounds();
        for _ in 0..2000 {
            stage.world.step(std::time::Duration::from_micros(500));
            seen = seen.union(stage.entity(512).bounds());
        }
        assert_eq!(swept.union(seen), swept, "easing {easing_function}");
        assert_eq!(seen.grown(0.01).union(swept), seen.grown(0.01), "easing {easing_function}");
    }
}

#[test]
fn the_start_of_a_step_counts_though_its_easing_jumps_away_from_it() {
    // 7 is the exponential easing, which starts with a jump of a thousandth of its way.
    let steps = [Tween { easing_function: 7, duration: 700.0, ..slide(15.0, -985.0) }, slide(5.0, 8.0)];
    let stage = staged(
        Batch::default().cube(512, at(5.0, 1.0, 8.0)).set(512, &slide(5.0, 8.0)).set(512, &sequence(&steps, None)),
    );
    assert_near(stage.entity(512).sweep().bounds(&mut Sweep::BUDGET.clone()).unwrap().max.x, 15.5, 0.01);
}

#[test]
fn a_paused_tween_is_not_swept_and_a_move_without_end_leaves() {
    let paused = Tween { playing: Some(false), ..slide(8.0, 30.0) };
    assert!(staged(Batch::default().cube(512, at(8.0, 1.0, 8.0)).set(512, &paused)).entity(512).sweep().is_still());
    for (direction, leaves) in [([0.0, 1.0, 0.0], true), ([1.0, 0.0, 0.0], true), ([0.0, -1.0, 0.0], false)] {
        let mode = Some(Mode::MoveContinuous(MoveContinuous { direction: vector(direction), speed: 0.001 }));
        let mut batch = Batch::default();
        batch.place(513, at(8.0, 1.0, 8.0).sized(0.01, 0.01, 0.01)).cube(512, at(0.0, 0.0, 0.0).under(513));
        let stage = staged(batch.set(512, &Tween { mode, ..Tween::default() }));
        assert_eq!(worst(&stage.entity(512).sweep()).is_some(), leaves);
    }
}

#[test]
fn tweens_that_keep_in_step_are_swept_together() {
    // A Ferris wheel's long cabin stays level only if it turns back as fast as the wheel turns.
    for (speed, leaves) in [(-10.0, false), (-7.0, true)] {
        let mut batch = Batch::default();
        batch.place(514, at(8.0, 10.0, 8.0)).set(514, &spin(Vec3::X, 10.0));
        batch.place(513, at(0.0, 7.0, 0.0).under(514)).set(513, &spin(Vec3::X, speed));
        let stage = staged(batch.cube(512, at(0.0, -1.0, 0.0).sized(1.0, 2.0, 1.0).under(513)));
        assert_eq!(worst(&stage.entity(512).sweep()).is_some(), leaves);
    }
}

#[test]
fn a_billboards_child_goes_wherever_the_billboard_can_face() {
    for (mode, metres) in [(2, 2.0), (7, 5f32.hypot(1.6) - 3.0), (1, 2.0), (4, 0.0)] {
        let mut batch = Batch::default();
        batch
            .place(513, at(13.0, 5.0, 8.0).rotated(Quat::from_rotation_y(FRAC_PI_2).to_array()))
            .set(513, &billboard(mode));
        let stage =
            staged(batch.cube(512, at(5.0, if mode == 7 { 1.6 } else { 0.0 }, 0.0).sized(0.0, 0.0, 0.0).under(513)));
        assert_near(worst(&stage.entity(512).sweep()).map_or(0.0, |it| it.breach.metres()), metres, 0.01);
    }
}

#[test]
fn a_billboard_that_faces_a_still_entity_is_still() {
    let facing = Billboard { target_entity: Some(513), ..billboard(7) };
    let mut batch = Batch::default();
    let mut stage = staged(
        batch.place(513, at(1.0, 1.0, 8.0)).cube(512, at(15.0, 1.0, 8.0).sized(9.0, 1.0, 1.0)).set(512, &facing),
    );
    assert!(stage.entity(512).sweep().is_still());
    stage.play(&batch.set(513, &slide(1.0, 2.0)).take());
    assert!(!stage.entity(512).sweep().is_still());
}

#[test]
fn a_spinning_disc_fits_by_geometry_and_not_by_its_box() {
    for (fit, fits) in [(Fit::Geometry, true), (Fit::Boxes, false)] {
        let mut stage = Stage::with(settings(|it| it.fit = fit), &manifest("0,0"), MemoryFiles::default());
        let (disc, place) = (Primitive::Cylinder { top: 0.5, bottom: 0.5 }, at(8.0, 1.0, 8.0).sized(16.08, 0.1, 16.08));
        stage.play(&Batch::default().shape(512, disc, place).set(512, &spin(Vec3::Y, 30.0)).take());
        assert_eq!(stage.entity(512).sweep().fits(&mut Sweep::BUDGET.clone()), fits);
        assert!(!stage.entity(512).sweep().fits(&mut Budget::new(100)));
        assert_eq!(stage.entity(512).sweep().bounds(&mut Budget::new(100)), Err(OutOfBudget));
    }
}

#[test]
fn many_clips_on_nodes_of_their_own_do_not_multiply() {
    let names: Vec<_> = (0..40).map(|node| node.to_string()).collect();
    let mut model = Glb::of_boxes(&names.iter().map(|name| (&name[..], [0.0; 3], [0.0, 8.0, 0.0])).collect::<Vec<_>>());
    let turns = [0.0, 3.0].map(|angle| Quat::from_rotation_x(angle).to_array());
    names
        .iter()
        .enumerate()
        .for_each(|(node, name)| model.even_channel(name, (node, "rotation"), 1.0 + node as f32, &turns));
    let mut stage = stage_of(&model);
    stage.edit().set(id(512), &animator(names.iter().map(|name| playing(name)))).unwrap();
    stage.step();
    assert!(stage.entity(512).sweep().fits(&mut Sweep::BUDGET.clone()));
}
