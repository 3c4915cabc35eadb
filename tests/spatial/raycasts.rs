use metes::components::pb_raycast::Direction;
use metes::components::{Component, Raycast, RaycastQueryType, RaycastResult};
use metes::glam::{Quat, Vec3};
use metes::host::{SceneSession, SessionSettings};
use metes::{ComponentId, Entity, MemoryFiles, Message, Messages, Pose, Profile};
use metes_testkit::batch::{Batch, at};
use metes_testkit::{Stage, id, primary};

use crate::{Colliders, assert_near, sheet, stage_with};

pub fn toward(direction: Vec3) -> Raycast {
    Raycast { direction: Some(Direction::GlobalDirection(direction.into())), max_distance: 30.0, ..Default::default() }
}

pub fn results(batch: &[u8]) -> Vec<(Entity, RaycastResult)> {
    let results = Messages::new(batch).filter_map(|message| match message.unwrap() {
        Message::Put { entity, component: RaycastResult::ID, data, .. } => {
            Some((entity, RaycastResult::read(data).unwrap()))
        }
        _ => None,
    });
    results.collect()
}

/// The answer to a request from the caster 600.
fn ask(stage: &mut Stage, batch: &mut Batch, request: Raycast) -> Option<RaycastResult> {
    stage.play(&batch.set(600, &request).take());
    results(&stage.collect()).pop().map(|(_, result)| result)
}

fn entities(result: Option<RaycastResult>) -> Vec<Option<u32>> {
    result.unwrap().hits.iter().map(|hit| hit.entity_id).collect()
}

#[test]
fn a_ray_is_answered_once_in_the_tick_that_asks() {
    let (mut stage, mut batch) = (Stage::new("5,5"), Batch::default());
    let mut session = SceneSession::start(&mut stage.world, stage.id, &SessionSettings::default(), "").unwrap();
    let mut reply = |stage: &mut Stage| {
        let mut out = Vec::new();
        session.write_reply(&mut stage.world, 0.1, &mut out).unwrap();
        results(&out)
    };
    batch.solid(512, at(8.0, 1.0, 12.0).sized(4.0, 2.0, 0.2)).place(600, at(8.0, 1.0, 8.0));
    stage.edit().apply(&batch.set(600, &Raycast { timestamp: Some(9), ..toward(Vec3::Z * 2.0) }).take()).unwrap();
    assert_eq!(reply(&mut stage), [], "the wall is not in place before the step");
    stage.step();
    let [(caster, result)] = &reply(&mut stage)[..] else { panic!("there should be one result") };
    assert_eq!((*caster, result.timestamp, result.tick_number, result.hits.len()), (id(600), Some(9), 1, 1));
    let hit = &result.hits[0];
    assert_eq!((hit.entity_id, &hit.mesh_name, hit.direction), (Some(512), &None, Some(Vec3::Z.into())));
    assert!((hit.length - 3.9).abs() < 1e-5);
    assert_near(hit.position.unwrap(), [8.0, 1.0, 11.9]);
    assert_near(hit.normal_hit.unwrap(), [0.0, 0.0, -1.0]);
    stage.step();
    assert_eq!(reply(&mut stage), []);

    stage.play(&batch.set(600, &Raycast { continuous: Some(true), ..toward(Vec3::Z) }).take());
    assert_eq!([(); 3].map(|()| reply(&mut stage)[0].1.tick_number), [3, 4, 5]);
    stage.play(&batch.unset(600, ComponentId::RAYCAST).take());
    assert_eq!(reply(&mut stage), []);
}

#[test]
fn a_result_is_written_above_the_scenes_delete_of_the_last() {
    let (mut stage, mut batch) = (Stage::new("0,0"), Batch::default());
    ask(&mut stage, batch.place(600, at(8.0, 1.0, 8.0)), toward(Vec3::Z)).unwrap();
    batch.clock = 50;
    stage.play(&batch.unset(600, ComponentId::RAYCAST_RESULT).set(600, &toward(Vec3::Z)).take());
    let is_answer = |it| matches!(it, Ok(Message::Put { component: RaycastResult::ID, timestamp: 52.., .. }));
    assert!(Messages::new(&stage.collect()).any(is_answer));
}

#[test]
fn each_query_type_and_mask_has_its_hits() {
    let (mut stage, mut batch) = (Stage::new("0,0"), Batch::default());
    batch.solid(512, at(8.0, 1.0, 12.0)).solid(513, at(8.0, 1.0, 10.0)).place(600, at(8.0, 1.0, 2.0));
    batch.collider(514, metes::Primitive::Box, 1, at(8.0, 1.0, 5.0));
    let all = Raycast { query_type: RaycastQueryType::RqtQueryAll.into(), ..toward(Vec3::Z) };
    for (request, wanted) in [
        (toward(Vec3::Z), &[513][..]),
        (all, &[513, 512]),
        (Raycast { collision_mask: Some(1), ..all }, &[514, 513, 512]),
        (Raycast { collision_mask: Some(0), ..all }, &[]),
        (Raycast { max_distance: 7.5, ..all }, &[513]),
        (Raycast { max_distance: 0.0, ..all }, &[]),
        (Raycast { max_distance: f32::NAN, ..all }, &[]),
        (Raycast { query_type: RaycastQueryType::RqtNone.into(), ..all }, &[]),
    ] {
        assert!(
            entities(ask(&mut stage, &mut batch, request)).into_iter().flatten().eq(wanted.iter().copied()),
            "{request:?}"
        );
    }
}

