//! Tweens, billboards, and what a scene is told of its own entities.

use std::f32::consts::PI;
use std::time::Duration;

use metes::glam::{Quat, Vec3};
use metes::{Change, ComponentId, MemoryFiles, Message, Messages, Pose, Primitive, Transform};

use crate::assert_box;
use crate::support::batch::{Batch, at};
use crate::support::glb::l_shaped;
use crate::support::reference_tween::ease;
use crate::support::{Stage, manifest, settings};

const COMPLETED: [u8; 7] = [0x08, 1, 0x15, 0, 0, 0x80, 0x3F];
const PAUSE: [u8; 2] = [0x30, 0];

fn float(number: u8, value: f32) -> Vec<u8> {
    [&[number << 3 | 5][..], &value.to_le_bytes()].concat()
}

fn nested(number: u8, body: &[u8]) -> Vec<u8> {
    [&[number << 3 | 2, body.len() as u8], body].concat()
}

/// A message whose fields from 1 up are vectors or quaternions.
fn vectors(values: &[&[f32]]) -> Vec<u8> {
    let vector =
        |values: &[f32]| (1..).zip(values).flat_map(|(number, &value)| float(number, value)).collect::<Vec<_>>();
    (1..).zip(values).flat_map(|(number, values)| nested(number, &vector(values))).collect()
}

fn tween(milliseconds: f32, easing: u8, mode: u8, body: &[u8]) -> Vec<u8> {
    [float(1, milliseconds), vec![0x10, easing], nested(mode, body)].concat()
}

fn slide(easing: u8) -> Vec<u8> {
    tween(1000.0, easing, 3, &vectors(&[&[0.0, 1.0, 8.0], &[1.0, 1.0, 8.0]]))
}

fn playing(tween: &[u8]) -> (Stage, Batch) {
    let (mut stage, mut batch) = (Stage::new("0,0"), Batch::default());
    stage.play(&batch.cube(512, at(4.0, 1.0, 4.0)).put(512, ComponentId::TWEEN, tween).take());
    (stage, batch)
}

fn after(stage: &mut Stage, milliseconds: u64) -> Transform {
    stage.world.step(Duration::from_millis(milliseconds));
    stage.entity(512).transform().unwrap()
}

/// Each reply's component, timestamp and data.
fn replies(stage: &mut Stage) -> Vec<(ComponentId, u32, Option<Vec<u8>>)> {
    let batch = stage.collect();
    let reply = |message| match message {
        Message::Put { component, timestamp, data, .. } => (component, timestamp, Some(data.to_vec())),
        Message::DeleteComponent { component, timestamp, .. } => (component, timestamp, None),
        other => panic!("{other:?}"),
    };
    Messages::new(&batch).flatten().map(reply).collect()
}

#[test]
fn every_easing_follows_its_curve() {
    for easing in 0..=30 {
        let (mut stage, _) = playing(&slide(easing));
        assert_eq!(stage.entity(512).transform().unwrap().position.x, 0.0);
        for t in (1..25).map(|step| step as f32 * 0.04) {
            let expected = ease(easing.into(), t.into()) as f32;
            assert!((after(&mut stage, 40).position.x - expected).abs() < 1e-4, "easing {easing} at {t}");
        }
        assert_eq!(after(&mut stage, 99).position.x, 1.0);
    }
}

