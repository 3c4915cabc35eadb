//! Billboards and attachments that depend on one another, and on tweens.

use std::cell::RefCell;

use metes::components::{AvatarAttach, AvatarShape, Billboard};
use metes::glam::Vec3;
use metes::{Entity, PlayerUpdate, Pose, Profile};

use crate::players::step_to;
use crate::support::batch::{Batch, at};
use crate::support::dice::{Dice, seeded_bytes};
use crate::support::motion_trial::{self, Counts, Trial};
use crate::support::{Stage, backends, primary, settings};
use crate::{assert_box, for_all_dice};

fn facing(target: u32) -> Billboard {
    Billboard { billboard_mode: None, target_entity: Some(target) }
}

#[track_caller]
fn assert_forward(stage: &Stage, entity: u32, expected: [f32; 3]) {
    let found = stage.entity(entity).world_matrix().transform_vector3(Vec3::Z);
    assert!(found.abs_diff_eq(Vec3::from(expected).normalize(), 1e-4), "entity {entity} points along {found}");
}

#[test]
fn tweens_billboards_and_attachments_equal_the_references_whatever_their_history() {
    let counts = RefCell::new(Counts::default());
    for_all_dice(400, 8000, |dice| {
        let more = motion_trial::run(dice);
        counts.borrow_mut().add(more);
    });
    counts.into_inner().assert_are_ample();
}

#[test]
fn so_do_enough_of_them_to_fill_the_lanes_of_every_back_end() {
    for simd in backends() {
        let (bytes, mut trial) = (seeded_bytes(13, 1 << 20), Trial::new(settings(|it| it.simd = simd), 1500, true));
        let mut dice = Dice(&bytes);
        for changes in [15_000, 0, 1, 0, 10, 300, 0, 0].into_iter().chain([3; 24]) {
            trial.frame(&mut dice, changes);
        }
        trial.check_against_new_world();
        trial.counts.assert_are_ample();
    }
}

#[test]
fn a_billboard_faces_another_billboards_child_where_that_has_been_turned_to() {
    // In the second case the other billboard faces its own child, which is a cycle.
    for (target, expected) in [(Entity::CAMERA.to_bits(), [0.0, 0.0, -1.0]), (514, [4.0, 0.0, -8.0])] {
        let (mut stage, mut batch) = (Stage::new("0,0"), Batch::default());
        stage.world.players_mut().set_camera(Pose::at([0.0, 1.0, 12.0])).unwrap();
        batch.cube(512, at(12.0, 1.0, 0.0)).set(512, &facing(514));
        batch.place(513, at(8.0, 1.0, 12.0)).set(513, &facing(target)).place(514, at(0.0, 0.0, 4.0).under(513));
        stage.play(&batch.take());
        assert_forward(&stage, 512, expected);
    }
}

#[test]
fn a_far_player_gives_billboards_nothing_to_do() {
    let (mut stage, mut batch) = (Stage::new("0,0"), Batch::default());
    stage.world.players_mut().set_camera(Pose::at([1.0, 1.0, 1.0])).unwrap();
    stage.play(&batch.cube(512, at(8.0, 1.0, 8.0)).set(512, &Billboard::default()).take());
    let far = stage.world.players_mut().join(Profile::new("far", "far"), Pose::at([900.0, 0.0, 0.0])).unwrap();
    for update in [step_to(1, 800.0), PlayerUpdate::Leave] {
        stage.world.players_mut().update(far, update).unwrap();
        stage.step();
        assert!(stage.changes().is_empty());
    }
    stage.world.players_mut().set_camera(Pose::at([1.0, 1.0, 8.0])).unwrap();
    stage.step();
    assert_forward(&stage, 512, [1.0, 0.0, 0.0]);
}

#[test]
fn an_avatar_attached_to_itself_does_not_drift_as_its_transform_is_written_back() {
    let (mut stage, mut batch) = (Stage::new("0,0"), Batch::default());
    stage.world.players_mut().join(primary("me"), Pose::at([3.0, 0.0, 3.0])).unwrap();
    batch.cube(512, at(8.0, 0.0, 8.0)).set(512, &AvatarShape { id: "npc".into(), ..Default::default() });
    batch.set(512, &AvatarAttach { avatar_id: Some("npc".into()), anchor_point_id: 0 });
    let matrices = [1.0, 2.0, 3.0].map(|x| {
        stage.play(&batch.place(513, at(x, 0.0, 0.0)).take());
        stage.collect();
        stage.entity(512).world_matrix()
    });
    assert_eq!(matrices, [matrices[0]; 3]);
}

#[test]
fn an_attachment_under_a_flattened_ancestor_stays_at_its_parent() {
    let (mut stage, mut batch) = (Stage::new("0,0"), Batch::default());
    stage.world.players_mut().join(primary("me"), Pose::at([3.0, 0.0, 3.0])).unwrap();
    batch.place(512, at(8.0, 1.0, 8.0).rotated([0.1, 0.2, 0.3, 0.9]).sized(1.0, 0.0, 1.0));
    batch.place(513, at(0.0, 0.0, 0.0).rotated([0.7, 0.1, 0.4, 0.5]).under(512));
    stage.play(&batch.place(514, at(0.0, 0.0, 0.0).under(513)).set(514, &AvatarAttach::default()).take());
    assert_box(stage.entity(514).bounds(), [8.0, 1.0, 8.0], [8.0, 1.0, 8.0]);
}

#[test]
fn every_number_can_face_the_next_in_a_chain_or_a_ring() {
    for last_target in [Entity::ROOT.to_bits(), 512] {
        let (mut stage, mut batch) = (Stage::new("0,0"), Batch::default());
        for entity in 512..=65_535 {
            let target = if entity == 65_535 { last_target } else { entity + 1 };
            batch.place(entity, at(entity as f32, 0.0, 0.0)).set(entity, &facing(target));
        }
        stage.play(&batch.take());
        (512..65_535).for_each(|entity| assert_forward(&stage, entity, [-1.0, 0.0, 0.0]));
        assert_forward(&stage, 65_535, [1.0, 0.0, 0.0]);
    }
}
