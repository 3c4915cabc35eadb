//! An embedder reads what scenes send, and answers their calls.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, channel};

use metes::host::serde_json::json;
use metes::host::{Call, Payload};
use metes::{Message, Messages, Stop};

use crate::support::id;
use crate::{Harness, logs};

/// Takes the calls whose names contain `part`, to be answered later.
fn taking(part: &'static str) -> (Harness, Receiver<Call>) {
    let (sender, calls) = channel();
    let handler =
        move |call: Call| if call.name.contains(part) { sender.send(call).err().map(|it| it.0) } else { Some(call) };
    (Harness::new(|it| it.call_handler = Some(Arc::new(handler))), calls)
}

#[test]
fn the_batches_of_a_frame_can_be_read() {
    let mut harness = Harness::new(|_| ());
    let scene = harness.add("exports.onStart = async () => { await send(cube(512, 1)); await send(cube(513, 1)) }");
    harness.lockstep(1);
    let first_entity = |batch| match Messages::new(batch).next() {
        Some(Ok(Message::Put { entity, .. })) => entity,
        other => panic!("{other:?}"),
    };
    let sent = harness.host.batches().map(|(scene, batch)| (scene, first_entity(batch)));
    assert!(sent.eq([(scene, id(512)), (scene, id(513))]));
    harness.lockstep(1);
    assert_eq!(harness.host.batches().count(), 0);
}

#[test]
fn comms_are_answered_at_once_with_bytes_and_other_calls_are_left_to_metes() {
    let reverse = |call: Call| {
        if call.name != "~system/CommunicationsController.sendBinary" {
            return Some(call);
        }
        let sent = call.request.bytes(&call.request.json["peerData"][0]["data"][0]).unwrap();
        let mut answer = Payload::default();
        answer.json = json!({"data": [answer.attach(sent.iter().rev().copied().collect())]});
        call.resolve(answer);
        None
    };
    let mut harness = Harness::new(|it| it.call_handler = Some(Arc::new(reverse)));
    let scene = harness.add(
        "exports.onStart = async () => {
           const peerData = [{ data: [Uint8Array.of(0, 1, 2, 3).subarray(1)], address: [] }];
           const { data } = await require('~system/CommunicationsController').sendBinary({ peerData });
           console.log(data[0] instanceof Uint8Array, [...data[0]], await require('~system/EngineApi').sendBatch())
         }",
    );
    harness.lockstep(1);
    assert_eq!(harness.notices_of(scene), logs([r#"true [3,2,1] {"events":[]}"#]));
}

#[test]
fn a_fetch_is_answered_later_from_another_thread_while_updates_go_on() {
    let (mut harness, calls) = taking("fetch");
    let scene = harness.add(
        "let frame = 0; exports.onUpdate = () => { frame++ };
         exports.onStart = () => {
           fetch('https://example.invalid/a', { method: 'POST' }).then(async (it) => console.log(frame, it.ok, it.headers.get('x-a'), await it.json()));
           for (const path of 'bc') fetch(path).catch((error) => console.log(error.message))
         }",
    );
    harness.lockstep(3);
    let [answered, rejected, dropped]: [Call; 3] = calls.try_iter().collect::<Vec<_>>().try_into().unwrap();
    let request = json!({"url": "https://example.invalid/a", "init": {"method": "POST"}});
    assert_eq!((answered.scene, &answered.request.json), (scene, &request));
    let answer = json!({"status": 201, "headers": {"X-A": "b"}, "body": "[1]"});
    std::thread::spawn(move || answered.resolve(answer)).join().unwrap();
    harness.lockstep(1);
    rejected.reject("no route");
    drop(dropped);
    harness.lockstep(1);
    assert_eq!(harness.notices_of(scene), logs(["3 true b [1]", "no route", "the host did not answer fetch"]));
}

#[test]
fn a_stage_that_awaits_the_host_holds_back_updates_for_a_minute_at_most() {
    let (mut harness, calls) = taking("fetch");
    let scene = harness.add("exports.onStart = () => fetch('a'); exports.onUpdate = (dt) => { console.log(dt.toFixed(1)); return fetch('b') }");
    harness.lockstep(30);
    calls.try_recv().unwrap().resolve(json!({}));
    harness.lockstep(1790);
    assert_eq!(harness.notices_of(scene), logs(["1.0"]));
    harness.lockstep(20);
    assert_eq!(harness.stop_of(scene), Some(Stop::NeverSettles("onUpdate")));
}

#[test]
fn a_web_socket_is_a_series_of_calls() {
    let (mut harness, calls) = taking("WebSocket");
    let scene = harness.add(
        "exports.onStart = () => {
           const socket = new WebSocket('wss://example.invalid');
           socket.onopen = () => socket.send('ping');
           socket.addEventListener('message', (event) => console.log(event.data));
           socket.onclose = (event) => console.log(event.code, event.wasClean)
         }",
    );
    for (name, data, answer) in [
        ("WebSocket.open", None, json!({})),
        ("WebSocket.send", Some("ping"), json!({})),
        ("WebSocket.receive", None, json!({"data": "pong"})),
        ("WebSocket.receive", None, json!({"code": 1001})),
    ] {
        harness.lockstep(1);
        let call = calls.try_recv().unwrap();
        assert_eq!((&call.name[..], call.request.json["data"].as_str()), (name, data));
        call.resolve(answer);
    }
    harness.lockstep(2);
    assert_eq!(harness.notices_of(scene), logs(["pong", "1001 true"]));
}