#[test]
fn every_mode_moves_what_it_should() {
    let (still, quarter) = (Quat::IDENTITY.to_array(), Quat::from_rotation_y(PI / 2.0).to_array());
    let (start, east) = (at(4.0, 1.0, 4.0), vectors(&[&[0.0; 3], &[8.0, 0.0, 0.0]]));
    for (milliseconds, mode, body, expected) in [
        (1000.0, 3, east.clone(), at(4.0, 0.0, 0.0)),
        (1000.0, 3, [&east[..], &[0x18, 1]].concat(), at(4.0, 0.0, 0.0).turned(90.0)),
        (0.0, 3, east.clone(), at(8.0, 0.0, 0.0)),
        (f32::NAN, 3, east.clone(), at(8.0, 0.0, 0.0)),
        (1000.0, 4, vectors(&[&still, &quarter]), start.turned(45.0)),
        (1000.0, 5, vectors(&[&[1.0; 3], &[3.0, 1.0, 5.0]]), start.sized(2.0, 1.0, 3.0)),
        (
            1000.0,
            12,
            vectors(&[&[0.0; 3], &[2.0; 3], &still, &quarter, &[1.0; 3], &[5.0; 3]]),
            at(1.0, 1.0, 1.0).turned(45.0).sized(3.0, 3.0, 3.0),
        ),
        (0.0, 10, [vectors(&[&[0.0, 0.0, 9.0]]), float(2, 6.0)].concat(), at(4.0, 1.0, 7.0)),
        (250.0, 10, [vectors(&[&[0.0, 0.0, 9.0]]), float(2, -6.0)].concat(), at(4.0, 1.0, 2.5)),
        (0.0, 9, [vectors(&[&Quat::from_rotation_y(-0.1).to_array()]), float(2, 60.0)].concat(), start.turned(-30.0)),
        (1000.0, 8, Vec::new(), start),
    ] {
        let found = after(&mut playing(&tween(milliseconds, 0, mode, &body)).0, 500);
        let close =
            found.position.abs_diff_eq(expected.0.position, 1e-5) && found.scale.abs_diff_eq(expected.0.scale, 1e-5);
        assert!(close && found.rotation.abs_diff_eq(expected.0.rotation, 1e-5), "mode {mode}: {found:?}");
    }
}

#[test]
fn a_tween_starts_where_it_says_pauses_in_place_and_stops_when_removed() {
    let halfway = [slide(0), float(7, 0.5)].concat();
    let (mut stage, mut batch) = playing(&halfway);
    assert_eq!(after(&mut stage, 250).position.x, 0.75);
    stage.play(&batch.put(512, ComponentId::TWEEN, &[&halfway[..], &PAUSE].concat()).take());
    assert_eq!(after(&mut stage, 500).position.x, 0.75);
    stage.edit().apply(&batch.put(512, ComponentId::TWEEN, &halfway).take()).unwrap();
    assert_eq!(after(&mut stage, 125).position.x, 0.875);
    stage.play(&batch.unset(512, ComponentId::TWEEN).take());
    assert_eq!(after(&mut stage, 500).position.x, 0.875);
}

#[test]
fn a_tween_is_judged_as_it_goes_and_written_back_one_tick_for_each_collection() {
    let (mut stage, mut batch) = playing(&slide(0));
    stage.world.step(Duration::from_millis(500));
    assert!(stage.world.events().map(|event| event.change).eq([Change::Returned]));
    (0..40).for_each(|_| drop(stage.step()));
    let end = Some(at(1.0, 1.0, 8.0).0.to_bytes().to_vec());
    assert_eq!(
        replies(&mut stage),
        [(ComponentId::TRANSFORM, 2, end), (ComponentId::TWEEN_STATE, 1, Some(COMPLETED.to_vec()))]
    );

    stage.play(&batch.place(512, at(9.0, 1.0, 9.0)).take());
    assert_eq!((replies(&mut stage), after(&mut stage, 99).position.x), (vec![], 9.0), "a finished tween lets go");
    stage.play(&batch.unset(512, ComponentId::TWEEN).take());
    assert_eq!(replies(&mut stage), [(ComponentId::TWEEN_STATE, 2, None)]);

    stage.play(&batch.put(512, ComponentId::TWEEN, &slide(0)).take());
    stage.play(&batch.cube(66048, at(5.0, 1.0, 5.0)).take());
    assert_eq!((replies(&mut stage), stage.entity(66048).transform()), (vec![], Some(at(5.0, 1.0, 5.0).0)));
}

#[test]
fn a_scene_is_told_how_its_models_load() {
    let mut files = MemoryFiles::default();
    files.insert("l.glb", l_shaped().to_bytes()).unwrap();
    files.insert("bad.glb", Vec::new()).unwrap();
    let (mut stage, mut batch) = (Stage::with(settings(|_| ()), &manifest("0,0"), files), Batch::default());
    let state =
        |stage: &mut Stage| replies(stage).into_iter().map(|(_, _, data)| data.map(|data| data[1])).collect::<Vec<_>>();
    for (src, expected) in [("l.glb", 4), ("none.glb", 3), ("bad.glb", 3)] {
        stage.edit().apply(&batch.model(512, src, at(0.0, 0.0, 0.0)).take()).unwrap();
        assert_eq!(state(&mut stage), [Some(1)]);
        stage.play(&[]);
        assert_eq!(state(&mut stage), [Some(expected)]);
    }
    stage.play(&batch.unset(512, ComponentId::GLTF_CONTAINER).take());
    assert_eq!(state(&mut stage), [None]);
}

