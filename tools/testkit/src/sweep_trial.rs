//! Sweeps of any clips, tweens and billboards, against playing the scene in small steps.

use std::time::Duration;

use metes::animation::Poser;
use metes::bounds::{Budget, Fit};
use metes::components::pb_tween::Mode;
use metes::components::{Billboard, PbAnimationState, Tween, TweenSequence};
use metes::glam::Vec3;
use metes::scene::{Motion, OutOfBudget, Sweep};
use metes::{Aabb, Pose, Primitive, Transform, Verdict};

use super::animated_models::{animator, random_model, rotation, vector};
use super::dice::Dice;
use super::glb::Glb;
use super::pose_trial::{random_states, stage_with};
use super::{Stage, id, motion_generator, settings};

const LOOSENESS: f32 = 0.01;
/// A cell of several motions may take far more, and then there is nothing to compare.
const BUDGET: Budget = Budget::new(1 << 21);

/// What a trial came to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Inside,
    Outside,
    Undecided,
}

pub fn run(dice: &mut Dice) -> Outcome {
    let fit = dice.pick(&[Fit::Boxes, Fit::Geometry]);
    let parcels = dice.pick(&["0,0", "0,0 1,0 0,1", "0,0 1,0 0,1 1,1 -1,0 -1,1 -1,-1 0,-1 1,-1"]);
    let is_lone = dice.below(2) == 0;
    let kinds = if is_lone { 1 << dice.below(3) } else { 1 + dice.below(7) };
    let model = if kinds & 1 == 1 { random_model(dice, 6, true) } else { Glb::of_boxes(&[]) };
    let mut stage = stage_with(settings(|it| it.fit = fit), parcels, &model, Transform::default());
    add_parts(&mut stage, dice, kinds & 1 == 0);
    let mut states = random_states(dice, &model);
    if is_lone {
        // A clip that loops is at its last key for no time at all, so no step would land there.
        let once = |state| PbAnimationState { speed: None, r#loop: Some(false), ..state };
        states = states.into_iter().take(1).map(once).collect();
    }
    // A rotation that is blended with the rest pose jumps where it changes sign, and may jump back between two steps.
    let steps_see_all = is_lone && states.iter().all(|state| state.weight.is_none_or(|weight| weight >= 1.0));
    stage.edit().set(id(512), &animator(states)).unwrap();
    for _ in 0..if is_lone { 1 } else { 1 + dice.below(2) } {
        if kinds & 2 != 0 {
            add_tween(&mut stage, dice, is_lone);
        }
        if kinds & 4 != 0 {
            let billboard = Billboard { billboard_mode: Some(dice.pick(&[2, 7, 3, 1])), ..Default::default() };
            stage.edit().set(id(512 + dice.below(3) as u32), &billboard).unwrap();
        }
    }
    stage.world.players_mut().set_camera(Pose::at([8.0, 2.0, -500.0])).unwrap();
    stage.step();
    if !is_lone {
        stage.world.step(Duration::from_secs_f32(dice.between(0.0, 1.5)));
    }
    compare(&mut stage, is_lone, steps_see_all, kinds & 4 != 0)
}

/// Entity 512 hangs from 513, which hangs from 514.
fn add_parts(stage: &mut Stage, dice: &mut Dice, needs_primitive: bool) {
    let middle = Vec3::new(8.0, 3.0, 8.0) + vector(dice, 5.0);
    for (number, parent, position) in [(512, 513, vector(dice, 2.0)), (513, 514, vector(dice, 1.0)), (514, 0, middle)] {
        let scale = vector(dice, 0.5) + 1.0;
        let transform = Transform { position, rotation: rotation(dice), scale, parent: id(parent) };
        stage.edit().set_transform(id(number), &transform).unwrap();
    }
    let shape = dice.pick(&[
        Primitive::Box,
        Primitive::Sphere,
        Primitive::Plane,
        Primitive::Cylinder { top: 0.0, bottom: 2.0 },
    ]);
    match dice.below(if needs_primitive { 2 } else { 6 }) {
        0 => stage.edit().set_mesh(id(512), shape).unwrap(),
        1 => stage.edit().set_collider(id(512), shape).unwrap(),
        _ => {}
    }
}

fn add_tween(stage: &mut Stage, dice: &mut Dice, is_lone: bool) {
    let mut tween = Tween { playing: None, current_time: None, ..motion_generator::tween(dice) };
    // Small steps could not follow these to their ends.
    match &mut tween.mode {
        Some(Mode::MoveContinuous(_)) if is_lone => tween.duration = 2000.0,
        Some(Mode::RotateContinuous(spin)) => spin.speed += 200f32.copysign(spin.speed),
        _ => {}
    }
    let is_move = matches!(tween.mode, Some(Mode::Move(_) | Mode::MoveRotateScale(_)));
    let entity = id(if is_move { 514 } else { 512 + dice.below(3) as u32 });
    stage.edit().set(entity, &tween).unwrap();
    if dice.below(2) == 1 {
        let mut sequence = motion_generator::sequence(dice);
        sequence.sequence.iter_mut().for_each(|step| step.duration = step.duration.min(400.0));
        stage.edit().set(entity, &sequence).unwrap();
    }
}

fn compare(stage: &mut Stage, is_lone: bool, steps_see_all: bool, has_billboard: bool) -> Outcome {
    let sweep = stage.entity(512).sweep();
    // The work follows the length of the path, and a sequence may take each of its steps three times.
    let is_long = is_lone && stage.scene().query::<TweenSequence>().next().is_some();
    let budget = if is_long { Sweep::BUDGET } else { BUDGET };
    let (bounds, worst) = (sweep.bounds(&mut budget.clone()), sweep.worst(&mut budget.clone()));
    assert!(!is_lone || has_billboard || bounds.is_ok() && worst.is_ok(), "one motion used up the budget");
    if let Ok(Some(worst)) = &worst {
        assert_is_reached(stage, &sweep, worst.part, &worst.moment);
        assert!(!sweep.fits(&mut BUDGET.clone()));
    }
    let has_endless_move = stage
        .scene()
        .query::<Tween>()
        .any(|(_, tween)| matches!(tween.mode, Some(Mode::MoveContinuous(_))) && tween.duration == 0.0);
    let Samples { seen, deepest, stride } = sample(stage, if is_lone { 4000 } else { 500 }, has_billboard);
    if let (Ok(bounds), false) = (bounds, has_endless_move) {
        assert_eq!(bounds.union(seen), bounds, "the swept box is tight: {seen:?}");
        let reach = seen.grown(LOOSENESS + stride);
        assert!(
            !steps_see_all || reach.union(bounds) == reach,
            "the swept box {bounds:?} is loose: {seen:?}, by {stride}"
        );
    }
    match worst {
        Err(OutOfBudget) => Outcome::Undecided,
        Ok(None) => {
            assert_eq!(deepest, None, "the sweep is tight");
            Outcome::Inside
        }
        Ok(Some(worst)) => {
            // The depth in a gap is that of the shortest way out, which can jump.
            let is_smooth = is_lone && stage.scene().land().unwrap().parcels().len() != 3;
            let (metres, deepest) = (worst.breach.metres(), deepest.unwrap_or(0.0));
            assert!(!is_smooth || metres + LOOSENESS >= deepest, "{metres} m is not the worst: {deepest} m was seen");
            // From straight above or below, the direction does not say which way the billboard has turned.
            if let (true, [Motion::Billboard { towards, .. }]) = (is_lone, &worst.motions[..])
                && towards.with_y(0.0).length() > 1e-3
            {
                look_from(stage, *towards);
                assert!(stage.entity(512).world_matrix().abs_diff_eq(worst.moment.world_matrix, 5e-3));
            }
            Outcome::Outside
        }
    }
}

/// At the sweep's own worst moment, the part is outside or within the allowed looseness of it.
fn assert_is_reached(stage: &Stage, sweep: &Sweep, part: usize, moment: &metes::scene::Moment) {
    let (scene, mut poser) = (stage.scene(), Poser::default());
    let shape = sweep.part_shapes(moment, &mut poser).nth(part).unwrap();
    assert!(!scene.land().unwrap().part_fits(
        scene.fit(),
        &shape,
        &moment.world_matrix,
        LOOSENESS,
        &mut Budget::default()
    ));
}

struct Samples {
    seen: Aabb,
    /// How far outside the entity was at the worst, if it ever was.
    deepest: Option<f32>,
    /// What the samples may have missed: the most that the box moved from one to the next.
    stride: f32,
}

fn sample(stage: &mut Stage, count: usize, has_billboard: bool) -> Samples {
    let mut last = stage.entity(512).bounds();
    let mut samples = Samples { seen: last, deepest: None, stride: 0.0 };
    for index in 0..count {
        if has_billboard {
            // A spiral from pole to pole, whose turns are as far apart as its points.
            let share = (index as f32 + 0.5) / count as f32;
            let (pitch, yaw) = ((share - 0.5) * std::f32::consts::PI, share * 280.0);
            look_from(stage, Vec3::new(yaw.sin() * pitch.cos(), pitch.sin(), yaw.cos() * pitch.cos()));
        }
        stage.world.step(Duration::from_secs_f64(7.0 / count as f64));
        let (entity, bounds) = (stage.entity(512), stage.entity(512).bounds());
        samples.seen = samples.seen.union(bounds);
        samples.stride =
            samples.stride.max((bounds.min - last.min).abs().max((bounds.max - last.max).abs()).max_element());
        last = bounds;
        if entity.verdict() == Verdict::Outside && (samples.deepest.is_none() || index % 8 == 0) {
            let deepest = entity.breaches().map(|(_, _, breach)| breach.metres()).fold(0.0, f32::max);
            samples.deepest = Some(samples.deepest.unwrap_or(0.0).max(deepest));
        }
    }
    samples
}

/// From so far away that the direction is the same for every entity.
fn look_from(stage: &mut Stage, direction: Vec3) {
    stage.world.players_mut().set_camera(Pose::at(direction.as_dvec3() * 1e8)).unwrap();
    stage.world.step(Duration::ZERO);
}
