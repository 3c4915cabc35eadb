//! What an embedder writes toward a scene.

use metes::components::{CameraMode, Component, Name, PlayerIdentityData, PointerEventsResult};
use metes::{ComponentId, EditError, Entity, Message, Messages, PlayerUpdate, Transform};

use crate::players::join;
use crate::support::batch::{Batch, at};
use crate::support::{Stage, id};

fn name(text: &str) -> Name {
    Name(text.into())
}

/// Each write of the component `C` in the next reply: its entity, its timestamp and its value.
pub fn heard<C: Component>(stage: &mut Stage) -> Vec<(u32, u32, Option<C>)> {
    let write = |message| match message {
        Message::Put { entity, component, timestamp, data }
        | Message::Append { entity, component, timestamp, data } => {
            (component == C::ID).then(|| (entity.to_bits(), timestamp, Some(C::read(data).unwrap())))
        }
        Message::DeleteComponent { entity, component, timestamp } => {
            (component == C::ID).then(|| (entity.to_bits(), timestamp, None))
        }
        Message::DeleteEntity { .. } => None,
    };
    Messages::new(&stage.collect()).map(Result::unwrap).filter_map(write).collect()
}

fn scene_writes<C: Component>(stage: &mut Stage, entity: u32, timestamp: u32, value: &C) {
    let mut batch = Batch::default();
    batch.clock = timestamp - 1;
    stage.play(&batch.set(entity, value).take());
}

/// The values must be in the order of their bytes.
fn check_timestamps<C: Component + Clone + PartialEq + std::fmt::Debug>(entity: u32, [low, middle, high]: [C; 3]) {
    let mut stage = Stage::new("0,0");
    let held = |stage: &Stage| stage.scene().get::<C>(id(entity));
    scene_writes(&mut stage, entity, 7, &low);
    stage.edit().send(id(entity), &high).unwrap();
    stage.edit().send(id(entity), &middle).unwrap();
    assert_eq!(heard(&mut stage), [(entity, 8, Some(middle.clone()))], "only the latest value goes out");
    assert_eq!(heard::<C>(&mut stage), []);

    stage.edit().send(id(entity), &low).unwrap();
    scene_writes(&mut stage, entity, 20, &high);
    assert_eq!(held(&stage), Some(low.clone()), "the scene wrote before it collected");
    assert_eq!(heard(&mut stage), [(entity, 21, Some(low.clone()))]);
    scene_writes(&mut stage, entity, 20, &high);
    assert_eq!(held(&stage), Some(low));
    scene_writes(&mut stage, entity, 22, &middle);
    assert_eq!(held(&stage), Some(middle), "the scene wrote after it collected");

    stage.edit().send_delete::<C>(id(entity)).unwrap();
    assert_eq!((held(&stage), heard::<C>(&mut stage)), (None, vec![(entity, 23, None)]));
}

#[test]
fn a_write_wins_over_all_that_the_scene_sent_before_it_collected() {
    for entity in [0, 1, 2, 512, 65_535] {
        check_timestamps(entity, ["a", "b", "c"].map(name));
    }
    check_timestamps(512, [2.0, 3.0, 8.0].map(|x| at(x, 0.0, 0.0).0));
}

#[test]
fn a_tie_with_the_scenes_write_is_settled_as_the_scene_settles_it() {
    for (theirs, winner) in [("a", "b"), ("c", "c")] {
        let mut stage = Stage::new("0,0");
        stage.edit().send(id(512), &name("b")).unwrap();
        assert_eq!(heard(&mut stage), [(512, 1, Some(name("b")))]);
        scene_writes(&mut stage, 512, 1, &name(theirs));
        assert_eq!(stage.scene().get(id(512)), Some(name(winner)));
    }
}

