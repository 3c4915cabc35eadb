//! Players, their input, and the queries that meet them.

use std::ptr::null_mut;

use engine::components::pb_pointer_events::{Entry, Info};
use engine::components::{Component, PointerEventType, PointerEvents, PointerEventsResult};
use engine::components::{UiDropdown, UiDropdownResult, UiInput, UiInputResult, UiTransform};
use engine::{ComponentId, Message, Messages, Primitive};
use metes::*;
use metes_testkit::batch::{Batch, at};

use crate::*;

const NORTH: MetesVec3 = MetesVec3 { x: 0.0, y: 0.0, z: 1.0 };

fn any_press() -> PointerEvents {
    let info = Info { button: Some(3), ..Default::default() };
    let entry = Entry { event_type: PointerEventType::PetDown.into(), event_info: Some(info), ..Default::default() };
    PointerEvents { pointer_events: vec![entry] }
}

/// The primary player is at 8, 8, and entity 512 is a button 4 m north of them.
fn stage() -> (MetesWorld, MetesScene) {
    let (world, mut batch) = (new_world(), Batch::default());
    batch.place(512, at(8.0, 1.0, 12.0)).put(512, ComponentId::MESH_COLLIDER, &Primitive::Box.to_mesh_collider());
    batch.set(512, &any_press()).set(600, &UiTransform::default()).set(600, &any_press());
    batch.set(601, &UiTransform::default()).set(601, &UiInput::default()).set(602, &UiTransform::default());
    batch.set(602, &UiDropdown { options: vec!["a".to_owned(), "b".to_owned()], ..Default::default() });
    let scene = add_scene(world, 0, &batch.take());
    join(world, c"0x01", true, pose(8.0, 8.0));
    ok!(metes_world_step(world, SECONDS));
    (world, scene)
}

/// A batch has one input event at most for each entity, so this takes several.
fn collect_input(world: MetesWorld, scene: MetesScene) -> Vec<u8> {
    (0..8).flat_map(|_| list!(metes_scene_collect(world, scene))).collect()
}

fn heard<C: Component>(replies: &[u8]) -> Vec<(MetesEntity, C)> {
    Vec::from_iter(Messages::new(replies).filter_map(|message| match message.unwrap() {
        Message::Put { entity, component, data, .. } | Message::Append { entity, component, data, .. } => {
            (component == C::ID).then(|| (entity.to_bits(), C::read(data).unwrap()))
        }
        _ => None,
    }))
}

#[test]
fn scenes_hear_of_players_and_a_stale_one_holds_up_no_other() {
    let (world, scene) = stage();
    let old = join(world, c"0x02", false, pose(1.0, 1.0));
    let player = join(world, c"0X02", false, pose(1.0, 1.0));
    let moves = [(old, 1.0, 9.0), (player, 1.0, 2.0), (player, 3.0, 6.0)];
    let moves = moves.map(|(player, time, x)| MetesMove { player, time, pose: pose(x, 1.0) });
    fails!(metes_players_move(world, moves.as_ptr(), 3), METES_ERROR_STALE_HANDLE, "moves[0]: ");
    assert_eq!(pose(4.0, 1.0), get!(metes_player_pose_at(world, player, 2.0)));
    let listed = list!(metes_world_players(world));
    assert_eq!(
        Vec::from_iter(listed.iter().map(|it| (it.entity, it.is_primary, it.time))),
        [(1, 1, -1.0), (32, 0, 3.0)]
    );
    assert_eq!((listed[1].player, listed[1].pose), (player, pose(6.0, 1.0)));

    let (hat, wave) = ([c"urn:hat".as_ptr()], [c"urn:wave".as_ptr()]);
    let equipment =
        MetesEquipment { wearables: hat.as_ptr(), emotes: wave.as_ptr(), wearable_count: 1, emote_count: 1 };
    ok!(metes_player_equip(world, player, &equipment));
    ok!(metes_player_restyle(world, player, &MetesAvatar { name: c"Zoë".as_ptr(), ..Default::default() }));
    ok!(metes_player_emote(world, player, c"urn:dance".as_ptr(), 1));
    let replies = list!(metes_scene_collect(world, scene));
    for text in ["urn:hat", "urn:wave", "Zoë", "urn:dance"] {
        assert!(replies.windows(text.len()).any(|bytes| bytes == text.as_bytes()), "{text}");
    }
    fails!(metes_player_emote(world, player, c"".as_ptr(), 2), METES_ERROR_ARGUMENT, "`is_looping` is 2");
    ok!(metes_player_leave(world, player));
    assert_eq!(list!(metes_world_players(world)).len(), 1);
}

