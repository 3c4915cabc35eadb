//! Tweens and sequences, as the official client plays them.

use std::collections::BTreeSet;
use std::time::Duration;

use metes::components::pb_tween::Mode;
use metes::components::{Component, MoveRotateScale, TextureMove, TextureMoveContinuous, TextureMovementType};
use metes::components::{Tween, TweenLoop, TweenSequence, TweenState};
use metes::glam::Vec2;
use metes::scene::ChangeKinds;
use metes::{CrdtErrorKind, MemoryFiles, Transform};

use crate::for_all_dice;
use crate::sending::heard;
use crate::support::batch::{Batch, at};
use crate::support::dice::Dice;
use crate::support::motion_generator as generate;
use crate::support::tweens::{grow, one_second, pair, sequence, slide, vector};
use crate::support::{Stage, backends, id, manifest, settings};

/// A cube, entity 512, whose tween has just begun.
pub fn playing(tween: &Tween, sequence: Option<&TweenSequence>) -> (Stage, Batch) {
    let (mut stage, mut batch) = (Stage::new("0,0"), Batch::default());
    batch.cube(512, at(4.0, 1.0, 4.0)).set(512, tween);
    sequence.inspect(|sequence| _ = batch.set(512, *sequence));
    stage.play(&batch.take());
    batch.clock += 100;
    (stage, batch)
}

pub fn advance(stage: &mut Stage, milliseconds: u64) -> Transform {
    stage.world.step(Duration::from_millis(milliseconds));
    stage.entity(512).transform().unwrap()
}

pub fn x_after(stage: &mut Stage, milliseconds: u64) -> f32 {
    advance(stage, milliseconds).position.x
}

#[test]
fn move_rotate_scale_keeps_what_it_omits() {
    let (mut stage, mut batch) = (Stage::new("0,0"), Batch::default());
    let start = at(4.0, 1.0, 4.0).turned(90.0).sized(2.0, 3.0, 4.0);
    let tween = one_second(Mode::MoveRotateScale(MoveRotateScale {
        position_end: vector([8.0, 1.0, 4.0]),
        ..Default::default()
    }));
    stage.play(&batch.cube(512, start).set(512, &tween).take());
    for x in [6.0, 8.0] {
        let found = advance(&mut stage, 500);
        assert_eq!((found.position.x, found.scale), (x, start.0.scale));
        assert!(found.rotation.abs_diff_eq(start.0.rotation, 1e-6));
    }
}

#[test]
fn restart_and_yoyo_run_over_all_the_steps() {
    let forwards = [(2.0, 1.0), (6.0, 1.0), (8.0, 2.0), (8.0, 4.0), (9.0, 5.0), (11.0, 5.0)];
    let backwards = Vec::from_iter(forwards.into_iter().rev());
    for (repeat, second_pass) in [
        (None, vec![(12.0, 5.0); 6]),
        (Some(TweenLoop::TlRestart), forwards.to_vec()),
        (Some(TweenLoop::TlYoyo), backwards),
    ] {
        let (mut stage, _) = playing(&slide(0.0, 8.0), Some(&sequence(&[grow(1.0, 5.0), slide(8.0, 12.0)], repeat)));
        let times = std::iter::once(250).chain(std::iter::repeat(500));
        for (milliseconds, (x, size)) in times.zip(forwards.into_iter().chain(second_pass)) {
            let found = advance(&mut stage, milliseconds);
            assert!((found.position.x - x).abs() + (found.scale.x - size).abs() < 1e-4, "{repeat:?}: {found:?}");
        }
        let a_week_later = x_after(&mut stage, 500 + 6000 * 100_800);
        assert!((a_week_later - if repeat.is_some() { 2.0 } else { 12.0 }).abs() < 1e-4, "{repeat:?}");
    }
}

#[test]
fn a_scene_that_plays_its_own_sequences_has_none_played_for_it() {
    let steps = sequence(&[slide(8.0, 4.0)], Some(TweenLoop::TlYoyo));
    let (mut stage, mut batch) = playing(&slide(0.0, 8.0), Some(&steps));
    stage.edit().set_plays_tween_sequences(false);
    stage.step();
    assert_eq!(x_after(&mut stage, 1500), 8.0);
    stage.play(&batch.set(512, &steps).take());
    assert_eq!(x_after(&mut stage, 500), 8.0);
}

#[test]
fn a_tween_is_heard_of_although_the_scene_writes_its_transform_in_every_frame() {
    // Where the scene collects: straight after its batch is applied, or after the step. A slow scene misses steps.
    for (collects_first, steps, expected) in [
        (true, 1, [0.0, 2.0, 4.0, 6.0, 8.0, 8.0]),
        (false, 1, [2.0, 4.0, 6.0, 8.0, 8.0, 8.0]),
        (true, 3, [0.0, 6.0, 8.0, 8.0, 8.0, 8.0]),
        (false, 3, [2.0, 8.0, 8.0, 8.0, 8.0, 8.0]),
        (false, 5, [2.0, 8.0, 8.0, 8.0, 8.0, 8.0]),
    ] {
        let (mut stage, mut batch) = playing(&slide(0.0, 8.0), None);
        let mut own = at(4.0, 1.0, 4.0).0;
        for (frame, x) in expected.into_iter().enumerate() {
            own.scale.y += 1.0;
            let size = own.scale.y;
            stage.edit().apply(&batch.set(512, &own).take()).unwrap();
            if !collects_first {
                advance(&mut stage, 250);
            }
            for (_, timestamp, transform) in heard(&mut stage) {
                assert_eq!(timestamp, batch.clock + 1);
                (batch.clock, own) = (timestamp, transform.unwrap());
            }
            assert_eq!((own.position.x, own.scale.y), (x, size), "frame {frame} of {expected:?}");
            (usize::from(!collects_first)..steps).for_each(|_| _ = advance(&mut stage, 250));
        }
        assert_eq!(stage.entity(512).world_matrix().translation.x, 8.0);
    }
}

