//! Saving a scene, replicating it, and clearing it.

use std::time::Duration;

use metes::components::pb_tween::Mode;
use metes::components::{Component, MoveContinuous, Name, TextureMove, Tween, TweenLoop, TweenState, TweenStateStatus};
use metes::glam::Vec2;
use metes::scene::ChangeKinds;
use metes::{Change, ComponentId, Entity, MemoryFiles, Pose, Transform, Verdict};

use crate::sending::heard;
use crate::support::batch::{Batch, at};
use crate::support::glb::l_shaped;
use crate::support::mirror::Mirror;
use crate::support::reference_crdt::ReferenceCrdt;
use crate::support::tweens::{one_second, pair, sequence, slide, vector};
use crate::support::{Stage, id, manifest, primary, settings};
use crate::tweens::{advance, playing, x_after};

fn restored(state: &[u8]) -> Stage {
    let mut stage = Stage::new("0,0");
    stage.play(state);
    stage
}

fn check_replica<C: Component + PartialEq + std::fmt::Debug>(
    value: impl Fn(u8) -> C,
    set: impl Fn(&mut metes::Scene, &C),
) {
    let (mut stage, mut replica, mut batch) = (Stage::new("0,0"), Stage::new("0,0"), Batch::default());
    let mut replicated = |stage: &Stage| {
        assert_eq!(stage.state(), stage.state(), "saving again changes nothing");
        replica.play(&stage.state());
        assert_eq!(replica.scene().get::<C>(id(512)), stage.scene().get(id(512)));
        replica.scene().get::<C>(id(512))
    };
    for _ in 0..2 {
        for x in [3, 5, 2, 8] {
            set(stage.edit(), &value(x));
            assert_eq!(replicated(&stage), Some(value(x)));
        }
        stage.play(&batch.set(512, &value(1)).take());
        assert_eq!(replicated(&stage), Some(value(1)), "the scene's next message wins");
        stage.edit().set_component(id(512), C::ID, None).unwrap();
        assert_eq!(replicated(&stage), None);
    }
    stage.edit().send(id(512), &value(9)).unwrap();
    assert_eq!(replicated(&stage), Some(value(9)));
    stage.edit().send(id(512), &value(4)).unwrap();
    stage.collect();
    assert_eq!(replicated(&stage), Some(value(4)));
}

#[test]
fn direct_edits_reach_a_replica_in_any_order_of_values() {
    let transform = |x: u8| at(x.into(), 0.0, 0.0).0;
    check_replica(transform, |scene, value| scene.set_transform(id(512), value).unwrap());
    check_replica(transform, |scene, value| scene.change_transform(id(512), |it| *it = *value).unwrap());
    check_replica(transform, |scene, value| scene.set_transforms(&[id(512)], &[*value]).unwrap());
    check_replica(|x| Name(x.to_string()), |scene, value| scene.set(id(512), value).unwrap());
}

#[test]
fn a_running_tween_or_sequence_goes_on_from_where_it_was_saved() {
    let walk = one_second(Mode::MoveContinuous(MoveContinuous { direction: vector([1.0, 0.0, 0.0]), speed: 4.0 }));
    let steps = [slide(8.0, 4.0)];
    let cases = [
        (slide(0.0, 8.0), None, 250),
        (walk, None, 250),
        (Tween { duration: 0.0, ..walk }, None, 1250),
        (slide(0.0, 8.0), Some(sequence(&steps, None)), 1250),
        (slide(0.0, 8.0), Some(sequence(&steps, Some(TweenLoop::TlRestart))), 3250),
        (slide(0.0, 8.0), Some(sequence(&steps, Some(TweenLoop::TlYoyo))), 1250),
        (slide(0.0, 8.0), Some(sequence(&steps, Some(TweenLoop::TlYoyo))), 6250),
    ];
    for ((tween, sequence, milliseconds), collects) in cases.iter().flat_map(|case| [(case, false), (case, true)]) {
        let (mut stage, _) = playing(tween, sequence.as_ref());
        advance(&mut stage, *milliseconds);
        if collects {
            stage.collect();
        }
        let mut copy = restored(&stage.state());
        for milliseconds in [0, 250, 1000] {
            let (found, expected) = (x_after(&mut copy, milliseconds), x_after(&mut stage, milliseconds));
            assert!((found - expected).abs() < 1e-4, "{tween:?} {sequence:?}: {found} should be {expected}");
        }
    }
}

#[test]
fn a_finished_tween_or_sequence_does_not_replay() {
    for (sequence, collects) in
        [None, Some(sequence(&[slide(8.0, 4.0)], None))].iter().flat_map(|it| [(it, false), (it, true)])
    {
        let (mut stage, mut batch) = playing(&slide(0.0, 8.0), sequence.as_ref());
        advance(&mut stage, 5000);
        if collects {
            stage.collect();
        }
        stage.play(&batch.place(512, at(13.0, 1.0, 8.0)).take());
        let mut copy = restored(&stage.state());
        assert_eq!(x_after(&mut copy, 500), 13.0);
        assert_eq!(heard::<Transform>(&mut copy), []);
        assert_eq!(copy.scene().get::<TweenState>(id(512)).unwrap().state(), TweenStateStatus::TsCompleted);
    }
}

