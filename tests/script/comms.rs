//! Messages between copies of a scene, the server's role, and answers to `fetch`.

use std::sync::Arc;

use metes::host::{Call, HttpRequest, HttpResponse, Packet, Room, RoomError, SERVER_ADDRESS, Storage, Transport};
use metes::{MemoryFiles, Notice};

use crate::support::manifest;
use crate::{Harness, files};

const MODULES: &str = "const [engine, comms, topics] = ['EngineApi', 'CommunicationsController', 'CommsApi'].map((it) => require('~system/' + it));
  const sendTo = (address, ...data) => comms.sendBinary({ peerData: [{ address, data }] });";

fn drain(transport: &mut impl Transport) -> Vec<Packet> {
    std::iter::from_fn(|| transport.receive()).collect()
}

fn data(transport: &mut impl Transport) -> Vec<Vec<u8>> {
    drain(transport).into_iter().map(|packet| packet.data).collect()
}

#[test]
fn messages_leave_in_the_official_clients_form_for_those_named() {
    let (mut harness, room) = (Harness::new(|_| ()), Room::new());
    let scene = harness.add(&format!(
        "{MODULES} exports.onStart = async () => {{
           await comms.send({{ message: 'hi' }}); await comms.sendBinary({{ data: [Uint8Array.of(7)] }});
           await sendTo(['0xB', '0xb', '0xa', '0xgone'], Uint8Array.of(8), Uint8Array.of(9));
           await topics.publishData({{ topic: 'ab', data: 'c' }});
           const realm = (await require('~system/Runtime').getRealm()).realmInfo;
           console.log(realm.isConnectedSceneRoom, realm.room, await comms.sendBinary({{ data: [new Uint8Array(13312)] }}))
         }}"
    ));
    harness.host.connect(scene, room.join("0xA").unwrap());
    let [mut named, mut other] = ["0xb", "0xc"].map(|address| room.join(address).unwrap());
    harness.lockstep(2);
    assert_eq!(data(&mut named), [&b"\x01hi"[..], &[2, 7], &[2, 8], &[2, 9], b"\x03\x02\0abc"]);
    assert_eq!(drain(&mut other).iter().map(|packet| &*packet.sender).collect::<Vec<_>>(), ["0xa"; 3]);
    let too_long = Notice::Undelivered("it is over 13312 bytes".to_owned());
    assert_eq!(harness.notices_of(scene), [too_long, Notice::Log(r#"true metes {"data":[]}"#.to_owned())]);
}

#[test]
fn arrivals_reach_the_calls_that_poll_and_malformed_ones_are_dropped() {
    let (mut harness, room) = (Harness::new(|_| ()), Room::new());
    let scene = harness.add(&format!(
        "{MODULES} exports.onStart = () => topics.subscribeToTopic({{ topic: 't' }});
         exports.onUpdate = async () => {{
           for (const {{ generic }} of (await engine.sendBatch({{}})).events) console.log(generic.eventId, generic.eventData);
           for (const bytes of (await comms.sendBinary({{}})).data) console.log([...bytes]);
           for (const topic of 'tu') for (const it of (await topics.consumeMessages({{ topic }})).messages) console.log(it.sender, it.data)
         }}"
    ));
    harness.host.connect(scene, room.join("a").unwrap());
    let mut peer = room.join("b").unwrap();
    harness.lockstep(1);
    let malformed = [&b""[..], b"\x09", b"\x03", b"\x03\xff\xfft", b"\x03\x01\0\xff", &[2; 30_001]];
    for data in malformed.into_iter().chain([&b"\x01h\xff"[..], &[2, 5], b"\x03\x01\0tyes", b"\x03\x01\0uno"]) {
        peer.send(&[], data);
    }
    harness.lockstep(2);
    assert_eq!(harness.log(scene), ["comms {\"message\":\"h\u{fffd}\",\"sender\":\"b\"}", "[1,98,5]", "b yes"]);
}

#[test]
fn a_room_has_one_member_for_each_address_and_no_player_is_the_server() {
    let room = Room::new();
    let first = room.join("0xA").unwrap();
    assert_eq!(room.join(" 0xa").unwrap_err(), RoomError::Taken("0xa".to_owned()));
    for address in ["", "Authoritative-Server", &"a".repeat(256)] {
        assert_eq!(room.join(address).unwrap_err(), RoomError::BadAddress);
    }
    drop(first);
    assert!(room.join("0xa").is_ok());
}

#[test]
fn a_client_of_a_server_sends_binary_messages_to_it_alone() {
    let (mut harness, room, mut manifest) = (Harness::new(|_| ()), Room::new(), manifest("0,0"));
    (manifest.main, manifest.has_server) = (Some("bin/index.js".to_owned()), true);
    let scene = harness.world.add_scene(&manifest, MemoryFiles::default()).unwrap();
    let code = format!(
        "{MODULES} exports.onStart = async () => {{ await sendTo([], Uint8Array.of(1)); await sendTo(['b'], Uint8Array.of(2)) }};
         exports.onUpdate = async () => (await sendTo([])).data.forEach((it) => console.log(String.fromCharCode(...it.slice(1))))"
    );
    harness.host.add(&harness.world, scene, &manifest, files(&code)).unwrap();
    harness.host.connect(scene, room.join("a").unwrap());
    let (mut server, mut peer) = (room.join_as_server().unwrap(), room.join("b").unwrap());
    harness.lockstep(1);
    server.send(&["a".to_owned()], b"\x02!");
    harness.lockstep(1);
    assert_eq!((data(&mut server), data(&mut peer)), (vec![vec![2, 1], vec![2, 2]], vec![]));
    assert_eq!(harness.log(scene), [format!("{SERVER_ADDRESS}!")]);
}

#[test]
fn a_flood_is_cut_at_the_sender_and_other_scenes_messages_all_arrive() {
    let (mut harness, rooms) = (Harness::new(|_| ()), [Room::new(), Room::new()]);
    let sends =
        |count| format!("{MODULES} exports.onUpdate = () => sendTo([], ...Array({count}).fill(new Uint8Array(895)))");
    let scenes = [1500, 1].map(|count| harness.add(&sends(count)));
    let mut peers = rooms.each_ref().map(|room| room.join("b").unwrap());
    scenes.iter().zip(&rooms).for_each(|(&scene, room)| harness.host.connect(scene, room.join("a").unwrap()));
    harness.lockstep(5);
    // Each message counts as 1 KiB.
    assert_eq!(peers.each_mut().map(|peer| drain(peer).len()), [4096 + 4 * 128, 5]);
    let flood = Notice::Undelivered("the scene sent over 4 MiB at once, or 128 KiB a frame on average".to_owned());
    assert_eq!(scenes.map(|scene| harness.notices_of(scene)), [vec![flood], vec![]]);
}

#[test]
fn a_flooding_peer_makes_no_tick_long_and_crowds_out_no_other_peer() {
    let (mut harness, room) = (Harness::new(|_| ()), Room::new());
    let scene = harness.add(&format!(
        "{MODULES} exports.onUpdate = async () => console.log((await sendTo([])).data.map((it) => String.fromCharCode(it[1])).join(''))"
    ));
    harness.host.connect(scene, room.join("a").unwrap());
    let [mut flooder, mut quiet] = ["f", "q"].map(|address| room.join(address).unwrap());
    (0..1000).for_each(|_| flooder.send(&[], &[2; (16 << 10) - 128]));
    quiet.send(&[], &[2]);
    harness.lockstep(34);
    let expected = [vec!["f".repeat(16); 32], vec!["q".to_owned(), String::new()]].concat();
    assert_eq!(harness.log(scene), expected);
}

#[test]
fn a_restarted_scene_stays_connected_and_gets_nothing_from_while_it_was_stopped() {
    let (mut harness, room) = (Harness::new(|_| ()), Room::new());
    let code =
        format!("{MODULES} exports.onUpdate = async () => (await sendTo([])).data.forEach((it) => console.log(it[2]))");
    let (scene, mut manifest) = (harness.add(&code), manifest("0,0"));
    harness.host.connect(scene, room.join("a").unwrap());
    let mut peer = room.join("b").unwrap();
    harness.host.stop(scene);
    peer.send(&[], &[2, 1]);
    harness.lockstep(2);
    manifest.main = Some("bin/index.js".to_owned());
    harness.host.add(&harness.world, scene, &manifest, files(&code)).unwrap();
    peer.send(&[], &[2, 2]);
    harness.lockstep(1);
    assert_eq!(harness.log(scene), ["2"]);
    harness.world.remove_scene(scene).unwrap();
    harness.lockstep(1);
    assert!(room.join("a").is_ok());
}

const ASK: &str = "const ask = async (method, path, body) => {
    const { status, ok, body: text } = await require('~system/SignedFetch').signedFetch({ url: 'http://localhost/' + path, init: { method, body } });
    console.log(`${status} ${ok} ${text}`.trim())
  };";

#[test]
fn a_server_has_storage_of_its_own_for_each_scene_which_can_be_saved() {
    let mut harness = Harness::new(|it| (it.is_server, it.is_preview) = (true, true));
    let scene = harness.add(&format!(
        r#"{ASK} exports.onStart = async () => {{
             await ask('GET', 'values/old'); await ask('DELETE', 'values/old'); await ask('GET', 'values/old');
             for (const key of ['a%2F1', 'a%2F2', 'a%2F3', 'b']) await ask('PUT', 'values/' + key, '{{"value":{{"z":0.30000000000000004,"a":1}}}}');
             await ask('GET', 'values?prefix=a%2F&limit=1&offset=1');
             await ask('PUT', 'players/0xAB/values/b', '{{"value":null}}'); await ask('GET', 'players/0xab/values');
             await ask('GET', 'players/0xcd/values/b'); await ask('GET', 'env/KEY'); await ask('PUT', 'values/c', '{{}}')
           }}"#
    ));
    let other = harness.add(&format!("{ASK} exports.onStart = () => ask('GET', 'values/b')"));
    *harness.host.storage_mut(scene) = serde_json::from_str(r#"{"values": {"old": 1}}"#).unwrap();
    harness.host.storage_mut(scene).set_env("KEY", "open");
    harness.lockstep(1);
    let (value, log) = (r#"{"z":0.30000000000000004,"a":1}"#, harness.log(scene));
    assert_eq!(log[..3], [r#"200 true {"value":1}"#, "204 true", "404 false"]);
    let page =
        format!(r#"200 true {{"data":[{{"key":"a/2","value":{value}}}],"pagination":{{"offset":1,"total":3}}}}"#);
    assert_eq!(log[7], page);
    assert_eq!(log[9], r#"200 true {"data":[{"key":"b","value":null}],"pagination":{"offset":0,"total":1}}"#);
    assert_eq!(log[10..12], ["404 false", r#"200 true {"value":"open"}"#]);
    assert!(log[12].starts_with("400 false missing field `value`"), "{log:?}");
    assert_eq!(harness.log(other), ["404 false"]);

    let saved: Storage =
        serde_json::from_str(&serde_json::to_string(harness.host.storage_mut(scene)).unwrap()).unwrap();
    assert_eq!([saved.get(None, "b").unwrap(), saved.get(Some("0xAb"), "b").unwrap()], [value, "null"]);
}

#[test]
fn storage_is_full_at_its_limit_and_a_client_has_none() {
    let mut harness = Harness::new(|it| it.is_server = true);
    let scene = harness.add(&format!(
        r#"{ASK} exports.onStart = async () => {{
             const body = `{{"value":"${{'x'.repeat(999)}}"}}`;
             // The Kelvin sign has three bytes, and its lower case has one.
             await ask('PUT', `players/${{'k'.repeat(200)}}/values/a`, '{{"value":1}}');
             await ask('DELETE', `players/${{'\u212a'.repeat(200)}}/values/a`);
             await ask('PUT', 'values/new', body); await ask('DELETE', 'values/big'); await ask('PUT', 'values/new', '{{"value":1}}')
           }}"#
    ));
    let nearly_full = format!(r#"{{"values": {{"big": "{}"}}}}"#, "x".repeat((64 << 20) - 1000));
    *harness.host.storage_mut(scene) = serde_json::from_str(&nearly_full).unwrap();
    harness.lockstep(1);
    let (stored, deleted) = (r#"200 true {"value":1}"#, "204 true");
    assert_eq!(harness.log(scene), [stored, deleted, "413 false a scene's storage holds 64 MiB", deleted, stored]);

    let notices = crate::run(&format!("{ASK} exports.onStart = () => ask('put', 'values/b').catch(() => {{}})"), 1);
    let request = Notice::OfflineRequest("PUT http://localhost/values/b".to_owned());
    assert_eq!(notices, [Notice::Offline("signedFetch".to_owned()), request]);
}

#[test]
fn one_handler_answers_fetch_and_signed_fetch() {
    let echo = |call: Call| {
        let Some(HttpRequest { method, url, headers, body, is_signed, .. }) = HttpRequest::of(&call) else {
            return Some(call);
        };
        HttpResponse::new(418, format!("{method} {url} {headers:?} {body:?} {is_signed}")).answer(call);
        None
    };
    let mut harness = Harness::new(|it| it.call_handler = Some(Arc::new(echo)));
    let scene = harness.add(&format!(
        "{ASK} exports.onStart = async () => {{
           const response = await fetch('u', {{ headers: {{ 'X-Count': 2 }}, body: Uint8Array.of(5) }});
           console.log(response.ok, await response.text()); await ask('post', '', 'A')
         }}"
    ));
    harness.lockstep(1);
    let expected = [r#"false GET u {"x-count": "2"} [5] false"#, "418 false POST http://localhost/ {} [65] true"];
    assert_eq!(harness.log(scene), expected);
}