#[test]
fn texture_tweens_move_the_offset_or_the_tiling_and_are_in_the_change_feed() {
    let own = [Vec2::new(0.5, 0.0), Vec2::ONE];
    let texture = |stage: &mut Stage, milliseconds| {
        assert_eq!(advance(stage, milliseconds), at(4.0, 1.0, 4.0).0);
        let is_listed = stage.changes().kinds(id(512)).contains(ChangeKinds::MATERIAL);
        (stage.entity(512).tweened_texture(own[0], own[1]), is_listed)
    };
    let movement_type = Some(TextureMovementType::TmtTiling.into());
    let stretch = TextureMove { start: pair([2.0, 2.0]), end: pair([4.0, 6.0]), movement_type };
    let (mut stage, mut batch) = playing(&one_second(Mode::TextureMove(stretch)), None);
    assert_eq!(texture(&mut stage, 500), ([own[0], Vec2::new(3.0, 4.0)], true));
    assert_eq!(texture(&mut stage, 900), ([own[0], Vec2::new(4.0, 6.0)], true));
    assert_eq!(texture(&mut stage, 900), ([own[0], Vec2::new(4.0, 6.0)], false));
    stage.edit().apply(&batch.unset(512, Tween::ID).take()).unwrap();
    assert_eq!(texture(&mut stage, 10), (own, true));

    let scroll = TextureMoveContinuous { direction: pair([0.0, 5.0]), speed: 2.0, movement_type: None };
    stage.play(&batch.set(512, &Tween { duration: 0.0, ..one_second(Mode::TextureMoveContinuous(scroll)) }).take());
    assert_eq!(texture(&mut stage, 3000), ([Vec2::new(0.5, 6.0), own[1]], true));
}

#[test]
fn a_sequence_counts_against_the_limit_by_its_steps_however_short_their_data() {
    let (mut stage, mut batch) = (Stage::new("0,0"), Batch::default());
    let refused = stage.edit().apply(&batch.put(512, TweenSequence::ID, &[0x0A, 0].repeat(1 << 20)).take());
    assert!(matches!(refused.unwrap_err().kind, CrdtErrorKind::OverLimit { .. }));
}

#[test]
fn every_number_can_play_a_sequence_at_once() {
    let (mut stage, mut batch) = (Stage::new("0,0"), Batch::default());
    for entity in 512..=65_535 {
        batch.set(entity, &slide(0.0, 8.0)).set(entity, &sequence(&[slide(8.0, entity as f32)], None));
    }
    stage.play(&batch.take());
    advance(&mut stage, 1500);
    assert!(
        stage.scene().entities().all(|it| it.world_matrix().translation.x == 4.0 + f32::from(it.id().number()) / 2.0)
    );
    assert_eq!(heard::<Transform>(&mut stage).len(), 65_024);
}

/// Replaces some of a message's floats. A byte that only looks like a float's tag makes the message malformed or odd.
fn with_wild_floats(mut data: Vec<u8>, dice: &mut Dice) -> Vec<u8> {
    for start in 1..data.len().saturating_sub(3) {
        if matches!(data[start - 1], 0x0D | 0x15 | 0x1D | 0x25 | 0x3D) && dice.below(4) == 0 {
            data[start..start + 4].copy_from_slice(&dice.wild_float().to_le_bytes());
        }
    }
    data
}

#[test]
fn any_floats_in_a_tween_give_the_same_bits_on_every_back_end_and_a_progress_from_0_to_1() {
    for_all_dice(300, 3000, |dice| {
        let stage = |simd| Stage::with(settings(|it| it.simd = simd), &manifest("0,0"), MemoryFiles::default());
        let (mut stages, mut batch) = (Vec::from_iter(backends().into_iter().map(stage)), Batch::default());
        while !dice.is_spent() {
            let (component, data) = match dice.below(3) {
                0 => (TweenSequence::ID, generate::sequence(dice).to_data()),
                _ => (Tween::ID, generate::tween(dice).to_data()),
            };
            let messages = batch.put(512 + dice.below(3) as u32, component, &with_wild_floats(data, dice)).take();
            let dt = Duration::from_millis(dice.pick(&[0, 16, 16, 700, 1 << 32]));
            let outcomes = stages.iter_mut().map(|stage| {
                let applied = stage.edit().apply(&messages);
                stage.world.step(dt);
                let mut states = heard::<TweenState>(stage).into_iter().flat_map(|(_, _, state)| state);
                assert!(states.all(|state| (0.0..=1.0).contains(&state.current_time)));
                (applied.is_ok(), stage.world.state_hash())
            });
            assert_eq!(BTreeSet::from_iter(outcomes).len(), 1);
        }
    });
}
