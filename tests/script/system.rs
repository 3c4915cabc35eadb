//! The `~system` calls that need no network.

use metes::{Notice, Pose, Profile};

use crate::support::primary;
use crate::{Harness, logs};

#[test]
fn the_players_calls_know_who_stands_where() {
    let mut harness = Harness::new(|_| ());
    let scene = harness.add(
        "const players = require('~system/Players'), names = (answer) => answer.players.map((it) => it.userId).join();
         exports.onUpdate = async () => console.log(
           names(await players.getConnectedPlayers()), names(await players.getPlayersInScene({})),
           (await players.getPlayerData({ userId: '0xB' })).data?.displayName)",
    );
    harness.world.players_mut().join(primary("0xA"), Pose::at([8.0, 0.0, 8.0])).unwrap();
    harness.lockstep(1);
    harness.world.players_mut().join(Profile::new("0xB", "Bea"), Pose::at([40.0, 0.0, 8.0])).unwrap();
    harness.lockstep(1);
    harness.world.players_mut().join(Profile::new("0xB", "Bee"), Pose::at([4.0, 0.0, 8.0])).unwrap();
    harness.lockstep(1);
    assert_eq!(harness.log(scene), ["0xa 0xa undefined", "0xa,0xb 0xa Bea", "0xa,0xb 0xa,0xb Bee"]);
}

#[test]
fn the_scene_and_its_environment_are_described() {
    let mut harness = Harness::new(|it| it.is_preview = true);
    let scene = harness.add(
        "const [runtime, old, environment] = ['Runtime', 'Scene', 'EnvironmentApi'].map((name) => require('~system/' + name));
         exports.onStart = async () => {
           const { content } = await runtime.getSceneInformation(), { contents, metadata } = await old.getSceneInfo();
           console.log(content.map((it) => it.file), contents.length, metadata, (await environment.getBootstrapData()).entity.content.length);
           console.log(await environment.isPreviewMode(), (await environment.getCurrentRealm()).currentRealm.serverName, await runtime.getWorldTime());
           console.log(require('~system/RestrictedActions').OpenExplorerUiResult.OPENED)
         }",
    );
    harness.lockstep(1);
    let expected =
        [r#"["bin/index.js","scene.json"] 2 {"own": 1} 2"#, r#"{"isPreview":true} Metes {"seconds":1000}"#, "1"];
    assert_eq!(harness.notices_of(scene), logs(expected));
}

#[test]
fn a_server_knows_that_it_is_one_and_has_a_user() {
    let mut harness = Harness::new(|it| it.is_server = true);
    let scene = harness.add(
        "exports.onStart = async () =>
           console.log(await require('~system/EngineApi').isServer(), (await require('~system/UserIdentity').getUserData()).data.userId)",
    );
    harness.lockstep(1);
    assert_eq!(harness.notices_of(scene), logs([r#"{"isServer":true} authoritative-server"#]));
}

#[test]
fn an_argument_that_cannot_be_passed_on_rejects_the_call_and_nothing_more() {
    let mut harness = Harness::new(|_| ());
    let scene = harness.add(
        r"const { plan } = require('~system/Testing'), cycle = {}; cycle.self = cycle;
          const deep = JSON.parse('['.repeat(500) + ']'.repeat(500));
          exports.onStart = async () => {
            for (const request of [cycle, 1n, deep, 'x'.repeat(5e6), '\ud800', () => {}, { $bytes: 7 }]) {
              console.log(await plan(request).then(() => 'served', () => 'rejected'))
            }
          }",
    );
    harness.lockstep(1);
    let notices: Vec<Notice> = harness.notices_of(scene);
    assert_eq!(notices, logs(["rejected", "rejected", "rejected", "rejected", "served", "served", "served"]));
}
