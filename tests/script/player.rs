//! A scene moves the primary player, and makes them emote.

use std::time::Duration;

use metes::glam::{DVec3, Vec3};
use metes::{Entity, Player, PlayerUpdate, Pose, SceneId};

use crate::Harness;
use crate::support::primary;

/// The scene is at parcel 1,0. The camera is 2 m above the player.
fn acting(x: f64, calls: &str) -> (Harness, SceneId) {
    let mut harness = Harness::new(|_| ());
    harness.add("exports.onStart = () => {}");
    harness.world.players_mut().join(primary("0xA"), Pose::at([x, 0.0, 8.0])).unwrap();
    harness.world.players_mut().set_camera(Pose::at([x, 2.0, 8.0])).unwrap();
    let scene = harness.add(&format!(
        "const actions = require('~system/RestrictedActions'), at = (x, y, z) => ({{ x, y, z }});
         const act = (name, request) => actions[name](request).then((it) => console.log(it.success), (it) => console.log(it.message));
         const move = (x, more) => act('movePlayerTo', {{ newRelativePosition: at(x, 0, 8), ...more }});
         exports.onStart = async () => {{ {calls} }}"
    ));
    (harness, scene)
}

fn player(harness: &Harness) -> &Player {
    harness.world.players().by_entity(Entity::PLAYER).unwrap()
}

#[test]
fn the_player_and_the_camera_move_and_turn() {
    let (mut harness, scene) = acting(24.0, "await move(2, { avatarTarget: at(9, 5, 8), cameraTarget: at(2, 0, 6) })");
    harness.lockstep(2);
    let (pose, camera) = (player(&harness).pose(), harness.world.players().camera().unwrap());
    assert_eq!((pose.position, camera.position), (DVec3::new(18.0, 0.0, 8.0), DVec3::new(18.0, 2.0, 8.0)));
    assert!((pose.rotation * Vec3::Z).abs_diff_eq(Vec3::X, 1e-6));
    assert!((camera.rotation * Vec3::Z).abs_diff_eq(Vec3::new(0.0, -1.0, -1.0).normalize(), 1e-6));
    assert_eq!(harness.log(scene), ["true"]);
}

#[test]
fn a_scene_cannot_move_a_player_out_of_it_or_into_it() {
    for (x, call, answer) in [
        (24.0, "move(17)", "false"),
        (24.0, "move(1e300)", "false"),
        (24.0, "act('movePlayerTo', { newRelativePosition: at(1, 1e300, 1) })", "false"),
        (8.0, "move(2)", "false"),
        (24.0, "move(NaN)", "movePlayerTo needs a newRelativePosition whose x, y and z are finite numbers"),
    ] {
        let (mut harness, scene) = acting(x, call);
        harness.lockstep(2);
        assert_eq!((player(&harness).pose().position.x, harness.log(scene)), (x, vec![answer.to_owned()]), "{call}");
    }
}

#[test]
fn a_move_with_a_duration_resolves_on_arrival_unless_the_player_walks_off() {
    let (mut harness, scene) = acting(24.0, "await move(2, { duration: 0.99 }); await move(14, { duration: 1 })");
    harness.lockstep(16);
    assert!((player(&harness).pose().position.x - 21.0).abs() < 0.1 && harness.log(scene).is_empty());
    harness.lockstep(15);
    assert_eq!((player(&harness).pose().position.x, harness.log(scene)), (18.0, vec!["true".to_owned()]));

    let (id, pose) = (player(&harness).id(), Pose::at([20.0, 0.0, 1.0]));
    harness.world.players_mut().update(id, PlayerUpdate::Move { time: Duration::from_millis(1), pose }).unwrap();
    harness.lockstep(2);
    assert_eq!((player(&harness).pose(), &harness.log(scene)[1][..]), (pose, "false"));
}

#[test]
fn emotes_are_played_by_the_player() {
    let calls = "await act('triggerEmote', { predefinedEmote: 'wave' }); await act('triggerSceneEmote', { src: 'a.glb', loop: true })";
    let (mut harness, _) = acting(24.0, calls);
    harness.lockstep(3);
    assert!(player(&harness).emotes().map(|it| (&it.urn[..], it.looping)).eq([("wave", false), ("a.glb", true)]));
}