#[test]
fn appends_go_out_once_in_order_and_after_the_scenes_own() {
    let click = |tick_number| PointerEventsResult { tick_number, ..Default::default() };
    for entity in [0, 1, 2, 512] {
        let (mut stage, mut batch) = (Stage::new("0,0"), Batch::default());
        batch.clock = 4;
        stage.play(&batch.append(entity, PointerEventsResult::ID, &click(1).to_data()).take());
        (0..2).for_each(|_| stage.edit().send_append(id(entity), &click(2)).unwrap());
        assert_eq!(heard(&mut stage), [6, 7].map(|timestamp| (entity, timestamp, Some(click(2)))));

        (3..200).for_each(|tick| stage.edit().send_append(id(entity), &click(tick)).unwrap());
        let newest: Vec<_> = (100..200).map(click).collect();
        assert_eq!(Vec::from_iter(heard::<PointerEventsResult>(&mut stage).into_iter().flat_map(|it| it.2)), newest);
        let held = stage.scene().appended(id(entity), PointerEventsResult::ID);
        assert_eq!(Vec::from_iter(held.flat_map(PointerEventsResult::read)), newest);
    }
}

#[test]
fn a_sent_component_takes_effect_and_dies_with_its_entity() {
    let mut stage = Stage::new("0,0");
    stage.edit().send(id(512), &at(20.0, 0.0, 0.0).0).unwrap();
    stage.edit().send(id(512), &name("gone")).unwrap();
    stage.edit().send_append(id(512), &PointerEventsResult::default()).unwrap();
    assert_eq!(stage.step(), [(512, metes::Change::Left)]);
    stage.play(&Batch::default().place(66_048, at(1.0, 0.0, 1.0)).take());
    assert_eq!(stage.collect(), [0; 0]);
    assert_eq!(stage.entity(66_048).transform(), Some(at(1.0, 0.0, 1.0).0));
}

#[test]
fn what_cannot_be_sent_is_a_typed_error_and_changes_nothing() {
    let mut stage = Stage::new("0,0");
    stage.play(&Batch::default().delete(512).take());
    let (before, scene, later_root) = (stage.state(), stage.edit(), Entity::new(0, 1));
    assert_eq!(scene.send(id(512), &name("a")), Err(EditError::Deleted(id(512))));
    assert_eq!(scene.send(later_root, &CameraMode::default()), Err(EditError::Deleted(later_root)));
    assert_eq!(
        scene.send(Entity::CAMERA, &Transform::IDENTITY),
        Err(EditError::PlayerData(Entity::CAMERA, Transform::ID))
    );
    let refused = Err(EditError::PlayerData(Entity::PLAYER, PlayerIdentityData::ID));
    assert_eq!(scene.send_delete::<PlayerIdentityData>(Entity::PLAYER), refused);
    assert!(matches!(scene.send_component(id(513), ComponentId::TWEEN, Some(&[0xFF])), Err(EditError::Component(_))));
    assert_eq!((stage.state(), stage.collect()), (before, vec![]));
}

#[test]
fn a_player_can_be_written_to_as_soon_as_they_join() {
    let mut stage = Stage::new("0,0");
    let crowd: Vec<_> = (0..224).map(|index| join(stage.world.players_mut(), &index.to_string())).collect();
    stage.edit().send(id(32), &name("first")).unwrap();
    assert_eq!(heard(&mut stage), [(32, 1, Some(name("first")))]);

    stage.world.players_mut().update(crowd[0], PlayerUpdate::Leave).unwrap();
    let next = join(stage.world.players_mut(), "next");
    let successor = stage.world.players().get(next).unwrap().entity().unwrap();
    stage.edit().send(successor, &name("second")).unwrap();
    assert_eq!(heard(&mut stage), [(Entity::new(32, 1).to_bits(), 1, Some(name("second")))]);

    stage.world.players_mut().update(next, PlayerUpdate::Leave).unwrap();
    stage.collect();
    assert_eq!(stage.edit().send(successor, &name("late")), Err(EditError::Deleted(successor)));
}