#[test]
fn queries_name_colliders_and_players_by_their_handles() {
    let (world, scene) = stage();
    let friend = join(world, c"0x02", false, pose(8.0, 15.0));
    let button = MetesTarget { handle: scene, kind: METES_TARGET_COLLIDER, entity: 512, node: -1 };
    let avatar = MetesTarget { handle: friend, kind: METES_TARGET_PLAYER, entity: 32, node: -1 };
    let ray =
        |x| MetesRay { origin: point(x, 1.0, 9.0), direction: NORTH, max_distance: 20.0, layers: METES_LAYER_ALL };
    let (rays, mut hits) = ([ray(8.0), ray(1.0)].repeat(500), vec![MetesHit::default(); 1000]);
    ok!(metes_world_raycast(world, rays.as_ptr(), 1000, hits.as_mut_ptr()));
    let normal = MetesVec3 { z: -1.0, ..NORTH };
    let hit = MetesHit { target: button, position: point(8.0, 1.0, 11.5), normal, distance: 2.5 };
    assert!(hits.chunks(2).all(|pair| pair[0] == hit && pair[1].target.kind == METES_TARGET_NONE), "{:?}", &hits[..2]);
    let all = list!(metes_world_raycast_all(world, &ray(8.0)));
    assert_eq!(Vec::from_iter(all.iter().map(|hit| hit.target)), [button, avatar]);

    let start = point(8.0, 1.0, 10.0);
    let ball = MetesCapsule { start, end: start, radius: 0.5, layers: METES_LAYER_PHYSICS | METES_LAYER_PLAYER };
    let swept: MetesHit = get!(metes_world_sweep(world, &ball, &MetesVec3 { z: 5.0, ..NORTH }));
    assert!(swept.target == button && (swept.distance - 1.0).abs() < 1e-3, "{swept:?}");
    assert_eq!(
        list!(metes_world_overlap(world, &MetesCapsule { end: point(8.0, 1.0, 15.0), ..ball })),
        [button, avatar]
    );
}

#[test]
fn each_action_reaches_the_scene_under_the_sdks_number() {
    let (world, scene) = stage();
    let pointer =
        MetesPointer { kind: METES_POINTER_RAY, origin: point(8.0, 1.0, 8.0), direction: NORTH, ..Default::default() };
    ok!(metes_input_set_pointer(world, &pointer));
    let button = MetesInputTarget { scene, entity: 512, is_proximity: 0 };
    assert_eq!(button, get!(metes_input_target(world)));
    for action in (METES_ACTION_POINTER..=METES_ACTION_MODIFIER).filter(|&action| action != 3) {
        assert_eq!(button, get!(metes_input_set_button(world, action, 1)));
        ok!(metes_input_set_button(world, action, 0, null_mut()));
        let results = heard::<PointerEventsResult>(&collect_input(world, scene));
        let is_press = |result: &PointerEventsResult| result.state() == PointerEventType::PetDown;
        assert!(
            results.iter().any(|(entity, it)| *entity == 512 && is_press(it) && it.button == action as i32),
            "{action}"
        );
    }
    for action in [3, 15, u32::MAX] {
        fails!(metes_input_set_button(world, action, 1, null_mut()), METES_ERROR_ARGUMENT, "METES_ACTION_");
    }
    fails!(
        metes_input_set_pointer(world, &MetesPointer { kind: 4, ..pointer }),
        METES_ERROR_ARGUMENT,
        "METES_POINTER_"
    );
    ok!(metes_input_set_pointer(world, &MetesPointer { kind: METES_POINTER_OFF, ..pointer }));
    assert_eq!(MetesInputTarget::default(), get!(metes_input_target(world)));
    ok!(metes_input_set_locked(world, 1));
    assert_eq!(1_u32, get!(metes_input_is_locked(world)));
}

#[test]
fn a_scenes_ui_is_clicked_typed_in_and_chosen_from() {
    let (world, scene) = stage();
    ok!(metes_input_click_ui(world, scene, 600));
    ok!(metes_input_type_text(world, scene, 601, c"héllo".as_ptr(), 1));
    ok!(metes_input_choose(world, scene, 602, 1));
    let replies = collect_input(world, scene);
    assert!(heard::<PointerEventsResult>(&replies).iter().any(|(entity, _)| *entity == 600));
    assert!(heard::<UiInputResult>(&replies).iter().any(|(_, it)| it.value == "héllo" && it.is_submit()));
    assert!(heard::<UiDropdownResult>(&replies).iter().any(|(_, it)| it.value == 1));
    fails!(metes_input_choose(world, scene, 602, 2), METES_ERROR_ARGUMENT, "no option 2");
    fails!(metes_input_click_ui(world, scene, 512), METES_ERROR_REFUSED, "entity 512 is not");
}