fn move_camera(stage: &mut Stage, position: [f64; 3]) -> Vec<(u32, Change)> {
    stage.world.players_mut().set_camera(Pose::at(position)).unwrap();
    stage.step()
}

fn forward(stage: &Stage, entity: u32) -> Vec3 {
    stage.entity(entity).world_matrix().transform_vector3(Vec3::Z).normalize()
}

#[test]
fn a_billboard_swings_over_the_border_as_the_camera_moves_and_keeps_its_transform() {
    let (mut stage, mut batch) = (Stage::new("0,0"), Batch::default());
    move_camera(&mut stage, [8.0, 2.0, 8.0]);
    let sign = at(15.0, 2.0, 8.0).sized(6.0, 1.0, 1.0);
    assert_eq!(stage.play(&batch.shape(512, Primitive::Plane, sign).put(512, ComponentId::BILLBOARD, &[]).take()), []);
    assert_box(stage.entity(512).bounds(), [15.0, 1.5, 5.0], [15.0, 2.5, 11.0]);
    assert_eq!(move_camera(&mut stage, [15.0, 2.0, 1.0]), [(512, Change::Left)]);
    assert_eq!(stage.entity(512).transform(), Some(sign.0));

    assert_eq!(stage.play(&batch.place(512, at(8.0, 2.0, 1.0).sized(6.0, 1.0, 1.0)).take()), []);
    assert_box(stage.entity(512).bounds(), [8.0, 1.5, -2.0], [8.0, 2.5, 4.0]);
    assert_eq!(stage.play(&batch.unset(512, ComponentId::BILLBOARD).take()), [(512, Change::Returned)]);
}

#[test]
fn a_billboard_faces_by_its_mode_and_target_under_any_parent() {
    let diagonal = |x, y, z| Vec3::new(x, y, z).normalize();
    for (billboard, expected) in [
        (&[][..], diagonal(1.0, 1.0, 1.0)),
        (&[0x08, 2], diagonal(1.0, 0.0, 1.0)),
        (&[0x08, 1], diagonal(0.0, 1.0, 1.0)),
        (&[0x08, 0], Vec3::X),
        (&[0x10, 0xD8, 0x04], Vec3::NEG_Z),
        (&[0x10, 0xD9, 0x04], Vec3::X),
    ] {
        let (mut stage, mut batch) = (Stage::new("0,0"), Batch::default());
        move_camera(&mut stage, [4.0, 0.0, 4.0]);
        batch
            .place(513, at(8.0, 4.0, 10.0).turned(90.0))
            .place(600, at(8.0, 4.0, 12.0))
            .cube(514, at(0.0, 0.0, 0.0).under(512));
        batch.put(515, ComponentId::BILLBOARD, &[]).cube(515, at(0.0, 0.0, 0.0).under(514));
        stage.play(&batch.cube(512, at(2.0, 0.0, 0.0).under(513)).put(512, ComponentId::BILLBOARD, billboard).take());
        assert!(forward(&stage, 514).abs_diff_eq(expected, 1e-5), "{billboard:?}: {}", forward(&stage, 514));
        assert!(forward(&stage, 515).abs_diff_eq(diagonal(1.0, 1.0, 1.0), 1e-5), "one billboard under another");
    }
}

#[test]
fn the_deepest_chain_of_billboards_is_turned() {
    let (mut stage, mut batch) = (Stage::new("0,0"), Batch::default());
    move_camera(&mut stage, [-5.0, 0.0, 0.0]);
    for entity in 512..=65_535 {
        batch.place(entity, at(0.0, 0.0, 0.0).under(entity - 1)).put(entity, ComponentId::BILLBOARD, &[]);
    }
    stage.play(&batch.take());
    assert!(forward(&stage, 65_535).abs_diff_eq(Vec3::X, 0.05));
}