#[test]
fn a_tween_that_replaced_a_finished_one_is_restored_as_running() {
    let (mut stage, mut batch) = playing(&slide(0.0, 8.0), None);
    advance(&mut stage, 5000);
    stage.collect();
    stage.play(&batch.set(512, &slide(8.0, 0.0)).take());
    assert_eq!(x_after(&mut stage, 250), 6.0);
    assert_eq!(x_after(&mut restored(&stage.state()), 250), 4.0);
}

#[test]
fn a_paused_tween_stays_paused_and_a_finished_texture_tween_keeps_its_end() {
    let (mut stage, mut batch) = playing(&slide(0.0, 8.0), None);
    let scroll = TextureMove { start: None, end: pair([3.0, 4.0]), movement_type: None };
    batch.cube(513, at(1.0, 1.0, 1.0)).set(513, &Tween { duration: 0.0, ..one_second(Mode::TextureMove(scroll)) });
    advance(&mut stage, 250);
    stage.play(&batch.set(512, &Tween { playing: Some(false), ..slide(0.0, 8.0) }).take());

    let mut copy = restored(&stage.state());
    assert_eq!(x_after(&mut copy, 500), 2.0);
    assert_eq!(copy.entity(513).tweened_texture(Vec2::ZERO, Vec2::ONE), [Vec2::new(3.0, 4.0), Vec2::ONE]);
    copy.edit().apply(&batch.set(512, &slide(0.0, 8.0)).take()).unwrap();
    assert_eq!(x_after(&mut copy, 250), 4.0);
}

/// Version 0.1 wrote this file, a quarter of a second into a scene with two tweens from X = 2 to X = 10.
#[test]
fn state_saved_by_version_0_1_opens_whole() {
    let saved = include_bytes!("state-0.1.crdt");
    let mut stage = Stage::new("0,0");
    stage.edit().apply(saved).unwrap();
    assert_eq!(ReferenceCrdt::new(&stage.state()), ReferenceCrdt::new(saved));

    assert_eq!(stage.play(&[]), [(66_049, Change::Left)]);
    assert_eq!(Vec::from_iter(stage.scene().entities().map(|it| it.id().to_bits())), [512, 66_049, 516, 517, 518, 519]);
    assert_eq!(stage.entity(512).name().as_deref(), Some("crate"));
    assert_eq!(stage.scene().component(Entity::ROOT, ComponentId(9000)), Some(&b"root"[..]));
    assert!(stage.scene().ui_entities().eq([id(515)]));
    advance(&mut stage, 250);
    assert_eq!([516, 517, 519].map(|it| stage.entity(it).transform().unwrap().position.x), [10.0, 6.0, 3.0]);
}

#[test]
fn a_cleared_scene_is_as_a_new_one_but_keeps_its_models() {
    let new_stage = || {
        let mut files = MemoryFiles::default();
        files.insert("l.glb", l_shaped().to_bytes()).unwrap();
        let mut stage = Stage::with(settings(|_| ()), &manifest("0,0"), files);
        stage.world.players_mut().join(primary("me"), Pose::at([8.0, 0.0, 8.0])).unwrap();
        stage.world.players_mut().set_camera(Pose::at([1.0, 2.0, 1.0])).unwrap();
        stage
    };
    let mut batch = Batch::default();
    batch.model(512, "l.glb", at(90.0, 0.0, 0.0)).cube(513, at(0.0, 1.0, 0.0).under(1)).delete(514).name(0, "root");
    batch.cube(515, at(4.0, 1.0, 4.0)).set(515, &slide(2.0, 8.0)).put(515, ComponentId::BILLBOARD, &[]);
    let start = batch.cube(516, at(0.0, 0.0, 0.0)).put(516, ComponentId::AVATAR_ATTACH, &[]).take();

    let (mut stage, mut mirror) = (new_stage(), Mirror::default());
    stage.play(&start);
    mirror.follow(&stage.world);
    stage.collect();
    stage.edit().send(id(513), &Name("unsent".into())).unwrap();
    stage.edit().clear();
    assert_eq!(stage.state(), [0; 0]);
    assert_eq!(stage.step(), [(512, Change::Removed)]);
    assert!(stage.changes().iter().eq([0, 512, 513, 515, 516].map(|it| (id(it), ChangeKinds::REMOVED))));
    mirror.follow(&stage.world);

    let mut new = new_stage();
    stage.edit().apply(&start).unwrap();
    assert_eq!(stage.step(), new.play(&start), "the model needs no second load");
    mirror.follow(&stage.world);
    assert_eq!(
        (stage.collect(), stage.state(), stage.world.state_hash()),
        (new.collect(), new.state(), new.world.state_hash())
    );

    stage.edit().clear();
    stage.edit().apply(&start).unwrap();
    stage.world.step(Duration::ZERO);
    assert!(stage.world.events().map(|event| event.change).eq([Change::Removed, Change::Left]));
    assert_eq!(stage.changes().of(ChangeKinds::all()).filter(|&it| it == id(512)).count(), 2);
    assert_eq!(stage.entity(513).verdict(), Verdict::Inside);
}
