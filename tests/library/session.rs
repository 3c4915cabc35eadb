//! What a scene's code is told by a host that has its own JavaScript engine.

use metes::components::{CameraMode, CameraType, Component, EngineInfo, MainCamera, Name, PlayerIdentityData};
use metes::components::{PointerLock, PrimaryPointerInfo, RealmInfo, TweenLoop, UiCanvasInformation};
use metes::host::{SceneSession, SessionSettings};
use metes::{Entity, MemoryFiles, Pose, Transform, WorldError};

use crate::players::join;
use crate::support::batch::{Batch, at};
use crate::support::reference_crdt::ReferenceCrdt;
use crate::support::tweens::{sequence, slide};
use crate::support::{Stage, id, manifest, primary, settings};
use crate::tweens::{playing, x_after};

fn start(stage: &mut Stage, settings: &SessionSettings, code: &str) -> (SceneSession, Vec<u8>) {
    let (mut session, mut state) =
        (SceneSession::start(&mut stage.world, stage.id, settings, code).unwrap(), Vec::new());
    session.write_state(&mut stage.world, &mut state).unwrap();
    (session, state)
}

/// The value that wins among these messages. Unlike the reference, it keeps players' data.
fn latest<C: Component>(messages: &[u8], wanted: Entity) -> Option<C> {
    let puts = metes::Messages::new(messages).filter_map(|message| match message.unwrap() {
        metes::Message::Put { entity, component, timestamp, data } if (entity, component) == (wanted, C::ID) => {
            Some((timestamp, data))
        }
        _ => None,
    });
    puts.max().map(|(_, data)| C::read(data).unwrap())
}

#[test]
fn the_first_answer_has_the_scene_and_all_the_hosts_components() {
    let (mut stage, mut settings) = (Stage::new("0,0"), SessionSettings::default());
    (settings.canvas, settings.is_preview) = ([800, 600], true);
    stage.play(&Batch::default().cube(512, at(1.0, 2.0, 3.0)).take());
    let (_, state) = start(&mut stage, &settings, "");

    assert_eq!(latest(&state, id(512)), Some(at(1.0, 2.0, 3.0).0));
    let canvas: UiCanvasInformation = latest(&state, Entity::ROOT).unwrap();
    assert_eq!((canvas.width, canvas.height, canvas.device_pixel_ratio), (800, 600, 1.0));
    let realm = latest::<RealmInfo>(&state, Entity::ROOT).unwrap();
    assert_eq!((realm.is_preview, realm.room.as_deref(), realm.is_connected_scene_room), (true, Some(""), Some(false)));
    assert_eq!(latest::<PrimaryPointerInfo>(&state, Entity::ROOT).unwrap().screen_coordinates.unwrap().x, 400.0);
    assert_eq!(latest(&state, Entity::ROOT), Some(EngineInfo::default()));
    assert_eq!(latest(&state, Entity::CAMERA), Some(CameraMode::default()));
    assert_eq!(latest(&state, Entity::CAMERA), Some(PointerLock::default()));
    assert_eq!(latest(&state, Entity::CAMERA), Some(MainCamera::default()));
    assert!([Entity::PLAYER, Entity::CAMERA].iter().all(|&entity| latest::<Transform>(&state, entity).is_some()));
}

#[test]
fn each_reply_counts_the_tick_and_leaves_an_idle_scene_idle() {
    let mut stage = Stage::new("0,0");
    let (mut session, mut heard) = start(&mut stage, &SessionSettings::default(), "");
    stage.step();
    for tick in 1..4 {
        session.write_reply(&mut stage.world, 0.25, &mut heard).unwrap();
        let info: EngineInfo = latest(&heard, Entity::ROOT).unwrap();
        assert_eq!((info.tick_number, info.frame_number, info.total_runtime), (tick - 1, tick - 1, tick as f32 / 4.0));
        stage.step();
        assert!(stage.changes().is_empty());
    }
    assert_eq!(ReferenceCrdt::new(&heard), ReferenceCrdt::new(&stage.state()));
}

#[test]
fn a_second_run_hears_of_the_players_and_of_what_the_embedder_sent() {
    let (mut stage, mode) = (Stage::new("0,0"), CameraMode { mode: CameraType::CtThirdPerson.into() });
    stage.world.players_mut().join(primary("me"), Pose::at([3.0, 0.0, 4.0])).unwrap();
    join(stage.world.players_mut(), "guest");
    for _ in 0..2 {
        let mut session = SceneSession::start(&mut stage.world, stage.id, &SessionSettings::default(), "").unwrap();
        stage.edit().send(Entity::CAMERA, &mode).unwrap();
        stage.edit().send(id(32), &Name("tag".into())).unwrap();
        let mut state = Vec::new();
        session.write_state(&mut stage.world, &mut state).unwrap();
        assert_eq!(latest(&state, Entity::CAMERA), Some(mode));
        assert_eq!(latest(&state, Entity::PLAYER), Some(at(3.0, 0.0, 4.0).0));
        assert_eq!(latest::<PlayerIdentityData>(&state, id(32)).unwrap().address, "guest");
        assert_eq!(stage.scene().get(id(32)), Some(Name("tag".into())));
    }
}

#[test]
fn an_old_sdk_plays_its_own_sequences_even_those_in_its_saved_state() {
    for (code, x) in [("", 6.0), ("updateRemovedEntity ENABLE_SDK_TWEEN_SEQUENCE", 6.0), ("updateRemovedEntity", 8.0)] {
        let (mut stage, _) = playing(&slide(0.0, 8.0), Some(&sequence(&[slide(8.0, 4.0)], Some(TweenLoop::TlYoyo))));
        assert_eq!(start(&mut stage, &SessionSettings::default(), code).0.is_sdk(), !code.is_empty());
        x_after(&mut stage, 0);
        assert!((x_after(&mut stage, 1500) - x).abs() < 1e-4, "{code}");
    }
}

fn stage_with(main_crdt: &[u8], state: &[u8]) -> Stage {
    let mut files = MemoryFiles::default();
    files.insert("main.crdt", main_crdt.to_vec()).unwrap();
    let mut stage = Stage::with(settings(|_| ()), &manifest("0,0"), files);
    stage.play(state);
    stage
}

#[test]
fn code_starts_from_main_crdt_in_a_scene_that_has_run_or_was_restored() {
    let main_crdt = Batch::default().cube(512, at(1.0, 1.0, 1.0)).take();
    let run = |stage: &mut Stage| {
        let (_, state) = start(stage, &SessionSettings::default(), "");
        assert_eq!([512, 513].map(|entity| latest::<Transform>(&state, id(entity)).is_some()), [true, false]);
        stage.play(&Batch::default().cube(513, at(2.0, 1.0, 1.0)).take());
        stage.state()
    };
    let mut stage = stage_with(&main_crdt, &main_crdt);
    run(&mut stage);
    let saved = run(&mut stage);
    run(&mut stage_with(&main_crdt, &saved));

    let refusal = |main_crdt: &[u8]| {
        let mut stage = stage_with(main_crdt, &saved);
        let error = SceneSession::start(&mut stage.world, stage.id, &SessionSettings::default(), "").unwrap_err();
        assert_eq!(ReferenceCrdt::new(&stage.state()), ReferenceCrdt::new(&saved));
        error
    };
    assert!(matches!(refusal(&saved), WorldError::AlreadyRun));
    assert!(matches!(refusal(&main_crdt[..9]), WorldError::SavedState(_)));
}