#[test]
fn each_kind_of_direction_aims_as_in_the_official_client() {
    let (mut stage, mut batch) = (Stage::new("0,0"), Batch::default());
    batch.place(512, at(0.0, 0.0, 4.0).turned(90.0).sized(0.0, 1.0, 3.0)).place(513, at(3.0, 0.0, 9.0));
    batch.place(600, at(0.0, 0.0, 1.0).turned(45.0).under(512));
    let half = 0.5_f32.sqrt();
    for (direction, wanted) in [
        (Some(Direction::LocalDirection(Vec3::Z.into())), Some([half, 0.0, -half])),
        (Some(Direction::GlobalTarget(Vec3::new(9.0, 0.0, 4.0).into())), Some([1.0, 0.0, 0.0])),
        (Some(Direction::TargetEntity(513)), Some([0.0, 0.0, 1.0])),
        (Some(Direction::TargetEntity(999)), Some([-0.6, 0.0, -0.8])),
        (Some(Direction::GlobalDirection(Vec3::ZERO.into())), None),
        (Some(Direction::GlobalDirection(Vec3::NAN.into())), None),
        (None, None),
    ] {
        let result =
            ask(&mut stage, &mut batch, Raycast { direction, origin_offset: Some(Vec3::Y.into()), ..toward(Vec3::Z) });
        assert_eq!(result.is_some(), wanted.is_some(), "{direction:?}");
        if let Some((result, wanted)) = result.zip(wanted) {
            assert_near(result.global_origin.unwrap(), [3.0, 1.0, 4.0]);
            assert_near(result.direction.unwrap(), wanted);
        }
    }
}

#[test]
fn the_first_answer_waits_for_models_and_names_the_node() {
    let (mut stage, mut batch) = (stage_with(&sheet(2, |_| 0.0)), Batch::default());
    batch.model(512, "m.glb", at(8.0, 1.0, 8.0)).place(600, at(8.0, 5.0, 8.0)).set(600, &toward(Vec3::NEG_Y));
    stage.edit().apply(&batch.take()).unwrap();
    let answers = (0..20).flat_map(|_| {
        stage.step();
        results(&stage.collect())
    });
    let names: Vec<_> = answers.map(|(_, result)| result.hits[0].mesh_name.clone()).collect();
    assert_eq!(names, [Some("ground_collider".to_owned())]);
}

#[test]
fn avatars_are_hit_on_their_layers_and_the_camera_can_cast() {
    let (mut stage, mut batch) = (Stage::new("1,0"), Batch::default());
    let players = stage.world.players_mut();
    players.join(primary("0x1"), Pose::at([24.0, 0.0, 6.0])).unwrap();
    players.join(Profile::new("0x2", "Remote"), Pose::at([24.0, 0.0, 9.0])).unwrap();
    players
        .set_camera(Pose { rotation: Quat::from_rotation_y(90_f32.to_radians()), ..Pose::at([17.0, 1.0, 6.0]) })
        .unwrap();
    let all = |mask| Raycast { query_type: 1, collision_mask: Some(mask), ..toward(Vec3::Z) };
    for (height, mask, wanted) in [(1.0, 4, &[1, 32][..]), (1.0, 8, &[1]), (1.0, 3, &[]), (1.8, 12, &[32])] {
        let result = ask(&mut stage, batch.place(600, at(8.0, height, 1.0)), all(mask));
        assert!(entities(result).into_iter().flatten().eq(wanted.iter().copied()), "{height} {mask}");
    }
    let ahead = Raycast { direction: Some(Direction::LocalDirection(Vec3::Z.into())), ..all(8) };
    stage.play(&batch.set(2, &ahead).take());
    let (caster, result) = results(&stage.collect()).remove(0);
    assert_eq!(caster, Entity::CAMERA);
    assert_near(result.hits[0].position.unwrap(), [7.7, 1.0, 6.0]);
}

#[test]
fn only_a_global_scene_hits_other_scenes_and_it_is_not_told_their_entities() {
    let (mut stage, mut batch) = (Stage::new("0,0"), Batch::default());
    let neighbour = stage.world.add_scene(&metes_testkit::manifest("1,0"), MemoryFiles::default()).unwrap();
    stage.world.scene_mut(neighbour).unwrap().apply(&batch.solid(512, at(4.0, 1.0, 8.0)).take()).unwrap();
    assert_eq!(entities(ask(&mut stage, batch.place(600, at(8.0, 1.0, 8.0)), toward(Vec3::X))), []);
    stage.id = stage.world.add_global_scene(MemoryFiles::default());
    let result = ask(&mut stage, batch.place(600, at(8.0, 1.0, 8.0)), toward(Vec3::X)).unwrap();
    assert_eq!(result.hits[0].entity_id, None);
    assert_near(result.hits[0].position.unwrap(), [19.5, 1.0, 8.0]);
}
